//! Files that people write are read as they mean them, or the message says why not.

use serde_json::{Value, json};

use crate::local_records::{expect, project, read, record, scan, verdicts};
use crate::support::*;

const WORKFLOW: &str = ".github/workflows/stale.yml";

/// A maintainer's issue on which nothing has happened for 200 days but its labelling, 40 days ago.
fn idle(number: u64, labels: &[&str]) -> Value {
    let dana = json!({ "login": "dana", "association": "NONE" });
    let mira = json!({ "login": "mira", "association": "MEMBER" });
    // No maintainer is nudged, so what waits for an answer is an outsider's.
    let author = if labels.contains(&"needs-info") {
        dana
    } else {
        mira
    };
    let labelling = |label| {
        json!({ "event": "labeled", "label": label, "actor": "mira",
        "created_at": "2026-01-21T00:00:00Z" })
    };
    json!({
        "number": number, "title": format!("Issue {number}"), "author": author,
        "created_at": "2025-08-14T00:00:00Z",
        "labels": labels, "events": labels.iter().map(labelling).collect::<Value>(),
    })
}

/// Each step is given by its inputs, as a YAML flow mapping.
fn with_stale_steps(steps: &[&str], issues: Value) -> Machine {
    let machine = Machine::checkout();
    let steps: String = steps
        .iter()
        .map(|inputs| format!("      - uses: actions/stale@v9\n        with: {{{inputs}}}\n"))
        .collect();
    let top = "on: {schedule: [{cron: '0 0 * * *'}], workflow_dispatch: {inputs: {days: {}}}}\n\
        env: {DAYS: 365, KEEP: security}";
    machine.commit(
        WORKFLOW,
        format!("{top}\njobs:\n  stale:\n    steps:\n{steps}"),
        100,
    );
    machine.commit(".tidewatch.toml", "tidy.close_stale = true", 100);
    let labels = ["security", "needs-info", "Stale"].map(|name| json!({ "name": name }));
    machine.serving(json!({ "issues": issues, "labels": labels }))
}

fn writes(machine: &Machine, more: &[&str]) -> Vec<String> {
    let mut all = actions(&machine.scan(&[&["--now", NOW], more].concat()));
    all.retain(|_, action| action != "keep");
    all.into_iter()
        .map(|(id, action)| format!("{id} {action}"))
        .collect()
}

#[test]
fn a_stale_workflow_s_expressions_are_resolved_or_nothing_is_closed() {
    let issues = || json!([idle(1, &[]), idle(2, &["security"])]);
    let machine = with_stale_steps(
        &["days-before-stale: '${{ inputs.days || env.DAYS }}'"],
        issues(),
    );
    let before_sync = machine.ask(&["config"]).exits(0).json();
    assert_eq!(
        before_sync["settings"]["tidy.issue_stale_days"],
        json!({ "value": 365, "origin": format!("{WORKFLOW}:6") })
    );
    assert_eq!(writes(&machine, &[]), [""; 0]);

    let machine = with_stale_steps(
        &["exempt-issue-labels: '${{ inputs.keep || env.KEEP }}'"],
        issues(),
    );
    assert_eq!(writes(&machine, &[]), ["#1:status delete"]);

    for (inputs, named) in [
        (
            "exempt-issue-labels: '${{ vars.KEEP }}'",
            ":7: exempt-issue-labels",
        ),
        ("debug-only: true", ":6: "),
        ("[", ":7: "),
    ] {
        let machine = with_stale_steps(&[inputs], issues());
        for command in ["config", "scan"] {
            machine
                .run(&[command])
                .exits(0)
                .says(&format!("warning: {WORKFLOW}{named}"));
        }
        assert_eq!(writes(&machine, &[]), [""; 0], "{inputs}");
        assert_eq!(
            writes(&machine, &["--set", "tidy.stale_workflow=false"]).len(),
            2
        );
    }
}

#[test]
fn each_stale_step_keeps_its_own_rule() {
    let steps = [
        "days-before-stale: 365, exempt-issue-labels: needs-info",
        "only-labels: needs-info, days-before-stale: 14",
    ];
    let machine = with_stale_steps(&steps, json!([idle(1, &[]), idle(2, &["needs-info"])]));
    assert_eq!(writes(&machine, &[]), ["#2:status comment"]);
    machine
        .run(&["config"])
        .says("issues with all of the labels needs-info: labelled Stale after 14 days");

    let by_hand = |days: u32| {
        let step = format!("days-before-stale: -1, days-before-close: {days}");
        writes(
            &with_stale_steps(&[&step], json!([idle(1, &[]), idle(2, &["Stale"])])),
            &[],
        )
    };
    assert_eq!(
        (by_hand(30), by_hand(50)),
        (vec!["#2:status close".to_owned()], Vec::new())
    );
}

#[test]
fn an_example_or_a_sentence_in_the_rules_file_sets_nothing() {
    let machine = Machine::checkout();
    machine.write(
        "CLAUDE.md",
        "<!--\nauto-mode: default-on\n-->\n\n    auto-mode: default-on\n\n\
         - Work-types: we use bugs and features\n",
    );
    assert_eq!(
        machine.ask(&["config"]).exits(0).json()["settings"]["tidy.auto"]["value"],
        false
    );
}

#[cfg(unix)]
#[test]
fn a_rules_file_that_is_a_link_counts_on_every_branch() {
    let machine = Machine::checkout();
    machine.write("AGENTS.md", "auto-mode: default-on\n");
    machine.shell("ln -s AGENTS.md CLAUDE.md && git add . && git commit -qm rules");
    machine.git("switch -qc topic");
    assert_eq!(
        machine.ask(&["config"]).exits(0).json()["settings"]["tidy.auto"]["value"],
        true
    );
}

#[test]
fn front_matter_triggers_and_registry_links_are_read_as_their_formats_read_them() {
    let machine = project();
    let nested =
        "type: task\nupstream:\n  closed: true\n  stage: ready\nnote: |\n  closed: true\n  ---";
    machine.write("specs/1-nested.md", record(nested, ""));
    machine.write(
        "specs/2-waits.md",
        record("blocked-by:\n  - 3 # first\n  - \"4\"", ""),
    );
    machine.commit("specs/3-blocker.md", record("type: task", ""), 100);
    machine.write(
        "specs/5-later.md",
        record(
            "stage: parked",
            "**Trigger:** agreed 2026-01-05, revisit after 2029-03-01",
        ),
    );
    let found = verdicts(&scan(&machine, "backlog"));
    assert_eq!(
        [
            &found["1-nested.md:backlog"],
            &found["3-blocker.md:backlog"]
        ],
        ["keep (fresh)", "keep (kept)"]
    );
    assert!(!found["5-later.md:parked"].starts_with("promote"));
    assert_eq!(
        verdicts(&machine.scan(&["--now", "2029-03-01T00:00:00Z"]))["5-later.md:parked"],
        "promote*"
    );

    let defer = [(
        "1-nested.md:backlog",
        json!({ "type": "defer", "trigger": "later" }),
    )];
    machine
        .run(&["apply", &machine.plan(scan(&machine, "backlog"), &defer)])
        .exits(0);
    assert!(
        read(&machine, "specs/1-nested.md")
            .contains(&nested.replace("task\n", "task\nstage: parked\n"))
    );

    machine.commit("docs/b.md", "# B\n", 10);
    machine.commit("docs/old.md", "# Moved\n", 10);
    let table = "## Tier: 3\n\n| Doc | Covers | Auto-detect |\n|---|---|---|\n\
        | [b.md](b.md), [old.md](./old.md#top) | All | |\n| [Readme](../README.md) | Start | |\n";
    machine.commit("docs/REGISTRY.md", table, 10);
    assert_eq!(verdicts(&scan(&machine, "registry")), expect([]));
    machine.shell("git mv docs/old.md docs/new.md; git commit -qm Rename");
    machine
        .run(&[
            "apply",
            &machine.plan(scan(&machine, "registry"), &[("docs/old.md", Value::Null)]),
        ])
        .exits(0);
    assert!(
        read(&machine, "docs/REGISTRY.md").contains("| [b.md](b.md), [new.md](new.md) | All | |")
    );
}

#[test]
fn sarif_is_read_as_its_standard_says() {
    let machine = crate::reviews::clean();
    let at = |uri: &str, base: &str, line: Value| {
        json!([{ "physicalLocation": { "artifactLocation": { "uri": uri,
        "uriBaseId": base }, "region": { "startLine": line } } }])
    };
    let rule = json!({ "id": "R1",
        "messageStrings": { "default": {
            "text": "Sum of {0} may overflow {{u8}}, see [here](1)" } },
            "defaultConfiguration": { "level": "error" } });
    let log = json!({ "version": "2.1.0", "runs": [{
        "tool": { "driver": { "name": "scan", "rules": [rule] } },
        "originalUriBaseIds": { "ROOT": { "uri": "file:///ci/widget/" },
            "SRC": { "uri": "src/", "uriBaseId": "ROOT" } },
        "results": [
            { "ruleIndex": 0, "message": { "id": "default", "arguments": ["all"] },
                "locations": at("sum.rs", "SRC", json!(2.0)) },
            { "message": { "text": "In a copy" }, "locations": at("vendor/src/sum.rs", "ROOT",
                json!(1)) },
            { "message": { "text": "By address" },
                "locations": at("file:///ci/widget/vendor/src/sum.rs", "", json!(1)) },
            { "message": { "text": "Further down" }, "locations": at("src/sum.rs", "%SRCROOT%",
                json!(90)) },
            { "message": { "text": "Nowhere" } },
        ],
    }] });
    machine.write("a.sarif", format!("{log:#}"));
    let ran = machine
        .run(&["review", "7", "--sarif", "a.sarif"])
        .exits(0)
        .says("4 results on no changed line");
    ran.says("src/sum.rs:2")
        .says("Sum of all may overflow {u8}, see here");
    machine.write(
        "a.sarif",
        "{\"runs\": [{\"results\": [\n{\"message\": 5}]}]}",
    );
    machine
        .run(&["review", "7", "--sarif", "a.sarif"])
        .says("a.sarif:2: ")
        .says("1 result could not be read");
}

#[test]
#[ignore = "is slow, so only .ci/run runs it"]
fn large_files_take_a_few_times_their_size() {
    const SIZE: usize = 24 << 20;
    // What the program needs with no input at all.
    const BASE: usize = 300 << 20;
    let machine = crate::reviews::clean();
    let filled = |unit: &str| vec![unit; SIZE / (unit.len() + 1)].join(",");
    machine.write(
        "plan.json",
        format!(
            r#"{{"version": 1, "repos": ["acme/widget"], "items": [], "more": [{}]}}"#,
            filled("[0]")
        ),
    );
    machine
        .run_within(BASE + 8 * SIZE, &["apply", "plan.json"])
        .exits(0);
    machine.write(
        "plan.json",
        format!(
            r#"{{"version": 1, "items": [{{"evidence": [{}]}}]}}"#,
            filled("0")
        ),
    );
    machine
        .run_within(BASE + 8 * SIZE, &["apply", "plan.json"])
        .exits(2)
        .says("the limit for one item");
    let result = format!(
        r#"{{"message": {{"text": "a"}}, "codeFlows": [{}]}}"#,
        ["{\"a\":0}"; 200].join(",")
    );
    machine.write(
        "a.sarif",
        format!(r#"{{"runs": [{{"results": [{}]}}]}}"#, filled(&result)),
    );
    machine
        .run_within(BASE + 8 * SIZE, &["review", "7", "--sarif", "a.sarif"])
        .exits(0)
        .says("on no changed line");
}

#[test]
fn a_secret_in_an_address_and_a_time_out_of_range_are_refused() {
    let machine = Machine::checkout();
    for source in [
        "https://me:SECRET@host/a.git",
        "https://SECRET@host/a.git",
        "ssh://me:SECRET@host/a",
        "https://host/a?token=SECRET",
    ] {
        let ran = machine
            .run(&["routine", "create", "--source", source])
            .exits(2);
        assert!(!(ran.out + &ran.err).contains("SECRET") && !machine.dir.join(".github").exists());
    }
    machine
        .run(&[
            "routine",
            "create",
            "--dry-run",
            "--source",
            "ssh://git@host:22/a.git",
        ])
        .exits(0);
    for now in [
        "--now=-009999-01-03T00:00:00Z",
        "--now=9999-12-30T00:00:00Z",
    ] {
        machine
            .run(&["scan", now])
            .exits(2)
            .says("from 1970 to 9000");
    }
}
