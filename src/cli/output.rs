//! Results go to stdout, and progress and warnings to stderr. A closed pipe causes no panic on
//! either.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};
use indicatif::ProgressBar;

use crate::engine::{Engine, WorkUpdate};
use crate::github::explain;
use crate::text::visible;

pub fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    ignore_broken_pipe(
        stdout
            .write_all(text.as_bytes())
            .and_then(|()| stdout.flush()),
    )
}

/// Prints the value while it is being serialized, because a plan can be tens of megabytes.
pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    ignore_broken_pipe(crate::report::write_json(
        std::io::BufWriter::with_capacity(1 << 18, std::io::stdout().lock()),
        value,
    ))
}

fn ignore_broken_pipe(result: std::io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the output"),
    }
}

pub fn warn(message: &str) {
    _ = writeln!(std::io::stderr(), "{}", visible(message));
}

/// Reports that one of several repositories has failed, for a command that goes on with the others.
pub fn warn_of_failure(engine: &Engine, error: &anyhow::Error) {
    warn(&format!("error: {}: {}", engine.name(), explain(error)));
}

/// Shows progress on a terminal. Without a terminal it prints only the waits, which would otherwise
/// look like a hang.
pub struct StatusLine(ProgressBar);

impl StatusLine {
    pub fn new() -> Self {
        if crate::log::is_on_stderr() {
            return Self(ProgressBar::hidden());
        }
        Self(ProgressBar::new_spinner())
    }

    /// Clears the status line, and prints the message above it.
    pub fn warn(&self, message: &str) {
        self.0.set_message("");
        self.0.suspend(|| warn(message));
    }

    pub fn show(&self, report: WorkUpdate) {
        match (report.describe(), report) {
            (Some(text), WorkUpdate::Waiting { .. }) => self.0.suspend(|| {
                warn(&format!(
                    "{text}. Ctrl-C stops; `tidewatch resume` goes on."
                ))
            }),
            (Some(text), WorkUpdate::Paused { is_new: true, .. }) => self.warn(&format!(
                "The sync is {text}. Ctrl-C stops it, and keeps what was read."
            )),
            (Some(text), _) => self.0.set_message(text),
            (None, _) => {}
        }
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
