//! What a screen is: it owns its state, takes keys, says what should happen, and draws itself.

use std::any::Any;

use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::board::SubjectRow;
use super::board::{DecisionChanges, FrozenItem};
use super::commands::{KeyCommand, KeyContext};
use super::effects::{Inquiry, SideEffect};
use super::foreground::Foreground;
use super::sitting::Sitting;
use crate::domain::action::Action;
use crate::domain::item::Subject;
use crate::domain::status::NoveltyKey;
use crate::engine::{Request, WorkUpdate};

/// A key and a few words on what it does, for the footer.
pub type Hint<'a> = (&'a str, &'a str);

/// Screens form a stack over the queue, and the top one gets each key.
pub trait Screen: Any + Send {
    fn keys(&self) -> KeyMode;

    /// Draws the screen, and returns its text for the status line. A dialog returns an empty text.
    fn draw(&self, frame: &mut Frame, area: Rect, sitting: &Sitting) -> Span<'static>;

    /// Whether the screen is drawn as a box over the screen below, rather than in its place.
    fn is_dialog(&self) -> bool {
        false
    }

    /// Returns how many lines a dialog takes at the bottom, if it must not cover the screen below.
    fn docked_height(&self, _area: Rect) -> Option<u16> {
        None
    }

    /// Draws like [`Self::draw`], in the room above a docked editor. The text that is being
    /// answered must stay in view.
    fn draw_above_editor(&self, frame: &mut Frame, area: Rect, sitting: &Sitting) -> Span<'static> {
        self.draw(frame, area, sitting)
    }

    /// The app calls this when the screen opens as the answer to an inquiry.
    fn on_open(&mut self) -> Reactions {
        Vec::new()
    }

    /// The app calls this on the top screen after a preview or the help closes, and after news of a
    /// review arrives.
    fn on_top(&mut self) -> Reactions {
        Vec::new()
    }

    /// Handles a command. The app calls this in [`KeyMode::Commands`].
    fn on_command(&mut self, command: KeyCommand, _sitting: &Sitting) -> Reactions {
        default_reactions(command)
    }

    /// Handles a typed key. The app calls this in [`KeyMode::Text`].
    fn on_key(&mut self, _key: KeyEvent, _sitting: &Sitting) -> Reactions {
        Vec::new()
    }

    fn on_paste(&mut self, _text: &str, _sitting: &Sitting) {}

    /// Receives the text from an editor that this screen opened.
    fn on_edited(&mut self, _text: &str) -> Reactions {
        Vec::new()
    }

    fn on_progress(&mut self, _progress: WorkUpdate, _sitting: &Sitting) {}

    /// Returns the text that is being written in this screen, so that it can be saved and outlive
    /// the console however that ends.
    fn draft(&self) -> Option<TextDraft> {
        None
    }

    fn hints<'a>(&self, sitting: &'a Sitting) -> Vec<Hint<'a>> {
        match self.keys() {
            KeyMode::Commands(context) => sitting.keymap.footer(context),
            KeyMode::Text => Vec::new(),
        }
    }
}

impl dyn Screen {
    pub fn downcast<T: Screen>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }

    pub fn downcast_mut<T: Screen>(&mut self) -> Option<&mut T> {
        (self as &mut dyn Any).downcast_mut()
    }

    pub fn is<T: Screen>(&self) -> bool {
        self.downcast::<T>().is_some()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum KeyMode {
    /// Keys are looked up in that part of the command table.
    Commands(KeyContext),
    /// Keys arrive as they are typed.
    Text,
}

pub struct TextDraft {
    pub key: String,
    /// `None` if the operator has written nothing of their own.
    pub text: Option<String>,
}

/// The app carries these out in order.
pub type Reactions = Vec<Reaction>;

pub enum Reaction {
    /// Shows a text on the status line until the next key. In it, `{name}` stands for a command's
    /// key.
    Say(String),
    Open(Box<dyn Screen>),
    /// Closes the top screen.
    Close,
    CloseAll,
    Help,
    Quit,
    Perform(SideEffect),
    /// Starts the inquiry, and shows the text until its answer comes.
    Wait(String, Inquiry),
    /// Saves decisions.
    Decide(DecisionChanges),
    /// Saves decisions, and moves the queue on to its next row.
    DecideAndAdvance(DecisionChanges),
    /// Adds each action to its item's row, and moves the queue on.
    Add(Vec<(FrozenItem, Action)>),
    /// Marks news as seen. Each entry is an item's id, with the keys of the news on its row.
    See(Vec<(String, Vec<NoveltyKey>)>),
    UndoDecision,
    RedoDecision,
    /// Previews the plan of all that is approved, including by earlier reactions in the same list.
    PreviewPlan,
    KeepDraft(TextDraft),
    /// Passes an editor's text to the top screen.
    HandBack(String),
    /// Gives a command to the top screen.
    Run(KeyCommand),
    SetFilter(String),
    /// Saves the queue's filter under that name.
    SaveView(String),
    ToggleMouse,
    DismissTips,
}

impl Reaction {
    pub fn add_to_each(items: &[FrozenItem], action: &Action) -> Self {
        Self::Add(
            items
                .iter()
                .map(|item| (item.clone(), action.clone()))
                .collect(),
        )
    }

    pub fn dismissing<'a>(rows: impl IntoIterator<Item = &'a SubjectRow>) -> Self {
        let all_of =
            |row: &SubjectRow| (row.entries[0].item.id.clone(), row.still_unseen().collect());
        Self::See(rows.into_iter().map(all_of).collect())
    }

    pub fn open(screen: impl Screen) -> Self {
        Self::Open(Box::new(screen))
    }
}

/// Returns a command's default reactions, for a screen that does not handle it itself.
pub fn default_reactions(command: KeyCommand) -> Reactions {
    match command {
        KeyCommand::Suspend => perform(SideEffect::Foreground(Foreground::Suspend)),
        KeyCommand::Back => vec![Reaction::Close],
        KeyCommand::Help => vec![Reaction::Help],
        KeyCommand::DismissTips => vec![Reaction::DismissTips],
        KeyCommand::Quit => vec![Reaction::Quit],
        _ => Vec::new(),
    }
}

pub fn say(notice: impl Into<String>) -> Reactions {
    vec![Reaction::Say(notice.into())]
}

pub fn open(screen: impl Screen) -> Reactions {
    vec![Reaction::open(screen)]
}

pub fn perform(effect: SideEffect) -> Reactions {
    vec![Reaction::Perform(effect)]
}

pub fn wait(what: impl Into<String>, inquiry: Inquiry) -> Reactions {
    vec![Reaction::Wait(what.into(), inquiry)]
}

pub fn close_then(mut reactions: Reactions) -> Reactions {
    reactions.insert(0, Reaction::Close);
    reactions
}

/// Asks for the preview of a run, in one repository or in all that it concerns.
pub fn prepare(repo: Option<&str>, request: Request, left_out: Vec<String>) -> Reactions {
    let repo = repo.map(str::to_owned);
    wait(
        "Reading every subject afresh",
        Inquiry::Prepare {
            repo,
            request,
            left_out,
        },
    )
}

pub fn with_url(subject: Option<&Subject>, effect: fn(String) -> SideEffect) -> Reactions {
    match subject.and_then(|subject| subject.url.clone()) {
        Some(url) => perform(effect(url.to_string())),
        None => say("This has no page on GitHub."),
    }
}
