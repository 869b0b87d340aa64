//! Snapshot to items. Every rule here is pure: time is part of the snapshot.

pub mod backtest;
mod git;
mod issues;
mod pulls;
pub mod reviews;
mod stale;
pub mod threads;

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::conventions::{
    backlog, claims, documents, health, patterns, planning, registry, routing,
};
use crate::model::Finding;
use crate::model::{Action, Item, Kind, Pane, Scope, Snapshot, Target, Urgency};

type Scanner = fn(&Snapshot) -> Vec<Item>;

/// Most pressing first within each pane.
pub fn scan(snapshot: &Snapshot, scopes: &[Scope]) -> Vec<Item> {
    let wanted = |any: &[Scope]| any.iter().any(|scope| scopes.contains(scope));
    let scanners: [(&[Scope], Scanner); _] = [
        (&[Scope::Issues], routing::scan),
        (&[Scope::Issues], issues::scan),
        (&[Scope::Threads, Scope::Github], threads::scan),
        (&[Scope::Git], git::scan),
        (&[Scope::Github], pulls::scan),
        (&[Scope::Github], health::scan),
        (&[Scope::Backlog, Scope::Specs], backlog::scan),
        (&[Scope::Specs], backlog::sizing),
        (&[Scope::Docs], documents::docs),
        (&[Scope::Plans], documents::plans),
        (&[Scope::Registry], registry::scan),
        (&[Scope::Claims], claims::scan),
        (&[Scope::Patterns], patterns::scan),
    ];
    let mut items: Vec<Item> = std::thread::scope(|threads| {
        let running: Vec<_> = scanners
            .iter()
            .filter(|(any, _)| wanted(any))
            .map(|(_, scan)| threads.spawn(|| scan(snapshot)))
            .collect();
        running
            .into_iter()
            .flat_map(|scanner| scanner.join().expect("rules do not panic"))
            .collect()
    });
    yield_to_better_endings(&mut items);
    items
        .iter_mut()
        .for_each(|item| backlog::take_draft(item, snapshot));
    let is_staged = |item: &Item| {
        !snapshot.pending_review.is_empty()
            && item.needs_review()
            && snapshot.pending_review.contains(&item.review_key())
    };
    items
        .iter_mut()
        .filter(|item| is_staged(item))
        .for_each(|item| item.details.set("staged", true.into()));
    items.extend(
        snapshot
            .unread
            .iter()
            .filter(|(scope, _)| scopes.contains(scope))
            .map(|(scope, why)| unread(*scope, why, snapshot)),
    );
    sort(&mut items, snapshot);
    items
}

/// What `scan` gives, and the rows that only the console has a use for.
pub fn for_console(snapshot: &Snapshot) -> Vec<Item> {
    let mut items = scan(snapshot, &Scope::all());
    items.extend(threads::resolved(snapshot));
    for pull in snapshot.open_pulls() {
        items.push(reviews::item(pull, snapshot).finish(snapshot));
        items.extend(planning::findings::items(pull, None, snapshot));
    }
    sort(&mut items, snapshot);
    items
}

/// Threads go as they are read: by pull request, the checked-out one first, then by file and line.
fn sort(items: &mut [Item], snapshot: &Snapshot) {
    items.sort_by_cached_key(|item| {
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
    let may_yield =
        |item: &&mut Item| ![Kind::GhIssue, Kind::Duplicate, Kind::Waiting].contains(&item.kind);
    for item in items
        .iter_mut()
        .filter(may_yield)
        .filter(|item| item.action.ends_subject() || item.action.keeps_subject())
    {
        let target = &item.subject.target;
        let note = match () {
            () if superseded.contains(target) => "superseded",
            () if matches!(item.action, Action::Delete { .. }) && settled.contains(target) => {
                "see Issues"
            }
            () if item.action.ends_subject() && absorbers.contains(&target.identity()) => {
                "absorbs another"
            }
            () => continue,
        };
        item.action = Action::Keep;
        item.batch = false;
        item.recommended = None;
        item.note = Some(note.to_owned());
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
