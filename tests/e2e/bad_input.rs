//! Each mistake gets one clear message, the right exit status, and no write.

use serde_json::{Value, json};

use crate::support::*;

fn widget() -> Machine {
    let mut machine = Machine::empty().serving(json!({ "issues": many_issues(2) }));
    machine.set("TIDEWATCH_TIDY_ISSUE_STALE_DAYS", "100000");
    machine
}

#[test]
fn trouble_with_github_is_named_and_prints_no_empty_list() {
    let mut machine = widget();
    let fails = |machine: &Machine, code, text| {
        let ran = machine.ask(&["scan"]).exits(code).says(text);
        assert_eq!(
            (ran.out.as_str(), ran.err.lines().count()),
            ("", 1),
            "{ran:?}"
        );
        assert!(!ran.err.contains("secret-token") && !ran.err.contains("<html"));
    };
    fails(machine.set("GH_TOKEN", ""), 4, "set GH_TOKEN");
    fails(
        machine.set("GH_TOKEN", "bad"),
        4,
        "does not accept the token from GH_TOKEN",
    );
    fails(
        machine.set("GH_TOKEN", "secret-token\nmore"),
        4,
        "stray characters",
    );
    fails(
        machine
            .set("GH_TOKEN", "secret-token")
            .set("GH_REPO", "acme/nothing"),
        1,
        "no repository acme/nothing",
    );
    machine.set("GH_REPO", "acme/widget");
    machine
        .server()
        .fault(json!({ "effect": "primary_limit", "retry_after": 1830 }));
    fails(&machine, 1, "rate limit is reached; try again in 30m");
    machine
        .server()
        .fault(json!({ "effect": "fail_before", "status": 502, "times": -1 }));
    fails(&machine, 1, "502 Bad Gateway; Repository, request id");
    machine.stop_server();
    fails(&machine, 1, "check the network");
    machine
        .run(&["scan", "--offline"])
        .exits(1)
        .says("not been synced");
}

#[test]
fn a_token_for_github_com_is_not_sent_to_an_enterprise_host() {
    let mut machine = Machine::empty();
    machine
        .set("PATH", "/nowhere")
        .set("GH_HOST", "127.0.0.1:1")
        .set("GH_TOKEN", "secret-token");
    machine
        .run(&["scan", "-R", "acme/widget"])
        .exits(4)
        .says("GH_ENTERPRISE_TOKEN");
}

#[test]
fn without_the_network_the_cache_is_shown_with_its_age() {
    let mut machine = widget();
    let file = machine.plan(
        machine.scan(&[]),
        &[("#1:route", json!({ "type": "comment", "body": "Hello" }))],
    );
    machine.stop_server();
    assert_eq!(
        actions(
            &machine
                .ask(&["scan", "--offline"])
                .exits(0)
                .says("this is the cache, last synced")
                .json()
        )
        .len(),
        4
    );
    assert!(
        actions(&machine.ask(&["scan"]).exits(1).says("last synced").json())
            .contains_key("#1:route")
    );
    machine
        .run(&["apply", &file, "--offline"])
        .exits(2)
        .says("--offline is set");
    machine
        .run(&["apply", &file])
        .exits(1)
        .says("check the network");
}

#[test]
fn a_malformed_plan_writes_nothing() {
    let machine = widget();
    let good = machine.scan(&[]);
    let with = |pointer: &str, value: Value| {
        let mut plan = good.clone();
        for item in plan["items"].as_array_mut().unwrap() {
            item["decision"] = "approved".into();
            item["action"] = json!({ "type": "comment", "body": "Hello" });
        }
        *plan.pointer_mut(pointer).unwrap() = value;
        machine.plan(plan, &[])
    };
    for (pointer, value, message) in [
        ("/version", json!(2), "version 2"),
        ("/items", json!(7), "no list of \"items\""),
        (
            "/repos/0",
            json!("other/repo"),
            "the plan is for other/repo",
        ),
        (
            "/items/1/id",
            good["items"][0]["id"].clone(),
            "listed twice",
        ),
        (
            "/items/1/basis",
            json!("edited"),
            "\"basis\" is not what a scan wrote",
        ),
        ("/items/1/decision", json!("yes"), "unknown variant `yes`"),
        (
            "/items/1/action",
            json!({ "type": "explode" }),
            "unknown variant `explode`",
        ),
        (
            "/items/1/action",
            json!({ "type": "resolve" }),
            "does not apply to this issue",
        ),
        (
            "/items/1/action",
            json!({ "type": "close", "comment": " " }),
            "its comment is empty",
        ),
        (
            "/items/1/action",
            json!({ "type": "label", "add": [".."] }),
            "cannot be addressed",
        ),
        (
            "/items/1/action",
            json!({ "type": "defer", "trigger": "x", "due": "01/02/2027" }),
            "YYYY-MM-DD",
        ),
        (
            "/items/1/action",
            json!({ "type": "label", "ad": ["bug"] }),
            "unknown field `ad`",
        ),
    ] {
        machine
            .run(&["apply", &with(pointer, value)])
            .exits(2)
            .says(message);
    }
    machine.write("cut.json", "{\"version\": 1,\n\"items\": [");
    machine.run(&["apply", "cut.json"]).exits(2).says("line 2");
    machine
        .run(&["apply", "absent.json"])
        .exits(2)
        .says("cannot read the plan");
    machine
        .run(&["apply", "--approve", "acme/widget#9:route"])
        .exits(2)
        .says("did you mean");
    machine
        .run(&[
            "apply",
            &with("/items/1/action/body", "x".repeat(70_000).into()),
            "--dry-run",
        ])
        .exits(1)
        .says("shorten it");
    assert_eq!(machine.server().writes(), 0);

    // As PowerShell's `>` saves it, with a word in another case.
    let text = std::fs::read_to_string(with("/items/1/decision", "Approved".into())).unwrap();
    machine.write(
        "utf16.json",
        format!("\u{feff}{text}\r\n")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    let from_stdin = machine
        .command(BINARY, &["apply", "-"])
        .stdin(std::fs::File::open(machine.dir.join("utf16.json")).unwrap())
        .output();
    Ran::of(from_stdin.unwrap()).exits(0).says("4 verified");
}

#[test]
fn bad_usage_and_settings_exit_with_2() {
    let machine = Machine::checkout();
    machine
        .run(&["scan", "--scope", "git,bogus"])
        .exits(2)
        .says("no scope \"bogus\"")
        .says("local branches and worktrees");
    machine
        .run(&["scan", "-R", "widget"])
        .exits(2)
        .says("OWNER/NAME");
    machine.run(&["scan", "--now", "yesterday"]).exits(2);
    machine
        .run(&["scan", "-C", "absent"])
        .exits(2)
        .says("not a folder");
    machine.run(&["undo", "7"]).exits(2).says("no run 7");
    machine
        .run(&["demo", "--dir", "."])
        .exits(2)
        .says("not empty");
    machine.write(".tidewatch.toml", "[tidy]\nexempt_label = [\"keep\"]\n");
    machine
        .run(&["apply", "--approve", "all"])
        .exits(2)
        .says(".tidewatch.toml:2")
        .says("tidy.exempt_labels");
    Machine::empty()
        .run(&[])
        .exits(2)
        .says("not a git checkout");
}

#[test]
fn doctor_refuses_the_settings_that_the_console_would() {
    let machine = Machine::checkout();
    for (setting, named) in [
        ("keys.aprove=\"s\"", "approve"),
        ("console.colors={ accent = \"nope\" }", "no colour"),
    ] {
        machine
            .run(&["doctor", "--set", setting])
            .exits(2)
            .says("[FAIL]")
            .says(named);
    }
}

#[test]
fn odd_data_is_shown_harmlessly_in_every_format() {
    let title = "\u{1b}[2J\u{9b}\u{202e} 日本語 🚢 | @team <!-- x -->\r\n";
    let machine = Machine::empty().serving(
        json!({ "issues": [{ "number": 1, "title": title, "body": null, "author": null,
            "created_at": NOW }] }),
    );
    for format in ["table", "markdown", "json"] {
        let ran = machine
            .run(&[
                "scan",
                "--all",
                "--format",
                format,
                "--set",
                "routing.enabled=true",
            ])
            .exits(0)
            .says("ghost")
            .says("日本語");
        assert!(!ran.out.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r']));
        assert!(format != "markdown" || !(ran.out.contains("@team") || ran.out.contains("<!--")));
    }
    assert_eq!(machine.scan(&[])["items"][0]["subject"]["title"], title);
}
