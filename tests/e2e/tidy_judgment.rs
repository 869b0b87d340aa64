//! What tidy recommends beyond keeping and deleting: Defer, Absorb, Capture, rules and next
//! actions.

use serde_json::{Value, json};

use crate::local_records::{expect, project, read, record, scan, verdicts};
use crate::support::model::{Model, Says};
use crate::support::*;

const LONG_AGO: &str = "2025-11-01T00:00:00Z";
const RESUME: &str = "Uploads of large files start again from the first byte whenever the \
    connection drops, \
                      so a slow link never finishes one. Remember the parts that were sent and go \
                      on from there.";

fn add(machine: &Machine, name: &str, title: &str, front_matter: &str, body: &str) {
    let text = record(front_matter, body).replace("# Title", &format!("# {title}"));
    machine.commit(&format!("specs/{name}.md"), text, 60);
}

fn item<'a>(plan: &'a Value, id_part: &str) -> &'a Value {
    let mut items = list(&plan["items"]).iter();
    items
        .find(|item| item["id"].as_str().unwrap().contains(id_part))
        .unwrap_or_else(|| panic!("no {id_part} in {plan:#}"))
}

fn said(login: &str, association: &str, body: &str) -> Value {
    json!({ "author": { "login": login, "association": association }, "body": body,
        "created_at": LONG_AGO })
}

fn on_github(world: Value) -> Machine {
    let mut machine = Machine::checkout().serving(world);
    machine.set("TIDEWATCH_RECORDS_BACKEND", "github-issues");
    machine
}

#[test]
fn a_stale_record_that_names_what_it_waits_for_is_deferred() {
    let machine = project();
    let cases = [
        ("1-blocker", "priority: high", ""),
        ("2-blocked", "blocked-by: [1]", ""),
        ("3-dated", "type: task", "Revisit after 2027-03-01."),
        (
            "4-release",
            "type: task",
            "This has to wait for the 2.0 release.",
        ),
        ("5-past", "type: task", "Revisit after 2020-03-01."),
        ("6-report", "type: bug", "It crashes after the 2.0 release."),
        (
            "7-free",
            "blocked-by: [99]",
            "We need not wait for the 2.0 release.",
        ),
        (
            "8-unparked",
            "type: task",
            "Not before 2027-03-01.\n\n**Trigger:** after 2027-03-01",
        ),
    ];
    for (name, front_matter, body) in cases {
        add(&machine, name, "Title", front_matter, body);
    }
    let plan = scan(&machine, "backlog");
    let triggers: Vec<&str> = list(&plan["items"])
        .iter()
        .filter_map(|item| item["action"]["trigger"].as_str())
        .collect();
    assert_eq!(
        triggers,
        [
            "when record 1 is closed",
            "after 2027-03-01",
            "after the 2.0 release"
        ]
    );

    let settings = [
        "--set",
        "tidy.auto=true",
        "--set",
        "tidy.aggressiveness=moderate",
    ];
    let auto = [&["auto", "--scope", "backlog", "--now", NOW][..], &settings].concat();
    machine.run(&auto).exits(0);
    assert!(read(&machine, "specs/2-blocked.md").contains("stage: parked"));
    machine.commit("specs/1-blocker.md", record("closed: true", ""), 0);
    assert_eq!(
        verdicts(&scan(&machine, "backlog"))["2-blocked.md:parked"],
        "promote*"
    );
}

#[test]
fn a_trigger_gets_the_path_and_the_milestone_that_it_names() {
    let issue = |number: u64, body: &str| {
        let mut issue = said("mira", "MEMBER", body);
        issue["number"] = number.into();
        issue["title"] = format!("Idea {number}").into();
        issue
    };
    let machine = on_github(json!({
        "milestones": [{ "number": 1, "title": "2.0" }, { "number": 2, "title": "2.0.1" }],
        "issues": [issue(1, "Planned for v2.0."), issue(2, "Some day.")],
    }));
    let local = record(
        "unsynced: true\nstage: parked",
        "**Trigger:** when src/net.rs changes",
    );
    machine.commit("specs/9-local.md", local, 1);
    let plan = machine.plan(
        scan(&machine, "backlog"),
        &[
            ("#1:backlog", Value::Null),
            (
                "#2:backlog",
                json!({ "type": "defer", "trigger": "when src/cache.rs changes" }),
            ),
            (":unsynced", Value::Null),
        ],
    );
    machine.ask(&["apply", &plan]).exits(0);
    let server = machine.server();
    assert_eq!(server.ticket(1)["milestone"], 1);
    for (number, path) in [(2, "src/cache.rs"), (3, "src/net.rs")] {
        let body = server.ticket(number)["body"].to_string();
        assert!(
            body.contains(&format!("**Watched paths:** `{path}`")),
            "{body}"
        );
    }
}

#[test]
fn records_that_overlap_are_absorbed_by_their_text_or_a_models_word() {
    let mut machine = project();
    add(
        &machine,
        "1-resume",
        "Resume uploads",
        "priority: high",
        RESUME,
    );
    add(
        &machine,
        "2-again",
        "Big files restart",
        "priority: high",
        &format!("{RESUME} Thanks."),
    );
    add(
        &machine,
        "3-reworded",
        "Resume interrupted uploads",
        "priority: high",
        "Large uploads should go on after the connection drops.",
    );
    add(
        &machine,
        "4-other",
        "Dark theme",
        "priority: high",
        "The colours are hard to read at night.",
    );
    let by_rules = [
        ("1-resume.md:backlog", "promote*"),
        ("2-again.md:backlog", "absorb"),
        ("3-reworded.md:backlog", "promote*"),
        ("4-other.md:backlog", "promote*"),
    ];
    assert_eq!(verdicts(&scan(&machine, "backlog")), expect(by_rules));

    let model = Model::serve(&mut machine, |asked| {
        if asked.has("# Second") {
            Says::Json(json!({ "same": true, "reason": "Both resume uploads." }))
        } else {
            Says::Status(400)
        }
    });
    let plan = scan(&machine, "backlog");
    let reworded = item(&plan, "3-reworded");
    assert_eq!(
        (&reworded["action"]["into"], &reworded["model"]),
        (&json!(1), &json!(true))
    );
    assert!(!model.take().iter().any(|asked| asked.has("Dark theme")));
}

#[test]
fn what_has_absorbed_another_is_not_deleted_next() {
    let machine = project();
    add(&machine, "1-resume", "Resume uploads", "type: task", RESUME);
    add(
        &machine,
        "2-again",
        "Resume uploads",
        "type: task",
        &format!("{RESUME}\n\nParts expire after a week, so ask the server which it still has."),
    );
    let plan = machine.plan(
        scan(&machine, "backlog"),
        &[("2-again.md:backlog", Value::Null)],
    );
    machine.ask(&["apply", &plan]).exits(0);
    let merged = read(&machine, "specs/1-resume.md");
    assert!(
        merged.matches(RESUME).count() == 1 && merged.contains("Parts expire"),
        "{merged}"
    );
    assert_eq!(
        verdicts(&scan(&machine, "backlog")),
        expect([("1-resume.md:backlog", "keep (fresh)")])
    );
}

#[test]
fn words_of_waiting_that_make_no_trigger_keep_a_deletion_out_of_the_batch() {
    let machine = project();
    add(
        &machine,
        "1-vague",
        "Title",
        "type: task",
        "On hold until Q3 2027.",
    );
    add(
        &machine,
        "2-urgent",
        "Title",
        "type: task",
        "This cannot wait until the 2.0 release.",
    );
    add(
        &machine,
        "3-fact",
        "Title",
        "type: task",
        "The certificate is valid until 2027-06-01.",
    );
    let expected = [
        ("1-vague.md:backlog", "delete"),
        ("2-urgent.md:backlog", "delete*"),
        ("3-fact.md:backlog", "delete*"),
    ];
    assert_eq!(verdicts(&scan(&machine, "backlog")), expect(expected));
}

#[test]
fn a_record_that_may_have_been_built_is_not_deleted_in_the_batch() {
    let machine = project();
    add(&machine, "1-csv", "Add CSV export", "type: feature", "");
    add(
        &machine,
        "2-retry",
        "Retry failed uploads",
        "type: feature",
        "",
    );
    add(
        &machine,
        "3-pdf-export",
        "Add PDF export",
        "type: feature",
        "",
    );
    machine.commit("src/CsvExport.ts", "", 20);
    machine.git_days_ago("commit --allow-empty -m net:retry-uploads-that-fail", 10);
    let plan = scan(&machine, "backlog");
    let expected = [
        ("1-csv.md:backlog", "delete"),
        ("2-retry.md:backlog", "delete"),
        ("3-pdf-export.md:backlog", "delete*"),
    ];
    assert_eq!(verdicts(&plan), expect(expected));
    assert!(
        item(&plan, "1-csv")["evidence"]
            .to_string()
            .contains("src/CsvExport.ts is named like it")
    );
}

#[test]
fn a_request_that_was_put_off_is_captured_once() {
    let thread = |association: &str, replies: &[&str]| {
        let request = said("mira", association, "Please handle time-outs here.");
        let replies = replies.iter().map(|body| said("lee", "NONE", body));
        json!({ "path": "src/net.rs", "line": 1, "diff_hunk": "@@ -0,0 +1 @@\n+send()",
            "comments": std::iter::once(request).chain(replies).collect::<Value>() })
    };
    let later = "I'll do that in a follow-up.";
    let machine = on_github(json!({ "pulls": [{
        "number": 7, "title": "Retry", "head": "topic", "fork": true, "created_at": LONG_AGO,
        "author": { "login": "lee", "association": "NONE" },
        "threads": [thread("MEMBER", &[later]), thread("MEMBER", &[later, "Done."]),
            thread("MEMBER", &["No."])],
    }] }));
    let follow_ups = |plan: &Value| {
        let items = list(&plan["items"]).iter();
        let found = items.filter(|item| item["details"]["type"] == "follow-up");
        Vec::from_iter(found.map(|item| item["id"].as_str().unwrap().to_owned()))
    };
    let plan = scan(&machine, "github");
    let [id] = &follow_ups(&plan)[..] else {
        panic!("{plan:#}")
    };
    assert_eq!(item(&plan, id)["batch"], false);
    let plan = machine.plan(plan.clone(), &[(id, Value::Null)]);
    machine.ask(&["apply", &plan]).exits(0);
    assert_eq!(
        machine.server().ticket(8)["title"],
        "Follow-up to #7: Please handle time-outs here."
    );
    assert!(follow_ups(&scan(&machine, "github")).is_empty());
}

#[test]
fn a_rule_is_staged_and_listed_in_the_digest() {
    let machine = project();
    for number in 1..=3 {
        let summary =
            "### Code Review Findings\n\n| Category | Finding |\n|---|---|\n| Locking | x |\n";
        machine.commit(
            &format!("docs/plans/{number}-review-summary.md"),
            summary,
            3,
        );
    }
    let before = read(&machine, "CLAUDE.md");
    let auto = machine
        .ask(&["auto", "--now", NOW, "--set", "tidy.auto=true"])
        .exits(0)
        .json();
    let rule = item(&auto, ":pattern/");
    assert_eq!(
        (&rule["handling"], &rule["action"]["type"]),
        (&json!("stage"), &json!("add-rule"))
    );
    assert!(read(&machine, ".tidewatch/tidy-digest.md").contains("locking"));
    assert_eq!(read(&machine, "CLAUDE.md"), before);
}

#[test]
fn next_actions_name_their_subjects_and_one_is_recommended() {
    let machine = project();
    add(&machine, "1-low", "Low", "stage: ready\npriority: low", "");
    add(
        &machine,
        "2-top",
        "Top",
        "stage: ready\nrisk: low\nsize: low",
        "",
    );
    add(
        &machine,
        "4-unscored",
        "Unscored",
        "stage: ready\npriority: high",
        "",
    );
    add(
        &machine,
        "3-blocked",
        "Blocked",
        "stage: ready\npriority: high\nblocked-by: [1]",
        "",
    );
    machine.commit(
        "docs/superpowers/specs/2026-02-27-cache-design.md",
        "# Cache\n",
        1,
    );
    for format in ["table", "markdown"] {
        machine
            .run(&["scan", "--now", NOW, "--format", format])
            .says("/claude-tweaks:build 2 builds `Top` (recommended)")
            .says("/claude-tweaks:specify docs/superpowers/specs/2026-02-27-cache-design.md");
    }
}

#[test]
fn a_backtest_scores_the_model_beside_the_rules_with_its_cost() {
    let issue = |number: u64| {
        let (label, title) = [("bug", "Crash in"), ("feature", "Support for")][number as usize % 2];
        json!({ "number": number, "title": format!("{title} part {number}"), "labels": [label],
            "created_at": LONG_AGO })
    };
    let mut machine = Machine::empty().serving(
        json!({ "labels": [{ "name": "bug" }, { "name": "feature" }],
            "issues": (1..=40).map(issue).collect::<Value>() }),
    );
    machine
        .run(&["backtest", "--model"])
        .exits(2)
        .says("no model is set");
    let model = Model::serve(&mut machine, |_| Says::Json(json!({ "label": "bug" })));
    machine.run(&["backtest"]).exits(0);
    assert!(model.take().is_empty());
    let trial = machine
        .ask(&["backtest", "--model", "--sample", "6"])
        .exits(0)
        .json()["model"]
        .clone();
    assert_eq!(
        trial["tasks"][0]["model"],
        json!({ "answered": 6, "right": 3, "precision": 0.5 })
    );
    assert_eq!(
        trial["usage"],
        json!({ "calls": 6, "cached": 0, "tokens_in": 60, "tokens_out": 12 })
    );
}
