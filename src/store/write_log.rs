//! When this machine last wrote to a host. GitHub's limits are per account, so all its repositories
//! share one log.

use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

/// A file with the times of recent writes. Losing it costs only a rate-limit wait, so its errors
/// are not reported.
pub struct WriteLog {
    path: PathBuf,
}

impl WriteLog {
    pub fn new(host_folder: &Path) -> Self {
        Self {
            path: host_folder.join("writes.log"),
        }
    }

    /// The writes of the last hour, oldest first.
    pub fn recent(&self, now: Timestamp) -> Vec<Timestamp> {
        let text = std::fs::read_to_string(&self.path).unwrap_or_default();
        let mut times: Vec<Timestamp> = text.lines().filter_map(|line| line.parse().ok()).collect();
        times.retain(|&time| {
            time <= now && now.duration_since(time) < SignedDuration::from_hours(1)
        });
        times.sort();
        if times.is_empty() {
            _ = std::fs::remove_file(&self.path);
        }
        times
    }

    pub fn record(&self, at: Timestamp) {
        let file = std::fs::OpenOptions::new()
            .create(true)
            .append(true)
            .open(&self.path);
        _ = file.and_then(|mut file| file.write_all(format!("{at}\n").as_bytes()));
    }
}
