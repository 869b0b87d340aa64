//! Snapshot to items. Every rule here is pure: time is part of the snapshot.

mod finding;
pub mod git;
mod people;
mod pulls;
pub mod routing;
mod staleness;
pub mod threads;

use std::cmp::Reverse;

pub use people::Maintainers;

use crate::model::{Item, Kind, Scope, Snapshot, Target, Urgency};
use finding::Finding;

/// Most pressing first within each pane.
pub fn scan(snapshot: &Snapshot, scopes: &[Scope]) -> Vec<Item> {
    let wanted = |any: &[Scope]| any.iter().any(|scope| scopes.contains(scope));
    let scanners: [(&[Scope], fn(&Snapshot) -> Vec<Item>); 4] = [
        (&[Scope::Issues], routing::scan),
        (&[Scope::Threads, Scope::Github], threads::scan),
        (&[Scope::Git], git::scan),
        (&[Scope::Github], pulls::scan),
    ];
    let mut items: Vec<Item> = std::thread::scope(|threads| {
        let running: Vec<_> =
            scanners.iter().filter(|(any, _)| wanted(any)).map(|(_, scan)| threads.spawn(|| scan(snapshot))).collect();
        running.into_iter().flat_map(|scanner| scanner.join().expect("rules do not panic")).collect()
    });
    items.extend(
        snapshot
            .unread
            .iter()
            .filter(|(scope, _)| scopes.contains(scope))
            .map(|(scope, why)| unread(*scope, why, snapshot)),
    );
    items.sort_by_key(|item| {
        (item.pane, item.kind != Kind::Unread, Reverse(item.urgency), Reverse(item.subject.target.number()))
    });
    items
}

fn unread(scope: Scope, why: &str, snapshot: &Snapshot) -> Item {
    let title = format!("The {scope} scope could not be read in full");
    let finding = Finding::new(Kind::Unread, Target::Scope { name: scope.to_string() }, &title, why);
    finding.pane(scope.pane()).flag("not read", Urgency::Info).finish(snapshot)
}
