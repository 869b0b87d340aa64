//! The messages that the console receives: input, and the results of background work.

use crossterm::event::{KeyEvent, MouseEvent};

use crate::domain::run::Run;
use crate::engine::WorkUpdate;
use crate::tui::board::RepoRows;
use crate::tui::effects::FileAtCommit;
use crate::tui::filter::FoundTickets;
use crate::tui::screen::{Reactions, Screen};
use crate::tui::screens::review::ReviewNews;
use crate::tui::sitting::SyncState;
use crate::tui::widgets::syntax::{Snippet, SnippetColours};

/// A `usize` in a message is the repository's index in `Sitting::repos`.
pub enum ConsoleMessage {
    Key(KeyEvent),
    Mouse(MouseEvent),
    Paste(String),
    Redraw,
    /// The console must quit, because a signal arrived or the terminal has gone.
    Hangup,
    Loaded(usize, Result<Box<RepoRows>, String>),
    Syncing(usize, String),
    Synced(usize, SyncState),
    Progress(WorkUpdate),
    Answered(InquiryAnswer),
    /// The runs have ended. The strings are the errors that halted them, if there were any.
    Finished(Vec<Run>, Vec<String>),
    /// No run could begin.
    Refused(String),
    Coloured(Snippet, SnippetColours),
    FileRead(FileAtCommit, Result<String, String>),
    ForReview(ReviewNews),
    /// The text that the user's editor left.
    Edited(String),
    Notice(String),
    /// A word of the filter, and the tickets whose text contains it.
    Found(String, FoundTickets),
    /// A side effect or an inquiry failed, for this reason.
    Failed(String),
}

pub enum InquiryAnswer {
    Open(Box<dyn Screen>),
    /// The runs were checked again. Their new checklist replaces the one that asked for the check.
    Rechecked(Vec<Run>),
    Notice(String),
    React(Reactions),
    ForReview(ReviewNews),
}
