//! The console: state, an update that names effects, a driver that performs them, and a view that only reads.

mod arrangement;
mod choices;
mod commands;
mod dialogs;
mod drafts;
mod driver;
mod filter;
mod foreground;
mod form;
mod keymap;
mod look;
mod messages;
mod queue;
mod review;
mod state;
mod terminal;
#[cfg(test)]
mod tests;
mod update;
mod view;
mod worker;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use crate::engine::{Engine, Fleet};
use crate::model::Pane;
use crate::signals::{Signals, StopSignal};
use driver::Driver;
use messages::Message;
use terminal::Screen;

/// What only the console can tell of the settings.
pub fn check_settings(engine: &Engine) -> Result<()> {
    let config = engine.rules()?.config;
    look::Look::new(&config.settings().console, engine.environment())?;
    keymap::Keymap::new(&config).map(drop)
}

/// Gives the lines to print once the terminal is back to normal.
pub fn run(
    fleet: Fleet,
    pull: Option<u64>,
    runtime: &tokio::runtime::Handle,
) -> Result<Vec<String>> {
    let mut driver = Driver::new(fleet, runtime.clone())?;
    if let Some(number) = pull {
        driver.app.pane = Pane::Threads;
        driver.app.set_filter(format!("#{number}"));
    }
    driver.start();
    let (mut signals, sender, is_away) = (
        runtime.block_on(async { Signals::listen() })?,
        driver.sender(),
        Arc::new(AtomicBool::new(false)),
    );
    let is_for_another = is_away.clone();
    runtime.spawn(async move {
        loop {
            if signals.next().await != StopSignal::Interrupt
                || !is_for_another.load(Ordering::SeqCst)
            {
                _ = sender.send(Message::Hangup);
            }
        }
    });
    // An idle console allocates nothing, so the allocator would never give back what loading freed.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    terminal::restore_on_panic();
    let (mut screen, next_key) = (Screen::enter()?, terminal::forward_input(driver.sender()));
    while !driver.app.has_quit() {
        if screen.draw(&driver.app).is_err() {
            driver.handle(Message::Hangup);
        }
        let was_key = driver.handle_waiting(driver.patience());
        if let Some(job) = driver.foreground.take() {
            is_away.store(true, Ordering::SeqCst);
            drop(screen);
            let outcome = job.run(driver.first_engine().environment());
            screen = Screen::enter()?;
            driver.handle(outcome.unwrap_or_else(|error| Message::Failed(format!("{error:#}"))));
        } else if was_key {
            // Not sooner: the Ctrl-C that ended the other program may still be on its way here.
            is_away.store(false, Ordering::SeqCst);
        }
        if was_key && !driver.app.has_quit() {
            _ = next_key.send(());
        }
    }
    drop(screen);
    let farewell = driver.finish();
    // Freeing a large queue takes longer than ending the process.
    std::mem::forget(driver);
    farewell
}
