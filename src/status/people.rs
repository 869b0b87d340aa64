//! Who maintains the repository. Real maintainers often show as mere contributors, so their acts count too.

use std::collections::BTreeSet;

use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Association, Author, Permission, same_login};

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

    /// `None` if it is not known. A member or collaborator may hold no more than triage access.
    pub fn can_push(&self, author: &Author) -> Option<bool> {
        let snapshot = self.snapshot;
        let login = author.login.as_deref()?;
        let mut named = snapshot.settings.trust.users.iter();
        if author.is_viewer {
            Some(snapshot.may(Permission::Write))
        } else if author.association == Association::Owner
            || snapshot.merges.mergers.contains(login)
            || named.any(|it| same_login(it, login))
        {
            Some(true)
        } else {
            snapshot.push_access.get(login).copied()
        }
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
