//! The two questions that the executor asks of a fresh read: may this task write, and did it work?

use crate::model::*;

/// Why the task at `position` must not write now. The run's own writes are no obstacle.
pub fn obstacle(tasks: &[Task], position: usize, seen: &Snapshot) -> Option<(Status, String)> {
    let task = &tasks[position];
    let partial = |source: &Source| matches!(source, Source::Ticket(number) if seen.ticket(*number).is_some_and(|ticket| ticket.partial));
    if task.sources().iter().any(partial) {
        return Some((Status::Failed, "GitHub left out part of it, so it could not be checked; try again".to_owned()));
    }
    let why = if task.undoes.is_some() { overwrites(task, seen)? } else { drift(tasks, task, seen)? };
    Some((Status::Changed, format!("{why}{}", not_done(task))))
}

fn not_done(task: &Task) -> String {
    let steps: Vec<_> = task.writes().map(Step::describe).collect();
    if steps.is_empty() { String::new() } else { format!("; not done: {}", steps.join(", ")) }
}

fn drift(tasks: &[Task], task: &Task, seen: &Snapshot) -> Option<String> {
    let target = &task.order.subject.target;
    let sources = Source::of(target);
    if !sources.iter().any(Source::is_remote) && task.may_have_written() {
        // Each local step compares what it replaces, which is all that is left to check.
        return None;
    }
    let mut before_run = seen.about(target);
    if sources != [Source::Checkout] {
        let own = tasks.iter().flat_map(|task| &task.entries).rev();
        let own = own.filter(|entry| {
            (entry.progress.may_stand() || entry.progress == Progress::Earlier)
                && sources.contains(&entry.step.source())
        });
        for entry in own {
            if let Some(reverse) = entry.step.reversed().filter(|_| entry.step.probe(&before_run) == Probe::Done) {
                reverse.assume(&mut before_run);
            }
        }
    }
    let changes = task.order.basis.changes(&Basis::of(target, &before_run))?;
    Some(format!("changed since the scan: {changes}"))
}

/// An undo rests on nothing but its own slots, which must be as the undone run left them.
fn overwrites(task: &Task, seen: &Snapshot) -> Option<String> {
    let theirs = |step: &Step| match step.probe(seen) {
        Probe::Done => None,
        Probe::Diverged(why) => Some(why),
        Probe::Pending => {
            step.last_set_by_other(seen).map(|who| format!("{} has set {} since", who.name(), step.slot()))
        }
    };
    let why = task.writes().filter(|step| !step.is_cleanup()).find_map(theirs)?;
    Some(format!("left as it is: {why}"))
}

/// One line for each step, read from `seen`.
pub fn recheck(tasks: &[Task], position: usize, seen: &Snapshot) -> Vec<CheckLine> {
    let mut lines = Vec::new();
    for Entry { step, progress } in &tasks[position].entries {
        if let Progress::Left(why) = progress {
            lines.push(CheckLine { text: format!("left undone ({}): {why}", step.describe()), ok: true });
            continue;
        }
        let probe = step.probe(seen);
        let rewritten_by_run =
            || tasks[position + 1..].iter().flat_map(Task::landed).any(|later| later.slot() == step.slot());
        lines.push(match (probe, step.copies(seen)) {
            (Probe::Done, copies @ 2..) => {
                CheckLine { text: format!("{}: there are {copies}", step.result()), ok: false }
            }
            (Probe::Done, _) => CheckLine { text: step.result(), ok: true },
            _ if rewritten_by_run() => {
                CheckLine { text: format!("{}, then changed again by this run", step.result()), ok: true }
            }
            (Probe::Pending, _) => CheckLine { text: step.result(), ok: false },
            (Probe::Diverged(why), _) => CheckLine { text: format!("{}: {why}", step.result()), ok: false },
        });
        if let Step::Issue { issue, present: true } = step {
            lines.extend(filed_as_asked(issue, seen));
        }
    }
    lines
}

/// GitHub drops a new issue's labels and milestone without a word if the account may not set them.
fn filed_as_asked(issue: &NewIssue, seen: &Snapshot) -> Vec<CheckLine> {
    let Some(filed) = issue.copies(seen).into_iter().find(|copy| copy.is_open()) else { return Vec::new() };
    let line = |what: String, ok| CheckLine { text: format!("#{} has {what}", filed.number), ok };
    let mut lines = vec![line("its title".to_owned(), filed.title.trim() == issue.title.trim())];
    lines.extend(issue.labels.iter().map(|label| line(format!("label {label}"), filed.has_label(label))));
    lines.extend(issue.milestone.iter().map(|title| {
        line(format!("milestone \"{title}\""), filed.milestone.as_ref().is_some_and(|has| same_name(has, title)))
    }));
    lines.extend(
        issue.issue_type.iter().map(|name| {
            line(format!("type {name}"), filed.issue_type.as_ref().is_some_and(|has| same_name(has, name)))
        }),
    );
    lines
}
