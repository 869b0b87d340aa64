//! Bringing the cache up to date. Every page is stored as it comes, so an interrupted sync keeps what it has.

mod evidence;
mod history;
mod issues;
mod lookups;
mod pulls;
pub mod repository;
mod tidy;

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::SignedDuration;
use tokio::sync::OnceCell;

use super::facts::{ClosedIssues, Missing};
use super::gateway::Gateway;
use super::load::Loader;
use super::workspace::Workspace;
use super::{Reporter, WorkUpdate};
use crate::github::{self, Client};
use crate::model::{Backend, Repository, Scope, Snapshot, Ticket};
use crate::store::Cache;

/// Changes are asked for from this long before the watermark, since GitHub's replicas lag.
pub(super) const OVERLAP: SignedDuration = SignedDuration::from_mins(5);

/// One update of the cache from GitHub.
pub struct CacheSync<'a> {
    client: &'a Client,
    cache: &'a Cache,
    workspace: &'a Workspace,
    /// What to read next depends on what has been read.
    loader: Loader<'a>,
    repository: Repository,
    report: Reporter<'a>,
}

/// What a scan needs that depends on the repository's settings and files.
#[derive(Clone, Copy)]
struct Needs {
    /// Open issues and pull requests, for tidy's rules.
    records: bool,
    documents: bool,
    bundles: bool,
    history: usize,
}

impl Needs {
    fn of(scopes: &[Scope], local: &Snapshot) -> Self {
        let wanted = |any: &[Scope]| any.iter().any(|scope| scopes.contains(scope));
        let on_github = |any: &[Scope]| local.backend() == Backend::GithubIssues && wanted(any);
        let documents =
            on_github(&[Scope::Docs, Scope::Plans]) && super::load::snapshot::has_documents(local);
        let bundles = on_github(&[Scope::Threads, Scope::Github])
            && local
                .settings
                .threads
                .queue
                .unwrap_or(local.settings.uses_taxonomy());
        let records = documents
            || bundles
            || wanted(&[Scope::Claims, Scope::Github])
            || on_github(&[Scope::Backlog, Scope::Specs, Scope::Patterns]);
        Self {
            records,
            documents,
            bundles,
            history: local.settings.issues.history as usize,
        }
    }
}

/// Does nothing offline, or without a GitHub remote.
pub async fn sync(
    loader: Loader<'_>,
    gateway: &Gateway,
    scopes: &[Scope],
    report: Reporter<'_>,
) -> Result<()> {
    if !loader.workspace.has_github() || loader.options.offline {
        return Ok(());
    }
    gateway.client()?.restore_page_sizes();
    CacheSync::begin(loader, gateway, report)
        .await?
        .scopes(scopes)
        .await
}

impl<'a> CacheSync<'a> {
    /// Reads the repository's own facts, on which all else rests.
    pub async fn begin(
        loader: Loader<'a>,
        gateway: &'a Gateway,
        report: Reporter<'a>,
    ) -> Result<Self> {
        let client = gateway.client()?;
        Ok(Self {
            client,
            cache: loader.cache,
            workspace: loader.workspace,
            loader,
            repository: repository::read(client, loader.cache).await?,
            report,
        })
    }

    async fn scopes(&self, scopes: &[Scope]) -> Result<()> {
        let wanted = |any: &[Scope]| any.iter().any(|scope| scopes.contains(scope));
        let needs = OnceCell::new();
        let needs = async || {
            let learn = async || {
                self.settings_files().await?;
                anyhow::Ok(Needs::of(scopes, &self.loader.snapshot(&[])?))
            };
            needs.get_or_try_init(learn).await.copied()
        };

        // A server that refuses one query may still answer the others.
        let refusal = std::cell::OnceCell::new();
        let go_on = |outcome: Result<()>| match outcome {
            Err(error) if error.downcast_ref().is_some_and(github::Error::is_refusal) => {
                refusal.get_or_init(|| error);
                Ok(())
            }
            other => other,
        };
        let issues = async {
            if wanted(&[Scope::Issues, Scope::Github]) || needs().await?.records {
                go_on(self.issues().await)?;
            }
            if wanted(&[Scope::Issues]) {
                go_on(self.closed_issues(needs().await?.history).await)?;
            }
            anyhow::Ok(())
        };
        let pulls = async {
            if needs().await?.records
                || wanted(&[
                    Scope::Threads,
                    Scope::Git,
                    Scope::Backlog,
                    Scope::Specs,
                    Scope::Plans,
                ])
            {
                go_on(self.pulls().await)?;
            }
            let pulls: Vec<Ticket> = self.loader.snapshot(&[])?.open_pulls().cloned().collect();
            if wanted(&[Scope::Git]) {
                go_on(self.ended_pulls().await)?;
            }
            if wanted(&[Scope::Threads, Scope::Github]) {
                go_on(self.policy_files(&pulls).await)?;
                go_on(self.line_histories(&pulls, true).await)?;
            }
            if wanted(&[Scope::Github]) {
                go_on(self.superseded(&pulls).await)?;
            }
            if wanted(&[Scope::Issues]) {
                go_on(self.merged_pulls().await)?;
            }
            anyhow::Ok(())
        };
        let (issues, pulls) = tokio::join!(issues, pulls);
        issues.and(pulls)?;
        let snapshot = self.loader.snapshot(&[])?;
        let needs = needs().await?;
        if wanted(&[Scope::Issues]) {
            go_on(self.writers(&snapshot).await)?;
        }
        if needs.documents || wanted(&[Scope::Claims]) {
            go_on(self.claims(&snapshot).await)?;
        }
        if needs.documents {
            go_on(self.closed_records(&snapshot).await)?;
        }
        if needs.bundles && snapshot.open_pulls().any(|pull| !pull.threads().is_empty()) {
            go_on(self.closed_issues(ClosedIssues::FOR_DOCUMENTS).await)?;
        }
        if wanted(&[Scope::Issues]) {
            go_on(self.cited_tickets(&snapshot).await)?;
        }
        if self.loader.options.is_unattended && wanted(&[Scope::Github]) {
            go_on(self.recently_closed().await)?;
        }
        refusal.into_inner().map_or(Ok(()), Err)
    }

    fn progress(&self, what: &'static str, done: usize, total: usize) {
        (self.report)(WorkUpdate::Syncing {
            what,
            done,
            total: total.max(done),
        });
    }

    /// Reads those that the cache lacks. A number that a later issue shows to be a gap is asked for once.
    async fn fetch_unknown(
        &self,
        numbers: impl Iterator<Item = u64>,
        snapshot: &Snapshot,
    ) -> Result<()> {
        let mut missing = self.cache.get::<Missing>()?;
        let mut unknown: BTreeSet<u64> = numbers
            .filter(|number| {
                snapshot.ticket(*number).is_none() && !missing.numbers.contains(number)
            })
            .collect();
        if unknown.is_empty() {
            return Ok(());
        }
        for ticket in self.fetch(&Vec::from_iter(unknown.clone())).await? {
            unknown.remove(&ticket.number);
        }
        missing
            .numbers
            .extend(unknown.range(..snapshot.tickets.keys().next_back().unwrap_or(&0)));
        self.cache.put(&missing)
    }

    /// Reads tickets by number into the cache, and drops those that are gone.
    pub async fn fetch(&self, numbers: &[u64]) -> Result<Vec<Ticket>> {
        let tickets = self
            .client
            .tickets(numbers, &self.repository.viewer)
            .await?;
        let gone: Vec<u64> = numbers
            .iter()
            .copied()
            .filter(|number| tickets.iter().all(|ticket| ticket.number != *number))
            .collect();
        self.cache.update(&tickets, &gone)?;
        Ok(tickets)
    }
}
