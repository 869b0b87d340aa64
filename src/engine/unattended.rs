//! What an unattended run needs beyond a run: a lock for its whole length, a place for its log, and a memory.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::digest::STAGED_MARK;
use super::{Engine, Prepared, Request};
use crate::auto::{Handling, Routed, rows};
use crate::model::{
    Item, Progress, Run, RunCommit, RunId, Scope, Snapshot, Status, Step, Task, Unattended, usage,
};
use crate::store::RunLock;

/// Those who are told of every unattended run, also of one that died before it could tell them.
#[derive(Clone, Copy, strum::Display)]
pub enum Reader {
    Log,
    Digest,
}

/// A run as a file, for a machine that does not last.
#[derive(Serialize, Deserialize)]
struct Journal {
    version: u32,
    run: Run,
    tasks: Vec<Task>,
}

impl Engine {
    /// `None` while another unattended run is at work on the repository or in the clone.
    pub fn lock_unattended(&self) -> Result<Option<Vec<RunLock>>> {
        let folders = [self.folders.data.join("auto")].into_iter().chain(
            self.git
                .as_ref()
                .map(|git| git.common_dir.join("tidewatch")),
        );
        let lock = |folder: PathBuf| {
            std::fs::create_dir_all(&folder)
                .map_err(|error| anyhow::anyhow!("cannot create {}: {error}", folder.display()))?;
            RunLock::try_acquire(&folder)
        };
        folders.map(lock).collect()
    }

    pub fn checkout(&self) -> Option<&std::path::Path> {
        Some(&self.git.as_ref()?.root)
    }

    pub fn is_off_default_branch(&self, snapshot: &Snapshot) -> bool {
        let default = self.rules_branch(snapshot.repository.as_deref());
        self.git
            .as_ref()
            .is_some_and(|git| git.is_bare || default.is_none() || git.current_branch() != default)
    }

    /// Not through a link, which a repository could point anywhere.
    pub(super) fn tweaks_folder(&self) -> Option<PathBuf> {
        Some(self.checkout()?.join(".claude-tweaks"))
            .filter(|folder| folder.is_dir() && !folder.is_symlink())
    }

    pub fn run_root(&self) -> PathBuf {
        let in_tweaks = self
            .tweaks_folder()
            .map(|folder| folder.join("pipelines"))
            .filter(|folder| !folder.is_symlink());
        let in_git = self
            .git
            .as_ref()
            .map(|git| git.common_dir.join("tidewatch").join("runs"));
        in_tweaks
            .or(in_git)
            .unwrap_or_else(|| self.folders.data.join("runs"))
    }

    pub async fn prepare_unattended(
        &self,
        routed: &[Routed],
        name: String,
        scanned_at: jiff::Timestamp,
        scopes: &[Scope],
    ) -> Result<Prepared> {
        let applied = routed.iter().filter(|it| it.handling == Handling::Apply);
        let orders = applied.clone().map(|it| it.item.order()).collect();
        let scopes = if scopes == Scope::tidy() {
            Scope::all()
        } else {
            scopes.to_vec()
        };
        let mut prepared = self
            .prepare_locked(Request::Apply {
                orders,
                scanned_at: Some(scanned_at),
                scopes,
            })
            .await?;
        let evidence = applied
            .filter_map(|it| Some((it.item.id.clone(), it.evidence.clone()?)))
            .collect();
        prepared.run.unattended = Some(Unattended { name, evidence });
        Ok(prepared)
    }

    /// Oldest first.
    pub fn untold_runs(&self, reader: Reader) -> Result<Vec<Run>> {
        let told: RunId = self
            .store
            .mark(&format!("told {reader}"))?
            .unwrap_or_default();
        let runs = self.store.runs()?.into_iter().rev();
        Ok(runs
            .filter(|run| run.id > told && run.unattended.is_some() && run.acts_for.is_none())
            .collect())
    }

    pub fn note_told(&self, reader: Reader, runs: &[Run]) -> Result<()> {
        let last = runs.iter().take_while(|run| run.is_settled()).last();
        last.map_or(Ok(()), |run| {
            self.store.set_mark(&format!("told {reader}"), &run.id)
        })
    }

    /// So that the console finds them also where there is no digest, or the digest may not name them.
    pub fn note_staged(&self, waiting: &[&Item], complete: &rows::Coverage) -> Result<()> {
        let mut keys: BTreeSet<String> = self.store.mark(STAGED_MARK)?.unwrap_or_default();
        keys.retain(|key| !complete.covers(key));
        keys.extend(waiting.iter().map(|item| item.review_key()));
        self.store.set_mark(STAGED_MARK, &keys)
    }

    pub fn export_journal(run: &Run) -> String {
        crate::report::json(&Journal {
            version: 1,
            run: run.clone(),
            tasks: run.tasks.clone(),
        })
    }

    /// Takes another machine's run into the journal, once.
    pub fn import_journal(&self, name: &str, bytes: &[u8]) -> Result<RunId> {
        let unfit = |why: &dyn std::fmt::Display| {
            usage!(
                "{name} is not the journal.json of an unattended run on {}: {why}",
                self.name
            )
        };
        let text = crate::text::decode(bytes).map_err(|why| unfit(&why))?;
        let Journal {
            version,
            mut run,
            tasks,
        } = serde_json::from_str(&text).map_err(|error| unfit(&error))?;
        (run.tasks, run.acts_for, run.checkout, run.undoes) = (tasks, run.actor.take(), None, None);
        run.commit = RunCommit::default();
        // All that the evidence tier writes. Nothing in the file is ever carried forward, only taken back.
        let is_expected = |step: &Step| {
            matches!(
                step,
                Step::Label { .. }
                    | Step::Post { present: true, .. }
                    | Step::State { .. }
                    | Step::Resolution { .. }
            )
        };
        match () {
            () if version != 1 => return Err(unfit(&"a newer tidewatch wrote it")),
            () if !run.repo().eq_ignore_ascii_case(&self.name) => {
                return Err(unfit(&format!("it is of {}", run.repo())));
            }
            () if !run
                .tasks
                .iter()
                .flat_map(|task| &task.entries)
                .all(|entry| is_expected(&entry.step)) =>
            {
                return Err(unfit(&"it holds writes that no such run makes"));
            }
            () => {}
        }
        for task in run.tasks.iter_mut().filter(|task| !task.is_settled()) {
            task.entries
                .iter_mut()
                .filter(|entry| entry.progress.may_stand())
                .for_each(|entry| entry.progress = Progress::Landed);
            task.settle(
                if task.may_have_written() {
                    Status::Verified
                } else {
                    Status::NotStarted
                },
                None,
            );
        }
        match self
            .store
            .runs()?
            .iter()
            .find(|known| known.started_at == run.started_at)
        {
            Some(known) => Ok(known.id),
            None => self.store.save_run(&mut run).map(|()| run.id),
        }
    }
}
