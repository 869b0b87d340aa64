//! The repository's past, from which its habits are learned. It comes last, as the queue is of use without it.

use anyhow::Result;

use super::{CacheSync, OVERLAP};
use crate::engine::facts::{
    ClosedIssues, EndedPullComments, MergedPulls, RecentlyClosed, WantedAs,
};
use crate::github::IssueListing;
use crate::model::{Fix, FixPlace, MergeSummary, Snapshot};
use crate::status::Maintainers;
use crate::status::statements;
use crate::text::without_comments;

const MERGED_PULLS: usize = 2000;
/// So much of a merged pull request's description is kept.
const OPENING_BYTES: usize = 1200;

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

    /// For the funnel, and for comments on issues too old for the history. They are read once; from then on the pass over changed issues keeps them current.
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
                let repo = self.workspace.name();
                let text = format!("{}\n\n{}", pull.title, pull.body);
                let fixed = statements::fixed_issues(&text, &repo);
                let description = without_comments(&pull.body);
                let summary = MergeSummary {
                    opening: description[..description.floor_char_boundary(OPENING_BYTES)]
                        .to_owned(),
                    title: pull.title,
                    author: pull.author,
                    created_at: pull.created_at,
                    merged_at: pull.merged_at,
                    mentions: statements::references(&without_comments(&text), &repo).collect(),
                    fixes: fixed.iter().map(|(issue, _)| *issue).collect(),
                };
                known.merges.pulls.insert(pull.number, summary);
                known.merges.mergers.extend(pull.merged_by);
                for (issue, quote) in fixed {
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
        while known.merges.pulls.len() > MERGED_PULLS {
            known.merges.pulls.pop_first();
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
        let cited = snapshot.open_issues().flat_map(|issue| {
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
        self.fetch_unknown(cited, snapshot).await
    }

    /// The ended pull requests that someone has commented on since. Changed issues come by their own listing.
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
