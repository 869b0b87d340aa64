//! What the pickers offer for a subject, and how an action's text is edited.

mod actions;
pub mod lists;
mod precedents;
pub mod pulls;
mod suiting;
pub mod texts;

use std::sync::Arc;

use super::board::DecisionChanges;
use super::commands::KeyCommand;
use crate::domain::action::Action;
use crate::domain::item::Choice;
pub use actions::{actions, replies};

/// One line of a picker.
#[derive(Clone, Debug)]
pub struct Offer {
    pub text: String,
    pub pick: Pick,
}

impl Offer {
    pub fn new(text: impl Into<String>, pick: Pick) -> Self {
        Self {
            text: text.into(),
            pick,
        }
    }

    fn approve(text: impl Into<String>, action: Action) -> Self {
        Self::new(text, Pick::Decide(Choice::Approve { action }))
    }

    fn compose(text: impl Into<String>, action: Action) -> Self {
        Self::new(text, Pick::Compose(action))
    }
}

/// What choosing an offer does.
#[derive(Clone, Debug, PartialEq)]
pub enum Pick {
    Decide(Choice),
    /// Opens a dialog in which the action's text is written first.
    Compose(Action),
    /// Acts like `Compose`, but the text has placeholders to be filled in.
    SavedReply(Action),
    /// Opens a further picker.
    Ask(NextPicker),
    /// Adds or removes a label. Several of these can be ticked at once.
    Label {
        name: String,
        add: bool,
    },
    Run(KeyCommand),
    View(String),
    SaveView(String),
    Batch(Arc<DecisionChanges>),
    Unstage(DecisionChanges),
    HandOver(HandOver),
    Read(Vec<crate::engine::ReadingJob>),
    MarkNotificationsRead(Vec<crate::engine::SeenTickets>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct HandOver {
    pub repo: String,
    pub number: u64,
    pub brief: String,
    pub to: Destination,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    /// The agent's program.
    Agent(std::path::PathBuf),
    Clipboard,
    File,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NextPicker {
    /// Asks which commit fixed a thread.
    Commit,
    /// Asks which line of the policy to quote.
    Policy,
    Assignee,
    Reviewer,
    Milestone,
    Labels,
    /// Asks which issue the subject duplicates.
    Original,
    /// Asks which record the subject is to be absorbed into.
    Absorber,
    /// Asks which comment to hide.
    Comment,
    /// Asks why the comment with this id is to be hidden.
    HideReason(u64),
    LockReason,
}

impl Pick {
    pub fn closes(&self) -> bool {
        matches!(
            self,
            Self::Compose(Action::Close { .. })
                | Self::SavedReply(Action::Close { .. })
                | Self::Ask(NextPicker::Original)
                | Self::Decide(Choice::Approve {
                    action: Action::Close { .. } | Action::Spam
                })
        )
    }
}
