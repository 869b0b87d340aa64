//! Decisions as they are saved, and what they mean for a later scan.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Basis, Decision, Item, Kind, NextStep, Offered, Urgency};
use crate::domain::action::Action;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedDecision {
    #[serde(flatten)]
    pub choice: Choice,
    pub basis: Basis,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offered: Option<Offered>,
}

impl SavedDecision {
    /// Whether the operator went with the recommendation. An edited text is still a yes.
    pub fn accepts(&self) -> Option<bool> {
        let offered = self.offered.as_ref()?;
        match &self.choice {
            Choice::Approve { action }
            | Choice::Applied { action }
            | Choice::Lapsed { action, .. } => Some(offered.is_within(action)),
            Choice::Skip | Choice::Undone { .. } => Some(false),
            Choice::Snooze { .. } => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "choice", rename_all = "snake_case")]
pub enum Choice {
    /// The action is saved even when it was the recommended one, so that a new recommendation
    /// cannot replace it.
    Approve {
        action: Action,
    },
    Skip,
    Snooze {
        until: Timestamp,
    },
    /// The action was applied. The saved basis is the subject's state after it.
    Applied {
        action: Action,
    },
    /// A run found the approval outdated. It never turns back into an approval by itself.
    Lapsed {
        action: Action,
        changes: String,
    },
    /// The operator took this action back.
    Undone {
        action: Action,
    },
}

impl SavedDecision {
    /// Updates this decision after a run's `done`, on another item of the same subject, changed the
    /// basis from `before` to `after`. The operator's own writes are not news, so they bring back
    /// nothing that was skipped or dealt with.
    pub fn carried_over(&self, done: &Choice, before: &Basis, after: &Basis) -> Option<Self> {
        let choice = match (&self.choice, done) {
            // This holds whatever else has changed, because an approval that outlived its write
            // would be due again after an undo.
            (Choice::Approve { action }, Choice::Applied { action: all })
                if all.includes(action) =>
            {
                Choice::Applied {
                    action: action.clone(),
                }
            }
            (Choice::Applied { action }, Choice::Undone { action: all })
                if all.includes(action) =>
            {
                Choice::Undone {
                    action: action.clone(),
                }
            }
            _ if self.basis.changes(before).is_some() => return None,
            (Choice::Approve { .. } | Choice::Lapsed { .. }, _) => return None,
            (other, _) => other.clone(),
        };
        Some(Self {
            choice,
            basis: after.clone(),
            offered: self.offered.clone(),
        })
    }
}

/// What a saved decision means for an item as it is now.
#[derive(Clone, Debug, PartialEq)]
pub enum Stance {
    Pending,
    Approved(Box<Action>),
    Skipped,
    Snoozed(Timestamp),
    /// The item was dealt with, and nothing new has happened.
    Done,
    /// The item was approved, but its subject has since changed in the ways given.
    Outdated(String),
}

impl Stance {
    pub fn of(item: &Item, saved: Option<&SavedDecision>, now: Timestamp) -> Self {
        let Some(saved) = saved else {
            return Self::Pending;
        };
        let was_offered = saved.offered.as_ref();
        let is_same_lead =
            was_offered.and_then(|it| it.about) == item.lead.as_ref().map(|it| it.about);
        // A step can come due through time or a check, even though its subject has not changed.
        let is_same_step = |offered: &Offered| match offered.step {
            Some(step) => item.details.step == Some(step),
            // Decisions saved by earlier releases name a step only for pull requests.
            None => {
                item.recommended.as_deref() == Some(&offered.summary)
                    || (offered.summary == "nudge"
                        && item.details.step == Some(NextStep::NudgeReporter))
            }
        };
        let has_new_step = item.kind == Kind::Status
            && item.recommended.is_some()
            && !was_offered.is_some_and(is_same_step);
        match (&saved.choice, saved.basis.changes(&item.basis)) {
            (Choice::Skip, _) if item.lead.is_some() => {
                if is_same_lead {
                    Self::Skipped
                } else {
                    Self::Pending
                }
            }
            // A feedback row's id identifies its text, which a push does not change.
            (Choice::Skip, _) if item.kind == Kind::Feedback => Self::Skipped,
            (Choice::Applied { .. }, _) if item.kind == Kind::Feedback => Self::Done,
            (Choice::Skip | Choice::Applied { .. }, None) if has_new_step => Self::Pending,
            (Choice::Approve { action }, None) => Self::Approved(action.clone().into()),
            (Choice::Approve { action }, Some(changes)) if !action.is_keep() => {
                Self::Outdated(changes)
            }
            (_, Some(_)) => Self::Pending,
            (Choice::Snooze { until }, None) if *until <= now => Self::Pending,
            (Choice::Snooze { until }, None) => Self::Snoozed(*until),
            // Undoing an override does not reject the recommendation that it replaced.
            (Choice::Undone { action }, None)
                if action
                    .parts()
                    .iter()
                    .all(|part| part.kind() != item.on_approval().kind()) =>
            {
                Self::Pending
            }
            (Choice::Skip | Choice::Undone { .. }, None) => Self::Skipped,
            // A deferral can come due through time or a commit, even though its subject has not
            // changed.
            (
                Choice::Applied {
                    action: Action::Defer(_),
                },
                None,
            ) if item.kind == Kind::Parked => Self::Pending,
            // Labelling does not count as a reply, except that removing needs-info accepts an
            // answer.
            (Choice::Applied { action }, None)
                if item.wants_a_reply()
                    && action.only_labels()
                    && was_offered.and_then(|it| it.step) != Some(NextStep::RemoveNeedsInfo) =>
            {
                Self::Pending
            }
            (Choice::Applied { .. }, None) => Self::Done,
            (Choice::Lapsed { changes, .. }, None) => Self::Outdated(changes.clone()),
        }
    }

    /// Updates the item to show this stance in a plan.
    pub fn apply_to(&self, item: &mut Item) {
        match self {
            Self::Pending => {}
            // Such a decision needs its preview, which only the console shows.
            Self::Approved(action) if action.is_decided_alone() => {
                item.action = Action::clone(action);
                item.batch = false;
                item.details.left_for_console = true;
            }
            Self::Approved(action) => {
                item.decision = Decision::Approved;
                item.action = Action::clone(action);
            }
            Self::Done if item.action.is_keep() => item.urgency = Urgency::None,
            Self::Skipped | Self::Snoozed(_) | Self::Done => {
                item.decision = Decision::Skipped;
                item.batch = false;
                item.urgency = Urgency::None;
            }
            Self::Outdated(changes) => {
                item.urgency = Urgency::High;
                item.details.changed = Some(changes.as_str().into());
            }
        }
    }
}
