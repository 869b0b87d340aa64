//! One commit for a run's file changes, after they are verified.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Engine;
use crate::conventions::records::documents::HOME_PLANS;
use crate::git::Git;
use crate::model::{Action, Content, Run, Status, Step, Task};
use crate::text::short_sha;

fn file_steps<'a>(
    steps: impl Iterator<Item = &'a Step>,
) -> impl Iterator<Item = (&'a String, &'a Option<Content>)> {
    steps
        .filter_map(|step| {
            if let Step::File { path, to, .. } = step {
                Some((path, to))
            } else {
                None
            }
        })
        .filter(|(path, _)| !path.starts_with(HOME_PLANS))
}

impl Engine {
    /// Notes, before the first write, which of the run's files hold work of the user's that is not committed.
    pub(super) fn plan_commit(&self, run: &mut Run, git: Option<&Git>) -> Result<()> {
        let steps = run
            .tasks
            .iter()
            .filter(|task| !task.is_settled() || task.fallback.is_some())
            .flat_map(|task| {
                task.entries
                    .iter()
                    .map(|entry| &entry.step)
                    .chain(&task.fallback)
            });
        let paths: Vec<String> = file_steps(steps).map(|(path, _)| path.clone()).collect();
        let Some(git) = git.filter(|_| !paths.is_empty()) else {
            return Ok(());
        };
        if run.id == 0 && !run.is_digest {
            let (uncommitted, runs) = (git.uncommitted(&[])?, self.store.runs()?);
            // An undo commits only what the run that it undoes had committed.
            let undone = runs.iter().find(|other| Some(other.id) == run.undoes);
            let is_withheld = |path: &String| {
                uncommitted.contains(path)
                    || undone.is_some_and(|undone| !undone.commit.made.contains(path))
            };
            run.commit.withheld = paths.into_iter().filter(is_withheld).collect();
        }
        run.commit.is_due = true;
        Ok(())
    }

    pub(super) fn commit(&self, run: &mut Run, git: &Git) -> Result<()> {
        let disk = self.disk(git);
        let verified: Vec<&Task> = run
            .tasks
            .iter()
            .filter(|task| task.status() == Status::Verified)
            .collect();
        let results: BTreeMap<_, _> =
            file_steps(verified.iter().flat_map(|task| task.landed())).collect();
        let uncommitted = git.uncommitted(&[])?;
        // A file edited since the run wrote it holds the user's work too.
        let is_ours = |path: &String| {
            !run.commit.withheld.contains(path)
                && disk.read(path).is_ok_and(|now| {
                    now.as_ref().map(Content::bytes) == results[path].as_ref().map(Content::bytes)
                })
        };
        let (ours, mixed): (Vec<String>, Vec<String>) = results
            .keys()
            .filter(|path| uncommitted.contains(**path))
            .map(|path| (*path).clone())
            .partition(is_ours);
        let mut notes = Vec::from_iter((!mixed.is_empty()).then(|| {
            format!(
                "Left uncommitted, as they held uncommitted work already: {}.",
                mixed.join(", ")
            )
        }));
        let mut outcome = Ok(());
        if !ours.is_empty() {
            let is_committed = |path: &String| ours.binary_search(path).is_ok();
            let tasks = verified
                .into_iter()
                .filter(|task| file_steps(task.landed()).any(|(path, _)| is_committed(path)));
            match git.commit_only(&ours, &message(run, tasks)) {
                Ok(sha) => {
                    notes.push(format!(
                        "Committed as {}; nothing is pushed.",
                        short_sha(&sha)
                    ));
                    run.commit.made.extend(ours);
                    run.commit.sha = Some(sha);
                }
                Err(error) => {
                    let note = format!(
                        "The files are changed but not committed: {error:#}. Commit {} yourself, or undo the run.",
                        ours.join(", ")
                    );
                    outcome = if crate::git::operation_in_progress(&git.root).is_some() {
                        Ok(())
                    } else {
                        Err(anyhow::anyhow!(
                            "the run's commit failed; its files are safe"
                        ))
                    };
                    notes.push(note);
                }
            }
        }
        run.notes.splice(0..0, notes);
        outcome
    }
}

fn message<'a>(run: &Run, tasks: impl Iterator<Item = &'a Task>) -> String {
    let tasks: Vec<&Task> = tasks.collect();
    if run.is_digest {
        return "Tidy: update the digest".to_owned();
    }
    if tasks
        .iter()
        .all(|task| task.order.action == Action::Suggestion)
    {
        let verb = if tasks[0].takes_back {
            "Take back"
        } else {
            "Apply"
        };
        return format!(
            "{verb} {}",
            crate::text::count(tasks.len(), "review suggestion")
        );
    }
    let mut counts = BTreeMap::<String, usize>::new();
    tasks.iter().for_each(|task| {
        *counts
            .entry(task.order.past_tense().to_lowercase())
            .or_default() += 1
    });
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
