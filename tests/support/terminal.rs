//! A pseudo-terminal, and the screen that it shows.

use std::io::{Read, Write};
use std::sync::{Arc, Condvar, Mutex};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::*;

pub struct Terminal {
    pub master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    parser: Arc<Mutex<vt100::Parser>>,
    has_drawn: Arc<Condvar>,
    pub child: Box<dyn Child + Send + Sync>,
}

pub fn size(cols: u16, rows: u16) -> PtySize {
    PtySize {
        rows,
        cols,
        ..PtySize::default()
    }
}

impl Terminal {
    pub fn open(machine: &Machine, args: &[&str]) -> Self {
        let pair = native_pty_system().openpty(size(110, 32)).unwrap();
        let mut command = CommandBuilder::new(&machine.binary);
        command.args(args);
        command.cwd(&machine.dir);
        command.env_clear();
        machine
            .variables
            .iter()
            .for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        let mut output = pair.master.try_clone_reader().unwrap();
        let parser = Arc::new(Mutex::new(vt100::Parser::new(
            32.try_into().unwrap(),
            110.try_into().unwrap(),
            0,
        )));
        let has_drawn = Arc::new(Condvar::new());
        let (screen, news) = (parser.clone(), has_drawn.clone());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut bytes) {
                screen.lock().unwrap().process(&bytes[..length]);
                news.notify_all();
            }
        });
        Self {
            keyboard: pair.master.take_writer().unwrap(),
            master: pair.master,
            parser,
            has_drawn,
            child,
        }
    }

    pub fn keys(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn screen(&self) -> String {
        self.parser.lock().unwrap().screen().contents()
    }

    /// With its colours and cursor.
    pub fn picture(&self) -> String {
        self.parser.lock().unwrap().screen().contents_formatted()
    }

    pub fn shows(&mut self, text: &str) -> &mut Self {
        wait_until(format_args!("{text} on\n{self}"), || {
            self.screen().contains(text)
        });
        self
    }

    /// When the text appears, for timing.
    pub fn first_shows(&self, text: &str) -> Instant {
        self.first_meets(text, |screen| screen.contains(text))
    }

    pub fn first_meets(&self, what: &str, condition: impl Fn(&str) -> bool) -> Instant {
        self.first_draws(what, Duration::from_secs(120), |screen| {
            condition(&screen.contents())
        })
    }

    /// It sleeps until there is output, since polling would take time from what is measured.
    pub fn first_draws(
        &self,
        what: &str,
        limit: Duration,
        condition: impl Fn(&vt100::Screen) -> bool,
    ) -> Instant {
        let parser = self.parser.lock().unwrap();
        let (parser, waited) = self
            .has_drawn
            .wait_timeout_while(parser, limit, |it| !condition(it.screen()))
            .unwrap();
        drop(parser);
        assert!(!waited.timed_out(), "gave up waiting for {what}");
        Instant::now()
    }

    pub fn signal(&self, machine: &Machine, signal: &str) {
        Ran::of(
            machine
                .command(
                    "sh",
                    &[
                        "-c",
                        &format!("kill {signal} {}", self.child.process_id().unwrap()),
                    ],
                )
                .output()
                .unwrap(),
        )
        .exits(0);
    }

    pub fn ends_restored(&mut self) {
        wait_until("the process to end", || {
            self.child.try_wait().unwrap().is_some()
        });
        assert!(self.child.wait().unwrap().success());
        wait_until("the screen to be restored", || {
            let parser = self.parser.lock().unwrap();
            !(parser.screen().alternate_screen()
                || parser.screen().hide_cursor()
                || parser.screen().bracketed_paste())
        });
        assert!(format!("{:?}", self.master.get_termios().unwrap().local_flags).contains("ICANON"));
    }
}

impl std::fmt::Display for Terminal {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.screen())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.screen());
        }
        if let Ok(None) = self.child.try_wait() {
            _ = self.child.kill();
            _ = self.child.wait();
        }
    }
}
