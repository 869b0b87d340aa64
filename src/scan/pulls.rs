//! Open pull requests that have stalled.

use super::stale::marked_by_hand;
use crate::model::{
    Action, CheckOutcome, CloseReason, Evidence, Finding, Item, Kind, Pull, Snapshot, Ticket,
    Urgency,
};
use crate::status::idleness::Idleness;
use crate::text::count;

pub fn scan(snapshot: &Snapshot) -> Vec<Item> {
    let findings = snapshot.open_pulls().flat_map(|ticket| {
        ticket
            .pull
            .iter()
            .flat_map(|pull| findings(ticket, pull, snapshot))
    });
    findings.map(|finding| finding.finish(snapshot)).collect()
}

fn findings(ticket: &Ticket, pull: &Pull, snapshot: &Snapshot) -> Vec<Finding> {
    let row = |name: &str, reason: String| Finding::on_ticket(Kind::Pr, ticket, reason).named(name);
    // One close is enough, and the one with the better reason wins.
    let mut found: Vec<Finding> = superseded(ticket, pull, snapshot)
        .or_else(|| stale(ticket, snapshot))
        .into_iter()
        .collect();
    let with_outcome = |outcome| {
        let checks = pull
            .checks
            .iter()
            .flatten()
            .filter(|check| check.outcome == outcome);
        checks
            .map(|check| Evidence {
                text: format!("Check {}", check.name),
                url: check.url.clone(),
            })
            .collect::<Vec<_>>()
    };
    let failed = with_outcome(CheckOutcome::Failed);
    let pending = with_outcome(CheckOutcome::Pending);
    if !failed.is_empty() {
        found.push(
            row(
                "ci-red",
                format!("{} failed.", count(failed.len(), "check")),
            )
            .evidence(failed)
            .flag("CI failing", Urgency::High),
        );
    } else if !pending.is_empty() {
        found.push(
            row(
                "ci-pending",
                format!("{} not finished.", count(pending.len(), "check")),
            )
            .evidence(pending)
            .flag("CI pending", Urgency::Info),
        );
    }
    if pull.changes_requested {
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
        found.push(
            row(
                "changes-requested",
                "A reviewer asked for changes.".to_owned(),
            )
            .evidence(evidence)
            .flag("changes requested", Urgency::High),
        );
    }
    if found.is_empty() && !pull.draft && pull.threads.iter().all(|thread| thread.resolved) {
        let (note, reason) = if pull.approved {
            ("approved", "Approved, and not yet merged.")
        } else {
            ("awaiting review", "Nothing holds it up but a review.")
        };
        let conflict = pull
            .conflicting
            .then(|| Evidence::new(format!("It conflicts with {}", pull.base)));
        let unknown = pull
            .checks
            .is_none()
            .then(|| Evidence::new("Its checks could not be read"));
        found.push(
            row("awaiting-review", reason.to_owned())
                .evidence(conflict.into_iter().chain(unknown))
                .flag(note, Urgency::Info),
        );
    }
    found
}

fn superseded(ticket: &Ticket, pull: &Pull, snapshot: &Snapshot) -> Option<Finding> {
    snapshot
        .superseded
        .get(&pull.heads_key()?)
        .filter(|&&is_superseded| is_superseded)?;
    let comment = format!(
        "Closing this pull request, as its changes are already on {}. Thank you for the work.",
        crate::text::code(&pull.base)
    );
    let finding = Finding::on_ticket(
        Kind::Pr,
        ticket,
        format!("Its changes are already on {}.", pull.base),
    )
    .named("superseded-pr");
    let finding = finding.evidence([Evidence::new(format!(
        "Identical there: {}",
        pull.files.join(", ")
    ))]);
    Some(
        finding
            .propose(
                Action::Close {
                    comment,
                    reason: CloseReason::NotPlanned,
                    of: None,
                },
                Urgency::Medium,
            )
            .batch(snapshot.settings.closes_stale()),
    )
}

fn stale(ticket: &Ticket, snapshot: &Snapshot) -> Option<Finding> {
    if let Some(close) = marked_by_hand(Kind::Pr, ticket, snapshot) {
        return Some(close.named("stale-pr"));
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
        .named("stale-pr")
        .detail("idle_days", idle.days)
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
            pull: Some(Pull::default()),
            ..issue("Change", "")
        }
    }

    fn stale_action(ticket: Ticket, tidy: Value) -> Option<ActionKind> {
        scan(&snapshot_of([ticket], json!({ "tidy": tidy })))
            .into_iter()
            .find(|item| item.details["type"] == "stale-pr")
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
                bot: true,
                ..person("stale", "NONE")
            },
            "Still there?"
        ));
        assert!(after(
            person("me", "OWNER"),
            "Ping\n\n<!-- tidewatch:step x -->"
        ));
        assert!(!after(
            person("x", "NONE"),
            "Ping\n\n<!-- tidewatch:step x -->"
        ));
    }
}
