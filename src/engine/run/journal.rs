//! Where the executor writes down what it does.

use anyhow::Result;

use crate::model::{Run, SavedDecision, Task};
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

    /// `None` forgets the decision on the task's item.
    pub fn save_decision(self, task: &Task, decision: Option<SavedDecision>) -> Result<()> {
        match self {
            Self::Kept(store) => store.decide(&[(task.order.id.clone(), decision)]),
            Self::Discarded => Ok(()),
        }
    }
}
