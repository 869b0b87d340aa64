//! One commit for a run's file changes, after they are verified.
//!
//! That a commit is due is journalled with the run, as `commit.is_due`. The commit itself is a
//! chore, since what it holds depends on how the tasks ended.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use tokio_util::sync::CancellationToken;

use super::branch::why_elsewhere;
use super::execute::Executor;
use super::journal::Journal;
use super::{Chore, Runner};
use crate::conventions::records::documents::HOME_PLANS;
use crate::domain::action::Action;
use crate::domain::item::Target;
use crate::domain::run::{Run, Task};
use crate::domain::snapshot::{Content, Snapshot};
use crate::domain::step::Step;
use crate::git::{Git, operation_in_progress};
use crate::text::{count, short_sha};

/// Gives the commit's message, from the run and those of its tasks whose files are in the commit.
pub type Wording<'a> = &'a dyn Fn(&Run, &[&Task]) -> String;

/// The file of the checkout that a step writes, and what it leaves there.
fn written_file(step: &Step) -> Option<(&String, &Option<Content>)> {
    match step {
        Step::File { path, to, .. } if !path.starts_with(HOME_PLANS) => Some((path, to)),
        _ => None,
    }
}

/// The files that the run may still write.
fn files_ahead(run: &Run) -> impl Iterator<Item = &String> {
    run.tasks
        .iter()
        .filter(|task| !task.is_settled() || task.fallback.is_some())
        .flat_map(|task| {
            task.entries
                .iter()
                .map(|entry| &entry.step)
                .chain(&task.fallback)
        })
        .filter_map(written_file)
        .map(|(path, _)| path)
}

pub fn has_files_ahead(run: &Run) -> bool {
    files_ahead(run).next().is_some()
}

impl Runner<'_> {
    /// Which of a new run's files it must not commit, since they hold work of the user's that is
    /// not committed.
    pub(super) fn withheld_files(&self, run: &Run, git: &Git) -> Result<BTreeSet<String>> {
        if !has_files_ahead(run) {
            return Ok(BTreeSet::new());
        }
        let uncommitted = git.uncommitted(&[])?;
        let runs = self.store.runs()?;
        // An undo commits only what the run that it undoes had committed.
        let undone = runs.iter().find(|other| Some(other.id) == run.undoes);
        let is_withheld = |path: &&String| {
            uncommitted.contains(*path)
                || undone.is_some_and(|undone| !undone.commit.made.contains(*path))
        };
        Ok(files_ahead(run).filter(is_withheld).cloned().collect())
    }

    /// Commits what the run alone has changed, and says in its notes how that went.
    pub(super) async fn commit(
        &self,
        run: &mut Run,
        git: &Git,
        message: Wording<'_>,
    ) -> Result<()> {
        if let Some(why) = why_elsewhere(run, Some(git)) {
            bail!("its files are not committed: {why}, then `tidewatch resume`");
        }
        run.commit.is_due = false;
        let (ours, mixed) = self.uncommitted_results(run, git)?;
        let mut notes = Vec::new();
        if !mixed.is_empty() {
            notes.push(format!(
                "Left uncommitted, as they held uncommitted work already: {}.",
                mixed.join(", ")
            ));
        }
        let mut has_failed = false;
        if !ours.is_empty() {
            let is_in_commit = |task: &&Task| {
                task.landed()
                    .filter_map(written_file)
                    .any(|(path, _)| ours.binary_search(path).is_ok())
            };
            let tasks: Vec<&Task> = run.verified_tasks().filter(is_in_commit).collect();
            let step = Step::CommitFiles {
                parent: git.head(),
                paths: ours.clone(),
                message: message(run, &tasks),
            };
            match self.land_commit(step, git).await {
                Ok(sha) => {
                    notes.push(format!(
                        "Committed as {}; nothing is pushed.",
                        short_sha(&sha)
                    ));
                    run.commit.made.extend(ours);
                    run.commit.sha = Some(sha);
                }
                Err(why) => {
                    notes.push(format!(
                        "The files are changed but not committed: {why}. Commit {} yourself, or \
                         undo the run.",
                        ours.join(", ")
                    ));
                    has_failed = operation_in_progress(&git.root).is_none();
                }
            }
        }
        run.notes.splice(0..0, notes);
        if has_failed {
            bail!("the run's commit failed; its files are safe");
        }
        Ok(())
    }

    /// Returns the uncommitted files that the run wrote, in two lists: those that hold only its
    /// work, and those that hold the user's too.
    fn uncommitted_results(&self, run: &Run, git: &Git) -> Result<(Vec<String>, Vec<String>)> {
        let disk = self.workspace.disk(git);
        let results: BTreeMap<_, _> = run
            .verified_tasks()
            .flat_map(Task::landed)
            .filter_map(written_file)
            .collect();
        let uncommitted = git.uncommitted(&[])?;
        let is_as_written = |path: &String| {
            disk.read(path).is_ok_and(|now| {
                now.as_ref().map(Content::bytes) == results[path].as_ref().map(Content::bytes)
            })
        };
        Ok(results
            .keys()
            .filter(|path| uncommitted.contains(**path))
            .map(|path| (*path).clone())
            .partition(|path| !run.commit.withheld.contains(path) && is_as_written(path)))
    }

    /// Makes the commit, and returns its id as it was read back, or the reason that it failed.
    async fn land_commit(&self, step: Step, git: &Git) -> Result<String, String> {
        let chore = Chore {
            target: Target::Scope {
                name: "commit".to_owned(),
            },
            title: "the run's commit",
            steps: vec![step],
        };
        let observer = self.observer(Snapshot::default(), Some(git.clone()));
        let run = self.run_of_chore(chore, &observer);
        // The commit cannot be cancelled, because even a stopped run commits what it has done.
        let never = CancellationToken::new();
        let mut executor = Executor::new(*self, run, observer, Journal::Discarded, &never, &|_| ());
        executor.run_all().await;
        match executor.observer.snapshot.head {
            Some(head) if executor.run.is_verified() => Ok(head.sha),
            _ => Err(executor
                .refusal
                .or(executor.run.tasks[0].problem())
                .unwrap_or_default()),
        }
    }
}

pub fn message(run: &Run, tasks: &[&Task]) -> String {
    let logins = BTreeSet::from_iter(tasks.iter().filter_map(|task| task.co_author.as_ref()));
    let credit = |login| format!("\nCo-authored-by: {login} <{login}@users.noreply.github.com>");
    match logins.into_iter().map(credit).collect::<String>().as_str() {
        "" => headline(run, tasks),
        credits => format!("{}\n{credits}", headline(run, tasks)),
    }
}

fn headline(run: &Run, tasks: &[&Task]) -> String {
    if tasks
        .iter()
        .all(|task| task.order.action == Action::Suggestion)
    {
        let verb = if tasks[0].takes_back {
            "Take back"
        } else {
            "Apply"
        };
        return format!("{verb} {}", count(tasks.len(), "review suggestion"));
    }
    let mut counts = BTreeMap::<String, usize>::new();
    for task in run.verified_tasks() {
        *counts
            .entry(task.order.past_tense().to_lowercase())
            .or_default() += 1;
    }
    let summary = match run.undoes {
        Some(undone) => format!("undo run {undone}"),
        None => counts
            .iter()
            .map(|(done, count)| format!("{count} {done}"))
            .collect::<Vec<_>>()
            .join(", "),
    };
    if run.commit.scopes.is_empty() {
        format!("Tidy: {summary}")
    } else {
        format!("Tidy (scope: {}): {summary}", run.commit.scopes.join(","))
    }
}
