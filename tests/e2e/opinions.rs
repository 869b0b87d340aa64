//! The calls in routing and threads that a model takes when one is set.

use serde_json::{Value, json};

use crate::support::model::{Model, Says};
use crate::support::*;

fn undecided() -> Machine {
    let machine = Machine::checkout();
    let when = "2026-02-01T00:00:00Z";
    machine.commit(
        "AGENTS.md",
        "# Rules\n\nWe keep functions free of comments.\n",
        60,
    );
    let by = |association: &str| {
        json!({ "login": association.to_lowercase(),
        "association": association })
    };
    let thread = |association, body: &str| {
        json!({ "path": "a.rs", "line": 1, "diff_hunk": "@@ -0,0 +1 @@\n+one",
        "comments": [{ "author": by(association), "body": body, "created_at": when }] })
    };
    let issue = |number: u64, association, body: &str| {
        json!({ "number": number, "title": "fix: wrong total in `src/sum.rs`", "body": body,
        "author": by(association), "created_at": when })
    };
    let mut machine = machine.serving(json!({
        "issues": [issue(1, "MEMBER", "A one-line slip. It comes and goes with the moon."),
            issue(2, "NONE", "Outsider's words")],
        "pulls": [{ "number": 7, "title": "Change", "head": "topic", "fork": true,
            "created_at": when,
            "threads": [thread("MEMBER", "Hmm, terse."), thread("MEMBER", "Hmm, bare."),
                thread("NONE", "Outsider's words")] }],
    }));
    machine.set("TIDEWATCH_ROUTING_ENABLED", "true");
    machine
}

fn of_kind<'a>(plan: &'a Value, kind: &str) -> Vec<&'a Value> {
    list(&plan["items"])
        .iter()
        .filter(|item| item["kind"] == kind)
        .collect()
}

#[test]
fn a_model_adds_a_veto_and_dispositions_but_only_grounded_ones_and_never_for_outsiders() {
    let mut machine = undecided();
    assert_eq!(
        of_kind(&machine.scan(&[]), "route")[0]["details"]["path"],
        "D"
    );
    let model = Model::serve(&mut machine, |asked| {
        let quoting = |quote: &str| {
            json!({ "disposition": "policy-override", "type": "feature",
            "reasoning": "Against the rules.", "policy_file": "AGENTS.md", "policy_quote": quote })
        };
        Says::Json(match () {
            () if asked.has("terse") => quoting("We keep functions free of comments."),
            () if asked.has("bare") => quoting("We never do this."),
            () => json!({ "uncertain": "comes and goes", "files": 1, "lines": 3 }),
        })
    });
    let plan = machine
        .ask(&["scan"])
        .exits(0)
        .says("failed on 1 row")
        .says("cites what is not there")
        .json();
    let routes = of_kind(&plan, "route");
    let mut threads = of_kind(&plan, "thread");
    threads.sort_by_key(|item| item["id"].to_string());
    let by_path = |path: Value| {
        routes
            .iter()
            .find(|item| item["details"]["path"] == path)
            .unwrap()["model"]
            .clone()
    };
    assert_eq!(
        (by_path(json!("B")), by_path(Value::Null)),
        (json!(true), Value::Null)
    );
    let marked: Vec<_> = threads
        .iter()
        .filter(|item| item["model"] == true)
        .map(|item| &item["details"])
        .collect();
    assert_eq!(
        (
            marked.len(),
            &marked[0]["disposition"],
            &marked[0]["addressed"]
        ),
        (1, &json!("policy-override"), &json!(false))
    );
    let asked = model.take();
    assert!(asked.len() == 3 && !asked.iter().any(|it| it.has("Outsider")));
    machine.scan(&[]);
    assert!(model.take().is_empty());
    terminal::Terminal::open(&machine, &[])
        .shows("127.0.0.1")
        .keys("q")
        .ends_restored();
}

#[test]
fn a_repository_cannot_set_the_model_and_a_failing_one_leaves_the_rules_answers() {
    let mut machine = undecided();
    let by_rules = actions(&machine.scan(&[]));
    let _model = Model::serve(&mut machine, |_| Says::Status(400));
    assert_eq!(
        actions(
            &machine
                .ask(&["scan"])
                .exits(0)
                .says("the rules' answers stand")
                .json()
        ),
        by_rules
    );
    machine.commit(".tidewatch.toml", "judge.command = [\"sh\"]", 1);
    machine
        .run(&["scan"])
        .exits(2)
        .says("a repository cannot set judge.command");
}

/// `tests/model/run` starts the model. So small a one shows that the wiring works, and nothing
/// about quality.
#[test]
#[ignore = "needs a real model"]
fn real_model_reviews_sweeps_and_judges_threads() {
    let Ok(url) = std::env::var("TIDEWATCH_REAL_MODEL_URL") else {
        panic!("run it through tests/model/run")
    };
    let cases = [
        (
            crate::reviews::clean(),
            ["review", "7"],
            "model (correctness)",
        ),
        (
            crate::planning::planning(&["Add a rollback step to plan.md."], &[]),
            ["sweep", "7"],
            "\"model\": true",
        ),
        (undecided(), ["scan", "--scope=threads"], "\"model\": true"),
    ];
    for (mut machine, command, expected) in cases {
        machine
            .set("TIDEWATCH_MODEL_URL", &url)
            .set("TIDEWATCH_JUDGE_TOOLS", "false")
            .set("TIDEWATCH_JUDGE_CONCURRENCY", "1");
        machine
            .set("TIDEWATCH_JUDGE_PROMPT_BYTES", "9000")
            .set("TIDEWATCH_JUDGE_TIMEOUT_S", "600");
        let ran = machine
            .ask(&command)
            .exits(0)
            .says("model call")
            .says(expected);
        println!(
            "{command:?}\n{}{}",
            ran.err,
            machine.run(&command).exits(0).out
        );
        assert_eq!(machine.server().writes(), 0);
    }
}

#[test]
fn a_reasoning_model_behind_a_proxy_is_asked_again_its_way_and_then_always() {
    let mut machine = undecided();
    machine.set("TIDEWATCH_JUDGE_CONCURRENCY", "1");
    let model = Model::serve(&mut machine, |asked| {
        if asked.body["max_tokens"].is_null() && asked.body["temperature"].is_null() {
            assert!(asked.body["max_completion_tokens"].is_u64());
            Says::Json(json!({ "uncertain": "comes and goes", "files": 1, "lines": 3 }))
        } else {
            Says::BadRequest(
                "Unsupported parameter: 'max_tokens' is not supported with this model.",
            )
        }
    });
    assert_eq!(of_kind(&machine.scan(&[]), "route")[0]["model"], true);
    let asked = model.take();
    let mut refused: Vec<_> = asked
        .iter()
        .filter(|it| it.body["max_tokens"].is_u64())
        .map(|it| it.body["model"].to_string())
        .collect();
    let refusals = refused.len();
    refused.dedup();
    assert!(refusals == refused.len() && asked.len() > 2 * refusals);
}
