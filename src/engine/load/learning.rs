//! Keeps what was learned from the repository's issues and pull requests up to date in the cache.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use super::Loader;
use crate::engine::facts::{Learned, PastPulls, PullLabelGuesses};
use crate::learn::{Memory, PullLabelMemory};
use crate::model::{Insights, Scope, Snapshot};

impl Loader<'_> {
    /// Needs no network. Says whether anything changed.
    pub fn learn(&self) -> Result<bool> {
        if !self.workspace.has_github() {
            return Ok(false);
        }
        let (_, snapshot, of_issues) = self.recall()?;
        Ok(self.learn_pull_labels(snapshot)? || of_issues)
    }

    fn learn_pull_labels(&self, mut snapshot: Snapshot) -> Result<bool> {
        snapshot.past_pulls = Arc::new(self.cache.get::<PastPulls>()?.by_number);
        let mut memory = self.cache.get::<PullLabelMemory>()?;
        let Some(by_number) = memory.update(&snapshot) else {
            return Ok(false);
        };
        self.cache.put(&PullLabelGuesses { by_number })?;
        self.cache.put(&memory)?;
        Ok(true)
    }

    /// For any issues, closed ones too.
    pub fn likenesses(&self, numbers: &BTreeSet<u64>) -> Result<Insights> {
        let (memory, snapshot, _) = self.recall()?;
        Ok(memory.likenesses(&snapshot, numbers))
    }

    fn recall(&self) -> Result<(Memory, Snapshot, bool)> {
        let mut snapshot = self.snapshot(&[Scope::Issues])?;
        let mut memory = self.cache.get::<Memory>()?;
        let mut insights = Arc::unwrap_or_clone(snapshot.insights.take().unwrap_or_default());
        let has_changed = memory.update(&snapshot, &mut insights);
        if has_changed {
            // In this order, so that a crash between the two leaves work to be done again.
            self.cache.put(&Learned { insights })?;
            self.cache.put(&memory)?;
        }
        Ok((memory, snapshot, has_changed))
    }
}
