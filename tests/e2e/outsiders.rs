//! Outsiders' pull requests: the facts about them, and their held runs.

use serde_json::{Value, json};

use crate::merge_rules::apply;
use crate::pulls::{YESTERDAY, pull, ready, scan, status};
use crate::support::terminal::Terminal;
use crate::support::*;

fn held(number: u64, path: &str) -> Value {
    pull(
        number,
        json!({
            "held_runs": [{ "workflow": "CI", "jobs": ["test"] }],
            "checks": [{ "name": "licence", "conclusion": "success" }],
            "files": [{ "path": path }],
        }),
    )
}

#[test]
fn held_runs_are_the_maintainers_turn_and_start_only_for_the_head_that_was_shown() {
    let pulls = json!([
        held(1, "src/net.rs"),
        held(2, ".github/workflows/ci.yml"),
        held(3, "src/net.rs"),
        held(4, "tools/gen.py"),
        held(5, "src/Taskfile.yml")
    ]);
    let machine = Machine::empty().serving(json!({ "pulls": pulls }));
    let plan = scan(&machine);
    let (plain, risky) = (status(&plan, 1), status(&plan, 2));
    assert_eq!(
        [
            &plain["details"]["checks"],
            &plain["details"]["turn"],
            &plain["action"]["type"]
        ],
        ["held", "maintainer", "approve-runs"]
    );
    assert!(risky["action"]["type"] == "keep" && risky["reason"].to_string().contains("ci.yml"));
    for unlisted in [status(&plan, 4), status(&plan, 5)] {
        assert_eq!(unlisted["action"]["type"], "keep");
        assert!(unlisted["reason"].to_string().contains("may steer a build"));
    }
    machine
        .run(&["apply", "--approve=all"])
        .says("Nothing is approved");

    let overtaken = machine.plan(plan, &[("#3:status", Value::Null)]);
    machine
        .server()
        .edit(json!({ "number": 3, "push": { "sha": "c".repeat(40) } }));
    machine
        .run(&["apply", &overtaken])
        .exits(1)
        .says("new commits");
    assert_eq!(machine.server().writes(), 0);
    apply(&machine, 1, Value::Null).exits(0).says("1 verified");
    assert_eq!(status(&scan(&machine), 1)["details"]["checks"], "pending");
}

#[test]
fn a_group_s_approval_starts_no_held_run() {
    let machine =
        Machine::empty().serving(json!({ "pulls": [held(1, "src/a.rs"), held(2, "README.md")] }));
    let mut terminal = Terminal::open(&machine, &["--now", NOW]);
    terminal
        .shows("synced just now")
        .keys("4")
        .shows("approve held runs");
    terminal.keys("fa").shows("on its own row");
}

#[test]
fn the_record_rivals_template_and_risky_files_are_facts_and_filters() {
    let machine = Machine::checkout();
    machine.commit(".github/VOUCHED.td", "-github:joe\n", 9);
    machine.commit(".github/pull_request_template.md", "## Problem\n", 9);
    let pulls = json!([
        pull(2, json!({ "body": "## Problem\nFixes #1" })),
        pull(
            3,
            json!({ "body": "Fixes #1", "author": { "login": "joe" },
                "files": [{ "path": "build.rs" }] })
        ),
        pull(4, json!({ "state": "closed", "merged_at": YESTERDAY })),
    ]);
    let mut issue = ticket_of(1, "Crash", &[said("ana", "It crashes.", 9)]);
    issue["assignees"] = json!(["joe"]);
    let machine = machine.serving(json!({ "issues": [issue], "pulls": pulls }));
    let plan = machine.scan(&["--now", NOW]);
    let (first, second) = (status(&plan, 2), status(&plan, 3));
    assert_eq!(
        (
            &first["details"]["rivals"],
            &first["details"]["author_record"]["merged"]
        ),
        (&json!([3]), &json!(1))
    );
    assert_eq!(first["details"]["flags"], json!(["outsider", "rivals"]));
    assert_eq!(
        second["details"]["flags"],
        json!([
            "outsider",
            "newcomer",
            "denounced",
            "rivals",
            "no-template",
            "risky-files"
        ])
    );
    assert!(
        second["evidence"]
            .to_string()
            .contains("#2 (oldest) by priya, #3 by joe (assigned to it)")
    );

    let mut terminal = Terminal::open(&machine, &["--now", NOW]);
    terminal
        .shows("synced just now")
        .keys("4")
        .shows("Rivals for #1");
    terminal
        .keys("/flag:denounced\rx")
        .shows("close in favour of #2")
        .shows("decline: not wanted");
}

#[test]
fn a_close_in_favour_of_a_rival_rests_on_that_rival() {
    let rivals = json!([ready(2), pull(3, json!({})), pull(4, json!({}))]);
    let machine = Machine::empty().serving(json!({ "pulls": rivals }));
    let in_favour_of =
        |kept: u64| json!({ "type": "close", "quiet": true, "reason": "duplicate", "of": kept });
    let apply_together = |approvals: &[(&str, Value)]| {
        machine.run(&["apply", &machine.plan(scan(&machine), approvals)])
    };
    apply_together(&[
        ("#3:status", in_favour_of(4)),
        ("#4:status", in_favour_of(3)),
    ])
    .exits(1)
    .says("must stay open");
    assert_eq!(machine.server().writes(), 0);

    apply_together(&[("#2:status", Value::Null), ("#3:status", in_favour_of(2))])
        .exits(0)
        .says("2 verified");

    let plan = machine.plan(scan(&machine), &[("#4:status", in_favour_of(3))]);
    machine
        .run(&["apply", "--dry-run", &plan])
        .says("#3, which was itself closed without a merge");
}

#[test]
fn no_approval_of_runs_is_prefilled_over_what_someone_wrote() {
    let mut warned = held(1, "src/net.rs");
    warned["comments"] = json!([said("mira", "This looks malicious.", 1)]);
    let plan = scan(&Machine::empty().serving(json!({ "pulls": [warned] })));
    let item = status(&plan, 1);
    assert!(item["action"]["type"] == "keep" && item["reason"].to_string().contains("malicious"));
}

#[test]
fn a_run_that_was_started_is_not_called_rolled_back() {
    let mut twice = held(1, "src/net.rs");
    twice["held_runs"] =
        json!([{ "workflow": "CI", "jobs": ["a"] }, { "workflow": "Lint", "jobs": ["b"] }]);
    let machine = Machine::empty().serving(json!({ "pulls": [twice] }));
    machine
        .server()
        .fault(json!({ "match": "approve", "writes_only": true, "skip": 1,
        "effect": "fail_before", "status": 403 }));
    apply(&machine, 1, Value::Null)
        .exits(1)
        .says("1 failed")
        .says("not taken back");
}
