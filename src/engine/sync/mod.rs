//! Bringing the cache up to date: open items first, then what their rules need, then history.
//!
//! Every page is stored as it comes, so a sync that is stopped keeps what it has, and the next goes
//! on from there.

mod branches;
mod evidence;
mod history;
mod issues;
mod lookups;
mod past_pulls;
mod pull_notes;
mod pulls;
pub mod repository;
pub(super) mod request;
mod tickets;
mod tidy;
pub(super) mod versions;
mod writers;

use std::cell::RefCell;

use anyhow::{Context, Result};
use jiff::SignedDuration;

use super::load::facts::{ClosedIssues, MergedPulls, WantedAs};
use super::load::{Loader, warming};
use super::repository::workspace::Workspace;
use super::{Reporter, WorkUpdate};
use crate::domain::item::Scope;
use crate::domain::settings::Backend;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Repository, Ticket};
use crate::github::{self, Client};
use crate::status::landing;
use crate::store::Cache;

/// Changes are asked for from this long before the watermark, since GitHub's replicas lag.
pub(super) const OVERLAP: SignedDuration = SignedDuration::from_mins(5);

/// One update of the cache from GitHub.
pub struct CacheSync<'a> {
    client: &'a Client,
    cache: &'a Cache,
    workspace: &'a Workspace,
    /// The sync has a loader because what to read next depends on what has been read.
    loader: Loader<'a>,
    pub repository: Repository,
    read_lag: SignedDuration,
    report: Reporter<'a>,
    /// The errors so far. The sync goes on after one, because a server that fails one query may
    /// still answer the others.
    failures: RefCell<Vec<anyhow::Error>>,
}

/// How far a sync goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    OpenItems,
    Everything,
}

/// The context of an error that has left only one part unread.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum UnreadPart {
    #[error("pull requests were read, and issues only in part")]
    Issues,
    #[error("all open items were read, and history only in part")]
    History,
}

/// What a scan needs that depends on the repository's settings and files.
#[derive(Clone, Copy)]
struct Needs {
    /// Whether tidy's rules need the open issues and pull requests.
    records: bool,
    documents: bool,
    bundles: bool,
    history: usize,
    pull_history: usize,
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
            pull_history: local.settings.pulls.history as usize,
        }
    }
}

fn is_of_one_query(error: &anyhow::Error) -> bool {
    let cause = error.downcast_ref::<github::Error>();
    cause.is_some_and(|it| it.is_refusal() || matches!(it, github::Error::TooHeavy(_)))
}

impl<'a> CacheSync<'a> {
    /// Reads the repository's own facts, on which all else rests.
    pub async fn begin(
        loader: Loader<'a>,
        client: &'a Client,
        report: Reporter<'a>,
    ) -> Result<Self> {
        let read_lag_ms = loader.config.settings().github.read_lag_ms;
        Ok(Self {
            client,
            cache: loader.cache,
            workspace: loader.workspace,
            loader,
            repository: repository::read(client, loader.cache).await?,
            read_lag: SignedDuration::from_millis(read_lag_ms.into()),
            report,
            failures: RefCell::default(),
        })
    }

    pub async fn scopes(self, scopes: &[Scope], depth: Depth) -> Result<()> {
        let outcome = self.in_order(scopes, depth).await;
        self.cache.put(&self.client.sizes())?;
        outcome
    }

    async fn in_order(&self, scopes: &[Scope], depth: Depth) -> Result<()> {
        let (needs, of_issues) = self.open_items(scopes).await?;
        if depth == Depth::Everything {
            self.for_rules(scopes, needs).await?;
        }
        let of_queue = self
            .take_first_failure()
            .and(of_issues.context(UnreadPart::Issues));
        if depth == Depth::OpenItems {
            return of_queue;
        }
        let of_history = self
            .history(scopes, needs)
            .await
            .and(self.take_first_failure());
        of_queue.and(of_history.context(UnreadPart::History))
    }

    fn go_on(&self, outcome: Result<()>) -> Result<()> {
        match outcome {
            Err(error) if is_of_one_query(&error) => {
                self.failures.borrow_mut().push(error);
                Ok(())
            }
            other => other,
        }
    }

    /// Returns the first failure since the last call, and clears the list.
    fn take_first_failure(&self) -> Result<()> {
        self.failures.take().into_iter().next().map_or(Ok(()), Err)
    }

    /// Reads the open items. The outcome for issues is returned separately, because threads and
    /// pull requests can do without them.
    async fn open_items(&self, scopes: &[Scope]) -> Result<(Needs, Result<()>)> {
        let wanted = |any: &[Scope]| any.iter().any(|scope| scopes.contains(scope));
        let local = tokio::sync::OnceCell::new();
        let needs = async || {
            let read = async || {
                self.settings_files().await?;
                self.loader.local_part()
            };
            anyhow::Ok(Needs::of(scopes, local.get_or_try_init(read).await?))
        };
        let issues = async {
            if wanted(&[Scope::Issues, Scope::Github]) || needs().await?.records {
                self.issues().await?;
            }
            // Warming starts here, because the issues are final and the listing of pull requests is
            // still waiting.
            if let Some(local) = local.get().filter(|_| wanted(&[Scope::Issues])) {
                let snapshot = Snapshot {
                    repository: Some(self.repository.clone().into()),
                    ..local.clone()
                };
                warming::begin(self.loader.cache.clone(), snapshot);
            }
            anyhow::Ok(())
        };
        let pulls = async {
            let users = [
                Scope::Issues,
                Scope::Threads,
                Scope::Pulls,
                Scope::Git,
                Scope::Backlog,
                Scope::Specs,
                Scope::Plans,
            ];
            if needs().await?.records || wanted(&users) {
                self.go_on(self.pulls().await)?;
            }
            anyhow::Ok(())
        };
        let (issues, pulls) = tokio::join!(issues, pulls);
        let issues = match issues {
            Err(error) if !is_of_one_query(&error) => return Err(error),
            other => other,
        };
        pulls?;
        self.go_on(self.vouch_for_markers().await)?;
        Ok((needs().await?, issues))
    }

    /// Fetches what the rules need to know about the open items.
    async fn for_rules(&self, scopes: &[Scope], needs: Needs) -> Result<()> {
        let wanted = |scope: Scope| scopes.contains(&scope);
        let snapshot = self.loader.contents(&[])?;
        let pulls: Vec<&Ticket> = snapshot.open_pulls().collect();
        let of_threads = async {
            if wanted(Scope::Threads) || wanted(Scope::Github) {
                self.go_on(self.policy_files(&pulls).await)?;
                self.go_on(self.line_histories(&pulls, true).await)?;
            }
            anyhow::Ok(())
        };
        let of_tidy = async {
            if wanted(Scope::Git) {
                self.go_on(self.ended_pulls().await)?;
            }
            if wanted(Scope::Github) || wanted(Scope::Pulls) {
                self.go_on(self.superseded(&pulls).await)?;
                self.trial_merges(&pulls)?;
            }
            if wanted(Scope::Pulls) {
                self.go_on(self.check_notes(&pulls).await)?;
                self.go_on(self.ask_about_approvers(&snapshot).await)?;
                let bases = snapshot.pulls().map(|(_, pull)| pull.base.clone());
                self.go_on(self.follow_branches(bases.collect()).await)?;
            }
            if needs.documents || wanted(Scope::Claims) {
                self.go_on(self.claims(&snapshot).await)?;
            }
            anyhow::Ok(())
        };
        let (of_threads, of_tidy) = tokio::join!(of_threads, of_tidy);
        of_threads.and(of_tidy)
    }

    async fn history(&self, scopes: &[Scope], needs: Needs) -> Result<()> {
        self.go_on(self.mend_gaps(WantedAs::Background).await)?;
        let has_new_history = self.cache.get::<MergedPulls>()?.total != self.repository.ended_pulls;
        if self.loader.options.is_unattended && scopes.contains(&Scope::Github) {
            self.go_on(self.recently_closed().await)?;
            // Merged pull requests are read so that no stale step is staged for an issue that is
            // fixed.
            self.go_on(self.past_pulls(needs.pull_history).await)?;
        }
        if scopes.contains(&Scope::Issues) {
            let (closed, merged) = tokio::join!(
                self.closed_issues(needs.history),
                self.past_pulls(needs.pull_history)
            );
            self.go_on(closed).and(self.go_on(merged))?;
            if !self.cache.get::<ClosedIssues>()?.is_at_end {
                self.go_on(self.recently_closed().await)?;
            }
        }
        let has_pulls = scopes.contains(&Scope::Pulls);
        if has_pulls && !scopes.contains(&Scope::Issues) {
            self.go_on(self.past_pulls(needs.pull_history).await)?;
        }
        let snapshot = self
            .loader
            .contents(has_pulls.then_some(Scope::Pulls).as_slice())?;
        let fixed_on = landing::branches_with_fixes(&snapshot);
        self.go_on(self.follow_branches(fixed_on).await)?;
        if has_pulls {
            self.go_on(self.requestable(&snapshot, has_new_history).await)?;
        }
        if needs.documents {
            self.go_on(self.closed_records(&snapshot).await)?;
        }
        if needs.bundles && snapshot.open_pulls().any(|pull| !pull.threads().is_empty()) {
            self.go_on(self.closed_issues(ClosedIssues::FOR_DOCUMENTS).await)?;
        }
        if scopes.contains(&Scope::Issues) {
            self.go_on(self.ask_about_openers(&snapshot).await)?;
            self.go_on(self.cited_tickets(&snapshot).await)?;
            self.go_on(self.pulls_written_on_after_end(&snapshot).await)?;
        }
        Ok(())
    }

    fn progress(&self, what: &'static str, done: usize, total: usize) {
        self.tell(WorkUpdate::Syncing {
            what,
            done,
            total: total.max(done),
        });
    }

    fn tell(&self, update: WorkUpdate) {
        (self.report)(update);
        // The sizes are saved here in case the process ends before the sync does. Losing them costs
        // only some retries.
        _ = self.cache.put(&self.client.sizes());
    }
}
