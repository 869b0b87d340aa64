//! Open pull requests. Checks and resolved threads do not move `updatedAt`, so every one is glanced at each time.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::Timestamp;

use super::{CacheSync, OVERLAP};
use crate::domain::ticket::{GapPart, HeadSighting, HeadSightings, Pull, Ticket};
use crate::engine::load::facts::{PullProgress, Shortfall, WantedAs};
use crate::github::Pulse;
use crate::store::Tickets;

impl CacheSync<'_> {
    pub async fn pulls(&self) -> Result<()> {
        let cache = self.cache;
        let open_pulls = || {
            let mut cached = cache.tickets()?;
            cached.retain(|_, ticket| WantedAs::of(ticket) == WantedAs::Pull);
            anyhow::Ok(cached)
        };
        self.client.note_pull_numbers(open_pulls()?.into_keys());
        self.mend_gaps(WantedAs::Pull).await?;

        let (mut open, pulses) = if self.repository.open_pulls == 0 {
            Default::default()
        } else {
            self.client.open_pulls().await?
        };
        let cached = open_pulls()?;
        let mut outdated = open.numbers.clone();
        let mut touched = Vec::new();
        for pulse in pulses {
            if let Some(ticket) = cached.get(&pulse.number)
                && is_current(ticket, &pulse)
            {
                outdated.remove(&pulse.number);
                touched.extend(with_pulse(ticket, pulse));
            }
        }
        let mut unlisted = BTreeSet::from_iter(cached.into_keys());
        unlisted.retain(|number| !open.numbers.contains(number));
        if open.unlisted > 0 || !open.lost.is_empty() {
            // The listing is no proof that these have ended.
            outdated.append(&mut unlisted);
        }
        cache.update(&touched, &Vec::from_iter(unlisted))?;
        let newest_first = Vec::from_iter(outdated.into_iter().rev());
        self.fetch(&newest_first, WantedAs::Pull).await?;
        self.note_heads(&open_pulls()?)?;
        cache.put(&PullProgress {
            shortfall: Shortfall {
                failure: open.lost.pop(),
                unlisted: open.unlisted,
            },
            synced_at: Some(Timestamp::now()),
        })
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

fn is_current(ticket: &Ticket, pulse: &Pulse) -> bool {
    let threads = ticket
        .threads()
        .iter()
        .map(|thread| (&thread.id, thread.resolved, thread.comments.len()));
    let threads_now = pulse
        .threads
        .iter()
        .map(|(id, resolved, comments)| (id, *resolved, *comments));
    pulse.updated_at == ticket.updated_at
        // A second change within one second leaves the time as it was, and a new comment shows late.
        && ticket.updated_at < ticket.read_at - OVERLAP
        && ticket.pull.as_deref().is_some_and(|pull| pull.head_sha == pulse.head_sha)
        && threads.eq(threads_now)
}

/// The ticket, if the pulse changes it.
fn with_pulse(ticket: &Ticket, pulse: Pulse) -> Option<Ticket> {
    let pull = ticket.pull.as_deref()?;
    let mut gaps = pulse.gaps;
    let others = ticket.gaps.iter().filter(|gap| gap.part != GapPart::Checks);
    gaps.extend(others.cloned());
    let differs = (
        &pull.checks,
        pull.conflicts,
        pull.gate,
        &pull.base_sha,
        &ticket.gaps,
    ) != (
        &pulse.checks,
        pulse.conflicts,
        pulse.gate,
        &pulse.base_sha,
        &gaps,
    );
    differs.then(|| {
        let pull = Pull {
            checks: pulse.checks,
            conflicts: pulse.conflicts,
            gate: pulse.gate,
            base_sha: pulse.base_sha,
            ..pull.clone()
        };
        Ticket {
            pull: Some(Box::new(pull)),
            gaps,
            ..ticket.clone()
        }
    })
}
