use std::sync::Arc;

use serde_json::{Value, json};

use super::*;
use crate::domain::action::Action;
use crate::domain::item::Item;
use crate::domain::reading::ReadingOrigin;
use crate::domain::reading::{Conclusion, fingerprint};
use crate::domain::snapshot::{Policy, Snapshot};
use crate::domain::ticket::{Commit, LineChange, LineHistory, Pull, Thread, Ticket};
use crate::status::thread::tracing::{ThreadTracer, Version, untraceable};
use crate::testing::{comment, days_ago, issue, person, snapshot_of};

const HUNK: &str = "@@ -1,2 +1,3 @@\n fn main() {\n-    old();\n+    flagged(a, b);";

/// Builds a pull request with one thread, whose comment is five days old. Its commits are `c0`,
/// `c1`, ... on `base`, with the given ages in days.
fn pull(body: &str, commit_ages: &[i64]) -> Ticket {
    let comments = vec![comment(person("me", "OWNER"), body, 5)];
    let thread = Thread {
        id: "T".to_owned(),
        path: "a.rs".to_owned(),
        original_line: Some(2),
        diff_hunk: HUNK.to_owned(),
        comments,
        ..Thread::default()
    };
    let parent = |at: usize| {
        at.checked_sub(1)
            .map_or("base".to_owned(), |at| format!("c{at}"))
    };
    let commit = |(at, age): (usize, &i64)| Commit {
        sha: format!("c{at}"),
        committed_at: days_ago(*age),
        parents: vec![parent(at)],
        ..Commit::default()
    };
    let commits: Vec<_> = commit_ages.iter().enumerate().map(commit).collect();
    let pull = Pull {
        base: "main".to_owned(),
        head_sha: commits.last().unwrap().sha.clone(),
        commits,
        threads: vec![thread],
        ..Pull::default()
    };
    Ticket {
        pull: Some(Box::new(pull)),
        ..issue("Change", "")
    }
}

fn item(ticket: Ticket, changed: bool) -> Item {
    let history = if changed {
        LineHistory::Changed(LineChange {
            commit: Some("c1".to_owned()),
            ..LineChange::default()
        })
    } else {
        LineHistory::Unchanged
    };
    items_of(&Snapshot {
        line_history: Arc::new([("T c1".to_owned(), history)].into()),
        ..snapshot_of([ticket], json!({}))
    })
    .remove(0)
}

fn with_reply(mut ticket: Ticket, login: &str, body: &str) -> Ticket {
    ticket
        .thread_mut("T")
        .unwrap()
        .comments
        .push(comment(person(login, "MEMBER"), body, 1));
    ticket
}

#[test]
fn disposition_and_type() {
    for (expected, body) in [
        ("bug", "This panics when the list is empty"),
        ("bug", "Also handle nulls: `parse(null)` throws today"),
        ("bug", "Off-by-one here."),
        ("bug", "This returns the wrong total for negative amounts"),
        ("bug", "You missed the edge case where n is 0"),
        ("feature", "This should also handle nulls"),
        ("feature", "URGENT: extract this into a function"),
        ("feature", "Please also handle nulls"),
        ("feature", "nit: use `panic!` here"),
        ("feature", "Add a test that it never panics."),
        ("feature", "```suggestion\nlet crash = 1;\n```"),
        ("decision", "Should we use a queue or polling?"),
        ("decision", "Not sure, but this crashes."),
        (
            "bug",
            "_⚠️ Potential issue_ | _🟠 Major_\n\nThe handle stays open.",
        ),
        ("bug", "**issue (bug_risk):** the index is stale"),
        (
            "bug",
            "**<sub><sub>![P1 Badge](u)</sub></sub> Stale index**",
        ),
        ("feature", "![medium](u)\n\nThe name is long."),
        ("feature", "[nitpick] The name is long."),
        (
            "feature",
            "_🧹 Nitpick_\n\nLong.\n<details>This crashes the parser</details>",
        ),
        ("feature", "A comment here would be helpful."),
        ("feature", "`max_retries`"),
        ("decision", "question: why a mutex"),
        ("abstains", "praise: please keep writing these"),
        ("abstains", "Is this unused?"),
        ("abstains", "Looks good, thanks."),
        ("abstains", "Hmm."),
        ("abstains", "The caller guards against overflow."),
        ("abstains", "This doesn't leak."),
        ("abstains", "In theory it could overflow."),
        ("abstains", "> This panics\n\n```\nplease crash\n```"),
    ] {
        let details = item(pull(body, &[9, 2]), false).details.json();
        let found = match (details["disposition"].as_str().unwrap(), &details["type"]) {
            ("accept-as-is", Value::String(kind)) => kind.as_str(),
            ("needs-my-decision", Value::Null) if details["question"] == body => {
                if details["abstained"] == true {
                    "abstains"
                } else {
                    "decision"
                }
            }
            other => panic!("{other:?}"),
        };
        assert_eq!(found, expected, "{body}");
    }
    assert_eq!(
        item(
            with_reply(pull("Rename it", &[9, 2]), "tomas", "I disagree."),
            false
        )
        .details
        .json()["disposition"],
        "needs-my-decision"
    );
}

#[test]
fn policy_counts_only_if_its_quote_is_on_the_base_branch() {
    let rule = json!({ "policy": [{ "match": ["remove the flag"], "file": "AGENTS.md",
        "quote": "Ship behind a flag, @team." }] });
    let with_file = |text: &str| {
        let policy = Policy {
            settings: serde_json::from_value(rule.clone()).unwrap(),
            files: [("AGENTS.md".to_owned(), text.to_owned())].into(),
            ..Policy::default()
        };
        items_of(&Snapshot {
            policies: Arc::new([("main".to_owned(), policy)].into()),
            ..snapshot_of([pull("Remove the flag.", &[9])], json!({}))
        })
        .remove(0)
    };
    let crate::domain::item::ItemFields {
        action: Action::Reply {
            body,
            resolve: false,
        },
        batch: true,
        ..
    } = &*with_file("# Rules\n\nShip behind\na flag, @team.")
    else {
        panic!("no reply")
    };
    assert!(
        body.ends_with("> Ship behind\n> a flag, @\u{2060}team.\n\nAGENTS.md:3"),
        "{body}"
    );
    assert_eq!(
        with_file("# Rules").details.json()["disposition"],
        "needs-my-decision"
    );
}

fn reading(kind: RequestKind, met: Met) -> ThreadReading {
    ThreadReading {
        kind: Some(kind),
        policy: None,
        reasoning: "So it reads.".to_owned(),
        met,
        commit: None,
    }
}

fn add_reading(snapshot: &mut Snapshot, read: ThreadReading) {
    let ticket = snapshot.ticket(1).unwrap();
    let reading = Reading {
        fingerprint: fingerprint(ticket, ticket.threads().first()),
        origin: ReadingOrigin::Whole,
        summary: "So it stands.".to_owned(),
        confidence: Confidence::High,
        grounds: Vec::new(),
        conclusion: Conclusion::Thread(read),
    };
    snapshot.readings = Arc::new([("#1/T".to_owned(), reading.into())].into());
}

#[test]
fn a_reading_corrects_the_type_and_withdraws_or_gives_a_resolve() {
    let read = |body: &str, history: LineHistory, read: ThreadReading| {
        let line_history = Arc::new([("T c1".to_owned(), history)].into());
        let mut snapshot = Snapshot {
            line_history,
            ..snapshot_of([pull(body, &[9, 2])], json!({}))
        };
        let by_rules = items_of(&snapshot).remove(0);
        add_reading(&mut snapshot, read);
        (by_rules, items_of(&snapshot).remove(0))
    };
    let wrong_value = "This returns 3 for an input of 2; it should be 4.";
    let (_, item) = read(
        wrong_value,
        LineHistory::Unchanged,
        reading(RequestKind::Bug, Met::No),
    );
    assert_eq!(item.details.json()["type"], "bug");

    let request = "Please remove the duplication.";
    let changed = LineHistory::Changed(LineChange {
        commit: Some("c1".to_owned()),
        ..LineChange::default()
    });
    let (by_rules, item) = read(request, changed, reading(RequestKind::Feature, Met::No));
    assert_eq!(
        (&by_rules.action, item.summary().as_str()),
        (&Action::resolve(false), "not met")
    );

    let commit = Some("c1".to_owned());
    let elsewhere = ThreadReading {
        commit: commit.clone(),
        ..reading(RequestKind::Feature, Met::Yes)
    };
    let (by_rules, item) = read(request, LineHistory::Unchanged, elsewhere);
    assert!(by_rules.action.is_keep() && item.must_be_shown());
    assert_eq!(
        item.action,
        Action::Resolve {
            quiet: false,
            commit
        }
    );
}

#[test]
fn policy_is_a_lead_without_a_model_and_overrides_a_plain_request_with_one() {
    let ticket = pull("Please remove the retry flag.", &[9]);
    let quote = "Retry behaviour always ships behind flags.";
    let policy = Policy {
        files: [("AGENTS.md".to_owned(), format!("# Rules\n{quote}"))].into(),
        ..Policy::default()
    };
    let mut snapshot = Snapshot {
        policies: Arc::new([("main".to_owned(), policy)].into()),
        ..snapshot_of([ticket], json!({}))
    };
    let plain = items_of(&snapshot).remove(0);
    assert!(
        plain
            .evidence
            .iter()
            .any(|it| it.text.starts_with("Policy may bear on it: AGENTS.md:2"))
    );
    let policy = Some(("AGENTS.md".to_owned(), quote.to_owned()));
    add_reading(
        &mut snapshot,
        ThreadReading {
            policy,
            ..reading(RequestKind::Feature, Met::CannotTell)
        },
    );
    let advised = items_of(&snapshot).remove(0);
    assert_eq!(
        (
            advised.details.json()["disposition"].as_str(),
            advised.batch
        ),
        (Some("policy-override"), false)
    );
}

#[test]
fn resolve_needs_evidence_and_a_changed_line_alone_is_not_for_the_batch() {
    let verdict = |item: Item| (item.action.clone(), item.batch);
    let own = pull("Rename it", &[9, 2]);
    assert_eq!(
        verdict(item(own.clone(), true)),
        (Action::resolve(false), false)
    );
    assert_eq!(
        verdict(item(with_reply(own.clone(), "mira", "done"), false)),
        (Action::Keep, false)
    );
    assert_eq!(
        verdict(item(pull("Hmm.", &[9, 2]), true)),
        (Action::resolve(false), false)
    );
    assert_eq!(
        verdict(item(pull("Should we?", &[9, 2]), true)),
        (Action::Keep, false)
    );
    assert_eq!(
        verdict(item(
            Ticket {
                locked: true,
                ..own.clone()
            },
            true
        )),
        (Action::Keep, false)
    );
    assert_eq!(
        verdict(item(
            Ticket {
                gaps: vec![crate::domain::ticket::Gap {
                    part: crate::domain::ticket::GapPart::Essential,
                    field: "comments".to_owned(),
                    cause: crate::domain::ticket::GapCause::Failed(
                        "Something went wrong".to_owned()
                    ),
                }],
                ..own.clone()
            },
            true
        )),
        (Action::Keep, false)
    );
    let mut theirs = own;
    theirs.thread_mut("T").unwrap().comments[0].author = person("tomas", "MEMBER");
    assert_eq!(verdict(item(theirs, true)), (Action::resolve(false), false));
}

#[test]
fn anything_but_plain_agreement_from_a_reviewer_cancels_the_evidence() {
    let stands = |login, body| {
        item(with_reply(pull("Rename it", &[9, 2]), login, body), true)
            .details
            .json()["addressed"]
            == true
    };
    assert!(
        ["thanks", "Thanks @mira, LGTM! 👍", "Looks good now."]
            .iter()
            .all(|body| stands("me", body))
    );
    assert!(
        [
            "still wrong",
            "Thanks, but not quite",
            "not fixed",
            "fixed?",
            "👎",
            "ok\n```\nx\n```"
        ]
        .iter()
        .all(|body| !stands("me", body))
    );
    assert!(stands(
        "mira",
        "I rewrote it, as the author of this pull request."
    ));
    assert!(!stands(
        "me",
        "Still wrong\n\n<!-- tidewatch:thread T reply -->"
    ));

    let mut rebased = with_reply(pull("Rename it", &[0, 0]), "me", "Still wrong");
    rebased.pull.as_deref_mut().unwrap().commits[1].authored_at = Some(days_ago(2));
    assert_eq!(item(rebased, true).details.json()["addressed"], false);
}

/// Traces the thread through `files`, which holds the base's version and then each commit's. The
/// prefix `new:` puts a version at another path.
fn traced(ticket: &Ticket, files: &[&str]) -> LineHistory {
    let pull = ticket.pull.as_deref().unwrap();
    let thread = &ticket.threads()[0];
    let versions = |commit: &str, path: &str| {
        let text = files[commit
            .strip_prefix('c')
            .map_or(0, |at| at.parse::<usize>().unwrap() + 1)];
        match (text.strip_prefix("new:"), path) {
            _ if text == "unreadable" => Version::Unreadable,
            (Some(text), "new.rs") => Version::Text(text),
            (None, "a.rs") if text != "absent" => Version::Text(text),
            _ => Version::Absent,
        }
    };
    let is_renamed = files.last().unwrap().starts_with("new:");
    let path = if is_renamed { "new.rs" } else { "a.rs" };
    let tracer = ThreadTracer {
        pull,
        thread,
        path,
        versions: &versions,
    };
    untraceable(pull, thread).unwrap_or_else(|| match tracer.change_at_head() {
        Ok(sighting) => tracer.attribute(sighting),
        Err(history) => history,
    })
}

/// Returns the commit that the trace cites.
fn history(ticket: &Ticket, files: &[&str]) -> Option<String> {
    match traced(ticket, files) {
        LineHistory::Changed(change) => change.commit,
        _ => None,
    }
}

#[test]
fn the_commit_that_changed_the_lines_is_named_and_no_other() {
    let old = "old();";
    let has = "x\n    flagged(a, b);\n";
    let fixed = "x\nfixed();\n";
    for (expected, ages, files, what) in [
        (
            Some("c2"),
            &[9, 3, 2][..],
            &[old, has, "y\nflagged(a, b);", fixed][..],
            "a fix after an unrelated edit",
        ),
        (Some("c1"), &[9, 2], &[old, has, "absent"], "a deleted file"),
        (
            Some("c1"),
            &[2, 2],
            &[old, old, "fn main() {\n flagged(a, b, c);"],
            "an amended commit after one that leaves the file alone",
        ),
        (
            Some("c2"),
            &[2, 2, 2],
            &[old, "y", has, fixed],
            "a rebase, then a fix",
        ),
        (
            Some("c2"),
            &[9, 3, 2],
            &[old, has, "new:flagged(a, b);", "new:fixed();"],
            "a rename, then a fix",
        ),
        (
            Some("c1"),
            &[9, 2],
            &[old, has, "// flagged(a, b);"],
            "a line commented out",
        ),
        (
            None,
            &[9, 2],
            &[old, has, "\n\n\tflagged(\n a,\n b\n);"],
            "lines moved and rewrapped",
        ),
        (None, &[9, 2], &[old, has, "new:flagged(a, b);"], "a rename"),
        (None, &[9, 3, 2], &[old, has, fixed, has], "a revert"),
        (
            None,
            &[9, 7, 2],
            &[old, has, fixed, "z"],
            "a change before the comment",
        ),
        (
            None,
            &[9, 2],
            &[old, has, "unreadable"],
            "content that cannot be fetched",
        ),
        (None, &[2], &[old, old], "a change that no commit makes"),
    ] {
        assert_eq!(
            history(&pull("Rename it", ages), files).as_deref(),
            expected,
            "{what}"
        );
    }

    let changed = |change: fn(&mut Pull), files: &[&str]| {
        let mut ticket = pull("Rename it", &[2, 2]);
        change(ticket.pull.as_deref_mut().unwrap());
        history(&ticket, files)
    };
    assert_eq!(changed(|_| (), &[old, has, fixed]).as_deref(), Some("c1"));
    assert_eq!(
        changed(
            |pull| pull.commits[1].parents.push("main".to_owned()),
            &[old, has, fixed]
        ),
        None
    );
    assert_eq!(
        changed(
            |pull| pull.threads[0].on_deleted_side = true,
            &[old, has, fixed]
        ),
        None
    );
    assert_eq!(
        changed(
            |pull| pull.threads[0].original_line = None,
            &[old, has, fixed]
        ),
        None
    );
    let on_context =
        |pull: &mut Pull| pull.threads[0].diff_hunk = "@@ -1 +1 @@\n     flagged(a, b);".to_owned();
    assert_eq!(
        changed(on_context, &[fixed, "y", "z"]),
        None,
        "the base changed it"
    );
    let around_context = |pull: &mut Pull| {
        pull.threads[0].diff_hunk = "@@ -1 +1,3 @@\n+a\n context\n+b".to_owned();
        pull.threads[0].original_start_line = Some(1);
        pull.threads[0].original_line = Some(3);
    };
    assert_eq!(
        changed(around_context, &["other", "a\nother\nb", "a\nother\nb"]),
        None,
        "the base changed a line between two added ones"
    );
}

#[test]
fn replies_can_settle_or_unsettle_what_is_asked() {
    let after = |body, login, reply| {
        item(with_reply(pull(body, &[9, 2]), login, reply), false)
            .note
            .as_deref()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        after("Hmm.", "mira", "Good catch, thanks"),
        "to do (feature)"
    );
    assert_eq!(
        after("Rename it", "mira", "That is intentional."),
        "your decision"
    );
    assert_eq!(
        after("Rename it", "me", "Never mind, I misread."),
        "yours to resolve"
    );
}

#[test]
fn a_known_pattern_is_cited_and_can_make_it_a_bug() {
    let patterns = crate::status::thread::known_patterns(
        "docs/review-rust.md",
        "# Findings\n## Bugs\n### 1. Unchecked index\nIt panics.\n## Long function\nNot a bug.\n",
    );
    let policies = Arc::new(
        [(
            "main".to_owned(),
            Policy {
                patterns,
                ..Policy::default()
            },
        )]
        .into(),
    );
    let of = |body| {
        items_of(&Snapshot {
            policies: Arc::clone(&policies),
            ..snapshot_of([pull(body, &[9])], json!({}))
        })
        .remove(0)
        .details
        .json()
    };
    assert_eq!(
        json!([
            of("An unchecked index again")["type"],
            of("An unchecked index")["pattern"]["line"]
        ]),
        json!(["bug", 3])
    );
    assert_eq!(
        json!([of("Long function.")["type"], of("So many bugs")["pattern"]]),
        json!(["feature", null])
    );
}

/// The row's details, with the history traced through these versions of the base and of each
/// commit.
fn details(ticket: Ticket, files: &[&str]) -> Value {
    let key = ticket
        .pull
        .as_deref()
        .unwrap()
        .history_key(&ticket.threads()[0]);
    let line_history = Arc::new([(key, traced(&ticket, files))].into());
    let snapshot = Snapshot {
        line_history,
        ..snapshot_of([ticket], json!({}))
    };
    let item = items_of(&snapshot).remove(0);
    let details = item.details.json();
    json!([details["state"], details["commit"], item.action.summary()])
}

const OPENED: &str = "fn main() {\n    flagged(a, b);\n}";
const FIXED: &str = "fn main() {\n    flagged(a, b, c);\n}";

#[test]
fn the_first_state_that_holds_decides() {
    let after = |replies: &[(&str, &str)], head: &str| {
        let ticket = replies
            .iter()
            .fold(pull("Rename it", &[9, 2]), |ticket, (login, body)| {
                with_reply(ticket, login, body)
            });
        details(ticket, &["", OPENED, head])
    };
    let refusal = ("mira", "Not possible with this design");
    let commented = "fn main() {\n    // Why it is so.\n    flagged(a, b);\n}";
    for (expected, replies, head) in [
        (json!(["changed", "c1", "reply + resolve"]), &[][..], FIXED),
        (json!(["declined", null, "keep"]), &[refusal], FIXED),
        (
            json!(["changed", "c1", "reply + resolve"]),
            &[refusal, ("me", "ok")],
            FIXED,
        ),
        (
            json!(["accepted", null, "keep"]),
            &[refusal, ("me", "Fair enough.")],
            OPENED,
        ),
        (
            json!(["changed", "c1", "reply + resolve"]),
            &[("mira", "Done")],
            commented,
        ),
        (json!(["unanswered", null, "keep"]), &[], commented),
        (json!(["done", null, "keep"]), &[("mira", "Done")], OPENED),
        (
            json!(["answered", null, "keep"]),
            &[("mira", "Which name?")],
            OPENED,
        ),
        (
            json!(["unanswered", null, "keep"]),
            &[("me", "still wrong")],
            FIXED,
        ),
    ] {
        assert_eq!(after(replies, head), expected, "{replies:?}");
    }
    let mut own_note = pull("Rename it", &[9, 2]);
    own_note.thread_mut("T").unwrap().comments[0].author = own_note.author.clone();
    assert_eq!(
        details(own_note, &["", OPENED, FIXED]),
        json!(["unanswered", null, "keep"])
    );
}

#[test]
fn a_suggestion_is_applied_though_the_old_line_stands_elsewhere() {
    let twins = "fn a() {\nflagged(a, b);\n}\nfn b() {\nflagged(a, b);\nflagged(a, b);\n}\n";
    let ticket = pull("```suggestion\n    flagged(a, b, c);\n```", &[9, 2]);
    let files = ["", &format!("{twins}{OPENED}"), &format!("{twins}{FIXED}")];
    assert_eq!(
        details(ticket.clone(), &files),
        json!(["applied", "c1", "reply + resolve"])
    );
    assert_eq!(
        details(ticket, &[files[0], files[1], files[1]])[0],
        "unanswered"
    );
}

#[test]
fn after_a_rewrite_the_commit_that_wrote_the_place_is_cited_or_else_the_head() {
    let rebased = || pull("Rename it", &[2, 2]);
    let first_commit = "fn other() {}";
    let files = ["", first_commit, &format!("{first_commit}\n{FIXED}")];
    assert_eq!(
        details(rebased(), &files),
        json!(["changed", "c1", "reply + resolve"])
    );
    let removed = ["", first_commit, "fn other() {}\nfn main() {\n}"];
    assert_eq!(
        details(rebased(), &removed),
        json!(["changed", null, "reply + resolve"])
    );
}

#[test]
fn now_shows_a_replacement_and_never_the_lines_that_merely_follow() {
    let place = |head: &str| match traced(&pull("Rename it", &[9, 2]), &["", OPENED, head]) {
        LineHistory::Changed(change) => change.now.map(|now| now.place),
        other => panic!("{other:?}"),
    };
    assert_eq!(place(&format!("a\nb\nc\nd\n{FIXED}")), Some(5..6));
    assert_eq!(place("fn main() {\n    unrelated();\n}"), Some(1..1));
    assert_eq!(place("something else"), None);

    let mut tracked = pull("Rename it", &[9, 2]);
    tracked.thread_mut("T").unwrap().line = Some(200);
    assert!(matches!(
        traced(&tracked, &["", OPENED, FIXED]),
        LineHistory::Changed(LineChange { now: None, .. })
    ));
}

#[test]
fn white_space_is_a_change_only_where_it_was_asked_for() {
    let indented = "fn main() {\n\tflagged(a, b);\n}";
    let state = |body| details(pull(body, &[9, 2]), &["", OPENED, indented])[0].clone();
    assert_eq!(state("Please indent with a tab"), "changed");
    assert_eq!(state("Rename it"), "unanswered");
}

fn items_of(snapshot: &Snapshot) -> Vec<Item> {
    scan(&Statuses::of(snapshot))
}

#[test]
fn a_changed_line_is_in_approve_all_only_once_the_reviewer_has_agreed() {
    let asked = || pull("Please rename it to incoming", &[9, 2]);
    let unconfirmed = item(asked(), true);
    assert!(matches!(unconfirmed.action, Action::Resolve { .. }) && !unconfirmed.batch);
    assert!(item(with_reply(asked(), "me", "Thanks!"), true).batch);
    assert!(!item(with_reply(asked(), "tomas", "Thanks!"), true).batch);
}

#[test]
fn a_hidden_or_passing_suggestion_does_not_replace_a_reviewers() {
    let mut ticket = pull("```suggestion\nmeant\n```", &[9]);
    let thread = ticket.thread_mut("T").unwrap();
    for (association, is_hidden) in [("NONE", false), ("MEMBER", true)] {
        let spam = comment(person("x", association), "```suggestion\nspam\n```", 1);
        thread
            .comments
            .push(crate::domain::ticket::Comment { is_hidden, ..spam });
    }
    assert_eq!(thread.suggestion().unwrap().1, ["meant\n"]);
}

#[test]
fn an_applied_suggestion_is_in_approve_all_only_if_nothing_more_was_said() {
    let is_batched = |ticket: Ticket| {
        let change = LineChange {
            commit: Some("c1".to_owned()),
            extent: crate::domain::ticket::ChangeExtent::Suggested,
            ..LineChange::default()
        };
        let line_history = Arc::new([("T c1".to_owned(), LineHistory::Changed(change))].into());
        items_of(&Snapshot {
            line_history,
            ..snapshot_of([ticket], json!({}))
        })[0]
            .batch
    };
    let suggesting = |words: &str| pull(&format!("```suggestion\nnew\n```\n{words}"), &[9, 2]);
    assert!(is_batched(suggesting("nit: a typo")));
    assert!(!is_batched(suggesting("And this also needs a test.")));
    let mut disputed = suggesting("");
    let objection = comment(person("carol", "MEMBER"), "That overflows.", 4);
    disputed.thread_mut("T").unwrap().comments.push(objection);
    assert!(!is_batched(disputed));
}
