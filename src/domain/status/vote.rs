//! A reviewer's verdict, given by GitHub's buttons or in words such as `ACK 1a2b3c4` and `LGTM`.

use jiff::Timestamp;

pub use crate::prose::VoteKind;

/// One person's latest vote.
#[derive(Clone, Debug)]
pub struct Vote {
    pub by: String,
    pub kind: VoteKind,
    pub on: VotedCommit,
    pub at: Timestamp,
    /// The voter can push, or is a member whose access is not known.
    pub is_maintainers: bool,
    /// The voter is known to be able to push, from GitHub, a merge of theirs or `trust.users`.
    pub is_known_to_push: bool,
    pub is_viewers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum VotedCommit {
    #[strum(to_string = "this head")]
    Head,
    #[strum(to_string = "an earlier commit, which GitHub carried over to this head")]
    CarriedOver,
    /// A comment that names no commit, made when this head is known to have been there.
    #[strum(to_string = "this head (no commit is named)")]
    PresumedHead,
    /// A comment that names no commit, where nothing shows whether this head came before it.
    #[strum(to_string = "a commit that is not named")]
    Unknown,
    #[strum(to_string = "an earlier commit")]
    Earlier,
}

impl Vote {
    pub fn is_current(&self) -> bool {
        self.on != VotedCommit::Earlier
    }

    pub fn approves_head(&self) -> bool {
        let is_on_head = matches!(
            self.on,
            VotedCommit::Head | VotedCommit::CarriedOver | VotedCommit::PresumedHead
        );
        self.kind == VoteKind::Approval && is_on_head
    }

    pub fn is_stale_approval(&self) -> bool {
        self.kind == VoteKind::Approval && !self.approves_head()
    }
}

impl std::fmt::Display for Vote {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let role = if self.is_maintainers {
            "maintainer"
        } else {
            "no maintainer"
        };
        let day = self.at.strftime("%F");
        write!(
            f,
            "{} ({role}) {} {}, on {day}",
            self.by, self.kind, self.on
        )
    }
}
