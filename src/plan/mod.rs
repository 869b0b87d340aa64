//! Approved items to tasks made of steps, checked against each other and against what was just
//! read. All pure.

pub mod agreement;
mod check;
mod conflicts;
pub mod document;
mod expand;
mod history;
mod merging;
mod permissions;
pub mod proposals;
#[cfg(test)]
mod tests;
pub mod undo;

pub use check::{obstacle, recheck, why_unchecked};
pub use expand::{draft, sources, suggested};
pub use history::History;
pub use merging::awaits_mergeability;

use crate::domain::action::Action;
use crate::domain::item::{Order, Target};
use crate::domain::run::{Entry, Phase, Progress, Status, Task};
use crate::domain::snapshot::{Content, Snapshot};
use crate::domain::step::{Probe, Step};
use expand::Expansion;

/// One task for each order that writes, in the order in which they will run. Those that cannot run
/// come back settled.
///
/// `lapsed` gives, by item id, the reason why a recommendation no longer holds.
pub fn build(
    orders: &[Order],
    scanned_at: Option<jiff::Timestamp>,
    lapsed: &std::collections::HashMap<String, String>,
    history: &History,
    snapshot: &Snapshot,
) -> Vec<Task> {
    let mut tasks: Vec<Task> = orders
        .iter()
        .filter(|order| !order.action.is_keep())
        .cloned()
        .map(Task::new)
        .collect();
    // What ends a subject comes after all else on it, and a worktree goes before its branch.
    tasks.sort_by_key(|task| {
        (
            task.order.action.ends_subject(),
            task.order.action.merges(),
            matches!(task.order.subject.target, Target::Branch { .. }),
        )
    });
    conflicts::refuse_contradictions(&mut tasks);
    for task in &mut tasks {
        history.continue_earlier(task, scanned_at);
        if task.phase == Phase::NotStarted
            && let Some(why) = lapsed.get(&task.order.id)
        {
            task.settle(
                Status::Changed,
                Some(format!("changed since the scan: {why}")),
            );
        }
    }
    let is_standing = |order: &&Order| {
        matches!(order.action, Action::Queue { .. }) && order.still_holds(snapshot)
    };
    let standing: Vec<Order> = orders.iter().filter(is_standing).cloned().collect();
    let branch_rules = std::rc::Rc::new(crate::status::branch::BranchRules::new(
        snapshot,
        crate::conventions::claims::live_issues(snapshot),
    ));
    rehearse(&mut tasks, snapshot, |task, ahead| {
        if task.entries.is_empty() {
            let Expansion {
                steps,
                irreversible,
                cautions,
                remarks,
                fallback,
                co_author,
            } = expand::expand(&task.order, &standing, &|| branch_rules.clone(), ahead)?;
            task.irreversible = irreversible;
            task.cautions = cautions;
            task.remarks = remarks;
            task.fallback = fallback;
            task.co_author = co_author;
            task.entries = steps.into_iter().map(Entry::todo).collect();
        }
        Ok(())
    });
    conflicts::refuse_opposed_steps(&mut tasks);
    tasks
}

/// Tries the tasks in turn on a copy of the snapshot, to learn which steps will be written and
/// which tasks cannot run.
fn rehearse(
    tasks: &mut [Task],
    snapshot: &Snapshot,
    mut fill: impl FnMut(&mut Task, &Snapshot) -> Result<(), String>,
) {
    let mut ahead = snapshot.clone();
    for position in 0..tasks.len() {
        let task = &mut tasks[position];
        if task.is_settled() || task.phase == Phase::Applied {
            continue;
        }
        let refusal = fill(task, &ahead).err();
        for entry in task.entries.iter_mut().filter(|entry| {
            entry.progress == Progress::Todo && entry.step.probe(&ahead) == Probe::Done
        }) {
            // Only this same decision can have posted this marker, so an earlier run wrote the
            // post.
            entry.progress = if matches!(entry.step, Step::Post { present: true, .. }) {
                Progress::Earlier
            } else {
                Progress::Expected
            };
        }
        if task.is_in_flight() {
            continue;
        }
        let has_work = refusal.is_some() || task.writes().next().is_some() || task.undoes.is_some();
        let obstacle = if has_work {
            obstacle(tasks, position, snapshot, &ahead)
        } else {
            None
        };
        let task = &mut tasks[position];
        let refusal = refusal.or_else(|| {
            task.writes()
                .find_map(|step| permissions::refusal(step, snapshot))
        });
        // Someone who may not merge at all should be told that, rather than what else is in the
        // way.
        let obstacle = obstacle.filter(|(status, _)| {
            *status == Status::Changed || refusal.is_none() || !task.order.action.merges()
        });
        match obstacle.or(refusal.map(|why| (Status::Failed, why))) {
            Some((status, why)) => task.settle(status, Some(why)),
            None => {
                for step in task.writes() {
                    step.assume(&mut ahead);
                }
            }
        }
        // Sets the new record's id aside, so that two fallbacks do not take the same one.
        if let Some(Step::File { path, .. }) = &task.fallback {
            ahead.files.insert(
                path.clone(),
                std::sync::Arc::new(Content::Binary {
                    bytes: Vec::new(),
                    mode: 0,
                }),
            );
        }
    }
}
