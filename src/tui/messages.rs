//! What can happen to the console, and what it can ask for.

use crossterm::event::{KeyEvent, MouseEvent};

use super::dialogs::{Held, Layer};
use super::foreground::Foreground;
use super::queue::{Changes, Shelf};
use crate::engine::{Report, Request};
use crate::model::{Action, Item, Run, SavedReview, Subject};

/// A repository goes by its position among the console's.
pub enum Message {
    Key(KeyEvent),
    Mouse(MouseEvent),
    Paste(String),
    Redraw,
    /// A signal, or the terminal has gone.
    Hangup,
    Loaded(usize, Result<Box<Shelf>, String>),
    Syncing(usize, String),
    Synced(usize, Option<String>),
    Progress(Report),
    /// What was being waited for.
    Answer(Box<Layer>),
    /// With what halted them, if anything did.
    Finished(Vec<Run>, Vec<String>),
    /// No run could begin.
    Refused(String),
    /// By `COMMIT:PATH`.
    FileRead(String, Result<String, String>),
    /// The text that the user's editor left.
    Edited(String),
    Notice(String),
    /// What was being waited for could not be done.
    Failed(String),
}

pub enum Effect {
    Load,
    Sync,
    Save(Changes),
    SaveView {
        name: String,
        filter: String,
    },
    /// In one repository, or in all that it concerns. With the approvals that are left out.
    Prepare {
        repo: Option<String>,
        request: Request,
        left_out: Vec<String>,
    },
    /// Runs what was last prepared.
    Execute,
    Cancel,
    /// No one waits for the answer any more.
    Abandon,
    Recheck(Vec<Run>),
    ListRuns,
    Report {
        pull: Subject,
        items: Vec<Item>,
    },
    Review {
        repo: String,
        number: u64,
    },
    SaveReview {
        repo: String,
        number: u64,
        saved: SavedReview,
    },
    Consult {
        subject: Subject,
        action: Action,
        is_planning: bool,
    },
    /// Reads a planning file at the head, for the operator to edit.
    Amend {
        held: Held,
        comment: String,
        file: String,
    },
    ReadFile {
        repo: String,
        commit: String,
        path: String,
    },
    OpenFile {
        repo: String,
        path: String,
        line: usize,
    },
    Foreground(Foreground),
    Open(String),
    Copy(String),
    Export {
        stem: String,
        extension: &'static str,
        text: String,
    },
}
