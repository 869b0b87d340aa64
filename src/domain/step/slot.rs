//! The one thing in the world that a step sets.

use std::fmt;

use super::Step;
use crate::text::digest;

/// Steps with the same slot write the same thing. Names that GitHub compares without case are in
/// lower case.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    LabelDefinition(String),
    MilestoneDefinition(String),
    Label {
        number: u64,
        name: String,
    },
    Milestone(u64),
    Assignee {
        number: u64,
        login: String,
    },
    IssueType(u64),
    Body(u64),
    Title(u64),
    Lock(u64),
    /// Whether the comment with this node id is shown.
    Visibility(String),
    Comment(u64),
    /// A comment, issue or review that is known by its hidden marker.
    Marked(String),
    State(u64),
    Thread(String),
    ReviewRequest {
        number: u64,
        reviewer: String,
    },
    Draft(u64),
    Base(u64),
    AutoMerge(u64),
    WorkflowRun(u64),
    PullHead(u64),
    Head,
    Ref(String),
    Tracking(String),
    Branch(String),
    Worktree(String),
    Trash(String),
    File(String),
}

impl Slot {
    /// Describes the slot for the log, which must hold nothing that a person wrote. A name becomes
    /// a digest, which still tells slots apart.
    pub fn without_names(&self) -> String {
        let hidden = || digest([self.to_string()])[..8].to_owned();
        match self {
            Self::Milestone(_)
            | Self::IssueType(_)
            | Self::Body(_)
            | Self::Title(_)
            | Self::Lock(_)
            | Self::Visibility(_)
            | Self::Comment(_)
            | Self::State(_)
            | Self::Thread(_)
            | Self::PullHead(_)
            | Self::Base(_)
            | Self::Draft(_)
            | Self::AutoMerge(_)
            | Self::WorkflowRun(_)
            | Self::Head => self.to_string(),
            Self::Label { number, .. }
            | Self::Assignee { number, .. }
            | Self::ReviewRequest { number, .. } => {
                format!("{} of #{number}", hidden())
            }
            Self::LabelDefinition(_)
            | Self::MilestoneDefinition(_)
            | Self::Marked(_)
            | Self::Ref(_)
            | Self::Tracking(_)
            | Self::Branch(_)
            | Self::Trash(_)
            | Self::Worktree(_)
            | Self::File(_) => hidden(),
        }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::LabelDefinition(name) => write!(f, "label {name}"),
            Self::MilestoneDefinition(title) => write!(f, "milestone {title}"),
            Self::Label { number, name } => write!(f, "label {name} of #{number}"),
            Self::Milestone(number) => write!(f, "the milestone of #{number}"),
            Self::Assignee { number, login } => write!(f, "assignee {login} of #{number}"),
            Self::IssueType(number) => write!(f, "the type of #{number}"),
            Self::Body(number) => write!(f, "the body of #{number}"),
            Self::Title(number) => write!(f, "the title of #{number}"),
            Self::Lock(number) => write!(f, "the lock of #{number}"),
            Self::Visibility(id) => write!(f, "the visibility of comment {id}"),
            Self::Comment(id) => write!(f, "comment {id}"),
            Self::Marked(marker) => f.write_str(marker),
            Self::State(number) => write!(f, "the state of #{number}"),
            Self::Thread(id) => write!(f, "thread {id}"),
            Self::ReviewRequest { number, reviewer } => {
                write!(f, "the request to {reviewer} on #{number}")
            }
            Self::Base(number) => write!(f, "the base of #{number}"),
            Self::Draft(number) => write!(f, "whether #{number} is a draft"),
            Self::AutoMerge(number) => write!(f, "auto-merge of #{number}"),
            Self::WorkflowRun(id) => write!(f, "workflow run {id}"),
            Self::PullHead(number) => write!(f, "the head of #{number}"),
            Self::Head => f.write_str("the checked-out commit"),
            Self::Ref(name) => write!(f, "ref {name}"),
            Self::Tracking(branch) => write!(f, "the settings of branch {branch}"),
            Self::Branch(name) => write!(f, "branch {name}"),
            Self::Trash(_) => f.write_str("what is in the trash"),
            Self::Worktree(path) => write!(f, "worktree {path}"),
            Self::File(path) => write!(f, "file {path}"),
        }
    }
}

/// What a step puts in a slot that holds just one small value.
#[derive(Debug, PartialEq)]
pub enum SlotValue {
    Flag(bool),
    /// A name in lower case, or none.
    Name(Option<String>),
}

impl Step {
    pub fn slot(&self) -> Slot {
        match self {
            Self::LabelDefinition { label, .. } => Slot::LabelDefinition(label.name.to_lowercase()),
            Self::MilestoneDefinition { title, .. } => {
                Slot::MilestoneDefinition(title.to_lowercase())
            }
            Self::Label { number, name, .. } => Slot::Label {
                number: *number,
                name: name.to_lowercase(),
            },
            Self::Milestone { number, .. } => Slot::Milestone(*number),
            Self::Assignee { number, login, .. } => Slot::Assignee {
                number: *number,
                login: login.to_lowercase(),
            },
            Self::IssueType { number, .. } => Slot::IssueType(*number),
            Self::Body { number, .. } => Slot::Body(*number),
            Self::Title { number, .. } => Slot::Title(*number),
            Self::Lock { number, .. } => Slot::Lock(*number),
            Self::Hide { comment, .. } => Slot::Visibility(comment.clone()),
            Self::Edit { comment, .. } => Slot::Comment(*comment),
            Self::Post { post, .. } => Slot::Marked(post.marker.clone()),
            Self::Issue { issue, .. } => Slot::Marked(issue.marker.clone()),
            Self::Review { review } => Slot::Marked(review.marker.clone()),
            Self::State { number, .. } => Slot::State(*number),
            Self::Resolution { thread, .. } => Slot::Thread(thread.clone()),
            Self::Commit { commit } => Slot::Branch(commit.branch.clone()),
            Self::Pull { number, change } => change.slot(*number),
            Self::Push { number, .. } => Slot::PullHead(*number),
            Self::CommitFiles { .. } => Slot::Head,
            Self::Ref { name, .. } => Slot::Ref(name.clone()),
            Self::Tracking { branch, .. } => Slot::Tracking(branch.clone()),
            Self::Branch { name, .. } => Slot::Branch(name.clone()),
            Self::Worktree { path, .. } | Self::Prune { path, .. } => Slot::Worktree(path.clone()),
            Self::Destroy { key, .. } => Slot::Trash(key.clone()),
            Self::File { path, .. } => Slot::File(path.clone()),
        }
    }

    /// The value that the step sets, if two actions of one run contradict each other by setting
    /// different ones.
    ///
    /// Other steps cannot conflict in this way: edits of a text build on each other, each guarded
    /// by what it replaces, and actions that end a subject are compared as actions.
    pub fn contested_value(&self) -> Option<SlotValue> {
        match self {
            Self::Label { present, .. } | Self::Assignee { present, .. } => {
                Some(SlotValue::Flag(*present))
            }
            Self::Resolution { resolved: flag, .. }
            | Self::Lock { locked: flag, .. }
            | Self::Hide { hidden: flag, .. } => Some(SlotValue::Flag(*flag)),
            Self::Pull { change, .. } => change.contested_value(),
            Self::Title { to, .. } => Some(SlotValue::Name(Some(to.to_lowercase()))),
            Self::Milestone { to, .. } | Self::IssueType { to, .. } => {
                Some(SlotValue::Name(to.as_deref().map(str::to_lowercase)))
            }
            Self::LabelDefinition { .. }
            | Self::MilestoneDefinition { .. }
            | Self::Body { .. }
            | Self::Edit { .. }
            | Self::Post { .. }
            | Self::State { .. }
            | Self::Review { .. }
            | Self::Commit { .. }
            | Self::Push { .. }
            | Self::CommitFiles { .. }
            | Self::Issue { .. }
            | Self::Ref { .. }
            | Self::Tracking { .. }
            | Self::Branch { .. }
            | Self::Worktree { .. }
            | Self::Destroy { .. }
            | Self::Prune { .. }
            | Self::File { .. } => None,
        }
    }
}
