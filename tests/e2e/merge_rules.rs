//! Merge queues, rulesets, optional checks, and what a token is refused.

use serde_json::{Value, json};

use crate::pulls::{YESTERDAY, approved, check, pull, ready, scan, status};
use crate::support::*;

fn serving(pulls: Value, mut world: Value) -> Machine {
    world["pulls"] = pulls;
    Machine::empty().serving(world)
}

/// With the pre-filled action, if none is given.
pub fn apply(machine: &Machine, number: u64, action: Value) -> Ran {
    let plan = machine.plan(scan(machine), &[(&format!("#{number}:status"), action)]);
    machine.run(&["apply", &plan])
}

fn with(mut pull: Value, key: &str, value: Value) -> Value {
    pull[key] = value;
    pull
}

fn blockers(item: &Value) -> String {
    format!("{} {}", item["reason"], item["evidence"])
}

#[test]
fn a_merge_joins_the_queue_and_undo_leaves_it() {
    let machine = serving(json!([ready(1)]), json!({ "merge_queue": true }));
    apply(&machine, 1, Value::Null).exits(0).says("1 verified");
    assert_eq!(machine.server().state()["queue"], json!([1]));
    assert_eq!(status(&scan(&machine), 1)["details"]["state"], "queued");
    machine.run(&["undo"]).exits(0);
    assert!(list(&machine.server().state()["queue"]).is_empty());
}

#[test]
fn only_checks_that_are_not_required_can_be_merged_past() {
    let failing = |number, required| {
        approved(
            number,
            json!([with(
                check(Some("failure"), YESTERDAY),
                "required",
                required
            )]),
        )
    };
    let machine = serving(
        json!([failing(1, json!(false)), failing(2, json!(true))]),
        json!({ "admin_bypass": true }),
    );
    let merge = |number: u64, despite: bool| {
        let head = &pull(number, json!({}))["head_sha"];
        apply(
            &machine,
            number,
            json!({ "type": "merge", "head": head, "method": "squash",
                "despite_optional_checks": despite }),
        )
    };
    merge(1, false).exits(1).says("1 check failed");
    merge(2, true).exits(1).says("1 check failed");
    assert_eq!(machine.server().writes(), 0);
    merge(1, true).exits(0).says("1 verified");
}

#[test]
fn where_a_bot_merges_no_merge_is_prefilled() {
    let landed = |number| {
        pull(
            number,
            json!({ "title": "[Merged by Bors] - Fix", "state": "closed", "closed_at": YESTERDAY }),
        )
    };
    let plan = scan(&serving(json!([ready(1), landed(2), landed(3)]), json!({})));
    let item = status(&plan, 1);
    assert_eq!(
        (&item["action"]["type"], &item["note"]),
        (&json!("keep"), &json!("ready for bors"))
    );
}

#[test]
fn checks_are_read_again_only_for_a_pull_request_whose_counts_changed() {
    let running = |number| approved(number, json!([check(None, YESTERDAY)]));
    let machine =
        Machine::empty().serving_with_sandbox(json!({ "pulls": [running(1), running(2)] }));
    scan(&machine);
    machine
        .server()
        .edit(json!({ "number": 2, "set": { "checks": [check(Some("failure"), YESTERDAY)] } }));
    machine.server().take_log();
    let plan = scan(&machine);
    assert_eq!(
        [1, 2].map(|it| status(&plan, it)["details"]["checks"].clone()),
        ["pending", "failing"]
    );
    let log = machine.server().take_log();
    let reads = Vec::from_iter(
        log.iter()
            .filter(|it| it["operation"] == "Pulls")
            .map(|it| &it["body"]["variables"]),
    );
    assert!(
        reads.len() == 1 && reads[0]["v0"] == 2 && reads[0]["v1"].is_null(),
        "{reads:?}"
    );
}

#[test]
fn a_stopped_sync_goes_on_from_its_page() {
    let pulls = Value::from_iter((1..=120).map(|it| pull(it, json!({}))));
    let machine = Machine::empty().serving_with_sandbox(json!({ "pulls": pulls }));
    let limit = json!({ "match": "OpenPulls", "skip": 2, "times": 1, "effect": "primary_limit",
        "retry_after": 3000 });
    machine.server().fault(limit);
    machine.run(&["scan", "--scope=pulls"]).says("rate limit");
    machine.server().take_log();
    assert_eq!(
        status(&scan(&machine), 1)["details"]["state"],
        "needs-reviewer"
    );
    let log = machine.server().take_log();
    let count = |name: &str| log.iter().filter(|it| it["operation"] == name).count();
    let first_page = log
        .iter()
        .find(|it| it["operation"] == "OpenPulls")
        .unwrap();
    assert!(first_page["body"]["variables"]["after"].is_string());
    assert_eq!((count("OpenPulls"), count("Pulls")), (3, 1));
}

#[test]
fn a_role_that_cannot_push_or_is_unknown_merges_nothing() {
    for role in ["MODERATE", "TRIAGE_PLUS"] {
        let machine = serving(json!([ready(1)]), json!({}));
        machine.server().configure(json!({ "permission": role }));
        assert_eq!(status(&scan(&machine), 1)["action"]["type"], "keep");
    }
}

#[test]
fn an_approval_that_is_older_than_its_head_was_carried_over() {
    let mut moved = ready(1);
    moved["commits"][0]["committed_at"] = "2026-03-01T10:00:00Z".into();
    let plan = scan(&serving(json!([moved]), json!({})));
    assert!(blockers(status(&plan, 1)).contains("was carried over"));
}

#[test]
#[ignore = "needs the reference server, which alone has these rules"]
fn a_block_is_named_with_whose_move_it_is() {
    let thread = json!([{ "path": "src/net.rs", "line": 1, "comments": [said("mira", "Why?", 4),
        said("priya", "For speed.", 3)] }]);
    let behind = with(
        with(ready(1), "behind", json!(1)),
        "maintainer_can_modify",
        json!(false),
    );
    let rules = |rules: Value| json!({ "rulesets": [rules], "codeowners": "* @tomas" });
    for (pull, world, words, turn) in [
        (
            with(ready(1), "threads", thread),
            rules(json!({ "resolve_conversations": true })),
            "threads to be resolved",
            "author",
        ),
        (
            ready(1),
            rules(json!({ "required_approvals": 2, "classic": true })),
            "2 approvals",
            "maintainer",
        ),
        (
            ready(1),
            rules(json!({ "code_owner_review": true })),
            "a code owner's approval",
            "maintainer",
        ),
        (
            ready(1),
            rules(json!({ "required_checks": ["lint"] })),
            "not started (lint)",
            "checks",
        ),
        (
            ready(1),
            json!({ "stacks": [[1]] }),
            "in a stack",
            "maintainer",
        ),
        (behind, json!({}), "only its author can update", "author"),
    ] {
        let plan = scan(&serving(json!([pull]), world));
        let item = status(&plan, 1);
        assert!(
            blockers(item).contains(words) && item["details"]["turn"] == turn,
            "{item}"
        );
        assert!(!["merge", "update-branch"].contains(&item["action"]["type"].as_str().unwrap()));
    }
    let plan = scan(&serving(
        json!([ready(1)]),
        rules(json!({ "merge_methods": ["rebase"] })),
    ));
    assert_eq!(status(&plan, 1)["action"]["method"], "rebase");
}

#[test]
#[ignore = "needs the reference server, which alone has these tokens"]
fn what_a_token_is_refused_costs_only_that_fact() {
    let team = json!([{ "slug": "core", "name": "Core", "members": ["mira"] }]);
    let pulls = json!([
        with(
            ready(1),
            "fork",
            json!({ "owner": "corp", "protected": "saml" })
        ),
        pull(2, json!({ "requested_teams": ["core"] }))
    ]);
    for (token, advice) in [
        ("classic-repo-only", "read:org"),
        ("fine-grained", "which a fine-grained token cannot have"),
    ] {
        let machine = serving(pulls.clone(), json!({ "private": true, "teams": team }));
        machine.server().configure(json!({ "token": token }));
        let plan = scan(&machine);
        assert_eq!(status(&plan, 2)["details"]["state"], "in-review", "{token}");
        machine.run(&["doctor"]).exits(0).says(advice);
        apply(&machine, 1, Value::Null).exits(0).says("1 verified");
    }
}

#[test]
#[ignore = "needs the reference server, which alone runs a queue"]
fn auto_merge_under_a_queue_is_undone_and_being_thrown_out_is_news() {
    let running = approved(1, json!([check(None, YESTERDAY)]));
    let head = running["head_sha"].clone();
    let machine = serving(
        json!([running]),
        json!({ "merge_queue": true, "allow_auto_merge": true }),
    );
    let queue = || machine.server().state()["queue"].clone();
    apply(
        &machine,
        1,
        json!({ "type": "auto-merge", "head": head, "method": "squash" }),
    )
    .exits(0);
    machine
        .server()
        .edit(json!({ "number": 1, "finish_checks": "success" }));
    assert_eq!(queue(), json!([1]));
    machine.run(&["undo"]).exits(0);
    assert!(list(&queue()).is_empty());

    machine
        .server()
        .edit(json!({ "number": 1, "enqueue": true }));
    machine
        .server()
        .edit(json!({ "number": 1, "eject": { "reason": "failed_checks" } }));
    let plan = scan(&machine);
    assert!(blockers(status(&plan, 1)).contains("out of the merge queue (failed checks)"));
    assert!(status(&plan, 1)["details"]["unseen"].as_u64() > Some(0));
}

#[test]
#[ignore = "needs the reference server, which alone has these checks"]
fn a_run_is_repeated_only_where_that_can_help() {
    let ended = |number, check: Value| {
        with(
            pull(number, json!({ "checks": [check] })),
            "behind",
            json!(1),
        )
    };
    let superseded = json!([
        check(Some("cancelled"), "2026-02-26T00:00:00Z"),
        with(check(Some("success"), YESTERDAY), "run", json!(2))
    ]);
    let pulls = json!([
        ended(
            1,
            with(
                check(Some("cancelled"), YESTERDAY),
                "timed_out",
                json!(true)
            )
        ),
        ended(2, check(Some("cancelled"), YESTERDAY)),
        ended(3, check(Some("failure"), YESTERDAY)),
        approved(4, superseded),
        pull(
            5,
            json!({ "checks": [{ "name": "DCO", "app": "dco", "conclusion": "action_required" }] })
        ),
    ]);
    let on_main =
        |conclusion| json!({ "main": { "checks": [check(Some(conclusion), YESTERDAY)] } });
    let machine = serving(
        pulls,
        json!({ "require_up_to_date": false, "commit_checks": on_main("failure") }),
    );
    let plan = scan(&machine);
    assert_eq!(
        [1, 2, 3, 4].map(|it| status(&plan, it)["action"]["type"].clone()),
        ["keep", "rerun", "keep", "merge"]
    );
    assert_eq!(
        [1, 5].map(|it| status(&plan, it)["details"]["checks"].clone()),
        ["failing", "failing"]
    );
    assert!(blockers(status(&plan, 3)).contains("fails on main too"));
    machine.server().edit(
        json!({ "push_base": { "branch": "main", "sha": "c".repeat(40) },
        "commit_checks": on_main("success") }),
    );
    assert_eq!(
        status(&scan(&machine), 3)["action"]["type"],
        "update-branch"
    );
}

#[test]
#[ignore = "needs the reference server, which alone lags and assigns so"]
fn a_moved_base_forgets_nothing_and_a_team_s_stand_ins_prove_its_request() {
    let team = json!([{ "slug": "core", "name": "Core", "members": ["mira"], "auto_assign": 1 }]);
    let other = pull(
        2,
        json!({ "mergeable": false, "requested_reviewers": ["copilot[bot]"],
            "assignees": ["helper[bot]"] }),
    );
    let machine = serving(
        json!([ready(1), other]),
        json!({ "teams": team, "require_up_to_date": false }),
    );
    scan(&machine);
    machine
        .server()
        .configure(json!({ "mergeability_lag": 600 }));
    machine
        .server()
        .edit(json!({ "push_base": { "branch": "main", "sha": "c".repeat(40) } }));
    let plan = scan(&machine);
    assert_eq!(
        [1, 2].map(|it| status(&plan, it)["details"]["state"].clone()),
        ["ready", "conflicting"]
    );
    machine.run(&["show", "2"]).says("helper");

    apply(
        &machine,
        2,
        json!({ "type": "request-review", "add": ["acme/core"] }),
    )
    .exits(0)
    .says("1 verified");
    machine
        .run(&["undo"])
        .exits(1)
        .says("asked mira in place of acme/core");
}
