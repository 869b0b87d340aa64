//! What happens between the scan and the write: other people, other actions, other processes, and
//! permissions.

use std::cell::Cell;

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::assert_problem;
use crate::domain::item::{Decision, Order};
use crate::domain::run::{Status, Task};
use crate::engine::WorkUpdate;
use crate::testing::{Rig, apply, statuses};

#[test]
fn any_change_since_the_scan_stops_the_write_and_is_named_in_the_queue() {
    let project = Rig::project();
    for (item, edit, what) in [
        (
            "#52:route",
            json!({ "number": 52, "add_comment": { "body": "Wait" } }),
            "there is a new comment",
        ),
        (
            "#52:route",
            json!({ "number": 52, "set": { "labels": ["bug", "help wanted"] } }),
            "its labels changed",
        ),
        (
            "#52:route",
            json!({ "number": 52, "set": { "body": "Other" } }),
            "the title or body was edited",
        ),
        (
            "#27:status",
            json!({ "number": 27, "set": { "head_sha": "abc" } }),
            "there are new commits",
        ),
        (
            "#27:status",
            json!({ "number": 27, "set": { "state": "closed" } }),
            "it is now closed; not done: comment",
        ),
        (
            "PRRT_48_0:thread",
            json!({ "number": 48, "thread": 0, "add_comment": { "body": "Still wrong" } }),
            "there is a new comment",
        ),
    ] {
        let rig = Rig::on(project.clone());
        let order = Rig::order(&rig.scan(), item, Value::Null);
        rig.meddle(edit);
        let run = rig.apply(&[order]);
        assert_eq!((statuses(&run), rig.writes()), (vec![Status::Changed], 0));
        assert_problem(&run, what);
        let back = rig
            .scan()
            .into_iter()
            .find(|found| found.id.ends_with(item));
        let shown = back.map(|back| (back.decision, back.details.json()["changed"].clone()));
        assert_eq!(
            shown,
            (!what.contains("closed")).then(|| (Decision::Pending, what.into()))
        );
    }
}

#[test]
fn a_change_during_a_rate_limit_wait_is_seen_before_the_next_write() {
    let rig = Rig::new();
    let order = Rig::order(&rig.scan(), "#27:status", Value::Null);
    rig.fault(
        json!({ "writes_only": true, "skip": 1, "effect": "secondary_limit", "retry_after": 0 }),
    );
    let report = |report| {
        if matches!(report, WorkUpdate::Waiting { .. }) {
            rig.meddle(json!({ "number": 27, "add_comment": { "body": "I am back on this" } }));
        }
    };
    let run = rig
        .try_run(apply(&[order]), &CancellationToken::new(), &report)
        .unwrap()
        .run;
    assert_eq!(statuses(&run), [Status::RolledBack]);
    assert!(rig.ticket(27).is_open());
    assert_eq!(
        rig.ticket(27).comments.last().unwrap().body,
        "I am back on this"
    );
}

#[test]
fn a_label_added_between_the_read_and_the_write_survives() {
    let rig = Rig::new();
    let order = Rig::order(&rig.scan(), "#43:route", Value::Null);
    let meddled = Cell::new(false);
    let report = |report| {
        if matches!(report, WorkUpdate::Task { .. }) && !meddled.replace(true) {
            rig.meddle(
                json!({ "number": 43, "set": { "labels": ["bug", "docs-only", "help wanted"] } }),
            );
        }
    };
    assert!(
        rig.try_run(apply(&[order]), &CancellationToken::new(), &report)
            .unwrap()
            .run
            .is_verified()
    );
    assert_eq!(rig.ticket(43).labels, ["bug", "help wanted", "quick-fix"]);
}

fn several(rig: &Rig, wanted: &[(&str, Value)]) -> Vec<Order> {
    let items = rig.scan();
    let order = |(at, (id, action)): (usize, &(&str, Value))| Order {
        id: format!("{id}-{at}"),
        ..Rig::order(&items, id, action.clone())
    };
    wanted.iter().enumerate().map(order).collect()
}

#[test]
fn several_actions_on_one_subject_work_together_with_the_close_last() {
    let rig = Rig::new();
    let close = json!({ "type": "close", "comment": "Done" });
    let orders = several(
        &rig,
        &[
            ("#45:ci-red", close),
            ("#45:ci-red", json!({ "type": "label", "add": ["bug"] })),
            ("PRRT_45_0:thread", Value::Null),
        ],
    );
    // A fault forces a fresh read in the middle, which must not take the run's own writes for
    // someone else's.
    rig.fault(json!({ "writes_only": true, "skip": 3, "effect": "fail_before" }));
    let run = rig.apply(&orders);
    assert!(run.is_verified(), "{run:#?}");
    assert_eq!(run.tasks[2].summary(), "close");
}

#[test]
fn contradictory_actions_are_all_refused_and_the_rest_goes_on() {
    let project = Rig::project();
    let duplicate_of =
        |of: u64| json!({ "type": "close", "comment": "Same", "reason": "duplicate", "of": of });
    for pair in [
        [
            ("#46:route", duplicate_of(49)),
            ("#49:route", duplicate_of(46)),
        ],
        [
            ("#46:route", duplicate_of(49)),
            ("#46:route", json!({ "type": "delete", "comment": "No" })),
        ],
        [
            ("#46:route", json!({ "type": "route", "path": "A" })),
            ("#46:route", json!({ "type": "route", "path": "D" })),
        ],
        [
            ("#46:route", json!({ "type": "route", "path": "D" })),
            (
                "#46:route",
                json!({ "type": "label", "remove": ["Quick-Fix"] }),
            ),
        ],
    ] {
        let rig = Rig::on(project.clone());
        let run = rig.apply(&several(
            &rig,
            &[&pair[..], &[("#50:route", Value::Null)]].concat(),
        ));
        let refused = run.tasks.iter().filter(|task| {
            task.problem()
                .is_some_and(|problem| problem.starts_with("contradicts"))
        });
        assert_eq!((refused.count(), rig.writes()), (2, 2), "{run:#?}");
    }
}

#[test]
fn the_preview_names_what_the_account_may_not_do() {
    let project = Rig::project();
    let wanted = [
        ("#52:route", Value::Null),
        ("#47:route", Value::Null),
        ("PRRT_45_0:thread", Value::Null),
        ("PRRT_48_0:thread", Value::Null),
        ("#46:route", json!({ "type": "comment", "body": "Hello" })),
    ];
    for (permission, allowed) in [
        ("READ", [false, false, false, true, true]),
        ("TRIAGE", [true, false, false, true, true]),
        ("WRITE", [true; 5]),
    ] {
        let rig = Rig::on(project.clone());
        let orders = several(&rig, &wanted);
        rig.sandbox.server().world.viewer.permission = permission.to_owned();
        let preview = rig
            .runtime
            .block_on(rig.engine().prepare(apply(&orders)))
            .unwrap()
            .run;
        let is_allowed = |task: &Task| !task.problem().unwrap().starts_with("not allowed");
        assert_eq!(
            (
                preview.tasks.iter().map(is_allowed).collect::<Vec<_>>(),
                rig.writes()
            ),
            (allowed.to_vec(), 0),
            "{permission}"
        );
    }
}

#[test]
fn a_pending_review_blocks_the_reply_and_so_the_resolve() {
    let rig = Rig::new();
    let order = Rig::order(&rig.scan(), "PRRT_48_0:thread", Value::Null);
    let draft = json!({ "author": { "login": "you" }, "state": "PENDING" });
    rig.sandbox
        .server()
        .world
        .ticket(48)
        .unwrap()
        .reviews
        .push(serde_json::from_value(draft).unwrap());
    assert_problem(&rig.apply(&[order]), "review of #48 in draft");
    assert_eq!(rig.writes(), 0);
}

#[test]
fn a_preview_is_checked_again_when_it_is_confirmed() {
    let rig = Rig::new();
    let orders = [Rig::order(&rig.scan(), "#46:route", Value::Null)];
    let engine = rig.engine();
    let preview = rig
        .runtime
        .block_on(engine.prepare(apply(&orders)))
        .unwrap();
    rig.apply(&orders);
    assert!(
        rig.runtime
            .block_on(engine.execute(preview, &CancellationToken::new(), &|_| ()))
            .unwrap()
            .run
            .is_verified()
    );
    assert_eq!(rig.writes(), 1);
}

#[test]
fn a_full_hour_of_writes_pauses_the_run_which_then_goes_on_or_can_be_stopped() {
    for (age_in_seconds, is_stopped) in [(3592, false), (60, true)] {
        let mut rig = Rig::new();
        let order = Rig::order(&rig.scan(), "#46:route", Value::Null);
        rig.options
            .assignments
            .push("github.write_interval_ms=1".to_owned());
        let engine = rig.engine();
        let cancel = CancellationToken::new();
        let waits = Cell::new(0);
        let prepared = rig
            .runtime
            .block_on(engine.prepare_locked(apply(&[order])))
            .unwrap();
        let earlier = jiff::Timestamp::now() - jiff::SignedDuration::from_secs(age_in_seconds);
        std::fs::write(
            engine
                .store
                .path()
                .ancestors()
                .nth(3)
                .unwrap()
                .join("writes.log"),
            format!("{earlier}\n").repeat(500),
        )
        .unwrap();
        let report = |report| {
            if let WorkUpdate::Waiting {
                why: "the hourly write limit",
                ..
            } = report
            {
                waits.set(waits.get() + 1);
                if is_stopped {
                    cancel.cancel();
                }
            }
        };
        let run = rig
            .runtime
            .block_on(engine.execute(prepared, &cancel, &report))
            .unwrap()
            .run;
        assert_eq!(
            (waits.get(), statuses(&run)),
            (
                1,
                vec![if is_stopped {
                    Status::NotStarted
                } else {
                    Status::Verified
                }]
            )
        );
    }
}

#[test]
fn what_someone_changed_after_a_crash_is_not_rolled_back_over() {
    let rig = Rig::new();
    let order = Rig::order(&rig.scan(), "#43:route", Value::Null);
    rig.fault(json!({ "match": "Tickets", "skip": 1, "times": -1 }));
    let unverified = rig.apply(&[order]);
    rig.sandbox.server().faults.clear();
    rig.meddle(json!({ "number": 43, "set": { "labels": ["multi-task"] } }));
    rig.sandbox
        .server()
        .world
        .ticket(43)
        .unwrap()
        .comments
        .clear();
    assert_eq!(
        (statuses(&rig.resume(unverified.id)), rig.writes()),
        (vec![Status::Changed], 3)
    );
}

#[test]
fn a_read_with_a_gap_settles_nothing() {
    let rig = Rig::new();
    let order = Rig::order(&rig.scan(), "#27:status", Value::Null);
    rig.fault(json!({ "match": " Pulls$", "skip": 1, "times": -1, "effect": "null_node" }));
    let run = rig.apply(&[order]);
    assert_eq!((run.is_settled(), rig.writes()), (false, 2));
    rig.sandbox.server().faults.clear();
    assert!(rig.resume(run.id).is_verified());
}

#[test]
fn an_approval_that_lapsed_does_not_return_when_the_change_is_taken_back() {
    let rig = Rig::new();
    let order = Rig::order(
        &rig.scan(),
        "#51:route",
        json!({ "type": "close", "comment": "No" }),
    );
    rig.meddle(json!({ "number": 51, "set": { "labels": ["bug"] } }));
    assert_eq!(statuses(&rig.apply(&[order])), [Status::Changed]);
    rig.meddle(json!({ "number": 51, "set": { "labels": [] } }));
    assert!(
        rig.scan()
            .iter()
            .all(|item| item.decision == Decision::Pending)
    );
}
