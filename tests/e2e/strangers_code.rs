//! No program that a pull request supplies is run, whatever git's settings say.

use serde_json::json;

use crate::support::*;

/// A fork's pull request with a suggestion. Each of its programs would leave `ran` in the home
/// folder.
fn with_hostile_pull(settings: &str) -> Machine {
    let machine = Machine::checkout();
    machine.git("remote add origin https://github.com/acme/widget.git");
    machine.commit("tools/run", "#!/bin/sh\ncat\n", 50);
    let base = machine.commit("shared.cfg", "", 50);
    machine.git("switch --create work");
    let hooks = [
        "pre-commit",
        "post-commit",
        "post-checkout",
        "post-index-change",
        "reference-transaction",
    ];
    for path in hooks
        .map(|it| format!("hooks/{it}"))
        .into_iter()
        .chain(["tools/run".to_owned()])
    {
        machine.write(&path, "#!/bin/sh\nenv >> \"$HOME/ran\"\ncat\n");
    }
    machine.write(
        "shared.cfg",
        "[filter \"own\"]\nclean = \"touch $HOME/ran; cat\"\n",
    );
    machine.write(".gitattributes", "a.txt filter=own\n");
    machine.write("a.txt", "old\n");
    machine.shell("chmod +x hooks/* tools/run; git add .; git commit -qm Work");
    let head = machine.git("rev-parse HEAD");
    machine.shell("git update-ref refs/pull/7/head HEAD; git switch -q main; git branch -qD work");
    machine.shell(settings);
    let comment = json!({
        "author": { "login": "mira", "association": "MEMBER" }, "body": "```suggestion\nnew\n```",
        "created_at": NOW,
    });
    let thread = json!({ "path": "a.txt", "line": 1, "diff_hunk": "@@ -0,0 +1 @@\n+old",
        "comments": [comment] });
    machine.serving(json!({ "pulls": [{
        "number": 7, "title": "Work", "state": "open", "fork": true, "head": "work",
        "head_sha": head, "base_sha": base,
        "author": { "login": "priya" }, "commits": [{ "sha": head }], "threads": [thread],
    }] }))
}

fn apply_the_suggestion(machine: &Machine) -> Ran {
    machine.run(&["checkout", "7"]).exits(0);
    machine.shell("touch a.txt");
    let plan = machine.plan(
        machine.scan(&[]),
        &[(":thread", json!({ "type": "suggestion" }))],
    );
    machine
        .run(&["apply", &plan, "--dry-run"])
        .says("by mira on a.txt:1 goes into a commit");
    machine.run(&["apply", &plan])
}

#[test]
fn no_setting_lets_a_pull_requests_program_run() {
    for settings in [
        "git config core.hooksPath hooks",
        "printf '#!/bin/sh\nexec tools/run' > .git/hooks/pre-commit; chmod +x \
         .git/hooks/pre-commit",
        "git config core.fsmonitor tools/run",
        "git config filter.own.clean tools/run",
        "git config filter.own.smudge 'sh ./tools/run'",
        "git config filter.own.clean 'cd tools && ./r*'",
        "git config filter.own.clean \"'$PWD/tools/run'\"",
        "git config include.path ../shared.cfg",
        "git config commit.gpgSign true; git config gpg.program tools/run",
    ] {
        let machine = with_hostile_pull(settings);
        apply_the_suggestion(&machine);
        assert_eq!(
            std::fs::read_to_string(machine.dir.join("a.txt")).unwrap(),
            "new\n",
            "{settings}"
        );
        assert!(!machine.home.path().join("ran").exists(), "{settings}");
    }
}

#[test]
fn the_users_own_filter_runs_and_gets_no_token() {
    let machine =
        with_hostile_pull("git config filter.own.clean 'env > \"$HOME/seen\"; sed s/new/clean/'");
    apply_the_suggestion(&machine);
    assert_eq!(machine.git("show HEAD:a.txt"), "clean");
    let seen = std::fs::read_to_string(machine.home.path().join("seen")).unwrap();
    assert!(seen.contains("HOME=") && !seen.contains("secret-token"));
}
