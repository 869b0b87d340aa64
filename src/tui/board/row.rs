//! One subject's row, and the items in it.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use jiff::Timestamp;

use super::Need;
use crate::domain::action::Action;
use crate::domain::item::{
    Basis, Choice, Item, Kind, Offered, Pane, PullFacts, SavedDecision, Stance, Subject, Target,
    Urgency,
};
use crate::domain::item::{Facts, FeedbackFacts};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::PullStatus;
use crate::domain::status::{NoveltyKey, Unseen};
use crate::domain::ticket::{
    Author, ChangeExtent, Excerpt, LineChange, LineHistory, Thread, ThreadState, Ticket,
};

/// A simplified [`Stance`], by which items are counted and filtered.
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

/// An item that hashes and compares as its id, so that it can be a key without a copy of the id.
pub(super) struct ItemKey(pub Item);

impl Borrow<str> for ItemKey {
    fn borrow(&self) -> &str {
        &self.0.id
    }
}

impl Hash for ItemKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.id.hash(state);
    }
}

impl PartialEq for ItemKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

impl Eq for ItemKey {}

/// An item with the operator's decision on it.
pub struct RowItem {
    pub item: Item,
    pub stance: Stance,
    pub(super) saved: Option<Box<SavedDecision>>,
}

impl RowItem {
    /// Returns what the operator last approved, even if the subject has changed since, or else the
    /// recommendation.
    pub fn chosen(&self) -> &Action {
        match self.saved.as_ref().map(|saved| &saved.choice) {
            Some(Choice::Approve { action } | Choice::Lapsed { action, .. })
                if self.stance != Stance::Pending =>
            {
                action
            }
            _ => self.item.on_approval(),
        }
    }

    pub fn state(&self) -> DecisionState {
        match &self.stance {
            Stance::Pending => DecisionState::Pending,
            Stance::Approved(action) if **action == *self.item.on_approval() => {
                DecisionState::Approved
            }
            Stance::Approved(_) => DecisionState::Overridden,
            Stance::Skipped | Stance::Snoozed(_) | Stance::Done => DecisionState::Skipped,
            Stance::Outdated(_) => DecisionState::Changed,
        }
    }

    /// Whether the item's suggestion was committed in the clone, and the pull request has not
    /// changed since.
    pub fn awaits_push(&self) -> bool {
        self.stance == Stance::Done
            && self.saved.as_ref().is_some_and(|saved| {
                matches!(
                    saved.choice,
                    Choice::Applied {
                        action: Action::Suggestion
                    }
                )
            })
    }

    pub fn is_approved(&self) -> bool {
        matches!(self.stance, Stance::Approved(_))
    }

    pub fn is_to_be_decided(&self) -> bool {
        self.stance == Stance::Pending && self.item.urgency > Urgency::None
    }

    /// Whether it has, or had, something to do or decide.
    pub fn counts(&self) -> bool {
        match self.stance {
            Stance::Done => false,
            Stance::Approved(_) | Stance::Outdated(_) => true,
            Stance::Pending | Stance::Skipped | Stance::Snoozed(_) => {
                self.item.urgency > Urgency::None
            }
        }
    }
}

pub struct SubjectRow {
    pub key: String,
    pub pane: Pane,
    /// The row's items. Those with an action come first, and then the most pressing.
    pub entries: Vec<RowItem>,
    pub snapshot: Arc<Snapshot>,
    pub ticket: Option<Arc<Ticket>>,
    /// The ticket's number, unless the row is only of a thread or of feedback there.
    pub own_number: Option<u64>,
    /// The text that the filter's words are matched against, in lower case.
    pub words: Box<str>,
    pub active_at: Option<Timestamp>,
    /// Whether the subject has been active since the last sitting.
    pub is_new: bool,
    pub need: Need,
    pub needs_attention: bool,
    /// Whether the row counts among the decisions that are left.
    pub is_undecided: bool,
    /// Whether the row had something to decide, and now has nothing left.
    pub is_decided: bool,
    pub is_outdated: bool,
    /// The row's unseen things that have been shown or dismissed since the console opened.
    pub(super) seen: Vec<NoveltyKey>,
    /// The row's position before the last load, so that it keeps its place among the others.
    pub held_place: u32,
}

impl SubjectRow {
    /// Builds a row from all the items of one subject, with nothing decided.
    pub(super) fn new(items: Vec<Item>, snapshot: &Arc<Snapshot>) -> Self {
        let mut row = Self::empty(&items[0], snapshot);
        let pending = |item| RowItem {
            item,
            stance: Stance::Pending,
            saved: None,
        };
        row.entries = items.into_iter().map(pending).collect();
        row.entries.sort_by_key(|entry| {
            let item = &entry.item;
            (
                item.kind != Kind::Proposal,
                item.kind != Kind::Planning,
                item.details.held_back,
                item.lead.is_none(),
                item.action.is_keep(),
                // On an issue or pull request, an action that posts a text comes before the labels.
                item.subject.target.number().is_some() && !item.action.posts(),
                item.urgency == Urgency::None && item.kind != Kind::Status && item.unseen.is_none(),
            )
        });
        row.need = Need::of(&row);
        row.update_flags(&HashSet::new());
        row
    }

    fn empty(item: &Item, snapshot: &Arc<Snapshot>) -> Self {
        let target = &item.subject.target;
        let opening = snapshot
            .thread_of(target)
            .map_or("", |thread| &thread.opening().body);
        Self {
            key: [&*snapshot.repo, &item.row_key()].concat(),
            pane: item.pane,
            entries: Vec::new(),
            snapshot: snapshot.clone(),
            ticket: target
                .number()
                .and_then(|number| snapshot.tickets.get(&number).cloned()),
            own_number: match target {
                Target::Issue { number } | Target::Pull { number }
                    if item.kind != Kind::Feedback =>
                {
                    Some(*number)
                }
                _ => None,
            },
            words: format!("{}\n{}\n{opening}", item.subject.title, target.name())
                .to_lowercase()
                .into(),
            active_at: item.active_at,
            is_new: item
                .active_at
                .is_some_and(|at| at > snapshot.sitting.news_since()),
            need: Need::default(),
            needs_attention: false,
            is_undecided: false,
            is_decided: false,
            is_outdated: false,
            seen: Vec::new(),
            held_place: u32::MAX,
        }
    }

    pub fn subject(&self) -> &Subject {
        &self.entries[0].item.subject
    }

    /// Returns the row's sort key. Rows with equal keys come from one scan, and keep its order.
    pub(super) fn place(&self) -> impl Ord + use<> {
        let target = &self.subject().target;
        let number = target.number();
        let own = self.entries.iter().map(|entry| &entry.item);
        let as_issue = matches!(target, Target::Issue { .. }).then(|| {
            let most_pressing = own.map(|item| (Reverse(item.urgency), item.action.is_keep()));
            (most_pressing.min(), Reverse(number))
        });
        let as_thread = (self.pane == Pane::Threads && number.is_some()).then(|| {
            // Feedback outside a thread needs a key of its own, because it is scanned again while
            // the threads are kept.
            let is_thread = matches!(target, Target::Thread { .. });
            (
                number != self.snapshot.current_pull,
                Reverse(number),
                is_thread,
            )
        });
        (self.pane, as_issue, as_thread)
    }

    /// Whether this is the row of an issue or a pull request, on which actions can be combined.
    pub fn is_of_ticket(&self) -> bool {
        matches!(self.pane, Pane::Issues | Pane::Pulls)
    }

    /// What was unseen when the console opened, or has come since.
    pub fn unseen(&self) -> Option<&Unseen> {
        self.entries.iter().find_map(|it| it.item.unseen.as_deref())
    }

    pub fn still_unseen(&self) -> impl Iterator<Item = NoveltyKey> {
        let keys = self
            .unseen()
            .into_iter()
            .flat_map(|it| &it.things)
            .map(|it| it.key);
        keys.filter(|key| !self.seen.contains(key))
    }

    /// Whether the operator has a part in the subject. A subject that is not on GitHub is always
    /// theirs.
    pub fn involves_viewer(&self) -> bool {
        let Some(ticket) = &self.ticket else {
            return true;
        };
        let is_viewer = |login: &String| {
            self.snapshot
                .repository
                .as_ref()
                .is_some_and(|it| it.is_viewer(login))
        };
        ticket.author.is_viewer
            || self.need == Need::Addressed
            || self.entries.iter().any(|it| it.item.awaits_viewer())
            || ticket.assignees.iter().any(is_viewer)
            || ticket.viewer_spoke_at().is_some()
    }

    /// Returns the name of the agent whose proposal the row holds.
    pub fn proposer(&self) -> Option<&str> {
        match &self.entries[0].item.details.facts {
            Facts::Proposal { by } => Some(by),
            _ => None,
        }
    }

    pub fn feedback(&self) -> Option<&FeedbackFacts> {
        self.entries[0].item.details.feedback()
    }

    pub fn pull_facts(&self) -> Option<&PullFacts> {
        self.entries
            .iter()
            .find_map(|entry| entry.item.details.pull())
    }

    pub fn pull_status(&self) -> Option<&PullStatus> {
        self.entries[0].item.pull_status()
    }

    /// Returns the items that have an approved action, each with that action.
    pub fn staged(&self) -> impl Iterator<Item = (&RowItem, &Action)> {
        self.entries.iter().filter_map(|entry| match &entry.stance {
            Stance::Approved(action) if !action.is_keep() => Some((entry, &**action)),
            _ => None,
        })
    }

    /// Whether the item still wants a decision, given what is approved beside it. A reply settles
    /// whose turn it is, and a close settles everything.
    pub fn is_open_question(&self, entry: &RowItem) -> bool {
        let item = &entry.item;
        let settles = |action: &Action| {
            action.ends_subject()
                || (action.posts()
                    && item.lead.is_none()
                    && (item.action.is_keep() || item.action.posts()))
        };
        // A label that the operator adds is stored on the status item, but does not answer the
        // question that the status asks.
        let is_only_labelled = item.kind == Kind::Status
            && item.urgency > Urgency::None
            && (item.wants_a_reply() || item.action.posts())
            && !item.action.only_labels()
            && matches!(&entry.stance, Stance::Approved(chosen) if chosen.only_labels());
        let is_given = |label| {
            self.staged()
                .any(|(_, action)| action.given_labels().any(|it| it == label))
        };
        let is_guess_taken = item.is_label_guess()
            && item.action.given_labels().next().is_some()
            && item.action.given_labels().all(is_given);
        ((entry.is_to_be_decided() && !is_guess_taken) || is_only_labelled)
            && !self
                .staged()
                .any(|(other, action)| match self.is_of_ticket() {
                    true => settles(action),
                    // A thread takes one answer, whoever proposed it.
                    false => other.item.kind == Kind::Proposal || item.kind == Kind::Proposal,
                })
    }

    /// Returns the number of the row's pull request, or of the one that its thread is on.
    pub fn pull_number(&self) -> Option<u64> {
        let ticket = self.ticket.as_ref()?;
        ticket.pull.as_deref().map(|_| ticket.number)
    }

    pub fn thread(&self) -> Option<&Thread> {
        let Target::Thread { id, .. } = &self.subject().target else {
            return None;
        };
        self.ticket.as_ref()?.thread(id)
    }

    pub fn thread_state(&self) -> Option<ThreadState> {
        self.entries
            .iter()
            .find_map(|entry| Some(entry.item.details.thread()?.state))
    }

    /// Returns what became of a thread's flagged lines, if they changed. A change beside them is
    /// returned only if it was accepted as evidence of a fix.
    pub fn line_change(&self) -> Option<&LineChange> {
        let pull = self.ticket.as_ref()?.pull.as_deref()?;
        match self
            .snapshot
            .line_history
            .get(&pull.history_key(self.thread()?))?
        {
            LineHistory::Changed(change)
                if change.extent != ChangeExtent::Beside
                    || self.entries.iter().any(|it| it.item.is_addressed()) =>
            {
                Some(change)
            }
            _ => None,
        }
    }

    /// Returns the changed lines as they stand at the head, if their place there is sure.
    pub fn changed_lines(&self) -> Option<&Excerpt> {
        self.line_change()?.now.as_ref()
    }

    /// The head commit, and the path that a thread's file has there.
    pub fn head_file(&self) -> Option<(&str, &str)> {
        let pull = self.ticket.as_ref()?.pull.as_deref()?;
        let path = match self.changed_lines() {
            Some(now) => &now.path,
            None => &self.thread()?.path,
        };
        Some((&pull.head_sha, path))
    }

    /// Returns the author of the thread or the feedback, or else of the issue or pull request.
    pub fn author(&self) -> Option<&Author> {
        match self.thread() {
            Some(thread) => Some(&thread.opening().author),
            None if let Some(feedback) = self.feedback() => Some(&feedback.author),
            None => self.ticket.as_ref().map(|ticket| &ticket.author),
        }
    }

    /// Works out the row's flags again. A row that was decided in this sitting is still shown, so
    /// that it does not vanish from under the cursor.
    pub(super) fn update_flags(&mut self, touched: &HashSet<String>) {
        self.is_outdated = self
            .entries
            .iter()
            .any(|entry| entry.state() == DecisionState::Changed);
        self.is_undecided = self.is_outdated
            || self.still_unseen().next().is_some()
            || self
                .entries
                .iter()
                .any(|entry| self.is_open_question(entry));
        let is_settled = |entry: &RowItem| {
            entry.stance != Stance::Pending
                && (entry.is_approved() || touched.contains(&entry.item.id))
        };
        self.is_decided =
            !self.is_undecided && (!self.seen.is_empty() || self.entries.iter().any(is_settled));
        // For an issue or pull request, the status decides whether new activity is news for the
        // operator.
        let is_news = self.is_new && !self.is_of_ticket();
        self.needs_attention = self.unseen().is_some()
            || self.entries.iter().any(|entry| match &entry.stance {
                Stance::Done => entry.awaits_push(),
                Stance::Pending if entry.item.urgency > Urgency::None || is_news => true,
                Stance::Approved(action) if !action.is_keep() => true,
                Stance::Outdated(_) => true,
                _ => touched.contains(&entry.item.id),
            });
    }
}

/// An item as it was when a dialog opened on it. A refresh behind the dialog must not change what
/// is decided.
#[derive(Clone)]
pub struct FrozenItem {
    pub id: String,
    pub basis: Basis,
    pub target: Target,
    pub offered: Option<Offered>,
    pub snapshot: Arc<Snapshot>,
    /// Whether the choice is for this very item, as in an edit, rather than for its whole row.
    pub is_meant_alone: bool,
    /// The actions that were approved on the item's row.
    pub staged: Vec<Action>,
    pub guessed_labels: Vec<String>,
}

impl FrozenItem {
    pub fn new(row: &SubjectRow, item: &Item) -> Self {
        Self {
            id: item.id.clone(),
            basis: item.basis.clone(),
            target: item.subject.target.clone(),
            offered: item.offered(),
            snapshot: row.snapshot.clone(),
            is_meant_alone: false,
            guessed_labels: row.guessed_labels().unwrap_or_default(),
            staged: row
                .staged()
                .flat_map(|(_, action)| action.parts().to_vec())
                .collect(),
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

impl RowItem {
    /// Returns the action that resolves the thread, with the operator's reply if they wrote one.
    pub fn resolving(&self) -> Action {
        match self.chosen() {
            Action::Reply { body, .. } if self.is_approved() => Action::Reply {
                body: body.clone(),
                resolve: true,
            },
            _ => Action::resolve(true),
        }
    }
}

impl SubjectRow {
    /// Returns the labels of one of the row's guesses. A guess that approve-all cannot take yet is
    /// preferred, as its labels most need to be allowed.
    pub fn guessed_labels(&self) -> Option<Vec<String>> {
        let guesses = self
            .entries
            .iter()
            .map(|it| &it.item)
            .filter(|it| it.is_label_guess());
        let item = guesses.min_by_key(|it| (it.batch, it.kind == Kind::Type))?;
        Some(item.action.given_labels().cloned().collect())
    }
}
