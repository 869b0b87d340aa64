//! Fresh reads. One request reads ahead as many subjects as will still be fresh when their tasks'
//! turn comes.

use super::{Executor, Flow, Stop};
use crate::domain::run::Phase;
use crate::domain::snapshot::Source;
use crate::engine::run::observer::FRESH_FOR;
use crate::github;

/// The most tasks whose tickets one request reads ahead, counting the current task.
const READ_AHEAD: usize = 50;

impl Executor<'_> {
    /// Reads what is no longer fresh. The same request reads the next subjects, and those that
    /// await verification.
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
            let Err(error) = self.observer.read(&self.runner, sources.clone()).await else {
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
}
