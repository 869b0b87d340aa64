//! Finding the digest, and what unattended runs have left for a person.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::Loader;
use crate::auto::digest::{self, Digest};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Author, Ticket, same_login};
use crate::engine::load::facts::GithubFiles;

/// Where the store keeps the keys of the items that wait for review.
pub const STAGED_MARK: &str = "staged";
pub const ROUTINE_COMMAND: &str = "tidewatch auto";

impl Loader<'_> {
    /// Finds the digest, and removes it from the tickets because it is not a work item.
    pub(super) fn load_digest(&self, snapshot: &mut Snapshot) -> Result<()> {
        let marked: Vec<&Ticket> = Vec::from_iter(snapshot.issues())
            .into_par_iter()
            .filter(|issue| issue.author.is_app || snapshot.is_own_or_trusted(&issue.author))
            .filter(|issue| digest::has_marker(&issue.body))
            .collect();
        let has_routine = !marked.is_empty()
            && self
                .cache
                .get::<GithubFiles>()?
                .by_path
                .values()
                .any(|text| text.contains(ROUTINE_COMMAND));
        let is_routine = |author: &Author| {
            has_routine && author.is_app && same_login(author.name(), "github-actions")
        };
        let believed = marked
            .into_iter()
            .filter(|issue| snapshot.is_own_or_trusted(&issue.author) || is_routine(&issue.author));
        let numbers: Vec<u64> = believed.map(|issue| issue.number).collect();
        let digests: Vec<_> = numbers
            .iter()
            .filter_map(|number| snapshot.tickets.remove(number))
            .collect();
        snapshot.digest = digests
            .into_iter()
            .filter(|issue| issue.is_open())
            .min_by_key(|issue| issue.created_at);
        let mut keys: BTreeSet<String> = self.store.mark(STAGED_MARK)?.unwrap_or_default();
        keys.extend(self.digest(snapshot).keys().map(str::to_owned));
        snapshot.pending_review = Arc::new(keys);
        Ok(())
    }

    /// The digest as it was last read, from its issue or else from its file.
    pub fn digest(&self, snapshot: &Snapshot) -> Digest {
        let in_file = || {
            self.workspace
                .disk(self.workspace.git.as_ref()?)
                .read(&self.workspace.digest_path()?)
                .ok()??
                .readable()
                .ok()
        };
        let in_issue = snapshot
            .digest
            .as_ref()
            .map(|issue| digest::whole_text(issue, snapshot));
        Digest::parse(&in_issue.or_else(in_file).unwrap_or_default())
    }
}
