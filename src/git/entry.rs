//! A worktree's entry: the folder in which git keeps its HEAD, index, reflog, own refs, settings
//! and submodules.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::pins::object_ids_in;
use super::{Git, Invocation};
use crate::text::count;

/// Files in an entry that mean an operation is under way.
const OPERATIONS: [(&str, &str); 7] = [
    ("rebase-merge", "a rebase"),
    ("rebase-apply", "a rebase"),
    ("MERGE_HEAD", "a merge"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
    ("sequencer", "a cherry-pick"),
    ("BISECT_START", "a bisection"),
];
const OWN_REFS: [&str; 3] = ["refs/worktree", "refs/bisect", "refs/rewritten"];

#[derive(Clone, Debug)]
pub(super) struct WorktreeEntry {
    pub folder: PathBuf,
}

impl WorktreeEntry {
    /// The entry of a worktree whose folder is there.
    pub fn of_checkout(worktree: &Path) -> Option<Self> {
        let folder = Invocation::new(worktree, &["rev-parse", "--absolute-git-dir"]).line()?;
        Some(Self {
            folder: folder.into(),
        })
    }

    /// Each linked worktree's entry, with the path that it has on record.
    pub fn all(common_dir: &Path) -> Vec<(PathBuf, Self)> {
        let folders = common_dir
            .join("worktrees")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let with_path = |folder: PathBuf| {
            let recorded = fs::read_to_string(folder.join("gitdir")).ok()?;
            // With `worktree.useRelativePaths`, the recorded path is relative to the entry.
            let pointer = path_clean::clean(folder.join(recorded.trim_end_matches(['\r', '\n'])));
            Some((pointer.parent()?.to_owned(), Self { folder }))
        };
        folders
            .filter_map(|found| with_path(found.path()))
            .collect()
    }

    fn run(&self, args: &[&str]) -> Invocation {
        Invocation::new(
            &self.folder,
            &[&["--git-dir=.", "--work-tree=."], args].concat(),
        )
    }

    fn read(&self, file: &str) -> Option<String> {
        fs::read(self.folder.join(file))
            .ok()
            .map(|bytes| crate::text::decode_output(&bytes).into_owned())
    }

    pub fn operation(&self) -> Option<&'static str> {
        OPERATIONS
            .iter()
            .find(|(file, _)| self.folder.join(file).exists())
            .map(|(_, operation)| *operation)
    }

    /// A rebase or bisection detaches HEAD, yet still owns the branch that it will return to.
    pub fn branch_in_operation(&self) -> Option<String> {
        let named = [
            "rebase-merge/head-name",
            "rebase-apply/head-name",
            "BISECT_START",
        ];
        let name = named.iter().find_map(|file| self.read(file))?;
        Some(name.trim().trim_start_matches("refs/heads/").to_owned())
    }

    /// The branches that a `rebase --update-refs` will move when it ends.
    pub fn branches_to_update(&self) -> Vec<String> {
        let listed = self.read("rebase-merge/update-refs").unwrap_or_default();
        listed
            .lines()
            .filter_map(|line| line.strip_prefix("refs/heads/"))
            .map(str::to_owned)
            .collect()
    }

    fn own_refs(&self) -> Result<String> {
        self.run(&[&["for-each-ref", "--format=%(objectname)"][..], &OWN_REFS].concat())
            .text()
    }

    /// Returns the commits in HEAD's reflog. A failure counts as none, because git treats the
    /// missing reflog of an unborn HEAD as an error.
    fn reflog(&self) -> String {
        self.run(&["log", "--walk-reflogs", "--format=%H", "HEAD", "--"])
            .text()
            .unwrap_or_default()
    }

    fn has_staged_changes(&self) -> bool {
        self.folder.join("index").exists()
            && self
                .run(&["diff-index", "--cached", "--quiet", "HEAD", "--"])
                .bytes()
                .is_err()
    }

    /// Describes, for the operator, the git data that exists only in this entry.
    pub fn own_state(&self, git: &Git, branch: Option<&str>) -> Result<Vec<String>> {
        let mut state = Vec::new();
        if self.has_staged_changes() {
            state.push("staged changes".to_owned());
        }
        if let Some(operation) = self.operation() {
            state.push(format!("{operation} in progress"));
        }
        if self
            .folder
            .join("modules")
            .read_dir()
            .is_ok_and(|mut modules| modules.next().is_some())
        {
            state.push("a submodule's repository".to_owned());
        }
        if !self.own_refs()?.is_empty() {
            state.push("refs of its own".to_owned());
        }
        if self
            .read("config.worktree")
            .is_some_and(|settings| !settings.trim().is_empty())
        {
            state.push("settings of its own".to_owned());
        }
        // What was amended on the branch is in the branch's reflog too, and is no reason to hold a
        // worktree back.
        let of_branch = branch.map(|name| git.reflog_of(name)).unwrap_or_default();
        let visited = object_ids_in(&self.reflog()).collect();
        let ref_sets = ["--branches", "--tags", "--remotes"];
        let only_here =
            git.not_reached(&visited, of_branch.iter().map(String::as_str), &ref_sets)?;
        if !only_here.is_empty() {
            state.push(format!(
                "{} that only its reflog has",
                count(only_here.len(), "commit")
            ));
        }
        Ok(state)
    }

    /// Returns every object that only this entry may be keeping from garbage collection. Staged
    /// files are gathered in one new tree.
    pub fn objects(&self, git: &Git) -> Result<BTreeSet<String>> {
        let mut ids: BTreeSet<String> =
            object_ids_in(&(self.own_refs()? + &self.reflog())).collect();
        let holds_no_ids = |name: &str| {
            ["modules", "reftable", "index"].contains(&name) || name.starts_with("shared")
        };
        let walk = WalkDir::new(&self.folder).min_depth(1).into_iter();
        for file in walk.filter_entry(|file| {
            file.depth() > 1 || !holds_no_ids(&file.file_name().to_string_lossy())
        }) {
            let file = file?;
            if file.file_type().is_file() {
                ids.extend(object_ids_in(&crate::text::decode_output(&fs::read(
                    file.path(),
                )?)));
            }
        }
        let staged = self.staged_blobs()?;
        if !staged.is_empty() {
            let listing = staged.iter().map(|id| format!("100644 blob {id}\t{id}"));
            ids.extend(git.run(&["mktree"]).input_lines(listing).lines()?);
        }
        Ok(ids)
    }

    /// The index's files that HEAD lacks, with every side of a conflict.
    fn staged_blobs(&self) -> Result<BTreeSet<String>> {
        let committed = self
            .run(&["ls-tree", "-r", "--object-only", "HEAD"])
            .text()
            .unwrap_or_default();
        let committed: HashSet<&str> = committed.lines().collect();
        let index = self
            .run(&["ls-files", "--stage", "--resolve-undo", "-z"])
            .text()?;
        let files = index
            .split('\0')
            .filter(|line| line.starts_with("100") || line.starts_with("120"));
        let blobs = files.filter_map(|line| line.split(' ').nth(1));
        Ok(blobs
            .filter(|id| !committed.contains(id))
            .map(str::to_owned)
            .collect())
    }
}

pub fn operation_in_progress(worktree: &Path) -> Option<&'static str> {
    WorktreeEntry::of_checkout(worktree)?.operation()
}
