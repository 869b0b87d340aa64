//! Pull requests and the clone: trial merges, checking out, and tidying the copy away.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::branches::branch;
use crate::support::*;

fn world(head: &str, more: Value) -> Value {
    let mut pull = json!({
        "number": 7, "title": "Work", "state": "open", "fork": true, "head": "main",
        "head_sha": head,
        "author": { "login": "priya", "association": "CONTRIBUTOR" },
        "created_at": "2026-02-25T00:00:00Z",
    });
    pull.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    json!({ "pulls": [pull] })
}

/// A clone that has the pull request's commit, on no branch.
fn with_pull() -> (Machine, String) {
    let machine = Machine::checkout();
    machine.git("remote add origin https://github.com/acme/widget.git");
    let head = branch(&machine, "work");
    machine.git(&format!("update-ref refs/pull/7/head {head}"));
    machine.git("branch -D work");
    let world = world(&head, json!({}));
    (machine.serving(world), head)
}

#[test]
fn it_is_checked_out_without_hooks_and_its_copy_goes_once_it_has_ended() {
    let (machine, head) = with_pull();
    machine.write(".git/hooks/post-checkout", "#!/bin/sh\ntouch hooked\n");
    let hook = machine.dir.join(".git/hooks/post-checkout");
    std::fs::set_permissions(&hook, std::fs::Permissions::from_mode(0o755)).unwrap();
    machine.run(&["checkout", "7"]).exits(0).says("on pr/7");
    assert_eq!(machine.git("rev-parse HEAD"), head);
    assert!(!machine.dir.join("hooked").exists());
    std::fs::remove_file(hook).unwrap();

    machine.git("switch main");
    let deletions = || {
        actions(&machine.scan(&["--scope", "git", "--now", NOW]))
            .into_values()
            .filter(|it| it == "delete")
            .count()
    };
    assert_eq!(deletions(), 0);
    machine
        .server()
        .edit(json!({ "number": 7, "set": { "state": "closed" } }));
    assert_eq!(deletions(), 1);
    machine.git("switch pr/7");
    machine.commit("mine.txt", "mine", 1);
    machine.git("switch main");
    assert_eq!(deletions(), 0);
}

#[test]
fn unsaved_work_stays_where_it_is_and_own_commits_are_never_reset() {
    let (machine, head) = with_pull();
    machine.write("notes.txt", "unsaved");
    machine.run(&["checkout", "7"]).exits(0).says("-pr-7");
    assert_eq!(machine.git("branch --show-current"), "main");
    assert_eq!(machine.git("rev-parse pr/7"), head);

    let (machine, _) = with_pull();
    let own = branch(&machine, "pr/7");
    machine
        .run(&["checkout", "7"])
        .exits(1)
        .says("has commits that #7 does not");
    assert_eq!(machine.git("rev-parse pr/7"), own);
}

#[test]
fn git_says_what_github_does_not_know_of_conflicts() {
    let machine = Machine::checkout();
    machine.git("remote add origin https://github.com/acme/widget.git");
    let head = branch(&machine, "work");
    machine.commit("work.txt", "otherwise", 3);
    machine.git("update-ref refs/remotes/origin/main main");
    let machine = machine.serving(world(
        &head,
        json!({ "mergeable": null, "mergeable_state": "unknown" }),
    ));
    let plan = machine.scan(&["--scope", "pulls", "--now", NOW]);
    let details = &plan["items"][0]["details"];
    assert_eq!(
        json!([details["state"], details["conflicts"]]),
        json!(["conflicting", true])
    );
}

#[test]
fn a_branch_named_pr_is_no_obstacle() {
    let (machine, head) = with_pull();
    machine.git("branch pr");
    machine.write("notes.txt", "unsaved");
    machine.run(&["checkout", "7"]).exits(0).says("on pr-7");
    assert_eq!(machine.git("rev-parse pr-7"), head);
}

#[test]
fn a_copy_of_a_forks_main_goes_once_it_is_squash_merged() {
    let machine = Machine::checkout();
    machine.git("remote add origin https://github.com/acme/widget.git");
    let head = branch(&machine, "priya/main");
    machine.git("config branch.priya/main.remote https://github.com/priya/widget.git");
    machine.git("config branch.priya/main.merge refs/heads/main");
    let merged = json!({ "state": "closed", "merged_at": "2026-02-26T00:00:00Z" });
    let machine = machine.serving(world(&head, merged));
    assert_eq!(
        actions(&machine.scan(&["--scope", "git", "--now", NOW]))["@branch/priya/main:git"],
        "delete"
    );
}

#[test]
fn a_change_of_mode_or_of_a_submodule_is_no_superseded_pull_request() {
    for (path, change) in [
        ("README.md", "--chmod=+x README.md".to_owned()),
        (
            "vendor",
            format!("--add --cacheinfo 160000,{},vendor", "a".repeat(40)),
        ),
    ] {
        let machine = Machine::checkout();
        let base = machine.git("rev-parse HEAD");
        machine.git("switch --create work");
        machine.git(&format!("update-index {change}"));
        machine.git("commit --message=Change");
        let head = machine.git("rev-parse HEAD");
        machine.git("switch --force main");
        machine.git("update-ref refs/remotes/origin/main main");
        let more =
            json!({ "base_sha": base, "files": [{ "path": path }], "commits": [{ "sha": head }] });
        let machine = machine.serving(world(&head, more));
        let plan = machine.scan(&["--scope", "pulls", "--now", NOW]);
        assert_eq!(
            plan["items"][0]["details"]["state"], "needs-reviewer",
            "{path}"
        );
        if path == "README.md" {
            machine.run(&["review", "7"]).says("mode 100644 to 100755");
        }
    }
}
