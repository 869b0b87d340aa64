//! Fetches the file versions that commit evidence needs: first the heads, then history only where
//! lines are gone.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;

use super::CacheSync;
use crate::domain::ticket::{ChangeExtent, LineHistory, Pull, Thread, Ticket};
use crate::engine::load::facts::LineHistories;
use crate::engine::sync::versions::FileVersions;
use crate::git::Git;
use crate::github::Client;
use crate::status::thread::tracing::{ThreadTracer, Version, are_in_another_file, untraceable};

/// With more new files than this, telling a deleted file from a renamed one costs too much.
const MAX_RENAME_CANDIDATES: usize = 30;
/// The number of threads whose files are held in memory together.
const THREADS_AT_ONCE: usize = 200;

impl CacheSync<'_> {
    /// Updates the threads' line histories. With `are_all`, those of other pull requests are
    /// dropped.
    pub async fn line_histories(&self, tickets: &[&Ticket], are_all: bool) -> Result<()> {
        let mut histories = self.cache.get::<LineHistories>()?;
        let pulls = tickets
            .iter()
            .filter(|ticket| !ticket.is_partial())
            .filter_map(|ticket| Some((ticket.number, ticket.pull.as_deref()?)));
        let mut threads: Vec<_> = pulls
            .flat_map(|(number, pull)| {
                pull.threads
                    .iter()
                    .map(move |thread| (number, pull, thread))
            })
            .collect();
        if are_all {
            // A resolved thread keeps its history, as an undo may open it again before the next
            // sync.
            let live: BTreeSet<String> = threads
                .iter()
                .map(|(_, pull, thread)| pull.history_key(thread))
                .collect();
            histories.by_key.retain(|key, _| live.contains(key));
        }
        threads.retain(|(_, pull, thread)| {
            !thread.resolved
                && !histories.by_key.contains_key(&pull.history_key(thread))
                && untraceable(pull, thread).is_none()
        });
        let traced = self.trace_all(&threads, &mut histories).await;
        // Histories that were already fetched are stored even if the sync has to stop.
        self.cache.put(&histories)?;
        traced
    }

    fn sources(&self) -> (Option<&Git>, &Client) {
        (self.workspace.git.as_ref(), self.client)
    }

    async fn trace_all(
        &self,
        threads: &[(u64, &Pull, &Thread)],
        histories: &mut LineHistories,
    ) -> Result<()> {
        let mut done = 0;
        for group in threads.chunks(THREADS_AT_ONCE) {
            let mut files = FileVersions::default();
            let ends = group.iter().flat_map(|(_, pull, thread)| {
                let commits = thread.original_commit.iter().chain([&pull.head_sha]);
                commits.map(|commit| (commit.as_str(), thread.path.as_str()))
            });
            files.fetch(self.sources(), ends).await?;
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
        files: &mut FileVersions,
    ) -> Result<LineHistory> {
        let path = match new_paths {
            Some(new_paths) if files.version(&pull.head_sha, &thread.path) == Version::Absent => {
                match self.renamed_to(pull, thread, new_paths, files).await? {
                    Some(path) => path,
                    None => {
                        return Ok(LineHistory::Unknown(
                            "the file is gone, and may have been renamed".to_owned(),
                        ));
                    }
                }
            }
            _ => &thread.path,
        };
        let traced = |files: &FileVersions, is_history_read: bool| {
            let versions = &|commit: &str, path: &str| files.version(commit, path);
            let tracer = ThreadTracer {
                pull,
                thread,
                path,
                versions,
            };
            match tracer.change_at_head() {
                Ok(sighting) => is_history_read.then(|| tracer.attribute(sighting)),
                Err(history) => Some(history),
            }
        };
        if let Some(history) = traced(files, false) {
            return Ok(history);
        }
        let commits = pull
            .commits
            .iter()
            .flat_map(|commit| commit.parents.first().into_iter().chain([&commit.sha]));
        let places = commits.flat_map(|commit| {
            [
                (commit.as_str(), path),
                (commit.as_str(), thread.path.as_str()),
            ]
        });
        files.fetch(self.sources(), places).await?;
        let history = traced(files, true).expect("with the history there is always an answer");
        let LineHistory::Changed(change) = &history else {
            return Ok(history);
        };
        let maker = pull
            .commits
            .iter()
            .find(|it| Some(&it.sha) == change.commit.as_ref());
        let before = maker
            .or(pull.commits.first())
            .and_then(|commit| commit.parents.first());
        let (ChangeExtent::Flagged, Some(before)) = (change.extent, before) else {
            return Ok(history);
        };
        let mut others = pull.compared_files().to_vec();
        others.retain(|other| other != path && *other != thread.path);
        let ends = [&pull.head_sha, before].into_iter();
        let places = ends.flat_map(|commit| {
            others
                .iter()
                .map(move |path| (commit.as_str(), path.as_str()))
        });
        files.fetch(self.sources(), places).await?;
        let versions = &|commit: &str, path: &str| files.version(commit, path);
        Ok(
            if are_in_another_file(
                &ThreadTracer {
                    pull,
                    thread,
                    path,
                    versions,
                },
                before,
                &others,
            ) {
                LineHistory::Unknown("the lines moved to another file".to_owned())
            } else {
                history
            },
        )
    }

    /// Finds where a file that the head lacks has gone. Returns the new file that has the thread's
    /// place, the old path if the file was deleted, or `None` if that cannot be told.
    async fn renamed_to<'a>(
        &self,
        pull: &Pull,
        thread: &'a Thread,
        new_paths: &'a [String],
        files: &mut FileVersions,
    ) -> Result<Option<&'a str>> {
        let is_of_its_kind =
            |path: &str| Path::new(path).extension() == Path::new(&thread.path).extension();
        let mut candidates: Vec<&str> = new_paths.iter().map(String::as_str).collect();
        if candidates.len() > MAX_RENAME_CANDIDATES {
            candidates.retain(|path| is_of_its_kind(path));
        }
        if candidates.len() > MAX_RENAME_CANDIDATES {
            return Ok(None);
        }
        let head = pull.head_sha.as_str();
        files
            .fetch(self.sources(), candidates.iter().map(|path| (head, *path)))
            .await?;
        let versions = &|commit: &str, path: &str| files.version(commit, path);
        let scored = candidates.iter().filter_map(|&path| {
            Some((
                path,
                ThreadTracer {
                    pull,
                    thread,
                    path,
                    versions,
                }
                .likeness()?,
            ))
        });
        let best = scored
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(path, _)| path);
        // An unreadable file of another kind, such as a picture, cannot be the renamed text file.
        let may_hide_it =
            |path: &&str| is_of_its_kind(path) && files.version(head, path) == Version::Unreadable;
        Ok(best.or((!candidates.iter().any(may_hide_it)).then_some(&thread.path)))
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
