//! The log: what it holds, what it must never hold, and that it does no harm.

use std::path::PathBuf;

use serde_json::json;

use crate::support::terminal::Terminal;
use crate::support::{Machine, NOW, list, many_issues};

fn log_path(machine: &Machine) -> PathBuf {
    machine.home.path().join("cache/tidewatch/tidewatch.log")
}

fn read_log(machine: &Machine) -> String {
    std::fs::read_to_string(log_path(machine)).unwrap()
}

fn widget() -> Machine {
    Machine::checkout().serving(json!({ "issues": many_issues(2) }))
}

#[test]
fn each_request_and_git_call_has_a_line_and_verbose_prints_the_same() {
    let machine = widget();
    let verbose = machine.run(&["sync", "-v"]).exits(0);
    let log = read_log(&machine);
    let requests: Vec<_> = log
        .lines()
        .filter(|line| line.contains(" github "))
        .collect();
    assert_eq!(requests.len(), machine.server().log().len(), "{log}");
    for field in ["repo=acme/widget", "status=200", "ms=", "request_id="] {
        assert!(requests.iter().all(|line| line.contains(field)), "{log}");
    }
    assert!(requests[0].contains("operation=\"Repository\""), "{log}");
    assert!(log.contains(" points=1 "), "{log}");
    assert!(log.contains("git command=rev-parse exit=0 ms="), "{log}");
    assert!(log.lines().all(|line| verbose.err.contains(line)));

    let quiet = machine.run(&["sync"]).exits(0);
    assert!(!quiet.err.contains("operation="));
    assert!(read_log(&machine).len() > log.len());
    let path = log_path(&machine).display().to_string();
    machine.ask(&["doctor"]).says(&path);
}

#[test]
fn the_log_holds_no_secret_and_nobodys_text() {
    let mut machine = Machine::demo();
    let hook = format!("{}/hooks/private-hook", machine.server().url);
    machine.set("TIDEWATCH_NOTIFY_WEBHOOK", &hook);
    let remote = hook.replace("://", "://me:private-password@");
    machine.git(&format!("remote add mirror {remote}"));
    let before = machine.server().state();
    machine.server().fault(json!({
        "effect": "fail_before", "writes_only": true, "status": 422, "message": "private-refusal"
    }));
    machine.run(&["apply", "--approve", "all"]);
    machine.run(&["undo"]);
    machine
        .run(&["auto", "--set", "tidy.auto=true"])
        .says("did not reach the webhook");

    let log = read_log(&machine);
    for expected in [
        "status=422",
        " step ",
        "DELETE /issues/",
        "/labels/*",
        "update-ref",
    ] {
        assert!(log.contains(expected), "no {expected} in\n{log}");
    }
    let mut private = vec!["secret-token", "private-", "127.0.0.1"];
    for ticket in list(&before["issues"]).iter().chain(list(&before["pulls"])) {
        private.extend(ticket["title"].as_str());
        let bodies = list(&ticket["comments"]).iter().chain([ticket]);
        let lines = bodies
            .filter_map(|writing| writing["body"].as_str())
            .flat_map(str::lines);
        private.extend(lines.filter(|line| line.len() > 12));
    }
    for text in private {
        assert!(!log.contains(text), "{text} is in\n{log}");
    }
}

#[test]
fn a_full_log_replaces_the_one_before_it() {
    const CAP: usize = 1 << 20;
    let machine = widget();
    machine.scan(&[]);
    let older = log_path(&machine).with_extension("log.1");
    std::fs::write(&older, "the oldest").unwrap();
    std::fs::write(log_path(&machine), "x".repeat(CAP - 200)).unwrap();
    machine.scan(&[]);

    let older = std::fs::read_to_string(older).unwrap();
    assert!(older.starts_with('x') && older.len() <= CAP);
    let log = read_log(&machine);
    assert!(log.contains("operation=") && log.len() < CAP / 10);
}

#[test]
fn a_log_that_cannot_be_written_stops_nothing() {
    let machine = widget();
    std::fs::create_dir_all(log_path(&machine)).unwrap();
    assert!(machine.scan(&[]).to_string().contains("Issue 2"));
    machine.run(&["sync", "-v"]).exits(0).says("operation=");
    machine.run(&["doctor"]).exits(0).says("not kept");
}

#[test]
fn verbose_never_writes_over_the_console() {
    let machine = Machine::demo();
    let mut terminal = Terminal::open(&machine, &["--verbose"]);
    terminal.shows("synced just now");
    assert!(!terminal.screen().contains("INFO"));
    terminal.keys("q").ends_restored();
    assert!(!terminal.screen().contains("INFO"));
    assert!(read_log(&machine).contains("operation=\"Repository\""));
}

#[test]
fn a_warm_scan_starts_few_git_processes() {
    let pulls = json!([{ "number": 9, "title": "Change", "head": "main", "fork": true,
        "created_at": NOW }]);
    let machine = Machine::checkout();
    let files = machine.dir.clone();
    let machine = machine.serving_files_of(
        json!({ "issues": many_issues(3), "pulls": pulls }),
        Some(&files),
    );
    machine.git("remote add origin https://github.com/acme/widget.git");
    machine.git("update-ref refs/remotes/origin/main HEAD");
    machine.git("branch done");
    machine.scan(&[]);
    let log = machine.run(&["scan", "--verbose"]).exits(0).err;
    let processes = log.matches("git command=").count();
    assert!((1..=20).contains(&processes), "{log}");
}
