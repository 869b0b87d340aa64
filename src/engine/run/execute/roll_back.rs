//! Taking back a task's steps, newest first, each read back before the next.

use super::landing::Direction;
use super::{Executor, Flow, Stop};
use crate::domain::run::{CheckLine, Entry, Phase, Progress, Status, Task};

impl Executor<'_> {
    /// Takes back the task's steps, and then gives it the status `ending`. While any step still
    /// stands the task is stuck, and `resume` continues the roll-back.
    pub(super) async fn roll_back(&mut self, position: usize, ending: Status) -> Flow {
        let task = &mut self.run.tasks[position];
        task.phase = Phase::RollingBack(ending);
        for source in task.sources() {
            self.observer.forget(&source);
        }
        self.save(position)?;
        for index in (0..self.run.tasks[position].entries.len()).rev() {
            if !self.run.tasks[position].entries[index].progress.may_stand() {
                continue;
            }
            match self.land(position, index, Direction::Back).await {
                Ok(()) => {}
                Err(stop @ Stop::Unjournalled(_)) => return Err(stop),
                Err(stop) => {
                    let task = &mut self.run.tasks[position];
                    let step = task.entries[index].step.describe();
                    task.error = Some(format!(
                        "{}; \"{step}\" could not be taken back: {}. Run `tidewatch resume`",
                        cause(task),
                        stop.reason()
                    ));
                    self.save(position)?;
                    return if stop.ends_run() { Err(stop) } else { Ok(()) };
                }
            }
        }
        let task = &mut self.run.tasks[position];
        let taken_back = task
            .entries
            .iter()
            .rev()
            .filter_map(|Entry { step, progress }| match progress {
                Progress::Reverted => Some(format!("taken back: {}", step.reversed()?.result())),
                Progress::Left(why) => Some(format!("not taken back ({}): {why}", step.describe())),
                _ => None,
            });
        let taken_back: Vec<_> = taken_back
            .map(|text| CheckLine { text, ok: true })
            .collect();
        let stays =
            |it: &Entry| matches!(it.progress, Progress::Left(_)) && it.step.reversed().is_none();
        let is_partly_done = ending == Status::RolledBack && task.entries.iter().any(stays);
        let status = if taken_back.is_empty() || is_partly_done {
            Status::Failed
        } else {
            ending
        };
        task.note_events(&self.observer.snapshot);
        task.settle(status, Some(cause(task)));
        task.checks.extend(taken_back);
        self.save(position)
    }
}

fn cause(task: &Task) -> String {
    task.checks.iter().find(|check| !check.ok).map_or_else(
        || "given up after an interruption".to_owned(),
        |check| check.text.clone(),
    )
}
