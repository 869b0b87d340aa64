//! With no settings, nothing is pre-filled, sent or lost that the operator would not expect.

use serde_json::{Value, json};

use crate::branches::branch;
use crate::support::terminal::Terminal;
use crate::support::*;

fn item<'a>(plan: &'a Value, id_end: &str) -> Option<&'a Value> {
    list(&plan["items"])
        .iter()
        .find(|it| it["id"].as_str().unwrap().ends_with(id_end))
}

/// A history whose labels follow its words, and one open issue like each kind.
fn with_labels(labels: [&str; 3], workflow: &str) -> Machine {
    let topics = [
        "socket proxy timeout dns tls",
        "button colour window font icon",
        "disk file folder path inode",
    ];
    let issue = |number: usize| {
        let is_open = number > 150;
        json!({
            "number": number, "title": topics[number % 3], "body": format!("About {}",
                topics[number % 3]),
            "state": if is_open { "open" } else { "closed" }, "author": { "login": "me",
                "association": "OWNER" },
            "labels": Vec::from_iter((!is_open).then_some(labels[number % 3])),
            "created_at": "2026-02-01T00:00:00Z",
        })
    };
    let machine = Machine::checkout();
    machine.commit(".github/workflows/ci.yml", workflow, 10);
    let defined = labels.map(|name| json!({ "name": name }));
    machine.serving(json!({ "labels": defined, "issues": Value::from_iter((1..=153).map(issue)) }))
}

/// The labels that are pre-filled, each with whether approve-all takes it.
fn guesses(machine: &Machine, args: &[&str]) -> Vec<(String, bool)> {
    let plan = machine.scan(&[&["--scope", "issues", "--now", NOW], args].concat());
    let guess = |it: &Value| {
        Some((
            it["action"]["add"][0].as_str()?.to_owned(),
            it["batch"] == true,
        ))
    };
    let mut all = Vec::from_iter(list(&plan["items"]).iter().filter_map(guess));
    all.sort();
    all
}

#[test]
fn approve_all_takes_only_types_and_allowed_labels_and_none_that_a_workflow_names() {
    let waits = "on: issues\njobs:\n  go:\n    if: github.event.label.name == 'robo' || \
        github.event.label.name == 'Feature'\n";
    let pairs = |all: &[(&str, bool)]| {
        Vec::from_iter(all.iter().map(|(name, is)| ((*name).to_owned(), *is)))
    };
    let types = with_labels(["bug", "feature", "question"], waits);
    assert_eq!(
        guesses(&types, &[]),
        pairs(&[("bug", true), ("feature", false), ("question", true)])
    );

    let areas = with_labels(["net", "ui", "robo"], waits);
    assert_eq!(
        guesses(&areas, &[]),
        pairs(&[("net", false), ("ui", false)])
    );
    assert_eq!(
        guesses(&areas, &["--set", "issues.safe_labels=UI"]),
        pairs(&[("net", false), ("ui", true)])
    );
    let mut console = Terminal::open(&areas, &["--now", NOW]);
    console
        .shows("Guessed label net")
        .keys("/rec:label #153\r")
        .keys("S")
        .shows("now takes net")
        .keys("q");
    console.ends_restored();
    assert_eq!(guesses(&areas, &[]), pairs(&[("net", true), ("ui", false)]));
}

#[test]
fn a_fix_that_is_merged_into_a_branch_counts_once_that_branch_has_landed() {
    let state = |parent_state: &str, parent_merged_at: Value| {
        let issue = json!({ "number": 7, "title": "Crash", "state": "open",
            "created_at": "2026-01-01T00:00:00Z" });
        let fix = json!({
            "number": 8, "title": "Mend", "body": "Fixes #7", "base": "rework", "state": "closed",
            "merged_at": "2026-02-01T00:00:00Z",
        });
        let parent = json!({ "number": 9, "title": "Rework", "head": "rework",
            "state": parent_state, "merged_at": parent_merged_at });
        let machine =
            Machine::empty().serving(json!({ "issues": [issue], "pulls": [fix, parent] }));
        let plan = machine.scan(&["--scope", "issues", "--now", NOW]);
        item(&plan, "#7:status").unwrap()["details"]["state"].clone()
    };
    assert_eq!(state("open", Value::Null), "fix-open");
    assert_eq!(state("closed", "2026-02-02T00:00:00Z".into()), "fixed");
}

#[test]
fn a_branch_that_either_the_user_or_the_repository_protects_is_kept() {
    let machine = Machine::checkout();
    machine.commit(
        ".tidewatch.toml",
        "tidy.protected_branches = [\"main\", \"theirs\"]",
        200,
    );
    machine.write("../own.toml", "tidy.protected_branches = [\"keep\"]");
    for name in ["keep", "theirs", "done"] {
        machine.git(&format!("branch {name}"));
    }
    let plan = machine.scan(&["--scope", "git", "--config", "../own.toml", "--now", NOW]);
    assert_eq!(
        Vec::from_iter(actions(&plan).into_keys()),
        ["@branch/done:git"]
    );
}

#[test]
fn what_only_the_trash_has_goes_by_a_row_that_names_it() {
    let machine = Machine::checkout();
    machine.commit(".gitignore", ".env\n", 200);
    branch(&machine, "done");
    machine
        .shell("git merge -q done; git worktree add -q ../done done; echo secret > ../done/.env");
    let removal = machine.plan(
        machine.scan(&["--scope", "git"]),
        &[("done:git", Value::Null)],
    );
    machine.run(&["apply", &removal]).exits(0);
    machine.shell(
        r#"sed -i 's/"removed_at": "..../"removed_at": "2020/' .git/tidewatch/trash/*/label.json"#,
    );
    let is_kept = || !machine.shell("find .git/tidewatch -name .env").is_empty();

    machine.git("branch other");
    machine
        .run(&["apply", "--approve", "all", "--scope", "git"])
        .exits(0);
    assert!(is_kept());
    let plan = machine.scan(&["--scope", "git"]);
    let row = &plan["items"][0];
    assert!(
        row["reason"]
            .as_str()
            .unwrap()
            .ends_with("the only copy of .env.")
            && row["batch"] == false,
        "{row}"
    );
    let path = machine.plan(plan, &[(":git", Value::Null)]);
    machine
        .run(&["apply", &path, "--dry-run"])
        .says("cannot be undone");
    assert_eq!(machine.ask(&["apply", &path]).statuses(), ["verified"]);
    assert!(!is_kept());
}

#[test]
fn a_huge_settings_file_is_refused_unread() {
    for (path, told) in [
        (".tidewatch.toml", "over 1 MiB"),
        ("CLAUDE.md", "over 8 MiB"),
    ] {
        let machine = Machine::checkout();
        machine.shell(&format!("truncate --size=4G {path}"));
        machine.run_within(2 << 30, &["scan"]).says(told);
    }
}

#[test]
#[ignore = "is slow, so only .ci/run runs it"]
fn two_hundred_repositories_need_few_open_files() {
    let world = |number| {
        json!({ "repo": format!("acme/r{number}"), "default_branch": "main",
        "viewer": { "login": "me" }, "issues": many_issues(1) })
    };
    let machine = Machine::empty();
    machine.write(
        "worlds.json",
        Value::from_iter((0..200).map(world)).to_string(),
    );
    let server = Server::sandbox(&machine.dir.join("worlds.json"));
    let machine = machine.connect(server);
    let printed = machine.shell(&format!(
        "ulimit -n 256; '{BINARY}' --org acme scan --scope issues --format json"
    ));
    assert_eq!(
        list(&serde_json::from_str::<Value>(&printed).unwrap()["repos"]).len(),
        200
    );
}

#[test]
fn a_comment_and_a_close_are_one_comment_and_a_plans_keys_take_any_case() {
    let machine = Machine::empty().serving(json!({ "issues": many_issues(1) }));
    let mut plan = machine.scan(&["--scope", "issues"]);
    plan["items"].as_array_mut().unwrap().truncate(1);
    let line = plan["items"][0].as_object_mut().unwrap();
    line.remove("decision");
    line.insert("Decision".to_owned(), "approved".into());
    line.insert(
        "action".to_owned(),
        json!({ "type": "close", "comment": "Closing." }),
    );
    line.insert(
        "ALSO".to_owned(),
        json!([{ "type": "comment", "body": "Thanks!" }]),
    );
    machine.write("typo.json", plan.to_string().replace("Decision", "decison"));
    machine
        .run(&["apply", "typo.json"])
        .exits(2)
        .says("did you mean \"decision\"");

    machine.run(&["apply", &machine.plan(plan, &[])]).exits(0);
    let issue = machine.server().ticket(1);
    let [comment] = list(&issue["comments"]) else {
        panic!("{issue}")
    };
    assert!(
        comment["body"]
            .as_str()
            .unwrap()
            .starts_with("Thanks!\n\nClosing.\n")
    );
}

#[test]
fn a_deferrals_date_is_read_in_words_and_makes_no_milestone() {
    let machine = Machine::empty().serving(json!({ "issues": many_issues(2) }));
    let defer = |trigger| json!({ "type": "defer", "trigger": trigger });
    let approvals = [
        ("#1:status", defer("after 1 March 2027")),
        ("#2:status", defer("next spring")),
    ];
    let path = machine.plan(machine.scan(&[]), &approvals);
    let preview = machine
        .run(&["apply", &path, "--dry-run"])
        .says("#2, so it will not wake by itself");
    assert!(!preview.out.contains("#1, so it"));
    machine.run(&["apply", &path]).exits(0);
    assert!(list(&machine.server().state()["milestones"]).is_empty());
    let wakes = |now| actions(&machine.scan(&["--now", now]))["#1:parked"] == "unpark";
    assert!(!wakes("2027-02-28T12:00:00Z") && wakes("2027-03-01T12:00:00Z"));
}

#[test]
fn private_policy_stays_here_and_policy_that_cannot_be_read_is_named() {
    let machine = Machine::checkout();
    machine.commit(".gitignore", "CLAUDE.local.md\n", 20);
    machine.commit("CLAUDE.md", "Public rule.\n", 20);
    let base = machine.commit("AGENTS.md", b"Caf\xe9 rule.\n", 20);
    machine.write("CLAUDE.local.md", "Private rule.\n");
    let comment = json!({ "author": { "login": "mira", "association": "MEMBER" }, "body": "Hmm.",
        "created_at": NOW });
    let thread = json!({ "path": "a.rs", "line": 1, "diff_hunk": "@@ -0,0 +1 @@\n+a",
        "comments": [comment] });
    let pull = json!({ "number": 1, "title": "Work", "state": "open", "base_sha": base,
        "threads": [thread] });
    let mut machine = machine.serving(json!({ "pulls": [pull] }));
    let model = model::Model::serve(&mut machine, |_| model::Says::Json(json!({})));
    machine
        .run(&["scan", "--scope", "threads"])
        .says("AGENTS.md on main is not applied as policy");
    let asked = model.take();
    assert!(asked[0].has("Public rule") && !asked.iter().any(|it| it.has("Private rule")));
}
