//! Where removed worktrees, entries, reflogs and files wait until they are restored or expire.
//!
//! Each removal has a folder of its own, named by a key, with a label that says what it is. Things
//! get there by rename, so that a build folder of any size costs nothing and arrives whole.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::domain::snapshot::Trashed;

const LABEL_FILE: &str = "label.json";
/// A folder gets this suffix before its content is deleted, so that a half-deleted one is never
/// restored.
const DELETING_SUFFIX: &str = ".deleting";

#[derive(Clone, Debug)]
pub struct Trash {
    pub folder: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrashLabel {
    pub kind: Trashed,
    /// The path or branch name that the removed thing had.
    pub name: String,
    /// When it was removed, by the real clock, because `--now` must not make anything expire.
    pub removed_at: Timestamp,
    /// The name of a worktree's folder under `.git/worktrees`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry_name: Option<String>,
    /// The git data that only a worktree's entry has, such as staged changes, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub own_state: Vec<String>,
}

impl TrashLabel {
    pub fn new(kind: Trashed, name: &str) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            removed_at: Timestamp::now(),
            entry_name: None,
            own_state: Vec::new(),
        }
    }

    pub fn expiry(&self, keep_days: u16) -> Timestamp {
        let kept_for = SignedDuration::from_hours(24 * i64::from(keep_days));
        self.removed_at
            .checked_add(kept_for)
            .unwrap_or(Timestamp::MAX)
    }
}

impl Trash {
    pub fn in_git_folder(common_dir: &Path) -> Self {
        Self {
            folder: common_dir.join("tidewatch").join("trash"),
        }
    }

    /// The folder of one removal, which may not exist.
    pub fn place(&self, key: &str) -> PathBuf {
        self.folder.join(key)
    }

    /// Makes the folder of a removal, before anything is moved into it.
    pub fn prepare(&self, key: &str, label: &TrashLabel) -> Result<PathBuf> {
        let place = self.place(key);
        fs::create_dir_all(&place)
            .and_then(|()| fs::write(place.join(LABEL_FILE), serde_json::to_vec_pretty(label)?))
            .with_context(|| format!("cannot write to the trash, {}", self.folder.display()))?;
        Ok(place)
    }

    pub fn label(&self, key: &str) -> Result<TrashLabel> {
        let path = self.place(key).join(LABEL_FILE);
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn keys(&self) -> Result<Vec<String>> {
        let mut keys = self.names()?;
        keys.retain(|name| !name.ends_with(DELETING_SUFFIX));
        Ok(keys)
    }

    fn names(&self) -> Result<Vec<String>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.with_context(|| format!("cannot list {}", self.folder.display()))?,
        };
        let mut names = Vec::new();
        for entry in entries {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                names.push(entry.file_name().to_string_lossy().into_owned());
            }
        }
        names.sort();
        Ok(names)
    }

    pub fn bytes(&self, key: &str) -> u64 {
        let entries = WalkDir::new(self.place(key)).into_iter().flatten();
        entries
            .filter_map(|entry| entry.metadata().ok())
            .filter(|file| file.is_file())
            .map(|file| file.len())
            .sum()
    }

    /// Deletes a removal for good.
    pub fn delete(&self, key: &str) -> Result<()> {
        let doomed = self.folder.join(format!("{key}{DELETING_SUFFIX}"));
        delete_folder(&doomed)?;
        if self.place(key).exists() {
            fs::rename(self.place(key), &doomed)?;
        }
        delete_folder(&doomed)
    }

    /// Goes on with deletions that were interrupted.
    pub fn finish_deleting(&self) -> Result<()> {
        for name in self
            .names()?
            .iter()
            .filter(|name| name.ends_with(DELETING_SUFFIX))
        {
            delete_folder(&self.folder.join(name))?;
        }
        Ok(())
    }
}

/// Renames a file or folder, and creates the folders above `to`. Fails if something is at `to`.
pub fn relocate(from: &Path, to: &Path) -> Result<()> {
    ensure!(
        to.symlink_metadata().is_err(),
        "something else is now at {}; move that away first",
        to.display()
    );
    fs::create_dir_all(to.parent().unwrap_or(to))
        .and_then(|()| fs::rename(from, to))
        .with_context(|| format!("cannot move {} to {}", from.display(), to.display()))
}

fn delete_folder(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        // Some tools, such as Go's, make the folders of their caches read-only.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            for entry in WalkDir::new(folder)
                .into_iter()
                .flatten()
                .filter(|entry| entry.file_type().is_dir())
            {
                _ = crate::platform::make_writable(entry.path());
            }
            fs::remove_dir_all(folder)
        }
        other => other,
    }
    .with_context(|| format!("cannot delete {}", folder.display()))
}
