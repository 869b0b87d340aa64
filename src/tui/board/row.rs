//! One subject's row, and the items in it.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;

use crate::model::{
    Action, Author, Basis, Choice, Excerpt, Item, LineHistory, Offered, Pane, SavedDecision,
    Snapshot, Stance, Subject, Target, Thread, Ticket, Urgency,
};

/// A stance as it is counted and filtered by.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    strum::Display,
    strum::EnumCount,
    strum::EnumIter,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum DecisionState {
    Approved,
    Overridden,
    Changed,
    Skipped,
    Pending,
}

/// An item where its scan left it. Moving it out would hold every item twice during a load.
pub struct SharedItem {
    pub(super) all: Arc<Vec<Item>>,
    pub(super) at: usize,
}

impl std::ops::Deref for SharedItem {
    type Target = Item;

    fn deref(&self) -> &Item {
        &self.all[self.at]
    }
}

/// An item with the operator's decision on it.
pub struct RowItem {
    pub item: SharedItem,
    pub stance: Stance,
    pub(super) saved: Option<Box<SavedDecision>>,
}

impl RowItem {
    /// What the operator last approved, even if the subject has changed since; else the recommendation.
    pub fn chosen(&self) -> &Action {
        match self.saved.as_ref().map(|saved| &saved.choice) {
            Some(Choice::Approve { action } | Choice::Lapsed { action, .. })
                if self.stance != Stance::Pending =>
            {
                action
            }
            _ => &self.item.action,
        }
    }

    pub fn state(&self) -> DecisionState {
        match &self.stance {
            Stance::Pending => DecisionState::Pending,
            Stance::Approved(action) if **action == self.item.action => DecisionState::Approved,
            Stance::Approved(_) => DecisionState::Overridden,
            Stance::Skipped | Stance::Snoozed(_) | Stance::Done => DecisionState::Skipped,
            Stance::Outdated(_) => DecisionState::Changed,
        }
    }

    pub fn is_approved(&self) -> bool {
        matches!(self.stance, Stance::Approved(_))
    }

    /// Whether it has, or had, something to do or decide.
    pub fn counts(&self) -> bool {
        self.stance != Stance::Done
            && (self.stance != Stance::Pending || self.item.urgency > Urgency::None)
    }
}

pub struct SubjectRow {
    pub key: String,
    pub pane: Pane,
    /// Those with an action first, then the most pressing.
    pub entries: Vec<RowItem>,
    pub snapshot: Arc<Snapshot>,
    pub ticket: Option<Arc<Ticket>>,
    /// What the filter's words are looked for in, in lower case.
    pub words: String,
    pub active_at: Option<Timestamp>,
    /// Active since the last sitting.
    pub is_new: bool,
    pub needs_attention: bool,
    pub is_outdated: bool,
}

impl SubjectRow {
    /// The row for an item's subject, with no item in it yet.
    pub(super) fn empty(
        key: String,
        item: &Item,
        snapshot: &Arc<Snapshot>,
        new_since: Timestamp,
    ) -> Self {
        let target = &item.subject.target;
        let opening = snapshot
            .thread_of(target)
            .map_or("", |thread| &thread.opening().body);
        Self {
            key,
            pane: item.pane,
            entries: Vec::with_capacity(1),
            snapshot: snapshot.clone(),
            ticket: target
                .number()
                .and_then(|number| snapshot.tickets.get(&number).cloned()),
            words: format!("{}\n{}\n{opening}", item.subject.title, target.name()).to_lowercase(),
            active_at: item.active_at,
            is_new: item.active_at.is_some_and(|at| at > new_since),
            needs_attention: false,
            is_outdated: false,
        }
    }

    pub fn subject(&self) -> &Subject {
        &self.entries[0].item.subject
    }

    /// The number of the pull request that it is, or is a thread of.
    pub fn pull_number(&self) -> Option<u64> {
        let ticket = self.ticket.as_ref()?;
        ticket.pull.as_ref().map(|_| ticket.number)
    }

    pub fn thread(&self) -> Option<&Thread> {
        let Target::Thread { id, .. } = &self.subject().target else {
            return None;
        };
        self.ticket.as_ref()?.thread(id)
    }

    /// The place of a thread's flagged lines at the head, if a commit changed them.
    pub fn changed_lines(&self) -> Option<&Excerpt> {
        let pull = self.ticket.as_ref()?.pull.as_ref()?;
        match self
            .snapshot
            .line_history
            .get(&pull.history_key(self.thread()?))?
        {
            LineHistory::ChangedIn(_, now) => now.as_ref(),
            _ => None,
        }
    }

    /// The head commit, and the path that a thread's file has there.
    pub fn head_file(&self) -> Option<(&str, &str)> {
        let pull = self.ticket.as_ref()?.pull.as_ref()?;
        let path = match self.changed_lines() {
            Some(now) => &now.path,
            None => &self.thread()?.path,
        };
        Some((&pull.head_sha, path))
    }

    /// Of the thread, or else of the issue or pull request.
    pub fn author(&self) -> Option<&Author> {
        match self.thread() {
            Some(thread) => Some(&thread.opening().author),
            None => self.ticket.as_ref().map(|ticket| &ticket.author),
        }
    }

    /// Works out its flags again. A row decided in this sitting is still shown: it must not vanish from under the cursor.
    pub(super) fn update_flags(&mut self, touched: &HashSet<String>) {
        self.is_outdated = self
            .entries
            .iter()
            .any(|entry| entry.state() == DecisionState::Changed);
        self.needs_attention = self.entries.iter().any(|entry| match &entry.stance {
            Stance::Done => false,
            Stance::Pending if entry.item.urgency > Urgency::None || self.is_new => true,
            Stance::Approved(action) if !action.is_keep() => true,
            Stance::Outdated(_) => true,
            _ => touched.contains(&entry.item.id),
        });
    }
}

/// An item as it was when a dialog opened on it. A refresh behind the dialog must not change what is decided.
#[derive(Clone)]
pub struct FrozenItem {
    pub id: String,
    pub basis: Basis,
    pub target: Target,
    pub offered: Option<Offered>,
    pub snapshot: Arc<Snapshot>,
}

impl FrozenItem {
    pub fn new(row: &SubjectRow, item: &Item) -> Self {
        Self {
            id: item.id.clone(),
            basis: item.basis.clone(),
            target: item.subject.target.clone(),
            offered: item.offered(),
            snapshot: row.snapshot.clone(),
        }
    }

    pub fn decided(&self, choice: Choice) -> (String, Option<SavedDecision>) {
        let decision = SavedDecision {
            choice,
            basis: self.basis.clone(),
            offered: self.offered.clone(),
        };
        (self.id.clone(), Some(decision))
    }
}
