//! The types of the digest's rows, and which of them a run has covered.

use crate::conventions::records::documents::HOME_PLANS;
use crate::domain::item::{Scope, THREADS_KEY, Target};

/// Every type of finding, with the scopes whose scan finds it.
pub const TYPES: [(&[&str], &[Scope]); 10] = [
    (
        &[
            "stale-pr",
            "superseded-pr",
            "ci-red",
            "changes-requested",
            "superseded-issue",
            "valid-issue",
            "follow-up",
        ],
        &[Scope::Github],
    ),
    (
        &["status", "waiting", "nudge", "silent", "revived"],
        &[Scope::Github, Scope::Issues],
    ),
    (&[THREADS_KEY], &[Scope::Github, Scope::Threads]),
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
const ISSUE_TYPES: [&str; 6] = [
    "route",
    "type",
    "labels",
    "duplicate",
    "first-response",
    "answered",
];

/// What a run has read in full.
#[derive(Default)]
pub struct Coverage {
    pub scopes: Vec<Scope>,
    /// Whether parked records were read. The evidence tier reads them whatever the scopes.
    pub has_parked: bool,
}

impl Coverage {
    /// Whether the run would have found the row with this key. A type that is in neither list of
    /// types is covered only if all of tidy's scopes were read.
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

/// Returns the noun that stands for a target which is only on this machine, in text that
/// collaborators read. Other targets give `None`.
pub fn private_noun(target: &Target) -> Option<&'static str> {
    match target {
        Target::Branch { .. } => Some("local branch"),
        Target::Worktree { .. } | Target::Trash { .. } => Some("local worktree"),
        Target::File { path } if path.starts_with(HOME_PLANS) => Some("home-folder file"),
        _ => None,
    }
}
