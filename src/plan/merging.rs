//! The last check before a merge. GitHub silently lets an administrator bypass the repository's
//! rules, but this check does not.

use crate::domain::item::NextStep;
use crate::domain::run::{Status, Task};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::Hindrance;
use crate::domain::step::{Probe, PullChange, Step};

fn hindrances(step: &Step, seen: &Snapshot) -> Vec<Hindrance> {
    let Step::Pull { number, change } = step else {
        return Vec::new();
    };
    let pull = seen.ticket(*number).and_then(|it| it.pull.as_deref());
    let pull = pull.filter(|_| step.probe(seen) == Probe::Pending);
    let mut all = pull.map(|it| it.hindrances()).unwrap_or_default();
    match change {
        PullChange::Merge { despite, .. }
        | PullChange::Queue {
            despite,
            present: true,
            ..
        } => {
            let optional = pull
                .map(|it| it.optional_checks_in_the_way())
                .unwrap_or_default();
            let is_waived = |name: &String| despite.contains(name) && optional.contains(name);
            all.retain(|it| it.checks().is_empty() || !it.checks().iter().all(is_waived));
        }
        PullChange::AutoMerge { to: Some(_), .. } => all.retain(|it| !it.may_be_waited_for()),
        _ => all.clear(),
    }
    all
}

/// Whether the step waits for GitHub to work out if the pull request can be merged. GitHub does
/// that only when asked, and again whenever the base has moved.
pub fn awaits_mergeability(step: &Step, seen: &Snapshot) -> bool {
    let is_unknown =
        |it: &Hindrance| matches!(it, Hindrance::ConflictsUnknown | Hindrance::RulesUnknown);
    hindrances(step, seen).iter().any(is_unknown)
}

/// Why the task must not merge now. It is asked before each of the task's writes, so that none is
/// made in vain.
pub(super) fn obstacle(task: &Task, seen: &Snapshot) -> Option<(Status, String)> {
    let approves_first = task.writes().any(|step| match step {
        Step::Review { review } if step.probe(seen) == Probe::Pending => {
            let pull = seen.ticket(review.number).and_then(|it| it.pull.as_deref());
            pull.is_some_and(|it| it.lacks_at_most_one_approval())
        }
        _ => false,
    });
    let all = task.writes().flat_map(|step| hindrances(step, seen));
    let all = all.filter(|it| !(approves_first && matches!(it, Hindrance::ApprovalsMissing(_))));
    let reasons = Vec::from_iter(all.map(|it| it.to_string())).join("; ");
    if reasons.is_empty() {
        return None;
    }
    if !task.writes().any(Step::is_merge) {
        return Some((
            Status::Changed,
            format!("auto-merge is not turned on, as {reasons}"),
        ));
    }
    let offered = task.order.offered.as_ref();
    Some(
        if offered.is_some_and(|it| it.step.is_some_and(NextStep::merges)) {
            (
                Status::Changed,
                format!("not merged, as it is no longer ready: {reasons}"),
            )
        } else {
            (Status::Failed, format!("not merged: {reasons}"))
        },
    )
}
