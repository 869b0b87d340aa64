//! The console in a real pseudo-terminal.

use serde_json::json;

use crate::support::terminal::{Terminal, size};
use crate::support::*;

#[test]
fn a_batch_with_two_overrides_is_applied_by_keyboard() {
    let machine = Machine::demo();
    let mut terminal = Terminal::open(&machine, &[]);
    terminal.shows("synced just now").shows("route D quick-fix");
    // Pasted letters are no commands.
    terminal
        .keys("\x1b[200~Awy\x1b[201~")
        .keys("Lhelp\r")
        .keys("xcompleted\rFixed.\x13")
        .keys("A2Aw")
        .shows("press y");
    assert_eq!(machine.server().writes(), 0);
    terminal
        .keys("y")
        .shows("Run 1: ")
        .shows("[ok]   label help wanted present")
        .keys("q")
        .ends_restored();

    machine.run(&["verify"]).exits(0);
    assert_eq!(
        machine.server().ticket(52)["labels"],
        json!(["bug", "help wanted"])
    );
    assert_eq!(machine.server().ticket(50)["state_reason"], "completed");
    assert_eq!(machine.server().ticket(48)["threads"][0]["resolved"], true);
}

#[test]
fn the_demo_follows_the_locale_and_no_color() {
    let mut machine = Machine::empty();
    let green = "\x1b[32";
    let approved = |machine: &Machine| {
        let mut terminal = Terminal::open(machine, &["demo"]);
        let picture = terminal
            .shows("synced just now")
            .keys("ja")
            .shows("[+]")
            .picture();
        terminal.keys("q").ends_restored();
        (
            picture.contains('─'),
            picture.contains(green) || picture.contains("\x1b[38;5;2"),
        )
    };
    assert_eq!(approved(&machine), (true, true));
    assert_eq!(
        approved(machine.set("LANG", "C").set("NO_COLOR", "1")),
        (false, false)
    );
}

#[test]
fn the_demo_survives_a_tiny_terminal_and_is_restored_on_every_way_out() {
    let machine = Machine::empty();
    each_at_once(["q", "\x03", "-TERM", "-HUP", "-INT"], |way_out| {
        let mut terminal = Terminal::open(&machine, &["demo"]);
        terminal.shows("synced just now");
        if way_out == "q" {
            terminal.master.resize(size(30, 8)).unwrap();
            terminal
                .shows("too small")
                .master
                .resize(size(110, 32))
                .unwrap();
            terminal.shows("Recommendation");
        }
        if way_out.starts_with('-') {
            terminal.signal(&machine, way_out)
        } else {
            _ = terminal.keys(way_out)
        }
        terminal.ends_restored();
    });
}

#[test]
fn the_cache_is_on_screen_before_github_answers() {
    let machine = Machine::demo();
    machine.run(&["sync"]).exits(0);
    machine
        .server()
        .fault(json!({ "effect": "hang_before", "times": -1 }));
    Terminal::open(&machine, &[])
        .shows("route D quick-fix")
        .shows("syncing")
        .keys("q")
        .ends_restored();
}

#[test]
fn a_terminal_closed_mid_run_is_reported_and_resumed_at_the_next_start() {
    let mut machine = Machine::demo();
    machine
        .set("TIDEWATCH_GITHUB_TIMEOUT_MS", "2000")
        .server()
        .fault(json!({ "writes_only": true, "effect": "hang_after" }));
    let mut terminal = Terminal::open(&machine, &[]);
    terminal
        .shows("synced just now")
        .keys("aaw")
        .shows("press y")
        .keys("y");
    wait_until("the first write", || machine.server().writes() == 1);
    terminal.signal(&machine, "-HUP");
    terminal.ends_restored();
    assert_eq!(
        machine.ask(&["runs", "1"]).statuses(),
        ["verified", "not_started"]
    );

    let mut terminal = Terminal::open(&machine, &[]);
    terminal
        .shows("Run 1 was interrupted")
        .keys("b")
        .shows("Past runs")
        .keys("R")
        .shows("Rest of run 1")
        .keys("y")
        .shows("Run 1: 2 verified");
}

/// Logs its arguments. As an editor it reads a line from the terminal, and puts that in the file.
fn script(machine: &Machine) -> String {
    let path = machine.home.path().join("my tool.sh");
    let text = "#!/bin/sh\necho \"$GH_REPO $*\" >> \"$HOME/calls\"\n\
        case $1 in *.md) echo editing; read -r line; echo \"$line\" > \"$1\";; esac\n";
    std::fs::write(&path, text).unwrap();
    std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    path.display().to_string()
}

#[test]
fn an_editor_and_a_users_command_get_the_terminal_and_give_it_back() {
    let mut machine = Machine::demo();
    let tool = script(&machine);
    machine
        .set("EDITOR", &tool)
        .git("switch --quiet feat/retry");
    let own =
        format!("commands.mine={{ key = \"C\", pause = false, run = [\"{tool}\", \"$(x)\"] }}");
    let mut terminal = Terminal::open(&machine, &["--pr", "48", "--set", &own]);
    terminal
        .shows("synced just now")
        .shows("(checked out)")
        .keys("E")
        .shows("editing")
        .keys("My own words\r")
        .shows("1 overridden");
    terminal.keys("kO");
    let calls = || std::fs::read_to_string(machine.home.path().join("calls")).unwrap();
    wait_until("the file to be opened", || {
        calls().contains("+5 ") && calls().ends_with("/src/cli.rs\n")
    });
    terminal.shows("Recommendation").keys("C");
    wait_until("the command", || {
        calls().ends_with("harbor/ferry $(x) -- 48\n")
    });
    terminal
        .shows("Recommendation")
        .keys("w")
        .shows("press y")
        .keys("\r")
        .shows("My own words")
        .keys("q")
        .ends_restored();
}

#[test]
fn the_mouse_picks_panes_and_rows_and_suspending_restores_the_terminal() {
    let machine = Machine::demo();
    let mut terminal = Terminal::open(&machine, &[]);
    terminal
        .shows("synced just now")
        .keys("\x1b[<0;20;6M")
        .shows("> [ ] #50")
        .keys("\x1b[<65;20;6M")
        .shows("> [ ] #51");
    terminal
        .keys("\x1b[<0;45;1M")
        .shows("[2 Threads")
        .keys("\x1a");
    // With no shell above it, the system lets it go on at once.
    terminal.signal(&machine, "-CONT");
    terminal
        .keys("3")
        .shows("[3 Tidy")
        .shows("0 approved")
        .keys("q")
        .ends_restored();
}
