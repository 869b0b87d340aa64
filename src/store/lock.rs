//! One run at a time for each repository. The system drops the lock with its process, however that
//! ends.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};

pub struct RunLock(File);

impl RunLock {
    pub fn acquire(folder: &Path) -> Result<Self> {
        // This retries, because another process may hold the lock for an instant, only to see
        // whether a run is alive.
        for _ in 0..10 {
            match Self::try_acquire(folder)? {
                Some(lock) => return Ok(lock),
                None => std::thread::sleep(Duration::from_millis(50)),
            }
        }
        bail!(
            "another tidewatch is in the middle of a run on this repository, so nothing was \
             written; try again when it ends"
        )
    }

    pub fn try_acquire(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join("run.lock");
        let file =
            File::create(&path).with_context(|| format!("cannot create {}", path.display()))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => {
                Err(error).with_context(|| format!("cannot lock {}", path.display()))
            }
        }
    }
}

impl Drop for RunLock {
    fn drop(&mut self) {
        // Closing the file alone would leave the lock held by a child that is between fork and
        // exec.
        _ = self.0.unlock();
    }
}
