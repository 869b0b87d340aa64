//! A whole review in the console, on real commits: a re-review through a rebase, and drafts through
//! a push.

use serde_json::{Value, json};

use crate::support::terminal::Terminal;
use crate::support::*;

const SAVE: &str = "\x13";

fn file(edits: &[(usize, &str)]) -> String {
    let line = |at| match edits.iter().find(|it| it.0 == at) {
        Some((_, text)) => format!("{text}\n"),
        None => format!("statement_{at}();\n"),
    };
    (1..=60).map(line).collect()
}

/// A head on a branch of its own, off main as it is now.
fn push(machine: &Machine, name: &str, edits: &[(usize, &str)]) -> String {
    machine.git(&format!("switch --quiet --create {name} main"));
    let head = machine.commit("code.rs", file(edits), 2);
    machine.git("switch --quiet main");
    head
}

fn serving(machine: Machine, head: &str, more: Value) -> Machine {
    machine.git("update-ref refs/remotes/origin/main main");
    let mut pull = json!({
        "number": 7, "title": "Work", "head": "topic", "fork": true, "head_sha": head,
        "base_sha": machine.git("rev-parse main"),
        "author": { "login": "priya", "association": "CONTRIBUTOR" },
        "created_at": "2026-02-20T00:00:00Z",
        "commits": [{ "sha": head, "message": machine.git(&format!("log -1 --format=%s {head}")),
            "committed_at": "2026-02-28T00:00:00Z" }],
    });
    pull.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    machine.serving(json!({ "pulls": [pull] }))
}

fn started() -> Machine {
    let machine = Machine::checkout();
    machine.git("remote add origin https://github.com/acme/widget.git");
    machine.commit("code.rs", file(&[]), 20);
    machine
}

fn review(machine: &Machine) -> Terminal {
    machine.run(&["sync"]).exits(0);
    let mut terminal = Terminal::open(machine, &[]);
    terminal
        .shows("synced just now")
        .keys("4")
        .shows("#7")
        .keys("i")
        .shows(" to post");
    terminal
}

#[test]
fn a_second_review_opens_on_what_the_author_changed_and_hides_the_rebase() {
    let machine = started();
    let old = push(
        &machine,
        "old",
        &[(10, "first_try();"), (30, "seen_before();")],
    );
    machine.commit("code.rs", file(&[(50, "from_the_base();")]), 3);
    let new = push(
        &machine,
        "new",
        &[
            (10, "second_try();"),
            (30, "seen_before();"),
            (50, "from_the_base();"),
        ],
    );
    let me = json!({ "login": "me", "association": "OWNER" });
    let reviews = |commit: &str| {
        json!({ "reviews": [{ "author": me, "state": "CHANGES_REQUESTED",
        "body": "No.", "commit": commit, "submitted_at": "2026-02-22T00:00:00Z" }] })
    };
    let machine = serving(machine, &new, reviews(&old));
    let mut terminal = review(&machine);
    terminal
        .shows("since your review")
        .shows("-first_try")
        .shows("+second_try");
    assert!(
        !terminal.screen().contains("from_the_base") && !terminal.screen().contains("seen_before")
    );
    terminal
        .keys("\t")
        .shows("the whole change")
        .shows("+seen_before");
    terminal.keys("}+").shows("statement_18");
    terminal.keys(">").shows("commit 1/1 code.rs");
    drop(terminal);

    let machine = serving(machine, &new, reviews(&"f".repeat(40)));
    review(&machine).shows("This is the whole change, as");
}

#[test]
fn drafts_follow_a_push_and_are_posted_with_the_reviewers_own_words_only() {
    let machine = started();
    let own = [
        (10, "let total = sum(all);"),
        (11, "report(total);"),
        (40, "launch(rocket);"),
    ];
    let old = push(&machine, "old", &own);
    let new = push(
        &machine,
        "new",
        &[
            (2, "one();\ntwo();"),
            own[0],
            own[1],
            (40, "launch(rocket, later);"),
        ],
    );
    let machine = serving(machine, &old, json!({}));
    let mut terminal = review(&machine);
    terminal.keys("w").shows("There is nothing to post");
    terminal
        .keys("/let total\rvjs")
        .shows("Your comment on code.rs:10-11")
        .keys(&format!(" // sure{SAVE}"));
    terminal
        .shows("1 comment to post")
        .keys("/rocket\rc")
        .shows("Your comment on code.rs:40")
        .shows("launch(rocket)");
    terminal
        .keys(&format!("Too early{SAVE}"))
        .shows("2 comments to post");
    terminal
        .keys("B")
        .shows("The body of your review")
        .keys(&format!("In my words.{SAVE}"));
    terminal
        .shows("2 comments to post")
        .keys("g")
        .shows("In my words.")
        .keys("q")
        .ends_restored();

    let comments = [
        json!({ "author": { "login": "mira", "association": "MEMBER" }, "body": "Why two?",
            "created_at": "2026-03-01T00:00:00Z" }),
    ];
    let thread = json!({ "path": "code.rs", "line": 3,
        "diff_hunk": "@@ -2 +2,2 @@\n+one();\n+two();", "comments": comments });
    let machine = serving(machine, &new, json!({ "threads": [thread] }));
    let mut terminal = review(&machine);
    terminal
        .shows("1 comment of yours followed")
        .keys("nr")
        .shows("Why two?")
        .keys(&format!("For safety.{SAVE}"));
    terminal
        .shows("1 answer")
        .keys("n")
        .shows("moved it from line 11")
        .keys("n")
        .shows("a push changed its lines");
    terminal
        .keys("w")
        .shows("cannot be taken back")
        .shows("\"In my words.\"")
        .shows("code.rs:11-12: \"")
        .keys("\r")
        .shows("On code.rs:11-12");
    assert!(!terminal.screen().contains("<!--"));
    terminal.keys("y").shows("2 verified");

    let pull = machine.server().ticket(7);
    let [answered, posted] = list(&pull["threads"]) else {
        panic!("{pull:#}")
    };
    assert!(
        answered["comments"][1]["body"]
            .as_str()
            .unwrap()
            .starts_with("For safety.")
    );
    assert_eq!(
        json!([posted["start_line"], posted["line"]]),
        json!([11, 12])
    );
    let suggestion = "```suggestion\nlet total = sum(all);\nreport(total); // sure\n```";
    assert!(
        posted["comments"][0]["body"]
            .as_str()
            .unwrap()
            .starts_with(suggestion),
        "{posted:#}"
    );
    let body = list(&pull["reviews"]).last().unwrap()["body"]
        .as_str()
        .unwrap();
    assert!(body.starts_with("In my words.\n\n<!--"), "{body}");
}

#[test]
fn a_detached_head_names_its_pull_request_and_an_empty_review_is_not_posted() {
    let machine = started();
    let head = push(&machine, "work", &[(10, "other();")]);
    machine.git(&format!("switch --quiet --detach {head}"));
    let machine = serving(machine, &head, json!({}));
    machine
        .run(&["review", "--post"])
        .exits(0)
        .says("#7 at")
        .says("nothing is posted");
    assert_eq!(machine.server().writes(), 0);
    machine
        .run(&["review", "--post", "--body", "Read it all."])
        .exits(0);
    assert_eq!(machine.server().writes(), 1);
}

#[test]
fn binary_renamed_generated_and_huge_files_are_all_named() {
    let machine = started();
    machine.git("switch --quiet --create work");
    machine.git("mv code.rs moved.rs");
    machine.commit("a.png", b"\x89PNG\0", 2);
    machine.commit("Cargo.lock", "generated\n", 2);
    let head = machine.commit("z.txt", "wide ".repeat(200_000), 2);
    machine.git("switch --quiet main");
    let machine = serving(machine, &head, json!({}));
    let mut terminal = review(&machine);
    for words in ["binary or oversized", "was code.rs", "generated, folded"] {
        terminal.shows(words);
    }
    terminal.keys("G").shows("more bytes)");
}
