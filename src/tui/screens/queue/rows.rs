//! A pane's rows as a table.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Modifier, Stylize};
use ratatui::text::Line;

use super::cells::{action_cell, name_cell, row_mark, title_cell};
use super::columns::{ColumnWidths, RowCells};
use super::{QueueScreen, Spot};
use crate::text::{fit, width};
use crate::tui::board::Board;
use crate::tui::panes;
use crate::tui::sitting::{Sitting, SyncState};
use crate::tui::widgets::{TextPage, inset};

#[derive(PartialEq)]
enum ListLine {
    /// A group's heading, with the position of one of the group's rows.
    Heading(String, usize),
    /// A row, given by its position in the list.
    Row(usize),
}

/// Draws the cursor's bar in one colour, since reversing each cell's own would make a patchwork.
fn draw_bar(frame: &mut Frame, place: Rect) {
    for position in place.positions() {
        let cell = &mut frame.buffer_mut()[position];
        cell.set_fg(Color::Cyan).set_bg(Color::Reset);
        cell.modifier = Modifier::REVERSED;
    }
}

impl QueueScreen {
    pub(super) fn draw_rows(&self, frame: &mut Frame, area: Rect, sitting: &Sitting) {
        let list = self.list();
        let board = &sitting.board;
        let folded = self.folded_note(sitting);
        if list.shown.is_empty() {
            let why = sitting.keymap.fill_in_keys(self.why_empty(sitting));
            let mut page = TextPage::new(area.width - 2);
            page.text(&format!(
                "\n{why}\n\n{folded}\n\n{}",
                self.what_comes_back(sitting)
            ));
            return page.draw(frame, inset(area));
        }
        let [head, body, foot] = Layout::vertical([
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length((!folded.is_empty()).into()),
        ])
        .areas(area);
        let lines = self.lines_in_view(body.height.into(), board);
        let widths = ColumnWidths::new(
            area.width.into(),
            self.widest_name(&lines, sitting),
            panes::columns(self.pane, &sitting.columns),
        );
        frame.render_widget(widths.headings(), head);
        frame.render_widget(format!("  {folded}").dim(), foot);
        let range = self.range(board);
        for (line, place) in lines.into_iter().zip(body.rows()) {
            match line {
                ListLine::Heading(heading, at) => {
                    let size = self
                        .group_size(at, board)
                        .map(|it| format!(" {it}"))
                        .unwrap_or_default();
                    let heading = fit(&heading, usize::from(place.width) - 3 - size.len());
                    frame.render_widget(
                        Line::from_iter([format!("  {heading}").magenta().bold(), size.dim()]),
                        place,
                    );
                }
                ListLine::Row(at) => {
                    frame.render_widget(
                        self.row_line(at, range.contains(&at), &widths, sitting),
                        place,
                    );
                    if at == list.cursor && self.focus.is_none() {
                        draw_bar(frame, place);
                    }
                    self.note_spot(place, Spot::Row(at));
                }
            }
        }
    }

    fn widest_name(&self, lines: &[ListLine], sitting: &Sitting) -> usize {
        let mut widest = panes::spec(self.pane).item_width;
        for line in lines {
            if let ListLine::Row(at) = line
                && let Some(row) = self.row(*at, &sitting.board)
            {
                widest = widest.max(width(&name_cell(
                    &self.main_item(row).item,
                    self.filter.arrangement.heads_by_pull(row),
                    sitting,
                )));
            }
        }
        widest
    }

    fn row_line(
        &self,
        at: usize,
        is_in_range: bool,
        widths: &ColumnWidths,
        sitting: &Sitting,
    ) -> Line<'static> {
        let list = self.list();
        let row = &sitting.board[list.shown[at]];
        let main_item = self.main_item(row);
        let cursor = if at == list.cursor { '>' } else { ' ' };
        let is_selected = is_in_range || list.selected.contains(&row.key);
        let selection = if is_selected { '*' } else { ' ' };
        if let Some(others) = list.folded_rows.get(&list.shown[at]) {
            let group = others.iter().map(|&id| &sitting.board[id]).chain([row]);
            let left = group.filter(|it| it.is_undecided).count();
            let heading = self.heading_of(at, &sitting.board).unwrap_or_default();
            let about = format!(" {}, folded; {left} to decide", others.len() + 1);
            return Line::from_iter([
                format!("{cursor}{selection}{}", fit(&heading, 60))
                    .magenta()
                    .bold(),
                about.dim(),
            ]);
        }
        let cells = RowCells {
            gutter: format!("{cursor}{selection}").bold(),
            decision: row_mark(row, main_item),
            name: name_cell(
                &main_item.item,
                self.filter.arrangement.heads_by_pull(row),
                sitting,
            ),
            title: title_cell(&main_item.item, &row.snapshot),
            action: action_cell(row, main_item, widths.action),
        };
        widths.row(cells, row, &main_item.item, sitting.look)
    }

    fn group_size(&self, at: usize, board: &Board) -> Option<usize> {
        let need = self.filter.arrangement.need(self.row(at, board)?)?;
        Some(self.list().listed_by_need[need as usize])
    }

    /// Returns the rows from `top` on, with the headings of their groups. The top row has its
    /// heading above it even in the middle of a group.
    fn lines_from(&self, top: usize, height: usize, board: &Board) -> Vec<ListLine> {
        let mut lines = Vec::new();
        for at in top..self.list().shown.len() {
            if lines.len() >= height {
                break;
            }
            let heading = if at == top {
                self.heading_of(at, board)
            } else {
                self.heading_above(at, board)
            };
            let is_folded = self.list().folded_rows.contains_key(&self.list().shown[at]);
            if height > 1
                && !is_folded
                && let Some(heading) = heading
            {
                lines.push(ListLine::Heading(heading, at));
            }
            lines.push(ListLine::Row(at));
        }
        lines.truncate(height);
        lines
    }

    /// Returns the lines to draw, after scrolling as little as will bring the cursor into view.
    fn lines_in_view(&self, height: usize, board: &Board) -> Vec<ListLine> {
        let list = self.list();
        let before = list.viewport.top.get();
        let mut top =
            list.viewport
                .fit(list.shown.len(), height, Some(list.cursor..list.cursor + 1));
        let mut lines = self.lines_from(top, height, board);
        // Headings take lines too, so a grouped list can scroll further than `fit` allows for.
        if before.min(list.cursor) > top
            && lines
                .iter()
                .any(|line| matches!(line, ListLine::Heading(..)))
        {
            top = before.min(list.cursor);
            lines = self.lines_from(top, height, board);
        }
        while top < list.cursor && !lines.contains(&ListLine::Row(list.cursor)) {
            top += 1;
            lines = self.lines_from(top, height, board);
        }
        // If the list has shrunk, it scrolls back to fill the unused room with the rows above.
        let last = ListLine::Row(list.shown.len().saturating_sub(1));
        while top > 0 && lines.len() < height {
            let more = self.lines_from(top - 1, height, board);
            if !more.contains(&last) {
                break;
            }
            (top, lines) = (top - 1, more);
        }
        list.viewport.top.set(top);
        lines
    }

    fn why_empty(&self, sitting: &Sitting) -> &'static str {
        let spec = panes::spec(self.pane);
        let any_repo =
            |test: fn(&SyncState) -> bool| sitting.repos.iter().any(|repo| test(&repo.sync));
        let is_filtered = !self.filter_text.is_empty();
        if !sitting.is_loaded() {
            "Loading..."
        } else if spec.needs_github && any_repo(|sync| *sync == SyncState::NoRemote) {
            "There is no GitHub remote to read. {tidy} shows the local findings; start with -R \
             OWNER/NAME to name a repository."
        } else if sitting.is_syncing() {
            "Nothing so far; the sync is still under way."
        } else if is_filtered && (self.show_all || self.filter.unfolds()) {
            "No row matches the filter; {back} clears it."
        } else if is_filtered {
            "No row that needs attention matches the filter; {back} clears it."
        } else if any_repo(|sync| {
            matches!(
                sync,
                SyncState::Failed(_) | SyncState::Stopped(_) | SyncState::Offline
            )
        }) {
            "Nothing in the cache needs attention. GitHub may have more."
        } else {
            spec.when_empty
        }
    }
}
