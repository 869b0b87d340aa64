//! The console. A screen takes a key and says what should happen, the app does that to the state
//! and names side effects, and the driver performs those. Drawing only reads.
//!
//! `layering.rs` lists the modules in the order in which they may import each other.

mod app;
mod board;
mod commands;
mod driver;
mod effects;
mod filter;
mod first_read;
mod foreground;
mod keymap;
#[cfg(test)]
mod layering;
mod look;
mod offers;
mod panes;
mod paste;
mod row_filter;
mod screen;
mod screens;
mod sitting;
mod terminal;
#[cfg(test)]
mod tests;
mod widgets;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;

use anyhow::Result;

use crate::engine::{Engine, Fleet};
use crate::signals::{Signals, StopSignal};
use app::ConsoleMessage;
pub use app::tour::Tour;
use driver::Driver;
pub use row_filter::RowFilter;
use terminal::RawTerminal;

/// Checks the settings that only the console understands.
pub fn check_settings(engine: &Engine) -> Result<()> {
    let config = engine.rules()?.config;
    look::Look::new(&config.settings().console, engine.environment())?;
    keymap::Keymap::new(&config).map(drop)
}

/// Gives the lines to print once the terminal is back to normal.
pub fn run(
    fleet: Fleet,
    pull: Option<u64>,
    tour: Option<Tour>,
    runtime: &tokio::runtime::Handle,
) -> Result<Vec<String>> {
    let mut driver = Driver::new(fleet, runtime.clone())?;
    if let Some(number) = pull {
        driver.app.show_threads_of(number);
    }
    driver.app.tour = tour;
    driver.start();
    driver.watch_proposals();
    let signals = runtime.block_on(async { Signals::listen() })?;
    let is_away = Arc::new(AtomicBool::new(false));
    runtime.spawn(forward_signals(signals, driver.sender(), is_away.clone()));
    terminal::restore_on_panic();
    let mut terminal = RawTerminal::enter()?;
    let next_key = terminal::forward_input(driver.sender());
    while !driver.app.has_quit() {
        if terminal.draw(&driver.app).is_err() {
            driver.handle(ConsoleMessage::Hangup);
        }
        let was_key = driver.handle_waiting(driver.patience());
        if let Some(job) = driver.foreground.take() {
            is_away.store(true, Ordering::SeqCst);
            drop(terminal);
            let may_have_pushed = matches!(job, foreground::Foreground::Agent(_));
            let outcome = job.run(driver.first_engine().environment());
            terminal = RawTerminal::enter()?;
            driver.handle(match outcome {
                Ok(Some(text)) => ConsoleMessage::Edited(text),
                Ok(None) => ConsoleMessage::Redraw,
                Err(error) => ConsoleMessage::Failed(format!("{error:#}")),
            });
            if may_have_pushed {
                driver.refresh();
            }
        } else if was_key {
            // This waits for a key, because the Ctrl-C that ended the other program may still be on
            // its way here.
            is_away.store(false, Ordering::SeqCst);
        }
        if was_key && !driver.app.has_quit() {
            _ = next_key.send(());
        }
    }
    drop(terminal);
    let farewell = driver.finish();
    // Freeing a large queue takes longer than ending the process.
    std::mem::forget(driver);
    farewell
}

/// While another program has the terminal, Ctrl-C is meant for that one.
async fn forward_signals(
    mut signals: Signals,
    sender: Sender<ConsoleMessage>,
    is_away: Arc<AtomicBool>,
) {
    loop {
        if signals.next().await != StopSignal::Interrupt || !is_away.load(Ordering::SeqCst) {
            _ = sender.send(ConsoleMessage::Hangup);
        }
    }
}
