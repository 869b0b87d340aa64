//! What is in the trash, and its expiry.

use anyhow::{Result, bail};
use jiff::{SignedDuration, Timestamp};

use super::Runner;
use crate::git::Git;
use crate::store::RunLock;
use crate::trash::TrashLabel;

pub struct TrashItem {
    pub label: TrashLabel,
    pub folder: std::path::PathBuf,
    pub bytes: u64,
    pub expires_at: Timestamp,
}

impl Runner<'_> {
    fn expiry_of(&self, label: &TrashLabel) -> Timestamp {
        let kept_for = SignedDuration::from_hours(
            24 * i64::from(self.loader.config.settings().trash.keep_days.get()),
        );
        label
            .removed_at
            .checked_add(kept_for)
            .unwrap_or(Timestamp::MAX)
    }

    /// Oldest first, and why the others could not be read.
    pub fn trash_items(&self) -> Result<(Vec<TrashItem>, Vec<anyhow::Error>)> {
        let mut items = Vec::new();
        let mut unreadable = Vec::new();
        if let Some(trash) = self.workspace.git.as_ref().map(Git::trash) {
            for key in trash.keys()? {
                match trash.label(&key) {
                    Ok(label) => items.push(TrashItem {
                        folder: trash.place(&key),
                        bytes: trash.bytes(&key),
                        expires_at: self.expiry_of(&label),
                        label,
                    }),
                    Err(error) => unreadable.push(error),
                }
            }
        }
        items.sort_by_key(|item| item.label.removed_at);
        Ok((items, unreadable))
    }

    /// Deletes all of it for good.
    pub fn empty_trash(&self) -> Result<()> {
        let _lock = self.lock()?;
        if let Some(run) = self.store.unsettled_runs()?.first() {
            bail!(
                "run {} is not settled and may need the trash, so it is kept; run `tidewatch resume` first",
                run.id
            );
        }
        self.discard_from_trash(|_, _| true)
    }

    /// Deletes what has expired, unless a run is under way or may still need it.
    pub fn expire_trash(&self) -> Result<()> {
        let Some(_lock) = RunLock::try_acquire(self.data_folder)? else {
            return Ok(());
        };
        if !self.store.unsettled_runs()?.is_empty() {
            return Ok(());
        }
        let now = Timestamp::now();
        self.discard_from_trash(|git, key| {
            git.trash()
                .label(key)
                .is_ok_and(|label| self.expiry_of(&label) <= now)
        })
    }

    fn discard_from_trash(&self, is_due: impl Fn(&Git, &str) -> bool) -> Result<()> {
        let Some(git) = &self.workspace.git else {
            return Ok(());
        };
        git.trash().finish_deleting()?;
        git.date_stray_pins()?;
        git.trash()
            .keys()?
            .iter()
            .filter(|key| is_due(git, key))
            .try_for_each(|key| git.discard(key))
    }
}
