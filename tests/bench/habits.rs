//! What is learned from a repository's history: how right it is, and what it costs.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::measure::cost;
use crate::support::*;

const PROJECTS: [&str; 5] = ["bitcoin", "opencv", "react", "tensorflow", "vscode"];

pub fn types() {
    let mut scores = Vec::new();
    let mut levels = BTreeMap::<String, (usize, usize)>::new();
    for project in PROJECTS {
        let answers: Value =
            serde_json::from_str(&data(&format!("types-{project}.answers.json"))).unwrap();
        let plan = Machine::on_world(&format!("types-{project}"))
            .0
            .scan(&["--scope", "issues"]);
        let mut pairs = Vec::new();
        for item in list(&plan["items"])
            .iter()
            .filter(|item| item["kind"] == "type")
        {
            let guess = &item["details"]["label"];
            let truth = &answers[item["subject"]["number"].to_string()];
            let level = if item["action"]["type"] == "keep" {
                "abstained"
            } else {
                item["confidence"].as_str().unwrap()
            };
            let (right, made) = levels.entry(level.to_owned()).or_default();
            *right += usize::from(guess == truth);
            *made += 1;
            pairs.push((guess, truth));
        }
        assert_eq!(pairs.len(), answers.as_object().unwrap().len());
        let f1 = |label: &str| {
            let count = |test: &dyn Fn(bool, bool) -> bool| {
                pairs
                    .iter()
                    .filter(|(guess, truth)| test(*guess == label, *truth == label))
                    .count() as f64
            };
            2.0 * count(&|guess, truth| guess && truth)
                / (count(&|guess, _| guess) + count(&|_, truth| truth))
        };
        scores.push(["bug", "feature", "question"].map(f1).iter().sum::<f64>() / 3.0);
    }
    println!(
        "types: macro-F1 {:.3}; by project {:.3?}",
        scores.iter().sum::<f64>() / scores.len() as f64,
        PROJECTS.iter().zip(&scores).collect::<Vec<_>>()
    );
    let all: usize = levels.values().map(|(_, made)| made).sum();
    for (level, (right, made)) in levels {
        println!(
            "types: {level}: {right} of {made} right ({:.1}%), covering {:.1}%",
            100.0 * right as f64 / made as f64,
            100.0 * made as f64 / all as f64
        );
    }
}

pub fn duplicates() {
    let answers: BTreeMap<String, Vec<u64>> =
        serde_json::from_str(&data("duplicates.answers.json")).unwrap();
    let machine = Machine::on_world("duplicates").0;
    let similar = machine.ask(&["similar"]).exits(0).json();
    let is_twin = |number: &str, other: &Value| {
        answers
            .get(number)
            .is_some_and(|twins| twins.contains(&other.as_u64().unwrap()))
    };
    for first in [1, 5] {
        let found = answers
            .keys()
            .filter(|number| {
                list(&similar[number])
                    .iter()
                    .take(first)
                    .any(|other| is_twin(number, &other["number"]))
            })
            .count();
        println!(
            "duplicates: recall@{first} {:.3} ({found} of {})",
            found as f64 / answers.len() as f64,
            answers.len()
        );
    }
    let plan = machine.scan(&["--scope", "issues"]);
    let closes: Vec<_> = list(&plan["items"])
        .iter()
        .filter(|item| item["action"]["reason"] == "duplicate")
        .collect();
    let right = closes
        .iter()
        .filter(|item| {
            is_twin(
                &item["subject"]["number"].to_string(),
                &item["action"]["of"],
            )
        })
        .count();
    println!(
        "duplicates: {} closes pre-filled, {right} of them linked by the triagers",
        closes.len()
    );
    let leads = list(&plan["items"])
        .iter()
        .filter(|item| item["kind"] == "maybe-duplicate");
    let leads = Vec::from_iter(leads);
    let is_right = |item: &&&Value| {
        is_twin(
            &item["subject"]["number"].to_string(),
            &item["details"]["of"],
        )
    };
    let shown = Vec::from_iter(
        leads
            .iter()
            .copied()
            .filter(|item| item["details"]["held_back"] != true),
    );
    for (which, leads) in [("in all", leads), ("of the first sitting", shown)] {
        println!(
            "duplicates: {} of {} leads {which} were linked by the triagers",
            leads.iter().filter(is_right).count(),
            leads.len()
        );
    }
}

/// As many open as closed issues. Each joins halves of two real ones, with a word of its own.
fn tracker(open: usize) -> Value {
    let of_project = |project: &str| {
        let world: Value =
            serde_json::from_str(&data(&format!("types-{project}.world.json.gz"))).unwrap();
        list(&world["issues"])
            .iter()
            .filter(|issue| issue["state"] == "closed")
            .map(|issue| (issue.clone(), format!("area/{project}")))
            .collect()
    };
    let (real, mut lot): ([Vec<(Value, String)>; 5], _) =
        (PROJECTS.map(of_project), fastrand::Rng::with_seed(1));
    let issue = |number: usize| {
        let [(first, area), (second, _)] = [0; 2].map(|_| &real[number % 5][lot.usize(..200)]);
        let half = |issue: &Value, skipped: usize| {
            let lines: Vec<&str> = issue["body"].as_str().unwrap_or_default().lines().collect();
            lines
                .iter()
                .skip(skipped * lines.len() / 2)
                .take(lines.len().div_ceil(2))
                .copied()
                .collect::<Vec<_>>()
                .join("\n")
        };
        let is_open = number > open;
        json!({
            "number": number, "title": format!("{} c{number}", first["title"].as_str().unwrap()),
            "author": first["author"],
            "body": format!("{}\n{}", half(first, 0), half(second, 1)),
            "state": if is_open { "open" } else { "closed" },
            "labels": if is_open { json!([]) } else { json!([first["labels"][0], area]) },
            "created_at": jiff::Timestamp::from_second(1_700_000_000 + 60 * number as i64).unwrap(),
        })
    };
    let labels = ["bug", "feature", "question"]
        .map(str::to_owned)
        .into_iter()
        .chain(PROJECTS.map(|project| format!("area/{project}")));
    json!({ "issues": (1..=2 * open).map(issue).collect::<Value>(),
        "labels": labels.map(|name| json!({ "name": name })).collect::<Value>() })
}

pub fn learning() {
    let first_time = |open: usize| {
        let mut machine = Machine::empty().serving_with_sandbox(tracker(open));
        machine.set("TIDEWATCH_ISSUES_HISTORY", &open.to_string());
        cost(&machine, &["sync"]);
        // Everything but the issues themselves goes, so that the next scan learns for the first
        // time.
        let cache = std::fs::read_dir(
            machine
                .home
                .path()
                .join("cache/tidewatch/github.com/acme/widget"),
        )
        .unwrap()
        .map(|entry| entry.unwrap().path());
        let cache = rusqlite::Connection::open(
            cache
                .into_iter()
                .find(|path| path.extension().is_some_and(|kind| kind == "sqlite"))
                .unwrap(),
        )
        .unwrap();
        assert_eq!(
            cache
                .execute(
                    "DELETE FROM facts WHERE name IN ('Memory', 'Learned', 'LearnedFrom')",
                    []
                )
                .unwrap(),
            3
        );
        drop(cache);
        let scan = ["scan", "--scope", "issues", "--format", "json"];
        let (first, megabytes) = cost(&machine, &scan);
        (open..open + 5).for_each(|number| {
            machine
                .server()
                .edit(json!({ "number": number + 1, "set": { "body": "It crashes." } }))
        });
        let changed = cost(&machine, &scan).0;
        let again = cost(&machine, &[&scan[..], &["--offline"]].concat()).0;
        println!(
            "learning: {open} open and {open} closed: first scan {first:.2} s and {megabytes:.0} \
             MB; with five issues edited {changed:.2} s; unchanged {again:.2} s"
        );
        first
    };
    let times = [1_000, 10_000, 100_000].map(first_time);
    println!(
        "learning: each tenfold takes {:.1} and {:.1} times as long",
        times[1] / times[0],
        times[2] / times[1]
    );
}

/// What `backtest` says of each real repository.
pub fn history() {
    for name in ["secp256k1", "bips"] {
        let (machine, world) = Machine::on_world(name);
        let ran = machine.run(&["backtest", "--now", world["as_of"].as_str().unwrap()]);
        println!("history: {}", ran.exits(0).out);
        let plan = machine.scan(&[
            "--scope",
            "pulls",
            "--now",
            world["as_of"].as_str().unwrap(),
        ]);
        let pulls = |is_counted: fn(&&Value) -> bool| {
            let items = list(&plan["items"]).iter().filter(is_counted);
            std::collections::BTreeSet::from_iter(
                items.map(|item| item["subject"]["number"].as_u64()),
            )
            .len()
        };
        println!(
            "history: of {} open pull requests, {} have a next step pre-filled, and {} that or a \
             label",
            pulls(|item| item["kind"] == "status"),
            pulls(|item| item["kind"] == "status" && item["action"]["type"] != "keep"),
            pulls(|item| item["action"]["type"] != "keep"),
        );
    }
}
