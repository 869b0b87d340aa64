//! Each person's latest verdict, and the commit that it was on.

use jiff::Timestamp;

use crate::model::{
    Author, EventKind, Pull, Review, Ticket, Vote, VoteKind, VotedCommit, WrittenVote,
};
use crate::status::Maintainers;

/// The head was pushed then or later. A commit may be pushed long after its date, which a review of another betrays.
pub(super) fn pushed_at(ticket: &Ticket, pull: &Pull) -> Timestamp {
    let force_pushes = ticket
        .events
        .iter()
        .filter(|it| it.kind == EventKind::ForcePushed);
    let of_other_heads = pull
        .reviews
        .iter()
        .filter(|it| it.commit.as_ref().is_some_and(|sha| *sha != pull.head_sha));
    let dated = pull.commits.last().map(|commit| commit.committed_at);
    force_pushes
        .map(|event| event.at)
        .chain(of_other_heads.filter_map(|review| review.submitted_at))
        // A date is whatever the commit's maker wrote.
        .chain(dated.filter(|at| *at <= ticket.updated_at))
        .fold(ticket.created_at, Ord::max)
}

struct Cast<'a> {
    author: &'a Author,
    at: Timestamp,
    kind: VoteKind,
    on: VotedCommit,
}

fn on_named(sha: Option<&String>, pull: &Pull) -> VotedCommit {
    if sha.is_some_and(|sha| pull.has_head(sha)) {
        VotedCommit::Head
    } else {
        VotedCommit::Earlier
    }
}

fn of_review<'a>(review: &'a Review, pull: &Pull) -> Option<Cast<'a>> {
    let written = WrittenVote::in_text(&review.body);
    let kind = match review.state.as_str() {
        "DISMISSED" => VoteKind::Withdrawal,
        "CHANGES_REQUESTED" => VoteKind::Objection,
        "APPROVED" => VoteKind::Approval,
        _ => written.as_ref()?.kind,
    };
    let named = written.as_ref().and_then(|it| it.sha.as_ref());
    Some(Cast {
        author: &review.author,
        at: review.submitted_at?,
        kind,
        on: on_named(named.or(review.commit.as_ref()), pull),
    })
}

/// Oldest first. The author's own and those of bots do not count.
pub(super) fn standing(
    ticket: &Ticket,
    pull: &Pull,
    pushed_at: Timestamp,
    maintainers: &Maintainers,
) -> Vec<Vote> {
    let comments = ticket.comments.iter().filter(|it| it.is_a_persons_word());
    let in_comments = comments.filter_map(|comment| {
        let WrittenVote { kind, sha } = WrittenVote::in_text(&comment.body)?;
        let on = match sha {
            None if comment.created_at > pushed_at => VotedCommit::PresumedHead,
            sha => on_named(sha.as_ref(), pull),
        };
        Some(Cast {
            author: &comment.author,
            at: comment.created_at,
            kind,
            on,
        })
    });
    let in_reviews = pull.reviews.iter().filter_map(|it| of_review(it, pull));
    let mut all: Vec<Cast> = in_comments.chain(in_reviews).collect();
    all.retain(|it| {
        !it.author.is_bot() && it.author.login.is_some() && !it.author.same_person(&ticket.author)
    });
    all.sort_by_key(|cast| cast.at);

    let mut votes: Vec<Vote> = Vec::new();
    for Cast {
        author,
        at,
        kind,
        on,
    } in all
    {
        let has_approved = votes
            .iter()
            .any(|it| it.by == author.name() && it.kind == VoteKind::Approval);
        if kind == VoteKind::Sympathy && has_approved {
            continue;
        }
        votes.retain(|vote| vote.by != author.name());
        if kind != VoteKind::Withdrawal {
            votes.push(Vote {
                by: author.name().to_owned(),
                kind,
                on,
                at,
                is_maintainers: maintainers.include(author)
                    && !maintainers.is_known_not_to_push(author, pull),
                is_viewers: author.is_viewer,
            });
        }
    }
    votes
}
