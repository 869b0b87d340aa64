//! The items of every repository, grouped into one row for each subject, and the operator's
//! decisions on them.
//!
//! All that a key press asks of a row is worked out when it is loaded or decided, since there may
//! be 50,000.

mod adding;
mod need;
mod row;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use strum::EnumCount;

use crate::domain::action::Action;
use crate::domain::item::{Choice, Decision, Item, SavedDecision, Stance};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::NoveltyKey;
use crate::engine::ConsoleScan;
use crate::scan::Renewal;
pub use need::Need;
use row::ItemKey;
pub use row::{DecisionState, FrozenItem, RowItem, SubjectRow};

/// Changes to decisions, by item id. `None` forgets an item's decision.
pub type DecisionChanges = Vec<(String, Option<SavedDecision>)>;

/// The same choice for each of the items.
pub fn decide_all(items: &[FrozenItem], choice: &Choice) -> DecisionChanges {
    items
        .iter()
        .map(|item| item.decided(choice.clone()))
        .collect()
}

/// Where a row stood in its pane's list.
pub struct ListedPlace {
    pub need: Need,
    pub position: u32,
    pub unseen: usize,
    pub has_cursor: bool,
}

/// A row's place on the board. It is valid until its repository is loaded again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId {
    repo: usize,
    row: usize,
}

/// One repository's rows.
#[derive(Default)]
pub struct RepoRows {
    pub snapshot: Arc<Snapshot>,
    pub rows: Vec<SubjectRow>,
    /// Whether it holds all of the repository, rather than its first rows or nothing yet.
    pub is_whole: bool,
    /// What was scanned for these rows. The rest is taken over from those that they replace.
    renewal: Renewal,
    /// The row of each item, by the item's id.
    row_of_item: FxHashMap<ItemKey, usize>,
    /// The number of items in each [`DecisionState`].
    tally: [usize; DecisionState::COUNT],
}

impl RepoRows {
    pub fn new(scan: ConsoleScan, is_whole: bool) -> Self {
        let ConsoleScan {
            snapshot,
            items,
            renewal,
        } = scan;
        let mut repo = Self {
            snapshot,
            is_whole,
            renewal,
            ..Self::default()
        };
        let mut of_subjects: Vec<Vec<Item>> = Vec::new();
        let mut row_of_subject = FxHashMap::default();
        let keys: Vec<_> = items.par_iter().map(|it| (it.pane, it.row_key())).collect();
        row_of_subject.reserve(keys.len());
        for (item, key) in items.into_iter().zip(keys) {
            let row = *row_of_subject.entry(key).or_insert(of_subjects.len());
            if row == of_subjects.len() {
                of_subjects.push(Vec::with_capacity(1));
            }
            of_subjects[row].push(item);
        }
        drop(row_of_subject);
        let rows = of_subjects.into_par_iter();
        repo.rows = rows
            .map(|own| SubjectRow::new(own, &repo.snapshot))
            .collect();
        repo.index();
        repo
    }

    /// Puts the issues and threads in order, and notes where each item is.
    fn index(&mut self) {
        self.rows.par_sort_by_cached_key(SubjectRow::place);
        self.tally = Default::default();
        self.row_of_item.clear();
        self.row_of_item.reserve(self.rows.len());
        for (at, row) in self.rows.iter().enumerate() {
            for entry in &row.entries {
                self.row_of_item.insert(ItemKey(entry.item.clone()), at);
                self.tally[entry.state() as usize] += usize::from(entry.counts());
            }
        }
    }

    /// Moves over from `old` the rows that were not scanned again.
    fn take_over(&mut self, old: &mut Self) {
        if matches!(self.renewal, Renewal::Everything) {
            return;
        }
        let renewed = Vec::from_iter(
            old.rows
                .extract_if(.., |row| self.renewal.covers(&row.subject().target)),
        );
        let mut rows = std::mem::replace(&mut old.rows, renewed);
        for row in &mut rows {
            row.snapshot = self.snapshot.clone();
        }
        rows.append(&mut self.rows);
        self.rows = rows;
        self.row_of_item = std::mem::take(&mut old.row_of_item);
        self.index();
    }

    /// Sets an item's decision, and returns the earlier one.
    fn decide(
        &mut self,
        id: &str,
        saved: Option<SavedDecision>,
        touched: &HashSet<String>,
    ) -> Option<SavedDecision> {
        let row = &mut self.rows[*self.row_of_item.get(id)?];
        let entry = row.entries.iter_mut().find(|entry| entry.item.id == id)?;
        self.tally[entry.state() as usize] -= usize::from(entry.counts());
        entry.stance = Stance::of(&entry.item, saved.as_ref(), self.snapshot.now);
        self.tally[entry.state() as usize] += usize::from(entry.counts());
        let before = std::mem::replace(&mut entry.saved, saved.map(Box::new));
        row.update_flags(touched);
        before.map(|before| *before)
    }
}

#[derive(Default)]
pub struct Board {
    pub repos: Vec<RepoRows>,
    /// The ids of the items that were decided in this sitting.
    touched: HashSet<String>,
    /// By row: what has been on the screen or dismissed since the console opened.
    seen: HashMap<String, Vec<NoveltyKey>>,
    to_undo: Vec<DecisionChanges>,
    to_redo: Vec<DecisionChanges>,
}

impl std::ops::Index<RowId> for Board {
    type Output = SubjectRow;

    fn index(&self, id: RowId) -> &SubjectRow {
        &self.repos[id.repo].rows[id.row]
    }
}

impl Board {
    pub fn of(repositories: usize) -> Self {
        Self {
            repos: (0..repositories).map(|_| RepoRows::default()).collect(),
            ..Self::default()
        }
    }

    /// Replaces a repository's rows, and returns the old ones.
    pub fn load(
        &mut self,
        repo: usize,
        mut rows: RepoRows,
        mut saved: HashMap<String, SavedDecision>,
    ) -> RepoRows {
        rows.take_over(&mut self.repos[repo]);
        // A row that was taken over may hold a decision that is gone.
        let entries = rows.rows.iter().flat_map(|row| &row.entries);
        let held = entries
            .filter(|it| it.saved.is_some())
            .map(|it| it.item.id.clone());
        let mut ids = self.touched.clone();
        ids.extend(held);
        for id in ids {
            rows.decide(&id, saved.remove(&id), &self.touched);
        }
        for (id, decision) in saved {
            rows.decide(&id, Some(decision), &self.touched);
        }
        for row in rows.rows.iter_mut().filter(|it| it.unseen().is_some()) {
            row.seen = self.seen.get(&row.key).cloned().unwrap_or_default();
            row.update_flags(&self.touched);
        }
        std::mem::replace(&mut self.repos[repo], rows)
    }

    /// Marks these things as seen on the item's row. Returns the row, and the things that were not
    /// marked before.
    pub fn note_seen(
        &mut self,
        item_id: &str,
        keys: &[NoveltyKey],
    ) -> Option<(&SubjectRow, Vec<NoveltyKey>)> {
        let repo = self
            .repos
            .iter_mut()
            .find(|it| it.row_of_item.contains_key(item_id))?;
        let row = &mut repo.rows[repo.row_of_item[item_id]];
        let fresh = Vec::from_iter(row.still_unseen().filter(|it| keys.contains(it)));
        if fresh.is_empty() {
            return None;
        }
        row.seen.extend(&fresh);
        row.update_flags(&self.touched);
        self.seen.insert(row.key.clone(), row.seen.clone());
        Some((row, fresh))
    }

    /// After a load, leaves the rows that were listed in their groups and their order, unless more
    /// has happened on them.
    pub fn hold_places(&mut self, repo: usize, places: &HashMap<String, ListedPlace>) {
        for row in &mut self.repos[repo].rows {
            let Some(place) = places.get(&row.key) else {
                continue;
            };
            row.needs_attention |= place.has_cursor;
            let has_proposal_changed =
                (row.need == Need::Proposed) != (place.need == Need::Proposed);
            if row.unseen().map_or(0, |it| it.things.len()) <= place.unseen && !has_proposal_changed
            {
                (row.need, row.held_place) = (place.need, place.position);
            }
        }
    }

    /// Replaces a repository's decisions by those that are saved now.
    pub fn replace_decisions(&mut self, repo: usize, mut saved: HashMap<String, SavedDecision>) {
        let repo = &mut self.repos[repo];
        let mut changes = DecisionChanges::new();
        for entry in repo.rows.iter().flat_map(|row| &row.entries) {
            let now = saved.remove(&entry.item.id);
            if now.as_ref() != entry.saved.as_deref() {
                changes.push((entry.item.id.clone(), now));
            }
        }
        // Taking back one's own decision must not take back someone else's later one.
        let changed: HashSet<&String> = changes.iter().map(|(id, _)| id).collect();
        for own in self.to_undo.iter_mut().chain(&mut self.to_redo) {
            own.retain(|(id, _)| !changed.contains(id));
        }
        for (id, decision) in changes {
            repo.decide(&id, decision, &self.touched);
        }
    }

    pub fn row_ids(&self) -> impl Iterator<Item = RowId> {
        let repos = self.repos.iter().enumerate();
        repos.flat_map(|(repo, rows)| (0..rows.rows.len()).map(move |row| RowId { repo, row }))
    }

    pub fn entries(&self) -> impl Iterator<Item = &RowItem> {
        self.repos
            .iter()
            .flat_map(|repo| &repo.rows)
            .flat_map(|row| &row.entries)
    }

    pub fn snapshots(&self) -> impl Iterator<Item = &Snapshot> {
        self.repos.iter().map(|repo| &*repo.snapshot)
    }

    pub fn count(&self, state: DecisionState) -> usize {
        self.repos
            .iter()
            .map(|repo| repo.tally[state as usize])
            .sum()
    }

    /// Forgets the history of decisions after a run, because a key cannot take back what was
    /// applied.
    pub fn close_batch(&mut self) {
        self.to_undo.clear();
        self.to_redo.clear();
    }

    /// Makes the changes as one decision, so that one undo takes them all back.
    pub fn decide(&mut self, changes: &DecisionChanges) {
        if !changes.is_empty() {
            let reverse = self.change(changes);
            self.to_undo.push(reverse);
            self.to_redo.clear();
        }
    }

    pub fn undo(&mut self) -> Option<DecisionChanges> {
        let changes = self.to_undo.pop()?;
        let reverse = self.change(&changes);
        self.to_redo.push(reverse);
        Some(changes)
    }

    pub fn redo(&mut self) -> Option<DecisionChanges> {
        let changes = self.to_redo.pop()?;
        let reverse = self.change(&changes);
        self.to_undo.push(reverse);
        Some(changes)
    }

    /// Returns the changes that would take these back.
    fn change(&mut self, changes: &DecisionChanges) -> DecisionChanges {
        let mut reverse = Vec::with_capacity(changes.len());
        for (id, decision) in changes {
            self.touched.insert(id.clone());
            let repo = self
                .repos
                .iter_mut()
                .find(|repo| repo.row_of_item.contains_key(id.as_str()));
            let before = repo.and_then(|repo| repo.decide(id, decision.clone(), &self.touched));
            reverse.push((id.clone(), before));
        }
        reverse
    }

    /// The approved items of every pane, each with the action that was approved. What adds up on a
    /// row is one item.
    pub fn approved(&self) -> Vec<Item> {
        let mut all = Vec::new();
        for row in self.repos.iter().flat_map(|repo| &repo.rows) {
            let mut unit: Option<Item> = None;
            for (entry, action) in row.staged() {
                match &mut unit {
                    Some(first) if action.adds_up() => {
                        let more = action
                            .parts()
                            .iter()
                            .filter(|part| !first.action.includes(part));
                        first.action =
                            Action::all_of([&first.action].into_iter().chain(more).cloned());
                    }
                    _ => {
                        let mut item = entry.item.clone();
                        item.action = action.clone();
                        item.decision = Decision::Approved;
                        if action.adds_up() {
                            unit = Some(item);
                        } else {
                            all.push(item);
                        }
                    }
                }
            }
            all.extend(unit);
        }
        all
    }

    pub fn row_of(&self, item_id: &str) -> Option<&SubjectRow> {
        self.repos
            .iter()
            .find_map(|repo| Some(&repo.rows[*repo.row_of_item.get(item_id)?]))
    }

    /// Forgets the approvals that [`Self::approved`] gives as that item.
    pub fn dropping(&self, item_id: &str) -> DecisionChanges {
        let staged = Vec::from_iter(
            self.row_of(item_id)
                .into_iter()
                .flat_map(SubjectRow::staged),
        );
        let is_unit = staged
            .iter()
            .any(|(entry, action)| entry.item.id == item_id && action.adds_up());
        let dropped = staged
            .iter()
            .filter(|(entry, action)| entry.item.id == item_id || (is_unit && action.adds_up()));
        dropped
            .map(|(entry, _)| (entry.item.id.clone(), None))
            .collect()
    }

    /// Approvals that no longer count, and why.
    pub fn outdated(&self) -> Vec<String> {
        let mut reasons = Vec::new();
        for entry in self.entries() {
            if let Stance::Outdated(changes) = &entry.stance {
                let name = entry.item.subject.target.name();
                reasons.push(format!("{name} left out: since you decided, {changes}"));
            }
        }
        reasons
    }
}
