//! What users stored with a release still works. Files in `tests/fixtures` are added to, and never
//! changed.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::*;

fn fixture_of(version: &str, name: &str) -> PathBuf {
    PathBuf::from_iter([env!("CARGO_MANIFEST_DIR"), "tests/fixtures", version, name])
}

fn fixture(name: &str) -> PathBuf {
    fixture_of("0.1", name)
}

fn read_json(version: &str, name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(fixture_of(version, name)).unwrap()).unwrap()
}

/// With the store and the world as that version's plan left them.
fn after_plan_of(version: &str) -> Machine {
    with_store(version, "world-after-plan.json", "store-after-plan.sqlite")
}

fn with_store(version: &str, world: &str, store: &str) -> Machine {
    let machine = Machine::empty().serving(read_json(version, world));
    let folder = machine
        .home
        .path()
        .join("data/tidewatch/github.com/acme/widget");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::copy(fixture_of(version, store), folder.join("store.sqlite")).unwrap();
    machine
}

fn schema(machine: &Machine, of: &str) -> jsonschema::Validator {
    jsonschema::validator_for(&machine.run(&["schema", of]).exits(0).json()).unwrap()
}

#[test]
fn a_plan_is_applied_and_fits_the_schema() {
    let machine = Machine::empty().serving(json!({ "issues": many_issues(6) }));
    machine
        .run(&["apply", fixture("plan.json").to_str().unwrap()])
        .exits(0)
        .says("5 verified");
    let mut plan: Value =
        serde_json::from_slice(&std::fs::read(fixture("plan.json")).unwrap()).unwrap();
    let schema = schema(&machine, "plan");
    schema.validate(&plan).unwrap();
    schema.validate(&Machine::demo().scan(&[])).unwrap();
    plan["items"][0]["action"] = json!({ "type": "comment" });
    assert!(!schema.is_valid(&plan));
}

#[test]
fn every_setting_keeps_its_value_and_fits_the_schema() {
    for version in ["0.1", "0.2"] {
        check_settings(&fixture_of(version, "config.toml"));
    }
}

fn check_settings(file: &std::path::Path) {
    let machine = Machine::checkout();
    let mut written = json!(
        std::fs::read_to_string(file)
            .unwrap()
            .parse::<toml::Table>()
            .unwrap()
    );
    let read = machine
        .ask(&["config", "--config", file.to_str().unwrap()])
        .exits(0)
        .json();
    for (section, keys) in written.as_object().unwrap() {
        for (key, value) in keys
            .as_object()
            .unwrap()
            .iter()
            .filter(|(key, _)| *key != "webhook")
        {
            assert_eq!(
                &read["settings"][format!("{section}.{key}")]["value"],
                value,
                "{section}.{key}"
            );
        }
    }
    let schema = schema(&machine, "settings");
    schema.validate(&written).unwrap();
    written["tidy"]["exempt_label"] = json!([]);
    assert!(!schema.is_valid(&written));
}

#[test]
fn a_store_gives_its_decisions_and_its_run_can_be_undone() {
    let machine = after_plan_of("0.1");
    machine.run(&["verify", "1"]).exits(0).says("5 verified");
    machine
        .run(&["apply"])
        .exits(0)
        .says("#6 (route D quick-fix) verified");
    machine.run(&["undo", "1"]).exits(0).says("5 verified");
    let is_as_new = |number| {
        machine.server().ticket(number)["state"] != "closed"
            && machine.server().ticket(number)["comments"] == json!([])
    };
    assert!((1..=5).all(is_as_new));
}

#[test]
fn a_plan_with_actions_that_add_up_is_applied_and_fits_the_schema() {
    let machine = Machine::empty().serving(read_json("0.2", "world.json"));
    let plan = fixture_of("0.2", "plan.json");
    machine
        .run(&["apply", plan.to_str().unwrap()])
        .exits(0)
        .says("2 verified");
    schema(&machine, "plan")
        .validate(&read_json("0.2", "plan.json"))
        .unwrap();
    assert_eq!(machine.server().ticket(1)["title"], "Renamed");
}

#[test]
fn a_store_with_actions_that_add_up_gives_its_decisions_and_its_run_can_be_undone() {
    let machine = after_plan_of("0.2");
    machine.run(&["verify", "1"]).exits(0).says("2 verified");
    machine.run(&["apply"]).exits(0).says("1 verified");
    let server = machine.server();
    assert!(
        server.ticket(2)["comments"][0]["body"]
            .to_string()
            .contains("Kept for later.")
    );
    machine.run(&["undo", "1"]).exits(0).says("2 verified");
    assert_eq!(server.ticket(1)["title"], "Issue 1");
    assert_eq!(server.ticket(9)["draft"], false);
}

#[test]
fn the_manual_page_has_every_command() {
    Machine::empty()
        .run(&["man"])
        .exits(0)
        .says(".TH tidewatch 1")
        .says(".SS \"tidewatch routine create\"")
        .says("\\-\\-systemd");
}

/// In that version's console, #1, #3, #5 and #8 were approved, and #2 and #7 skipped. A run nudged
/// #6, and `auto` left a digest.
fn after_sitting_of(version: &str) -> Machine {
    let mut machine = with_store(
        version,
        "world-after-a-sitting.json",
        "store-of-a-sitting.sqlite",
    );
    machine.set("TIDEWATCH_TIDY_CLOSE_STALE", "true");
    machine
}

#[test]
fn decisions_on_former_items_are_found_on_the_status() {
    for version in ["0.1", "0.2"] {
        let machine = after_sitting_of(version);
        let decisions = || {
            let plan = machine.scan(&["--now", NOW]);
            let of = |number: u64| {
                let id = format!("acme/widget#{number}:status");
                let item = list(&plan["items"])
                    .iter()
                    .find(|it| it["id"] == id)
                    .unwrap();
                format!("{} {}", item["decision"], item["action"]["type"]).replace('"', "")
            };
            [1, 2, 3, 5, 7, 8, 6].map(of)
        };
        let stored = [
            "approved comment",
            "skipped comment",
            "approved label",
            "approved close",
            "skipped close",
            "approved delete",
        ];
        assert_eq!(decisions()[..6], stored, "{version}");
        machine.run(&["undo", "1", "--now", NOW]).exits(0);
        assert_eq!(decisions()[6], "skipped comment", "{version}");
        machine
            .run(&["apply", "--now", NOW])
            .exits(0)
            .says("4 verified");
    }
}

#[test]
fn a_digest_of_former_items_keeps_its_rows_and_has_no_news() {
    let machine = Machine::empty().serving(read_json("0.2", "world-after-a-sitting.json"));
    let settings = ["--set", "tidy.auto=true", "--set", "tidy.close_stale=true"];
    let run = machine.ask(
        &[
            &["auto", "--scope", "github,backlog", "--now", NOW],
            &settings[..],
        ]
        .concat(),
    );
    assert_eq!(run.exits(0).json()["notification"], Value::Null);
    let digest = machine.server().ticket(9)["body"].to_string();
    let keys = [
        "8:backlog",
        "7:stale-pr",
        "5:silent",
        "3:waiting",
        "2:nudge",
        "1:nudge",
    ];
    assert!(
        keys.iter()
            .all(|key| digest.contains(&format!("key: {key} "))),
        "{digest}"
    );
}

#[test]
fn a_draft_on_a_former_item_opens_in_the_editor() {
    let machine = after_sitting_of("0.2");
    terminal::Terminal::open(&machine, &["--now", NOW])
        .shows("synced just now")
        .keys("/#4\re")
        .shows("My own words.");
}
