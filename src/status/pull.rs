//! What holds a pull request up, and what the operator has to do with it.

use crate::model::{
    CheckOutcome, Checks, Evidence, Pull, PullStatus, Snapshot, Ticket, ViewersPart,
};

pub(super) fn status(ticket: &Ticket, pull: &Pull, snapshot: &Snapshot) -> PullStatus {
    PullStatus {
        checks: checks(pull),
        changes_requested: pull.changes_requested,
        is_superseded: pull
            .heads_key()
            .is_some_and(|key| snapshot.superseded.get(&key) == Some(&true)),
        is_open_for_review: !pull.draft && pull.threads.iter().all(|thread| thread.resolved),
        viewer: viewers_part(ticket, pull, snapshot),
    }
}

fn checks(pull: &Pull) -> Checks {
    let Some(all) = &pull.checks else {
        return Checks::Unknown;
    };
    let with_outcome = |outcome| -> Vec<Evidence> {
        all.iter()
            .filter(|check| check.outcome == outcome)
            .map(|check| Evidence {
                text: format!("Check {}", check.name),
                url: check.url.clone(),
            })
            .collect()
    };
    let failed = with_outcome(CheckOutcome::Failed);
    let mut pending = with_outcome(CheckOutcome::Pending);
    // One that was cancelled has no result yet, good or bad.
    for mut cancelled in with_outcome(CheckOutcome::Cancelled) {
        cancelled.text += " was cancelled";
        pending.push(cancelled);
    }
    if !failed.is_empty() {
        Checks::Failing(failed)
    } else if !pending.is_empty() {
        Checks::Pending(pending)
    } else {
        Checks::Passing
    }
}

fn viewers_part(ticket: &Ticket, pull: &Pull, snapshot: &Snapshot) -> ViewersPart {
    if ticket.author.is_viewer {
        return ViewersPart::Author;
    }
    if pull.awaits_viewer {
        return ViewersPart::AskedToReview;
    }
    let own_reviews = pull
        .reviews
        .iter()
        .filter(|review| review.author.is_viewer && review.says_something());
    let reviewed_at = own_reviews.filter_map(|review| review.submitted_at).max();
    let pushed_at = pull.commits.last().map(|commit| commit.committed_at);
    let is_viewer = |login: &String| {
        snapshot
            .repository
            .as_ref()
            .is_some_and(|repository| repository.is_viewer(login))
    };
    match reviewed_at {
        Some(_) if pushed_at > reviewed_at => ViewersPart::PushedSinceReview,
        Some(_) => ViewersPart::Reviewed,
        None if ticket.assignees.iter().any(is_viewer) => ViewersPart::Assigned,
        None => ViewersPart::NoneYet,
    }
}
