//! One primitive write. Each step sets one slot of the world, so it can be probed and reversed.

mod effect;
mod probe;
mod pull;
mod slot;
mod words;

pub use probe::Probe;
pub use pull::PullChange;
pub use slot::Slot;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::domain::review::ReviewComment;
use crate::domain::snapshot::{Content, DraftCommit, Source, Tracking};
use crate::domain::ticket::{HideReason, Label, LockReason, State};

/// `present` says whether the thing exists after the step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::EnumDiscriminants)]
#[serde(tag = "step", rename_all = "snake_case")]
#[strum_discriminants(name(StepKind), derive(strum::EnumIter))]
pub enum Step {
    LabelDefinition {
        label: Label,
        present: bool,
    },
    MilestoneDefinition {
        title: String,
        due: Date,
        present: bool,
    },
    Label {
        number: u64,
        name: String,
        present: bool,
    },
    Milestone {
        number: u64,
        from: Option<String>,
        to: Option<String>,
    },
    Assignee {
        number: u64,
        login: String,
        present: bool,
    },
    IssueType {
        number: u64,
        from: Option<String>,
        to: Option<String>,
    },
    Body {
        number: u64,
        from: String,
        to: String,
    },
    Title {
        number: u64,
        from: String,
        to: String,
    },
    Lock {
        number: u64,
        reason: Option<LockReason>,
        locked: bool,
    },
    Hide {
        number: u64,
        /// The comment's node id.
        comment: String,
        /// Who wrote it, for the preview.
        author: String,
        reason: HideReason,
        hidden: bool,
    },
    /// Changes a comment's text.
    Edit {
        number: u64,
        comment: u64,
        from: String,
        to: String,
    },
    Post {
        post: Post,
        present: bool,
    },
    State {
        number: u64,
        from: State,
        to: State,
        duplicate_of: Option<Original>,
    },
    Resolution {
        number: u64,
        thread: String,
        resolved: bool,
    },
    Pull {
        number: u64,
        change: PullChange,
    },
    /// Submits a review. This step and the next two cannot be taken back.
    Review {
        review: NewReview,
    },
    /// Moves the checked-out branch on to the commit.
    Commit {
        commit: DraftCommit,
    },
    Push {
        number: u64,
        commit: DraftCommit,
    },
    /// Commits these files as they are on the disk, and nothing else. The commit stays: an undo
    /// makes a commit of its own.
    CommitFiles {
        /// The parent commit, or `None` on a branch that has no commit yet.
        parent: Option<String>,
        paths: Vec<String>,
        message: String,
    },
    /// GitHub cannot delete an issue, so an absent one is closed as not planned.
    Issue {
        issue: NewIssue,
        present: bool,
    },
    Ref {
        name: String,
        sha: String,
        present: bool,
    },
    Tracking {
        branch: String,
        entries: Tracking,
        present: bool,
    },
    Branch {
        name: String,
        tip: String,
        present: bool,
        /// Its key in the trash. Here and below, it is `None` in journals that predate the trash.
        #[serde(default)]
        trash: Option<String>,
    },
    Worktree {
        path: String,
        head: String,
        branch: Option<String>,
        present: bool,
        /// The ignored paths that go with it.
        #[serde(default)]
        ignored: Vec<String>,
        #[serde(default)]
        trash: Option<String>,
    },
    /// Git's entry for a worktree whose folder is gone.
    Prune {
        path: String,
        head: String,
        #[serde(default)]
        present: bool,
        #[serde(default)]
        trash: Option<String>,
    },
    /// Deletes a removed worktree from the trash, for good.
    Destroy {
        key: String,
        path: String,
    },
    File {
        path: String,
        from: Option<Content>,
        to: Option<Content>,
    },
}

/// A comment, or a reply in a review thread.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Post {
    pub number: u64,
    pub thread: Option<String>,
    /// If set, the post begins a thread on this whole file. GitHub's REST API accepts that only
    /// outside a review.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<FileAtHead>,
    /// The whole text that is sent, including the marker.
    pub body: String,
    /// The hidden line by which a probe finds it.
    pub marker: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileAtHead {
    pub path: String,
    pub head: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NewIssue {
    pub title: String,
    pub body: String,
    pub labels: Vec<String>,
    pub milestone: Option<String>,
    pub issue_type: Option<String>,
    pub marker: String,
    /// A server time before its creation, which bounds the search for it.
    pub since: Timestamp,
}

/// The verdict as GitHub takes it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "lowercase")]
pub enum ReviewEvent {
    Approve,
    #[strum(to_string = "request changes")]
    RequestChanges,
    Comment,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NewReview {
    pub number: u64,
    pub head: String,
    pub event: ReviewEvent,
    /// The whole text that is sent, including the marker.
    pub body: String,
    pub marker: String,
    pub comments: Vec<ReviewComment>,
}

/// The issue that another one duplicates.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Original {
    pub number: u64,
    pub database_id: u64,
}

impl Step {
    pub fn reversed(&self) -> Option<Self> {
        let mut step = self.clone();
        match &mut step {
            Self::LabelDefinition { present, .. }
            | Self::MilestoneDefinition { present, .. }
            | Self::Label { present, .. }
            | Self::Assignee { present, .. }
            | Self::Post { present, .. }
            | Self::Resolution {
                resolved: present, ..
            }
            | Self::Lock {
                locked: present, ..
            }
            | Self::Hide {
                hidden: present, ..
            }
            | Self::Issue { present, .. }
            | Self::Ref { present, .. }
            | Self::Tracking { present, .. }
            | Self::Branch { present, .. }
            | Self::Worktree { present, .. }
            | Self::Prune {
                present,
                trash: Some(_),
                ..
            } => *present = !*present,
            Self::Milestone { from, to, .. } | Self::IssueType { from, to, .. } => {
                std::mem::swap(from, to)
            }
            Self::Body { from, to, .. }
            | Self::Title { from, to, .. }
            | Self::Edit { from, to, .. } => std::mem::swap(from, to),
            Self::State { from, to, .. } => std::mem::swap(from, to),
            Self::File { from, to, .. } => std::mem::swap(from, to),
            Self::Pull { change, .. } => *change = change.reversed()?,
            Self::Destroy { .. }
            | Self::Prune { .. }
            | Self::Review { .. }
            | Self::Commit { .. }
            | Self::Push { .. }
            | Self::CommitFiles { .. } => {
                return None;
            }
        }
        Some(step)
    }

    /// The source that must be read to see the step's effect.
    pub fn source(&self) -> Source {
        match self {
            Self::LabelDefinition { .. } | Self::MilestoneDefinition { .. } => Source::Repository,
            Self::Label { number, .. }
            | Self::Milestone { number, .. }
            | Self::Assignee { number, .. }
            | Self::IssueType { number, .. }
            | Self::Body { number, .. }
            | Self::Title { number, .. }
            | Self::Lock { number, .. }
            | Self::Hide { number, .. }
            | Self::Edit { number, .. }
            | Self::Post {
                post: Post { number, .. },
                ..
            }
            | Self::State { number, .. }
            | Self::Pull { number, .. }
            | Self::Resolution { number, .. } => Source::Ticket(*number),
            Self::Review { review } => Source::Ticket(review.number),
            Self::Commit { .. } => Source::Checkout,
            Self::CommitFiles { .. } => Source::Head,
            Self::Push { commit, .. } => Source::Pushed(commit.remote.clone()),
            Self::Issue { issue, .. } => Source::FiledSince(issue.since),
            Self::Ref { .. } => Source::Refs,
            Self::Tracking { .. }
            | Self::Branch { .. }
            | Self::Worktree { .. }
            | Self::Destroy { .. }
            | Self::Prune { .. } => Source::Checkout,
            Self::File { path, .. } => Source::File(path.clone()),
        }
    }

    pub fn is_remote(&self) -> bool {
        self.source().is_remote()
    }

    /// Whether the step deletes a label or milestone from the repository. Such a step gives way if
    /// anything else has come to use it.
    pub fn is_cleanup(&self) -> bool {
        matches!(
            self,
            Self::LabelDefinition { present: false, .. }
                | Self::MilestoneDefinition { present: false, .. }
        )
    }

    /// Whether the step is read back before later steps run, because they depend on its result.
    pub fn must_be_read_back(&self) -> bool {
        matches!(
            self,
            Self::Issue { .. }
                | Self::MilestoneDefinition { .. }
                | Self::Push { .. }
                | Self::CommitFiles { .. }
        )
    }

    /// Whether the step merges a pull request, at once or through the merge queue.
    pub fn is_merge(&self) -> bool {
        matches!(
            self,
            Self::Pull {
                change: PullChange::Merge { .. } | PullChange::Queue { present: true, .. },
                ..
            }
        )
    }

    pub fn notifies(&self) -> bool {
        match self {
            Self::Post { present, .. }
            | Self::Issue { present, .. }
            | Self::Assignee { present, .. } => *present,
            Self::Review { .. } | Self::State { .. } => true,
            Self::Pull { change, .. } => change.notifies(),
            Self::LabelDefinition { .. }
            | Self::MilestoneDefinition { .. }
            | Self::Label { .. }
            | Self::Milestone { .. }
            | Self::IssueType { .. }
            | Self::Body { .. }
            | Self::Title { .. }
            | Self::Lock { .. }
            | Self::Hide { .. }
            | Self::Edit { .. }
            | Self::Resolution { .. }
            | Self::Commit { .. }
            | Self::Push { .. }
            | Self::CommitFiles { .. }
            | Self::Ref { .. }
            | Self::Tracking { .. }
            | Self::Branch { .. }
            | Self::Worktree { .. }
            | Self::Destroy { .. }
            | Self::Prune { .. }
            | Self::File { .. } => false,
        }
    }
}
