//! Reading results back. A task whose result does not hold is mended if that is safe, and otherwise taken back.

use super::{Executor, Flow};
use crate::engine::run::observer::FRESH_FOR;
use crate::model::{CheckLine, Entry, Phase, Probe, Progress, Status, Step};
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

    /// Whether a result is missing because someone has taken it back, rather than because the write failed.
    fn was_overtaken(&self, position: usize) -> bool {
        let seen = &self.observer.snapshot;
        // Just after a write, an ignored one is the likelier cause; after a crash or a long wait, a person is.
        let is_recent = self
            .written
            .get(&position)
            .is_some_and(|&at| self.clock.now().duration_since(at) < FRESH_FOR * 2);
        let shows_a_hand = |step: &Step| match step.probe(seen) {
            Probe::Done => false,
            Probe::Diverged(_) => true,
            Probe::Pending => {
                matches!(step, Step::Post { .. }) || step.last_set_by_other(seen).is_some()
            }
        };
        !is_recent && self.run.tasks[position].landed().any(shows_a_hand)
    }

    async fn verify(&mut self, position: usize) -> Flow {
        if !self.was_read_whole(position)
            || (!self.holds(position) && self.run.tasks[position].may_have_written())
        {
            // GitHub's replicas may lag behind a write.
            self.clock.sleep(self.retry_pause() * 4).await;
            self.read_again(position).await?;
            if !self.was_read_whole(position) {
                return Ok(());
            }
            self.remove_extra_copies(position).await?;
            if !self.was_overtaken(position) && self.post_missing_again(position).await? {
                return Ok(());
            }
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
        self.remember(position)?;
        self.save(position)
    }

    /// A request that was given up as lost can still arrive after its repeat.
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

    /// Sends a comment that GitHub accepted and then lost once more. Says whether that has settled the task.
    async fn post_missing_again(&mut self, position: usize) -> Flow<bool> {
        let task = &mut self.run.tasks[position];
        let seen = &self.observer.snapshot;
        let is_lost = |entry: &&mut Entry| {
            entry.progress == Progress::Landed
                && matches!(entry.step, Step::Post { present: true, .. })
                && entry.step.probe(seen) == Probe::Pending
        };
        let Some(lost) = task.entries.iter_mut().find(is_lost) else {
            return Ok(false);
        };
        lost.progress = Progress::Todo;
        task.phase = Phase::Applying;
        Box::pin(self.advance(position)).await?;
        if self.run.tasks[position].phase != Phase::Applied {
            return Ok(true);
        }
        self.read_again(position).await.map(|()| false)
    }
}
