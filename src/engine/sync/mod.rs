//! Bringing the cache up to date. Every page is stored as it comes, so an interrupted sync keeps what it has.

mod evidence;
mod history;
mod issues;
mod lookups;
mod pulls;
mod tidy;

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::SignedDuration;
use tokio::sync::OnceCell;

use super::facts::{ClosedIssues, Header, Missing};
use super::{Engine, Report, Reporter};
use crate::github::{self, Client};
use crate::model::{Backend, Repository, Scope, Snapshot, Ticket};

/// Changes are asked for from this long before the watermark, since GitHub's replicas lag.
pub(super) const OVERLAP: SignedDuration = SignedDuration::from_mins(5);

pub(super) struct Syncer<'a> {
    pub engine: &'a Engine,
    pub client: &'a Client,
    pub repository: &'a Repository,
    pub report: Reporter<'a>,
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
            on_github(&[Scope::Docs, Scope::Plans]) && super::snapshot::has_documents(local);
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

impl Engine {
    /// Does nothing offline, or without a GitHub remote.
    pub async fn sync(&self, scopes: &[Scope], report: Reporter<'_>) -> Result<()> {
        if !self.has_github() || self.is_offline() {
            return Ok(());
        }
        let client = self.client()?;
        client.restore_page_sizes();
        let repository = self.read_repository().await?;
        let syncer = Syncer {
            engine: self,
            client,
            repository: &repository,
            report,
        };
        let wanted = |any: &[Scope]| any.iter().any(|scope| scopes.contains(scope));
        let needs = OnceCell::new();
        let needs = async || {
            let learn = async || {
                syncer.settings_files().await?;
                anyhow::Ok(Needs::of(scopes, &self.snapshot(&[])?))
            };
            needs.get_or_try_init(learn).await.copied()
        };

        // A server that refuses one query may still answer the others.
        let refusal = std::cell::OnceCell::new();
        let go_on = |outcome: Result<()>| match outcome {
            Err(error) if matches!(error.downcast_ref(), Some(github::Error::Refused(_))) => {
                Ok(_ = refusal.set(error))
            }
            other => other,
        };
        let issues = async {
            if wanted(&[Scope::Issues, Scope::Github]) || needs().await?.records {
                go_on(syncer.issues().await)?;
            }
            if wanted(&[Scope::Issues]) {
                go_on(syncer.closed_issues(needs().await?.history).await)?;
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
                go_on(syncer.pulls().await)?;
            }
            let pulls: Vec<Ticket> = self.snapshot(&[])?.open_pulls().cloned().collect();
            if wanted(&[Scope::Git]) {
                go_on(syncer.ended_pulls().await)?;
            }
            if wanted(&[Scope::Threads, Scope::Github]) {
                go_on(syncer.policy_files(&pulls).await)?;
                go_on(syncer.line_histories(&pulls, true).await)?;
            }
            if wanted(&[Scope::Github]) {
                go_on(syncer.superseded(&pulls).await)?;
            }
            if wanted(&[Scope::Issues]) {
                go_on(syncer.merged_pulls().await)?;
            }
            anyhow::Ok(())
        };
        let (issues, pulls) = tokio::join!(issues, pulls);
        issues.and(pulls)?;
        let (snapshot, needs) = (self.snapshot(&[])?, needs().await?);
        if wanted(&[Scope::Issues]) {
            go_on(syncer.writers(&snapshot).await)?;
        }
        if needs.documents || wanted(&[Scope::Claims]) {
            go_on(syncer.claims(&snapshot).await)?;
        }
        if needs.documents {
            go_on(syncer.closed_records(&snapshot).await)?;
        }
        if needs.bundles && snapshot.open_pulls().any(|pull| !pull.threads().is_empty()) {
            go_on(syncer.closed_issues(ClosedIssues::FOR_DOCUMENTS).await)?;
        }
        if wanted(&[Scope::Issues]) {
            go_on(syncer.cited_tickets(&snapshot).await)?;
        }
        if self.options.is_unattended && wanted(&[Scope::Github]) {
            go_on(syncer.recently_closed().await)?;
        }
        refusal.into_inner().map_or(Ok(()), Err)
    }

    /// Reads the repository's own facts, and keeps the cache true to them.
    pub(super) async fn read_repository(&self) -> Result<Repository> {
        let client = self.client()?;
        let (repository, origin) = (
            client.repository().await?,
            client.endpoint.graphql.to_string(),
        );
        let before = self.cache.get::<Header>()?;
        match before.repository.filter(|cached| {
            cached.id == repository.id
                && cached.viewer == repository.viewer
                && before.origin == origin
        }) {
            Some(cached) => self.follow_renames(&cached, &repository)?,
            // Another repository now has this name, or another account is looking.
            None => self.cache.clear()?,
        }
        self.cache.put(&Header {
            origin,
            repository: Some(repository.clone()),
        })?;
        Ok(repository)
    }

    /// Renaming or deleting a label or milestone changes tickets without touching their `updatedAt`.
    fn follow_renames(&self, before: &Repository, now: &Repository) -> Result<()> {
        let labels = before.labels.iter().map(|old| {
            (
                &old.name,
                now.labels
                    .iter()
                    .find(|label| label.id == old.id)
                    .map(|label| &label.name),
            )
        });
        let milestones = before.milestones.iter().map(|old| {
            (
                &old.title,
                now.milestones
                    .iter()
                    .find(|new| new.number == old.number)
                    .map(|new| &new.title),
            )
        });
        let is_change = |(old, new): &(&String, Option<&String>)| Some(*old) != *new;
        let (labels, milestones): (Vec<_>, Vec<_>) = (
            labels.filter(is_change).collect(),
            milestones.filter(is_change).collect(),
        );
        if labels.is_empty() && milestones.is_empty() {
            return Ok(());
        }
        let renamed = |changes: &[(&String, Option<&String>)], name: &String| match changes
            .iter()
            .find(|(old, _)| *old == name)
        {
            Some((_, new)) => new.cloned(),
            None => Some(name.clone()),
        };
        let follow = |ticket: &Ticket| {
            let labels: Vec<_> = ticket
                .labels
                .iter()
                .filter_map(|name| renamed(&labels, name))
                .collect();
            let milestone = ticket
                .milestone
                .as_ref()
                .and_then(|title| renamed(&milestones, title));
            (labels != ticket.labels || milestone != ticket.milestone).then(|| Ticket {
                labels,
                milestone,
                ..ticket.clone()
            })
        };
        self.cache.update(
            &self
                .cache
                .tickets()?
                .values()
                .filter_map(|ticket| follow(ticket))
                .collect::<Vec<_>>(),
            &[],
        )
    }
}

impl Syncer<'_> {
    fn progress(&self, what: &'static str, done: usize, total: usize) {
        (self.report)(Report::Syncing {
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
        let mut missing = self.engine.cache.get::<Missing>()?;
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
        self.engine.cache.put(&missing)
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
        self.engine.cache.update(&tickets, &gone)?;
        Ok(tickets)
    }
}
