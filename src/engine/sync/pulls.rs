//! Open pull requests. Checks and resolved threads do not move `updatedAt`, so every one is glanced
//! at each time.

use anyhow::Result;
use jiff::Timestamp;

use super::{CacheSync, OVERLAP};
use crate::domain::ticket::MergeGate;
use crate::domain::ticket::{HeadSighting, HeadSightings, Pull, Ticket};
use crate::engine::load::facts::{PullProgress, Shortfall, WantedAs};
use crate::github::OpenNumbers;
use crate::github::Pulse;
use crate::store::Tickets;

/// What one full pass over the listing has found.
#[derive(Default)]
struct Round {
    open: OpenNumbers,
    has_lost_any: bool,
    /// The pull requests for which GitHub is working out again whether they can be merged.
    undecided: Vec<u64>,
}

impl CacheSync<'_> {
    fn cached_pulls(&self) -> Result<Tickets> {
        self.cache
            .tickets_where(|ticket| WantedAs::of(ticket) == WantedAs::Pull)
    }

    pub async fn pulls(&self) -> Result<()> {
        self.client
            .note_pull_numbers(self.cached_pulls()?.into_keys());
        self.mend_gaps(WantedAs::Pull).await?;
        let Round {
            mut open,
            has_lost_any,
            undecided,
        } = self.read_listing_from_cursor().await?;
        if has_lost_any {
            let read = std::mem::replace(&mut open, self.client.open_pull_numbers().await?);
            self.fetch(
                &Vec::from_iter(&open.numbers - &read.numbers),
                WantedAs::Pull,
            )
            .await?;
        }
        let mut unlisted = Vec::from_iter(self.cached_pulls()?.into_keys());
        unlisted.retain(|number| !open.numbers.contains(number));
        if open.unlisted > 0 || !open.lost.is_empty() {
            // Absence from the listing does not prove that these have ended, so they are read by
            // number.
            self.fetch(&unlisted, WantedAs::Pull).await?;
        } else {
            self.cache.update(&[], &unlisted)?;
        }
        if !undecided.is_empty() {
            self.client.pause().await;
            let pulses = self.client.pulses(&undecided).await?;
            self.take_in(undecided, pulses, &self.cached_pulls()?)
                .await?;
        }
        let cached = self.cached_pulls()?;
        self.note_held_runs(&cached).await?;
        self.note_heads(&cached)?;
        self.cache.put(&PullProgress {
            cursor: None,
            shortfall: Shortfall {
                failure: open.lost.pop(),
                unlisted: open.unlisted,
            },
            synced_at: Some(Timestamp::now()),
        })
    }

    /// Reads the listing from the page where the last sync stopped, then wraps around to the first
    /// page.
    async fn read_listing_from_cursor(&self) -> Result<Round> {
        let mut round = Round::default();
        if self.repository.open_pulls == 0 {
            return Ok(round);
        }
        let cached = self.cached_pulls()?;
        let mut progress = self.cache.get::<PullProgress>()?;
        let mut after = progress.cursor.take();
        let mut has_seen_first_page = false;
        loop {
            has_seen_first_page |= after.is_none();
            let page = match self.client.open_pulls(after.as_deref()).await {
                // GitHub may no longer take an old cursor.
                Err(error) if error.is_refusal() && !has_seen_first_page => {
                    after = None;
                    continue;
                }
                other => other?,
            };
            let listed = &mut round.open.numbers;
            let has_come_round = page.numbers.last().is_some_and(|it| listed.contains(it));
            listed.extend(&page.numbers);
            round.open.unlisted = page.total.saturating_sub(listed.len());
            round.has_lost_any |= !page.is_whole;
            round
                .undecided
                .extend(self.take_in(page.numbers, page.pulses, &cached).await?);
            self.progress("pull requests", round.open.numbers.len(), page.total);
            after = page.next;
            if has_seen_first_page
                && (has_come_round || after.is_none() || round.open.unlisted == 0)
            {
                break;
            }
            progress.cursor.clone_from(&after);
            self.cache.put(&progress)?;
        }
        Ok(round)
    }

    /// Stores what the pulses tell, and reads in full the pull requests that they do not cover.
    /// Returns those whose mergeability GitHub is working out again.
    async fn take_in(
        &self,
        mut outdated: Vec<u64>,
        pulses: Vec<Pulse>,
        cached: &Tickets,
    ) -> Result<Vec<u64>> {
        let (mut touched, mut undecided) = (Vec::new(), Vec::new());
        for pulse in pulses {
            let Some((ticket, pull)) = cached
                .get(&pulse.number)
                .and_then(|it| Some((it, it.pull.as_deref()?)))
            else {
                continue;
            };
            if pulse.conflicts.is_none() && pull.conflicts.is_some() {
                undecided.push(pulse.number);
            }
            if is_current(ticket, pull, &pulse) {
                outdated.retain(|number| *number != pulse.number);
                touched.extend(with_pulse(ticket, pull, pulse));
            }
        }
        self.cache.update(&touched, &[])?;
        self.fetch(&outdated, WantedAs::Pull).await?;
        Ok(undecided)
    }

    async fn note_held_runs(&self, cached: &Tickets) -> Result<()> {
        let tickets = Vec::from_iter(cached.values().map(AsRef::as_ref));
        let mut held = self.client.held_runs(&tickets).await?;
        let changed = |ticket: &Ticket| {
            let (pull, held_runs) = (ticket.pull.as_deref()?, held.remove(&ticket.number));
            let is_new = pull.held_runs() != held_runs.as_deref().unwrap_or_default();
            is_new.then(|| {
                with_pull(
                    ticket,
                    Pull {
                        held_runs,
                        ..pull.clone()
                    },
                )
            })
        };
        self.cache.update(
            &Vec::from_iter(tickets.into_iter().filter_map(changed)),
            &[],
        )
    }

    fn note_heads(&self, open_pulls: &Tickets) -> Result<()> {
        let mut earlier = self.cache.get::<HeadSightings>()?.by_pull;
        let sightings = open_pulls.iter().filter_map(|(number, ticket)| {
            let sha = &ticket.pull.as_deref()?.head_sha;
            let follows_another = earlier.contains_key(number);
            let first = earlier.remove(number).filter(|it| it.sha == *sha);
            let now = || HeadSighting {
                sha: sha.clone(),
                at: ticket.read_at,
                follows_another,
            };
            Some((*number, first.unwrap_or_else(now)))
        });
        self.cache.put(&HeadSightings {
            by_pull: sightings.collect(),
        })
    }
}

fn is_current(ticket: &Ticket, pull: &Pull, pulse: &Pulse) -> bool {
    let threads = ticket
        .threads()
        .iter()
        .map(|thread| (&thread.id, thread.resolved, thread.comments.len()));
    let threads_now = pulse
        .threads
        .iter()
        .map(|(id, resolved, comments)| (id, *resolved, *comments));
    pulse.updated_at == ticket.updated_at
        // A read just after a change is not trusted: a second change within one second leaves
        // `updated_at` as it was, and a new comment shows late.
        && ticket.updated_at < ticket.read_at - OVERLAP
        && (&pull.head_sha, &pull.check_counts, pull.is_queued) == (&pulse.head_sha,
            &pulse.check_counts, pulse.is_queued)
        // A pull request that has become blocked is read again, because a new rule may be the
        // cause.
        && (pulse.gate != MergeGate::Blocked || pull.gate == MergeGate::Blocked
            || pulse.conflicts == Some(true))
        && threads.eq(threads_now)
}

pub(super) fn with_pull(ticket: &Ticket, pull: Pull) -> Ticket {
    Ticket {
        pull: Some(Box::new(pull)),
        ..ticket.clone()
    }
}

/// The updated ticket, or `None` if the pulse changes nothing. While GitHub works out mergeability
/// again, its last answer is kept.
fn with_pulse(ticket: &Ticket, pull: &Pull, pulse: Pulse) -> Option<Ticket> {
    let (conflicts, gate, refuses_update) = match pulse.conflicts {
        Some(_) => (pulse.conflicts, pulse.gate, pulse.refuses_update),
        None => (pull.conflicts, pull.gate, pull.refuses_update),
    };
    let base_sha = pulse.base_sha;
    let differs = (conflicts, gate, refuses_update, &base_sha)
        != (
            pull.conflicts,
            pull.gate,
            pull.refuses_update,
            &pull.base_sha,
        );
    differs.then(|| {
        with_pull(
            ticket,
            Pull {
                conflicts,
                gate,
                refuses_update,
                base_sha,
                ..pull.clone()
            },
        )
    })
}
