//! What people wrote is not lost, altered or set off.

use serde_json::{Value, json};

use crate::local_records::{project, read, record, scan, verdicts};
use crate::support::terminal::Terminal;
use crate::support::*;

const PLANS: &str = "docs/superpowers/plans";

fn member() -> Value {
    json!({ "login": "mira", "association": "MEMBER" })
}

fn issue(number: u64, body: &str) -> Value {
    json!({ "number": number, "title": format!("Issue {number}"), "body": body, "author": member(),
        "created_at": "2026-02-20T00:00:00Z" })
}

fn with_taxonomy(world: Value) -> Machine {
    let machine = Machine::checkout();
    machine.commit(
        "CLAUDE.md",
        "work-backend: github-issues\nauto-mode: default-on\n",
        200,
    );
    machine.serving(world)
}

#[test]
fn a_plan_is_complete_only_on_its_own_records_word() {
    let machine = project();
    let plans = [
        (
            "mention",
            "# Cache\n\nWe avoid the mistake of #7.\n",
            20,
            "keep",
        ),
        ("list", "# Cache (specs 13,7)\n", 20, "keep"),
        ("range", "# Cache\n\n**Specs:** 7, 12-13\n", 20, "keep"),
        ("later", "# Cache\n\nSpec: 7\n", 2, "keep"),
        (
            "boxes",
            "# Cache (spec 7)\n\n- [x] One\n- [ ] Two\n",
            20,
            "delete*",
        ),
        (
            "done",
            "# Cache\n\n> **Record:** #7\n\n## Notes\n\nSpec: 13\n",
            20,
            "delete*",
        ),
    ];
    for (name, text, days, _) in plans {
        machine.commit(&format!("{PLANS}/{name}.md"), text, days);
    }
    machine.commit("specs/7-old.md", record("closed: true", ""), 10);
    machine.commit("specs/13-open.md", record("type: task", ""), 10);
    let found = verdicts(&scan(&machine, "plans"));
    for (name, _, _, verdict) in plans {
        assert_eq!(found[&format!("{PLANS}/{name}.md:plan")], verdict, "{name}");
    }
    machine
        .run(&[
            "auto",
            "--now",
            NOW,
            "--scope",
            "plans",
            "--set",
            "tidy.auto=true",
        ])
        .exits(0);
    assert_eq!(
        machine.shell(&format!("cd {PLANS}; echo *")),
        "boxes.md later.md list.md mention.md range.md"
    );
}

#[test]
fn undo_restores_a_record_on_its_own_branch_even_if_its_id_is_in_use_again() {
    let machine = project();
    let text = record("type: task", "The old idea.");
    machine.commit("specs/1-old.md", &text, 100);
    machine.git("branch earlier");
    machine
        .run(&[
            "apply",
            "--approve",
            "all",
            "--scope",
            "backlog",
            "--now",
            NOW,
        ])
        .exits(0)
        .says("1 verified");
    machine.git("branch later");
    for other in ["earlier", "later"] {
        machine.git(&format!("switch {other}"));
        machine.run(&["undo"]).exits(1).says("made on branch main");
        machine
            .run(&["verify", "1"])
            .exits(1)
            .says("made on branch main");
    }
    machine.git("switch main");
    machine.commit("specs/1-new.md", record("type: task", "Another."), 1);
    machine.run(&["undo"]).exits(0).says("1 verified");
    assert_eq!(
        (
            read(&machine, "specs/1-old.md"),
            machine.git("status --short")
        ),
        (text, String::new())
    );
}

#[test]
fn an_unsynced_record_is_not_dropped_for_an_issue_that_says_something_else() {
    let fingerprint = "<!-- work-fingerprint: f1 -->";
    let machine =
        with_taxonomy(json!({ "issues": [issue(1, &format!("Short.\n\n{fingerprint}"))] }));
    machine.write(
        "specs/1-a.md",
        record(
            "unsynced: true",
            &format!("My long analysis.\n\n{fingerprint}"),
        ),
    );
    assert_eq!(
        verdicts(&scan(&machine, "backlog"))["1-a.md:unsynced"],
        "text differs"
    );
    let plan = machine.plan(
        scan(&machine, "backlog"),
        &[("1-a.md:unsynced", json!({ "type": "sync" }))],
    );
    machine
        .run(&["apply", &plan])
        .exits(1)
        .says("#1 has its fingerprint");
    assert!(read(&machine, "specs/1-a.md").contains("My long analysis."));

    machine.server().edit(json!({ "number": 1,
            "set": { "body": format!("Short.\r\n\r\nMy long analysis.\r\n{fingerprint}") } }));
    machine
        .run(&["apply", &plan])
        .exits(0)
        .says("already filed as #1");
}

#[test]
fn a_synced_record_keeps_the_keys_that_tidewatch_does_not_know() {
    let machine = with_taxonomy(json!({ "issues": [issue(1, "")] }));
    machine.write(
        "specs/1-a.md",
        record(
            "unsynced: true\nowner: dana\nnotes: |\n  Call first",
            "Text.",
        ),
    );
    machine
        .run(&[
            "apply",
            "--approve",
            "all",
            "--scope",
            "backlog",
            "--now",
            NOW,
        ])
        .exits(0);
    assert!(
        machine.server().ticket(2)["body"]
            .to_string()
            .contains("owner: dana; notes: Call first")
    );
}

#[test]
fn notes_in_the_digest_are_kept_byte_for_byte() {
    let closed = json!({ "number": 3, "title": "Done", "state": "closed",
        "created_at": "2026-02-01T00:00:00Z", "closed_at": "2026-02-02T00:00:00Z" });
    let machine = with_taxonomy(json!({ "issues": [issue(1, ""), issue(2, ""), closed] }));
    let update = || {
        machine.run(&["auto", "--now", NOW]).exits(0);
        machine.server().ticket(4)["body"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let notes = [
        ("- #1: Issue 1\n", "- #4: ask Ana first  \n"),
        ("- #2: Issue 2\n", "- #2: same as the first?\n"),
        (
            "## Pipeline Funnel\n",
            "| Who | Rate |\n|---|---|\n| Ana | 3 |\n",
        ),
        (
            "## Auto-applied\n",
            "Last updated: by me\n\n\n```\n## Pipeline Funnel\n\n\n- #1: Issue 1\n```\n",
        ),
    ];
    let edited = notes.iter().fold(update(), |text, (after, note)| {
        text.replacen(after, &format!("{after}{note}"), 1)
    });
    machine
        .server()
        .edit(json!({ "number": 4, "set": { "body": edited } }));
    machine
        .server()
        .edit(json!({ "number": 2, "set": { "state": "closed" } }));
    let text = update();
    for (_, note) in notes {
        assert_eq!(text.matches(note).count(), 1, "{note:?} in\n{text}");
    }
    assert!(
        !text.contains("Issue 2") && text.matches("| Origin | Rate |").count() == 1,
        "{text}"
    );
    assert_eq!(update(), text);
}

#[test]
fn absorbed_and_quoted_text_keeps_its_code_and_sets_nothing_off() {
    let code = "    if a < b && <T>::go() {\n\n        @retry\n    }";
    let source = format!(
        "## Deliverables\n\nLike so:\n\n{code}\n\nSee <https://example.com/a?b=1>, \
         _@name_.\x1b[2J\n\n## Gotchas\n\n{code}"
    );
    let comments = [
        json!({ "author": member(), "body": "This panics: \u{1b}[2J\u{9b}",
            "created_at": "2026-02-01T00:00:00Z" }),
    ];
    let thread = json!({ "path": "a.rs", "line": 1, "diff_hunk": "@@ -0,0 +1 @@\n+one",
        "comments": comments });
    let pull = json!({ "number": 3, "title": "Change", "head": "topic",
        "created_at": "2026-01-01T00:00:00Z", "threads": [thread] });
    let machine = with_taxonomy(
        json!({ "issues": [issue(1, "## Gotchas\n\n- One"), issue(2, &source)], "pulls": [pull] }),
    );
    let approvals = [
        ("#2:backlog", json!({ "type": "absorb", "into": 1 })),
        (":thread", json!({ "type": "queue" })),
    ];
    machine
        .run(&[
            "apply",
            &machine.plan(machine.scan(&["--now", NOW]), &approvals),
        ])
        .exits(0);

    let body = |number| {
        machine.server().ticket(number)["body"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let absorbed = body(1);
    let blocks = pulldown_cmark::Parser::new(&absorbed).filter(|event| {
        matches!(
            event,
            pulldown_cmark::Event::Start(pulldown_cmark::Tag::CodeBlock(_))
        )
    });
    assert_eq!(
        (absorbed.matches(code).count(), blocks.count()),
        (2, 2),
        "{absorbed}"
    );
    assert!(
        absorbed.contains("<https://example.com/a?b=1>") && !absorbed.contains("@name"),
        "{absorbed}"
    );
    assert!(!(absorbed + &body(4)).contains(['\u{1b}', '\u{9b}']));
}

#[test]
fn a_draft_outlives_its_terminal_and_a_pasted_tab_stays_a_tab() {
    let machine = Machine::demo();
    for (signal, text) in [("-HUP", "Half"), ("-KILL", " typed")] {
        let mut terminal = Terminal::open(&machine, &[]);
        terminal
            .shows("synced just now")
            .keys("/#52\rdcomment\r")
            .keys(&format!("\x1b[200~{text}\tx\x1b[201~"))
            .shows(text);
        if signal == "-KILL" {
            let store = || crate::support::disk::files_below(&machine.home.path().join("data"));
            wait_until("the draft to be saved", || {
                store()
                    .values()
                    .any(|(_, bytes)| String::from_utf8_lossy(bytes).contains(text))
            });
        }
        terminal.signal(&machine, signal);
        terminal.child.wait().unwrap();
    }
    let mut terminal = Terminal::open(&machine, &[]);
    terminal
        .shows("A draft is kept on #52")
        .shows("synced just now")
        .keys("/#52\rdcomment\r\x13")
        .shows("[~]")
        .keys("q")
        .ends_restored();
    machine.run(&["apply"]).exits(0);
    assert!(
        machine.server().ticket(52)["comments"][0]["body"]
            .as_str()
            .unwrap()
            .starts_with("Half\tx typed\tx\n")
    );
    assert!(
        !Terminal::open(&machine, &[])
            .shows("synced just now")
            .screen()
            .contains("A draft")
    );
}

#[test]
fn approve_all_in_a_second_console_leaves_a_custom_comment_alone() {
    let machine = Machine::demo();
    let mut first = Terminal::open(&machine, &[]);
    first.shows("synced just now");
    let mut second = Terminal::open(&machine, &[]);
    second.shows("synced just now");
    first
        .keys("dcomment\rIn my own words.\x13")
        .shows("[~]")
        .keys("q")
        .ends_restored();
    second.keys("A").shows("Approved").keys("q").ends_restored();
    machine
        .run(&["apply", "--dry-run"])
        .exits(0)
        .says("In my own words.");
}
