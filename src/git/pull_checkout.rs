//! Checking a pull request out. Nothing is overwritten, and no hook runs: the pull request may have
//! changed those.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::{Git, Invocation, operation_in_progress};
use crate::text::short_sha;

pub struct PullBranch<'a> {
    pub number: u64,
    pub head_sha: &'a str,
    /// The name of the pull request's branch, if that is in the repository itself and not in a
    /// fork.
    pub own_branch: Option<&'a str>,
    pub remote: &'a str,
}

impl Git {
    /// Checks the pull request out, and returns its branch and the worktree that has it. That is
    /// this worktree, unless another has the branch already or unsaved work is in the way.
    pub fn check_out(&self, pull: &PullBranch) -> Result<(String, PathBuf)> {
        let PullBranch {
            number,
            head_sha,
            remote,
            ..
        } = *pull;
        let pull_ref = format!("refs/pull/{number}/head");
        if self.resolve(head_sha).is_none() {
            self.run_remote(&[
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-recurse-submodules",
                "--",
                remote,
                &pull_ref,
            ])
            .bytes()
            .with_context(|| format!("cannot fetch #{number} from {remote}"))?;
        }
        let head = self.resolve(head_sha).with_context(|| {
            format!(
                "{remote} no longer has #{number} at {}; sync, and try again",
                short_sha(head_sha)
            )
        })?;
        let is_a_name = |name: &&str| {
            !name.starts_with('-')
                && self
                    .run(&["check-ref-format", &format!("refs/heads/{name}")])
                    .bytes()
                    .is_ok()
        };
        let branches = self
            .run(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])
            .text()?;
        // Git cannot have both `pr` and `pr/2`.
        let is_free = |name: &&str| {
            let is_below =
                |a: &str, b: &str| a.strip_prefix(b).is_some_and(|it| it.starts_with('/'));
            !branches
                .lines()
                .any(|other| is_below(name, other) || is_below(other, name))
        };
        let (branch, upstream) = match pull.own_branch.filter(is_a_name).filter(is_free) {
            Some(name) => (name.to_owned(), format!("refs/heads/{name}")),
            None if is_free(&format!("pr/{number}").as_str()) => (format!("pr/{number}"), pull_ref),
            None => (format!("pr-{number}"), pull_ref),
        };
        let tip = self.resolve(&format!("refs/heads/{branch}"));
        let is_behind = tip
            .as_ref()
            .is_some_and(|tip| !self.is_ancestor(&head, tip));
        if let Some(tip) = tip.as_ref().filter(|_| is_behind) {
            // After a force-push, a copy that was never worked on can simply follow.
            let is_mere_copy = self.setting_of(&branch, LAST_HEAD_KEY).as_ref() == Some(tip);
            ensure!(
                is_mere_copy || self.is_ancestor(tip, &head),
                "your branch {branch} has commits that #{number} does not; rebase or rename it \
                 first"
            );
        }

        let mut worktrees = self.worktrees()?.into_iter();
        let holder = worktrees.find(|it| !it.missing && it.branch.as_ref() == Some(&branch));
        let mut switch = vec![
            "switch",
            "--quiet",
            "--no-overwrite-ignore",
            "--no-recurse-submodules",
        ];
        if tip.is_none() || is_behind {
            switch.extend(["--no-track", "-C", &branch, &head]);
        } else {
            switch.push(&branch);
        }
        let place = match holder {
            Some(worktree) if !is_behind => worktree.path.into(),
            Some(worktree) => {
                let place = PathBuf::from(worktree.path);
                if is_busy(&place)? {
                    bail!(
                        "{branch} is behind #{number}, and {} has unsaved work on it; commit or \
                         stash that first",
                        place.display()
                    );
                }
                guarded(&place, &switch)?;
                place
            }
            None if !self.is_bare && !is_busy(&self.root)? => {
                guarded(&self.root, &switch)?;
                self.root.clone()
            }
            None => {
                let mut name = self.root.file_name().unwrap_or_default().to_owned();
                name.push(format!("-pr-{number}"));
                let place = self.root.with_file_name(name);
                ensure!(
                    !place.exists(),
                    "this clone has unsaved work, and {} is in the way of a worktree",
                    place.display()
                );
                guarded(
                    &self.root,
                    &[
                        "worktree",
                        "add",
                        "--quiet",
                        "--detach",
                        &place.to_string_lossy(),
                        &head,
                    ],
                )?;
                // A worktree that is left behind would be in the way of the next try.
                guarded(&place, &switch).inspect_err(|_| {
                    _ = guarded(
                        &self.root,
                        &["worktree", "remove", &place.to_string_lossy()],
                    );
                })?;
                place
            }
        };
        let set = |key: &str, value: &str| {
            self.run(&["config", &format!("branch.{branch}.{key}"), value])
                .bytes()
        };
        if tip.is_none() {
            set("remote", remote)?;
            set("merge", &upstream)?;
        }
        if tip.is_none() || is_behind {
            set(LAST_HEAD_KEY, &head)?;
        }
        Ok((branch, place))
    }

    fn setting_of(&self, branch: &str, key: &str) -> Option<String> {
        self.run(&["config", &format!("branch.{branch}.{key}")])
            .line()
    }
}

/// The key, in a branch's git config, of the pull request head that the branch was last set to.
const LAST_HEAD_KEY: &str = "tidewatchcopied";

fn is_busy(worktree: &std::path::Path) -> Result<bool> {
    let run = |args: &[&str]| Invocation::new(worktree, args).text();
    let changes = run(&["status", "--porcelain", "--untracked-files=normal"])?;
    // Commits that were made on no branch would be left behind.
    let holders = run(&["for-each-ref", "--count=1", "--contains=HEAD"])?;
    Ok(!changes.is_empty() || holders.is_empty() || operation_in_progress(worktree).is_some())
}

/// Runs git as untrusted even on the default branch, because the command brings in the pull
/// request's files.
fn guarded(worktree: &std::path::Path, args: &[&str]) -> Result<()> {
    Invocation::new(worktree, args).bytes().map(drop)
}
