//! What the operator means to do to a subject.

use serde::{Deserialize, Serialize};

use super::{CloseReason, Target, same_name};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::EnumDiscriminants)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
#[strum_discriminants(name(ActionKind), derive(strum::Display, strum::EnumIter), strum(serialize_all = "kebab-case"))]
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
    Comment {
        body: String,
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
    Delete {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        comment: Option<String>,
    },
}

impl Action {
    pub fn route(path: Route) -> Self {
        Self::Route { path, rationale: None }
    }

    pub fn delete() -> Self {
        Self::Delete { comment: None }
    }

    pub fn kind(&self) -> ActionKind {
        self.into()
    }

    pub fn is_keep(&self) -> bool {
        *self == Self::Keep
    }

    /// Whether the subject is closed or gone afterwards.
    pub fn ends_subject(&self) -> bool {
        matches!(self, Self::Close { .. } | Self::Delete { .. })
    }

    /// The subjects that must stay open for the action to make sense.
    pub fn keeps_open(&self, _subject: &Target) -> Vec<Target> {
        match self {
            Self::Close { of: Some(number), .. } => vec![Target::Issue { number: *number }],
            _ => Vec::new(),
        }
    }

    pub fn posts(&self) -> bool {
        !matches!(self, Self::Keep | Self::Label { .. } | Self::Unresolve)
    }

    /// What is wrong with the action itself, whatever the state of its subject.
    pub fn flaw(&self, target: &Target) -> Option<String> {
        let is_blank = |text: &str| text.trim().is_empty();
        let flaw = match self {
            _ if !self.kind().suits(target) => {
                return Some(format!("\"{}\" does not apply to this {}", self.kind(), target.noun()));
            }
            Self::Comment { body } | Self::Reply { body, .. } if is_blank(body) => "its text is empty",
            Self::Close { comment, .. } if is_blank(comment) => "nothing is closed without a comment; write one",
            Self::Delete { comment } if target.number().is_some() && comment.as_deref().is_none_or(is_blank) => {
                "nothing is closed without a comment; write one"
            }
            Self::Close { reason, of, .. } if of.is_some() != (*reason == CloseReason::Duplicate) => {
                "the reason \"duplicate\" and the number \"of\" go together"
            }
            Self::Close { of: Some(of), .. } if Some(*of) == target.number() => "it cannot be a duplicate of itself",
            Self::Label { add, remove } => {
                let names: Vec<&str> = add.iter().chain(remove).map(|name| name.trim()).collect();
                match names
                    .iter()
                    .enumerate()
                    .find(|(index, name)| names[..*index].iter().any(|other| same_name(other, name)))
                {
                    Some((_, repeated)) => return Some(format!("it names the label {repeated} twice")),
                    None if names.is_empty() => "it adds and removes no label",
                    None if names.iter().any(|name| name.is_empty() || name.chars().count() > 50) => {
                        "a label has 1 to 50 characters"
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
            Self::Comment { .. } => "Commented",
            Self::Close { .. } => "Closed",
            Self::Reply { resolve: false, .. } => "Replied",
            Self::Reply { resolve: true, .. } | Self::Resolve => "Resolved",
            Self::Unresolve => "Unresolved",
            Self::Delete { .. } => "Deleted",
        }
    }

    /// A few words for a table cell.
    pub fn summary(&self) -> String {
        match self {
            Self::Route { path, .. } => format!("route {path} {}", path.label().unwrap_or("standard")),
            Self::RequestTriage => "request triage".to_owned(),
            Self::Label { add, remove } => {
                let signed =
                    add.iter().map(|name| format!(" +{name}")).chain(remove.iter().map(|name| format!(" -{name}")));
                format!("label{}", signed.collect::<String>())
            }
            Self::Close { of: Some(of), .. } => format!("close, duplicate of #{of}"),
            Self::Reply { resolve: true, .. } | Self::Resolve => "reply + resolve".to_owned(),
            other => other.kind().to_string(),
        }
    }
}

impl ActionKind {
    pub fn suits(self, target: &Target) -> bool {
        use Target::*;
        match self {
            Self::Keep => true,
            Self::Route | Self::RequestTriage => matches!(target, Issue { .. }),
            Self::Label | Self::Comment | Self::Close => matches!(target, Issue { .. } | Pull { .. }),
            Self::Reply | Self::Resolve | Self::Unresolve => matches!(target, Thread { .. }),
            Self::Delete => matches!(target, Issue { .. } | Branch { .. } | Worktree { .. }),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumIter)]
pub enum Route {
    #[serde(alias = "a")]
    A,
    #[serde(alias = "b")]
    B,
    #[serde(alias = "c")]
    C,
    #[serde(alias = "d")]
    D,
}

impl Route {
    /// The routes that have a label, strongest first.
    pub const LABELLED: [Self; 3] = [Self::A, Self::C, Self::D];

    pub fn from_letter(letter: &str) -> Option<Self> {
        [Self::A, Self::B, Self::C, Self::D].into_iter().find(|route| route.to_string().eq_ignore_ascii_case(letter))
    }

    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::A => Some("docs-only"),
            Self::B => None,
            Self::C => Some("multi-task"),
            Self::D => Some("quick-fix"),
        }
    }

    pub fn labels() -> impl Iterator<Item = &'static str> {
        Self::LABELLED.into_iter().filter_map(Self::label)
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::A => "Documentation, no test cycle",
            Self::B => "Standard test-first change",
            Self::C => "Several independent tasks",
            Self::D => "Tiny, low-risk fix",
        }
    }
}
