//! What a worktree holds, and whether all of it can be moved to the trash.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::entry::WorktreeEntry;
use super::{Git, Invocation};
use crate::domain::snapshot::Worktree;
use crate::platform;
use crate::platform::RealPath;

impl Git {
    /// Fills in the condition of a linked worktree. What cannot be read is a reason to keep it.
    pub(super) fn inspect(&self, worktree: &mut Worktree, all: &[Worktree]) {
        if let Err(error) = self.try_inspect(worktree, all) {
            worktree
                .unsaved
                .push(format!("files that could not be read: {error:#}"));
        }
    }

    fn try_inspect(&self, worktree: &mut Worktree, all: &[Worktree]) -> Result<()> {
        let Some(entry) = self.entry_of(&worktree.path) else {
            worktree.immovable =
                Some("its path is not UTF-8, or git's entry for it is damaged".to_owned());
            return Ok(());
        };
        if worktree.missing {
            worktree.moved_to = moved_folder(Path::new(&worktree.path), &entry);
        } else {
            inspect_files(worktree, &entry)?;
        }
        if worktree.obstacle().is_none() && !worktree.missing {
            worktree.immovable = self.why_immovable(worktree, all)?;
        }
        if worktree.obstacle().is_none() {
            worktree.own_state = entry.own_state(self, worktree.branch.as_deref())?;
        }
        Ok(())
    }

    fn why_immovable(&self, worktree: &Worktree, all: &[Worktree]) -> Result<Option<String>> {
        let top = Path::new(&worktree.path);
        let is_inside = |other: &&Worktree| {
            other.path != worktree.path && Path::new(&other.path).starts_with(top)
        };
        if let Some(nested) = all.iter().filter(|other| !other.missing).find(is_inside) {
            return Ok(Some(format!("it holds another checkout, {}", nested.path)));
        }
        let own = top.join(".git").symlink_metadata()?;
        if top.is_symlink() {
            return Ok(Some("its folder is a link to another place".to_owned()));
        }
        if !platform::same_file_system(&own, &self.common_dir.metadata()?) {
            let why = "it is on another file system than the repository, so it cannot be moved to \
                the trash";
            return Ok(Some(why.to_owned()));
        }
        for found in WalkDir::new(top).min_depth(1) {
            let found = found?;
            if !found.file_type().is_dir() {
                continue;
            }
            let metadata = found.path().symlink_metadata()?;
            let what = if found.path().join(".git").symlink_metadata().is_ok()
                || is_bare_repository(found.path())
            {
                "a submodule or another repository"
            } else if !platform::same_file_system(&own, &metadata) {
                "another file system"
            } else if !platform::same_owner(&own, &metadata) {
                "a folder that belongs to another user"
            } else {
                continue;
            };
            return Ok(Some(format!(
                "it holds {what}, {}",
                found.path().strip_prefix(top)?.display()
            )));
        }
        Ok(None)
    }
}

fn is_bare_repository(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && folder.join("objects").is_dir() && folder.join("refs").is_dir()
}

fn points_at(folder: &Path, entry: &WorktreeEntry) -> bool {
    let target = || {
        let pointer = std::fs::read_to_string(folder.join(".git")).ok()?;
        folder
            .join(pointer.strip_prefix("gitdir:")?.trim())
            .real_path()
            .ok()
    };
    target().is_some_and(|target| entry.folder.real_path().is_ok_and(|entry| entry == target))
}

/// Looks near a missing worktree for a folder that still uses its entry, which means that the
/// worktree was moved without git.
fn moved_folder(gone: &Path, entry: &WorktreeEntry) -> Option<String> {
    const MOST_FOLDERS: usize = 2000;
    // The search takes the nearest folders first. It never enters a checkout, whose own folders
    // would use up the limit.
    let mut queue: VecDeque<PathBuf> = gone
        .ancestors()
        .skip(1)
        .find(|above| above.is_dir())
        .map(Path::to_owned)
        .into_iter()
        .collect();
    let mut looked_at = 0;
    while let Some(folder) = queue.pop_front() {
        for child in folder.read_dir().into_iter().flatten().flatten() {
            if !child.file_type().is_ok_and(|kind| kind.is_dir()) || child.file_name() == ".git" {
                continue;
            }
            if points_at(&child.path(), entry) {
                return Some(child.path().display().to_string());
            }
            looked_at += 1;
            if looked_at < MOST_FOLDERS && !child.path().join(".git").exists() {
                queue.push_back(child.path());
            }
        }
    }
    None
}

fn inspect_files(worktree: &mut Worktree, entry: &WorktreeEntry) -> Result<()> {
    let top = Path::new(&worktree.path);
    if !points_at(top, entry) {
        worktree
            .unsaved
            .push("a folder that git no longer knows as a worktree".to_owned());
        return Ok(());
    }
    worktree.created_at = top
        .join(".git")
        .metadata()?
        .modified()
        .ok()
        .and_then(|time| time.try_into().ok());
    let status = [
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=normal",
        "--ignored",
        "--ignore-submodules=none",
    ];
    let listed = Invocation::new(top, &status).text()?;
    for (state, path) in listed
        .split('\0')
        .filter_map(|line| line.split_at_checked(3))
    {
        let list = if state == "!! " {
            &mut worktree.ignored
        } else {
            &mut worktree.unsaved
        };
        list.push(path.to_owned());
    }
    // Status does not see edits to files marked assume-unchanged or skip-worktree.
    let index = Invocation::new(top, &["ls-files", "-v", "-z"]).text()?;
    for (tag, path) in index
        .split('\0')
        .filter_map(|line| line.split_at_checked(2))
    {
        if tag != "H " && top.join(path).exists() {
            worktree
                .unsaved
                .push(format!("{path}, which git is told not to watch"));
        }
    }
    if let Some(operation) = entry.operation() {
        worktree.unsaved.push(format!("{operation} in progress"));
    }
    Ok(())
}
