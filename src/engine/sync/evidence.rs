//! Fetches the file versions that commit evidence needs: first the heads, then history only where lines are gone.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::CacheSync;
use crate::engine::facts::LineHistories;

use crate::model::{LineHistory, Pull, Thread, Ticket};
use crate::status::thread::evidence::{Version, have_moved, still_holds, trace, untraceable};

/// Past this many new files, a vanished one cannot be told from a renamed one at a fair cost.
const MAX_RENAME_CANDIDATES: usize = 30;
/// Threads whose files are held in memory together.
const THREADS_AT_ONCE: usize = 200;

#[derive(Default)]
struct Files {
    /// By `COMMIT:PATH`. The empty path is the commit's root.
    ids: HashMap<String, Option<String>>,
    texts: HashMap<String, Option<String>>,
    /// The roots of the commits that the clone lacks.
    on_github: BTreeSet<String>,
}

impl Files {
    /// From the clone where it has the commit, and otherwise from GitHub.
    async fn fetch<'a>(
        &mut self,
        sync: &CacheSync<'_>,
        places: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<()> {
        let expressions =
            places.flat_map(|(commit, path)| [format!("{commit}:"), format!("{commit}:{path}")]);
        let mut expressions = Vec::from_iter(
            expressions
                .filter(|expression| !self.ids.contains_key(expression))
                .collect::<BTreeSet<_>>(),
        );
        if let Some(git) = sync
            .workspace
            .git
            .as_ref()
            .filter(|git| !expressions.is_empty() && !git.is_partial())
        {
            let local: HashMap<String, Option<String>> = expressions
                .iter()
                .cloned()
                .zip(git.object_ids(&expressions)?)
                .collect();
            let has_commit = |expression: &mut String| {
                expression.split_inclusive(':').next().is_some_and(|root| {
                    local
                        .get(root)
                        .or(self.ids.get(root))
                        .is_some_and(Option::is_some)
                        && !self.on_github.contains(root)
                })
            };
            let found: Vec<_> = expressions
                .extract_if(.., has_commit)
                .map(|expression| (local[&expression].clone(), expression))
                .collect();
            let blobs = self.unread(found.iter().map(|(id, expression)| (expression, id)));
            self.texts
                .extend(blobs.iter().cloned().zip(git.texts(&blobs)?));
            self.ids
                .extend(found.into_iter().map(|(id, expression)| (expression, id)));
        }
        let ids = sync.client.object_ids(&expressions).await?;
        let blobs = self.unread(expressions.iter().zip(&ids));
        let texts = sync.client.blobs(&blobs).await?;
        self.on_github.extend(
            expressions
                .iter()
                .filter(|expression| expression.ends_with(':'))
                .cloned(),
        );
        self.ids.extend(expressions.into_iter().zip(ids));
        self.texts.extend(blobs.into_iter().zip(texts));
        Ok(())
    }

    fn unread<'a>(
        &self,
        found: impl Iterator<Item = (&'a String, &'a Option<String>)>,
    ) -> Vec<String> {
        let blobs = found
            .filter(|(expression, _)| !expression.ends_with(':'))
            .filter_map(|(_, id)| id.clone());
        Vec::from_iter(
            blobs
                .filter(|id| !self.texts.contains_key(id))
                .collect::<BTreeSet<_>>(),
        )
    }

    fn version(&self, commit: &str, path: &str) -> Version<'_> {
        match (
            self.ids.get(&format!("{commit}:")),
            self.ids.get(&format!("{commit}:{path}")),
        ) {
            (Some(Some(_)), Some(None)) => Version::Absent,
            (_, Some(Some(id))) => self
                .texts
                .get(id)
                .and_then(Option::as_deref)
                .map_or(Version::Unreadable, Version::Text),
            _ => Version::Unreadable,
        }
    }
}

impl CacheSync<'_> {
    /// With `are_all`, what is known of other pull requests is dropped.
    pub async fn line_histories(&self, tickets: &[Ticket], are_all: bool) -> Result<()> {
        let mut histories = self.cache.get::<LineHistories>()?;
        let pulls = tickets
            .iter()
            .filter(|ticket| !ticket.is_partial())
            .filter_map(|ticket| Some((ticket.number, ticket.pull.as_ref()?)));
        let mut threads: Vec<_> = pulls
            .flat_map(|(number, pull)| {
                pull.threads
                    .iter()
                    .map(move |thread| (number, pull, thread))
            })
            .collect();
        threads.retain(|(_, pull, thread)| !thread.resolved && untraceable(pull, thread).is_none());
        if are_all {
            let live: BTreeSet<String> = threads
                .iter()
                .map(|(_, pull, thread)| pull.history_key(thread))
                .collect();
            histories.by_key.retain(|key, _| live.contains(key));
        }
        threads
            .retain(|(_, pull, thread)| !histories.by_key.contains_key(&pull.history_key(thread)));
        let traced = self.trace_all(&threads, &mut histories).await;
        // What was paid for is kept even if the sync has to stop.
        self.cache.put(&histories)?;
        traced
    }

    async fn trace_all(
        &self,
        threads: &[(u64, &Pull, &Thread)],
        histories: &mut LineHistories,
    ) -> Result<()> {
        let mut done = 0;
        for group in threads.chunks(THREADS_AT_ONCE) {
            let mut files = Files::default();
            files
                .fetch(
                    self,
                    group
                        .iter()
                        .map(|(_, pull, thread)| (pull.head_sha.as_str(), thread.path.as_str())),
                )
                .await?;
            let mut new_paths = HashMap::new();
            for &(number, pull, thread) in group {
                if files.version(&pull.head_sha, &thread.path) == Version::Absent
                    && !new_paths.contains_key(&number)
                {
                    new_paths.insert(number, self.new_paths(number, pull).await?);
                }
                let history = self
                    .line_history(pull, thread, new_paths.get(&number), &mut files)
                    .await?;
                histories.by_key.insert(pull.history_key(thread), history);
            }
            self.cache.put(histories)?;
            done += group.len();
            self.progress("commit evidence", done, threads.len());
        }
        Ok(())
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
            Version::Unreadable => {
                return Ok(LineHistory::Unknown(
                    "the file could not be fetched".to_owned(),
                ));
            }
            Version::Text(text) if still_holds(text, thread) => return Ok(LineHistory::Unchanged),
            Version::Text(_) => {}
            Version::Absent => paths.extend(new_paths.into_iter().flatten().cloned()),
        }
        if paths.len() > MAX_RENAME_CANDIDATES {
            return Ok(LineHistory::Unknown(
                "the file is gone, and may have been renamed".to_owned(),
            ));
        }
        let commits = pull
            .commits
            .iter()
            .flat_map(|commit| commit.parents.first().into_iter().chain([&commit.sha]));
        files
            .fetch(
                self,
                commits.flat_map(|commit| {
                    paths
                        .iter()
                        .map(move |path| (commit.as_str(), path.as_str()))
                }),
            )
            .await?;
        let history = trace(pull, thread, &paths, &|commit, path| {
            files.version(commit, path)
        });
        let LineHistory::ChangedIn(sha, _) = &history else {
            return Ok(history);
        };
        let before = pull
            .commits
            .iter()
            .find(|commit| commit.sha == *sha)
            .and_then(|commit| commit.parents.first())
            .unwrap_or(sha);
        let others: Vec<String> = pull
            .compared_files()
            .iter()
            .filter(|path| !paths.contains(path))
            .cloned()
            .collect();
        files
            .fetch(
                self,
                [&pull.head_sha, before].into_iter().flat_map(|commit| {
                    others
                        .iter()
                        .map(move |path| (commit.as_str(), path.as_str()))
                }),
            )
            .await?;
        let has_moved = have_moved(pull, thread, before, &others, &|commit, path| {
            files.version(commit, path)
        });
        Ok(if has_moved {
            LineHistory::Unknown("the lines moved to another file".to_owned())
        } else {
            history
        })
    }

    async fn new_paths(&self, number: u64, pull: &Pull) -> Result<Vec<String>> {
        let base = pull.commits.first().and_then(|first| first.parents.first());
        match self
            .workspace
            .git
            .as_ref()
            .zip(base)
            .and_then(|(git, base)| git.added_paths(base, &pull.head_sha))
        {
            Some(paths) => Ok(paths),
            None => Ok(self.client.new_paths(number).await?),
        }
    }
}
