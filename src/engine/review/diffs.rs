//! A pull request's diff over one span of its history: from the clone where that has the commits,
//! else from GitHub.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use crate::domain::review::{ChangedFile, DiffSpan, PullDiff};
use crate::domain::ticket::Pull;
use crate::engine::Engine;
use crate::engine::sync::versions::FileVersions;
use crate::review::interdiff::FourVersions;
use crate::review::masked;
use crate::status::thread::tracing::Version;
use crate::text::short_sha;

/// GitHub's comparison of two commits lists no more files.
const MOST_COMPARED: usize = 300;

/// A head, where it left the base branch, and what it changes.
struct ComparedHead<'a> {
    sha: &'a str,
    base: String,
    files: &'a [ChangedFile],
}

impl ComparedHead<'_> {
    fn file(&self, path: &str) -> Option<&ChangedFile> {
        self.files.iter().find(|file| file.path == path)
    }

    /// The commits and paths of one file before and after.
    fn places<'a>(&'a self, path: &'a str) -> [(&'a str, &'a str); 2] {
        let before = self
            .file(path)
            .and_then(|file| file.previous_path.as_deref());
        [(&self.base, before.unwrap_or(path)), (self.sha, path)]
    }
}

/// The files that the two heads change differently, by their names in the old and in the new.
fn differing<'a>(old: &'a ComparedHead, new: &'a ComparedHead) -> Vec<(&'a str, &'a str)> {
    let only_in = |one: &'a ComparedHead, other: &ComparedHead| {
        Vec::from_iter(
            one.files
                .iter()
                .map(|it| it.path.as_str())
                .filter(|path| other.file(path).is_none()),
        )
    };
    // A file that the pull request adds has no earlier name on the base branch, so its rename shows
    // only so.
    let renamed = match (&only_in(old, new)[..], &only_in(new, old)[..]) {
        (&[from], &[to])
            if old.file(from).is_some_and(is_added) && new.file(to).is_some_and(is_added) =>
        {
            Some((from, to))
        }
        _ => None,
    };
    let is_alike = |path: &str| match (old.file(path), new.file(path)) {
        (Some(a), Some(b)) => a.patch.is_some() && b.patch.is_some() && a.patch == b.patch,
        _ => renamed.is_some_and(|(from, to)| path == from || path == to),
    };
    let paths = BTreeSet::from_iter(old.files.iter().chain(new.files).map(|it| it.path.as_str()));
    let others = paths.into_iter().filter(|path| !is_alike(path));
    others.map(|path| (path, path)).chain(renamed).collect()
}

fn is_added(file: &ChangedFile) -> bool {
    file.patch
        .as_ref()
        .is_some_and(|patch| patch.starts_with("@@ -0,0 "))
}

impl Engine {
    /// `None` unless the clone has the head and the base.
    pub(in crate::engine) fn changes_in_clone(&self, pull: &Pull) -> Option<Vec<ChangedFile>> {
        let git = self.workspace.git.as_ref()?;
        Some(git.compare(pull.base_sha.as_ref()?, &pull.head_sha)?.1)
    }

    async fn compare(&self, base: &str, head: &str) -> Result<(String, Vec<ChangedFile>)> {
        match self
            .workspace
            .git
            .as_ref()
            .and_then(|git| git.compare(base, head))
        {
            Some(compared) => Ok(compared),
            None => Ok(self.client()?.compare(base, head).await?),
        }
    }

    /// From the clone where that has the commits, else from GitHub.
    pub async fn commit_messages(&self, commits: &[String]) -> Result<Vec<String>> {
        let in_clone = |sha: &String| {
            let git = self.workspace.git.as_ref()?;
            git.run(&[
                "log",
                "-1",
                "--no-notes",
                "--format=%B",
                "--end-of-options",
                sha,
                "--",
            ])
            .text()
            .ok()
        };
        match commits.iter().map(in_clone).collect() {
            Some(messages) => Ok(messages),
            None => Ok(self.client()?.commit_messages(commits).await?),
        }
    }

    /// `whole` is the change as a whole, which is known already.
    pub async fn pull_diff(
        &self,
        pull: &Pull,
        whole: &[ChangedFile],
        span: DiffSpan,
    ) -> Result<PullDiff> {
        let mut diff = PullDiff {
            span: span.clone(),
            to: pull.head_sha.clone(),
            files: Vec::new(),
            remarks: Vec::new(),
        };
        match span {
            DiffSpan::Whole => diff.files = whole.to_vec(),
            DiffSpan::Commit(sha) => {
                let commit = pull.commits.iter().find(|commit| commit.sha == sha);
                let parent = commit
                    .and_then(|it| it.parents.first())
                    .context("that commit has no parent")?;
                diff.files = masked(self.compare(parent, &sha).await?.1);
                diff.remarks.extend(cut_short(&diff.files));
                diff.to = sha;
            }
            DiffSpan::Since(old) => {
                self.fill_since(&mut diff, pull, &old)
                    .await
                    .with_context(|| {
                        format!("what changed since {} cannot be shown", short_sha(&old))
                    })?
            }
        }
        Ok(diff)
    }

    async fn fill_since(&self, diff: &mut PullDiff, pull: &Pull, old_head: &str) -> Result<()> {
        let tip = pull.base_sha.as_ref().context("its base branch is gone")?;
        let (old_base, old_files) = self.compare(tip, old_head).await?;
        let (new_base, new_files) = self.compare(tip, &pull.head_sha).await?;
        diff.remarks
            .extend(cut_short(&old_files).or(cut_short(&new_files)));
        let old = ComparedHead {
            sha: old_head,
            base: old_base,
            files: &old_files,
        };
        let new = ComparedHead {
            sha: &pull.head_sha,
            base: new_base,
            files: &new_files,
        };
        let paths = differing(&old, &new);
        let mut versions = FileVersions::default();
        let places = paths
            .iter()
            .flat_map(|(from, to)| [old.places(from), new.places(to)].concat());
        versions
            .fetch((self.workspace.git.as_ref(), self.client()?), places)
            .await?;
        for (from, to) in paths {
            let text = |(commit, path)| match versions.version(commit, path) {
                Version::Text(text) => Some(text),
                Version::Absent => Some(""),
                Version::Unreadable => None,
            };
            let patch = match (old.places(from).map(text), new.places(to).map(text)) {
                ([Some(old_base), Some(old_head)], [Some(new_base), Some(new_head)]) => {
                    let (patch, conflicts) = FourVersions {
                        old_base,
                        old_head,
                        new_base,
                        new_head,
                    }
                    .patch();
                    if conflicts {
                        diff.remarks.push(format!(
                            "The rebase conflicted in {to}; the conflict shows as removed lines."
                        ));
                    }
                    Some(patch)
                }
                _ if versions.are_same((old.sha, from), (new.sha, to)) => Some(String::new()),
                _ => None,
            };
            if patch.as_deref() != Some("") || from != to {
                diff.files.push(ChangedFile {
                    mode_change: None,
                    path: to.to_owned(),
                    previous_path: (from != to).then(|| from.to_owned()),
                    is_deleted: versions.version(new.sha, to) == Version::Absent,
                    patch,
                });
            }
        }
        diff.files = masked(std::mem::take(&mut diff.files));
        Ok(())
    }
}

fn cut_short(files: &[ChangedFile]) -> Option<String> {
    (files.len() == MOST_COMPARED).then(|| {
        format!(
            "GitHub compares only {MOST_COMPARED} files; a clone that has these commits shows all."
        )
    })
}
