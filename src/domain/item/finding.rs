//! An item under construction. It starts as `keep`, so a rule that says nothing abstains.

use arcstr::ArcStr;
use jiff::Timestamp;

use super::{
    Basis, Case, Confidence, Decision, Details, Evidence, Facts, Item, ItemFields, Kind, Lead,
    Pane, Proposer, Quota, QuotaCandidate, Subject, Target, Urgency,
};
use crate::domain::action::Action;
use crate::domain::reading::Reading;
use crate::domain::snapshot::Snapshot;
use crate::domain::status::Unseen;
use crate::domain::ticket::{Gap, Ticket};
use std::sync::Arc;

pub struct Finding {
    item: ItemFields,
    /// Tells apart several items of one kind on one subject.
    name: String,
    /// Why nothing may be recommended for the subject, or nothing that posts.
    gaps: Vec<Gap>,
    locked: bool,
}

impl Finding {
    pub fn new(
        kind: Kind,
        target: Target,
        title: impl Into<ArcStr>,
        reason: impl Into<String>,
    ) -> Self {
        let item = ItemFields {
            id: String::new(),
            pane: Pane::of(kind, &target),
            kind,
            subject: Subject {
                target,
                repo: ArcStr::new(),
                title: title.into(),
                url: None,
            },
            action: Action::Keep,
            confidence: Confidence::High,
            reason: reason.into(),
            evidence: Vec::new(),
            details: Details::default(),
            batch: false,
            decision: Decision::Pending,
            basis: Basis::default(),
            urgency: Urgency::None,
            note: None,
            active_at: None,
            recommended: None,
            recommended_text: None,
            source: Proposer::Rules,
            reading: None,
            alternatives: Box::default(),
            model: false,
            status: None,
            candidate: None,
            unseen: None,
            lead: None,
        };
        Self {
            item,
            name: kind.to_string(),
            gaps: Vec::new(),
            locked: false,
        }
    }

    pub fn on_ticket(kind: Kind, ticket: &Ticket, reason: impl Into<String>) -> Self {
        Self::new(kind, Target::of_ticket(ticket), &ticket.title, reason)
            .within(ticket, ticket.url.clone())
            .active_at(ticket.last_activity().at)
    }

    pub fn on_file(
        kind: Kind,
        target: Target,
        title: &str,
        reason: impl Into<String>,
        snapshot: &Snapshot,
    ) -> Self {
        let mut finding = Self::new(kind, target, title, reason);
        finding.item.active_at = snapshot
            .tree
            .changed_at
            .get(&finding.item.subject.target.name())
            .copied();
        finding
    }

    /// One row for all that is wrong with a file, by line; `None` if nothing is.
    pub fn malformed(
        kind: Kind,
        target: Target,
        path: &str,
        problems: &[(usize, String)],
    ) -> Option<Self> {
        let mut described = problems
            .iter()
            .map(|(line, problem)| format!("{path}:{line}: {problem}."));
        let finding = Self::new(kind, target, "Cannot be read as it is", described.next()?)
            .case(Case::Malformed)
            .facts(Facts::Malformed {
                line: problems[0].0,
            });
        Some(
            finding
                .evidence(described.map(Evidence::new))
                .flag("malformed", Urgency::Medium),
        )
    }

    /// Adds `key` to the item's id, to tell apart items of one kind on one subject.
    pub fn keyed(mut self, key: &str) -> Self {
        self.name = format!("{}/{key}", self.name);
        self
    }

    /// Takes the gaps and lock state from the ticket that the subject is, or belongs to.
    pub fn within(mut self, ticket: &Ticket, url: ArcStr) -> Self {
        self.gaps.clone_from(&ticket.gaps);
        self.locked = ticket.locked;
        self.item.subject.url = Some(url);
        self
    }

    /// Sets the case, which replaces the kind at the end of the item's id. A status item keeps one
    /// id whatever its case.
    pub fn case(mut self, case: Case) -> Self {
        if self.item.kind != Kind::Status {
            self.name = <&str>::from(case).to_owned();
        }
        self.item.details.case = Some(case);
        self
    }

    pub fn by_model(mut self, model: bool) -> Self {
        self.item.model = model;
        self.item.source = if model {
            Proposer::Model
        } else {
            Proposer::Rules
        };
        self
    }

    pub fn by_agent(mut self, name: &str) -> Self {
        self.item.source = Proposer::Agent(name.into());
        self.facts(Facts::Proposal {
            by: name.to_owned(),
        })
    }

    /// Shows the reading's summary and grounds, whatever becomes of its step.
    pub fn with_reading(mut self, reading: &Arc<Reading>) -> Self {
        let summary = Some(reading.summary.as_str()).filter(|it| !it.is_empty());
        self.item.details.summary = summary.map(Into::into);
        self.item.reading = Some(reading.clone());
        self.evidence(reading.grounds.clone())
    }

    /// Pre-fills a model's step. The reason that the rules gave becomes evidence.
    pub fn taken_from(mut self, reading: &Reading, action: Action) -> Self {
        let of_rules = std::mem::replace(&mut self.item.reason, reading.summary.clone());
        let urgency = self.item.urgency.max(Urgency::Low);
        self.item
            .evidence
            .sort_by_key(|it| !reading.grounds.contains(it));
        self.evidence([Evidence::new(of_rules)])
            .propose(action, urgency)
            .batch(false)
            .confidence(reading.confidence)
            .by_model(true)
    }

    /// Shows and offers a step without pre-filling it.
    pub fn alternative(mut self, by: Proposer, action: Action) -> Self {
        let mut all = std::mem::take(&mut self.item.alternatives).into_vec();
        all.push((by, action));
        self.item.alternatives = all.into();
        self
    }

    /// The item as it stands so far.
    pub fn so_far(&self) -> &ItemFields {
        &self.item
    }

    pub fn active_at(mut self, at: Timestamp) -> Self {
        self.item.active_at = Some(at);
        self
    }

    pub fn confidence(mut self, confidence: Confidence) -> Self {
        self.item.confidence = confidence;
        self
    }

    pub fn evidence(mut self, evidence: impl IntoIterator<Item = Evidence>) -> Self {
        self.item.evidence.extend(evidence);
        self
    }

    pub fn facts(mut self, facts: Facts) -> Self {
        self.item.details.facts = facts;
        self
    }

    /// Pre-fills an action that needs its own approval.
    pub fn propose(mut self, action: Action, urgency: Urgency) -> Self {
        self.item.action = action;
        self.item.urgency = urgency;
        self
    }

    pub fn action(&self) -> &Action {
        &self.item.action
    }

    pub fn step(mut self, step: super::NextStep) -> Self {
        self.item.details.step = Some(step);
        self
    }

    /// Pre-fills an action that approve-all takes, unless confidence is low.
    pub fn recommend(self, action: Action, urgency: Urgency) -> Self {
        self.propose(action, urgency).batch(true)
    }

    pub fn batch(mut self, batch: bool) -> Self {
        self.item.batch = batch;
        self
    }

    /// Takes the pre-filled action back, and says why.
    pub fn withdraw(mut self, note: &str, why: &str) -> Self {
        let action = std::mem::replace(&mut self.item.action, Action::Keep);
        self.item.note = Some(note.into());
        self.evidence([Evidence::new(format!(
            "Not pre-filled ({}): {why}",
            action.summary()
        ))])
    }

    /// Takes back a close that would rest on a workflow which could not be read in full.
    pub fn unless_in_doubt(self, doubt: Option<&str>) -> Self {
        match doubt {
            Some(doubt) if self.item.action.ends_subject() => {
                self.withdraw("stale", doubt).flag("stale", Urgency::Info)
            }
            _ => self,
        }
    }

    /// Whether its subject is stale, and no rule says what to do about that.
    pub fn asks_for_judgment(&self) -> bool {
        self.item.details.asks_for_judgment()
    }

    /// Changes nothing, and says in a word or two what the row is waiting for.
    pub fn flag(mut self, note: &str, urgency: Urgency) -> Self {
        self.item.note = Some(note.into());
        self.item.urgency = urgency;
        self
    }

    pub fn candidate(mut self, quota: Quota, priority: i64) -> Self {
        self.item.candidate = Some(QuotaCandidate { quota, priority });
        self
    }

    /// Records what the operator has not seen. On a row with no urgency, that becomes the note.
    pub fn unseen(mut self, unseen: Option<Unseen>) -> Self {
        self.item.details.unseen = Some(unseen.as_ref().map_or(0, |it| it.things.len() as u32));
        if let Some(unseen) = unseen
            .as_ref()
            .filter(|_| self.item.urgency == Urgency::None)
        {
            self.item.note = Some(unseen.summary().into());
        }
        self.item.unseen = unseen.map(Box::new);
        self
    }

    pub fn lead(mut self, lead: Lead) -> Self {
        self.item.lead = Some(Box::new(lead));
        self
    }

    pub fn target(&self) -> &Target {
        &self.item.subject.target
    }

    pub fn finish(self, snapshot: &Snapshot) -> Item {
        let basis = Basis::of(self.target(), snapshot);
        self.finish_on(basis, snapshot)
    }

    /// Finishes the item with a basis that the caller has already computed.
    pub fn finish_on(self, basis: Basis, snapshot: &Snapshot) -> Item {
        let action = self.action();
        let gap = self.gaps.iter().find(|gap| gap.undermines(action));
        let Self { mut item, name, .. } = match gap.map(ToString::to_string) {
            _ if action.is_keep() => self,
            Some(gap) => self.withdraw("read in part", &gap),
            None if self.locked && action.posts() => {
                self.withdraw("locked", "its conversation is locked")
            }
            None => self,
        };
        item.details.step.take_if(|_| item.action.is_keep());
        item.batch &= !item.action.is_keep() && item.confidence > Confidence::Low;
        item.id = [&snapshot.repo, &*item.subject.target.key(), ":", &name].concat();
        item.recommended = (!item.action.is_keep()).then(|| item.action.summary().into());
        item.recommended_text = item.action.text_digest().map(Into::into);
        if item.action.is_keep() && item.source == Proposer::Model {
            item.source = Proposer::Rules;
        }
        item.subject.repo = snapshot.repo.clone();
        item.basis = basis;
        // A copy has no spare room. The allocator would keep that of a text that was only shrunk.
        item.reason = item.reason.as_str().into();
        item.evidence = item.evidence.as_slice().into();
        item.into()
    }
}
