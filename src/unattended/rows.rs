//! Which findings wait for a person, and the key by which each is known from run to run and on any machine.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::model::*;
use crate::records::documents::HOME_PLANS;

const THREADS: &str = "unresolved-thread";

/// Every type of finding, with the scopes whose scan finds it.
pub const TYPES: [(&[&str], &[Scope]); 9] = [
    (
        &[
            "stale-pr",
            "superseded-pr",
            "ci-red",
            "changes-requested",
            "superseded-issue",
            "valid-issue",
        ],
        &[Scope::Github],
    ),
    (&[THREADS], &[Scope::Github, Scope::Threads]),
    (
        &["backlog", "parked", "unsynced", "shared-id"],
        &[Scope::Backlog, Scope::Specs],
    ),
    (
        &["claim", "orphaned-label", "lost-parking"],
        &[Scope::Claims],
    ),
    (&["doc"], &[Scope::Docs]),
    (&["plan"], &[Scope::Plans]),
    (&["git"], &[Scope::Git]),
    (&["registry"], &[Scope::Registry]),
    (&["pattern"], &[Scope::Patterns]),
];
const ISSUE_TYPES: [&str; 10] = [
    "route",
    "type",
    "labels",
    "duplicate",
    "waiting",
    "first-response",
    "answered",
    "revived",
    "silent",
    "nudge",
];

/// `142:stale-pr`. The threads of one pull request share a key.
pub fn key(item: &Item) -> String {
    const UNSAFE: &AsciiSet = &CONTROLS
        .add(b' ')
        .add(b'%')
        .add(b':')
        .add(b'<')
        .add(b'>')
        .add(b'@')
        .add(b'`');
    let target = &item.subject.target;
    let subject = match target {
        Target::Worktree { path } => path.clone(),
        _ => target
            .number()
            .map_or_else(|| target.name(), |number| number.to_string()),
    };
    let kind = item
        .id
        .get(item.subject.repo.len() + target.key().len() + 1..)
        .unwrap_or_default();
    let kind = if item.kind == Kind::Thread {
        THREADS
    } else {
        kind
    };
    format!(
        "{}:{}",
        utf8_percent_encode(&subject, UNSAFE),
        utf8_percent_encode(kind, UNSAFE)
    )
}

/// What a run has read in full.
#[derive(Default)]
pub struct Coverage {
    pub scopes: Vec<Scope>,
    /// The evidence tier looks at parked records whatever the scopes.
    pub has_parked: bool,
}

impl Coverage {
    /// Whether the run would have found it. A type that several scopes share takes all of tidy's.
    pub fn covers(&self, key: &str) -> bool {
        let kind = key
            .rsplit(':')
            .next()
            .and_then(|kind| kind.split('/').next())
            .unwrap_or_default();
        match TYPES.iter().find(|(names, _)| names.contains(&kind)) {
            _ if kind == "parked" && self.has_parked => true,
            Some((_, scopes)) => scopes.iter().any(|scope| self.scopes.contains(scope)),
            None if ISSUE_TYPES.contains(&kind) => self.scopes.contains(&Scope::Issues),
            None => Scope::tidy()
                .iter()
                .all(|scope| self.scopes.contains(scope)),
        }
    }
}

/// An action that nobody has decided on, or a flag that asks for a judgment.
pub fn needs_review(item: &Item) -> bool {
    let is_in_course = item
        .details
        .get("type")
        .is_some_and(|kind| kind == "awaiting-review" || kind == "ci-pending");
    let is_asking = match item.kind {
        Kind::Pr | Kind::GhIssue | Kind::Thread => item.urgency > Urgency::None && !is_in_course,
        Kind::Backlog if item.note.as_deref() == Some("stale") => item.urgency > Urgency::None,
        _ => item.pane == Pane::Tidy && item.urgency >= Urgency::Medium,
    };
    item.decision == Decision::Pending && (is_asking || !item.action.is_keep())
}

/// What to call it where collaborators read, if it is only on this machine.
pub fn private_noun(target: &Target) -> Option<&'static str> {
    match target {
        Target::Branch { .. } => Some("local branch"),
        Target::Worktree { .. } => Some("local worktree"),
        Target::File { path } if path.starts_with(HOME_PLANS) => Some("home-folder file"),
        _ => None,
    }
}
