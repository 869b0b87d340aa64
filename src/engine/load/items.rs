//! A snapshot's items, as this sitting shows them.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::Timestamp;

use super::Loader;
use crate::engine::console::SITTING_END;
use crate::model::{Choice, Item, SavedDecision, Scope, SittingNotes, Snapshot, Stance};
use crate::scan::helpings::{issue_number, ration};

const SITTING_NOTES: &str = "sitting notes";

impl Loader<'_> {
    /// The items of a snapshot, as the operator's saved decisions leave them.
    pub fn decided_items(&self, snapshot: &Snapshot, scopes: &[Scope]) -> Result<Vec<Item>> {
        let saved = self.store.decisions()?;
        let mut items = crate::scan::scan(snapshot, scopes);
        ration(&mut items, &saved, snapshot);
        if scopes.contains(&Scope::Issues) {
            self.keep_first_screen(snapshot, &items)?;
        }
        for item in &mut items {
            Stance::of(item, saved.get(&item.id), snapshot.now).apply_to(item);
        }
        Ok(items)
    }

    /// Every row that the console shows, before any decision. Only this begins a sitting or uses up its helpings.
    pub fn for_console(&self) -> Result<(Snapshot, Vec<Item>)> {
        let snapshot = self.snapshot(&Scope::all())?;
        let saved = self.store.decisions()?;
        let is_approved = |id: &str| {
            saved.get(id).is_some_and(|it| {
                matches!(it.choice, Choice::Approve { .. } | Choice::Lapsed { .. })
            })
        };
        let mut items = crate::scan::for_console(&snapshot, is_approved);
        let served = ration(&mut items, &saved, &snapshot);
        let notes = SittingNotes {
            served,
            ..snapshot.sitting.clone()
        };
        if self.store.mark(SITTING_NOTES)?.as_ref() != Some(&notes) {
            // Where the store cannot be written, nothing can be decided either, and looking is still of use.
            _ = self.store.set_mark(SITTING_NOTES, &notes);
        }
        self.keep_first_screen(&snapshot, &items)?;
        Ok((snapshot, items))
    }

    pub(super) fn sitting_notes(&self, now: Timestamp) -> Result<SittingNotes> {
        Ok(SittingNotes::at(
            now,
            self.store.mark(SITTING_NOTES)?,
            self.store.mark(SITTING_END)?,
        ))
    }

    pub(super) fn labelled_by_guess(&self, repo: &str) -> Result<BTreeSet<u64>> {
        let is_applied_guess = |id: &str, decision: &SavedDecision| {
            (id.ends_with(":type") || id.ends_with(":labels"))
                && matches!(decision.choice, Choice::Applied { .. })
                && decision.accepts() == Some(true)
        };
        let all = self.store.decisions()?;
        let guesses = all
            .iter()
            .filter(|(id, decision)| is_applied_guess(id, decision));
        Ok(guesses
            .filter_map(|(id, _)| issue_number(id, repo))
            .collect())
    }
}
