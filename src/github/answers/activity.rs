//! What people did on an issue or pull request: comments, events, commits, reviews and threads.

use jiff::Timestamp;
use serde::Deserialize;

use super::{
    ActorNode, AllNodes, FirstNodes, IfSupported, IfType, LoginNode, NameNode, Nullable, OidNode,
};
use crate::domain::ticket::{
    Author, Comment, Commit, Event, EventKind, Review, ReviewState, Thread, is_named_like_a_bot,
    same_login,
};

/// A stand-in for a missing id. No object on GitHub has it, so a request with it is refused.
pub const NO_DATABASE_ID: u64 = 0;

#[derive(Deserialize)]
pub enum DatabaseId {
    #[serde(rename = "fullDatabaseId")]
    Full(Option<BigInt>),
    /// An older server has only this short form of the id.
    #[serde(rename = "databaseId")]
    Short(Option<u64>),
}

/// A 64-bit number, which GitHub sends as a string.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct BigInt(u64);

impl TryFrom<String> for BigInt {
    type Error = std::num::ParseIntError;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        digits.parse().map(Self)
    }
}

impl DatabaseId {
    pub fn number(&self) -> u64 {
        match *self {
            Self::Full(Some(BigInt(id))) | Self::Short(Some(id)) => id,
            Self::Full(None) | Self::Short(None) => NO_DATABASE_ID,
        }
    }
}

/// Whether the login is the viewer's. A person and a bot can share a name, so the kind must match
/// too.
pub fn is_viewer(login: &str, is_bot: bool, viewer: &str) -> bool {
    is_bot == viewer.ends_with("[bot]") && same_login(login, viewer)
}

/// Converts an actor to an author. An `actor` of `None` is a deleted account.
pub fn account(actor: Option<&ActorNode>, viewer: &str) -> Author {
    let Some(actor) = actor else {
        return Author::default();
    };
    let is_app = actor.kind == "Bot";
    let is_viewer = is_viewer(&actor.login, is_app, viewer);
    Author {
        login: Some(actor.login.as_str().into()),
        association: Default::default(),
        is_app,
        is_machine_user: !is_viewer && is_named_like_a_bot(&actor.login),
        is_viewer,
    }
}

/// The fragment `Writing`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WritingFields {
    author: Nullable<ActorNode>,
    author_association: String,
    pub body: String,
    pub created_at: Timestamp,
    pub last_edited_at: Nullable<Timestamp>,
}

impl WritingFields {
    pub fn author(&self, viewer: &str) -> Author {
        Author {
            association: self.author_association.parse().unwrap_or_default(),
            ..account(self.author.0.as_ref(), viewer)
        }
    }
}

#[derive(Deserialize)]
pub struct CommentNode {
    id: String,
    url: String,
    #[serde(rename = "isMinimized")]
    is_hidden: bool,
    #[serde(flatten)]
    database_id: DatabaseId,
    #[serde(flatten)]
    writing: WritingFields,
}

impl CommentNode {
    pub fn into_comment(self, viewer: &str) -> Comment {
        Comment {
            id: self.id.as_str().into(),
            database_id: self.database_id.number(),
            anchor: super::anchor_of(&self.url),
            is_hidden: self.is_hidden,
            author: self.writing.author(viewer),
            body: self.writing.body,
            created_at: self.writing.created_at,
            edited_at: self.writing.last_edited_at.0,
        }
    }
}

#[derive(Deserialize)]
#[serde(tag = "__typename")]
pub enum EventNode {
    LabeledEvent(LabelEventFields),
    UnlabeledEvent(LabelEventFields),
    MilestonedEvent(EventFields),
    DemilestonedEvent(EventFields),
    RenamedTitleEvent(EventFields),
    ClosedEvent(EventFields),
    ReopenedEvent(EventFields),
    AssignedEvent(RequestEventFields),
    TransferredEvent(EventFields),
    ConnectedEvent(EventFields),
    DisconnectedEvent(EventFields),
    HeadRefForcePushedEvent(PushEventFields),
    ReviewRequestedEvent(RequestEventFields),
    ReviewRequestRemovedEvent(RequestEventFields),
    ReadyForReviewEvent(EventFields),
    ConvertToDraftEvent(EventFields),
    RemovedFromMergeQueueEvent(QueueEventFields),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EventFields {
    created_at: Timestamp,
    actor: Nullable<ActorNode>,
}

#[derive(Deserialize)]
pub struct LabelEventFields {
    label: NameNode,
    #[serde(flatten)]
    event: EventFields,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestEventFields {
    #[serde(rename = "requestedReviewer", alias = "assignee")]
    person: Nullable<IfType<LoginNode>>,
    #[serde(flatten)]
    event: EventFields,
}

impl RequestEventFields {
    fn of_kind(self, kind: fn(Option<String>) -> EventKind) -> (EventKind, EventFields) {
        let user = self.person.0.and_then(IfType::matching);
        (kind(user.map(|it| it.login)), self.event)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PushEventFields {
    after_commit: Nullable<OidNode>,
    #[serde(flatten)]
    event: EventFields,
}

#[derive(Deserialize)]
pub struct QueueEventFields {
    reason: Nullable<String>,
    #[serde(flatten)]
    event: EventFields,
}

impl EventNode {
    /// The time of this event, if it is a force-push of the commit `sha`.
    pub fn force_push_of(&self, sha: &str) -> Option<Timestamp> {
        let Self::HeadRefForcePushedEvent(push) = self else {
            return None;
        };
        let pushed = push.after_commit.0.as_ref()?;
        (pushed.oid == sha).then_some(push.event.created_at)
    }

    pub fn into_event(self, viewer: &str) -> Option<Event> {
        let (kind, event) = match self {
            Self::LabeledEvent(it) => (EventKind::Labeled(it.label.name.into()), it.event),
            Self::UnlabeledEvent(it) => (EventKind::Unlabeled(it.label.name.into()), it.event),
            Self::MilestonedEvent(event) | Self::DemilestonedEvent(event) => {
                (EventKind::MilestoneChanged, event)
            }
            Self::RenamedTitleEvent(event) => (EventKind::Renamed, event),
            Self::ClosedEvent(event) => (EventKind::Closed, event),
            Self::ReopenedEvent(event) => (EventKind::Reopened, event),
            Self::AssignedEvent(it) => it.of_kind(EventKind::Assigned),
            Self::TransferredEvent(event) => (EventKind::Transferred, event),
            Self::ConnectedEvent(event) => (EventKind::PullLinked, event),
            Self::DisconnectedEvent(event) => (EventKind::PullUnlinked, event),
            Self::HeadRefForcePushedEvent(it) => (EventKind::ForcePushed, it.event),
            Self::ReviewRequestedEvent(it) => it.of_kind(EventKind::ReviewRequested),
            Self::ReviewRequestRemovedEvent(it) => it.of_kind(EventKind::ReviewRequestRemoved),
            Self::ReadyForReviewEvent(event) => (EventKind::MarkedReady, event),
            Self::ConvertToDraftEvent(event) => (EventKind::MadeDraft, event),
            Self::RemovedFromMergeQueueEvent(it) => (EventKind::LeftQueue(it.reason.0), it.event),
            Self::Other => return None,
        };
        Some(Event {
            kind,
            actor: account(event.actor.0.as_ref(), viewer),
            at: event.created_at,
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CommitNode {
    oid: String,
    message_headline: String,
    /// A commit's dates are whatever its maker wrote, which need not be a time that exists.
    authored_date: String,
    committed_date: String,
    author: Nullable<GitActorNode>,
    parents: FirstNodes<OidNode>,
    signature: Nullable<SignatureNode>,
}

#[derive(Deserialize)]
struct SignatureNode {
    #[serde(rename = "isValid")]
    is_valid: bool,
    #[serde(rename = "wasSignedByGitHub")]
    is_by_github: bool,
}

#[derive(Deserialize)]
struct GitActorNode {
    name: Nullable<String>,
}

impl CommitNode {
    pub fn into_commit(self) -> Commit {
        let author = self.author.0.and_then(|author| author.name.0);
        Commit {
            sha: self.oid,
            headline: self.message_headline,
            authored_at: self.authored_date.parse().ok(),
            committed_at: self.committed_date.parse().unwrap_or(Timestamp::UNIX_EPOCH),
            parents: self.parents.into_iter().map(|parent| parent.oid).collect(),
            by_bot: author.as_ref().is_some_and(|name| name.ends_with("[bot]")),
            verified_author: author.filter(|_| {
                self.signature
                    .0
                    .is_some_and(|it| it.is_valid && it.is_by_github)
            }),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReviewNode {
    id: String,
    url: String,
    state: ReviewState,
    submitted_at: Nullable<Timestamp>,
    author_can_push_to_repository: bool,
    commit: Nullable<OidNode>,
    #[serde(flatten)]
    writing: WritingFields,
}

impl ReviewNode {
    pub fn into_review(self, viewer: &str) -> Review {
        Review {
            id: self.id,
            anchor: super::anchor_of(&self.url),
            author: self.writing.author(viewer),
            author_can_push: self.author_can_push_to_repository,
            state: self.state,
            body: self.writing.body,
            submitted_at: self.submitted_at.0,
            edited_at: self.writing.last_edited_at.0,
            commit: self.commit.0.map(|commit| commit.oid),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ThreadNode {
    id: String,
    path: String,
    line: Nullable<i64>,
    is_outdated: bool,
    is_resolved: bool,
    #[serde(default)]
    original_line: IfSupported<i64>,
    #[serde(default)]
    original_start_line: IfSupported<i64>,
    #[serde(default)]
    diff_side: IfSupported<String>,
    resolved_by: Nullable<ActorNode>,
    opening: FirstNodes<OpeningNode>,
    comments: AllNodes<ThreadCommentNode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OpeningNode {
    diff_hunk: String,
    original_commit: Nullable<OidNode>,
}

#[derive(Deserialize)]
struct ThreadCommentNode {
    state: ReviewState,
    #[serde(flatten)]
    comment: CommentNode,
}

impl ThreadNode {
    /// `None` for a thread that exists only in the user's own draft review.
    pub fn into_thread(self, viewer: &str) -> Option<Thread> {
        let comments: Vec<Comment> = self
            .comments
            .into_iter()
            .filter(|node| node.state != ReviewState::Pending)
            .map(|node| node.comment.into_comment(viewer))
            .collect();
        if comments.is_empty() {
            return None;
        }
        let (diff_hunk, original_commit) = match self.opening.into_iter().next() {
            Some(opening) => (opening.diff_hunk, opening.original_commit.0),
            // GitHub withheld the opening comment, so the pull request is marked as partial.
            None => (String::new(), None),
        };
        let line = |number: Option<i64>| u32::try_from(number?).ok();
        let resolver = self.resolved_by.0;
        Some(Thread {
            id: self.id,
            path: self.path,
            line: line(self.line.0),
            original_line: line(self.original_line.given()),
            original_start_line: line(self.original_start_line.given()),
            original_commit: original_commit.map(|commit| commit.oid),
            on_deleted_side: self.diff_side.given().as_deref() == Some("LEFT"),
            diff_hunk,
            outdated: self.is_outdated,
            resolved: self.is_resolved,
            resolved_by: resolver.map(|actor| account(Some(&actor), viewer)),
            comments,
        })
    }
}
