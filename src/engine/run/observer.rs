//! A snapshot whose parts are read afresh on demand, and that knows how old each part is.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};

use super::Runner;
use crate::engine::facts::Claims;
use crate::engine::{Clock, sync};
use crate::git::Git;
use crate::github::IssueListing;
use crate::model::{Snapshot, Source};

/// A write rests on a read that began at most 15 seconds before; this leaves time to journal and send it.
pub const FRESH_FOR: SignedDuration = SignedDuration::from_millis(14_500);

pub struct Observer {
    pub snapshot: Snapshot,
    /// The checkout that the run applies to, which for an old run may not be the current one.
    pub git: Option<Git>,
    /// Another account whose writes count as this one's.
    pub acts_for: Option<String>,
    /// By the wall clock, which unlike a monotonic one goes on while a laptop sleeps.
    read_at: HashMap<Source, Timestamp>,
    clock: Clock,
}

impl Observer {
    pub fn new(snapshot: Snapshot, git: Option<Git>, clock: Clock) -> Self {
        Self {
            snapshot,
            git,
            acts_for: None,
            read_at: HashMap::new(),
            clock,
        }
    }

    pub fn git(&self) -> Result<&Git> {
        self.git
            .as_ref()
            .context("the checkout that this applies to is not here; run tidewatch in it")
    }

    pub fn is_fresh(&self, source: &Source) -> bool {
        // Reading a file costs nothing, and nothing guards the deletion of a ref but the read before it.
        let may_age =
            !matches!(source, Source::File(_) | Source::Refs) && !self.snapshot.is_partial(source);
        may_age
            && self
                .read_at
                .get(source)
                .is_some_and(|&at| self.clock.now().duration_since(at).abs() < FRESH_FOR)
    }

    pub fn forget(&mut self, source: &Source) {
        self.read_at.remove(source);
    }

    pub fn forget_all(&mut self) {
        self.read_at.clear();
    }

    /// Reads from GitHub, git and the disk, never from the cache. Tickets go many to a request.
    pub async fn read(
        &mut self,
        runner: &Runner<'_>,
        sources: impl IntoIterator<Item = Source>,
    ) -> Result<()> {
        let sources: BTreeSet<Source> = sources.into_iter().collect();
        let started = self.clock.now();
        let mut numbers = Vec::new();
        for source in &sources {
            match source {
                Source::Repository => {
                    self.snapshot.repository = Some(Arc::new(
                        sync::repository::read(runner.gateway.client()?, runner.loader.cache)
                            .await?,
                    ))
                }
                Source::Ticket(number) => numbers.push(*number),
                Source::FiledSince(since) => self.read_filed(runner, *since).await?,
                Source::Refs => {
                    let refs = runner.gateway.client()?.claim_refs().await?;
                    self.snapshot.refs = Some(refs.clone());
                    _ = runner.loader.cache.put(&Claims {
                        refs,
                        synced_at: Some(started),
                    });
                }
                Source::Checkout => {
                    self.snapshot.checkout = Some(Arc::new(self.git()?.checkout()?));
                }
                Source::Head => self.snapshot.head = self.git()?.head_commit()?,
                Source::Pushed(place) => {
                    let tip = self.git()?.remote_tip(&place.0, &place.1)?;
                    self.snapshot.pushed.insert(place.clone(), tip);
                }
                Source::File(path) => {
                    match runner.workspace.disk(self.git()?).read(path)? {
                        Some(content) => {
                            self.snapshot.files.insert(path.clone(), Arc::new(content))
                        }
                        None => self.snapshot.files.remove(path),
                    };
                }
            }
        }
        if !numbers.is_empty() {
            self.read_tickets(runner, numbers).await?;
        }
        self.read_at
            .extend(sources.into_iter().map(|source| (source, started)));
        Ok(())
    }

    fn viewer(&self) -> Result<&str> {
        Ok(&self
            .snapshot
            .repository
            .as_ref()
            .context("the repository has not been read")?
            .viewer)
    }

    async fn read_tickets(&mut self, runner: &Runner<'_>, mut numbers: Vec<u64>) -> Result<()> {
        let mut tickets = runner
            .gateway
            .client()?
            .tickets(&numbers, self.viewer()?)
            .await?;
        numbers.retain(|number| tickets.iter().all(|ticket| ticket.number != *number));
        // So that the queue shows what was found. The next sync mends the cache if this fails.
        _ = runner.loader.cache.update(&tickets, &numbers);
        if let Some(login) = &self.acts_for {
            for ticket in &mut tickets {
                ticket.own_the_writes_of(login);
            }
        }
        for gone in &numbers {
            self.snapshot.tickets.remove(gone);
        }
        self.snapshot.tickets.extend(
            tickets
                .into_iter()
                .map(|ticket| (ticket.number, Arc::new(ticket))),
        );
        Ok(())
    }

    async fn read_filed(&mut self, runner: &Runner<'_>, since: Timestamp) -> Result<()> {
        let mut filed = Vec::new();
        let mut after = None;
        loop {
            let page = runner
                .gateway
                .client()?
                .issues(
                    IssueListing::FiledByViewerSince(since),
                    after.as_deref(),
                    self.viewer()?,
                )
                .await?;
            anyhow::ensure!(!page.partial, "GitHub left issues out of a listing");
            filed.extend(page.entries);
            after = page.next;
            if after.is_none() {
                break;
            }
        }
        _ = runner.loader.cache.update(&filed, &[]);
        self.snapshot.filed.retain(|known| {
            known.number != 0
                && known.updated_at < since
                && filed.iter().all(|issue| issue.number != known.number)
        });
        self.snapshot.filed.extend(filed.into_iter().map(Arc::new));
        Ok(())
    }
}
