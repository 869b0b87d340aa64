//! Ended pull requests: which issues they fixed, and who reviewed and labelled them how.

use anyhow::Result;

use super::{CacheSync, OVERLAP};
use crate::domain::snapshot::{Fix, MergeSummary, Merges};
use crate::engine::load::facts::{MergedPulls, PastPulls};
use crate::github::PastPull;
use crate::status::statements;
use crate::text::without_comments;

/// This many bytes of a merged pull request's description are kept.
const OPENING_BYTES: usize = 1200;

impl CacheSync<'_> {
    pub(super) async fn past_pulls(&self, limit: usize) -> Result<()> {
        let mut known = self.cache.get::<MergedPulls>()?;
        let is_current = known.total == self.repository.ended_pulls
            && known.limit == limit
            && known.failure.is_none();
        if is_current || self.repository.open_issues + self.repository.open_pulls == 0 {
            return Ok(());
        }
        if known.failure.take().is_some() || known.limit < limit {
            known.watermark = None;
        }
        let mut past = self.cache.get::<PastPulls>()?;
        let mut merges = self.cache.get::<Merges>()?;
        let mut after = None;
        let mut seen = 0;
        let wanted = limit.min(self.repository.ended_pulls);
        while seen < limit && self.repository.ended_pulls > 0 {
            let viewer = &self.repository.viewer;
            let mut page = self
                .client
                .past_pulls(after.as_deref(), limit - seen, viewer)
                .await?;
            seen += page.pulls.len() + page.lost.len();
            known.failure = known.failure.or(page.lost.pop());
            let oldest = page.pulls.last().zip(known.watermark);
            let is_known = oldest.is_some_and(|(last, read)| last.updated_at < read - OVERLAP);
            for pull in page.pulls {
                note_merge(&mut merges, &pull, &self.workspace.name());
                past.by_number.insert(pull.summary.number, pull.summary);
            }
            after = page.next;
            if after.is_none() || is_known {
                break;
            }
            self.progress("closed pull requests", seen, wanted);
        }
        while past.by_number.len() > limit {
            past.by_number.pop_first();
        }
        merges
            .pulls
            .retain(|number, _| past.by_number.contains_key(number));
        let tickets = self.cache.tickets()?;
        merges
            .fixes
            .retain(|issue, _| tickets.get(issue).is_none_or(|issue| issue.is_open()));
        // The progress is stored last, so that a crash in between makes the next sync redo the
        // work.
        self.cache.put(&past)?;
        self.cache.put(&merges)?;
        self.cache.put(&MergedPulls {
            total: self.repository.ended_pulls,
            limit,
            watermark: Some(self.repository.read_at),
            ..known
        })
    }
}

fn note_merge(merges: &mut Merges, pull: &PastPull, repo: &str) {
    let Some(merged_at) = pull.merged_at else {
        return;
    };
    let number = pull.summary.number;
    let text = format!("{}\n\n{}", pull.summary.title, pull.body);
    let fixed = statements::fixed_issues(&text, repo);
    let description = without_comments(&pull.body);
    let summary = MergeSummary {
        opening: description[..description.floor_char_boundary(OPENING_BYTES)].to_owned(),
        title: pull.summary.title.clone(),
        base: pull.base.clone(),
        author: pull.summary.author.clone(),
        created_at: pull.summary.created_at,
        merged_at,
        mentions: crate::prose::references(&without_comments(&text), repo).collect(),
        fixes: fixed.iter().map(|(issue, _)| *issue).collect(),
    };
    merges.pulls.insert(number, summary);
    merges.mergers.extend(pull.merged_by.clone());
    for (issue, quote) in fixed {
        if merges
            .fixes
            .get(&issue)
            .is_none_or(|other| other.merged_at < merged_at)
        {
            let url = pull.url.clone();
            merges.fixes.insert(
                issue,
                Fix {
                    pull: number,
                    base: pull.base.clone(),
                    url,
                    merged_at,
                    quote,
                },
            );
        }
    }
}
