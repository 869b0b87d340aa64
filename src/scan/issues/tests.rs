use std::sync::Arc;

use serde_json::{Value, json};

use super::*;
use crate::domain::item::Kind;
use crate::domain::snapshot::{Fix, IssueTemplate, Merges, Snapshot};
use crate::domain::ticket::{Author, Event, EventKind, Pull, State, Ticket};
use crate::learn::tests::repository;
use crate::testing::{comment, days_ago, issue, person};

pub(super) fn reported(comments: &[(&str, &str, i64)]) -> Ticket {
    let author = |login: &str| Author {
        is_app: login == "bot",
        ..person(
            login,
            if ["me", "mira"].contains(&login) {
                "MEMBER"
            } else {
                "NONE"
            },
        )
    };
    let comments = comments
        .iter()
        .map(|(login, body, days)| comment(author(login), body, *days))
        .collect();
    Ticket {
        number: 5,
        author: author("dana"),
        created_at: days_ago(300),
        comments,
        ..issue("It hangs", "")
    }
}

pub(super) fn labelled(mut issue: Ticket, name: &str, days: i64) -> Ticket {
    issue.labels.push(name.to_owned());
    issue.events.push(Event {
        kind: EventKind::Labeled(name.into()),
        actor: person("mira", ""),
        at: days_ago(days),
    });
    issue
}

pub(super) fn around(subject: Ticket, settings: Value) -> Snapshot {
    let merged = Ticket {
        number: 3,
        state: State::Merged,
        pull: Some(Box::<Pull>::default()),
        ..issue("Fix", "")
    };
    let unmerged = Ticket {
        number: 4,
        state: State::Open,
        ..merged.clone()
    };
    Snapshot {
        settings: Arc::new(serde_json::from_value(settings).unwrap()),
        ..repository(vec![issue("Older", ""), merged, unmerged, subject], &[])
    }
}

/// Returns the items' summaries, with a `*` on those that approve-all takes.
pub(super) fn advice(snapshot: &Snapshot) -> Vec<String> {
    let has_turn = |item: &Item| {
        !matches!(
            item.details.json()["turn"].as_str(),
            Some("nobody" | "pull")
        )
    };
    scan(&Statuses::of(snapshot))
        .iter()
        .filter(|item| {
            item.kind != Kind::Status
                || !item.action.is_keep()
                || item.urgency > Urgency::Low
                || has_turn(item)
        })
        .map(|item| format!("{}{}", item.summary(), if item.batch { "*" } else { "" }))
        .collect()
}

#[test]
fn whose_turn_it_is() {
    const NUDGE: &str = "Any news?\n\n<!-- tidewatch:nudge -->";
    const WAITING: &str = "waiting on reporter";
    let asked = |days| ("mira", "Which version is this?", days);
    for (expected, issue) in [
        (
            &["needs a reply"][..],
            reported(&[
                ("bot", "Thanks! Which version?", 290),
                ("femi", "Same here?", 200),
            ]),
        ),
        (&[WAITING], reported(&[asked(29)])),
        (&["comment"], reported(&[asked(30), ("bot", "Ping", 1)])),
        (&["comment"], reported(&[("dana", NUDGE, 95), asked(90)])),
        (&["nudged"], reported(&[asked(90), ("me", NUDGE, 13)])),
        (&["close"], reported(&[asked(90), ("me", NUDGE, 14)])),
        (
            &["femi replied"],
            reported(&[
                asked(90),
                ("me", NUDGE, 40),
                ("femi", "I have it on 2.1", 20),
            ]),
        ),
        (
            &["reporter answered"],
            reported(&[asked(90), ("me", NUDGE, 40), ("dana", "2.1", 20)]),
        ),
        (
            &["label -Needs: Info*"],
            labelled(
                reported(&[asked(90), ("dana", "2.1", 20)]),
                "Needs: Info",
                90,
            ),
        ),
        (
            &[WAITING],
            labelled(
                reported(&[("dana", "2.1", 20), asked(10)]),
                "needs-info",
                90,
            ),
        ),
        (&["nudged"], labelled(reported(&[asked(90)]), "Stale", 5)),
        (
            &["label -stale*"],
            labelled(reported(&[asked(90), ("dana", "Still so", 2)]), "stale", 30),
        ),
        (&[], reported(&[("mira", "Should we drop this?", 90)])),
        (&[], reported(&[("mira", "@tomas can you look?", 90)])),
        (&[], reported(&[("mira", "Would you send a PR?", 90)])),
        (&[], reported(&[("mira", "> Is it known?\n\nYes.", 90)])),
        (
            &[],
            reported(&[asked(90), ("mira", "Never mind, found it.", 80)]),
        ),
    ] {
        let comments = format!(
            "{:?}",
            issue
                .comments
                .iter()
                .map(|comment| &comment.body)
                .collect::<Vec<_>>()
        );
        assert_eq!(advice(&around(issue, json!({}))), expected, "{comments}");
    }
    let silent = || reported(&[asked(90), ("me", NUDGE, 14)]);
    assert_eq!(
        advice(&around(
            silent(),
            json!({ "tidy": { "close_stale": true } })
        ))[0],
        "close*"
    );
    assert_eq!(
        advice(&around(silent(), json!({ "issues": { "close_days": -1 } })))[0],
        "nudged"
    );
    assert_eq!(
        advice(&around(
            labelled(silent(), "keep", 99),
            json!({ "tidy": { "exempt_labels": ["Keep"] } })
        )),
        [WAITING]
    );
}

#[test]
fn only_a_maintainers_plain_word_pre_fills_a_close() {
    let closes = |login, body| {
        advice(&around(reported(&[(login, body, 1)]), json!({})))
            .into_iter()
            .find(|advice| advice.starts_with("close"))
    };
    for body in [
        "Duplicate of #1",
        "Thanks. This is a dup of https://github.com/acme/widget/issues/1.",
    ] {
        assert_eq!(closes("mira", body).unwrap(), "close, duplicate of #1");
        assert_eq!(closes("femi", body), None);
    }
    assert_eq!(closes("mira", "Fixed by #3.").unwrap(), "close");
    for body in [
        "Duplicate of #1?",
        "Not a duplicate of #1",
        "Possibly a duplicate of #1",
        "> Duplicate of #1",
        "#2 is a duplicate of #1",
        "Duplicate of other/repo#1",
        "Duplicate of #5",
        "Duplicate of #3",
        "Duplicate of #99",
        "Fixed by #4",
        "Partly fixed by #3",
        "Fixed by #3, but only on Linux",
    ] {
        assert_eq!(closes("mira", body), None, "{body}");
    }
}

#[test]
fn a_merged_fix_counts_unless_the_issue_was_reopened() {
    let numbers = |text| {
        crate::status::statements::fixed_issues(text, "acme/widget")
            .into_iter()
            .map(|(number, _)| number)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        numbers(
            "Fixes #5, closes acme/widget#6.\nDoes not fix #7.\n<!-- Fixes #8 -->\n\
             See #9. Fixes a/b#10"
        ),
        [5, 6]
    );
    let mut snapshot = around(reported(&[]), json!({}));
    let fix = Fix {
        base: "main".to_owned(),
        pull: 3,
        url: String::new(),
        merged_at: days_ago(9),
        quote: String::new(),
    };
    snapshot.merges = Arc::new(Merges {
        fixes: [(5, fix)].into(),
        ..Merges::default()
    });
    assert_eq!(advice(&snapshot), ["close"]);
    snapshot.ticket_mut(5).unwrap().events.push(Event {
        kind: EventKind::Reopened,
        actor: Author::default(),
        at: days_ago(8),
    });
    assert_eq!(advice(&snapshot), ["needs a reply"]);
}

#[test]
fn with_no_history_templates_and_titles_give_a_type_at_low_confidence() {
    let form = IssueTemplate {
        marks: vec!["TYPE: BUG".to_owned()],
        body: "### Steps\n### Version".to_owned(),
        ..IssueTemplate::default()
    };
    let of = |ticket: Ticket, labels: &[&str]| {
        advice(&Snapshot {
            templates: Arc::new(vec![form.clone()]),
            ..repository(vec![ticket], labels)
        })
    };
    let labels = ["Type: Bug", "Type: Feature"];
    assert_eq!(
        of(issue("It hangs", "### Steps\r\nRun it"), &labels),
        ["label +Type: Bug"]
    );
    assert_eq!(
        of(issue("[Feature request] Tabs", ""), &labels),
        ["label +Type: Feature"]
    );
    assert_eq!(of(issue("Tabs", ""), &labels), ["no type"]);
    assert!(of(issue("bug: tabs", ""), &["docker"]).is_empty());

    let typed = Ticket {
        number: 2,
        issue_type: Some("Bug".to_owned()),
        ..issue("Old", "")
    };
    assert_eq!(
        advice(&repository(vec![typed, issue("fix(ui): tabs", "")], &[])),
        ["type Bug"]
    );
}
