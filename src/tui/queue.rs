//! The items, grouped into one row for each subject, and the operator's decisions on them.
//!
//! All that a key press asks of a row is worked out when it is loaded or decided, since there may be 50,000.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;

use crate::model::{
    Action, Author, Choice, Decision, Excerpt, Item, Kind, LineHistory, Pane, SavedDecision,
    Snapshot, Stance, Subject, Target, Thread, Ticket, Urgency,
};

/// `None` forgets an item's decision.
pub type Changes = Vec<(String, Option<SavedDecision>)>;

/// A shelf, and a row of it.
pub type Place = (usize, usize);

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Standing {
    Approved,
    Overridden,
    Changed,
    Skipped,
    Pending,
}

/// An item where its scan left it. Moving it out would hold every item twice during a load.
pub struct Scanned(Arc<Vec<Item>>, usize);

impl std::ops::Deref for Scanned {
    type Target = Item;

    fn deref(&self) -> &Item {
        &self.0[self.1]
    }
}

pub struct Entry {
    pub item: Scanned,
    pub stance: Stance,
    saved: Option<Box<SavedDecision>>,
}

impl Entry {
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

    pub fn standing(&self) -> Standing {
        match &self.stance {
            Stance::Pending => Standing::Pending,
            Stance::Approved(action) if **action == self.item.action => Standing::Approved,
            Stance::Approved(_) => Standing::Overridden,
            Stance::Skipped | Stance::Snoozed(_) | Stance::Done => Standing::Skipped,
            Stance::Outdated(_) => Standing::Changed,
        }
    }

    /// Whether it has, or had, something to do or decide.
    pub fn counts(&self) -> bool {
        self.stance != Stance::Done
            && (self.stance != Stance::Pending || self.item.urgency > Urgency::None)
    }
}

pub struct Row {
    pub key: String,
    pub pane: Pane,
    /// Those with an action first, then the most pressing.
    pub entries: Vec<Entry>,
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

impl Row {
    pub fn subject(&self) -> &Subject {
        &self.entries[0].item.subject
    }

    pub fn thread(&self) -> Option<&Thread> {
        let Target::Thread { id, .. } = &self.subject().target else {
            return None;
        };
        self.ticket.as_ref()?.thread(id)
    }

    /// The place of a thread's flagged lines at the head, if a commit changed them.
    pub fn changed_lines(&self) -> Option<&Excerpt> {
        match self.snapshot.line_history.get(
            &self
                .ticket
                .as_ref()?
                .pull
                .as_ref()?
                .history_key(self.thread()?),
        )? {
            LineHistory::ChangedIn(_, now) => now.as_ref(),
            _ => None,
        }
    }

    /// The head commit, and the path that a thread's file has there.
    pub fn head_file(&self) -> Option<(&str, &str)> {
        Some((
            &self.ticket.as_ref()?.pull.as_ref()?.head_sha,
            self.changed_lines()
                .map_or(&self.thread()?.path, |now| &now.path),
        ))
    }

    /// Of the thread, or else of the issue or pull request.
    pub fn author(&self) -> Option<&Author> {
        self.thread()
            .map(|thread| &thread.opening().author)
            .or(self.ticket.as_ref().map(|ticket| &ticket.author))
    }

    /// A row decided in this sitting is still shown: it must not vanish from under the cursor.
    fn settle(&mut self, touched: &HashSet<String>) {
        self.is_outdated = self
            .entries
            .iter()
            .any(|entry| entry.standing() == Standing::Changed);
        self.needs_attention = self
            .entries
            .iter()
            .any(|Entry { item, stance, .. }| match stance {
                Stance::Done => false,
                Stance::Pending if item.urgency > Urgency::None || self.is_new => true,
                Stance::Approved(action) if !action.is_keep() => true,
                Stance::Outdated(_) => true,
                _ => touched.contains(&item.id),
            });
    }
}

/// One repository's rows.
#[derive(Default)]
pub struct Shelf {
    pub snapshot: Arc<Snapshot>,
    pub rows: Vec<Row>,
    /// Whether it holds all of the repository, rather than a first screen or nothing yet.
    pub is_whole: bool,
    /// By item id.
    places: HashMap<String, usize>,
    /// By [`Standing`].
    tally: [usize; 5],
}

impl Shelf {
    pub fn new(snapshot: Snapshot, items: Vec<Item>, new_since: Timestamp, is_whole: bool) -> Self {
        let mut shelf = Self {
            snapshot: Arc::new(snapshot),
            is_whole,
            ..Self::default()
        };
        let (items, mut by_key) = (Arc::new(items), HashMap::new());
        for item in (0..items.len()).map(|at| Scanned(items.clone(), at)) {
            let (target, snapshot) = (&item.subject.target, &shelf.snapshot);
            let key = format!("{}{}", snapshot.repo, target.key());
            let place = *by_key
                .entry((item.pane, key.clone()))
                .or_insert(shelf.rows.len());
            if place == shelf.rows.len() {
                let opening = snapshot
                    .thread_of(target)
                    .map_or("", |thread| &thread.opening().body);
                shelf.rows.push(Row {
                    key,
                    pane: item.pane,
                    entries: Vec::with_capacity(1),
                    snapshot: snapshot.clone(),
                    ticket: target
                        .number()
                        .and_then(|number| snapshot.tickets.get(&number).cloned()),
                    words: format!("{}\n{}\n{opening}", item.subject.title, target.name())
                        .to_lowercase(),
                    active_at: item.active_at,
                    is_new: item.active_at.is_some_and(|at| at > new_since),
                    needs_attention: false,
                    is_outdated: false,
                });
            }
            shelf.places.insert(item.id.clone(), place);
            let entry = Entry {
                item,
                stance: Stance::Pending,
                saved: None,
            };
            shelf.tally[Standing::Pending as usize] += usize::from(entry.counts());
            shelf.rows[place].entries.push(entry);
        }
        for row in &mut shelf.rows {
            row.entries.shrink_to_fit();
            row.entries.sort_by_key(|entry| {
                (
                    entry.item.kind != Kind::Planning,
                    entry.item.action.is_keep(),
                )
            });
            row.settle(&HashSet::new());
        }
        shelf
    }

    /// Gives the decision that it replaces.
    fn decide(
        &mut self,
        id: &str,
        saved: Option<SavedDecision>,
        touched: &HashSet<String>,
    ) -> Option<SavedDecision> {
        let row = &mut self.rows[*self.places.get(id)?];
        let entry = row.entries.iter_mut().find(|entry| entry.item.id == id)?;
        self.tally[entry.standing() as usize] -= usize::from(entry.counts());
        entry.stance = Stance::of(&entry.item, saved.as_ref(), self.snapshot.now);
        self.tally[entry.standing() as usize] += usize::from(entry.counts());
        let before = std::mem::replace(&mut entry.saved, saved.map(Box::new));
        row.settle(touched);
        before.map(|before| *before)
    }
}

#[derive(Default)]
pub struct Queue {
    pub shelves: Vec<Shelf>,
    touched: HashSet<String>,
    undone: Vec<Changes>,
    done: Vec<Changes>,
}

impl std::ops::Index<Place> for Queue {
    type Output = Row;

    fn index(&self, (shelf, row): Place) -> &Row {
        &self.shelves[shelf].rows[row]
    }
}

impl Queue {
    pub fn of(repositories: usize) -> Self {
        Self {
            shelves: (0..repositories).map(|_| Shelf::default()).collect(),
            ..Self::default()
        }
    }

    /// Gives the shelf that it replaces.
    pub fn load(
        &mut self,
        at: usize,
        mut shelf: Shelf,
        mut saved: HashMap<String, SavedDecision>,
    ) -> Shelf {
        for id in &self.touched {
            shelf.decide(id, saved.remove(id), &self.touched);
        }
        for (id, decision) in saved {
            shelf.decide(&id, Some(decision), &self.touched);
        }
        std::mem::replace(&mut self.shelves[at], shelf)
    }

    /// Replaces a repository's decisions by those that are saved now.
    pub fn take_in(&mut self, at: usize, mut saved: HashMap<String, SavedDecision>) {
        let shelf = &mut self.shelves[at];
        let mut changes = Changes::new();
        for entry in shelf.rows.iter().flat_map(|row| &row.entries) {
            let now = saved.remove(&entry.item.id);
            if now.as_ref() != entry.saved.as_deref() {
                changes.push((entry.item.id.clone(), now));
            }
        }
        // Taking back one's own decision must not take back someone else's later one.
        let changed: HashSet<&String> = changes.iter().map(|(id, _)| id).collect();
        for step in self.done.iter_mut().chain(&mut self.undone) {
            step.retain(|(id, _)| !changed.contains(id));
        }
        for (id, decision) in changes {
            shelf.decide(&id, decision, &self.touched);
        }
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.shelves
            .iter()
            .enumerate()
            .flat_map(|(at, shelf)| (0..shelf.rows.len()).map(move |row| (at, row)))
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.shelves
            .iter()
            .flat_map(|shelf| &shelf.rows)
            .flat_map(|row| &row.entries)
    }

    pub fn count(&self, standing: Standing) -> usize {
        self.shelves
            .iter()
            .map(|shelf| shelf.tally[standing as usize])
            .sum()
    }

    /// After a run: what it applied cannot be taken back by a key.
    pub fn close_batch(&mut self) {
        self.done.clear();
        self.undone.clear();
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
            let shelf = self
                .shelves
                .iter_mut()
                .find(|shelf| shelf.places.contains_key(id));
            (
                id.clone(),
                shelf.and_then(|shelf| shelf.decide(id, decision.clone(), &self.touched)),
            )
        };
        changes.iter().map(&mut apply).collect()
    }

    /// The approved items of every pane, each with the action that was approved.
    pub fn approved(&self) -> Vec<Item> {
        let approved = |entry: &Entry| match &entry.stance {
            Stance::Approved(action) if !action.is_keep() => Some(Item {
                action: Action::clone(action),
                decision: Decision::Approved,
                ..entry.item.clone()
            }),
            _ => None,
        };
        self.entries().filter_map(approved).collect()
    }

    /// Approvals that no longer count, and why.
    pub fn outdated(&self) -> Vec<String> {
        let why = |entry: &Entry| match &entry.stance {
            Stance::Outdated(changes) => Some(format!(
                "{} left out: since you decided, {changes}",
                entry.item.subject.target.name()
            )),
            _ => None,
        };
        self.entries().filter_map(why).collect()
    }
}
