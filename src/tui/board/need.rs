//! What the row of an issue or pull request needs from the operator. This decides the group that
//! the row is shown in.

use super::SubjectRow;
use crate::domain::item::{Item, Kind, Quota, Urgency};
use crate::domain::status::Attention;
use crate::domain::status::ChecksState;
use crate::domain::status::{PullState, PullStatus, Turn};

/// The groups of rows, in the order in which they are shown.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumCount,
)]
pub enum Need {
    #[strum(to_string = "Not read")]
    Notice,
    /// Each agent has a heading of its own.
    #[strum(to_string = "Proposed by")]
    Proposed,
    #[strum(to_string = "Addressed to you")]
    Addressed,
    #[strum(to_string = "Dependency updates")]
    Updates,
    /// Each issue has a heading of its own.
    #[strum(to_string = "Rivals for")]
    Rivals,
    #[strum(to_string = "New and unanswered")]
    Unanswered,
    Busy,
    #[strum(to_string = "Other news")]
    News,
    #[strum(to_string = "Awaiting you")]
    Awaited,
    #[strum(to_string = "Drafted by the model")]
    Drafted,
    #[strum(to_string = "Yours to move")]
    Movable,
    #[strum(to_string = "Your turn")]
    Turn,
    #[strum(to_string = "Needs a reviewer")]
    Reviewer,
    #[strum(to_string = "With reviewers")]
    OnReviewers,
    #[strum(to_string = "With the author")]
    OnAuthor,
    #[strum(to_string = "Approved, and waiting")]
    OnChecks,
    Abandoned,
    #[strum(to_string = "Safe to approve")]
    Batch,
    /// Each label has a heading of its own.
    #[strum(to_string = "Guessed label")]
    Label,
    Leads,
    #[strum(to_string = "From the old backlog")]
    OldBacklog,
    #[strum(to_string = "Thanks and chatter")]
    Chatter,
    #[strum(to_string = "Waiting on others")]
    Waiting,
    #[strum(to_string = "For later sittings")]
    HeldBack,
    #[default]
    #[strum(to_string = "Nothing to do")]
    Nothing,
    Closed,
}

impl Need {
    /// Rows of these groups that have nothing to decide are folded as waiting on others.
    pub const ON_OTHERS: [Self; 5] = [
        Self::Waiting,
        Self::OnReviewers,
        Self::OnAuthor,
        Self::OnChecks,
        Self::Abandoned,
    ];

    fn of_pull(status: &PullStatus) -> Self {
        match (status.state, status.turn()) {
            _ if status.call.is_some() => Self::Awaited,
            (PullState::Abandoned, _) => Self::Abandoned,
            (PullState::NeedsReviewer, _) if status.checks != ChecksState::Held => Self::Reviewer,
            (_, Turn::Reviewer) => Self::OnReviewers,
            (_, Turn::Author) => Self::OnAuthor,
            (_, Turn::Checks) => Self::OnChecks,
            _ => Self::Movable,
        }
    }

    /// Returns the row's group. It goes by what is recommended rather than by what is decided, so
    /// that deciding moves no row.
    pub(super) fn of(row: &SubjectRow) -> Self {
        let has_more = || row.entries.iter().any(|it| it.item.urgency > Urgency::None);
        let pull = row.pull_status().filter(|_| row.is_of_ticket());
        match row.unseen().map(|it| it.attention) {
            _ if row.proposer().is_some() => Self::Proposed,
            _ if pull.is_some_and(|it| it.update.is_some()) => Self::Updates,
            Some(Attention::Addressed) => Self::Addressed,
            _ if pull.is_some_and(|it| it.background.rivalry.is_some())
                && (row.unseen().is_some() || has_more()) =>
            {
                Self::Rivals
            }
            Some(Attention::NewAndUnanswered) => Self::Unanswered,
            Some(Attention::Busy) => Self::Busy,
            Some(Attention::Other) => Self::News,
            Some(Attention::Chatter) if !has_more() => Self::Chatter,
            Some(Attention::Chatter) | None => Self::without_news(row),
        }
    }

    fn without_news(row: &SubjectRow) -> Self {
        let items = || row.entries.iter().map(|entry| &entry.item);
        let live = || items().filter(|item| item.urgency > Urgency::None);
        let is_held_back =
            live().next().is_none() && items().any(|it| it.details.held_back && it.lead.is_none());
        if is_held_back {
            return Self::HeldBack;
        }
        if live().any(|it| it.reading.is_some() && it.must_be_shown() && !it.awaits_viewer()) {
            return Self::Drafted;
        }
        if let Some(status) = row.pull_status().filter(|_| row.is_of_ticket()) {
            return Self::of_pull(status);
        }
        let is_routine = |item: &Item| item.batch || item.is_label_guess();
        let is_in_quota = |item: &Item| item.candidate.is_some_and(|it| it.quota == Quota::Backlog);
        let turn = items()
            .find_map(Item::issue_status)
            .map(|it| it.state.turn());
        if items().any(|item| item.kind == Kind::Unread) {
            Self::Notice
        } else if live().any(|item| item.awaits_viewer() && !is_in_quota(item)) {
            Self::Awaited
        } else if live().any(|item| !is_routine(item) && !is_in_quota(item) && item.lead.is_none())
        {
            Self::Turn
        } else if live().any(|item| item.lead.is_some()) {
            Self::Leads
        } else if live().any(is_in_quota) {
            Self::OldBacklog
        } else if live().any(|item| !item.batch) {
            Self::Label
        } else if live().next().is_some() {
            Self::Batch
        } else if items().any(|item| item.kind == Kind::Closed) {
            Self::Closed
        } else if matches!(turn, Some(Turn::Reporter | Turn::Pull)) {
            Self::Waiting
        } else {
            Self::Nothing
        }
    }
}
