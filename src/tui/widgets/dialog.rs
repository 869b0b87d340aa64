//! The centred box that a dialog is drawn in.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::widgets::{Block, Clear};

use super::{TextPage, inset};
use crate::text::fit;

const WIDEST: u16 = 92;

pub fn inner_width(area: Rect) -> u16 {
    area.width.min(WIDEST + 4) - 6
}

/// Draws an empty box with room for `lines` lines, and returns the area inside it.
pub fn draw_box(frame: &mut Frame, area: Rect, title: &str, lines: usize) -> Rect {
    let height = lines.saturating_add(2).min(area.height.into()) as u16;
    let place = area.centered(
        Constraint::Length(inner_width(area) + 4),
        Constraint::Length(height),
    );
    let title = format!(" {} ", fit(title, inner_width(area).into()));
    let block = Block::bordered()
        .border_style(ratatui::style::Style::new().cyan())
        .title(title.bold());
    // The full width is cleared, so that no scraps of the rows behind show beside the box.
    frame.render_widget(
        Clear,
        Rect {
            x: area.x,
            width: area.width,
            ..place
        },
    );
    frame.render_widget(&block, place);
    inset(block.inner(place))
}

pub fn draw_message(frame: &mut Frame, area: Rect, title: &str, text: &str) {
    let mut page = TextPage::new(inner_width(area));
    page.text(text);
    let inside = draw_box(frame, area, title, page.lines.len());
    page.draw(frame, inside);
}

/// Draws the problem, if there is one, on a dialog's last line. Returns the area above it.
pub fn above_problem(frame: &mut Frame, inside: Rect, problem: Option<&str>) -> Rect {
    let [rest, line] = Layout::vertical([
        Constraint::Fill(1),
        Constraint::Length(problem.is_some().into()),
    ])
    .areas(inside);
    let text = fit(problem.unwrap_or_default(), line.width.into());
    frame.render_widget(text.red().bold(), line);
    rest
}
