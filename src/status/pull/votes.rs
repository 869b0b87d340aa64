//! Each person's latest verdict, and the commit that it was on.

use jiff::Timestamp;

use crate::domain::snapshot::Snapshot;
use crate::domain::status::{Vote, VoteKind, VotedCommit};
use crate::domain::ticket::{Author, EventKind, Pull, Review, ReviewState, Ticket};
use crate::prose::{Prose, WrittenVote};
use crate::status::Statuses;

/// Returns the earliest time at which the head can have been pushed. A commit may be pushed long
/// after its date, as a later review of another commit shows.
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
        // A commit's date can be set to anything, so one after the last update is ignored.
        .chain(dated.filter(|at| *at <= ticket.updated_at))
        .fold(ticket.created_at, Ord::max)
}

/// The earliest time at which the head is known to have been there. A commit's own date proves
/// nothing.
fn head_known_at(ticket: &Ticket, pull: &Pull, snapshot: &Snapshot) -> Option<Timestamp> {
    let sighting = snapshot.head_sightings.by_pull.get(&ticket.number);
    let by_sync = sighting
        .filter(|it| it.sha == pull.head_sha)
        .map(|it| it.at);
    let by_checks = pull.checks.iter().flatten().filter_map(|it| it.started_at);
    let of_head = pull
        .reviews
        .iter()
        .filter(|it| it.commit.as_ref() == Some(&pull.head_sha) && !pull.has_carried_over(it));
    // An ordinary push adds a commit. So if there is only one, it came with the last force-push, or
    // when the pull request was opened.
    let last_force_push = ticket
        .events
        .iter()
        .rfind(|it| it.kind == EventKind::ForcePushed);
    let is_alone = pull.commits.iter().all(|it| it.sha == pull.head_sha);
    let by_being_alone = is_alone.then(|| last_force_push.map_or(ticket.created_at, |it| it.at));
    by_checks
        .chain(of_head.filter_map(|review| review.submitted_at))
        .chain(
            [by_sync, pull.head_force_pushed_at, by_being_alone]
                .into_iter()
                .flatten(),
        )
        .min()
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
    let written = Prose::of(&review.body).vote();
    let kind = match review.state {
        ReviewState::Dismissed => VoteKind::Withdrawal,
        ReviewState::ChangesRequested => VoteKind::Objection,
        ReviewState::Approved => VoteKind::Approval,
        _ => written.as_ref()?.kind,
    };
    let named = written.as_ref().and_then(|it| it.sha.as_ref());
    Some(Cast {
        author: &review.author,
        at: review.submitted_at?,
        kind,
        on: match named {
            None if kind == VoteKind::Approval && pull.has_carried_over(review) => {
                VotedCommit::CarriedOver
            }
            _ => on_named(named.or(review.commit.as_ref()), pull),
        },
    })
}

/// Every verdict, oldest first. The author's own and those of bots do not count.
pub(super) fn all(
    ticket: &Ticket,
    pull: &Pull,
    pushed_at: Timestamp,
    statuses: &Statuses,
) -> Vec<Vote> {
    let known_at = head_known_at(ticket, pull, statuses.snapshot);
    let counts = |author: &Author| {
        !author.is_bot() && author.login.is_some() && !author.same_person(&ticket.author)
    };
    let comments = ticket
        .comments
        .iter()
        .filter(|it| counts(&it.author) && it.is_a_persons_word());
    let in_comments = comments.filter_map(|comment| {
        let WrittenVote { kind, sha } = Prose::of(&comment.body).vote()?;
        let on = match sha {
            None if comment.created_at <= pushed_at => VotedCommit::Earlier,
            None if known_at.is_some_and(|at| at < comment.created_at) => VotedCommit::PresumedHead,
            None => VotedCommit::Unknown,
            sha => on_named(sha.as_ref(), pull),
        };
        Some(Cast {
            author: &comment.author,
            at: comment.created_at,
            kind,
            on,
        })
    });
    let reviews = pull.reviews.iter().filter(|it| counts(&it.author));
    let in_reviews = reviews.filter_map(|it| of_review(it, pull));
    let mut all: Vec<Cast> = in_comments.chain(in_reviews).collect();
    all.sort_by_key(|cast| cast.at);

    let vote = |cast: Cast| {
        let can_push = statuses.maintainers.can_push(cast.author);
        Vote {
            by: cast.author.name().to_owned(),
            kind: cast.kind,
            on: cast.on,
            at: cast.at,
            is_maintainers: can_push.unwrap_or(cast.author.is_insider()),
            is_known_to_push: can_push == Some(true),
            is_viewers: cast.author.is_viewer,
        }
    };
    all.into_iter().map(vote).collect()
}

/// Each person's latest verdict, oldest first.
pub(super) fn standing(all: &[Vote]) -> Vec<Vote> {
    let mut votes: Vec<Vote> = Vec::new();
    for vote in all {
        let has_approved = votes
            .iter()
            .any(|it| it.by == vote.by && it.kind == VoteKind::Approval);
        if vote.kind == VoteKind::Sympathy && has_approved {
            continue;
        }
        votes.retain(|earlier| earlier.by != vote.by);
        if vote.kind != VoteKind::Withdrawal {
            votes.push(vote.clone());
        }
    }
    votes
}
