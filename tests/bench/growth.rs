//! Time and memory as one input grows.

use serde_json::json;

use super::measure::cost;
use crate::support::*;

const SIZES: [usize; 2] = [300, 3_000];

fn with_local_records() -> Machine {
    let machine = Machine::checkout();
    machine.commit(".tidewatch.toml", "records.backend = \"local-files\"", 250);
    machine
}

fn record(body: &str) -> String {
    format!("---\ntype: task\n---\n\n# Work\n\n{body}\n")
}

fn absorbing(items: usize) {
    let machine = with_local_records();
    for name in ["1-target", "2-source"] {
        let list: String = (0..items)
            .map(|item| format!("- Item {item} of {name}\n"))
            .collect();
        machine.commit(
            &format!("specs/{name}.md"),
            record(&format!("## Deliverables\n\n{list}")),
            1,
        );
    }
    let absorb = [(
        "2-source.md:backlog",
        json!({ "type": "absorb", "into": 1 }),
    )];
    let plan = machine.plan(machine.scan(&["--now", NOW]), &absorb);
    println!(
        "growth: absorbing {items} list items: {:.2} s",
        cost(&machine, &["apply", &plan]).0
    );
}

fn undoing(records: usize) {
    let machine = with_local_records();
    for id in 1..=records {
        machine.write(&format!("specs/{id}-work.md"), record("Old."));
    }
    machine.git("add specs");
    machine.git("commit --quiet --message=Records");
    let (deleting, _) = cost(&machine, &["apply", "--approve", "all", "--now", NOW]);
    let (undoing, _) = cost(&machine, &["undo"]);
    println!("growth: {records} records: deleted in {deleting:.2} s, restored in {undoing:.2} s");
}

fn large_files() {
    let pull = json!({ "number": 1, "title": "Change", "created_at": NOW });
    let machine = Machine::empty().serving(json!({ "issues": [], "pulls": [pull] }));
    let place = json!({ "artifactLocation": { "uri": "src/a.rs" }, "region": { "startLine": 1 } });
    let result = json!({ "ruleId": "R1", "message": { "text": "Unused" },
        "locations": [{ "physicalLocation": place }] });
    let results = vec![result.to_string(); (105 << 20) / result.to_string().len()].join(",");
    machine.write(
        "a.sarif",
        format!(r#"{{"version":"2.1.0","runs":[{{"results":[{results}]}}]}}"#),
    );
    let (seconds, megabytes) = cost(&machine, &["review", "1", "--sarif", "a.sarif"]);
    println!("growth: a SARIF file of 105 MiB: {seconds:.1} s, {megabytes:.0} MB");

    let item = |number: usize| {
        let subject =
            json!({ "type": "issue", "number": number, "repo": "acme/widget", "title": "" });
        json!({ "id": number.to_string(), "subject": subject, "action": { "type": "keep" },
            "basis": "a=b" })
        .to_string()
    };
    let items: Vec<String> = (0..(30 << 20) / item(100_000).len()).map(item).collect();
    machine.write(
        "plan.json",
        format!(r#"{{"version":1,"items":[{}]}}"#, items.join(",")),
    );
    let (seconds, megabytes) = cost(&machine, &["apply", "plan.json"]);
    println!("growth: a plan of 30 MiB: {seconds:.1} s, {megabytes:.0} MB");
}

pub fn all() {
    SIZES.into_iter().for_each(absorbing);
    SIZES.into_iter().for_each(undoing);
    large_files();
}
