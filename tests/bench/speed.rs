//! tidewatch beside `gh`, on one grown world of the reference server.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::measure::{cost, median, peak_memory, time_to_screen};
use crate::support::terminal::Terminal;
use crate::support::*;

const FIELDS: &str = "number,title,body,author,labels,assignees,milestone,comments,createdAt,\
    updatedAt,state,url,reactionGroups";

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
    let both =
        |item: &Value| {
            actions.clone().map(|action| {
            let id = format!("{}/{}", item["id"].as_str().unwrap(),
                action["type"].as_str().unwrap());
            json!({ "id": id, "subject": item["subject"], "basis": item["basis"], "action": action,
                "decision": "approved" })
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
        "apply: {ours:.1} s in {our_requests} requests; gh {theirs:.1} s in {their_requests}; \
         {:.2} times as fast",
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
        let drawn = terminal.first_draws(key, Duration::from_secs(10), |screen| {
            screen.contents_formatted() != before
        });
        (drawn - started).as_secs_f64() * 1000.0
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

/// Whether the tabs have their counts, which they get when every row is there.
fn has_all_rows(screen: &str) -> bool {
    let after_title = screen.split_once("Threads ").map(|(_, rest)| rest);
    after_title.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

fn edit_title(machine: &Machine, title: &str) {
    let edit = json!({ "number": 2000, "add_comment": { "body": "Still wanted." },
        "set": { "title": title } });
    machine.server().edit(edit);
}

/// Milliseconds from the key that refreshes until the new title shows, and from GitHub's answer
/// until then.
fn changed_row(machine: &Machine, terminal: &mut Terminal, round: usize) -> (f64, f64) {
    let title = format!("Edit {round} of {}", terminal.child.process_id().unwrap());
    edit_title(machine, &title);
    let started = Instant::now();
    let shown = terminal.keys("r").first_shows(&title);
    let shown_at = jiff::Timestamp::now();
    terminal.first_meets("the sync's end", |screen| !screen.contains("syncing"));
    // A baseline binary may keep no log.
    let log = std::fs::read_to_string(log_path(machine)).unwrap_or_default();
    let answer = log.lines().rfind(|line| line.contains("ChangedIssues"));
    let answered_at = answer.and_then(|line| line.split(' ').next()?.parse().ok());
    (
        (shown - started).as_secs_f64() * 1000.0,
        answered_at.map_or(f64::NAN, |at| {
            shown_at.duration_since(at).as_secs_f64() * 1000.0
        }),
    )
}

fn log_path(machine: &Machine) -> std::path::PathBuf {
    machine.home.path().join("cache/tidewatch/tidewatch.log")
}

fn sitting(machine: &Machine, name: &str) {
    // The largest takes more than an hour's allowance, and goes on where it stopped.
    let sync = |_| {
        set_latency(machine, 0);
        let output = machine.command(&machine.binary, &["sync"]).output();
        output.unwrap().status.success()
    };
    assert!((0..8).any(sync));
    let with_points = |work: &dyn Fn() -> f64| {
        set_latency(machine, 0);
        work()
    };
    let scan = median(Vec::from_iter(
        (0..5).map(|_| with_points(&|| cost(machine, &["scan"]).0)),
    ));
    let first_list = with_points(&|| time_to_screen(machine, &[], "[ ] #"));
    let until_all_rows = || {
        let started = Instant::now();
        let shown = Terminal::open(machine, &[]).first_meets("all rows", has_all_rows);
        (shown - started).as_secs_f64()
    };
    let all_rows = median(Vec::from_iter((0..5).map(|_| with_points(&until_all_rows))));
    println!(
        "{name}: a list after {first_list:.0} ms, all rows after {all_rows:.2} s; an unchanged \
         scan {scan:.2} s"
    );

    // So that the sitting includes learning and a second load.
    edit_title(machine, "It crashes");
    let mut terminal = Terminal::open(machine, &[]);
    let process = terminal.child.process_id().unwrap();
    terminal.first_meets("the sync's end", |screen| {
        has_all_rows(screen) && screen.contains("synced just now")
    });
    terminal.keys(".");
    std::thread::sleep(Duration::from_secs(3));
    let before = processor_ticks(process);
    std::thread::sleep(Duration::from_secs(5));
    let idle = processor_ticks(process) - before;
    let keys = key_times(&mut terminal);
    let memory = peak_memory(process).unwrap();
    terminal.keys("/#2000\r").shows("#2000");
    let (from_key, from_answer) = (0..5)
        .map(|round| changed_row(machine, &mut terminal, round))
        .unzip();
    println!(
        "{name}: key to frame median {:.1} ms, p99 {:.1} ms; {idle} ticks in 5 idle seconds; \
         {memory:.0} MB; a changed row {:.0} ms after the key, {:.0} ms after GitHub's answer",
        keys[keys.len() / 2],
        keys[keys.len() * 99 / 100],
        median(from_key),
        median(from_answer),
    );
}

/// `TIDEWATCH_BASELINE` names the binary of an earlier release, to measure beside this one.
pub fn console() {
    let baseline = std::env::var("TIDEWATCH_BASELINE").ok();
    for issues in [10_000, 50_000] {
        let builds = baseline.iter().map(|path| ("baseline", path.as_str()));
        for (name, binary) in builds.chain([("now", BINARY)]) {
            // A world of its own, since a sitting edits it.
            let mut machine = grown(issues);
            binary.clone_into(&mut machine.binary);
            sitting(&machine, &format!("console, {issues} issues, {name}"));
            let theirs = median((0..7).map(|_| gh(&machine, &["issue", "list"])).collect());
            println!(
                "console, {issues} issues: gh lists in {:.0} ms",
                theirs * 1000.0
            );
        }
    }
}
