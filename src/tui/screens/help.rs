//! The help dialog, which lists the keys of the screen below it.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use crate::tui::commands::{KeyCommand, KeyContext};
use crate::tui::screen::{KeyMode, Reaction, Reactions, Screen, default_reactions};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::{TextPage, Viewport, dialog};

const MARKS: &str = "+ approved  ~ overridden  - skipped  ! changed  = done  * selected";

pub struct HelpDialog {
    context: KeyContext,
    viewport: Viewport,
}

impl HelpDialog {
    pub fn new(context: KeyContext) -> Self {
        Self {
            context,
            viewport: Viewport::default(),
        }
    }
}

impl Screen for HelpDialog {
    fn keys(&self) -> KeyMode {
        KeyMode::Commands(KeyContext::Everywhere)
    }

    fn is_dialog(&self) -> bool {
        true
    }

    fn on_command(&mut self, command: KeyCommand, _: &Sitting) -> Reactions {
        match command {
            KeyCommand::Quit | KeyCommand::Help => vec![Reaction::Close],
            KeyCommand::Move(motion) => {
                self.viewport.scroll(motion);
                Vec::new()
            }
            _ => default_reactions(command),
        }
    }

    fn draw(&self, frame: &mut Frame, area: Rect, sitting: &Sitting) -> Span<'static> {
        let mut page = TextPage::new(dialog::inner_width(area));
        if self.context == KeyContext::Queue {
            page.styled(MARKS, Style::new().dim());
        }
        for binding in sitting.keymap.available(self.context) {
            let keys = if binding.keys.is_empty() {
                format!(":{}", binding.name)
            } else {
                binding.keys.join(" ")
            };
            page.hanging(
                format!("{keys:<16}").cyan().bold(),
                [Span::from(&binding.help)],
            );
        }
        let title = sitting.keymap.fill_in_keys("Keys ({down} and {up} scroll)");
        let inside = dialog::draw_box(frame, area, &title, page.lines.len());
        page.draw_scrolled(frame, inside, &self.viewport, None);
        Span::default()
    }
}
