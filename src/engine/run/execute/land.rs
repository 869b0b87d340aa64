//! Carries out one step, at most once. [`StepLanding`] decides each move; this module makes the
//! move and reports the result to it.

use super::landing::{Direction, Move, Observation, SendResult, StepLanding};
use super::{Executor, Flow, Stop};
use crate::domain::run::{Entry, Phase, Progress};
use crate::domain::step::{Probe, Step, StepKind};
use crate::github::{self, WriteOutcome};
use crate::plan;

impl Executor<'_> {
    pub(super) async fn land(&mut self, position: usize, index: usize, way: Direction) -> Flow {
        let Entry { step, progress } = self.run.tasks[position].entries[index].clone();
        let step = match (way, step.reversed()) {
            (Direction::Forward, _) => step,
            (Direction::Back, Some(reverse)) => reverse,
            (Direction::Back, None) => {
                let left = Progress::Left("it has no reverse".to_owned());
                log(&step, way, Ok(&left));
                return self.record(position, index, left);
            }
        };
        let landing = StepLanding::new(&step, way, progress);
        let ending = self.make_moves(position, index, way, landing).await;
        log(&step, way, ending.as_ref());
        self.record(position, index, ending?)
    }

    async fn make_moves(
        &mut self,
        position: usize,
        index: usize,
        way: Direction,
        mut landing: StepLanding<'_>,
    ) -> Flow<Progress> {
        let step = landing.step;
        let mut observation = self.recall(step);
        loop {
            observation = match landing.next(observation) {
                Move::Recall => self.recall(step),
                Move::Read { is_paced } => {
                    if is_paced {
                        self.pace(position).await?;
                    }
                    self.read_step(position, step, way).await?
                }
                Move::Check { is_unsent } => {
                    if is_unsent {
                        self.run.tasks[position].entries[index].progress = Progress::Todo;
                    }
                    let seen = &self.observer.snapshot;
                    Observation::Checked(plan::obstacle(&self.run.tasks, position, seen, seen))
                }
                Move::Send => Observation::Sent(self.attempt(position, index, step, way).await?),
                Move::AwaitEffect => {
                    self.await_effect(position, step).await?;
                    self.recall(step)
                }
                Move::BackOff { pauses } => {
                    self.clock.sleep(self.retry_pause() * pauses).await;
                    self.recall(step)
                }
                Move::SitOut { wait, times } => {
                    self.sit_out_limit(position, wait, times).await?;
                    self.recall(step)
                }
                Move::Trust => {
                    step.assume(&mut self.observer.snapshot);
                    return Ok(Progress::Landed);
                }
                Move::Settle(progress) => return Ok(progress),
                Move::Changed(why) => return Err(Stop::Changed(why)),
                Move::Refused(why) => return Err(Stop::Refused(why)),
                Move::Halt { wait } => {
                    return Err(Stop::Halted(github::Error::RateLimited { wait }.into()));
                }
            };
        }
    }

    fn recall(&self, step: &Step) -> Observation {
        Observation::Recalled(step.probe(&self.observer.snapshot))
    }

    async fn read_step(
        &mut self,
        position: usize,
        step: &Step,
        way: Direction,
    ) -> Flow<Observation> {
        let sources = match way {
            Direction::Forward => self.run.tasks[position].sources(),
            Direction::Back => vec![step.source()],
        };
        self.refresh(position, sources).await?;
        // An approval cannot be taken back, so it waits for the same read as the merge after it.
        let merge = self.run.tasks[position]
            .writes()
            .find(|it| it.is_merge())
            .cloned();
        if step.is_merge() {
            self.read_for_merge(position, step).await?;
        } else if let Some(merge) = merge.filter(|_| matches!(step, Step::Review { .. })) {
            self.read_for_merge(position, &merge).await?;
        }
        let seen = &self.observer.snapshot;
        if let Some(why) = plan::why_unchecked(step, seen) {
            return Ok(Observation::ReadInPart(why));
        }
        Ok(Observation::Read {
            probe: step.probe(seen),
            set_by_other: step
                .last_set_by_other(seen)
                .map(|who| who.name().to_owned()),
        })
    }

    /// Reads the pull request again before a merge, and waits briefly for its mergeability. Even a
    /// fresh read is too old if it was made before the run's previous merge.
    async fn read_for_merge(&mut self, position: usize, step: &Step) -> Flow {
        let began_at = self.clock.now();
        loop {
            self.read(position, vec![step.source()]).await?;
            if !plan::awaits_mergeability(step, &self.observer.snapshot)
                || !self.may_lag_behind(began_at)
            {
                return Ok(());
            }
            self.pause_for_lag().await;
        }
    }

    fn record(&mut self, position: usize, index: usize, progress: Progress) -> Flow {
        let task = &mut self.run.tasks[position];
        if progress.may_stand() && task.phase == Phase::NotStarted {
            task.phase = Phase::Applying;
        }
        task.entries[index].progress = progress;
        self.save(position)
    }

    /// Journals the step, then sends it.
    async fn attempt(
        &mut self,
        position: usize,
        index: usize,
        step: &Step,
        way: Direction,
    ) -> Flow<SendResult> {
        let before = self.run.tasks[position].entries[index].progress.clone();
        self.record(position, index, way.sending())?;
        let is_restoring = way == Direction::Back || self.run.tasks[position].undoes.is_some();
        let sent_at = self.clock.instant();
        let error = match self.send(step, is_restoring).await {
            Ok(WriteOutcome::Done | WriteOutcome::Created(_)) => return Ok(SendResult::Accepted),
            Ok(WriteOutcome::InUse(why)) => return Ok(SendResult::InUse(why)),
            Err(error) => error,
        };
        let took = self.clock.instant() - sent_at;
        self.observer.forget(&step.source());
        self.refusal = Some(format!("{error:#}"));
        let cause = error.downcast_ref::<github::Error>();
        if !matches!(cause, Some(github::Error::Unclear(_)) | None) {
            // GitHub clearly refused the write, so the step's progress is put back. A probe can
            // still overrule that, if a read succeeds.
            self.run.tasks[position].entries[index].progress = before;
        }
        Ok(match cause {
            Some(github::Error::Unclear(why)) => SendResult::Unclear {
                why: why.clone(),
                timed_out: took.as_millis() >= self.settings.timeout_ms.get().into(),
            },
            Some(&github::Error::RateLimited { wait }) => SendResult::RateLimited { wait },
            _ => SendResult::Refused(format!("{error:#}")),
        })
    }

    /// Reads a write back, giving GitHub's replicas time to catch up.
    async fn await_effect(&mut self, position: usize, step: &Step) -> Flow {
        let written_at = self.clock.now();
        loop {
            self.observer.forget(&step.source());
            self.refresh(position, vec![step.source()]).await?;
            let is_done = step.probe(&self.observer.snapshot) == Probe::Done;
            if is_done || !step.is_remote() || !self.may_lag_behind(written_at) {
                return Ok(());
            }
            self.pause_for_lag().await;
        }
    }
}

/// Logs how a step ended. Reasons are left out, since they can quote what people wrote.
fn log(step: &Step, way: Direction, ending: Result<&Progress, &Stop>) {
    let outcome: &str = match ending {
        Ok(progress) => progress.into(),
        Err(stop) => stop.into(),
    };
    tracing::info!(kind = ?StepKind::from(step), slot = step.slot().without_names(), ?way, outcome,
        "step");
}
