//! An unattended run: a scan and a run, with the policy of [`crate::auto`] in place of the
//! operator.

mod digest;
mod memory;
mod setup;
mod telling;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::load::Loader;
use super::repository::workspace::Workspace;
use super::run::{Runner, journal_file};
use super::{Engine, FreshScan, Front, Prepared, Request};
use crate::auto::{Handling, Mode, Routed};
use crate::domain::item::{Kind, Scope};
use crate::domain::run::{Phase, Run, Status, Unattended};
use crate::domain::snapshot::Snapshot;
use crate::run_log::RunLog;
use memory::{Audience, AutoMemory};

/// What an unattended run did, or would do.
#[derive(Default)]
pub struct AutoOutcome {
    pub snapshot: Snapshot,
    pub routed: Vec<Routed>,
    /// The folder of the run's log. It is `None` if the run only shows what it would do.
    pub folder: Option<PathBuf>,
    pub runs: Vec<Run>,
    /// The digest's number or path, if it was saved.
    pub digest: Option<String>,
    pub notification: Option<String>,
    pub failures: Vec<anyhow::Error>,
}

struct AutoRun<'a> {
    /// The engine that makes this run's scans.
    engine: &'a Engine,
    workspace: &'a Workspace,
    loader: Loader<'a>,
    runner: Runner<'a>,
    memory: AutoMemory<'a>,
    scopes: &'a [Scope],
    /// The folder of the pipeline that an embedded run is part of.
    pipeline: Option<PathBuf>,
    cancel: &'a CancellationToken,
    front: Front<'a>,
    outcome: AutoOutcome,
}

/// A scan, with what the policy makes of each item.
struct RoutedScan {
    snapshot: Snapshot,
    mode: Mode,
    routed: Vec<Routed>,
    failure: Option<anyhow::Error>,
}

impl Engine {
    /// Makes an unattended run. Returns `None` while another unattended run is at work.
    pub async fn auto(
        &self,
        scopes: &[Scope],
        dry_run: bool,
        cancel: &CancellationToken,
        front: Front<'_>,
    ) -> Result<Option<AutoOutcome>> {
        let pipeline = self
            .environment()
            .get("PIPELINE_RUN_DIR")
            .map(PathBuf::from);
        let run = AutoRun {
            engine: self,
            workspace: &self.workspace,
            loader: self.loader(),
            runner: self.runner(),
            memory: AutoMemory(&self.store),
            scopes,
            pipeline: pipeline.filter(|folder| folder.is_dir()),
            cancel,
            front,
            outcome: AutoOutcome::default(),
        };
        let locks = if dry_run {
            Some(Vec::new())
        } else {
            run.lock()?
        };
        let Some(_locks) = locks else {
            return Ok(None);
        };
        run.run(dry_run).await.map(Some)
    }
}

impl AutoRun<'_> {
    async fn run(mut self, dry_run: bool) -> Result<AutoOutcome> {
        let began = Timestamp::now();
        let mut scan = tokio::select! {
            scan = self.scan() => scan?,
            // The scan must be cancellable, because its sync may be waiting out a rate limit.
            () = self.cancel.cancelled() => bail!("interrupted before anything was written"),
        };
        if scan.mode.is_off_default_branch && !scan.mode.is_throw_away {
            (self.front.warn)(
                "The default branch is not checked out, so no file is changed and nothing is \
                 committed.",
            );
        }
        if scan.snapshot.settings.tidy.auto && !dry_run {
            let mode = scan.mode;
            let log = self
                .open_log(mode, &scan.snapshot)
                .context("nothing is applied without its log")?;
            self.outcome.runs = self.finish_interrupted(mode).await?;
            if !self.outcome.runs.is_empty() {
                scan = RoutedScan {
                    mode,
                    ..self.scan().await?
                };
            }
            let run = self.apply(&scan, &log).await?;
            self.outcome.runs.extend(run);
            self.tell(&scan, self.loader.has_looked_for_digest(began)?)
                .await?;
            self.clear_up(&log);
            self.outcome.folder = Some(log.folder);
        }
        self.outcome.failures.extend(scan.failure);
        Ok(AutoOutcome {
            snapshot: scan.snapshot,
            routed: scan.routed,
            ..self.outcome
        })
    }

    fn has_digest(&self) -> bool {
        self.pipeline.is_none() && self.scopes.contains(&Scope::Github)
    }

    async fn scan(&self) -> Result<RoutedScan> {
        let FreshScan {
            snapshot,
            mut items,
            failure,
        } = self
            .engine
            .fresh_scan(crate::scan::scan, self.scopes, self.front)
            .await?;
        let mut mode = self.mode(&snapshot)?;
        mode.has_evidence_tier &= failure.is_none() && !self.loader.options.offline;
        if mode.has_evidence_tier && !self.scopes.iter().any(|scope| scope.has_records()) {
            let backlog = [Scope::Backlog];
            let mut records = self
                .loader
                .decided_items(&self.loader.snapshot(&backlog)?, &backlog)?;
            records.retain(|item| item.kind == Kind::Parked && item.needs_review());
            items.extend(records);
        }
        if self.scopes.contains(&Scope::Github) && !self.scopes.contains(&Scope::Issues) {
            let mut steps = self.loader.decided_items(&snapshot, &[Scope::Issues])?;
            let found = HashSet::<&String>::from_iter(items.iter().map(|item| &item.id));
            steps.retain(|item| {
                crate::auto::is_of_stale_loop(item)
                    && item.needs_review()
                    && !found.contains(&item.id)
            });
            items.extend(steps);
        }
        let digest = self.loader.digest(&snapshot);
        let routed = items
            .into_iter()
            .map(|item| crate::auto::route(item, mode, &digest, &snapshot))
            .collect();
        Ok(RoutedScan {
            snapshot,
            mode,
            routed,
            failure,
        })
    }

    /// Finishes the half-done tasks of interrupted runs; those on GitHub only if this run may write
    /// there. Tasks that had not started are left to the next scan.
    async fn finish_interrupted(&mut self, mode: Mode) -> Result<Vec<Run>> {
        let mut finished = Vec::new();
        for run in self.memory.interrupted_runs()? {
            let needs_evidence_tier = run
                .tasks
                .iter()
                .any(|task| task.is_in_flight() && run.evidence_for(task).is_some());
            if needs_evidence_tier && !mode.has_evidence_tier {
                continue;
            }
            let prepared = self.prepare_rest(&run).await;
            if let Some(mut run) = self.execute(prepared).await {
                run.tasks.retain(|task| task.status() != Status::NotStarted);
                finished.push(run);
            }
        }
        Ok(finished)
    }

    async fn prepare_rest(&self, run: &Run) -> Result<Prepared> {
        let request = Request::Resume {
            run: run.id,
            give_up: false,
        };
        let mut prepared = self.runner.prepare_locked(request).await?;
        for task in &mut prepared.run.tasks {
            if task.phase == Phase::NotStarted {
                task.settle(Status::NotStarted, Some("left to the next scan".to_owned()));
            }
        }
        Ok(prepared)
    }

    async fn prepare_new(&self, scan: &RoutedScan, log: &RunLog) -> Result<Prepared> {
        let scopes = if self.scopes == Scope::tidy() {
            Scope::all()
        } else {
            self.scopes.to_vec()
        };
        let request = Request::Apply {
            orders: scan
                .handled(Handling::Apply)
                .map(|it| it.item.order())
                .collect(),
            scanned_at: Some(scan.snapshot.now),
            scopes,
        };
        let mut prepared = self.runner.prepare_locked(request).await?;
        let evidence = scan
            .handled(Handling::Apply)
            .filter_map(|it| Some((it.item.id.clone(), it.evidence.clone()?)))
            .collect();
        prepared.run.unattended = Some(Unattended {
            name: log.id(),
            evidence,
        });
        Ok(prepared)
    }

    /// Executes a prepared run. A new run in which nothing can be done is not journalled, or the
    /// same refusal would be journalled again at every run.
    async fn execute(&mut self, prepared: Result<Prepared>) -> Option<Run> {
        let outcome = match prepared {
            Ok(prepared) if prepared.run.id == 0 && prepared.run.is_settled() => {
                return Some(prepared.run);
            }
            Ok(prepared) => {
                self.runner
                    .execute(prepared, self.cancel, self.front.report)
                    .await
            }
            Err(error) => Err(error),
        };
        match outcome {
            Ok(outcome) => {
                self.outcome.failures.extend(outcome.halted);
                Some(outcome.run)
            }
            Err(error) => {
                self.outcome.failures.push(error);
                None
            }
        }
    }

    async fn apply(&mut self, scan: &RoutedScan, log: &RunLog) -> Result<Option<Run>> {
        log.stage(scan.handled(Handling::Stage).map(|it| &it.item))
            .context("nothing is applied without its log")?;
        let mut run = None;
        if scan.handled(Handling::Apply).next().is_some() {
            let prepared = self.prepare_new(scan, log).await;
            run = self.execute(prepared).await;
        }
        if let Some(run) = &run
            && run.id != 0
            && scan.mode.is_throw_away
        {
            log.keep_journal(&journal_file::export(run)?)?;
        }
        let untold = self.memory.untold_runs(Audience::Log)?;
        let unjournalled = run.iter().filter(|run| run.id == 0);
        for run in untold.iter().chain(unjournalled) {
            log.record(run)?;
        }
        self.memory.note_told(Audience::Log, &untold)?;
        Ok(run)
    }

    /// Archives old logs, and deletes what has expired in the trash.
    fn clear_up(&self, log: &RunLog) {
        let mut errors = Vec::new();
        if self.pipeline.is_none() {
            errors = log.archive_old_runs();
        }
        errors.extend(self.runner.expire_trash().err());
        self.warn_of(&errors);
    }

    fn warn_of(&self, errors: &[anyhow::Error]) {
        for error in errors {
            (self.front.warn)(&format!("warning: {error:#}"));
        }
    }
}

impl RoutedScan {
    fn handled(&self, handling: Handling) -> impl Iterator<Item = &Routed> {
        self.routed.iter().filter(move |it| it.handling == handling)
    }
}
