//! Runs that are in the journal: finding one, checking it again, and saying which were interrupted.

use anyhow::{Result, bail};

use super::Runner;
use super::branch::why_elsewhere;
use crate::domain::run::{Phase, Run, RunId, Status, Task};
use crate::domain::usage;
use crate::plan::{self, History};
use crate::store::RunLock;
use crate::text::count;

pub(super) fn find(runs: &[Run], id: RunId) -> Result<&Run> {
    runs.iter()
        .find(|run| run.id == id)
        .ok_or_else(|| usage!("there is no run {id}; `tidewatch runs` lists them"))
}

impl Runner<'_> {
    /// The run asked for, or else the latest.
    pub fn run(&self, id: Option<RunId>) -> Result<Run> {
        let runs = self.store.runs()?;
        match id.or(runs.first().map(|latest| latest.id)) {
            Some(id) => find(&runs, id).cloned(),
            None => bail!("there has been no run on {} yet", self.workspace.name()),
        }
    }

    /// Returns a past run with its verified actions checked again. The journal is not changed, and
    /// keeps what was true at the time.
    pub async fn verify(&self, id: Option<RunId>) -> Result<Run> {
        let mut run = self.run(id)?;
        let runs = self.store.runs()?;
        let history = History::new(&runs);
        let done = |task: &Task| task.status() == Status::Verified || task.phase == Phase::Applied;
        let observer = self
            .observe(
                &run,
                run.tasks
                    .iter()
                    .filter(|task| done(task))
                    .flat_map(Task::sources)
                    .collect(),
            )
            .await?;
        if let Some(why) = why_elsewhere(&run, observer.git.as_ref()) {
            bail!("run {} cannot be checked here: {why}", run.id);
        }
        for position in (0..run.tasks.len())
            .filter(|&position| done(&run.tasks[position]))
            .collect::<Vec<_>>()
        {
            let checks = plan::recheck(&run.tasks, position, &observer.snapshot);
            let undone_by = history.undone_by(&run, position);
            let task = &mut run.tasks[position];
            match (checks.iter().find(|check| !check.ok), undone_by) {
                (None, _) => task.settle(Status::Verified, None),
                (Some(_), Some(undo)) => {
                    task.settle(Status::Failed, Some(format!("undone by run {undo}")))
                }
                (Some(failed), None) => task.settle(
                    Status::Failed,
                    Some(format!("no longer holds: {}", failed.text)),
                ),
            }
            task.checks = checks;
        }
        Ok(run)
    }

    /// What to tell the operator about runs that no live process is working on.
    pub fn interrupted(&self) -> Result<Vec<String>> {
        let runs = self.store.unsettled_runs()?;
        if runs.is_empty() || RunLock::try_acquire(&self.store.folder())?.is_none() {
            return Ok(Vec::new());
        }
        let describe = |run: &Run| {
            let in_flight: Vec<_> = run
                .tasks
                .iter()
                .filter(|task| task.is_in_flight())
                .collect();
            let at = in_flight.last().map(|task| {
                format!(
                    " at {} ({})",
                    task.order.subject.target.name(),
                    task.summary()
                )
            });
            let open = run.unsettled_tasks().count();
            format!(
                "{} was interrupted{}, with {open} of {} unsettled",
                run.title(),
                at.unwrap_or_default(),
                count(run.tasks.len(), "action")
            )
        };
        Ok(runs.iter().map(describe).collect())
    }
}
