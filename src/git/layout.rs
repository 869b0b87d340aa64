//! Which branches and worktrees exist, and in what condition.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use rayon::prelude::*;

use super::Git;
use super::entry::WorktreeEntry;
use crate::domain::snapshot::Trashed;
use crate::domain::snapshot::{Branch, Checkout, Tracking, Worktree};
use crate::platform::RealPath;

pub(super) fn unix_time(text: &str) -> Timestamp {
    text.parse()
        .ok()
        .and_then(|seconds| Timestamp::from_second(seconds).ok())
        .unwrap_or_default()
}

impl Git {
    pub fn checkout(&self, keep_days: u16) -> Result<Checkout> {
        let mut worktrees = self.worktrees()?;
        let all = worktrees.clone();
        worktrees
            .par_iter_mut()
            .filter(|worktree| !worktree.main)
            .for_each(|worktree| self.inspect(worktree, &all));
        let mut checkout = Checkout {
            worktrees,
            tracking: self.tracking(),
            overdue: self.overdue_removals(keep_days)?,
            ..Checkout::default()
        };
        for (name, branch) in self.branches()? {
            // A name that is not UTF-8 could not be handed back to git.
            if name.contains(char::REPLACEMENT_CHARACTER) {
                checkout.unreadable_branches.push(name);
            } else {
                checkout.branches.insert(name, branch);
            }
        }
        let trash = self.trash();
        for key in trash.keys()? {
            if key.starts_with(&Trashed::Worktree.to_string())
                && let Ok(label) = trash.label(&key)
                && Path::new(&label.name).symlink_metadata().is_ok()
            {
                checkout.occupied_paths.insert(label.name);
            }
            checkout.trash_keys.insert(key);
        }
        Ok(checkout)
    }

    fn branches(&self) -> Result<BTreeMap<String, Branch>> {
        // `upstream:track` would count commits for every branch; only whether the upstream exists
        // is wanted.
        let format = "--format=%(refname)%00%(symref)%00%(objectname)%00%(committerdate:unix)%00\
                      %(upstream)%00%(contents:subject)";
        let listed = self
            .run(&["for-each-ref", format, "refs/heads", "refs/remotes"])
            .text()?;
        let rows: Vec<Vec<&str>> = listed
            .lines()
            .map(|line| line.split('\0').collect())
            .collect();
        let existing: std::collections::HashSet<&str> = rows.iter().map(|row| row[0]).collect();
        let branch = |row: &Vec<&str>| {
            // A symbolic ref is only an alias of another branch, so it is left out.
            let [name, "", tip, date, upstream, headline] = row[..] else {
                return None;
            };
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
        for (key, value) in self.local_config(r"^branch\..+\.") {
            if let Some((branch, key)) = key
                .strip_prefix("branch.")
                .and_then(|rest| rest.rsplit_once('.'))
            {
                sections
                    .entry(branch.to_owned())
                    .or_default()
                    .push((key.to_owned(), value));
            }
        }
        sections
    }

    /// Lists the worktrees without looking at their files.
    pub(super) fn worktrees(&self) -> Result<Vec<Worktree>> {
        let listed = self
            .run(&["worktree", "list", "--porcelain", "-z"])
            .text()?;
        let here = self.root.real_path()?;
        let mut worktrees: Vec<Worktree> = Vec::new();
        for attribute in listed.split('\0') {
            let (name, value) = attribute.split_once(' ').unwrap_or((attribute, ""));
            match (name, worktrees.last_mut()) {
                ("worktree", previous) => {
                    let main = previous.is_none();
                    let real = Path::new(value).real_path();
                    let missing = real
                        .as_ref()
                        .is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound);
                    let current = real.is_ok_and(|real| real == here);
                    worktrees.push(Worktree {
                        path: value.to_owned(),
                        main,
                        current,
                        missing,
                        ..Worktree::default()
                    });
                }
                ("HEAD", Some(worktree)) => worktree.head = value.to_owned(),
                ("branch", Some(worktree)) => {
                    worktree.branch = value.strip_prefix("refs/heads/").map(str::to_owned)
                }
                ("locked", Some(worktree)) => worktree.locked = true,
                _ => {}
            }
        }
        let entries = WorktreeEntry::all(&self.common_dir);
        let of_main = WorktreeEntry {
            folder: self.common_dir.clone(),
        };
        for worktree in &mut worktrees {
            let linked = entries
                .iter()
                .find(|(path, _)| path == Path::new(&worktree.path))
                .map(|(_, entry)| entry);
            if let Some(entry) = linked.or(worktree.main.then_some(&of_main)) {
                worktree.branch = worktree
                    .branch
                    .take()
                    .or_else(|| entry.branch_in_operation());
                worktree.branches_to_update = entry.branches_to_update();
            }
        }
        Ok(worktrees)
    }
}
