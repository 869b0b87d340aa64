//! What is in the trash, and its expiry.

use std::collections::HashMap;

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::Runner;
use crate::domain::run::RunId;
use crate::domain::step::Step;
use crate::git::Git;
use crate::store::RunLock;
use crate::text::count;
use crate::trash::TrashLabel;

pub struct TrashItem {
    pub label: TrashLabel,
    pub folder: std::path::PathBuf,
    pub bytes: u64,
    pub expires_at: Timestamp,
    /// The run that removed it. `None` for a file, and if the journal here has no such run.
    pub run: Option<RunId>,
}

impl Runner<'_> {
    fn expiry_of(&self, label: &TrashLabel) -> Timestamp {
        label.expiry(self.loader.config.settings().trash.keep_days.get())
    }

    /// Maps each trash key to the last run that moved something there.
    fn runs_by_trash_key(&self) -> Result<HashMap<String, RunId>> {
        let mut runs = HashMap::new();
        for run in self.store.runs()? {
            for entry in run.tasks.iter().flat_map(|task| &task.entries) {
                if let Step::Branch {
                    trash: Some(key),
                    present: false,
                    ..
                }
                | Step::Worktree {
                    trash: Some(key),
                    present: false,
                    ..
                }
                | Step::Prune {
                    trash: Some(key),
                    present: false,
                    ..
                } = &entry.step
                {
                    let last = runs.entry(key.clone()).or_insert(run.id);
                    *last = run.id.max(*last);
                }
            }
        }
        Ok(runs)
    }

    /// Returns the items in the trash, oldest first, and an error for each that could not be read.
    pub fn trash_items(&self) -> Result<(Vec<TrashItem>, Vec<anyhow::Error>)> {
        let mut items = Vec::new();
        let mut unreadable = Vec::new();
        if let Some(trash) = self.workspace.git.as_ref().map(Git::trash) {
            let runs = self.runs_by_trash_key()?;
            for key in trash.keys()? {
                match trash.label(&key) {
                    Ok(label) => items.push(TrashItem {
                        folder: trash.place(&key),
                        bytes: trash.bytes(&key),
                        expires_at: self.expiry_of(&label),
                        run: runs.get(&key).copied(),
                        label,
                    }),
                    Err(error) => unreadable.push(error),
                }
            }
        }
        items.sort_by_key(|item| item.label.removed_at);
        Ok((items, unreadable))
    }

    /// Deletes everything in the trash for good.
    pub fn empty_trash(&self) -> Result<()> {
        let _lock = self.lock()?;
        if let Some(run) = self.store.unsettled_runs()?.first() {
            bail!(
                "run {} is not settled and may need the trash, so it is kept; run `tidewatch \
                 resume` first",
                run.id
            );
        }
        self.discard_from_trash(|_, _| true)?;
        Ok(())
    }

    /// Deletes the expired items, except those that hold the only copy of something. It does
    /// nothing while a run may still need the trash. Returns a note if it deleted any.
    pub fn expire_trash(&self) -> Result<Option<String>> {
        let Some(_lock) = RunLock::try_acquire(&self.store.folder())? else {
            return Ok(None);
        };
        if !self.store.unsettled_runs()?.is_empty() {
            return Ok(None);
        }
        let now = Timestamp::now();
        let deleted = self.discard_from_trash(|git, key| {
            git.trash().label(key).is_ok_and(|label| {
                self.expiry_of(&label) <= now && git.only_copies(key, &label).is_empty()
            })
        })?;
        if deleted == 0 {
            return Ok(None);
        }
        let items = count(deleted, "expired item");
        Ok(Some(format!("Deleted {items} from the trash for good.")))
    }

    /// Deletes the items that `is_due` picks, and returns how many there were.
    fn discard_from_trash(&self, is_due: impl Fn(&Git, &str) -> bool) -> Result<usize> {
        let Some(git) = &self.workspace.git else {
            return Ok(0);
        };
        git.trash().finish_deleting()?;
        git.date_stray_pins()?;
        let mut due = git.trash().keys()?;
        due.retain(|key| is_due(git, key));
        for key in &due {
            git.discard(key)?;
        }
        Ok(due.len())
    }
}
