//! What large pull request queues cost to read, and whether their turns are those of mathlib's own
//! labels.

use serde_json::{Value, json};

use crate::support::*;

const TURNS_SAMPLE: usize = 40;

fn requests_of_a_scan(machine: &Machine, now: &str) -> (usize, u64) {
    machine.server().take_log();
    machine.scan(&["--now", now]);
    let log = machine.server().take_log();
    (
        log.len(),
        log.iter().filter_map(|it| it["cost"].as_u64()).sum(),
    )
}

pub fn requests() {
    let checks = Value::from_iter((0..160).map(
        |it| json!({ "name": format!("job {it}"), "workflow": "CI", "conclusion": "success" }),
    ));
    let pull = |number: u64| {
        let mut pull = ticket_of(number, "Change", &[said("ana", "", 9)]);
        pull["checks"] = checks.clone();
        pull["head_sha"] = format!("{number:040}").into();
        pull["fork"] = true.into();
        pull
    };
    let machine =
        Machine::empty().serving(json!({ "pulls": Value::from_iter((1..=100).map(pull)) }));
    let [first, idle] = [(); 2].map(|()| requests_of_a_scan(&machine, NOW));
    println!(
        "pulls, 100 with 160 checks each: requests and points {first:?} at first, {idle:?} when \
         idle"
    );

    let (machine, world) = Machine::on_world("mathlib");
    let [first, idle] =
        [(); 2].map(|()| requests_of_a_scan(&machine, world["as_of"].as_str().unwrap()));
    println!("pulls, mathlib: requests and points {first:?} at first, {idle:?} when idle");
}

/// The labels say whether a pull request waits for a reviewer. So does a row, by its turn or by a
/// hold.
pub fn turns() {
    let (machine, world) = Machine::on_world("mathlib");
    let plan = machine.scan(&["--scope=pulls", "--now", world["as_of"].as_str().unwrap()]);
    let mut open = Vec::from_iter(
        list(&world["pulls"])
            .iter()
            .filter(|it| it["state"] == "open"),
    );
    open.sort_by_key(|it| crc32fast::hash(it["number"].to_string().as_bytes()));
    let mut agreements = Vec::new();
    for pull in open {
        let has = |label: &str| list(&pull["labels"]).contains(&json!(label));
        let by_labels = pull["draft"] == true
            || [
                "awaiting-author",
                "blocked-by-other-PR",
                "merge-conflict",
                "WIP",
                "delegated",
            ]
            .into_iter()
            .any(has);
        let row = item(&plan, &format!("#{}:status", pull["number"]));
        let details = &row["details"];
        let by_row = details["turn"] == "author"
            || details["state"] == "abandoned"
            || row["reason"].to_string().contains("It is on hold");
        if by_labels != by_row && agreements.len() < TURNS_SAMPLE {
            println!(
                "  #{} {}: {}",
                pull["number"], pull["labels"], row["reason"]
            );
        }
        agreements.push(by_labels == by_row);
    }
    let count = |some: &[bool]| some.iter().filter(|it| **it).count();
    println!(
        "pulls, turns: {} of {TURNS_SAMPLE} agree with the labels, and {} of all {}",
        count(&agreements[..TURNS_SAMPLE]),
        count(&agreements),
        agreements.len()
    );
}
