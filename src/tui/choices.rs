//! What the pickers offer for a subject, and how an action's text is edited.

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use strum::IntoEnumIterator;

use crate::model::*;
use crate::scan::{routing, threads};

#[derive(Clone, Debug)]
pub struct Offer {
    pub text: String,
    pub pick: Pick,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pick {
    Decide(Choice),
    /// The action's text is asked for first.
    Compose(Action),
    Labels,
    Label {
        name: String,
        add: bool,
    },
    /// Asks which issue it duplicates.
    Original,
}

fn offer(text: impl Into<String>, pick: Pick) -> Offer {
    Offer { text: text.into(), pick }
}

fn approve(action: Action) -> Pick {
    Pick::Decide(Choice::Approve { action })
}

fn close(reason: CloseReason) -> Pick {
    Pick::Compose(Action::Close { comment: String::new(), reason, of: None })
}

/// The actions that suit every one of the items.
pub fn actions(items: &[&Item], snapshot: &Snapshot) -> Vec<Offer> {
    let all = |test: &dyn Fn(&Item) -> bool| items.iter().all(|item| test(item));
    let are_issues = all(&|item| matches!(item.subject.target, Target::Issue { .. }));
    let from_outsiders = all(&|item| {
        item.subject
            .target
            .number()
            .and_then(|number| snapshot.ticket(number))
            .is_some_and(|ticket| !snapshot.trusts(&ticket.author))
    });
    let offers_of = |kind: ActionKind| match kind {
        ActionKind::Keep => vec![offer("keep: change nothing", approve(Action::Keep))],
        ActionKind::Route => Route::iter()
            .map(|route| {
                offer(format!("route {route}: {}", route.meaning().to_lowercase()), approve(Action::route(route)))
            })
            .collect(),
        ActionKind::RequestTriage if from_outsiders => {
            vec![offer("request triage: say that the opener is an outsider", approve(Action::RequestTriage))]
        }
        ActionKind::Label => vec![offer("label: add or remove labels", Pick::Labels)],
        ActionKind::Comment => vec![offer("comment", Pick::Compose(Action::Comment { body: String::new() }))],
        ActionKind::Close if are_issues => vec![
            offer("close as not planned", close(CloseReason::NotPlanned)),
            offer("close as completed", close(CloseReason::Completed)),
            offer("close as a duplicate", Pick::Original),
        ],
        ActionKind::Close => vec![offer("close", close(CloseReason::NotPlanned))],
        ActionKind::Reply => vec![offer("reply", Pick::Compose(Action::Reply { body: String::new(), resolve: false }))],
        ActionKind::Resolve => {
            let citing = all(&|item| item.order().cites_commit)
                .then(|| offer("resolve, citing the commit", approve(Action::Resolve)));
            citing
                .into_iter()
                .chain([offer(
                    "resolve, with your reason",
                    Pick::Compose(Action::Reply { body: String::new(), resolve: true }),
                )])
                .collect()
        }
        // An issue is closed instead, and what may not be removed is not offered.
        ActionKind::Delete
            if all(&|item| {
                item.subject.target.number().is_none()
                    && item.details.get("removable").is_none_or(|removable| removable == true)
            }) =>
        {
            vec![offer("delete", approve(Action::delete()))]
        }
        ActionKind::RequestTriage | ActionKind::Delete | ActionKind::Unresolve => Vec::new(),
    };
    ActionKind::iter().filter(|kind| all(&|item| kind.suits(&item.subject.target))).flat_map(offers_of).collect()
}

pub fn labels(targets: &[&Target], snapshot: &Snapshot) -> Vec<Offer> {
    let all_have = |name: &str| {
        targets.iter().all(|target| {
            target.number().and_then(|number| snapshot.ticket(number)).is_some_and(|ticket| ticket.has_label(name))
        })
    };
    let label = |label: &Label| {
        let add = !all_have(&label.name);
        offer(
            format!("{} ({})", label.name, if add { "add" } else { "remove" }),
            Pick::Label { name: label.name.clone(), add },
        )
    };
    snapshot.repository.iter().flat_map(|repository| &repository.labels).map(label).collect()
}

pub fn new_label(name: &str) -> Option<Offer> {
    (!name.is_empty())
        .then(|| offer(format!("create the label \"{name}\""), Pick::Label { name: name.to_owned(), add: true }))
}

fn duplicate_of(number: u64) -> Pick {
    Pick::Compose(Action::Close {
        comment: format!("Duplicate of #{number}."),
        reason: CloseReason::Duplicate,
        of: Some(number),
    })
}

pub fn originals(targets: &[&Target], snapshot: &Snapshot) -> Vec<Offer> {
    let others =
        snapshot.open_issues().filter(|issue| targets.iter().all(|target| target.number() != Some(issue.number)));
    others.map(|issue| offer(format!("#{} {}", issue.number, issue.title), duplicate_of(issue.number))).collect()
}

pub fn numbered_original(query: &str) -> Option<Offer> {
    let number = query.trim_start_matches('#').parse().ok()?;
    Some(offer(format!("#{number}, open or closed"), duplicate_of(number)))
}

pub fn snoozes(now: Timestamp) -> Vec<Offer> {
    let spans = [("for a week", 7), ("for a day", 1), ("for a month", 30)];
    let timed = spans.map(|(text, days)| {
        offer(text, Pick::Decide(Choice::Snooze { until: now + SignedDuration::from_hours(24 * days) }))
    });
    timed.into_iter().chain([offer("until there is new activity", Pick::Decide(Choice::Skip))]).collect()
}

pub fn snooze_until(query: &str) -> Option<Offer> {
    let date: Date = query.parse().ok()?;
    Some(offer(
        format!("until {date}"),
        Pick::Decide(Choice::Snooze { until: Offset::UTC.to_timestamp(date.into()).ok()? }),
    ))
}

/// The action in a form that holds its text, which for some is otherwise made up when they are planned.
pub fn editable(action: &Action, item: &Item, snapshot: &Snapshot) -> Option<Action> {
    let ticket = item.subject.target.number().and_then(|number| snapshot.ticket(number));
    Some(match (action, &item.subject.target) {
        (Action::Route { path, rationale: None }, _) => {
            let assessment = routing::assess(ticket?, snapshot);
            Action::Route {
                path: *path,
                rationale: Some(if assessment.route == Some(*path) { assessment.rationale } else { String::new() }),
            }
        }
        (Action::RequestTriage, _) => Action::Comment { body: routing::announcement(ticket?) },
        (Action::Resolve, Target::Thread { id, .. }) => {
            let thread = ticket?.thread(id)?;
            let commit = threads::evidence::addressing_commit(ticket?, thread, snapshot).ok();
            Action::Reply {
                body: commit.map(|commit| threads::evidence_reply(thread, commit)).unwrap_or_default(),
                resolve: true,
            }
        }
        (Action::Keep, Target::Thread { .. }) => Action::Reply { body: String::new(), resolve: false },
        (Action::Keep, Target::Issue { .. } | Target::Pull { .. }) => Action::Comment { body: String::new() },
        (other, _) => text_mut(&mut other.clone()).map(|_| other.clone())?,
    })
}

fn text_mut(action: &mut Action) -> Option<&mut String> {
    match action {
        Action::Comment { body } | Action::Reply { body, .. } | Action::Close { comment: body, .. } => Some(body),
        Action::Route { rationale: text, .. } | Action::Delete { comment: text } => text.as_mut(),
        _ => None,
    }
}

pub fn text_of(action: &Action) -> String {
    text_mut(&mut action.clone()).cloned().unwrap_or_default()
}

pub fn with_text(action: &Action, text: &str) -> Action {
    let mut action = action.clone();
    if let Some(field) = text_mut(&mut action) {
        text.trim().clone_into(field);
    }
    action
}
