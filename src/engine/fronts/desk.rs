//! The desk at which coding agents leave proposals, and from which the operator hands work to them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result};
use strum::IntoEnumIterator;

use crate::domain::proposal::Proposal;
use crate::domain::settings::Agent;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{ChangeExtent, Excerpt, LineHistory, Pull, Thread};
use crate::domain::usage;
use crate::engine::Engine;
use crate::engine::load::snapshot::checked_out_pull;

pub(in crate::engine) const PROPOSALS: &str = "proposals";
const MOST_STORED: usize = 1000;
const LINES_AROUND: usize = 6;

impl Engine {
    /// A running console watches this file's time, which costs less than asking the store.
    fn bell(&self) -> PathBuf {
        self.store.folder().join("proposals-changed")
    }

    pub fn proposals_changed_at(&self) -> Option<SystemTime> {
        self.bell().metadata().ok()?.modified().ok()
    }

    /// Adds proposals to those that still hold, each in place of its agent's earlier one on that
    /// subject.
    pub fn stage(&self, fresh: Vec<Proposal>, snapshot: &Snapshot) -> Result<()> {
        let mut is_full = false;
        self.store
            .change_mark(PROPOSALS, |stored: Option<Vec<Proposal>>| {
                let mut kept = stored.clone().unwrap_or_default();
                kept.retain(|old| {
                    old.holds(snapshot) && fresh.iter().all(|new| !new.replaces(old))
                });
                kept.extend(fresh);
                is_full = kept.len() > MOST_STORED;
                if is_full { stored } else { Some(kept) }
            })?;
        if is_full {
            return Err(usage!(
                "nothing was staged, as at most {MOST_STORED} proposals can wait; ask the operator \
                 to apply some first"
            ));
        }
        Ok(std::fs::write(self.bell(), "\n")?)
    }

    /// By thread: its place at the head of the pull request, where that is sure and can be read.
    pub async fn code_now(
        &self,
        pull: &Pull,
        threads: &[&Thread],
        snapshot: &Snapshot,
    ) -> HashMap<String, Excerpt> {
        let mut paths = Vec::from_iter(threads.iter().map(|it| it.path.as_str()));
        paths.sort_unstable();
        paths.dedup();
        let texts = self
            .files_at(&pull.head_sha, &paths)
            .await
            .unwrap_or_default();
        let files = HashMap::<_, _>::from_iter(paths.into_iter().zip(texts));
        let excerpt = |thread: &Thread| match snapshot.line_history.get(&pull.history_key(thread)) {
            Some(LineHistory::Changed(change)) if change.extent != ChangeExtent::Beside => {
                change.now.clone()
            }
            _ => {
                let file = Vec::from_iter(files.get(thread.path.as_str())?.as_ref()?.lines());
                Some(Excerpt::around(
                    &thread.path,
                    &file,
                    thread.unchanged_place(&file)?,
                    LINES_AROUND,
                ))
            }
        };
        threads
            .iter()
            .filter_map(|it| Some((it.id.clone(), excerpt(it)?)))
            .collect()
    }

    pub fn installed_agents(&self) -> Vec<(Agent, PathBuf)> {
        let find = |agent: Agent| Some((agent, self.environment().program(&agent.to_string())?));
        Agent::iter().filter_map(find).collect()
    }

    /// The checkout, if an agent may be started in it. An agent loads settings and hooks from the
    /// tree.
    pub fn folder_for_agent(&self, snapshot: &Snapshot) -> Result<PathBuf> {
        let git = self
            .workspace
            .git
            .as_ref()
            .context("there is no checkout here")?;
        let is_trusted = match checked_out_pull(git, snapshot).and_then(|it| snapshot.ticket(it)) {
            Some(pull) => pull.author.is_viewer,
            None => git
                .current_branch()
                .is_some_and(|it| Some(it.as_str()) == snapshot.default_branch()),
        };
        anyhow::ensure!(
            is_trusted,
            "only the default branch or your own pull request may be checked out"
        );
        Ok(git.root.clone())
    }

    /// Saves a brief where an agent in the checkout can read it and git does not see it.
    pub fn save_brief(&self, number: u64, text: &str) -> Result<PathBuf> {
        let git = self
            .workspace
            .git
            .as_ref()
            .context("there is no checkout here")?;
        let path = git.common_dir.join(format!("tidewatch-brief-{number}.md"));
        std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}
