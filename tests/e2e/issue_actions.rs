//! Several actions on one issue, and those that moderate it.

use serde_json::{Value, json};

use crate::support::*;

fn machine() -> Machine {
    let dana = json!({ "login": "dana", "association": "NONE" });
    let said = |login: &str, body: &str| {
        let association = if login == "dana" { "NONE" } else { "MEMBER" };
        json!([{ "author": { "login": login, "association": association }, "body": body,
            "created_at": "2026-02-27T00:00:00Z" }])
    };
    Machine::empty().serving(json!({
        "labels": [{ "name": "bug" }],
        "milestones": [{ "number": 1, "title": "Next" }],
        "issues": [
            { "number": 1, "title": "it broke", "state": "open", "author": dana,
                "created_at": "2026-02-20T00:00:00Z",
              "comments": said("acme-triage-robot", "Thanks for the report.") },
            { "number": 2, "title": "Export", "author": dana, "created_at": "2026-01-01T00:00:00Z",
                "state": "closed",
              "state_reason": "not_planned", "closed_at": "2026-02-23T00:00:00Z",
              "comments": said("dana", "Why was this closed?") },
        ],
    }))
}

fn apply(machine: &Machine, id: &str, actions: &[Value]) -> Ran {
    let mut plan = machine.scan(&["--now", NOW]);
    let items = plan["items"].as_array_mut().unwrap();
    let item = items
        .iter_mut()
        .find(|item| item["id"] == format!("acme/widget{id}"));
    item.unwrap()["also"] = actions[1..].into();
    machine.ask(&["apply", &machine.plan(plan, &[(id, actions[0].clone())])])
}

fn picture(machine: &Machine, number: u64) -> Value {
    let issue = machine.server().ticket(number);
    let comments = list(&issue["comments"]).iter();
    let hidden = Vec::from_iter(comments.map(|it| it["minimized"].is_string()));
    json!([
        issue["title"],
        issue["state"],
        list(&issue["labels"]),
        issue["milestone"],
        issue["locked"] == true,
        hidden
    ])
}

fn everything() -> Vec<Value> {
    vec![
        json!({ "type": "label", "add": ["bug"] }),
        json!({ "type": "lock", "reason": "resolved" }),
        json!({ "type": "close", "comment": "Thanks, @{author}.", "reason": "completed" }),
        json!({ "type": "milestone", "title": "Next" }),
        json!({ "type": "retitle", "title": "Crash on start" }),
    ]
}

#[test]
fn actions_on_one_issue_apply_as_one_and_are_undone_as_one() {
    let machine = machine();
    let before = picture(&machine, 1);
    assert_eq!(
        apply(&machine, "#1:status", &everything())
            .exits(0)
            .statuses(),
        ["verified"]
    );
    assert_eq!(
        picture(&machine, 1),
        json!(["Crash on start", "closed", ["bug"], 1, true, [false, false]])
    );
    let posted = machine.server().ticket(1)["comments"][1]["body"].to_string();
    assert!(posted.starts_with("\"Thanks, @dana."), "{posted}");
    machine.run(&["undo"]).exits(0);
    assert_eq!(picture(&machine, 1), before);
}

#[test]
fn when_the_last_of_them_fails_none_stays() {
    let machine = machine();
    let before = picture(&machine, 1);
    machine
        .server()
        .fault(json!({ "match": "/lock", "effect": "fail_before", "status": 403 }));
    assert_eq!(
        apply(&machine, "#1:status", &everything())
            .exits(1)
            .statuses(),
        ["rolled_back"]
    );
    assert_eq!(picture(&machine, 1), before);
}

#[test]
fn contradictory_actions_are_refused_with_nothing_written() {
    let machine = machine();
    let both = [
        json!({ "type": "label", "add": ["bug"] }),
        json!({ "type": "label", "remove": ["Bug"] }),
    ];
    apply(&machine, "#1:status", &both)
        .exits(2)
        .says("one adds what the other removes");
    assert_eq!(machine.server().writes(), 0);
}

#[test]
fn a_question_after_a_close_can_be_answered_by_reopening_or_hiding() {
    let machine = machine();
    let plan = machine.scan(&["--now", NOW]);
    let status = list(&plan["items"])
        .iter()
        .find(|item| item["kind"] == "status")
        .unwrap();
    assert_eq!(plan["items"][0]["id"], "acme/widget#2:after-close");
    assert_eq!(
        status["details"],
        json!({ "state": "needs-reply", "turn": "maintainer", "pulls": [], "maybe_fixed_by": [],
            "awaiting_me": true, "unseen": 0 })
    );

    let before = picture(&machine, 2);
    let hide = json!({ "type": "hide", "comment": plan["items"][0]["evidence"][0]["url"],
        "reason": "resolved" });
    apply(
        &machine,
        "#2:after-close",
        &[json!({ "type": "reopen", "comment": "By mistake." }), hide],
    )
    .exits(0);
    assert_eq!(
        picture(&machine, 2),
        json!(["Export", "open", [], null, false, [true, false]])
    );
    machine.run(&["undo"]).exits(0);
    assert_eq!(picture(&machine, 2), before);
    assert_eq!(machine.server().ticket(2)["state_reason"], "not_planned");
}

#[test]
fn search_finds_words_in_comments_and_a_close_may_be_quiet() {
    let machine = Machine::empty().serving(json!({ "issues": many_issues(3) }));
    machine
        .server()
        .edit(json!({ "number": 2, "add_comment": { "body": "Hello.\nThe Zeppelin crashes." } }));
    let found = machine
        .run(&["search", "zeppelin", "--format", "json"])
        .exits(0)
        .json();
    assert_eq!(
        (list(&found).len(), &found[0]["line"]),
        (1, &json!("The Zeppelin crashes."))
    );

    let quiet = json!({ "type": "close", "quiet": true });
    let plan = machine.plan(machine.scan(&[]), &[("#2:status", quiet)]);
    machine.run(&["apply", &plan]).exits(0);
    let issue = machine.server().ticket(2);
    assert_eq!(
        (&issue["state"], list(&issue["comments"]).len()),
        (&json!("closed"), 1)
    );
    machine
        .run(&["search", "zeppelin"])
        .exits(0)
        .says("Nothing was found");
    machine
        .run(&["search", "zeppelin", "is:closed"])
        .exits(0)
        .says("#2");
}
