//! Open issues that are done with: duplicates, and those that a merged pull request fixed. Neither joins a batch.

use crate::model::{
    Action, CloseReason, Confidence, Evidence, Facts, Finding, IssueStatus, Kind, Statement,
    Ticket, Urgency, WaitingState,
};
use crate::status::Statuses;

/// Whoever spoke afterwards may have disagreed.
fn confidence(issue: &Ticket, statement: &Statement) -> Confidence {
    if issue.last_activity().at > statement.at {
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
                    statement.by, original.number
                ),
            )
            .evidence([statement.evidence.clone()])
            .confidence(confidence(issue, statement))
            .propose(Action::duplicate_of(original.number), Urgency::Medium),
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
            finding.propose(Action::duplicate_of(original.number), Urgency::Medium)
        } else {
            // Sent again after a close, it may be a regression or a protest.
            finding.flag(&format!("repeats #{}", original.number), Urgency::Low)
        },
    )
}

pub fn fixed(issue: &Ticket, status: &IssueStatus) -> Option<Finding> {
    let statement = status.fixed_by.as_ref()?;
    let pull = statement.number;
    let close = Action::Close {
        comment: format!("Fixed by #{pull}, which is merged."),
        reason: CloseReason::Completed,
        of: None,
    };
    Some(
        Finding::on_ticket(
            Kind::Waiting,
            issue,
            format!("#{pull} is merged and is said to fix it."),
        )
        .facts(Facts::Waiting {
            state: WaitingState::Fixed,
            pull: Some(pull),
        })
        .confidence(confidence(issue, statement))
        .evidence([statement.evidence.clone()])
        .propose(close, Urgency::Medium),
    )
}
