//! Getting ready for a scan while a sync waits for GitHub.

use std::sync::{Arc, Once};

use anyhow::Result;

use super::shared;
use crate::domain::item::Scope;
use crate::domain::snapshot::Snapshot;
use crate::store::Cache;

/// Scanning this many issues, and as many pull requests, uses most of the rules' patterns.
const SAMPLE: usize = 40;

/// Starts warming in the background. Errors are ignored, because they recur in the scan, which
/// reports them.
pub fn begin(cache: Arc<Cache>, local: Snapshot) {
    // This uses its own thread, because whoever holds the cache may be waiting for the thread pool.
    std::thread::spawn(move || warm(&cache, local));
}

fn warm(cache: &Cache, mut snapshot: Snapshot) -> Result<()> {
    snapshot.tickets = shared::tickets(cache, &snapshot.settings)?;
    shared::merges(cache)?;
    shared::line_histories(cache)?;
    shared::insights(cache)?;
    shared::past_pulls(cache)?;
    static PATTERNS: Once = Once::new();
    PATTERNS.call_once(|| scan_a_sample(snapshot));
    Ok(())
}

/// Scans a sample to compile the rules' patterns. Each is compiled on first use, and then lasts as
/// long as the process.
fn scan_a_sample(mut snapshot: Snapshot) {
    let issues = snapshot.open_issues().take(SAMPLE);
    let sample = issues.chain(snapshot.open_pulls().take(SAMPLE));
    let numbers = Vec::from_iter(sample.map(|it| it.number));
    snapshot
        .tickets
        .retain(|number, _| numbers.contains(number));
    crate::scan::for_reading(
        &snapshot,
        &[Scope::Issues, Scope::Threads, Scope::Pulls, Scope::Backlog],
    );
}
