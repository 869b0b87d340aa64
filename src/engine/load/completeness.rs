//! What the cache lacks, in words. A gap that could hide an item leaves its scope unread, and any
//! other is a warning.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::Loader;
use crate::domain::item::Scope;
use crate::domain::markers;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Gap, GapPart, Ticket, describe_gap};
use crate::engine::load::facts::{
    Claims, ClosedIssues, IssueProgress, LostTickets, MergedPulls, PullProgress, Shortfall,
    WantedAs, Writers,
};
use crate::text::count;

pub const PARTIAL_HISTORY: &str =
    "History has been read only in part, so fewer recommendations rest on it.";

/// How completely the cache holds one kind of ticket.
struct Holding {
    synced_at: Option<Timestamp>,
    /// Why some of the tickets cannot be judged.
    holes: Vec<String>,
    /// What is missing from the tickets that can be judged.
    warnings: Vec<String>,
}

impl Holding {
    fn of(kind: WantedAs, with_gaps: &[&Ticket], lost: &LostTickets) -> Self {
        let mut by_gap: BTreeMap<&Gap, BTreeSet<u64>> = BTreeMap::new();
        for ticket in with_gaps {
            for gap in ticket.gaps.iter().filter(|_| WantedAs::of(ticket) == kind) {
                by_gap.entry(gap).or_default().insert(ticket.number);
            }
        }
        for (number, (_, gap)) in lost.by_number.iter().filter(|(_, it)| it.0 == kind) {
            by_gap.entry(gap).or_default().insert(*number);
        }
        let described = |is_essential: bool| {
            let all = by_gap.iter();
            all.filter(|(gap, _)| (gap.part == GapPart::Essential) == is_essential)
                .map(|(gap, numbers)| format!("{}.", describe_gap(gap, numbers)))
                .collect()
        };
        Self {
            synced_at: None,
            holes: described(true),
            warnings: described(false),
        }
    }

    fn listed(mut self, noun: &str, shortfall: Shortfall, synced_at: Option<Timestamp>) -> Self {
        let failure = shortfall.failure;
        self.holes
            .extend(failure.map(|gap| format!("Among the {noun}s, {gap}.")));
        if shortfall.unlisted > 0 {
            self.warnings.push(format!(
                "GitHub counts {} that it does not list, as it does with spam.",
                count(shortfall.unlisted, &format!("open {noun}"))
            ));
        }
        Self { synced_at, ..self }
    }
}

impl Loader<'_> {
    pub(super) fn load_completeness(
        &self,
        snapshot: &mut Snapshot,
        scopes: &[Scope],
    ) -> Result<()> {
        let cache = self.cache;
        let lost = cache.get::<LostTickets>()?;
        let tickets = snapshot.tickets.values().map(Arc::as_ref);
        let with_gaps = Vec::from_iter(tickets.filter(|it| !it.gaps.is_empty()));
        let IssueProgress {
            shortfall,
            synced_at,
            ..
        } = cache.get()?;
        let issues =
            Holding::of(WantedAs::Issue, &with_gaps, &lost).listed("issue", shortfall, synced_at);
        let PullProgress {
            shortfall,
            synced_at,
            ..
        } = cache.get()?;
        let pulls = Holding::of(WantedAs::Pull, &with_gaps, &lost).listed(
            "pull request",
            shortfall,
            synced_at,
        );
        let Claims { refs, synced_at } = cache.get()?;
        snapshot.refs = synced_at.map(|_| refs);
        let claims = Holding {
            synced_at,
            holes: Vec::new(),
            warnings: Vec::new(),
        };

        let closed = cache.get::<ClosedIssues>()?;
        let mut holes_in_history = Holding::of(WantedAs::Background, &with_gaps, &lost).holes;
        let failure = closed.failure.as_ref();
        holes_in_history.extend(failure.map(|gap| format!("Among the closed issues, {gap}.")));
        let has_issues = snapshot.repository.as_ref().is_none_or(|it| it.has_issues);
        snapshot.has_all_records |= has_issues
            && issues.synced_at.is_some()
            && issues.holes.is_empty()
            && closed.reach(ClosedIssues::FOR_DOCUMENTS)
            && holes_in_history.is_empty();

        let mut warnings = BTreeSet::new();
        let lacks_merges = cache.get::<MergedPulls>()?.watermark.is_none()
            && snapshot
                .repository
                .as_ref()
                .is_some_and(|it| it.ended_pulls > 0 && it.open_issues > 0);
        let lacks_history =
            lacks_merges || !closed.reach(snapshot.settings.issues.history as usize);
        // This warning is for offline use only, because a sync reports it itself, with its cause.
        if lacks_history
            && self.options.offline
            && issues.synced_at.is_some()
            && scopes.contains(&Scope::Issues)
        {
            warnings.insert(PARTIAL_HISTORY.to_owned());
        }
        let mut times = Vec::new();
        let backend = snapshot.backend();
        for &scope in scopes.iter().filter(|scope| scope.needs_github(backend)) {
            let parts = match scope {
                Scope::Issues => vec![&issues],
                Scope::Threads | Scope::Pulls => vec![&pulls],
                Scope::Claims => vec![&issues, &pulls, &claims],
                _ => vec![&issues, &pulls],
            };
            let synced_at = parts.iter().map(|part| part.synced_at).min().flatten();
            let holes = Vec::from_iter(parts.iter().flat_map(|part| part.holes.clone()));
            if synced_at.is_none() {
                let why = "It has not been synced from GitHub yet; run `tidewatch sync`.";
                snapshot.unread.insert(scope, why.to_owned());
            } else if !holes.is_empty() {
                let why = format!("{} Each sync asks again.", holes.join(" "));
                snapshot.unread.insert(scope, why);
            }
            times.push(synced_at);
            warnings.extend(parts.iter().flat_map(|part| part.warnings.clone()));
            if !scope.is_of_pulls_alone() {
                warnings.extend(holes_in_history.clone());
            }
            if !scope.is_of_pulls_alone() && !has_issues {
                warnings.insert(format!("Issues are switched off in {}.", snapshot.repo));
            }
        }
        snapshot.synced_at = times.into_iter().min().flatten();
        snapshot.warnings.extend(warnings);
        if pulls.synced_at.is_none()
            && scopes.contains(&Scope::Git)
            && self.workspace.git.is_some()
            && self.options.offline
        {
            snapshot.warnings.push(
                "Pull requests have never been synced, so branches are judged by git alone."
                    .to_owned(),
            );
        }
        Ok(())
    }

    /// Whether a sync at or after `since`, by this machine's clock, has ruled out that an open
    /// issue is an overlooked digest.
    pub fn has_looked_for_digest(&self, since: Timestamp) -> Result<bool> {
        let progress = self.cache.get::<IssueProgress>()?;
        let writers = self.cache.get::<Writers>()?;
        let lost = self.cache.get::<LostTickets>()?.by_number;
        let is_in_doubt = |issue: &Ticket| {
            let is_unasked = |login| !writers.answers.contains_key(login);
            let is_unproven =
                issue.body.contains(markers::DIGEST) && issue.unproven_markers().any(is_unasked);
            WantedAs::of(issue) == WantedAs::Issue && (issue.is_partial() || is_unproven)
        };
        Ok(progress.synced_at.is_some_and(|at| at >= since)
            && progress.shortfall.failure.is_none()
            && lost.values().all(|(kind, _)| *kind != WantedAs::Issue)
            && !self.cache.tickets()?.values().any(|it| is_in_doubt(it)))
    }
}
