//! Which rows each pane shows, and which of them a key is meant for.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use rayon::prelude::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};

use strum::EnumCount;

use super::QueueScreen;
use crate::domain::item::{Pane, Stance, Target};
use crate::tui::board::{Board, Need, RowId, RowItem, SubjectRow};
use crate::tui::filter::Filter;
use crate::tui::panes::PerPane;
use crate::tui::widgets::Viewport;

/// The key of the row under each pane's cursor. Unlike a position, it outlasts a load or a new
/// filter.
pub type CursorKeys = PerPane<Option<String>>;

/// One pane's rows.
#[derive(Default)]
pub struct RowList {
    pub shown: Vec<RowId>,
    /// The number of rows that match the filter but are hidden, because they need no attention.
    pub folded: usize,
    pub total: usize,
    /// The numbers of rows that are listed and that are not, indexed by [`Need`].
    pub listed_by_need: [usize; Need::COUNT],
    pub folded_by_need: [usize; Need::COUNT],
    /// The headings of the groups that are folded.
    pub folded_groups: HashSet<String>,
    /// The hidden rows of each folded group, by the row that stands for the group.
    pub folded_rows: HashMap<RowId, Vec<RowId>>,
    pub progress: SittingProgress,
    pub cursor: usize,
    pub selected: HashSet<String>,
    /// The key of the row where a range began.
    pub anchor: Option<String>,
    pub viewport: Viewport,
}

/// How many of a pane's listed rows are decided, and how many are left.
#[derive(Clone, Copy, Default)]
pub struct SittingProgress {
    pub decided: usize,
    pub left: usize,
}

impl RowList {
    fn count_decisions(&mut self, board: &Board) {
        self.progress = SittingProgress::default();
        for &id in self.shown.iter().chain(self.folded_rows.values().flatten()) {
            let row = &board[id];
            self.progress.left += usize::from(row.is_undecided);
            self.progress.decided += usize::from(row.is_decided);
        }
    }

    /// Leaves one row to stand for each folded group.
    fn fold(&mut self, filter: &Filter, board: &Board) {
        self.folded_rows.clear();
        if self.folded_groups.is_empty() {
            return;
        }
        let on_cursor = self.shown.get(self.cursor).copied();
        let mut group: Option<(String, RowId)> = None;
        for id in std::mem::take(&mut self.shown) {
            let heading = filter
                .arrangement
                .heading(&board[id])
                .filter(|it| self.folded_groups.contains(it));
            match &group {
                Some((own, first)) if Some(own) == heading.as_ref() => {
                    self.folded_rows.entry(*first).or_default().push(id)
                }
                _ => {
                    self.shown.push(id);
                    self.folded_rows
                        .extend(heading.is_some().then(|| (id, Vec::new())));
                    group = heading.map(|it| (it, id));
                }
            }
            if Some(id) == on_cursor {
                self.cursor = self.shown.len() - 1;
            }
        }
    }

    /// Puts the cursor on the next row to be listed, at the height on the screen that it has now.
    fn put_cursor_on_next(&mut self) {
        let top = self.viewport.top.get();
        let height_on_screen = self.cursor.saturating_sub(top);
        self.cursor = self.shown.len();
        // At the top of the list, rows that arrive above the cursor should be seen.
        if top > 0 {
            self.viewport
                .top
                .set(self.cursor.saturating_sub(height_on_screen));
        }
    }
}

/// What listing needs to know of a row, so that the rows themselves are read only once, in
/// parallel.
struct RowMatch {
    pane: Pane,
    need: Need,
    is_admitted: bool,
    needs_attention: bool,
    has_cursor: bool,
}

impl RowMatch {
    fn of(row: &SubjectRow, filter: &Filter, cursors: &CursorKeys) -> Self {
        let is_admitted = row.entries.iter().any(|entry| filter.admits(row, entry));
        Self {
            pane: row.pane,
            need: row.need,
            is_admitted,
            needs_attention: row.needs_attention,
            has_cursor: is_admitted && cursors[row.pane].as_ref() == Some(&row.key),
        }
    }
}

impl QueueScreen {
    pub(super) fn list(&self) -> &RowList {
        &self.lists[self.pane]
    }

    pub(super) fn list_mut(&mut self) -> &mut RowList {
        &mut self.lists[self.pane]
    }

    pub fn decisions_left_in(&self, pane: Pane) -> usize {
        self.lists[pane].progress.left
    }

    /// Whether the cursor is on a folded group.
    pub(super) fn is_on_heading(&self) -> bool {
        let list = self.list();
        list.shown
            .get(list.cursor)
            .is_some_and(|id| list.folded_rows.contains_key(id))
    }

    pub(super) fn toggle_fold(&mut self, board: &Board) -> bool {
        let Some(heading) = self.heading_of(self.list().cursor, board) else {
            return false;
        };
        let groups = &mut self.list_mut().folded_groups;
        if !groups.remove(&heading) {
            groups.insert(heading);
        }
        self.focus = None;
        self.relist(&self.cursor_keys(board), board);
        true
    }

    pub(super) fn unfolded_rows<'a>(
        &self,
        board: &'a Board,
    ) -> impl Iterator<Item = &'a SubjectRow> {
        let list = self.list();
        list.shown
            .iter()
            .filter(|id| !list.folded_rows.contains_key(id))
            .map(|&id| &board[id])
    }

    pub(super) fn shown_rows<'a>(&self, board: &'a Board) -> impl Iterator<Item = &'a SubjectRow> {
        self.list().shown.iter().map(|&id| &board[id])
    }

    pub(super) fn row<'a>(&self, at: usize, board: &'a Board) -> Option<&'a SubjectRow> {
        self.list().shown.get(at).map(|&id| &board[id])
    }

    pub fn current_row<'a>(&self, board: &'a Board) -> Option<&'a SubjectRow> {
        self.row(self.list().cursor, board)
    }

    /// The item that speaks for a row: of those that the filter lets through, the next to be
    /// decided, or else the one that will write.
    pub(super) fn main_item<'a>(&self, row: &'a SubjectRow) -> &'a RowItem {
        let admitted = || {
            row.entries
                .iter()
                .filter(|entry| self.filter.admits(row, entry))
        };
        let next = admitted()
            .find(|entry| row.is_of_ticket() && !row.is_outdated && row.is_open_question(entry));
        next.or_else(|| {
            admitted()
                .find(|entry| matches!(entry.stance, Stance::Approved(_) | Stance::Outdated(_)))
        })
        .or_else(|| admitted().find(|entry| entry.stance == Stance::Pending && entry.counts()))
        .or_else(|| admitted().next())
        .unwrap_or(&row.entries[0])
    }

    /// The heading of the group that a row is in.
    pub(super) fn heading_of(&self, at: usize, board: &Board) -> Option<String> {
        self.filter.arrangement.heading(self.row(at, board)?)
    }

    /// The heading that stands above a row, if it is the first of its group.
    pub(super) fn heading_above(&self, at: usize, board: &Board) -> Option<String> {
        self.heading_of(at, board)
            .filter(|own| at == 0 || self.heading_of(at - 1, board).as_ref() != Some(own))
    }

    /// Returns the positions in the list from the anchor to the cursor, or none if no range is
    /// begun.
    pub(super) fn range(&self, board: &Board) -> Range<usize> {
        let list = self.list();
        let anchor = list
            .anchor
            .as_ref()
            .and_then(|key| self.shown_rows(board).position(|row| row.key == *key));
        match anchor {
            Some(anchor) => anchor.min(list.cursor)..anchor.max(list.cursor) + 1,
            None => 0..0,
        }
    }

    /// The rows that a decision key acts on: those selected and visible, else the one under the
    /// cursor.
    pub(super) fn target_rows<'a>(&self, board: &'a Board) -> Vec<&'a SubjectRow> {
        let range = self.range(board);
        let selected = &self.list().selected;
        let end = if selected.is_empty() {
            range.end
        } else {
            usize::MAX
        };
        let list = self.list();
        let is_chosen =
            |(at, id): &(usize, &RowId)| range.contains(at) || selected.contains(&board[**id].key);
        let mut ids: Vec<&RowId> = list
            .shown
            .iter()
            .enumerate()
            .take(end)
            .filter(is_chosen)
            .map(|it| it.1)
            .collect();
        if ids.is_empty() || self.focus.is_some() {
            ids = Vec::from_iter(list.shown.get(list.cursor));
        }
        let with_group =
            |id| std::iter::once(id).chain(list.folded_rows.get(id).into_iter().flatten());
        ids.into_iter()
            .flat_map(with_group)
            .map(|&id| &board[id])
            .collect()
    }

    /// Returns the filter's text, or `None` while it cannot be parsed.
    pub fn valid_filter(&self) -> Option<&str> {
        match self.filter_problem {
            Some(_) => None,
            None => Some(self.filter_text.trim()),
        }
    }

    pub fn set_filter(&mut self, text: String, board: &Board) {
        let parsed = Filter::parse(&text);
        self.filter_text = text;
        let filter = match parsed {
            Ok(filter) => filter,
            Err(problem) => {
                self.filter_problem = Some(problem);
                return;
            }
        };
        let is_rearranged = filter.arrangement != self.filter.arrangement;
        self.filter = filter;
        self.filter.take_found(&self.found);
        self.filter_problem = None;
        if is_rearranged {
            self.rearrange(&CursorKeys::default(), board);
            for list in self.lists.values_mut() {
                list.cursor = 0;
            }
        } else {
            self.relist(&self.cursor_keys(board), board);
        }
    }

    /// Returns the key of the row under each pane's cursor. A notice that stands in for the rows of
    /// a first sync gives no key, so that the cursor does not follow it when the rows arrive.
    pub fn cursor_keys(&self, board: &Board) -> CursorKeys {
        PerPane::new(|pane| {
            let list = &self.lists[pane];
            let row = &board[*list.shown.get(list.cursor)?];
            if list.cursor == 0 && matches!(row.subject().target, Target::Scope { .. }) {
                return None;
            }
            Some(row.key.clone())
        })
    }

    /// Sorts and lists the rows, after they were loaded or their order was changed.
    pub fn rearrange(&mut self, cursors: &CursorKeys, board: &Board) {
        self.searched.clear();
        self.order = self.filter.arrangement.order(board);
        self.relist(cursors, board);
    }

    /// Recounts the decisions. The rows are listed again only if the filter is about decisions, so
    /// otherwise a decision hides no row.
    pub fn after_decision(&mut self, board: &Board) {
        if self.filter.asks_for_decisions() {
            self.relist(&self.cursor_keys(board), board);
        }
        self.lists
            .values_mut()
            .for_each(|list| list.count_decisions(board));
    }

    /// Works out which rows are shown, leaving each cursor on the row with the given key, at its
    /// height on the screen.
    pub(super) fn relist(&mut self, cursors: &CursorKeys, board: &Board) {
        let filter = &self.filter;
        let show_all = self.show_all || filter.unfolds();
        let finds_closed = filter.finds_closed();
        let matches: Vec<RowMatch> = self
            .order
            .par_iter()
            .with_min_len(4096)
            .map(|&id| RowMatch::of(&board[id], filter, cursors))
            .collect();
        for list in self.lists.values_mut() {
            list.total = 0;
            list.folded = 0;
            list.listed_by_need = Default::default();
            list.folded_by_need = Default::default();
            list.shown.clear();
        }
        for (&id, row) in self.order.iter().zip(matches) {
            let list = &mut self.lists[row.pane];
            let is_left_out = row.need == Need::Closed && !finds_closed && !row.needs_attention;
            list.total += usize::from(!is_left_out);
            // If the cursor's row is now hidden, the cursor goes to the next row that is listed.
            if row.has_cursor {
                list.put_cursor_on_next();
            }
            if !row.is_admitted {
                continue;
            }
            if !is_left_out && (show_all || row.needs_attention) {
                list.shown.push(id);
                list.listed_by_need[row.need as usize] += 1;
            } else {
                list.folded += usize::from(!is_left_out);
                list.folded_by_need[row.need as usize] += 1;
            }
        }
        for list in self.lists.values_mut() {
            list.cursor = list.cursor.min(list.shown.len().saturating_sub(1));
            list.fold(filter, board);
            list.count_decisions(board);
        }
        let is_as_before = self.current_row(board).is_some_and(|row| {
            Some(&row.key) == cursors[self.pane].as_ref() && self.focus < Some(row.entries.len())
        });
        if !is_as_before {
            self.focus = None;
            self.detail.viewport.rewind();
        }
    }
}
