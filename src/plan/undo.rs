//! A run's reverse: the steps that it landed, reversed, newest first.

use super::History;
use crate::domain::run::{Entry, Run, Task};
use crate::domain::snapshot::Snapshot;
use crate::domain::step::Step;
use crate::domain::usage;

/// The tasks that would take back the run, or just the items named.
pub fn tasks(run: &Run, items: &[String], history: &History) -> anyhow::Result<Vec<Task>> {
    if let Some(unknown) = items
        .iter()
        .find(|id| run.tasks.iter().all(|task| task.order.id != **id))
    {
        return Err(usage!(
            "run {0} has no item {unknown}; `tidewatch runs {0}` lists its items",
            run.id
        ));
    }
    let chosen = run
        .tasks
        .iter()
        .enumerate()
        .rev()
        .filter(|(_, task)| items.is_empty() || items.contains(&task.order.id));
    let reverse = |(position, original): (usize, &Task)| {
        let mut task = Task {
            undoes: Some(position),
            takes_back: !original.takes_back,
            seen_until: original.seen_until,
            ..Task::new(original.order.clone())
        };
        task.entries = original
            .landed()
            .rev()
            .filter_map(Step::reversed)
            .map(Entry::todo)
            .collect();
        // A deleted comment can only be posted anew, so deletions come last, when nothing else can
        // fail.
        task.entries
            .sort_by_key(|entry| matches!(entry.step, Step::Post { present: false, .. }));
        let staying = original.landed().filter(|it| it.reversed().is_none());
        task.remarks = staying
            .map(|it| {
                format!(
                    "{}: this stays: {}.",
                    original.order.subject.target.name(),
                    it.describe()
                )
            })
            .collect();
        history.weigh_later_runs(&mut task, run);
        history.refuse_if_blocked(&mut task);
        task
    };
    Ok(chosen
        .filter(|(position, task)| history.is_undoable(run, *position) || task.is_in_flight())
        .map(reverse)
        .collect())
}

/// Settles the tasks that would overwrite someone's later work, or are not allowed.
pub fn rehearse(tasks: &mut [Task], snapshot: &Snapshot) {
    super::rehearse(tasks, snapshot, |_, _| Ok(()));
}
