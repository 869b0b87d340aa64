//! What only the tidy rules need: claims, closed records, and pull requests that the base has
//! overtaken.

use anyhow::Result;
use jiff::Timestamp;

use super::CacheSync;
use crate::engine::load::facts::{Claims, ClosedIssues, Superseded};
use std::collections::HashMap;

use crate::conventions::records::{citations, documents};
use crate::domain::item::Target;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Pull, Ticket};

impl CacheSync<'_> {
    pub(super) async fn claims(&self, snapshot: &Snapshot) -> Result<()> {
        let refs = self.client.claim_refs().await?;
        self.fetch_unknown(
            refs.keys()
                .filter_map(|name| Target::Ref { name: name.clone() }.claimed_issue()),
            snapshot,
        )
        .await?;
        self.cache.put(&Claims {
            refs,
            synced_at: Some(Timestamp::now()),
        })
    }

    pub(super) async fn closed_records(&self, snapshot: &Snapshot) -> Result<()> {
        self.closed_issues(ClosedIssues::FOR_DOCUMENTS).await?;
        let texts = snapshot
            .files
            .iter()
            .filter(|(path, _)| documents::Document::at(path).is_some())
            .filter_map(|(_, content)| content.readable().ok());
        let snapshot = Snapshot {
            tickets: self.cache.tickets()?,
            ..Snapshot::default()
        };
        self.fetch_unknown(
            texts.flat_map(|text| citations::cited_ids(&text)),
            &snapshot,
        )
        .await
    }

    /// A pull request is superseded if the base has every file that it changes just as its head has
    /// it.
    pub(super) async fn superseded(&self, tickets: &[&Ticket]) -> Result<()> {
        let mut known = self.cache.get::<Superseded>()?;
        let mut pulls: Vec<(&Pull, String)> = tickets
            .iter()
            .filter_map(|ticket| ticket.pull.as_deref())
            .filter(|pull| !pull.compared_files().is_empty())
            .filter_map(|pull| Some((pull, pull.heads_key()?)))
            .collect();
        let live: std::collections::HashSet<&String> = pulls.iter().map(|(_, key)| key).collect();
        known.by_heads.retain(|key, _| live.contains(key));
        pulls.retain(|(_, key)| !known.by_heads.contains_key(key));
        known
            .by_heads
            .extend(pulls.iter().map(|(_, key)| (key.clone(), false)));
        let root = |commit: &str| format!("{commit}:");
        let base_of = |pull: &Pull| root(pull.base_sha.as_deref().unwrap_or_default());
        let bases = self
            .ids_of(pulls.iter().map(|(pull, _)| base_of(pull)))
            .await?;
        pulls.retain(|(pull, _)| bases.contains_key(&base_of(pull)));
        // The content of the first file alone rules out nearly all of them.
        let first_file =
            |pull: &Pull| Vec::from_iter(on_both_sides(pull, [pull.compared_files()[0].as_str()]));
        let files = self
            .ids_of(pulls.iter().flat_map(|(pull, _)| first_file(pull)))
            .await?;
        pulls.retain(|(pull, _)| {
            let places = first_file(pull);
            files.get(&places[0]) == files.get(&places[1])
        });
        // A file is missing on both sides too if GitHub has lost the head.
        let heads = self
            .ids_of(pulls.iter().map(|(pull, _)| root(&pull.head_sha)))
            .await?;
        pulls.retain(|(pull, _)| heads.contains_key(&root(&pull.head_sha)));
        // Only a folder's entry shows a file's mode, and a submodule's commit.
        let places = pulls.iter().flat_map(|(pull, _)| {
            on_both_sides(pull, pull.compared_files().iter().map(String::as_str))
        });
        let entries = self.client.tree_entries(&Vec::from_iter(places)).await?;
        let mut pairs = entries.as_chunks::<2>().0.iter();
        pulls.retain(|(pull, _)| {
            let own = Vec::from_iter(pairs.by_ref().take(pull.compared_files().len()));
            own.iter().all(|[head, base]| head == base)
        });
        known
            .by_heads
            .extend(pulls.into_iter().map(|(_, key)| (key, true)));
        self.cache.put(&known)
    }

    /// Maps each expression that names an object to its id. Each is asked for once.
    async fn ids_of(
        &self,
        expressions: impl Iterator<Item = String>,
    ) -> Result<HashMap<String, String>> {
        let distinct = Vec::from_iter(std::collections::BTreeSet::from_iter(expressions));
        let ids = self.client.object_ids(&distinct).await?;
        Ok(distinct
            .into_iter()
            .zip(ids)
            .filter_map(|(place, id)| Some((place, id?)))
            .collect())
    }
}

/// `COMMIT:PATH` of each path at the head, and then at the base.
fn on_both_sides<'a>(pull: &Pull, paths: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let commits = || [&pull.head_sha].into_iter().chain(&pull.base_sha);
    let places = |path| commits().map(move |commit| format!("{commit}:{path}"));
    paths.into_iter().flat_map(places).collect()
}
