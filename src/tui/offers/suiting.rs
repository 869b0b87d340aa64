//! Ranks the picker's offers by how well they suit an issue or pull request in its current state.
//! An offer that posts a text without showing it is never ranked first.

use super::{NextPicker, Offer, Pick};
use crate::domain::action::{Action, ActionKind};
use crate::domain::item::{Choice, Item, Kind};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::{BaseFate, IssueState, PullState, PullStatus};
use crate::domain::ticket::Ticket;
use crate::learn::Family;
use crate::prose::names::is_title_of_a_fault;
use crate::prose::{Prose, Topic};

const DEFAULT_RANK: u8 = 3;

/// Whether a saved reply suits the issue, judged by the topic of the reply's name and text.
fn reply_fits(offer: &Offer, body: &str, issue: &Ticket) -> bool {
    let family = issue
        .issue_type
        .iter()
        .chain(&issue.labels)
        .find_map(|name| Family::of_label(name));
    let topic = match family {
        Some(Family::Bug) => Topic::Reproduction,
        Some(Family::Question) => Topic::Support,
        Some(Family::Feature) => Topic::Proposals,
        None if is_title_of_a_fault(&issue.title) => Topic::Reproduction,
        None if issue.title.ends_with('?') => Topic::Support,
        _ => return false,
    };
    [&offer.text, body]
        .iter()
        .any(|it| Prose::of(it).touches_on(topic))
}

/// Ranks an offer on a pull request. A merge ranks first only if it would have been pre-filled,
/// were it not for comments that must be read before it.
fn rank_on_pull(offer: &Offer, status: &PullStatus) -> u8 {
    let kind = match &offer.pick {
        Pick::Ask(NextPicker::Reviewer) => ActionKind::RequestReview,
        Pick::Compose(action) | Pick::Decide(Choice::Approve { action }) => action.kind(),
        _ => return DEFAULT_RANK,
    };
    let awaits_reading = !status.to_read.is_empty() && status.base == BaseFate::Alive;
    match (status.state, kind) {
        (PullState::Ready, ActionKind::Merge) if awaits_reading => 0,
        (
            PullState::NeedsReviewer | PullState::NeedsRereview | PullState::InReview,
            ActionKind::RequestReview,
        )
        | (PullState::Abandoned | PullState::Superseded, ActionKind::Close) => 0,
        (_, ActionKind::Comment) => 1,
        (PullState::Ready, ActionKind::Merge | ActionKind::UpdateBranch)
        | (PullState::Approved, ActionKind::AutoMerge)
        | (PullState::Draft, ActionKind::Ready)
        | (_, ActionKind::Rerun | ActionKind::ApproveRuns) => 2,
        _ => DEFAULT_RANK,
    }
}

/// Returns the offer's rank. The lowest comes first, and offers of equal rank keep their order.
pub fn rank(offer: &Offer, item: &Item, snapshot: &Snapshot) -> u8 {
    let Some(issue) = snapshot.ticket_of(&item.subject.target) else {
        return DEFAULT_RANK;
    };
    let is_comment = matches!(offer.pick, Pick::Compose(Action::Comment { .. }));
    if matches!(item.kind, Kind::AfterClose | Kind::Closed) {
        return match &offer.pick {
            _ if is_comment => 0,
            Pick::Compose(Action::Reopen { .. })
            | Pick::Decide(Choice::Approve {
                action: Action::Reopen { .. },
            }) => 1,
            Pick::Ask(NextPicker::Comment | NextPicker::LockReason) => 2,
            _ => DEFAULT_RANK,
        };
    }
    if let Some(status) = item.pull_status() {
        return rank_on_pull(offer, status);
    }
    match (item.issue_status().map(|it| &it.state), &offer.pick) {
        (Some(IssueState::NeedsReply(None)), Pick::SavedReply(Action::Comment { body, .. }))
            if reply_fits(offer, body, issue) =>
        {
            0
        }
        (Some(IssueState::NeedsReply(_) | IssueState::Answered(_) | IssueState::Waiting), _)
            if is_comment =>
        {
            1
        }
        (Some(IssueState::NeedsReply(_) | IssueState::Active), Pick::Ask(NextPicker::Labels)) => 2,
        (Some(IssueState::Quiet), Pick::Compose(Action::Defer(_))) => 0,
        (
            Some(
                IssueState::Quiet
                | IssueState::Warned
                | IssueState::Fixed(_)
                | IssueState::Withdrawn(_),
            ),
            Pick::Compose(Action::Close { .. }),
        ) => 1,
        _ => DEFAULT_RANK,
    }
}
