//! An author's way through a review: by hand, and with an agent.

use serde_json::{Value, json};

use crate::support::terminal::Terminal;
use crate::support::*;

const THREADS: usize = 10;

/// The operator's own pull request, checked out, with one thread on each file and a bare remote.
fn reviewed_pull(more: Value) -> Machine {
    let machine = Machine::checkout();
    let base = machine.git("rev-parse HEAD");
    machine.git("checkout -qb topic");
    for index in 0..THREADS {
        machine.write(&format!("file{index}.rs"), "let tmp = 1;\n");
    }
    machine.git("add .");
    machine.git_days_ago("commit --message=Begin", 9);
    let head = machine.git("rev-parse HEAD");
    let remote = machine.home.path().join("remote.git");
    machine.git(&format!("init -q --bare {}", remote.display()));
    machine.git(&format!("remote add origin {}", remote.display()));
    machine.git("push -qu origin main topic");

    let thread = |index: usize| {
        let mut comment = match index {
            0 | 1 => said("mira", "```suggestion\nlet count = 1;\n```", 5),
            2..=4 => said(
                "coderabbitai",
                "_Potential issue_ | _Major_\n\n**This leaks.**",
                5,
            ),
            _ => said("mira", "Please rename it.", 5),
        };
        comment["author"]["bot"] = (2..=4).contains(&index).into();
        json!({
            "path": format!("file{index}.rs"), "line": 1, "original_commit": head,
            "diff_hunk": "@@ -0,0 +1 @@\n+let tmp = 1;", "comments": [comment],
        })
    };
    let mut pull = ticket_of(7, "Count things", &[said("me", "", 9)]);
    pull["head"] = "topic".into();
    pull["base_sha"] = base.into();
    pull["commits"] =
        json!([{ "sha": head, "message": "Begin", "committed_at": pull["created_at"] }]);
    pull["head_sha"] = head.as_str().into();
    pull["threads"] = (0..THREADS).map(thread).collect();
    for (key, value) in more.as_object().into_iter().flatten() {
        pull[key] = value.clone();
    }
    machine.serving(json!({ "pulls": [pull] }))
}

/// Tells the server what the remote has got, as GitHub would notice it. Gives the new commits.
fn notice_the_push(machine: &Machine) -> Vec<String> {
    let pushed = machine.git("rev-list --reverse origin/main..origin/topic");
    let commits = Vec::from_iter(pushed.lines().skip(1).map(str::to_owned));
    for sha in &commits {
        let message = machine.git(&format!("log -1 --format=%s {sha}"));
        machine
            .server()
            .edit(json!({ "number": 7, "push": { "sha": sha, "message": message } }));
    }
    commits
}

fn last_reply(machine: &Machine, thread: usize) -> String {
    let thread = &machine.server().ticket(7)["threads"][thread];
    assert_eq!(thread["resolved"], true);
    list(&thread["comments"]).last().unwrap()["body"].to_string()
}

/// Reads the brief that its prompt names, and makes one commit for each thread. Every other fix is
/// in another file.
const AGENT: &str = r#"
brief=${1#*brief in } && brief=${brief% and do*}
index=0 proposals=
while read -r line; do
  case $line in '## Thread '*) set -- $line;; *) continue;; esac
  [ $((index % 2)) = 0 ] && file=file$index.rs || file=elsewhere$index.rs
  echo 'let count = 1;' > $file && git add $file && git commit -qm "Fix $index"
  action="{\"type\": \"resolve\", \"commit\": \"$(git rev-parse HEAD)\"}"
  proposal="{\"number\": 7, \"thread\": \"$3\", \"action\": $action, \"reason\": \"Fixed.\"}"
  proposals="$proposals${proposals:+,}$proposal"
  index=$((index + 1))
done < "$brief"
git push -q
echo "{\"by\": \"claude\", \"proposals\": [$proposals]}" | "$TIDEWATCH" propose -
"#;

#[test]
fn ten_threads_go_to_an_agent_and_come_back_resolved_each_with_its_own_commit() {
    let mut machine = reviewed_pull(Value::Null);
    let tidewatch = format!("TIDEWATCH={}", env!("CARGO_BIN_EXE_tidewatch"));
    machine.with_programs(&[("claude", &(tidewatch + AGENT))]);
    let mut terminal = Terminal::open(&machine, &["--now", NOW, "--pr", "7"]);
    terminal.shows("synced just now").shows("#7: coderabbitai");
    let mut keystrokes = 0;
    let mut press = |key: &str, expected: &str, times: usize| {
        keystrokes += 1;
        terminal.keys(key);
        let is_there = || terminal.screen().matches(expected).count() >= times;
        wait_until(format_args!("{expected} on\n{terminal}"), is_there);
    };
    press("I", "Hand over 10 requests on #7", 1);
    press("\r", "is not pushed", 1);
    let commits = notice_the_push(&machine);
    // The detail names the first row's step once more.
    press("r", "claude: resolve", THREADS + 1);
    // A proposal is approved only once it has been on the screen, so each takes a key.
    for approved in 1..=THREADS {
        press("a", &format!("{approved} approved"), 1);
    }
    press("w", "press y", 1);
    press("y", "10 verified", 1);
    assert!(keystrokes <= 15, "{keystrokes}");
    for (thread, commit) in commits.iter().enumerate() {
        assert!(last_reply(&machine, thread).contains(&commit[..7]));
    }
    assert_eq!(commits.len(), THREADS);
}

#[test]
fn a_fix_that_was_made_elsewhere_is_picked_from_the_commits_since_the_comment() {
    let machine = reviewed_pull(Value::Null);
    let fix = machine.commit("elsewhere.rs", "const COUNT: u8 = 1;\n", 1);
    machine.git("push -q");
    notice_the_push(&machine);
    let mut terminal = Terminal::open(&machine, &["--now", NOW, "--pr", "7"]);
    terminal.shows("synced just now").shows("file0.rs:1");
    terminal
        .keys("B")
        .shows("const COUNT")
        .keys("\r")
        .shows("1 overridden");
    terminal
        .keys("w")
        .shows("press y")
        .keys("y")
        .shows("1 verified");
    assert!(last_reply(&machine, 0).contains(&fix[..7]));
}

#[test]
fn suggestions_are_prefilled_and_feedback_without_a_thread_is_listed_too() {
    let review = |login: &str, is_bot: bool, body: &str| {
        let at = &said(login, "", 4)["created_at"];
        json!({ "author": { "login": login, "bot": is_bot }, "state": "COMMENTED", "body": body,
            "submitted_at": at })
    };
    let listed = "<details>\n<summary>Comments suppressed due to low confidence (1)</summary>\n\n\
        **b.py:7**\nUnused.\n</details>";
    let reviews = [
        review("mira", false, "Please add a changelog entry."),
        review("tomas", false, "Nice work."),
        review("copilot-pull-request-reviewer", true, listed),
    ];
    let plan = reviewed_pull(json!({ "reviews": reviews })).scan(&["--scope=threads"]);
    let items = || list(&plan["items"]).iter();
    assert_eq!(
        items()
            .filter(|it| it["action"]["type"] == "suggestion")
            .count(),
        2
    );
    let feedback = items().filter(|it| it["kind"] == "feedback");
    let mut bodies = Vec::from_iter(feedback.map(|it| it["details"]["body"].as_str().unwrap()));
    bodies.sort_unstable();
    assert_eq!(bodies, ["Please add a changelog entry.", "Unused."]);
}
