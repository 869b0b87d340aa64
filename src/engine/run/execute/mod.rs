//! Runs tasks so that each ends fully done or fully absent. `docs/reference/safety.md` states the
//! rules.

mod land;
mod landing;
mod pace;
mod read;
mod roll_back;
mod send;
mod verify;
mod wait;

use std::collections::HashMap;

use tokio_util::sync::CancellationToken;

use super::Runner;
use super::journal::Journal;
use super::observer::Observer;
use crate::clock::Clock;
use crate::domain::item::{Basis, Choice, Order, SavedDecision};
use crate::domain::run::{CheckLine, Entry, Phase, Progress, Run, Status, Task};
use crate::domain::settings::GithubSettings;
use crate::domain::step::Step;
use crate::engine::{Reporter, WorkUpdate};
use crate::store::WriteLog;
use landing::Direction;
use pace::Pacer;

/// Why a step was not brought about.
#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Stop {
    /// Someone else changed the subject first.
    Changed(String),
    /// The step failed for good. Other actions may still work.
    Refused(String),
    /// Nothing more can be done for now: GitHub is out of reach, or the token or the rate limit has
    /// run out.
    Halted(anyhow::Error),
    Interrupted,
    /// The journal cannot be written, so nothing else may be written either.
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

pub struct Executor<'a> {
    pub run: Run,
    pub observer: Observer,
    pub journal: Journal<'a>,
    /// The error of the last send that failed, in the words of whatever refused it.
    pub refusal: Option<String>,
    runner: Runner<'a>,
    clock: &'a Clock,
    pacer: Pacer,
    write_log: WriteLog,
    settings: GithubSettings,
    cancel: &'a CancellationToken,
    report: Reporter<'a>,
    /// The positions of applied tasks whose sources have been read since, and so can be verified.
    read_back: Vec<usize>,
    /// When this process finished writing each task.
    written: HashMap<usize, jiff::Timestamp>,
}

impl<'a> Executor<'a> {
    pub fn new(
        runner: Runner<'a>,
        run: Run,
        observer: Observer,
        journal: Journal<'a>,
        cancel: &'a CancellationToken,
        report: Reporter<'a>,
    ) -> Self {
        let settings = runner.loader.config.settings().github;
        // The write log is in the host's folder, two levels above the store's `host/owner/name`.
        let folder = runner.store.folder();
        let write_log = WriteLog::new(folder.ancestors().nth(2).unwrap_or(&folder));
        Self {
            run,
            observer,
            journal,
            refusal: None,
            runner,
            clock: runner.clock,
            pacer: Pacer::new(&settings, write_log.recent(runner.clock.now())),
            write_log,
            settings,
            cancel,
            report,
            read_back: Vec::new(),
            written: HashMap::new(),
        }
    }

    /// Runs and verifies all tasks. Returns what ended the run early, if anything did.
    pub async fn run_all(&mut self) -> Option<Stop> {
        let mut stop = self.work().await.err();
        if !matches!(stop, Some(Stop::Unjournalled(_))) {
            stop = stop.or(self.verify_applied().await.err());
        }
        if !matches!(stop, Some(Stop::Unjournalled(_))) {
            stop = self.fall_back().await.err().or(stop);
        }
        for task in &mut self.run.tasks {
            if task.phase == Phase::NotStarted {
                task.error = stop.as_ref().map(Stop::reason);
            }
        }
        stop
    }

    async fn work(&mut self) -> Flow {
        for position in 0..self.run.tasks.len() {
            match self.run.tasks[position].phase {
                Phase::Settled(Status::Changed) => self.save_outcome(position)?,
                Phase::Settled(_) | Phase::Applied => {}
                _ if self.cancel.is_cancelled() => return Err(Stop::Interrupted),
                Phase::RollingBack(ending) => self.roll_back(position, ending).await?,
                Phase::NotStarted | Phase::Applying => self.advance(position).await?,
            }
            self.verify_read_back().await?;
        }
        Ok(())
    }

    /// Adds and runs a task that saves a local record for each issue that could not be filed on
    /// GitHub.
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
            if !is_due {
                continue;
            }
            let Some(step) = failed.fallback.clone() else {
                continue;
            };
            let remarks = vec![format!(
                "{} could not be filed on GitHub, and is saved as an unsynced record.",
                order.subject.target.name()
            )];
            self.run.tasks.push(Task {
                entries: vec![Entry::todo(step)],
                remarks,
                ..Task::new(order)
            });
            self.advance(self.run.tasks.len() - 1).await?;
            self.verify_applied().await?;
        }
        Ok(())
    }

    /// Writes the task's steps in order. If one fails, those already written are taken back or left
    /// for `resume`.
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
                stop = self.land(position, index, Direction::Forward).await.err();
            }
        }
        let task = &mut self.run.tasks[position];
        let Some(stop) = stop else {
            task.phase = Phase::Applied;
            self.written.insert(position, self.clock.now());
            return self.save(position);
        };
        task.error = Some(stop.reason());
        match (&stop, task.may_have_written()) {
            (Stop::Unjournalled(_), _) => return Err(stop),
            (Stop::Changed(_), false) => {
                task.phase = Phase::Settled(Status::Changed);
                self.save_outcome(position)?;
            }
            (Stop::Refused(_), false) => task.phase = Phase::Settled(Status::Failed),
            (_, false) => task.phase = Phase::NotStarted,
            // The interruption came in a wait that GitHub imposed. A roll-back would have to wait
            // too, so the task is left for `resume`.
            (Stop::Interrupted, true) => task.error = None,
            // A step with no reverse cannot be rolled back, so the task can only be continued, once
            // GitHub answers again.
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
        self.save(position)?;
        if stop.ends_run() { Err(stop) } else { Ok(()) }
    }

    /// Journals the task, and tells the front.
    fn save(&self, position: usize) -> Flow {
        let task = &self.run.tasks[position];
        self.journal
            .save_task(&self.run, position)
            .map_err(Stop::Unjournalled)?;
        (self.report)(WorkUpdate::Task {
            position,
            task: Box::new(task.clone()),
        });
        Ok(())
    }

    /// Saves what a settled task means for its item, so that the queue neither offers it again nor
    /// hides a change.
    fn save_outcome(&self, position: usize) -> Flow {
        let task = &self.run.tasks[position];
        let order = &task.order;
        let action = order.action.clone();
        let now = Basis::of(&order.subject.target, &self.observer.snapshot);
        let choice = match task.status() {
            Status::Verified if task.takes_back => Some(Choice::Undone { action }),
            Status::Verified => Some(Choice::Applied { action }),
            _ if task.undoes.is_some() => return Ok(()),
            _ => order
                .basis
                .changes(&now)
                .map(|changes| Choice::Lapsed { action, changes }),
        };
        let decision = choice.map(|choice| SavedDecision {
            choice,
            basis: now,
            offered: order.offered.clone(),
        });
        let left_from = match task.status() {
            Status::Verified => self.basis_before(position),
            _ => None,
        };
        self.journal
            .save_decision(task, decision, left_from.as_ref())
            .map_err(Stop::Unjournalled)
    }

    /// The subject as it was before a task's own writes, if nothing else has changed it since.
    fn basis_before(&self, position: usize) -> Option<Basis> {
        let task = &self.run.tasks[position];
        let target = &task.order.subject.target;
        target.number()?;
        let mut before = self.observer.snapshot.about(target);
        for step in task.landed().rev().filter_map(Step::reversed) {
            step.assume(&mut before);
        }
        Some(Basis::of(target, &before))
    }
}
