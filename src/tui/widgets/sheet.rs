//! A title and notes that stay in view, around entries that scroll.

use std::ops::Range;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::{TextPage, Viewport};
use crate::text::fit;

/// Only this many entries around the cursor are laid out, since the rest cannot be on the screen.
const LAID_OUT: usize = 400;

pub struct Sheet<'a> {
    pub title: String,
    pub notes: Vec<String>,
    /// The entry to keep in view; `None` leaves scrolling to the keys.
    pub cursor: Option<usize>,
    pub viewport: &'a Viewport,
}

impl Sheet<'_> {
    /// Draws the sheet. `write` puts one entry on the page, and is given the cursor's mark (or
    /// blanks) to put before it.
    pub fn draw<T>(
        self,
        frame: &mut Frame,
        area: Rect,
        entries: &[T],
        write: impl Fn(&mut TextPage, Span<'static>, &T),
    ) {
        let mut body = TextPage::new(area.width);
        let mut keep = None;
        for at in self.near_cursor(entries.len()) {
            let start = body.lines.len();
            if self.cursor == Some(at) {
                write(&mut body, "> ".cyan().bold(), &entries[at]);
                keep = Some(start..body.lines.len());
            } else {
                write(&mut body, "  ".bold(), &entries[at]);
            }
        }
        let mut notes = TextPage::new(area.width);
        for note in &self.notes {
            notes.warning(note);
        }
        let height = (notes.lines.len() as u16).min(area.height / 3);
        if notes.lines.len() > height.into() {
            // The notes do not all fit at the bottom, so they are repeated after the entries, where
            // the operator can scroll to them.
            body.gap();
            body.lines.extend(notes.lines.clone());
            notes.lines.truncate(usize::from(height).saturating_sub(1));
            notes.styled(
                "! More such notes follow the last item.",
                Style::new().yellow().bold(),
            );
            if let Some(keep) = &mut keep
                && self.cursor == Some(entries.len() - 1)
            {
                keep.end = body.lines.len();
            }
        }
        let [top, middle, bottom] = Layout::vertical([
            Constraint::Length(2),
            Constraint::Fill(1),
            Constraint::Length(height),
        ])
        .areas(area);
        let title = fit(&self.title, top.width.into());
        frame.render_widget(title.magenta().bold(), top.rows().nth(1).unwrap_or(top));
        body.draw_scrolled(frame, middle, self.viewport, keep);
        notes.draw(frame, bottom);
    }

    fn near_cursor(&self, entries: usize) -> Range<usize> {
        match self.cursor {
            Some(cursor) if entries > LAID_OUT => {
                let start = cursor.saturating_sub(LAID_OUT / 2) / 100 * 100;
                start..entries.min(start + LAID_OUT)
            }
            _ => 0..entries,
        }
    }
}
