//! From a request to a run that is ready to execute: everything is read and checked, and nothing is
//! written.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::Runner;
use super::branch::{self, touches_files, why_elsewhere};
use super::observer::Observer;
use super::past::find;
use crate::domain::action::Action;
use crate::domain::item::Choice;
use crate::domain::item::{Order, Scope, Target};
use crate::domain::proposal::Proposal;
use crate::domain::run::{Phase, Run, RunCommit, RunId, Status, Task};
use crate::domain::settings::Backend;
use crate::domain::snapshot::{Snapshot, Source};
use crate::domain::ticket::Ticket;
use crate::domain::usage;
use crate::engine::load::facts::LineHistories;
use crate::engine::load::snapshot::checked_out_pull;
use crate::engine::sync::{CacheSync, Depth};
use crate::git::Git;
use crate::plan::{self, History};
use crate::store::RunLock;

#[derive(Clone, Debug)]
pub enum Request {
    Apply {
        orders: Vec<Order>,
        scanned_at: Option<Timestamp>,
        /// What the scan covered, for the commit's message.
        scopes: Vec<Scope>,
    },
    /// Without `run`, this undoes the last applied run that is not yet undone. With no `items`, it
    /// undoes all of the run's items.
    Undo {
        run: Option<RunId>,
        items: Vec<String>,
    },
    /// `give_up` rolls back what is half done and drops what has not started.
    Resume { run: RunId, give_up: bool },
}

pub struct Prepared {
    pub run: Run,
    pub(super) observer: Observer,
    /// The run lock, if it has been held since before the reads. Without it the reads are made
    /// again, as another run may have come between.
    pub(super) lock: Option<RunLock>,
    /// Unsettled tasks of earlier runs that this one replaces.
    pub(super) superseded: HashSet<(RunId, usize)>,
}

impl Runner<'_> {
    /// Prepares a run for a preview. It takes no lock, since a preview may stay open for any time.
    pub async fn prepare(&self, request: Request) -> Result<Prepared> {
        let runs = self.store.runs()?;
        let history = History::new(&runs);
        let (run, observer, mut superseded) = match request {
            Request::Apply {
                mut orders,
                scanned_at,
                scopes,
            } => {
                let names = self.workspace.names();
                orders.iter_mut().for_each(|it| names.update_order(it));
                self.refuse_unapproved_proposals(&orders)?;
                let (mut run, observer, superseded) =
                    self.prepare_apply(&orders, scanned_at, &history).await?;
                run.commit.scopes = Scope::names(&scopes);
                (run, observer, superseded)
            }
            Request::Undo { run, items } => self.prepare_undo(run, &items, &history).await?,
            Request::Resume { run, give_up } => {
                self.prepare_resume(find(&runs, run)?, give_up).await?
            }
        };
        superseded.retain(|(id, _)| *id != run.id);
        Ok(Prepared {
            run,
            observer,
            lock: None,
            superseded,
        })
    }

    /// Only the console saves an approval, so a plan cannot approve a proposal, nor change one that
    /// is approved.
    fn refuse_unapproved_proposals(&self, orders: &[Order]) -> Result<()> {
        for order in orders
            .iter()
            .filter(|it| Proposal::is_named_by(&it.id) && !it.action.is_keep())
        {
            let subject = format!("{}{}:", order.subject.repo, order.subject.target.key());
            let saved = self.store.decisions_under(&subject)?;
            let approved = Vec::from_iter(saved.iter().filter_map(|(id, it)| match &it.choice {
                Choice::Approve { action } | Choice::Applied { action } => Some((id, action)),
                _ => None,
            }));
            let is_covered = |part| approved.iter().any(|(_, action)| action.includes(part));
            if approved.iter().all(|(id, _)| **id != order.id)
                || !order.action.parts().iter().all(is_covered)
            {
                return Err(usage!(
                    "item {} is an agent's proposal, which only the console approves; run \
                     `tidewatch`",
                    order.id
                ));
            }
        }
        Ok(())
    }

    /// Prepares a run that is executed at once, and holds the lock from before the first read.
    pub async fn prepare_locked(&self, request: Request) -> Result<Prepared> {
        let lock = self.lock()?;
        Ok(Prepared {
            lock: Some(lock),
            ..self.prepare(request).await?
        })
    }

    pub(super) fn new_run(&self, observer: &Observer, tasks: Vec<Task>) -> Run {
        let is_remote = tasks
            .iter()
            .flat_map(Task::sources)
            .any(|source| source.is_remote());
        let actor = match &observer.snapshot.repository {
            Some(repository) if is_remote => Some(repository.viewer.clone()),
            _ => None,
        };
        Run {
            id: 0,
            started_at: Timestamp::now(),
            scanned_at: None,
            actor,
            checkout: observer
                .git
                .as_ref()
                .map(|git| git.root.display().to_string()),
            branch: observer.git.as_ref().map(branch::checked_out),
            undoes: None,
            notes: Vec::new(),
            commit: RunCommit::default(),
            batch: None,
            unattended: None,
            acts_for: observer.acts_for.clone(),
            tasks,
        }
    }

    async fn begin_sync(&self) -> Result<CacheSync<'_>> {
        let sync = CacheSync::begin(self.loader, self.gateway.client()?, &|_| ()).await?;
        self.workspace.ensure_is(&sync.repository)?;
        Ok(sync)
    }

    async fn prepare_apply(
        &self,
        orders: &[Order],
        scanned_at: Option<Timestamp>,
        history: &History<'_>,
    ) -> Result<Preparation> {
        let active = orders.iter().filter(|order| !order.action.is_keep());
        let sources: Vec<Source> = active.flat_map(plan::sources).collect();
        let touches_git = sources.contains(&Source::Checkout);
        let files_issue = |order: &Order| match order.action {
            Action::Capture { .. } | Action::Queue { .. } => {
                self.workspace.has_github()
                    && self.loader.rules().is_ok_and(|rules| {
                        rules.config.settings().records.backend != Some(Backend::LocalFiles)
                    })
            }
            _ => order.action == Action::Sync,
        };
        let files_issues = orders.iter().any(files_issue);
        let sync = if files_issues || sources.iter().any(Source::is_remote) {
            Some(self.begin_sync().await?)
        } else if touches_git {
            // Deleting a branch needs no token; GitHub only adds what it knows of the branch's pull
            // requests.
            self.begin_sync().await.ok()
        } else {
            None
        };
        if let Some(sync) = &sync {
            sync.settings_files().await?;
            if files_issues {
                // Issues are synced first, so that one that already exists is found and not filed
                // again.
                sync.issues().await?;
            }
            if touches_git {
                sync.pulls().await?;
                sync.ended_pulls().await?;
            }
        }
        let mut observer = self.observer(
            self.loader
                .snapshot(if touches_git { &[Scope::Git] } else { &[] })?,
            self.workspace.git.clone(),
        );
        observer.read(self, sources).await?;
        self.await_mergeability(orders, &mut observer).await?;
        // This is worked out again, because the cache may not have had the pull request that was
        // just read.
        observer.snapshot.current_pull = self
            .workspace
            .git
            .as_ref()
            .and_then(|git| checked_out_pull(git, &observer.snapshot));

        let to_resolve: HashSet<u64> = orders
            .iter()
            .filter(|order| matches!(order.action, Action::Resolve { .. }))
            .filter_map(|order| order.subject.target.number())
            .collect();
        if let Some(sync) = &sync
            && !to_resolve.is_empty()
        {
            let pulls: Vec<&Ticket> = to_resolve
                .iter()
                .filter_map(|&number| observer.snapshot.ticket(number))
                .collect();
            sync.line_histories(&pulls, false).await?;
            observer.snapshot.line_history =
                Arc::new(self.loader.cache.get::<LineHistories>()?.by_key);
        }
        observer.snapshot.draft_commits = Arc::new(self.draft_commits(orders, &observer.snapshot));
        let tasks = plan::build(
            orders,
            scanned_at,
            &self.lapsed_deletions(orders, scanned_at).await?,
            history,
            &observer.snapshot,
        );
        let superseded = history.superseded_by(&tasks);
        let mut notes = crate::scan::threads::open_questions(orders, &observer.snapshot);
        let actions = orders.iter().map(|it| (&it.subject.target, &it.action));
        let next = crate::conventions::next_actions::after(actions, &observer.snapshot);
        notes.extend(next.iter().map(|line| format!("Next: {line}")));
        Ok((
            Run {
                scanned_at,
                notes,
                ..self.new_run(&observer, tasks)
            },
            observer,
            superseded,
        ))
    }

    /// Reads again the pull requests whose mergeability is unknown. The first read only makes
    /// GitHub start working it out.
    async fn await_mergeability(&self, orders: &[Order], observer: &mut Observer) -> Result<()> {
        const MORE_READS: u32 = 3;
        let pause = observer.snapshot.settings.github.retry_pause_ms;
        for pauses in 1..=MORE_READS {
            let seen = &observer.snapshot;
            let merges = orders.iter().filter(|order| order.action.merges());
            let unknown: Vec<Source> = merges
                .flat_map(|order| plan::draft(order, seen))
                .filter(|step| plan::awaits_mergeability(step, seen))
                .map(|step| step.source())
                .collect();
            if unknown.is_empty() {
                break;
            }
            self.clock
                .sleep(Duration::from_millis(pause.into()) * pauses)
                .await;
            observer.read(self, unknown).await?;
        }
        Ok(())
    }

    /// Scans again for batch-approved deletions of files that turn out to be needed, and returns
    /// the reasons by item id. Such a deletion rests on other records too, which its own basis does
    /// not cover.
    async fn lapsed_deletions(
        &self,
        orders: &[Order],
        scanned_at: Option<Timestamp>,
    ) -> Result<HashMap<String, String>> {
        let is_file = |order: &Order| {
            matches!(
                order.subject.target,
                Target::Record { .. } | Target::File { .. }
            )
        };
        let ids: HashSet<&String> = orders
            .iter()
            .filter(|order| order.was_batched && order.action == Action::delete() && is_file(order))
            .map(|order| &order.id)
            .collect();
        if ids.is_empty() {
            return Ok(HashMap::new());
        }
        let scopes = [Scope::Backlog, Scope::Docs, Scope::Plans];
        // Deleting local files needs no network, so if the sync fails the cache is used as it is.
        if let Ok(sync) = self.begin_sync().await {
            _ = sync.scopes(&scopes, Depth::Everything).await;
        }
        let snapshot = Snapshot {
            now: scanned_at.unwrap_or(self.loader.options.now()),
            ..self.loader.snapshot(&scopes)?
        };
        let items = crate::scan::scan(&snapshot, &scopes).into_iter();
        Ok(items
            .filter(|item| ids.contains(&item.id) && item.details.is_needed())
            .map(|item| (item.id.clone(), item.reason.clone()))
            .collect())
    }

    async fn prepare_undo(
        &self,
        id: Option<RunId>,
        items: &[String],
        history: &History<'_>,
    ) -> Result<Preparation> {
        let with_item = || {
            history.runs.iter().find(|run| {
                run.undoes.is_none()
                    && plan::undo::tasks(run, items, history).is_ok_and(|tasks| !tasks.is_empty())
            })
        };
        let original = match id {
            Some(id) => Some(find(history.runs, id)?),
            None if items.is_empty() => history.last_undoable(),
            None => with_item(),
        };
        let Some(original) = original else {
            bail!("there is nothing to undo; `tidewatch runs` lists past runs")
        };
        let mut tasks = plan::undo::tasks(original, items, history)?;
        let mut lasting = history.lasting(original);
        lasting.retain(|task| items.is_empty() || items.contains(&task.order.id));
        let notes = Vec::from_iter(lasting.iter().map(|task| {
            format!(
                "{}: \"{}\" cannot be undone.",
                task.order.subject.target.name(),
                task.order.action.summary()
            )
        }));
        if tasks.is_empty() && !notes.is_empty() {
            bail!(
                "run {} has nothing that can be taken back. {} `tidewatch runs` lists the others",
                original.id,
                notes.join(" ")
            );
        }
        let observer = self
            .observe(original, tasks.iter().flat_map(Task::sources).collect())
            .await?;
        if let Some(why) = why_elsewhere(original, observer.git.as_ref()) {
            for task in tasks.iter_mut().filter(|task| touches_files(task)) {
                task.settle(Status::Failed, Some(why.clone()));
            }
        }
        plan::undo::rehearse(&mut tasks, &observer.snapshot);
        // What the undone run never started must not be started by a later `resume`.
        let unstarted = original.tasks.iter().enumerate().filter(|(_, task)| {
            task.phase == Phase::NotStarted && (items.is_empty() || items.contains(&task.order.id))
        });
        let mut superseded: HashSet<_> = unstarted
            .map(|(position, _)| (original.id, position))
            .collect();
        superseded.extend(history.superseded_by(&tasks));
        Ok((
            Run {
                undoes: Some(original.id),
                notes,
                ..self.new_run(&observer, tasks)
            },
            observer,
            superseded,
        ))
    }

    async fn prepare_resume(&self, run: &Run, give_up: bool) -> Result<Preparation> {
        let mut run = run.clone();
        if give_up {
            run.tasks.iter_mut().for_each(give_up_on);
        }
        let sources = run.unsettled_tasks().flat_map(Task::sources).collect();
        let observer = self.observe(&run, sources).await?;
        Ok((run, observer, HashSet::new()))
    }

    /// Reads the sources afresh on behalf of a journalled run, in its checkout and as its account.
    pub(super) async fn observe(&self, run: &Run, mut sources: Vec<Source>) -> Result<Observer> {
        let is_local = run.commit.is_due || sources.iter().any(|source| !source.is_remote());
        let git = match run
            .checkout
            .as_deref()
            .map(std::path::Path::new)
            .filter(|root| is_local && root.is_dir())
        {
            Some(root) => Git::discover(root)?,
            None => self.workspace.git.clone(),
        };
        let is_remote = sources.iter().any(Source::is_remote);
        if is_remote {
            sources.push(Source::Repository);
        }
        let mut observer = self.observer(
            Snapshot {
                now: self.loader.options.now(),
                repo: self.workspace.name().into(),
                ..Snapshot::default()
            },
            git,
        );
        observer.acts_for.clone_from(&run.acts_for);
        observer.read(self, sources).await?;
        if let Some((actor, now)) = run
            .actor
            .as_ref()
            .zip(observer.snapshot.repository.as_ref())
            .filter(|(actor, now)| !now.is_viewer(actor))
        {
            bail!(
                "run {} was made as {actor}, and this token is {}'s; use {actor}'s token, by which \
                 its writes are recognised",
                run.id,
                now.viewer
            );
        }
        Ok(observer)
    }
}

type Preparation = (Run, Observer, HashSet<(RunId, usize)>);

fn give_up_on(task: &mut Task) {
    match task.phase {
        Phase::NotStarted => task.settle(Status::NotStarted, Some("given up".to_owned())),
        Phase::Applying => {
            task.phase = Phase::RollingBack(Status::RolledBack);
            task.error = None;
        }
        Phase::Applied | Phase::RollingBack(_) | Phase::Settled(_) => {}
    }
}
