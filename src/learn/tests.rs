use std::sync::Arc;

use serde_json::json;

use super::*;
use crate::domain::item::Confidence;
use crate::domain::snapshot::{Guess, Insight, Insights, Snapshot};
use crate::domain::ticket::{Author, Event, EventKind, Label, State, Ticket};
use crate::testing::{days_ago, issue, snapshot_of};

pub fn repository(tickets: Vec<Ticket>, labels: &[&str]) -> Snapshot {
    let mut snapshot = snapshot_of(tickets, json!({}));
    Arc::make_mut(snapshot.repository.as_mut().unwrap()).labels =
        labels.iter().map(|name| Label::new(name, "")).collect();
    snapshot
}

fn numbered(number: u64, title: &str, body: &str, labels: &[&str]) -> Ticket {
    let state = if labels.is_empty() {
        State::Open
    } else {
        State::Closed(None)
    };
    let labels = labels.iter().map(ToString::to_string).collect();
    Ticket {
        number,
        labels,
        state,
        created_at: days_ago(5000 - number as i64),
        ..issue(title, body)
    }
}

/// Issues whose words follow their kind and area, or with `noise`, whose labels are drawn by lot.
fn history(count: u64, noise: bool) -> Vec<Ticket> {
    let kinds = [
        ("kind/bug", "crashes fails broken error wrong 崩溃了"),
        ("kind/feature", "add support allow option wish 希望支持"),
    ];
    let areas = [
        ("area/net", "socket proxy timeout dns"),
        ("area/ui", "button colour window font"),
    ];
    let mut lot = fastrand::Rng::with_seed(7);
    let mut one = |number| {
        let kind = kinds[lot.usize(..2)];
        let area = areas[lot.usize(..2)];
        let pool: Vec<&str> = [kind.1, area.1, "the when my after file project"]
            .iter()
            .flat_map(|words| words.split(' '))
            .collect();
        let mut text = |length| {
            (0..length)
                .map(|_| pool[lot.usize(..pool.len())])
                .collect::<Vec<_>>()
                .join(" ")
        };
        let title = text(4);
        let body = text(25);
        numbered(
            number,
            &title,
            &body,
            &[
                if noise {
                    kinds[lot.usize(..2)].0
                } else {
                    kind.0
                },
                area.0,
                "priority: high",
            ],
        )
    };
    (1..=count).map(&mut one).collect()
}

const LABELS: [&str; 5] = [
    "kind/bug",
    "kind/feature",
    "area/net",
    "area/ui",
    "priority: high",
];

fn insights(history: Vec<Ticket>, open: &[(&str, &str)]) -> Vec<Insight> {
    let open = open
        .iter()
        .zip(3000..)
        .map(|((title, body), number)| numbered(number, title, body, &[]));
    let mut insights = Insights::new();
    Memory::default().update(
        &repository(history.into_iter().chain(open).collect(), &LABELS),
        &mut insights,
    );
    insights
        .into_values()
        .map(std::sync::Arc::unwrap_or_clone)
        .collect()
}

fn verdict(guess: &Option<Guess>) -> Option<(&str, Confidence)> {
    guess
        .as_ref()
        .and_then(|guess| Some((guess.label.as_str(), guess.standing?.0)))
}

#[test]
fn type_labels_are_found_in_any_spelling_and_workflow_labels_are_left_out() {
    for kinds in [
        ["bug", "enhancement"],
        ["Type: Bug", "Type: Regression"],
        ["kind/bug", "kind/cleanup"],
        ["C-bug", "C-enhancement"],
        ["🐛 Bug", ":sparkles: feature request"],
    ] {
        let others = [
            "stale",
            "wontfix",
            "P-high",
            "good first issue",
            "needs-info",
            "priority/critical",
            "A-net",
            "docker",
        ];
        let roles = Roles::of(&repository(Vec::new(), &[&kinds[..], &others].concat()));
        assert_eq!(roles.kinds, kinds.map(str::to_owned).into());
        assert_eq!(
            roles.areas_of(&numbered(1, "", "", &others)),
            ["A-net", "docker"]
        );
    }
}

#[test]
fn kind_and_area_are_learned_with_their_telling_words() {
    let found = insights(
        history(200, false),
        &[
            (
                "proxy crashes broken",
                "the socket fails error wrong 崩溃了 after timeout dns crashes broken",
            ),
            (
                "希望支持 font",
                "希望支持 button colour option add allow wish",
            ),
        ],
    );
    assert_eq!(
        verdict(&found[0].kind),
        Some(("kind/bug", Confidence::High))
    );
    assert_eq!(
        verdict(&found[0].areas.first().cloned()).unwrap().0,
        "area/net"
    );
    assert!(
        found[0]
            .kind
            .as_ref()
            .unwrap()
            .words
            .contains(&"crashes".to_owned())
    );
    assert_eq!(verdict(&found[1].kind).unwrap().0, "kind/feature");
}

#[test]
fn labels_drawn_by_lot_never_give_a_confident_guess() {
    let probes = history(260, false).split_off(200);
    let open: Vec<(&str, &str)> = probes
        .iter()
        .map(|issue| (issue.title.as_str(), issue.body.as_str()))
        .collect();
    assert!(
        insights(history(200, true), &open)
            .iter()
            .all(|insight| verdict(&insight.kind).is_none_or(|(_, level)| level == Confidence::Low))
    );
}

#[test]
fn what_history_cannot_speak_to_is_an_abstention() {
    let log = "2026-01-01 INFO worker 17 heartbeat\n".repeat(1800);
    let strange = [
        ("", ""),
        ("?", ""),
        ("启动时窗口闪烁", "升级以后每次打开都会这样"),
        ("log", &log),
    ];
    assert!(
        insights(history(200, false), &strange)
            .iter()
            .all(|insight| verdict(&insight.kind).is_none() && insight.areas.is_empty())
    );
    let only = |labels: &[&str]| {
        history(200, false)
            .into_iter()
            .map(|old| numbered(old.number, &old.title, &old.body, labels))
            .collect()
    };
    for thin in [
        Vec::new(),
        history(12, false),
        only(&["kind/bug"]),
        only(&["priority: high"]),
    ] {
        assert!(
            insights(thin, &[("proxy crashes", "the socket fails with error")])[0]
                .kind
                .is_none()
        );
    }
}

#[test]
fn a_shared_trace_counts_and_a_shared_template_does_not() {
    let form = |own: &str| {
        format!(
            "### Describe the problem in as much detail as you can\n{own}\n\
             ### Which operating system and version do you use\n\
             - [x] I have searched the existing issues carefully"
        )
    };
    let trace = "TypeError: cannot read frobnicator of undefined\nat render (view.js:12)";
    let mut old: Vec<Ticket> = (1..=30)
        .map(|n| {
            numbered(
                n,
                &format!("topic{n}"),
                &form(&format!("{0}x {0}y", "z".repeat(n as usize))),
                &["kind/bug"],
            )
        })
        .collect();
    old.push(numbered(31, "Blank page", trace, &["kind/bug"]));
    let found = insights(
        old,
        &[
            ("Nothing appears", &form(trace)),
            ("Unrelated", &form("banana")),
        ],
    );
    assert_eq!(
        found[0]
            .similar
            .iter()
            .map(|similar| similar.number())
            .collect::<Vec<_>>(),
        [31]
    );
    assert!(found[1].similar.is_empty() && found.iter().all(|insight| insight.repeats.is_none()));
}

#[test]
fn only_a_resubmission_repeats() {
    let body = "Opening a workspace with two roots leaves the sidebar empty until the window is \
        resized by hand.";
    let open = [
        ("Sidebar empty on Linux", body),
        ("sidebar empty on linux!", &format!("{body}\r\n")),
        ("Sidebar empty on Windows", body),
        ("Help", ""),
        ("Help", ""),
    ];
    assert_eq!(
        insights(Vec::new(), &open)
            .iter()
            .map(|insight| insight.repeats)
            .collect::<Vec<_>>(),
        [None, Some(3000), None, None, None]
    );
}

#[test]
fn a_small_change_updates_only_its_issue() {
    let mut snapshot = repository(history(1100, false), &LABELS);
    let mut memory = Memory::default();
    let mut insights = Insights::new();
    assert!(memory.update(&snapshot, &mut insights) && !memory.update(&snapshot, &mut insights));
    snapshot.tickets.insert(
        3000,
        Arc::new(numbered(
            3000,
            "proxy crashes",
            "socket fails with error",
            &[],
        )),
    );
    assert!(memory.update(&snapshot, &mut insights));
    assert_eq!(
        (memory.drift, verdict(&insights[&3000].kind).unwrap().0),
        (1, "kind/bug")
    );
    snapshot.tickets.remove(&3000);
    assert!(memory.update(&snapshot, &mut insights) && insights.is_empty());
}

#[test]
fn a_replay_does_not_see_labels_that_came_later() {
    let guesses = |tickets| {
        backtest::replay(&repository(tickets, &LABELS))
            .values()
            .filter(|insight| insight.kind.is_some())
            .count()
    };
    let labelled_today = |issue: Ticket| {
        let event = |label: &String| Event {
            kind: EventKind::Labeled(label.into()),
            actor: Author::default(),
            at: days_ago(0),
        };
        Ticket {
            events: issue.labels.iter().map(event).collect(),
            ..issue
        }
    };
    assert_eq!(guesses(history(100, false)), 70);
    assert_eq!(
        guesses(
            history(100, false)
                .into_iter()
                .map(labelled_today)
                .collect()
        ),
        0
    );
}

#[test]
fn a_kind_that_has_no_type_label_is_not_called_another() {
    let renamed = |mut issue: Ticket| {
        if issue.labels[0] == "kind/bug" {
            issue.labels[0] = "confirmed-bug".to_owned();
        }
        issue
    };
    let mut past = history(260, false);
    let probes = past.split_off(200);
    let bugs = probes.iter().filter(|it| it.has_label("kind/bug"));
    let open = Vec::from_iter(bugs.map(|it| (it.title.as_str(), it.body.as_str())));
    let found = insights(past.into_iter().map(renamed).collect(), &open);
    let is_batched =
        |it: &&Insight| verdict(&it.kind).is_some_and(|(_, level)| level > Confidence::Low);
    assert!(found.len() > 20 && found.iter().filter(is_batched).count() <= 1);
}

#[test]
fn a_label_on_which_a_bot_closes_is_never_an_area() {
    let event = |kind, login: &str| Event {
        kind,
        actor: Author {
            is_app: login == "closer",
            ..crate::testing::person(login, "")
        },
        at: days_ago(3),
    };
    let areas = |label: &str, is_followed_by_close: bool| {
        let one = |number| {
            let mut issue = numbered(number, "", "", &[label]);
            issue
                .events
                .push(event(EventKind::Labeled(label.into()), "tomas"));
            issue
                .events
                .extend(is_followed_by_close.then(|| event(EventKind::Closed, "closer")));
            issue
        };
        Roles::of(&repository((1..9).map(one).collect(), &[label]))
            .areas()
            .count()
    };
    assert_eq!(
        [
            areas("extension", false),
            areas("extension", true),
            areas("*caused-by-extension", false)
        ],
        [1, 0, 0]
    );
}

#[test]
fn the_commonest_label_is_not_given_to_a_text_like_no_other() {
    let mut issues = history(600, false);
    issues.retain(|it| it.labels[0] == "kind/bug" || it.number % 9 == 0);
    let advertisement = "the best casino project after dark, when my bonus spins await";
    issues.push(numbered(
        700,
        "Cheap watches and jewels",
        advertisement,
        &[],
    ));
    issues.push(numbered(
        701,
        "proxy crashes",
        "the socket fails when my dns is broken",
        &[],
    ));
    let snapshot = repository(issues, &["kind/bug", "kind/feature"]);
    let mut insights = Insights::new();
    Memory::default().update(&snapshot, &mut insights);
    let is_guessed = |number| insights[&number].kind.as_ref().unwrap().standing.is_some();
    assert!(!is_guessed(700) && is_guessed(701));
}

#[test]
fn a_label_earns_no_confidence_by_being_the_commonest() {
    let guesses = || Vec::from_iter((0..400).map(|at| (1.0 + at as f32 / 400.0, at % 10 != 0)));
    let standing = |share| calibration::Calibration::fit(guesses(), share).standing_of(1.9);
    assert!(standing(0.3).is_some() && standing(0.9).is_none());
}
