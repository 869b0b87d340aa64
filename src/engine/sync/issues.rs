//! Issues: every open one at first, then only what changed.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::Timestamp;

use super::{CacheSync, OVERLAP};
use crate::engine::WorkUpdate;
use crate::engine::load::facts::{IssueProgress, UnfinishedPass, WantedAs};
use crate::github::IssueListing;

impl CacheSync<'_> {
    pub async fn issues(&self) -> Result<()> {
        let mut progress = self.cache.get::<IssueProgress>()?;
        progress.shortfall.failure = None;
        self.mend_gaps(WantedAs::Issue).await?;
        if progress.unfinished.is_some() {
            // A resumed pass brings the cache only up to the time when that pass began.
            self.pass(&mut progress).await?;
        }
        self.pass(&mut progress).await?;
        self.reconcile(&mut progress).await?;
        progress.synced_at = Some(Timestamp::now());
        self.cache.put(&progress)
    }

    async fn pass(&self, progress: &mut IssueProgress) -> Result<()> {
        let (listing, mut done) = match progress.watermark {
            None => (IssueListing::Open, self.cache.open_issue_numbers()?.len()),
            Some(watermark) => (IssueListing::ChangedSince(watermark - OVERLAP), 0),
        };
        let (began_at, mut after) = match progress.unfinished.take() {
            Some(pass) => (pass.began_at, Some(pass.after)),
            None => (self.repository.read_at, None),
        };
        let mut has_missed_a_change = false;
        loop {
            let mut page = self
                .client
                .issues(listing, after.as_deref(), &self.repository.viewer)
                .await?;
            done += page.read.found.len();
            self.keep(&mut page.read, WantedAs::Issue)?;
            if progress.watermark.is_none() {
                // An open issue that is missing shows in the count.
                self.progress("issues", done, self.repository.open_issues);
            } else {
                has_missed_a_change |= !page.unnumbered.is_empty();
                let failure = &mut progress.shortfall.failure;
                *failure = page.unnumbered.pop().or(failure.take());
                self.tell(WorkUpdate::ChangedIssues(done));
            }
            after = page.next;
            let Some(after) = after.clone() else { break };
            if !has_missed_a_change {
                progress.unfinished = Some(UnfinishedPass { began_at, after });
                self.cache.put(progress)?;
            }
        }
        progress.unfinished = None;
        if !has_missed_a_change {
            progress.watermark = Some(began_at);
        }
        self.cache.put(progress)
    }

    /// Compares the cache with GitHub's count of open issues. Deleted and transferred issues just
    /// vanish, and only that count reveals them.
    async fn reconcile(&self, progress: &mut IssueProgress) -> Result<()> {
        let mut known = BTreeSet::from_iter(self.cache.open_issue_numbers()?);
        known.extend(self.lost(WantedAs::Issue)?);
        let shortfall = &mut progress.shortfall;
        if known.len() + shortfall.unlisted == self.repository.open_issues {
            return Ok(());
        }
        let mut open = self.client.open_issue_numbers().await?;
        // An unlisted issue may only be too new for the listing, so it is asked for before it is
        // dropped.
        let in_doubt = Vec::from_iter(known.symmetric_difference(&open.numbers).copied());
        self.fetch(&in_doubt, WantedAs::Issue).await?;
        let cached = self.cache.open_issue_numbers()?.into_iter();
        let known_anyway = cached.filter(|it| !open.numbers.contains(it)).count();
        shortfall.unlisted = open.unlisted.saturating_sub(known_anyway);
        if open.lost.len() > known_anyway {
            shortfall.failure = open.lost.pop();
        }
        Ok(())
    }
}
