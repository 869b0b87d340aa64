//! What the pull request queue looks up. Each answer is kept until it can have changed, so an idle
//! sync asks nothing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxBuildHasher;

use super::CacheSync;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Check, CheckNotes, CheckOutcome, Pull, Requestable, Ticket};
use crate::engine::load::facts::{PastPulls, ReviewersFrom, TrialMerges};
use crate::github;
use crate::learn::Reviewers;

/// At most this many pull requests are looked into, as each costs up to four requests. The checks
/// of the others are still known.
const MOST_LOOKED_INTO: usize = 20;
const ANSWER_LIFETIME: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Fails only on a rate or budget limit. Any other error becomes an inner `Err`, since a refusal is
/// an answer too.
fn unless_limited<T>(outcome: github::Result<T>) -> Result<Result<T, String>> {
    match outcome {
        Err(error) if error.is_limit() => Err(error.into()),
        other => Ok(other.map_err(|error| error.to_string())),
    }
}

impl CacheSync<'_> {
    pub(super) async fn check_notes(&self, tickets: &[&Ticket]) -> Result<()> {
        let mut pulls: Vec<(&Ticket, &Pull)> = tickets
            .iter()
            .copied()
            .filter_map(|ticket| Some((ticket, ticket.pull.as_deref()?)))
            .filter(|(_, pull)| {
                pull.checks
                    .iter()
                    .flatten()
                    .any(|it| it.outcome != CheckOutcome::Passed)
            })
            .collect();
        pulls.sort_by_key(|(ticket, _)| Reverse(ticket.updated_at));
        pulls.truncate(MOST_LOOKED_INTO);
        let mut before = self.cache.get::<CheckNotes>()?;
        let mut notes = CheckNotes::default();
        let mut has_news = false;
        for (ticket, pull) in &pulls {
            let head = &pull.head_sha;
            self.mark_timed_out_jobs(ticket, pull, &before, &mut notes)
                .await?;
            let required = match before.required.remove(head) {
                Some(known) => known,
                None => unless_limited(self.client.required_checks(ticket.number).await)?
                    .unwrap_or_default(),
            };
            let failed = pull
                .checks
                .iter()
                .flatten()
                .filter(|check| check.has_failed() && check.job.is_some());
            let first = failed.min_by_key(|check| !required.contains(&check.name));
            if let Some(job) = first.and_then(|check| check.job) {
                has_news |= !before.logs.contains_key(&job.id);
                let log = match before.logs.remove(&job.id) {
                    Some(known) => known,
                    None => unless_limited(self.client.end_of_log(job.id).await)?,
                };
                notes.logs.insert(job.id, log);
            }
            notes.required.insert(head.clone(), required);
        }

        let failing = pulls
            .iter()
            .filter(|(_, pull)| pull.checks.iter().flatten().any(Check::has_failed));
        let bases: BTreeSet<&String> = failing
            .filter_map(|(_, pull)| pull.base_sha.as_ref())
            .collect();
        notes.failing_on_base = before.failing_on_base;
        notes.failing_on_base.retain(|base, (_, have_ended)| {
            bases.contains(base) && (*have_ended || (!has_news && before.broken_by_base.is_empty()))
        });
        let unknown = bases
            .into_iter()
            .filter(|base| !notes.failing_on_base.contains_key(*base));
        let unknown: Vec<String> = unknown.cloned().collect();
        let answers =
            unless_limited(self.client.checks_of_commits(&unknown).await)?.unwrap_or_default();
        for (base, checks) in unknown.into_iter().zip(answers) {
            let have_ended =
                !checks.is_empty() && checks.iter().all(|it| it.outcome != CheckOutcome::Pending);
            let failed = checks
                .into_iter()
                .filter(Check::has_failed)
                .map(|it| it.name);
            notes
                .failing_on_base
                .insert(base, (failed.collect(), have_ended));
        }
        for (_, pull) in &pulls {
            let on_base = pull
                .base_sha
                .as_ref()
                .and_then(|it| notes.failing_on_base.get(it));
            let fails_on_base =
                |check: &Check| on_base.is_some_and(|(names, _)| names.contains(&check.name));
            let mut failed = pull
                .checks
                .iter()
                .flatten()
                .filter(|it| it.has_failed())
                .peekable();
            if failed.peek().is_some()
                && (before.broken_by_base.contains(&pull.head_sha) || failed.all(fails_on_base))
            {
                notes.broken_by_base.insert(pull.head_sha.clone());
            }
        }
        self.cache.put(&notes)
    }

    /// Marks the jobs that reached their time limit. They have failed, though GitHub calls them
    /// cancelled.
    async fn mark_timed_out_jobs(
        &self,
        ticket: &Ticket,
        pull: &Pull,
        before: &CheckNotes,
        notes: &mut CheckNotes,
    ) -> Result<()> {
        let cancelled = Vec::from_iter(
            pull.checks_with(CheckOutcome::Cancelled)
                .filter_map(|it| Some(it.job?.id)),
        );
        let mut timed_out = cancelled.clone();
        if cancelled
            .iter()
            .all(|job| before.timed_out.contains_key(job))
        {
            timed_out.retain(|job| before.timed_out[job]);
        } else {
            timed_out = unless_limited(self.client.timed_out_jobs(ticket.number).await)?
                .unwrap_or_default();
        }
        notes
            .timed_out
            .extend(cancelled.iter().map(|job| (*job, timed_out.contains(job))));
        if timed_out.is_empty() {
            return Ok(());
        }
        let mut pull = pull.clone();
        for check in pull.checks.iter_mut().flatten() {
            if check.job.is_some_and(|job| timed_out.contains(&job.id)) {
                check.outcome = CheckOutcome::TimedOut;
            }
        }
        self.cache
            .update(&[super::pulls::with_pull(ticket, pull)], &[])
    }

    /// Asks git whether a pull request conflicts, where GitHub has not said and the clone has both
    /// sides.
    pub(super) fn trial_merges(&self, tickets: &[&Ticket]) -> Result<()> {
        let Some(git) = &self.workspace.git else {
            return Ok(());
        };
        let pulls = tickets.iter().flat_map(|ticket| &ticket.pull);
        let mut unknown: BTreeMap<String, (&str, &str)> = pulls
            .filter(|pull| pull.conflicts.is_none())
            .filter_map(|pull| {
                Some((
                    pull.heads_key()?,
                    (pull.base_sha.as_deref()?, pull.head_sha.as_str()),
                ))
            })
            .collect();
        let mut known = self.cache.get::<TrialMerges>()?;
        known
            .by_heads
            .retain(|key, _| unknown.remove(key).is_some());
        let answers = git.conflicts(&Vec::from_iter(unknown.values().copied()));
        let found = unknown.into_keys().zip(answers);
        known
            .by_heads
            .extend(found.filter_map(|(key, conflicts)| Some((key, conflicts?))));
        self.cache.put(&known)
    }

    /// Asks GitHub whose review can be requested. Old answers are renewed only along with a
    /// question that has to be asked anyway, or once pull requests have ended.
    pub(super) async fn requestable(
        &self,
        snapshot: &Snapshot,
        has_new_history: bool,
    ) -> Result<()> {
        let sources = self.sources_of_reviewers(snapshot)?;
        let is_settled = !has_new_history && self.cache.get::<ReviewersFrom>()?.sources == sources;
        if is_settled || snapshot.open_pulls().next().is_none() {
            return Ok(());
        }
        self.ask_about_reviewers(snapshot, has_new_history).await?;
        self.cache.put(&ReviewersFrom { sources })
    }

    /// A fingerprint of everything that decides whom to ask about. It is far cheaper than working
    /// out those people.
    fn sources_of_reviewers(&self, snapshot: &Snapshot) -> Result<u64> {
        let readings = snapshot.open_pulls().map(|it| (it.number, it.read_at));
        Ok(FxBuildHasher.hash_one((
            Vec::from_iter(readings),
            Vec::from_iter(snapshot.code_owners.everyone()),
            &snapshot.settings.issues.bots,
            self.cache.checksum::<PastPulls>()?,
            snapshot.days_since(Timestamp::UNIX_EPOCH),
        )))
    }

    async fn ask_about_reviewers(&self, snapshot: &Snapshot, has_new_history: bool) -> Result<()> {
        let mut known = self.cache.get::<Requestable>()?;
        let mut logins = Reviewers::worth_asking_about(snapshot);
        if !has_new_history && logins.iter().all(|it| known.includes(it).is_some()) {
            return Ok(());
        }
        let now = self.repository.read_at;
        known
            .answers
            .retain(|_, (_, asked)| now.duration_since(*asked).abs() < ANSWER_LIFETIME);
        logins.retain(|login| known.includes(login).is_none());
        let answers = self.client.can_be_requested(&logins).await?;
        for (login, answer) in logins.into_iter().zip(answers) {
            known.answers.insert(login.to_lowercase(), (answer, now));
        }
        self.cache.put(&known)
    }
}
