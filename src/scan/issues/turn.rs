//! What follows from whose turn it is on an issue, and from a long silence.

use jiff::Timestamp;

use crate::model::{
    Action, Case, Confidence, Evidence, Facts, Finding, IssueState, IssueStatus, Kind, Snapshot,
    Ticket, Urgency, WaitingState, Warning,
};
use crate::scan::stale::marked_by_hand;
use crate::text::elapsed_days;

/// What has waited longer than this is not the week's most pressing.
const RECENT_DAYS: i64 = 30;

pub fn urgency_since(at: Timestamp, snapshot: &Snapshot) -> Urgency {
    if snapshot.days_since(at) <= RECENT_DAYS {
        Urgency::Medium
    } else {
        Urgency::Low
    }
}

/// A negative limit means never.
fn is_past(days: i64, limit: i32) -> bool {
    limit >= 0 && days >= limit.into()
}

pub fn waiting(issue: &Ticket, status: &IssueStatus, snapshot: &Snapshot) -> Option<Finding> {
    let row = |state, reason: String| {
        Finding::on_ticket(Kind::Waiting, issue, reason).facts(Facts::Waiting { state, pull: None })
    };
    let reporter = issue.author.name();
    let days = |at| elapsed_days(snapshot.days_since(at));
    Some(match (&status.state, &status.question) {
        (IssueState::NeedsReply(None), _) => {
            let reason = format!(
                "{reporter} has waited {} for a maintainer's answer.",
                days(issue.created_at)
            );
            row(WaitingState::FirstResponse, reason)
                .flag("needs a reply", urgency_since(issue.created_at, snapshot))
        }
        (IssueState::Waiting | IssueState::Warned, Some(question)) => row(
            WaitingState::Reporter,
            format!("It has waited on {reporter} for {}.", days(question.at)),
        )
        .evidence([question.evidence.clone()])
        .flag("waiting on reporter", Urgency::None),
        (IssueState::Answered(answer), Some(question)) => {
            let finding = row(
                WaitingState::Answered,
                format!("{} answered {} ago.", answer.by, days(answer.at)),
            )
            .evidence([answer.evidence.clone(), question.evidence.clone()]);
            match &status.needs_info_label {
                Some(label) => finding.recommend(Action::remove_label(label), Urgency::Medium),
                None if answer.by == reporter => {
                    finding.flag("reporter answered", urgency_since(answer.at, snapshot))
                }
                None => finding.flag(
                    &format!("{} replied", answer.by),
                    urgency_since(answer.at, snapshot),
                ),
            }
        }
        _ => return None,
    })
}

/// The nudge, the wait after it, the close, or taking the label off again, whichever is due.
pub fn stale(issue: &Ticket, status: &IssueStatus, snapshot: &Snapshot) -> Option<Finding> {
    if matches!(
        status.state,
        IssueState::Fixed(_) | IssueState::Withdrawn(_)
    ) {
        return None;
    }
    if let Some((label, warning)) = status.stale_label.as_ref().zip(status.warning.as_ref())
        && (status.active_at > warning.at || matches!(status.state, IssueState::Answered(_)))
    {
        return Some(revived(issue, label, warning.at, snapshot));
    }
    if let Some((label, why)) = status.stale_label.as_ref().zip(status.never_stale.as_ref()) {
        let finding = Finding::on_ticket(
            Kind::Stale,
            issue,
            format!("It is marked {label}, but {why}."),
        );
        return Some(
            finding
                .case(Case::Revived)
                .propose(Action::remove_label(label), Urgency::Medium),
        );
    }
    if status.never_stale.is_some() || issue.has_label("parked") {
        return None;
    }
    let finding = match (&status.state, &status.warning) {
        (IssueState::Warned, Some(warning)) => match marked_by_hand(Kind::Stale, issue, snapshot) {
            Some(close) => close.case(Case::Silent),
            None => after_warning(issue, warning, snapshot),
        },
        (IssueState::Waiting, _) => nudge(issue, status, snapshot)?,
        _ => return None,
    };
    Some(finding.evidence(status.question.iter().map(|it| it.evidence.clone())))
}

fn revived(issue: &Ticket, label: &str, warned_at: Timestamp, snapshot: &Snapshot) -> Finding {
    let reason = format!(
        "It was marked {label} on {}, and someone has replied.",
        warned_at.strftime("%F")
    );
    let finding = Finding::on_ticket(Kind::Stale, issue, reason).case(Case::Revived);
    let rule = snapshot.settings.stale_terms(issue).rule;
    if rule.is_some_and(|rule| rule.keeps_label_after_reply) {
        finding.flag("replied", Urgency::Low)
    } else {
        finding.recommend(Action::remove_label(label), Urgency::Medium)
    }
}

fn nudge(issue: &Ticket, status: &IssueStatus, snapshot: &Snapshot) -> Option<Finding> {
    let settings = snapshot.settings.stale_terms(issue).issues;
    let days = snapshot.days_since(status.active_at.max(status.question.as_ref()?.at));
    if !is_past(days, settings.nudge_days) {
        return None;
    }
    let reason = format!(
        "Silent for {days} days after a question; the limit is {}.",
        settings.nudge_days
    );
    let nudge = Action::Comment {
        body: settings.nudge_text.fill(issue, snapshot),
        nudge: true,
    };
    // A label says for certain that an answer is awaited; a question mark only suggests it.
    let confidence = if status.needs_info_label.is_some() {
        Confidence::High
    } else {
        Confidence::Medium
    };
    Some(
        Finding::on_ticket(Kind::Stale, issue, reason)
            .case(Case::Nudge)
            .confidence(confidence)
            .propose(nudge, Urgency::Low),
    )
}

fn after_warning(issue: &Ticket, warning: &Warning, snapshot: &Snapshot) -> Finding {
    let terms = snapshot.settings.stale_terms(issue);
    let settings = &terms.issues;
    let row = |case, reason: String| {
        let text = format!("Warned on {}", warning.at.strftime("%F"));
        Finding::on_ticket(Kind::Stale, issue, reason)
            .case(case)
            .evidence([Evidence {
                text,
                url: warning.url.clone(),
            }])
    };
    let days = snapshot.days_since(warning.at);
    if !is_past(days, settings.close_days) {
        return row(Case::Nudged, format!("Nudged {} ago.", elapsed_days(days)))
            .flag("nudged", Urgency::None);
    }
    let reason = format!(
        "No answer {days} days after the nudge; the limit is {}.",
        settings.close_days
    );
    let comment = settings
        .close_text
        .fill_with(&[("warning", &warning.cited())], issue, snapshot);
    row(Case::Silent, reason)
        .propose(
            Action::close(comment, terms.close_reason()),
            Urgency::Medium,
        )
        .batch(snapshot.settings.closes_stale())
        .unless_in_doubt(terms.doubt)
}
