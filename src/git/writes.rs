//! Steps on branches and worktrees. Nothing is forced, and each write checks its subject once more.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::Git;
use super::layout::inspect;
use crate::model::Step;

impl Git {
    pub fn write(&self, step: &Step) -> Result<()> {
        match step {
            Step::Tracking { branch, present: false, .. } => {
                self.change(&["config", "--local", "--remove-section", &format!("branch.{branch}")])
            }
            Step::Tracking { branch, entries, present: true } => {
                let restored = self.tracking().get(branch).map_or(0, Vec::len);
                let mut missing = entries.iter().skip(restored);
                missing.try_for_each(|(key, value)| {
                    self.change(&["config", "--local", "--add", "--", &format!("branch.{branch}.{key}"), value])
                })
            }
            Step::Branch { name, tip, present: false } => {
                if let Some(user) = self.worktrees()?.iter().find(|worktree| worktree.branch.as_ref() == Some(name)) {
                    bail!("it is checked out in {}", user.path);
                }
                self.keep_from_gc(tip)?;
                // With the old value given, git deletes the ref only if it still holds it.
                self.change(&["update-ref", "--no-deref", "-d", &format!("refs/heads/{name}"), tip])
            }
            Step::Branch { name, tip, present: true } => self.change(&[
                "update-ref",
                "-m",
                "commit restored by tidewatch",
                &format!("refs/heads/{name}"),
                tip,
                "",
            ]),
            Step::Worktree { path, head, present: false, .. } => self.remove_worktree(path, head, false),
            Step::Prune { path, head } => self.remove_worktree(path, head, true),
            Step::Worktree { path, head, branch, present: true } => {
                ensure!(Path::new(path).symlink_metadata().is_err(), "something else is now at {path}");
                match branch {
                    Some(branch) => {
                        ensure!(
                            self.resolve(&format!("refs/heads/{branch}")).as_ref() == Some(head),
                            "branch {branch} has moved"
                        );
                        self.change(&["worktree", "add", "--quiet", "--", path, branch])
                    }
                    None => self.change(&["worktree", "add", "--quiet", "--detach", "--", path, head]),
                }
            }
            Step::Commit { commit } => {
                ensure!(
                    self.current_branch().as_ref() == Some(&commit.branch),
                    "{} is no longer checked out",
                    commit.branch
                );
                self.change(&["merge", "--quiet", "--ff-only", "--no-autostash", "--no-squash", &commit.sha])
            }
            Step::Push { commit, .. } => {
                let (remote, to) = (&commit.remote.0, format!("{}:refs/heads/{}", commit.sha, commit.remote.1));
                self.run_remote(&[
                    "push",
                    "--quiet",
                    "--no-force",
                    "--no-follow-tags",
                    "--recurse-submodules=no",
                    "--",
                    remote,
                    &to,
                ])
                .bytes()
                .map(drop)
            }
            _ => unreachable!("{step:?} is not a git write"),
        }
    }

    fn change(&self, args: &[&str]) -> Result<()> {
        self.run(args).bytes().map(drop)
    }

    fn remove_worktree(&self, path: &str, head: &str, expect_missing: bool) -> Result<()> {
        let all = self.worktrees()?;
        let found = all.iter().find(|worktree| worktree.path == path).cloned();
        let Some(mut worktree) = found.filter(|worktree| worktree.head == head && worktree.missing == expect_missing)
        else {
            bail!("it has just changed");
        };
        if !worktree.missing {
            inspect(&mut worktree, &all);
        }
        if let Some(obstacle) = worktree.obstacle() {
            bail!(obstacle);
        }
        if self.resolve(head).is_some() {
            self.keep_from_gc(head)?;
        }
        self.change(&["worktree", "remove", "--", path])
    }

    fn keep_from_gc(&self, commit: &str) -> Result<()> {
        self.change(&["update-ref", &format!("refs/tidewatch/undo/{commit}"), commit])
    }
}
