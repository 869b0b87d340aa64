//! The local clone: branches, worktrees and files.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default)]
pub struct Checkout {
    pub branches: BTreeMap<String, Branch>,
    pub worktrees: Vec<Worktree>,
    /// The tracking settings, by branch name.
    pub tracking: BTreeMap<String, Tracking>,
    /// Branches whose names are not UTF-8, as near as they can be shown.
    pub unreadable_branches: Vec<String>,
    pub trash_keys: BTreeSet<String>,
    /// The overdue removals, by their key in the trash.
    pub overdue: BTreeMap<String, OverdueRemoval>,
    /// The former paths of trashed worktrees that something else occupies.
    pub occupied_paths: BTreeSet<String>,
}

impl Checkout {
    pub fn worktree(&self, path: &str) -> Option<&Worktree> {
        self.worktrees.iter().find(|worktree| worktree.path == path)
    }

    pub fn worktree_of(&self, branch: &str) -> Option<&Worktree> {
        self.worktrees
            .iter()
            .find(|worktree| worktree.branch.as_deref() == Some(branch))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Branch {
    pub tip: String,
    pub headline: String,
    pub committed_at: Timestamp,
    pub upstream_gone: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Worktree {
    pub path: String,
    pub head: String,
    /// The checked-out branch. It is also set while the branch is being rebased or bisected there.
    pub branch: Option<String>,
    pub main: bool,
    pub current: bool,
    pub locked: bool,
    pub missing: bool,
    pub created_at: Option<Timestamp>,
    /// Uncommitted or untracked files, or an operation in progress.
    pub unsaved: Vec<String>,
    pub ignored: Vec<String>,
    /// State that exists only in the worktree's entry in git's folder, such as staged changes or
    /// its own refs.
    pub own_state: Vec<String>,
    /// Why it cannot be moved to the trash whole.
    pub immovable: Option<String>,
    /// Where a missing worktree's folder seems to be now.
    pub moved_to: Option<String>,
    /// The other branches that a rebase here will move when it ends.
    pub branches_to_update: Vec<String>,
}

impl Worktree {
    pub fn uses(&self, branch: &str) -> bool {
        self.branch
            .iter()
            .chain(&self.branches_to_update)
            .any(|name| name == branch)
    }

    /// Names an ignored path of the worktree that is not in `known`, as a clause.
    pub fn newly_ignored(&self, known: &[String]) -> Option<String> {
        let new = self.ignored.iter().find(|path| !known.contains(path))?;
        Some(format!("it has gained the ignored path {new}"))
    }

    /// Describes what no commit holds and would be removed with the worktree.
    pub fn belongings(&self) -> Option<String> {
        let mut all = self.own_state.clone();
        if !self.ignored.is_empty() {
            all.push(format!(
                "{}: {}",
                crate::text::count(self.ignored.len(), "ignored path"),
                self.ignored.join(", ")
            ));
        }
        (!all.is_empty()).then(|| all.join("; "))
    }

    /// Why this worktree may never be removed as it stands.
    pub fn obstacle(&self) -> Option<String> {
        match self {
            Self { main: true, .. } => Some("it is the main worktree".to_owned()),
            Self { current: true, .. } => Some("it is the current worktree".to_owned()),
            Self { locked: true, .. } => Some("it is locked".to_owned()),
            Self {
                immovable: Some(why),
                ..
            } => Some(why.clone()),
            Self { unsaved, .. } => unsaved.first().map(|first| match unsaved.len() {
                1 => format!("it holds unsaved work ({first})"),
                n => format!("it holds unsaved work ({first} and {} more)", n - 1),
            }),
        }
    }
}

/// A branch's section of the git config, as key and value.
pub type Tracking = Vec<(String, String)>;

/// How the clone's commits stand to its default branch.
#[derive(Clone, Debug, Default)]
pub struct Lineage {
    pub default_branch: String,
    /// Why merge state cannot be told in this clone, with what to do about it.
    pub unknown: Option<String>,
    /// How each commit is integrated into the default branch. A commit that is not here is
    /// unmerged.
    pub standing: BTreeMap<String, Integration>,
    /// Branches that have no commit of their own, and when each was created.
    pub unstarted: BTreeMap<String, Timestamp>,
    pub unmerged_on_remotes: Vec<String>,
    /// `owner/name` of every GitHub repository among the remotes, by remote name.
    pub remotes: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Integration {
    /// The commit is an ancestor of the default branch.
    Merged,
    /// Merging it would change nothing.
    AlreadyApplied,
}

/// What a path holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Text { text: String, mode: u32 },
    Binary { bytes: Vec<u8>, mode: u32 },
    Symlink { target: String },
}

impl Content {
    /// The exact text of a UTF-8 file, which is the only kind that is ever rewritten.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text { text, .. } if !text.contains('\0') => Some(text),
            _ => None,
        }
    }

    /// The file's text, decoded from whichever encoding an editor saved it in.
    pub fn readable(&self) -> Result<String, String> {
        match self {
            Self::Symlink { target } => {
                Err(format!("it is a link to {target}, which is not followed"))
            }
            _ => crate::text::decode(self.bytes()),
        }
    }

    pub fn first_undecodable_line(&self) -> usize {
        crate::text::first_undecodable_line(self.bytes())
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text { text, .. } | Self::Symlink { target: text } => text.as_bytes(),
            Self::Binary { bytes, .. } => bytes,
        }
    }
}

/// What kind of thing is in the trash.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Trashed {
    Worktree,
    Branch,
    File,
    /// A commit that an earlier release pinned, without a date.
    Commit,
}

/// The mode of a file that tidewatch creates.
pub const USUAL_MODE: u32 = 0o644;

/// A removed worktree whose time in the trash is up, and which holds things that git has no copy
/// of.
#[derive(Clone, Debug)]
pub struct OverdueRemoval {
    pub path: String,
    pub removed_at: Timestamp,
    pub only_copies: Vec<String>,
}
