//! The two questions that the executor asks of a fresh read: may this task write, and did it work?

use crate::domain::item::{Basis, Target};
use crate::domain::run::{CheckLine, Entry, Progress, Status, Task};
use crate::domain::snapshot::{Snapshot, Source};
use crate::domain::step::{NewIssue, Probe, PullChange, Step};
use crate::domain::ticket::{GapPart, Ticket, is_team, same_name};

/// Says what GitHub left out of the read, if that is needed to tell whether the step may be taken
/// or has been.
pub fn why_unchecked(step: &Step, seen: &Snapshot) -> Option<String> {
    let own_part = match step {
        Step::IssueType { .. } => Some(GapPart::IssueType),
        Step::Pull {
            change: PullChange::Rerun { .. },
            ..
        } => Some(GapPart::Checks),
        Step::Pull {
            number,
            change: PullChange::ApproveRun { .. },
        } if seen.ticket(*number).is_some_and(|it| {
            it.is_open() && it.pull.as_ref().is_some_and(|it| it.held_runs.is_none())
        }) =>
        {
            return Some(format!("the held runs of #{number} could not be read"));
        }
        Step::Pull {
            number,
            change: PullChange::ReviewRequest { reviewer, .. },
        } => {
            // A token that is refused the names of teams still sees people.
            let mut gaps = seen.ticket(*number).into_iter().flat_map(|it| &it.gaps);
            let hides_people = gaps.any(|it| {
                it.part == GapPart::ReviewRequests && !it.field.contains("requestedReviewer")
            });
            (hides_people || is_team(reviewer)).then_some(GapPart::ReviewRequests)
        }
        _ => None,
    };
    let mut parts = [GapPart::Essential].into_iter().chain(own_part);
    parts.find_map(|part| gap_in(&step.source(), part, seen))
}

fn gap_in(source: &Source, part: GapPart, seen: &Snapshot) -> Option<String> {
    let Source::Ticket(number) = source else {
        return None;
    };
    let gap = seen.ticket(*number)?.gap_in(part)?;
    Some(format!("#{number} could not be checked: {gap}"))
}

/// Why the task at `position` must not write now. The run's own writes are no obstacle.
///
/// `ahead` is `seen` as the tasks before this one will leave it.
pub fn obstacle(
    tasks: &[Task],
    position: usize,
    seen: &Snapshot,
    ahead: &Snapshot,
) -> Option<(Status, String)> {
    let task = &tasks[position];
    let mut sources = task.sources().into_iter();
    let unchecked = sources
        .find_map(|source| gap_in(&source, GapPart::Essential, seen))
        .or_else(|| task.writes().find_map(|step| why_unchecked(step, seen)));
    if let Some(why) = unchecked {
        return Some((Status::Failed, why));
    }
    let mut why = None;
    if task.undoes.is_some() {
        why = overwrites(task, ahead);
    }
    if why.is_none() && !task.takes_back {
        why = drift(tasks, task, seen);
    }
    match why {
        Some(why) => Some((Status::Changed, format!("{why}{}", not_done(task)))),
        None => super::merging::obstacle(task, seen),
    }
}

fn not_done(task: &Task) -> String {
    let steps: Vec<_> = task.writes().map(Step::describe).collect();
    if steps.is_empty() {
        String::new()
    } else {
        format!("; not done: {}", steps.join(", "))
    }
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
            if entry.step.probe(&before_run) == Probe::Done
                && let Some(reverse) = entry.step.reversed()
            {
                reverse.assume(&mut before_run);
            }
        }
    }
    for entry in tasks
        .iter()
        .flat_map(|task| &task.entries)
        .rev()
        .filter(|entry| entry.progress.may_stand())
    {
        if let Step::Push { number, commit } = &entry.step
            && let Some(pull) = before_run
                .ticket_mut(*number)
                .and_then(|ticket| ticket.pull.as_deref_mut())
                .filter(|pull| pull.head_sha == commit.sha)
        {
            pull.head_sha.clone_from(&commit.parent);
        }
    }
    if remove_own_review(task, &mut before_run) {
        task.order.basis.changes(&Basis::of(target, &before_run))?;
        // A review also clears the request for it.
        let viewer = seen.repository.as_ref().map(|it| it.viewer.clone());
        let pull = target
            .number()
            .and_then(|it| before_run.ticket_mut(it)?.pull.as_deref_mut());
        pull.into_iter()
            .zip(viewer)
            .for_each(|(pull, viewer)| pull.requested.push(viewer));
    }
    let changes = task.order.basis.changes(&Basis::of(target, &before_run))?;
    let belongings = match target {
        Target::Worktree { path } => seen
            .checkout
            .as_ref()
            .and_then(|checkout| checkout.worktree(path)?.belongings()),
        _ => None,
    };
    let holds = belongings
        .map(|belongings| format!(" (it holds {belongings})"))
        .unwrap_or_default();
    Some(format!("changed since the scan: {changes}{holds}"))
}

/// Removes the task's own review from the snapshot, and returns whether the task sent one. A review
/// has no reverse, and must not count as a change that stops the merge after it.
fn remove_own_review(task: &Task, snapshot: &mut Snapshot) -> bool {
    let sent = task.entries.iter().filter(|it| it.progress.may_stand());
    let review = sent.map(|it| &it.step).find_map(|step| match step {
        Step::Review { review } => Some(review),
        _ => None,
    });
    let Some((review, pull)) =
        review.and_then(|it| Some((it, snapshot.ticket_mut(it.number)?.pull.as_deref_mut()?)))
    else {
        return false;
    };
    pull.reviews
        .retain(|it| !(it.author.is_viewer && it.body.contains(&review.marker)));
    true
}

/// Why an undo would overwrite later work. It needs its slots to be as the undone run left them.
fn overwrites(task: &Task, seen: &Snapshot) -> Option<String> {
    let set_again = |step: &Step| {
        let by_hand = step
            .last_event(seen)
            .filter(|event| task.seen_until.is_some_and(|until| event.at > until))
            .map(|event| &event.actor);
        step.last_set_by_other(seen)
            .or(by_hand)
            .map(|who| format!("{} has set {} since", who.name(), step.slot()))
    };
    let theirs = |step: &Step| match step.probe(seen) {
        Probe::Done => None,
        Probe::Diverged(why) => Some(why),
        Probe::Pending => set_again(step),
    };
    let steps = || task.entries.iter().map(|entry| &entry.step);
    let is_defined = |name: &str| {
        let redefines = |step: &Step| {
            matches!(step, Step::LabelDefinition { label,
            present: true } if same_name(&label.name, name))
        };
        task.may_have_written()
            || steps().any(redefines)
            || seen
                .repository
                .as_ref()
                .is_none_or(|repository| repository.label(name).is_some())
    };
    let lost_label = steps().find_map(|step| match step {
        Step::Label { name, .. } if !is_defined(name) => {
            Some(format!("the label {name} was renamed or deleted"))
        }
        _ => None,
    });
    let why = lost_label.or_else(|| {
        task.writes()
            .filter(|step| !step.is_cleanup())
            .find_map(theirs)
    })?;
    Some(format!("left as it is: {why}"))
}

/// One line for each step, read from `seen`.
pub fn recheck(tasks: &[Task], position: usize, seen: &Snapshot) -> Vec<CheckLine> {
    let mut lines = Vec::new();
    for Entry { step, progress } in &tasks[position].entries {
        if let Progress::Left(why) = progress {
            lines.push(CheckLine {
                text: format!("left undone ({}): {why}", step.describe()),
                ok: true,
            });
            continue;
        }
        let probe = step.probe(seen);
        let rewritten_by_run = || {
            tasks[position + 1..]
                .iter()
                .flat_map(Task::landed)
                .any(|later| later.slot() == step.slot())
        };
        let result = step.result();
        let (text, ok) = match (probe, step.copies(seen)) {
            (Probe::Done, copies @ 2..) => (format!("{result}: there are {copies}"), false),
            (Probe::Done, _) => (result, true),
            _ if rewritten_by_run() => (format!("{result}, then changed again by this run"), true),
            (Probe::Pending, _) => (result, false),
            (Probe::Diverged(why), _) => (format!("{result}: {why}"), false),
        };
        lines.push(CheckLine { text, ok });
        if let Step::Review { review } = step {
            let posted = |body: &str| {
                seen.ticket(review.number)
                    .into_iter()
                    .flat_map(Ticket::all_comments)
                    .any(|found| {
                        found.author.is_viewer
                            && body
                                .lines()
                                .last()
                                .is_some_and(|marker| found.carries(marker))
                    })
            };
            lines.extend(review.comments.iter().map(|comment| CheckLine {
                text: format!("comment on {}:{} present", comment.path, comment.line),
                ok: posted(&comment.body),
            }));
        }
        if let Step::Issue {
            issue,
            present: true,
        } = step
        {
            lines.extend(filed_as_asked(issue, seen));
        }
    }
    lines
}

/// Checks that a new issue has what was asked for. GitHub silently drops its labels and milestone
/// if the account may not set them.
fn filed_as_asked(issue: &NewIssue, seen: &Snapshot) -> Vec<CheckLine> {
    let Some(filed) = issue.copies(seen).into_iter().find(|copy| copy.is_open()) else {
        return Vec::new();
    };
    let line = |what: String, ok| CheckLine {
        text: format!("#{} has {what}", filed.number),
        ok,
    };
    let mut lines = vec![line(
        "its title".to_owned(),
        filed.title.trim() == issue.title.trim(),
    )];
    lines.extend(
        issue
            .labels
            .iter()
            .map(|label| line(format!("label {label}"), filed.has_label(label))),
    );
    let is =
        |found: &Option<String>, name: &str| found.as_ref().is_some_and(|it| same_name(it, name));
    if let Some(title) = &issue.milestone {
        let what = format!("milestone \"{title}\"");
        lines.push(line(what, is(&filed.milestone, title)));
    }
    if let Some(name) = &issue.issue_type {
        lines.push(line(format!("type {name}"), is(&filed.issue_type, name)));
    }
    lines
}
