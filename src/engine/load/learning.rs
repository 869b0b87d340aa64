//! Keeps what was learned from the repository's issues and pull requests up to date in the cache.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::{Loader, shared};
use crate::domain::item::Scope;
use crate::domain::snapshot::{Insights, Snapshot};
use crate::domain::ticket::Ticket;
use crate::engine::load::facts::{Learned, LearnedFrom, PastPulls, PullLabelGuesses};
use crate::learn::{Memory, PullLabelMemory};

impl Loader<'_> {
    /// Learns from the cache, without the network. Returns whether anything changed.
    pub fn learn(&self) -> Result<bool> {
        if !self.workspace.has_github() {
            return Ok(false);
        }
        self.learn_from(&self.contents(&[Scope::Issues])?)
    }

    /// A snapshot with all that can be learned for these scopes.
    pub fn learned_snapshot(&self, scopes: &[Scope]) -> Result<Snapshot> {
        let has_pulls = scopes.contains(&Scope::Pulls);
        if !scopes.contains(&Scope::Issues) {
            if has_pulls {
                self.learn()?;
            }
            return self.snapshot(scopes);
        }
        let mut snapshot = self.snapshot(scopes)?;
        if self.workspace.has_github() {
            self.learn_from(&snapshot)?;
            // The insights are reloaded even if nothing was new, since another process may have
            // learned meanwhile.
            snapshot.insights = Some(shared::insights(self.cache)?);
            if has_pulls {
                snapshot.label_guesses = Arc::new(self.cache.get::<PullLabelGuesses>()?.by_number);
            }
        }
        Ok(snapshot)
    }

    /// Learns from a snapshot, which must have the Issues scope.
    fn learn_from(&self, snapshot: &Snapshot) -> Result<bool> {
        let sources = self.sources(snapshot)?;
        if self.cache.get::<LearnedFrom>()?.sources == sources {
            return Ok(false);
        }
        let (_, of_issues) = self.recall(snapshot)?;
        let of_pulls = self.learn_pull_labels(snapshot.clone())?;
        self.cache.put(&LearnedFrom { sources })?;
        Ok(of_issues || of_pulls)
    }

    /// A fingerprint of everything that is learned from. It is far cheaper than looking through it
    /// all.
    fn sources(&self, snapshot: &Snapshot) -> Result<u64> {
        let mark = |it: &Arc<Ticket>| {
            let change = it.pull.as_deref().map(|pull| (&pull.paths, pull.size));
            let text = (&it.title, &it.body, &it.labels, &it.issue_type);
            FxBuildHasher.hash_one((it.number, it.updated_at, it.is_open(), text, change))
        };
        let readings = snapshot.tickets.par_iter().map(|(_, it)| mark(it));
        let labels = snapshot.repository.iter().flat_map(|it| &it.labels);
        Ok(FxBuildHasher.hash_one((
            readings.collect::<Vec<_>>(),
            Vec::from_iter(labels.map(|it| &it.name)),
            serde_json::to_string(&*snapshot.settings)?,
            (
                &snapshot.templates,
                &snapshot.merges.pulls,
                &snapshot.labelled_by_guess,
                &snapshot.workflow_labels,
            ),
            self.cache.checksum::<PastPulls>()?,
        )))
    }

    fn learn_pull_labels(&self, mut snapshot: Snapshot) -> Result<bool> {
        snapshot.past_pulls = shared::past_pulls(self.cache)?;
        let mut memory = self.cache.get::<PullLabelMemory>()?;
        let Some(by_number) = memory.update(&snapshot) else {
            return Ok(false);
        };
        self.cache.put(&PullLabelGuesses { by_number })?;
        self.cache.put(&memory)?;
        Ok(true)
    }

    /// Finds similar issues for the given issues, which may be closed.
    pub fn likenesses(&self, numbers: &BTreeSet<u64>) -> Result<Insights> {
        let snapshot = self.contents(&[Scope::Issues])?;
        let (memory, _) = self.recall(&snapshot)?;
        Ok(memory.likenesses(&snapshot, numbers))
    }

    fn recall(&self, snapshot: &Snapshot) -> Result<(Memory, bool)> {
        let mut memory = self.cache.get::<Memory>()?;
        let mut insights = snapshot.insights.as_deref().cloned().unwrap_or_default();
        let has_changed = memory.update(snapshot, &mut insights);
        if has_changed {
            // The memory is stored last, so that a crash in between leaves the work to be done
            // again.
            self.cache
                .put_shared(Learned { insights }, |it| it.insights)?;
            self.cache.put(&memory)?;
        }
        Ok((memory, has_changed))
    }
}
