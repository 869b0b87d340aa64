//! What the operator means to do to a subject.

mod combining;
mod flaws;
mod words;

pub use combining::with_also;

use serde::{Deserialize, Serialize};

use crate::domain::item::{Route, Target};
use crate::domain::review::{ReviewComment, Verdict};
use crate::domain::snapshot::{Class, Replacement};
use crate::domain::ticket::{
    CloseReason, CommentRef, HideReason, LockReason, MergeMethod, RequestKind,
};

#[derive(
    Clone, Debug, PartialEq, Serialize, Deserialize, strum::EnumDiscriminants, schemars::JsonSchema,
)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
#[strum_discriminants(
    name(ActionKind),
    derive(strum::Display, strum::EnumIter, strum::IntoStaticStr),
    strum(serialize_all = "kebab-case")
)]
pub enum Action {
    Keep,
    Route {
        path: Route,
        /// Replaces the rules' wording in the classification comment.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rationale: Option<String>,
    },
    RequestTriage,
    Label {
        #[serde(default)]
        add: Vec<String>,
        #[serde(default)]
        remove: Vec<String>,
    },
    SetType {
        name: String,
    },
    Assign {
        #[serde(default)]
        add: Vec<String>,
        #[serde(default)]
        remove: Vec<String>,
    },
    /// With no title, takes it off its milestone.
    Milestone {
        #[serde(default)]
        title: Option<String>,
    },
    Comment {
        body: String,
        /// Starts the time after which a silent issue may be closed.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        nudge: bool,
    },
    Close {
        #[serde(default)]
        comment: String,
        /// It posts no comment.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        quiet: bool,
        #[serde(default)]
        reason: CloseReason,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        of: Option<u64>,
    },
    /// Closes as not planned with no comment, and locks.
    Spam,
    Reopen {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        comment: Option<String>,
    },
    Retitle {
        title: String,
    },
    Lock {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<LockReason>,
    },
    /// GitHub keeps no reason for this, so one that is given changes nothing.
    Unlock {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<LockReason>,
    },
    Hide {
        comment: CommentRef,
        reason: HideReason,
    },
    /// Logins, or teams as `org/team`.
    RequestReview {
        #[serde(default)]
        add: Vec<String>,
        #[serde(default)]
        remove: Vec<String>,
    },
    Draft,
    Ready,
    /// Changes the branch that a pull request goes into.
    Retarget {
        base: String,
    },
    /// Runs the failed and cancelled checks again.
    Rerun,
    UpdateBranch {
        head: String,
    },
    /// Joins the merge queue where there is one, which has a method of its own.
    Merge {
        head: String,
        method: MergeMethod,
        /// Checks that the repository does not require need not have passed.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        despite_optional_checks: bool,
    },
    /// Starts the workflow runs that await approval.
    ApproveRuns {
        head: String,
    },
    AutoMerge {
        head: String,
        method: MergeMethod,
    },
    Reply {
        body: String,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        resolve: bool,
    },
    Resolve {
        /// No reply is posted.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        quiet: bool,
        /// The commit that the reply cites, where that is not the one that changed the flagged
        /// lines.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        commit: Option<String>,
    },
    Unresolve,
    /// Files a follow-up. Without a kind, the thread's own is taken.
    Queue {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        kind: Option<RequestKind>,
    },
    /// Applies the reviewer's suggestion block to the checked-out branch.
    Suggestion,
    Review {
        head: String,
        verdict: Verdict,
        body: String,
        #[serde(default)]
        comments: Vec<ReviewComment>,
    },
    /// Answers planning feedback with the fixed reply of a class other than `amended`.
    Classify {
        comment: String,
        class: Class,
    },
    /// Commits and pushes an edit to a planning file, then answers. Without an edit, the thread's
    /// suggestion is it.
    Amend {
        comment: String,
        file: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        edit: Option<Replacement>,
    },
    Delete {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        comment: Option<String>,
    },
    Defer(Deferral),
    Unpark {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        comment: Option<String>,
    },
    Absorb {
        into: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        edit: Option<AbsorbEdit>,
    },
    Promote,
    Sync,
    Capture {
        title: String,
        #[serde(default)]
        body: String,
    },
    MarkSpecified,
    /// Repoints the entry `from` to `to`; without `to` removes it; without `from` adds a row.
    FixRegistry {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        from: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        to: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        covers: Option<String>,
    },
    AddRule {
        text: String,
    },
    /// Two or more on one subject, applied as one. A plan writes it as `action` and `also`.
    #[schemars(skip)]
    Several {
        actions: Vec<Action>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Deferral {
    pub trigger: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milestone: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub due: Option<jiff::civil::Date>,
}

/// The target's whole text as the operator left it, in place of the merge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct AbsorbEdit {
    pub text: String,
    /// A digest of the target's text when it was edited.
    pub based_on: String,
}

impl Action {
    pub fn route(path: Route) -> Self {
        Self::Route {
            path,
            rationale: None,
        }
    }

    pub fn comment(body: impl Into<String>) -> Self {
        Self::Comment {
            body: body.into(),
            nudge: false,
        }
    }

    pub fn add_label(name: &str) -> Self {
        Self::Label {
            add: vec![name.to_owned()],
            remove: Vec::new(),
        }
    }

    pub fn remove_label(name: &str) -> Self {
        Self::Label {
            add: Vec::new(),
            remove: vec![name.to_owned()],
        }
    }

    pub fn request_review(add: Vec<String>) -> Self {
        Self::RequestReview {
            add,
            remove: Vec::new(),
        }
    }

    pub fn close(comment: String, reason: CloseReason) -> Self {
        Self::Close {
            comment,
            quiet: false,
            reason,
            of: None,
        }
    }

    pub fn only_labels(&self) -> bool {
        self.parts()
            .iter()
            .all(|it| matches!(it, Self::Label { .. } | Self::SetType { .. }))
    }

    pub fn duplicate_of(number: u64) -> Self {
        Self::Close {
            comment: format!("Duplicate of #{number}."),
            quiet: false,
            reason: CloseReason::Duplicate,
            of: Some(number),
        }
    }

    pub fn resolve(quiet: bool) -> Self {
        Self::Resolve {
            quiet,
            commit: None,
        }
    }

    pub fn delete() -> Self {
        Self::Delete { comment: None }
    }

    pub fn absorb(into: u64) -> Self {
        Self::Absorb { into, edit: None }
    }

    pub fn kind(&self) -> ActionKind {
        self.into()
    }

    pub fn is_keep(&self) -> bool {
        *self == Self::Keep
    }

    /// Whether the subject is closed or gone afterwards, or will be with no further decision.
    pub fn ends_subject(&self) -> bool {
        self.parts().iter().any(|part| {
            matches!(
                part,
                Self::Close { .. }
                    | Self::Spam
                    | Self::Delete { .. }
                    | Self::Absorb { .. }
                    | Self::Sync
                    | Self::Merge { .. }
                    | Self::AutoMerge { .. }
            )
        })
    }

    /// Whether it merges the pull request, at once or later by auto-merge.
    pub fn merges(&self) -> bool {
        let is_merge = |part: &Self| matches!(part, Self::Merge { .. } | Self::AutoMerge { .. });
        self.parts().iter().any(is_merge)
    }

    pub fn merge(head: &str, method: MergeMethod) -> Self {
        Self::Merge {
            head: head.to_owned(),
            method,
            despite_optional_checks: false,
        }
    }

    /// Whether it needs a decision of its own. A merge cannot be undone, and approving a held run
    /// executes a stranger's code.
    pub fn is_decided_alone(&self) -> bool {
        self.merges()
            || self
                .parts()
                .iter()
                .any(|it| matches!(it, Self::ApproveRuns { .. }))
    }

    /// The labels that it adds, and the issue type that it sets.
    pub fn given_labels(&self) -> impl Iterator<Item = &String> {
        self.parts().iter().flat_map(|part| match part {
            Self::Label { add, .. } => add.as_slice(),
            Self::SetType { name } => std::slice::from_ref(name),
            _ => &[],
        })
    }

    /// The other issue or record that the action involves.
    pub fn partner(&self, subject: &Target) -> Option<Target> {
        match (self, subject) {
            (Self::Several { actions }, _) => actions.iter().find_map(|part| part.partner(subject)),
            (Self::Absorb { into, .. }, Target::Record { .. }) => Some(Target::Record {
                path: format!("specs/{into}"),
            }),
            (
                Self::Absorb { into: number, .. }
                | Self::Close {
                    of: Some(number), ..
                },
                _,
            ) => Some(Target::Issue { number: *number }),
            _ => None,
        }
    }

    /// Whether it makes sense only if the subject lives on.
    pub fn keeps_subject(&self) -> bool {
        self.parts().iter().any(|part| {
            matches!(
                part,
                Self::Defer(_)
                    | Self::Unpark { .. }
                    | Self::Reopen { .. }
                    | Self::Promote
                    | Self::MarkSpecified
                    | Self::FixRegistry { .. }
                    | Self::AddRule { .. }
            )
        })
    }

    /// Whether it comments on a subject that is on GitHub.
    pub fn posts(&self) -> bool {
        self.parts().iter().any(|part| {
            !matches!(
                part,
                Self::Label { .. }
                    | Self::SetType { .. }
                    | Self::Assign { .. }
                    | Self::Milestone { .. }
                    | Self::Close { quiet: true, .. }
                    | Self::Spam
                    | Self::Reopen { comment: None }
                    | Self::Retitle { .. }
                    | Self::Lock { .. }
                    | Self::Unlock { .. }
                    | Self::Hide { .. }
                    | Self::RequestReview { .. }
                    | Self::Draft
                    | Self::Ready
                    | Self::Retarget { .. }
                    | Self::Rerun
                    | Self::ApproveRuns { .. }
                    | Self::UpdateBranch { .. }
                    | Self::Merge { .. }
                    | Self::AutoMerge { .. }
                    | Self::Unresolve
                    | Self::Queue { .. }
                    | Self::Suggestion
                    | Self::Promote
                    | Self::Capture { .. }
            )
        })
    }

    pub fn own_words(&self) -> Option<String> {
        self.clone().own_words_mut().map(std::mem::take)
    }

    /// A digest of the words that it posts in the operator's name.
    pub fn text_digest(&self) -> Option<String> {
        Some(crate::text::short_digest([self.own_words()?.trim()]))
    }

    /// The text that it posts in the operator's name. For several actions, it is that of the first
    /// one that has a text.
    pub fn own_words_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Comment { body, .. }
            | Self::Reply { body, .. }
            | Self::Close {
                comment: body,
                quiet: false,
                ..
            } => Some(body),
            Self::Route {
                rationale: text, ..
            }
            | Self::Reopen { comment: text }
            | Self::Delete { comment: text }
            | Self::Unpark { comment: text } => text.as_mut(),
            Self::Several { actions } => actions.iter_mut().find_map(Self::own_words_mut),
            _ => None,
        }
    }
}

impl ActionKind {
    pub fn suits(self, target: &Target) -> bool {
        use Target::{File, Issue, Pull, Record, Scope, Thread};
        match self {
            Self::Keep | Self::Several => true,
            Self::Route | Self::RequestTriage | Self::SetType => matches!(target, Issue { .. }),
            Self::Label
            | Self::Assign
            | Self::Milestone
            | Self::Comment
            | Self::Close
            | Self::Spam
            | Self::Reopen
            | Self::Retitle
            | Self::Lock
            | Self::Unlock
            | Self::Hide => {
                matches!(target, Issue { .. } | Pull { .. })
            }
            Self::Reply | Self::Resolve | Self::Unresolve | Self::Queue | Self::Suggestion => {
                matches!(target, Thread { .. })
            }
            Self::Delete => !matches!(target, Pull { .. } | Thread { .. } | Scope { .. }),
            Self::Defer | Self::Unpark | Self::Absorb | Self::Promote => {
                matches!(target, Issue { .. } | Record { .. })
            }
            Self::Review
            | Self::RequestReview
            | Self::Draft
            | Self::Ready
            | Self::Retarget
            | Self::Rerun
            | Self::ApproveRuns
            | Self::UpdateBranch
            | Self::Merge
            | Self::AutoMerge => matches!(target, Pull { .. }),
            Self::Classify | Self::Amend => matches!(target, Pull { .. } | Thread { .. }),
            Self::Sync => matches!(target, Record { .. }),
            Self::Capture => matches!(
                target,
                Issue { .. } | Pull { .. } | Thread { .. } | File { .. }
            ),
            Self::MarkSpecified => {
                matches!(target, File { path } if path.to_lowercase().ends_with("-design.md"))
            }
            Self::FixRegistry => matches!(target, File { path } if path == "docs/REGISTRY.md"),
            Self::AddRule => matches!(target, File { path } if path == "CLAUDE.md"),
        }
    }
}
