//! The large parts of the cache, of which all snapshots share one copy.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use crate::domain::reading::Readings;
use crate::domain::settings::Settings;
use crate::domain::snapshot::{Insights, Merges};
use crate::domain::ticket::{LineHistory, PullSummary};
use crate::engine::load::facts::StoredReadings;
use crate::engine::load::facts::{Learned, LineHistories, PastPulls};
use crate::store::{Cache, Tickets};

/// The cached tickets, with the authors that are bots marked.
pub fn tickets(cache: &Cache, settings: &Settings) -> Result<Tickets> {
    let listed = &settings.issues.bots;
    cache.prepared_tickets(listed, |all| crate::status::bots::mark(all, listed))
}

pub fn insights(cache: &Cache) -> Result<Arc<Insights>> {
    cache.shared(|it: Learned| it.insights)
}

pub fn line_histories(cache: &Cache) -> Result<Arc<BTreeMap<String, LineHistory>>> {
    cache.shared(|it: LineHistories| it.by_key)
}

pub fn merges(cache: &Cache) -> Result<Arc<Merges>> {
    cache.shared(|all: Merges| all)
}

pub fn past_pulls(cache: &Cache) -> Result<Arc<BTreeMap<u64, PullSummary>>> {
    cache.shared(|it: PastPulls| it.by_number)
}

pub fn readings(cache: &Cache) -> Result<Arc<Readings>> {
    cache.shared(|stored: StoredReadings| {
        let read = |(key, json): (String, String)| Some((key, serde_json::from_str(&json).ok()?));
        stored.by_subject.into_iter().filter_map(read).collect()
    })
}
