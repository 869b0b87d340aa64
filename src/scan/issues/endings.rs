//! Open issues that are done with: duplicates, and those that a merged pull request fixed. Neither joins a batch.

use crate::model::{
    Action, CloseReason, Confidence, Evidence, Facts, Finding, FixPlace, IssueState, IssueStatus,
    Kind, Remark, Snapshot, Ticket, Urgency, WaitingState,
};
use crate::status::Statuses;

/// Whoever spoke afterwards may have disagreed.
fn confidence(issue: &Ticket, said: &Remark) -> Confidence {
    if issue.last_activity().at > said.at {
        Confidence::Medium
    } else {
        Confidence::High
    }
}

pub fn duplicate(issue: &Ticket, statuses: &Statuses) -> Option<Finding> {
    let snapshot = statuses.snapshot;
    let row = |original: &Ticket, reason: String| {
        let about = format!(
            "#{} {} ({})",
            original.number, original.title, original.state
        );
        Finding::on_ticket(Kind::Duplicate, issue, reason)
            .facts(Facts::Duplicate {
                of: original.number,
            })
            .evidence([Evidence::linked(about, &original.url)])
    };
    // An issue that was itself closed in favour of this one is no original.
    let as_original = |number: u64| {
        let original = snapshot
            .ticket(number)
            .filter(|ticket| ticket.pull.is_none())?;
        let points_back = statuses
            .issue(original)
            .duplicate_of
            .as_ref()
            .is_some_and(|its| its.number == issue.number);
        (!points_back).then_some(original)
    };

    if let Some(statement) = &statuses.issue(issue).duplicate_of
        && let Some(original) = as_original(statement.number)
    {
        return Some(
            row(
                original,
                format!(
                    "{} says that it duplicates #{}.",
                    statement.remark.by, original.number
                ),
            )
            .evidence([statement.remark.evidence.clone()])
            .confidence(confidence(issue, &statement.remark))
            .propose(
                close_as_duplicate(issue, original.number, snapshot),
                Urgency::Medium,
            ),
        );
    }
    let original = as_original(snapshot.insight(issue.number)?.repeats?)?;
    let finding = row(
        original,
        format!("It repeats #{} nearly word for word.", original.number),
    )
    .confidence(Confidence::Medium);
    Some(
        if original.is_open() && !issue.was_reopened_after(issue.created_at) {
            finding.propose(
                close_as_duplicate(issue, original.number, snapshot),
                Urgency::Medium,
            )
        } else {
            // Sent again after a close, it may be a regression or a protest.
            finding.flag(&format!("repeats #{}", original.number), Urgency::Low)
        },
    )
}

pub fn close_as_duplicate(issue: &Ticket, original: u64, snapshot: &Snapshot) -> Action {
    let text = &snapshot.settings.issues.duplicate_text;
    Action::Close {
        comment: text.fill_with(&[("original", &format!("#{original}"))], issue, snapshot),
        reason: CloseReason::Duplicate,
        of: Some(original),
    }
}

pub fn close_as_fixed(issue: &Ticket, place: &FixPlace, snapshot: &Snapshot) -> Action {
    let fix = match place {
        FixPlace::Pull(number) => format!("by #{number}, which is merged"),
        FixPlace::Named(name) => format!("in {name}"),
    };
    let comment = snapshot
        .settings
        .issues
        .fixed_text
        .fill_with(&[("fix", &fix)], issue, snapshot);
    Action::close(comment, CloseReason::Completed)
}

pub fn fixed(issue: &Ticket, status: &IssueStatus, snapshot: &Snapshot) -> Option<Finding> {
    let IssueState::Fixed(fixed) = &status.state else {
        return None;
    };
    let (pull, reason) = match &fixed.place {
        FixPlace::Pull(number) => (
            Some(*number),
            format!("#{number} is merged and is said to fix it."),
        ),
        FixPlace::Named(name) => (
            None,
            format!("{} says that it is fixed in {name}.", fixed.remark.by),
        ),
    };
    let finding = Finding::on_ticket(Kind::Waiting, issue, reason)
        .facts(Facts::Waiting {
            state: WaitingState::Fixed,
            pull,
        })
        .confidence(confidence(issue, &fixed.remark))
        .evidence([fixed.remark.evidence.clone()]);
    Some(match &fixed.objection {
        Some(objection) => finding
            .evidence([objection.evidence.clone()])
            .flag("fixed? read on first", Urgency::Medium),
        None => finding.propose(
            close_as_fixed(issue, &fixed.place, snapshot),
            Urgency::Medium,
        ),
    })
}
