//! The reader's figures on data that people have labelled. `TIDEWATCH_JUDGE_COMMAND` names the
//! model.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::*;

const KINDS_SAMPLE: usize = 200;

fn rows_of(name: &str) -> Vec<Value> {
    data(name)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The details of each thread after a reading, by its pull request.
fn read(mut machine: Machine) -> Option<BTreeMap<u64, Value>> {
    let Ok(command) = std::env::var("TIDEWATCH_JUDGE_COMMAND") else {
        println!("reading: not run; set TIDEWATCH_JUDGE_COMMAND");
        return None;
    };
    machine.set("TIDEWATCH_JUDGE_COMMAND", &command);
    let plan = machine.scan(&[
        "--now",
        NOW,
        "--scope=threads",
        "--read",
        "--filter=is:thread",
    ]);
    let entry = |item: &Value| {
        (
            item["subject"]["number"].as_u64().unwrap(),
            item["details"].clone(),
        )
    };
    let details = BTreeMap::from_iter(list(&plan["items"]).iter().map(entry));
    let unread = details
        .values()
        .filter(|it| it["summary"].is_null())
        .count();
    println!(
        "reading: {unread} of {} threads have no reading",
        details.len()
    );
    Some(details)
}

fn pull_with(number: u64, row: &Value, mut thread: Value) -> Value {
    let mut pull = ticket_of(number, "Change", &[said("author", "", 20)]);
    thread["path"] = row["path"].clone();
    thread["original_line"] = row["line"].clone();
    thread["comments"] = json!([said("mira", row["body"].as_str().unwrap(), 10)]);
    pull["threads"] = json!([thread]);
    pull
}

/// The rows are in the order of a hash, so the first ones are a random sample.
pub fn kinds() {
    let rows = rows_of("review-kinds.jsonl.gz");
    let sample = || rows.iter().take(KINDS_SAMPLE).zip(1..);
    let pulls = Vec::from_iter(
        sample().map(|(row, number)| pull_with(number, row, json!({ "diff_hunk": "" }))),
    );
    let Some(details) = read(Machine::empty().serving(json!({ "pulls": pulls }))) else {
        return;
    };
    let outcomes = Vec::from_iter(sample().map(|(row, number)| {
        (
            details[&number]["type"] == "bug",
            row["group"] == "function",
        )
    }));
    let count = |test: fn(&&(bool, bool)) -> bool| outcomes.iter().filter(test).count() as f64;
    let (called, real, both) = (count(|it| it.0), count(|it| it.1), count(|it| it.0 && it.1));
    println!(
        "reading, kinds: bug precision {both}/{called}, recall {both}/{real}, F1 {:.2}",
        2.0 * both / (called + real)
    );
}

/// The data has a file's diff and not the file. Lines that the diff does not show become
/// placeholders.
fn before_and_after(diff: &str) -> [String; 2] {
    let mut sides: [Vec<String>; 2] = Default::default();
    let lines = diff.lines().skip_while(|it| !it.starts_with("@@"));
    for line in lines.filter(|it| !it.is_empty()) {
        if let Some(header) = line.strip_prefix("@@ -") {
            let start: usize = header.split([',', ' ']).next().unwrap().parse().unwrap();
            for number in sides[0].len() + 1..start {
                sides
                    .iter_mut()
                    .for_each(|it| it.push(format!("(line {number})")));
            }
            continue;
        }
        for (side, other_sign) in sides.iter_mut().zip(['+', '-']) {
            if !line.starts_with(other_sign) {
                side.push(line.chars().skip(1).collect());
            }
        }
    }
    sides.map(|it| it.join("\n") + "\n")
}

pub fn addressed() {
    let mut rows = rows_of("review-addressed.jsonl.gz");
    rows.retain(|it| it["addressed"].as_str().is_some_and(|it| it != "unknown"));
    let machine = Machine::checkout();
    let base = machine.git("rev-parse HEAD");
    let mut pulls = Vec::new();
    for (row, number) in rows.iter().zip(1..) {
        let (path, diff) = (
            row["path"].as_str().unwrap().replace(' ', "_"),
            row["later_diff"].as_str().unwrap(),
        );
        let [before, after] = before_and_after(diff);
        machine.git(&format!("checkout -qb pull{number} main"));
        let first = machine.commit(&path, before, 15);
        let second = if diff == "File_Deleted" {
            machine.git(&format!("rm -q {path}"));
            machine.git_days_ago("commit --message=Update", 5);
            machine.git("rev-parse HEAD")
        } else {
            machine.commit(&path, after, 5)
        };
        let mut pull = pull_with(
            number,
            row,
            json!({ "diff_hunk": row["diff_hunk"], "original_commit": first, "outdated": true }),
        );
        pull["threads"][0]["path"] = path.into();
        let commit = |sha: &str, days| {
            json!({ "sha": sha, "message": "Update", "committed_at": said("", "",
            days)["created_at"] })
        };
        pull["commits"] = json!([commit(&first, 15), commit(&second, 5)]);
        pull["head_sha"] = second.into();
        pull["base_sha"] = base.as_str().into();
        pulls.push(pull);
    }
    machine.git("checkout -q main");
    let Some(details) = read(machine.serving(json!({ "pulls": pulls }))) else {
        return;
    };
    let mut table = BTreeMap::<(&str, &str), usize>::new();
    for (row, number) in rows.iter().zip(1..) {
        let pair = (
            row["addressed"].as_str().unwrap(),
            details[&number]["met"].as_str().unwrap_or("unread"),
        );
        *table.entry(pair).or_default() += 1;
    }
    let is_right = |(label, met): (&str, &str)| {
        if label == "no" {
            met == "no"
        } else {
            ["yes", "partly"].contains(&met)
        }
    };
    let right: usize = table
        .iter()
        .filter(|(pair, _)| is_right(**pair))
        .map(|(_, count)| count)
        .sum();
    println!(
        "reading, addressed: {right} of {} right; label and answer: {table:?}",
        rows.len()
    );
}
