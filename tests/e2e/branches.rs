//! The git scope on real repositories.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::*;

/// Makes a branch with one commit of its own, and gives that commit.
pub fn branch(machine: &Machine, name: &str) -> String {
    machine.git(&format!("checkout -b {name} main"));
    let tip = machine.commit(&format!("{}.txt", name.replace('/', "-")), name, 20);
    machine.git("checkout main");
    tip
}

pub fn merged(machine: &Machine, name: &str) {
    branch(machine, name);
    machine.git(&format!("merge --no-edit {name}"));
}

/// State and action, by branch name or by worktree folder.
fn rows(machine: &Machine, args: &[&str]) -> BTreeMap<String, String> {
    let row = |item: &Value| {
        let name = item["subject"]["name"].as_str().or(item["subject"]["path"]
            .as_str()
            .and_then(|path| path.rsplit('/').next()));
        (
            name.unwrap().to_owned(),
            format!(
                "{} {}",
                item["details"]["state"].as_str().unwrap_or("unread"),
                item["action"]["type"].as_str().unwrap()
            ),
        )
    };
    list(&machine.scan(&[&["--scope", "git", "--now", NOW], args].concat())["items"])
        .iter()
        .map(row)
        .collect()
}

fn expect<const N: usize>(rows: [(&str, &str); N]) -> BTreeMap<String, String> {
    rows.into_iter()
        .map(|(name, row)| (name.to_owned(), row.to_owned()))
        .collect()
}

#[test]
fn only_landed_work_is_deleted_and_no_override_changes_that() {
    let machine = Machine::checkout();
    machine.git("config diff.mnemonicPrefix true");
    machine.git("config color.ui always");
    for name in ["done", "fix/größe", "develop", "release/1"] {
        merged(&machine, name);
    }
    machine.git("tag done");
    machine.git_days_ago("branch just-started", 2);
    machine.git_days_ago("branch never-started", 30);
    branch(&machine, "active");
    branch(&machine, "build/7");
    machine.git(&format!("cherry-pick -x {}", branch(&machine, "picked")));
    let expected = expect([
        ("done", "merged delete"),
        ("fix/größe", "merged delete"),
        ("never-started", "merged delete"),
        ("just-started", "in progress keep"),
        ("picked", "already applied keep"),
        ("build/7", "unmerged keep"),
    ]);
    let objects = machine.git("count-objects");
    assert_eq!(rows(&machine, &[]), expected);
    assert_eq!(
        machine.git("count-objects"),
        objects,
        "a scan writes nothing to the repository"
    );

    let delete = json!({ "type": "delete" });
    let file = machine.plan(
        machine.scan(&["--now", NOW]),
        &[("build/7:git", delete.clone()), ("picked:git", delete)],
    );
    machine
        .run(&["apply", &file, "--approve", "all", "--now", NOW])
        .exits(1)
        .says("4 verified, 1 failed")
        .says("never removes this: unmerged");
    assert_eq!(
        machine
            .git("branch --format=%(refname:lstrip=2)")
            .replace('\n', " "),
        "active build/7 develop just-started main release/1"
    );
}

#[test]
fn a_worktree_in_use_is_kept_with_its_branch() {
    let machine = Machine::checkout();
    machine.commit(".gitignore", "*.log\n", 50);
    for name in [
        "clean",
        "untracked",
        "locked",
        "current",
        "gone",
        "hidden",
        "outer",
    ] {
        merged(&machine, name);
        machine.git(&format!("worktree add ../{name} {name}"));
    }
    machine.git("config status.showUntrackedFiles no");
    machine.write("../untracked/NOTES.md", "Mine");
    machine.write("../clean/build.log", "Noise");
    machine.git("-C ../hidden update-index --assume-unchanged README.md");
    machine.git("worktree lock ../locked");
    machine.git("init ../outer/cache.log/clone");
    std::fs::remove_dir_all(machine.dir.join("../gone")).unwrap();
    let mut expected = expect(
        ["untracked", "locked", "current", "hidden", "outer"].map(|name| (name, "in use keep")),
    );
    expected.extend(expect([
        ("clean", "merged delete"),
        ("gone", "merged delete"),
    ]));
    assert_eq!(rows(&machine, &["-C", "../current"]), expected);

    let plan = machine.plan(
        machine.scan(&["-C", "../current"]),
        &[("/clean:git", Value::Null)],
    );
    let args = ["apply", &plan, "--approve", "all", "-C", "../current"];
    machine
        .run(&[&args[..], &["--dry-run"]].concat())
        .exits(0)
        .says("(with build.log)");
    machine.run(&args).exits(0).says("3 verified");
    assert_eq!(
        machine
            .git("branch --format=%(refname:short)")
            .replace('\n', " "),
        "current hidden locked main outer untracked"
    );
    machine.run(&["undo"]).exits(0);
    assert_eq!(machine.git("-C ../clean branch --show-current"), "clean");
}

#[test]
fn a_branch_that_moved_after_the_scan_is_not_deleted() {
    let machine = Machine::checkout();
    merged(&machine, "done");
    let file = machine.plan(machine.scan(&[]), &[("done:git", Value::Null)]);
    machine.git("checkout done");
    let tip = machine.commit("more.txt", "More", 1);
    machine.git("checkout --detach main");
    assert_eq!(
        machine.ask(&["apply", &file]).exits(1).statuses(),
        ["changed"]
    );
    assert_eq!(machine.git("rev-parse done"), tip);
    machine
        .run(&["apply", &file])
        .exits(1)
        .says("1 changed meanwhile");
}

#[test]
fn pull_requests_tell_what_git_cannot() {
    let machine = Machine::checkout();
    let [squashed, extended, _] =
        ["squashed", "extended", "namesake"].map(|name| branch(&machine, name));
    machine.git("checkout extended");
    machine.commit("later.txt", "Later", 1);
    machine.git("checkout main");
    merged(&machine, "stack-base");
    machine.git("config branch.squashed.remote https://github.com/someone/widget.git");
    let pull = |number: u64, head: &str, sha: &str, fork: bool| {
        json!({ "number": number, "title": head, "head": head, "head_sha": sha,
        "fork": fork, "author": { "login": "someone" }, "state": "closed", "merged_at": NOW,
        "created_at": NOW })
    };
    let open = json!({ "number": 8, "title": "On top", "base": "stack-base", "head": "top",
        "created_at": NOW });
    let pulls = json!([
        pull(1, "squashed", &squashed, true),
        pull(2, "extended", &extended, false),
        pull(3, "namesake", &"1".repeat(40), true),
        open
    ]);
    let machine = machine.serving(json!({ "pulls": pulls }));
    assert_eq!(
        rows(&machine, &[]),
        expect([
            ("squashed", "squash-merged delete"),
            ("extended", "unmerged keep")
        ])
    );
}

#[test]
fn a_clone_without_the_default_branch_deletes_nothing_and_says_what_to_fetch() {
    let mut machine = Machine::checkout().serving(json!({}));
    branch(&machine, "topic");
    machine.git("clone --single-branch --branch topic . ../narrow");
    machine.dir = machine.dir.join("../narrow");
    machine.git("branch other");
    assert_eq!(rows(&machine, &[]), expect([("git", "unread keep")]));
    machine
        .run(&["scan"])
        .says("git fetch origin main:refs/remotes/origin/main");
}

#[test]
fn a_repository_with_no_commit_and_no_remote_scans_quietly() {
    let machine = Machine::empty();
    machine.git("init");
    let plan = machine.scan(&[]);
    assert_eq!(plan["items"], json!([]));
    assert!(
        plan["warnings"][0]
            .as_str()
            .unwrap()
            .starts_with("Only local findings")
    );
}
