//! Runs every query that tidewatch has about a repository against the real host, for `doctor`. Nothing here writes.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Client, Result, documents};
use crate::model::Repository;

pub struct Budget {
    pub remaining: u64,
    pub limit: u64,
    pub resets_at: String,
}

impl Client {
    /// `None` where the server has no rate limit.
    pub async fn budget(&self) -> Result<Option<Budget>> {
        let reply = self
            .retrying(async || self.operation("RateLimit", json!({}), &[]).await)
            .await?;
        let status = &reply.body["rateLimit"];
        let numbers = status["remaining"].as_u64().zip(status["limit"].as_u64());
        Ok(numbers.map(|(remaining, limit)| Budget {
            remaining,
            limit,
            resets_at: super::wire::text(&status["resetAt"]),
        }))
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

    pub fn fields_lacking(&self) -> Vec<String> {
        self.unknown_fields
            .lock()
            .expect("no holder panics")
            .clone()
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
