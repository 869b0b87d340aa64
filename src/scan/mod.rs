//! Snapshot to items. Every rule here is pure: time is part of the snapshot.

pub mod backtest;
mod git;
pub mod helpings;
mod issues;
pub mod model_cases;
mod pulls;
pub mod renewing;
pub mod reviews;
mod stale;
mod stalled_pulls;
pub mod threads;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

use crate::conventions::{
    backlog, claims, documents, health, patterns, planning, put_off, registry, routing,
};
use crate::model::Finding;
use crate::model::{Action, Item, Kind, Pane, Scope, Snapshot, Target, Urgency};
use crate::status::{Statuses, Wanted};

type Scanner = fn(&Statuses) -> Vec<Item>;

/// Every scanner, with the scopes that run it. The longest that takes only one core comes first.
const SCANNERS: &[(&[Scope], Scanner)] = &[
    (&[Scope::Threads, Scope::Github], threads::scan),
    (&[Scope::Issues], routes),
    (&[Scope::Issues], issues::scan),
    (&[Scope::Git], |all| git::scan(all.snapshot)),
    (&[Scope::Pulls], pulls::scan),
    (&[Scope::Github], stalled_pulls::scan),
    (&[Scope::Github], put_off::scan),
    (&[Scope::Github], |all| health::scan(all.snapshot)),
    (&[Scope::Backlog, Scope::Specs], backlog::scan),
    (&[Scope::Specs], |all| backlog::sizing(all.snapshot)),
    (&[Scope::Docs], |all| documents::docs(all.snapshot)),
    (&[Scope::Plans], |all| documents::plans(all.snapshot)),
    (&[Scope::Registry], |all| registry::scan(all.snapshot)),
    (&[Scope::Claims], |all| claims::scan(all.snapshot)),
    (&[Scope::Patterns], |all| patterns::scan(all.snapshot)),
];

pub use issues::close_as_duplicate;

fn routes(statuses: &Statuses) -> Vec<Item> {
    if !statuses.wanted.unused_routes && !routing::is_enabled(statuses.snapshot) {
        return Vec::new();
    }
    routing::scan(statuses)
}

/// Most pressing first within each pane.
pub fn scan(snapshot: &Snapshot, scopes: &[Scope]) -> Vec<Item> {
    let statuses = Statuses::of(snapshot);
    finish(findings(&statuses, scopes), &statuses)
}

/// For a person, to whom the routes of a repository that does not use them would mean nothing.
pub fn for_reading(snapshot: &Snapshot, scopes: &[Scope]) -> Vec<Item> {
    let mut statuses = Statuses::of(snapshot);
    statuses.wanted.unused_routes = false;
    finish(findings(&statuses, scopes), &statuses)
}

/// [`scan`] or [`for_reading`].
pub type Scan = fn(&Snapshot, &[Scope]) -> Vec<Item>;

/// How much of a repository the console has scanned again. It keeps its rows for the rest.
#[derive(Clone, Debug, Default)]
pub enum Renewal {
    #[default]
    Everything,
    /// These issues, the threads of these pull requests, and all that is neither an issue nor a thread.
    AllButDormant(BTreeSet<u64>),
    /// Only the Issues scope of these, as a first answer while a sync goes on.
    OnlyIssues(BTreeSet<u64>),
}

impl Renewal {
    fn tickets(&self) -> Option<&BTreeSet<u64>> {
        match self {
            Self::Everything => None,
            Self::AllButDormant(numbers) | Self::OnlyIssues(numbers) => Some(numbers),
        }
    }

    pub fn covers(&self, target: &Target) -> bool {
        match (target, self) {
            (Target::Issue { number }, _)
            | (Target::Thread { number, .. }, Self::AllButDormant(_)) => {
                self.tickets().is_none_or(|it| it.contains(number))
            }
            _ => !matches!(self, Self::OnlyIssues(_)),
        }
    }
}

/// On an ordinary repository, an issue's status says as much, and has the next step.
fn is_said_by_status(item: &Item, snapshot: &Snapshot) -> bool {
    item.kind == Kind::Backlog
        && item.action.is_keep()
        && item.subject.target.number().is_some()
        && !snapshot.settings.has_backlog_rules()
}

/// What `scan` gives, less what would only repeat a row's status, and the rows that only the console has a use for.
///
/// `decided` are the issues on which the operator has a decision, and `is_approved` tells by an item's id whether
/// they have approved something for it.
pub fn for_console(
    snapshot: &Snapshot,
    renewal: &Renewal,
    decided: &BTreeSet<u64>,
    is_approved: impl Fn(&str) -> bool,
) -> Vec<Item> {
    let is_of_use = |item: &Item| {
        let has_no_guess =
            item.kind == Kind::Type && item.action.is_keep() && item.urgency == Urgency::None;
        let says_nothing = has_no_guess || is_said_by_status(item, snapshot);
        !says_nothing || is_approved(&item.id)
    };
    let mut statuses = Statuses::of(snapshot);
    statuses.wanted = Wanted {
        tickets: renewal.tickets(),
        unused_routes: false,
        in_full: Some(decided),
    };
    let scopes = match renewal {
        Renewal::OnlyIssues(_) => vec![Scope::Issues],
        _ => Scope::all(),
    };
    let mut items = findings(&statuses, &scopes);
    items.extend(issues::closed::to_be_found(&statuses));
    if scopes.contains(&Scope::Pulls) {
        add_rows_of_pulls(&mut items, &statuses, &is_approved);
    }
    items.retain(|item| renewal.covers(&item.subject.target) && is_of_use(item));
    finish(items, &statuses)
}

fn add_rows_of_pulls(
    items: &mut Vec<Item>,
    statuses: &Statuses,
    is_approved: impl Fn(&str) -> bool,
) {
    let snapshot = statuses.snapshot;
    items.extend(threads::resolved(statuses));
    // A pull request's status says all that these do. They stay only to hold what was chosen or staged on them.
    items.retain(|item| {
        item.kind != Kind::Pr
            || !item.action.is_keep()
            || item.details.staged
            || is_approved(&item.id)
    });
    for pull in snapshot.open_pulls() {
        let review = reviews::with_action(pull, Action::Keep, snapshot);
        items.extend(is_approved(&review.id).then_some(review));
        items.extend(planning::findings::items(pull, None, snapshot));
    }
}

fn findings(statuses: &Statuses, scopes: &[Scope]) -> Vec<Item> {
    let snapshot = statuses.snapshot;
    // On the pool, since every thread that runs a pattern keeps a cache of its own for it.
    let found: Vec<Vec<Item>> = SCANNERS
        .par_iter()
        .with_max_len(1)
        .filter(|(own_scopes, _)| own_scopes.iter().any(|scope| scopes.contains(scope)))
        .map(|(_, scan)| scan(statuses))
        .collect();
    let mut items = Vec::from_iter(found.into_iter().flatten());
    yield_to_better_endings(&mut items);
    pulls::yield_to_closes(&mut items);
    items.par_iter_mut().for_each(|item| {
        if scopes.contains(&Scope::Issues) && is_said_by_status(item, snapshot) {
            item.urgency = Urgency::None;
        }
        backlog::take_draft(item, snapshot);
        item.details.staged = !snapshot.pending_review.is_empty()
            && item.needs_review()
            && snapshot.pending_review.contains(&item.review_key());
    });
    for (scope, why) in &snapshot.unread {
        if scopes.contains(scope) {
            items.push(unread(*scope, why, snapshot));
        }
    }
    items
}

/// Gives each item its subject's status, and puts them in order.
fn finish(mut items: Vec<Item>, statuses: &Statuses) -> Vec<Item> {
    items
        .par_iter_mut()
        .for_each(|item| item.status = statuses.of_target(&item.subject.target));
    sort(&mut items, statuses.snapshot);
    items
}

/// Threads go as they are read: by pull request, the checked-out one first, then by file and line.
fn sort(items: &mut [Item], snapshot: &Snapshot) {
    items.par_sort_by_cached_key(|item| {
        let target = &item.subject.target;
        let is_walked = item.pane == Pane::Threads;
        let place = if let Target::Thread { path, line, .. } = target {
            Some((path.clone(), *line))
        } else {
            None
        };
        let urgency = (!is_walked).then_some((
            Reverse(item.urgency),
            item.pane == Pane::Issues && item.action.is_keep(),
        ));
        (
            item.pane,
            item.kind != Kind::Unread,
            urgency,
            is_walked && target.number() != snapshot.current_pull,
            Reverse(target.number()),
            place,
        )
    });
}

/// Scanners judge alone. Where one would end a subject on evidence, no other may pre-fill what contradicts that.
fn yield_to_better_endings(items: &mut [Item]) {
    let ending = |is_of: fn(&Item) -> bool| -> HashSet<Target> {
        items
            .iter()
            .filter(|item| is_of(item) && item.action.ends_subject())
            .map(|item| item.subject.target.clone())
            .collect()
    };
    let superseded = ending(|item| item.kind == Kind::GhIssue);
    let settled = ending(|item| item.pane == Pane::Issues);
    let absorbers: HashSet<String> = items
        .iter()
        .filter_map(|item| Some(item.action.partner(&item.subject.target)?.identity()))
        .collect();
    let may_yield = |item: &&mut Item| {
        ![Kind::GhIssue, Kind::Duplicate, Kind::Waiting, Kind::Status].contains(&item.kind)
    };
    for item in items
        .iter_mut()
        .filter(may_yield)
        .filter(|item| item.action.ends_subject() || item.action.keeps_subject())
    {
        let target = &item.subject.target;
        let note = if superseded.contains(target) {
            "superseded"
        } else if matches!(item.action, Action::Delete { .. }) && settled.contains(target) {
            "see Issues"
        } else if item.action.ends_subject() && absorbers.contains(&target.identity()) {
            "absorbs another"
        } else {
            continue;
        };
        item.action = Action::Keep;
        item.batch = false;
        item.recommended = None;
        item.note = Some(note.into());
        item.urgency = Urgency::Info;
    }
}

fn unread(scope: Scope, why: &str, snapshot: &Snapshot) -> Item {
    let title = format!("The {scope} scope could not be read in full");
    let finding = Finding::new(
        Kind::Unread,
        Target::Scope {
            name: scope.to_string(),
        },
        &title,
        why,
    );
    finding
        .pane(scope.pane())
        .flag("not read", Urgency::Info)
        .finish(snapshot)
}
