//! A snapshot's items, as this sitting shows them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::{Loader, shared};
use crate::auto::digest::has_marker;
use crate::domain::item::{Choice, Item, SavedDecision, Scope, SittingNotes, Stance, former_keys};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::Seen;
use crate::domain::ticket::Ticket;
use crate::engine::fronts::console::SEEN;
use crate::engine::fronts::console::SITTING_END;
use crate::scan::quotas::mark_quota_candidates;
use crate::scan::quotas::{decided_issues, issue_number, take_quotas};
use crate::scan::renewing::{ShownScan, changed_tickets};
use crate::scan::{Renewal, Scan};

const INBOX_SINCE: &str = "inbox since";
const SITTING_NOTES: &str = "sitting notes";

pub struct ConsoleScan {
    pub snapshot: Arc<Snapshot>,
    pub items: Vec<Item>,
    pub renewal: Renewal,
}

fn console_items(
    snapshot: &Snapshot,
    renewal: &Renewal,
    saved: &HashMap<String, SavedDecision>,
) -> Vec<Item> {
    let is_approved = |id: &str| {
        saved
            .get(id)
            .is_some_and(|it| matches!(it.choice, Choice::Approve { .. } | Choice::Lapsed { .. }))
    };
    let decided = decided_issues(saved, &snapshot.repo);
    let mut items = crate::scan::for_console(snapshot, renewal, &decided, is_approved);
    mark_quota_candidates(&mut items, snapshot);
    items
}

impl Loader<'_> {
    /// The saved decisions, once those on the items of earlier releases have been moved.
    fn decisions(&self, snapshot: &Snapshot) -> Result<HashMap<String, SavedDecision>> {
        let mut saved = self.store.decisions()?;
        // Before the first sync, it may not be known that the repository keeps records.
        let has_records = snapshot.settings.uses_taxonomy() || snapshot.repository.is_none();
        let changes = former_keys::moved_decisions(&saved, has_records);
        // If the store cannot be written, it is still read, and the decisions are moved at a later
        // scan.
        if !changes.is_empty() && self.store.decide(&changes).is_ok() {
            saved = self.store.decisions()?;
        }
        Ok(saved)
    }

    /// The items of a snapshot, as the operator's saved decisions leave them.
    pub fn decided_items(&self, snapshot: &Snapshot, scopes: &[Scope]) -> Result<Vec<Item>> {
        self.decided_items_by(crate::scan::scan, snapshot, scopes)
    }

    pub fn decided_items_by(
        &self,
        scan: Scan,
        snapshot: &Snapshot,
        scopes: &[Scope],
    ) -> Result<Vec<Item>> {
        let saved = self.decisions(snapshot)?;
        let mut items = scan(snapshot, scopes);
        // A scope that is asked for by name, and an unattended run, get all that there is.
        if scopes == Scope::all() && !self.options.is_unattended {
            mark_quota_candidates(&mut items, snapshot);
        }
        take_quotas(&mut items, &saved, snapshot);
        if scopes.contains(&Scope::Issues) {
            self.keep_first_screen(snapshot, &items)?;
        }
        for item in &mut items {
            Stance::of(item, saved.get(&item.id), snapshot.now).apply_to(item);
        }
        Ok(items)
    }

    /// Every row that the console shows, before any decision, except those that it can keep from
    /// `shown`.
    ///
    /// Only this function begins a sitting or uses up its quotas.
    pub fn for_console(&self, shown: &mut Option<ShownScan>) -> Result<ConsoleScan> {
        let mut snapshot = self.snapshot(&Scope::all())?;
        match shown {
            // A row must not leave the list because it has been looked at.
            Some(shown) => snapshot.seen = shown.snapshot.seen.clone(),
            None if snapshot.seen.since.is_none() => {
                _ = self
                    .store
                    .set_mark(INBOX_SINCE, &snapshot.sitting.news_since())
            }
            None => {}
        }
        let snapshot = Arc::new(snapshot);
        let saved = self.decisions(&snapshot)?;
        let decided = decided_issues(&saved, &snapshot.repo).into_iter();
        let renewal = shown
            .as_ref()
            .map_or(Renewal::Everything, |it| it.renewal(&snapshot, decided));
        let mut items = console_items(&snapshot, &renewal, &saved);
        let served = take_quotas(&mut items, &saved, &snapshot);
        let notes = SittingNotes {
            served,
            ..snapshot.sitting.clone()
        };
        if self.store.mark(SITTING_NOTES)?.as_ref() != Some(&notes) {
            // A failed write is ignored. Nothing can be decided without the store, but looking is
            // still useful.
            _ = self.store.set_mark(SITTING_NOTES, &notes);
        }
        self.keep_first_screen(&snapshot, &items)?;
        *shown = Some(ShownScan::after(
            shown.as_ref(),
            &renewal,
            snapshot.clone(),
            &items,
        ));
        Ok(ConsoleScan {
            snapshot,
            items,
            renewal,
        })
    }

    /// The rows of the issues that have changed in the cache since `shown`, and nothing else.
    /// `None` if there are none.
    pub fn changed_issues(&self, shown: &ShownScan) -> Result<Option<ConsoleScan>> {
        let before = &*shown.snapshot;
        let mut snapshot = Snapshot {
            tickets: shared::tickets(self.cache, &before.settings)?,
            ..before.clone()
        };
        let mut numbers = changed_tickets(before, &snapshot);
        // The digest is left out, because it is not a work item.
        let is_digest = |it: &Ticket| before.ticket(it.number).is_none() && has_marker(&it.body);
        numbers.retain(|&number| {
            let is_left_out = snapshot.ticket(number).is_some_and(is_digest);
            !is_left_out || snapshot.tickets.remove(&number).is_none()
        });
        if numbers.is_empty() {
            return Ok(None);
        }
        let saved = self.decisions(&snapshot)?;
        let renewal = Renewal::OnlyIssues(numbers);
        let mut items = console_items(&snapshot, &renewal, &saved);
        take_quotas(&mut items, &saved, &snapshot);
        Ok(Some(ConsoleScan {
            snapshot: Arc::new(snapshot),
            items,
            renewal,
        }))
    }

    pub(super) fn seen(&self) -> Result<Seen> {
        Ok(Seen {
            since: self.store.mark(INBOX_SINCE)?,
            by_ticket: self.store.mark(SEEN)?.unwrap_or_default(),
        })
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
