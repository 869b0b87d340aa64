//! A snapshot whose parts are read afresh on demand, and that knows how old each part is.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use jiff::{SignedDuration, Timestamp};

use super::Runner;
use super::receipts::{Creation, Receipt, is_awaited};
use crate::clock::Clock;
use crate::domain::snapshot::{Snapshot, Source};
use crate::domain::ticket::Thread;
use crate::domain::ticket::{GapPart, Ticket};
use crate::engine::load::facts::{Claims, Writers};
use crate::engine::sync;
use crate::git::Git;
use crate::github::{Client, IssueListing, TicketsRead};

/// How long a read counts as fresh. A write must rest on a read that began at most 15 seconds
/// before, and this leaves time to journal and send it.
pub const FRESH_FOR: SignedDuration = SignedDuration::from_millis(14_500);

/// How many times a result is looked for during the time that GitHub's reads may lag.
pub const READS_PER_LAG: u32 = 6;

pub struct Observer {
    pub snapshot: Snapshot,
    /// The checkout that the run applies to, which for an old run may not be the current one.
    pub git: Option<Git>,
    /// Another account whose writes count as this one's.
    pub acts_for: Option<String>,
    /// When each source was last read. These are wall-clock times, because a monotonic clock stops
    /// while a laptop sleeps.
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
        // Files and refs are always read again: reading a file costs nothing, and nothing guards
        // the deletion of a ref but the read before it.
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
    ///
    /// While something that was just sent may be missing only because listings lag, it waits and
    /// reads again.
    pub async fn read(
        &mut self,
        runner: &Runner<'_>,
        sources: impl IntoIterator<Item = Source>,
    ) -> Result<()> {
        let sources: BTreeSet<Source> = sources.into_iter().collect();
        let receipts = runner.receipts();
        loop {
            let started = self.clock.now();
            let mut recent = Vec::new();
            if sources.iter().any(Source::is_remote) {
                recent = receipts.recent(started)?;
                recent.retain(|it| sources.iter().any(|source| it.creation.shows_in(source)));
            }
            self.read_once(runner, &sources, &recent).await?;
            let is_missing = |it: &Receipt| {
                let found = it.creation.copies(&self.snapshot);
                is_awaited(&it.creation, &found, &recent, started)
            };
            if !recent.iter().any(is_missing) {
                let times = sources.into_iter().map(|source| (source, started));
                self.read_at.extend(times);
                return Ok(());
            }
            self.clock.sleep(receipts.lag / READS_PER_LAG).await;
        }
    }

    async fn read_once(
        &mut self,
        runner: &Runner<'_>,
        sources: &BTreeSet<Source>,
        receipts: &[Receipt],
    ) -> Result<()> {
        let started = self.clock.now();
        let mut numbers = Vec::new();
        for source in sources {
            match source {
                Source::Repository => {
                    let client = runner.gateway.client()?;
                    let repository = sync::repository::read(client, runner.loader.cache).await?;
                    runner.workspace.ensure_is(&repository)?;
                    self.snapshot.repository = Some(Arc::new(repository));
                }
                Source::Ticket(number) => numbers.push(*number),
                Source::FiledSince(since) => self.read_filed(runner, *since, receipts).await?,
                Source::Refs => {
                    let refs = runner.gateway.client()?.claim_refs().await?;
                    self.snapshot.refs = Some(refs.clone());
                    _ = runner.loader.cache.put(&Claims {
                        refs,
                        synced_at: Some(started),
                    });
                }
                Source::Checkout => {
                    self.snapshot.checkout = Some(Arc::new(
                        self.git()?
                            .checkout(self.snapshot.settings.trash.keep_days.get())?,
                    ));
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
            self.read_tickets(runner, &numbers, receipts).await?;
        }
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

    async fn read_tickets(
        &mut self,
        runner: &Runner<'_>,
        numbers: &[u64],
        receipts: &[Receipt],
    ) -> Result<()> {
        let client = runner.gateway.client()?;
        let cache = runner.loader.cache;
        let known = numbers.iter().filter_map(|it| self.snapshot.ticket(*it));
        client.note_pull_numbers(known.filter(|it| it.pull.is_some()).map(|it| it.number));
        let mut read = client.tickets(numbers, self.viewer()?).await?;
        let writers = cache.get::<Writers>()?;
        let mut held = client.held_runs(&Vec::from_iter(&read.found)).await?;
        for ticket in &mut read.found {
            if let Some(pull) = &mut ticket.pull {
                pull.held_runs = held.remove(&ticket.number);
            }
            add_unlisted_comments(client, ticket, receipts).await?;
            ticket.vouch_for(|login| writers.include(login));
        }
        // The cache is updated so that the queue shows what was found. If this fails, the next sync
        // mends it.
        _ = cache.update(&read.found, &read.absent);
        _ = cache.put(&client.sizes());
        for mut ticket in read.found {
            if let Some(login) = &self.acts_for {
                ticket.own_the_writes_of(login);
            }
            self.snapshot
                .tickets
                .insert(ticket.number, Arc::new(ticket));
        }
        for gone in &read.absent {
            self.snapshot.tickets.remove(gone);
        }
        for (number, gap) in read.lost {
            let last_seen = self.snapshot.tickets.entry(number).or_default();
            let unknown = Arc::make_mut(last_seen);
            unknown.number = number;
            unknown.gaps = vec![gap];
        }
        Ok(())
    }

    async fn read_filed(
        &mut self,
        runner: &Runner<'_>,
        since: Timestamp,
        receipts: &[Receipt],
    ) -> Result<()> {
        let client = runner.gateway.client()?;
        let listing = IssueListing::FiledByViewerSince(since);
        let mut filed = Vec::new();
        let mut after = None;
        loop {
            let page = client
                .issues(listing, after.as_deref(), self.viewer()?)
                .await?;
            if let Some(gap) = page.unnumbered.first() {
                bail!("{gap}");
            }
            filed.extend(all_of(page.read)?);
            after = page.next;
            if after.is_none() {
                break;
            }
        }
        let unlisted: BTreeSet<u64> = receipts
            .iter()
            .filter(|it| matches!(it.creation, Creation::Issue { .. }))
            .filter_map(|it| it.id)
            .filter(|number| filed.iter().all(|issue| issue.number != *number))
            .collect();
        let by_number = client
            .tickets(&Vec::from_iter(unlisted), self.viewer()?)
            .await?;
        filed.extend(all_of(by_number)?);
        filed.retain(|issue| issue.author.is_viewer);
        if let Some(gap) = filed.iter().find_map(|it| it.gap_in(GapPart::Essential)) {
            bail!("{gap}");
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

/// Returns the tickets that were read. It fails if any could not be read, since that could be the
/// one that is looked for.
fn all_of(read: TicketsRead) -> Result<Vec<Ticket>> {
    match read.lost.first_key_value() {
        Some((number, gap)) => bail!("#{number}: {gap}"),
        None => Ok(read.found),
    }
}

async fn add_unlisted_comments(
    client: &Client,
    ticket: &mut Ticket,
    receipts: &[Receipt],
) -> Result<()> {
    for receipt in receipts {
        let (
            Creation::Comment {
                number,
                thread,
                path,
                ..
            },
            Some(id),
        ) = (&receipt.creation, receipt.id)
        else {
            continue;
        };
        if *number != ticket.number || ticket.all_comments().any(|it| it.database_id == id) {
            continue;
        }
        let found = client
            .own_comment(id, thread.is_some() || path.is_some())
            .await?;
        match thread {
            None if let Some((path, pull)) = path.clone().zip(ticket.pull.as_deref_mut()) => {
                pull.threads.extend(found.map(|comment| Thread {
                    path,
                    comments: vec![comment],
                    ..Thread::default()
                }));
            }
            None => ticket.comments.extend(found),
            Some(id) => {
                if let Some(thread) = ticket.thread_mut(id) {
                    thread.comments.extend(found);
                }
            }
        }
    }
    Ok(())
}
