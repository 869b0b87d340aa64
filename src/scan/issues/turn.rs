//! What follows from whose turn it is on an issue, and from a long silence.

use crate::model::{Action, Confidence, Evidence, Finding, Kind, Snapshot, Ticket, Urgency};
use crate::scan::stale::marked_by_hand;
use crate::status::idleness::why_never_stale;
use crate::status::issue::{Turn, conversation, stale_label, warned_at};
use crate::text::{count, fit, prose};

pub fn waiting(issue: &Ticket, turn: &Turn, snapshot: &Snapshot) -> Option<Finding> {
    let row = |state: &str, reason: String| {
        Finding::on_ticket(Kind::Waiting, issue, reason).detail("state", state)
    };
    let reporter = issue.author.name();
    let days = |at| count(snapshot.days_since(at) as usize, "day");
    // What has waited for months is not this week's most pressing.
    let urgency = |at| {
        if snapshot.days_since(at) <= 30 {
            Urgency::Medium
        } else {
            Urgency::Low
        }
    };
    Some(match turn {
        Turn::Nobody => return None,
        Turn::FirstResponse => row(
            "first-response",
            format!(
                "No maintainer has answered {reporter} in {}.",
                days(issue.created_at)
            ),
        )
        .flag("needs a reply", urgency(issue.created_at)),
        Turn::Reporter(question) => row(
            "reporter",
            format!("It has waited on {reporter} for {}.", days(question.at)),
        )
        .evidence([question.evidence.clone()])
        .flag("waiting on reporter", Urgency::None),
        Turn::Answered(question, answer) => {
            let quote = Evidence::linked(
                format!("{reporter}: \"{}\"", fit(&prose(&answer.body), 160)),
                &answer.url,
            );
            let finding = row(
                "answered",
                format!("{reporter} answered {} ago.", days(answer.created_at)),
            )
            .evidence([question.evidence.clone(), quote]);
            match question.label {
                Some(label) => finding.recommend(
                    Action::Label {
                        add: Vec::new(),
                        remove: vec![label.clone()],
                    },
                    Urgency::Medium,
                ),
                None => finding.flag("reporter answered", urgency(answer.created_at)),
            }
        }
    })
}

pub fn stale(issue: &Ticket, turn: &Turn, snapshot: &Snapshot) -> Option<Finding> {
    let terms = snapshot.settings.stale_terms(issue);
    let settings = &*terms.issues;
    let spoke_at = conversation(issue)
        .next_back()
        .map(|comment| comment.created_at)
        .max(Some(issue.last_activity().at))?;
    let warned = warned_at(issue, settings);
    let row =
        |name: &str, reason: String| Finding::on_ticket(Kind::Stale, issue, reason).named(name);
    if let Some((label, warned)) = stale_label(issue, settings)
        .zip(warned)
        .filter(|(_, warned)| spoke_at > *warned)
    {
        let reason = format!(
            "It was marked {label} on {}, and someone has replied since.",
            warned.strftime("%F")
        );
        if terms.rule.is_some_and(|rule| rule.keeps_label_after_reply) {
            return Some(row("revived", reason).flag("replied", Urgency::Low));
        }
        return Some(row("revived", reason).recommend(
            Action::Label {
                add: Vec::new(),
                remove: vec![label.clone()],
            },
            Urgency::Medium,
        ));
    }
    let is_kept = || why_never_stale(issue, snapshot).is_some() || issue.has_label("parked");
    if let Some(close) = marked_by_hand(Kind::Stale, issue, snapshot).filter(|_| !is_kept()) {
        return Some(close.named("silent"));
    }
    let Turn::Reporter(question) = turn else {
        return None;
    };
    let silent_since = spoke_at.max(question.at);
    if is_kept() {
        return None;
    }
    let finding = match warned
        .filter(|warned| *warned >= silent_since)
        .map(|warned| snapshot.days_since(warned))
    {
        Some(days) if (0..=days).contains(&settings.close_days.into()) => {
            let close = Action::Close {
                comment: settings.close_text.fill(issue, snapshot),
                reason: terms.close_reason(),
                of: None,
            };
            row(
                "silent",
                format!(
                    "No answer {days} days after the nudge; the limit is {}.",
                    settings.close_days
                ),
            )
            .propose(close, Urgency::Medium)
            .batch(snapshot.settings.closes_stale())
            .unless_in_doubt(terms.doubt)
        }
        Some(days) => row(
            "nudged",
            format!("Nudged {} ago.", count(days as usize, "day")),
        )
        .flag("nudged", Urgency::None),
        None if (0..=snapshot.days_since(silent_since)).contains(&settings.nudge_days.into()) => {
            let reason = format!(
                "Silent for {} days after a question; the limit is {}.",
                snapshot.days_since(silent_since),
                settings.nudge_days
            );
            row("nudge", reason).propose(
                Action::Comment {
                    body: settings.nudge_text.fill(issue, snapshot),
                    nudge: true,
                },
                Urgency::Low,
            )
        }
        None => return None,
    };
    // A label says for certain that an answer is awaited; a question mark only suggests it.
    let is_certain = question.label.is_some() || warned.is_some();
    Some(
        finding
            .confidence(if is_certain {
                Confidence::High
            } else {
                Confidence::Medium
            })
            .evidence([question.evidence.clone()]),
    )
}
