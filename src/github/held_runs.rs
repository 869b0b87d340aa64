//! Workflow runs that await a maintainer's approval. GitHub leaves them out of a pull request's
//! checks.

use std::collections::HashMap;

use serde::Deserialize;

use super::answers::parse;
use super::{Client, Error, Result};
use crate::domain::ticket::{HeldRun, Ticket};

/// For more heads than this, the repository's whole list is cheaper.
const MOST_ASKED_SINGLY: usize = 2;
/// The most pages that are read. Each has 100 runs, newest first.
const MOST_PAGES: usize = 10;

#[derive(Deserialize)]
struct RestRuns {
    total_count: usize,
    workflow_runs: Vec<RestRun>,
}

#[derive(Deserialize)]
struct RestRun {
    id: u64,
    name: Option<String>,
    head_sha: String,
}

impl Client {
    /// The head commit, if it can have held runs. Only an open pull request from a fork or by an
    /// app can have any.
    fn head_that_may_be_held<'a>(&self, ticket: &'a Ticket) -> Option<&'a str> {
        let pull = ticket.pull.as_deref().filter(|_| ticket.is_open())?;
        let is_own_branch = pull
            .head_repo
            .as_ref()
            .is_some_and(|it| it.eq_ignore_ascii_case(&self.repo().to_string()));
        (!is_own_branch || ticket.author.is_app).then_some(&pull.head_sha)
    }

    /// The held runs, by pull request. A pull request is omitted if its runs are unknown, as when
    /// the token may not read Actions.
    pub async fn held_runs(&self, tickets: &[&Ticket]) -> Result<HashMap<u64, Vec<HeldRun>>> {
        let heads = Vec::from_iter(
            tickets
                .iter()
                .filter_map(|it| Some((it.number, self.head_that_may_be_held(it)?))),
        );
        let mut found = HashMap::new();
        let at_once = if heads.len() > MOST_ASKED_SINGLY {
            heads.len()
        } else {
            1
        };
        for some in heads.chunks(at_once) {
            let only = Some(some[0].1).filter(|_| at_once == 1);
            let (runs, is_complete) = match self.runs_awaiting_approval(only).await {
                Err(Error::Refused(_) | Error::NotFound(_)) => break,
                other => other?,
            };
            for (number, head) in some {
                let own = runs.iter().filter(|it| it.head_sha == *head);
                let held = |it: &RestRun| HeldRun {
                    id: it.id,
                    workflow: it.name.clone().unwrap_or_default(),
                };
                let own = Vec::from_iter(own.map(held));
                if is_complete || !own.is_empty() {
                    found.insert(*number, own);
                }
            }
        }
        Ok(found)
    }

    /// Returns the runs that await approval, and whether the list is complete.
    async fn runs_awaiting_approval(&self, head: Option<&str>) -> Result<(Vec<RestRun>, bool)> {
        let filter = head
            .map(|sha| format!("&head_sha={sha}"))
            .unwrap_or_default();
        let mut runs = Vec::new();
        for page in 1..=MOST_PAGES {
            let path =
                format!("/actions/runs?status=action_required&per_page=100&page={page}{filter}");
            let listed: RestRuns = parse(&self.get(&path).await?.body)?;
            runs.extend(listed.workflow_runs);
            if 100 * page >= listed.total_count {
                return Ok((runs, true));
            }
        }
        Ok((runs, false))
    }
}
