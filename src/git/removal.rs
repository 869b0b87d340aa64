//! Moving worktrees and branches to the trash, and back.
//!
//! A worktree is two folders: its files and its entry. The files leave first and return last. The
//! only state in between is thus a worktree whose folder is missing, which git understands, and
//! from which both a removal and a restore can continue.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use jiff::Timestamp;

use super::entry::WorktreeEntry;
use super::pins::object_ids_in;
use super::{Git, Invocation};
use crate::domain::snapshot::{OverdueRemoval, Trashed, Worktree};
use crate::text::short_sha;
use crate::trash::{TrashLabel, relocate};

const FILES: &str = "files";
const ENTRY: &str = "entry";
const REFLOG: &str = "reflog";

/// The worktree that a step expects to find, and its key in the trash.
pub(super) struct Expected<'a> {
    pub path: &'a str,
    pub head: &'a str,
    pub key: &'a str,
}

impl Git {
    /// Moves a worktree to the trash. `ignored` holds the ignored paths that the operator was
    /// shown, and is `None` for a worktree whose folder is gone.
    pub(super) fn trash_worktree(
        &self,
        expected: Expected,
        ignored: Option<&[String]>,
    ) -> Result<()> {
        let Expected { path, head, key } = expected;
        let trash = self.trash();
        let files_to_move = ignored.is_some() && !trash.place(key).join(FILES).exists();
        let all = self.worktrees()?;
        let is_it = |found: &&Worktree| {
            found.path == path && found.head == head && found.missing != files_to_move
        };
        let mut worktree = all
            .iter()
            .find(is_it)
            .context("it has just changed")?
            .clone();
        self.inspect(&mut worktree, &all);
        if let Some(why) = worktree
            .obstacle()
            .or_else(|| worktree.newly_ignored(ignored?))
        {
            bail!(why);
        }

        let entry = self.entry_of(path).context("it has just changed")?;
        let entry_name = entry
            .folder
            .file_name()
            .map(|name| name.to_string_lossy().into_owned());
        let place = trash.prepare(
            key,
            &TrashLabel {
                entry_name,
                own_state: worktree.own_state.clone(),
                ..TrashLabel::new(Trashed::Worktree, path)
            },
        )?;
        self.pin(key, head, entry.objects(self)?)?;
        if files_to_move {
            relocate(Path::new(path), &place.join(FILES)).inspect_err(|_| _ = self.discard(key))?;
        }
        relocate(&entry.folder, &place.join(ENTRY)).inspect_err(|_| {
            // If this fails too, the roll-back tries again.
            _ = self.restore_worktree(Expected { path, head, key }, None);
        })
    }

    /// Lists what a removal holds that git and the journal have no copy of. If its files cannot be
    /// listed, an entry says so.
    pub fn only_copies(&self, key: &str, label: &TrashLabel) -> Vec<String> {
        let place = self.trash().place(key);
        let mut all = label.own_state.clone();
        if label.kind == Trashed::Worktree && place.join(FILES).exists() {
            let listed = Invocation::new(
                &place.join(FILES),
                &[
                    "ls-files",
                    "--others",
                    "--directory",
                    "--no-empty-directory",
                    "-z",
                ],
            )
            .env("GIT_DIR", &self.common_dir)
            .env("GIT_WORK_TREE", place.join(FILES))
            .env("GIT_INDEX_FILE", place.join(ENTRY).join("index"))
            .entries::<Vec<_>>();
            match listed {
                Ok(paths) => all.extend(paths),
                Err(_) => all.push("files that could not be listed".to_owned()),
            }
        }
        all
    }

    /// Returns, by trash key, the removals that have expired but are kept because they hold the
    /// only copy of something.
    pub fn overdue_removals(&self, keep_days: u16) -> Result<BTreeMap<String, OverdueRemoval>> {
        let trash = self.trash();
        let overdue = |key: String| {
            let label = trash
                .label(&key)
                .ok()
                .filter(|it| it.expiry(keep_days) <= Timestamp::now())?;
            let only_copies = Some(self.only_copies(&key, &label)).filter(|it| !it.is_empty())?;
            let removal = OverdueRemoval {
                path: label.name,
                removed_at: label.removed_at,
                only_copies,
            };
            Some((key, removal))
        };
        Ok(trash.keys()?.into_iter().filter_map(overdue).collect())
    }

    pub(super) fn restore_worktree(&self, expected: Expected, branch: Option<&str>) -> Result<()> {
        let Expected { path, head, key } = expected;
        let place = self.trash().place(key);
        let files = place.join(FILES);
        let entry = place.join(ENTRY);
        ensure!(
            files.exists() || entry.exists(),
            "it is no longer in the trash; `git worktree add` can check out {} again",
            short_sha(head)
        );
        ensure!(
            !files.exists() || Path::new(path).symlink_metadata().is_err(),
            "something else is now at {path}; move that away first"
        );
        if entry.exists() {
            if let Some(branch) = branch {
                self.ensure_free_at(branch, head)?;
            }
            relocate(&entry, &self.place_for_entry(key, &files)?)?;
        }
        if files.exists() {
            relocate(&files, Path::new(path))?;
        }
        self.discard(key)
    }

    /// Returns where to restore a worktree's entry: its old place, or a free one if a newer
    /// worktree has taken that name. In that case the worktree's `.git` file is pointed at the new
    /// place.
    fn place_for_entry(&self, key: &str, files: &Path) -> Result<PathBuf> {
        let name = self
            .trash()
            .label(key)?
            .entry_name
            .context("its label in the trash is incomplete")?;
        let entries = self.common_dir.join("worktrees");
        let numbered = (1..).map(|number| entries.join(format!("{name}{number}")));
        let mut places = std::iter::once(entries.join(&name)).chain(numbered);
        let free = places
            .find(|place| place.symlink_metadata().is_err())
            .expect("the numbers do not end");
        if !free.ends_with(&name) {
            ensure!(
                files.exists(),
                "a newer worktree is also called {name}; remove that one first"
            );
            fs::write(files.join(".git"), format!("gitdir: {}\n", free.display()))?;
        }
        Ok(free)
    }

    fn ensure_free_at(&self, branch: &str, head: &str) -> Result<()> {
        ensure!(
            self.resolve(&format!("refs/heads/{branch}")).as_deref() == Some(head),
            "branch {branch} has moved"
        );
        self.ensure_not_in_use(branch)
    }

    fn ensure_not_in_use(&self, branch: &str) -> Result<()> {
        match self
            .worktrees()?
            .iter()
            .find(|worktree| worktree.uses(branch))
        {
            Some(user) => bail!("{branch} is checked out or being rebased in {}", user.path),
            None => Ok(()),
        }
    }

    /// Checks a removed worktree out anew. This undoes a journalled removal that kept nothing in
    /// the trash.
    pub(super) fn check_out_again(
        &self,
        path: &str,
        head: &str,
        branch: Option<&str>,
    ) -> Result<()> {
        ensure!(
            Path::new(path).symlink_metadata().is_err(),
            "something else is now at {path}"
        );
        match branch {
            Some(branch) => {
                self.ensure_free_at(branch, head)?;
                self.change(&["worktree", "add", "--quiet", "--", path, branch])
            }
            None => self.change(&["worktree", "add", "--quiet", "--detach", "--", path, head]),
        }
    }

    pub(super) fn entry_of(&self, path: &str) -> Option<WorktreeEntry> {
        let mut entries = WorktreeEntry::all(&self.common_dir).into_iter();
        entries
            .find(|(recorded, _)| recorded == Path::new(path))
            .map(|(_, entry)| entry)
    }

    fn reflog_file(&self, branch: &str) -> PathBuf {
        self.common_dir.join("logs/refs/heads").join(branch)
    }

    /// The commits that a branch has been at.
    pub(super) fn reflog_of(&self, branch: &str) -> BTreeSet<String> {
        let name = format!("refs/heads/{branch}");
        let listed = self
            .run(&["log", "--walk-reflogs", "--format=%H", &name, "--"])
            .text()
            .unwrap_or_default();
        object_ids_in(&listed).collect()
    }

    pub(super) fn trash_branch(&self, name: &str, tip: &str, key: &str) -> Result<()> {
        self.ensure_not_in_use(name)?;
        let place = self
            .trash()
            .prepare(key, &TrashLabel::new(Trashed::Branch, name))?;
        let earlier_tips = match fs::read(self.reflog_file(name)) {
            Ok(reflog) => {
                fs::write(place.join(REFLOG), &reflog)?;
                object_ids_in(&crate::text::decode_output(&reflog)).collect()
            }
            // With the reftable format there is no such file.
            Err(_) => self.reflog_of(name),
        };
        self.pin(key, tip, earlier_tips)?;
        // With the old value given, git deletes the ref only if it still holds it.
        self.change(&[
            "update-ref",
            "--no-deref",
            "-d",
            &format!("refs/heads/{name}"),
            tip,
        ])
        .inspect_err(|_| _ = self.discard(key))
    }

    /// Restores a deleted branch. Only the reflog comes from the trash, so this works for as long
    /// as git has the commit.
    pub(super) fn restore_branch(&self, name: &str, tip: &str, key: &str) -> Result<()> {
        ensure!(
            self.resolve(tip).is_some(),
            "it is no longer in the trash, and git has dropped {}",
            short_sha(tip)
        );
        self.change(&[
            "update-ref",
            "-m",
            "commit restored by tidewatch",
            &format!("refs/heads/{name}"),
            tip,
            "",
        ])?;
        let saved = self.trash().place(key).join(REFLOG);
        let reflog = self.reflog_file(name);
        if saved.exists() {
            fs::create_dir_all(reflog.parent().expect("it is below the git folder"))?;
            fs::rename(saved, reflog)?;
        } else if self.common_dir.join("reftable").exists() {
            // The reflog could not be saved, so its commits stay pinned until they expire.
            return Ok(());
        }
        self.discard(key)
    }
}
