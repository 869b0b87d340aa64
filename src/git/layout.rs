//! Which branches and worktrees exist, and in what condition.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;

use super::{Git, Invocation};
use crate::model::{Branch, Checkout, Tracking, Worktree};

/// Files in a worktree's git folder that mean an operation is under way.
const OPERATIONS: [(&str, &str); 6] = [
    ("rebase-merge", "a rebase"),
    ("rebase-apply", "a rebase"),
    ("MERGE_HEAD", "a merge"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
    ("BISECT_START", "a bisection"),
];

pub(super) fn unix_time(text: &str) -> Timestamp {
    text.parse().ok().and_then(|seconds| Timestamp::from_second(seconds).ok()).unwrap_or_default()
}

impl Git {
    pub fn checkout(&self) -> Result<Checkout> {
        let mut worktrees = self.worktrees()?;
        let all = worktrees.clone();
        for worktree in worktrees.iter_mut().filter(|worktree| !worktree.main && !worktree.missing) {
            inspect(worktree, &all);
        }
        Ok(Checkout { branches: self.branches()?, worktrees })
    }

    pub fn branches(&self) -> Result<BTreeMap<String, Branch>> {
        // `upstream:track` would count commits for every branch; only whether the upstream exists is wanted.
        let format = "--format=%(refname)%00%(symref)%00%(objectname)%00%(committerdate:unix)%00%(upstream)%00%(contents:subject)";
        let listed = self.run(&["for-each-ref", format, "refs/heads", "refs/remotes"]).text()?;
        let rows: Vec<Vec<&str>> = listed.lines().map(|line| line.split('\0').collect()).collect();
        let existing: std::collections::HashSet<&str> = rows.iter().map(|row| row[0]).collect();
        let branch = |row: &Vec<&str>| {
            // An alias of another branch is no branch of its own.
            let [name, "", tip, date, upstream, headline] = row[..] else { return None };
            let upstream_gone = !upstream.is_empty() && !existing.contains(upstream);
            let branch = Branch {
                tip: tip.to_owned(),
                headline: headline.to_owned(),
                committed_at: unix_time(date),
                upstream_gone,
            };
            Some((name.strip_prefix("refs/heads/")?.to_owned(), branch))
        };
        Ok(rows.iter().filter_map(branch).collect())
    }

    pub fn tracking(&self) -> BTreeMap<String, Tracking> {
        let mut sections = BTreeMap::<String, Tracking>::new();
        for (key, value) in self.config(&["--local"], r"^branch\..+\.") {
            if let Some((branch, key)) = key.strip_prefix("branch.").and_then(|rest| rest.rsplit_once('.')) {
                sections.entry(branch.to_owned()).or_default().push((key.to_owned(), value));
            }
        }
        sections
    }

    /// Without looking at their files.
    pub(super) fn worktrees(&self) -> Result<Vec<Worktree>> {
        let listed = self.run(&["worktree", "list", "--porcelain", "-z"]).text()?;
        let here = self.root.canonicalize()?;
        let mut worktrees: Vec<Worktree> = Vec::new();
        for attribute in listed.split('\0') {
            let (name, value) = attribute.split_once(' ').unwrap_or((attribute, ""));
            match (name, worktrees.last_mut()) {
                ("worktree", previous) => {
                    let (main, real) = (previous.is_none(), Path::new(value).canonicalize());
                    let missing = real.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound);
                    let current = real.is_ok_and(|real| real == here);
                    worktrees.push(Worktree { path: value.to_owned(), main, current, missing, ..Worktree::default() });
                }
                ("HEAD", Some(worktree)) => worktree.head = value.to_owned(),
                ("branch", Some(worktree)) => worktree.branch = value.strip_prefix("refs/heads/").map(str::to_owned),
                ("locked", Some(worktree)) => worktree.locked = true,
                ("detached", Some(worktree)) => worktree.branch = branch_in_operation(Path::new(&worktree.path)),
                _ => {}
            }
        }
        Ok(worktrees)
    }
}

fn git_dir(worktree: &Path) -> Option<PathBuf> {
    Invocation::new(worktree, &["rev-parse", "--absolute-git-dir"]).line().map(PathBuf::from)
}

/// A rebase or bisection detaches HEAD, yet still owns the branch that it will return to.
fn branch_in_operation(worktree: &Path) -> Option<String> {
    let dir = git_dir(worktree)?;
    let named = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];
    let name = named.iter().find_map(|file| std::fs::read_to_string(dir.join(file)).ok())?;
    Some(name.trim().trim_start_matches("refs/heads/").to_owned())
}

pub fn operation_in_progress(worktree: &Path) -> Option<&'static str> {
    let dir = git_dir(worktree)?;
    OPERATIONS.iter().find(|(file, _)| dir.join(file).exists()).map(|(_, operation)| *operation)
}

/// Looks a few levels into an ignored folder; a full walk of a build folder would take too long.
fn repository_within(folder: &Path, levels: usize) -> Option<PathBuf> {
    if folder.join(".git").exists() {
        return Some(folder.to_owned());
    }
    let entries = folder.read_dir().ok().filter(|_| levels > 0)?.flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .find_map(|entry| repository_within(&entry.path(), levels - 1))
}

pub(super) fn inspect(worktree: &mut Worktree, all: &[Worktree]) {
    let dir = Path::new(&worktree.path);
    if !dir.join(".git").exists() {
        worktree.unsaved.push("a folder that git no longer knows as a worktree".to_owned());
        return;
    }
    worktree.created_at =
        dir.join(".git").metadata().and_then(|file| file.modified()).ok().and_then(|time| time.try_into().ok());
    let status = [
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=normal",
        "--ignored",
        "--ignore-submodules=none",
    ];
    match Invocation::new(dir, &status).text() {
        Ok(listed) => {
            for (state, path) in listed.split('\0').filter_map(|entry| entry.split_at_checked(3)) {
                if state == "!! " { &mut worktree.ignored } else { &mut worktree.unsaved }.push(path.to_owned());
            }
        }
        Err(error) => worktree.unsaved.push(format!("files that could not be read: {error}")),
    }
    // Ignored folders go with the worktree, and so would any checkout in one.
    let nested = all
        .iter()
        .filter(|other| !other.missing && other.path != worktree.path)
        .map(|other| PathBuf::from(&other.path))
        .find(|other| other.starts_with(dir));
    let nested =
        nested.or_else(|| worktree.ignored.iter().find_map(|ignored| repository_within(&dir.join(ignored), 2)));
    worktree.unsaved.extend(nested.map(|path| format!("another checkout, {}", path.display())));
    // Status does not see edits to files marked assume-unchanged or skip-worktree.
    let index = Invocation::new(dir, &["ls-files", "-v", "-z"]).text().unwrap_or_default();
    let hidden = index
        .split('\0')
        .filter_map(|entry| entry.split_at_checked(2))
        .filter(|(tag, path)| *tag != "H " && dir.join(path).exists());
    worktree.unsaved.extend(hidden.map(|(_, path)| format!("{path}, which git is told not to watch")));
    worktree.unsaved.extend(operation_in_progress(dir).map(|operation| format!("{operation} in progress")));
}
