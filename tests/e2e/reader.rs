//! `scan --read`: what a model is shown, and what becomes of its answers.

use serde_json::{Value, json};

use crate::support::model::{Model, Says, reading};
use crate::support::*;

const NOW_FLAG: &str = "--now=2026-03-02T09:00:00Z";

fn read(machine: &Machine) -> Value {
    machine.scan(&[NOW_FLAG, "--read", "--filter", "is:issue,pr"])
}

fn status(plan: &Value, number: u64) -> &Value {
    item(plan, &format!("#{number}:status"))
}

fn grounds(source: &str, quote: &str) -> Value {
    json!({ "grounds": [{ "source": source, "quote": quote }] })
}

#[test]
fn a_reading_fills_an_empty_row_once_and_only_on_request_and_never_for_a_batch() {
    let machine = Machine::checkout();
    machine.commit(
        "CONTRIBUTING.md",
        "Features go to https://forum.example/ideas.\n",
        200,
    );
    machine.commit(
        ".tidewatch.toml",
        "triage.guidance = \"We are brief.\"",
        200,
    );
    let mut machine = machine.serving(json!({ "issues": [
        ticket_of(1, "Absturz", &[said("ana", "Es stürzt ab.", 9),
            said("ana", "Es stürzt nicht mehr ab, danke!", 2)]),
        ticket_of(2, "Add a theme", &[said("li", "A dark one.", 3)]),
        ticket_of(3, "Slow", &[said("li", "It is slow.", 3)]),
    ] }));
    let model = Model::serve(&mut machine, |asked| match asked.subject().unwrap() {
        1 => reading(
            "close-as-fixed",
            "Danke, @ana. Dann schließe ich das.",
            grounds("C1", "stürzt nicht mehr ab"),
        ),
        2 => reading(
            "close-as-out-of-scope",
            "Please use https://forum.example/ideas.",
            grounds("CONTRIBUTING.md", "Features go to"),
        ),
        _ => reading(
            "close-as-fixed",
            "Closing.",
            grounds("C0", "It is fast now"),
        ),
    });
    let by_rules = machine.scan(&[NOW_FLAG]);
    assert!(model.take().is_empty());

    let plan = read(&machine);
    let asked = model.take();
    assert_eq!(asked.len(), 3);
    assert!(
        asked
            .iter()
            .all(|it| it.has("We are brief.") && it.has("not a maintainer, reporter"))
    );
    let closed = status(&plan, 1);
    assert_eq!(
        closed["action"]["comment"],
        "Danke, @ana. Dann schließe ich das."
    );
    assert_eq!(
        closed["evidence"][0]["text"],
        "ana: \"stürzt nicht mehr ab\""
    );
    assert_eq!(
        [
            &closed["source"],
            &closed["batch"],
            &closed["details"]["summary"]
        ],
        [&json!("model"), &json!(false), &json!("So it stands.")]
    );
    assert_eq!(
        status(&plan, 2)["action"]["comment"],
        "Please use https://forum.example/ideas."
    );
    assert_eq!(status(&plan, 3), status(&by_rules, 3));
    assert!(
        plan["warnings"]
            .to_string()
            .contains("cites what is not there")
    );

    machine
        .run(&["scan", "--read", "--now=2026-03-09T09:00:00Z"])
        .exits(0);
    machine
        .run(&["apply", "--approve", "all", NOW_FLAG])
        .exits(0);
    machine.run(&["auto", "--dry-run", NOW_FLAG]).exits(0);
    assert_eq!((model.take().len(), machine.server().writes()), (0, 0));

    let plan = machine.plan(
        plan,
        &[
            ("#1:status", Value::Null),
            ("#2:status", json!({ "type": "close", "comment": "No." })),
        ],
    );
    machine.run(&["apply", &plan]).exits(0);
    machine.run(&["undo"]).exits(0);
    let counts = json!({ "approved": 1, "edited": 1, "skipped": 0, "undone": 2 });
    assert_eq!(machine.ask(&["runs"]).json()["sources"]["model"], counts);
}

#[test]
fn facts_win_and_a_dispute_pre_fills_nothing() {
    let mut fix = ticket_of(9, "Fix it", &[said("li", "Fixes #2", 2)]);
    fix["head"] = "fix".into();
    let mut machine = Machine::checkout().serving(json!({ "pulls": [fix], "issues": [
        ticket_of(1, "Crash", &[said("ana", "It crashes.", 9),
            said("ana", "This can be closed.", 2)]),
        ticket_of(2, "Hang", &[said("ana", "It hangs.", 9)]),
        ticket_of(3, "Two things", &[said("ana", "Do A and B.", 9)]),
        ticket_of(4, "Perhaps", &[said("ana", "Hm.", 9)]),
    ] }));
    let _model = Model::serve(&mut machine, |asked| match asked.subject().unwrap() {
        1 => reading("reply", "Was it the VPN?", Value::Null),
        2 => reading("close-as-obsolete", "Gone.", Value::Null),
        3 => reading("close-as-fixed", "Done.", json!({ "remains": "B" })),
        4 => reading(
            "close-as-too-vague",
            "Unclear.",
            json!({ "confidence": "low" }),
        ),
        _ => reading("merge", "", Value::Null),
    });
    assert_eq!(
        status(&machine.scan(&[NOW_FLAG]), 1)["action"]["type"],
        "close"
    );
    let plan = read(&machine);
    for number in 1..=4 {
        assert_eq!(status(&plan, number)["action"]["type"], "keep", "#{number}");
    }
    assert_eq!(status(&plan, 1)["note"], "rules and model differ");
    assert_eq!(status(&plan, 9)["source"], "rules");
    assert!(
        plan["warnings"]
            .to_string()
            .contains("not one that it may give")
    );
}

#[test]
fn already_done_is_checked_against_the_default_branch_and_names_the_release() {
    let machine = Machine::checkout();
    let early = machine.commit("src/limit.rs", "// bandwidth\n", 200);
    let commit = machine.commit("src/limit.rs", "pub fn limit_bandwidth() {}\n", 50);
    machine.git("tag v1.2.0");
    machine.commit(".env", "limit_bandwidth=hunter2\n", 40);
    machine.git("checkout -qb side");
    let unmerged = machine.commit("src/limit.rs", "limit_bandwidth on a side branch\n", 30);
    let wish = |number| {
        ticket_of(
            number,
            "Limit the bandwidth",
            &[said(
                &format!("user{number}"),
                &format!("Wish {number}"),
                100,
            )],
        )
    };
    let mut machine = machine.serving(json!({ "issues": [wish(1)] }));
    let cited = std::sync::Arc::new(std::sync::Mutex::new(String::new()));
    let source = cited.clone();
    let model = Model::serve(&mut machine, move |asked| {
        match asked.has("What was found") {
            false => reading(
                "cannot-tell",
                "",
                json!({ "look_up": { "words": ["limit_bandwidth"], "paths": ["limit.rs"] } }),
            ),
            true => {
                let grounds =
                    json!([{ "source": *source.lock().unwrap() }, { "source": "src/limit.rs:1" }]);
                reading(
                    "close-as-fixed",
                    "This is there now.",
                    json!({ "grounds": grounds }),
                )
            }
        }
    });
    let mut draft_citing = |sha: &str| {
        *cited.lock().unwrap() = sha.to_owned();
        let cache = machine.home.path().join(sha).display().to_string();
        machine.set("XDG_CACHE_HOME", &cache);
        status(&read(&machine), 1)["action"]["comment"].clone()
    };
    assert_eq!(
        draft_citing(&commit),
        format!("This is there now.\n\n{} (v1.2.0)", &commit[..7])
    );
    assert_eq!(
        [draft_citing(&early), draft_citing(&unmerged)],
        [Value::Null, Value::Null]
    );
    let asked = model.take();
    assert!(
        asked.len() == 6
            && !asked
                .iter()
                .any(|it| it.has("hunter2") || it.has("side branch"))
    );
}

#[test]
fn a_server_that_takes_no_schema_or_so_large_a_limit_is_asked_again_its_way() {
    let world = json!({ "issues": [ticket_of(1, "Crash", &[said("ana", "It crashes.", 2)])] });
    let mut machine = Machine::empty().serving(world);
    let _model = Model::serve(&mut machine, |asked| match () {
        () if asked.body["response_format"]["type"] != "json_object" => {
            Says::BadRequest("This response_format type is unavailable now")
        }
        () if asked.has("max_tokens") || asked.has("max_completion_tokens") => {
            Says::BadRequest("Invalid max_tokens value")
        }
        () if asked.has("close-as-fixed\\\"") => reading("reply", "Which version?", Value::Null),
        () => Says::Text("{}"),
    });
    assert_eq!(
        status(&read(&machine), 1)["action"]["body"],
        "Which version?"
    );
}

#[test]
fn the_backtest_sweeps_a_past_backlog_without_showing_what_came_later() {
    let mut swept = ticket_of(
        1,
        "How?",
        &[
            said("ana", "How do I?", 1500),
            said("mira", "Later words", 900),
        ],
    );
    swept["state"] = "closed".into();
    swept["closed_at"] = swept["comments"][0]["created_at"].clone();
    let alive = ticket_of(
        2,
        "Crash",
        &[
            said("li", "It crashes.", 1500),
            said("kim", "Later words", 500),
        ],
    );
    let mut machine = Machine::empty().serving(json!({ "issues": [swept, alive] }));
    let model = Model::serve(&mut machine, |asked| match asked.subject() {
        Some(1) => reading("close-as-answered", "Answered.", Value::Null),
        _ => reading("nothing-to-do", "", Value::Null),
    });
    let result = machine
        .ask(&["backtest", "--model", "--day=2023-01-01"])
        .exits(0)
        .json();
    let sweep = &result["model"]["sweep"];
    let shares = [
        &sweep["swept"]["rules"],
        &sweep["swept"]["model"],
        &sweep["alive"]["model"],
    ];
    assert_eq!(
        shares.map(|it| it["share"].as_f64()),
        [Some(0.0), Some(1.0), Some(0.0)]
    );
    assert!(
        !model
            .take()
            .iter()
            .any(|it| it.subject().is_some() && it.has("Later words"))
    );
}
