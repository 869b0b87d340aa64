//! The items, grouped into one row for each subject, and the operator's decisions on them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::filter::{Candidate, Filter};
use crate::model::*;

/// `None` forgets an item's decision.
pub type Changes = Vec<(String, Option<SavedDecision>)>;

pub struct Row {
    pub key: String,
    pub pane: Pane,
    /// Positions among the queue's items, most pressing first.
    pub items: Vec<usize>,
}

#[derive(Default)]
pub struct Queue {
    pub snapshot: Arc<Snapshot>,
    pub items: Vec<Item>,
    pub rows: Vec<Row>,
    /// A subject active after this is new.
    pub new_since: Timestamp,
    saved: HashMap<String, SavedDecision>,
    /// Decided in this sitting, so still shown: a row must not vanish from under the cursor.
    touched: HashSet<String>,
    undone: Vec<Changes>,
    done: Vec<Changes>,
}

impl Queue {
    pub fn load(&mut self, snapshot: Snapshot, items: Vec<Item>, saved: HashMap<String, SavedDecision>) {
        (self.snapshot, self.items, self.saved) = (Arc::new(snapshot), items, saved);
        let mut rows: Vec<Row> = Vec::new();
        let mut places = HashMap::new();
        for (index, item) in self.items.iter().enumerate() {
            let key = item.subject.target.key();
            let place = *places.entry((item.pane, key.clone())).or_insert(rows.len());
            if place == rows.len() {
                rows.push(Row { key, pane: item.pane, items: Vec::new() });
            }
            rows[place].items.push(index);
        }
        for row in &mut rows {
            row.items.sort_by_key(|&index| self.items[index].action.is_keep());
        }
        rows.sort_by_cached_key(|row| !self.items_of(row).any(|item| matches!(self.stance(item), Stance::Outdated(_))));
        self.rows = rows;
    }

    /// After a run: what it applied cannot be taken back by a key.
    pub fn close_batch(&mut self) {
        self.done.clear();
        self.undone.clear();
    }

    pub fn items_of<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = &'a Item> {
        row.items.iter().map(|&index| &self.items[index])
    }

    /// The item that speaks for a row: the one that will write, if any will.
    pub fn lead<'a>(&'a self, row: &'a Row) -> &'a Item {
        let staged =
            self.items_of(row).find(|item| matches!(self.stance(item), Stance::Approved(_) | Stance::Outdated(_)));
        staged.unwrap_or(&self.items[row.items[0]])
    }

    pub fn stance(&self, item: &Item) -> Stance {
        Stance::of(item, self.saved.get(&item.id), self.snapshot.now)
    }

    /// What the operator last approved, even if the subject has changed since; else the recommendation.
    pub fn chosen<'a>(&'a self, item: &'a Item) -> &'a Action {
        match self.saved.get(&item.id) {
            Some(SavedDecision { choice: Choice::Approve { action } | Choice::Lapsed { action, .. }, .. })
                if self.stance(item) != Stance::Pending =>
            {
                action
            }
            _ => &item.action,
        }
    }

    pub fn decision_name(&self, item: &Item) -> &'static str {
        match self.stance(item) {
            Stance::Pending => "pending",
            Stance::Approved(action) if action == item.action => "approved",
            Stance::Approved(_) => "overridden",
            Stance::Skipped | Stance::Snoozed(_) | Stance::Done => "skipped",
            Stance::Outdated(_) => "changed",
        }
    }

    pub fn is_new(&self, item: &Item) -> bool {
        item.active_at.is_some_and(|at| at > self.new_since)
    }

    pub fn needs_attention(&self, row: &Row) -> bool {
        self.items_of(row).any(|item| match self.stance(item) {
            Stance::Pending => item.urgency > Urgency::None || self.is_new(item) || self.touched.contains(&item.id),
            Stance::Approved(action) => !action.is_keep() || self.touched.contains(&item.id),
            Stance::Outdated(_) => true,
            Stance::Skipped | Stance::Snoozed(_) => self.touched.contains(&item.id),
            Stance::Done => false,
        })
    }

    pub fn admits(&self, filter: &Filter, item: &Item) -> bool {
        filter.is_empty()
            || filter.admits(&Candidate { item, decision: self.decision_name(item), snapshot: &self.snapshot })
    }

    /// One step of the history, however many items it covers.
    pub fn decide(&mut self, changes: &Changes) {
        if !changes.is_empty() {
            let reverse = self.change(changes);
            self.done.push(reverse);
            self.undone.clear();
        }
    }

    pub fn undo(&mut self) -> Option<Changes> {
        let changes = self.done.pop()?;
        let reverse = self.change(&changes);
        self.undone.push(reverse);
        Some(changes)
    }

    pub fn redo(&mut self) -> Option<Changes> {
        let changes = self.undone.pop()?;
        let reverse = self.change(&changes);
        self.done.push(reverse);
        Some(changes)
    }

    /// Gives the changes that would take these back.
    fn change(&mut self, changes: &Changes) -> Changes {
        let mut apply = |(id, decision): &(String, Option<SavedDecision>)| {
            self.touched.insert(id.clone());
            let before = self.saved.remove(id);
            self.saved.extend(decision.clone().map(|decision| (id.clone(), decision)));
            (id.clone(), before)
        };
        changes.iter().map(&mut apply).collect()
    }

    /// The approved items of every pane, each with the action that was approved.
    pub fn approved(&self) -> Vec<Item> {
        let approved = |item: &Item| match self.stance(item) {
            Stance::Approved(action) if !action.is_keep() => {
                Some(Item { action, decision: Decision::Approved, ..item.clone() })
            }
            _ => None,
        };
        self.items.iter().filter_map(approved).collect()
    }

    /// Approvals that no longer count, and why.
    pub fn outdated(&self) -> Vec<String> {
        let why = |item: &Item| match self.stance(item) {
            Stance::Outdated(changes) => {
                Some(format!("{} left out: since you decided, {changes}", item.subject.target.name()))
            }
            _ => None,
        };
        self.items.iter().filter_map(why).collect()
    }
}
