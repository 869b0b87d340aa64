//! The offers that complete an action: a label, a person, a milestone, another issue or a date.

use std::collections::{BTreeSet, HashSet};

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use strum::IntoEnumIterator;

use super::{NextPicker, Offer, Pick};
use crate::conventions::records::Record;
use crate::domain::action::Action;
use crate::domain::item::{Choice, Target};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::Citation;
use crate::domain::ticket::{Comment, CommentRef, HideReason, LockReason, Ticket};
use crate::status::thread;
use crate::text::fit;

fn holds_for_all(targets: &[&Target], snapshot: &Snapshot, test: impl Fn(&Ticket) -> bool) -> bool {
    targets
        .iter()
        .all(|target| snapshot.ticket_of(target).is_some_and(&test))
}

/// Offers each line of the base branch's policy files, as a reply that quotes it.
pub fn policy_lines(target: &Target, snapshot: &Snapshot) -> Vec<Offer> {
    let Some(policy) = snapshot
        .ticket_of(target)
        .and_then(|pull| thread::policy(pull, snapshot))
    else {
        return Vec::new();
    };
    let mut offers = Vec::new();
    for (file, content) in &policy.files {
        for (text, line) in content.lines().zip(1..) {
            let text = text.trim_start_matches(['-', '*', ' ']);
            if text.starts_with('#') || !text.contains(char::is_alphanumeric) {
                continue;
            }
            let body = thread::quoting(&Citation {
                file: file.clone(),
                line,
                quote: text.to_owned(),
            });
            offers.push(Offer::compose(
                format!("{file}:{line} {text}"),
                Action::Reply {
                    body,
                    resolve: false,
                },
            ));
        }
    }
    offers
}

fn assign(login: &str) -> Action {
    Action::Assign {
        add: vec![login.to_owned()],
        remove: Vec::new(),
    }
}

/// Offers the operator first, then everyone who is assigned something or has written as an insider.
pub fn assignees(targets: &[&Target], snapshot: &Snapshot) -> Vec<Offer> {
    let viewer = snapshot
        .repository
        .as_ref()
        .map(|repository| repository.viewer.as_str());
    let mut others = BTreeSet::new();
    for ticket in snapshot.tickets.values() {
        let commenters = ticket.comments.iter().map(|comment| &comment.author);
        let insiders = commenters
            .chain([&ticket.author])
            .filter(|author| author.is_insider());
        others.extend(insiders.flat_map(|author| author.login.as_deref()));
        others.extend(ticket.assignees.iter().map(String::as_str));
    }
    others.retain(|login| Some(*login) != viewer);
    let mut offers = Vec::new();
    for login in viewer.into_iter().chain(others) {
        if holds_for_all(targets, snapshot, |ticket| {
            ticket.assignees.iter().any(|it| it == login)
        }) {
            let action = Action::Assign {
                add: Vec::new(),
                remove: vec![login.to_owned()],
            };
            offers.push(Offer::approve(format!("{login} (unassign)"), action));
        } else {
            offers.push(Offer::approve(login, assign(login)));
        }
    }
    offers
}

pub fn typed_assignee(login: &str) -> Option<Offer> {
    let action = assign(login);
    if action.flaw(&Target::Issue { number: 0 }).is_some() {
        return None;
    }
    Some(Offer::approve(format!("assign \"{login}\""), action))
}

pub fn milestones(snapshot: &Snapshot) -> Vec<Offer> {
    let mut offers = Vec::new();
    if let Some(repository) = &snapshot.repository {
        for milestone in repository.milestones.iter().rev() {
            let title = Some(milestone.title.clone());
            offers.push(Offer::approve(
                &milestone.title,
                Action::Milestone { title },
            ));
        }
    }
    offers.push(Offer::approve(
        "no milestone",
        Action::Milestone { title: None },
    ));
    offers
}

/// The open records that the subject could be absorbed into.
pub fn absorbers(subject: &Target, snapshot: &Snapshot) -> Vec<Offer> {
    let records = if subject.number().is_some() {
        snapshot.open_issues().map(Record::of_issue).collect()
    } else {
        Record::files(snapshot)
    };
    let mut offers = Vec::new();
    for record in &records {
        if !record.facets.is_closed() && record.target != *subject {
            let text = format!("{} {}", record.reference(), record.title);
            offers.push(Offer::compose(text, Action::absorb(record.id)));
        }
    }
    offers
}

/// Offers the repository's labels. For a single subject, those that are pre-filled or that history
/// suggests come first.
pub fn labels(targets: &[&Target], pre_filled: &[String], snapshot: &Snapshot) -> Vec<Offer> {
    let insight = match targets {
        [only] => only.number().and_then(|number| snapshot.insight(number)),
        _ => None,
    };
    let is_suggested = |name: &str| {
        let mut guesses = insight
            .iter()
            .flat_map(|it| it.kind.iter().chain(&it.areas))
            .chain(
                targets[0]
                    .number()
                    .filter(|_| targets.len() == 1)
                    .and_then(|it| snapshot.label_guesses.get(&it)),
            );
        (targets.len() == 1 && pre_filled.iter().any(|it| it == name))
            || guesses.any(|guess| guess.standing.is_some() && guess.label == name)
    };
    let mut labels = Vec::from_iter(snapshot.repository.iter().flat_map(|it| &it.labels));
    labels.sort_by_key(|label| !is_suggested(&label.name));
    let mut offers = Vec::new();
    for label in labels {
        let name = label.name.clone();
        let add = !holds_for_all(targets, snapshot, |ticket| ticket.has_label(&name));
        let verb = match (add, is_suggested(&name)) {
            (true, true) => "add, suggested",
            (true, false) => "add",
            (false, _) => "remove",
        };
        offers.push(Offer::new(
            format!("{name} ({verb})"),
            Pick::Label { name, add },
        ));
    }
    offers
}

pub fn new_label(name: &str) -> Option<Offer> {
    if name.is_empty() {
        return None;
    }
    let pick = Pick::Label {
        name: name.to_owned(),
        add: true,
    };
    Some(Offer::new(format!("create the label \"{name}\""), pick))
}

/// Offers the issues that the targets could duplicate: the similar ones first, then the other open
/// ones.
pub fn originals(targets: &[&Target], snapshot: &Snapshot) -> Vec<Offer> {
    let mut seen: HashSet<u64> = targets
        .iter()
        .filter_map(|target| target.number())
        .collect();
    let similar = targets[0]
        .number()
        .into_iter()
        .flat_map(|number| snapshot.similar(number))
        .map(|(issue, _)| issue);
    let mut offers = Vec::new();
    for issue in similar.chain(snapshot.open_issues()) {
        if seen.insert(issue.number) {
            let closed = if issue.is_open() { "" } else { " (closed)" };
            let text = format!("#{} {}{closed}", issue.number, issue.title);
            let close = match snapshot
                .ticket_of(targets[0])
                .filter(|_| targets.len() == 1)
            {
                Some(own) => crate::scan::close_as_duplicate(own, issue.number, snapshot),
                None => Action::duplicate_of(issue.number),
            };
            offers.push(Offer::compose(text, close));
        }
    }
    offers
}

pub fn numbered_original(query: &str) -> Option<Offer> {
    let number = query.trim_start_matches('#').parse().ok()?;
    Some(Offer::compose(
        format!("#{number}, open or closed"),
        Action::duplicate_of(number),
    ))
}

/// Offers the comments that are not hidden yet, newest first.
pub fn comments(target: &Target, snapshot: &Snapshot) -> Vec<Offer> {
    let all = snapshot
        .ticket_of(target)
        .into_iter()
        .flat_map(|ticket| ticket.comments.iter().rev());
    let offer = |comment: &Comment| {
        let text = format!(
            "{}, {}: {}",
            comment.author.name(),
            comment.created_at.strftime("%F"),
            fit(&comment.body, 200)
        );
        Offer::new(text, Pick::Ask(NextPicker::HideReason(comment.database_id)))
    };
    all.filter(|comment| !comment.is_hidden)
        .map(offer)
        .collect()
}

pub fn hide_reasons(comment: u64) -> Vec<Offer> {
    let hide = |reason: HideReason| {
        Offer::approve(
            reason.to_string(),
            Action::Hide {
                comment: CommentRef::Id(comment),
                reason,
            },
        )
    };
    HideReason::iter().map(hide).collect()
}

pub fn lock_reasons() -> Vec<Offer> {
    let with_reason = LockReason::iter()
        .map(|it| Offer::approve(format!("as {it}"), Action::Lock { reason: Some(it) }));
    with_reason
        .chain([Offer::approve(
            "with no reason",
            Action::Lock { reason: None },
        )])
        .collect()
}

pub fn snoozes(now: Timestamp) -> Vec<Offer> {
    let for_days = |days: i64| {
        let until = now + SignedDuration::from_hours(24 * days);
        Pick::Decide(Choice::Snooze { until })
    };
    vec![
        Offer::new("for a week", for_days(7)),
        Offer::new("for a day", for_days(1)),
        Offer::new("for a month", for_days(30)),
        Offer::new("until there is new activity", Pick::Decide(Choice::Skip)),
    ]
}

pub fn snooze_until(query: &str) -> Option<Offer> {
    let date: Date = query.parse().ok()?;
    let until = Offset::UTC.to_timestamp(date.into()).ok()?;
    Some(Offer::new(
        format!("until {date}"),
        Pick::Decide(Choice::Snooze { until }),
    ))
}
