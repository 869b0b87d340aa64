//! The repository's past, from which its habits are learned. It comes last, as the queue is of use without it.

use anyhow::Result;

use super::{CacheSync, OVERLAP};
use crate::engine::facts::{ClosedIssues, MergedPulls, RecentlyClosed};
use crate::github::IssueListing;
use crate::model::{Fix, Snapshot};
use crate::status::Maintainers;
use crate::status::statements;

const MERGED_PULLS: usize = 500;

impl CacheSync<'_> {
    pub(super) async fn closed_issues(&self, limit: usize) -> Result<()> {
        let cache = self.cache;
        let mut closed = Some(cache.get::<ClosedIssues>()?)
            .filter(|closed| !closed.has_gap)
            .unwrap_or_default();
        closed.is_at_end |= self.repository.closed_issues == 0;
        while !closed.reach(limit) {
            let listing = IssueListing::Closed {
                at_most: limit - closed.count,
            };
            let page = self
                .client
                .issues(listing, closed.after.as_deref(), &self.repository.viewer)
                .await?;
            cache.update(&page.entries, &[])?;
            closed = ClosedIssues {
                count: closed.count + page.entries.len(),
                is_at_end: page.next.is_none(),
                after: page.next,
                has_gap: closed.has_gap || page.partial,
            };
            cache.put(&closed)?;
            self.progress(
                "closed issues",
                closed.count,
                limit.min(self.repository.closed_issues),
            );
        }
        cache.put(&closed)
    }

    /// For the funnel. They are read once; from then on the pass over changed issues keeps them current.
    pub(super) async fn recently_closed(&self) -> Result<()> {
        let cache = self.cache;
        let since = self.loader.options.now() - crate::auto::funnel::WINDOW;
        if cache
            .get::<RecentlyClosed>()?
            .since
            .is_some_and(|known| known <= since)
        {
            return Ok(());
        }
        let mut after = (self.repository.closed_issues > 0).then_some(None::<String>);
        while let Some(cursor) = after {
            let page = self
                .client
                .issues(
                    IssueListing::ClosedAndChangedSince(since),
                    cursor.as_deref(),
                    &self.repository.viewer,
                )
                .await?;
            cache.update(&page.entries, &[])?;
            after = page.next.map(Some);
        }
        cache.put(&RecentlyClosed { since: Some(since) })
    }

    pub(super) async fn merged_pulls(&self) -> Result<()> {
        let mut known = self.cache.get::<MergedPulls>()?;
        if known.total == self.repository.ended_pulls || self.repository.open_issues == 0 {
            return Ok(());
        }
        let mut after = None;
        let mut seen = 0;
        loop {
            let page = self.client.merged_pulls(after.as_deref()).await?;
            seen += page.entries.len();
            let is_known = page
                .entries
                .last()
                .zip(known.watermark)
                .is_some_and(|(last, read)| last.updated_at < read - OVERLAP);
            for pull in page.entries {
                known.merges.mergers.extend(pull.merged_by);
                for (issue, quote) in statements::fixed_issues(&pull.text, &self.workspace.name) {
                    let fix = Fix {
                        pull: pull.number,
                        url: pull.url.clone(),
                        merged_at: pull.merged_at,
                        quote,
                    };
                    if known
                        .merges
                        .fixes
                        .get(&issue)
                        .is_none_or(|other| other.merged_at < fix.merged_at)
                    {
                        known.merges.fixes.insert(issue, fix);
                    }
                }
            }
            after = page.next;
            if after.is_none() || is_known || seen >= MERGED_PULLS {
                break;
            }
        }
        let tickets = self.cache.tickets()?;
        known
            .merges
            .fixes
            .retain(|issue, _| tickets.get(issue).is_none_or(|issue| issue.is_open()));
        self.cache.put(&MergedPulls {
            total: self.repository.ended_pulls,
            watermark: Some(self.repository.read_at),
            ..known
        })
    }

    /// What maintainers have named as an open issue's original or its fix.
    pub(super) async fn cited_tickets(&self, snapshot: &Snapshot) -> Result<()> {
        let maintainers = Maintainers::of(snapshot);
        let said = snapshot.open_issues().flat_map(|issue| {
            [
                statements::original(issue, &maintainers),
                statements::fixer(issue, &maintainers),
            ]
        });
        self.fetch_unknown(said.flatten().map(|claim| claim.number), snapshot)
            .await
    }
}
