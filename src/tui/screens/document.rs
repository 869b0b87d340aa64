//! A report in Markdown, to be read and saved: the funnel, or a pull request's closing report.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::tui::commands::{KeyCommand, KeyContext};
use crate::tui::effects::SideEffect;
use crate::tui::screen::{KeyMode, Reactions, Screen, default_reactions, perform};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::{TextPage, Viewport, inset, markdown};

pub struct DocumentScreen {
    /// The name of the file that the report is saved as, without its extension.
    stem: String,
    text: String,
    viewport: Viewport,
}

impl DocumentScreen {
    pub fn new(stem: String, text: String) -> Self {
        Self {
            stem,
            text,
            viewport: Viewport::default(),
        }
    }
}

impl Screen for DocumentScreen {
    fn keys(&self) -> KeyMode {
        KeyMode::Commands(KeyContext::Document)
    }

    fn on_command(&mut self, command: KeyCommand, _: &Sitting) -> Reactions {
        match command {
            KeyCommand::Move(motion) => {
                self.viewport.scroll(motion);
                Vec::new()
            }
            KeyCommand::Save => perform(SideEffect::Export {
                stem: self.stem.clone(),
                extension: "md",
                text: self.text.clone(),
            }),
            _ => default_reactions(command),
        }
    }

    fn draw(&self, frame: &mut Frame, area: Rect, _: &Sitting) -> Span<'static> {
        let mut page = TextPage::new(inset(area).width);
        page.text("\n");
        markdown::render(&mut page, &self.text);
        page.draw_scrolled(frame, inset(area), &self.viewport, None);
        Span::default()
    }
}
