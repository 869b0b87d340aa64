//! Running: from a request to a prepared run, through the executor, to the run's commit.

mod amendments;
mod branch;
mod commit;
mod execute;
mod journal;
pub mod journal_file;
mod observer;
mod past;
mod prepare;
mod receipts;
mod trash;
mod withdrawals;

pub use observer::Observer;
pub use prepare::{Prepared, Request};
pub use trash::TrashItem;

use std::collections::HashSet;

use anyhow::{Result, bail};
use tokio_util::sync::CancellationToken;

use super::Reporter;
use super::load::Loader;
use super::repository::gateway::Gateway;
use super::repository::workspace::Workspace;
use crate::clock::Clock;
use crate::domain::action::Action;
use crate::domain::item::{Basis, Order, Subject, Target};
use crate::domain::run::{Entry, Progress, Run, RunId, Status, Task};
use crate::domain::snapshot::Snapshot;
use crate::domain::step::Step;
use crate::git::Git;
use crate::store::{RunLock, Store};
use branch::{touches_files, why_elsewhere};
use execute::{Executor, Stop};
use journal::Journal;
use receipts::Receipts;

/// The only writer to GitHub, the checkout and the journal of runs.
#[derive(Clone, Copy)]
pub struct Runner<'a> {
    workspace: &'a Workspace,
    gateway: &'a Gateway,
    loader: Loader<'a>,
    store: &'a Store,
    clock: &'a Clock,
}

pub struct Outcome {
    pub run: Run,
    /// What ended the run early, if not the operator.
    pub halted: Option<anyhow::Error>,
}

/// Steps that follow from what is there, and not from anyone's decision. See
/// [`Journal::Discarded`].
pub struct Chore {
    pub target: Target,
    pub title: &'static str,
    pub steps: Vec<Step>,
}

impl<'a> Runner<'a> {
    pub fn new(loader: Loader<'a>, gateway: &'a Gateway, store: &'a Store) -> Self {
        Self {
            workspace: loader.workspace,
            gateway,
            loader,
            store,
            clock: &loader.options.clock,
        }
    }

    fn receipts(&self) -> Receipts<'a> {
        let lag_ms = self.loader.config.settings().github.read_lag_ms;
        Receipts {
            store: self.store,
            lag: std::time::Duration::from_millis(lag_ms.into()),
        }
    }

    pub fn lock(&self) -> Result<RunLock> {
        RunLock::acquire(&self.store.folder())
    }

    /// Executes a prepared run. An `Err` means that the run did not begin.
    pub async fn execute(
        &self,
        prepared: Prepared,
        cancel: &CancellationToken,
        report: Reporter<'_>,
    ) -> Result<Outcome> {
        let Prepared {
            mut run,
            mut observer,
            lock,
            superseded,
        } = prepared;
        let lock = match lock {
            Some(lock) => lock,
            None => {
                let lock = self.lock()?;
                observer.forget_all();
                self.ensure_still_unsettled(&run, &superseded)?;
                lock
            }
        };
        // The checkout can be switched while a preview is open, or before a run is resumed.
        let has_files_to_do = run.commit.is_due || run.unsettled_tasks().any(touches_files);
        if has_files_to_do && let Some(why) = why_elsewhere(&run, observer.git.as_ref()) {
            bail!("nothing was written: {why}");
        }
        if let Some(git) = &observer.git {
            if run.id == 0 {
                run.commit.withheld = self.withheld_files(&run, git)?;
            }
            run.commit.is_due |= commit::has_files_ahead(&run);
        }
        let journal = Journal::Kept(self.store);
        journal.save_run(&mut run)?;
        self.hand_over(&superseded, &run)?;

        let executor = Executor::new(*self, run, observer, journal, cancel, report);
        let mut outcome = self.see_through(executor, &commit::message).await;
        drop(lock);
        let expiry_note = self.expire_trash().unwrap_or_else(|error| {
            Some(format!(
                "What has expired is still in the trash: {error:#}."
            ))
        });
        outcome.run.notes.extend(expiry_note);
        Ok(outcome)
    }

    /// Runs a chore and commits its files. The lock must have been held since before the observer
    /// read what the chore rests on.
    pub async fn do_chore(
        &self,
        chore: Chore,
        commit_message: &str,
        observer: Observer,
        _lock: &RunLock,
        cancel: &CancellationToken,
        report: Reporter<'_>,
    ) -> Outcome {
        let mut run = self.run_of_chore(chore, &observer);
        run.commit.is_due = observer.git.is_some() && commit::has_files_ahead(&run);
        let executor = Executor::new(*self, run, observer, Journal::Discarded, cancel, report);
        self.see_through(executor, &|_, _| commit_message.to_owned())
            .await
    }

    pub fn observer(&self, snapshot: Snapshot, git: Option<Git>) -> Observer {
        // An old run's checkout may differ from the one that the settings were read from, so it is
        // told which branch to trust.
        if let Some(git) = &git
            && snapshot.has_checkout
        {
            git.trust_branch(self.workspace.rules_branch(snapshot.repository.as_deref()));
        }
        Observer::new(snapshot, git, self.clock.clone())
    }

    fn run_of_chore(&self, chore: Chore, observer: &Observer) -> Run {
        let order = Order {
            id: chore.title.to_owned(),
            action: Action::Keep,
            basis: Basis::of(&chore.target, &observer.snapshot),
            subject: Subject {
                target: chore.target,
                repo: self.workspace.name().into(),
                title: chore.title.into(),
                url: None,
            },
            cites_commit: false,
            was_batched: false,
            offered: None,
        };
        let entries = chore.steps.into_iter().map(Entry::todo).collect();
        self.new_run(
            observer,
            vec![Task {
                entries,
                ..Task::new(order)
            }],
        )
    }

    /// Runs the tasks, commits the files of those that were verified, and journals the end.
    async fn see_through(
        &self,
        mut executor: Executor<'_>,
        message: commit::Wording<'_>,
    ) -> Outcome {
        let stop = executor.run_all().await;
        let Executor {
            mut run,
            observer,
            journal,
            ..
        } = executor;
        if stop.is_none() {
            let failures = self.explain_withdrawals(&run, &observer).await;
            run.notes.extend(failures);
        }
        let mut uncommitted = None;
        if let Some(git) = &observer.git
            && run.commit.is_due
            && !matches!(stop, Some(Stop::Unjournalled(_)))
        {
            uncommitted = self.commit(&mut run, git, message).await.err();
        }
        let saved = journal.save_run(&mut run);
        let halted = match stop {
            Some(Stop::Halted(error)) => Some(error),
            Some(Stop::Unjournalled(error)) => Some(error.context(
                "stopped, because nothing is written without its journal; free some space, then \
                 run `tidewatch resume`",
            )),
            _ => saved.err().or(uncommitted),
        };
        Outcome { run, halted }
    }

    /// Fails if another process has settled, while the preview was open, a task that this run means
    /// to continue or replace.
    fn ensure_still_unsettled(
        &self,
        run: &Run,
        superseded: &HashSet<(RunId, usize)>,
    ) -> Result<()> {
        let unsettled = self.store.unsettled_runs()?;
        let is_open = |id: RunId, position: usize| {
            unsettled
                .iter()
                .any(|other| other.id == id && !other.tasks[position].is_settled())
        };
        let resumed = run
            .tasks
            .iter()
            .enumerate()
            .filter(|(_, task)| run.id != 0 && !task.is_settled())
            .map(|(position, _)| (run.id, position));
        if !resumed
            .chain(superseded.iter().copied())
            .all(|(id, position)| is_open(id, position))
        {
            bail!(
                "another tidewatch has run since this was previewed, so nothing was written; \
                 preview it again"
            );
        }
        Ok(())
    }

    fn hand_over(&self, superseded: &HashSet<(RunId, usize)>, successor: &Run) -> Result<()> {
        for run in self.store.unsettled_runs()? {
            for (position, mut task) in run
                .tasks
                .into_iter()
                .enumerate()
                .filter(|(position, _)| superseded.contains(&(run.id, *position)))
            {
                for entry in &mut task.entries {
                    entry.progress = Progress::Todo;
                }
                let note = if successor.undoes == Some(run.id) {
                    "given up by an undo".to_owned()
                } else {
                    format!("taken over by run {}", successor.id)
                };
                task.settle(Status::NotStarted, Some(note));
                self.store.save_task(run.id, position, &task)?;
            }
        }
        Ok(())
    }
}
