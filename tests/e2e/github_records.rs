//! Tidy on issues: the taxonomy, claims, health issues, and a repository with none of that.

use serde_json::{Value, json};

use crate::local_records::{expect, verdicts};
use crate::support::*;

const OLD: &str = "2025-06-01T00:00:00Z";

fn member() -> Value {
    json!({ "login": "mira", "association": "MEMBER" })
}

fn issue(number: u64, more: Value) -> Value {
    let mut issue = json!({ "number": number, "title": format!("Issue {number}"),
        "author": member(), "created_at": OLD });
    more.as_object()
        .unwrap()
        .iter()
        .for_each(|(name, value)| issue[name] = value.clone());
    issue
}

fn said(author: Value, body: &str) -> Value {
    json!([{ "author": author, "body": body, "created_at": OLD }])
}

fn scan(machine: &Machine, scope: &str) -> Value {
    machine.scan(&["--now", NOW, "--scope", scope])
}

fn with_taxonomy(world: Value) -> Machine {
    let machine = Machine::checkout();
    machine.commit(
        ".tidewatch.toml",
        "records.backend = \"github-issues\"",
        290,
    );
    machine.serving(world)
}

#[test]
fn an_ordinary_repository_gets_quiet_rows_and_deferrals_that_wake() {
    let outsider = json!({ "login": "x", "association": "NONE" });
    let issues = json!([
        issue(
            1,
            json!({ "author": outsider, "comments": said(member(), "Which version?") })
        ),
        issue(2, json!({ "author": outsider })),
        issue(3, json!({ "pinned": true })),
        issue(4, json!({ "body": "- [ ] #1" })),
        issue(5, json!({ "labels": ["Keep"] })),
        issue(6, json!({ "created_at": "2026-01-01T00:00:00Z" })),
        issue(
            7,
            json!({ "comments": [{ "author": { "login": "stale", "bot": true }, "body": "Ping",
                "created_at": NOW }] })
        ),
    ]);
    let mut machine = Machine::checkout()
        .serving(json!({ "issues": issues, "labels": [{ "name": "Keep", "color": "ffffff" }] }));
    machine.set("TIDEWATCH_TIDY_EXEMPT_LABELS", "keep");
    assert_eq!(
        verdicts(&scan(&machine, "backlog")),
        expect([("#7:status", "quiet")])
    );

    let by_date = json!({ "type": "defer", "trigger": "next year", "due": "2099-03-01" });
    let by_path = json!({ "type": "defer", "trigger": "when it changes", "paths": ["src"] });
    machine
        .run(&[
            "apply",
            &machine.plan(
                scan(&machine, "issues"),
                &[("#1:route", by_date), ("#6:route", by_path)],
            ),
        ])
        .exits(0);
    let outsiders = machine.server().ticket(1);
    let own = machine.server().ticket(6);
    assert!(
        outsiders["body"].as_str().unwrap_or_default().is_empty()
            && outsiders["comments"][1]["body"]
                .as_str()
                .unwrap()
                .contains("**Trigger:** next year (on 2099-03-01)")
    );
    assert_eq!(
        (&own["body"], &own["labels"]),
        (
            &json!("**Trigger:** when it changes\n**Watched paths:** `src`\n"),
            &json!(["parked"])
        )
    );
    assert_eq!(machine.server().state()["milestones"], json!([]));
    assert_eq!(verdicts(&scan(&machine, "backlog"))["#6:parked"], "parked");

    machine.commit("src/a.rs", "", -20_000);
    let later = ["--now", "2099-03-02T00:00:00Z", "--scope", "backlog"];
    let woken = verdicts(&machine.scan(&later));
    assert_eq!(
        (woken["#1:parked"].as_str(), woken["#6:parked"].as_str()),
        ("unpark*", "unpark*")
    );
    machine
        .run(&[&["apply", "--approve", "all"], &later[..]].concat())
        .exits(0)
        .says("2 verified");
    assert_eq!(machine.server().ticket(6)["labels"], json!([]));
}

#[test]
fn the_taxonomy_is_flagged_deferred_absorbed_and_undone() {
    let issues = json!([
        issue(
            1,
            json!({ "labels": ["ready", "parked", "bot:blocked", "tier:1"],
                "body": "## Deliverables\r\n- One" })
        ),
        issue(
            2,
            json!({ "body": "Ping @team <!-- pipeline:path=D -->\n\n## Deliverables\n- Two",
                "comments": said(member(), "Duplicate of #3") })
        ),
        issue(
            3,
            json!({ "labels": ["priority:high"], "body": "## Deliverables\n- Three" })
        ),
        issue(
            4,
            json!({ "comments": said(json!({ "login": "x" }), "Duplicate of #3") })
        ),
        issue(5, json!({})),
    ]);
    let labels: Value = ["ready", "parked", "bot:blocked", "tier:1", "priority:high"]
        .iter()
        .map(|name| json!({ "name": name, "color": "ffffff" }))
        .collect();
    let machine = with_taxonomy(json!({ "issues": issues, "labels": labels,
            "pulls": [{ "number": 9, "title": "Fix #5", "created_at": NOW }] }));
    let plan = scan(&machine, "backlog");
    let server = machine.server();
    let expected = [
        ("#1:scoring", "needs scoring"),
        ("#1:blocked", "re-triage"),
        ("#1:legacy", "retired labels"),
        ("#2:backlog", "absorb"),
        ("#3:backlog", "promote*"),
        ("#4:backlog", "delete*"),
        ("#5:backlog", "keep (kept)"),
    ];
    assert_eq!(verdicts(&plan), expect(expected));

    let leaving = machine.plan(
        plan.clone(),
        &[
            ("#2:backlog", Value::Null),
            ("#3:backlog", json!({ "type": "delete", "comment": "No" })),
        ],
    );
    machine
        .run(&["apply", &leaving, "--dry-run"])
        .exits(1)
        .says("0 items")
        .says("#3 must stay open");
    let both = machine.plan(
        plan.clone(),
        &[
            ("#1:blocked", json!({ "type": "close", "comment": "No" })),
            ("#1:legacy", json!({ "type": "defer", "trigger": "later" })),
        ],
    );
    machine
        .run(&["apply", &both, "--dry-run"])
        .exits(1)
        .says("0 items");
    machine
        .run(&[
            "apply",
            &machine.plan(plan.clone(), &[("#1:legacy", json!({ "type": "defer" }))]),
        ])
        .exits(2)
        .says("needs a trigger");

    let approvals = [
        (
            "#1:scoring",
            json!({ "type": "defer", "trigger": "after 2027-03-01" }),
        ),
        ("#2:backlog", Value::Null),
        ("#4:backlog", json!({ "type": "absorb", "into": 3 })),
    ];
    machine
        .run(&["apply", &machine.plan(plan, &approvals)])
        .exits(0)
        .says("milestone \"after 2027-03-01\" attached");
    assert_eq!(
        server.ticket(1)["labels"],
        json!(["parked", "bot:blocked", "tier:1"])
    );
    let merged = server.ticket(3)["body"].as_str().unwrap().to_owned();
    assert!(
        merged.ends_with("## Deliverables\n- Three\n- Two")
            && !merged.contains("#4")
            && !merged.contains("@team")
            && !merged.contains("<!--"),
        "{merged}"
    );
    assert!(
        server.ticket(2)["comments"][1]["body"]
            .as_str()
            .unwrap()
            .starts_with("Absorbed into #3.")
    );

    machine.run(&["undo"]).exits(0);
    assert_eq!(
        (&server.ticket(3)["body"], &server.ticket(1)["body"]),
        (
            &json!("## Deliverables\n- Three"),
            &json!("## Deliverables\r\n- One")
        )
    );
    assert_eq!(
        (&server.state()["milestones"], &server.ticket(2)["state"]),
        (&json!([]), &json!("open"))
    );
}

#[test]
fn a_local_record_goes_only_once_its_issue_is_there() {
    let machine = with_taxonomy(
        json!({ "issues": [issue(1, json!({ "body": "<!-- work-fingerprint: known -->" }))] }),
    );
    let front_matter =
        "origin: capture\neffort: low\nstage: parked\ngrants: [build]\nunsynced: true";
    machine.commit(
        "specs/1-new.md",
        format!("---\n{front_matter}\n---\n# Add it\n\n**Trigger:** after 2027-03-01\n"),
        9,
    );
    machine.commit(
        "specs/2-known.md",
        "---\nunsynced: true\n---\n# Known\n\n<!-- work-fingerprint: known -->\n",
        9,
    );
    let file = machine.plan(
        scan(&machine, "backlog"),
        &[
            ("1-new.md:unsynced", Value::Null),
            ("2-known.md:unsynced", Value::Null),
        ],
    );
    let server = machine.server();
    server.fault(
        json!({ "match": "POST /repos/acme/widget/issues ?$", "effect": "fail_before",
        "status": 410 }),
    );
    assert_eq!(
        machine
            .ask(&["apply", &file])
            .exits(1)
            .says("already filed as #1")
            .statuses(),
        ["rolled_back", "verified"]
    );
    assert!(
        machine.dir.join("specs/1-new.md").exists() && list(&server.state()["labels"]).is_empty()
    );

    server.fault(json!({ "match": "POST /repos/acme/widget/issues ?$", "effect": "drop_after" }));
    machine.run(&["apply", &file]).exits(0);
    let filed = server.ticket(2);
    assert_eq!(
        (
            list(&server.state()["issues"]).len(),
            &filed["labels"],
            &filed["milestone"]
        ),
        (
            2,
            &json!(["by:capture", "effort:low", "parked", "type:feature"]),
            &json!(1)
        )
    );
    assert!(
        ["grants: [build]", "work-fingerprint: sync-"]
            .iter()
            .all(|part| filed["body"].as_str().unwrap().contains(part))
    );
    assert_eq!(
        (
            machine.git("status --porcelain"),
            machine.git("ls-files specs")
        ),
        (String::new(), String::new())
    );
}

#[test]
fn a_capture_is_filed_once_or_saved_as_unsynced() {
    let machine = with_taxonomy(json!({ "issues": [issue(1, json!({})), issue(12, json!({}))] }));
    let capture = |id, title: &str| {
        machine.plan(
            scan(&machine, "issues"),
            &[(
                id,
                json!({ "type": "capture", "title": title, "body": "Later" }),
            )],
        )
    };
    machine
        .run(&["apply", &capture("#12:route", "Follow up")])
        .exits(0)
        .says("#13 has label by:capture");
    machine
        .run(&["apply", &capture("#12:route", "Again")])
        .exits(0)
        .says("already captured in #13");
    machine.server().fault(
        json!({ "match": "POST /repos/acme/widget/issues ?$", "effect": "fail_before",
            "status": 403 }),
    );
    assert_eq!(
        machine
            .ask(&["apply", &capture("#1:route", "Other")])
            .exits(1)
            .statuses(),
        ["failed", "verified"]
    );
    assert_eq!(
        verdicts(&scan(&machine, "backlog"))["1-other.md:unsynced"],
        "sync*"
    );
}

#[test]
fn an_issue_whose_filing_is_undone_is_closed_with_the_reason() {
    let machine = with_taxonomy(json!({ "issues": [issue(1, json!({}))] }));
    let capture = json!({ "type": "capture", "title": "Follow up", "body": "Later" });
    let plan = machine.plan(scan(&machine, "issues"), &[("#1:route", capture)]);
    machine.run(&["apply", &plan]).exits(0);
    machine.run(&["undo"]).exits(0);
    let filed = machine.server().ticket(2);
    assert_eq!(filed["state"], "closed");
    assert!(
        filed["comments"]
            .to_string()
            .contains("the action that filed it was undone")
    );
}

#[test]
fn claims_are_replayed_from_trusted_comments() {
    let claim =
        |at: &str| format!("<!-- agent-claim: {{\"runId\":\"r1\",\"claimedAt\":\"{at}\"}} -->");
    let live = claim("2026-02-27T09:00:01Z");
    let stale = claim("2026-02-27T09:00:00Z");
    let issues = json!([
        issue(
            1,
            json!({ "comments": said(member(), &live), "labels": ["bot:in-progress"] })
        ),
        issue(
            2,
            json!({ "comments": said(member(), &stale), "labels": ["bot:in-progress"] })
        ),
        issue(
            3,
            json!({ "comments": said(member(), &live), "state": "closed" })
        ),
        issue(4, json!({ "comments": said(member(), &claim("Tuesday")) })),
        issue(
            5,
            json!({ "comments": said(json!({ "login": "x" }), &stale) })
        ),
        issue(
            6,
            json!({ "comments": said(member(),
                &format!("{live}\n<!-- agent-claim-release: {{}} -->")) })
        ),
        issue(7, json!({})),
    ]);
    let machine = Machine::checkout();
    let refs: Value = (1..=6)
        .map(|number| {
            (
                format!("claims/issue-{number}"),
                machine.git("rev-parse HEAD"),
            )
        })
        .collect();
    machine.write(
        ".claude-tweaks/pipelines/a/work/7-spec.md",
        "---\nrecord: 7\nparked-at-shaping: true\n---",
    );
    machine.write(
        ".claude-tweaks/pipelines/b-standalone/run-state.json",
        "{\"status\": \"clean\"}",
    );
    machine.write(".claude-tweaks/pipelines/b-standalone/decisions.md", "");
    let machine = machine.serving(json!({ "issues": issues, "refs": refs,
            "labels": [{ "name": "bot:in-progress", "color": "ffffff" }] }));
    let expected = expect([
        ("@ref/refs/claims/issue-1:claim", "live"),
        ("@ref/refs/claims/issue-2:claim", "delete*"),
        ("@ref/refs/claims/issue-3:claim", "delete*"),
        ("@ref/refs/claims/issue-4:claim", "manual review"),
        ("@ref/refs/claims/issue-5:claim", "manual review"),
        ("@ref/refs/claims/issue-6:claim", "delete*"),
        ("#2:orphaned-label", "label*"),
        ("#7:lost-parking", "label*"),
        (
            ".claude-tweaks/pipelines/b-standalone/run-state.json:claim",
            "empty log",
        ),
    ]);
    let plan = scan(&machine, "claims");
    assert_eq!(verdicts(&plan), expected);

    let file = machine.plan(plan, &[("issue-1:claim", json!({ "type": "delete" }))]);
    machine
        .run(&["apply", &file, "--approve", "all", "--now", NOW])
        .exits(1)
        .says("5 verified, 1 failed")
        .says("the claim is live");
    assert_eq!(
        machine.server().state()["refs"]
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        ["claims/issue-1", "claims/issue-4", "claims/issue-5"]
    );
    assert!(
        machine.server().ticket(3)["comments"][1]["body"]
            .as_str()
            .unwrap()
            .starts_with(
                "<!-- agent-claim-release: {\"runId\":\"r1\",\"reason\":\"swept: issue closed\""
            )
    );
    machine.run(&["undo"]).exits(0);
    assert_eq!(
        machine.server().state()["refs"].as_object().unwrap().len(),
        6
    );
}

#[test]
fn what_the_code_has_overtaken_is_closed_on_evidence() {
    let machine = Machine::checkout();
    ["gone", "moved", "edited"].iter().for_each(|name| {
        _ = machine.commit(
            &format!("src/{name}.rs"),
            format!("fn {name}() {{\n    slow_{name}();\n}}\nfn other() {{}}\n"),
            290,
        )
    });
    let base = machine.git("rev-parse HEAD");
    let heads = ["landed", "pending"].map(|name| {
        machine.git(&format!("checkout --detach {base}"));
        machine.commit(&format!("{name}.txt"), name, 20)
    });
    [
        "checkout main",
        "rm src/gone.rs",
        "mv src/moved.rs src/elsewhere.rs",
        "commit -m Rework",
    ]
    .iter()
    .for_each(|args| _ = machine.git(args));
    machine.commit(
        "src/edited.rs",
        "fn edited() {\n    fast();\n}\nfn other() {}\n",
        10,
    );
    machine.git("update-ref refs/remotes/origin/main main");
    machine.git(&format!(
        "update-ref refs/remotes/origin/main {}",
        machine.commit("landed.txt", "landed", 5)
    ));

    let health = |number, body: &str| {
        issue(
            number,
            json!({ "labels": ["by:code-health"], "body": body }),
        )
    };
    let bodies = [
        "Files: src/gone.rs",
        "Anchor: src/moved.rs#moved",
        "**Anchor:** `src/edited.rs:2`",
        "Anchor: src/edited.rs#other",
        "Files: src/gone.rs, src/edited.rs",
        "Anchor: src/never.rs",
    ];
    let pull = |number, name: &str, head: &String| {
        json!({ "number": number, "title": name, "created_at": NOW, "base_sha": base,
        "head_sha": head, "files": [{ "path": format!("{name}.txt") }] })
    };
    let issues: Value = bodies
        .iter()
        .zip(1..)
        .map(|(body, number)| health(number, body))
        .collect();
    let machine = machine.serving(
        json!({ "issues": issues, "pulls": [pull(8, "landed", &heads[0]),
            pull(9, "pending", &heads[1])] }),
    );
    let expected = expect([
        ("#1:superseded-issue", "close"),
        ("#2:valid-issue", "triage"),
        ("#3:superseded-issue", "close"),
        ("#4:valid-issue", "triage"),
        ("#5:valid-issue", "triage"),
        ("#6:valid-issue", "triage"),
        ("#8:status", "close"),
        ("#9:awaiting-review", "awaiting review"),
    ]);
    assert_eq!(verdicts(&scan(&machine, "github")), expected);
    // Being stale too must not bring a second close that contradicts the first.
    machine
        .run(&[
            "apply",
            "--approve",
            "all",
            "--now",
            NOW,
            "--set",
            "tidy.close_stale=true",
        ])
        .exits(0)
        .says("7 verified");
}

#[test]
fn without_its_records_no_document_is_deleted_and_the_scope_says_so() {
    let mut machine = with_taxonomy(json!({}));
    machine.commit("docs/superpowers/plans/orphan.md", "", 60);
    machine.set("GH_TOKEN", "");
    let found = verdicts(&machine.ask(&["scan", "--now", NOW]).exits(4).json());
    assert_eq!(
        [
            &found["docs/superpowers/plans/orphan.md:plan"],
            &found["@scope/plans:unread"],
            &found["@scope/backlog:unread"]
        ],
        ["keep", "not read", "not read"]
    );
}
