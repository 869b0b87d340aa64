//! Review threads without a model: what they ask for, whether it was addressed, and how fast they
//! open.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::measure::time_to_screen;
use crate::support::*;

fn pull(threads: impl Iterator<Item = (Value, Value)>) -> Value {
    let thread = |(body, path): (Value, Value)| {
        let comments = [
            json!({ "author": { "login": "mira", "association": "MEMBER" }, "body": body,
                "created_at": "2026-02-01T00:00:00Z" }),
        ];
        json!({ "path": path, "line": 1, "diff_hunk": "@@ -0,0 +1 @@\n+one", "comments": comments })
    };
    json!({ "pulls": [{ "number": 1, "title": "Change", "created_at": "2026-01-01T00:00:00Z",
        "threads": threads.map(thread).collect::<Value>() }] })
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
            "kinds, {name} {}: accept-as-is is {:.1}% actionable and covers {:.1}%; bug precision \
             {both}/{called}, recall {both}/{real}, F1 {:.2}",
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
            "addressed, {}: {found} of {changed} changes found in 400 histories; false evidence: \
             {wrong:?}",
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

/// Whether the commit's own diff has one of the last lines of the hunk, at or beside what it
/// changes.
///
/// It goes by git alone, so that it shares nothing with what it checks.
fn touches_place(mirror: &Path, commit: &str, hunk: &str) -> bool {
    let mut git = Command::new("git");
    git.arg("-C")
        .arg(mirror)
        .args(["show", "--format=", "-M", "-U6", commit]);
    let diff = String::from_utf8_lossy(&git.output().unwrap().stdout).into_owned();
    let content = |line: &str| {
        line.get(1..)
            .unwrap_or_default()
            .split_whitespace()
            .collect::<String>()
    };
    let shown: Vec<String> = diff.lines().map(content).collect();
    let last = hunk
        .lines()
        .skip(1)
        .map(content)
        .filter(|line| line.len() > 8)
        .collect::<Vec<_>>();
    last.iter().rev().take(6).any(|line| {
        shown.contains(line)
            || shown
                .iter()
                .any(|other| strsim::sorensen_dice(line, other) > 0.7)
    })
}

/// On the two real repositories with their git history: `TIDEWATCH_MIRRORS` is a folder with a
/// mirror of each.
pub fn evidence() {
    let Some(mirrors) = std::env::var_os("TIDEWATCH_MIRRORS") else {
        return println!("evidence: not run; set TIDEWATCH_MIRRORS");
    };
    for name in ["secp256k1", "bips"] {
        let mirror = Path::new(&mirrors).join(name);
        let file = format!("{name}.world.json.gz");
        let world: Value = serde_json::from_str(&data(&file)).unwrap();
        let mut machine = Machine::empty().connect(Server::start(&data_path(&file), Some(&mirror)));
        machine.set("GH_REPO", world["repo"].as_str().unwrap());
        let plan = machine.scan(&[
            "--scope",
            "threads",
            "--now",
            world["as_of"].as_str().unwrap(),
        ]);
        // The server numbers comments in the world's order, and all threads of an open pull request
        // are unresolved.
        let rows_of = |pull: &Value| {
            let own = list(&plan["items"])
                .iter()
                .filter(|it| it["kind"] == "thread" && it["subject"]["number"] == *pull);
            let mut rows = Vec::from_iter(own);
            rows.sort_by_key(|it| it["subject"]["url"].as_str());
            rows
        };
        let (mut cited, mut by_head, mut elsewhere) = (0, 0, Vec::new());
        for pull in list(&world["pulls"]) {
            for (at, item) in rows_of(&pull["number"]).into_iter().enumerate() {
                let thread = &pull["threads"][at];
                assert_eq!(thread["path"], item["subject"]["path"]);
                match item["details"]["commit"].as_str() {
                    Some(commit)
                        if touches_place(
                            &mirror,
                            commit,
                            thread["diff_hunk"].as_str().unwrap(),
                        ) =>
                    {
                        cited += 1
                    }
                    Some(_) => elsewhere.push(item["subject"]["url"].to_string()),
                    None => by_head += usize::from(item["details"]["addressed"] == true),
                }
            }
        }
        println!(
            "evidence, {name}: {cited} cited commits touch the place; {by_head} threads name only \
             the head; not confirmed: {elsewhere:?}"
        );
        if name != "secp256k1" {
            continue;
        }
        let answers: Value = serde_json::from_str(
            &std::fs::read_to_string(data_path("secp256k1.threads.answers.json")).unwrap(),
        )
        .unwrap();
        for is_addressed in [true, false] {
            // The mirror lacks these heads.
            let is_counted = |it: &&Value| {
                it["addressed"] == is_addressed
                    && ![1566, 1789, 1802, 1918].contains(&it["pull"].as_u64().unwrap())
            };
            let has_evidence = |answer: &Value| {
                let thread = answer["thread"].as_u64().unwrap() as usize;
                rows_of(&answer["pull"])[thread]["details"]["addressed"] == true
            };
            let all: Vec<&Value> = list(&answers).iter().filter(is_counted).collect();
            let with = all.iter().filter(|it| has_evidence(it)).count();
            println!(
                "  labelled addressed={is_addressed}: {with} of {} have evidence",
                all.len()
            );
        }
    }
}
