//! Tidy on files alone: no remote, no token, no network.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::*;

const SHAPED: &str =
    "## Current State\nSlow.\n\n## Deliverables\n- Cache\n\n## Acceptance Criteria\n- Fast\n";

pub fn project() -> Machine {
    let machine = Machine::checkout();
    machine.commit(
        "CLAUDE.md",
        "```\nwork-backend: github-issues\n```\n- `work-backend: local-files`\n",
        200,
    );
    machine
}

pub fn record(front_matter: &str, body: &str) -> String {
    format!("---\n{front_matter}\n---\n\n# Title\n\n{body}\n")
}

/// The action, or for `keep` its note, by the end of each item's id.
pub fn verdicts(plan: &Value) -> BTreeMap<String, String> {
    let entry = |item: &Value| {
        let id = item["id"]
            .as_str()
            .unwrap()
            .trim_start_matches(item["subject"]["repo"].as_str().unwrap());
        let verdict = item["note"]
            .as_str()
            .unwrap_or(item["action"]["type"].as_str().unwrap());
        (
            id.trim_start_matches("/specs")
                .trim_start_matches('/')
                .to_owned(),
            format!("{verdict}{}", if item["batch"] == true { "*" } else { "" }),
        )
    };
    list(&plan["items"]).iter().map(entry).collect()
}

pub fn expect<const N: usize>(rows: [(&str, &str); N]) -> BTreeMap<String, String> {
    rows.into_iter()
        .map(|(id, verdict)| (id.to_owned(), verdict.to_owned()))
        .collect()
}

pub fn scan(machine: &Machine, scope: &str) -> Value {
    machine.scan(&["--now", NOW, "--scope", scope])
}

pub fn read(machine: &Machine, path: &str) -> String {
    std::fs::read_to_string(machine.dir.join(path)).unwrap()
}

#[test]
fn records_are_judged_by_age_shape_and_trigger() {
    let machine = project();
    let add = |name: &str, front_matter: &str, body: &str, days| {
        machine.commit(
            &format!("specs/{name}.md"),
            record(front_matter, body),
            days,
        )
    };
    for (name, front_matter, body) in [
        ("4-shaped", "type: task", SHAPED),
        ("5-urgent", "priority: high", ""),
        ("6-blocker", "type: task", ""),
        ("7-waiting", "stage: ready\nblocked-by: [6]", ""),
        ("8-built", "type: task", "## Deliverables\n- `README.md`"),
        ("9-old", "status: not-started", ""),
        ("10-closed", "closed: true", ""),
        ("11-dated", "stage: parked", "**Trigger:** after 2026-03-01"),
        (
            "12-watching",
            "stage: parked",
            "**Trigger:** x\n**Watched paths:** `src/*.rs`, ../outside",
        ),
        ("13-fixed", "stage: parked", "**Watched paths:** lib"),
        (
            "14-unmet",
            "stage: parked",
            "**Trigger:** 2027-01-01\n**Watched paths:** README.md",
        ),
        ("15-prose", "stage: parked", "**Trigger:** when asked"),
        ("16-twin", "priority: high", "<!-- work-fingerprint: f -->"),
        (
            "17-twin",
            "type: task",
            "<!-- code-health-fingerprint: f -->",
        ),
        ("18-small", "stage: ready\nrisk: low\neffort: low", SHAPED),
    ] {
        add(name, front_matter, body, 60);
    }
    [("3-stale", 29), ("2-review", 28), ("1-fresh", 13)]
        .into_iter()
        .for_each(|(name, days)| _ = add(name, "type: task", "", days));
    machine.commit("src/a.rs", "", 5);
    machine.write("lib/b.rs", "");
    machine.git("add lib");
    Ran::of(
        machine
            .command("git", &["commit", "-m", "Fixes #13"])
            .output()
            .unwrap(),
    )
    .exits(0);
    machine.write("specs/19-new.md", record("type: task", ""));

    let expected = expect([
        ("1-fresh.md:backlog", "keep (fresh)"),
        ("2-review.md:backlog", "keep (review)"),
        ("3-stale.md:backlog", "delete*"),
        ("4-shaped.md:backlog", "promote*"),
        ("5-urgent.md:backlog", "promote*"),
        ("6-blocker.md:backlog", "keep (kept)"),
        ("7-waiting.md:scoring", "needs scoring"),
        ("7-waiting.md:sizing", "consider: reshape"),
        ("8-built.md:backlog", "delete"),
        ("9-old.md:backlog", "stale"),
        ("11-dated.md:parked", "promote*"),
        ("12-watching.md:parked", "promote*"),
        ("13-fixed.md:parked", "delete*"),
        ("14-unmet.md:parked", "re-evaluate"),
        ("15-prose.md:parked", "parked"),
        ("16-twin.md:backlog", "promote*"),
        ("17-twin.md:backlog", "absorb"),
        ("18-small.md:sizing", "consider: absorb"),
        ("19-new.md:backlog", "keep (fresh)"),
    ]);
    assert_eq!(verdicts(&scan(&machine, "specs")), expected);
    assert!(
        !verdicts(&scan(&machine, "backlog"))
            .keys()
            .any(|id| id.ends_with("sizing"))
    );
}

#[test]
fn a_bad_record_is_a_finding_with_its_line_and_the_rest_goes_on() {
    let machine = project();
    machine.commit(
        "specs/1-good.md",
        record("type: task", "").replace('\n', "\r\n"),
        60,
    );
    machine.commit(
        "specs/2-value.md",
        record("type: task\nstage: someday", ""),
        60,
    );
    machine.commit("specs/3-latin.md", b"---\n---\ncaf\xe9", 60);
    machine.commit(
        "specs/4-date.md",
        record("stage: parked", "**Trigger:** 2027-13-01"),
        60,
    );
    ["specs/5-a.md", "specs/05-b.md"]
        .iter()
        .for_each(|path| _ = machine.commit(path, record("type: task", ""), 60));
    machine.write("../secret.md", record("type: task", ""));
    std::os::unix::fs::symlink("../../secret.md", machine.dir.join("specs/6-link.md")).unwrap();
    let ran = machine.ask(&["scan", "--now", NOW, "-C", "specs"]).exits(0);
    let ran = ran
        .says("specs/2-value.md:3: stage is")
        .says("specs/3-latin.md:3: it is not UTF-8")
        .says("specs/4-date.md:7: 2027-13-01 is not a date");
    let acted_on: Vec<_> = verdicts(&ran.json())
        .into_iter()
        .filter(|(_, verdict)| !["malformed", "shared id"].contains(&verdict.as_str()))
        .collect();
    assert_eq!(
        (acted_on, list(&ran.json()["items"]).len()),
        (
            // The record that cannot be read may be blocked by it.
            vec![("1-good.md:backlog".to_owned(), "delete".to_owned())],
            6
        )
    );

    machine.write("CLAUDE.md", "\nWork-Backend: jira\n");
    machine
        .run(&["scan"])
        .exits(2)
        .says("CLAUDE.md:2 (work-backend)");
}

#[test]
fn a_run_is_committed_once_and_leaves_the_users_work_alone() {
    let machine = project();
    let original = "\u{feff}---\r\ntype: bug\r\nx-custom: 1\r\n---\r\n\r\n# Park me\r\n\r\nBody";
    machine.commit("specs/1-park.md", original, 60);
    ["2-source", "3-target", "4-stale", "5-edited"]
        .iter()
        .for_each(|name| {
            _ = machine.commit(
                &format!("specs/{name}.md"),
                record("type: task", &SHAPED.replace("Cache", name)),
                60,
            )
        });
    machine.write("specs/5-edited.md", record("type: task", "Mine"));
    machine.write("staged.txt", "Staged");
    machine.git("add staged.txt");
    machine.write("README.md", "Edited");
    let head = machine.git("rev-parse HEAD");
    let status = machine.git("status --porcelain");

    let defer = json!({ "type": "defer", "trigger": "after 2027-03-01", "paths": ["src/"] });
    let approvals = [
        ("1-park.md:backlog", defer.clone()),
        (
            "2-source.md:backlog",
            json!({ "type": "absorb", "into": 3 }),
        ),
        ("4-stale.md:backlog", json!({ "type": "delete" })),
        ("5-edited.md:backlog", defer),
    ];
    let file = machine.plan(scan(&machine, "backlog"), &approvals);
    machine
        .run(&["apply", &file, "--format", "markdown"])
        .exits(0)
        .says("- [x] Deferred: \"Park me\"")
        .says("Left uncommitted")
        .says("/claude-tweaks:help");

    assert_eq!(
        read(&machine, "specs/1-park.md"),
        original.replace("bug\r\n", "bug\r\nstage: parked\r\n")
            + "\r\n\r\n**Trigger:** after 2027-03-01\r\n**Watched paths:** `src/`"
    );
    assert!(
        read(&machine, "specs/3-target.md")
            .contains("- 3-target\n- 2-source\n\n## Acceptance Criteria\n- Fast\n")
    );
    assert_eq!(
        machine.git(&format!("log --format=%s {head}..")),
        "Tidy (scope: backlog): 1 absorbed, 2 deferred, 1 deleted"
    );
    assert_eq!(
        machine.git("show --name-only --format="),
        "specs/1-park.md\nspecs/2-source.md\nspecs/3-target.md\nspecs/4-stale.md"
    );
    assert_eq!(machine.git("status --porcelain"), status);

    machine.run(&["undo"]).exits(0);
    assert_eq!(
        (
            machine.git(&format!("diff --stat {head} HEAD")),
            machine.git("status --porcelain")
        ),
        (String::new(), status)
    );
    assert_eq!(
        read(&machine, "specs/5-edited.md"),
        record("type: task", "Mine")
    );
}

#[test]
fn a_commit_that_fails_loses_nothing_and_is_explained() {
    let refusing_hook = |machine: &Machine| {
        machine.write(
            ".git/hooks/pre-commit",
            "#!/bin/sh\necho lint failed >&2\nexit 1\n",
        );
        Ran::of(
            machine
                .command("chmod", &["+x", ".git/hooks/pre-commit"])
                .output()
                .unwrap(),
        )
        .exits(0);
    };
    let no_identity = |machine: &Machine| {
        ["--unset user.email", "user.useConfigOnly true"]
            .iter()
            .for_each(|args| _ = machine.git(&format!("config {args}")))
    };
    let cases: [(fn(&Machine), _); 2] = [
        (refusing_hook, "lint failed"),
        (no_identity, "set user.name and user.email"),
    ];
    for (spoil, explanation) in cases {
        let machine = project();
        machine.commit("docs/plans/x-brief.md", "# X\n", 60);
        machine.commit("specs/1-stale.md", record("type: task", ""), 60);
        spoil(&machine);
        let file = machine.plan(
            scan(&machine, "docs,backlog"),
            &[
                (
                    "x-brief.md:doc",
                    json!({ "type": "capture", "title": "Fix: X (v2)!", "body": "Hi" }),
                ),
                ("1-stale.md:backlog", Value::Null),
            ],
        );
        machine
            .run(&["apply", &file])
            .exits(1)
            .says("2 verified")
            .says(explanation);
        assert_eq!(
            machine.git("status --porcelain"),
            " D specs/1-stale.md\n?? specs/2-fix-x-v2.md"
        );
        assert_eq!(
            read(&machine, "specs/2-fix-x-v2.md"),
            "---\ntype: bug\norigin: capture\n---\n\n# Fix: X (v2)!\n\nHi\n"
        );
        machine.run(&["undo"]).exits(0);
        assert_eq!(machine.git("status --porcelain"), "");
    }
}

#[test]
fn documents_go_when_their_work_is_done_or_never_began() {
    let machine = project();
    for (name, front_matter) in [
        ("1-done", "closed: true"),
        ("2-open", "stage: ready"),
        ("3-building", "stage: ready"),
    ] {
        machine.commit(&format!("specs/{name}.md"), record(front_matter, ""), 60);
    }
    for (path, text) in [
        (
            "superpowers/specs/2026-01-01-done-design.md",
            "# D\n\n> Status: Specified\n",
        ),
        (
            "superpowers/specs/a-design.md",
            "# A\n\n> Status: Specified\n\nRecords: #1 and #2.\n",
        ),
        ("superpowers/specs/open-design.md", "# Open\nText\n"),
        ("superpowers/specs/forgotten-design.md", "# F\n"),
        ("plans/open-brief.md", ""),
        ("plans/building-brief.md", ""),
        (
            "plans/done-ledger.md",
            "| Item | Status |\n|-|-|\n| x | Open |\n",
        ),
        ("plans/notes.md.bak", ""),
        ("superpowers/plans/building.md", ""),
        ("superpowers/plans/orphan.md", ""),
    ] {
        machine.commit(&format!("docs/{path}"), text, 60);
    }
    machine.commit("docs/superpowers/specs/young-design.md", "", 1);
    machine.git("checkout -b build/3-building");
    machine.commit("wip.txt", "", 1);
    machine.git("checkout main");
    machine.write("docs/superpowers/plans/done.md", "Untracked");
    std::os::unix::fs::symlink("absent.md", machine.dir.join("docs/plans/link.md")).unwrap();
    machine.write(
        "../.claude/plans/ours.md",
        format!("For {}\nRecord: 1", machine.dir.display()),
    );
    machine.shell("touch -d 2025-12-01 docs/superpowers/plans/done.md ../.claude/plans/ours.md");
    machine.write(
        "../.claude/plans/theirs.md",
        format!("For {}-two, record: 1", machine.dir.display()),
    );

    let expected = expect([
        (
            "docs/superpowers/specs/2026-01-01-done-design.md:doc",
            "delete*",
        ),
        ("docs/superpowers/specs/a-design.md:doc", "keep"),
        (
            "docs/superpowers/specs/open-design.md:doc",
            "mark-specified*",
        ),
        ("docs/superpowers/specs/forgotten-design.md:doc", "delete*"),
        ("docs/superpowers/specs/young-design.md:doc", "specify it"),
        ("docs/plans/open-brief.md:doc", "keep"),
        ("docs/plans/building-brief.md:doc", "delete*"),
        ("docs/plans/done-ledger.md:plan", "open rows"),
        ("docs/plans/notes.md.bak:plan", "delete*"),
        ("docs/plans/link.md:plan", "delete*"),
        ("docs/superpowers/plans/building.md:plan", "keep"),
        ("docs/superpowers/plans/orphan.md:plan", "delete*"),
        ("docs/superpowers/plans/done.md:plan", "delete*"),
        ("~/.claude/plans/ours.md:plan", "delete*"),
    ]);
    assert_eq!(verdicts(&scan(&machine, "docs,plans")), expected);

    let status = machine.git("status --porcelain");
    machine
        .run(&[
            "apply",
            "--approve",
            "all",
            "--scope",
            "docs,plans",
            "--now",
            NOW,
        ])
        .exits(0)
        .says("9 verified");
    assert_eq!(
        read(&machine, "docs/superpowers/specs/open-design.md"),
        "# Open\n\n> Status: Specified\n\nText\n"
    );
    assert!(!machine.home.path().join(".claude/plans/ours.md").exists());
    machine.run(&["undo"]).exits(0);
    assert_eq!(
        (
            read(&machine, "docs/superpowers/plans/done.md"),
            machine.git("status --porcelain")
        ),
        ("Untracked".to_owned(), status)
    );
    assert!(
        machine.home.path().join(".claude/plans/ours.md").exists()
            && machine.dir.join("docs/plans/link.md").is_symlink()
    );
}

#[test]
fn the_registry_is_mended_row_by_row() {
    let machine = project();
    let registry = "## Tier: 1\n\n| Doc | Covers | Auto-detect |\n|---|---|---|\n\
        | docs/gone.md, docs/old.md | Both | `lib/*.rs`, `nowhere/*.js` |\n\
        | docs/api/*.md | API | |\n";
    for path in [
        "docs/old.md",
        "docs/api/x.md",
        "docs/journeys/y.md",
        "lib/a.rs",
        "CONTRIBUTING.md",
    ] {
        machine.commit(path, path, 50);
    }
    machine.commit("docs/extra.md", "# The extra\n", 50);
    machine.commit("docs/REGISTRY.md", registry, 50);
    ["mv docs/old.md docs/new.md", "mv lib src", "commit -m Move"]
        .iter()
        .for_each(|args| _ = machine.git(args));
    let plan = scan(&machine, "registry");
    let (ids, found): (Vec<_>, Vec<_>) = verdicts(&plan)
        .into_iter()
        .map(|(id, verdict)| (id.replace("docs/REGISTRY.md:registry/", ""), verdict))
        .unzip();
    assert_eq!(
        ids,
        [
            "docs/extra.md",
            "docs/gone.md",
            "docs/old.md",
            "lib/*.rs",
            "nowhere/*.js",
            "tier"
        ]
    );
    assert_eq!(
        found,
        [
            "fix-registry",
            "fix-registry",
            "fix-registry",
            "fix-registry",
            "dead pattern",
            "tier too low"
        ]
    );

    let file = machine.plan(
        plan,
        &ids[..4]
            .iter()
            .map(|id| (id.as_str(), Value::Null))
            .collect::<Vec<_>>(),
    );
    machine.run(&["apply", &file]).exits(0).says("4 verified");
    assert_eq!(
        read(&machine, "docs/REGISTRY.md"),
        registry
            .replace("docs/gone.md, docs/old", "docs/new")
            .replace("lib/", "src/")
            + "| docs/extra.md | The extra | |\n"
    );
    machine.run(&["undo"]).exits(0);
    assert_eq!(read(&machine, "docs/REGISTRY.md"), registry);
}

#[test]
fn what_recurs_in_three_reviews_is_reported_and_can_become_a_rule() {
    let machine = project();
    for n in 1..=3 {
        let rows = format!("| Validation | src/a.rs:{n} | fixed |\n| Once{n} | | |\n");
        let summary = format!(
            "### Code Review Findings\n| Category | File | Status |\n|-|-|-|\n{rows}\n### Other\n\
             | Category |\n|-|\n| Ignored |\n"
        );
        machine.commit(&format!("docs/plans/{n}-review-summary.md"), summary, 10);
        machine.commit(&format!("wrap-up-{n}"), "", 10);
    }
    let plan = scan(&machine, "patterns");
    let expected = [
        ("@scope/patterns:health", "for information"),
        ("CLAUDE.md:pattern/category/validation", "add a rule"),
        ("CLAUDE.md:pattern/file/src/a.rs", "refactor it"),
    ];
    assert_eq!(verdicts(&plan), expect(expected));
    let report = machine
        .run(&["scan", "--now", NOW, "--format", "markdown"])
        .exits(0)
        .says("## Tidy Report — 2026-03-02")
        .says("| # | Pattern | Seen In | Recommended |");
    report
        .says("- health: 3 shipped in 8 weeks; 0 ready")
        .says("### Next Actions");
    machine
        .run(&[
            "apply",
            &machine.plan(
                plan,
                &[(
                    "category/validation",
                    json!({ "type": "add-rule", "text": "Validate input." }),
                )],
            ),
        ])
        .exits(0);
    assert!(read(&machine, "CLAUDE.md").ends_with("local-files`\n- Validate input.\n"));
}

#[test]
fn nothing_is_deleted_on_a_doubtful_reading() {
    let machine = project();
    machine.commit("specs/1-closed.md", record("closed: true", ""), 60);
    machine.commit(
        "specs/2-utf16.md",
        format!("\u{feff}{}", record("blocked-by: [3]", ""))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
        60,
    );
    ["3-blocker", "4-unwatched"].iter().for_each(|name| {
        _ = machine.commit(&format!("specs/{name}.md"), record("type: task", ""), 60)
    });
    machine.git("update-index --assume-unchanged specs/4-unwatched.md");
    machine.commit("docs/superpowers/plans/both.md", "Builds #1 and #2.", 1);
    machine.commit("docs/superpowers/plans/cache.md", "", 60);
    machine.write("docs/superpowers/plans/draft.md", "Our #1 worry.");
    machine.git("checkout --detach");
    machine.git(&format!(
        "update-ref refs/remotes/origin/cache {}",
        machine.commit("wip.txt", "", 1)
    ));
    machine.git("checkout main");
    let found = verdicts(&scan(&machine, "backlog,plans"));
    assert!(
        found.len() == 6 && found.values().all(|verdict| !verdict.ends_with('*')),
        "{found:#?}"
    );

    machine.git(&format!(
        "clone --depth 1 file://{} ../shallow",
        machine.dir.display().to_string().replace(' ', "%20")
    ));
    machine
        .run(&["scan", "-C", "../shallow"])
        .says("git fetch --unshallow");
}

#[test]
fn a_saved_plan_does_not_delete_what_has_become_needed() {
    let machine = project();
    machine.commit("specs/1-done.md", record("closed: true", ""), 1);
    machine.commit("specs/2-stale.md", record("type: task", ""), 60);
    machine.commit("docs/superpowers/plans/done.md", "", 2);
    let file = machine.plan(scan(&machine, "backlog,plans"), &[]);
    machine.commit("specs/1-done.md", record("blocked-by: [2]", ""), 0);
    assert_eq!(
        machine
            .ask(&["apply", &file, "--approve", "all"])
            .exits(1)
            .statuses(),
        ["changed", "changed"]
    );
}

#[test]
fn deferring_again_puts_a_woken_record_back_to_sleep() {
    let machine = project();
    machine.commit(
        "specs/1-a.md",
        record("type: task", "**Watched paths:** src"),
        40,
    );
    machine.commit("src/before.rs", "", 30);
    machine.commit(
        "specs/1-a.md",
        record("stage: parked", "**Watched paths:** src"),
        20,
    );
    assert_eq!(
        verdicts(&scan(&machine, "backlog"))["1-a.md:parked"],
        "parked"
    );
    machine.commit("src/a.rs", "", 10);
    let again = json!({ "type": "defer", "trigger": "next time", "paths": ["src"] });
    machine
        .run(&[
            "apply",
            &machine.plan(scan(&machine, "backlog"), &[(":parked", again)]),
            "--now",
            NOW,
        ])
        .exits(0);
    assert_eq!(
        verdicts(&scan(&machine, "backlog"))["1-a.md:parked"],
        "parked"
    );
    machine.commit("src/b.rs", "", -1);
    assert_eq!(
        verdicts(&scan(&machine, "backlog"))["1-a.md:parked"],
        "promote*"
    );
}

#[test]
fn a_hook_cannot_slip_the_users_work_into_the_commit() {
    let machine = project();
    let head = machine.commit("specs/1-stale.md", record("type: task", ""), 60);
    machine.write("README.md", "Mine");
    machine.write(".git/hooks/pre-commit", "#!/bin/sh\ngit add -u\n");
    Ran::of(
        machine
            .command("chmod", &["+x", ".git/hooks/pre-commit"])
            .output()
            .unwrap(),
    )
    .exits(0);
    machine
        .run(&["apply", "--approve", "all", "--now", NOW])
        .exits(1)
        .says("a hook added README.md");
    assert_eq!(
        (
            machine.git("rev-parse HEAD"),
            machine.git("status --porcelain")
        ),
        (head, " M README.md\n D specs/1-stale.md".to_owned())
    );
}

#[test]
fn during_a_merge_the_files_change_and_nothing_is_committed() {
    let machine = project();
    machine.commit("specs/1-stale.md", record("type: task", ""), 60);
    machine.git("checkout -b side");
    machine.commit("side.txt", "", 1);
    ["checkout main", "merge --no-ff --no-commit side"]
        .iter()
        .for_each(|args| _ = machine.git(args));
    let head = machine.git("rev-parse HEAD");
    machine
        .run(&["apply", "--approve", "all", "--now", NOW])
        .exits(0)
        .says("a merge is in progress");
    assert_eq!(
        (
            machine.git("rev-parse HEAD"),
            machine.git("status --porcelain")
        ),
        (head, "A  side.txt\n D specs/1-stale.md".to_owned())
    );
}

#[test]
fn a_shaped_record_of_high_priority_is_promoted_while_fresh_and_the_summary_counts_it() {
    let machine = project();
    machine.commit("specs/1-old.md", record("type: bug", "Old."), 190);
    machine.commit("specs/2-urgent.md", record("priority: high", SHAPED), 10);
    assert_eq!(
        verdicts(&scan(&machine, "backlog"))["2-urgent.md:backlog"],
        "promote*"
    );
    machine
        .run(&["scan", "--now", NOW, "--format", "markdown"])
        .says("- stale records: 1")
        .says("- promotable records: 1");
}
