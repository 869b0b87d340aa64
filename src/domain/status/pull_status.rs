//! Where an open pull request stands, and whose move it is.

use jiff::Timestamp;
use serde::Serialize;

use super::{Background, DependencyUpdate, Hindrance, Remark, Turn, Vote, Warning};

#[derive(Clone, Debug)]
pub struct PullStatus {
    pub state: PullState,
    /// The state that it would have, were it not abandoned.
    pub state_if_alive: PullState,
    /// When the current turn began, as near as can be told.
    pub turn_since: Timestamp,
    /// When a person last did something.
    pub active_at: Timestamp,
    /// The move is its author's, it is not exempt, and it has been idle past its limit.
    pub is_stale: bool,
    /// A maintainer's last word, since the last push, if it promises a review or a merge.
    pub promise: Option<Remark>,
    /// The earliest time at which the head can have been pushed. GitHub does not give the exact
    /// time.
    pub pushed_at: Timestamp,
    pub checks: ChecksState,
    pub conflicts: Option<bool>,
    /// The reviewers' votes, oldest first.
    pub votes: Vec<Vote>,
    /// What reviewers have said that the author has not yet dealt with, oldest first.
    pub feedback: Vec<Remark>,
    /// The last remark of `to_read`. Without an approval, it can be a reviewer's longer remark that
    /// asks for nothing outright.
    pub reservation: Option<Remark>,
    /// What people wrote that is more than plain agreement, and must be read before a merge. Oldest
    /// first.
    pub to_read: Vec<Remark>,
    /// A `/hold` that has not been cancelled.
    pub hold: Option<Remark>,
    /// People and teams who were asked for a review, or have begun one.
    pub looking: Vec<String>,
    pub hindrances: Vec<Hindrance>,
    /// The labels that stand for what could not be read, or that hold it back.
    pub labels: TellingLabels,
    pub base: BaseFate,
    /// The issues that it says it fixes.
    pub fixes: Vec<u64>,
    /// What a maintainer wants to know before giving time to it.
    pub background: Background,
    /// The dependency update, if the pull request is by Dependabot or Renovate.
    pub update: Option<DependencyUpdate>,
    /// The notice of a close that nobody has answered.
    pub warning: Option<Warning>,
    /// Why the next move is the operator's own, or `None` if it is not.
    pub call: Option<CallOnViewer>,
}

/// Whether a merge into a pull request's base would lead anywhere.
#[derive(Clone, Debug, PartialEq)]
pub enum BaseFate {
    /// The base is the default branch, or another long-lived one.
    Alive,
    /// The base is the branch of an open pull request.
    Open { parent: u64 },
    /// The base is the branch of a merged pull request, so further commits on it go nowhere.
    Merged { parent: u64, into: String },
    /// The base is the branch of a pull request that was closed unmerged.
    Closed { parent: u64 },
    /// The base has not been looked up.
    Unknown,
}

impl BaseFate {
    /// Why a merge should wait, as a clause.
    pub fn obstacle(&self) -> Option<String> {
        Some(match self {
            Self::Alive => return None,
            Self::Open { parent } => format!("it is stacked on #{parent}"),
            Self::Merged { parent, .. } => {
                format!("its base is the branch of #{parent}, which is already merged")
            }
            Self::Closed { parent } => {
                format!("its base is the branch of #{parent}, which was closed unmerged")
            }
            Self::Unknown => "it is not known whether its base is still in use".to_owned(),
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct TellingLabels {
    pub conflict: Option<String>,
    pub failure: Option<String>,
    pub hold: Option<String>,
}

/// The state of an open pull request. The first variant that applies is used.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    strum::EnumIter,
    strum::EnumMessage,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum PullState {
    /// It changes at most 20 files, and its base has each of them exactly. A close is pre-filled.
    Superseded,
    /// Its author has been silent on their turn for `pulls.abandon_days`. A warning is pre-filled,
    /// and later a close with your up-for-grabs label.
    Abandoned,
    /// It is in the merge queue.
    Queued,
    /// It is a draft, or has a title such as `WIP:`.
    Draft,
    /// It conflicts with its base. After 14 silent days a request to rebase is pre-filled, unless a
    /// comment or label has made one.
    Conflicting,
    /// A check failed. If the base failed it too, updating the branch is pre-filled once the base
    /// passes.
    Failing,
    /// An objection, question, thread or waiting-on-author label came after the author last acted.
    /// After `tidy.pr_stale_days` a nudge is pre-filled.
    ChangesRequested,
    /// A maintainer approved this head, and nothing is in the way. A merge is pre-filled, or first
    /// an update or a new base if it needs one.
    Ready,
    /// It is approved, but checks are running, or a rule or a hold blocks it. The turn is that of
    /// whoever can satisfy the rule.
    Approved,
    /// A push or an answer came after a verdict. A new request to those reviewers is pre-filled.
    NeedsRereview,
    /// Someone was requested, assigned or mentioned, or has begun. After 14 silent days one more
    /// reviewer is pre-filled.
    InReview,
    /// Nobody is looking. A request to the best suggested reviewer is pre-filled.
    NeedsReviewer,
}

impl PullState {
    pub fn turn(self) -> Turn {
        match self {
            Self::Superseded | Self::Abandoned | Self::Ready | Self::NeedsReviewer => {
                Turn::Maintainer
            }
            Self::Draft | Self::Conflicting | Self::Failing | Self::ChangesRequested => {
                Turn::Author
            }
            Self::Approved | Self::Queued => Turn::Checks,
            Self::NeedsRereview | Self::InReview => Turn::Reviewer,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ChecksState {
    Passing,
    Failing,
    Pending,
    /// Runs await a maintainer's approval.
    Held,
    None,
    Unknown,
}

/// Why a pull request awaits the operator.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum CallOnViewer {
    #[strum(to_string = "your review is requested")]
    Requested,
    #[strum(to_string = "pushed since your review")]
    PushedSinceReview,
    #[strum(to_string = "your review was answered")]
    Answered,
    #[strum(to_string = "assigned to you")]
    Assigned,
    #[strum(to_string = "you were asked")]
    Asked,
    #[strum(to_string = "you promised")]
    Promised,
    #[strum(to_string = "waits for your look")]
    Looking,
    #[strum(to_string = "yours, as sole maintainer")]
    SoleMaintainer,
    #[strum(to_string = "your own")]
    OwnWork,
}

impl PullStatus {
    /// Whether the author has to move next. Only then may the pull request be called stale, or
    /// closed for silence.
    pub fn is_authors_move(&self) -> bool {
        self.state_if_alive.turn() == Turn::Author && self.promise.is_none()
    }

    /// Who has to move next. A maintainer's promise makes it the maintainer's turn, whatever the
    /// state. So do held runs, unless the author has work to do.
    pub fn turn(&self) -> Turn {
        let usual = self.state.turn();
        match self.state {
            _ if self.promise.is_some() => Turn::Maintainer,
            PullState::Queued => usual,
            _ if self.checks == ChecksState::Held && usual != Turn::Author => Turn::Maintainer,
            PullState::Approved => self
                .hindrances
                .iter()
                .find_map(Hindrance::turn)
                .unwrap_or(usual),
            _ => usual,
        }
    }

    /// Whether a `/hold` command or a label holds the pull request back.
    pub fn is_held(&self) -> bool {
        self.hold.is_some() || self.labels.hold.is_some()
    }

    /// All that stands in the way of a merge, whichever of it decides the state.
    pub fn blockers(&self) -> Vec<String> {
        let mut all = Vec::from_iter(self.hindrances.iter().map(ToString::to_string));
        let by_label = self
            .labels
            .failure
            .iter()
            .filter(|_| self.checks == ChecksState::Failing);
        all.extend(
            by_label
                .chain(&self.labels.hold)
                .map(|label| format!("it is labelled {label}")),
        );
        all.extend(
            self.hold
                .iter()
                .map(|it| format!("it is held by {}", it.evidence.text)),
        );
        if self.base != BaseFate::Unknown {
            all.extend(self.base.obstacle());
        }
        if let Some(first) = self.feedback.first() {
            let remarks = crate::text::count(self.feedback.len(), "remark");
            all.push(format!(
                "{remarks} unanswered since {}",
                first.at.strftime("%F")
            ));
        }
        all
    }

    pub fn approvals(&self) -> impl Iterator<Item = &Vote> {
        self.votes.iter().filter(|vote| vote.approves_head())
    }

    pub fn stale_approvals(&self) -> impl Iterator<Item = &Vote> {
        self.votes.iter().filter(|vote| vote.is_stale_approval())
    }
}
