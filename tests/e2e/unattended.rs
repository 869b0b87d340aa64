//! `auto`: the table, the evidence tier, the log, the digest and the notification.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::*;

const OLD: &str = "2025-06-01T00:00:00Z";
const MARKER: &str = "<!-- tidy-digest-marker -->";

fn ticket(number: u64, more: Value) -> Value {
    let mut ticket = json!({ "number": number, "title": format!("Ticket {number}"),
        "author": { "login": "mira", "association": "MEMBER" }, "created_at": OLD });
    more.as_object()
        .into_iter()
        .flatten()
        .for_each(|(name, value)| ticket[name] = value.clone());
    ticket
}

/// Issues 1 to 3 and the thread of 7 have evidence. 4 wakes by a date, 5 is stale, and so is pull
/// request 7.
pub fn evidence_based() -> Machine {
    let machine = Machine::checkout();
    machine.commit(
        "CLAUDE.md",
        "auto-mode: default-on\ntidy-routine-autonomy: evidence-based\n\
         work-backend: github-issues\n",
        299,
    );
    machine.commit("src/old.rs", "fn old() {}\n", 298);
    machine.git("branch secret-name");
    let base = machine.commit("src/old.rs", "fn new() {}\n", 200);
    machine.git("switch --quiet --detach");
    let commits = [("let a = 1;\n", 150), ("let b = 1;\n", 140)]
        .map(|(text, days)| machine.commit("a.rs", text, days));
    machine.git("switch --quiet main");
    let comment = json!({ "author": { "login": "tomas", "association": "MEMBER" },
        "body": "Please rename it.", "created_at": "2025-10-05T00:00:00Z" });
    let pull = json!({
        "base_sha": base, "head_sha": commits[1], "head": "topic", "title": "@team | <b>",
        "draft": true,
        "commits": [{ "sha": commits[0], "message": "Add", "committed_at": "2025-10-03T09:00:00Z" },
            { "sha": commits[1], "message": "Rename", "committed_at": "2025-10-13T09:00:00Z" }],
        "threads": [{ "path": "a.rs", "line": 1, "diff_hunk": "@@ -0,0 +1 @@\n+let a = 1;",
            "original_commit": commits[0], "comments": [comment] }],
    });
    let labels =
        ["parked", "by:code-health"].map(|name| json!({ "name": name, "color": "ffffff" }));
    machine.serving(json!({
        "labels": labels,
        "milestones": [{ "number": 1, "title": "v1", "due_on": "2026-03-01T00:00:00Z" }],
        "pulls": [ticket(7, pull)],
        "issues": [
            ticket(1, json!({ "labels": ["parked"], "milestone": 1 })),
            ticket(2, json!({ "labels": ["parked"],
                "body": "**Trigger:** later\n**Watched paths:** `src`" })),
            ticket(3, json!({ "labels": ["by:code-health"], "body": "Anchor: src/old.rs#old" })),
            ticket(4, json!({ "labels": ["parked"],
                "body": "**Trigger:** later (on 2026-01-01)" })),
            ticket(5, Value::Null),
            ticket(6, json!({ "state": "closed", "state_reason": "not_planned",
                "closed_at": "2026-02-01T00:00:00Z" })),
        ],
    }))
}

fn auto(machine: &Machine, more: &[&str]) -> Ran {
    machine.ask(&[&["auto", "--now", NOW], more].concat())
}

fn handled(ran: &Ran, handling: &str) -> Vec<String> {
    let name = |item: &Value| {
        item["id"]
            .as_str()
            .unwrap()
            .rsplit(['/', '#'])
            .next()
            .unwrap()
            .to_owned()
    };
    let mut names: Vec<String> = list(&ran.json()["items"])
        .iter()
        .filter(|item| item["handling"] == handling)
        .map(name)
        .collect();
    names.sort();
    names
}

fn log_of(ran: &Ran) -> String {
    std::fs::read_to_string(PathBuf::from(ran.json()["log"].as_str().unwrap()).join("decisions.md"))
        .unwrap()
}

pub fn digests(machine: &Machine) -> Vec<Value> {
    let is_digest = |issue: &&Value| {
        issue["author"]["login"] != "outsider"
            && issue["state"] != "closed"
            && issue["body"].to_string().contains(MARKER)
    };
    list(&machine.server().state()["issues"])
        .iter()
        .filter(is_digest)
        .cloned()
        .collect()
}

fn digest(machine: &Machine) -> String {
    let [only] = &digests(machine)[..] else {
        panic!("not one digest: {:#?}", digests(machine))
    };
    only["body"].as_str().unwrap().to_owned()
}

pub fn forget_all(machine: &Machine) {
    ["data", "cache"]
        .iter()
        .for_each(|folder| _ = std::fs::remove_dir_all(machine.home.path().join(folder)));
}

fn cluttered() -> Machine {
    let machine = Machine::checkout();
    machine.commit(".tidewatch.toml", "records.backend = \"local-files\"", 290);
    machine.git("branch merged");
    let shaped =
        "## Current State\nSlow.\n\n## Deliverables\n- Cache\n\n## Acceptance Criteria\n- Fast\n";
    for (name, front, body) in [
        ("1-done", "closed: true", ""),
        ("2-forgotten", "type: task", ""),
        ("3-shaped", "type: task", shaped),
    ] {
        machine.commit(
            &format!("specs/{name}.md"),
            format!("---\n{front}\n---\n\n# {name}\n\n{body}"),
            200,
        );
    }
    for name in ["done", "orphan"] {
        machine.commit(
            &format!("docs/superpowers/plans/2025-01-01-{name}.md"),
            "# Plan\n",
            200,
        );
    }
    machine
}

#[test]
fn without_the_opt_in_or_in_a_dry_run_nothing_changes() {
    let machine = cluttered();
    let head = machine.git("rev-parse HEAD");
    machine
        .run(&["auto"])
        .exits(0)
        .says("auto = true")
        .says("Would apply");
    assert!(
        !machine
            .run(&["auto", "--dry-run", "--set", "tidy.auto=true"])
            .exits(0)
            .says("merged")
            .err
            .contains("auto = true")
    );
    assert_eq!(
        (
            machine.git("rev-parse HEAD"),
            machine.git("branch --list merged").trim()
        ),
        (head, "merged")
    );
    assert!(!machine.dir.join(".git/tidewatch/runs").exists());
}

#[test]
fn aggressiveness_routes_by_the_table_and_a_file_is_the_digest_without_a_remote() {
    let all = [
        "2025-01-01-done.md:plan",
        "merged:git",
        "2-forgotten.md:backlog",
        "2025-01-01-orphan.md:plan",
        "3-shaped.md:backlog",
    ];
    for (level, applied) in [("conservative", 2), ("moderate", 4), ("aggressive", 5)] {
        let mut machine = cluttered();
        machine
            .set("TIDEWATCH_TIDY_AUTO", "true")
            .set("TIDEWATCH_TIDY_AGGRESSIVENESS", level);
        let ran = auto(&machine, &[]).exits(0);
        let sorted = |names: &[&str]| {
            Vec::from_iter(std::collections::BTreeSet::from_iter(
                names.iter().map(ToString::to_string),
            ))
        };
        assert_eq!(
            (handled(&ran, "apply"), handled(&ran, "stage")),
            (sorted(&all[..applied]), sorted(&all[applied..]))
        );
        let log = log_of(&ran);
        let digest = machine.git("show HEAD:.tidewatch/tidy-digest.md");
        assert!(
            log.starts_with("# Auto-Decision Log — pipeline 2026-03-02T090000-tidy-standalone\n"),
            "{log}"
        );
        assert_eq!(
            (
                log.matches("\n- AUTO 09:").count(),
                log.matches("Stage path: staged/tidy-").count()
            ),
            (applied, 5 - applied)
        );
        assert_eq!(
            (
                digest.matches("<!-- key:").count(),
                machine.git("status --short").as_str()
            ),
            (5 - applied, "")
        );
        assert!(digest.contains("- merged: "), "{digest}");

        machine.run(&["undo"]).exits(0).says("undo of run 1");
        assert!(
            handled(&auto(&machine, &[]).exits(0), "apply").is_empty(),
            "what was undone is left alone"
        );
    }
}

#[test]
fn nothing_is_committed_to_a_side_branch_or_a_detached_head() {
    for switch in ["switch --quiet -c my-feature", "switch --quiet --detach"] {
        let mut machine = cluttered();
        machine
            .set("TIDEWATCH_TIDY_AUTO", "true")
            .set("TIDEWATCH_TIDY_AGGRESSIVENESS", "moderate")
            .git(switch);
        let head = machine.git("rev-parse HEAD");
        let ran = auto(&machine, &[])
            .exits(0)
            .says("default branch is not checked out");
        assert_eq!(handled(&ran, "apply"), ["merged:git"]);
        assert_eq!(
            (
                machine.git("rev-parse HEAD"),
                machine.git("status --short").as_str()
            ),
            (head, "")
        );
    }
}

#[test]
fn the_evidence_tier_applies_its_four_shapes_and_nothing_else_on_github() {
    let mut machine = evidence_based();
    let told = machine.home.path().join("told");
    let notify = ["--notify-command", &format!("cat >> '{}'", told.display())];
    let ran = auto(
        machine.set("TIDEWATCH_TIDY_AGGRESSIVENESS", "moderate"),
        &notify,
    )
    .exits(0);
    let applied = handled(&ran, "apply");
    assert_eq!(
        (&applied[..3], applied.len()),
        (
            &["1:parked", "2:parked", "3:superseded-issue"].map(String::from)[..],
            5
        )
    );
    assert_eq!(
        handled(&ran, "stage"),
        ["4:parked", "5:backlog", "7:status"]
    );
    let server = machine.server();
    let text = digest(&machine);
    assert!(
        server.ticket(1)["comments"][0]["body"]
            .to_string()
            .contains("was due on 2026-03-01")
    );
    assert_eq!(
        (
            &server.ticket(3)["state_reason"],
            &server.ticket(7)["threads"][0]["resolved"]
        ),
        (&json!("not_planned"), &json!(true))
    );
    assert_eq!(
        (
            log_of(&ran).matches("Evidence tier: ").count(),
            text.matches(" — evidence: ").count()
        ),
        (4, 4)
    );
    let expected = [
        "- 1 local branch — delete",
        "<!-- key: 7:stale-pr -->",
        "**Backlog:** 3 records",
        "| human | 100% (1/1) |",
    ];
    assert!(
        expected.iter().all(|part| text.contains(part))
            && !["secret-name", "@team", "<b>"]
                .iter()
                .any(|part| text.contains(part)),
        "{text}"
    );

    server.take_log();
    machine
        .run(&[&["auto", "--now", "2026-03-02T12:00:00Z"], &notify[..]].concat())
        .exits(0)
        .says("Pending Review");
    assert_eq!(server.writes(), 1);
    assert_eq!(
        digest(&machine)
            .matches("still open as of 2026-03-02T12:00:00Z")
            .count(),
        3
    );
    assert_eq!(
        std::fs::read_to_string(told).unwrap(),
        "3 new items need your review — Ticket 5. See the Tidy GitHub-Triage Digest.\n"
    );

    forget_all(&machine);
    let plan = machine.scan(&["--now", NOW]);
    assert_eq!(
        list(&plan["items"])
            .iter()
            .filter(|item| item["details"]["staged"] == true)
            .count(),
        3
    );
    assert!(!plan.to_string().contains("Triage Digest"));
    let mut terminal = terminal::Terminal::open(&machine, &["--now", NOW]);
    terminal
        .shows("synced just now")
        .keys("4/is:staged\rW")
        .shows("pending review")
        .keys("F")
        .shows("Open issues by age");
    terminal.keys("G").shows("Wontfix rate by origin");
}

#[test]
fn a_rename_an_unpushed_commit_and_a_second_parking_are_no_evidence() {
    let mut machine = evidence_based();
    machine
        .set("TIDEWATCH_TIDY_DIGEST", "false")
        .git("remote add origin https://github.com/acme/widget.git");
    machine.git("switch --quiet --detach main~1");
    machine.git("mv src/old.rs moved.rs");
    machine.git("commit --message=Move");
    machine.git("update-ref refs/remotes/origin/main HEAD");
    machine.git("switch --quiet main");
    assert!(
        !handled(&auto(&machine, &["--dry-run"]), "apply")
            .contains(&"3:superseded-issue".to_owned())
    );
    machine.git("update-ref refs/remotes/origin/main main~1");
    let is_on_issue = |name: &String| name.starts_with(char::is_numeric);
    assert_eq!(
        Vec::from_iter(
            handled(&auto(&machine, &[]), "apply")
                .into_iter()
                .filter(is_on_issue)
        ),
        ["1:parked"]
    );
    machine
        .server()
        .edit(json!({ "number": 1, "set": { "labels": ["parked"] } }));
    forget_all(&machine);
    assert!(handled(&auto(&machine, &[]), "stage").contains(&"1:parked".to_owned()));
}

#[test]
fn a_run_without_the_evidence_tier_does_not_go_on_with_its_writes() {
    let mut machine = evidence_based();
    machine
        .server()
        .fault(json!({ "writes_only": true, "effect": "hang_after" }));
    let mut child = machine
        .command(BINARY, &["auto", "--now", NOW])
        .spawn()
        .unwrap();
    wait_until("the write to hang", || machine.server().writes() > 0);
    child.kill().unwrap();
    child.wait().unwrap();
    auto(
        machine
            .set("TIDEWATCH_TIDY_AUTONOMY", "conservative")
            .set("TIDEWATCH_TIDY_DIGEST", "false"),
        &[],
    )
    .says("was interrupted");
    assert_eq!(machine.server().writes(), 1);
}

#[test]
fn an_embedded_run_logs_into_the_pipeline_and_has_no_evidence_tier_or_digest() {
    let mut machine = evidence_based();
    let folder = machine.home.path().join("pipeline");
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(folder.join("decisions.md"), "Earlier\n").unwrap();
    std::fs::write(folder.join("config.yml"), "tidy-aggressiveness: reckless").unwrap();
    auto(
        machine.set("PIPELINE_RUN_DIR", folder.to_str().unwrap()),
        &[],
    )
    .exits(2)
    .says("must be conservative, moderate or");
    std::fs::write(
        folder.join("config.yml"),
        "\u{feff}tidy-aggressiveness: Aggressive\r\n",
    )
    .unwrap();
    let log = log_of(&auto(&machine, &[]).exits(0));
    assert!(
        log.starts_with("Earlier\n\n## /tidy\n")
            && log.contains("Tidy: promote #1. Reversibility: high."),
        "{log}"
    );
    assert_eq!(machine.server().writes(), 0);
}

#[test]
fn killed_at_any_write_and_started_again_there_is_one_digest_and_no_repeat() {
    for (write, keeps_state) in sampled(0..10).flat_map(|write| [(write, true), (write, false)]) {
        let machine = evidence_based();
        machine
            .server()
            .fault(json!({ "writes_only": true, "skip": write, "effect": "hang_after" }));
        let mut child = machine
            .command(BINARY, &["auto", "--now", NOW, "--scope", "github"])
            .spawn()
            .unwrap();
        wait_until("the write to hang", || {
            machine.server().writes() > write || child.try_wait().unwrap().is_some()
        });
        if child.try_wait().unwrap().is_none() {
            machine
                .run(&["auto"])
                .exits(0)
                .says("Another unattended run is at work");
            child.kill().unwrap();
        }
        child.wait().unwrap();
        if !keeps_state {
            forget_all(&machine);
        }
        auto(&machine, &["--scope", "github"]).exits(0);
        let server = machine.server();
        let text = digest(&machine);
        let mut comments =
            Vec::from_iter([1, 2, 3].map(|number| list(&server.ticket(number)["comments"]).len()));
        comments.push(list(&server.ticket(7)["threads"][0]["comments"]).len() - 1);
        assert!(
            comments
                .iter()
                .all(|&count| count == 1 || (count == 0 && !keeps_state)),
            "{write}: {comments:?}"
        );
        assert_eq!(server.ticket(3)["state"], "closed");
        assert!(
            !keeps_state || text.matches(" — evidence: ").count() == 4,
            "{write}: {text}"
        );
    }
}

fn stale_pulls(count: u64, issues: Value) -> Machine {
    let pulls: Value = (100..100 + count)
        .map(|number| {
            ticket(
                number,
                json!({ "title": "long ".repeat(50), "draft": true }),
            )
        })
        .collect();
    let mut machine = Machine::empty().serving(json!({ "pulls": pulls, "issues": issues }));
    machine.set("TIDEWATCH_TIDY_AUTO", "true");
    machine
}

#[test]
fn a_forged_or_closed_digest_is_passed_over_and_an_edited_one_keeps_the_edit() {
    let forged = ticket(
        1,
        json!({ "body": MARKER, "author": { "login": "outsider", "association": "NONE" } }),
    );
    let machine = stale_pulls(1, json!([forged]));
    let github = ["--scope", "github"];
    machine
        .server()
        .fault(json!({ "match": "Issues", "times": -1, "effect": "fail_before", "status": 502 }));
    auto(&machine, &github)
        .exits(1)
        .says("could not all be listed");
    assert_eq!(machine.server().writes(), 0);
    machine.server().control("DELETE", "faults", Value::Null);
    assert_eq!(auto(&machine, &github).exits(0).json()["digest"], "#101");

    machine
        .server()
        .edit(json!({ "number": 101, "set": { "body": digest(&machine) + "\n## Notes\nMine." } }));
    machine.server().fault(
        json!({ "match": "OpenPulls", "times": -1, "effect": "fail_before", "status": 502 }),
    );
    forget_all(&machine);
    assert_eq!(
        auto(&machine, &github).exits(1).json()["notification"],
        Value::Null
    );
    assert!(
        ["Mine.", "**Not read:** the github scope", "100:stale-pr"]
            .iter()
            .all(|part| digest(&machine).contains(part))
    );
    machine.server().control("DELETE", "faults", Value::Null);

    machine
        .server()
        .edit(json!({ "number": 101, "set": { "state": "closed" } }));
    assert_eq!(auto(&machine, &github).exits(0).json()["digest"], "#102");
    assert_eq!(
        (&machine.server().ticket(1)["body"], digests(&machine).len()),
        (&json!(MARKER), 1)
    );
}

#[test]
fn a_long_digest_continues_in_a_comment_that_is_edited_in_place() {
    let mut machine = stale_pulls(270, json!([]));
    let hook = crate::support::model::Model::serve(&mut machine, |_| {
        crate::support::model::Says::Status(500)
    });
    let url = machine
        .variables
        .iter()
        .find(|(name, _)| name == "TIDEWATCH_MODEL_URL")
        .unwrap()
        .1
        .clone();
    auto(machine.set("TIDEWATCH_NOTIFY_WEBHOOK", &url), &[])
        .exits(0)
        .says("did not reach the webhook: it answered 500");
    machine
        .run(&["auto", "--now", "2026-03-03T00:00:00Z"])
        .exits(0);
    let issue = digests(&machine).remove(0);
    let told = hook.take();
    assert_eq!(
        (
            list(&issue["comments"]).len(),
            issue.to_string().matches("as of 2026-03-03").count()
        ),
        (1, 270)
    );
    assert!(told.len() == 1 && told[0].has("270 new items"));
    assert!(
        !machine
            .set("TIDEWATCH_MODEL_URL", "")
            .run(&["config"])
            .says("notify.webhook")
            .out
            .contains(&url)
    );
}

#[test]
fn old_runs_are_archived_whole_and_without_a_log_nothing_is_applied() {
    let mut machine = cluttered();
    machine
        .set("TIDEWATCH_TIDY_AUTO", "true")
        .write(".claude-tweaks/pipelines", "a file in the way");
    machine
        .run(&["auto"])
        .exits(1)
        .says("nothing is applied without its log");
    assert_eq!(machine.git("branch --list merged").trim(), "merged");
    std::fs::remove_file(machine.dir.join(".claude-tweaks/pipelines")).unwrap();

    machine
        .run(&["auto", "--now", "2026-01-31T10:00:00Z"])
        .exits(0);
    assert!(!log_of(&auto(&machine, &[]).exits(0)).contains("Archival"));
    let log = log_of(
        &machine
            .ask(&["auto", "--now", "2026-03-05T12:00:00Z"])
            .exits(0),
    );
    assert!(
        log.contains(
            "Archival: compacted 2026-01-31T100000-tidy-standalone (age: 33 days) into \
            index-2026-01.md"
        ),
        "{log}"
    );
    let archive = machine.dir.join(".claude-tweaks/pipelines/archive");
    assert!(
        std::fs::read_to_string(archive.join("index-2026-01.md"))
            .unwrap()
            .contains("- AUTO 10:00")
    );
    assert!(
        archive
            .join("2026-01-31T100000-tidy-standalone/staged/tidy-delete-1.md")
            .is_file()
    );
    assert_eq!(
        (
            machine.git("ls-files .claude-tweaks"),
            machine.git("status --short")
        ),
        (".claude-tweaks/tidy-digest.md".to_owned(), String::new())
    );
}
