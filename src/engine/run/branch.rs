//! A run's files belong to the branch that it was made on. On any other they say nothing about the
//! run.

use crate::conventions::records::documents::HOME_PLANS;
use crate::domain::run::{Run, Task};
use crate::domain::snapshot::Source;
use crate::git::Git;
use crate::text::{regex, short_sha};

/// The value of [`Run::branch`] for a run that was made on a detached HEAD.
const DETACHED: &str = "HEAD";

pub fn checked_out(git: &Git) -> String {
    git.current_branch().unwrap_or_else(|| DETACHED.to_owned())
}

pub fn touches_files(task: &Task) -> bool {
    let is_in_checkout =
        |source: Source| matches!(source, Source::File(path) if !path.starts_with(HOME_PLANS));
    task.entries
        .iter()
        .any(|entry| is_in_checkout(entry.step.source()))
}

/// Why the run's files cannot be read or written in the checkout as it is now, and what to do about
/// it.
pub fn why_elsewhere(run: &Run, git: Option<&Git>) -> Option<String> {
    if !run.tasks.iter().any(touches_files) {
        return None;
    }
    let git = git?;
    let here = checked_out(git);
    let branch = run.branch.as_deref().filter(|branch| *branch != DETACHED);
    match branch {
        Some(branch) if branch == here => None,
        Some(branch) if git.resolve(&format!("refs/heads/{branch}")).is_some() => Some(format!(
            "the run was made on branch {branch}, which is not checked out; run `git switch \
             {branch}` first"
        )),
        // The run's branch was merged or renamed, or it had none, so its commit shows where its
        // files went.
        _ => {
            let commit = commit_of(run).filter(|commit| !git.is_ancestor(commit, "HEAD"))?;
            let on = branch
                .map(|branch| format!(" on branch {branch}"))
                .unwrap_or_default();
            Some(format!(
                "the run was committed{on} as {0}, which {here} does not have; switch to a branch \
                 that has {0} first",
                short_sha(&commit)
            ))
        }
    }
}

fn commit_of(run: &Run) -> Option<String> {
    // Runs journalled by the first release name their commit only in this note.
    let noted = || {
        run.notes
            .iter()
            .find_map(|note| Some(regex!(r"^Committed as (\w+);").captures(note)?[1].to_owned()))
    };
    run.commit.sha.clone().or_else(noted)
}
