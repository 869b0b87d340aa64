//! Waiting for a turn to write, and when Ctrl-C may cut that short.

use std::time::Duration;

use jiff::Timestamp;

use super::{Executor, Flow, Stop};
use crate::engine::WorkUpdate;
use crate::engine::run::observer::READS_PER_LAG;
use crate::github;

/// Ctrl-C does not cut a wait this short when that would leave an action half done.
const WORTH_FINISHING: Duration = Duration::from_secs(10);

impl Executor<'_> {
    pub(super) fn retry_pause(&self) -> Duration {
        Duration::from_millis(self.settings.retry_pause_ms.into())
    }

    /// Whether a read that is made now may still miss a write made at `written_at`.
    pub(super) fn may_lag_behind(&self, written_at: Timestamp) -> bool {
        (written_at..written_at + self.read_lag()).contains(&self.clock.now())
    }

    pub(super) async fn pause_for_lag(&self) {
        self.clock.sleep(self.read_lag() / READS_PER_LAG).await;
    }

    fn read_lag(&self) -> Duration {
        Duration::from_millis(self.settings.read_lag_ms.into())
    }

    fn writes_left(&self) -> usize {
        self.run.writes().filter(|step| step.is_remote()).count()
    }

    pub(super) async fn pace(&mut self, position: usize) -> Flow {
        let task = &self.run.tasks[position];
        // An action starts only when the hourly write limit has room for it and for its roll-back.
        let reserve = if task.may_have_written() {
            0
        } else {
            2 * task.writes().filter(|step| step.is_remote()).count()
        };
        let now = self.clock.now();
        let left = self.writes_left();
        (self.report)(WorkUpdate::Writing {
            left,
            estimate: self.pacer.estimate(now, left),
        });
        let (pause, limit) = self.pacer.delay(now, reserve);
        self.wait(position, pause, limit).await
    }

    pub(super) async fn sit_out_limit(
        &mut self,
        position: usize,
        told: Option<Duration>,
        times: u32,
    ) -> Flow {
        let pause = told.unwrap_or(Duration::from_secs(30 << times));
        self.wait(position, pause, Some("GitHub's rate limit"))
            .await
    }

    async fn wait(&mut self, position: usize, pause: Duration, why: Option<&'static str>) -> Flow {
        if self.runner.loader.options.is_unattended && pause > github::LONGEST_WAIT {
            // A scheduled job pays for its minutes, so it stops here and leaves the rest to the
            // next one.
            let limit = github::Error::RateLimited { wait: Some(pause) };
            return Err(Stop::Halted(limit.into()));
        }
        if let Some(why) = why {
            let estimate = pause
                + self
                    .pacer
                    .estimate(self.clock.now() + pause, self.writes_left());
            (self.report)(WorkUpdate::Waiting {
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
