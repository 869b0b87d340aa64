//! What can happen to the console.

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

/// A repository goes by its position among the console's.
pub enum ConsoleMessage {
    Key(KeyEvent),
    Mouse(MouseEvent),
    Paste(String),
    Redraw,
    /// A signal, or the terminal has gone.
    Hangup,
    Loaded(usize, Result<Box<RepoRows>, String>),
    Syncing(usize, String),
    Synced(usize, SyncState),
    Progress(WorkUpdate),
    Answered(InquiryAnswer),
    /// With what halted them, if anything did.
    Finished(Vec<Run>, Vec<String>),
    /// No run could begin.
    Refused(String),
    Coloured(Snippet, SnippetColours),
    FileRead(FileAtCommit, Result<String, String>),
    ForReview(ReviewNews),
    /// The text that the user's editor left.
    Edited(String),
    Notice(String),
    /// A word of the filter, and the rows whose texts have it.
    Found(String, FoundTickets),
    /// What was being waited for could not be done.
    Failed(String),
}

pub enum InquiryAnswer {
    Open(Box<dyn Screen>),
    /// Takes the place of the checklist that asked.
    Rechecked(Vec<Run>),
    Notice(String),
    React(Reactions),
    ForReview(ReviewNews),
}
