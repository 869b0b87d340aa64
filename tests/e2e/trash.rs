//! What is removed from the disk goes to the trash, and undo brings it back exactly.

use serde_json::{Value, json};

use crate::branches::{branch, merged};
use crate::support::*;

/// A repository that ignores `.env` and `build/`, with a merged branch checked out in `../done`.
fn with_worktree() -> Machine {
    let machine = Machine::checkout();
    machine.commit(".gitignore", ".env\nbuild/\n", 200);
    merged(&machine, "done");
    machine.git("worktree add ../done done");
    machine
}

fn row(machine: &Machine, kind: &str) -> Value {
    let plan = machine.scan(&["--scope", "git"]);
    list(&plan["items"])
        .iter()
        .find(|item| item["subject"]["type"] == kind)
        .unwrap()
        .clone()
}

fn remove_worktree(machine: &Machine) -> Ran {
    let id = row(machine, "worktree")["id"].as_str().unwrap().to_owned();
    let plan = machine.plan(machine.scan(&[]), &[(&id, json!({ "type": "delete" }))]);
    machine.run(&["apply", &plan])
}

#[test]
fn ignored_files_keep_a_worktree_out_of_the_batch_and_are_back_after_undo() {
    let machine = with_worktree();
    machine.write("../done/.env", "SECRET=1");
    machine.write("../done/build/out.bin", [0, 159]);
    let before = machine.disk_picture();
    let item = row(&machine, "worktree");
    assert_eq!(
        (&item["action"]["type"], &item["batch"]),
        (&json!("delete"), &json!(false))
    );
    assert!(item["reason"].as_str().unwrap().contains(".env, build/"));
    machine.run(&["apply", "--approve", "all"]).exits(0);
    machine.assert_disk_is(&before);

    let inode = machine.shell("ls -i ../done/build/out.bin | cut -d' ' -f1");
    machine
        .run(&[
            "apply",
            "--approve",
            item["id"].as_str().unwrap(),
            "--dry-run",
        ])
        .exits(0)
        .says(".env");
    remove_worktree(&machine)
        .exits(0)
        .says("1 verified")
        .says(".env");
    assert!(!machine.dir.join("../done").exists());
    machine.run(&["undo"]).exits(0);
    machine.assert_disk_is(&before);
    assert_eq!(
        machine.shell("ls -i ../done/build/out.bin | cut -d' ' -f1"),
        inode,
        "it was moved, not copied"
    );
    machine.run(&["undo", "2"]).exits(0);
    machine.run(&["undo", "3"]).exits(0);
    machine.assert_disk_is(&before);
}

#[test]
fn a_worktree_that_gains_an_ignored_file_during_the_run_stays() {
    let machine = with_worktree();
    merged(&machine, "later");
    machine.git("worktree add ../later later");
    // Deleting the first worktree's branch is the moment at which the second gains its file.
    machine.write(
        ".git/hooks/reference-transaction",
        "#!/bin/sh\nfor w in done later; do echo x > ../$w/.env; done 2>/dev/null; true",
    );
    machine.shell(
        "sed -i 's,^for,grep -q \" refs/heads/\" \\&\\& for,' \
        .git/hooks/reference-transaction; chmod +x .git/hooks/reference-transaction",
    );
    machine
        .run(&["apply", "--approve", "all"])
        .exits(1)
        .says("1 verified")
        .says(".env");
    assert_eq!(machine.shell("cat ../*/.env"), "x");
}

#[test]
fn a_worktree_that_cannot_go_whole_is_kept_with_the_reason() {
    let submodule = "git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib; cd ../done; \
                     git -c protocol.file.allow=always submodule -q add \"$PWD/../lib\" lib; git \
                     commit -qm lib; \
                     git -C '../my work' merge -q done";
    for (setup, reason) in [
        (
            "git init -q ../done/build/a/b/c; git -C ../done/build/a/b/c commit -q --allow-empty \
             -m mine",
            "another repository, build/a/b/c",
        ),
        (
            "git init -q --bare ../done/build/a/b/c/d.git",
            "another repository, build/a/b/c/d.git",
        ),
        (submodule, "a submodule or another repository, lib"),
        // Only root can give a folder away; anyone else can lock themselves out of one.
        (
            "mkdir -p ../done/build/x; touch ../done/build/x/f; chown 12345 ../done/build/x \
             2>/dev/null || chmod 0 ../done/build/x",
            "build/x",
        ),
    ] {
        let machine = with_worktree();
        machine.shell(setup);
        let item = row(&machine, "worktree");
        assert_eq!(item["action"]["type"], "keep", "{setup}");
        assert!(
            item["reason"].as_str().unwrap().contains(reason),
            "{item:#}"
        );
        remove_worktree(&machine)
            .exits(1)
            .says("never removes this");
        assert!(machine.dir.join("../done/done.txt").exists());
        machine.shell("chmod -R u+rwx ../done");
    }
}

#[test]
fn what_only_an_entry_holds_is_not_batched_and_survives_garbage_collection() {
    let detached =
        "git switch -q --detach; git commit -q --allow-empty -m only; git rev-parse HEAD";
    for (setup, holds, is_moved) in [
        ("echo staged > new; git add new; git rev-parse :new".to_owned(), "staged changes", true),
        (
            "git rebase -qf -x false HEAD~ >/dev/null 2>&1 || git commit -q --allow-empty -m only; \
             git rev-parse HEAD"
                .to_owned(),
            "a rebase in progress",
            true,
        ),
        (format!("{detached}; git switch -q done"), "1 commit that only its reflog has", false),
        (
            "c=$(git commit-tree -m only HEAD^{tree}); git update-ref refs/worktree/mine $c; echo \
             $c".to_owned(),
            "refs of its own",
            false,
        ),
        (
            "git config extensions.worktreeConfig true; git config --worktree a.b c; git rev-parse \
             HEAD".to_owned(),
            "settings of its own",
            false,
        ),
        (
            "git init -q --bare \"$(git rev-parse --git-dir)/modules/lib\"; \
         git rev-parse HEAD".to_owned(),
            "a submodule's repository",
            true,
        ),
    ] {
        let machine = with_worktree();
        let object = machine.shell(&format!("cd ../done; {setup}"));
        if is_moved {
            machine.shell("mkdir ../far; mv ../done ../far/away");
        }
        let before = machine.disk_picture();
let item = row(&machine, "worktree");
        assert!(item["batch"] == false && item["evidence"].to_string().contains(holds), "{item:#}");
        machine.run(&["apply", "--approve", "all"]).exits(0);
        machine.assert_disk_is(&before);

        remove_worktree(&machine).exits(0).says("1 verified");
        machine.collect_garbage();
        machine.git(&format!("cat-file -e {object}"));
        machine.run(&["undo"]).exits(0);
        machine.assert_disk_is(&before);
        machine.git("fsck --no-dangling");
    }
}

#[test]
fn a_renamed_worktree_is_told_from_a_deleted_one() {
    let machine = with_worktree();
    machine.shell("mkdir -p ../a/b; mv ../done ../a/b/renamed");
    let item = row(&machine, "worktree");
    assert!(
        item["action"]["type"] == "keep"
            && item["reason"].to_string().contains("git worktree repair"),
        "{item:#}"
    );
    machine.run(&["apply", "--approve", "all"]).exits(0);
    assert_eq!(
        machine.git("-C ../a/b/renamed branch --show-current"),
        "done"
    );
}

#[test]
fn auto_stages_a_deleted_worktree_with_its_branch_and_approve_all_takes_both() {
    let machine = with_worktree();
    machine.shell("rm -r ../done");
    let before = machine.disk_picture();
    for _ in 0..2 {
        machine
            .run(&["auto", "--scope", "git", "--set", "tidy.auto=true"])
            .exits(0);
    }
    machine
        .run(&["apply", "--approve", "all"])
        .exits(0)
        .says("2 verified");
    machine.run(&["undo"]).exits(0).says("2 verified");
    machine.assert_disk_is(&before);
}

#[test]
fn undo_waits_for_a_taken_path_and_does_without_a_taken_entry_name() {
    let machine = with_worktree();
    machine.write("../done/.env", "SECRET=1");
    remove_worktree(&machine).exits(0);
    machine.write("../done/new.txt", "Someone else's");
    machine.run(&["verify"]).exits(1).says("no longer holds");
    machine.run(&["undo"]).exits(1).says("move that away first");
    machine.shell("rm -r ../done; git worktree add -q --detach ../other/done");
    machine.run(&["undo", "1"]).exits(0);
    assert_eq!(
        machine.shell("cd ../done; cat .env; git branch --show-current; git status --short"),
        "SECRET=1done"
    );
    assert_eq!(machine.git("-C ../other/done branch --show-current"), "");
}

#[test]
fn a_removal_that_died_between_its_two_moves_is_finished_or_taken_back() {
    for roll_back in [false, true] {
        let machine = with_worktree();
        machine.write("../done/.env", "SECRET=1");
        let before = machine.disk_picture();
        // The pins are the last thing before the moves, so the hook kills there and makes the first
        // move itself.
        let hook = r#"#!/bin/sh
            [ $1 = committed ] || exit 0
            caller=$(ps -o ppid= -p $PPID)
            [ "$(basename "$(ps -o comm= -p $caller)")" = tidewatch ] || exit 0
            rm "$0"
            kill -9 $caller
            mv ../done "$(echo .git/tidewatch/trash/worktree-*)/files""#;
        machine.write(".git/hooks/reference-transaction", hook);
        machine.shell("chmod +x .git/hooks/reference-transaction");
        assert_eq!(remove_worktree(&machine).code, -1);
        wait_until("the first move", || !machine.dir.join("../done").exists());
        machine
            .run(&["trash", "--empty"])
            .exits(1)
            .says("tidewatch resume");
        if roll_back {
            machine.run(&["resume", "--roll-back"]).says("rolled back");
        } else {
            machine.run(&["resume"]).exits(0).says("1 verified");
            machine.run(&["undo"]).exits(0);
        }
        machine.assert_disk_is(&before);
    }
}

#[test]
fn the_trash_shows_its_size_expires_and_can_be_emptied() {
    let machine = with_worktree();
    machine.write("../done/build/big", vec![0; 3 << 20]);
    let old_pin = format!("refs/tidewatch/undo/{}", machine.git("rev-parse HEAD"));
    machine.git(&format!("update-ref {old_pin} HEAD"));
    remove_worktree(&machine).exits(0);
    machine
        .run(&["doctor"])
        .says("3 items, 3.0")
        .says("30 days");
    machine.run(&["trash"]).exits(0).says("branch done");
    assert_eq!(machine.ask(&["trash"]).json()["items"][0]["run"], 1);

    let auto = ["auto", "--scope", "git", "--set", "tidy.auto=true"];
    machine
        .run(&[&auto[..], &["--now", "2090-01-01T00:00:00Z"]].concat())
        .exits(0);
    machine.shell(
        "sed -i 's/\"removed_at\": \"[0-9]*/\"removed_at\": \"2020/' \
         .git/tidewatch/trash/[0-9a-f]*[0-9a-f]/label.json",
    );
    machine
        .run(&[&auto[..], &["--set", "trash.keep_days=36500"]].concat())
        .exits(0);
    assert_eq!(list(&machine.ask(&["trash"]).json()["items"]).len(), 3);
    machine.run(&auto).exits(0);
    let pins = machine.git("for-each-ref --format=%(refname) refs/tidewatch");
    assert!(
        pins.lines().count() == 1 && pins.contains("/worktree-"),
        "{pins}"
    );

    machine
        .run(&["trash", "--empty"])
        .exits(0)
        .says("Deleted for good: 1 item, 3.0");
    assert_eq!(
        machine.shell("git for-each-ref refs/tidewatch; ls .git/tidewatch/trash"),
        ""
    );
    machine
        .run(&["undo"])
        .exits(1)
        .says("no longer in the trash");
    machine.write(".tidewatch.toml", "trash.keep_days = 1");
    machine
        .run(&["scan"])
        .exits(2)
        .says("a repository cannot set trash.keep_days");
}

#[test]
fn work_merged_into_a_branch_counts_only_once_that_branch_has_landed() {
    let machine = Machine::checkout();
    let [orphan, carried, direct] =
        ["orphan", "carried", "direct"].map(|name| branch(&machine, name));
    let on_main = machine.commit("squash.txt", "Squashed", 10);
    let pull = |number: u64, head: &str, sha: &str, base: &str, merge: &str| {
        json!({ "number": number, "title": head, "head": head, "head_sha": sha,
        "base": base, "merge_commit_sha": merge, "state": "closed", "merged_at": NOW,
        "created_at": NOW })
    };
    let lost = "1".repeat(40);
    let kept = "2".repeat(40);
    let abandoned = json!({ "number": 2, "title": "Abandoned", "head": "abandoned",
        "head_sha": lost, "state": "closed", "created_at": NOW });
    let machine = machine.serving(json!({ "pulls": [
        pull(1, "orphan", &orphan, "abandoned", &lost), abandoned,
        pull(3, "carried", &carried, "parent", &kept), pull(4, "parent", &kept, "main",
            &"3".repeat(40)),
        pull(5, "direct", &direct, "old-default", &on_main),
    ] }));
    machine.run(&["scan", "--scope", "git"]).says("unmerged");
    machine
        .run(&["apply", "--approve", "all", "--scope", "git"])
        .exits(0)
        .says("2 verified");
    assert_eq!(
        machine.git("branch --format=%(refname:short)"),
        "main\norphan"
    );
}

#[test]
fn a_branch_that_a_rebase_will_move_is_not_deleted() {
    let machine = Machine::checkout();
    merged(&machine, "lower");
    machine.shell(
        "git worktree add -q -b upper ../upper; cd ../upper; git commit -q --allow-empty -m upper; \
                   git rebase -q --update-refs -f -x false HEAD~2 || true",
    );
    machine.run(&["apply", "--approve", "all"]).exits(0);
    machine.git("rev-parse --verify lower");
}

#[test]
fn the_checked_out_branch_is_never_taken_for_the_default() {
    for has_github in [false, true] {
        let mut machine = Machine::checkout();
        machine
            .shell("git tag v1; git clone -q --single-branch --branch v1 . ../tagged 2>/dev/null");
        if has_github {
            machine = machine.serving(json!({}));
        }
        machine.dir = machine.dir.join("../tagged");
        machine.shell(
            "git switch -qc mine; git commit -q --allow-empty -m mine; git switch -qc \
            more; git commit -q --allow-empty -m more",
        );
        machine
            .run(&["apply", "--approve", "all", "--scope", "git"])
            .exits(0)
            .says("git fetch origin");
        machine.git("rev-parse --verify mine");
    }
}

#[test]
fn unusual_clones_work() {
    let mut machine = Machine::checkout();
    merged(&machine, "done");
    machine.shell("git branch \"$(printf 'caf\\351')\"");
    machine
        .run(&["apply", "--approve", "all", "--dry-run"])
        .exits(0)
        .says("delete branch done")
        .says("not UTF-8");

    machine.shell(
        "git clone -q --bare . ../hub/.bare; cd ../hub; echo 'gitdir: ./.bare' > .git; git \
         worktree add -q done",
    );
    machine.dir = machine.dir.join("../hub");
    for setup in ["true", "git worktree add -q main"] {
        machine.shell(setup);
        machine
            .run(&["apply", "--approve", "all"])
            .exits(0)
            .says("1 verified");
        assert!(!machine.dir.join("done").exists());
        machine.run(&["undo"]).exits(0);
        machine.shell("cd done; git status; rm -r \"$XDG_DATA_HOME\"");
    }

    let mut machine = Machine::checkout().serving(json!({ "issues": many_issues(1) }));
    machine
        .set("GH_REPO", "")
        .git("remote add origin https://github.com/acme/widget.git");
    machine.git("config url./srv/mirror/.insteadOf https://github.com/");
    machine
        .run(&["sync"])
        .exits(0)
        .says("acme/widget: 1 open issue");
}

#[test]
fn an_old_git_is_named() {
    let mut machine = Machine::checkout();
    let real = machine.shell("command -v git");
    machine.write(
        "../bin/git",
        format!(
            "#!/bin/sh\ncase \"$*\" in *--version) echo git version 2.34.1;; *) exec {real} \
            \"$@\";; esac"
        ),
    );
    machine.shell("chmod +x ../bin/git");
    let path = format!("{}:/usr/bin:/bin", machine.dir.join("../bin").display());
    machine
        .set("PATH", &path)
        .run(&["scan"])
        .exits(1)
        .says("needs git 2.40");
}
