//! Undo leaves alone whatever someone has done since.

use serde_json::{Value, json};

use super::assert_problem;
use crate::domain::run::{Run, Status, Task};
use crate::domain::step::Step;
use crate::engine::Request;
use crate::testing::{Rig, statuses};

fn applied(ids: &[&str]) -> (Rig, Run) {
    let rig = Rig::new();
    let items = rig.scan();
    let run = rig.apply(
        &ids.iter()
            .map(|id| Rig::order(&items, id, Value::Null))
            .collect::<Vec<_>>(),
    );
    assert!(run.is_verified());
    (rig, run)
}

#[test]
fn what_someone_set_again_is_left_with_the_reason() {
    let twice = |rig: &Rig, number: u64, sets: [Value; 2]| {
        for set in sets {
            rig.meddle(json!({ "number": number, "set": set }));
        }
    };
    type Meddling<'a> = &'a dyn Fn(&Rig);
    let cases: [(&str, Meddling, &str); 5] = [
        (
            "#27:status",
            &|rig| {
                twice(
                    rig,
                    27,
                    [json!({ "state": "open" }), json!({ "state": "closed" })],
                )
            },
            "collaborator has set the state of #27 since",
        ),
        (
            "#50:route",
            &|rig| {
                twice(
                    rig,
                    50,
                    [json!({ "labels": [] }), json!({ "labels": ["docs-only"] })],
                )
            },
            "collaborator has set label docs-only of #50 since",
        ),
        (
            "#50:route",
            &|rig| {
                rig.sandbox.server().world.ticket(50).unwrap().comments[0]
                    .body
                    .insert_str(0, "Note\n")
            },
            "the comment was edited",
        ),
        (
            "PRRT_48_0:thread",
            &|rig| rig.meddle(json!({ "number": 48, "thread": 0, "set": { "resolved": true } })),
            "collaborator has set thread",
        ),
        (
            "fix/empty-manifest:git",
            &|rig| _ = rig.git(&["branch", "fix/empty-manifest", "main"]),
            "branch fix/empty-manifest is now at",
        ),
    ];
    for (item, meddle, why) in cases {
        let (rig, _) = applied(&[item]);
        meddle(&rig);
        let theirs = rig.picture();
        let undo = rig.undo(None);
        assert_eq!(
            (statuses(&undo), rig.picture()),
            (vec![Status::Changed], theirs)
        );
        assert_problem(&undo, why);
    }
}

#[test]
fn later_comments_and_a_label_that_others_now_use_are_kept() {
    let (rig, _) = applied(&["#47:route"]);
    rig.meddle(json!({ "number": 47, "add_comment": { "body": "Thanks" } }));
    rig.meddle(json!({ "number": 46, "set": { "labels": ["multi-task"] } }));
    let undo = rig.undo(None);
    assert!(undo.is_verified());
    assert!(
        undo.tasks[0]
            .checks
            .iter()
            .any(|check| check.text.contains("in use on 1 other item"))
    );
    assert_eq!(
        (
            rig.ticket(47).labels.len(),
            rig.ticket(47).comments.len(),
            rig.ticket(46).labels.len()
        ),
        (0, 1, 1)
    );
}

#[test]
fn one_item_can_be_undone_and_is_not_offered_again() {
    let (rig, run) = applied(&["#50:route", "#52:route"]);
    assert!(
        rig.run(Request::Undo {
            run: None,
            items: vec!["harbor/ferry#50:route".to_owned()]
        })
        .is_verified()
    );
    assert_eq!(
        (rig.ticket(50).comments.len(), rig.ticket(52).comments.len()),
        (0, 1)
    );
    let offered = |rig: &Rig| {
        rig.scan()
            .into_iter()
            .find(|item| item.id.ends_with("#50:route"))
            .unwrap()
            .batch
    };
    assert!(!offered(&rig));
    rig.meddle(json!({ "number": 50, "add_comment": { "body": "News" } }));
    assert!(offered(&rig));

    let checked = rig
        .runtime
        .block_on(rig.engine().verify(Some(run.id)))
        .unwrap();
    assert_eq!(
        checked.tasks.iter().map(Task::problem).collect::<Vec<_>>(),
        [Some("undone by run 2".to_owned()), None]
    );
    assert_eq!(rig.undo(None).tasks.len(), 1);
}

#[test]
fn a_deleted_branch_survives_garbage_collection() {
    let (rig, run) = applied(&["feat/progress-bar:git"]);
    let Some(Step::Branch { tip, .. }) = run.tasks[0].landed().next_back() else {
        panic!("{run:#?}")
    };
    let demo_refs = rig.git(&["for-each-ref", "--format=%(refname)", "refs/demo"]);
    for name in demo_refs.lines() {
        rig.git(&["update-ref", "-d", name]);
    }
    rig.git(&["reflog", "expire", "--expire=now", "--all"]);
    rig.git(&["gc", "--quiet", "--prune=now"]);
    assert!(rig.undo(None).is_verified());
    assert_eq!(rig.git(&["rev-parse", "feat/progress-bar"]).trim(), tip);
    assert_eq!(
        rig.git(&["config", "branch.feat/progress-bar.remote"])
            .trim(),
        "origin"
    );
}

#[test]
fn a_plan_applied_again_does_not_fight_a_later_change() {
    let rig = Rig::new();
    let orders = [Rig::order(
        &rig.scan(),
        "#46:route",
        json!({ "type": "label", "add": ["bug"] }),
    )];
    rig.apply(&orders);
    rig.meddle(json!({ "number": 46, "set": { "labels": ["enhancement"] } }));
    assert_eq!(
        (statuses(&rig.apply(&orders)), rig.writes()),
        (vec![Status::Changed], 1)
    );
}

#[test]
fn an_undo_does_not_reach_past_a_later_run_or_the_operators_own_hand() {
    let (rig, first) = applied(&["#43:route", "#27:status"]);
    let second = rig.apply(&[Rig::order(
        &rig.scan(),
        "#43:route",
        json!({ "type": "route", "path": "C" }),
    )]);
    let by_hand = json!({ "event": "closed", "actor": "you",
        "created_at": jiff::Timestamp::now() + jiff::SignedDuration::from_mins(1) });
    rig.sandbox
        .server()
        .world
        .ticket(27)
        .unwrap()
        .events
        .push(serde_json::from_value(by_hand).unwrap());
    let problems: Vec<_> = rig
        .undo(Some(first.id))
        .tasks
        .iter()
        .filter_map(Task::problem)
        .collect();
    assert!(
        problems[0].contains("you has set the state of #27 since")
            && problems[1].contains("undo run 2 first"),
        "{problems:?}"
    );

    assert!(rig.undo(Some(second.id)).is_verified());
    assert_eq!(
        statuses(&rig.undo(Some(first.id))),
        [Status::Changed, Status::Verified]
    );
    assert_eq!(rig.ticket(43).labels, ["bug", "docs-only"]);
}

#[test]
fn undoing_an_undo_is_checked_like_the_action_itself() {
    let (rig, _) = applied(&["#27:status"]);
    let undo = rig.undo(None);
    rig.meddle(json!({ "number": 27, "add_comment": { "body": "Working on it" } }));
    assert_eq!(
        (statuses(&rig.undo(Some(undo.id))), rig.ticket(27).is_open()),
        (vec![Status::Changed], true)
    );
}

#[test]
fn a_label_that_no_longer_exists_is_not_brought_back() {
    let (rig, _) = applied(&["#43:route"]);
    rig.sandbox
        .server()
        .world
        .labels
        .retain(|label| label.name != "docs-only");
    assert_problem(
        &rig.undo(None),
        "the label docs-only was renamed or deleted",
    );
}

#[test]
fn an_undo_that_fails_has_not_yet_deleted_the_comment() {
    let (rig, _) = applied(&["#50:route"]);
    let comment = rig.ticket(50).comments;
    rig.fault(json!({ "match": "DELETE .*/labels/", "status": 403 }));
    assert_eq!(
        (statuses(&rig.undo(None)), rig.ticket(50).comments),
        (vec![Status::Failed], comment)
    );
}
