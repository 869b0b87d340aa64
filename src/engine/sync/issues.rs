//! Issues: every open one at first, then only what changed.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::Timestamp;

use super::{CacheSync, OVERLAP};
use crate::engine::facts::IssueProgress;
use crate::github::IssueListing;

impl CacheSync<'_> {
    pub async fn issues(&self) -> Result<()> {
        let cache = self.cache;
        let mut progress = cache.get::<IssueProgress>()?;
        let is_resumed = progress.first_pass.is_some();
        progress.has_gap = false;
        if progress.watermark.is_none() {
            self.first_pass(&mut progress).await?;
        } else {
            self.changes(&mut progress).await?;
        }
        if is_resumed {
            self.changes(&mut progress).await?;
        }
        self.reconcile(&mut progress).await?;
        progress.has_gap |= !progress.partial.is_empty();
        progress.synced_at = Some(Timestamp::now());
        cache.put(&progress)
    }

    async fn first_pass(&self, progress: &mut IssueProgress) -> Result<()> {
        let cache = self.cache;
        let (started, mut after) = progress
            .first_pass
            .take()
            .map_or((self.repository.read_at, None), |(started, after)| {
                (started, Some(after))
            });
        let mut done = cache.open_issue_numbers()?.len();
        loop {
            let page = self
                .client
                .issues(
                    IssueListing::Open,
                    after.as_deref(),
                    &self.repository.viewer,
                )
                .await?;
            cache.update(&page.entries, &[])?;
            progress.partial.extend(
                page.entries
                    .iter()
                    .filter(|issue| issue.partial)
                    .map(|issue| issue.number),
            );
            done += page.entries.len();
            self.progress("issues", done, self.repository.open_issues);
            let Some(next) = page.next else { break };
            progress.first_pass = Some((started, next.clone()));
            cache.put(progress)?;
            after = Some(next);
        }
        progress.watermark = Some(started);
        progress.first_pass = None;
        cache.put(progress)
    }

    async fn changes(&self, progress: &mut IssueProgress) -> Result<()> {
        let listing = IssueListing::ChangedSince(progress.watermark.unwrap_or_default() - OVERLAP);
        let mut after = None;
        let mut done = 0;
        loop {
            let page = self
                .client
                .issues(listing, after.as_deref(), &self.repository.viewer)
                .await?;
            self.cache.update(&page.entries, &[])?;
            progress.has_gap |= page.partial;
            done += page.entries.len();
            self.progress("changed issues", done, done);
            after = page.next;
            if after.is_none() {
                break;
            }
        }
        if !progress.has_gap {
            progress.watermark = Some(self.repository.read_at);
        }
        Ok(())
    }

    /// Deleted and transferred issues just vanish; only the count of open ones gives them away.
    async fn reconcile(&self, progress: &mut IssueProgress) -> Result<()> {
        let cache = self.cache;
        let cached: BTreeSet<u64> = cache.open_issue_numbers()?.into_iter().collect();
        let mut wanted = progress.partial.clone();
        if cached.len() != self.repository.open_issues {
            let open: BTreeSet<u64> = self
                .client
                .open_issue_numbers()
                .await?
                .into_iter()
                .collect();
            cache.update(&[], &Vec::from_iter(cached.difference(&open).copied()))?;
            wanted.extend(open.difference(&cached));
        }
        progress.partial = self
            .fetch(&wanted)
            .await?
            .iter()
            .filter(|issue| issue.partial)
            .map(|issue| issue.number)
            .collect();
        Ok(())
    }
}
