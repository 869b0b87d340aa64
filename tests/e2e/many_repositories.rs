//! Several repositories in one queue and one batch.

use serde_json::{Value, json};

use crate::support::terminal::Terminal;
use crate::support::*;

/// `acme/widget` and `acme/gadget`, with two issues each.
fn two() -> Machine {
    let world = |name: &str| {
        json!({ "repo": name, "default_branch": "main",
        "viewer": { "login": "me", "permission": "ADMIN" }, "issues": many_issues(2) })
    };
    let machine = Machine::empty();
    machine.write(
        "../worlds.json",
        json!([world("acme/widget"), world("acme/gadget")]).to_string(),
    );
    let server = Server::sandbox(&machine.home.path().join("worlds.json"));
    let mut machine = machine.connect(server);
    machine.set("TIDEWATCH_ROUTING_ENABLED", "true");
    machine
}

fn written_to(machine: &Machine) -> Vec<String> {
    let writes = machine
        .server()
        .take_log()
        .into_iter()
        .filter(|call| call["write"] == true);
    writes
        .map(|call| {
            call["path"]
                .as_str()
                .unwrap()
                .split('/')
                .nth(3)
                .unwrap()
                .to_owned()
        })
        .collect()
}

#[test]
fn one_plan_covers_them_all_and_undo_takes_back_only_the_last_batch() {
    let machine = two();
    let plan = machine
        .ask(&[
            "-R",
            "acme/widget",
            "scan",
            "-R",
            "acme/gadget",
            "--scope",
            "issues",
        ])
        .exits(0)
        .json();
    assert_eq!(
        (&plan["repos"], list(&plan["items"]).len()),
        (&json!(["acme/widget", "acme/gadget"]), 8)
    );
    let both = machine.plan(
        plan.clone(),
        &[
            ("widget#1:route", Value::Null),
            ("gadget#1:route", Value::Null),
        ],
    );
    assert_eq!(
        machine.ask(&["apply", &both]).exits(0).statuses(),
        ["verified", "verified"]
    );
    machine
        .run(&[
            "apply",
            &machine.plan(plan, &[("gadget#2:route", Value::Null)]),
        ])
        .exits(0);
    assert_eq!(written_to(&machine), ["gadget", "widget", "gadget"]);
    machine.run(&["undo", "--org", "acme"]).exits(0);
    assert_eq!(written_to(&machine), ["gadget"]);
    machine
        .run(&["undo", "--org", "acme"])
        .exits(0)
        .says("acme/gadget, Run 4 (undo of run 1)");
    assert_eq!(written_to(&machine).len(), 2);
    assert!(machine.ask(&["similar", "--org", "acme"]).exits(0).json()["acme/gadget#2"].is_array());
}

#[test]
fn one_that_fails_does_not_hide_the_others() {
    let mut machine = two();
    machine.set(
        "TIDEWATCH_GITHUB_REPOS",
        "acme/widget,acme/gone,acme/gadget",
    );
    let plan = machine
        .ask(&["scan", "--scope", "issues"])
        .exits(1)
        .says("acme/gone")
        .json();
    assert_eq!(
        list(&plan["items"])
            .iter()
            .map(|item| item["kind"].as_str().unwrap())
            .collect::<Vec<_>>(),
        [
            "route", "route", "status", "status", "unread", "route", "route", "status", "status"
        ]
    );

    let mut terminal = Terminal::open(&machine, &[]);
    terminal
        .shows("1 not synced")
        .shows("acme/gone: Sync failed")
        .shows("gadget#2")
        .keys("Aw")
        .shows("Plan for 3 repositories: 4 items");
    terminal
        .keys("y")
        .shows("acme/widget: 2 verified; acme/gadget: 2 verified")
        .keys("U")
        .shows("Undo for 3 repositories: 4 items")
        .keys("q")
        .ends_restored();
}

#[test]
fn a_saved_view_is_there_whichever_repository_comes_first() {
    let machine = two();
    let mut first = Terminal::open(&machine, &["-R", "acme/widget", "-R", "acme/gadget"]);
    first
        .shows("gadget#2")
        .keys("/#2\rVseconds\r")
        .shows("Saved")
        .keys("q")
        .ends_restored();
    let mut second = Terminal::open(&machine, &["-R", "acme/gadget", "-R", "acme/widget"]);
    second.shows("gadget#2").keys("V").shows("seconds");
}

#[test]
fn the_cursor_starts_on_the_first_row_when_a_repository_fails() {
    let machine = two();
    let mut terminal = Terminal::open(&machine, &["-R", "acme/widget", "-R", "acme/gone"]);
    terminal
        .shows("1 not synced")
        .shows("widget#1")
        .shows("> [ ] gone");
}
