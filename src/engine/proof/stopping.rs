//! Runs that are stopped, refused or left stuck part of the way.

use std::cell::Cell;

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::assert_problem;
use crate::domain::item::Scope;
use crate::domain::run::Status;
use crate::engine::Outcome;
use crate::testing::{Rig, apply, statuses};

#[test]
fn a_request_to_stop_ends_the_current_action_and_starts_no_other() {
    let project = Rig::project();
    let items = Rig::on(project.clone()).scan();
    let orders =
        ["#43:route", "#47:route", "#52:route"].map(|id| Rig::order(&items, id, Value::Null));
    for stop_at_write in 1..=6 {
        let rig = Rig::on(project.clone());
        let cancel = CancellationToken::new();
        let seen = Cell::new(false);
        let report = |_| {
            if rig.writes() >= stop_at_write && !seen.replace(true) {
                cancel.cancel();
            }
        };
        let run = rig.try_run(apply(&orders), &cancel, &report).unwrap().run;
        let second = if stop_at_write <= 3 {
            Status::NotStarted
        } else {
            Status::Verified
        };
        assert_eq!(
            statuses(&run),
            [Status::Verified, second, Status::NotStarted]
        );
        assert_eq!(rig.writes(), if stop_at_write <= 3 { 3 } else { 6 });
        assert!(rig.resume(run.id).is_verified());
    }
}

#[test]
fn a_refused_git_step_takes_back_the_steps_before_it() {
    let rig = Rig::new();
    let order = Rig::order(&rig.scan(), "fix/empty-manifest:git", Value::Null);
    let before = rig.picture();
    std::fs::write(
        rig.root().join(".git/refs/heads/fix/empty-manifest.lock"),
        "",
    )
    .unwrap();
    assert_eq!(statuses(&rig.apply(&[order])), [Status::RolledBack]);
    assert_eq!(rig.picture(), before);
}

#[test]
fn applying_a_plan_again_takes_over_its_stuck_action() {
    let rig = Rig::new();
    let items = rig.scan();
    let order = Rig::order(&items, "#27:status", Value::Null);
    rig.fault(json!({ "writes_only": true, "skip": 1, "times": -1, "status": 403 }));
    let stuck = rig.apply(std::slice::from_ref(&order));
    assert_eq!(statuses(&stuck), [Status::Stuck]);
    assert_problem(&stuck, "\"comment\" could not be taken back");
    rig.sandbox.server().faults.clear();

    let other = Rig::order(
        &items,
        "#27:status",
        json!({ "type": "comment", "body": "Hello" }),
    );
    assert_problem(&rig.apply(&[other]), "resume");
    assert!(rig.apply(&[order]).is_verified());
    assert_eq!(
        (rig.ticket(27).comments.len(), rig.ticket(27).is_open()),
        (2, false)
    );
    assert!(rig.engine().interrupted().unwrap().is_empty());
    assert!(rig.undo(None).is_verified());
    assert_eq!(
        (rig.ticket(27).comments.len(), rig.ticket(27).is_open()),
        (1, true)
    );
}

#[test]
fn a_label_that_github_silently_ignores_fails_and_its_comment_is_taken_back() {
    let rig = Rig::new();
    let order = Rig::order(&rig.scan(), "#52:route", Value::Null);
    rig.fault(json!({ "match": "POST .*/labels", "effect": "ignore" }));
    let run = rig.apply(&[order]);
    assert_eq!(statuses(&run), [Status::Failed]);
    assert_eq!(
        run.tasks[0].problem().unwrap(),
        "written, but does not hold: label quick-fix present"
    );
    assert!(rig.ticket(52).comments.is_empty());
}

/// Deletes a file, and gives the run and the commit that was checked out before it.
fn delete_a_file(rig: &Rig) -> (Outcome, String) {
    let order = Rig::order(
        &rig.scan_scopes(&[Scope::Plans]),
        "empty-manifest.md:plan",
        json!({ "type": "delete" }),
    );
    let before = rig.git(&["rev-parse", "HEAD"]);
    let outcome = rig.try_run(apply(&[order]), &CancellationToken::new(), &|_| ());
    (outcome.unwrap(), before)
}

#[test]
fn a_commit_that_is_due_is_made_once_by_resume_and_is_no_run_of_its_own() {
    let rig = Rig::new();
    let (Outcome { run, .. }, before) = delete_a_file(&rig);
    // The first time, the process died before the commit; the second time, just after it.
    rig.git(&["reset", "--quiet", before.trim()]);
    for _ in 0..2 {
        let mut interrupted = run.clone();
        interrupted.commit.is_due = true;
        rig.engine().store.save_run(&mut interrupted).unwrap();
        assert!(rig.resume(run.id).is_settled());
        assert_eq!(rig.git(&["rev-parse", "HEAD~"]), before);
    }
    let runs = rig.engine().runs().unwrap();
    assert_eq!(
        runs.iter().map(|run| run.tasks.len()).collect::<Vec<_>>(),
        [1]
    );
}

#[cfg(unix)]
#[test]
fn a_commit_that_git_reports_and_that_is_not_there_is_not_claimed() {
    use std::os::unix::fs::PermissionsExt;

    let rig = Rig::new();
    rig.git(&["commit", "--quiet", "--allow-empty", "--message=Empty"]);
    let hook = rig.root().join(".git/hooks/post-commit");
    std::fs::create_dir_all(hook.parent().unwrap()).unwrap();
    std::fs::write(&hook, "#!/bin/sh\ngit update-ref HEAD HEAD~\n").unwrap();
    std::fs::set_permissions(&hook, std::fs::Permissions::from_mode(0o755)).unwrap();
    let (Outcome { run, halted }, before) = delete_a_file(&rig);
    assert_eq!(rig.git(&["rev-parse", "HEAD"]), before);
    assert!(halted.is_some() && run.commit.sha.is_none());
    assert!(run.notes[0].contains("not committed"), "{:?}", run.notes);
}
