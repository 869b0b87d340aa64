//! What earlier runs mean for a new one.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;

use crate::domain::run::{Entry, Phase, Progress, Run, RunId, Status, Task};
use crate::domain::snapshot::Source;
use crate::domain::step::{Slot, Step};

pub struct History<'a> {
    /// The earlier runs, newest first.
    pub runs: &'a [Run],
    by_item: HashMap<&'a str, Vec<(&'a Run, usize)>>,
    in_flight: Vec<(&'a Run, &'a Task)>,
    /// The tasks that a later task has taken back, where that undo has not itself been undone.
    undone: HashMap<(RunId, usize), RunId>,
}

impl<'a> History<'a> {
    pub fn new(runs: &'a [Run]) -> Self {
        let mut history = Self {
            runs,
            by_item: HashMap::new(),
            in_flight: Vec::new(),
            undone: HashMap::new(),
        };
        for run in runs {
            for (position, task) in run.tasks.iter().enumerate() {
                history
                    .by_item
                    .entry(&task.order.id)
                    .or_default()
                    .push((run, position));
                if task.is_in_flight() {
                    history.in_flight.push((run, task));
                }
                if let Some(original) = run.undoes.zip(task.undoes)
                    && history.stands(run, position)
                {
                    history.undone.insert(original, run.id);
                }
            }
        }
        history
    }

    /// Every task for the item, by its run and its position there. Newest run first.
    fn tasks_for(&self, id: &str) -> &[(&'a Run, usize)] {
        self.by_item.get(id).map_or(&[], Vec::as_slice)
    }

    pub fn undone_by(&self, run: &Run, position: usize) -> Option<RunId> {
        self.undone.get(&(run.id, position)).copied()
    }

    /// The runs that have taken back any of this one.
    pub fn undoers(&self, run: &Run) -> BTreeSet<RunId> {
        (0..run.tasks.len())
            .filter_map(|position| self.undone_by(run, position))
            .collect()
    }

    /// How a run stands to the others, for a listing.
    pub fn remark(&self, run: &Run) -> String {
        let undoers: Vec<String> = self.undoers(run).iter().map(ToString::to_string).collect();
        let extent = if (0..run.tasks.len()).any(|position| self.is_undoable(run, position)) {
            "partly undone"
        } else {
            "undone"
        };
        let remarks = [
            run.undoes.map(|id| format!("undo of run {id}")),
            (!undoers.is_empty()).then(|| format!("{extent} by run {}", undoers.join(", "))),
            (!run.is_settled()).then(|| "not settled".to_owned()),
        ];
        remarks.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }

    pub fn stands(&self, run: &Run, position: usize) -> bool {
        run.tasks[position].status() == Status::Verified && self.undone_by(run, position).is_none()
    }

    /// Whether undoing the task would have anything to do.
    pub fn is_undoable(&self, run: &Run, position: usize) -> bool {
        self.stands(run, position)
            && run.tasks[position]
                .landed()
                .any(|step| step.reversed().is_some())
    }

    /// The run's tasks that are still in effect and cannot be undone at all.
    pub fn lasting<'r>(&self, run: &'r Run) -> Vec<&'r Task> {
        let lasts = |at: &usize| {
            self.stands(run, *at)
                && !self.is_undoable(run, *at)
                && run.tasks[*at].landed().next().is_some()
        };
        (0..run.tasks.len())
            .filter(lasts)
            .map(|at| &run.tasks[at])
            .collect()
    }

    /// The last applied run that is not yet undone. The very last run is returned even if it cannot
    /// be undone, so that an undo never reaches past it.
    pub fn last_undoable(&self) -> Option<&'a Run> {
        let has_effect = |run: &Run, position: usize| {
            self.is_undoable(run, position) || run.tasks[position].is_in_flight()
        };
        let last = self
            .runs
            .first()
            .filter(|run| run.undoes.is_none() && !self.lasting(run).is_empty());
        last.or_else(|| {
            self.runs.iter().find(|run| {
                run.undoes.is_none()
                    && (0..run.tasks.len()).any(|position| has_effect(run, position))
            })
        })
    }

    /// The unsettled tasks of earlier runs whose place the new tasks take.
    pub fn superseded_by(&self, tasks: &[Task]) -> HashSet<(RunId, usize)> {
        let mut superseded = HashSet::new();
        for task in tasks {
            for &(run, position) in self.tasks_for(&task.order.id) {
                let earlier = &run.tasks[position];
                if earlier.phase == Phase::NotStarted
                    || (task.is_in_flight()
                        && is_same_work(earlier, task)
                        && earlier.is_in_flight())
                {
                    superseded.insert((run.id, position));
                }
            }
        }
        superseded
    }

    /// Makes a new task the continuation of an earlier one with the same order, so that nothing is
    /// written twice.
    pub fn continue_earlier(&self, task: &mut Task, scanned_at: Option<Timestamp>) {
        if task.is_settled() {
            return;
        }
        let earlier = self.tasks_for(&task.order.id).iter();
        let same = earlier
            .filter(|(run, position)| is_same_work(&run.tasks[*position], task))
            .copied()
            .collect::<Vec<_>>();
        let is_own_write =
            |run: &Run, position: usize| run.tasks[position].landed().next().is_some();
        if let Some((run, position)) = same
            .iter()
            .find(|(run, position)| run.tasks[*position].is_in_flight())
        {
            let earlier = &run.tasks[*position];
            task.entries = earlier.entries.iter().cloned().map(forward_again).collect();
            task.phase = Phase::Applying;
            task.irreversible = earlier.irreversible.clone();
            task.remarks = earlier.remarks.clone();
            task.co_author = earlier.co_author.clone();
        } else if let Some((run, position)) = same.iter().find(|(run, position)| {
            run.scanned_at == scanned_at
                && self.stands(run, *position)
                && is_own_write(run, *position)
        }) {
            let as_earlier = |entry: &Entry| Entry {
                step: entry.step.clone(),
                progress: if entry.progress == Progress::Landed {
                    Progress::Earlier
                } else {
                    entry.progress.clone()
                },
            };
            task.entries = run.tasks[*position]
                .entries
                .iter()
                .map(as_earlier)
                .collect();
            task.phase = Phase::Applied;
        } else {
            self.refuse_if_blocked(task);
        }
    }

    /// An undo must not reach past a later run that wrote the same things and still stands.
    pub fn weigh_later_runs(&self, undo: &mut Task, undone: &Run) {
        let slots: Vec<Slot> = undo
            .entries
            .iter()
            .filter(|entry| matches!(entry.step.source(), Source::Ticket(_)))
            .map(|entry| entry.step.slot())
            .collect();
        let is_own_slot = |step: &Step| slots.contains(&step.slot());
        let later = self
            .runs
            .iter()
            .filter(|run| run.id > undone.id)
            .flat_map(|run| (0..run.tasks.len()).map(move |position| (run, position)));
        let sharing: Vec<_> = later
            .filter(|(run, position)| {
                run.tasks[*position]
                    .entries
                    .iter()
                    .any(|entry| is_own_slot(&entry.step))
            })
            .collect();
        let standing = sharing.iter().find(|(run, position)| {
            run.undoes.is_none()
                && self.stands(run, *position)
                && run.tasks[*position].landed().any(is_own_slot)
        });
        if let Some((run, _)) = standing {
            undo.settle(
                Status::Changed,
                Some(format!(
                    "left as it is: run {0} has changed it since; undo run {0} first",
                    run.id
                )),
            );
        }
        undo.seen_until = sharing
            .iter()
            .map(|(run, position)| run.tasks[*position].seen_until)
            .fold(undo.seen_until, Ord::max);
    }

    pub fn refuse_if_blocked(&self, task: &mut Task) {
        let target = &task.order.subject.target;
        if let Some((run, _)) = self
            .in_flight
            .iter()
            .find(|(_, other)| other.order.subject.target.key() == target.key())
        {
            task.settle(
                Status::Failed,
                Some(format!(
                    "run {} left an action on it unsettled; run `tidewatch resume` first",
                    run.id
                )),
            );
        }
    }
}

fn is_same_work(a: &Task, b: &Task) -> bool {
    a.order.action == b.order.action && a.order.basis == b.order.basis && a.undoes == b.undoes
}

fn forward_again(entry: Entry) -> Entry {
    let progress = match entry.progress {
        Progress::Reverting => Progress::Sent,
        Progress::Reverted | Progress::Left(_) => Progress::Todo,
        other => other,
    };
    Entry { progress, ..entry }
}
