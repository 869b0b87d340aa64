//! Exports and imports a run as a file, for runs made on a throw-away machine such as a CI runner.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Runner;
use crate::domain::run::{Progress, Run, RunCommit, RunId, Status, Task};
use crate::domain::step::Step;
use crate::domain::usage;
use crate::text::SafeJson;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct JournalFile {
    version: u32,
    run: Run,
    tasks: Vec<Task>,
}

pub fn export(run: &Run) -> Result<String> {
    let file = JournalFile {
        version: VERSION,
        run: run.clone(),
        tasks: run.tasks.clone(),
    };
    let mut bytes = Vec::new();
    serde_json::to_writer_pretty(SafeJson(&mut bytes), &file)?;
    Ok(String::from_utf8(bytes)? + "\n")
}

/// Whether the step is of a kind that an unattended run's evidence tier writes.
fn is_expected(step: &Step) -> bool {
    matches!(
        step,
        Step::Label { .. }
            | Step::Post { present: true, .. }
            | Step::State { .. }
            | Step::Resolution { .. }
    )
}

/// Settles an imported task. It can only be undone and never resumed, so whatever may have been
/// written counts as written.
fn settle_as_found(task: &mut Task) {
    for entry in &mut task.entries {
        if entry.progress.may_stand() {
            entry.progress = Progress::Landed;
        }
    }
    let status = if task.may_have_written() {
        Status::Verified
    } else {
        Status::NotStarted
    };
    task.settle(status, None);
}

impl Runner<'_> {
    /// Adds another machine's run to the journal, unless it is there already.
    pub fn import_journal(&self, name: &str, bytes: &[u8]) -> Result<RunId> {
        let repo = &self.workspace.name();
        let unfit = |why: &dyn std::fmt::Display| {
            usage!("{name} is not the journal.json of an unattended run on {repo}: {why}")
        };
        let text = crate::text::decode(bytes).map_err(|why| unfit(&why))?;
        let file: JournalFile = serde_json::from_str(&text).map_err(|error| unfit(&error))?;
        let mut run = file.run;
        run.tasks = file.tasks;
        run.acts_for = run.actor.take();
        run.checkout = None;
        run.undoes = None;
        run.commit = RunCommit::default();
        if file.version != VERSION {
            return Err(unfit(&"a newer tidewatch wrote it"));
        }
        self.workspace.names().update_run(&mut run);
        if !run.repo().eq_ignore_ascii_case(repo) {
            return Err(unfit(&format!("it is of {}", run.repo())));
        }
        let mut entries = run.tasks.iter().flat_map(|task| &task.entries);
        if !entries.all(|entry| is_expected(&entry.step)) {
            return Err(unfit(&"it holds writes that no such run makes"));
        }
        for task in run.tasks.iter_mut().filter(|task| !task.is_settled()) {
            settle_as_found(task);
        }
        let runs = self.store.runs()?;
        if let Some(known) = runs.iter().find(|known| known.started_at == run.started_at) {
            return Ok(known.id);
        }
        self.store.save_run(&mut run)?;
        Ok(run.id)
    }
}
