//! Fetches the file versions that commit evidence needs: first the heads, then history only where lines are gone.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::Syncer;
use crate::engine::facts::LineHistories;
use crate::github::Client;
use crate::model::{LineHistory, Pull, Thread, Ticket};
use crate::scan::threads::evidence::{Version, still_holds, trace, untraceable};

/// Past this many new files, a vanished one cannot be told from a renamed one at a fair cost.
const MAX_RENAME_CANDIDATES: usize = 30;
/// Threads whose files are held in memory together.
const THREADS_AT_ONCE: usize = 200;

#[derive(Default)]
struct Files {
    /// By `COMMIT:PATH`. The empty path is the commit's root.
    ids: HashMap<String, Option<String>>,
    texts: HashMap<String, Option<String>>,
}

impl Files {
    async fn fetch<'a>(&mut self, client: &Client, places: impl Iterator<Item = (&'a str, &'a str)>) -> Result<()> {
        let expressions = places.flat_map(|(commit, path)| [format!("{commit}:"), format!("{commit}:{path}")]);
        let expressions = Vec::from_iter(
            expressions.filter(|expression| !self.ids.contains_key(expression)).collect::<BTreeSet<_>>(),
        );
        let ids = client.object_ids(&expressions).await?;
        let blobs = expressions
            .iter()
            .zip(&ids)
            .filter(|(expression, _)| !expression.ends_with(':'))
            .filter_map(|(_, id)| id.clone());
        let blobs = Vec::from_iter(blobs.filter(|id| !self.texts.contains_key(id)).collect::<BTreeSet<_>>());
        let texts = client.blobs(&blobs).await?;
        self.ids.extend(expressions.into_iter().zip(ids));
        self.texts.extend(blobs.into_iter().zip(texts));
        Ok(())
    }

    fn version(&self, commit: &str, path: &str) -> Version<'_> {
        match (self.ids.get(&format!("{commit}:")), self.ids.get(&format!("{commit}:{path}"))) {
            (Some(Some(_)), Some(None)) => Version::Absent,
            (_, Some(Some(id))) => {
                self.texts.get(id).and_then(Option::as_deref).map_or(Version::Unreadable, Version::Text)
            }
            _ => Version::Unreadable,
        }
    }
}

impl Syncer<'_> {
    /// With `are_all`, what is known of other pull requests is dropped.
    pub async fn line_histories(&self, tickets: &[Ticket], are_all: bool) -> Result<()> {
        let mut histories = self.engine.cache.get::<LineHistories>()?;
        let pulls = tickets
            .iter()
            .filter(|ticket| !ticket.partial)
            .filter_map(|ticket| Some((ticket.number, ticket.pull.as_ref()?)));
        let mut threads: Vec<_> =
            pulls.flat_map(|(number, pull)| pull.threads.iter().map(move |thread| (number, pull, thread))).collect();
        threads.retain(|(_, pull, thread)| !thread.resolved && untraceable(pull, thread).is_none());
        if are_all {
            let live: BTreeSet<String> = threads.iter().map(|(_, pull, thread)| pull.history_key(thread)).collect();
            histories.by_key.retain(|key, _| live.contains(key));
        }
        threads.retain(|(_, pull, thread)| !histories.by_key.contains_key(&pull.history_key(thread)));
        let mut done = 0;
        for group in threads.chunks(THREADS_AT_ONCE) {
            let mut files = Files::default();
            files
                .fetch(
                    self.client,
                    group.iter().map(|(_, pull, thread)| (pull.head_sha.as_str(), thread.path.as_str())),
                )
                .await?;
            let mut new_paths = HashMap::new();
            for &(number, pull, thread) in group {
                if files.version(&pull.head_sha, &thread.path) == Version::Absent && !new_paths.contains_key(&number) {
                    new_paths.insert(number, self.client.new_paths(number).await?);
                }
                let history = self.line_history(pull, thread, new_paths.get(&number), &mut files).await?;
                histories.by_key.insert(pull.history_key(thread), history);
            }
            self.engine.cache.put(&histories)?;
            done += group.len();
            self.progress("commit evidence", done, threads.len());
        }
        self.engine.cache.put(&histories)
    }

    async fn line_history(
        &self,
        pull: &Pull,
        thread: &Thread,
        new_paths: Option<&Vec<String>>,
        files: &mut Files,
    ) -> Result<LineHistory> {
        let mut paths = vec![thread.path.clone()];
        match files.version(&pull.head_sha, &thread.path) {
            Version::Unreadable => return Ok(LineHistory::Unknown("the file could not be fetched".to_owned())),
            Version::Text(text) if still_holds(text, thread) => return Ok(LineHistory::Unchanged),
            Version::Text(_) => {}
            Version::Absent => paths.extend(new_paths.into_iter().flatten().cloned()),
        }
        if paths.len() > MAX_RENAME_CANDIDATES {
            return Ok(LineHistory::Unknown("the file is gone, and may have been renamed".to_owned()));
        }
        let commits = pull.commits.iter().flat_map(|commit| commit.parents.first().into_iter().chain([&commit.sha]));
        files
            .fetch(
                self.client,
                commits.flat_map(|commit| paths.iter().map(move |path| (commit.as_str(), path.as_str()))),
            )
            .await?;
        Ok(trace(pull, thread, &paths, &|commit, path| files.version(commit, path)))
    }
}
