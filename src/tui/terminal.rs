//! Taking the terminal over, and giving it back on every way out.

use std::io::{Stdout, stdout};
use std::mem::ManuallyDrop;
use std::sync::mpsc::{Sender, channel};

use anyhow::Result;
use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
    Event, KeyEventKind, MouseEventKind,
};
use crossterm::terminal::{
    EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;

use super::app::{App, ConsoleMessage};

pub struct RawTerminal {
    /// This is never dropped, because ratatui's `Drop` prints an error if the terminal has gone,
    /// and that print panics.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<Stdout>>>,
    has_mouse: bool,
}

pub fn restore_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        restore();
        report(panic);
        // A panic in a worker must not leave the console drawing on a restored screen.
        std::process::exit(101);
    }));
}

impl RawTerminal {
    pub fn enter() -> Result<Self> {
        let screen = Self {
            terminal: ManuallyDrop::new(Terminal::new(CrosstermBackend::new(stdout()))?),
            has_mouse: false,
        };
        enable_raw_mode()?;
        execute!(stdout(), EnterAlternateScreen)?;
        // Without bracketed paste, pasted letters would run as commands. Windows lacks it.
        if !cfg!(windows) {
            execute!(stdout(), EnableBracketedPaste)?;
        }
        Ok(screen)
    }

    pub fn draw(&mut self, app: &App) -> std::io::Result<()> {
        if self.has_mouse != app.sitting.has_mouse {
            self.has_mouse = app.sitting.has_mouse;
            if self.has_mouse {
                execute!(stdout(), EnableMouseCapture)?;
            } else {
                execute!(stdout(), DisableMouseCapture)?;
            }
        }
        self.terminal.draw(|frame| app.draw(frame)).map(drop)
    }
}

impl Drop for RawTerminal {
    fn drop(&mut self) {
        restore();
    }
}

fn restore() {
    _ = execute!(stdout(), DisableMouseCapture);
    _ = execute!(
        stdout(),
        DisableBracketedPaste,
        LeaveAlternateScreen,
        cursor::Show
    );
    _ = disable_raw_mode();
}

/// Starts a thread that forwards the terminal's events. After each key, the thread waits for a
/// message on the returned channel, so that it takes no input from a program which that key has
/// started.
pub fn forward_input(sender: Sender<ConsoleMessage>) -> Sender<()> {
    let (go_on, told) = channel();
    std::thread::spawn(move || {
        while let Ok(event) = event::read() {
            let within = |limit| event::poll(limit).ok()?.then(event::read)?.ok();
            let event = if cfg!(windows) {
                super::paste::detect_paste(event, within)
            } else {
                event
            };
            let message = match event {
                // Windows reports releases too.
                Event::Key(key) if key.kind != KeyEventKind::Release => ConsoleMessage::Key(key),
                Event::Mouse(mouse)
                    if matches!(mouse.kind, MouseEventKind::Moved | MouseEventKind::Drag(_)) =>
                {
                    continue;
                }
                Event::Mouse(mouse) => ConsoleMessage::Mouse(mouse),
                Event::Paste(text) => ConsoleMessage::Paste(text),
                _ => ConsoleMessage::Redraw,
            };
            let is_key = matches!(message, ConsoleMessage::Key(_));
            if sender.send(message).is_err() || (is_key && told.recv().is_err()) {
                return;
            }
        }
        _ = sender.send(ConsoleMessage::Hangup);
    });
    go_on
}

pub fn copy(text: &str) -> std::io::Result<()> {
    execute!(
        stdout(),
        crossterm::clipboard::CopyToClipboard::to_clipboard_from(text)
    )
}
