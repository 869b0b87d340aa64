//! Tests that build tasks from orders and a small snapshot.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::*;
use crate::domain::item::{Basis, Subject};
use crate::domain::run::{Run, RunId};
use crate::domain::snapshot::USUAL_MODE;
use crate::domain::ticket::{Label, Permission, Repository, State, Ticket};
use crate::testing::{TODAY, issue, person, snapshot_of};

const NOTES: &str = "docs/superpowers/plans/notes.md";

/// Mira's issues #1 and #2, the first labelled `Bug`, and one file.
fn world() -> Snapshot {
    let first = Ticket {
        labels: vec!["Bug".to_owned()],
        ..issue("Crash", "It crashes.")
    };
    let second = Ticket {
        number: 2,
        ..issue("Panic", "It panics.")
    };
    let mut snapshot = snapshot_of([first, second], json!({}));
    for name in ["Bug", "docs"] {
        let label = Label {
            id: name.to_owned(),
            ..Label::new(name, "")
        };
        repository(&mut snapshot).labels.push(label);
    }
    let content = Content::Text {
        text: "Notes".to_owned(),
        mode: USUAL_MODE,
    };
    snapshot.files.insert(NOTES.to_owned(), Arc::new(content));
    snapshot
}

fn repository(snapshot: &mut Snapshot) -> &mut Repository {
    Arc::make_mut(snapshot.repository.as_mut().unwrap())
}

fn world_with(permission: Permission) -> Snapshot {
    let mut snapshot = world();
    repository(&mut snapshot).permission = Some(permission);
    snapshot
}

fn order_on(target: Target, action: Value, snapshot: &Snapshot) -> Order {
    Order {
        id: format!("{}:{action}", target.name()),
        action: serde_json::from_value(action).unwrap(),
        basis: Basis::of(&target, snapshot),
        subject: Subject {
            target,
            repo: snapshot.repo.clone(),
            title: "".into(),
            url: None,
        },
        cites_commit: false,
        was_batched: false,
        offered: None,
    }
}

fn order(number: u64, action: Value, snapshot: &Snapshot) -> Order {
    order_on(Target::Issue { number }, action, snapshot)
}

fn delete_notes(snapshot: &Snapshot) -> Order {
    order_on(
        Target::File {
            path: NOTES.to_owned(),
        },
        json!({ "type": "delete" }),
        snapshot,
    )
}

fn close() -> Value {
    json!({ "type": "close", "comment": "Idle.", "reason": "not_planned" })
}

fn comment() -> Value {
    json!({ "type": "comment", "body": "Hello" })
}

fn add(label: &str) -> Value {
    json!({ "type": "label", "add": [label] })
}

fn remove(label: &str) -> Value {
    json!({ "type": "label", "remove": [label] })
}

/// `runs` are newest first.
fn plan_after(runs: &[Run], orders: &[Order], snapshot: &Snapshot) -> Vec<Task> {
    build(
        orders,
        Some(TODAY),
        &HashMap::new(),
        &History::new(runs),
        snapshot,
    )
}

/// Plans the actions, all on #1.
fn plan(actions: &[Value], snapshot: &Snapshot) -> Vec<Task> {
    let orders: Vec<Order> = actions
        .iter()
        .map(|action| order(1, action.clone(), snapshot))
        .collect();
    plan_after(&[], &orders, snapshot)
}

fn writes(task: &Task) -> Vec<String> {
    task.writes().map(Step::describe).collect()
}

#[track_caller]
fn assert_left_out(task: &Task, status: Status, why: &str) {
    assert_eq!(task.phase, Phase::Settled(status), "{task:#?}");
    let problem = task.problem().unwrap();
    assert!(problem.contains(why), "{problem}");
}

fn journalled(id: RunId, tasks: Vec<Task>) -> Run {
    let run = serde_json::from_value(json!({ "started_at": TODAY, "scanned_at": TODAY })).unwrap();
    Run { id, tasks, ..run }
}

/// Applies the tasks to the snapshot, and returns the finished run.
fn carried_out(id: RunId, mut tasks: Vec<Task>, snapshot: &mut Snapshot) -> Run {
    for task in &mut tasks {
        for entry in &mut task.entries {
            if entry.progress == Progress::Todo {
                entry.step.assume(snapshot);
                entry.progress = Progress::Landed;
            }
        }
        task.settle(Status::Verified, None);
    }
    journalled(id, tasks)
}

/// A run that was closing #1, and died after posting the comment.
fn half_closed(snapshot: &mut Snapshot) -> Run {
    let mut tasks = plan(&[close()], snapshot);
    tasks[0].phase = Phase::Applying;
    tasks[0].entries[0].progress = Progress::Landed;
    tasks[0].entries[0].step.assume(snapshot);
    journalled(1, tasks)
}

/// The undo of the oldest run.
fn plan_undo(runs: &[Run], snapshot: &Snapshot) -> Vec<Task> {
    let mut tasks = undo::tasks(runs.last().unwrap(), &[], &History::new(runs)).unwrap();
    undo::rehearse(&mut tasks, snapshot);
    tasks
}

#[test]
fn an_action_expands_to_its_steps_in_order() {
    let duplicate = json!({ "type": "close", "comment": "Same.", "reason": "duplicate", "of": 2 });
    let table: [(Value, &[&str]); 9] = [
        (comment(), &["comment"]),
        (close(), &["comment", "close as not planned"]),
        (duplicate, &["comment", "close as duplicate of #2"]),
        (add("DOCS"), &["add label docs"]),
        (
            add("new"),
            &["create repository label new", "add label new"],
        ),
        (add("bug"), &[]),
        (remove("bug"), &["remove label Bug"]),
        (
            json!({ "type": "assign", "add": ["@me"] }),
            &["add assignee me"],
        ),
        (
            json!({ "type": "set-type", "name": " Task " }),
            &["set the type to Task"],
        ),
    ];
    for (action, steps) in table {
        let tasks = plan(std::slice::from_ref(&action), &world());
        assert_eq!(tasks[0].phase, Phase::NotStarted, "{action}");
        assert_eq!(writes(&tasks[0]), steps, "{action}");
    }
}

#[test]
fn keeping_is_no_task_and_what_ends_a_subject_comes_last() {
    let tasks = plan(&[close(), json!({ "type": "keep" }), add("docs")], &world());
    assert_eq!(tasks.len(), 2);
    assert_eq!(writes(&tasks[0]), ["add label docs"]);
    assert!(tasks[1].order.action.ends_subject());
}

#[test]
fn a_label_that_two_actions_need_is_created_once() {
    let snapshot = world();
    let orders = [1, 2].map(|number| order(number, add("new"), &snapshot));
    let tasks = plan_after(&[], &orders, &snapshot);
    assert_eq!(writes(&tasks[1]), ["add label new"]);
    // The second task must still create it if the first fails.
    assert_eq!(tasks[1].entries[0].progress, Progress::Expected);
}

#[test]
fn what_cannot_be_expanded_is_left_out_with_the_reason() {
    let table = [
        (
            json!({ "type": "milestone", "title": "v9" }),
            "there is no milestone",
        ),
        (
            json!({ "type": "close", "comment": "Same.", "reason": "duplicate", "of": 7 }),
            "has no #7",
        ),
        (
            json!({ "type": "comment", "body": "x".repeat(65_500) }),
            "shorten it",
        ),
    ];
    for (action, why) in table {
        assert_left_out(&plan(&[action], &world())[0], Status::Failed, why);
    }
}

#[test]
fn a_subject_or_a_reason_that_changed_since_the_scan_is_left_alone() {
    let mut snapshot = world();
    let orders = [order(1, close(), &snapshot), delete_notes(&snapshot)];
    snapshot.ticket_mut(1).unwrap().body = "It crashes on Windows.".to_owned();
    let lapsed = HashMap::from([(orders[1].id.clone(), "it is needed".to_owned())]);
    let tasks = build(&orders, Some(TODAY), &lapsed, &History::new(&[]), &snapshot);
    assert_left_out(&tasks[0], Status::Changed, "changed since the scan");
    assert_left_out(&tasks[1], Status::Changed, "it is needed");
}

#[test]
fn both_sides_of_a_contradiction_are_left_out() {
    let set_type = |name| json!({ "type": "set-type", "name": name });
    let route = |path| json!({ "type": "route", "path": path });
    let table = [
        (
            [close(), json!({ "type": "delete", "comment": "Gone." })],
            "it can end only once",
        ),
        ([route("C"), route("D")], "it can have only one route"),
        (
            [close(), json!({ "type": "defer", "trigger": "later" })],
            "#1 must stay open",
        ),
        ([add("docs"), remove("DOCS")], "both set label docs of #1"),
        (
            [set_type("Bug"), set_type("Task")],
            "both set the type of #1",
        ),
    ];
    for (actions, why) in table {
        let tasks = plan(&actions, &world());
        assert_left_out(&tasks[0], Status::Failed, why);
        assert_left_out(&tasks[1], Status::Failed, why);
    }
    for actions in [
        [add("docs"), add("DOCS")],
        [set_type("Bug"), set_type("bug")],
    ] {
        assert!(
            !plan(&actions, &world()).iter().any(Task::is_settled),
            "{actions:?}"
        );
    }
}

#[test]
fn each_action_needs_its_least_permission() {
    use Permission::{Read, Triage, Write};
    let table = [
        (comment(), Read),
        (add("docs"), Triage),
        (close(), Triage),
        (add("new"), Write),
    ];
    for (action, needed) in table {
        for held in [Read, Triage, Write] {
            let tasks = plan(std::slice::from_ref(&action), &world_with(held));
            if held < needed {
                assert_left_out(&tasks[0], Status::Failed, &format!("needs {needed} access"));
            } else {
                assert!(!tasks[0].is_settled(), "{action} with {held}");
            }
        }
    }
}

#[test]
fn permission_depends_on_whose_issue_it_is_and_on_locks() {
    let mut snapshot = world_with(Permission::Read);
    snapshot.ticket_mut(1).unwrap().author = person("me", "NONE");
    assert!(!plan(&[close()], &snapshot)[0].is_settled());
    snapshot.ticket_mut(1).unwrap().locked = true;
    assert_left_out(
        &plan(&[comment()], &snapshot)[0],
        Status::Failed,
        "on a locked conversation",
    );
    // An app's rights are not reported, so GitHub is left to refuse.
    repository(&mut snapshot).permission = None;
    assert!(!plan(&[comment()], &snapshot)[0].is_settled());
}

#[test]
fn an_archived_repository_refuses_writes_to_github_and_not_to_the_disk() {
    let mut snapshot = world();
    repository(&mut snapshot).archived = true;
    let orders = [order(1, comment(), &snapshot), delete_notes(&snapshot)];
    let tasks = plan_after(&[], &orders, &snapshot);
    assert_left_out(&tasks[0], Status::Failed, "archived");
    assert_eq!(writes(&tasks[1]), [format!("remove {NOTES}")]);
}

#[test]
fn an_order_that_was_carried_out_is_only_verified() {
    let mut snapshot = world();
    let runs = [carried_out(1, plan(&[close()], &snapshot), &mut snapshot)];
    let tasks = plan_after(&runs, &[runs[0].tasks[0].order.clone()], &snapshot);
    assert_eq!(tasks[0].phase, Phase::Applied);
    assert!(
        tasks[0]
            .entries
            .iter()
            .all(|entry| entry.progress == Progress::Earlier)
    );
}

#[test]
fn a_half_done_order_is_taken_over_and_blocks_any_other_on_its_subject() {
    let mut snapshot = world();
    let runs = [half_closed(&mut snapshot)];
    let same = plan_after(&runs, &[runs[0].tasks[0].order.clone()], &snapshot);
    assert_eq!(writes(&same[0]), ["close as not planned"]);
    assert_eq!(History::new(&runs).superseded_by(&same), [(1, 0)].into());

    let others = [1, 2].map(|number| order(number, add("docs"), &snapshot));
    let tasks = plan_after(&runs, &others, &snapshot);
    assert_left_out(&tasks[0], Status::Failed, "run `tidewatch resume` first");
    assert!(!tasks[1].is_settled());
}

#[test]
fn undo_reverses_what_landed_newest_first_and_can_be_undone() {
    let mut snapshot = world();
    let tasks = plan(&[add("bug"), add("new"), close()], &snapshot);
    let applied = carried_out(1, tasks, &mut snapshot);
    let tasks = plan_undo(std::slice::from_ref(&applied), &snapshot);
    let steps: Vec<_> = tasks.iter().map(writes).collect();
    assert_eq!(
        steps,
        [
            ["reopen", "delete comment"],
            ["remove label new", "delete repository label new"]
        ]
    );

    let undo = Run {
        undoes: Some(1),
        ..carried_out(2, tasks, &mut snapshot)
    };
    assert_eq!(snapshot.ticket(1).unwrap().state, State::Open);
    let runs = [undo, applied];
    let history = History::new(&runs);
    assert!(history.last_undoable().is_none());
    let redo = undo::tasks(&runs[0], &[], &history).unwrap();
    assert_eq!(
        redo.iter().map(|task| task.takes_back).collect::<Vec<_>>(),
        [false, false]
    );
    assert!(undo::tasks(&runs[1], &["unknown".to_owned()], &history).is_err());
}

#[test]
fn undo_does_not_reach_past_a_later_run_or_someones_edit() {
    let mut snapshot = world();
    let first = carried_out(1, plan(&[add("docs")], &snapshot), &mut snapshot);
    let second = carried_out(2, plan(&[remove("docs")], &snapshot), &mut snapshot);
    assert_left_out(
        &plan_undo(&[second, first], &snapshot)[0],
        Status::Changed,
        "undo run 2 first",
    );

    let runs = [carried_out(1, plan(&[comment()], &snapshot), &mut snapshot)];
    snapshot.ticket_mut(1).unwrap().comments[0]
        .body
        .insert_str(0, "Edited. ");
    assert_left_out(
        &plan_undo(&runs, &snapshot)[0],
        Status::Changed,
        "the comment was edited",
    );
}
