//! Whether the inbox misses anything, how large a first sitting is, and how quick a search.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::measure::{cost, median};
use super::speed::grown_and_changed;
use crate::support::*;
use std::cmp::Reverse;

const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);

fn tickets(world: &Value) -> impl Iterator<Item = &Value> {
    list(&world["issues"]).iter().chain(list(&world["pulls"]))
}

fn comments(ticket: &Value) -> impl Iterator<Item = &Value> {
    let in_threads = list(&ticket["threads"])
        .iter()
        .flat_map(|it| list(&it["comments"]));
    list(&ticket["comments"]).iter().chain(in_threads)
}

fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

fn is_by_a_person(comment: &Value) -> bool {
    let login = comment["author"]["login"].as_str().unwrap_or_default();
    comment["author"]["bot"] != true
        && !login.to_lowercase().contains("bot")
        && comment["minimized"].is_null()
}

/// The member who wrote the most comments since then.
fn most_active_maintainer(world: &Value, since: Timestamp) -> String {
    let mut counts = BTreeMap::<&str, usize>::new();
    for comment in tickets(world)
        .flat_map(comments)
        .filter(|it| time(&it["created_at"]) > Some(since))
    {
        let author = &comment["author"];
        if ["OWNER", "MEMBER", "COLLABORATOR"]
            .iter()
            .any(|it| author["association"] == *it)
            && is_by_a_person(comment)
        {
            *counts.entry(author["login"].as_str().unwrap()).or_default() += 1;
        }
    }
    counts
        .into_iter()
        .max_by_key(|(_, count)| *count)
        .unwrap()
        .0
        .to_owned()
}

fn serving_as(login: &str, mut world: Value) -> Machine {
    let machine = Machine::empty();
    world["viewer"] = json!({ "login": login, "permission": "ADMIN" });
    let path = machine.home.path().join("world.json");
    std::fs::write(&path, world.to_string()).unwrap();
    let mut machine = machine.connect(Server::start(&path, None));
    machine
        .server()
        .configure(json!({ "remaining": { "core": 50000, "graphql": 50000 } }));
    machine.set("GH_REPO", world["repo"].as_str().unwrap());
    machine
}

fn scan_at(machine: &Machine, now: Timestamp, more: &[&str]) -> Value {
    let now = now.to_string();
    machine
        .run(&[&["scan", "--format", "json", "--now", &now], more].concat())
        .json()
}

fn rewound(name: &str, day: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("world.json");
    let mut command = Command::new("python3");
    command
        .arg(data_path("../tools/rewind.py"))
        .arg(data_path(name))
        .arg(day)
        .arg(&out);
    Ran::of(command.output().unwrap()).exits(0);
    serde_json::from_slice(&std::fs::read(out).unwrap()).unwrap()
}

/// By open ticket: others' comments of that week which the viewer has not spoken after. It is read
/// from the world alone.
fn owed_comments(world: &Value, viewer: &str, now: Timestamp) -> Vec<(u64, usize)> {
    let count = |ticket: &Value| {
        let own = comments(ticket)
            .chain(list(&ticket["reviews"]))
            .filter(|it| it["author"]["login"] == viewer);
        let spoke_at = own
            .filter_map(|it| time(&it["created_at"]).or(time(&it["submitted_at"])))
            .max();
        let since = spoke_at.max(Some(now - WEEK));
        comments(ticket)
            .filter(|it| is_by_a_person(it) && time(&it["created_at"]) > since)
            .count()
    };
    let open = tickets(world).filter(|it| it["state"] == "open");
    open.map(|it| (it["number"].as_u64().unwrap(), count(it)))
        .filter(|(_, count)| *count > 0)
        .collect()
}

pub fn weeks() {
    for name in ["toxcore", "lspconfig"] {
        let file = format!("{name}.world.json.gz");
        let whole: Value = serde_json::from_str(&data(&file)).unwrap();
        let last_day = format!("{}T00:00:00Z", &whole["as_of"].as_str().unwrap()[..10]);
        let end: Timestamp = last_day.parse().unwrap();
        let mut weeks = Vec::from_iter((0..104).map(|back| end - WEEK * back));
        let times = Vec::from_iter(
            tickets(&whole)
                .flat_map(comments)
                .filter_map(|it| time(&it["created_at"])),
        );
        weeks.sort_by_cached_key(|&now| {
            Reverse(
                times
                    .iter()
                    .filter(|&&at| at > now - WEEK && at < now)
                    .count(),
            )
        });
        let (mut owed, mut missed) = (0, Vec::new());
        for &now in &weeks[..10] {
            let world = rewound(&file, &now.to_string()[..10]);
            let viewer = most_active_maintainer(&world, now - WEEK * 13);
            let wanted = owed_comments(&world, &viewer, now);
            let plan = scan_at(
                &serving_as(&viewer, world),
                now,
                &["--scope", "issues,pulls", "--set", "issues.history=0"],
            );
            for (number, count) in wanted {
                let mut items = list(&plan["items"]).iter();
                let status = items.find(|it| {
                    it["id"]
                        .as_str()
                        .unwrap()
                        .ends_with(&format!("#{number}:status"))
                });
                let unseen = status
                    .and_then(|it| it["details"]["unseen"].as_u64())
                    .unwrap_or(0);
                owed += count;
                missed.extend(std::iter::repeat_n(
                    number,
                    count.saturating_sub(unseen as usize),
                ));
            }
        }
        println!(
            "inbox-weeks: {name}, the ten busiest weeks of the two years to {last_day}: {} of \
             {owed} comments missed {missed:?}",
            missed.len()
        );
    }
}

pub fn first_sittings() {
    for name in ["neovim", "mathlib"] {
        let world: Value = serde_json::from_str(&data(&format!("{name}.world.json.gz"))).unwrap();
        let now = time(&world["as_of"]).unwrap();
        let viewer = most_active_maintainer(&world, now - WEEK * 13);
        let plan = scan_at(&serving_as(&viewer, world), now, &[]);
        let (mut rows, mut news) = (BTreeSet::new(), BTreeSet::new());
        for item in list(&plan["items"]) {
            let url = item["subject"]["url"].as_str().unwrap_or_default();
            let has_unseen = item["details"]["unseen"].as_u64() > Some(0);
            if has_unseen || (item["urgency"] != "none" && item["details"]["held_back"] != true) {
                rows.insert(url);
                let is_new_thread =
                    item["kind"] == "thread" && time(&item["active_at"]) > Some(now - WEEK);
                news.extend((has_unseen || is_new_thread).then_some(url));
            }
        }
        println!(
            "inbox-first: {name} as {viewer}: {} rows of news, and {} others",
            news.len(),
            rows.len() - news.len()
        );
    }
}

pub fn search() {
    let machine = grown_and_changed(10_000, None);
    cost(&machine, &["search", "test"]);
    for words in [
        "the",
        "valgrind",
        "constant time",
        "\"side channel\" is:closed",
    ] {
        let seconds = median(
            (0..7)
                .map(|_| cost(&machine, &["search", "--offline", words]).0)
                .collect(),
        );
        println!(
            "inbox-search: {words} in {:.0} ms, the start of the process included",
            seconds * 1000.0
        );
    }
}
