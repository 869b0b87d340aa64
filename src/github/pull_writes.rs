//! The requests for steps that apply only to pull requests. Where a step names a head, GitHub is
//! made to check it too.

use http::Method;
use serde_json::{Value, json};

use super::{Client, Error, Result};
use crate::domain::snapshot::Snapshot;
use crate::domain::step::PullChange;

impl Client {
    pub(super) async fn change_pull(
        &self,
        number: u64,
        change: &PullChange,
        seen: &Snapshot,
    ) -> Result<()> {
        let pull = seen
            .ticket(number)
            .and_then(|ticket| ticket.pull.as_deref());
        let mutate = async |operation: &str, mut variables: Value| {
            let pull = pull.ok_or_else(|| Error::Refused(format!("#{number} no longer exists")))?;
            variables["id"] = pull.id.as_str().into();
            self.operation(operation, variables, &[], 0).await
        };
        let reply = match change {
            PullChange::ReviewRequest { reviewer, present } => {
                let body = match reviewer.split_once('/') {
                    Some((_, team)) => json!({ "reviewers": [], "team_reviewers": [team] }),
                    None => json!({ "reviewers": [reviewer] }),
                };
                let method = if *present {
                    Method::POST
                } else {
                    Method::DELETE
                };
                self.rest(
                    method,
                    &format!("/pulls/{number}/requested_reviewers"),
                    Some(body),
                )
                .await
            }
            PullChange::Draft { is_draft: true } => mutate("MakeDraft", json!({})).await,
            PullChange::Draft { is_draft: false } => mutate("MarkReady", json!({})).await,
            PullChange::AutoMerge {
                head,
                to: Some(method),
                ..
            } => {
                let method = method.to_string().to_uppercase();
                mutate("EnableAutoMerge", json!({ "head": head, "method": method })).await
            }
            // Under a merge queue, auto-merge turns into a place in the queue.
            PullChange::AutoMerge { to: None, .. } if pull.is_some_and(|it| it.is_queued) => {
                mutate("Dequeue", json!({})).await
            }
            PullChange::Queue { present: false, .. } => mutate("Dequeue", json!({})).await,
            PullChange::Queue { head, .. } => mutate("Enqueue", json!({ "head": head })).await,
            PullChange::ApproveRun { run, .. } => {
                self.rest(
                    Method::POST,
                    &format!("/actions/runs/{run}/approve"),
                    Some(json!({})),
                )
                .await
            }
            PullChange::AutoMerge { to: None, .. } => mutate("DisableAutoMerge", json!({})).await,
            PullChange::Base { to, .. } => {
                let body = json!({ "base": to });
                self.rest(Method::PATCH, &format!("/pulls/{number}"), Some(body))
                    .await
            }
            PullChange::Rerun { run, .. } => {
                let path = format!("/actions/runs/{run}/rerun-failed-jobs");
                self.rest(Method::POST, &path, Some(json!({}))).await
            }
            PullChange::UpdateBranch { head } => {
                let body = json!({ "expected_head_sha": head });
                self.rest(
                    Method::PUT,
                    &format!("/pulls/{number}/update-branch"),
                    Some(body),
                )
                .await
            }
            PullChange::Merge { head, method, .. } => {
                let body = json!({ "sha": head, "merge_method": method });
                self.rest(Method::PUT, &format!("/pulls/{number}/merge"), Some(body))
                    .await
            }
        };
        reply.map(drop)
    }
}
