//! What the pickers offer for a subject, and how an action's text is edited.

use std::sync::Arc;

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use strum::IntoEnumIterator;

use super::commands::Command;
use super::queue::Changes;
use crate::conventions::records::{Record, Stage};
use crate::conventions::routing;
use crate::model::{
    AbsorbEdit, Action, ActionKind, Choice, Class, CloseReason, Deferral, Item, Kind, Label,
    PLANNING_FILES, RequestKind, Route, SavedReply, Snapshot, Subject, Target, Template, Ticket,
};
use crate::status::thread;
use crate::text::{digest, inert, one_line, quote};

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
    /// The same, with placeholders in the text.
    Saved(Action),
    /// Asks which line of the policy to quote.
    Policy,
    Run(Command),
    View(String),
    SaveView(String),
    Batch(Arc<Changes>),
    Assignee,
    Milestone,
    Labels,
    Label {
        name: String,
        add: bool,
    },
    /// Asks which issue it duplicates.
    Original,
    /// Asks which record takes it in.
    Absorber,
}

fn offer(text: impl Into<String>, pick: Pick) -> Offer {
    Offer {
        text: text.into(),
        pick,
    }
}

fn approve(action: Action) -> Pick {
    Pick::Decide(Choice::Approve { action })
}

fn close(reason: CloseReason) -> Pick {
    Pick::Compose(Action::Close {
        comment: String::new(),
        reason,
        of: None,
    })
}

/// The actions that suit every one of the items.
pub fn actions(chosen: &[(&Item, &Snapshot)]) -> Vec<Offer> {
    let Some(&(_, snapshot)) = chosen.first() else {
        return Vec::new();
    };
    let items: Vec<&Item> = chosen.iter().map(|(item, _)| *item).collect();
    let all = |test: &dyn Fn(&Item) -> bool| items.iter().all(|item| test(item));
    let are_issues = all(&|item| matches!(item.subject.target, Target::Issue { .. }));
    let are_resolved = all(&|item| item.kind == Kind::Resolved);
    let from_outsiders = chosen.iter().all(|(item, snapshot)| {
        snapshot
            .ticket_of(&item.subject.target)
            .is_some_and(|ticket| !snapshot.trusts(&ticket.author))
    });
    let can_take_suggestions = chosen.iter().all(|(item, snapshot)| {
        snapshot
            .thread_of(&item.subject.target)
            .is_some_and(|thread| thread.suggestion().is_some())
    });
    let offers_of = |kind: ActionKind| match kind {
        ActionKind::Keep => vec![offer("keep: change nothing", approve(Action::Keep))],
        ActionKind::Route => Route::iter()
            .map(|route| {
                offer(
                    format!("route {route}: {}", route.meaning().to_lowercase()),
                    approve(Action::route(route)),
                )
            })
            .collect(),
        ActionKind::RequestTriage if from_outsiders => {
            vec![offer(
                "request triage: say that the opener is an outsider",
                approve(Action::RequestTriage),
            )]
        }
        ActionKind::Label => vec![offer("label: add or remove labels", Pick::Labels)],
        ActionKind::SetType => {
            let roles = Some(crate::learn::Roles::of(snapshot)).filter(|roles| roles.native);
            roles
                .into_iter()
                .flat_map(|roles| roles.kinds)
                .map(|name| offer(format!("type {name}"), approve(Action::SetType { name })))
                .collect()
        }
        ActionKind::Assign => vec![offer("assign or unassign", Pick::Assignee)],
        ActionKind::Milestone => vec![offer("milestone", Pick::Milestone)],
        ActionKind::Comment => [offer("comment", Pick::Compose(Action::comment("")))]
            .into_iter()
            .chain(snapshot.settings.issues.replies.iter().map(saved_reply))
            .collect(),
        ActionKind::Close if are_issues => vec![
            offer("close as not planned", close(CloseReason::NotPlanned)),
            offer("close as completed", close(CloseReason::Completed)),
            offer("close as a duplicate", Pick::Original),
        ],
        ActionKind::Close => vec![offer("close", close(CloseReason::NotPlanned))],
        ActionKind::Reply => vec![
            offer(
                "reply",
                Pick::Compose(Action::Reply {
                    body: String::new(),
                    resolve: false,
                }),
            ),
            offer("explain a policy", Pick::Policy),
        ],
        ActionKind::Unresolve if are_resolved => vec![offer("reopen", approve(Action::Unresolve))],
        ActionKind::Resolve if are_resolved => Vec::new(),
        ActionKind::Queue => {
            let own = all(&|item| {
                item.details
                    .thread()
                    .is_some_and(|thread| thread.request.is_some())
            })
            .then_some(("queue a follow-up", None));
            let kinds = own.into_iter().chain([
                ("queue as a bug", Some(RequestKind::Bug)),
                ("queue as a feature", Some(RequestKind::Feature)),
            ]);
            kinds
                .map(|(text, kind)| offer(text, approve(Action::Queue { kind })))
                .collect()
        }
        ActionKind::Suggestion if can_take_suggestions => {
            vec![offer(
                "apply the suggestion to the checked-out branch",
                approve(Action::Suggestion),
            )]
        }
        ActionKind::Resolve => {
            let citing = all(&|item| item.order().cites_commit)
                .then(|| offer("resolve, citing the commit", approve(Action::Resolve)));
            citing
                .into_iter()
                .chain([offer(
                    "resolve, with your reason",
                    Pick::Compose(Action::Reply {
                        body: String::new(),
                        resolve: true,
                    }),
                )])
                .collect()
        }
        // An issue is closed instead, and what may not be removed is not offered.
        ActionKind::Delete
            if all(&|item| {
                item.subject.target.number().is_none()
                    && item.kind != Kind::Registry
                    && item.details.is_removable()
            }) =>
        {
            vec![offer(
                Action::delete().summary_on(&items[0].subject.target),
                approve(Action::delete()),
            )]
        }
        ActionKind::Defer => {
            vec![offer(
                "defer until a date, a change or an event",
                Pick::Compose(Action::Defer(Deferral::default())),
            )]
        }
        ActionKind::Unpark
            if all(&|item| {
                Record::of(&item.subject.target, snapshot)
                    .is_some_and(|record| record.facets.stage() == Stage::Parked)
            }) =>
        {
            vec![offer(
                "unpark: back to the backlog",
                approve(Action::Unpark { comment: None }),
            )]
        }
        ActionKind::Absorb if items.len() == 1 => {
            vec![offer("absorb into another record", Pick::Absorber)]
        }
        ActionKind::Promote => vec![offer(
            "promote: suggest shaping it",
            approve(Action::Promote),
        )],
        ActionKind::Sync if snapshot.has_github => {
            vec![offer("sync to GitHub as an issue", approve(Action::Sync))]
        }
        ActionKind::Capture if items.len() == 1 => {
            vec![offer(
                "capture as a new backlog record",
                Pick::Compose(capture(items[0], snapshot)),
            )]
        }
        ActionKind::Classify | ActionKind::Amend => match items[..] {
            [item] if item.kind == Kind::Planning => planning(kind, item, snapshot),
            _ => Vec::new(),
        },
        ActionKind::MarkSpecified => {
            vec![offer("mark as specified", approve(Action::MarkSpecified))]
        }
        ActionKind::AddRule if items.len() == 1 => {
            let text = items[0].details.rule().unwrap_or_default().to_owned();
            vec![offer(
                "add a rule to CLAUDE.md",
                Pick::Compose(Action::AddRule { text }),
            )]
        }
        // A registry fix is only ever the one that the scan worked out.
        ActionKind::FixRegistry | ActionKind::Review => Vec::new(),
        ActionKind::Unresolve
        | ActionKind::Suggestion
        | ActionKind::RequestTriage
        | ActionKind::Delete
        | ActionKind::Unpark
        | ActionKind::Absorb
        | ActionKind::Sync
        | ActionKind::Capture
        | ActionKind::AddRule => Vec::new(),
    };
    ActionKind::iter()
        .filter(|kind| !items.is_empty() && all(&|item| kind.suits(&item.subject.target)))
        .flat_map(offers_of)
        .collect()
}

fn planning(kind: ActionKind, item: &Item, snapshot: &Snapshot) -> Vec<Offer> {
    let comment = || {
        item.details
            .planning()
            .map(|facts| facts.comment_id.clone())
            .unwrap_or_default()
    };
    if kind == ActionKind::Classify {
        let classes = Class::iter().filter(|class| *class != Class::Amended);
        return classes
            .map(|class| {
                offer(
                    format!("class: {class}"),
                    approve(Action::Classify {
                        comment: comment(),
                        class,
                    }),
                )
            })
            .collect();
    }
    let folders = snapshot
        .ticket_of(&item.subject.target)
        .and_then(|ticket| ticket.pull.as_ref())
        .map(crate::conventions::planning::folders)
        .unwrap_or_default();
    let files = folders
        .into_iter()
        .flat_map(|folder| PLANNING_FILES.map(|name| format!("{folder}/{name}")));
    files
        .map(|file| {
            offer(
                format!("amend {file}"),
                Pick::Compose(Action::Amend {
                    comment: comment(),
                    file,
                    edit: None,
                }),
            )
        })
        .collect()
}

/// Each line of the base branch's policy files, as a reply that quotes it.
pub fn policy_lines(target: &Target, snapshot: &Snapshot) -> Vec<Offer> {
    let files = snapshot
        .ticket_of(target)
        .and_then(|pull| thread::policy(pull, snapshot))
        .into_iter()
        .flat_map(|policy| &policy.files);
    let lines = files.flat_map(|(file, text)| {
        text.lines()
            .zip(1..)
            .map(move |(text, line)| (file, line, text.trim_start_matches(['-', '*', ' '])))
    });
    let reply = |(file, line, text): (&String, usize, &str)| {
        let body = thread::quoting(&crate::model::Citation {
            file: file.clone(),
            line,
            quote: text.to_owned(),
        });
        offer(
            format!("{file}:{line} {text}"),
            Pick::Compose(Action::Reply {
                body,
                resolve: false,
            }),
        )
    };
    lines
        .filter(|(_, _, text)| !text.starts_with('#') && text.contains(char::is_alphanumeric))
        .map(reply)
        .collect()
}

fn saved_reply(SavedReply { name, body, close }: &SavedReply) -> Offer {
    let text = body.0.trim().to_owned();
    match close {
        Some(reason) => offer(
            format!("reply and close: {name}"),
            Pick::Saved(Action::Close {
                comment: text,
                reason: *reason,
                of: None,
            }),
        ),
        None => offer(format!("reply: {name}"), Pick::Saved(Action::comment(text))),
    }
}

/// The action with the placeholders of its text filled in.
pub fn filled(action: &Action, target: &Target, snapshot: &Snapshot) -> Action {
    snapshot.ticket_of(target).map_or_else(
        || action.clone(),
        |ticket| with_text(action, &Template(text_of(action)).fill(ticket, snapshot)),
    )
}

/// Yourself first, then whoever has been assigned something or has written as an insider.
pub fn assignees(targets: &[&Target], snapshot: &Snapshot) -> Vec<Offer> {
    let viewer = snapshot
        .repository
        .as_ref()
        .map(|repository| &repository.viewer);
    let known = snapshot.tickets.values().flat_map(|ticket| {
        let authors = ticket
            .comments
            .iter()
            .map(|comment| &comment.author)
            .chain([&ticket.author]);
        authors
            .filter(|author| author.is_insider())
            .flat_map(|author| &author.login)
            .chain(&ticket.assignees)
    });
    let others: std::collections::BTreeSet<&String> =
        known.filter(|login| Some(*login) != viewer).collect();
    let person = |login: &String| {
        let logins = vec![login.clone()];
        match targets.iter().all(|target| {
            snapshot
                .ticket_of(target)
                .is_some_and(|ticket| ticket.assignees.contains(login))
        }) {
            true => offer(
                format!("{login} (unassign)"),
                approve(Action::Assign {
                    add: Vec::new(),
                    remove: logins,
                }),
            ),
            false => offer(
                login,
                approve(Action::Assign {
                    add: logins,
                    remove: Vec::new(),
                }),
            ),
        }
    };
    viewer.into_iter().chain(others).map(person).collect()
}

pub fn typed_assignee(login: &str) -> Option<Offer> {
    let action = Action::Assign {
        add: vec![login.to_owned()],
        remove: Vec::new(),
    };
    action
        .flaw(&Target::Issue { number: 0 })
        .is_none()
        .then(|| offer(format!("assign \"{login}\""), approve(action)))
}

pub fn milestones(snapshot: &Snapshot) -> Vec<Offer> {
    let titles = snapshot
        .repository
        .iter()
        .flat_map(|repository| repository.milestones.iter().rev())
        .map(|milestone| Some(milestone.title.clone()));
    titles
        .chain([None])
        .map(|title| {
            offer(
                title.clone().unwrap_or("no milestone".to_owned()),
                approve(Action::Milestone { title }),
            )
        })
        .collect()
}

fn capture(item: &Item, snapshot: &Snapshot) -> Action {
    let Subject { target, title, .. } = &item.subject;
    let thread = snapshot.thread_of(target);
    Action::Capture {
        title: format!("Follow up on {}: {}", target.name(), one_line(title)),
        body: thread.map_or_else(
            || inert(&item.reason),
            |thread| quote(&thread.opening().body),
        ),
    }
}

/// The open records that the subject could be absorbed into.
pub fn absorbers(subject: &Target, snapshot: &Snapshot) -> Vec<Offer> {
    let records = if subject.number().is_some() {
        snapshot.open_issues().map(Record::of_issue).collect()
    } else {
        Record::files(snapshot)
    };
    let others = records
        .iter()
        .filter(|record| !record.facets.is_closed() && record.target != *subject);
    others
        .map(|record| {
            offer(
                format!("{} {}", record.reference(), record.title),
                Pick::Compose(Action::absorb(record.id)),
            )
        })
        .collect()
}

/// The absorb with the target's merged text in it, and the target's text as it is.
pub fn with_merge(
    into: u64,
    edit: Option<AbsorbEdit>,
    subject: &Target,
    snapshot: &Snapshot,
) -> Result<(Action, String), String> {
    let source = Record::of(subject, snapshot).ok_or("It is not a record that can be read")?;
    let (_, before, merged) =
        crate::conventions::records::absorb::absorption(&source, into, snapshot)?;
    let (based_on, plain) = (digest([&before]), |text: &str| {
        text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
    });
    let edit = edit
        .filter(|edit| edit.based_on == based_on)
        .or_else(|| crate::conventions::backlog::model_draft(subject, into, snapshot))
        .unwrap_or(AbsorbEdit {
            text: plain(&merged),
            based_on,
        });
    Ok((
        Action::Absorb {
            into,
            edit: Some(edit),
        },
        plain(&before),
    ))
}

pub fn labels(targets: &[&Target], snapshot: &Snapshot) -> Vec<Offer> {
    let all_have = |name: &str| {
        targets.iter().all(|target| {
            snapshot
                .ticket_of(target)
                .is_some_and(|ticket| ticket.has_label(name))
        })
    };
    let label = |label: &Label| {
        let add = !all_have(&label.name);
        offer(
            format!("{} ({})", label.name, if add { "add" } else { "remove" }),
            Pick::Label {
                name: label.name.clone(),
                add,
            },
        )
    };
    snapshot
        .repository
        .iter()
        .flat_map(|repository| &repository.labels)
        .map(label)
        .collect()
}

pub fn new_label(name: &str) -> Option<Offer> {
    (!name.is_empty()).then(|| {
        offer(
            format!("create the label \"{name}\""),
            Pick::Label {
                name: name.to_owned(),
                add: true,
            },
        )
    })
}

fn duplicate_of(number: u64) -> Pick {
    Pick::Compose(Action::duplicate_of(number))
}

/// The similar issues first, then the other open ones.
pub fn originals(targets: &[&Target], snapshot: &Snapshot) -> Vec<Offer> {
    let mut seen: std::collections::HashSet<u64> = targets
        .iter()
        .filter_map(|target| target.number())
        .collect();
    let similar = targets[0]
        .number()
        .into_iter()
        .flat_map(|number| snapshot.similar(number))
        .map(|(issue, _)| issue);
    let others = similar
        .chain(snapshot.open_issues())
        .filter(|issue| seen.insert(issue.number));
    let text = |issue: &Ticket| {
        format!(
            "#{} {}{}",
            issue.number,
            issue.title,
            if issue.is_open() { "" } else { " (closed)" }
        )
    };
    others
        .map(|issue| offer(text(issue), duplicate_of(issue.number)))
        .collect()
}

pub fn numbered_original(query: &str) -> Option<Offer> {
    let number = query.trim_start_matches('#').parse().ok()?;
    Some(offer(
        format!("#{number}, open or closed"),
        duplicate_of(number),
    ))
}

pub fn snoozes(now: Timestamp) -> Vec<Offer> {
    let spans = [("for a week", 7), ("for a day", 1), ("for a month", 30)];
    let timed = spans.map(|(text, days)| {
        offer(
            text,
            Pick::Decide(Choice::Snooze {
                until: now + SignedDuration::from_hours(24 * days),
            }),
        )
    });
    timed
        .into_iter()
        .chain([offer(
            "until there is new activity",
            Pick::Decide(Choice::Skip),
        )])
        .collect()
}

pub fn snooze_until(query: &str) -> Option<Offer> {
    let date: Date = query.parse().ok()?;
    Some(offer(
        format!("until {date}"),
        Pick::Decide(Choice::Snooze {
            until: Offset::UTC.to_timestamp(date.into()).ok()?,
        }),
    ))
}

/// The action in a form that holds its text, which for some is otherwise made up when they are planned.
pub fn editable(action: &Action, item: &Item, snapshot: &Snapshot) -> Option<Action> {
    let ticket = snapshot.ticket_of(&item.subject.target);
    Some(match (action, &item.subject.target) {
        (
            Action::Route {
                path,
                rationale: None,
            },
            _,
        ) => {
            let assessment = routing::assess(ticket?, snapshot);
            Action::Route {
                path: *path,
                rationale: Some(if assessment.route == Some(*path) {
                    assessment.rationale
                } else {
                    String::new()
                }),
            }
        }
        (Action::RequestTriage, _) => Action::comment(routing::announcement(ticket?)),
        (Action::Resolve, Target::Thread { id, .. }) => {
            let thread = ticket?.thread(id)?;
            let commit = thread::evidence::addressing_commit(ticket?, thread, snapshot).ok();
            Action::Reply {
                body: commit
                    .map(|commit| thread::evidence_reply(thread, commit))
                    .unwrap_or_default(),
                resolve: true,
            }
        }
        (Action::Keep | Action::Queue { .. }, Target::Thread { .. }) => Action::Reply {
            body: String::new(),
            resolve: false,
        },
        (Action::Keep, Target::Issue { .. } | Target::Pull { .. }) => Action::comment(""),
        (Action::Unpark { comment: None }, Target::Issue { .. }) => Action::Unpark {
            comment: Some(String::new()),
        },
        (
            Action::Defer(_)
            | Action::Absorb { .. }
            | Action::Amend { .. }
            | Action::Capture { .. },
            _,
        ) => action.clone(),
        (other, _) => text_mut(&mut other.clone()).map(|_| other.clone())?,
    })
}

fn text_mut(action: &mut Action) -> Option<&mut String> {
    match action {
        Action::Comment { body, .. }
        | Action::Reply { body, .. }
        | Action::Close { comment: body, .. }
        | Action::AddRule { text: body } => Some(body),
        Action::Amend { edit, .. } => edit.as_mut().map(|edit| &mut edit.replacement),
        Action::Absorb { edit, .. } => edit.as_mut().map(|edit| &mut edit.text),
        Action::Route {
            rationale: text, ..
        }
        | Action::Delete { comment: text }
        | Action::Unpark { comment: text }
        | Action::FixRegistry { covers: text, .. } => text.as_mut(),
        _ => None,
    }
}

pub fn text_of(action: &Action) -> String {
    match action {
        Action::Capture { title, body } => format!("{title}\n\n{body}"),
        _ => text_mut(&mut action.clone()).cloned().unwrap_or_default(),
    }
}

pub fn with_text(action: &Action, text: &str) -> Action {
    if let Action::Capture { .. } = action {
        // As in a commit message, the first line is the title.
        let (title, body) = text.split_once('\n').unwrap_or((text, ""));
        return Action::Capture {
            title: title.trim().to_owned(),
            body: body.trim().to_owned(),
        };
    }
    let (mut action, is_whole_record) = (
        action.clone(),
        [ActionKind::Absorb, ActionKind::Amend].contains(&action.kind()),
    );
    if let Some(field) = text_mut(&mut action) {
        if is_whole_record { text } else { text.trim() }.clone_into(field);
    }
    action
}
