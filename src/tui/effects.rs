//! What the console asks of the world outside. The driver performs it.

use std::collections::HashMap;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::board::{DecisionChanges, FrozenItem};
use super::foreground::Foreground;
use crate::domain::action::Action;
use crate::domain::item::{Item, Subject};
use crate::domain::review::{ChangedFile, DiffSpan, SavedReview};
use crate::domain::run::Run;
use crate::domain::settings::SavedReply;
use crate::domain::snapshot::Snapshot;
use crate::domain::status::NoveltyKey;
use crate::domain::ticket::Ticket;
use crate::engine::{ConsentAnswer, ReadingJob, Request};
use crate::tui::widgets::syntax::Snippet;

#[expect(
    clippy::large_enum_variant,
    reason = "a key makes one or two of these, and none is kept"
)]
pub enum SideEffect {
    /// Reads the rows again from the cache.
    Reload,
    /// Reloads after a run. Unlike `Reload`, it lets the rows that have been seen leave the list.
    ReloadAfresh,
    SaveSeen {
        repo: String,
        things: Vec<(u64, NoveltyKey)>,
    },
    /// Saves a reply for later, or forgets one that is saved.
    SaveReply {
        repo: String,
        reply: SavedReply,
    },
    /// Looks for a word of the filter in the full-text index.
    Search(String),
    /// Syncs, then reloads.
    Refresh,
    SaveDecisions(DecisionChanges),
    AllowLabels {
        repo: String,
        labels: Vec<String>,
        are_allowed: bool,
    },
    SaveView {
        name: String,
        filter: String,
    },
    SaveReview(Box<ReviewChange>),
    /// Gathers the findings that the review screen opened without. It stops if `until` is
    /// cancelled.
    CompleteReview {
        repo: String,
        number: u64,
        until: CancellationToken,
    },
    /// Works out syntax colours for the files. Each file comes with its index in the open review.
    Colour {
        files: Vec<(usize, ChangedFile)>,
        until: CancellationToken,
    },
    Ask(Inquiry),
    /// Has the model read these next, in the background.
    Read(Vec<ReadingJob>),
    StopReading,
    /// Cancels the current inquiry, because the operator has stopped waiting for its answer.
    Abandon,
    /// Runs what was last prepared.
    Execute,
    /// Stops the run after its current action.
    Cancel,
    ReadFile(FileAtCommit),
    ColourSnippet(Snippet),
    OpenFile {
        repo: String,
        path: String,
        line: usize,
        /// The thread whose lines are looked for in the file, because local edits may have moved
        /// them from `line`.
        thread: Option<Box<crate::domain::ticket::Thread>>,
    },
    Foreground(Foreground),
    Browse(String),
    Copy(String),
    /// Saves the brief, and gives the terminal to the agent.
    StartAgent {
        snapshot: Arc<Snapshot>,
        number: u64,
        program: std::path::PathBuf,
        brief: String,
    },
    Export {
        stem: String,
        extension: &'static str,
        text: String,
    },
}

#[derive(Clone)]
pub struct ReviewChange {
    pub repo: String,
    pub number: u64,
    pub before: SavedReview,
    pub now: SavedReview,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FileAtCommit {
    pub repo: String,
    pub commit: String,
    pub path: String,
}

/// Slow work whose answer the operator waits for, and may stop waiting for.
pub enum Inquiry {
    Prepare {
        /// The repository to prepare, or `None` for every repository that the request concerns.
        repo: Option<String>,
        request: Request,
        /// Notes for the preview on what it leaves out, such as approvals that have lapsed.
        left_out: Vec<String>,
    },
    Recheck(Vec<Run>),
    ListRuns,
    MarkNotificationsRead(Vec<crate::engine::SeenTickets>),
    ClosingReport {
        pull: Subject,
        items: Vec<Item>,
    },
    /// Opens the review of a pull request, starting from the ticket and snapshot of its row.
    Review {
        ticket: Arc<Ticket>,
        snapshot: Arc<Snapshot>,
    },
    /// Reads the diff of another span of the open review, such as a single commit.
    Diff {
        repo: String,
        ticket: Arc<Ticket>,
        whole: Vec<ChangedFile>,
        span: DiffSpan,
    },
    /// Reads a file of the open review, to show more lines around its hunks.
    Context(FileAtCommit),
    CheckOut {
        repo: String,
        number: u64,
    },
    Consult {
        subject: Subject,
        action: Action,
        is_planning: bool,
    },
    /// Asks for whatever consent is missing, and then offers to have the subjects read.
    OfferReading {
        jobs: Vec<ReadingJob>,
        /// The row under the cursor, if `jobs` came from a filter and not from a selection. The
        /// operator is offered to have only this row read.
        current: Option<ReadingJob>,
        /// What the operator has just answered, and about which repository.
        answer: Option<(String, ConsentAnswer)>,
    },
    /// Makes the brief of a ticket, and offers the places that it can go to.
    HandOver {
        snapshot: Arc<Snapshot>,
        number: u64,
        items: Vec<Item>,
        /// The ids of the threads and feedback to hand over, or `None` for the whole ticket.
        chosen: Option<Vec<String>>,
    },
    /// Reads the commits made since these threads began. The threads all belong to one pull
    /// request.
    Commits(Vec<FrozenItem>),
    CommitMessages {
        repo: String,
        commits: Vec<String>,
    },
    /// Reads a planning file at the head, for the operator to edit.
    Amend {
        item: FrozenItem,
        comment: String,
        file: String,
        /// The operator's drafts, of which the editor takes up the one for this amendment.
        drafts: HashMap<String, String>,
    },
}

impl Inquiry {
    /// Whether answering it brings news into the cache, so that the rows are worth reloading.
    pub fn reads_afresh(&self) -> bool {
        match self {
            Self::Prepare { .. } | Self::CheckOut { .. } | Self::Consult { .. } => true,
            Self::Review { .. }
            | Self::Diff { .. }
            | Self::Context(_)
            | Self::Recheck(_)
            | Self::ListRuns
            | Self::MarkNotificationsRead(_)
            | Self::ClosingReport { .. }
            | Self::HandOver { .. }
            | Self::Commits(_)
            | Self::CommitMessages { .. }
            | Self::OfferReading { .. }
            | Self::Amend { .. } => false,
        }
    }
}
