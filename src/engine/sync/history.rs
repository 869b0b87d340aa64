//! The repository's past, from which its habits are learned. It is read last, because the queue is
//! useful without it.

use anyhow::Result;
use rayon::prelude::*;

use super::{CacheSync, OVERLAP};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::FixPlace;
use crate::engine::load::facts::{ClosedIssues, EndedPullComments, RecentlyClosed, WantedAs};
use crate::github::IssueListing;
use crate::status::Maintainers;
use crate::status::statements;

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

    /// Reads recently closed issues, for the funnel and for comments on issues too old for the
    /// history. They are read once; after that, the pass over changed issues keeps them current.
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

    /// Fetches the tickets that maintainers have named as an open issue's original or its fix.
    pub(super) async fn cited_tickets(&self, snapshot: &Snapshot) -> Result<()> {
        let maintainers = Maintainers::of(snapshot);
        let open = Vec::from_iter(snapshot.open_issues());
        let cited = open.into_par_iter().flat_map_iter(|issue| {
            let original = statements::original(issue, &maintainers).map(|it| it.number);
            let fix = match statements::fixer(issue, &maintainers) {
                Some((FixPlace::Pull(number), _))
                    if !snapshot.merges.pulls.contains_key(&number) =>
                {
                    Some(number)
                }
                _ => None,
            };
            original.into_iter().chain(fix)
        });
        let cited: Vec<u64> = cited.collect();
        self.fetch_unknown(cited.into_iter(), snapshot).await
    }

    /// Fetches the pull requests that were commented on after they ended. Changed issues have their
    /// own listing.
    pub(super) async fn pulls_written_on_after_end(&self, snapshot: &Snapshot) -> Result<()> {
        let read_until = self.cache.get::<EndedPullComments>()?.read_until;
        let Some(updated_at) = self
            .repository
            .ended_pulls_updated_at
            .filter(|at| Some(*at) != read_until)
        else {
            return Ok(());
        };
        let since = snapshot
            .sitting
            .after_close_since()
            .max(read_until.unwrap_or_default() - OVERLAP);
        if updated_at > since {
            let numbers = self.client.pulls_commented_after_end(since).await?;
            self.client.note_pull_numbers(numbers.iter().copied());
            self.fetch(&numbers, WantedAs::Background).await?;
        }
        self.cache.put(&EndedPullComments {
            read_until: Some(updated_at),
        })
    }
}
