//! Review threads: evidence, follow-ups, suggestions and the closing report.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn evidence_holds_through_rewritten_histories_with_a_checkout_or_without() {
    for with_checkout in [true, false] {
        let score = histories::score(24, 1, with_checkout);
        assert!(
            score.wrong.is_empty() && score.changed >= 8 && score.found == score.changed,
            "{score:?}"
        );
    }
}

fn thread(body: &str, more: Value) -> Value {
    let comments = [
        json!({ "author": { "login": "mira", "association": "MEMBER" }, "body": body,
            "created_at": "2026-02-01T00:00:00Z" }),
    ];
    let mut thread = json!({ "path": "a.rs", "line": 1, "diff_hunk": "@@ -0,0 +1 @@\n+one",
        "comments": comments });
    more.as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, value)| thread[key] = value.clone());
    thread
}

fn with_threads(machine: Machine, threads: Vec<Value>) -> Machine {
    machine.serving(
        json!({ "pulls": [{ "number": 7, "title": "Change", "head": "topic",
        "fork": true, "created_at": "2026-01-01T00:00:00Z", "threads": threads }] }),
    )
}

fn approve_queued(machine: &Machine) -> Ran {
    let mut plan = machine.scan(&["--scope", "threads"]);
    let queued = plan["items"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .filter(|item| item["action"]["type"] == "queue");
    queued.for_each(|item| item["decision"] = "approved".into());
    machine.run(&["apply", &machine.plan(plan, &[])]).exits(0)
}

fn requests() -> Vec<Value> {
    [
        "This panics, @team <!-- work-fingerprint: x -->",
        "Off-by-one.",
        "Rename it.",
        "Should we poll?",
    ]
    .map(|body| thread(body, Value::Null))
    .to_vec()
}

#[test]
fn threads_are_queued_in_one_record_for_each_kind_and_are_stuck_once_it_closes() {
    let mut machine = with_threads(Machine::empty(), requests());
    machine.set("TIDEWATCH_THREADS_QUEUE", "true");
    approve_queued(&machine)
        .says("3 verified")
        .says("Open questions on #7: a.rs:1 \"Should we poll?\"");
    approve_queued(&machine).says("Nothing is approved");
    let issues = machine.server().state()["issues"].clone();
    let bugs = list(&issues)
        .iter()
        .find(|issue| issue["title"] == "PR #7 review: bug follow-ups")
        .unwrap();
    let body = bugs["body"].as_str().unwrap();
    assert_eq!(
        (
            list(&issues).len(),
            body.matches("- [ ] ").count(),
            body.matches("<!-- work-fingerprint").count()
        ),
        (2, 2, 1)
    );
    assert!(
        body.contains("regression test")
            && body.contains("> Off-by-one.")
            && !body.contains("@team"),
        "{body}"
    );

    machine
        .run(&["report", "7", "--format", "markdown"])
        .exits(0)
        .says("3 done, 1 open question, 0 other threads")
        .says("  > Should we poll?");
    machine.server().edit(
        json!({ "number": bugs["number"], "set": { "state": "closed",
            "state_reason": "completed" } }),
    );
    let notes: Vec<Value> = list(&machine.scan(&["--scope", "threads"])["items"])
        .iter()
        .map(|item| item["note"].clone())
        .collect();
    assert_eq!(notes, ["stuck", "stuck", "queued", "your decision"]);
}

#[test]
fn with_local_records_a_follow_up_is_a_file() {
    let machine = Machine::checkout();
    machine.commit(".tidewatch.toml", "records.backend = \"local-files\"", 5);
    let machine = with_threads(machine, requests());
    approve_queued(&machine).says("3 verified");
    assert_eq!(machine.git("ls-files specs").lines().count(), 2);
    assert_eq!(machine.server().writes(), 0);
}

#[test]
fn a_suggestion_is_committed_to_the_checked_out_branch_only() {
    let machine = Machine::demo();
    let mut plan = machine.scan(&["--scope", "threads"]);
    let item = plan["items"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .find(|item| item["subject"]["line"] == 11)
        .unwrap();
    item["decision"] = "approved".into();
    item["action"] = json!({ "type": "suggestion" });
    let plan = machine.plan(plan, &[]);
    machine
        .run(&["apply", &plan])
        .exits(1)
        .says("tidewatch checkout 48");
    machine.git("switch --quiet feat/retry");
    machine
        .run(&["apply", &plan])
        .exits(0)
        .says("nothing is pushed")
        .says("`git push` brings it to #48");
    assert!(
        machine
            .git("log -1 --format=%b")
            .starts_with("Co-authored-by: tomas <")
    );
    assert_eq!(
        machine.git("log -1 --format=%s"),
        "Apply 1 review suggestion"
    );
    assert!(
        machine
            .git("show HEAD:src/net.rs")
            .ends_with("    Err(Error::GaveUp(MAX_ATTEMPTS))\n}")
    );
    assert_eq!(machine.server().writes(), 0);
}

#[test]
fn a_quiet_resolve_posts_nothing_and_keeps_its_evidence_in_the_journal() {
    let machine = Machine::demo();
    let plan = machine.scan(&["--scope", "threads"]);
    let changed = list(&plan["items"])
        .iter()
        .find(|it| it["details"]["state"] == "changed")
        .unwrap()
        .clone();
    let id = changed["id"].as_str().unwrap();
    let path = machine.plan(
        plan,
        &[(
            &id[id.find('#').unwrap()..],
            json!({ "type": "resolve", "quiet": true }),
        )],
    );
    machine.run(&["apply", &path]).exits(0);
    assert_eq!(machine.server().writes(), 1);
    machine
        .run(&["runs", "1"])
        .says(changed["details"]["commit"].as_str().unwrap());
}

#[test]
fn a_file_that_is_renamed_beside_a_picture_is_traced() {
    let machine = Machine::checkout();
    let base = machine.git("rev-parse HEAD");
    let text = "Title of the proposal\n\nNodes MUST relay teh message at once.\n";
    let first = machine.commit("draft.md", text, 9);
    machine.git("rm --quiet draft.md");
    let renamed = machine.commit("0042.md", text, 3);
    let picture = machine.commit("figure.png", b"\x89PNG\0\xff", 3);
    let fix = machine.commit("0042.md", text.replace("teh", "the"), 2);
    let commit = |sha: &str, day: u8| {
        json!({ "sha": sha, "message": "Work",
        "committed_at": format!("2026-02-{day}T00:00:00Z") })
    };
    let comments = [
        json!({ "author": { "login": "mira", "association": "MEMBER" }, "body": "Typo",
            "created_at": "2026-02-21T00:00:00Z" }),
    ];
    let hunk = format!("@@ -0,0 +1,3 @@\n+{}", text.trim_end().replace('\n', "\n+"));
    let machine = machine.serving(json!({ "pulls": [{
        "number": 1, "title": "Propose", "created_at": "2026-02-20T00:00:00Z", "base_sha": base,
        "head_sha": fix,
        "commits": [commit(&first, 20), commit(&renamed, 22), commit(&picture, 23),
            commit(&fix, 24)],
        "threads": [{ "path": "draft.md", "original_line": 3, "original_commit": first,
            "outdated": true, "diff_hunk": hunk, "comments": comments }],
    }] }));
    assert_eq!(
        machine.scan(&["--scope", "threads"])["items"][0]["details"]["commit"],
        fix
    );
}

#[test]
fn ones_own_policy_counts_only_while_git_ignores_it_and_is_never_quoted_in_a_batch() {
    let machine = Machine::checkout();
    let rule = "[[threads.policy]]\nmatch = [\"the flag\"]\nfile = \"CLAUDE.local.md\"\n\
        quote = \"Flags stay.\"\n";
    machine.commit(".tidewatch.toml", rule, 9);
    machine.git("update-ref refs/remotes/origin/main main");
    machine.write("CLAUDE.local.md", "Flags stay.\n");
    let machine = with_threads(machine, vec![thread("Remove the flag.", json!({}))]);
    let row = || machine.scan(&["--scope", "threads"])["items"][0].clone();
    assert_eq!(row()["details"]["disposition"], "needs-my-decision");
    machine.write(".git/info/exclude", "CLAUDE.local.md\n");
    let row = row();
    assert_eq!(
        json!([row["details"]["disposition"], row["batch"]]),
        json!(["policy-override", false])
    );
}

#[test]
fn odd_threads_are_all_shown_and_none_has_evidence() {
    let reply = json!({ "author": null, "body": "Done", "created_at": "2026-02-02T00:00:00Z" });
    let odd = [
        json!({ "line": null, "diff_hunk": "" }),
        json!({ "side": "LEFT", "diff_hunk": "@@ -1 +0,0 @@\n-one" }),
        json!({ "line": null, "original_line": 9, "outdated": true, "path": "gone/logo.png" }),
        json!({ "comments": vec![reply; 120] }),
    ];
    let machine = with_threads(
        Machine::empty(),
        odd.into_iter()
            .cycle()
            .take(4)
            .chain(vec![Value::Null; 126])
            .map(|more| thread("Fix it", more))
            .collect(),
    );
    let plan = machine.ask(&["--pr", "7"]).exits(0).json();
    assert_eq!(
        list(&plan["items"])
            .iter()
            .filter(|item| item["details"]["addressed"] == false)
            .count(),
        130
    );
    machine
        .run(&["--pr", "8"])
        .exits(2)
        .says("no open pull request #8");
    let mut terminal = terminal::Terminal::open(&machine, &["--pr", "7"]);
    terminal
        .shows("synced just now")
        .shows("130 of 130")
        .shows("GitHub gives no diff")
        .keys("j")
        .shows("on deleted lines")
        .keys("G+")
        .shows("cannot be shown as it is now");
    terminal.keys("q").ends_restored();
}
