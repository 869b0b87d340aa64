//! Seeded properties of whole batches.

use proptest::prelude::{Strategy, any, prop, prop_assert, prop_assert_eq, prop_assume, proptest};
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::enumeration::faults;
use super::scenarios::{self, Scenario};
use crate::domain::action::Action;
use crate::domain::item::Order;
use crate::domain::run::Status;
use crate::testing::{Rig, is_exhaustive};

fn batches() -> impl Strategy<Value = Vec<Scenario>> {
    subsequence(scenarios::all(), 1..8).prop_shuffle()
}

/// Faults at any write, those of a roll-back included. Time-outs are left to the enumeration.
fn mishaps() -> impl Strategy<Value = Vec<Value>> {
    let slow = ["hang_before", "hang_after", "late", "primary_limit"];
    let quick: Vec<Value> = faults()
        .into_iter()
        .map(|(fault, _)| fault)
        .filter(|fault| fault["read_lag"].is_null())
        .filter(|fault| !slow.contains(&fault["effect"].as_str().unwrap()))
        .collect();
    let placed = (select(quick), 0..8usize).prop_map(|(mut fault, skip)| {
        fault["writes_only"] = true.into();
        fault["skip"] = skip.into();
        fault
    });
    prop::collection::vec(placed, 1..5)
}

fn set_up(batch: &[Scenario]) -> (Rig, Vec<Order>) {
    let rig = Rig::new();
    let items = rig.scan();
    let mut orders: Vec<Order> = batch
        .iter()
        .map(|scenario| scenario.order(&rig, &items))
        .collect();
    let mut seen = std::collections::HashSet::new();
    orders.retain(|order| seen.insert(order.id.clone()));
    (rig, orders)
}

proptest! {
    #![proptest_config(Config { cases: if is_exhaustive() { 16 } else { 4 },
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 30,
        ..Config::default() })]

    #[test]
    fn after_any_faults_the_world_is_that_of_exactly_the_verified_actions(batch in batches(),
        mishaps in mishaps(), read_lag in 0..=10) {
        let (rig, orders) = set_up(&batch);
        for fault in mishaps {
            rig.fault(fault);
        }
        rig.configure(json!({ "read_lag": read_lag }));
        let first = rig.apply(&orders);
        rig.sandbox.server().faults.clear();
        let run = scenarios::without_fallback(&rig, rig.resume(first.id));
        prop_assert!(run.is_settled());

        let (clean, mut verified) = set_up(&batch);
        let name = |order: &Order| (order.subject.target.name(), order.action.clone());
        verified.retain(|order| run.tasks.iter().any(|task| name(&task.order) == name(order)
            && task.status() == Status::Verified));
        prop_assert!(clean.apply(&verified).is_verified());
        prop_assert_eq!(rig.picture(), clean.picture());
    }

    #[test]
    fn apply_then_undo_is_the_start_and_undoing_that_is_the_result(batch in batches()) {
        let (rig, mut orders) = set_up(&batch);
        // The actions here that the preview calls irreversible.
        orders.retain(|order| !order.id.ends_with(".worktrees/delta:git")
            && !matches!(order.action,
                Action::Review { .. } | Action::ApproveRuns {
                    .. } | Action::Rerun | Action::UpdateBranch { .. }) && !order.action.merges());
        let start = rig.picture();
        let run = rig.apply(&orders);
        prop_assume!(run.tasks.iter().any(|task| task.status() == Status::Verified));
        prop_assert!(run.tasks.iter().flat_map(|task| &task.irreversible).all(
            |note| note.contains("can only be closed")));
        let result = rig.picture();
        let undo = rig.undo(None);
        prop_assert!(undo.is_verified(), "{undo:#?}");
        prop_assert_eq!(rig.picture(), start);
        prop_assert!(rig.undo(Some(undo.id)).is_verified());
        prop_assert_eq!(rig.picture(), result);
    }

    #[test]
    fn applying_twice_is_applying_once(batch in batches(), loses_journal in any::<bool>()) {
        let (rig, orders) = set_up(&batch);
        let first = rig.apply(&orders);
        let once = rig.picture();
        let writes = rig.writes();
        if loses_journal {
            let store = rig.engine().store.path();
            std::fs::remove_dir_all(store.parent().unwrap()).unwrap();
        }
        let again = rig.apply(&orders);
        prop_assert!(loses_journal || again.is_verified() == first.is_verified(), "{again:#?}");
        prop_assert_eq!((rig.picture(), rig.writes()), (once, writes));
    }
}
