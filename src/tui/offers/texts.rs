//! The text in an action: getting it out to be edited, and putting it back.

use crate::conventions::records::{Record, absorb};
use crate::conventions::{backlog, routing};
use crate::domain::action::{AbsorbEdit, Action};
use crate::domain::item::{Item, Target};
use crate::domain::settings::Template;
use crate::domain::snapshot::Snapshot;
use crate::status::thread;
use crate::text::digest;

/// The action with the placeholders of its text filled in.
pub fn filled(action: &Action, target: &Target, snapshot: &Snapshot) -> Action {
    match snapshot.ticket_of(target) {
        Some(ticket) => with_text(action, &Template(text_of(action)).fill(ticket, snapshot)),
        None => action.clone(),
    }
}

fn with_plain_lines(text: &str) -> String {
    crate::text::decode(text.as_bytes()).unwrap_or_default()
}

/// Returns the absorb action with the merged text filled in, and the current text of the record
/// that it goes into.
pub fn with_merge(
    into: u64,
    edit: Option<AbsorbEdit>,
    subject: &Target,
    snapshot: &Snapshot,
) -> Result<(Action, String), String> {
    let source = Record::of(subject, snapshot).ok_or("It is not a record that can be read")?;
    let (_, before, merged) = absorb::absorption(&source, into, snapshot)?;
    let based_on = digest([&before]);
    let edit = edit
        .filter(|edit| edit.based_on == based_on)
        .or_else(|| backlog::model_draft(subject, into, snapshot))
        .unwrap_or(AbsorbEdit {
            text: with_plain_lines(&merged),
            based_on,
        });
    let action = Action::Absorb {
        into,
        edit: Some(edit),
    };
    Ok((action, with_plain_lines(&before)))
}

/// Returns the action in a form that holds its text, or `None` if it has no text to edit. Some
/// actions otherwise get their text only when they are planned.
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
            let rationale = if assessment.route == Some(*path) {
                assessment.rationale
            } else {
                String::new()
            };
            Action::Route {
                path: *path,
                rationale: Some(rationale),
            }
        }
        (Action::RequestTriage, _) => Action::comment(routing::announcement(ticket?)),
        (Action::Resolve { commit, .. }, Target::Thread { id, .. }) => {
            let thread = ticket?.thread(id)?;
            let evidence = thread::evidence::of(ticket?, thread, snapshot).ok();
            let body = match commit {
                Some(sha) => thread::evidence::named_commit(ticket?, thread, sha)
                    .ok()
                    .map(thread::fix_reply),
                None => evidence.map(|evidence| thread::evidence_reply(thread, &evidence)),
            };
            // The edited text may be an objection, so the reply does not resolve the thread. The
            // operator does that with a separate key.
            Action::Reply {
                body: body.unwrap_or_default(),
                resolve: false,
            }
        }
        (Action::Keep | Action::Queue { .. }, Target::Thread { .. }) => Action::Reply {
            body: String::new(),
            resolve: false,
        },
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
        _ => {
            let mut action = action.clone();
            text_mut(&mut action)?;
            action
        }
    })
}

/// Whether its text is a whole record or file, rather than a comment.
pub fn is_whole_document(action: &Action) -> bool {
    matches!(action, Action::Absorb { .. } | Action::Amend { .. })
}

fn text_mut(action: &mut Action) -> Option<&mut String> {
    match action {
        Action::AddRule { text } | Action::Retitle { title: text } => Some(text),
        Action::Amend { edit, .. } => edit.as_mut().map(|edit| &mut edit.replacement),
        Action::Absorb { edit, .. } => edit.as_mut().map(|edit| &mut edit.text),
        Action::FixRegistry { covers, .. } => covers.as_mut(),
        other => other.own_words_mut(),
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
    let text = if is_whole_document(action) {
        text
    } else {
        text.trim()
    };
    let mut action = action.clone();
    if let Some(field) = text_mut(&mut action) {
        *field = text.to_owned();
    }
    action
}
