//! The one status of an issue, and the step that follows from it.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::scan;
use super::tests::{advice, around, labelled, reported};
use crate::domain::action::Action;
use crate::domain::item::{Choice, Confidence, Item, Kind, SavedDecision, SittingNotes, Urgency};
use crate::domain::snapshot::{Guess, Insight, Similar, Snapshot, Tally};
use crate::domain::ticket::{Pull, State, Ticket};
use crate::learn::tests::repository;
use crate::scan::quotas::take_quotas;
use crate::status::{Statuses, bots};
use crate::testing::{TODAY, comment, days_ago, issue, person};

const WARNING: &str = "Any news?\n\n<!-- tidewatch:nudge -->";

fn items(snapshot: &Snapshot) -> Vec<Item> {
    scan(&Statuses::of(snapshot))
}

fn state(snapshot: &Snapshot) -> String {
    Statuses::of(snapshot)
        .issue(&snapshot.tickets[&5])
        .state
        .name()
        .to_string()
}

fn closing_stale() -> Value {
    json!({ "tidy": { "close_stale": true } })
}

fn old(issue: Ticket) -> Ticket {
    Ticket {
        created_at: days_ago(2000),
        ..issue
    }
}

fn closes(snapshot: &Snapshot) -> bool {
    let all = crate::scan::scan(snapshot, &crate::domain::item::Scope::all());
    all.iter()
        .any(|item| item.subject.target.number() == Some(5) && item.action.ends_subject())
}

#[test]
fn nothing_is_closed_on_our_turn() {
    let answered = old(reported(&[
        ("mira", "Which version is this?", 410),
        ("dana", "2.1", 400),
    ]));
    let edited = Ticket {
        edited_at: Some(TODAY),
        ..reported(&[("mira", "Which version is this?", 50)])
    };
    for (expected, issue) in [
        ("answered", answered),
        ("answered", edited),
        ("needs-reply", old(reported(&[]))),
    ] {
        let snapshot = around(issue, closing_stale());
        assert_eq!(
            (state(&snapshot).as_str(), closes(&snapshot)),
            (expected, false)
        );
    }
}

#[test]
fn the_operators_own_reply_is_activity_and_a_formula_is_not() {
    let idle = |body| {
        let issue = old(reported(&[("mira", "Noted.", 400), ("me", body, 7)]));
        let snapshot = around(issue, json!({}));
        snapshot.days_since(
            Statuses::of(&snapshot)
                .issue(&snapshot.tickets[&5])
                .active_at,
        )
    };
    assert_eq!(idle("We plan this.\n\n<!-- tidewatch:step 1 -->"), 7);
    assert_eq!(idle(WARNING), 400);
}

#[test]
fn an_open_fix_outranks_a_warning() {
    let warned = reported(&[("mira", "Which version is this?", 60), ("me", WARNING, 20)]);
    let mut snapshot = around(warned, closing_stale());
    assert!(state(&snapshot) == "warned" && closes(&snapshot));
    snapshot.ticket_mut(4).unwrap().body = "Fixes #5".to_owned();
    assert!(state(&snapshot) == "fix-open" && !closes(&snapshot));
}

#[test]
fn a_bot_on_a_user_account_is_no_answer() {
    let greeted = |number| Ticket {
        number,
        comments: vec![comment(
            person("helper", "MEMBER"),
            "Thanks for the report. Someone will look at it as soon as they can.",
            9,
        )],
        ..reported(&[])
    };
    let state_among = |others: u64, settings: Value| {
        let mut snapshot = around(greeted(5), settings);
        snapshot
            .tickets
            .extend((10..10 + others).map(|number| (number, Arc::new(greeted(number)))));
        bots::mark(&mut snapshot.tickets, &snapshot.settings.issues.bots);
        state(&snapshot)
    };
    assert_eq!(state_among(0, json!({})), "active");
    assert_eq!(state_among(12, json!({})), "needs-reply");
    assert_eq!(
        state_among(0, json!({ "issues": { "bots": ["Helper"] } })),
        "needs-reply"
    );
}

#[test]
fn only_a_plain_withdrawal_pre_fills_a_close() {
    let is_closed = |login, body| closes(&around(reported(&[(login, body, 2)]), json!({})));
    for body in [
        "Cannot reproduce any more, this can be closed",
        "Never mind, my mistake.",
        "Upgrading fixed it, thanks!",
    ] {
        assert!(
            is_closed("dana", body) && !is_closed("femi", body),
            "{body}"
        );
    }
    for body in [
        "Please do *not* close this.",
        "> this can be closed\n\nWho decided that",
        "The bot wrote \"this can be closed\".",
        "Oh sure, this can be closed 🙄",
        "Yeah right, problem solved /s",
        "This can be closed once the docs are updated.",
        "Can this be closed?",
        "You can close it with Esc.",
        "It works now, but only with the workaround.",
        "Bitte nicht schließen, der Fehler ist noch da.",
        "这个问题还没有解决",
        "Export had the same fault until #3. Import could be fixed like that",
        "```\nthis can be closed\n```",
    ] {
        assert!(!is_closed("dana", body), "{body}");
    }
    let contested = reported(&[
        ("dana", "This can be closed.", 3),
        ("femi", "I have it on 2.1", 2),
    ]);
    assert!(!closes(&around(contested, json!({}))));
}

#[test]
fn deleted_authors_and_long_talks_bring_no_close() {
    let mut orphan = labelled(
        old(reported(&[("mira", "Which version is this?", 400)])),
        "bug",
        400,
    );
    orphan.author.login = None;
    assert_eq!(advice(&around(orphan, json!({}))), [""; 0]);
    let long = reported(&[("femi", "+1, this can be closed", 5); 500]);
    assert!(!closes(&around(long, json!({}))));
}

#[test]
fn a_quiet_issue_gets_the_step_that_suits_its_kind() {
    let quiet = |label, said| {
        around(
            labelled(old(reported(&[("mira", said, 1800)])), label, 1800),
            json!({}),
        )
    };
    let feature = quiet("feature", "Could you try my branch?");
    assert_eq!(
        (state(&feature).as_str(), advice(&feature).len()),
        ("quiet", 0)
    );
    assert_eq!(advice(&quiet("bug", "It is in the parser.")), ["nudge"]);
    assert_eq!(advice(&quiet("bug", "I can reproduce this.")), [""; 0]);
    assert_eq!(advice(&quiet("question", "Pass --force.")), ["close"]);
    assert_eq!(
        advice(&quiet("question", "I will look into it.")),
        ["mira promised"]
    );
}

#[test]
fn tracking_and_frozen_issues_never_go_stale() {
    let is_closed = |label| {
        closes(&around(
            labelled(old(reported(&[("mira", "Noted.", 400)])), label, 400),
            closing_stale(),
        ))
    };
    assert!(is_closed("docker"));
    for label in [
        "C-tracking-issue",
        "lifecycle/frozen",
        "Type: Epic",
        "no-stale",
        "keep open",
    ] {
        assert!(!is_closed(label), "{label}");
    }
}

#[test]
fn a_word_after_the_close_is_a_row_unless_it_is_old_or_answered() {
    let first_kind = |said: &[(&str, &str, i64)]| {
        let closed = Ticket {
            state: State::Closed(None),
            last_closed_at: Some(days_ago(30)),
            ..reported(said)
        };
        let snapshot = Snapshot {
            sitting: SittingNotes::at(TODAY, None, None),
            ..around(closed, json!({}))
        };
        crate::scan::scan(&snapshot, &[crate::domain::item::Scope::Issues])[0].kind
    };
    let why = |days| ("dana", "Why was this closed?", days);
    assert_eq!(first_kind(&[why(2)]), Kind::AfterClose);
    assert_eq!(first_kind(&[("dana", "Thanks!", 2)]), Kind::AfterClose);
    for said in [
        &[why(20)][..],
        &[why(2), ("mira", "See above.", 1)],
        &[("bot", "Locking.", 1)],
    ] {
        assert_ne!(first_kind(said), Kind::AfterClose, "{said:?}");
    }
}

#[test]
fn old_backlog_comes_in_helpings_that_deciding_does_not_refill() {
    let unanswered = |number| Ticket {
        number,
        votes: if number == 3 { 90 } else { 0 },
        ..old(reported(&[]))
    };
    let mut snapshot = repository((1..=25).map(unanswered).collect(), &[]);
    let sit = |snapshot: &Snapshot, saved: &HashMap<String, SavedDecision>| {
        let mut all = items(snapshot);
        let served = take_quotas(&mut all, saved, snapshot);
        all.retain(|item| item.urgency > Urgency::None && !saved.contains_key(&item.id));
        (all, served)
    };
    let (first, served) = sit(&snapshot, &HashMap::new());
    assert!(
        first.len() == 10
            && first
                .iter()
                .any(|item| item.subject.target.number() == Some(3))
    );

    let skip = |item: &Item| {
        (
            item.id.clone(),
            SavedDecision {
                choice: Choice::Skip,
                basis: item.basis.clone(),
                offered: None,
            },
        )
    };
    let saved = first.iter().map(skip).collect();
    snapshot.sitting = SittingNotes {
        served,
        ..SittingNotes::default()
    };
    assert_eq!(sit(&snapshot, &saved).0.len(), 0);
    snapshot.sitting = SittingNotes::default();
    assert_eq!(sit(&snapshot, &saved).0.len(), 10);
}

#[test]
fn an_unsure_area_is_offered_and_not_pre_filled() {
    let area = |confidence| {
        let mut snapshot = repository(vec![reported(&[])], &["network"]);
        let guess = Guess {
            label: "network".to_owned(),
            standing: Some((confidence, Tally { hits: 3, of: 4 })),
            words: Vec::new(),
        };
        let insight = Insight {
            areas: vec![guess],
            ..Insight::default()
        };
        snapshot.insights = Some(Arc::new([(5, insight.into())].into()));
        let found = items(&snapshot)
            .into_iter()
            .find(|it| it.kind == Kind::Labels);
        found.unwrap().summary()
    };
    assert_eq!(area(Confidence::Medium), "label +network");
    assert_eq!(area(Confidence::Low), "perhaps network");
}

#[test]
fn a_lead_pre_fills_nothing_and_leaves_out_one_authors_series() {
    let lead = |older: Ticket, score| {
        let mut snapshot = repository(vec![older, reported(&[])], &[]);
        let insight = Insight {
            similar: vec![Similar::new(1, score)],
            ..Insight::default()
        };
        snapshot.insights = Some(Arc::new([(5, insight.into())].into()));
        items(&snapshot)
            .into_iter()
            .find(|item| item.kind == Kind::MaybeDuplicate)
    };
    let found = lead(issue("Hangs", ""), 0.7).unwrap();
    assert!(found.action.is_keep() && !found.batch);
    assert_eq!(*found.on_approval(), Action::duplicate_of(1));
    assert!(lead(issue("Hangs", ""), 0.2).is_none());
    assert!(
        lead(
            Ticket {
                number: 1,
                ..reported(&[])
            },
            0.7
        )
        .is_none()
    );
}

#[test]
fn every_open_issue_has_one_status_and_no_pull_request_has_an_issues() {
    let pull = Ticket {
        number: 9,
        pull: Some(Box::<Pull>::default()),
        ..issue("Change", "")
    };
    let all = items(&repository(vec![issue("A", ""), reported(&[]), pull], &[]));
    let statuses = all.iter().filter(|item| item.kind == Kind::Status);
    assert_eq!(
        Vec::from_iter(statuses.map(|item| item.id.as_str())),
        ["acme/widget#1:status", "acme/widget#5:status"]
    );
}
