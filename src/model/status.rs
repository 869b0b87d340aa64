//! Where an issue, a pull request or a thread stands. `status` works these out; rules, filters and views read them.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::{Commit, Evidence, KnownPattern, RequestKind};

/// Shared by all the items of one subject.
#[derive(Clone, Debug)]
pub enum SubjectStatus {
    Issue(Arc<IssueStatus>),
    Pull(Arc<PullStatus>),
    Thread(Arc<ThreadStatus>),
}

#[derive(Clone, Debug)]
pub struct IssueStatus {
    pub turn: Turn,
    /// When a person last did or said something, the operator included.
    pub spoke_at: Timestamp,
    /// When tidewatch last nudged.
    pub nudged_at: Option<Timestamp>,
    /// When it was last warned, by tidewatch or by a stale bot.
    pub warned_at: Option<Timestamp>,
    pub stale_label: Option<String>,
    /// Why it never goes stale.
    pub never_stale: Option<String>,
    /// A maintainer's word that it repeats another issue.
    pub duplicate_of: Option<Box<Statement>>,
    /// The merged pull request that is said to fix it.
    pub fixed_by: Option<Box<Statement>>,
}

impl IssueStatus {
    pub fn awaits_maintainer(&self) -> bool {
        self.fixed_by.is_some() || matches!(self.turn, Turn::FirstResponse | Turn::Answered(..))
    }
}

/// Who has to speak next on an issue.
#[derive(Clone, Debug)]
pub enum Turn {
    Nobody,
    /// No maintainer has answered an outsider.
    FirstResponse,
    Reporter(Box<QuestionToReporter>),
    Answered(Box<QuestionToReporter>, Box<ReportersAnswer>),
}

#[derive(Clone, Debug)]
pub struct QuestionToReporter {
    pub at: Timestamp,
    /// The needs-info label that the issue has.
    pub label: Option<String>,
    pub evidence: Evidence,
}

#[derive(Clone, Debug)]
pub struct ReportersAnswer {
    pub at: Timestamp,
    pub evidence: Evidence,
}

/// Someone's plain word that ties an issue to another issue or to a pull request.
#[derive(Clone, Debug)]
pub struct Statement {
    pub number: u64,
    pub by: String,
    pub at: Timestamp,
    pub evidence: Evidence,
}

#[derive(Clone, Debug)]
pub struct PullStatus {
    pub checks: Checks,
    pub changes_requested: bool,
    /// Its base already has every change that it makes.
    pub is_superseded: bool,
    /// It is no draft, and no thread is unresolved.
    pub is_open_for_review: bool,
    pub viewer: ViewersPart,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Checks {
    /// With the checks that are so.
    Failing(Vec<Evidence>),
    Pending(Vec<Evidence>),
    /// Also where there are none.
    Passing,
    Unknown,
}

/// What the operator has to do with a pull request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ViewersPart {
    Author,
    AskedToReview,
    PushedSinceReview,
    Reviewed,
    Assigned,
    NoneYet,
}

impl ViewersPart {
    pub fn is_awaited(self) -> bool {
        matches!(
            self,
            Self::AskedToReview | Self::PushedSinceReview | Self::Assigned
        )
    }
}

#[derive(Clone, Debug)]
pub struct ThreadStatus {
    pub judgement: Judgement,
    /// The commit that changed the flagged lines, or why none can be cited.
    pub addressed_by: Result<Commit, String>,
    pub is_from_outsider: bool,
    /// The last word is someone else's, in a thread that the operator has a part in.
    pub awaits_viewer: bool,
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
