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

/// An item as a key that stands for its id, which then needs no copy.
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
    /// What the operator last approved, even if the subject has changed since; else the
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

    /// Its suggestion was committed in the clone, and the pull request has not changed since.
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
    /// Those with an action first, then the most pressing.
    pub entries: Vec<RowItem>,
    pub snapshot: Arc<Snapshot>,
    pub ticket: Option<Arc<Ticket>>,
    /// What the filter's words are looked for in, in lower case.
    pub words: String,
    pub active_at: Option<Timestamp>,
    /// Active since the last sitting.
    pub is_new: bool,
    pub need: Need,
    pub needs_attention: bool,
    /// It counts among the decisions left.
    pub is_undecided: bool,
    /// It had something to decide, and has no more.
    pub is_decided: bool,
    pub is_outdated: bool,
    /// Those of its unseen things that have been on the screen or dismissed since the console
    /// opened.
    pub(super) seen: Vec<NoveltyKey>,
    /// Where it stood in the list before the last load, so that it keeps its place among the
    /// others.
    pub held_place: u32,
}

impl SubjectRow {
    /// From all the items of one subject, with nothing decided.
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
                // On an issue, what is said to people goes before its labels.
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
            words: format!("{}\n{}\n{opening}", item.subject.title, target.name()).to_lowercase(),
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

    /// Its place among the rows. Those that are equal in this come from one scan, and stay as it
    /// left them.
    pub(super) fn place(&self) -> impl Ord + use<> {
        let target = &self.subject().target;
        let number = target.number();
        let own = self.entries.iter().map(|entry| &entry.item);
        let as_issue = matches!(target, Target::Issue { .. }).then(|| {
            let most_pressing = own.map(|item| (Reverse(item.urgency), item.action.is_keep()));
            (most_pressing.min(), Reverse(number))
        });
        let as_thread = (self.pane == Pane::Threads && number.is_some()).then(|| {
            // Feedback outside a thread is scanned again while the threads are kept.
            let is_thread = matches!(target, Target::Thread { .. });
            (
                number != self.snapshot.current_pull,
                Reverse(number),
                is_thread,
            )
        });
        (self.pane, as_issue, as_thread)
    }

    /// Whether it is an issue's or a pull request's, on which actions add up.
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

    /// What is not on GitHub is the operator's own.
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

    /// The agent whose proposal it has.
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

    /// The items for which something is approved, with that.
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
        // A label that the operator adds is held by the status, and answers nothing that the status
        // asks.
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

    /// The number of the pull request that it is, or is a thread of.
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

    /// What became of a thread's flagged lines, if they changed. What changed beside them counts
    /// only as evidence.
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

    /// Their place at the head, if that is sure.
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

    /// Of the thread or the feedback, or else of the issue or pull request.
    pub fn author(&self) -> Option<&Author> {
        match self.thread() {
            Some(thread) => Some(&thread.opening().author),
            None if let Some(feedback) = self.feedback() => Some(&feedback.author),
            None => self.ticket.as_ref().map(|ticket| &ticket.author),
        }
    }

    /// Works out its flags again. A row decided in this sitting is still shown: it must not vanish
    /// from under the cursor.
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
        // A status says whether its news is for the operator.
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
    /// The choice is for this very item, as in an edit, and not for its row.
    pub is_meant_alone: bool,
    /// What was approved on its row.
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
    /// Resolves its thread, with the reply that the operator has written, if there is one.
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
    /// The labels of its guess that is most in need of being allowed.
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
