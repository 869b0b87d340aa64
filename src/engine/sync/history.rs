//! The repository's past, from which its habits are learned. It comes last, as the queue is of use without it.

use anyhow::Result;

use super::{CacheSync, OVERLAP};
use crate::engine::facts::{ClosedIssues, MergedPulls, RecentlyClosed, WantedAs};
use crate::github::IssueListing;
use crate::model::{Fix, Snapshot};
use crate::status::Maintainers;
use crate::status::statements;

const MERGED_PULLS: usize = 500;

impl CacheSync<'_> {
    pub(super) async fn closed_issues(&self, limit: usize) -> Result<()> {
        let cache = self.cache;
        let mut closed = cache.get::<ClosedIssues>()?;
        closed.is_at_end |= self.repository.closed_issues == 0;
        while !closed.reach(limit) {
            let listing = IssueListing::Closed {
                at_most: limit - closed.count,
            };
            let mut page = self
                .client
                .issues(listing, closed.after.as_deref(), &self.repository.viewer)
                .await?;
            self.keep(&mut page.read, WantedAs::Background)?;
            let listed = page.read.found.len() + page.read.lost.len() + page.unnumbered.len();
            closed = ClosedIssues {
                count: closed.count + listed,
                is_at_end: page.next.is_none(),
                after: page.next,
                failure: closed.failure.or(page.unnumbered.pop()),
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
        let wanted = self.loader.options.now() - crate::auto::funnel::WINDOW;
        let mut known = cache.get::<RecentlyClosed>()?;
        if known.since.is_some_and(|since| since <= wanted) {
            return Ok(());
        }
        let (since, mut after) = match known.unfinished.take() {
            Some((since, after)) => (since, Some(after)),
            None => (wanted, None),
        };
        let mut has_more = self.repository.closed_issues > 0;
        while has_more {
            let listing = IssueListing::ClosedAndChangedSince(since);
            let mut page = self
                .client
                .issues(listing, after.as_deref(), &self.repository.viewer)
                .await?;
            self.keep(&mut page.read, WantedAs::Background)?;
            after = page.next;
            has_more = after.is_some();
            known.unfinished = after.clone().map(|after| (since, after));
            cache.put(&known)?;
        }
        cache.put(&RecentlyClosed {
            since: Some(since),
            unfinished: None,
        })
    }

    pub(super) async fn merged_pulls(&self) -> Result<()> {
        let mut known = self.cache.get::<MergedPulls>()?;
        let is_current = known.total == self.repository.ended_pulls && known.failure.is_none();
        if is_current || self.repository.open_issues == 0 {
            return Ok(());
        }
        if known.failure.take().is_some() {
            known.watermark = None;
        }
        let mut after = None;
        let mut seen = 0;
        loop {
            let mut page = self.client.merged_pulls(after.as_deref()).await?;
            seen += page.pulls.len() + page.lost.len();
            known.failure = known.failure.or(page.lost.pop());
            let is_known = page
                .pulls
                .last()
                .zip(known.watermark)
                .is_some_and(|(last, read)| last.updated_at < read - OVERLAP);
            for pull in page.pulls {
                known.merges.mergers.extend(pull.merged_by);
                for (issue, quote) in statements::fixed_issues(&pull.text, &self.workspace.name()) {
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
