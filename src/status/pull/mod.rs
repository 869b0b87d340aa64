//! Where a pull request stands, and whose move it is.

mod background;
mod dissent;
mod talk;
#[cfg(test)]
pub mod tests;
mod votes;

use jiff::Timestamp;

use super::idleness::is_past_limit;
use super::{Statuses, statements};
use crate::domain::markers;
use crate::domain::snapshot::Snapshot;
use crate::domain::status::{
    BaseFate, CallOnViewer, ChecksState, Hindrance, PullState, PullStatus, TellingLabels, Turn,
    Vote, VoteKind, Warning,
};
use crate::domain::ticket::MergeGate;
use crate::domain::ticket::{Check, CheckOutcome, EventKind, Pull, ReviewDecision, Ticket};
use crate::prose::Prose;
use crate::prose::names::{LabelMeaning, is_title_of_a_draft};
pub(super) use background::PullIndex;
pub use background::update_bot;
use talk::PullTalk;

pub(super) fn status(ticket: &Ticket, pull: &Pull, statuses: &Statuses) -> PullStatus {
    let snapshot = statuses.snapshot;
    let pushed_at = votes::pushed_at(ticket, pull);
    let all_votes = votes::all(ticket, pull, pushed_at, statuses);
    let votes = votes::standing(&all_votes);
    let talk = PullTalk::of(ticket, pull, &votes, pushed_at, statuses);
    let (feedback, looking, acted_at) = (talk.feedback(), talk.looking(), talk.acted_at());
    let is_approval = |vote: &&Vote| vote.approves_head() && vote.is_maintainers;
    let first_approved_at = all_votes.iter().find(is_approval).map(|it| it.at);
    let to_read = talk.to_read_before_merging(first_approved_at);
    let reservation = match first_approved_at {
        Some(_) => to_read.last().cloned(),
        None => talk.last_reservation(acted_at),
    };
    let (hold, promise) = (talk.hold(), talk.promise());
    let labels = telling_labels(ticket);
    let by_git = pull
        .heads_key()
        .and_then(|key| snapshot.trial_merges.get(&key).copied());
    let conflicts = pull
        .conflicts
        .or(by_git)
        .or(labels.conflict.as_ref().map(|_| true));
    let active_at = ticket.last_activity().at;
    let parent = statuses.own_heads.get(pull.base.as_str());
    let base = match parent.filter(|_| snapshot.default_branch() != Some(&pull.base)) {
        Some(&parent) => BaseFate::Open { parent },
        None => super::landing::fate_of_base(pull, snapshot),
    };
    let known = statuses.fixed_by.get(&ticket.number).cloned();
    let fixes = known.unwrap_or_else(|| statements::issues_fixed_by(ticket, snapshot));
    let pull_index = statuses
        .pull_index
        .get_or_init(|| PullIndex::of(snapshot, statuses.open_fixes.clone().into_iter()));
    let mut status = PullStatus {
        background: pull_index.background(ticket, pull, &fixes, statuses),
        update: pull_index.update(ticket, pull, snapshot),
        state: PullState::NeedsReviewer,
        state_if_alive: PullState::NeedsReviewer,
        turn_since: acted_at,
        active_at,
        is_stale: false,
        pushed_at,
        checks: checks(pull, &labels),
        conflicts,
        votes,
        feedback,
        reservation,
        looking,
        hindrances: hindrances(pull, conflicts),
        labels,
        base,
        to_read,
        hold,
        promise,
        fixes,
        warning: warning(ticket, active_at, snapshot),
        call: None,
    };
    status.state_if_alive = state_if_alive(ticket, pull, &status, snapshot);
    let terms = snapshot.settings.stale_terms(ticket);
    status.is_stale = status.is_authors_move()
        && terms.exemption.is_none()
        && is_past_limit(active_at, terms.limit_days, snapshot);
    status.state = if is_abandoned(ticket, &status, snapshot) {
        PullState::Abandoned
    } else {
        status.state_if_alive
    };
    status.turn_since = turn_since(ticket, &status, acted_at);
    status.call = call_on_viewer(ticket, pull, &status, snapshot)
        .or_else(|| informal_call(ticket, &status, acted_at, statuses));
    status
}

fn telling_labels(ticket: &Ticket) -> TellingLabels {
    let find = |meaning: LabelMeaning| ticket.labels.iter().find(|it| meaning.fits(it)).cloned();
    TellingLabels {
        conflict: find(LabelMeaning::Conflict),
        failure: find(LabelMeaning::FailingChecks),
        hold: find(LabelMeaning::Hold),
    }
}

fn checks(pull: &Pull, labels: &TellingLabels) -> ChecksState {
    match pull.checks.as_deref() {
        Some(all) if all.iter().any(Check::has_failed) => ChecksState::Failing,
        _ if !pull.held_runs().is_empty() => ChecksState::Held,
        None | Some([]) if labels.failure.is_some() => ChecksState::Failing,
        None if pull.gate == MergeGate::Open => ChecksState::Passing,
        None => ChecksState::Unknown,
        Some([]) => ChecksState::None,
        Some(all) if all.iter().all(|it| it.outcome == CheckOutcome::Passed) => {
            ChecksState::Passing
        }
        // A cancelled check has no result yet, good or bad.
        Some(_) => ChecksState::Pending,
    }
}

/// Returns what blocks the merge. Where GitHub does not know of conflicts yet, git or a label
/// decides.
fn hindrances(pull: &Pull, conflicts: Option<bool>) -> Vec<Hindrance> {
    let known = pull
        .hindrances()
        .into_iter()
        .filter_map(|it| match (it, conflicts) {
            (Hindrance::ConflictsUnknown, Some(true)) => {
                Some(Hindrance::Conflicts(pull.base.clone()))
            }
            (Hindrance::ConflictsUnknown, Some(false)) => None,
            (other, _) => Some(other),
        });
    known.collect()
}

fn state_if_alive(
    ticket: &Ticket,
    pull: &Pull,
    status: &PullStatus,
    snapshot: &Snapshot,
) -> PullState {
    let has_objection = status
        .votes
        .iter()
        .any(|vote| vote.kind == VoteKind::Objection);
    let is_approved = matches!(pull.decision, None | Some(ReviewDecision::Approved))
        && status.approvals().any(|vote| vote.is_maintainers)
        && !has_objection;
    // Bringing the branch up to date is a maintainer's move, as the merge is.
    let is_unhindered = status
        .hindrances
        .iter()
        .all(|it| matches!(it, Hindrance::Behind(_)))
        && !status.is_held();
    if pull
        .heads_key()
        .is_some_and(|key| snapshot.superseded.get(&key) == Some(&true))
    {
        PullState::Superseded
    } else if pull.is_queued {
        PullState::Queued
    } else if pull.draft || is_title_of_a_draft(&ticket.title) {
        PullState::Draft
    } else if status.conflicts == Some(true) {
        PullState::Conflicting
    } else if status.checks == ChecksState::Failing {
        PullState::Failing
    } else if !status.feedback.is_empty() {
        PullState::ChangesRequested
    } else if is_approved && is_unhindered {
        PullState::Ready
    } else if is_approved {
        PullState::Approved
    } else if has_objection || status.stale_approvals().next().is_some() {
        PullState::NeedsRereview
    } else if !status.looking.is_empty() || pull.awaits_viewer || has_unnamed_reviewer(ticket) {
        PullState::InReview
    } else {
        PullState::NeedsReviewer
    }
}

/// Whether a review was requested from a team whose name this token may not read.
fn has_unnamed_reviewer(ticket: &Ticket) -> bool {
    ticket
        .gaps
        .iter()
        .any(|gap| gap.field == "reviewRequests.requestedReviewer")
}

fn is_abandoned(ticket: &Ticket, status: &PullStatus, snapshot: &Snapshot) -> bool {
    status.is_authors_move()
        && snapshot.days_since(status.active_at) >= snapshot.settings.pulls.abandon_days.into()
        && !ticket.is_marked(LabelMeaning::StaysOpen)
        && snapshot.settings.stale_terms(ticket).exemption.is_none()
}

/// Finds tidewatch's warning that the pull request will be closed. A plain nudge has the same
/// marker, and does not count.
fn warning(ticket: &Ticket, active_at: Timestamp, snapshot: &Snapshot) -> Option<Warning> {
    let comment = ticket
        .comments
        .iter()
        .rfind(|it| it.by_product() && it.carries(markers::NUDGE) && it.created_at >= active_at)?;
    let silent_days = comment.created_at.duration_since(active_at).as_hours() / 24;
    let is_warning = silent_days >= snapshot.settings.pulls.abandon_days.into()
        || Prose::of(&comment.body).announces_a_close();
    is_warning.then(|| Warning {
        at: comment.created_at,
        url: Some(ticket.url_of(comment)),
        is_from_maintainer: true,
    })
}

fn turn_since(ticket: &Ticket, status: &PullStatus, acted_at: Timestamp) -> Timestamp {
    let requests = ticket
        .events
        .iter()
        .filter(|it| matches!(it.kind, EventKind::ReviewRequested(_)));
    let began = match status.state {
        PullState::Abandoned => Some(status.active_at),
        PullState::ChangesRequested => status.feedback.first().map(|it| it.at),
        PullState::Ready | PullState::Approved => status.approvals().map(|it| it.at).max(),
        PullState::InReview => requests.map(|it| it.at).find(|at| *at > acted_at),
        _ => None,
    };
    began.unwrap_or(acted_at)
}

fn call_on_viewer(
    ticket: &Ticket,
    pull: &Pull,
    status: &PullStatus,
    snapshot: &Snapshot,
) -> Option<CallOnViewer> {
    if ticket.author.is_viewer {
        return (status.is_authors_move() && status.state != PullState::Draft)
            .then_some(CallOnViewer::OwnWork);
    }
    if pull.awaits_viewer
        && !pull.draft
        && !matches!(status.state, PullState::Abandoned | PullState::Queued)
    {
        return Some(CallOnViewer::Requested);
    }
    if status.state.turn() != Turn::Reviewer {
        return None;
    }
    let own_vote = status
        .votes
        .iter()
        .find(|it| it.is_viewers && it.kind != VoteKind::Sympathy);
    let own_review = pull
        .reviews
        .iter()
        .rfind(|it| it.author.is_viewer && it.says_something());
    let is_viewer = |login: &String| {
        snapshot
            .repository
            .as_ref()
            .is_some_and(|it| it.is_viewer(login))
    };
    match (own_vote, own_review) {
        (Some(vote), _) if vote.approves_head() => None,
        (Some(vote), _) if vote.is_current() => Some(CallOnViewer::Answered),
        (_, Some(review)) if review.commit.as_ref() == Some(&pull.head_sha) => None,
        (Some(_), _) | (_, Some(_)) => Some(CallOnViewer::PushedSinceReview),
        (None, None) => ticket
            .assignees
            .iter()
            .any(is_viewer)
            .then_some(CallOnViewer::Assigned),
    }
}

/// Returns why it is the operator's move even though no review was requested from them.
fn informal_call(
    ticket: &Ticket,
    status: &PullStatus,
    acted_at: Timestamp,
    statuses: &Statuses,
) -> Option<CallOnViewer> {
    let repository = statuses.snapshot.repository.as_ref()?;
    let spoke_at = ticket.viewer_spoke_at();
    let mut since = ticket
        .comments
        .iter()
        .filter(|it| it.is_a_persons_word() && Some(it.created_at) > spoke_at);
    let asks_viewer =
        |prose: Prose| prose.mention_of(&repository.viewer).is_some() && prose.expects_an_answer();
    if since.any(|it| asks_viewer(Prose::of(&it.body))) {
        return Some(CallOnViewer::Asked);
    }
    if let Some(promise) = &status.promise {
        return repository
            .is_viewer(&promise.by)
            .then_some(CallOnViewer::Promised);
    }
    let is_with_reviewers = status.turn() == Turn::Reviewer && !ticket.author.is_viewer;
    let is_looking = status.looking.iter().any(|it| repository.is_viewer(it));
    if is_with_reviewers && is_looking && spoke_at < Some(acted_at) {
        return Some(CallOnViewer::Looking);
    }
    let is_asked_of_others = ticket
        .pull
        .as_ref()
        .is_some_and(|it| !it.requested.is_empty());
    let is_ours = status.turn() == Turn::Maintainer || (is_with_reviewers && !is_asked_of_others);
    (is_ours && status.state != PullState::Abandoned && statuses.maintainers.is_viewer_alone())
        .then_some(CallOnViewer::SoleMaintainer)
}
