//! What the operator means to do to a subject.

use serde::{Deserialize, Serialize};

use super::{
    Class, CloseReason, PathPattern, Replacement, RequestKind, ReviewComment, Route, Target,
    Verdict, is_planning_file, same_login, same_name,
};
use crate::text::regex;

#[derive(
    Clone, Debug, PartialEq, Serialize, Deserialize, strum::EnumDiscriminants, schemars::JsonSchema,
)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
#[strum_discriminants(
    name(ActionKind),
    derive(strum::Display, strum::EnumIter, strum::IntoStaticStr),
    strum(serialize_all = "kebab-case")
)]
pub enum Action {
    Keep,
    Route {
        path: Route,
        /// Replaces the rules' wording in the classification comment.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rationale: Option<String>,
    },
    RequestTriage,
    Label {
        #[serde(default)]
        add: Vec<String>,
        #[serde(default)]
        remove: Vec<String>,
    },
    SetType {
        name: String,
    },
    Assign {
        #[serde(default)]
        add: Vec<String>,
        #[serde(default)]
        remove: Vec<String>,
    },
    /// With no title, takes it off its milestone.
    Milestone {
        #[serde(default)]
        title: Option<String>,
    },
    Comment {
        body: String,
        /// Starts the time after which a silent issue may be closed.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        nudge: bool,
    },
    Close {
        comment: String,
        #[serde(default)]
        reason: CloseReason,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        of: Option<u64>,
    },
    Reply {
        body: String,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        resolve: bool,
    },
    Resolve,
    Unresolve,
    /// Files a follow-up. Without a kind, the thread's own is taken.
    Queue {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        kind: Option<RequestKind>,
    },
    /// Applies the reviewer's suggestion block to the checked-out branch.
    Suggestion,
    Review {
        head: String,
        verdict: Verdict,
        body: String,
        #[serde(default)]
        comments: Vec<ReviewComment>,
    },
    /// Answers planning feedback with the fixed reply of a class other than `amended`.
    Classify {
        comment: String,
        class: Class,
    },
    /// Commits and pushes an edit to a planning file, then answers. Without an edit, the thread's suggestion is it.
    Amend {
        comment: String,
        file: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        edit: Option<Replacement>,
    },
    Delete {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        comment: Option<String>,
    },
    Defer(Deferral),
    Unpark {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        comment: Option<String>,
    },
    Absorb {
        into: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        edit: Option<AbsorbEdit>,
    },
    Promote,
    Sync,
    Capture {
        title: String,
        #[serde(default)]
        body: String,
    },
    MarkSpecified,
    /// Repoints the entry `from` to `to`; without `to` removes it; without `from` adds a row.
    FixRegistry {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        from: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        to: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        covers: Option<String>,
    },
    AddRule {
        text: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Deferral {
    pub trigger: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milestone: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub due: Option<jiff::civil::Date>,
}

/// The target's whole text as the operator left it, in place of the merge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct AbsorbEdit {
    pub text: String,
    /// A digest of the target's text when it was edited.
    pub based_on: String,
}

impl Action {
    pub fn route(path: Route) -> Self {
        Self::Route {
            path,
            rationale: None,
        }
    }

    pub fn comment(body: impl Into<String>) -> Self {
        Self::Comment {
            body: body.into(),
            nudge: false,
        }
    }

    pub fn add_label(name: &str) -> Self {
        Self::Label {
            add: vec![name.to_owned()],
            remove: Vec::new(),
        }
    }

    pub fn duplicate_of(number: u64) -> Self {
        Self::Close {
            comment: format!("Duplicate of #{number}."),
            reason: CloseReason::Duplicate,
            of: Some(number),
        }
    }

    pub fn delete() -> Self {
        Self::Delete { comment: None }
    }

    pub fn absorb(into: u64) -> Self {
        Self::Absorb { into, edit: None }
    }

    pub fn kind(&self) -> ActionKind {
        self.into()
    }

    pub fn is_keep(&self) -> bool {
        *self == Self::Keep
    }

    /// Whether the subject is closed or gone afterwards.
    pub fn ends_subject(&self) -> bool {
        matches!(
            self,
            Self::Close { .. } | Self::Delete { .. } | Self::Absorb { .. } | Self::Sync
        )
    }

    /// The other issue or record that the action involves.
    pub fn partner(&self, subject: &Target) -> Option<Target> {
        match (self, subject) {
            (Self::Absorb { into, .. }, Target::Record { .. }) => Some(Target::Record {
                path: format!("specs/{into}"),
            }),
            (
                Self::Absorb { into: number, .. }
                | Self::Close {
                    of: Some(number), ..
                },
                _,
            ) => Some(Target::Issue { number: *number }),
            _ => None,
        }
    }

    /// Whether it makes sense only if the subject lives on.
    pub fn keeps_subject(&self) -> bool {
        matches!(
            self,
            Self::Defer(_)
                | Self::Unpark { .. }
                | Self::Promote
                | Self::MarkSpecified
                | Self::FixRegistry { .. }
                | Self::AddRule { .. }
        )
    }

    /// Whether it comments on a subject that is on GitHub.
    pub fn posts(&self) -> bool {
        !matches!(
            self,
            Self::Keep
                | Self::Label { .. }
                | Self::SetType { .. }
                | Self::Assign { .. }
                | Self::Milestone { .. }
                | Self::Unresolve
                | Self::Queue { .. }
                | Self::Suggestion
                | Self::Promote
                | Self::Capture { .. }
        )
    }

    /// What is wrong with the action itself, whatever the state of its subject.
    pub fn flaw(&self, target: &Target) -> Option<String> {
        let is_blank = |text: &str| text.trim().is_empty();
        let flaw = match self {
            _ if !self.kind().suits(target) => {
                return Some(format!(
                    "\"{}\" does not apply to this {}",
                    self.kind(),
                    target.noun()
                ));
            }
            Self::Comment { body, .. } | Self::Reply { body, .. } if is_blank(body) => {
                "its text is empty"
            }
            Self::Close { comment, .. } if is_blank(comment) => {
                "nothing is closed without a comment; write one"
            }
            Self::Delete { comment }
                if target.number().is_some() && comment.as_deref().is_none_or(is_blank) =>
            {
                "nothing is closed without a comment; write one"
            }
            Self::Close { reason, of, .. }
                if of.is_some() != (*reason == CloseReason::Duplicate) =>
            {
                "the reason \"duplicate\" and the number \"of\" go together"
            }
            Self::Close { of: Some(of), .. } if Some(*of) == target.number() => {
                "it cannot be a duplicate of itself"
            }
            Self::Absorb { .. }
                if self
                    .partner(target)
                    .is_some_and(|into| into.identity() == target.identity()) =>
            {
                "it cannot be absorbed into itself"
            }
            Self::Absorb {
                edit: Some(edit), ..
            } if is_blank(&edit.text) => "the target's text is empty",
            Self::Defer(deferral) if is_blank(&deferral.trigger) => {
                "a deferral needs a trigger: say when it should wake"
            }
            Self::Defer(deferral)
                if deferral
                    .paths
                    .iter()
                    .any(|path| is_blank(path) || PathPattern::new(path).is_none()) =>
            {
                "a watched path is a file, folder or glob inside the repository"
            }
            Self::Capture { title, .. } if is_blank(title) => "it needs a title",
            Self::AddRule { text }
            | Self::Unpark {
                comment: Some(text),
            } if is_blank(text) => "its text is empty",
            Self::FixRegistry {
                from: None,
                to: None,
                ..
            } => "it names no entry",
            Self::Classify {
                class: Class::Amended,
                ..
            } => "an amendment needs an edit; use \"amend\"",
            Self::Amend { file, .. } if !is_planning_file(file) => {
                "only spec.md, plan.md and tasks.md in a feature's folder can be amended"
            }
            Self::Review { body, comments, .. }
                if is_blank(body) || comments.iter().any(|comment| is_blank(&comment.body)) =>
            {
                "its text is empty"
            }
            Self::SetType { name } if is_blank(name) => "it names no type",
            Self::Assign { add, remove } if add.is_empty() && remove.is_empty() => {
                "it assigns and unassigns no one"
            }
            Self::Assign { add, remove }
                if add
                    .iter()
                    .chain(remove)
                    .any(|login| !regex!(r"^@?[\w-]{1,39}$").is_match(login)) =>
            {
                "an assignee is a GitHub login"
            }
            Self::Assign { add, remove }
                if add
                    .iter()
                    .any(|login| remove.iter().any(|other| same_login(login, other))) =>
            {
                "it assigns and unassigns the same person"
            }
            Self::Label { add, remove } => {
                let names: Vec<&str> = add.iter().chain(remove).map(|name| name.trim()).collect();
                match names.iter().enumerate().find(|(index, name)| {
                    names[..*index].iter().any(|other| same_name(other, name))
                }) {
                    Some((_, repeated)) => {
                        return Some(format!("it names the label {repeated} twice"));
                    }
                    None if names.is_empty() => "it adds and removes no label",
                    None if names
                        .iter()
                        .any(|name| name.is_empty() || name.chars().count() > 50) =>
                    {
                        "a label has 1 to 50 characters"
                    }
                    None if names.iter().any(|name| [".", ".."].contains(name)) => {
                        "a label named . or .. cannot be addressed"
                    }
                    None => return None,
                }
            }
            _ => return None,
        };
        Some(flaw.to_owned())
    }

    pub fn past_tense(&self) -> &'static str {
        match self {
            Self::Keep => "Kept",
            Self::Route { .. } => "Routed",
            Self::RequestTriage => "Triage requested",
            Self::Label { .. } => "Labelled",
            Self::SetType { .. } => "Typed",
            Self::Assign { .. } => "Assigned",
            Self::Milestone { .. } => "Milestone set",
            Self::Comment { .. } => "Commented",
            Self::Close { .. } => "Closed",
            Self::Reply { resolve: false, .. } => "Replied",
            Self::Reply { resolve: true, .. } | Self::Resolve => "Resolved",
            Self::Unresolve => "Unresolved",
            Self::Queue { .. } => "Queued",
            Self::Suggestion => "Suggestion applied",
            Self::Review { .. } => "Reviewed",
            Self::Classify { .. } => "Classified",
            Self::Amend { .. } => "Amended",
            Self::Delete { .. } => "Deleted",
            Self::Defer(_) => "Deferred",
            Self::Unpark { .. } => "Unparked",
            Self::Absorb { .. } => "Absorbed",
            Self::Promote => "Promoted",
            Self::Sync => "Synced",
            Self::Capture { .. } => "Captured",
            Self::MarkSpecified => "Marked as specified",
            Self::FixRegistry { .. } => "Fixed in the registry",
            Self::AddRule { .. } => "Added as a rule",
        }
    }

    /// Where the subject gives the action a name of its own.
    pub fn summary_on(&self, target: &Target) -> String {
        match (self, target) {
            (Self::Delete { .. }, Target::Issue { .. }) => "close as not planned".to_owned(),
            (Self::Delete { .. }, Target::Ref { .. }) => "release".to_owned(),
            _ => self.summary(),
        }
    }

    /// A few words for a table cell.
    pub fn summary(&self) -> String {
        match self {
            Self::Route { path, .. } => {
                format!("route {path} {}", path.label().unwrap_or("standard"))
            }
            Self::RequestTriage => "request triage".to_owned(),
            Self::Label { add, remove } | Self::Assign { add, remove } => {
                let signed = add
                    .iter()
                    .map(|name| format!(" +{name}"))
                    .chain(remove.iter().map(|name| format!(" -{name}")));
                format!("{}{}", self.kind(), signed.collect::<String>())
            }
            Self::SetType { name } => format!("type {name}"),
            Self::Milestone { title } => {
                format!("milestone {}", title.as_deref().unwrap_or("none"))
            }
            Self::Comment { nudge: true, .. } => "nudge".to_owned(),
            Self::Close { of: Some(of), .. } => format!("close, duplicate of #{of}"),
            Self::Reply { resolve: true, .. } | Self::Resolve => "reply + resolve".to_owned(),
            Self::Unresolve => "reopen".to_owned(),
            Self::Queue { kind: Some(kind) } => format!("queue as a {kind}"),
            Self::Suggestion => "apply the suggestion".to_owned(),
            Self::Review { verdict, .. } => format!("review: {verdict}"),
            Self::Classify { class, .. } => format!("reply: {class}"),
            Self::Amend { file, .. } => {
                format!("amend {}", file.rsplit('/').next().unwrap_or(file))
            }
            Self::Absorb { into, .. } => format!("absorb into {into}"),
            Self::Sync => "sync to GitHub".to_owned(),
            Self::FixRegistry { from: None, .. } => "add a row".to_owned(),
            Self::FixRegistry { to: None, .. } => "remove the entry".to_owned(),
            Self::FixRegistry { .. } => "repoint the entry".to_owned(),
            other => other.kind().to_string().replace('-', " "),
        }
    }
}

impl ActionKind {
    pub fn suits(self, target: &Target) -> bool {
        use Target::{File, Issue, Pull, Record, Scope, Thread};
        match self {
            Self::Keep => true,
            Self::Route | Self::RequestTriage | Self::SetType => matches!(target, Issue { .. }),
            Self::Label | Self::Assign | Self::Milestone | Self::Comment | Self::Close => {
                matches!(target, Issue { .. } | Pull { .. })
            }
            Self::Reply | Self::Resolve | Self::Unresolve | Self::Queue | Self::Suggestion => {
                matches!(target, Thread { .. })
            }
            Self::Delete => !matches!(target, Pull { .. } | Thread { .. } | Scope { .. }),
            Self::Defer | Self::Unpark | Self::Absorb | Self::Promote => {
                matches!(target, Issue { .. } | Record { .. })
            }
            Self::Review => matches!(target, Pull { .. }),
            Self::Classify | Self::Amend => matches!(target, Pull { .. } | Thread { .. }),
            Self::Sync => matches!(target, Record { .. }),
            Self::Capture => matches!(
                target,
                Issue { .. } | Pull { .. } | Thread { .. } | File { .. }
            ),
            Self::MarkSpecified => {
                matches!(target, File { path } if path.to_lowercase().ends_with("-design.md"))
            }
            Self::FixRegistry => matches!(target, File { path } if path == "docs/REGISTRY.md"),
            Self::AddRule => matches!(target, File { path } if path == "CLAUDE.md"),
        }
    }
}
