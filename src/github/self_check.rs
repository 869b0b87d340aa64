//! What `doctor` tries against the real host: every query, and real items. Nothing here writes.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::answers::repository::{RateLimitData, RateLimitNode};
use super::answers::ticket::IssueNode;
use super::answers::{NumberNode, parse};
use super::sizes::QuerySize;
use super::{Client, Result, documents};
use crate::domain::ticket::{Gap, Repository};

/// This many of the newest issues, and as many pull requests, are read in full.
const SAMPLE: usize = 5;

#[derive(Default)]
pub struct ItemSample {
    pub issues: usize,
    pub pulls: usize,
    /// Each gap, with the numbers of the issues and pull requests that have it, where known.
    pub gaps: BTreeMap<Gap, BTreeSet<u64>>,
}

impl ItemSample {
    fn note(&mut self, number: Option<u64>, gaps: impl IntoIterator<Item = Gap>) {
        for gap in gaps {
            self.gaps.entry(gap).or_default().extend(number);
        }
    }
}

impl Client {
    /// Reads the rate limit. Returns `None` if the server has none.
    pub async fn rate_limit(&self) -> Result<Option<RateLimitNode>> {
        let reply = self.query("RateLimit", json!({})).await?;
        Ok(parse::<RateLimitData>(&reply.body)?.rate_limit.0)
    }

    pub async fn try_listing_runs(&self) -> Result<()> {
        self.get("/actions/runs?status=action_required&per_page=1")
            .await
            .map(drop)
    }

    /// Each query's name and outcome.
    pub async fn try_every_query(
        &self,
        repository: &Repository,
    ) -> Vec<(&'static str, Result<()>)> {
        let mut outcomes = Vec::new();
        // The listing behind --org is not about the repository, so a token limited to the
        // repository may be refused it.
        for name in documents::query_names().filter(|name| *name != "Repositories") {
            let (variables, batch) = sample(name, repository);
            let read = async |size: QuerySize| {
                self.operation(name, variables.clone(), batch.as_slice(), size.halvings)
                    .await
            };
            outcomes.push((name, self.adapting(name, 1, read).await.map(drop)));
        }
        outcomes
    }

    /// GitHub refuses a field only where there is something in it, so checks and reviewers are read
    /// for every open pull request.
    pub async fn sample_items(&self, viewer: &str) -> Result<ItemSample> {
        let mut sample = ItemSample::default();
        let variables = json!({ "states": ["OPEN"] });
        let issues = self.page::<IssueNode>("Issues", variables, SAMPLE).await?;
        sample.issues = issues.entries.len();
        sample.note(None, issues.lost);
        for issue in issues.entries.into_iter().map(|it| it.into_ticket(viewer)) {
            sample.note(Some(issue.number), issue.gaps);
        }

        let open = self.open_pull_numbers().await?;
        sample.note(None, open.lost);
        let reviewers = self.listing::<NumberNode>("Reviewers", json!({})).await?;
        sample.note(None, reviewers.lost);
        for entry in reviewers.entries {
            sample.note(Some(entry.node.number), entry.gaps);
        }

        let newest = Vec::from_iter(open.numbers.into_iter().rev().take(SAMPLE));
        let pulls = self.tickets(&newest, viewer).await?;
        sample.pulls = pulls.found.len();
        for (number, gap) in pulls.lost {
            sample.note(Some(number), [gap]);
        }
        for pull in pulls.found {
            sample.note(Some(pull.number), pull.gaps);
        }
        Ok(sample)
    }
}

/// Sample variables for a query. Any valid values will do, because the server checks the whole
/// document against its schema whatever they find.
fn sample(query: &str, repository: &Repository) -> (Value, Option<Value>) {
    let of_issues = json!({
        "first": 1, "states": ["OPEN"], "since": Timestamp::UNIX_EPOCH, "order": "CREATED_AT",
    });
    match query {
        "Tickets" | "Pulls" | "LongPulls" | "Pulses" | "PullEndings" => (json!({}), Some(1.into())),
        "EndedPulls" | "EndedHeads" | "ObjectIds" | "TreeEntries" | "Folders" | "Listings"
        | "Assignables" => (json!({}), Some("HEAD".into())),
        "Blobs" | "CommitChecks" | "CommitMessages" => (json!({}), Some("0".repeat(40).into())),
        "LabelUse" => (json!({ "label": "bug" }), None),
        "MilestoneUse" | "Annotations" | "RequiredChecks" => (json!({ "number": 1 }), None),
        "Issues" | "ChangedIssues" | "IssueNumbers" => (of_issues, None),
        "Repository" | "RepositoryName" | "RateLimit" => (json!({}), None),
        _ if query.starts_with("More") => (json!({ "first": 1, "id": repository.id }), None),
        _ => (json!({ "first": 1 }), None),
    }
}
