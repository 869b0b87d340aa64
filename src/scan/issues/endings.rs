//! Open issues that are done with: duplicates, and those that a merged pull request fixed. Neither joins a batch.

use crate::model::{
    Action, CloseReason, Confidence, Evidence, Finding, Kind, Snapshot, State, Ticket, Urgency,
};
use crate::status::Maintainers;
use crate::status::statements::{self, Statement};

fn quoted(statement: &Statement) -> Evidence {
    Evidence::linked(
        format!(
            "{}: \"{}\"",
            statement.comment.author.name(),
            statement.quote
        ),
        &statement.comment.url,
    )
}

/// Whoever spoke afterwards may have disagreed.
fn confidence(issue: &Ticket, said_at: jiff::Timestamp) -> Confidence {
    if issue.last_activity().at > said_at {
        Confidence::Medium
    } else {
        Confidence::High
    }
}

pub fn duplicate(
    issue: &Ticket,
    maintainers: &Maintainers,
    snapshot: &Snapshot,
) -> Option<Finding> {
    let row = |original: &Ticket, reason: String| {
        let about = Evidence::linked(
            format!(
                "#{} {} ({})",
                original.number, original.title, original.state
            ),
            &original.url,
        );
        Finding::on_ticket(Kind::Duplicate, issue, reason)
            .detail("of", original.number)
            .evidence([about])
    };
    let usable = |number| {
        snapshot
            .ticket(number)
            .filter(|original| original.pull.is_none())
    };
    // An original that was itself closed in favour of this one is no original.
    let points_back = |original: &Ticket| {
        statements::original(original, maintainers)
            .is_some_and(|statement| statement.number == issue.number)
    };
    if let Some((original, statement)) = statements::original(issue, maintainers)
        .and_then(|statement| Some((usable(statement.number)?, statement)))
        .filter(|(original, _)| !points_back(original))
    {
        let finding = row(
            original,
            format!(
                "{} says that it duplicates #{}.",
                statement.comment.author.name(),
                original.number
            ),
        );
        let finding = finding
            .evidence([quoted(&statement)])
            .confidence(confidence(issue, statement.comment.created_at));
        return Some(finding.propose(Action::duplicate_of(original.number), Urgency::Medium));
    }
    let original = usable(snapshot.insights.get(&issue.number)?.repeats?)
        .filter(|original| !points_back(original))?;
    let finding = row(
        original,
        format!("It repeats #{} nearly word for word.", original.number),
    )
    .confidence(Confidence::Medium);
    Some(
        match original.is_open() && !issue.was_reopened_after(issue.created_at) {
            true => finding.propose(Action::duplicate_of(original.number), Urgency::Medium),
            // Sent again after a close, it may be a regression or a protest.
            false => finding.flag(&format!("repeats #{}", original.number), Urgency::Low),
        },
    )
}

pub fn fixed(issue: &Ticket, maintainers: &Maintainers, snapshot: &Snapshot) -> Option<Finding> {
    let by_pull =
        snapshot.merges.fixes.get(&issue.number).filter(|fix| {
            fix.merged_at > issue.created_at && !issue.was_reopened_after(fix.merged_at)
        });
    let by_pull = by_pull.map(|fix| {
        let text = format!(
            "#{}, merged on {}: \"{}\"",
            fix.pull,
            fix.merged_at.strftime("%F"),
            fix.quote
        );
        (fix.pull, fix.merged_at, Evidence::linked(text, &fix.url))
    });
    let (pull, said_at, evidence) = by_pull.or_else(|| {
        let statement = statements::fixer(issue, maintainers)?;
        (snapshot.ticket(statement.number)?.state == State::Merged).then(|| {
            (
                statement.number,
                statement.comment.created_at,
                quoted(&statement),
            )
        })
    })?;
    let close = Action::Close {
        comment: format!("Fixed by #{pull}, which is merged."),
        reason: CloseReason::Completed,
        of: None,
    };
    let finding = Finding::on_ticket(
        Kind::Waiting,
        issue,
        format!("#{pull} is merged and is said to fix it."),
    );
    Some(
        finding
            .detail("state", "fixed")
            .detail("pull", pull)
            .confidence(confidence(issue, said_at))
            .evidence([evidence])
            .propose(close, Urgency::Medium),
    )
}
