//! One item for each comment on a pull request's planning files.

use crate::conventions::planning::{self, Feedback};
use crate::domain::action::Action;
use crate::domain::item::{
    Confidence, Evidence, Facts, Finding, Item, Kind, PlanningFacts, Target, Urgency,
};
use crate::domain::snapshot::{Classification, Opinion, Ruling, Snapshot};
use crate::domain::ticket::Ticket;
use crate::text::{diff, fit, redacted};

pub fn items(ticket: &Ticket, folder: Option<&str>, snapshot: &Snapshot) -> Vec<Item> {
    planning::feedback(ticket, folder, snapshot)
        .0
        .iter()
        .map(|feedback| item(ticket, feedback, snapshot))
        .collect()
}

fn item(ticket: &Ticket, feedback: &Feedback, snapshot: &Snapshot) -> Item {
    let comment = &feedback.comment;
    let head = ticket.pull.as_deref().map_or("", |pull| &pull.head_sha);
    let by_model = match snapshot.opinions.by_key.get(&feedback.key(head)) {
        Some(Opinion::Planning(ruling)) => Some(ruling.clone()),
        _ => None,
    };
    let ruling = by_model.clone().or_else(|| {
        feedback
            .by_rules()
            .map(|result| Ruling::Classified(result, None))
    });
    let (result, reason) = match &ruling {
        Some(Ruling::Classified(result, _)) => (Some(result), result.reason.as_str()),
        Some(Ruling::Stopped(error)) => (None, error.as_str()),
        None if feedback.folder.is_none() => (
            None,
            "The pull request has several features' folders; choose this comment's.",
        ),
        None => (None, "The rules cannot tell its class."),
    };
    let target = feedback.thread.map_or_else(
        || Target::of_ticket(ticket),
        |thread| Target::of_thread(ticket, thread),
    );
    let finding = Finding::new(Kind::Planning, target, &ticket.title, reason)
        .keyed(&comment.id)
        .within(ticket, ticket.url_of(comment))
        .active_at(comment.created_at)
        .by_model(by_model.is_some())
        .confidence(if by_model.is_some() {
            Confidence::Medium
        } else {
            Confidence::High
        })
        .evidence([Evidence::linked(
            format!(
                "{}: \"{}\"",
                comment.author.name(),
                fit(&redacted(&comment.body), 300)
            ),
            ticket.url_of(comment),
        )])
        .facts(Facts::Planning(Box::new(PlanningFacts {
            comment_id: comment.id.to_string(),
            class: result.map(|result| result.class),
            target: result.and_then(|result| result.target.clone()),
            reason: reason.to_owned(),
        })));
    let finding = match ruling {
        Some(Ruling::Classified(_, Some(Err(basis)))) => finding
            .evidence([Evidence::new(format!("human_review: {basis}"))])
            .flag("amend by hand", Urgency::Medium),
        Some(Ruling::Classified(
            Classification {
                target: Some(name), ..
            },
            edit,
        )) => {
            let edit = edit.and_then(Result::ok);
            let file = format!("{}/{name}", feedback.folder.unwrap_or_default());
            let suggested = feedback.thread.and_then(|thread| {
                Some((
                    thread
                        .flagged_lines()
                        .iter()
                        .map(|line| line.text)
                        .collect::<Vec<_>>()
                        .join("\n"),
                    thread.suggestion()?.1.pop()?,
                ))
            });
            let (from, to) = edit
                .clone()
                .map(|edit| (edit.anchor, edit.replacement))
                .or(suggested)
                .unwrap_or_default();
            let shown = Evidence::new(format!(
                "{file}\n{}",
                diff(&from, &to).split_once('\n').unwrap_or_default().1
            ));
            finding.evidence([shown]).propose(
                Action::Amend {
                    comment: comment.id.to_string(),
                    file,
                    edit,
                },
                Urgency::Medium,
            )
        }
        Some(Ruling::Classified(result, _)) => finding.recommend(
            Action::Classify {
                comment: comment.id.to_string(),
                class: result.class,
            },
            Urgency::Low,
        ),
        Some(Ruling::Stopped(_)) => finding
            .confidence(Confidence::Low)
            .flag("broker error", Urgency::Medium),
        None => finding
            .confidence(Confidence::Low)
            .flag("unclassified", Urgency::Low),
    };
    finding.finish(snapshot)
}
