//! The real process, stopped at the worst moments.

use std::process::Child;

use serde_json::{Value, json};

use crate::support::*;

/// Ten writes: a label created, labels, comments, a reply, a resolve and a close.
fn batch(machine: &Machine) -> String {
    let plan = machine.scan(&[]);
    let thread = list(&plan["items"])
        .iter()
        .find(|item| item["action"]["type"] == "resolve" && item["subject"]["line"] == 5)
        .unwrap()["id"]
        .as_str()
        .unwrap()
        .to_owned();
    machine.plan(
        plan,
        &["#47:route", "#43:route", &thread, "#27:status"].map(|id| (id, Value::Null)),
    )
}

fn assert_applied_once(server: &Server) {
    let counts = [47, 43, 27].map(|number| list(&server.ticket(number)["comments"]).len());
    let thread = &server.ticket(48)["threads"][0];
    assert_eq!(
        (counts, list(&thread["comments"]).len(), &thread["resolved"]),
        ([1, 1, 2], 4, &json!(true))
    );
    let labels = [47, 43].map(|number| server.ticket(number)["labels"].clone());
    assert_eq!(
        (labels, &server.ticket(27)["state"]),
        (
            [json!(["multi-task"]), json!(["bug", "quick-fix"])],
            &json!("closed")
        )
    );
}

fn start_until_write(machine: &Machine, file: &str, write: usize, effect: &str) -> Child {
    machine
        .server()
        .fault(json!({ "writes_only": true, "skip": write, "effect": effect }));
    let child = machine
        .command(BINARY, &["apply", file, "--format", "json"])
        .spawn()
        .unwrap();
    wait_until("the write to hang", || machine.server().writes() > write);
    child
}

fn kill_at_every_write(effect: &str) {
    for write in sampled(0..10) {
        let machine = Machine::demo();
        let file = batch(&machine);
        let mut child = start_until_write(&machine, &file, write, effect);
        child.kill().unwrap();
        child.wait().unwrap();

        machine
            .run(&["runs"])
            .exits(0)
            .says("Run 1 was interrupted at #")
            .says("tidewatch resume");
        // Either way of going on gives the same end.
        machine
            .run(&if write % 3 == 0 {
                vec!["apply", &file]
            } else {
                vec!["resume"]
            })
            .exits(0)
            .says("4 verified");
        assert_applied_once(machine.server());
        assert_eq!(
            machine.server().writes(),
            if effect == "hang_after" { 10 } else { 11 }
        );
        machine
            .run(&["resume"])
            .exits(0)
            .says("No run is interrupted");
    }
}

#[test]
fn killed_before_each_write_lands() {
    kill_at_every_write("hang_before");
}

#[test]
fn killed_after_each_write_lands() {
    kill_at_every_write("hang_after");
}

#[test]
fn an_interrupted_run_can_be_given_up() {
    let machine = Machine::demo();
    let mut child = start_until_write(&machine, &batch(&machine), 1, "hang_after");
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(
        machine.ask(&["resume", "--roll-back"]).exits(1).statuses(),
        ["rolled_back", "not_started", "not_started", "not_started"]
    );
    assert_eq!(machine.server().ticket(47)["labels"], json!([]));
    assert_eq!(machine.run(&["runs"]).err, "");
}

#[test]
fn a_signal_finishes_the_current_action_and_starts_no_other() {
    each_at_once(["-INT", "-HUP", "-TERM"], |signal| {
        let mut machine = Machine::demo();
        let file = batch(&machine);
        let child = start_until_write(
            machine.set("TIDEWATCH_GITHUB_TIMEOUT_MS", "2000"),
            &file,
            1,
            "hang_after",
        );
        Ran::of(
            machine
                .command("sh", &["-c", &format!("kill {signal} {}", child.id())])
                .output()
                .unwrap(),
        )
        .exits(0);
        assert_eq!(
            Ran::of(child.wait_with_output().unwrap())
                .exits(1)
                .statuses(),
            ["verified", "not_started", "not_started", "not_started"]
        );
        machine.run(&["resume"]).exits(0);
        assert_applied_once(machine.server());
    });
}

#[test]
fn a_second_process_cannot_interleave_but_can_still_read() {
    let machine = Machine::demo();
    let file = batch(&machine);
    let mut first = start_until_write(&machine, &file, 0, "hang_after");
    for command in [&["apply", &file][..], &["resume"], &["undo"]] {
        machine
            .run(command)
            .exits(1)
            .says("another tidewatch is in the middle of a run");
    }
    assert!(!machine.run(&["scan"]).exits(0).err.contains("interrupted"));
    assert_eq!(machine.server().writes(), 1);
    first.kill().unwrap();
    first.wait().unwrap();
}

#[test]
fn processes_that_start_together_share_one_store_and_write_once() {
    let machine = Machine::demo();
    let file = batch(&machine);
    ["data", "cache"]
        .iter()
        .for_each(|folder| std::fs::remove_dir_all(machine.home.path().join(folder)).unwrap());
    let children: Vec<_> = (0..4)
        .map(|_| machine.command(BINARY, &["apply", &file]).spawn().unwrap())
        .collect();
    for ran in children
        .into_iter()
        .map(|child| Ran::of(child.wait_with_output().unwrap()))
    {
        assert!(
            ran.code == 0 || ran.err.contains("another tidewatch"),
            "{ran:#?}"
        );
    }
    assert_applied_once(machine.server());
    machine.run(&["doctor"]).exits(0);
}

#[test]
fn a_token_that_expires_mid_run_leaves_a_stuck_action_that_resume_settles() {
    let machine = Machine::demo();
    let file = batch(&machine);
    machine.server().fault(
        json!({ "writes_only": true, "skip": 2, "times": -1, "effect": "fail_before",
            "status": 401 }),
    );
    assert_eq!(
        machine
            .ask(&["apply", &file])
            .says("could not be taken back")
            .statuses()[0],
        "stuck"
    );
    machine.server().control("DELETE", "faults", Value::Null);
    assert_eq!(machine.ask(&["resume"]).statuses()[0], "rolled_back");
    assert_eq!(machine.server().ticket(47)["labels"], json!([]));
}
