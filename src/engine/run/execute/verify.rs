//! Reading results back. A task whose result does not hold is mended if that is safe, and otherwise
//! taken back.

use super::{Executor, Flow};
use crate::domain::run::{CheckLine, Phase, Status};
use crate::domain::step::{Probe, Step};
use crate::engine::run::observer::FRESH_FOR;
use crate::plan;

impl Executor<'_> {
    /// Reads and verifies every task that still awaits it.
    pub(super) async fn verify_applied(&mut self) -> Flow {
        self.verify_read_back().await?;
        let applied: Vec<usize> = (0..self.run.tasks.len())
            .filter(|&at| self.run.tasks[at].phase == Phase::Applied)
            .collect();
        let Some(&first) = applied.first() else {
            return Ok(());
        };
        self.read(
            first,
            applied
                .iter()
                .flat_map(|&at| self.run.tasks[at].sources())
                .collect(),
        )
        .await?;
        self.read_back = applied;
        self.verify_read_back().await
    }

    pub(super) async fn verify_read_back(&mut self) -> Flow {
        while !self.read_back.is_empty() {
            let position = self.read_back.remove(0);
            if self.run.tasks[position].phase == Phase::Applied {
                self.verify(position).await?;
            }
        }
        Ok(())
    }

    fn holds(&self, position: usize) -> bool {
        plan::recheck(&self.run.tasks, position, &self.observer.snapshot)
            .iter()
            .all(|check| check.ok)
    }

    async fn read_again(&mut self, position: usize) -> Flow {
        self.read(position, self.run.tasks[position].sources())
            .await
    }

    fn was_read_whole(&self, position: usize) -> bool {
        self.run.tasks[position]
            .sources()
            .iter()
            .all(|source| !self.observer.snapshot.is_partial(source))
    }

    /// Whether a result is missing because someone has taken it back, rather than because the write
    /// failed.
    fn was_overtaken(&self, position: usize) -> bool {
        let seen = &self.observer.snapshot;
        // Just after a write, the likelier cause is that the write was ignored. After a crash or a
        // long wait, it is that a person changed the result.
        let is_recent = self
            .written
            .get(&position)
            .is_some_and(|&at| self.clock.now().duration_since(at) < FRESH_FOR * 2);
        let was_changed_by_someone = |step: &Step| match step.probe(seen) {
            Probe::Done => false,
            Probe::Diverged(_) => true,
            Probe::Pending => {
                matches!(step, Step::Post { .. }) || step.last_set_by_other(seen).is_some()
            }
        };
        !is_recent
            && self.run.tasks[position]
                .landed()
                .any(was_changed_by_someone)
    }

    fn is_in_doubt(&self, position: usize) -> bool {
        !self.was_read_whole(position)
            || (!self.holds(position) && self.run.tasks[position].may_have_written())
    }

    /// Verifies one task. A write that GitHub has accepted is never sent again: it is waited for,
    /// and taken back if it does not show.
    async fn verify(&mut self, position: usize) -> Flow {
        let is_remote = self.run.tasks[position].landed().any(Step::is_remote);
        let written_at = self.written.get(&position).copied().filter(|_| is_remote);
        while self.is_in_doubt(position) {
            let is_last_look = !written_at.is_some_and(|at| self.may_lag_behind(at));
            if !is_last_look {
                self.pause_for_lag().await;
            }
            self.read_again(position).await?;
            if self.was_read_whole(position) {
                self.remove_extra_copies(position).await?;
            }
            if is_last_look {
                break;
            }
        }
        if !self.was_read_whole(position) {
            return Ok(());
        }
        let checks = plan::recheck(&self.run.tasks, position, &self.observer.snapshot);
        let failed = checks
            .iter()
            .find(|check| !check.ok)
            .map(|check| check.text.clone());
        let is_own_failure =
            self.run.tasks[position].may_have_written() && !self.was_overtaken(position);
        let task = &mut self.run.tasks[position];
        task.checks = checks;
        task.note_events(&self.observer.snapshot);
        match failed {
            None => task.settle(Status::Verified, None),
            Some(text) if is_own_failure => {
                task.checks = vec![CheckLine {
                    text: format!("written, but does not hold: {text}"),
                    ok: false,
                }];
                return self.roll_back(position, Status::Failed).await;
            }
            Some(text) => {
                task.settle(
                    Status::Changed,
                    Some(format!(
                        "it was done, and someone has changed it since; no longer so: {text}"
                    )),
                );
                return self.save(position);
            }
        }
        self.save_outcome(position)?;
        self.save(position)
    }

    /// Removes duplicates of what the task created. They arise when a request that was given up as
    /// lost arrives after its repeat.
    async fn remove_extra_copies(&mut self, position: usize) -> Flow {
        for step in self.run.tasks[position]
            .landed()
            .cloned()
            .collect::<Vec<_>>()
        {
            for _ in 1..step.copies(&self.observer.snapshot) {
                let Some(removal) = step.reversed() else {
                    break;
                };
                if step.copies(&self.observer.snapshot) <= 1 {
                    break;
                }
                self.pace(position).await?;
                // The read that follows tells whether it worked.
                _ = self.send(&removal, true).await;
                self.read_again(position).await?;
            }
        }
        Ok(())
    }
}
