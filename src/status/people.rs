//! Who maintains the repository. Real maintainers often show as mere contributors, so their acts count too.

use std::collections::BTreeSet;

use crate::model::{Author, Pull, Snapshot};

pub struct Maintainers<'a> {
    snapshot: &'a Snapshot,
    seen_triaging: BTreeSet<&'a str>,
}

impl<'a> Maintainers<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let labellers = snapshot.tickets.values().flat_map(|ticket| {
            let labelling = ticket
                .events
                .iter()
                .filter(|event| event.kind.label().is_some() && !event.actor.is_bot());
            labelling
                .filter(|event| !event.actor.same_person(&ticket.author))
                .filter_map(|event| event.actor.login.as_deref())
        });
        Self {
            snapshot,
            seen_triaging: labellers
                .chain(snapshot.merges.mergers.iter().map(String::as_str))
                .collect(),
        }
    }

    pub fn seen_triaging(&self) -> &BTreeSet<&str> {
        &self.seen_triaging
    }

    pub fn repo(&self) -> &str {
        &self.snapshot.repo
    }

    /// A member or collaborator may hold no more than triage access, which a review of theirs tells.
    pub fn is_known_not_to_push(&self, author: &Author, pull: &Pull) -> bool {
        let latest = pull
            .reviews
            .iter()
            .rfind(|it| it.author.same_person(author));
        let has_merged = self
            .snapshot
            .merges
            .mergers
            .iter()
            .any(|it| it == author.name());
        author.is_insider() && !has_merged && latest.is_some_and(|it| !it.author_can_push)
    }

    pub fn include(&self, author: &Author) -> bool {
        let was_seen = author
            .login
            .as_deref()
            .is_some_and(|login| self.seen_triaging.contains(login));
        !author.is_bot() && (self.snapshot.trusts(author) || was_seen)
    }
}

/// Everyone who has opened or commented on something.
pub fn writers(snapshot: &Snapshot) -> impl Iterator<Item = &Author> {
    let tickets = snapshot.tickets.values();
    tickets.flat_map(|it| {
        it.comments
            .iter()
            .map(|comment| &comment.author)
            .chain([&it.author])
    })
}
