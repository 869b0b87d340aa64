//! The pull request queue, from GitHub's answers to a verified next step.

use serde_json::{Value, json};

use crate::support::*;

const HEAD: &str = "bbbbbbb000000000000000000000000000000000";
pub const YESTERDAY: &str = "2026-03-01T09:00:00Z";

fn mira() -> Value {
    json!({ "login": "mira", "association": "MEMBER" })
}

/// Priya's, with these fields beside the usual ones.
pub fn pull(number: u64, more: Value) -> Value {
    let head = format!("{}{number:02}", &HEAD[..38]);
    let mut pull = json!({
        "number": number, "title": format!("Change {number}"), "state": "open",
        "head": format!("work-{number}"), "fork": true,
        "author": { "login": "priya", "association": "CONTRIBUTOR" },
        "created_at": "2026-02-25T00:00:00Z",
        "head_sha": head,
        "commits": [{ "sha": head, "message": "Work", "committed_at": "2026-02-25T00:00:00Z" }],
        "files": [{ "path": "src/net.rs", "additions": 3, "deletions": 1 }],
    });
    pull.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    pull
}

pub fn check(conclusion: Option<&str>, started_at: &str) -> Value {
    json!({ "name": "test", "workflow": "CI", "conclusion": conclusion, "started_at": started_at,
        "required": true })
}

pub fn approved(number: u64, checks: Value) -> Value {
    let review = json!({ "author": mira(), "state": "APPROVED", "submitted_at": YESTERDAY });
    pull(number, json!({ "reviews": [review], "checks": checks }))
}

pub fn ready(number: u64) -> Value {
    approved(
        number,
        json!([
            check(Some("cancelled"), "2026-02-26T00:00:00Z"),
            check(Some("success"), YESTERDAY)
        ]),
    )
}

fn serving(pulls: Value) -> Machine {
    let mut pulls = list(&pulls).to_vec();
    let review =
        json!({ "author": mira(), "state": "APPROVED", "submitted_at": "2026-02-26T00:00:00Z" });
    pulls.push(pull(
        90,
        json!({ "state": "closed", "merged_at": "2026-02-27T00:00:00Z", "reviews": [review] }),
    ));
    let branches =
        json!({ "refs/heads/work-2": "a".repeat(40), "refs/heads/release": "a".repeat(40) });
    let world = json!({ "pulls": pulls, "refs": branches,
        "collaborators": [{ "login": "mira", "permission": "WRITE" }],
        "labels": [{ "name": "bug" }], "allow_auto_merge": true, "admin_bypass": true });
    Machine::empty().serving(world)
}

pub fn scan(machine: &Machine) -> Value {
    machine.scan(&["--scope", "pulls", "--now", NOW])
}

pub fn status(plan: &Value, number: u64) -> &Value {
    let id = format!("acme/widget#{number}:status");
    list(&plan["items"])
        .iter()
        .find(|item| item["id"] == id)
        .unwrap()
}

fn apply(machine: &Machine, plan: Value, action: Value) -> Ran {
    machine.ask(&["apply", &machine.plan(plan, &[("#1:status", action)])])
}

fn is_merged(machine: &Machine) -> bool {
    machine.server().ticket(1)["merged_at"].is_string()
}

#[test]
fn a_merge_is_never_in_approve_all_and_comes_after_the_rest() {
    let machine = serving(json!([ready(1)]));
    let mut plan = scan(&machine);
    let details = &status(&plan, 1)["details"];
    assert_eq!(
        json!([details["state"], details["checks"], details["approvals"]]),
        json!(["ready", "passing", ["mira"]])
    );
    plan["items"][0]["batch"] = true.into();
    machine.run(&[
        "apply",
        &machine.plan(plan.clone(), &[]),
        "--approve",
        "all",
    ]);
    assert_eq!(machine.server().writes(), 0);

    plan["items"][0]["also"] = json!([{ "type": "label", "add": ["bug"] }]);
    let path = machine.plan(plan, &[("#1:status", Value::Null)]);
    machine
        .run(&["apply", &path, "--dry-run"])
        .says("add label bug, merge bbbbbbb (")
        .says("\n#1: merging bbbbbbb into main cannot be undone.\n");
    assert_eq!(
        machine.ask(&["apply", &path]).exits(0).statuses(),
        ["verified"]
    );
    assert!(is_merged(&machine));
}

#[test]
fn a_merge_over_dissent_is_announced_and_an_undo_does_not_reach_past_it() {
    let mut held = ready(1);
    held["labels"] = json!(["do-not-merge"]);
    let machine = serving(json!([held, pull(2, json!({}))]));
    let request = machine.plan(scan(&machine), &[("#2:status", Value::Null)]);
    machine.ask(&["apply", &request]).exits(0);
    let merge = json!({ "type": "merge", "head": "bbbbbbb", "method": "merge" });
    let path = machine.plan(scan(&machine), &[("#1:status", merge)]);
    machine
        .run(&["apply", &path, "--dry-run"])
        .says("this merges though it is labelled do-not-merge");
    machine.ask(&["apply", &path]).exits(0);
    machine
        .run(&["undo"])
        .exits(1)
        .says("\"merge\" cannot be undone");
    assert_eq!(
        machine.server().ticket(2)["requested_reviewers"],
        json!(["mira"])
    );
}

#[test]
fn a_change_of_what_was_shown_stops_an_approved_merge() {
    for meanwhile in [
        json!({ "number": 1, "set": { "head_sha": "c".repeat(40) } }),
        json!({ "number": 1, "set": { "checks": [check(Some("failure"), NOW)] } }),
        json!({ "number": 1, "dismiss_review": { "review": 0 } }),
        json!({ "number": 1, "edit_review": { "review": 0, "body": "Only once it has a test." } }),
        json!({ "number": 1, "set": { "base": "release" } }),
    ] {
        let machine = serving(json!([ready(1)]));
        let plan = scan(&machine);
        machine.server().edit(meanwhile.clone());
        assert_eq!(
            apply(&machine, plan, Value::Null).statuses(),
            ["changed"],
            "{meanwhile}"
        );
        assert_eq!(machine.server().writes(), 0);
    }
}

#[test]
fn an_administrator_is_not_let_past_a_rule() {
    let mut blocked = ready(1);
    blocked["mergeable_state"] = "blocked".into();
    let machine = serving(json!([blocked]));
    let plan = scan(&machine);
    assert_eq!(status(&plan, 1)["details"]["state"], "approved");
    apply(
        &machine,
        plan,
        json!({ "type": "merge", "head": "bbbbbbb", "method": "squash" }),
    )
    .says("a rule of the repository blocks it");
    assert_eq!(machine.server().writes(), 0);
}

#[test]
fn an_unclear_answer_to_a_merge_is_settled_by_reading() {
    for (effect, ending) in [("fail_after", "verified"), ("fail_before", "failed")] {
        let mut machine = serving(json!([ready(1)]));
        machine.set("TIDEWATCH_GITHUB_READ_LAG_MS", "100");
        let plan = scan(&machine);
        machine
            .server()
            .fault(json!({ "match": "PUT .*/merge", "effect": effect, "status": 502 }));
        assert_eq!(apply(&machine, plan, Value::Null).statuses(), [ending]);
        let log = machine.server().log();
        assert_eq!(log.iter().filter(|call| call["method"] == "PUT").count(), 1);
        assert_eq!(is_merged(&machine), ending == "verified");
    }
}

#[test]
fn each_next_step_is_applied_and_not_offered_again() {
    let mut behind = ready(3);
    behind["behind"] = 2.into();
    let cancelled = pull(
        2,
        json!({ "checks": [check(Some("cancelled"), YESTERDAY)], "requested_reviewers": ["mira"] }),
    );
    let machine = serving(json!([pull(1, json!({})), cancelled, behind]));
    let plan = scan(&machine);
    let steps = Vec::from_iter(actions(&plan).into_values());
    assert_eq!(steps, ["request-review", "rerun", "update-branch"]);
    let all = ["#1:status", "#2:status", "#3:status"].map(|id| (id, Value::Null));
    assert_eq!(
        machine
            .ask(&["apply", &machine.plan(plan, &all)])
            .exits(0)
            .statuses(),
        ["verified"; 3]
    );
    assert_eq!(
        machine.server().ticket(1)["requested_reviewers"],
        json!(["mira"])
    );
    let again = scan(&machine);
    assert_eq!(status(&again, 1)["details"]["state"], "in-review");
    assert_eq!(status(&again, 2)["details"]["checks"], "pending");
    // The update is a push, after which a reviewer may well be asked again; but not for the same
    // step.
    for (number, step) in (1..).zip(&steps) {
        assert_ne!(
            status(&again, number)["action"]["type"],
            **step,
            "{again:#}"
        );
    }

    machine.run(&["undo"]).exits(0);
    assert!(list(&machine.server().ticket(1)["requested_reviewers"]).is_empty());
}

#[test]
fn a_draft_and_auto_merge_are_set_and_undone() {
    let machine = serving(json!([approved(1, json!([check(None, YESTERDAY)]))]));
    let picture = || {
        let pull = machine.server().ticket(1);
        (pull["draft"] == true, pull["auto_merge"].is_object())
    };
    for (action, expected) in [
        (json!({ "type": "draft" }), (true, false)),
        (
            json!({ "type": "auto-merge", "head": "bbbbbbb", "method": "squash" }),
            (false, true),
        ),
    ] {
        let plan = scan(&machine);
        assert_eq!(status(&plan, 1)["details"]["turn"], "checks");
        apply(&machine, plan, action).exits(0);
        assert_eq!(picture(), expected);
        machine.run(&["undo"]).exits(0);
        assert_eq!(picture(), (false, false));
    }
}

#[test]
fn a_failure_among_300_checks_is_found_and_looked_into_once() {
    let passed = |at| json!({ "name": format!("job {at}"), "conclusion": "success" });
    let checks = (0..299)
        .map(passed)
        .chain([check(Some("failure"), YESTERDAY)]);
    let machine = serving(json!([approved(1, checks.collect())]));
    let plan = scan(&machine);
    assert_eq!(status(&plan, 1)["details"]["state"], "failing");
    assert_eq!(status(&plan, 1)["action"]["type"], "keep");
    let looks_into_it = |call: &Value| {
        call["path"].as_str().unwrap().contains("/logs")
            || ["RequiredChecks", "Assignables", "PastPulls"]
                .iter()
                .any(|it| call["operation"] == *it)
    };
    assert!(machine.server().take_log().iter().any(looks_into_it));
    scan(&machine);
    assert!(!machine.server().take_log().iter().any(looks_into_it));
}

#[test]
fn a_token_that_cannot_name_teams_still_knows_that_one_was_asked() {
    let machine = serving(json!([pull(1, json!({ "requested_teams": ["net"] }))]));
    machine
        .server()
        .configure(json!({ "token": "fine-grained" }));
    let plan = scan(&machine);
    assert_eq!(status(&plan, 1)["details"]["state"], "in-review");
    apply(
        &machine,
        plan.clone(),
        json!({ "type": "request-review", "remove": ["acme/net"] }),
    )
    .says("read:org");
    apply(
        &machine,
        plan,
        json!({ "type": "request-review", "add": ["mira"] }),
    )
    .exits(0);
}

#[test]
#[ignore = "needs the reference server, which alone serves logs and the members of teams"]
fn the_end_of_a_log_is_shown_and_a_request_to_ones_team_is_ones_own() {
    let mut failure = check(Some("failure"), YESTERDAY);
    failure["log"] =
        "compiling\ntest crlf ... FAILED\n##[error]exit code 101\nPost job cleanup".into();
    let machine = Machine::empty().serving(json!({
        "teams": [{ "slug": "net", "members": ["me"] }],
        "pulls": [pull(1, json!({ "checks": [failure] })), pull(2,
            json!({ "requested_teams": ["net"] }))],
    }));
    let plan = scan(&machine);
    let end = status(&plan, 1)["evidence"][0]["text"].as_str().unwrap();
    assert!(end.ends_with("FAILED\n##[error]exit code 101"), "{end}");
    assert_eq!(status(&plan, 2)["details"]["awaiting_me"], true);
}

#[test]
fn the_preview_of_a_merge_quotes_what_was_said_after_the_approval() {
    let machine = serving(json!([ready(1)]));
    let words = "This cannot be merged, it deletes user data.";
    machine
        .server()
        .edit(json!({ "number": 1, "add_comment": { "body": words } }));
    let plan = scan(&machine);
    assert_eq!(status(&plan, 1)["action"]["type"], "keep");
    let merge = json!({ "type": "merge", "head": "bbbbbbb", "method": "merge" });
    machine
        .run(&[
            "apply",
            &machine.plan(plan, &[("#1:status", merge)]),
            "--dry-run",
        ])
        .says(words);
}

#[test]
fn an_lgtm_is_not_for_a_head_that_was_pushed_after_it_whatever_its_date() {
    let lgtm = json!({ "author": mira(), "body": "LGTM", "created_at": YESTERDAY });
    let machine = serving(json!([pull(1, json!({ "comments": [lgtm] }))]));
    assert_eq!(status(&scan(&machine), 1)["action"]["type"], "merge");
    machine
        .server()
        .edit(json!({ "number": 1, "set": { "head_sha": "c".repeat(40) } }));
    assert_eq!(
        status(&scan(&machine), 1)["details"]["state"],
        "needs-rereview"
    );
}

#[test]
fn a_child_of_a_merged_parent_is_retargeted_and_that_is_undone() {
    let mut child = ready(1);
    child["base"] = "work-2".into();
    let parent = pull(
        2,
        json!({ "fork": false, "state": "closed", "merged_at": YESTERDAY }),
    );
    let machine = serving(json!([child, parent]));
    let plan = scan(&machine);
    assert_eq!(
        status(&plan, 1)["action"],
        json!({ "type": "retarget", "base": "main" })
    );
    apply(&machine, plan, Value::Null).exits(0);
    assert_eq!(machine.server().ticket(1)["base"], "main");
    machine.run(&["undo"]).exits(0);
    assert_eq!(machine.server().ticket(1)["base"], "work-2");
}

#[test]
fn a_merge_that_was_approved_in_the_console_is_left_for_it() {
    let machine = serving(json!([ready(1)]));
    scan(&machine);
    let mut console = terminal::Terminal::open(&machine, &["--now", NOW]);
    console
        .shows("Pulls 1")
        .keys("4")
        .shows("nothing stands")
        .keys("a")
        .shows("[+]")
        .keys("q");
    console.ends_restored();
    for args in [&["apply"][..], &["apply", "--approve", "all"]] {
        machine.run(args).says("left for the console");
    }
    machine.run(&["apply", &machine.plan(scan(&machine), &[])]);
    assert!(!is_merged(&machine));
}

#[test]
fn a_skipped_job_does_not_hide_a_failed_one_of_its_name() {
    let checks = json!([
        check(Some("failure"), "2026-02-26T00:00:00Z"),
        check(Some("skipped"), YESTERDAY)
    ]);
    let machine = serving(json!([approved(1, checks)]));
    assert_eq!(status(&scan(&machine), 1)["details"]["checks"], "failing");
}

#[test]
fn auto_merge_is_not_turned_on_once_a_check_has_failed() {
    let machine = serving(json!([approved(1, json!([check(None, YESTERDAY)]))]));
    let plan = scan(&machine);
    machine
        .server()
        .edit(json!({ "number": 1, "set": { "checks": [check(Some("failure"), NOW)] } }));
    let action = json!({ "type": "auto-merge", "head": "bbbbbbb", "method": "squash" });
    assert_eq!(apply(&machine, plan, action).statuses(), ["changed"]);
    assert_eq!(machine.server().writes(), 0);
}

#[test]
fn a_stale_label_comes_off_after_a_push_of_an_older_commit() {
    let event = json!({ "event": "labeled", "label": "stale", "actor": "stale[bot]",
        "created_at": YESTERDAY });
    let machine = serving(json!([pull(
        1,
        json!({ "labels": ["stale"], "events": [event] })
    )]));
    let removes = || scan(&machine).to_string().contains(r#""remove":["stale"]"#);
    assert!(!removes());
    machine
        .server()
        .edit(json!({ "number": 1, "set": { "head_sha": "c".repeat(40) } }));
    assert!(removes());
}
