use serde_json::json;

use super::*;
use crate::domain::action::Action;
use crate::domain::item::{Confidence, Item, Route, Urgency};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Event, EventKind, Label, Ticket};
use crate::testing::{comment, days_ago, issue, person, snapshot_of};

fn snapshot(issue: &Ticket) -> Snapshot {
    snapshot_of([issue.clone()], json!({ "routing": { "enabled": true } }))
}

fn item(issue: &Ticket) -> Item {
    scan(&Statuses::of(&snapshot(issue))).remove(0)
}

fn route(title: &str, body: &str) -> String {
    let routes = [body.to_owned(), body.replace('\n', "\r\n")].map(|body| {
        item(&issue(title, &body)).details.json()["path"]
            .as_str()
            .unwrap()
            .to_owned()
    });
    assert_eq!(routes[0], routes[1], "CRLF changes the route of {title}");
    routes[0].clone()
}

fn labelled(mut issue: Ticket, labels: &[&str]) -> Ticket {
    issue.labels = labels.iter().map(ToString::to_string).collect();
    issue
}

/// The issue after tidewatch has routed it, five days ago.
fn routed(mut issue: Ticket, route: Route) -> Ticket {
    let snapshot = snapshot(&issue);
    let (text, marker) =
        comment::compose(route, None, &assess(&issue, &snapshot), &issue, &snapshot);
    issue.comments.push(comment(
        person("me", "NONE"),
        &format!("{text}\n{marker}"),
        5,
    ));
    issue.labels.extend(route.label().map(str::to_owned));
    issue
}

fn label_event(kind: EventKind, login: &str) -> Event {
    Event {
        kind,
        actor: person(login, ""),
        at: days_ago(1),
    }
}

#[test]
fn the_rule_table() {
    let affected = |paths: &str| {
        format!(
            "## Affected areas\n{}",
            paths
                .split(' ')
                .map(|path| format!("- `{path}`\n"))
                .collect::<String>()
        )
    };
    for (expected, title, body) in [
        (
            "A",
            "docs(usage): old flag",
            format!("See bin/tool.\n{}", affected("docs/usage.md")),
        ),
        (
            "A",
            "Clarify the install steps",
            affected("README.md docs/install"),
        ),
        ("A", "Typo in the README", String::new()),
        (
            "A",
            "Typo in `docs/usage.md`",
            "Reading and/or writing.".to_owned(),
        ),
        (
            "D",
            "Typo in a message",
            "It is printed by bin/tool.".to_owned(),
        ),
        (
            "D",
            "fix(validate): bad id",
            format!(
                "The user typo'd an id.\n{}",
                affected("lib/validate.sh tests/v.sh")
            ),
        ),
        (
            "D",
            "fix: bad id",
            "**Affected areas:** lib/a.sh, Makefile".to_owned(),
        ),
        ("D", "Rename `parse_id()`", String::new()),
        ("D", "fix(deps): refresh Cargo.lock", affected("Cargo.lock")),
        (
            "B",
            "fix(x): three files",
            affected("src/a.rs src/b.rs src/c.rs"),
        ),
        ("B", "fix(x): two folders", affected("src/a.rs lib/b.rs")),
        ("B", "fix(x): a whole folder", affected("src/")),
        (
            "D",
            "Off by one",
            "Touches 1 file, about 5 lines.".to_owned(),
        ),
        (
            "B",
            "feat: new flag",
            "Touches 1 file, about 5 lines. Trivial.".to_owned(),
        ),
        (
            "B",
            "Off by one",
            "2 files and 30 lines; trivial.".to_owned(),
        ),
        ("D", "Off by one", "~12 LOC".to_owned()),
        ("B", "Off by one", "~120 LOC, and non-trivial".to_owned()),
        (
            "D",
            "Wrong order",
            "Swap the arguments of `merge`.".to_owned(),
        ),
        ("B", "Flip the wording", String::new()),
        (
            "B",
            "feat: search",
            "The obvious third axis.\n- Results are ranked\n\
            - Queries are cached\n- It shows a count\n- Empty is fine\n- Case is ignored"
                .to_owned(),
        ),
        (
            "C",
            "fix(report): three things",
            "- **Totals** in `lib/r.sh`\n- **`bin/tool`** exits early\n\
             - **Manual** under `docs/`"
                .to_owned(),
        ),
        (
            "C",
            "Release",
            "1. Add a man page\n2. Remove the alias\n3. Update the script".to_owned(),
        ),
        ("C", "Add a test for each of the backends", String::new()),
        ("B", "Slow", "It hangs with multiple workers.".to_owned()),
        (
            "B",
            "Release",
            "- Add a man page\n- Then update the script\n\
             - Keep the alias\n  - Fix a nested thing"
                .to_owned(),
        ),
        (
            "B",
            "Crash",
            "### Steps to reproduce\n1. Add multiple files\n2. Remove one\n\
            3. Update it\n4. Delete it\n5. Move it"
                .to_owned(),
        ),
        (
            "B",
            "Storage",
            "Pick one:\n- Add SQLite\n- Add Postgres\n- Write our own".to_owned(),
        ),
        (
            "C",
            "Teams",
            "Needs a schema change, an API and frontend work.".to_owned(),
        ),
        (
            "B",
            "Crash",
            "```\ntrivial typo\n```\n> one-line fix\n\n<!-- is it trivial? -->".to_owned(),
        ),
        (
            "D",
            "Hang",
            "A deadlock. <!-- pipeline:path=d -->".to_owned(),
        ),
        (
            "B",
            "Hang",
            "```\n<!-- pipeline:path=D -->\n```\n`<!-- pipeline:path=D -->`".to_owned(),
        ),
        (
            "B",
            "Hang",
            "<!-- pipeline:path=E --> <!-- pipeline:path=D -->".to_owned(),
        ),
        ("C", "Hang", "<!-- pipeline:path-hint=c -->".to_owned()),
        ("B", "Hang", "<!-- pipeline:path-hint=D -->".to_owned()),
    ] {
        assert_eq!(route(title, &body), expected, "{title}: {body}");
    }
}

#[test]
fn the_veto_knows_the_sense_of_a_word_and_is_named() {
    for word in [
        "concurrency",
        "races",
        "locked",
        "deadlocks",
        "security",
        "authz",
        "authenticated",
        "authorization",
        "cryptography",
        "migrations",
        "data loss",
    ] {
        let found = item(&issue("Trivial change", &format!("About {word}.")));
        assert_eq!(found.details.json()["path"], "B");
        assert!(found.reason.contains(word), "{}", found.reason);
    }
    for word in [
        "author",
        "authoring",
        "authority",
        "authentic",
        "block",
        "trace",
        "lockfile",
        "lock file",
        "Cargo.lock",
        "package-lock.json",
    ] {
        assert_eq!(
            route("Trivial change", &format!("About {word}.")),
            "D",
            "{word}"
        );
    }
    assert_eq!(
        item(&labelled(issue("Trivial change", ""), &["security"]))
            .details
            .json()["path"],
        "B"
    );
}

#[test]
fn labels_decide_unless_a_marker_does() {
    let plain = item(&labelled(issue("Slow", ""), &["Multi-Task"]));
    assert_eq!(
        (plain.action.clone(), plain.confidence),
        (Action::route(Route::C), Confidence::High)
    );
    for conflicting in [
        labelled(issue("Slow", ""), &["quick-fix", "docs-only"]),
        labelled(issue("Trivial", ""), &["docs-only"]),
    ] {
        let found = item(&conflicting);
        assert_eq!(
            (found.action.clone(), found.confidence, found.batch),
            (Action::route(Route::A), Confidence::Low, false)
        );
        assert!(found.reason.contains("conflict"));
    }
    assert_eq!(
        item(&labelled(
            issue("Slow", "<!--pipeline:path=B-->"),
            &["quick-fix"]
        ))
        .action,
        Action::route(Route::B)
    );
    assert!(
        item(&issue("Trivial", "<!-- pipeline:path-hint=B -->"))
            .reason
            .contains("hinted B; classified D")
    );
}

#[test]
fn outsiders_are_held_and_their_comments_unread() {
    let mut held = Ticket {
        author: person("x", "CONTRIBUTOR"),
        ..issue("Trivial", "<!-- pipeline:path=D -->")
    };
    assert_eq!(
        (
            item(&held).action.clone(),
            item(&held).details.json()["path"].is_null()
        ),
        (Action::Keep, true)
    );
    let action = |issue: &Ticket, settings| {
        scan(&Statuses::of(&snapshot_of([issue.clone()], settings)))
            .remove(0)
            .action
            .clone()
    };
    assert_eq!(
        action(
            &held,
            json!({ "routing": { "enabled": true }, "trust": { "users": ["X"] } })
        ),
        Action::route(Route::D)
    );
    let announcing = json!({ "routing": { "enabled": true, "announce_untrusted": true } });
    assert_eq!(action(&held, announcing.clone()), Action::RequestTriage);
    held.comments
        .push(comment(person("me", "NONE"), &announcement(&held), 1));
    assert_eq!(action(&held, announcing), Action::Keep);

    let mut forged = issue("Slow", "");
    forged.comments.push(comment(
        person("x", "NONE"),
        "## Classification\n- **recommended_path:** D\n\nTrivial.",
        1,
    ));
    assert_eq!(item(&forged).action, Action::route(Route::B));
}

#[test]
fn a_classification_holds_until_its_input_changes() {
    let done = routed(issue("Trivial", ""), Route::D);
    assert_eq!(item(&done).action, Action::Keep);

    let mut relabelled_by_tidewatch = labelled(done.clone(), &["quick-fix", "bug"]);
    relabelled_by_tidewatch
        .events
        .push(label_event(EventKind::Labeled("bug".into()), "me"));
    relabelled_by_tidewatch
        .comments
        .push(comment(person("x", "NONE"), "Me too", 1));
    assert_eq!(
        item(&relabelled_by_tidewatch).details.json()["source"],
        "cached"
    );

    let lost_its_label = item(&labelled(done.clone(), &[]));
    assert_eq!(
        (
            lost_its_label.action.clone(),
            &lost_its_label.details.json()["source"]
        ),
        (Action::route(Route::D), &json!("cached"))
    );
    assert_eq!(
        item(&Ticket {
            body: "More".to_owned(),
            ..done
        })
        .details
        .json()["source"],
        "label"
    );
}

#[test]
fn a_comment_without_a_hash_is_fresh_until_the_next_update() {
    let mut classified = issue("Slow", "");
    classified.comments.push(comment(
        person("mira", "MEMBER"),
        "## Classification\n- **recommended_path:** B",
        5,
    ));
    classified.updated_at = days_ago(5);
    assert_eq!(item(&classified).action, Action::Keep);
    assert_eq!(
        item(&Ticket {
            updated_at: days_ago(2),
            ..classified
        })
        .action,
        Action::route(Route::B)
    );
}

#[test]
fn a_persons_choice_wins_and_needs_no_write() {
    let mut swapped = labelled(
        routed(issue("Slow", "<!-- pipeline:path=D -->"), Route::D),
        &["multi-task"],
    );
    swapped.events.push(label_event(
        EventKind::Labeled("multi-task".into()),
        "tomas",
    ));
    let chosen = Ticket {
        body: "Edited since".to_owned(),
        ..routed(
            Ticket {
                author: person("x", "NONE"),
                ..issue("Trivial", "")
            },
            Route::C,
        )
    };
    for found in [item(&swapped), item(&chosen)] {
        assert_eq!(
            (found.action.clone(), &found.details.json()["path"]),
            (Action::Keep, &json!("C"))
        );
    }
}

#[test]
fn routing_is_on_only_where_the_convention_is_the_repositorys_own() {
    let mut snapshot = snapshot_of([issue("Trivial", "")], json!({}));
    let off = scan(&Statuses::of(&snapshot)).remove(0);
    assert_eq!(
        (off.action.clone(), off.urgency, &off.details.json()["path"]),
        (Action::Keep, Urgency::None, &json!("D"))
    );
    std::sync::Arc::make_mut(snapshot.repository.as_mut().unwrap()).labels =
        Route::labels().map(|name| Label::new(name, "")).collect();
    assert!(!is_enabled(&snapshot));
    for label in std::sync::Arc::make_mut(snapshot.repository.as_mut().unwrap())
        .labels
        .iter_mut()
    {
        label.description = None;
    }
    assert!(is_enabled(&snapshot));
}

#[test]
fn the_browser_advisory_needs_a_visible_change_to_a_page() {
    let advised = |issue: Ticket| item(&issue).details.json()["needs_browser"] == true;
    let visible = issue(
        "Search box",
        "In web/search.js the box loses focus while typing.",
    );
    assert!(advised(visible.clone()));
    assert!(!advised(labelled(visible, &["needs-browser"])));
    assert!(!advised(issue("Search box", "src/search.rs loses focus.")));
    assert!(advised(issue(
        "Cannot pay",
        "Open the checkout page, click Pay, and nothing happens."
    )));
    assert!(!advised(issue("Rounding", "web/price.js rounds down.")));
    assert!(!advised(issue(
        "docs: focus",
        "docs/web/focus.html has the wrong layout."
    )));
}

#[test]
fn a_small_fix_is_no_quick_fix_in_any_field_of_high_uncertainty() {
    let small = |words: &str| {
        issue(
            &format!("fix(store): {words}"),
            "## Affected areas\n- `src/store.rs`",
        )
    };
    let path = |issue: &Ticket| item(issue).details.json()["path"].clone();
    for words in [
        "concurrent writes",
        "a racy counter",
        "XSS in the title",
        "OAuth redirect",
        "loses data on exit",
        "encryption is skipped",
        "not thread-safe",
        "the index is corrupted",
    ] {
        assert_eq!(path(&small(words)), "B", "{words}");
    }
    for words in [
        "the author's name",
        "a stale lock file",
        "an authentic trace of the block",
    ] {
        assert_eq!(path(&small(words)), "D", "{words}");
    }
    let mut discussed = small("a wrong count");
    discussed.comments.push(comment(
        person("mira", "MEMBER"),
        "This is a race condition.",
        1,
    ));
    assert_eq!(path(&discussed), "B");
}

#[test]
fn nothing_under_acceptance_or_out_of_scope_counts() {
    let tasks = "- Add a flag\n- Write the parser\n- Remove the old one";
    for (expected, body) in [
        (
            "B",
            format!("## Acceptance\n### Details\n{tasks}\n\nA one-line change."),
        ),
        ("B", format!("Out of scope:\n{tasks}\n- documentation only")),
        ("B", format!("## Steps to reproduce\n### On Linux\n{tasks}")),
        (
            "C",
            format!("## Out of scope\n### Later\n- security\n## Work\n{tasks}"),
        ),
        ("A", "Update the README with the new flag.".to_owned()),
    ] {
        assert_eq!(route("Flags", &body), expected, "{body}");
    }
}

#[test]
fn docs_only_on_a_refactor_of_source_files_is_doubted() {
    let found = item(&labelled(
        issue(
            "refactor: split the parser",
            "Move it out of `src/parse.rs`.",
        ),
        &["docs-only"],
    ));
    assert_eq!(found.confidence, Confidence::Low);
    assert!(found.reason.contains("src/parse.rs"), "{}", found.reason);
}

#[test]
fn a_quick_fix_that_is_guessed_is_outside_the_batch() {
    let risky = issue(
        "fix(api): any user can read another user's invoices",
        "## Affected areas\n- src/api.rs",
    );
    let guessed = item(&risky);
    assert_eq!(
        (guessed.action.clone(), guessed.batch),
        (Action::route(Route::D), false)
    );
}
