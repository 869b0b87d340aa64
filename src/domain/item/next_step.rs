//! The next step of an issue or a pull request, which its `status` item carries.

use serde::{Deserialize, Serialize};

/// Which step is pre-filled. It is saved with a decision, because a step can come due while its
/// subject stays as it was.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum NextStep {
    AskForFields,
    AskIfStillSo,
    NudgeReporter,
    RemoveNeedsInfo,
    CloseAsDuplicate,
    CloseAsFixed,
    CloseAsWithdrawn,
    CloseAsAnswered,
    CloseAsSilent,
    Defer,
    /// This step and the next are for issues and pull requests alike. Those that follow are for
    /// pull requests.
    CloseAsStale,
    RemoveStaleLabel,
    /// The pull request is superseded or abandoned.
    Close,
    Warn,
    AskForRebase,
    Rerun,
    Nudge,
    UpdateBranch,
    Retarget,
    Merge,
    JoinQueue,
    /// Approves and merges a small dependency update. It is the only merge that approving a group
    /// includes.
    ApproveAndMerge,
    ApproveRuns,
    RequestAgain,
    RequestReview,
    /// Only a reading gives this step and those that follow.
    Reply,
    AskForInformation,
    CloseAsObsolete,
    CloseAsOutOfScope,
    CloseAsTooVague,
    CloseAsUnwanted,
    Spam,
    Reopen,
    Label,
}

impl NextStep {
    /// A few words for a table cell, where the action alone would not tell one row from another.
    pub fn words(self) -> Option<&'static str> {
        Some(match self {
            Self::AskForFields | Self::AskForInformation => "ask for what is missing",
            Self::AskIfStillSo => "ask: still so?",
            Self::CloseAsFixed => "close: fixed",
            Self::CloseAsWithdrawn => "close: withdrawn",
            Self::CloseAsAnswered => "close: answered",
            Self::CloseAsSilent => "close: no answer",
            Self::CloseAsStale => "close: stale",
            Self::Warn => "warn of a close",
            Self::AskForRebase => "ask for a rebase",
            Self::JoinQueue => "join the merge queue",
            Self::ApproveAndMerge => "approve and merge",
            Self::Reply => "reply",
            Self::CloseAsObsolete => "close: obsolete",
            Self::CloseAsOutOfScope => "close: out of scope",
            Self::CloseAsTooVague => "close: too vague",
            Self::CloseAsUnwanted => "close: unwanted",
            _ => return None,
        })
    }

    /// Whether the rules derive it from GitHub's fields, git or a formula. A model's reading cannot
    /// take such a step back.
    pub fn rests_on_facts(self) -> bool {
        matches!(
            self,
            Self::RemoveNeedsInfo
                | Self::RemoveStaleLabel
                | Self::AskForRebase
                | Self::Rerun
                | Self::UpdateBranch
                | Self::Retarget
                | Self::ApproveRuns
        ) || self.merges()
    }

    pub fn merges(self) -> bool {
        matches!(self, Self::Merge | Self::JoinQueue | Self::ApproveAndMerge)
    }
}
