//! What a finding is about.

use arcstr::ArcStr;
use serde::{Deserialize, Serialize};

use crate::domain::ticket::{Thread, Ticket};

// Its texts are shared with the snapshot, since a large repository has several items for each of
// many issues.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Subject {
    #[serde(flatten)]
    pub target: Target,
    #[serde(default)]
    #[schemars(with = "String")]
    pub repo: ArcStr,
    #[serde(default)]
    #[schemars(with = "String")]
    pub title: ArcStr,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub url: Option<ArcStr>,
}

#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Target {
    Issue {
        number: u64,
    },
    Pull {
        number: u64,
    },
    Thread {
        number: u64,
        id: String,
        #[serde(default)]
        path: String,
        #[serde(default)]
        line: Option<u32>,
    },
    Record {
        path: String,
    },
    File {
        path: String,
    },
    Worktree {
        path: String,
    },
    Branch {
        name: String,
    },
    Ref {
        name: String,
    },
    /// A removed worktree, by its key in the trash and the path that it had.
    Trash {
        key: String,
        #[serde(default)]
        path: String,
    },
    /// Stands for a whole scope, in a row that says why it could not be read.
    Scope {
        name: String,
    },
}

impl Target {
    pub fn of_ticket(ticket: &Ticket) -> Self {
        let number = ticket.number;
        if ticket.pull.is_some() {
            Self::Pull { number }
        } else {
            Self::Issue { number }
        }
    }

    pub fn of_thread(pull: &Ticket, thread: &Thread) -> Self {
        Self::Thread {
            number: pull.number,
            id: thread.id.clone(),
            path: thread.path.clone(),
            line: thread.shown_line(),
        }
    }

    /// The issue or pull request that it is, or belongs to.
    pub fn number(&self) -> Option<u64> {
        match self {
            Self::Issue { number } | Self::Pull { number } | Self::Thread { number, .. } => {
                Some(*number)
            }
            _ => None,
        }
    }

    /// The issue that a claim ref holds.
    pub fn claimed_issue(&self) -> Option<u64> {
        let Self::Ref { name } = self else {
            return None;
        };
        name.strip_prefix("refs/claims/issue-")?.parse().ok()
    }

    pub fn noun(&self) -> &'static str {
        match self {
            Self::Issue { .. } => "issue",
            Self::Pull { .. } => "pull request",
            Self::Thread { .. } => "thread",
            Self::Record { .. } => "record",
            Self::File { .. } => "file",
            Self::Worktree { .. } => "worktree",
            Self::Branch { .. } => "branch",
            Self::Ref { .. } => "ref",
            Self::Trash { .. } => "trash",
            Self::Scope { .. } => "scope",
        }
    }

    /// Identifies it within its repository, from scan to scan.
    pub fn key(&self) -> String {
        match self {
            Self::Issue { number } | Self::Pull { number } => format!("#{number}"),
            Self::Thread { number, id, .. } => format!("#{number}/{id}"),
            Self::Record { path } | Self::File { path } => format!("/{path}"),
            Self::Worktree { path: name }
            | Self::Trash { key: name, .. }
            | Self::Branch { name }
            | Self::Ref { name }
            | Self::Scope { name } => {
                format!("@{}/{name}", self.noun())
            }
        }
    }

    /// Like [`Self::key`], but a record file goes by its id, which is all that another action knows
    /// of it.
    pub fn identity(&self) -> String {
        match self {
            Self::Record { path } => format!(
                "record {}",
                path.trim_start_matches("specs/")
                    .split('-')
                    .next()
                    .unwrap_or(path)
                    .parse::<u64>()
                    .unwrap_or_default()
            ),
            other => other.key(),
        }
    }

    /// What a person calls it.
    pub fn name(&self) -> String {
        match self {
            Self::Issue { number } | Self::Pull { number } => format!("#{number}"),
            Self::Thread {
                number,
                path,
                line: Some(line),
                ..
            } => format!("#{number} {path}:{line}"),
            Self::Thread { number, path, .. } => format!("#{number} {path}"),
            Self::Record { path } | Self::File { path } => path.clone(),
            Self::Worktree { path } | Self::Trash { path, .. } => format!(
                "{} {}",
                self.noun(),
                path.rsplit(['/', '\\']).next().unwrap_or(path)
            ),
            Self::Branch { name } | Self::Ref { name } | Self::Scope { name } => name.clone(),
        }
    }
}
