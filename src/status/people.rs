//! Who maintains the repository. GitHub often shows real maintainers as mere contributors, so
//! anyone who has merged, or labelled another person's ticket, counts too.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Association, Author, Permission, same_login};

/// A maintainer who has done nothing for longer than this no longer counts as active.
const ACTIVE_DAYS: i64 = 90;

pub struct Maintainers<'a> {
    snapshot: &'a Snapshot,
    seen_triaging: FxHashSet<&'a str>,
    is_viewer_alone: OnceLock<bool>,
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
            is_viewer_alone: OnceLock::new(),
            seen_triaging: labellers
                .chain(snapshot.merges.mergers.iter().map(String::as_str))
                .collect(),
        }
    }

    /// Whether no maintainer but the operator has recently commented, reviewed or labelled. If so,
    /// whatever waits for a maintainer waits for the operator.
    pub fn is_viewer_alone(&self) -> bool {
        *self.is_viewer_alone.get_or_init(|| {
            let is_recent = |at| self.snapshot.days_since(at) <= ACTIVE_DAYS;
            let is_colleague = |author: &Author| !author.is_viewer && self.include(author);
            let has_colleague = self.snapshot.tickets.values().any(|ticket| {
                let mut reviews = ticket.pull.iter().flat_map(|it| &it.reviews);
                let mut labellings = ticket.events.iter().filter(|it| it.kind.label().is_some());
                ticket
                    .all_comments()
                    .any(|it| is_recent(it.created_at) && is_colleague(&it.author))
                    || reviews.any(|it| {
                        it.submitted_at.is_some_and(is_recent) && is_colleague(&it.author)
                    })
                    || labellings.any(|it| is_recent(it.at) && is_colleague(&it.actor))
            });
            !has_colleague && self.snapshot.may(Permission::Triage)
        })
    }

    pub fn seen_triaging(&self) -> BTreeSet<&str> {
        self.seen_triaging.iter().copied().collect()
    }

    pub fn repo(&self) -> &str {
        &self.snapshot.repo
    }

    /// Whether the author can push, or `None` if that is not known. Being a member or collaborator
    /// is not enough, as they may have only triage access.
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
