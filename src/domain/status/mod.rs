//! Where an issue, a pull request or a thread stands. `status` works these out; rules, filters and
//! views read them.

mod background;
mod dependency;
mod hindrance;
mod issue_status;
mod pull_status;
mod unseen;
mod vote;

pub use background::{AuthorRecord, Background, PullFlag, Rival, Rivalry};
pub use dependency::{Bump, DependencyUpdate, StepSize, UpdateBot};
pub use hindrance::Hindrance;
pub use issue_status::{
    FixPlace, IssueState, IssueStateName, IssueStatus, Remark, SaidFixed, Statement, Turn, Warning,
};
pub use pull_status::{BaseFate, CallOnViewer, ChecksState, PullState, PullStatus, TellingLabels};
pub use unseen::{Attention, Happening, Novelty, NoveltyKey, Seen, Unseen};
pub use vote::{Vote, VoteKind, VotedCommit};

use std::sync::Arc;

use serde::Serialize;

use crate::domain::snapshot::KnownPattern;
use crate::domain::ticket::{ChangeExtent, Commit, RequestKind, ThreadState};

/// A subject's status, which all of its items share.
#[derive(Clone, Debug)]
pub enum SubjectStatus {
    Issue(Arc<IssueStatus>),
    Pull(Arc<PullStatus>),
    Thread(Arc<ThreadStatus>),
}

#[derive(Clone, Debug)]
pub struct ThreadStatus {
    pub judgement: Judgement,
    pub state: ThreadState,
    /// The evidence that it was addressed, or why there is none.
    pub addressed_by: Result<CommitEvidence, String>,
    /// The suggestion stands word for word, or the reviewer has agreed since the change.
    pub is_confirmed: bool,
    pub is_from_outsider: bool,
    /// The last word is someone else's, in a thread that the operator has a part in.
    pub awaits_viewer: bool,
}

/// A change at a thread's place, made after the comment, to which no one has objected.
#[derive(Clone, Debug)]
pub struct CommitEvidence {
    pub extent: ChangeExtent,
    /// The commit whose own diff made the change, if one did.
    pub commit: Option<Commit>,
    pub head: String,
}

impl CommitEvidence {
    /// `in {sha}`, or `as of {sha}` where only the head can be named.
    pub fn when(&self) -> String {
        match &self.commit {
            Some(commit) => format!("in {}", commit.sha),
            None => format!("as of {}", self.head),
        }
    }
}

/// What a thread asks for, and how that is known.
#[derive(Clone, Debug)]
pub struct Judgement {
    pub disposition: Disposition,
    pub reasoning: String,
    /// The sentence that decided it.
    pub signal: Option<String>,
    pub pattern: Option<KnownPattern>,
    pub by_model: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Citation {
    pub file: String,
    pub line: usize,
    pub quote: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Disposition {
    Accept(RequestKind),
    PolicyOverride {
        citation: Citation,
        kind: RequestKind,
    },
    NeedsDecision,
    Abstained,
}

impl Disposition {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Accept(_) => "accept-as-is",
            Self::PolicyOverride { .. } => "policy-override",
            Self::NeedsDecision | Self::Abstained => "needs-my-decision",
        }
    }

    pub fn kind(&self) -> Option<RequestKind> {
        match self {
            Self::Accept(kind) | Self::PolicyOverride { kind, .. } => Some(*kind),
            Self::NeedsDecision | Self::Abstained => None,
        }
    }
}
