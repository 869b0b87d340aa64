//! Where the executor writes down what it does.

use anyhow::Result;

use crate::domain::item::{Basis, SavedDecision};
use crate::domain::run::{Run, Task};
use crate::store::Store;

#[derive(Clone, Copy)]
pub enum Journal<'a> {
    Kept(&'a Store),
    /// Nothing is journalled. This is for work that is derived afresh from what is there, such as
    /// the digest and a run's commit. It needs no record to resume from after a crash, and nobody
    /// decided it, so it is not listed among the runs and never undone.
    Discarded,
}

impl Journal<'_> {
    /// Saves the run, and gives it an id if it has none.
    pub fn save_run(self, run: &mut Run) -> Result<()> {
        match self {
            Self::Kept(store) if !run.tasks.is_empty() => store.save_run(run),
            Self::Kept(_) | Self::Discarded => Ok(()),
        }
    }

    pub fn save_task(self, run: &Run, position: usize) -> Result<()> {
        match self {
            Self::Kept(store) => store.save_task(run.id, position, &run.tasks[position]),
            Self::Discarded => Ok(()),
        }
    }

    /// Saves the decision on the task's item, or forgets it if `decision` is `None`. `left_from` is
    /// the subject as it was before the task; with it, decisions on the subject's other items are
    /// carried over to the new state.
    pub fn save_decision(
        self,
        task: &Task,
        decision: Option<SavedDecision>,
        left_from: Option<&Basis>,
    ) -> Result<()> {
        let Self::Kept(store) = self else {
            return Ok(());
        };
        let mut changes = Vec::new();
        if let Some((done, before)) = decision.as_ref().zip(left_from) {
            let subject = &task.order.subject;
            for (id, other) in
                store.decisions_under(&format!("{}{}:", subject.repo, subject.target.key()))?
            {
                let carried = other.carried_over(&done.choice, before, &done.basis);
                changes.extend(carried.map(|it| (id, Some(it))));
            }
        }
        changes.push((task.order.id.clone(), decision));
        store.decide(&changes)
    }
}
