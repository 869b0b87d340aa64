//! The sync that the console and the command line ask for. It ensures a sound cache, uses the
//! repository's present name, and reports its pauses.

use std::time::Duration;

use anyhow::Result;

use crate::domain::item::Scope;
use crate::engine::load::facts::IssueProgress;
use crate::engine::sync::{CacheSync, Depth};
use crate::engine::{Engine, Fleet, Reporter, WorkUpdate};
use crate::github::Pause;
use crate::github::{self, Client};

/// A pause that grows by no more than this counts as the same pause, as when a second lane meets
/// the same limit.
const SAME_PAUSE: Duration = Duration::from_secs(10);

impl Engine {
    /// Does nothing offline, or without a GitHub remote.
    pub async fn sync(&self, scopes: &[Scope], report: Reporter<'_>) -> Result<()> {
        self.sync_to(Depth::Everything, scopes, report).await
    }

    pub fn was_never_synced(&self) -> bool {
        let progress = self.cache.get::<IssueProgress>();
        progress.is_ok_and(|it| it.synced_at.is_none())
    }

    /// Reads the open items of a repository that was never synced, so that no repository spends the
    /// budget on history while another has no queue. Errors are ignored, because they recur in the
    /// full sync, which reports them.
    pub async fn fill_empty_queue(&self, scopes: &[Scope], report: Reporter<'_>) {
        if scopes
            .iter()
            .any(|it| [Scope::Issues, Scope::Pulls, Scope::Github].contains(it))
            && self.was_never_synced()
        {
            _ = self.sync_to(Depth::OpenItems, scopes, report).await;
        }
    }

    async fn sync_to(&self, depth: Depth, scopes: &[Scope], report: Reporter<'_>) -> Result<()> {
        if !self.has_github() || self.is_offline() {
            return Ok(());
        }
        let client = self.client()?.for_sync();
        let once = async || {
            let sync = CacheSync::begin(self.loader(), &client, report).await?;
            self.follow_rename(&client, &sync.repository).await?;
            sync.scopes(scopes, depth).await
        };
        let work = async {
            self.cache.verify()?;
            let rebuilds = self.cache.rebuilds();
            let outcome = once().await;
            if self.cache.rebuilds() == rebuilds {
                return outcome;
            }
            // The cache was rebuilt meanwhile, so the sync's recorded progress no longer holds.
            once().await
        };
        let outcome = tokio::select! {
            biased;
            never = tell_of_pauses(&client, report) => match never {},
            outcome = work => outcome,
        };
        outcome.map_err(|error| match error.downcast_ref() {
            Some(cause) if github::Error::is_limit(cause) => {
                error.context("the sync has stopped, and the next one goes on from here")
            }
            _ => error,
        })
    }
}

impl Fleet {
    pub async fn fill_empty_queues(&self, scopes: &[Scope], report: Reporter<'_>) {
        for engine in self.0.iter().filter(|_| self.is_many()) {
            engine.fill_empty_queue(scopes, report).await;
        }
    }
}

/// Reports each pause when it begins, and then every second.
async fn tell_of_pauses(client: &Client, report: Reporter<'_>) -> std::convert::Infallible {
    let mut pauses = client.budget.pauses();
    let clock = &client.budget.clock;
    let mut told = pauses.borrow().filter(|it| it.until <= clock.instant());
    loop {
        let now = clock.instant();
        let pause = *pauses.borrow_and_update();
        if let Some(Pause { until, cause }) = pause.filter(|it| it.until > now || pause != told) {
            report(WorkUpdate::Paused {
                left: until.saturating_duration_since(now),
                cause,
                is_new: told.is_none_or(|told| until > told.until + SAME_PAUSE),
            });
            told = pause;
        }
        _ = tokio::time::timeout(Duration::from_secs(1), pauses.changed()).await;
    }
}
