//! What GitHub left out of an answer, why, and what that rules out.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Ticket;
use crate::domain::action::Action;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gap {
    pub part: GapPart,
    /// The missing field as the query names it, such as `reviewRequests.requestedReviewer`. It is
    /// empty if a whole entry is missing.
    pub field: String,
    pub cause: GapCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum GapPart {
    Checks,
    ReviewRequests,
    Files,
    IssueType,
    /// The repository that the head is in.
    Fork,
    /// The rules of the base, a stack, linked issues, or signatures.
    Surroundings,
    /// Comments that GitHub counts and shows to nobody but its staff, as it does with spam.
    HiddenComments,
    /// Any other part. Without it, nothing can be concluded about the subject.
    Essential,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum GapCause {
    /// GitHub refused, with this message. Asking again with the same rights will not help.
    Refused(String),
    /// GitHub failed, with this message. Asking again may help.
    Failed(String),
    /// The count is higher than what is served, and GitHub reports no error.
    Unserved,
}

impl Gap {
    /// Whether the action could rest on what is missing.
    pub fn undermines(&self, action: &Action) -> bool {
        let only_sorts = action.parts().iter().all(|part| match part {
            Action::Label { remove, .. } => remove.is_empty(),
            other => matches!(other, Action::SetType { .. }),
        });
        match self.part {
            // The rules that read these parts are told that they are unknown.
            GapPart::Checks
            | GapPart::ReviewRequests
            | GapPart::Files
            | GapPart::Fork
            | GapPart::Surroundings => false,
            GapPart::IssueType => action
                .parts()
                .iter()
                .any(|it| matches!(it, Action::SetType { .. })),
            GapPart::HiddenComments => !only_sorts,
            GapPart::Essential => true,
        }
    }

    /// The permission that a token lacks if GitHub refuses it this part.
    pub fn permission(&self) -> &'static str {
        match self.part {
            GapPart::Checks => {
                "read access to actions and commit statuses, and to checks, which a fine-grained \
                 token cannot have"
            }
            GapPart::Fork => "to be authorised for the organisation that owns the fork",
            GapPart::ReviewRequests => {
                "read:org, which the Actions token cannot have, or \"Members\" if it is \
                 fine-grained"
            }
            GapPart::Files => "read access to contents",
            GapPart::IssueType => "read access to the organisation's issue types",
            GapPart::Surroundings | GapPart::HiddenComments | GapPart::Essential => {
                "read access to issues, pull requests and contents"
            }
        }
    }

    pub fn is_refusal(&self) -> bool {
        matches!(self.cause, GapCause::Refused(_))
    }

    pub fn may_pass(&self) -> bool {
        matches!(self.cause, GapCause::Failed(_))
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let field = if self.field.is_empty() {
            "an entry"
        } else {
            &self.field
        };
        match &self.cause {
            GapCause::Refused(why) => write!(
                f,
                "GitHub refused {field} ({why}); the token needs {}",
                self.permission()
            ),
            GapCause::Failed(why) => write!(f, "GitHub left out {field} ({why})"),
            GapCause::Unserved => write!(f, "GitHub counts more {field} than it shows"),
        }
    }
}

impl Ticket {
    pub fn gap_in(&self, part: GapPart) -> Option<&Gap> {
        self.gaps.iter().find(|gap| gap.part == part)
    }

    /// Whether the pull request's fork was deleted. A fork that the token may not see does not
    /// count as deleted.
    pub fn has_lost_its_fork(&self) -> bool {
        self.pull.as_ref().is_some_and(|it| it.head_repo.is_none())
            && self.gap_in(GapPart::Fork).is_none()
    }

    /// Whether GitHub left out so much of the ticket that no write can be based on it.
    pub fn is_partial(&self) -> bool {
        self.gap_in(GapPart::Essential).is_some()
    }
}

/// Describes a gap and the tickets that have it, as in `#3, #8 and 12 more: GitHub refused …`.
pub fn describe_gap(gap: &Gap, numbers: &BTreeSet<u64>) -> String {
    const NAMED: usize = 3;
    let named = Vec::from_iter(numbers.iter().take(NAMED).map(|it| format!("#{it}")));
    match numbers.len() {
        0 => gap.to_string(),
        1..=NAMED => format!("{}: {gap}", named.join(", ")),
        all => format!("{} and {} more: {gap}", named.join(", "), all - NAMED),
    }
}
