//! tidewatch beside `gh`, on one grown world of the reference server.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::measure::{cost, median, peak_memory, time_to_screen};
use crate::support::terminal::Terminal;
use crate::support::*;

const FIELDS: &str = "number,title,body,author,labels,assignees,milestone,comments,createdAt,updatedAt,state,url,reactionGroups";

/// secp256k1 with that many open issues, and a tenth as many open pull requests.
fn grown(issues: usize) -> Machine {
    grown_and_changed(issues, None)
}

pub fn grown_and_changed(issues: usize, change: Option<fn(&mut Value)>) -> Machine {
    let machine = Machine::empty();
    let serve = std::env::var("TIDEWATCH_REFERENCE_SERVER").unwrap();
    let grow = std::path::Path::new(&serve).with_file_name("grow");
    let path = machine.home.path().join("world.json");
    let seed = data_path("secp256k1.world.json.gz");
    let mut command = Command::new("bash");
    command
        .arg(grow)
        .arg(seed)
        .arg(issues.to_string())
        .arg(&path);
    Ran::of(command.output().unwrap()).exits(0);
    if let Some(change) = change {
        let mut world = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        change(&mut world);
        std::fs::write(&path, world.to_string()).unwrap();
    }
    let mut machine = machine.connect(Server::start(&path, None));
    machine
        .set("GH_REPO", "bitcoin-core/secp256k1")
        .set("TIDEWATCH_GITHUB_TIMEOUT_MS", "120000");
    machine
}

fn set_latency(machine: &Machine, milliseconds: u32) {
    machine.server().control(
        "POST",
        "config",
        json!({ "latency": milliseconds, "remaining": { "core": 5000, "graphql": 5000 } }),
    );
    machine.server().control("DELETE", "log", Value::Null);
}

/// Seconds.
fn gh(machine: &Machine, args: &[&str]) -> f64 {
    let mut command = machine.command("gh", args);
    let started = Instant::now();
    command
        .env("GH_HOST", "github.localhost")
        .env("HTTP_PROXY", &machine.server().url);
    Ran::of(
        command
            .env("GH_TELEMETRY", "false")
            .env("GH_NO_UPDATE_NOTIFIER", "1")
            .output()
            .unwrap(),
    )
    .exits(0);
    started.elapsed().as_secs_f64()
}

fn requests(machine: &Machine) -> usize {
    let count = machine.server().log().len();
    machine.server().control("DELETE", "log", Value::Null);
    count
}

pub fn syncing() {
    let machine = grown(1_000);
    let empty_cache = || _ = std::fs::remove_dir_all(machine.home.path().join("cache"));
    let cold = |args: &[&str]| {
        let once = |_| {
            empty_cache();
            set_latency(&machine, 100);
            cost(&machine, args).0
        };
        (median((0..3).map(once).collect()), requests(&machine))
    };
    let theirs = median((0..3).map(|_| gh_list(&machine)).collect());
    for args in [&["scan", "--scope", "issues"][..], &["sync"]] {
        let (seconds, count) = cold(args);
        println!(
            "sync: cold {args:?} {seconds:.2} s in {count} requests; gh {theirs:.2} s; {:.2} times",
            seconds / theirs
        );
    }
    cost(&machine, &["sync"]);
    println!(
        "sync: a refresh takes {} requests, with 100 open pull requests",
        requests(&machine)
    );
    let first_rows = |_| {
        empty_cache();
        let started = Instant::now();
        Terminal::open(&machine, &[])
            .first_shows("[ ] #")
            .duration_since(started)
            .as_secs_f64()
    };
    println!(
        "sync: first rows after {:.2} s",
        median((0..3).map(first_rows).collect())
    );
}

fn gh_list(machine: &Machine) -> f64 {
    set_latency(machine, 100);
    gh(
        machine,
        &["issue", "list", "--limit", "1000", "--json", FIELDS],
    )
}

pub fn applying() {
    let machine = grown(200);
    let mut plan = machine.scan(&["--scope", "issues"]);
    let routes: Vec<Value> = list(&plan["items"])
        .iter()
        .filter(|item| item["kind"] == "route")
        .cloned()
        .collect();
    let actions = [
        json!({ "type": "label", "add": ["benchmark"] }),
        json!({ "type": "comment", "body": "Seen." }),
    ];
    let both = |item: &Value| {
        actions.clone().map(|action| {
            let id = format!("{}/{}", item["id"].as_str().unwrap(), action["type"].as_str().unwrap());
            json!({ "id": id, "subject": item["subject"], "basis": item["basis"], "action": action, "decision": "approved" })
        })
    };
    plan["items"] = routes[..100].iter().flat_map(both).collect();
    set_latency(&machine, 100);
    let ours = cost(&machine, &["apply", &machine.plan(plan, &[])]).0;
    let our_requests = requests(&machine);
    let by_hand = |item: &Value| {
        let number = item["subject"]["number"].to_string();
        let view = ["view", "--json", "labels,comments"];
        let steps = [
            view,
            ["edit", "--add-label", "benchmark"],
            ["comment", "--body", "Seen."],
            view,
        ];
        steps
            .iter()
            .map(|[verb, flag, value]| gh(&machine, &["issue", verb, &number, flag, value]))
            .sum::<f64>()
    };
    let theirs: f64 = routes[100..200].iter().map(by_hand).sum();
    let their_requests = requests(&machine);
    println!(
        "apply: {ours:.1} s in {our_requests} requests; gh {theirs:.1} s in {their_requests}; {:.2} times as fast",
        theirs / ours
    );
}

fn processor_ticks(process: u32) -> u64 {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    stat.split(' ')
        .skip(13)
        .take(2)
        .map(|ticks| ticks.parse::<u64>().unwrap())
        .sum()
}

/// Milliseconds from each key to a changed screen, in order of size.
fn key_times(terminal: &mut Terminal) -> Vec<f64> {
    let round = [
        "j", "j", "\x04", "G", "k", "g", "s", "u", "/", "t", "e", "s", "t", " ", "o", "n", "\r",
        "j", "/", "\x15", "\r",
    ];
    let time = |key: &&str| {
        std::thread::sleep(Duration::from_millis(30));
        let before = terminal.picture();
        let started = Instant::now();
        terminal.keys(key);
        while terminal.picture() == before {
            assert!(
                started.elapsed() < Duration::from_secs(10),
                "{key:?} changed nothing"
            );
            std::thread::sleep(Duration::from_micros(200));
        }
        started.elapsed().as_secs_f64() * 1000.0
    };
    let mut times: Vec<f64> = round
        .iter()
        .cycle()
        .take(round.len() * 22)
        .map(time)
        .collect();
    times.sort_by(f64::total_cmp);
    times
}

pub fn console() {
    for issues in [1_000, 10_000, 50_000] {
        let machine = grown(issues);
        // The largest takes more than an hour's allowance, and goes on where it stopped.
        let sync = |_| {
            set_latency(&machine, 0);
            machine
                .command(BINARY, &["sync"])
                .output()
                .unwrap()
                .status
                .success()
        };
        assert!((0..5).any(sync));
        set_latency(&machine, 0);
        let start = time_to_screen(&machine, &[], "[ ] #");
        let theirs = median((0..7).map(|_| gh(&machine, &["issue", "list"])).collect());
        // So that the sitting includes learning and a second load.
        machine.server().edit(
            json!({ "number": 2000, "add_comment": { "body": "Still wanted." }, "set": { "title": "It crashes" } }),
        );
        let started = Instant::now();
        let mut terminal = Terminal::open(&machine, &[]);
        let process = terminal.child.process_id().unwrap();
        let ready = terminal.first_shows(" shown") - started;
        terminal.shows("synced just now").keys(".");
        std::thread::sleep(Duration::from_secs(3));
        let before = processor_ticks(process);
        std::thread::sleep(Duration::from_secs(5));
        let idle = processor_ticks(process) - before;
        let keys = key_times(&mut terminal);
        println!(
            "console, {issues} issues: a list after {start:.0} ms (gh {:.0} ms), all rows after {ready:.2?}; key to frame median {:.1} ms, p99 {:.1} ms; {idle} ticks in 5 idle seconds; {:.0} MB",
            theirs * 1000.0,
            keys[keys.len() / 2],
            keys[keys.len() * 99 / 100],
            peak_memory(process).unwrap()
        );
    }
}
