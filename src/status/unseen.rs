//! Finds what the operator has not seen of a ticket, and how much that matters.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::Statuses;
use crate::domain::markers;
use crate::domain::status::{Attention, Happening, Novelty, Unseen};
use crate::domain::ticket::{Author, Comment, EventKind, Ticket, same_login};
use crate::prose::names::LabelMeaning;
use crate::prose::{Prose, Topic};

/// A conversation is busy if this many people have written in it within a week.
const SEVERAL: usize = 3;
/// A "me too" that is longer than this has something of its own to say.
const LONGEST_ME_TOO: usize = 40;

fn novelty(identity: &str, at: Timestamp, by: &Author, what: Happening) -> Novelty {
    Novelty {
        key: crc32fast::hash(identity.as_bytes()),
        at,
        by: by.clone(),
        what,
    }
}

/// Returns the text that came with the happening, if it has one.
fn words_of(ticket: &Ticket, what: Happening) -> Option<&str> {
    match what {
        Happening::Opened => Some(&ticket.body),
        Happening::Comment(at) => Some(&ticket.comments[at].body),
        Happening::ThreadComment { thread, comment } => {
            Some(&ticket.pull.as_ref()?.threads[thread].comments[comment].body)
        }
        Happening::Review(at) => Some(&ticket.pull.as_ref()?.reviews[at].body),
        Happening::Pushed
        | Happening::Reopened
        | Happening::LeftQueue
        | Happening::AssignedViewer
        | Happening::RequestedViewer => None,
    }
}

fn is_chatter(ticket: &Ticket, thing: &Novelty) -> bool {
    let is_comment = matches!(
        thing.what,
        Happening::Comment(_) | Happening::ThreadComment { .. }
    );
    words_of(ticket, thing.what)
        .filter(|_| is_comment)
        .is_some_and(|body| {
            let prose = Prose::of(body);
            let is_me_too = body.len() <= LONGEST_ME_TOO
                && prose.touches_on(Topic::Confirmation)
                && !prose.has_question();
            // An "LGTM" moves a pull request on, and a reporter's "fixed, thanks" ends an issue.
            let settles_something =
                prose.vote().is_some() || prose.withdrawal().is_some() || prose.says_done();
            (prose.is_assent() || is_me_too) && !settles_something
        })
}

impl Statuses<'_> {
    /// Returns what the operator has not seen, or `None` if they have seen it all. Whatever came
    /// before their own last comment counts as seen.
    pub fn unseen(&self, ticket: &Ticket) -> Option<Unseen> {
        let seen = &self.snapshot.seen;
        let sitting = &self.snapshot.sitting;
        let since = match ticket.closed_at() {
            Some(closed_at) => closed_at.max(sitting.after_close_since()),
            None => seen.since.unwrap_or(sitting.news_since()),
        };
        let since = ticket.viewer_spoke_at().map_or(since, |at| at.max(since));
        let mut things = self.happenings(ticket, since);
        let keys = seen.by_ticket.get(&ticket.number);
        things.retain(|it| {
            !it.by.is_viewer
                && (!it.by.is_bot() || it.what == Happening::LeftQueue)
                && keys.is_none_or(|keys| !keys.contains(&it.key))
        });
        if things.is_empty() {
            return None;
        }
        things.sort_by_key(|it| it.at);
        let attention = self.attention(ticket, &things);
        Some(Unseen { things, attention })
    }

    fn happenings(&self, ticket: &Ticket, since: Timestamp) -> Vec<Novelty> {
        let mut all = Vec::new();
        if ticket.created_at > since {
            all.push(novelty(
                "opened",
                ticket.created_at,
                &ticket.author,
                Happening::Opened,
            ));
        }
        let mut add_comment = |comment: &Comment, what| {
            if comment.created_at > since && comment.is_a_persons_word() {
                all.push(novelty(
                    &comment.id,
                    comment.created_at,
                    &comment.author,
                    what,
                ));
            }
        };
        for (at, comment) in ticket.comments.iter().enumerate() {
            add_comment(comment, Happening::Comment(at));
        }
        for (thread, comments) in ticket
            .pull
            .iter()
            .flat_map(|it| &it.threads)
            .map(|it| &it.comments)
            .enumerate()
        {
            for (comment, said) in comments.iter().enumerate() {
                add_comment(said, Happening::ThreadComment { thread, comment });
            }
        }
        for (position, review) in ticket.pull.iter().flat_map(|it| &it.reviews).enumerate() {
            if let Some(at) = review
                .submitted_at
                .filter(|at| *at > since && review.says_something())
            {
                all.push(novelty(
                    &review.id,
                    at,
                    &review.author,
                    Happening::Review(position),
                ));
            }
        }
        let is_viewer = |login: &Option<String>| {
            login
                .as_deref()
                .is_some_and(|it| same_login(it, self.viewer()))
        };
        for event in ticket.events.iter().filter(|it| it.at > since) {
            let what = match &event.kind {
                EventKind::Reopened => Happening::Reopened,
                // A merge also takes a pull request out of the queue, so only an open one counts.
                EventKind::LeftQueue(_) if ticket.is_open() => Happening::LeftQueue,
                EventKind::Assigned(login) if is_viewer(login) => Happening::AssignedViewer,
                EventKind::ReviewRequested(login) if is_viewer(login) => Happening::RequestedViewer,
                _ => continue,
            };
            all.push(novelty(
                &format!("{:?} {}", event.kind, event.at),
                event.at,
                &event.actor,
                what,
            ));
        }
        all.extend(self.push(ticket, since));
        all
    }

    /// Returns the latest push to a pull request that the operator has written on. A commit may be
    /// dated long before its push, so the time when a sync first saw the head counts too.
    fn push(&self, ticket: &Ticket, since: Timestamp) -> Option<Novelty> {
        let pull = ticket.pull.as_deref().filter(|_| ticket.is_open())?;
        ticket.viewer_spoke_at()?;
        let sighting = self.snapshot.head_sightings.by_pull.get(&ticket.number);
        let seen_at = sighting
            .filter(|it| it.follows_another && it.sha == pull.head_sha)
            .map(|it| it.at);
        let at = seen_at
            .unwrap_or(Timestamp::MIN)
            .max(self.pull(ticket)?.pushed_at);
        let is_reviewed = pull
            .reviews
            .iter()
            .any(|it| it.author.is_viewer && it.commit.as_ref() == Some(&pull.head_sha));
        (at > since && !is_reviewed)
            .then(|| novelty(&pull.head_sha, at, &ticket.author, Happening::Pushed))
    }

    fn viewer(&self) -> &str {
        self.snapshot
            .repository
            .as_ref()
            .map_or("", |it| &it.viewer)
    }

    fn is_addressed(&self, ticket: &Ticket, thing: &Novelty) -> bool {
        let answers_viewer = || match thing.what {
            Happening::ThreadComment { thread, .. } => {
                let mut comments = ticket.threads()[thread].comments.iter();
                comments.any(|it| it.author.is_viewer)
            }
            Happening::Comment(at) => {
                let mut before = ticket.comments[..at]
                    .iter()
                    .filter(|it| !it.author.is_bot());
                let last = before.rfind(|it| !it.author.same_person(&thing.by));
                last.is_some_and(|it| {
                    it.author.is_viewer
                        && (it.carries(markers::NUDGE) || Prose::of(&it.body).expects_an_answer())
                })
            }
            _ => false,
        };
        let is_mention = words_of(ticket, thing.what)
            .is_some_and(|it| Prose::of(it).mention_of(self.viewer()).is_some());
        let is_for_viewer =
            is_mention || answers_viewer() || (ticket.author.is_viewer && ticket.pull.is_some());
        matches!(
            thing.what,
            Happening::AssignedViewer | Happening::RequestedViewer
        ) || (is_for_viewer && !is_chatter(ticket, thing))
    }

    fn attention(&self, ticket: &Ticket, things: &[Novelty]) -> Attention {
        let is_answered = || {
            ticket.comments.iter().any(|it| {
                !it.author.same_person(&ticket.author) && self.maintainers.include(&it.author)
            })
        };
        let this_week = ticket
            .all_comments()
            .filter(|it| it.is_a_persons_word() && self.snapshot.days_since(it.created_at) < 7);
        let is_crowded = BTreeSet::from_iter(this_week.map(|it| it.author.name())).len() >= SEVERAL;
        if things.iter().any(|it| self.is_addressed(ticket, it)) {
            Attention::Addressed
        } else if !ticket.is_open() {
            let asks = |it: &Novelty| {
                it.by.same_person(&ticket.author)
                    || words_of(ticket, it.what).is_some_and(|it| Prose::of(it).has_question())
            };
            if things.iter().any(|it| asks(it) && !is_chatter(ticket, it)) {
                Attention::Other
            } else {
                Attention::Chatter
            }
        } else if things[0].what == Happening::Opened && !is_answered() {
            Attention::NewAndUnanswered
        } else if is_crowded {
            Attention::Busy
        } else if things.iter().all(|it| is_chatter(ticket, it)) {
            Attention::Chatter
        } else if ticket.is_marked(LabelMeaning::Priority) {
            Attention::Busy
        } else {
            Attention::Other
        }
    }
}
