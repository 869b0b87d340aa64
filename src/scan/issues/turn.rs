//! What follows from whose turn it is on an issue, and from a long silence.

use jiff::Timestamp;

use crate::model::{
    Action, Case, Confidence, Facts, Finding, IssueStatus, Kind, Snapshot, Ticket, Turn, Urgency,
    WaitingState,
};
use crate::scan::stale::marked_by_hand;
use crate::text::count;

/// What has waited longer than this is not the week's most pressing.
const RECENT_DAYS: i64 = 30;

fn removing(label: &str) -> Action {
    Action::Label {
        add: Vec::new(),
        remove: vec![label.to_owned()],
    }
}

pub fn waiting(issue: &Ticket, status: &IssueStatus, snapshot: &Snapshot) -> Option<Finding> {
    let row = |state, reason: String| {
        Finding::on_ticket(Kind::Waiting, issue, reason).facts(Facts::Waiting { state, pull: None })
    };
    let reporter = issue.author.name();
    let days = |at| count(snapshot.days_since(at) as usize, "day");
    let urgency = |at| {
        if snapshot.days_since(at) <= RECENT_DAYS {
            Urgency::Medium
        } else {
            Urgency::Low
        }
    };
    Some(match &status.turn {
        Turn::Nobody => return None,
        Turn::FirstResponse => {
            let reason = format!(
                "No maintainer has answered {reporter} in {}.",
                days(issue.created_at)
            );
            row(WaitingState::FirstResponse, reason)
                .flag("needs a reply", urgency(issue.created_at))
        }
        Turn::Reporter(question) => row(
            WaitingState::Reporter,
            format!("It has waited on {reporter} for {}.", days(question.at)),
        )
        .evidence([question.evidence.clone()])
        .flag("waiting on reporter", Urgency::None),
        Turn::Answered(question, answer) => {
            let finding = row(
                WaitingState::Answered,
                format!("{reporter} answered {} ago.", days(answer.at)),
            )
            .evidence([question.evidence.clone(), answer.evidence.clone()]);
            match &question.label {
                Some(label) => finding.recommend(removing(label), Urgency::Medium),
                None => finding.flag("reporter answered", urgency(answer.at)),
            }
        }
    })
}

pub fn stale(issue: &Ticket, status: &IssueStatus, snapshot: &Snapshot) -> Option<Finding> {
    if let Some((label, warned_at)) = status.stale_label.as_ref().zip(status.warned_at)
        && status.spoke_at > warned_at
    {
        return Some(revived(issue, label, warned_at, snapshot));
    }
    if status.never_stale.is_some() || issue.has_label("parked") {
        return None;
    }
    if let Some(close) = marked_by_hand(Kind::Stale, issue, snapshot) {
        return Some(close.case(Case::Silent));
    }
    let Turn::Reporter(question) = &status.turn else {
        return None;
    };
    let finding = unanswered(
        issue,
        status.spoke_at.max(question.at),
        status.warned_at,
        snapshot,
    )?;
    // A label says for certain that an answer is awaited; a question mark only suggests it.
    let is_certain = question.label.is_some() || status.warned_at.is_some();
    let confidence = if is_certain {
        Confidence::High
    } else {
        Confidence::Medium
    };
    Some(
        finding
            .confidence(confidence)
            .evidence([question.evidence.clone()]),
    )
}

fn revived(issue: &Ticket, label: &str, warned_at: Timestamp, snapshot: &Snapshot) -> Finding {
    let reason = format!(
        "It was marked {label} on {}, and someone has replied since.",
        warned_at.strftime("%F")
    );
    let finding = Finding::on_ticket(Kind::Stale, issue, reason).case(Case::Revived);
    let rule = snapshot.settings.stale_terms(issue).rule;
    if rule.is_some_and(|rule| rule.keeps_label_after_reply) {
        finding.flag("replied", Urgency::Low)
    } else {
        finding.recommend(removing(label), Urgency::Medium)
    }
}

/// The nudge, the wait after it, or the close, whichever is due.
fn unanswered(
    issue: &Ticket,
    silent_since: Timestamp,
    warned_at: Option<Timestamp>,
    snapshot: &Snapshot,
) -> Option<Finding> {
    let terms = snapshot.settings.stale_terms(issue);
    let settings = &terms.issues;
    let row = |case, reason: String| Finding::on_ticket(Kind::Stale, issue, reason).case(case);
    // A negative limit means never.
    let is_past = |days: i64, limit: i32| limit >= 0 && days >= limit.into();

    let Some(warned_at) = warned_at.filter(|at| *at >= silent_since) else {
        let days = snapshot.days_since(silent_since);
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
        return Some(row(Case::Nudge, reason).propose(nudge, Urgency::Low));
    };
    let days = snapshot.days_since(warned_at);
    if !is_past(days, settings.close_days) {
        let reason = format!("Nudged {} ago.", count(days as usize, "day"));
        return Some(row(Case::Nudged, reason).flag("nudged", Urgency::None));
    }
    let reason = format!(
        "No answer {days} days after the nudge; the limit is {}.",
        settings.close_days
    );
    let close = Action::Close {
        comment: settings.close_text.fill(issue, snapshot),
        reason: terms.close_reason(),
        of: None,
    };
    Some(
        row(Case::Silent, reason)
            .propose(close, Urgency::Medium)
            .batch(snapshot.settings.closes_stale())
            .unless_in_doubt(terms.doubt),
    )
}
