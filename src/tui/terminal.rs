//! Taking the terminal over, and giving it back on every way out.

use std::io::{Stdout, stdout};
use std::mem::ManuallyDrop;
use std::sync::mpsc::Sender;

use anyhow::Result;
use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyEventKind};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;

use super::state::{App, Message};
use super::view;

/// ratatui's own `Drop` prints when the terminal has gone, and that print panics.
pub struct Screen(ManuallyDrop<Terminal<CrosstermBackend<Stdout>>>);

impl Screen {
    pub fn enter() -> Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
            // A panic in a worker must not leave the console drawing on a restored screen.
            std::process::exit(101);
        }));
        let screen = Self(ManuallyDrop::new(Terminal::new(CrosstermBackend::new(stdout()))?));
        enable_raw_mode()?;
        // Without bracketed paste, pasted letters would run as commands.
        execute!(stdout(), EnterAlternateScreen, EnableBracketedPaste)?;
        Ok(screen)
    }

    pub fn draw(&mut self, app: &App) -> std::io::Result<()> {
        self.0.draw(|frame| view::draw(frame, app)).map(drop)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

fn restore() {
    _ = execute!(stdout(), DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
    _ = disable_raw_mode();
}

pub fn forward_input(sender: Sender<Message>) {
    std::thread::spawn(move || {
        while let Ok(event) = event::read() {
            let message = match event {
                // Windows reports releases too.
                Event::Key(key) if key.kind != KeyEventKind::Release => Message::Key(key),
                Event::Paste(text) => Message::Paste(text),
                _ => Message::Redraw,
            };
            _ = sender.send(message);
        }
        _ = sender.send(Message::Hangup);
    });
}

pub fn copy(text: &str) -> std::io::Result<()> {
    execute!(stdout(), crossterm::clipboard::CopyToClipboard::to_clipboard_from(text))
}
