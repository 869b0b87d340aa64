//! The evidence for `docs/reference/safety.md`: the executor, against the sandbox and real git,
//! under every fault.

mod enumeration;
mod harsh_hosts;
mod other_people;
mod properties;
mod scenarios;
mod stopping;
mod syncing;
mod undoing;

use crate::domain::run::Run;

/// Of the run's first task.
#[track_caller]
fn assert_problem(run: &Run, words: &str) {
    let problem = run.tasks[0].problem().unwrap();
    assert!(problem.contains(words), "{run:#?}");
}
