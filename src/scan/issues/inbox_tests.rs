//! What is unseen, whom an issue awaits, and who is never nudged.

use serde_json::json;

use super::tests::{advice, around, labelled, reported};
use crate::domain::item::{Item, Kind};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::{Attention, Seen};
use crate::domain::ticket::{Event, EventKind, Ticket};
use crate::testing::{days_ago, person};

fn this_week(issue: Ticket) -> Snapshot {
    let seen = Seen {
        since: Some(days_ago(7)),
        ..Seen::default()
    };
    Snapshot {
        seen: seen.into(),
        ..around(issue, json!({}))
    }
}

fn status(snapshot: &Snapshot) -> Item {
    let mut all = crate::scan::scan(snapshot, &crate::domain::item::Scope::all()).into_iter();
    all.find(|it| it.kind == Kind::Status && it.subject.target.number() == Some(5))
        .unwrap()
}

fn attention(comments: &[(&str, &str, i64)]) -> Option<Attention> {
    Some(
        status(&this_week(reported(comments)))
            .unseen
            .as_ref()?
            .attention,
    )
}

#[test]
fn what_is_unseen_is_ranked_by_what_it_asks_of_the_operator() {
    let answered = ("mira", "It is in the parser.", 200);
    let warned = ("me", "Any news?\n\n<!-- tidewatch:nudge -->", 9);
    let remark = |who, days| (who, "It also happens with the new build.", days);
    for (expected, comments) in [
        (None, vec![answered, remark("femi", 30)]),
        (None, vec![answered, remark("bot", 1)]),
        (None, vec![answered, remark("femi", 2), ("me", "Noted.", 1)]),
        (
            Some(Attention::Addressed),
            vec![warned, ("dana", "Please close it", 1)],
        ),
        (
            Some(Attention::Addressed),
            vec![answered, ("femi", "@me is this planned?", 1)],
        ),
        (
            Some(Attention::Busy),
            vec![
                answered,
                remark("femi", 3),
                remark("lee", 2),
                remark("ana", 1),
            ],
        ),
        (Some(Attention::Other), vec![answered, remark("femi", 1)]),
        (
            Some(Attention::Chatter),
            vec![answered, ("dana", "Thanks!", 1)],
        ),
        (Some(Attention::Chatter), vec![answered, ("femi", "+1", 1)]),
    ] {
        assert_eq!(attention(&comments), expected, "{comments:?}");
    }
}

#[test]
fn the_maintainers_turn_is_the_operators_only_where_no_other_is_active() {
    let awaits = |days| {
        let issue = reported(&[
            ("mira", "Which version is this?", days),
            ("dana", "2.1", 20),
        ]);
        status(&this_week(issue)).awaits_viewer()
    };
    assert!(awaits(200));
    assert!(!awaits(30));
}

#[test]
fn a_promise_stays_on_the_list_of_whoever_made_it() {
    let awaits =
        |who| status(&this_week(reported(&[(who, "I will look into it.", 60)]))).awaits_viewer();
    assert!(awaits("me"));
    assert!(!awaits("mira"));
}

#[test]
fn no_one_is_nudged_about_what_a_maintainer_filed_moved_or_confirmed() {
    let asked = || {
        labelled(
            reported(&[("me", "Which version is this?", 60)]),
            "needs-info",
            60,
        )
    };
    let is_nudged = |issue| advice(&around(issue, json!({}))).contains(&"nudge".to_owned());
    assert!(is_nudged(asked()));
    assert!(!is_nudged(Ticket {
        author: person("mira", "MEMBER"),
        ..asked()
    }));
    let mut moved = asked();
    moved.events.push(Event {
        kind: EventKind::Transferred,
        actor: person("mira", "MEMBER"),
        at: days_ago(70),
    });
    assert!(!is_nudged(moved));
    let confirmed = reported(&[
        ("mira", "I can reproduce this.", 70),
        ("me", "Which version is this?", 60),
    ]);
    assert!(!is_nudged(labelled(confirmed, "needs-info", 60)));
}

#[test]
fn a_close_that_was_undone_is_no_activity() {
    let active_at = |reopener| {
        let mut issue = reported(&[]);
        for (kind, who) in [(EventKind::Closed, "me"), (EventKind::Reopened, reopener)] {
            issue.events.push(Event {
                kind,
                actor: person(who, "MEMBER"),
                at: days_ago(1),
            });
        }
        issue.last_activity().at
    };
    assert_eq!(active_at("me"), days_ago(300));
    assert_eq!(active_at("mira"), days_ago(1));
}

#[test]
fn duplicates_are_guessed_unasked_only_where_history_has_some() {
    use crate::domain::ticket::{CloseReason, State};
    let are_too_rare = |duplicates| {
        let closed = (1..=200).map(|number| {
            let reason = if number <= duplicates {
                CloseReason::Duplicate
            } else {
                CloseReason::Completed
            };
            Ticket {
                number,
                state: State::Closed(Some(reason)),
                ..reported(&[])
            }
        });
        super::leads::are_duplicates_too_rare(&crate::testing::snapshot_of(closed, json!({})))
    };
    assert!(are_too_rare(3));
    assert!(!are_too_rare(4));
}

#[test]
fn only_a_needs_info_label_makes_a_nudge_threaten_a_close() {
    let threatens =
        |issue| format!("{:?}", status(&around(issue, json!({}))).action).contains("may be closed");
    let asked = || reported(&[("me", "Which version is this?", 60)]);
    assert_eq!(
        status(&around(asked(), json!({}))).action.summary(),
        "comment"
    );
    assert!(!threatens(asked()));
    assert!(threatens(labelled(asked(), "needs-info", 60)));
}

#[test]
fn a_quiet_bug_is_not_put_to_a_reporter_who_has_answered_or_once_it_is_diagnosed() {
    let is_asked = |comments: &[(&str, &str, i64)], label| {
        let bug = labelled(labelled(reported(comments), "bug", 280), label, 280);
        !status(&around(bug, json!({}))).action.is_keep()
    };
    let looked = ("mira", "It is in the parser.", 250);
    assert!(is_asked(&[looked], "ui"));
    assert!(!is_asked(&[looked], "has:plan"));
    let diagnosis = "The parser reads one byte past the end whenever the last line has no newline.";
    assert!(!is_asked(&[("mira", diagnosis, 250)], "ui"));
    assert!(!is_asked(
        &[
            ("mira", "Which version is this?", 270),
            ("dana", "2.1", 260),
            looked
        ],
        "ui"
    ));
}

#[test]
fn a_nudge_needs_a_plain_request_or_a_label_that_the_reporter_has_not_answered() {
    let is_nudged = |issue| !status(&around(issue, json!({}))).action.is_keep();
    assert!(is_nudged(reported(&[(
        "me",
        "Could you send the log?",
        60
    )])));
    assert!(!is_nudged(reported(&[(
        "me",
        "Is the cache involved?",
        60
    )])));
    let after_an_answer = |last| {
        let talk = [
            ("me", "Could you send the log?", 90),
            ("dana", "Here it is.", 80),
            ("me", last, 70),
        ];
        is_nudged(labelled(reported(&talk), "needs-info", 60))
    };
    assert!(after_an_answer("Could you send the settings too?"));
    assert!(!after_an_answer("That is odd."));
}
