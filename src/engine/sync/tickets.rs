//! Keeping issues and pull requests, with a record of those that GitHub would not give.

use std::collections::BTreeSet;

use anyhow::Result;

use super::CacheSync;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Comment, Gap, Ticket};
use crate::engine::load::facts::{LostTickets, Missing, WantedAs};
use crate::github::TicketsRead;

/// This many tickets are stored together, so that a sync that stops loses no more than that.
const AT_ONCE: usize = 25;

impl CacheSync<'_> {
    pub(super) fn keep(&self, read: &mut TicketsRead, wanted_as: WantedAs) -> Result<()> {
        let mut lost = self.cache.get::<LostTickets>()?;
        let had_lost_any = !lost.by_number.is_empty();
        for ticket in &mut read.found {
            lost.by_number.remove(&ticket.number);
            if let Some(cached) = self.cache.ticket(ticket.number)? {
                self.keep_own_new_comments(ticket, &cached);
                keep_what_is_known_of_head(ticket, &cached);
            }
        }
        lost.by_number.retain(|it, _| !read.absent.contains(it));
        let mut outdated = Vec::new();
        for (&number, gap) in &read.lost {
            let entry = lost.by_number.entry(number);
            entry.or_insert((wanted_as, gap.clone())).1 = gap.clone();
            outdated.extend(self.cache.ticket(number)?.map(|cached| Ticket {
                gaps: vec![gap.clone()],
                ..Ticket::clone(&cached)
            }));
        }
        self.cache.update(&read.found, &read.absent)?;
        if had_lost_any || !read.lost.is_empty() {
            self.cache.update(&outdated, &[])?;
            self.cache.put(&lost)?;
        }
        Ok(())
    }

    /// Keeps the viewer's newest cached comments. A run has just read them by id, and the listings
    /// may not have caught up.
    fn keep_own_new_comments(&self, fresh: &mut Ticket, cached: &Ticket) {
        let shown_by = fresh.read_at - self.read_lag;
        let carry_over = |fresh: &mut Vec<Comment>, cached: &[Comment]| {
            for comment in cached {
                let is_own_and_new = comment.author.is_viewer && comment.created_at > shown_by;
                if is_own_and_new && fresh.iter().all(|other| other.id != comment.id) {
                    fresh.push(comment.clone());
                }
            }
        };
        carry_over(&mut fresh.comments, &cached.comments);
        for thread in cached.threads() {
            if let Some(same) = fresh.thread_mut(&thread.id) {
                carry_over(&mut same.comments, &thread.comments);
            }
        }
    }

    /// Reads tickets by number into the cache. Those that are gone are dropped, and their numbers
    /// returned.
    pub async fn fetch(&self, numbers: &[u64], wanted_as: WantedAs) -> Result<Vec<u64>> {
        let mut absent = Vec::new();
        let at_once = match wanted_as {
            WantedAs::Pull => AT_ONCE,
            WantedAs::Issue | WantedAs::Background => 4 * AT_ONCE,
        };
        // Long pull requests need another query, so they are grouped together.
        let mut numbers = numbers.to_vec();
        numbers.sort_by_key(|it| self.client.is_long_pull(*it));
        for some in numbers.chunks(at_once) {
            let mut read = self.client.tickets(some, &self.repository.viewer).await?;
            self.keep(&mut read, wanted_as)?;
            absent.extend(read.absent);
        }
        Ok(absent)
    }

    /// Reads the tickets that the cache lacks. A missing number below the highest known one is
    /// remembered, and not asked for again.
    pub(super) async fn fetch_unknown(
        &self,
        numbers: impl Iterator<Item = u64>,
        snapshot: &Snapshot,
    ) -> Result<()> {
        let mut missing = self.cache.get::<Missing>()?;
        let unknown: BTreeSet<u64> = numbers
            .filter(|it| snapshot.ticket(*it).is_none() && !missing.numbers.contains(it))
            .collect();
        if unknown.is_empty() {
            return Ok(());
        }
        let absent = self
            .fetch(&Vec::from_iter(unknown), WantedAs::Background)
            .await?;
        let highest = snapshot.tickets.keys().next_back().unwrap_or(&0);
        missing
            .numbers
            .extend(absent.iter().filter(|number| *number < highest));
        self.cache.put(&missing)
    }

    pub(super) fn lost(&self, wanted_as: WantedAs) -> Result<Vec<u64>> {
        let all = self.cache.get::<LostTickets>()?.by_number.into_iter();
        let of_kind = all.filter(|(_, (kind, _))| *kind == wanted_as);
        Ok(of_kind.map(|(number, _)| number).collect())
    }

    /// Asks again for what earlier syncs did not get. What GitHub counts and does not show is left
    /// alone.
    pub(super) async fn mend_gaps(&self, wanted_as: WantedAs) -> Result<()> {
        let mut failed = BTreeSet::from_iter(self.lost(wanted_as)?);
        let mut refused = Vec::new();
        for ticket in self.cache.tickets()?.values() {
            if WantedAs::of(ticket) != wanted_as {
                continue;
            }
            if ticket.gaps.iter().any(Gap::may_pass) {
                failed.insert(ticket.number);
            } else if ticket.gaps.iter().any(Gap::is_refusal) {
                refused.push(ticket.clone());
            }
        }
        self.fetch(&Vec::from_iter(failed), wanted_as).await?;

        // Reading one refused ticket again shows whether the token has been given more rights.
        let Some(tried) = refused.pop() else {
            return Ok(());
        };
        self.fetch(&[tried.number], wanted_as).await?;
        let now = self.cache.ticket(tried.number)?;
        if now.is_some_and(|now| now.gaps.len() < tried.gaps.len()) {
            let numbers = Vec::from_iter(refused.iter().map(|ticket| ticket.number));
            self.fetch(&numbers, wanted_as).await?;
        }
        Ok(())
    }
}

/// Keeps the cached held runs and conflicts while the head and base are the same. Held runs are
/// read later in the sync, and GitHub forgets conflicts for a while whenever the base moves.
fn keep_what_is_known_of_head(fresh: &mut Ticket, cached: &Ticket) {
    let both = fresh.pull.as_deref_mut().zip(cached.pull.as_deref());
    if let Some((fresh, cached)) =
        both.filter(|(a, b)| (&a.head_sha, &a.base) == (&b.head_sha, &b.base))
    {
        fresh.held_runs.clone_from(&cached.held_runs);
        if fresh.conflicts.is_none() {
            (fresh.conflicts, fresh.gate) = (cached.conflicts, cached.gate);
        }
    }
}
