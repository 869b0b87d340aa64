//! An issue beside one of those like it.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Span;

use super::page::Page;
use super::{detail, inset};

use crate::tui::dialogs::Compare;

/// Gives the status line.
pub fn draw(frame: &mut Frame, area: Rect, compare: &Compare) -> Span<'static> {
    let snapshot = &compare.item.snapshot;
    let ((other, score), area) = (compare.others[compare.at], inset(area));
    let [_, area] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
    let mut page = Page::new(area.width);
    let tickets = [
        snapshot.ticket_of(&compare.item.target),
        snapshot.ticket(other),
    ];
    page.side_by_side(|side, page| {
        let Some(ticket) = tickets[side] else {
            return page.text("It is no longer there.");
        };
        page.styled(
            &format!("#{} {} ({})", ticket.number, ticket.title, ticket.state),
            Style::new().bold(),
        );
        detail::ticket(page, ticket, snapshot.now, |_| ());
    });
    page.draw_scrolled(frame, area, &compare.viewport, None);
    let likeness = if score > 0.0 {
        format!("similarity {score:.2}")
    } else {
        "named by a maintainer".to_owned()
    };
    format!(
        "{} of {}: {likeness}. Similar issues are mostly not duplicates.",
        compare.at + 1,
        compare.others.len()
    )
    .into()
}
