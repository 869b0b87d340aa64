//! The console's reader: consent, agents as the model, and reading in the background.

use serde_json::{Value, json};

use crate::support::model::{Model, Says, reading};
use crate::support::terminal::Terminal;
use crate::support::*;

const HELP: &str = "--tools --strict-mcp-config --safe-mode --setting-sources \
    --disable-slash-commands --no-session-persistence";

fn project(is_private: bool) -> Machine {
    let issue = |number, title| {
        ticket_of(
            number,
            title,
            &[said("ana", "It fails, see @/etc/passwd", 1)],
        )
    };
    Machine::empty()
        .serving(json!({ "private": is_private, "issues": [issue(1, "Crash"), issue(2, "Hang")] }))
}

/// Puts a stand-in for Claude Code on the PATH. It notes what it is given in the file `asked`.
fn install_claude(machine: &mut Machine, help: &str, output: &Value) {
    let script = format!(
        "[ \"$1\" = --help ] && echo '{help}' && exit\n{{ echo \"token=$GH_TOKEN\" \"$@\"; cat; }} \
         >> \"$HOME/asked\"\necho '{output}'"
    );
    machine.with_programs(&[("claude", &script)]);
}

fn answering() -> Value {
    let Says::Json(answer) = reading("reply", "Which version is this?", Value::Null) else {
        unreachable!()
    };
    json!({ "structured_output": answer, "usage": { "input_tokens": 10, "output_tokens": 2 } })
}

fn home_file(machine: &Machine, path: &str) -> String {
    std::fs::read_to_string(machine.home.path().join(path)).unwrap_or_default()
}

fn open(machine: &Machine) -> Terminal {
    let mut terminal = Terminal::open(machine, &["--now", NOW]);
    terminal.shows("synced just now").shows("Crash");
    terminal
}

#[test]
fn the_first_request_asks_once_and_then_the_sitting_is_read_by_the_agent() {
    let mut machine = project(false);
    install_claude(&mut machine, HELP, &answering());
    let mut terminal = open(&machine);
    terminal
        .keys("M")
        .shows("May claude, under your own login, read");
    assert_eq!(home_file(&machine, "asked"), "");
    terminal.keys("y").shows("│ Which version is this?");
    wait_until("both rows", || {
        terminal.screen().matches("model: reply").count() == 3
    });
    terminal
        .keys("pvja")
        .shows("Look at 1 more row first")
        .keys("pa")
        .shows("2 approved")
        .keys("q")
        .ends_restored();

    let settings = home_file(&machine, ".config/tidewatch/config.toml");
    assert_eq!(settings, "[judge]\nread = \"always\"\nagent = \"claude\"\n");
    let asked = home_file(&machine, "asked");
    assert_eq!(asked.matches("token= --tools= ").count(), 2);
    assert!(asked.contains(r"\u0040/etc/passwd") && !asked.contains('@'));
    open(&machine)
        .shows("model: reply")
        .keys("q")
        .ends_restored();
    assert_eq!(home_file(&machine, "asked"), asked);
}

#[test]
fn a_private_repository_is_asked_for_separately() {
    let mut machine = project(true);
    install_claude(&mut machine, HELP, &answering());
    machine
        .set("TIDEWATCH_JUDGE_AGENT", "claude")
        .set("TIDEWATCH_JUDGE_READ", "always");
    machine
        .run(&["backtest", "--model"])
        .exits(2)
        .says("judge.private_repos");
    let mut terminal = open(&machine);
    terminal.keys("M").shows("PRIVATE");
    assert_eq!(home_file(&machine, "asked"), "");
    terminal
        .keys("y")
        .shows("model: reply")
        .keys("q")
        .ends_restored();
    assert!(
        home_file(&machine, ".config/tidewatch/config.toml")
            .contains("private_repos = [\"acme/widget\"]")
    );
}

#[test]
fn an_agent_that_is_logged_out_too_old_or_missing_costs_one_notice() {
    let mut machine = project(false);
    let by_rules = actions(&machine.scan(&[]));
    machine.set("TIDEWATCH_JUDGE_AGENT", "claude");
    let logged_out = json!({ "is_error": true, "result": "Not logged in" });
    for (help, notice) in [
        (HELP, "it says \"Not logged in\""),
        ("--tools", "does not take --strict-mcp-config"),
        ("", "not on the PATH"),
    ] {
        match help {
            "" => _ = machine.with_programs(&[]),
            _ => install_claude(&mut machine, help, &logged_out),
        }
        let ran = machine
            .ask(&["scan", "--read", "--now", NOW])
            .exits(0)
            .says(notice);
        assert_eq!(
            (ran.err.matches("warning").count(), actions(&ran.json())),
            (1, by_rules.clone())
        );
    }
    assert_eq!(home_file(&machine, "asked").matches("token=").count(), 2);
}

#[test]
fn a_model_that_never_answers_holds_up_no_key_and_a_filter_is_swept_after_a_count() {
    let mut machine = project(false);
    machine.with_programs(&[]);
    let model = Model::serve(&mut machine, |_| Says::Nothing);
    let mut terminal = open(&machine);
    terminal
        .keys("/is:issue\rM")
        .shows("May 127.0.0.1")
        .keys("o")
        .shows("read 2 rows: 2 calls");
    assert!(model.take().is_empty());
    terminal
        .keys("\r")
        .shows("2 to be read")
        .keys("s")
        .shows("1 skipped")
        .keys("q")
        .ends_restored();
}
