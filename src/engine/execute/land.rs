//! Bringing one step about, at most once: pace, read, check, journal, send, and probe whatever is not a clear yes.

use std::time::Duration;

use super::{Executor, Flow, Stop};
use crate::conventions::records::file;
use crate::engine::Report;
use crate::engine::observer::FRESH_FOR;
use crate::github::{self, WriteOutcome};
use crate::model::{Entry, Phase, Probe, Progress, Source, Status, Step};
use crate::plan;

/// Sends of one step whose answers were unclear, each found by a probe not to have landed.
const MAX_UNCLEAR: u32 = 3;
const MAX_RATE_LIMITS: u32 = 5;
/// Tickets that one request reads.
const READ_AHEAD: usize = 50;
/// Ctrl-C does not cut a wait this short when that would leave an action half done.
const WORTH_FINISHING: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Forward,
    /// The step's reverse, in a roll-back.
    Back,
}

/// What has come of sending a step so far.
#[derive(Default)]
struct Attempts {
    any: bool,
    unclear: u32,
    rate_limits: u32,
    /// Why it is not to be sent again.
    failure: Option<Stop>,
}

impl Executor<'_> {
    pub(super) async fn land(&mut self, position: usize, index: usize, way: Way) -> Flow {
        let Entry {
            step,
            progress: before,
        } = self.run.tasks[position].entries[index].clone();
        let (step, sending) = match (way, step.reversed()) {
            (Way::Forward, _) => (step, Progress::Sent),
            (Way::Back, Some(reverse)) => (reverse, Progress::Reverting),
            (Way::Back, None) => {
                return self.record(
                    position,
                    index,
                    Progress::Left("it has no reverse".to_owned()),
                );
            }
        };
        let mut attempts = Attempts {
            any: before == sending,
            ..Attempts::default()
        };
        loop {
            let may_send =
                attempts.failure.is_none() && step.probe(&self.observer.snapshot) != Probe::Done;
            if step.is_remote() && may_send {
                self.pace(position).await?;
            }
            let sources = if way == Way::Forward {
                self.run.tasks[position].sources()
            } else {
                vec![step.source()]
            };
            self.refresh(position, sources).await?;

            if self.observer.snapshot.is_partial(&step.source()) {
                return Err(Stop::Refused(plan::READ_IN_PART.to_owned()));
            }
            let probe = step.probe(&self.observer.snapshot);
            if probe == Probe::Done {
                let progress = match (way, attempts.any, &before) {
                    (Way::Forward, true, _) => Progress::Landed,
                    (Way::Forward, false, _) => Progress::AlreadySo,
                    (Way::Back, false, Progress::Sent) => Progress::Todo,
                    (Way::Back, _, _) => Progress::Reverted,
                };
                return self.record(position, index, progress);
            }
            // What has no reverse cannot be rolled back to be safe, so the probe's last word stands.
            let is_given_up = attempts.failure.is_some() && step.reversed().is_none();
            if way == Way::Forward
                && (is_given_up || (attempts.unclear == 0 && before != Progress::Sent))
            {
                self.run.tasks[position].entries[index].progress = Progress::Todo;
            }
            if let Some(why) = self
                .theirs(&step, &probe)
                .filter(|_| way == Way::Back || step.is_cleanup())
            {
                return self.record(position, index, Progress::Left(why));
            }
            if way == Way::Forward {
                self.check(position, probe)?;
            }
            if let Some(failure) = attempts.failure.take() {
                return Err(failure);
            }
            if !may_send {
                continue;
            }
            if let Some(progress) = self
                .attempt(position, index, &step, sending.clone(), &mut attempts)
                .await?
            {
                return self.record(position, index, progress);
            }
        }
    }

    /// Why the slot is no longer this run's to take back.
    fn theirs(&self, step: &Step, probe: &Probe) -> Option<String> {
        match probe {
            Probe::Diverged(why) => Some(why.clone()),
            _ => step
                .last_set_by_other(&self.observer.snapshot)
                .map(|who| format!("{} has set it since", who.name())),
        }
    }

    fn check(&self, position: usize, probe: Probe) -> Flow {
        match (
            plan::obstacle(
                &self.run.tasks,
                position,
                &self.observer.snapshot,
                &self.observer.snapshot,
            ),
            probe,
        ) {
            (Some((Status::Changed, why)), _) | (None, Probe::Diverged(why)) => {
                Err(Stop::Changed(why))
            }
            (Some((_, why)), _) => Err(Stop::Refused(why)),
            (None, _) => Ok(()),
        }
    }

    fn record(&mut self, position: usize, index: usize, progress: Progress) -> Flow {
        let task = &mut self.run.tasks[position];
        if progress.may_stand() && task.phase == Phase::NotStarted {
            task.phase = Phase::Applying;
        }
        task.entries[index].progress = progress;
        self.journal(position)
    }

    /// One send. Gives the step's progress if the answer settles it; otherwise the next probe does.
    async fn attempt(
        &mut self,
        position: usize,
        index: usize,
        step: &Step,
        sending: Progress,
        attempts: &mut Attempts,
    ) -> Flow<Option<Progress>> {
        let before = self.run.tasks[position].entries[index].progress.clone();
        let is_forward = sending == Progress::Sent;
        self.record(position, index, sending)?;
        attempts.any = true;
        let failed = |cause: &dyn std::fmt::Display| {
            Some(Stop::Refused(format!(
                "{} refused: {cause}",
                step.describe()
            )))
        };
        let sent_at = self.clock.instant();
        let is_restoring = !is_forward || self.run.tasks[position].undoes.is_some();
        let error = match self.send(step, is_restoring).await {
            Ok(WriteOutcome::InUse(why)) => return Ok(Some(Progress::Left(why))),
            Ok(WriteOutcome::Done) if is_forward && !step.must_be_read_back() => {
                step.assume(&mut self.observer.snapshot);
                return Ok(Some(Progress::Landed));
            }
            Ok(WriteOutcome::Done) => {
                self.observer.forget(&step.source());
                attempts.failure = failed(&"it was accepted, yet had no effect");
                return self.await_effect(position, step).await.map(|()| None);
            }
            Err(error) => error,
        };
        self.observer.forget(&step.source());
        let cause = error.downcast_ref::<github::Error>().cloned();
        if !matches!(cause, Some(github::Error::Unclear(_)) | None) {
            // A clear no. The probe still has the last word, if it can be had.
            self.run.tasks[position].entries[index].progress = before;
        }
        match cause {
            Some(github::Error::Unclear(why)) => {
                attempts.unclear += 1;
                // A request that timed out may still arrive, and a second copy of this one could not be removed.
                let must_not_repeat = step.reversed().is_none()
                    && (self.clock.instant() - sent_at).as_millis()
                        >= self.settings.timeout_ms.get().into();
                if attempts.unclear == MAX_UNCLEAR || must_not_repeat {
                    attempts.failure =
                        Some(Stop::Refused(format!("{} failed: {why}", step.describe())));
                }
                // A write that did land may take a moment to show.
                self.clock
                    .sleep(self.retry_pause() * (1 << attempts.unclear))
                    .await;
            }
            Some(github::Error::RateLimited { wait }) => {
                attempts.rate_limits += 1;
                if attempts.rate_limits > MAX_RATE_LIMITS {
                    return Err(Stop::Halted(error));
                }
                self.sit_out_limit(position, wait, attempts.rate_limits)
                    .await?;
            }
            _ => attempts.failure = failed(&format!("{error:#}")),
        }
        Ok(None)
    }

    /// Reads a write back, giving GitHub's replicas one pause to catch up.
    async fn await_effect(&mut self, position: usize, step: &Step) -> Flow {
        self.refresh(position, vec![step.source()]).await?;
        if step.probe(&self.observer.snapshot) != Probe::Done {
            self.clock.sleep(self.retry_pause() * 4).await;
            self.observer.forget(&step.source());
        }
        Ok(())
    }

    /// A record that is being restored has its id back even if another has taken it since; a new one must reserve it.
    pub(super) async fn send(
        &mut self,
        step: &Step,
        is_restoring: bool,
    ) -> anyhow::Result<WriteOutcome> {
        match step {
            Step::File { path, from, to } => {
                let disk = self.engine.disk(self.observer.git()?);
                match (from, to, file::id_and_slug(path)) {
                    (None, Some(content), Some((id, _))) if !is_restoring => {
                        let is_free = || {
                            Ok(disk
                                .list(file::FOLDER, false)?
                                .iter()
                                .filter_map(|other| file::id_and_slug(other))
                                .all(|(taken, _)| taken != id))
                        };
                        disk.create_reserved(
                            path,
                            &format!("{}{id}.claim", file::FOLDER),
                            content,
                            is_free,
                        )?;
                    }
                    _ => disk.replace(path, from.as_ref(), to.as_ref())?,
                }
            }
            _ if !step.is_remote() => self.observer.git()?.write(step)?,
            _ => {
                let now = self.clock.now();
                if self.pacer.note_write(now) {
                    self.write_log.record(now);
                }
                return Ok(self
                    .engine
                    .client()?
                    .write(step, &self.observer.snapshot)
                    .await?);
            }
        }
        Ok(WriteOutcome::Done)
    }

    pub(super) fn retry_pause(&self) -> Duration {
        Duration::from_millis(self.settings.retry_pause_ms.into())
    }

    /// Reads what is no longer fresh. The same request reads the next subjects, and those that await verification.
    pub(super) async fn refresh(&mut self, position: usize, mut sources: Vec<Source>) -> Flow {
        sources.retain(|source| !self.observer.is_fresh(source));
        let mut applied = Vec::new();
        if sources
            .iter()
            .any(|source| matches!(source, Source::Ticket(_)))
        {
            let tasks = self.run.tasks.iter().enumerate();
            applied.extend(
                tasks
                    .clone()
                    .filter(|(at, task)| {
                        task.phase == Phase::Applied && !self.read_back.contains(at)
                    })
                    .map(|(at, _)| at),
            );
            let reachable = self
                .pacer
                .writes_within(FRESH_FOR.unsigned_abs())
                .min(READ_AHEAD);
            let upcoming = tasks
                .skip(position + 1)
                .filter(|(_, task)| task.phase == Phase::NotStarted)
                .take(reachable.saturating_sub(1));
            sources.extend(
                upcoming
                    .flat_map(|(_, task)| task.sources())
                    .filter(|source| matches!(source, Source::Ticket(_))),
            );
            sources.extend(applied.iter().flat_map(|&at| self.run.tasks[at].sources()));
        }
        self.read(position, sources).await?;
        self.read_back.extend(applied);
        Ok(())
    }

    pub(super) async fn read(&mut self, position: usize, sources: Vec<Source>) -> Flow {
        let mut rate_limits = 0;
        loop {
            let Err(error) = self.observer.read(self.engine, sources.clone()).await else {
                return Ok(());
            };
            rate_limits += 1;
            match error.downcast_ref() {
                Some(&github::Error::RateLimited { wait }) if rate_limits <= 2 => {
                    self.sit_out_limit(position, wait, rate_limits).await?
                }
                Some(_) => return Err(Stop::Halted(error)),
                None => return Err(Stop::Refused(format!("{error:#}"))),
            }
        }
    }

    fn writes_left(&self) -> usize {
        self.run.writes().filter(|step| step.is_remote()).count()
    }

    pub(super) async fn pace(&mut self, position: usize) -> Flow {
        let task = &self.run.tasks[position];
        // An action starts only when the hour has room for it and for its roll-back.
        let reserve = if task.may_have_written() {
            0
        } else {
            2 * task.writes().filter(|step| step.is_remote()).count()
        };
        let (now, left) = (self.clock.now(), self.writes_left());
        (self.report)(Report::Writing {
            left,
            estimate: self.pacer.estimate(now, left),
        });
        let (pause, limit) = self.pacer.delay(now, reserve);
        self.wait(position, pause, limit).await
    }

    async fn sit_out_limit(&mut self, position: usize, told: Option<Duration>, times: u32) -> Flow {
        let pause = told.unwrap_or(Duration::from_secs(30 << times));
        self.wait(position, pause, Some("GitHub's rate limit"))
            .await
    }

    async fn wait(&mut self, position: usize, pause: Duration, why: Option<&'static str>) -> Flow {
        if let Some(why) = why {
            let estimate = pause
                + self
                    .pacer
                    .estimate(self.clock.now() + pause, self.writes_left());
            (self.report)(Report::Waiting {
                why,
                pause,
                estimate,
            });
        }
        let must_finish = self.run.tasks[position].may_have_written()
            && (why.is_none() || pause <= WORTH_FINISHING);
        tokio::select! {
            biased;
            () = self.cancel.cancelled(), if !must_finish => Err(Stop::Interrupted),
            () = std::future::ready(()), if pause.is_zero() => Ok(()),
            () = self.clock.sleep(pause) => Ok(()),
        }
    }
}
