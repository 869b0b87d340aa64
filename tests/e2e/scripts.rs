//! `scan`, `apply` and the commands around them.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn the_demo_applies_its_batch_with_no_token_or_terminal() {
    let ran = Machine::empty().ask(&["demo", "--apply"]).exits(0);
    assert!(ran.statuses().len() > 10 && ran.statuses().iter().all(|status| status == "verified"));
}

#[test]
fn a_batch_is_applied_verified_not_proposed_again_and_undone() {
    let machine = Machine::demo();
    let server = machine.server();
    let plan = machine.scan(&[]);
    let recommended = actions(&plan);
    assert_eq!(
        [
            "#52:route",
            "#51:route",
            "#27:status",
            "@branch/feat/progress-bar:git"
        ]
        .map(|id| &recommended[id]),
        ["route", "keep", "close", "delete"]
    );
    assert_eq!(
        recommended
            .values()
            .filter(|action| *action == "resolve")
            .count(),
        3
    );
    let duplicate =
        json!({ "type": "close", "comment": "Same as #49.", "reason": "duplicate", "of": 49 });
    let file = machine.plan(
        plan,
        &[
            ("#46:route", duplicate),
            (
                "#51:route",
                json!({ "type": "label", "add": ["BUG", "area/net ü"] }),
            ),
        ],
    );
    machine
        .run(&["apply", &file, "--approve", "all", "--dry-run"])
        .exits(0)
        .says("close as duplicate of #49")
        .says("| ## Classification");
    assert_eq!(server.writes(), 0);

    let applied = machine.ask(&["apply", &file, "--approve", "all"]).exits(0);
    assert_eq!(
        (
            server.ticket(51)["labels"].clone(),
            server.ticket(43)["labels"].clone()
        ),
        (json!(["bug", "area/net ü"]), json!(["bug", "quick-fix"]))
    );
    assert_eq!(
        (
            server.ticket(46)["state_reason"].clone(),
            server.ticket(27)["state"].clone()
        ),
        (json!("duplicate"), json!("closed"))
    );
    assert_eq!(
        list(&server.ticket(48)["threads"])
            .iter()
            .map(|thread| thread["resolved"] == true)
            .collect::<Vec<_>>(),
        [true, false, false, false, false]
    );

    server.take_log();
    assert_eq!(
        machine
            .ask(&["apply", &file, "--approve", "all"])
            .exits(0)
            .statuses(),
        applied.statuses()
    );
    assert_eq!(server.writes(), 0);
    // Even a machine that knows nothing of the run finds nothing left to do.
    let mut elsewhere = machine.command(BINARY, &["scan", "--format", "json"]);
    elsewhere
        .env("XDG_DATA_HOME", machine.home.path().join("other"))
        .env("XDG_CACHE_HOME", machine.home.path().join("other"));
    for rescan in [
        machine.scan(&[]),
        Ran::of(elsewhere.output().unwrap()).json(),
    ] {
        // The issues that the run filed are new, and a promotion writes nothing by which another
        // machine could know it.
        let is_repeat = |item: &&Value| {
            item["batch"] == true
                && item["subject"]["number"].as_u64() < Some(53)
                && item["action"]["type"] != "promote"
        };
        let again: Vec<_> = list(&rescan["items"]).iter().filter(is_repeat).collect();
        assert!(again.is_empty(), "{again:#?}");
    }

    machine
        .run(&["verify", "1", "--format", "markdown"])
        .exits(0)
        .says("- [x] Closed: \"Add an FTP backend\"");
    std::fs::remove_dir_all(machine.home.path().join("cache")).unwrap();
    machine.run(&["undo"]).exits(0).says("(undo of run 1)");
    assert_eq!(
        (
            server.ticket(46)["state"].clone(),
            server.ticket(46)["comments"].clone()
        ),
        (json!("open"), json!([]))
    );
    assert!(
        list(&server.state()["labels"])
            .iter()
            .all(|label| label["name"] != "multi-task")
    );
    assert!(
        machine
            .dir
            .join(".worktrees/quickstart/docs/quickstart.md")
            .exists()
    );
    machine.run(&["runs"]).exits(0).says("undone by run 3");
    machine
        .run(&["verify", "1"])
        .exits(1)
        .says("undone by run 3");
    machine.run(&["undo"]).exits(1).says("nothing to undo");
}

#[test]
fn every_connection_is_paged_to_its_end() {
    let comments = |count| {
        (0..count)
            .map(|n| {
                json!({ "author": { "login": "x" }, "body": format!("c{n}"),
                "created_at": NOW })
            })
            .collect::<Value>()
    };
    let mut threads: Vec<Value> = (1..=130)
        .map(|line| json!({ "path": "a.rs", "line": line, "comments": comments(1) }))
        .collect();
    threads[129]["comments"] = comments(125);
    threads[129]["comments"][124]["body"] = "I disagree".into();
    threads[129]["comments"][124]["author"]["login"] = "last".into();
    let labels: Vec<Value> = (0..130)
        .map(|n| json!({ "name": format!("l{n}") }))
        .collect();
    let mut issues = many_issues(250);
    issues[0]["comments"] = comments(170);
    issues[0]["comments"][169] = json!({ "author": { "login": "mira", "association": "MEMBER" },
        "body": "Trivial.", "created_at": NOW });
    let pulls = json!([{ "number": 300, "title": "Big", "created_at": NOW, "threads": threads }]);
    let machine =
        Machine::empty().serving(json!({ "issues": issues, "pulls": pulls, "labels": labels }));

    let plan = machine.scan(&[]);
    let of_kind = |kind: &str| {
        list(&plan["items"])
            .iter()
            .filter(|item| item["kind"] == kind)
            .cloned()
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (
            of_kind("route").len(),
            of_kind("thread").len(),
            &plan["warnings"]
        ),
        (250, 130, &json!([]))
    );
    assert_eq!(
        of_kind("route")
            .iter()
            .filter(|item| item["details"]["path"] == "D")
            .count(),
        1
    );
    assert_eq!(
        of_kind("thread")
            .iter()
            .filter(|item| item["reason"] == "There is disagreement: last objects.")
            .count(),
        1
    );
    let file = machine.plan(
        plan,
        &[("#2:route", json!({ "type": "label", "add": ["l129"] }))],
    );
    machine
        .run(&["apply", &file, "--dry-run"])
        .exits(0)
        .says("1 item, 1 step");
}

#[test]
fn a_later_sync_asks_little_and_notices_what_changed() {
    let machine = Machine::demo();
    let server = machine.server();
    let before = actions(&machine.scan(&[]));
    server.take_log();
    machine.run(&["sync"]).exits(0);
    assert!(server.take_log().len() <= 6);

    server.edit(json!({ "number": 52, "set": { "state": "closed" } }));
    server.edit(json!({ "number": 27, "set": { "state": "closed" } }));
    server.edit(json!({ "number": 45, "thread": 1, "set": { "resolved": true } }));
    let after = actions(&machine.scan(&[]));
    let gone: Vec<_> = before
        .keys()
        .filter(|id| !after.contains_key(*id))
        .map(|id| id.split([':', '/']).next().unwrap())
        .collect();
    assert_eq!(gone, ["#27", "#45", "#52", "#52", "#52"]);
}

#[test]
fn a_hundred_single_writes_take_at_most_115_requests() {
    let mut machine = Machine::empty().serving(json!({ "issues": many_issues(100) }));
    machine.set("TIDEWATCH_ROUTING_ENABLED", "true");
    assert_eq!(
        machine
            .ask(&["apply", "--approve", "all"])
            .exits(0)
            .statuses()
            .len(),
        100
    );
    assert_eq!(machine.server().writes(), 100);
    assert!(
        machine.server().log().len() <= 115,
        "{}",
        machine.server().log().len()
    );
}

#[test]
fn retry_after_is_obeyed_and_the_wait_is_shown() {
    let machine = Machine::demo();
    let file = machine.plan(machine.scan(&[]), &[("#46:route", Value::Null)]);
    machine
        .server()
        .fault(json!({ "writes_only": true, "effect": "secondary_limit", "retry_after": 1 }));
    machine
        .run(&["apply", &file])
        .exits(0)
        .says("Waiting 1s for GitHub's rate limit");
    assert_eq!(list(&machine.server().ticket(46)["comments"]).len(), 1);
}

#[test]
fn triage_access_is_told_what_it_may_not_do_before_any_write() {
    let machine = Machine::demo();
    let file = machine.plan(
        machine.scan(&[]),
        &[("#47:route", Value::Null), ("#52:route", Value::Null)],
    );
    machine
        .server()
        .control("POST", "config", json!({ "permission": "TRIAGE" }));
    machine.run(&["apply", &file, "--dry-run"]).exits(1).says(
        "#47 left out: not allowed: \"create repository label multi-task\" needs write access",
    );
    assert_eq!(
        machine.ask(&["apply", &file]).exits(1).statuses(),
        ["verified", "failed"]
    );
    assert_eq!(machine.server().writes(), 2);
}

#[test]
fn doctor_tries_every_query_and_writes_nothing() {
    let machine = Machine::demo();
    let checks = machine.ask(&["doctor"]).exits(0).says("accepted").json();
    let names: Vec<_> = list(&checks["checks"])
        .iter()
        .map(|check| check["name"].as_str().unwrap())
        // Only the reference server lists a token's scopes.
        .filter(|name| *name != "workflows")
        .collect();
    assert_eq!(
        (names, machine.server().writes()),
        (
            vec![
                "settings",
                "git",
                "store",
                "trash",
                "token",
                "permissions",
                "rate limit",
                "queries",
                "items",
                "maintainers",
                "bots",
                "log"
            ],
            0
        )
    );
    machine.run(&["sync"]).exits(0);
    machine.run(&["doctor"]).exits(0).says("mira");
    machine
        .server()
        .fault(json!({ "match": "MoreIssueComments", "effect": "fail_before", "status": 403 }));
    machine
        .run(&["doctor"])
        .exits(1)
        .says("1 of")
        .says("MoreIssueComments");
}

#[test]
fn a_checked_out_branch_cannot_loosen_the_rules() {
    let machine = Machine::demo();
    machine.git("checkout -b contributor");
    machine.commit(
        ".tidewatch.toml",
        "[tidy]\nclose_stale = true\npr_stale_days = 1\n",
        1,
    );
    let plan = machine.scan(&[]);
    let is_stale = |plan: &Value| {
        list(&plan["items"])
            .iter()
            .any(|it| it["subject"]["number"] == 45 && it["details"]["type"] == "stale-pr")
    };
    assert!(!is_stale(&plan));
    assert!(
        plan["warnings"][0]
            .as_str()
            .unwrap()
            .contains("followed only on that branch")
    );
    assert_eq!(
        machine.ask(&["config"]).json()["settings"]["records.backend"]["origin"],
        "main:.tidewatch.toml:5"
    );
    assert!(is_stale(&machine.scan(&["--set", "tidy.pr_stale_days=1"])));
}

#[test]
fn the_repository_comes_from_the_remotes_as_gh_takes_it() {
    let mut machine = Machine::checkout().serving(json!({ "issues": many_issues(1) }));
    machine.set("GH_REPO", "");
    machine.git("remote add origin git@github.com:me/fork.git");
    machine.git("remote add upstream ssh://git@ssh.github.com:443/acme/widget.git");
    assert_eq!(machine.scan(&[])["repos"], json!(["acme/widget"]));
    machine.git("config remote.origin.gh-resolved base");
    machine
        .run(&["scan"])
        .exits(1)
        .says("no repository me/fork");
    machine.run(&["-R", "acme/widget", "scan"]).exits(0);
}

#[test]
fn an_ssh_alias_and_a_gh_login_are_honoured() {
    let mut machine = Machine::checkout().serving(json!({ "issues": many_issues(1) }));
    for (program, script) in [
        ("ssh", "echo hostname github.com"),
        ("gh", "[ \"$4\" = github.localhost ] && echo from-gh"),
    ] {
        machine.write(&format!("bin/{program}"), format!("#!/bin/sh\n{script}\n"));
        Ran::of(
            machine
                .command("chmod", &["+x", &format!("bin/{program}")])
                .output()
                .unwrap(),
        )
        .exits(0);
    }
    let path = format!(
        "{}/bin:{}",
        machine.dir.display(),
        std::env::var("PATH").unwrap()
    );
    let url = machine.server().url.clone();
    machine.git("remote add origin git@github-work:acme/widget.git");
    assert_eq!(
        machine.set("GH_REPO", "").set("PATH", &path).scan(&[])["repos"],
        json!(["acme/widget"])
    );

    // This host exists only behind the proxy.
    machine
        .set("GITHUB_API_URL", "")
        .set("GH_TOKEN", "")
        .set("HTTP_PROXY", &url);
    machine
        .run(&["doctor", "-R", "github.localhost/acme/widget"])
        .exits(0)
        .says("from gh auth token");
}
