//! At least one use of every action. A new kind of action does not compile until it is here.

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use crate::model::*;
use crate::testing::Rig;

#[derive(Clone, Debug)]
pub struct Scenario {
    /// The end of the item's id.
    pub item: &'static str,
    pub action: Value,
    pub setup: fn(&Rig),
}

fn on(item: &'static str, action: Value) -> Scenario {
    Scenario { item, action, setup: |_| () }
}

fn uses_of(kind: ActionKind) -> Vec<Scenario> {
    match kind {
        ActionKind::Keep => Vec::new(),
        ActionKind::Route => vec![
            on("#43:route", json!({ "type": "route", "path": "D" })),
            on("#47:route", json!({ "type": "route", "path": "C" })),
        ],
        ActionKind::RequestTriage => vec![on("#51:route", json!({ "type": "request-triage" }))],
        ActionKind::Label => {
            vec![on("#52:route", json!({ "type": "label", "add": ["Help Wanted", "area/net: ü"], "remove": ["BUG"] }))]
        }
        ActionKind::Comment => vec![on("#45:ci-red", json!({ "type": "comment", "body": "Windows is red." }))],
        ActionKind::Close => vec![
            on("#27:stale-pr", json!({ "type": "close", "comment": "Idle." })),
            on("#46:route", json!({ "type": "close", "comment": "Same as #49.", "reason": "duplicate", "of": 49 })),
        ],
        ActionKind::Reply => {
            vec![on("PRRT_48_3:thread", json!({ "type": "reply", "body": "Jitter.", "resolve": true }))]
        }
        ActionKind::Resolve => vec![on("PRRT_48_0:thread", json!({ "type": "resolve" }))],
        ActionKind::Unresolve => {
            vec![Scenario { setup: resolve_on_github, ..on("PRRT_45_1:thread", json!({ "type": "unresolve" })) }]
        }
        ActionKind::Delete => vec![
            on("#21:route", json!({ "type": "delete", "comment": "No longer planned." })),
            on("branch/fix/empty-manifest:git", json!({ "type": "delete" })),
            on("quickstart:git", json!({ "type": "delete" })),
            on(".worktrees/delta:git", json!({ "type": "delete" })),
        ],
    }
}

fn resolve_on_github(rig: &Rig) {
    rig.sandbox.server().world.ticket(45).unwrap().threads[1].resolved = true;
}

pub fn all() -> Vec<Scenario> {
    let checked = |kind: ActionKind| {
        let uses = uses_of(kind);
        assert!(!uses.is_empty() || kind == ActionKind::Keep, "{kind} has no scenario");
        assert!(uses.iter().all(|scenario| scenario.action["type"] == kind.to_string()));
        uses
    };
    ActionKind::iter().flat_map(checked).collect()
}

impl Scenario {
    /// The order, resting on the world as the scenario's setup leaves it.
    pub fn order(&self, rig: &Rig, items: &[Item]) -> Order {
        let order = Rig::order(items, self.item, self.action.clone());
        (self.setup)(rig);
        if order.action != Action::Unresolve {
            return order;
        }
        // No scan lists a resolved thread, so its basis is taken from a fresh read.
        let engine = rig.engine();
        rig.runtime.block_on(engine.sync(&[Scope::Threads], &|_| ())).unwrap();
        Order { basis: Basis::of(&order.subject.target, &engine.snapshot(&[]).unwrap()), ..order }
    }
}
