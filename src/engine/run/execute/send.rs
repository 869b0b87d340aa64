//! One write, to GitHub, git or the disk.

use anyhow::Result;

use super::Executor;
use crate::conventions::records::file;
use crate::disk::Disk;
use crate::domain::snapshot::Content;
use crate::domain::step::Step;
use crate::engine::run::receipts::Delivery;
use crate::github::{self, WriteOutcome};

impl Executor<'_> {
    /// Sends one step. A new record must reserve its id, but with `is_restoring` a record gets its
    /// id back even if another has taken it since.
    pub(super) async fn send(&mut self, step: &Step, is_restoring: bool) -> Result<WriteOutcome> {
        if step.is_remote() {
            let now = self.clock.now();
            if self.pacer.note_write(now) {
                self.write_log.record(now);
            }
            let client = self.runner.gateway.client()?;
            let receipts = self.runner.receipts();
            receipts.before_sending(step, now)?;
            let outcome = client.write(step, &self.observer.snapshot).await;
            let delivery = match &outcome {
                Ok(WriteOutcome::Created(id)) => Delivery::Created(*id),
                Ok(_) | Err(github::Error::Unclear(_)) => Delivery::Unconfirmed,
                Err(_) => Delivery::Refused,
            };
            // If this fails, the receipt from before the send remains, so reads wait for the
            // listings to catch up.
            _ = receipts.after_sending(step, delivery, self.clock.now());
            return Ok(outcome?);
        }
        let git = self.observer.git()?;
        if let Step::File { path, from, to } = step {
            let disk = self.runner.workspace.disk(git);
            write_file(&disk, path, from.as_ref(), to.as_ref(), is_restoring)?;
        } else {
            git.write(step)?;
        }
        Ok(WriteOutcome::Done)
    }
}

fn write_file(
    disk: &Disk,
    path: &str,
    from: Option<&Content>,
    to: Option<&Content>,
    is_restoring: bool,
) -> Result<()> {
    match (from, to, file::id_and_slug(path)) {
        (None, Some(content), Some((id, _))) if !is_restoring => {
            let is_free = || {
                let listed = disk.list(file::FOLDER, false)?;
                let mut taken = listed.iter().filter_map(|other| file::id_and_slug(other));
                Ok(taken.all(|(taken, _)| taken != id))
            };
            let claim = format!("{}{id}.claim", file::FOLDER);
            disk.create_reserved(path, &claim, content, is_free)
        }
        _ => disk.replace(path, from, to),
    }
}
