//! Open pull requests. Checks and resolved threads do not move `updatedAt`, so every one is glanced at each time.

use anyhow::Result;
use jiff::Timestamp;

use super::{CacheSync, OVERLAP};
use crate::engine::facts::PullProgress;
use crate::github::Pulse;
use crate::model::{Pull, Ticket};

const AT_ONCE: usize = 25;

impl CacheSync<'_> {
    pub async fn pulls(&self) -> Result<()> {
        let cache = self.cache;
        let watermark = cache
            .get::<PullProgress>()?
            .watermark
            .unwrap_or(self.repository.read_at);
        let mut cached = cache.tickets()?;
        cached.retain(|_, ticket| ticket.pull.is_some() && ticket.is_open());
        let pulses = if self.repository.open_pulls == 0 {
            Vec::new()
        } else {
            self.client.open_pulls().await?
        };
        let mut outdated = Vec::new();
        let mut touched = Vec::new();
        for pulse in pulses {
            match cached
                .remove(&pulse.number)
                .filter(|ticket| is_current(ticket, &pulse, watermark))
            {
                Some(ticket) => touched.extend(with_pulse(&ticket, pulse)),
                None => outdated.push(pulse.number),
            }
        }
        cache.update(&touched, &Vec::from_iter(cached.into_keys()))?;
        let mut done = 0;
        for numbers in outdated.chunks(AT_ONCE) {
            done += self.fetch(numbers).await?.len();
            self.progress("pull requests", done, outdated.len());
        }
        cache.put(&PullProgress {
            watermark: Some(self.repository.read_at),
            synced_at: Some(Timestamp::now()),
        })
    }
}

fn is_current(ticket: &Ticket, pulse: &Pulse, watermark: Timestamp) -> bool {
    let threads = ticket
        .threads()
        .iter()
        .map(|thread| (&thread.id, thread.resolved, thread.comments.len()));
    !ticket.partial
        && pulse.updated_at == Some(ticket.updated_at)
        // A second change within one second leaves the time as it was.
        && ticket.updated_at < watermark - OVERLAP
        && ticket.pull.as_ref().is_some_and(|pull| pull.head_sha == pulse.head_sha)
        && threads.eq(pulse.threads.iter().map(|(id, resolved, comments)| (id, *resolved, *comments)))
}

/// The ticket, if the pulse changes it.
fn with_pulse(ticket: &Ticket, pulse: Pulse) -> Option<Ticket> {
    let pull = ticket.pull.as_ref()?;
    let differs = (&pull.checks, pull.conflicting, &pull.base_sha)
        != (&pulse.checks, pulse.conflicting, &pulse.base_sha);
    differs.then(|| {
        let pull = Pull {
            checks: pulse.checks,
            conflicting: pulse.conflicting,
            base_sha: pulse.base_sha,
            ..pull.clone()
        };
        Ticket {
            pull: Some(pull),
            ..ticket.clone()
        }
    })
}
