//! Turns a snapshot into items. Every rule here is pure: time is part of the snapshot.

pub mod backtest;
mod feedback;
mod git;
mod issues;
pub mod model_cases;
pub mod past_sweep;
pub mod proposals;
mod pulls;
pub mod quotas;
mod readings;
pub mod renewing;
pub mod reviews;
mod stale;
mod stalled_pulls;
pub mod threads;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::conventions::{
    backlog, claims, documents, health, patterns, planning, put_off, registry, routing,
};
use crate::domain::action::Action;
use crate::domain::item::Finding;
use crate::domain::item::{Item, Kind, Pane, Scope, Target, Urgency};
use crate::domain::snapshot::Snapshot;
use crate::status::{Statuses, Wanted};

type Scanner = fn(&Statuses) -> Vec<Item>;

/// Every scanner, with the scopes that run it. The slowest of the scanners that use only one core
/// is listed first, so that it starts first.
const SCANNERS: &[(&[Scope], Scanner)] = &[
    (&[Scope::Threads, Scope::Github], threads::scan),
    (&[Scope::Threads], feedback::scan),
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

/// Returns the items of these scopes, with the most pressing first within each pane.
pub fn scan(snapshot: &Snapshot, scopes: &[Scope]) -> Vec<Item> {
    let statuses = Statuses::of(snapshot);
    finish(findings(&statuses, scopes), &statuses)
}

/// Like [`scan`], but for a person to read. It leaves out routes if the repository does not use
/// routing, since they would mean nothing there.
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
    /// The scan covers these issues, the threads of these pull requests, and everything that is
    /// neither an issue nor a thread.
    AllButDormant(BTreeSet<u64>),
    /// The scan covers only these issues, to give a first answer while a sync goes on.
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

/// Returns the console's items. Compared with [`scan`], it leaves out those that would only repeat
/// a row's status, and adds the rows that only the console uses.
///
/// `decided` are the issues on which the operator has a decision, and `is_approved` tells by an
/// item's id whether they have approved something for it.
pub fn for_console(
    snapshot: &Snapshot,
    renewal: &Renewal,
    decided: &BTreeSet<u64>,
    is_approved: impl Fn(&str) -> bool,
) -> Vec<Item> {
    let is_of_use = |item: &Item| {
        let has_no_guess =
            item.kind == Kind::Type && item.action.is_keep() && item.urgency == Urgency::None;
        !has_no_guess || is_approved(&item.id)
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
    let has_pulls = scopes.contains(&Scope::Pulls);
    let rows_to_read = || {
        let mut rows = Vec::from_iter(issues::closed::searchable_rows(&statuses));
        if has_pulls {
            rows.extend(threads::resolved(&statuses));
        }
        rows
    };
    let (mut items, to_read) = rayon::join(|| findings(&statuses, &scopes), rows_to_read);
    items.extend(to_read);
    if has_pulls {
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
    // A pull request's status already says all that its `Pr` items do. One stays only if it has an
    // action, or something was chosen or staged on it.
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
    // The scanners run on the shared pool, since every thread that runs a pattern keeps a cache of
    // its own for it.
    let is_wanted = |of: &[Scope]| of.iter().any(|scope| scopes.contains(scope));
    let mut scanners = Vec::from_iter(
        SCANNERS
            .iter()
            .filter(|(of, _)| is_wanted(of))
            .map(|(_, scan)| *scan),
    );
    // Tidy needs the statuses of stale issues and pull requests. They get scanners of their own
    // when the scope that lists every status is left out.
    if is_wanted(&[Scope::Backlog, Scope::Specs]) && !is_wanted(&[Scope::Issues]) {
        scanners.push(issues::stale);
    }
    if is_wanted(&[Scope::Github]) && !is_wanted(&[Scope::Pulls]) {
        scanners.push(pulls::stalled);
    }
    let found: Vec<Vec<Item>> = scanners
        .par_iter()
        .with_max_len(1)
        .map(|scan| scan(statuses))
        .collect();
    let mut items = Vec::from_iter(found.into_iter().flatten());
    items.par_iter_mut().for_each(|item| {
        backlog::take_draft(item, snapshot);
        item.details.staged = !snapshot.pending_review.is_empty()
            && item.needs_review()
            && snapshot.pending_review.contains(&item.review_key());
    });
    items.extend(proposals::scan(snapshot, scopes));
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

/// Sorts the items by pane and then by urgency. Threads are in reading order instead: by pull
/// request, the checked-out one first, then by file and line.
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
    finding.flag("not read", Urgency::Info).finish(snapshot)
}
