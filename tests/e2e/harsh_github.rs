//! GitHub as it is on a bad day, with each kind of token and host.

use serde_json::{Value, json};

use crate::support::*;

const OLD: &str = "2025-06-01T00:00:00Z";
const DIGEST: &str = "<!-- tidy-digest-marker -->";

fn member() -> Value {
    json!({ "login": "mira", "association": "MEMBER" })
}

fn pull_with(more: Value) -> Value {
    let comment = json!({ "author": member(), "body": "Please rename it.", "created_at": OLD });
    let mut pull = json!({
        "number": 900, "title": "Change", "head": "topic", "author": member(), "created_at": OLD,
        "threads": [{ "path": "a.rs", "line": 1, "diff_hunk": "@@ -0,0 +1 @@\n+one",
            "comments": [comment] }],
    });
    for (name, value) in more.as_object().unwrap() {
        pull[name] = value.clone();
    }
    pull
}

fn scan(machine: &Machine) -> Value {
    machine.scan(&["--now", NOW])
}

/// Of the first item on the issue.
fn id_of(plan: &Value, number: u64) -> String {
    let mut items = list(&plan["items"]).iter();
    let item = items.find(|item| item["subject"]["number"] == number);
    item.unwrap()["id"].as_str().unwrap().to_owned()
}

fn apply(machine: &Machine, number: u64, action: Value) -> Ran {
    let plan = scan(machine);
    let path = machine.plan(plan.clone(), &[(&id_of(&plan, number), action)]);
    machine.ask(&["apply", &path])
}

fn comment() -> Value {
    json!({ "type": "comment", "body": "Still wanted?" })
}

fn comments_on(machine: &Machine, number: u64) -> usize {
    list(&machine.server().ticket(number)["comments"]).len()
}

fn digests(machine: &Machine) -> usize {
    let state = machine.server().state();
    let issues = list(&state["issues"]).iter();
    issues
        .filter(|it| it["body"].to_string().contains(DIGEST))
        .count()
}

#[test]
fn a_resource_limit_or_a_time_out_at_any_threshold_leaves_the_queue_whole() {
    let world = json!({ "issues": many_issues(30), "pulls": [pull_with(json!({}))] });
    let machine = Machine::empty().serving(world);
    let expected = scan(&machine)["items"].clone();
    for quirks in [
        json!({ "resource_limit": 3000, "timeout_nodes": 0 }),
        json!({ "resource_limit": 0, "timeout_nodes": 300 }),
        json!({ "resource_limit": 60, "timeout_nodes": 5000 }),
    ] {
        std::fs::remove_dir_all(machine.home.path().join("cache")).unwrap();
        machine.server().configure(quirks.clone());
        assert_eq!(scan(&machine)["items"], expected, "{quirks}");
    }
}

#[test]
fn a_team_that_the_token_may_not_see_costs_nothing_else_and_doctor_names_it() {
    let pull = pull_with(json!({ "requested_teams": ["core"], "requested_reviewers": ["me"] }));
    let teams = json!([{ "slug": "core", "name": "Core", "members": ["mira"] }]);
    let machine = Machine::empty()
        .serving(json!({ "issues": many_issues(2), "pulls": [pull], "teams": teams }));
    let expected = scan(&machine)["items"].clone();
    std::fs::remove_dir_all(machine.home.path().join("cache")).unwrap();
    machine
        .server()
        .configure(json!({ "token": "fine-grained" }));
    assert_eq!(scan(&machine)["items"], expected);
    assert_eq!(
        apply(&machine, 900, json!({ "type": "reply", "body": "Done." }))
            .exits(0)
            .statuses(),
        ["verified"]
    );
    machine
        .run(&["doctor"])
        .exits(0)
        .says("#900: GitHub refused reviewRequests.requestedReviewer")
        .says("read:org");
}

#[test]
fn the_report_of_doctor_holds_nothing_private() {
    let issue =
        json!({ "number": 1, "title": "Hush-hush", "author": member(), "hidden_comments": 1 });
    let mut machine = Machine::checkout().serving(json!({ "issues": [issue] }));
    machine.set("TIDEWATCH_TRUST_USERS", "confidant");
    scan(&machine);
    let home = machine.home.path().display().to_string();
    for quirks in [json!({}), json!({ "timeout_nodes": 1 })] {
        machine.server().configure(quirks);
        let ran = machine.run(&["doctor", "--report"]).exits(0);
        let ran = ran
            .says("host: github.com")
            .says("trust.users is set")
            .says("request_id=");
        for private in [
            "acme",
            "widget",
            "Hush",
            "mira",
            "confidant",
            "secret-token",
            "127.0.0.1",
            &home,
        ] {
            assert!(
                !ran.out.contains(private) && ran.err.is_empty(),
                "{private}: {ran:#?}"
            );
        }
    }
    machine
        .run(&["doctor", "--report"])
        .says("token: FAIL (TooHeavy)");
}

#[test]
fn a_secondary_limit_in_a_sync_is_waited_out() {
    let machine = Machine::empty().serving(json!({ "issues": many_issues(3) }));
    let limit = json!({ "match": "Issues", "effect": "secondary_limit", "retry_after": 1 });
    machine.server().fault(limit);
    let ran = machine.run(&["sync"]).exits(0);
    ran.says("for GitHub's rate limit").says("3 open issues");
}

#[test]
fn a_sync_stops_with_points_left_and_says_when_it_can_go_on() {
    let machine = Machine::empty().serving(json!({ "issues": many_issues(450) }));
    let server = machine.server();
    server.configure(json!({ "remaining": { "graphql": 22 } }));
    machine
        .run(&["sync"])
        .exits(1)
        .says("points are kept")
        .says("renewed in");
    // What was read so far is served, and never as if it were all.
    let partial = machine
        .ask(&["scan", "--offline", "--scope", "issues"])
        .exits(1)
        .json();
    assert!(
        list(&partial["items"])
            .iter()
            .any(|item| item["kind"] == "unread"),
        "{}",
        partial["warnings"]
    );
    server.configure(json!({ "remaining": { "graphql": 5000 } }));
    machine.run(&["sync"]).exits(0).says("450 open issues");
    let is_page = |call: &Value| call["operation"] == "Issues";
    assert_eq!(server.take_log().iter().filter(|it| is_page(it)).count(), 5);
}

#[test]
fn a_comment_that_listings_show_late_stands_once_and_is_verified() {
    let mut machine = Machine::empty().serving(json!({ "issues": many_issues(2) }));
    machine.set("TIDEWATCH_GITHUB_READ_LAG_MS", "3000");
    machine.server().configure(json!({ "read_lag": 1 }));
    let lost_answer = json!({ "writes_only": true, "effect": "fail_after", "status": 502 });
    machine.server().fault(lost_answer);
    assert_eq!(
        apply(&machine, 1, comment()).exits(0).statuses(),
        ["verified"]
    );

    // With its id, no wait is needed however long the lag.
    machine.server().configure(json!({ "read_lag": 600 }));
    assert_eq!(
        apply(&machine, 2, comment()).exits(0).statuses(),
        ["verified"]
    );
    assert_eq!([1, 2].map(|it| comments_on(&machine, it)), [1, 1]);
    machine.run(&["undo"]).exits(0);
    assert_eq!(comments_on(&machine, 2), 0);
}

#[test]
fn the_actions_token_makes_one_digest_and_keeps_that_of_a_private_member() {
    let private = json!({ "login": "pat", "association": "MEMBER", "private": true });
    let theirs = json!({ "number": 1, "title": "Tidy digest", "body": DIGEST, "author": private });
    for issues in [json!([theirs]), many_issues(1)] {
        let mut machine = Machine::checkout().serving(json!({ "issues": issues }));
        machine.set("TIDEWATCH_TIDY_AUTO", "true");
        machine
            .server()
            .configure(json!({ "token": "actions", "read_lag": 600 }));
        for _ in 0..2 {
            machine
                .run(&["auto", "--scope", "github", "--now", NOW])
                .exits(0);
        }
        assert_eq!(digests(&machine), 1);
    }
}

#[test]
fn a_duplicate_is_verified_on_an_enterprise_server() {
    let machine = Machine::empty().serving(json!({ "issues": many_issues(2) }));
    machine.server().configure(json!({ "enterprise": true }));
    machine.run(&["doctor"]).exits(0);
    let close =
        json!({ "type": "close", "comment": "Same as #1.", "reason": "duplicate", "of": 1 });
    assert_eq!(apply(&machine, 2, close).exits(0).statuses(), ["verified"]);
}

#[test]
fn issues_that_are_switched_off_are_said_to_be() {
    let mut machine =
        Machine::checkout().serving(json!({ "has_issues": false, "issues": many_issues(2) }));
    machine.set("TIDEWATCH_TIDY_AUTO", "true");
    let said = "Issues are switched off in acme/widget";
    machine.run(&["scan"]).exits(0).says(said);
    machine.run(&["auto"]).exits(0).says(said);
    assert_eq!(machine.server().writes(), 0);
}

/// A comment on #1 was applied under the old name, and a plan for #2 is waiting.
fn renamed_after_a_run() -> (Machine, String) {
    let machine = Machine::empty().serving(json!({ "issues": many_issues(2) }));
    apply(&machine, 1, comment()).exits(0);
    let plan = scan(&machine);
    let waiting = machine.plan(plan.clone(), &[(&id_of(&plan, 2), comment())]);
    let mut world = machine.server().state();
    world["repo"] = "tools/gadget".into();
    world["former_names"] = json!(["acme/widget"]);
    (machine.serving(world), waiting)
}

#[test]
fn a_renamed_repository_keeps_its_decisions_and_journal_under_either_name() {
    for (first, second, has_ids) in [
        ("acme/widget", "tools/gadget", true),
        ("tools/gadget", "acme/widget", true),
        ("tools/gadget", "tools/gadget", false),
    ] {
        let (mut machine, waiting) = renamed_after_a_run();
        if !has_ids {
            let register = "data/tidewatch/github.com/acme/widget/repository.json";
            std::fs::remove_file(machine.home.path().join(register)).unwrap();
        }
        for name in [first, second] {
            machine.set("GH_REPO", name);
            let plan = scan(&machine);
            assert!(
                !plan["items"].to_string().contains("acme/widget"),
                "{plan:#}"
            );
            let runs = machine.ask(&["runs"]).exits(0).json();
            assert_eq!(runs["repo"], "tools/gadget");
            let applied = runs["runs"][0]["results"][0]["id"].as_str().unwrap();
            assert!(applied.starts_with("tools/gadget#1"), "{runs:#}");
        }
        machine.run(&["undo"]).exits(0);
        assert_eq!(
            machine.ask(&["apply", &waiting]).exits(0).statuses(),
            ["verified"]
        );
        assert_eq!([1, 2].map(|it| comments_on(&machine, it)), [0, 1]);
    }
}

#[test]
fn another_repository_that_takes_the_old_name_gets_none_of_the_journal() {
    let (machine, _) = renamed_after_a_run();
    scan(&machine);
    // The reference server gives every repository one id.
    let other =
        json!({ "repo": "acme/widget", "former_names": ["acme/third"], "issues": many_issues(1) });
    let mut machine = machine.serving_with_sandbox(other);
    machine
        .run(&["undo"])
        .exits(1)
        .says("is now another repository");
    assert!(id_of(&scan(&machine), 1).starts_with("acme/widget#1"));
    machine.run(&["runs"]).says("no run on acme/widget");
    machine.set("GH_REPO", "tools/gadget");
    assert_eq!(list(&machine.ask(&["runs"]).json()["runs"]).len(), 1);
}

fn cache_file(machine: &Machine) -> std::path::PathBuf {
    let folder = machine
        .home
        .path()
        .join("cache/tidewatch/github.com/acme/widget");
    let files = std::fs::read_dir(folder)
        .unwrap()
        .map(|it| it.unwrap().path());
    let caches = Vec::from_iter(files.filter(|it| it.extension().unwrap() == "sqlite"));
    assert_eq!(caches.len(), 1, "{caches:?}");
    caches[0].clone()
}

#[test]
fn a_damaged_cache_is_rebuilt_unasked() {
    let machine = Machine::empty().serving(json!({ "issues": many_issues(40) }));
    let expected = scan(&machine)["items"].clone();
    let path = cache_file(&machine);
    let change = |sql: &str| {
        rusqlite::Connection::open(&path)
            .unwrap()
            .execute_batch(sql)
            .unwrap()
    };
    let spoil_bytes = |spoil: &dyn Fn(&mut Vec<u8>)| {
        change("PRAGMA wal_checkpoint(TRUNCATE)");
        let mut bytes = std::fs::read(&path).unwrap();
        spoil(&mut bytes);
        std::fs::write(&path, bytes).unwrap();
    };
    let damages: [&dyn Fn(); 7] = [
        &|| change("UPDATE tickets SET value = x'ff00' WHERE number = 7"),
        &|| change("UPDATE facts SET value = 'text' WHERE name = 'Memory'"),
        &|| change("DROP TABLE tickets"),
        &|| spoil_bytes(&|bytes| bytes[..100].fill(7)),
        &|| spoil_bytes(&|bytes| bytes[4096..8192].fill(7)),
        &|| spoil_bytes(&|bytes| bytes.truncate(9000)),
        // This one would still decode.
        &|| {
            spoil_bytes(&|bytes| {
                for at in 0..bytes.len() {
                    if bytes[at..].starts_with(b"Issue 23") {
                        bytes[at] = b'T';
                    }
                }
            })
        },
    ];
    for (case, damage) in damages.iter().enumerate() {
        damage();
        assert_eq!(scan(&machine)["items"], expected, "case {case}");
    }
}

#[test]
fn a_cache_that_cannot_be_written_still_serves_and_old_ones_go() {
    let machine = Machine::empty().serving(json!({ "issues": many_issues(3) }));
    scan(&machine);
    let path = cache_file(&machine);
    std::fs::write(path.with_file_name("cache-1.sqlite"), "of another version").unwrap();
    let expected = scan(&machine)["items"].clone();
    assert_eq!(cache_file(&machine), path);

    // Unlike a mode, this stops root too.
    let lock = path.with_extension("setup-lock");
    std::fs::remove_file(&lock).unwrap();
    std::fs::create_dir(&lock).unwrap();
    assert_eq!(
        machine.scan(&["--now", NOW, "--offline"])["items"],
        expected
    );
    machine.run(&["scan"]).exits(0).says("cannot be written");
}
