//! The Issues pane on an ordinary repository.

use serde_json::{Value, json};

use crate::support::*;

fn tracker() -> Value {
    let kinds = [
        ("Type: Bug", "crashes with an error and fails"),
        ("Type: Feature", "please add an option to support"),
    ];
    let past = (1..=130).map(|number| {
        let (label, words) = kinds[number % 2];
        let created = jiff::Timestamp::from_second(1_700_000_000 + 86_400 * number as i64).unwrap();
        let topic = "x".repeat(number);
        json!({ "number": number, "title": format!("{topic} {words}"),
            "body": format!("{words} {topic}"), "state": "closed", "labels": [label],
            "created_at": created })
    });
    let dana = json!({ "login": "dana", "association": "NONE" });
    let mira = json!({ "login": "mira", "association": "MEMBER" });
    let open = |number: u64, title: &str, comment: &str| {
        let body = kinds[usize::from(number == 203)].1;
        let comments = Vec::from_iter((!comment.is_empty()).then(
            || json!({ "author": mira, "body": comment, "created_at": "2026-01-10T00:00:00Z" }),
        ));
        json!({ "number": number, "title": title, "body": body, "author": dana,
            "created_at": "2026-01-01T00:00:00Z", "comments": comments })
    };
    let open = [
        open(201, kinds[0].1, "Which version?"),
        open(
            202,
            "It crashes with an error and fails again",
            "Duplicate of #8",
        ),
        open(203, kinds[1].1, ""),
    ];
    json!({
        "labels": kinds.map(|(name, _)| json!({ "name": name })),
        "milestones": [{ "number": 1, "title": "Next" }],
        "issues": past.chain(open).collect::<Value>(),
        "pulls": [{ "number": 204, "title": "Add it", "body": "Closes #203", "state": "closed",
            "created_at": "2026-01-05T00:00:00Z", "merged_at": "2026-01-06T00:00:00Z" }],
    })
}

#[test]
fn history_gives_types_and_the_backtest_says_how_far_to_trust_them() {
    let machine = Machine::empty().serving(tracker());
    let plan = machine.scan(&["--now", NOW]);
    let found = actions(&plan);
    assert_eq!(
        ["#201:type", "#201:status", "#202:status", "#203:status"].map(|id| found[id].as_str()),
        ["label", "comment", "close", "close"]
    );
    assert!(
        list(&plan["items"])
            .iter()
            .all(|item| item["batch"] == false || item["kind"] == "type")
    );

    let approvals = [
        ("#201:type", Value::Null),
        ("#202:status", Value::Null),
        (
            "#203:type",
            json!({ "type": "label", "add": ["Type: Bug"] }),
        ),
        ("#201:route", json!({ "type": "assign", "add": ["@me"] })),
        (
            "#203:route",
            json!({ "type": "milestone", "title": "next" }),
        ),
    ];
    machine
        .run(&["apply", &machine.plan(plan, &approvals)])
        .exits(0)
        .says("5 verified");
    let [first, second, third] = [201, 202, 203].map(|number| machine.server().ticket(number));
    assert_eq!(
        json!([
            first["labels"],
            first["assignees"],
            second["state_reason"],
            third["milestone"]
        ]),
        json!([["Type: Bug"], ["me"], "duplicate", 1])
    );

    let backtest = machine.ask(&["backtest"]).exits(0).json();
    let high = list(&backtest["results"])
        .iter()
        .find(|row| row["kind"] == "type" && row["confidence"] == "high")
        .unwrap();
    assert!(
        high["precision"].as_f64() > Some(0.95) && high["coverage"].as_f64() > Some(0.5),
        "{high}"
    );
    let types = || {
        list(&backtest["results"])
            .iter()
            .filter(|row| row["kind"] == "type")
    };
    let accepted = types()
        .map(|row| row["decided"].as_f64().unwrap() * row["accepted"].as_f64().unwrap_or(0.0));
    assert_eq!(
        (
            types()
                .map(|row| row["decided"].as_u64().unwrap())
                .sum::<u64>(),
            accepted.sum::<f64>()
        ),
        (2, 1.0)
    );
    machine.run(&["undo"]).exits(0);
    assert_eq!(machine.server().ticket(201)["assignees"], json!([]));
}

#[test]
fn similar_lists_older_issues_within_the_stated_history() {
    let mut machine = Machine::empty().serving(tracker());
    machine.set("TIDEWATCH_ISSUES_HISTORY", "10");
    let similar = machine.ask(&["similar", "#201"]).exits(0).json();
    let numbers: Vec<u64> = list(&similar["201"])
        .iter()
        .map(|other| other["number"].as_u64().unwrap())
        .collect();
    assert!(
        numbers.len() == 5
            && numbers
                .iter()
                .all(|number| (*number == 8 || *number > 120) && number % 2 == 0),
        "{similar}"
    );
    machine
        .run(&["similar", "7"])
        .exits(2)
        .says("issues.history");
    machine
        .set("TIDEWATCH_ISSUES_HISTORY", "")
        .run(&["similar", "7"])
        .exits(0)
        .says("#5");
}

#[test]
fn a_stale_workflow_sets_the_days_the_label_and_the_text() {
    let machine = Machine::checkout();
    let inputs = "{days-before-stale: 40, days-before-close: 3, stale-issue-label: dormant, \
        stale-issue-message: Still there?}";
    machine.commit(
        ".github/workflows/stale.yml",
        format!("jobs:\n  a:\n    steps:\n    - {{uses: actions/stale@v9, with: {inputs}}}\n"),
        5,
    );
    let machine = machine.serving(tracker());
    assert_eq!(
        actions(&machine.scan(&["--now", "2026-02-15T00:00:00Z"]))["#201:status"],
        "keep"
    );
    machine
        .run(&["config"])
        .exits(0)
        .says(".github/workflows/stale.yml");
    machine
        .run(&["apply", "--now", NOW, "--approve", "acme/widget#201:status"])
        .exits(0);
    let issue = machine.server().ticket(201);
    assert!(
        issue["labels"] == json!(["dormant"])
            && issue["comments"][1]["body"]
                .as_str()
                .unwrap()
                .starts_with("Still there?")
    );

    let nudged: jiff::Timestamp = issue["comments"][1]["created_at"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    let after = |days: i64| {
        actions(&machine.scan(&[
            "--now",
            &(nudged + jiff::SignedDuration::from_hours(24 * days + 1)).to_string(),
        ]))
    };
    assert_eq!(
        (
            after(2)["#201:status"].as_str(),
            after(3)["#201:status"].as_str()
        ),
        ("keep", "close")
    );
}
