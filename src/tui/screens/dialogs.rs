//! Dialogs that only say something.

use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::engine::WorkUpdate;
use crate::tui::commands::{KeyCommand, KeyContext};
use crate::tui::effects::SideEffect;
use crate::tui::screen::{
    KeyMode, Reaction, Reactions, Screen, close_then, default_reactions, perform,
};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::dialog::draw_message;

/// A dialog that says what is being waited for. It swallows keys, so that a key typed ahead cannot
/// confirm something that has not been seen.
pub struct WaitingDialog(pub String);

impl Screen for WaitingDialog {
    fn keys(&self) -> KeyMode {
        KeyMode::Commands(KeyContext::Everywhere)
    }

    fn is_dialog(&self) -> bool {
        true
    }

    fn on_command(&mut self, command: KeyCommand, _: &Sitting) -> Reactions {
        match command {
            KeyCommand::Back => close_then(perform(SideEffect::Abandon)),
            KeyCommand::Suspend | KeyCommand::Quit => default_reactions(command),
            _ => Vec::new(),
        }
    }

    fn on_progress(&mut self, progress: WorkUpdate, sitting: &Sitting) {
        self.0 = progress.describe().unwrap_or_default();
        if let Some(destination) = &sitting.model {
            self.0 += &format!(" at {destination}");
        }
    }

    fn draw(&self, frame: &mut Frame, area: Rect, _: &Sitting) -> Span<'static> {
        let text = format!("{}...\n\nEsc gives up.", self.0);
        draw_message(frame, area, "One moment", &text);
        Span::default()
    }
}

/// A dialog that says why something failed.
pub struct ErrorDialog(pub String);

impl Screen for ErrorDialog {
    fn keys(&self) -> KeyMode {
        KeyMode::Text
    }

    fn is_dialog(&self) -> bool {
        true
    }

    fn on_key(&mut self, _: KeyEvent, _: &Sitting) -> Reactions {
        vec![Reaction::Close]
    }

    fn draw(&self, frame: &mut Frame, area: Rect, _: &Sitting) -> Span<'static> {
        let text = format!("{}\n\nAny key goes back.", self.0);
        draw_message(frame, area, "That did not work", &text);
        Span::default()
    }
}
