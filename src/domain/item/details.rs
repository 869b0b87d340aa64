//! What a finding knows besides its recommendation. Code reads these types; scripts read them as
//! `details`.
//!
//! Field names are part of the released JSON, so one that is renamed here needs a `serde(rename)`.

use arcstr::ArcStr;
use serde::{Deserialize, Serialize};

use super::{NextStep, Route};
use crate::domain::snapshot::{Class, KnownPattern};
use crate::domain::status::{AuthorRecord, Bump, PullFlag};
use crate::domain::status::{ChecksState, Citation, IssueStateName, PullState, Turn};
use crate::domain::ticket::RequestKind;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Details {
    /// Tells apart the findings of one kind.
    #[serde(
        rename = "type",
        skip_serializing_if = "Option::is_none",
        skip_deserializing
    )]
    pub case: Option<Case>,
    /// These are not deserialized, because items are cached only to draw a first screen, on which
    /// nothing is decided.
    #[serde(flatten, skip_deserializing)]
    pub facts: Facts,
    /// The step that a status item pre-fills.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<NextStep>,
    /// Where the conversation stands, as a model has read it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<ArcStr>,
    /// How many things on its subject the operator has not seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unseen: Option<u32>,
    /// An unattended run has left the item for a person.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub staged: bool,
    /// The item waits for a later sitting, because this one's quota is full.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub held_back: bool,
    /// A merge of it was approved in the console, and is applied only there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub left_for_console: bool,
    /// How the subject has changed since the item was approved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed: Option<ArcStr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Case {
    Malformed,
    SharedId,
    ValidIssue,
    SupersededIssue,
    OrphanedLabel,
    LostParking,
    StaleIssue,
    CiRed,
    CiPending,
    ChangesRequested,
    AwaitingReview,
    SupersededPr,
    StalePr,
    FollowUp,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(untagged)]
pub enum Facts {
    #[default]
    None,
    Route {
        path: Option<Route>,
        source: Ground,
        needs_browser: bool,
    },
    /// The best guess, whether or not it is pre-filled.
    Label {
        label: String,
    },
    IssueStatus {
        state: IssueStateName,
        turn: Turn,
        pulls: Box<[u64]>,
        maybe_fixed_by: Box<[u64]>,
        awaiting_me: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        duplicate_of: Option<u64>,
    },
    PullStatus(Box<PullFacts>),
    MaybeDuplicate {
        of: u64,
        score: f64,
    },
    MaybeFixed {
        pull: u64,
        score: f64,
    },
    Thread(Box<ThreadFacts>),
    Planning(Box<PlanningFacts>),
    Feedback(Box<FeedbackFacts>),
    Proposal {
        by: String,
    },
    Review {
        awaiting: bool,
    },
    Backlog {
        idle_days: i64,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        needed: bool,
        age: Age,
        /// The subject is stale, and no rule says what to do about that.
        #[serde(skip)]
        asks_for_judgment: bool,
    },
    /// `woken_by` is the proof, where there is one that an unattended run may act on.
    DueToWake {
        woken_by: Option<String>,
    },
    Sizing {
        advice: &'static str,
        tasks: usize,
    },
    /// A document with something to do. `spent` means that deleting it takes no judgment.
    Document {
        spent: bool,
    },
    KeptDocument {
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        needed: bool,
    },
    Branch(Box<BranchFacts>),
    Worktree(Box<WorktreeFacts>),
    /// The commit as of which a health issue's code is gone.
    CodeGone {
        commit: String,
    },
    Pattern(Box<PatternFacts>),
    /// A claim or a run's file.
    Leftover {
        removable: bool,
    },
    Malformed {
        line: usize,
    },
}

/// What an issue's route rests on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ground {
    Held,
    /// A classification comment that is still fresh.
    Cached,
    /// A person chose the route, so no write is needed.
    Override,
    Marker,
    Label,
    Rules,
    /// The rules chose the route, with a model's veto or estimate.
    Model,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Age {
    Fresh,
    /// The record is past half of its age limit.
    Review,
    /// The record is past its age limit, but is exempt or depended on.
    Kept,
    Stale,
}

#[derive(Clone, Debug, Serialize)]
pub struct ThreadFacts {
    pub state: crate::domain::ticket::ThreadState,
    pub pattern: Option<KnownPattern>,
    pub disposition: &'static str,
    #[serde(rename = "type")]
    pub request: Option<RequestKind>,
    pub reasoning: String,
    pub addressed: bool,
    pub commit: Option<String>,
    pub abstained: bool,
    pub outsider: bool,
    /// Whether a model found that the changes since the comment do what the thread asks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub met: Option<crate::domain::reading::Met>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<Citation>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stuck: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct PullFacts {
    pub state: PullState,
    pub turn: Turn,
    pub checks: ChecksState,
    pub conflicts: Option<bool>,
    pub approvals: Vec<String>,
    pub stale_approvals: Vec<String>,
    pub reviewers: Vec<String>,
    pub awaiting_me: bool,
    pub waiting_days: i64,
    pub rivals: Vec<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author_record: Option<AuthorRecord>,
    pub flags: Vec<PullFlag>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dependency: Option<Bump>,
    /// Why each of the reviewers is suggested.
    #[serde(skip)]
    pub reviewer_reasons: Vec<ArcStr>,
}

#[derive(Clone, Debug, Serialize)]
pub struct FeedbackFacts {
    #[serde(skip)]
    pub author: crate::domain::ticket::Author,
    pub by: String,
    /// The `path:line` of a bot's finding.
    pub place: Option<String>,
    pub body: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct PlanningFacts {
    pub comment_id: String,
    pub class: Option<Class>,
    pub target: Option<String>,
    pub reason: String,
}

/// How the work of a branch or worktree landed, or why it is kept.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::IntoStaticStr)]
#[serde(into = "&'static str")]
#[strum(serialize_all = "lowercase")]
pub enum BranchState {
    Merged,
    #[strum(serialize = "squash-merged")]
    SquashMerged,
    #[strum(serialize = "already applied")]
    AlreadyApplied,
    #[strum(serialize = "in progress")]
    InProgress,
    #[strum(serialize = "in use")]
    InUse,
    Missing,
    Unmerged,
}

#[derive(Clone, Debug, Serialize)]
pub struct BranchFacts {
    pub state: BranchState,
    pub removable: bool,
    /// The missing worktree whose entry still has this branch checked out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
    pub tip: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct WorktreeFacts {
    pub state: BranchState,
    pub removable: bool,
    pub branch: Option<String>,
    pub ignored: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PatternFacts {
    /// Always false: the subject is the file that a rule would be added to.
    pub removable: bool,
    pub seen_in: Vec<String>,
    pub rule: Option<String>,
}

impl Details {
    /// Other work depends on the subject, so an earlier approval to delete it no longer counts.
    pub fn is_needed(&self) -> bool {
        matches!(
            self.facts,
            Facts::Backlog { needed: true, .. } | Facts::KeptDocument { needed: true }
        )
    }

    /// Whether the subject is stale, and no rule says what to do about that.
    pub fn asks_for_judgment(&self) -> bool {
        matches!(
            self.facts,
            Facts::Backlog {
                asks_for_judgment: true,
                ..
            }
        )
    }

    /// Whether deleting the subject may be offered.
    pub fn is_removable(&self) -> bool {
        match &self.facts {
            Facts::Branch(branch) => branch.removable,
            Facts::Worktree(worktree) => worktree.removable,
            Facts::Pattern(pattern) => pattern.removable,
            Facts::Leftover { removable } => *removable,
            _ => true,
        }
    }

    /// The issue that the subject repeats, or may repeat.
    pub fn original(&self) -> Option<u64> {
        match self.facts {
            Facts::IssueStatus { duplicate_of, .. } => duplicate_of,
            Facts::MaybeDuplicate { of, .. } => Some(of),
            _ => None,
        }
    }

    pub fn thread(&self) -> Option<&ThreadFacts> {
        match &self.facts {
            Facts::Thread(thread) => Some(thread),
            _ => None,
        }
    }

    pub fn pull(&self) -> Option<&PullFacts> {
        match &self.facts {
            Facts::PullStatus(pull) => Some(pull),
            _ => None,
        }
    }

    pub fn feedback(&self) -> Option<&FeedbackFacts> {
        match &self.facts {
            Facts::Feedback(feedback) => Some(feedback),
            _ => None,
        }
    }

    pub fn planning(&self) -> Option<&PlanningFacts> {
        match &self.facts {
            Facts::Planning(planning) => Some(planning),
            _ => None,
        }
    }

    /// The rule for `CLAUDE.md` that a pattern suggests.
    pub fn rule(&self) -> Option<&str> {
        match &self.facts {
            Facts::Pattern(pattern) => pattern.rule.as_deref(),
            _ => None,
        }
    }

    /// The details as the JSON that scripts see.
    #[cfg(test)]
    pub fn json(&self) -> serde_json::Value {
        serde_json::json!(self)
    }
}

impl Age {
    /// The age of a record that has been idle for `days` and is not past its limit.
    pub fn of_idle(days: i64, limit: u32) -> Self {
        if 2 * days < limit.into() {
            Self::Fresh
        } else {
            Self::Review
        }
    }
}
