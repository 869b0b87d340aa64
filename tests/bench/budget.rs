//! GraphQL points, as the reference server works them out by GitHub's method.

use serde_json::{Value, json};

use super::speed::grown_and_changed;
use crate::support::*;

const OPEN_PULLS: usize = 800;
const LABEL_WRITES: usize = 60;

/// Of 20,000 open issues every other one is closed, and most pull requests go.
fn to_size(world: &mut Value) {
    let is_open = |ticket: &Value| ticket["state"] != "closed";
    let issues = world["issues"].as_array_mut().unwrap();
    issues.retain(is_open);
    for issue in issues.iter_mut().step_by(2) {
        issue["state"] = "closed".into();
        issue["closed_at"] = issue["updated_at"].clone();
    }
    let mut open = 0;
    world["pulls"].as_array_mut().unwrap().retain(|pull| {
        open += usize::from(is_open(pull));
        !is_open(pull) || open <= OPEN_PULLS
    });
}

/// Since it was last asked.
fn spent(machine: &Machine) -> String {
    let log = machine.server().take_log();
    let queries = log.iter().filter(|call| call["operation"].is_string());
    let points: u64 = queries.filter_map(|call| call["cost"].as_u64()).sum();
    format!("{points} points in {} requests", log.len())
}

pub fn points() {
    let mut machine = grown_and_changed(20_000, Some(to_size));
    let told = machine.run(&["sync"]).exits(0).out;
    println!("budget: first sync, {}: {}", told.trim(), spent(&machine));
    machine.run(&["sync"]).exits(0);
    println!("budget: idle sync: {}", spent(&machine));

    let mut plan = machine.scan(&["--scope", "issues", "--offline"]);
    let mut numbers = std::collections::BTreeSet::new();
    let label = |item: &Value| {
        let action = json!({ "type": "label", "add": ["benchmark"] });
        json!({ "id": item["id"], "subject": item["subject"], "basis": item["basis"],
            "action": action, "decision": "approved" })
    };
    let items = list(&plan["items"]).iter();
    let one_each = items.filter(|item| numbers.insert(item["subject"]["number"].as_u64()));
    plan["items"] = one_each.take(LABEL_WRITES).map(label).collect();
    machine.set("TIDEWATCH_WRITE_INTERVAL_MS", "");
    machine.run(&["apply", &machine.plan(plan, &[])]).exits(0);
    println!(
        "budget: {LABEL_WRITES} label writes, paced: {}",
        spent(&machine)
    );

    machine.set("TIDEWATCH_TIDY_AUTO", "true");
    machine.server().configure(json!({ "token": "actions" }));
    for run in 1..=5 {
        let next_hour =
            json!({ "advance_clock": 3 * 3600, "remaining": { "core": 1000, "graphql": 1000 } });
        machine.server().configure(next_hour);
        let code = machine.run(&["auto", "--scope", "github"]).code;
        println!(
            "budget: auto with 1,000 an hour, run {run}: exit {code}, {}",
            spent(&machine)
        );
    }
}
