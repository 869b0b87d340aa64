//! Where an open issue stands, and whose turn it is.

use arcstr::ArcStr;
use jiff::Timestamp;
use serde::Serialize;

use crate::domain::item::Evidence;

#[derive(Clone, Debug)]
pub struct IssueStatus {
    pub state: IssueState,
    /// When a person last did or said something, the operator included.
    pub active_at: Timestamp,
    pub awaits_viewer: bool,
    /// The state is `needs-reply` because a maintainer has promised something.
    pub is_promised: bool,
    /// A maintainer filed it, moved it here or confirmed it, so it does not rest on its reporter.
    /// It is worked out only for an issue that is waiting or quiet.
    pub is_vouched_for: bool,
    /// The issue has been idle for longer than its limit.
    pub is_old: bool,
    /// The open pull requests that say they fix it.
    pub pulls: Box<[u64]>,
    /// A fix that is merged into a branch which has not reached the default one.
    pub unlanded_fix: Option<Box<SaidFixed>>,
    /// What the reporter was last asked for, answered or not.
    pub question: Option<Box<Remark>>,
    /// The latest warning, answered or not.
    pub warning: Option<Box<Warning>>,
    pub needs_info_label: Option<Box<str>>,
    pub stale_label: Option<Box<str>>,
    /// Why it never goes stale.
    pub never_stale: Option<Box<str>>,
    /// A maintainer's statement that the issue repeats another one.
    pub duplicate_of: Option<Box<Statement>>,
}

/// The state of an open issue. The first variant that applies is used.
#[derive(Clone, Debug, strum::EnumDiscriminants)]
#[strum_discriminants(
    name(IssueStateName),
    derive(
        Serialize,
        strum::Display,
        strum::EnumIter,
        strum::EnumMessage,
        strum::IntoStaticStr,
        strum::VariantNames
    ),
    serde(rename_all = "kebab-case"),
    strum(serialize_all = "kebab-case")
)]
pub enum IssueState {
    /// A pull request that says it fixes the issue has reached the default branch, or a maintainer
    /// plainly says so. A close is pre-filled, unless the discussion went on.
    Fixed(Box<SaidFixed>),
    /// The reporter's last word is that it is solved or can be closed. A close is pre-filled.
    Withdrawn(Box<Remark>),
    /// A fix is open, or was merged into a branch that has not landed.
    FixOpen,
    /// No maintainer has answered an outsider, you were asked, or a maintainer's last word is a
    /// promise. If the form was left empty, a request to fill it in is pre-filled.
    NeedsReply(Option<Box<Remark>>),
    /// The reporter, or anyone after a warning, has replied or edited. Removing the needs-info and
    /// stale labels is pre-filled.
    Answered(Box<Remark>),
    /// A maintainer or a stale bot gave notice, and nobody answered. After 14 days a close is
    /// pre-filled.
    Warned,
    /// It has a needs-info label, or a maintainer's question to the reporter. After 30 days one
    /// nudge is pre-filled, which is a warning only with the label.
    Waiting,
    /// It has been idle past the limit. A labelled bug gets a warning that asks whether it still
    /// happens, and an answered question gets a close.
    Quiet,
    /// None of these holds.
    Active,
}

/// Who has to move next.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    serde::Deserialize,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Turn {
    Maintainer,
    Pull,
    Reporter,
    Nobody,
    Author,
    Reviewer,
    Checks,
}

impl IssueState {
    pub fn name(&self) -> IssueStateName {
        self.into()
    }

    pub fn turn(&self) -> Turn {
        match self {
            Self::Fixed(_) | Self::Withdrawn(_) | Self::NeedsReply(_) | Self::Answered(_) => {
                Turn::Maintainer
            }
            Self::FixOpen => Turn::Pull,
            Self::Warned | Self::Waiting => Turn::Reporter,
            Self::Quiet | Self::Active => Turn::Nobody,
        }
    }
}

/// Something that someone said or did.
#[derive(Clone, Debug)]
pub struct Remark {
    pub by: String,
    pub at: Timestamp,
    pub evidence: Evidence,
}

/// Someone's explicit statement that ties an issue to another.
#[derive(Clone, Debug)]
pub struct Statement {
    pub number: u64,
    pub remark: Remark,
}

#[derive(Clone, Debug)]
pub struct SaidFixed {
    pub place: FixPlace,
    /// The branch that it was merged into, while that has not reached the default one.
    pub waits_on: Option<String>,
    pub remark: Remark,
    /// A later remark that the issue is not fixed.
    pub objection: Option<Remark>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FixPlace {
    Pull(u64),
    /// A version, a commit or a branch, as it was written.
    Named(String),
}

/// Notice that an issue or pull request will be closed if it stays silent.
#[derive(Clone, Debug)]
pub struct Warning {
    pub at: Timestamp,
    /// The URL of the warning's comment. A warning that is only a label has none.
    pub url: Option<ArcStr>,
    /// A person or tidewatch gave it, and not a bot.
    pub is_from_maintainer: bool,
}

impl Warning {
    /// Names the warning in words that follow "since" in a closing comment.
    pub fn cited(&self) -> String {
        let day = self.at.strftime("%F");
        match &self.url {
            Some(url) => format!("[the reminder of {day}]({url})"),
            None => format!("it was marked stale on {day}"),
        }
    }
}
