//! What a coding agent has staged for the operator to approve.

use serde::{Deserialize, Serialize};

use crate::domain::action::Action;
use crate::domain::item::{Basis, Kind, Target};
use crate::domain::snapshot::Snapshot;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// The name that the agent gave.
    pub by: String,
    pub target: Target,
    pub action: Action,
    pub reason: String,
    pub basis: Basis,
}

impl Proposal {
    /// Whether the proposal still holds. It lapses when its subject changes.
    pub fn holds(&self, snapshot: &Snapshot) -> bool {
        self.basis
            .changes(&Basis::of(&self.target, snapshot))
            .is_none()
    }

    /// An agent has one proposal on each subject.
    pub fn replaces(&self, other: &Self) -> bool {
        self.by == other.by && self.target.key() == other.target.key()
    }

    /// The end of its item's id. It changes with the action, so that no decision passes to another
    /// proposal.
    pub fn key(&self) -> String {
        let action = serde_json::to_string(&self.action).expect("an action is plain data");
        format!("{}/{}", self.by, crate::text::short_digest([action]))
    }

    pub fn is_named_by(item_id: &str) -> bool {
        item_id.contains(&format!(":{}/", Kind::Proposal))
    }
}
