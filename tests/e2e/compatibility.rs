//! What users stored with a release still works. Files in `tests/fixtures` are added to, and never changed.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::*;

fn fixture(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/0.1")
        .join(name)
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
    plan["items"][0]["action"] = json!({ "type": "close" });
    assert!(!schema.is_valid(&plan));
}

#[test]
fn every_setting_keeps_its_value_and_fits_the_schema() {
    let machine = Machine::checkout();
    let file = fixture("config.toml");
    let mut written = json!(
        std::fs::read_to_string(&file)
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
    let world =
        serde_json::from_slice(&std::fs::read(fixture("world-after-plan.json")).unwrap()).unwrap();
    let machine = Machine::empty().serving(world);
    let folder = machine
        .home
        .path()
        .join("data/tidewatch/github.com/acme/widget");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::copy(
        fixture("store-after-plan.sqlite"),
        folder.join("store.sqlite"),
    )
    .unwrap();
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
fn the_manual_page_has_every_command() {
    Machine::empty()
        .run(&["man"])
        .exits(0)
        .says(".TH tidewatch 1")
        .says(".SS \"tidewatch routine create\"")
        .says("\\-\\-systemd");
}
