//! What the pull request queue asks of GitHub beside the open pull requests themselves.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::answers::IfType;
use super::answers::checks::AnnotatedRunNode;
use super::answers::checks::{CommitChecksNode, RequirementNode};
use super::answers::past_pulls::{PastPull, PastPullNode};
use super::answers::{AllNodes, FirstNodes, LoginNode, parse};
use super::paging::{Lookup, next_cursor, take};
use super::{Client, Error, Result};
use crate::domain::ticket::{Check, Gap};

pub struct PastPage {
    pub pulls: Vec<PastPull>,
    pub lost: Vec<Gap>,
    pub next: Option<String>,
}

impl Client {
    /// Reads a page of ended pull requests, the most recently updated first.
    pub async fn past_pulls(
        &self,
        after: Option<&str>,
        wanted: usize,
        viewer: &str,
    ) -> Result<PastPage> {
        let page = self
            .page::<PastPullNode>("PastPulls", json!({ "after": after }), wanted)
            .await?;
        let entries = page.entries.into_iter();
        Ok(PastPage {
            pulls: entries.map(|it| it.node.into_past_pull(viewer)).collect(),
            lost: page.lost,
            next: page.next,
        })
    }

    /// For each login, whether a review can be requested from them.
    pub async fn can_be_requested(&self, logins: &[String]) -> Result<Vec<bool>> {
        let found: Vec<Option<FirstNodes<LoginNode>>> =
            self.whole_batch("Assignables", logins).await?;
        let answers = logins.iter().zip(found).map(|(login, users)| {
            users
                .into_iter()
                .flatten()
                .any(|user| user.login.eq_ignore_ascii_case(login))
        });
        Ok(answers.collect())
    }

    /// The checks of each commit. A commit's list is empty if they cannot be read.
    pub async fn checks_of_commits(&self, commits: &[String]) -> Result<Vec<Vec<Check>>> {
        let answers = self
            .batch::<CommitChecksNode>("CommitChecks", commits)
            .await?;
        let checks = |answer: Lookup<CommitChecksNode>| match answer {
            Lookup::Found(mut it) => it.node.status_check_rollup.into_checks(&mut it.gaps),
            Lookup::Absent | Lookup::Lost(_) => None,
        };
        Ok(answers
            .into_iter()
            .map(|it| checks(it).unwrap_or_default().0)
            .collect())
    }

    /// The jobs that were cancelled at their time limit.
    pub async fn timed_out_jobs(&self, pull: u64) -> Result<Vec<u64>> {
        let checks: Vec<IfType<AnnotatedRunNode>> = self.checks_by("Annotations", pull).await?;
        Ok(checks
            .into_iter()
            .filter_map(|it| it.matching()?.id_if_timed_out())
            .collect())
    }

    pub async fn required_checks(&self, pull: u64) -> Result<BTreeSet<String>> {
        let checks: Vec<RequirementNode> = self.checks_by("RequiredChecks", pull).await?;
        let required = checks.into_iter().filter(|check| check.is_required);
        Ok(required.map(|check| check.name).collect())
    }

    /// All of a pull request's checks, as that operation reads them.
    pub(super) async fn checks_by<T: DeserializeOwned>(
        &self,
        operation: &str,
        pull: u64,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        let mut after = None;
        while let Some(contexts) = self
            .page_of_checks(operation, pull, after.as_deref())
            .await?
        {
            all.extend(parse::<AllNodes<T>>(&contexts)?);
            let next = next_cursor(&contexts);
            if next.is_none() || next == after {
                break;
            }
            after = next;
        }
        Ok(all)
    }

    /// Reads one page of checks. Returns `None` if the pull request does not exist or has no
    /// checks.
    async fn page_of_checks(
        &self,
        operation: &str,
        pull: u64,
        after: Option<&str>,
    ) -> Result<Option<Value>> {
        let variables = json!({ "number": pull, "after": after });
        let mut reply = self.query(operation, variables).await?;
        let mut pull = take(&mut reply.body, "/repository/pullRequest")?;
        if pull.is_null() {
            return Ok(None);
        }
        if !self.complete(&mut pull).await?.is_empty() {
            let message = "this token may not read the checks";
            return Err(Error::Refused(message.to_owned()));
        }
        let mut rollup = take(&mut pull, "/statusCheckRollup")?;
        if rollup.is_null() {
            return Ok(None);
        }
        let contexts = take(&mut rollup, "/contexts")?;
        Ok(Some(contexts))
    }
}
