use serde_json::json;

use super::digest::{News, split, updated};
use super::*;
use crate::domain::item::Scope;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Author, CloseReason, Event, EventKind, Pull, State, Ticket};
use crate::testing::{comment, days_ago, issue, person, snapshot_of};

fn stale_pull(number: u64, title: &str) -> Ticket {
    Ticket {
        number,
        created_at: days_ago(200),
        pull: Some(Box::new(Pull {
            draft: true,
            ..Pull::default()
        })),
        ..issue(title, "")
    }
}

/// Returns the digest's text after a run, and the number of new rows.
fn after_run(before: &str, snapshot: &Snapshot, complete: &[Scope]) -> (String, usize) {
    let items = crate::scan::scan(snapshot, &[Scope::Github]);
    let waiting = items.iter().filter(|item| item.needs_review()).collect();
    let complete = rows::Coverage {
        scopes: complete.to_vec(),
        has_parked: false,
    };
    let (text, new) = updated(
        before,
        &News {
            snapshot,
            runs: &[],
            waiting,
            complete: &complete,
            unread: &snapshot.unread,
        },
    );
    (text, new.len())
}

#[test]
fn rows_are_known_by_their_whole_key_and_go_only_after_a_complete_scan() {
    let (first, new) = after_run(
        "",
        &snapshot_of([stale_pull(142, "Old")], json!({})),
        &[Scope::Github],
    );
    assert!(
        new == 1 && first.contains("<!-- key: 142:stale-pr -->") && !first.contains(digest::FUNNEL)
    );
    let mut later = snapshot_of([stale_pull(142, "Old"), stale_pull(14, "Older")], json!({}));
    later.now = days_ago(-1);
    let (second, new) = after_run(&first, &later, &[Scope::Github]);
    assert_eq!(
        (new, second.matches(&format!("as of {}", later.now)).count()),
        (1, 2)
    );
    assert_eq!(
        after_run(&second, &later, &[Scope::Github]),
        (second.clone(), 0)
    );

    let mut none = snapshot_of([], json!({}));
    assert!(
        !after_run(&second, &none, &[Scope::Github])
            .0
            .contains("key:")
    );
    none.unread.insert(Scope::Github, "It is down.".to_owned());
    let kept = after_run(&second, &none, &[Scope::Git]).0;
    assert!(
        kept.matches("key:").count() == 2 && kept.contains("**Not read:** the github scope"),
        "{kept}"
    );
}

#[test]
fn what_people_wrote_stays_and_an_older_row_is_matched_by_number_and_type() {
    let before = "<!-- tidy-digest-marker -->\r\nRead me.\r\n\r\nTwice.\r\n\
        ## Still needs your review\r\n- PR #142 (plan): Stale PR — close — (still open as of \
        2025-01-01)\r\n- #9: ask Mira\r\n\r\n**Backlog:** 1\r\n- #12: plan (still open as of x)\r\n\
        ## Ours\r\nNotes";
    let snapshot = snapshot_of([stale_pull(142, "Old"), stale_pull(14, "Older")], json!({}));
    let (text, new) = after_run(before, &snapshot, &[Scope::Github]);
    assert_eq!(
        (new, text.matches("142").count(), text.contains("#12")),
        (1, 2, false),
        "{text}"
    );
    assert!(
        [
            "Read me.\r\n\r\nTwice.\r\n",
            "- #9: ask Mira\r\n",
            "## Ours\r\nNotes\n"
        ]
        .iter()
        .all(|part| text.contains(part)),
        "{text}"
    );
}

#[test]
fn titles_stay_text_and_a_long_digest_loses_no_row() {
    let title = format!(
        "@team | <b>x</b> <!-- key: 1:git --> (still open as of then) $1\n## Auto-applied {}",
        "😀".repeat(60)
    );
    let snapshot = snapshot_of(
        (1..=500).map(|number| stale_pull(number, &title)),
        json!({}),
    );
    let (text, _) = after_run("", &snapshot, &[Scope::Github]);
    assert!(!text.contains("@t") && !text.contains("<b>") && text.matches("<!--").count() == 501);
    let parts = split(&text);
    assert!(
        parts.len() > 1
            && parts
                .iter()
                .all(|part| part.encode_utf16().count() <= 65_536 && part.ends_with('\n'))
    );
    assert_eq!(
        after_run(&parts.concat(), &snapshot, &[Scope::Github]),
        (text.clone(), 0)
    );
    // A run that died between two parts leaves a text like this, with one part repeated.
    assert_eq!(
        after_run(&format!("{text}{}", parts[1]), &snapshot, &[Scope::Github]),
        (text, 0)
    );
}

#[test]
fn the_funnel_takes_medians_of_what_closed_in_ninety_days() {
    let closed = |(number, shaping, closed_ago): (u64, i64, i64)| {
        let labelled = |name: &str, ago| Event {
            kind: EventKind::Labeled(name.into()),
            actor: Author::default(),
            at: days_ago(ago),
        };
        Ticket {
            number,
            state: State::Closed(Some(if number == 1 {
                CloseReason::NotPlanned
            } else {
                CloseReason::Completed
            })),
            created_at: days_ago(120),
            last_closed_at: Some(days_ago(closed_ago)),
            labels: Vec::from_iter((number > 3).then(|| "by:capture".to_owned())),
            events: vec![
                labelled("ready", 120 - shaping),
                labelled("auto:build", 119),
                labelled("Ready", 100),
            ],
            comments: Vec::from_iter(
                (number == 2)
                    .then(|| comment(person("bot", "NONE"), "Attempt 1 failed: tests", 50)),
            ),
            ..issue("Work", "")
        }
    };
    let issues = [(1, 1, 9), (2, 2, 9), (3, 4, 9), (4, 10, 9), (5, 15, 91)].map(closed);
    let text = funnel::markdown(&snapshot_of(issues, json!({}))).unwrap();
    let expected = [
        "| Shaping latency (filed → ready) | 3 days | 4 |",
        "| Grant latency (ready → authorized) | 0 minutes | 1 |",
        "| Build latency (authorized → closed) | 110 days | 4 |",
        "Retry rate: 25% (1/4 across sampled records)",
        "| capture | 0% (0/1) |\n| human | 33% (1/3) |",
    ];
    assert!(expected.iter().all(|line| text.contains(line)), "{text}");
}

#[test]
fn the_queues_need_the_taxonomy() {
    let labelled = |(number, labels): (u64, &[&str])| Ticket {
        number,
        labels: labels.iter().map(ToString::to_string).collect(),
        ..issue("Work", "")
    };
    let issues = [
        (1, &["ready"][..]),
        (2, &["ready", "auto:build"]),
        (3, &["ready", "bot:blocked"]),
        (4, &[]),
        (5, &["parked"]),
    ]
    .map(labelled);
    let text = after_run(
        "",
        &snapshot_of(
            issues.clone(),
            json!({ "records": { "backend": "github-issues" } }),
        ),
        &[],
    )
    .0;
    let expected = "grant\n- #1: Work\n\n**Blocked:** 1 records hit their retry ceiling\n\
        - #3: Work\n\n**Backlog:** 1 records with no stage label\n- #4: Work\n";
    assert!(text.ends_with(expected), "{text}");
    assert!(
        !after_run(&text, &snapshot_of(issues, json!({})), &[])
            .0
            .contains("Work")
    );
}
