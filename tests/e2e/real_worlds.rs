//! Real repositories on the reference server. `.ci/run` runs these, with `TIDEWATCH_WORLDS` naming
//! their folder.

use std::collections::HashSet;

use serde_json::Value;

use crate::support::terminal::Terminal;
use crate::support::*;

fn on_world(name: &str) -> (Machine, Value) {
    let (mut machine, world) = Machine::on_world(name);
    machine
        .set("TIDEWATCH_ROUTING_ENABLED", "true")
        .set("TIDEWATCH_TIDY_CLOSE_STALE", "true");
    (machine, world)
}

fn open(tickets: &Value) -> Vec<&Value> {
    list(tickets)
        .iter()
        .filter(|ticket| ticket["state"] == "open")
        .collect()
}

fn a_week_of_triage(name: &str) {
    let (machine, world) = on_world(name);
    let server = machine.server();
    let now = world["as_of"].as_str().unwrap();
    let plan = machine.scan(&["--now", now]);
    let requests = server.take_log().len();
    println!("{name}: a cold sync took {requests} requests");
    assert!(requests <= 60);
    let count = |kind: &str| {
        list(&plan["items"])
            .iter()
            .filter(|item| item["kind"] == kind)
            .count()
    };
    let issues = open(&world["issues"]).len();
    let threads = open(&world["pulls"])
        .iter()
        .map(|pull| list(&pull["threads"]).len())
        .sum();
    assert_eq!((count("route"), count("thread")), (issues, threads));

    let in_issues_pane = || {
        list(&plan["items"])
            .iter()
            .filter(|item| item["pane"] == "issues")
    };
    let rows: HashSet<&Value> = in_issues_pane()
        // The console draws what is about a pull request in Pulls.
        .filter(|item| item["subject"]["type"] == "issue")
        .map(|item| &item["subject"]["number"])
        .collect();
    let batched_labels = in_issues_pane()
        .filter(|item| item["batch"] == true && item["action"]["type"] == "label")
        .count();

    let listed_threads = list(&plan["items"])
        .iter()
        .filter(|item| item["pane"] == "threads" && item["urgency"] != "none")
        .count();
    assert!((1..threads).contains(&listed_threads));

    let mut terminal = Terminal::open(&machine, &["--now", now]);
    terminal
        .shows("synced just now")
        .keys(".")
        .shows(&match rows.len() {
            0 => "Nothing here needs attention".to_owned(),
            all => format!(" 1/{all} "),
        })
        .shows(&format!("Threads {listed_threads} "));
    terminal
        .keys("A4/rec:close\rg")
        .keys("Linvalid\r")
        .keys("dcomment\rIs this still wanted?\x13")
        .keys("Aw")
        .shows("press y");
    terminal
        .keys("y")
        .shows("Run 1: ")
        .keys("q")
        .ends_restored();

    let results = machine.ask(&["verify"]).exits(0).json();
    let state = server.state();
    let done = |action: &str| {
        list(&results["results"])
            .iter()
            .flat_map(|result| result["action"].as_str().unwrap().split("; "))
            .filter(|part| part.starts_with(action))
            .count()
    };
    let posts = |tickets: &Value| {
        list(tickets)
            .iter()
            .flat_map(|ticket| list(&ticket["comments"]))
            .filter(|comment| comment["body"].as_str().unwrap().contains("tidewatch:step"))
            .count()
    };
    assert!(
        done("close") > 0 && done("label +invalid") == 1 && done("comment") == 1,
        "{results:#}"
    );
    assert_eq!(done("label"), batched_labels + 1, "{results:#}");
    let open_count = |world: &Value| open(&world["issues"]).len() + open(&world["pulls"]).len();
    assert_eq!(open_count(&world) - open_count(&state), done("close"));
    assert_eq!(
        posts(&state["issues"]) + posts(&state["pulls"]),
        done("route") + done("close") + 1
    );
    // Closing a stale pull request can leave the issue that it named stale in turn, which is no
    // repeat.
    let was_applied = |item: &&Value| {
        list(&results["results"])
            .iter()
            .any(|result| result["id"] == item["id"])
    };
    assert!(
        list(&machine.scan(&["--now", now])["items"])
            .iter()
            .filter(was_applied)
            .all(|item| item["batch"] == false)
    );

    machine.run(&["undo"]).exits(0);
    let state = server.state();
    assert_eq!(
        (
            open_count(&state),
            posts(&state["issues"]),
            posts(&state["pulls"])
        ),
        (open_count(&world), 0, 0)
    );
    assert_eq!(list(&state["labels"]).len(), list(&world["labels"]).len());
}

#[test]
#[ignore = "needs the reference server and its worlds"]
fn secp256k1() {
    a_week_of_triage("secp256k1");
}

#[test]
#[ignore = "needs the reference server and its worlds"]
fn bips() {
    a_week_of_triage("bips");
}
