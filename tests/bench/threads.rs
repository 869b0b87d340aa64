//! Review threads without a model: what they ask for, whether it was addressed, and how fast they open.

use serde_json::{Value, json};

use super::measure::time_to_screen;
use crate::support::*;

fn pull(threads: impl Iterator<Item = (Value, Value)>) -> Value {
    let thread = |(body, path): (Value, Value)| {
        let comments = [
            json!({ "author": { "login": "mira", "association": "MEMBER" }, "body": body, "created_at": "2026-02-01T00:00:00Z" }),
        ];
        json!({ "path": path, "line": 1, "diff_hunk": "@@ -0,0 +1 @@\n+one", "comments": comments })
    };
    json!({ "pulls": [{ "number": 1, "title": "Change", "created_at": "2026-01-01T00:00:00Z", "threads": threads.map(thread).collect::<Value>() }] })
}

fn labelled() -> Vec<Value> {
    data("review-kinds.jsonl.gz")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

pub fn kinds() {
    let rows = labelled();
    let plan = Machine::empty()
        .serving(pull(
            rows.iter()
                .zip(0..)
                .map(|(row, at)| (row["body"].clone(), at.to_string().into())),
        ))
        .scan(&["--scope", "threads"]);
    let row_of = |item: &Value| {
        &rows[item["subject"]["path"]
            .as_str()
            .unwrap()
            .parse::<usize>()
            .unwrap()]
    };
    // The rules were written with comments of the even changes in view.
    let is_odd = |row: &Value| {
        let mut sum = flate2::Crc::new();
        sum.update(
            row["change"]
                .as_str()
                .map_or_else(|| row["change"].to_string(), str::to_owned)
                .as_bytes(),
        );
        sum.sum() % 2 == 1
    };
    for (name, only_unseen) in [("all", false), ("unseen", true)] {
        let items: Vec<&Value> = list(&plan["items"])
            .iter()
            .filter(|item| !only_unseen || is_odd(row_of(item)))
            .collect();
        let count = |test: &dyn Fn(&Value, &str) -> bool| {
            items
                .iter()
                .filter(|item| test(&item["details"], row_of(item)["group"].as_str().unwrap()))
                .count() as f64
        };
        let accepted = count(&|details, _| details["disposition"] == "accept-as-is");
        let actionable = count(&|details, group| {
            details["disposition"] == "accept-as-is"
                && !["discuss", "false positive"].contains(&group)
        });
        let called = count(&|it, _| it["type"] == "bug");
        let real = count(&|_, group| group == "function");
        let both = count(&|it, group| it["type"] == "bug" && group == "function");
        println!(
            "kinds, {name} {}: accept-as-is is {:.1}% actionable and covers {:.1}%; bug precision {both}/{called}, recall {both}/{real}, F1 {:.2}",
            items.len(),
            100.0 * actionable / accepted,
            100.0 * accepted / items.len() as f64,
            2.0 * both / (called + real)
        );
    }
}

pub fn addressed() {
    for with_checkout in [true, false] {
        let histories::Score {
            changed,
            found,
            wrong,
        } = histories::score(400, 2, with_checkout);
        println!(
            "addressed, {}: {found} of {changed} changes found in 400 histories; false evidence: {wrong:?}",
            if with_checkout {
                "with a checkout"
            } else {
                "by the API"
            }
        );
    }
}

pub fn opening() {
    let machine = Machine::empty().serving(pull(
        labelled()
            .into_iter()
            .take(500)
            .map(|row| (row["body"].clone(), row["path"].clone())),
    ));
    machine.run(&["sync"]).exits(0);
    println!(
        "threads: a pull request with 500 opens in {:.0} ms",
        time_to_screen(&machine, &["--pr", "1"], "1/500")
    );
}
