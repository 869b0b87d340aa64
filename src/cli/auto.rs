//! `auto`: a scan and a run, with a policy in place of the operator.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tokio_util::sync::CancellationToken;

use super::output::{Progress, print, warn};
use super::runs::cancel_on_signal;
use super::scan::{Scanned, fresh_scan};
use super::{Ending, Start};
use crate::auto::digest::{self, News};
use crate::auto::rows::Coverage;
use crate::auto::{Handling, Mode, Routed};
use crate::engine::{Engine, Prepared, Reader, Request};
use crate::model::{
    Aggressiveness, Autonomy, Item, Kind, Phase, Run, Scope, Snapshot, Status, usage,
};
use crate::report::Format;
use crate::report::unattended::Account;
use crate::run_log::RunLog;

pub const OPT_IN: &str = "Unattended runs are off, so `auto` changes nothing. To turn them on, put `auto = true` under `[tidy]` in .tidewatch.toml on the default branch.";

pub async fn auto(
    mut start: Start,
    scope_names: &[String],
    dry_run: bool,
    format: Format,
) -> Result<Ending> {
    let scopes = if scope_names.is_empty() {
        Scope::tidy()
    } else {
        Scope::parse_all(scope_names)?
    };
    start.options.is_unattended = true;
    let cancel = cancel_on_signal()?;
    let once = async |engine: &Engine| {
        let pipeline = engine
            .environment()
            .get("PIPELINE_RUN_DIR")
            .map(PathBuf::from)
            .filter(|folder| folder.is_dir());
        Auto {
            engine,
            scopes: &scopes,
            pipeline,
            cancel: &cancel,
            failures: Vec::new(),
        }
        .run(dry_run, format)
        .await
    };
    start.on_each(format, once).await
}

struct Auto<'a> {
    engine: &'a Engine,
    scopes: &'a [Scope],
    /// The folder of the pipeline that an embedded run is part of.
    pipeline: Option<PathBuf>,
    cancel: &'a CancellationToken,
    failures: Vec<anyhow::Error>,
}

fn pipeline_aggressiveness(folder: &Path) -> Result<Option<Aggressiveness>> {
    let path = folder.join("config.yml");
    let Ok(bytes) = std::fs::read(&path) else {
        return Ok(None);
    };
    let unfit = |why: &dyn std::fmt::Display| usage!("{}: {why}", path.display());
    let text = crate::text::decode(&bytes).map_err(|why| unfit(&why))?;
    let all: serde_json::Value = serde_saphyr::from_str(&text).map_err(|error| unfit(&error))?;
    let written = all["tidy-aggressiveness"]
        .as_str()
        .map(|word| word.trim().parse());
    written
        .transpose()
        .map_err(|_| unfit(&"tidy-aggressiveness must be conservative, moderate or aggressive"))
}

impl Auto<'_> {
    fn has_digest(&self) -> bool {
        self.pipeline.is_none() && self.scopes.contains(&Scope::Github)
    }

    fn mode(&self, snapshot: &Snapshot) -> Result<Mode> {
        let settings = &snapshot.settings.tidy;
        let preferred = self
            .pipeline
            .as_deref()
            .map(pipeline_aggressiveness)
            .transpose()?
            .flatten();
        Ok(Mode {
            aggressiveness: preferred.unwrap_or(settings.aggressiveness),
            has_evidence_tier: self.has_digest() && settings.autonomy == Autonomy::EvidenceBased,
            is_throw_away: self.engine.environment().get("GITHUB_ACTIONS") == Some("true"),
            is_off_default_branch: self.pipeline.is_none()
                && self.engine.is_off_default_branch(snapshot),
        })
    }

    async fn scan(&self) -> Result<(Scanned, Mode, Vec<Routed>)> {
        let mut scanned = fresh_scan(self.engine, self.scopes).await?;
        let mut mode = self.mode(&scanned.snapshot)?;
        mode.has_evidence_tier &= scanned.failure.is_none() && !self.engine.is_offline();
        if mode.has_evidence_tier && !self.scopes.iter().any(|scope| scope.has_records()) {
            let records = self
                .engine
                .decided_items(&self.engine.snapshot(&[Scope::Backlog])?, &[Scope::Backlog])?;
            scanned.items.extend(
                records
                    .into_iter()
                    .filter(|item| item.kind == Kind::Parked && item.needs_review()),
            );
        }
        let (digest, items) = (
            self.engine.digest(&scanned.snapshot),
            std::mem::take(&mut scanned.items),
        );
        let routed = items
            .into_iter()
            .map(|item| crate::auto::route(item, mode, &digest, &scanned.snapshot))
            .collect();
        Ok((scanned, mode, routed))
    }

    async fn run(mut self, dry_run: bool, format: Format) -> Result<Ending> {
        let (engine, began) = (self.engine, jiff::Timestamp::now());
        let Some(_locks) = (if dry_run {
            Some(Vec::new())
        } else {
            engine.lock_unattended()?
        }) else {
            warn(&format!(
                "Another unattended run is at work on {}, so this one changes nothing.",
                engine.name
            ));
            return Ok(Ending::Done);
        };
        let (mut scanned, mode, mut routed) = self.scan().await?;
        let (settings, mut account) = (scanned.snapshot.settings.clone(), Account::default());
        if mode.is_off_default_branch && !mode.is_throw_away {
            warn(
                "The default branch is not checked out, so no file is changed and nothing is committed.",
            );
        }
        if settings.tidy.auto && !dry_run {
            let log = self
                .open_log(mode, &scanned.snapshot)
                .context("nothing is applied without its log")?;
            account.runs = self.finish_interrupted(mode).await?;
            if !account.runs.is_empty() {
                (scanned, _, routed) = self.scan().await?;
            }
            account.runs.extend(
                self.apply(&routed, &log, mode, scanned.snapshot.now)
                    .await?,
            );
            self.tell(
                &routed,
                mode,
                &scanned.snapshot,
                &mut account,
                engine.has_listed_issues(began)?,
            )
            .await?;
            let mut left = if self.pipeline.is_none() {
                log.archive_old_runs()
            } else {
                Vec::new()
            };
            left.extend(engine.expire_trash().err());
            left.iter()
                .for_each(|error| warn(&format!("warning: {error:#}")));
            account.folder = Some(log.folder);
        }
        print(
            &Account {
                routed,
                runs: account.runs.clone(),
                ..account
            }
            .render(format, &scanned.snapshot),
        )?;
        if !settings.tidy.auto {
            warn(OPT_IN);
        }
        self.failures.extend(scanned.failure);
        Ending::done_if(account.runs.iter().all(Run::is_verified)).unless(self.failures)
    }

    fn open_log(&self, mode: Mode, snapshot: &Snapshot) -> Result<RunLog> {
        let tidy = &snapshot.settings.tidy;
        let settings = [
            ("auto-mode", "default-on".to_owned()),
            ("tidy-aggressiveness", mode.aggressiveness.to_string()),
            ("tidy-routine-autonomy", tidy.autonomy.to_string()),
            ("tidy-digest", tidy.digest.to_string()),
            (
                "scope",
                Vec::from_iter(self.scopes.iter().map(Scope::to_string)).join(","),
            ),
        ];
        match &self.pipeline {
            Some(folder) => RunLog::within(folder.clone(), snapshot.now, &settings),
            None => RunLog::standalone(&self.engine.run_root(), snapshot.now, &settings),
        }
    }

    /// Only what is half done is gone on with, and on GitHub only by a run that may write there. The rest is scanned again.
    async fn finish_interrupted(&mut self, mode: Mode) -> Result<Vec<Run>> {
        let mut finished = Vec::new();
        for run in self
            .engine
            .store
            .unsettled_runs()?
            .iter()
            .filter(|run| run.unattended.is_some())
        {
            if !mode.has_evidence_tier
                && run
                    .tasks
                    .iter()
                    .any(|task| task.is_in_flight() && run.evidence_for(task).is_some())
            {
                continue;
            }
            let mut prepared = self
                .engine
                .prepare_locked(Request::Resume {
                    run: run.id,
                    give_up: false,
                })
                .await;
            let tasks = prepared
                .iter_mut()
                .flat_map(|prepared| &mut prepared.run.tasks);
            tasks
                .filter(|task| task.phase == Phase::NotStarted)
                .for_each(|task| {
                    task.settle(Status::NotStarted, Some("left to the next scan".to_owned()))
                });
            finished.extend(self.execute(prepared).await);
        }
        finished
            .iter_mut()
            .for_each(|run| run.tasks.retain(|task| task.status() != Status::NotStarted));
        Ok(finished)
    }

    /// A run in which nothing can be done is not journalled, or one refusal would be at every run.
    async fn execute(&mut self, prepared: Result<Prepared>) -> Option<Run> {
        let progress = Progress::new();
        let outcome = match prepared {
            Ok(prepared) if prepared.run.id == 0 && prepared.run.is_settled() => {
                return Some(prepared.run);
            }
            Ok(prepared) => {
                self.engine
                    .execute(prepared, self.cancel, &|report| progress.show(report))
                    .await
            }
            Err(error) => Err(error),
        };
        let (run, failure) = outcome.map_or_else(
            |error| (None, Some(error)),
            |outcome| (Some(outcome.run), outcome.halted),
        );
        self.failures.extend(failure);
        run
    }

    async fn apply(
        &mut self,
        routed: &[Routed],
        log: &RunLog,
        mode: Mode,
        now: jiff::Timestamp,
    ) -> Result<Option<Run>> {
        let staged = routed
            .iter()
            .filter(|it| it.handling == Handling::Stage)
            .map(|it| &it.item);
        log.stage(staged)
            .context("nothing is applied without its log")?;
        let run = match routed.iter().any(|it| it.handling == Handling::Apply) {
            true => {
                self.execute(
                    self.engine
                        .prepare_unattended(routed, log.id(), now, self.scopes)
                        .await,
                )
                .await
            }
            false => None,
        };
        if let Some(run) = run.as_ref().filter(|run| mode.is_throw_away && run.id != 0) {
            log.keep_journal(&Engine::export_journal(run))?;
        }
        let untold = self.engine.untold_runs(Reader::Log)?;
        untold
            .iter()
            .chain(run.iter().filter(|run| run.id == 0))
            .try_for_each(|run| log.record(run))?;
        self.engine.note_told(Reader::Log, &untold).map(|()| run)
    }

    /// Leaves what waits for the console, then the digest, then the notification.
    async fn tell(
        &mut self,
        routed: &[Routed],
        mode: Mode,
        scanned: &Snapshot,
        account: &mut Account,
        may_create: bool,
    ) -> Result<()> {
        let (engine, tasks) = (self.engine, account.runs.iter().flat_map(|run| &run.tasks));
        let done: Vec<&String> = tasks
            .filter(|task| task.status() == Status::Verified)
            .map(|task| &task.order.id)
            .collect();
        let items = routed.iter().map(|it| &it.item);
        let waiting: Vec<&Item> = items
            .filter(|item| item.needs_review() && !done.contains(&&item.id))
            .collect();
        let is_complete = |scope: &Scope| {
            !scanned.unread.contains_key(scope)
                && (scanned.has_checkout || scope.needs_github(scanned.backend()))
        };
        let scopes: Vec<Scope> = self.scopes.iter().copied().filter(is_complete).collect();
        let complete = Coverage {
            has_parked: mode.has_evidence_tier && scopes.contains(&Scope::Github),
            scopes,
        };
        engine.note_staged(&waiting, &complete)?;
        if !self.has_digest()
            || !scanned.settings.tidy.digest
            || (engine.is_offline() && engine.has_github())
            || (mode.is_off_default_branch && !engine.has_github())
            || self.cancel.is_cancelled()
        {
            return Ok(());
        }
        let (runs, snapshot) = (
            engine.untold_runs(Reader::Digest)?,
            Snapshot {
                now: scanned.now,
                ..engine.snapshot(&[])?
            },
        );
        let (news, progress) = (
            News {
                snapshot: &snapshot,
                runs: &runs,
                waiting,
                complete: &complete,
                unread: &scanned.unread,
            },
            Progress::new(),
        );
        let mut new = Vec::new();
        let saved = engine
            .save_digest(&news, may_create, &mut new, self.cancel, &|report| {
                progress.show(report)
            })
            .await;
        // Rows that got there are known from now on, even if a later step failed.
        account.notification = digest::notification(&new);
        if let Some(message) = &account.notification {
            crate::notify::send(&scanned.settings.notify, message)
                .await
                .iter()
                .for_each(|error| warn(&format!("warning: {error:#}")));
        }
        match saved {
            Ok(place) => {
                account.digest = Some(place);
                engine.note_told(Reader::Digest, &runs)?
            }
            Err(error) => self
                .failures
                .push(error.context("the digest is not up to date")),
        }
        Ok(())
    }
}
