//! What has been seen, what is left, and the words that the filter looks for.

use std::collections::HashMap;

use strum::IntoEnumIterator;

use super::QueueScreen;
use crate::domain::item::Pane;
use crate::domain::status::NoveltyKey;
use crate::engine::SeenTickets;
use crate::text::count;
use crate::tui::board::{Board, ListedPlace, Need, SubjectRow};
use crate::tui::commands::Motion;
use crate::tui::filter::FoundTickets;
use crate::tui::offers::{Offer, Pick};
use crate::tui::screen::open;
use crate::tui::screen::{Reaction, Reactions, say};
use crate::tui::screens::picker::PickerDialog;

pub const INVOLVED: &str = "is:involved";

/// The id of one of a row's items, and the row's unseen things that a frame showed.
pub type Sighted = (String, Vec<NoveltyKey>);

impl QueueScreen {
    /// Takes the unseen things that the last frame showed. They count as seen once the operator
    /// presses a key.
    pub fn take_sighted(&self) -> Option<Sighted> {
        self.detail.sighted.take()
    }

    pub(super) fn listed_in<'a>(
        &self,
        pane: Pane,
        board: &'a Board,
    ) -> impl Iterator<Item = &'a SubjectRow> {
        let list = &self.lists[pane];
        list.shown
            .iter()
            .chain(list.folded_rows.values().flatten())
            .map(|&id| &board[id])
    }

    pub(super) fn dismiss_chatter(&self, board: &Board) -> Reactions {
        let listed = Pane::iter().flat_map(|pane| self.listed_in(pane, board));
        let rows = Vec::from_iter(listed.filter(|it| it.need == Need::Chatter && it.is_undecided));
        if rows.is_empty() {
            return say("There are no thanks or chatter to dismiss.");
        }
        let notice = format!(
            "Dismissed the thanks and chatter on {}.",
            count(rows.len(), "row")
        );
        vec![Reaction::dismissing(rows), Reaction::Say(notice)]
    }

    pub(super) fn offer_to_mark_read(&self, board: &Board) -> Reactions {
        let listed = Pane::iter().flat_map(|pane| self.listed_in(pane, board));
        let rows = Vec::from_iter(
            listed.filter(|it| it.unseen().is_some() && it.still_unseen().next().is_none()),
        );
        if rows.is_empty() {
            return say("You have not yet seen all the news of any listed row.");
        }
        let seen = board.snapshots().filter_map(|snapshot| {
            let own = rows.iter().filter(|it| it.snapshot.repo == snapshot.repo);
            let numbers = Vec::from_iter(own.filter_map(|it| it.subject().target.number()));
            let synced_at = snapshot.synced_at.filter(|_| !numbers.is_empty())?;
            Some(SeenTickets {
                repo: snapshot.repo.to_string(),
                numbers,
                synced_at,
            })
        });
        let text = format!(
            "mark those of {} as read; this cannot be undone",
            count(rows.len(), "seen row")
        );
        let offer = Offer::new(text, Pick::MarkNotificationsRead(seen.collect()));
        open(PickerDialog::new(
            "GitHub's notifications",
            Vec::new(),
            vec![offer],
        ))
    }

    /// Moves to the next undecided row. It looks below the cursor, then from the top of the pane,
    /// and then in the other panes.
    pub(super) fn go_to_undecided(&mut self, board: &Board) -> Reactions {
        let first_in = |pane: Pane, from: usize| {
            let list = &self.lists[pane];
            let is_left = |at: &usize| {
                let id = list.shown[*at];
                list.folded_rows
                    .get(&id)
                    .into_iter()
                    .flatten()
                    .chain([&id])
                    .any(|it| board[*it].is_undecided)
            };
            Some((pane, (from..list.shown.len()).find(is_left)?))
        };
        let others = Pane::iter()
            .cycle()
            .skip_while(|it| *it != self.pane)
            .skip(1)
            .take(Pane::iter().len());
        let mut panes = [(self.pane, self.list().cursor + 1), (self.pane, 0)]
            .into_iter()
            .chain(others.map(|it| (it, 0)));
        let Some((pane, at)) = panes.find_map(|(pane, from)| first_in(pane, from)) else {
            return say("Nothing is left to decide; {plan} previews what you approved.");
        };
        self.go_to(pane, at);
        Vec::new()
    }

    fn go_to(&mut self, pane: Pane, at: usize) {
        self.show_pane(pane);
        self.move_cursor(Motion::By(at as isize - self.list().cursor as isize));
    }

    /// Puts the cursor on the first listed row that has one of the items.
    pub fn go_to_items<'a>(&mut self, ids: impl Iterator<Item = &'a String>, board: &Board) {
        let rows = Vec::from_iter(ids.filter_map(|id| board.row_of(id)));
        let Some(pane) = rows.first().map(|it| it.pane) else {
            return;
        };
        let keys = std::collections::HashSet::<&String>::from_iter(rows.iter().map(|it| &it.key));
        if let Some(at) = self.lists[pane]
            .shown
            .iter()
            .position(|id| keys.contains(&board[*id].key))
        {
            self.go_to(pane, at);
        }
    }

    /// Returns where the rows that need attention stand, by row key, so that a reload can keep them
    /// there. After a run, `is_only_cursors` keeps only the row under the cursor, since the rest
    /// are to be sorted again.
    pub fn places(&self, is_only_cursors: bool, board: &Board) -> HashMap<String, ListedPlace> {
        let mut places = HashMap::new();
        for list in Pane::iter().map(|pane| &self.lists[pane]) {
            for (position, id) in list.shown.iter().enumerate() {
                let (row, has_cursor) = (
                    &board[*id],
                    position == list.cursor && board[*id].pane == self.pane,
                );
                if row.needs_attention && (has_cursor || !is_only_cursors) {
                    let unseen = row.unseen().map_or(0, |it| it.things.len());
                    places.insert(
                        row.key.clone(),
                        ListedPlace {
                            need: row.need,
                            position: position as u32,
                            unseen,
                            has_cursor,
                        },
                    );
                }
            }
        }
        places
    }

    pub(super) fn toggle_involved(&mut self, board: &Board) {
        let mut terms = Vec::from_iter(self.filter_text.split(' ').filter(|it| !it.is_empty()));
        if terms.extract_if(.., |it| *it == INVOLVED).count() == 0 {
            terms.push(INVOLVED);
        }
        self.set_filter(terms.join(" "), board);
    }

    /// The filter's words that the index has not been asked for since the rows were loaded.
    pub fn wanted_searches(&mut self) -> Vec<String> {
        let words = self.filter.words();
        self.found.retain(|word, _| words.contains(word));
        let wanted = words
            .iter()
            .filter(|it| !self.searched.contains(it))
            .cloned()
            .collect();
        self.searched = words;
        wanted
    }

    pub fn take_found(&mut self, word: String, rows: FoundTickets, board: &Board) {
        if self.searched.contains(&word) {
            self.found.insert(word, rows);
            self.filter.take_found(&self.found);
            self.relist(&self.cursor_keys(board), board);
        }
    }
}
