//! Where the executor writes down what it does.

use anyhow::Result;

use crate::domain::item::{Basis, SavedDecision};
use crate::domain::run::{Run, Task};
use crate::store::Store;

#[derive(Clone, Copy)]
pub enum Journal<'a> {
    Kept(&'a Store),
    /// For work that is derived afresh from what is there, as the digest and a run's commit are. It needs no record
    /// to go on from after a crash, and nobody decided it, so it is not listed among the runs and never undone.
    Discarded,
}

impl Journal<'_> {
    /// Gives the run its id if it has none.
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

    /// `None` forgets the decision on the task's item. With `left_from`, those on the subject's other items follow it.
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
