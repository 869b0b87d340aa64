//! What the author and the reviewers have said in a thread since its first comment.

use std::cell::OnceCell;

use jiff::Timestamp;

use super::ReplyKind;
use crate::domain::status::{CommitEvidence, VoteKind};
use crate::domain::ticket::{ChangeExtent, Comment, ReviewState, Thread, ThreadState, Ticket};
use crate::prose::{Ask, Prose};
use crate::status::ReadComment;

pub struct Conversation<'a> {
    pub ticket: &'a Ticket,
    pub thread: &'a Thread,
    /// The replies, without tidewatch's standard ones. The operator's own words count even if
    /// tidewatch posted them.
    replies: Vec<ReadComment<'a>>,
    /// The result of [`Self::answer`], which is cached because several rules ask for it.
    answer: OnceCell<Option<(&'a Comment, bool)>>,
}

impl<'a> Conversation<'a> {
    pub fn of(ticket: &'a Ticket, thread: &'a Thread) -> Self {
        let is_fixed_reply = |comment: &Comment| {
            let kinds = [ReplyKind::Resolve, ReplyKind::Policy];
            kinds.iter().any(|kind| kind.is_marked_on(comment, thread))
        };
        let replies = thread.comments[1..]
            .iter()
            .filter(|it| !is_fixed_reply(it) && !it.is_hidden);
        Self {
            ticket,
            thread,
            replies: replies.map(ReadComment::of).collect(),
            answer: OnceCell::new(),
        }
    }

    fn is_authors(&self, comment: &Comment) -> bool {
        comment.author.same_person(&self.ticket.author)
    }

    pub fn is_authors_note(&self) -> bool {
        self.is_authors(self.thread.opening())
    }

    /// Returns the author's last reply that reports the change as done or declines it, and whether
    /// it declines.
    fn answer(&self) -> Option<(&Comment, bool)> {
        *self.answer.get_or_init(|| {
            let mut replies = self.replies.iter().rev().filter(|it| self.is_authors(it));
            replies.find_map(|reply| match &reply.prose {
                prose if prose.says_done() => Some((reply.comment, false)),
                prose if prose.declines() => Some((reply.comment, true)),
                _ => None,
            })
        })
    }

    /// When the author last said that it is done.
    pub fn done_at(&self) -> Option<Timestamp> {
        let (reply, refuses) = self.answer()?;
        (!refuses).then_some(reply.created_at)
    }

    pub fn is_declined(&self) -> bool {
        !self.is_authors_note()
            && self.answer().is_some_and(|(_, refuses)| refuses)
            && !self.has_reviewer_given_way()
    }

    /// Returns every reply from a reviewer that is more than plain agreement or thanks.
    pub fn objections(&self) -> impl Iterator<Item = &Comment> {
        let by_reviewers = self.replies.iter().filter(|it| !self.is_authors(it));
        by_reviewers
            .filter(|it| !it.prose.is_formula())
            .map(|it| it.comment)
    }

    /// Whether the first comment asks for nothing besides its suggested edit, and no reviewer has
    /// said more than thanks since.
    pub fn asks_only_for_its_suggestion(&self) -> bool {
        let opening = Prose::of(&self.thread.opening().body);
        opening.sentences().count() <= 1
            && opening
                .request(&[Ask::Choice, Ask::Information, Ask::Demand])
                .is_none()
            && self.objections().next().is_none()
    }

    /// Whether the last reply from a reviewer is by the thread's opener, and agrees or takes the
    /// request back.
    fn has_reviewer_given_way(&self) -> bool {
        let last = self.replies.iter().rfind(|it| !self.is_authors(it));
        last.is_some_and(|reply| {
            reply.author.same_person(&self.thread.opening().author)
                && (reply.prose.is_assent() || reply.prose.takes_it_back())
        })
    }

    /// Whether the thread's opener has agreed in the thread after `changed_at`, or has approved the
    /// head.
    pub fn has_reviewer_agreed_since(&self, changed_at: Timestamp) -> bool {
        let reviewer = &self.thread.opening().author;
        let last_word = self
            .replies
            .iter()
            .rfind(|it| it.author.same_person(reviewer));
        let in_thread =
            last_word.is_some_and(|it| it.created_at > changed_at && it.prose.is_formula());
        let by_review = self.ticket.pull.as_deref().is_some_and(|pull| {
            let mut own = pull
                .reviews
                .iter()
                .filter(|it| it.author.same_person(reviewer));
            own.rfind(|it| it.says_something()).is_some_and(|it| {
                it.state == ReviewState::Approved && it.commit.as_ref() == Some(&pull.head_sha)
            })
        });
        in_thread || by_review
    }

    /// Whether the thread's opener has approved another commit than the one they commented on. The
    /// approval and the head must both be newer than the thread's last request or objection.
    fn has_reviewer_approved(&self) -> bool {
        let (Some(pull), opening) = (&self.ticket.pull, self.thread.opening()) else {
            return false;
        };
        let spoke_at = self.objections().last().unwrap_or(opening).created_at;
        let kind_in = |body: &str| Prose::of(body).vote().map(|vote| (vote.kind, vote.sha));
        let reviews = pull
            .reviews
            .iter()
            .filter(|it| it.author.same_person(&opening.author));
        let in_reviews = reviews.filter_map(|review| {
            let (kind, named) = match review.state {
                ReviewState::Approved => (VoteKind::Approval, None),
                ReviewState::ChangesRequested | ReviewState::Dismissed => {
                    (VoteKind::Objection, None)
                }
                _ => kind_in(&review.body)?,
            };
            Some((review.submitted_at?, kind, named.or(review.commit.clone())))
        });
        let comments = self
            .ticket
            .comments
            .iter()
            .filter(|it| it.author.same_person(&opening.author));
        let in_comments = comments.filter_map(|comment| {
            let (kind, named) = kind_in(&comment.body)?;
            Some((comment.created_at, kind, named))
        });
        let is_later_head = |sha: &str| {
            let commented_on = self.thread.original_commit.as_deref().unwrap_or_default();
            !commented_on.starts_with(sha)
                && pull
                    .commits
                    .last()
                    .is_some_and(|last| last.committed_at > spoke_at)
        };
        let latest = in_reviews.chain(in_comments).max_by_key(|(at, ..)| *at);
        latest.is_some_and(|(at, kind, sha)| {
            // A review's own comments are dated a moment before it, so the approval must come at
            // least a minute later.
            at.duration_since(spoke_at).as_mins() >= 1
                && kind == VoteKind::Approval
                && sha.as_deref().is_some_and(is_later_head)
        })
    }

    pub fn state(&self, evidence: Option<&CommitEvidence>) -> ThreadState {
        let is_disputed = |at| self.objections().any(|reply| reply.created_at > at);
        match evidence {
            _ if self.is_declined() => ThreadState::Declined,
            Some(evidence) if evidence.extent == ChangeExtent::Suggested => ThreadState::Applied,
            Some(_) => ThreadState::Changed,
            None if !self.is_authors_note()
                && (self.has_reviewer_given_way() || self.has_reviewer_approved()) =>
            {
                ThreadState::Accepted
            }
            None if self.done_at().is_some_and(|at| !is_disputed(at)) => ThreadState::Done,
            None if self
                .replies
                .last()
                .is_some_and(|reply| self.is_authors(reply)) =>
            {
                ThreadState::Answered
            }
            None => ThreadState::Unanswered,
        }
    }
}
