//! What tidy says of open pull requests that have stalled. Their next steps are in `pulls`.

use rayon::prelude::*;

use super::stale::marked_by_hand;
use crate::model::{
    Action, Case, CheckOutcome, CloseReason, Evidence, Facts, Finding, Item, Kind, Pull, PullState,
    PullStatus, ReviewDecision, Snapshot, Ticket, Turn, Urgency,
};
use crate::status::Statuses;
use crate::status::idleness::Idleness;
use crate::text::{capitalised, count};

pub fn scan(statuses: &Statuses) -> Vec<Item> {
    let snapshot = statuses.snapshot;
    let found = Vec::from_iter(snapshot.pulls())
        .into_par_iter()
        .filter_map(|(ticket, pull)| {
            Some(findings(ticket, pull, &*statuses.pull(ticket)?, snapshot))
        });
    found.flatten_iter().map(|it| statuses.finish(it)).collect()
}

fn findings(
    ticket: &Ticket,
    pull: &Pull,
    status: &PullStatus,
    snapshot: &Snapshot,
) -> Vec<Finding> {
    let mut found = Vec::new();
    // One close is enough, and the one with the better reason wins.
    if status.state == PullState::Superseded {
        found.push(superseded(Kind::Pr, ticket, pull, snapshot).case(Case::SupersededPr));
    } else if status.is_authors_move() {
        found.extend(stale(ticket, snapshot));
    }
    found.extend(unfinished_checks(ticket, pull));
    if pull.decision == Some(ReviewDecision::ChangesRequested) {
        found.push(changes_requested(ticket, pull));
    }
    if found.is_empty() && !status.is_authors_move() && pull.threads.iter().all(|it| it.resolved) {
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
        .rfind(|review| review.state == "CHANGES_REQUESTED");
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

pub(super) fn superseded(kind: Kind, ticket: &Ticket, pull: &Pull, snapshot: &Snapshot) -> Finding {
    let comment = format!(
        "Closing this pull request, as its changes are already on {}. Thank you for the work.",
        crate::text::code(&pull.base)
    );
    Finding::on_ticket(
        kind,
        ticket,
        format!("Its changes are already on {}.", pull.base),
    )
    .evidence([Evidence::new(format!(
        "Identical there: {}",
        pull.paths.join(", ")
    ))])
    .propose(
        Action::close(comment, CloseReason::NotPlanned),
        Urgency::Medium,
    )
    .batch(snapshot.settings.closes_stale())
}

fn stale(ticket: &Ticket, snapshot: &Snapshot) -> Option<Finding> {
    if let Some(close) = marked_by_hand(Kind::Pr, ticket, snapshot) {
        return Some(close.case(Case::StalePr));
    }
    let terms = snapshot.settings.stale_terms(ticket);
    let threshold = terms.limit_days;
    let idle = Idleness::of(ticket, threshold, snapshot);
    if !idle.is_stale || terms.exemption.is_some() {
        return None;
    }
    let reason = format!(
        "No one has touched it for {} days; the limit is {threshold}.",
        idle.days
    );
    let finding = Finding::on_ticket(Kind::Pr, ticket, reason)
        .case(Case::StalePr)
        .facts(Facts::IdlePull {
            idle_days: idle.days,
        })
        .evidence([idle.evidence]);
    if !snapshot.settings.closes_stale() || terms.is_never_closed() {
        return Some(finding.flag("stale", Urgency::Info));
    }
    // No count of days, so that the text approved on one day is the text recommended on the next.
    let since = ticket.last_activity().at.strftime("%F");
    let comment = format!(
        "Closing this pull request, as it has had no activity since {since}. Thank you for the work; if you would like to take it up again, say so here and it can be reopened."
    );
    let comment = terms
        .rule
        .and_then(|rule| rule.close_text.as_ref())
        .map_or(comment, |text| text.fill(ticket, snapshot));
    let close = Action::Close {
        comment,
        reason: CloseReason::NotPlanned,
        of: None,
    };
    Some(
        finding
            .recommend(close, Urgency::Medium)
            .unless_in_doubt(terms.doubt),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::model::{ActionKind, Author};
    use crate::testing::{comment, days_ago, issue, person, snapshot_of};

    fn idle(days: i64) -> Ticket {
        Ticket {
            created_at: days_ago(days),
            updated_at: days_ago(0),
            pull: Some(Box::new(Pull {
                conflicts: Some(true),
                ..Pull::default()
            })),
            ..issue("Change", "")
        }
    }

    fn stale_action(ticket: Ticket, tidy: Value) -> Option<ActionKind> {
        scan(&Statuses::of(&snapshot_of(
            [ticket],
            json!({ "tidy": tidy }),
        )))
        .into_iter()
        .find(|item| item.details.json()["type"] == "stale-pr")
        .map(|item| item.action.kind())
    }

    #[test]
    fn closing_is_pre_filled_only_past_the_limit_and_by_choice() {
        assert_eq!(stale_action(idle(90), json!({})), None);
        assert_eq!(stale_action(idle(91), json!({})), Some(ActionKind::Keep));
        assert_eq!(
            stale_action(idle(91), json!({ "close_stale": true })),
            Some(ActionKind::Close)
        );
        assert_eq!(
            stale_action(
                Ticket {
                    locked: true,
                    ..idle(91)
                },
                json!({ "close_stale": true })
            ),
            Some(ActionKind::Keep)
        );
        assert_eq!(
            stale_action(
                Ticket {
                    labels: vec!["do not merge".to_owned()],
                    ..idle(91)
                },
                json!({ "exempt_labels": ["Do Not Merge"] })
            ),
            None
        );
        assert_eq!(
            stale_action(
                Ticket {
                    assignees: vec!["x".to_owned()],
                    ..idle(91)
                },
                json!({ "exempt_assignees": ["*"] })
            ),
            None
        );
    }

    #[test]
    fn only_people_count_as_activity() {
        let after = |author: Author, body: &str| {
            stale_action(
                Ticket {
                    comments: vec![comment(author, body, 1)],
                    ..idle(200)
                },
                json!({}),
            )
            .is_some()
        };
        assert!(after(
            Author {
                is_app: true,
                ..person("stale", "NONE")
            },
            "Still there?"
        ));
        assert!(!after(
            person("me", "OWNER"),
            "Ping\n\n<!-- tidewatch:step x -->"
        ));
        assert!(!after(
            person("x", "NONE"),
            "Ping\n\n<!-- tidewatch:step x -->"
        ));
    }
}
