//! What was said on a pull request: what its author still owes an answer to, and who is looking at
//! it.

use jiff::Timestamp;

use crate::domain::item::Evidence;
use crate::domain::status::{Remark, Vote, VoteKind};
use crate::domain::ticket::{Association, Author, Comment, EventKind, Pull, Ticket, same_login};
use crate::prose::names::LabelMeaning;
use crate::prose::{Promise, Prose};
use crate::status::Statuses;
use crate::text::fit;

const QUOTED: usize = 300;
/// A remark with fewer words than this, which asks for nothing, is not taken for a reservation.
const LEAST_WORDS: usize = 15;

/// A comment, or the body of a review.
pub(super) struct Said<'a> {
    pub author: &'a Author,
    pub at: Timestamp,
    pub edited_at: Option<Timestamp>,
    pub body: &'a str,
    pub prose: Prose<'a>,
    pub anchor: &'a str,
}

impl<'a> Said<'a> {
    pub fn of(comment: &'a Comment) -> Self {
        Self {
            author: &comment.author,
            at: comment.created_at,
            edited_at: comment.edited_at,
            body: &comment.body,
            prose: Prose::of(&comment.body),
            anchor: &comment.anchor,
        }
    }

    pub fn quoting(&self, words: &str, ticket: &Ticket) -> Remark {
        let by = self.author.name().to_owned();
        let text = format!(
            "{by}, {}: \"{}\"",
            self.at.strftime("%F"),
            fit(words.trim(), QUOTED)
        );
        Remark {
            by,
            at: self.at,
            evidence: Evidence::linked(text, ticket.url_at(self.anchor)),
        }
    }
}

pub(super) struct PullTalk<'a> {
    pub ticket: &'a Ticket,
    pub pull: &'a Pull,
    pub statuses: &'a Statuses<'a>,
    pub votes: &'a [Vote],
    /// What people wrote in the conversation and in reviews, oldest first.
    pub said: Vec<Said<'a>>,
    pub pushed_at: Timestamp,
    /// When the author last answered, if the answer was more than a promise.
    answered_at: Option<Timestamp>,
}

impl<'a> PullTalk<'a> {
    pub fn of(
        ticket: &'a Ticket,
        pull: &'a Pull,
        votes: &'a [Vote],
        pushed_at: Timestamp,
        statuses: &'a Statuses<'a>,
    ) -> Self {
        let reviews = pull
            .reviews
            .iter()
            .filter(|it| !it.author.is_bot() && it.says_something());
        let reviews = reviews.filter_map(|review| {
            Some(Said {
                author: &review.author,
                at: review.submitted_at?,
                body: &review.body,
                prose: Prose::of(&review.body),
                edited_at: review.edited_at,
                anchor: &review.anchor,
            })
        });
        let comments = ticket.comments.iter().filter(|it| it.is_a_persons_word());
        let mut said: Vec<Said> = comments.map(Said::of).chain(reviews).collect();
        said.sort_by_key(|it| it.at);

        let in_threads = pull
            .threads
            .iter()
            .flat_map(|it| &it.comments)
            .map(Said::of);
        let in_threads: Vec<Said> = in_threads.collect();
        let own = said
            .iter()
            .chain(&in_threads)
            .filter(|it| it.author.same_person(&ticket.author));
        let mut own: Vec<&Said> = own.filter(|it| it.at >= pushed_at).collect();
        let has_promised = own
            .iter()
            .max_by_key(|it| it.at)
            .is_some_and(|it| it.prose.promise(Promise::OF_WORK).is_some());
        own.retain(|_| !has_promised);
        let hands_over = ticket.events.iter().filter(|event| {
            let is_request = matches!(event.kind, EventKind::ReviewRequested(_));
            event.kind == EventKind::MarkedReady
                || (is_request && event.actor.same_person(&ticket.author))
        });
        let answered_at = own
            .iter()
            .map(|it| it.at)
            .chain(hands_over.map(|it| it.at))
            .max();
        Self {
            ticket,
            pull,
            statuses,
            votes,
            said,
            pushed_at,
            answered_at,
        }
    }

    pub fn promise(&self) -> Option<Remark> {
        let is_reviewers = |it: &&Said| {
            self.is_other_person(it.author) && self.statuses.maintainers.include(it.author)
        };
        let last = self
            .said
            .iter()
            .rfind(is_reviewers)
            .filter(|it| it.at >= self.pushed_at)?;
        let sentence = last.prose.promise(&[Promise::Attention])?;
        // "Fix that and I'll merge it" still leaves the move with the author.
        let is_unconditional =
            !Prose::of(sentence).has_condition() && self.request_in(last).is_none();
        is_unconditional.then(|| last.quoting(sentence, self.ticket))
    }

    /// When the author last pushed or answered.
    pub fn acted_at(&self) -> Timestamp {
        self.answered_at
            .map_or(self.pushed_at, |at| at.max(self.pushed_at))
    }

    fn is_other_person(&self, author: &Author) -> bool {
        !author.is_bot() && !author.same_person(&self.ticket.author)
    }

    /// Whether a remark still waits for the author. It does not once the author has acted, or once
    /// its writer has approved the head.
    pub fn still_stands(&self, said: &Said) -> bool {
        let has_approved = |vote: &Vote| {
            vote.by == said.author.name() && vote.approves_head() && vote.at >= said.at
        };
        said.at > self.acted_at()
            && self.is_other_person(said.author)
            && !self.votes.iter().any(has_approved)
    }

    /// Whether this person's requests count. A passer-by's question does not make it the author's
    /// turn.
    fn has_a_say(&self, author: &Author) -> bool {
        self.statuses.maintainers.include(author)
            || author.association == Association::Contributor
            || self
                .pull
                .reviews
                .iter()
                .any(|it| it.author.same_person(author))
    }

    fn request_in(&self, said: &Said) -> Option<Remark> {
        let asking = said.prose.request_to_author(self.ticket.author.name())?;
        Some(said.quoting(asking, self.ticket))
    }

    fn objections(&self) -> impl Iterator<Item = Remark> {
        let standing = self.votes.iter().filter(|vote| {
            vote.kind == VoteKind::Objection
                && vote.is_current()
                && self.answered_at.is_none_or(|at| at <= vote.at)
        });
        standing.map(|vote| Remark {
            by: vote.by.clone(),
            at: vote.at,
            evidence: Evidence::new(vote.to_string()),
        })
    }

    fn unanswered_threads(&self) -> impl Iterator<Item = Remark> {
        self.pull
            .threads
            .iter()
            .filter(|thread| !thread.resolved)
            .filter_map(|thread| {
                let last = Said::of(thread.comments.iter().rfind(|it| it.is_a_persons_word())?);
                if !self.still_stands(&last) || last.prose.is_assent() {
                    return None;
                }
                // Once the author has written in a thread, only a new request makes it their turn
                // again.
                if thread
                    .comments
                    .iter()
                    .any(|it| it.author.same_person(&self.ticket.author))
                {
                    return self.request_in(&last);
                }
                Some(last.quoting(
                    &format!("{}: {}", thread.place(), last.prose.text().trim()),
                    self.ticket,
                ))
            })
    }

    /// Returns a label such as "waiting on author" as feedback. It counts only until the author has
    /// acted, even if no one remembers to take it off.
    fn by_label(&self) -> Option<Remark> {
        let settings = &self.statuses.snapshot.settings.issues;
        self.ticket
            .labels
            .iter()
            .filter(|it| settings.is_needs_info(it) || LabelMeaning::AuthorsMove.fits(it))
            .find_map(|label| {
                let at = self
                    .ticket
                    .labelled_at(label)
                    .filter(|at| *at > self.acted_at())?;
                let evidence = Evidence::new(format!("Labelled {label} on {}", at.strftime("%F")));
                Some(Remark {
                    by: "a maintainer".to_owned(),
                    at,
                    evidence,
                })
            })
    }

    /// Returns the feedback that has come since the author last acted, oldest first.
    pub fn feedback(&self) -> Vec<Remark> {
        let said = self
            .said
            .iter()
            .filter(|it| self.still_stands(it) && self.has_a_say(it.author));
        let mut all: Vec<Remark> = self
            .objections()
            .chain(said.filter_map(|it| self.request_in(it)))
            .chain(self.unanswered_threads())
            .chain(self.by_label())
            .collect();
        all.sort_by_key(|remark| remark.at);
        // A review that asks for changes appears both as a verdict and as a text, so one is
        // dropped.
        all.dedup_by(|a, b| {
            a.at == b.at && a.by == b.by && a.evidence.url.is_some() != b.evidence.url.is_some()
        });
        all
    }

    /// Returns the latest remark after `since` that is more than assent, by a reviewer who has not
    /// approved after it.
    pub fn last_reservation(&self, since: Timestamp) -> Option<Remark> {
        let openings = self
            .pull
            .threads
            .iter()
            .filter(|it| !it.resolved)
            .map(|it| Said::of(it.opening()));
        let openings: Vec<Said> = openings.collect();
        let is_reservation = |said: &&Said| {
            let has_voted = |vote: &Vote| vote.by == said.author.name() && vote.at >= said.at;
            let words = said.prose.text();
            said.at > since
                && self.is_other_person(said.author)
                && self.has_a_say(said.author)
                && words.split_whitespace().count() >= LEAST_WORDS
                && !said.prose.is_assent()
                && !self
                    .votes
                    .iter()
                    .any(|vote| has_voted(vote) && vote.approves_head())
        };
        let last = self
            .said
            .iter()
            .chain(&openings)
            .filter(is_reservation)
            .max_by_key(|it| it.at)?;
        Some(last.quoting(last.prose.text(), self.ticket))
    }

    /// Returns who is looking at the pull request: anyone who has begun to review it, or was asked
    /// by a request, an assignment, or a mention by a maintainer or the author.
    pub fn looking(&self) -> Vec<String> {
        let maintainers = &self.statuses.maintainers;
        let mut names = self.pull.requested.clone();
        names.extend(self.ticket.assignees.iter().cloned());
        let openers = self
            .pull
            .threads
            .iter()
            .map(|thread| &thread.opening().author);
        let openers = openers.filter(|it| self.is_other_person(it) && self.has_a_say(it));
        names.extend(openers.filter_map(Author::owned_login));
        for said in &self.said {
            if self.is_other_person(said.author) && maintainers.include(said.author) {
                names.extend(said.author.owned_login());
            }
            if said.author.same_person(&self.ticket.author) || maintainers.include(said.author) {
                names.extend(said.prose.mentioned().map(str::to_owned));
            }
        }
        // Someone who has approved is done, even if the pull request needs more approvals.
        let is_done = |name: &String| {
            !self.pull.has_requested(name)
                && self
                    .votes
                    .iter()
                    .any(|it| same_login(&it.by, name) && it.approves_head())
        };
        names.retain(|name| !same_login(name, self.ticket.author.name()) && !is_done(name));
        names.sort_by_key(|name| name.to_lowercase());
        names.dedup_by(|a, b| same_login(a, b));
        names
    }
}
