//! Runs tasks so that each ends fully done or fully absent. `docs/safety.md` states the rules.

mod land;
mod pace;
mod roll_back;
mod verify;

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use tokio_util::sync::CancellationToken;

use super::observer::Observer;
use super::run_branch::{touches_files, why_elsewhere};
use super::{Clock, Engine, Prepared, Report, Reporter};
use crate::model::{
    Basis, CheckLine, Choice, Entry, GithubSettings, Order, Phase, Progress, Run, RunId,
    SavedDecision, Status, Task,
};
use crate::store::{RunLock, WriteLog};
use land::Way;
use pace::Pacer;

pub struct Outcome {
    pub run: Run,
    /// What ended the run early, if not the operator.
    pub halted: Option<anyhow::Error>,
}

/// Why a step was not brought about.
enum Stop {
    /// Someone else got there first.
    Changed(String),
    /// Failed for good. Other actions may still work.
    Refused(String),
    /// Nothing more can be done for now: GitHub is out of reach, or the token or the rate limit has run out.
    Halted(anyhow::Error),
    Interrupted,
    /// The journal cannot be written, so nothing else may be.
    Unjournalled(anyhow::Error),
}

impl Stop {
    fn reason(&self) -> String {
        match self {
            Self::Changed(why) | Self::Refused(why) => why.clone(),
            Self::Halted(error) | Self::Unjournalled(error) => format!("{error:#}"),
            Self::Interrupted => "interrupted".to_owned(),
        }
    }

    fn ends_run(&self) -> bool {
        !matches!(self, Self::Changed(_) | Self::Refused(_))
    }
}

type Flow<T = ()> = std::result::Result<T, Stop>;

struct Executor<'a> {
    engine: &'a Engine,
    run: Run,
    observer: Observer,
    clock: Clock,
    pacer: Pacer,
    write_log: WriteLog,
    settings: GithubSettings,
    cancel: &'a CancellationToken,
    report: Reporter<'a>,
    /// Tasks that are applied, and whose sources have been read since.
    read_back: Vec<usize>,
    /// When this process finished writing each task.
    written: HashMap<usize, jiff::Timestamp>,
}

impl Engine {
    /// An `Err` means that the run did not begin.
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
                let lock = RunLock::acquire(&self.folders.data)?;
                observer.forget_all();
                self.ensure_still_unsettled(&run, &superseded)?;
                lock
            }
        };
        // The checkout can be switched while a preview is open, or before a run is resumed.
        let has_files_to_do = run.commit.is_due
            || run
                .tasks
                .iter()
                .any(|task| !task.is_settled() && touches_files(task));
        if let Some(why) = why_elsewhere(&run, observer.git.as_ref()).filter(|_| has_files_to_do) {
            bail!("nothing was written: {why}");
        }
        self.plan_commit(&mut run, observer.git.as_ref())?;
        self.journal_whole(&mut run)?;
        self.hand_over(&superseded, &run)?;

        let settings = self.config.settings().github;
        // Up from `host/owner/name`.
        let write_log = WriteLog::new(
            self.folders
                .data
                .ancestors()
                .nth(2)
                .unwrap_or(&self.folders.data),
        );
        let pacer = Pacer::new(&settings, write_log.recent(self.options.clock.now()));
        let mut executor = Executor {
            engine: self,
            run,
            observer,
            clock: self.options.clock.clone(),
            pacer,
            write_log,
            settings,
            cancel,
            report,
            read_back: Vec::new(),
            written: HashMap::new(),
        };
        let halted = executor.run_all().await;
        drop(lock);
        if let Err(error) = self.expire_trash() {
            executor.run.notes.push(format!(
                "What has expired is still in the trash: {error:#}."
            ));
        }
        Ok(Outcome {
            run: executor.run,
            halted,
        })
    }

    fn journal_whole(&self, run: &mut Run) -> Result<()> {
        if run.tasks.is_empty() || run.is_digest {
            Ok(())
        } else {
            self.store.save_run(run)
        }
    }

    /// While a preview was open, another process may have settled what this run means to continue.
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
                "another tidewatch has run since this was previewed, so nothing was written; preview it again"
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
                task.entries
                    .iter_mut()
                    .for_each(|entry| entry.progress = Progress::Todo);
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

impl Executor<'_> {
    async fn run_all(&mut self) -> Option<anyhow::Error> {
        let mut stop = self.work().await.err();
        if !matches!(stop, Some(Stop::Unjournalled(_))) {
            stop = stop.or(self.verify_applied().await.err());
        }
        if !matches!(stop, Some(Stop::Unjournalled(_))) {
            stop = self.fall_back().await.err().or(stop);
        }
        let mut uncommitted = None;
        if let Some(git) = self
            .observer
            .git
            .as_ref()
            .filter(|_| self.run.commit.is_due && !matches!(stop, Some(Stop::Unjournalled(_))))
        {
            if let Some(why) = why_elsewhere(&self.run, Some(git)) {
                uncommitted = Some(anyhow::anyhow!(
                    "its files are not committed: {why}, then `tidewatch resume`"
                ));
            } else {
                uncommitted = self.engine.commit(&mut self.run, git).err();
                self.run.commit.is_due = false;
            }
        }
        for task in self
            .run
            .tasks
            .iter_mut()
            .filter(|task| task.phase == Phase::NotStarted)
        {
            task.error = stop.as_ref().map(Stop::reason);
        }
        let saved = self.engine.journal_whole(&mut self.run);
        match stop {
            Some(Stop::Halted(error)) => Some(error),
            Some(Stop::Unjournalled(error)) => Some(error.context(
                "stopped, because nothing is written without its journal; free some space, then run `tidewatch resume`",
            )),
            _ => saved.err().or(uncommitted),
        }
    }

    async fn work(&mut self) -> Flow {
        for position in 0..self.run.tasks.len() {
            match self.run.tasks[position].phase {
                Phase::Settled(Status::Changed) => self.remember(position)?,
                Phase::Settled(_) | Phase::Applied => {}
                _ if self.cancel.is_cancelled() => return Err(Stop::Interrupted),
                Phase::RollingBack(ending) => self.roll_back(position, ending).await?,
                Phase::NotStarted | Phase::Applying => self.advance(position).await?,
            }
            self.verify_read_back().await?;
        }
        Ok(())
    }

    /// What could not be filed on GitHub is kept as a local record, by a task of its own.
    async fn fall_back(&mut self) -> Flow {
        for position in 0..self.run.tasks.len() {
            let failed = &self.run.tasks[position];
            let order = Order {
                id: format!("{}:unsynced", failed.order.id),
                ..failed.order.clone()
            };
            let is_due = matches!(
                failed.phase,
                Phase::Settled(Status::Failed | Status::RolledBack)
            ) && self.run.tasks.iter().all(|task| task.order.id != order.id);
            let Some(step) = failed.fallback.clone().filter(|_| is_due) else {
                continue;
            };
            let remarks = vec![format!(
                "{} could not be filed on GitHub, and is saved as an unsynced record.",
                order.subject.target.name()
            )];
            self.run.tasks.push(Task {
                entries: vec![Entry {
                    step,
                    progress: Progress::Todo,
                }],
                remarks,
                ..Task::new(order)
            });
            self.advance(self.run.tasks.len() - 1).await?;
            self.verify_applied().await?;
        }
        Ok(())
    }

    /// Writes the task's steps in order, or takes back those written.
    async fn advance(&mut self, position: usize) -> Flow {
        self.run.tasks[position].error = None;
        let mut stop = None;
        for index in 0..self.run.tasks[position].entries.len() {
            if stop.is_none()
                && matches!(
                    self.run.tasks[position].entries[index].progress,
                    Progress::Todo | Progress::Expected | Progress::Sent
                )
            {
                stop = self.land(position, index, Way::Forward).await.err();
            }
        }
        let task = &mut self.run.tasks[position];
        let Some(stop) = stop else {
            task.phase = Phase::Applied;
            self.written.insert(position, self.clock.now());
            return self.journal(position);
        };
        task.error = Some(stop.reason());
        match (&stop, task.may_have_written()) {
            (Stop::Unjournalled(_), _) => return Err(stop),
            (Stop::Changed(_), false) => {
                task.phase = Phase::Settled(Status::Changed);
                self.remember(position)?;
            }
            (Stop::Refused(_), false) => task.phase = Phase::Settled(Status::Failed),
            (_, false) => task.phase = Phase::NotStarted,
            // Interrupted in a wait that GitHub imposed, which a roll-back would have to sit out too.
            (Stop::Interrupted, true) => task.error = None,
            // What has no reverse can only be gone on with, once GitHub answers again.
            (Stop::Halted(_), true)
                if task
                    .entries
                    .iter()
                    .any(|entry| entry.progress.may_stand() && entry.step.reversed().is_none()) =>
            {
                task.error = None
            }
            (_, true) => {
                task.checks = vec![CheckLine {
                    text: stop.reason(),
                    ok: false,
                }];
                self.roll_back(position, Status::RolledBack).await?;
            }
        }
        self.journal(position)?;
        if stop.ends_run() { Err(stop) } else { Ok(()) }
    }

    fn journal(&self, position: usize) -> Flow {
        let task = &self.run.tasks[position];
        if !self.run.is_digest {
            self.engine
                .store
                .save_task(self.run.id, position, task)
                .map_err(Stop::Unjournalled)?;
        }
        (self.report)(Report::Task {
            position,
            task: Box::new(task.clone()),
        });
        Ok(())
    }

    /// Saves what a settled task means for its item, so that the queue neither offers it again nor hides a change.
    fn remember(&self, position: usize) -> Flow {
        let task = &self.run.tasks[position];
        let Order {
            id,
            subject,
            action,
            basis,
            offered,
            ..
        } = &task.order;
        let (action, now) = (
            action.clone(),
            Basis::of(&subject.target, &self.observer.snapshot),
        );
        let choice = match task.status() {
            _ if self.run.is_digest => return Ok(()),
            Status::Verified if task.takes_back => Some(Choice::Undone { action }),
            Status::Verified => Some(Choice::Applied { action }),
            _ if task.undoes.is_some() => return Ok(()),
            _ => basis
                .changes(&now)
                .map(|changes| Choice::Lapsed { action, changes }),
        };
        self.engine
            .store
            .decide(&[(
                id.clone(),
                choice.map(|choice| SavedDecision {
                    choice,
                    basis: now,
                    offered: offered.clone(),
                }),
            )])
            .map_err(Stop::Unjournalled)
    }
}
