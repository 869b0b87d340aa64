//! The console: state, an update that names effects, a driver that performs them, and a view that only reads.

mod choices;
mod commands;
mod dialogs;
mod driver;
mod filter;
mod form;
mod queue;
mod state;
mod terminal;
#[cfg(test)]
mod tests;
mod update;
mod view;

use std::time::Duration;

use anyhow::Result;

use crate::engine::Engine;
use crate::signals::Signals;
use driver::Driver;
use state::Message;

#[derive(Clone, Copy)]
pub struct Look {
    pub ascii: bool,
    pub colour: bool,
}

/// Gives the lines to print once the terminal is back to normal.
pub fn run(engine: Engine, look: Look, runtime: &tokio::runtime::Handle) -> Result<Vec<String>> {
    let mut driver = Driver::new(engine, look, runtime.clone())?;
    let mut signals = runtime.block_on(async { Signals::listen() })?;
    let sender = driver.sender();
    runtime.spawn(async move {
        loop {
            signals.next().await;
            _ = sender.send(Message::Hangup);
        }
    });
    let mut screen = terminal::Screen::enter()?;
    terminal::forward_input(driver.sender());
    driver.start();
    while !driver.app.has_quit() {
        if screen.draw(&driver.app).is_err() {
            driver.handle(Message::Hangup);
        }
        // Only a countdown and the age of the cache change with time alone.
        driver.handle_waiting(Duration::from_secs(if driver.app.is_running() { 1 } else { 60 }));
    }
    drop(screen);
    driver.finish()
}
