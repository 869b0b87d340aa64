//! Runs every query that tidewatch has about a repository against the real host, for `doctor`. Nothing here writes.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::answers::parse;
use super::answers::repository::{Budget, RateLimitData};
use super::{Client, Result, documents};
use crate::model::Repository;

impl Client {
    /// `None` where the server has no rate limit.
    pub async fn budget(&self) -> Result<Option<Budget>> {
        let reply = self.query("RateLimit", json!({})).await?;
        Ok(parse::<RateLimitData>(&reply.body)?.rate_limit.0)
    }

    /// Each query's name and outcome.
    pub async fn try_every_query(
        &self,
        repository: &Repository,
    ) -> Vec<(&'static str, Result<()>)> {
        let mut outcomes = Vec::new();
        // The listing behind --org is not about the repository, and a token for just that may not make it.
        for name in documents::query_names().filter(|name| *name != "Repositories") {
            let (variables, batch) = sample(name, repository);
            let outcome = self
                .retrying(async || {
                    self.operation(name, variables.clone(), batch.as_slice())
                        .await
                })
                .await;
            outcomes.push((name, outcome.map(drop)));
        }
        outcomes
    }
}

/// The server checks a whole document against its schema whatever the values find, so any valid ones will do.
fn sample(query: &str, repository: &Repository) -> (Value, Option<Value>) {
    match query {
        "Tickets" => (json!({}), Some(1.into())),
        "EndedPulls" | "ObjectIds" | "Folders" | "Listings" => (json!({}), Some("HEAD".into())),
        "Blobs" => (json!({}), Some("0".repeat(40).into())),
        "LabelUse" => (json!({ "label": "bug" }), None),
        "MilestoneUse" | "Annotations" => (json!({ "number": 1 }), None),
        "ChangedIssues" => (json!({ "first": 1, "since": Timestamp::UNIX_EPOCH }), None),
        "Repository" | "RateLimit" => (json!({}), None),
        _ if query.starts_with("More") => (json!({ "first": 1, "id": repository.id }), None),
        _ => (json!({ "first": 1 }), None),
    }
}
