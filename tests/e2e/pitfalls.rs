//! Failures that users of similar tools have met. Those that belong to one feature are tested
//! beside it.

use serde_json::{Value, json};

use crate::support::terminal::Terminal;
use crate::support::*;

fn comments_by(people: &[(&str, &str)]) -> Value {
    let by = |(association, at): &(&str, &str)| {
        json!({ "author": { "login": association.to_lowercase(),
            "association": association }, "body": "Which version?", "created_at": at })
    };
    people.iter().map(by).collect()
}

#[test]
fn a_forks_own_default_branch_is_never_offered_for_deletion() {
    let machine = Machine::checkout();
    machine.git("branch master");
    machine.git("remote add origin https://github.com/me/widget.git");
    machine.git("remote add upstream https://github.com/acme/widget.git");
    machine.git("update-ref refs/remotes/upstream/main main");
    let mut machine = machine.serving(json!({}));
    let plan = machine.set("GH_REPO", "").scan(&["--scope", "git"]);
    assert_eq!(
        (&plan["repos"], &plan["items"]),
        (&json!(["acme/widget"]), &json!([]))
    );
}

#[test]
fn closing_most_of_a_long_list_skips_none_and_a_list_goes_past_a_thousand() {
    let machine = Machine::empty().serving(json!({ "issues": many_issues(1200) }));
    let plan = machine.scan(&["--scope", "issues"]);
    assert_eq!(
        list(&plan["items"])
            .iter()
            .filter(|item| item["kind"] == "route")
            .count(),
        1200
    );
    let ids = Vec::from_iter((0..104).map(|at| format!("#{}:route", 1200 - at * 3 / 2)));
    let approvals = Vec::from_iter(
        ids.iter()
            .map(|id| (id.as_str(), json!({ "type": "close", "comment": "Done." }))),
    );
    machine
        .run(&["apply", &machine.plan(plan, &approvals)])
        .exits(0)
        .says("104 verified");
    assert_eq!(
        list(&machine.server().state()["issues"])
            .iter()
            .filter(|issue| issue["state"] == "closed")
            .count(),
        104
    );
}

#[test]
fn submitted_too_quickly_is_a_rate_limit_that_can_be_left_and_resumed() {
    let machine = Machine::empty().serving_with_sandbox(json!({ "issues": many_issues(1) }));
    let plan = machine.plan(
        machine.scan(&[]),
        &[("#1:route", json!({ "type": "comment", "body": "Hello" }))],
    );
    machine.server().fault(
        json!({ "writes_only": true, "status": 422, "message": "was submitted too quickly" }),
    );
    let mut terminal = Terminal::open(&machine, &["apply", &plan]);
    terminal
        .shows("for GitHub's rate limit")
        .keys("\x03")
        .shows("1 not started");
    wait_until("it to end", || terminal.child.try_wait().unwrap().is_some());
    machine.run(&["resume"]).exits(0).says("1 verified");
    assert_eq!(list(&machine.server().ticket(1)["comments"]).len(), 1);
}

#[test]
fn a_noisy_browser_leaves_the_screen_alone() {
    let mut machine = Machine::empty().serving(json!({ "issues": many_issues(1) }));
    machine.write(
        "browser",
        "#!/bin/sh\necho NOISE; echo NOISE >&2; echo \"$1\" > \"$HOME/opened\"\n",
    );
    Ran::of(
        machine
            .command("chmod", &["+x", "browser"])
            .output()
            .unwrap(),
    )
    .exits(0);
    let browser = machine.dir.join("browser").display().to_string();
    let mut terminal = Terminal::open(machine.set("BROWSER", &browser), &["--now", NOW]);
    terminal.shows("synced just now").keys(".o");
    wait_until("the browser", || {
        std::fs::read_to_string(machine.home.path().join("opened"))
            .is_ok_and(|url| url.ends_with("/issues/1\n"))
    });
    assert!(
        !terminal
            .keys("2")
            .shows("[2 Threads")
            .screen()
            .contains("NOISE")
    );
}

#[test]
fn a_reply_revives_an_unanswered_issue_is_not_stale_and_a_warning_is_not_repeated() {
    let old = "2025-01-01T00:00:00Z";
    let warned = "2026-02-25T00:00:00Z";
    let issue = |number: u64, labels: &[&str], comments: Value| {
        let events = Vec::from_iter(labels.iter().map(|label| {
            json!({ "event": "labeled", "label": label, "actor": "member",
                    "created_at": warned })
        }));
        json!({ "number": number, "title": "Broken", "author": { "login": "none",
            "association": "NONE" }, "created_at": old, "labels": labels, "events": events,
            "comments": comments })
    };
    let issues = [
        issue(
            1,
            &["stale"],
            comments_by(&[("MEMBER", old), ("NONE", "2026-03-01T00:00:00Z")]),
        ),
        issue(2, &[], json!([])),
        issue(
            3,
            &["stale"],
            comments_by(&[("MEMBER", "2025-01-02T00:00:00Z")]),
        ),
    ];
    let mut machine = Machine::empty()
        .serving(json!({ "issues": issues, "labels": [{ "name": "stale", "color": "ffffff" }] }));
    machine
        .set("TIDEWATCH_ISSUES_STALE_LABEL", "Stale")
        .set("TIDEWATCH_TIDY_CLOSE_STALE", "true");
    let mut found = actions(&machine.scan(&["--now", NOW]));
    found.retain(|_, action| action != "keep");
    assert_eq!(
        Vec::from_iter(found),
        [("#1:status".to_owned(), "label".to_owned())]
    );
}

#[test]
fn deep_nesting_is_refused_in_files_and_shown_in_text() {
    let bodies = [
        ">".repeat(60_000),
        "- ".repeat(30_000),
        "[".repeat(60_000),
        "*a ".repeat(20_000),
    ];
    let issues = Vec::from_iter(bodies.iter().zip(1..).map(|(body, number): (_, u64)| {
        json!({ "number": number, "title": format!("Deep {number}"), "body": body,
            "created_at": NOW })
    }));
    let machine = Machine::empty().serving(json!({ "issues": issues }));
    machine.write("deep.json", "[".repeat(100_000));
    machine.write("deep.toml", format!("a = {}", "[".repeat(100_000)));
    machine
        .run(&["apply", "deep.json"])
        .exits(2)
        .says("deep.json is not a plan");
    machine
        .run(&["review", "1", "--sarif", "deep.json"])
        .exits(2)
        .says("deep.json is not SARIF");
    machine
        .run(&["config", "--config", "deep.toml"])
        .exits(2)
        .says("deep.toml:1");
    let mut terminal = Terminal::open(&machine, &["--now", NOW]);
    terminal
        .shows("synced just now")
        .keys("jjj")
        .shows("4/4")
        .keys("q")
        .ends_restored();
}

#[test]
fn a_hundred_items_with_ten_overrides_take_at_most_sixty_keys() {
    let mut machine = Machine::empty().serving(json!({ "issues": many_issues(100) }));
    let mut terminal = Terminal::open(
        machine.set("TIDEWATCH_ROUTING_ENABLED", "true"),
        &["--now", NOW],
    );
    let deciding = format!("{}Aw", "drd\rj".repeat(10));
    terminal
        .shows("synced just now")
        .keys(&deciding)
        .shows("press y")
        .keys("y")
        .shows("100 verified");
    let state = machine.server().state();
    assert_eq!(
        list(&state["issues"])
            .iter()
            .filter(|issue| issue["labels"] == json!(["quick-fix"]))
            .count(),
        10
    );
    assert!(deciding.len() < 60);
}
