//! Moving about and selecting, by key and by mouse.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Rect;

use super::QueueScreen;
use crate::domain::item::Pane;
use crate::tui::board::Board;
use crate::tui::commands::Motion;

/// What was drawn in an area of the screen, so that a mouse event can be matched to it.
#[derive(Clone, Copy, PartialEq)]
pub enum Spot {
    Tab(Pane),
    Row(usize),
    Detail,
}

/// Returns 1 if the wheel was turned down, -1 if up, and `None` for any other event.
pub fn wheel_turn(mouse: MouseEvent) -> Option<isize> {
    match mouse.kind {
        MouseEventKind::ScrollDown => Some(1),
        MouseEventKind::ScrollUp => Some(-1),
        _ => None,
    }
}

impl QueueScreen {
    pub fn forget_spots(&self) {
        self.spots.borrow_mut().clear();
    }

    pub fn note_spot(&self, area: Rect, spot: Spot) {
        self.spots.borrow_mut().push((area, spot));
    }

    fn spot_at(&self, column: u16, row: u16) -> Option<Spot> {
        let spots = self.spots.borrow();
        let (_, spot) = spots
            .iter()
            .rfind(|(area, _)| area.contains((column, row).into()))?;
        Some(*spot)
    }

    /// The mouse only scrolls and picks a row or a tab. It never makes a decision.
    pub fn on_mouse(&mut self, mouse: MouseEvent) {
        let spot = self.spot_at(mouse.column, mouse.row);
        let is_click = mouse.kind == MouseEventKind::Down(MouseButton::Left);
        match (wheel_turn(mouse), spot) {
            (Some(by), Some(Spot::Detail)) => return self.scroll_detail(by),
            (Some(by), _) => self.move_cursor(Motion::By(by)),
            (None, Some(Spot::Tab(pane))) if is_click => self.show_pane(pane),
            (None, Some(Spot::Row(at))) if is_click => self.move_to(at),
            _ => return,
        }
        self.focus = None;
    }

    pub fn show_pane(&mut self, pane: Pane) {
        self.pane = pane;
        self.focus = None;
        self.detail.viewport.rewind();
    }

    /// Moves on after a decision: it clears the selection, or goes to the next row if there was
    /// none. It does nothing while the detail has the focus.
    pub fn advance(&mut self) {
        if self.focus.is_none() && !self.clear_selection() {
            self.move_cursor(Motion::By(1));
        }
    }

    pub(super) fn move_cursor(&mut self, motion: Motion) {
        let list = self.list_mut();
        list.cursor = list.viewport.moved(list.cursor, list.shown.len(), motion);
        self.detail.viewport.rewind();
    }

    fn move_to(&mut self, at: usize) {
        self.move_cursor(Motion::By(at as isize - self.list().cursor as isize));
    }

    pub(super) fn scroll_detail(&self, by: isize) {
        self.detail.viewport.scroll(Motion::By(3 * by));
    }

    /// Moves the focus to each of the row's items in the detail in turn, and then back to the list.
    pub(super) fn focus_next(&mut self, board: &Board) {
        let items = self.current_row(board).map_or(0, |row| row.entries.len());
        let next = self.focus.map_or(0, |item| item + 1);
        self.focus = if next < items { Some(next) } else { None };
    }

    pub(super) fn turn_group(&mut self, by: isize, board: &Board) {
        let cursor = self.list().cursor;
        let starts_group = |at: &usize| self.heading_above(*at, board).is_some();
        let found = if by > 0 {
            (cursor + 1..self.list().shown.len()).find(starts_group)
        } else {
            (0..cursor).rfind(starts_group)
        };
        self.focus = None;
        self.move_to(found.unwrap_or(cursor));
    }

    pub(super) fn toggle_selection(&mut self, board: &Board) {
        let Some(row) = self.current_row(board) else {
            return;
        };
        let selected = &mut self.list_mut().selected;
        if !selected.remove(&row.key) {
            selected.insert(row.key.clone());
        }
        self.focus = None;
        self.move_cursor(Motion::By(1));
    }

    pub(super) fn toggle_range(&mut self, board: &Board) {
        let range = self.range(board);
        let current = self.current_row(board);
        self.focus = None;
        let list = self.list_mut();
        if range.is_empty() {
            list.anchor = current.map(|row| row.key.clone());
        } else {
            list.anchor = None;
            let spanned = list.shown[range].iter().map(|&id| board[id].key.clone());
            list.selected.extend(spanned);
        }
    }

    /// Clears the selection and the range, and returns whether there was either.
    fn clear_selection(&mut self) -> bool {
        let list = self.list_mut();
        let anchor = list.anchor.take();
        let selected = std::mem::take(&mut list.selected);
        anchor.is_some() || !selected.is_empty()
    }

    /// Leaves the detail, or else clears the selection, or else the filter.
    pub(super) fn back(&mut self, board: &Board) {
        if self.focus.take().is_none() && !self.clear_selection() {
            self.set_filter(String::new(), board);
        }
    }
}
