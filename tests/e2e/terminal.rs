//! The console in a real pseudo-terminal.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use serde_json::json;

use crate::support::*;

pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    parser: Arc<Mutex<vt100::Parser>>,
    child: Box<dyn Child + Send + Sync>,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

impl Terminal {
    pub fn open(machine: &Machine, args: &[&str]) -> Self {
        let pair = native_pty_system().openpty(size(110, 32)).unwrap();
        let mut command = CommandBuilder::new(BINARY);
        command.args(args);
        command.cwd(&machine.dir);
        command.env_clear();
        machine.variables.iter().for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        let (mut output, parser) = (
            pair.master.try_clone_reader().unwrap(),
            Arc::new(Mutex::new(vt100::Parser::new(32.try_into().unwrap(), 110.try_into().unwrap(), 0))),
        );
        let screen = parser.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut bytes) {
                screen.lock().unwrap().process(&bytes[..length]);
            }
        });
        Self { keyboard: pair.master.take_writer().unwrap(), master: pair.master, parser, child }
    }

    pub fn keys(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn screen(&self) -> String {
        self.parser.lock().unwrap().screen().contents()
    }

    pub fn shows(&mut self, text: &str) -> &mut Self {
        wait_until(text, || self.screen().contains(text));
        self
    }

    fn signal(&self, machine: &Machine, signal: &str) {
        Ran::of(
            machine
                .command("sh", &["-c", &format!("kill {signal} {}", self.child.process_id().unwrap())])
                .output()
                .unwrap(),
        )
        .exits(0);
    }

    pub fn ends_restored(&mut self) {
        wait_until("the process to end", || self.child.try_wait().unwrap().is_some());
        assert!(self.child.wait().unwrap().success());
        wait_until("the screen to be restored", || {
            let parser = self.parser.lock().unwrap();
            !(parser.screen().alternate_screen() || parser.screen().hide_cursor() || parser.screen().bracketed_paste())
        });
        assert!(format!("{:?}", self.master.get_termios().unwrap().local_flags).contains("ICANON"));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.screen());
        }
        if let Ok(None) = self.child.try_wait() {
            _ = self.child.kill();
        }
    }
}

#[test]
fn a_batch_with_two_overrides_is_applied_by_keyboard() {
    let machine = Machine::demo();
    let mut terminal = Terminal::open(&machine, &[]);
    terminal.shows("synced just now").shows("route D quick-fix");
    // Pasted letters are no commands.
    terminal.keys("\x1b[200~Awy\x1b[201~").keys("Lhelp\r").keys("xcompleted\rFixed.\x13").keys("A2Aw").shows("press y");
    assert_eq!(machine.server().writes(), 0);
    terminal.keys("y").shows("Run 1: ").shows("[ok]   label help wanted present").keys("q").ends_restored();

    machine.run(&["verify"]).exits(0);
    assert_eq!(machine.server().ticket(52)["labels"], json!(["bug", "help wanted"]));
    assert_eq!(machine.server().ticket(50)["state_reason"], "completed");
    assert_eq!(machine.server().ticket(48)["threads"][0]["resolved"], true);
}

#[test]
fn the_demo_survives_a_tiny_terminal_and_is_restored_on_every_way_out() {
    let machine = Machine::empty();
    for way_out in ["q", "\x03", "-TERM", "-HUP", "-INT"] {
        let mut terminal = Terminal::open(&machine, &["demo"]);
        terminal.shows("synced just now");
        if way_out == "q" {
            terminal.master.resize(size(30, 8)).unwrap();
            terminal.shows("too small").master.resize(size(110, 32)).unwrap();
            terminal.shows("Recommendation");
        }
        match way_out.starts_with('-') {
            true => terminal.signal(&machine, way_out),
            false => _ = terminal.keys(way_out),
        }
        terminal.ends_restored();
    }
}

#[test]
fn the_cache_is_on_screen_before_github_answers() {
    let machine = Machine::demo();
    machine.run(&["sync"]).exits(0);
    machine.server().fault(json!({ "effect": "hang_before", "times": -1 }));
    Terminal::open(&machine, &[]).shows("route D quick-fix").shows("syncing").keys("q").ends_restored();
}

#[test]
fn a_terminal_closed_mid_run_is_reported_and_resumed_at_the_next_start() {
    let mut machine = Machine::demo();
    machine
        .set("TIDEWATCH_GITHUB_TIMEOUT_MS", "2000")
        .server()
        .fault(json!({ "writes_only": true, "effect": "hang_after" }));
    let mut terminal = Terminal::open(&machine, &[]);
    terminal.shows("synced just now").keys("aaw").shows("press y").keys("y");
    wait_until("the first write", || machine.server().writes() == 1);
    terminal.signal(&machine, "-HUP");
    terminal.ends_restored();
    assert_eq!(machine.ask(&["runs", "1"]).statuses(), ["verified", "not_started"]);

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
