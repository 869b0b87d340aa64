//! One finding on one subject, with a recommendation and its evidence.

mod basis;
mod decision;
mod details;
mod finding;
pub mod former_keys;
mod next_step;
mod pending;
mod proposer;
mod route;
mod scope;
mod sitting;
mod subject;

pub use basis::Basis;
pub use decision::{Choice, SavedDecision, Stance};
pub use details::{
    Age, BranchFacts, BranchState, Case, Details, Facts, FeedbackFacts, Ground, PatternFacts,
    PlanningFacts, PullFacts, ThreadFacts, WorktreeFacts,
};
pub use finding::Finding;
pub use next_step::NextStep;
pub use pending::THREADS_KEY;
pub use proposer::Proposer;
pub use route::Route;
pub use scope::Scope;
pub use sitting::{Quota, QuotaCandidate, SittingNotes};
pub use subject::{Subject, Target};

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use arcstr::ArcStr;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::domain::action::Action;
use crate::domain::snapshot::Snapshot;
use crate::domain::status::{SubjectStatus, ThreadStatus, Turn};

/// A shared handle to an item's fields, because a large scan moves tens of thousands of items
/// several times. Changing a shared item copies it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Item(Arc<ItemFields>);

impl From<ItemFields> for Item {
    fn from(fields: ItemFields) -> Self {
        Self(Arc::new(fields))
    }
}

impl Deref for Item {
    type Target = ItemFields;

    fn deref(&self) -> &ItemFields {
        &self.0
    }
}

impl DerefMut for Item {
    fn deref_mut(&mut self) -> &mut ItemFields {
        Arc::make_mut(&mut self.0)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ItemFields {
    pub id: String,
    pub pane: Pane,
    pub kind: Kind,
    pub subject: Subject,
    #[serde(flatten, with = "crate::domain::action::with_also")]
    pub action: Action,
    pub confidence: Confidence,
    pub reason: String,
    pub evidence: Vec<Evidence>,
    pub details: Details,
    /// Whether approve-all takes it.
    pub batch: bool,
    pub decision: Decision,
    pub basis: Basis,
    pub urgency: Urgency,
    /// What a `keep` row is waiting for, in a word or two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<ArcStr>,
    /// When a person last did something to the subject.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub active_at: Option<Timestamp>,
    /// The pre-filled action in words. It stays when `action` is overridden.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recommended: Option<ArcStr>,
    /// A digest of the pre-filled text, used to detect that the text was edited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recommended_text: Option<ArcStr>,
    #[serde(default)]
    pub source: Proposer,
    /// Whether a model had a say in it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub model: bool,
    /// Where its subject stands, for an open issue, an open pull request or an unresolved thread.
    #[serde(skip)]
    pub status: Option<SubjectStatus>,
    /// This is set on an item that a sitting shows only if its quota has room.
    #[serde(skip)]
    pub candidate: Option<QuotaCandidate>,
    /// This is set on a status, and on what was written after a close.
    #[serde(skip)]
    pub unseen: Option<Box<crate::domain::status::Unseen>>,
    #[serde(skip)]
    pub lead: Option<Box<Lead>>,
    #[serde(skip)]
    pub reading: Option<Arc<crate::domain::reading::Reading>>,
    /// Steps that are shown and offered first, but not pre-filled.
    #[serde(skip)]
    pub alternatives: Box<[(Proposer, Action)]>,
}

/// A guess that is too weak to pre-fill anything, and is answered with yes or no.
#[derive(Clone, Debug)]
pub struct Lead {
    /// The number of the other issue or pull request that the guess points to.
    pub about: u64,
    pub if_yes: Action,
    /// The action that asks the reporter, for an operator who would rather not decide.
    pub question: Option<Action>,
}

impl Item {
    pub fn thread_status(&self) -> Option<&ThreadStatus> {
        match &self.status {
            Some(SubjectStatus::Thread(thread)) => Some(thread),
            _ => None,
        }
    }

    pub fn issue_status(&self) -> Option<&crate::domain::status::IssueStatus> {
        match &self.status {
            Some(SubjectStatus::Issue(issue)) => Some(issue),
            _ => None,
        }
    }

    pub fn pull_status(&self) -> Option<&crate::domain::status::PullStatus> {
        match &self.status {
            Some(SubjectStatus::Pull(pull)) => Some(pull),
            _ => None,
        }
    }

    /// Whether it has a step of a model or an agent, which must be on the screen before it is
    /// approved.
    pub fn must_be_shown(&self) -> bool {
        !self.source.is_rules() && !self.batch && !self.action.is_keep()
    }

    /// Whether a model can read its subject. This is true for one item of each conversation.
    pub fn can_be_read(&self) -> bool {
        matches!(self.kind, Kind::Status | Kind::AfterClose | Kind::Thread)
    }

    /// The state of its issue, pull request or thread.
    pub fn state_name(&self) -> Option<&'static str> {
        Some(match self.status.as_ref()? {
            SubjectStatus::Issue(issue) => issue.state.name().into(),
            SubjectStatus::Pull(pull) => pull.state.into(),
            SubjectStatus::Thread(thread) => thread.state.into(),
        })
    }

    /// Who owes the next move on an issue or a pull request, which a reading may have corrected.
    pub fn turn(&self) -> Option<Turn> {
        match &self.details.facts {
            Facts::IssueStatus { turn, .. } => Some(*turn),
            Facts::PullStatus(pull) => Some(pull.turn),
            _ => self
                .issue_status()
                .map(|it| it.state.turn())
                .or(self.pull_status().map(|it| it.turn())),
        }
    }

    /// The key of the item's row. Items with the same key in one pane share a row.
    pub fn row_key(&self) -> String {
        match self.kind {
            Kind::Feedback => self.id[self.subject.repo.len()..].to_owned(),
            _ => self.subject.target.key(),
        }
    }

    /// What approving it does.
    pub fn on_approval(&self) -> &Action {
        self.lead.as_ref().map_or(&self.action, |lead| &lead.if_yes)
    }

    /// Whether it shows a commit that changed a thread's lines.
    pub fn is_addressed(&self) -> bool {
        self.details.thread().is_some_and(|thread| thread.addressed)
    }

    /// Whether it tells the operator that the next word on its subject is theirs.
    pub fn awaits_viewer(&self) -> bool {
        match &self.status {
            _ if self.kind == Kind::AfterClose => true,
            Some(SubjectStatus::Thread(thread)) => thread.awaits_viewer,
            Some(SubjectStatus::Pull(pull)) => self.kind == Kind::Status && pull.call.is_some(),
            Some(SubjectStatus::Issue(issue)) => self.kind == Kind::Status && issue.awaits_viewer,
            None => false,
        }
    }

    /// Whether it asks for a word from the operator or another maintainer.
    pub fn wants_a_reply(&self) -> bool {
        let is_our_turn = self
            .issue_status()
            .is_some_and(|it| it.state.turn() == Turn::Maintainer);
        self.awaits_viewer() || (self.kind == Kind::Status && is_our_turn)
    }

    /// The recommendation, for a table cell.
    pub fn summary(&self) -> String {
        match &self.note {
            Some(note) if self.action.is_keep() => note.to_string(),
            _ => self.action.summary_on(&self.subject.target),
        }
    }

    pub fn offered(&self) -> Option<Offered> {
        Some(Offered {
            kind: self.kind.to_string(),
            confidence: self.confidence,
            summary: match &self.lead {
                Some(lead) => lead.if_yes.summary(),
                None => self.recommended.as_deref()?.to_owned(),
            },
            about: self.lead.as_ref().map(|lead| lead.about),
            step: self.details.step,
            source: self.source.clone(),
            text: self.recommended_text.as_deref().map(str::to_owned),
        })
    }

    pub fn order(&self) -> Order {
        Order {
            id: self.id.clone(),
            subject: self.subject.clone(),
            action: self.action.clone(),
            basis: self.basis.clone(),
            was_batched: self.batch,
            offered: self.offered(),
            cites_commit: self.is_addressed(),
        }
    }
}

/// An approved item, reduced to what the executor needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub id: String,
    pub subject: Subject,
    pub action: Action,
    pub basis: Basis,
    /// The operator was shown commit evidence, so it must still hold.
    #[serde(default)]
    pub cites_commit: bool,
    /// The item was approved as safe in a batch, so what made it safe must still hold.
    #[serde(default)]
    pub was_batched: bool,
    #[serde(default)]
    pub offered: Option<Offered>,
}

/// What was recommended, kept with a decision to count how often the operator agrees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offered {
    pub kind: String,
    pub confidence: Confidence,
    pub summary: String,
    /// The issue or pull request that a lead pointed to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<NextStep>,
    #[serde(default, skip_serializing_if = "Proposer::is_rules")]
    pub source: Proposer,
    /// See [`Action::text_digest`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl Offered {
    /// Whether `action` includes every part of the recommendation, whatever its text.
    pub fn is_within(&self, action: &Action) -> bool {
        let done = action.summary();
        let is_done = |part| done.split("; ").any(|it| it == part);
        self.summary.split("; ").all(is_done)
    }
}

impl Order {
    /// Whether its subject is as it was when it was decided on.
    pub fn still_holds(&self, snapshot: &Snapshot) -> bool {
        let now = Basis::of(&self.subject.target, snapshot);
        self.basis.changes(&now).is_none()
    }

    pub fn past_tense(&self) -> &'static str {
        if matches!(self.subject.target, Target::Ref { .. }) {
            "Released"
        } else {
            self.action.past_tense()
        }
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
pub enum Pane {
    Issues,
    Threads,
    Tidy,
    Pulls,
}

impl Pane {
    /// The pane that shows an item. All the items of an issue or a pull request stand in one row.
    pub fn of(kind: Kind, target: &Target) -> Self {
        match target {
            // These kinds are about one comment, as a thread is.
            _ if matches!(kind, Kind::Planning | Kind::Feedback) => Self::Threads,
            Target::Thread { .. } => Self::Threads,
            Target::Issue { .. } => Self::Issues,
            Target::Pull { .. } => Self::Pulls,
            Target::Scope { name } => name.parse().map_or(Self::Tidy, Scope::pane),
            _ => Self::Tidy,
        }
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    Route,
    Type,
    Labels,
    /// Where an issue or a pull request stands.
    Status,
    MaybeDuplicate,
    MaybeFixed,
    AfterClose,
    /// A closed subject. Only the console lists it, so that it can be found and reopened.
    Closed,
    Thread,
    /// A resolved thread. Only the console lists it, so that it can be reopened.
    Resolved,
    Planning,
    /// A request in a review's body, or a bot's finding outside the diff.
    Feedback,
    /// What an agent has staged.
    Proposal,
    Review,
    Backlog,
    Parked,
    Unsynced,
    Scoring,
    Blocked,
    Legacy,
    Sizing,
    Doc,
    Plan,
    Git,
    Registry,
    Claim,
    Pr,
    GhIssue,
    Pattern,
    Health,
    /// A scope that could not be read.
    Unread,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Confidence {
    Low,
    #[strum(to_string = "medium", serialize = "med")]
    Medium,
    High,
}

/// How pressing an item is, least first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Urgency {
    /// There is nothing to do or decide. The row is folded away unless the subject is new.
    None,
    Info,
    Low,
    Medium,
    High,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<ArcStr>,
}

impl Evidence {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            url: None,
        }
    }

    pub fn linked(text: impl Into<String>, url: impl Into<ArcStr>) -> Self {
        Self {
            text: text.into(),
            url: Some(url.into()).filter(|url| !url.is_empty()),
        }
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Decision {
    #[default]
    Pending,
    Approved,
    Skipped,
}

impl ItemFields {
    pub fn is_label_guess(&self) -> bool {
        matches!(self.kind, Kind::Type | Kind::Labels) && !self.action.is_keep()
    }
}
