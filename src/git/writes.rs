//! Steps on branches and worktrees. Nothing is forced, and each write checks its subject once more.

use anyhow::{Result, ensure};

use super::Git;
use super::removal::Expected;
use crate::domain::step::Step;

impl Git {
    pub fn write(&self, step: &Step) -> Result<()> {
        match step {
            Step::CommitFiles { paths, message, .. } => self.commit_only(paths, message),
            Step::Tracking {
                branch,
                present: false,
                ..
            } => self.change(&[
                "config",
                "--local",
                "--remove-section",
                &format!("branch.{branch}"),
            ]),
            Step::Tracking {
                branch,
                entries,
                present: true,
            } => {
                let restored = self.tracking().get(branch).map_or(0, Vec::len);
                let mut missing = entries.iter().skip(restored);
                missing.try_for_each(|(key, value)| {
                    self.change(&[
                        "config",
                        "--local",
                        "--add",
                        "--",
                        &format!("branch.{branch}.{key}"),
                        value,
                    ])
                })
            }
            Step::Branch {
                name,
                tip,
                present,
                trash,
            } => {
                let key = trash.clone().unwrap_or_else(|| format!("branch-{tip}"));
                if *present {
                    self.restore_branch(name, tip, &key)
                } else {
                    self.trash_branch(name, tip, &key)
                }
            }
            Step::Worktree {
                path,
                head,
                branch,
                present,
                ignored,
                trash,
            } => {
                let key = trash
                    .clone()
                    .unwrap_or_else(|| key_for_old_step(path, head));
                let expected = Expected {
                    path,
                    head,
                    key: &key,
                };
                if !present {
                    self.trash_worktree(expected, Some(ignored))
                } else if trash.is_some() || self.trash().place(&key).exists() {
                    self.restore_worktree(expected, branch.as_deref())
                } else {
                    self.check_out_again(path, head, branch.as_deref())
                }
            }
            Step::Prune {
                path,
                head,
                present,
                trash,
            } => {
                let key = trash
                    .clone()
                    .unwrap_or_else(|| key_for_old_step(path, head));
                let expected = Expected {
                    path,
                    head,
                    key: &key,
                };
                if *present {
                    self.restore_worktree(expected, None)
                } else {
                    self.trash_worktree(expected, None)
                }
            }
            Step::Destroy { key, .. } => self.discard(key),
            Step::Commit { commit } => {
                ensure!(
                    self.current_branch().as_ref() == Some(&commit.branch),
                    "{} is no longer checked out",
                    commit.branch
                );
                self.change(&[
                    "merge",
                    "--quiet",
                    "--ff-only",
                    "--no-autostash",
                    "--no-squash",
                    &commit.sha,
                ])
            }
            Step::Push { commit, .. } => {
                let remote = &commit.remote.0;
                let to = format!("{}:refs/heads/{}", commit.sha, commit.remote.1);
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

    pub(super) fn change(&self, args: &[&str]) -> Result<()> {
        self.run(args).bytes().map(drop)
    }
}

/// Derives a trash key for a step from an old journal, which names none.
fn key_for_old_step(path: &str, head: &str) -> String {
    format!("worktree-{}", &crate::text::digest([path, head])[..16])
}
