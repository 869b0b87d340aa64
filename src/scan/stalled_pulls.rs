//! Tidy's flags on open pull requests. Their next steps are in `pulls`.

use rayon::prelude::*;

use crate::domain::item::{Case, Evidence, Finding, Item, Kind, Urgency};
use crate::domain::status::{PullState, PullStatus, Turn};
use crate::domain::ticket::{CheckOutcome, Pull, ReviewDecision, ReviewState, Ticket};
use crate::status::Statuses;
use crate::text::{capitalised, count};

pub fn scan(statuses: &Statuses) -> Vec<Item> {
    let snapshot = statuses.snapshot;
    let found = Vec::from_iter(snapshot.pulls())
        .into_par_iter()
        .filter_map(|(ticket, pull)| Some(findings(ticket, pull, &*statuses.pull(ticket)?)));
    found.flatten_iter().map(|it| statuses.finish(it)).collect()
}

fn findings(ticket: &Ticket, pull: &Pull, status: &PullStatus) -> Vec<Finding> {
    let mut found = Vec::new();
    found.extend(unfinished_checks(ticket, pull));
    if pull.decision == Some(ReviewDecision::ChangesRequested) {
        found.push(changes_requested(ticket, pull));
    }
    let is_under_way = !status.is_authors_move() && status.state != PullState::Superseded;
    if found.is_empty() && is_under_way && pull.threads.iter().all(|it| it.resolved) {
        found.push(awaiting_review(ticket, status));
    }
    found
}

fn unfinished_checks(ticket: &Ticket, pull: &Pull) -> Option<Finding> {
    let all = pull.checks.as_ref()?;
    let has_failure = all.iter().any(|check| check.has_failed());
    let which: Vec<Evidence> = all
        .iter()
        .filter(|check| check.outcome != CheckOutcome::Passed && check.has_failed() == has_failure)
        .map(|check| {
            let remark = if check.outcome == CheckOutcome::Cancelled {
                " was cancelled"
            } else {
                ""
            };
            Evidence {
                text: format!("Check {}{remark}", check.name),
                url: check.url.clone(),
            }
        })
        .collect();
    let (case, outcome, note, urgency) = match has_failure {
        true => (Case::CiRed, "failed", "CI failing", Urgency::High),
        false if which.is_empty() => return None,
        false => (Case::CiPending, "not finished", "CI pending", Urgency::Info),
    };
    let reason = format!("{} {outcome}.", count(which.len(), "check"));
    Some(
        Finding::on_ticket(Kind::Pr, ticket, reason)
            .case(case)
            .evidence(which)
            .flag(note, urgency),
    )
}

fn changes_requested(ticket: &Ticket, pull: &Pull) -> Finding {
    let request = pull
        .reviews
        .iter()
        .rfind(|review| review.state == ReviewState::ChangesRequested);
    let evidence = request.and_then(|review| {
        Some(Evidence::new(format!(
            "{} asked on {}",
            review.author.name(),
            review.submitted_at?.strftime("%F")
        )))
    });
    Finding::on_ticket(Kind::Pr, ticket, "A reviewer asked for changes.")
        .case(Case::ChangesRequested)
        .evidence(evidence)
        .flag("changes requested", Urgency::High)
}

fn awaiting_review(ticket: &Ticket, status: &PullStatus) -> Finding {
    let (note, reason) = if status.state == PullState::Ready || status.state.turn() == Turn::Checks
    {
        ("approved", "Approved, and not yet merged.")
    } else {
        ("awaiting review", "It waits for a review.")
    };
    Finding::on_ticket(Kind::Pr, ticket, reason)
        .case(Case::AwaitingReview)
        .evidence(
            status
                .hindrances
                .iter()
                .map(|it| Evidence::new(capitalised(&it.to_string()))),
        )
        .flag(note, Urgency::Info)
}
