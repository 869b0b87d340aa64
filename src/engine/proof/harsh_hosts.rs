//! Syncs on a GitHub with limits of its own choosing: the queue is as on a kind one, or says what
//! is missing.

use std::cell::RefCell;
use std::time::Duration;

use serde_json::{Value, json};

use super::assert_problem;
use super::syncing::{add_issues, calls_of, synced, take_log};
use crate::domain::item::{Item, Order, Scope};
use crate::domain::run::Status;
use crate::domain::snapshot::Snapshot;
use crate::engine::sync::UnreadPart;
use crate::engine::{Engine, WorkUpdate};
use crate::github::PauseCause;
use crate::sandbox::{Call, world};
use crate::testing::{Rig, days_ago, is_exhaustive, statuses};

const HOUR: Duration = Duration::from_secs(3600);
const SCOPES: [Scope; 3] = [Scope::Issues, Scope::Threads, Scope::Github];

fn sync(rig: &Rig, engine: &Engine) -> anyhow::Result<()> {
    rig.runtime.block_on(engine.sync(&SCOPES, &|_| ()))
}

/// Syncs an hour apart until one ends well.
fn queue(rig: &Rig) -> (Snapshot, Vec<Item>) {
    for _ in 0..100 {
        let engine = rig.engine();
        if let Err(error) = sync(rig, &engine) {
            assert!(
                format!("{error:#}").contains("goes on from here"),
                "{error:#}"
            );
            rig.options.clock.skip(HOUR);
            continue;
        }
        engine.learn().unwrap();
        let snapshot = engine.snapshot(&SCOPES).unwrap();
        let items = engine.decided_items(&snapshot, &SCOPES).unwrap();
        return (snapshot, items);
    }
    panic!("the syncs get no further");
}

fn comment_on(rig: &Rig, number: u64) -> Order {
    let items = queue(rig).1;
    let item = items
        .iter()
        .find(|it| it.subject.target.number() == Some(number));
    let action = json!({ "type": "comment", "body": "Hi" });
    Rig::order(&items, &item.unwrap().id, action)
}

/// Only a classic token may see which team it is.
fn request_a_team(rig: &Rig, pull: u64) {
    let mut server = rig.sandbox.server();
    server.world.ticket(pull).unwrap().requested_teams = vec!["maintainers".to_owned()];
}

fn draw_quirks(random: &mut fastrand::Rng) -> Value {
    // Evenly over the orders of magnitude, from less than one pull request to more than a page of
    // issues.
    let mut threshold = || match random.bool() {
        true => (40.0 * 1000_f64.powf(random.f64())) as u64,
        false => 0,
    };
    let mut quirks = json!({ "resource_limit": threshold(), "timeout_nodes": threshold() });
    quirks["enterprise"] = random.bool().into();
    quirks["token"] = random.choice(["classic", "fine-grained"]).into();
    if random.bool() {
        quirks["latency"] = random.u64(200..3000).into();
        quirks["response_budget"] = random.u64(4000..60_000).into();
    }
    if random.u8(..3) == 0 {
        quirks["remaining"] = json!({ "graphql": random.u64(0..60) });
    }
    if random.u8(..3) == 0 {
        quirks["broken_numbers"] = json!([random.choice([46, 48, 52])]);
    }
    quirks
}

#[test]
fn any_mix_of_limits_gives_the_queue_of_a_kind_host_or_says_what_is_missing() {
    let project = Rig::project();
    let start = || {
        let rig = Rig::on(project.clone());
        request_a_team(&rig, 48);
        rig
    };
    let (_, expected) = queue(&start());
    for seed in 0..if is_exhaustive() { 60 } else { 5 } {
        let quirks = draw_quirks(&mut fastrand::Rng::with_seed(seed));
        let rig = start();
        rig.configure(quirks.clone());
        let (snapshot, items) = queue(&rig);
        let Some(broken) = quirks["broken_numbers"][0].as_u64() else {
            assert_eq!(json!(items), json!(expected), "{quirks}");
            continue;
        };
        let why = &snapshot.unread[&Scope::Github];
        assert!(
            why.contains(&format!("#{broken}: GitHub left out")),
            "{quirks}: {why}"
        );
        assert!(
            items
                .iter()
                .all(|it| it.subject.target.number() != Some(broken))
        );

        rig.configure(json!({ "broken_numbers": [] }));
        assert_eq!(json!(queue(&rig).1), json!(expected), "{quirks}");
    }
}

#[test]
fn a_lost_entry_is_not_laid_to_a_field_in_it_that_was_refused() {
    let rig = Rig::new();
    request_a_team(&rig, 48);
    rig.configure(json!({ "token": "fine-grained", "broken_numbers": [48] }));
    let (snapshot, _) = queue(&rig);
    let why = &snapshot.unread[&Scope::Github];
    assert!(why.contains("#48: GitHub left out an entry"), "{why}");
}

#[test]
fn a_size_that_worked_is_where_the_next_process_starts() {
    let rig = Rig::new();
    rig.configure(json!({ "timeout_nodes": 2000 }));
    sync(&rig, &rig.engine()).unwrap();
    take_log(&rig);
    sync(&rig, &rig.engine()).unwrap();
    let log = take_log(&rig);
    let sizes = calls_of(&log, "ChangedIssues").map(|it| it.body["variables"]["first"].clone());
    assert_eq!(Vec::from_iter(sizes), [12]);
}

#[test]
fn a_query_that_is_too_heavy_at_any_size_is_named_with_its_request_id() {
    let rig = Rig::new();
    rig.configure(json!({ "timeout_nodes": 4 }));
    let error = format!("{:#}", sync(&rig, &rig.engine()).unwrap_err());
    assert!(error.contains("Pulls, request id SANDBOX:"), "{error}");
}

#[test]
fn a_secondary_limit_is_waited_out_with_a_word_to_the_user() {
    let rig = Rig::new();
    rig.fault(json!({ "match": " Repository$", "effect": "secondary_limit", "retry_after": 60 }));
    let pauses = RefCell::new(0);
    let report = |update| {
        if matches!(
            update,
            WorkUpdate::Paused {
                is_new: true,
                cause: PauseCause::RateLimit,
                ..
            }
        ) {
            *pauses.borrow_mut() += 1;
        }
    };
    let began = rig.options.clock.instant();
    let engine = rig.engine();
    rig.runtime.block_on(engine.sync(&SCOPES, &report)).unwrap();
    assert_eq!(pauses.into_inner(), 1);
    assert!(rig.options.clock.instant() - began >= Duration::from_secs(60));
    assert!(engine.snapshot(&SCOPES).unwrap().unread.is_empty());
}

#[test]
fn a_slow_host_is_given_less_than_its_minute_of_response_time() {
    let rig = Rig::new();
    add_issues(&rig, 100);
    rig.configure(json!({ "latency": 4000, "resource_limit": 1000 }));
    let paused = RefCell::new(false);
    let report = |update| {
        *paused.borrow_mut() |= matches!(
            update,
            WorkUpdate::Paused {
                cause: PauseCause::OwnPace,
                ..
            }
        )
    };
    let engine = rig.engine();
    rig.runtime.block_on(engine.sync(&SCOPES, &report)).unwrap();
    assert!(paused.into_inner());
}

#[test]
fn a_budget_goes_to_open_items_first_and_the_next_sync_goes_on_from_there() {
    let rig = Rig::new();
    add_issues(&rig, 900);
    for issue in &mut rig.sandbox.server().world.issues {
        if issue.number >= 1300 {
            issue.state = "closed".to_owned();
            issue.closed_at = Some(days_ago(20));
        }
    }
    rig.configure(json!({ "remaining": { "graphql": 55 } }));
    let engine = rig.engine();
    let error = sync(&rig, &engine).unwrap_err();
    let words = format!("{error:#}");
    assert!(
        error.downcast_ref() == Some(&UnreadPart::History) && words.contains("renewed in"),
        "{words}"
    );
    assert!(engine.snapshot(&SCOPES).unwrap().unread.is_empty());
    assert!(rig.sandbox.server().points_left().unwrap().0 >= 10);

    let pages_of_history = |log: &[Call]| {
        let pages = calls_of(log, "Issues");
        pages
            .filter(|it| it.body["variables"]["states"][0] == "CLOSED")
            .count()
    };
    let before = pages_of_history(&take_log(&rig));
    rig.options.clock.skip(HOUR);
    sync(&rig, &rig.engine()).unwrap();
    assert!(before > 0);
    assert_eq!(before + pages_of_history(&take_log(&rig)), 7);
}

#[test]
fn comments_that_are_counted_and_not_shown_are_not_asked_for_again_and_support_no_close() {
    let rig = Rig::new();
    let closes = |items: &[Item]| {
        let closing = items.iter().filter(|it| it.action.ends_subject());
        Vec::from_iter(closing.filter_map(|it| it.subject.target.number()))
    };
    assert_ne!(closes(&queue(&rig).1), [0; 0]);

    let rig = Rig::new();
    for ticket in rig.sandbox.server().world.tickets_mut() {
        ticket.hidden_comments = 1;
    }
    let (snapshot, items) = queue(&rig);
    assert_eq!(closes(&items), [0; 0]);
    assert!(snapshot.unread.is_empty());
    assert!(
        snapshot
            .warnings
            .concat()
            .contains("counts more comments than it shows")
    );
    take_log(&rig);
    assert!(synced(&rig).has_all_records);
    take_log(&rig);
    sync(&rig, &rig.engine()).unwrap();
    let log = take_log(&rig);
    assert_eq!(
        calls_of(&log, "Issues")
            .chain(calls_of(&log, "Tickets"))
            .count(),
        0
    );
}

#[test]
fn what_was_refused_is_read_once_the_token_may() {
    let rig = Rig::new();
    for pull in &mut rig.sandbox.server().world.pulls {
        pull.requested_teams = vec!["maintainers".to_owned()];
    }
    rig.configure(json!({ "token": "fine-grained" }));
    assert!(
        synced(&rig)
            .warnings
            .concat()
            .contains("reviewRequests.requestedReviewer")
    );
    rig.configure(json!({ "token": "classic" }));
    assert!(synced(&rig).open_pulls().all(|pull| pull.gaps.is_empty()));
}

#[test]
fn an_issue_that_cannot_be_read_is_not_taken_for_deleted_and_takes_no_write() {
    let rig = Rig::new();
    let order = comment_on(&rig, 52);
    rig.configure(json!({ "broken_numbers": [52] }));
    let run = rig.apply(&[order]);
    assert_eq!((statuses(&run), rig.writes()), (vec![Status::Failed], 0));
    assert_problem(&run, "Something went wrong");
    assert!(rig.engine().snapshot(&[]).unwrap().ticket(52).is_some());
}

#[test]
fn a_sync_just_after_a_run_keeps_what_the_listings_do_not_show_yet() {
    let rig = Rig::new();
    let order = comment_on(&rig, 52);
    rig.configure(json!({ "read_lag": 600 }));
    assert!(rig.apply(&[order]).is_verified());
    assert_eq!(synced(&rig).ticket(52).unwrap().comments.len(), 1);
    assert!(rig.undo(None).is_verified());
    assert_eq!(rig.ticket(52).comments, Vec::<world::Comment>::new());
}
