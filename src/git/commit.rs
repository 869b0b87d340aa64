//! Committing a run's files, and nothing else that is staged or edited.

use anyhow::{Result, bail};

use super::Git;
use super::entry::operation_in_progress;
use crate::domain::run::HeadCommit;

impl Git {
    /// Creates a commit on `parent` that gives one file new text. No ref, index or working file
    /// changes.
    pub fn draft_commit(
        &self,
        parent: &str,
        path: &str,
        text: &str,
        message: &str,
    ) -> Result<String> {
        let line = |invocation: super::Invocation| anyhow::Ok(invocation.text()?.trim().to_owned());
        let folder = tempfile::tempdir()?;
        let listed = self
            .run(&["--literal-pathspecs", "ls-tree", parent, "--", path])
            .text()?;
        let Some(mode @ ("100644" | "100755")) = listed.split(' ').next() else {
            bail!("{path} is not a regular file of the commit")
        };
        let indexed = |args: &[&str]| {
            self.run(args)
                .env("GIT_INDEX_FILE", folder.path().join("index"))
        };
        let blob = line(
            self.run(&["hash-object", "-w", "--stdin", "--no-filters"])
                .input(text),
        )?;
        line(indexed(&["read-tree", parent]))?;
        line(indexed(&["update-index", "--cacheinfo", mode, &blob, path]))?;
        line(
            self.run(&[
                "commit-tree",
                "-p",
                parent,
                &line(indexed(&["write-tree"]))?,
            ])
            .input(message),
        )
    }

    /// Returns HEAD's commit and the paths that it changed, or `None` on a branch with no commit
    /// yet.
    pub fn head_commit(&self) -> Result<Option<HeadCommit>> {
        let Some(sha) = self.head() else {
            return Ok(None);
        };
        let listing = [
            "diff-tree",
            "-r",
            "-z",
            "--root",
            "--name-only",
            "--no-renames",
            "--no-commit-id",
            &sha,
        ];
        let changed = self.run(&listing).entries()?;
        Ok(Some(HeadCommit { sha, changed }))
    }

    /// Commits only these paths. On failure the files stay as they are, and the index as it was.
    pub fn commit_only(&self, paths: &[String], message: &str) -> Result<()> {
        if let Some(operation) = operation_in_progress(&self.root) {
            bail!("{operation} is in progress");
        }
        if self.run(&["var", "GIT_COMMITTER_IDENT"]).line().is_none() {
            bail!("git does not know who you are; set user.name and user.email with `git config`");
        }
        let on = |args: &[&str], paths: &[&String]| {
            let listed: String = paths.iter().map(|path| format!("{path}\0")).collect();
            self.run(
                &[
                    &["--literal-pathspecs"],
                    args,
                    &["--pathspec-from-file=-", "--pathspec-file-nul"],
                ]
                .concat(),
            )
            .input(listed)
        };
        let tracked: std::collections::HashSet<String> = self.run(&["ls-files", "-z"]).entries()?;
        let new: Vec<&String> = paths
            .iter()
            .filter(|path| !tracked.contains(path.as_str()))
            .collect();
        if !new.is_empty() {
            on(&["add", "--intent-to-add"], &new).bytes()?;
        }
        let parent = self.head();
        let committed = on(
            &["commit", "--quiet", "--only", "--message", message],
            &Vec::from_iter(paths),
        )
        .in_foreground()
        .bytes();
        if committed.is_err() && !new.is_empty() {
            on(&["rm", "--cached", "--quiet"], &new).bytes()?;
        }
        committed
            .map_err(|error| error.context("git refused the commit, perhaps through a hook"))?;
        if let Some(parent) = parent
            && let Some(commit) = self.head_commit()?
            && let Some(extra) = commit.changed.iter().find(|path| !paths.contains(path))
        {
            self.run(&[
                "update-ref",
                "-m",
                "taken back by tidewatch",
                "HEAD",
                &parent,
                &commit.sha,
            ])
            .bytes()?;
            on(&["reset", "--quiet"], &Vec::from_iter(paths)).bytes()?;
            bail!("a hook added {extra} to the commit, so it was taken back");
        }
        Ok(())
    }
}
