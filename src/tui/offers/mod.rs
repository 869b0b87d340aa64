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
    /// The action's text is asked for first.
    Compose(Action),
    /// The same, with placeholders in the text.
    SavedReply(Action),
    /// Opens a further picker.
    Ask(NextPicker),
    /// Several of these can be ticked.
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
    /// Which commit fixed a thread.
    Commit,
    /// Which line of the policy to quote.
    Policy,
    Assignee,
    Reviewer,
    Milestone,
    Labels,
    /// Which issue it duplicates.
    Original,
    /// Which record takes it in.
    Absorber,
    /// Which comment to hide.
    Comment,
    /// For the comment with that id.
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
