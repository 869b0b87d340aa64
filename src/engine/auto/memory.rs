//! What unattended runs remember: who has been told of which run, and what waits for a person.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::auto::rows::Coverage;
use crate::domain::item::Item;
use crate::domain::run::{Run, RunId};
use crate::engine::load::digest::STAGED_MARK;
use crate::store::Store;

/// A place where every unattended run is reported, even a run that died before it could report.
#[derive(Clone, Copy, strum::Display)]
pub enum Audience {
    Log,
    Digest,
}

pub struct AutoMemory<'a>(pub &'a Store);

impl AutoMemory<'_> {
    /// Returns the unattended runs that are not settled, oldest first.
    pub fn interrupted_runs(&self) -> Result<Vec<Run>> {
        let mut runs = self.0.unsettled_runs()?;
        runs.retain(|run| run.unattended.is_some());
        Ok(runs)
    }

    /// Returns the unattended runs that `audience` has not been told of, oldest first.
    pub fn untold_runs(&self, audience: Audience) -> Result<Vec<Run>> {
        let told: RunId = self
            .0
            .mark(&format!("told {audience}"))?
            .unwrap_or_default();
        let runs = self.0.runs()?.into_iter().rev();
        Ok(runs
            .filter(|run| run.id > told && run.unattended.is_some() && run.acts_for.is_none())
            .collect())
    }

    pub fn note_told(&self, audience: Audience, runs: &[Run]) -> Result<()> {
        match runs.iter().take_while(|run| run.is_settled()).last() {
            Some(last) => self.0.set_mark(&format!("told {audience}"), &last.id),
            None => Ok(()),
        }
    }

    /// Records which items wait for a person, so that the console finds them even where there is no
    /// digest, or the digest may not name them.
    pub fn note_staged(&self, waiting: &[&Item], complete: &Coverage) -> Result<()> {
        let mut keys: BTreeSet<String> = self.0.mark(STAGED_MARK)?.unwrap_or_default();
        keys.retain(|key| !complete.covers(key));
        keys.extend(waiting.iter().map(|item| item.review_key()));
        self.0.set_mark(STAGED_MARK, &keys)
    }
}
