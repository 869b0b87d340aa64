//! Drawing. It reads the state, and notes only how much of each scrolled view fitted.

mod boxes;
mod compare;
mod detail;
mod list;
mod markdown;
mod page;
mod runs;

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Modifier, Stylize};
use ratatui::text::{Line, Span};
use strum::IntoEnumIterator;

use super::Look;
use super::commands::{self, Command, Context};
use super::dialogs::Layer;
use super::state::{App, SyncState};
use crate::model::Pane;
use crate::text::{fit, span, width};
use page::Page;

const SMALLEST: (u16, u16) = (40, 10);

pub fn draw(frame: &mut Frame, app: &App) {
    let area = frame.area();
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let mut page = Page::new(area.width);
        page.text(&format!("Terminal too small; tidewatch needs {}x{}.", SMALLEST.0, SMALLEST.1));
        return page.draw(frame, area);
    }
    let [top, body, status, keys] =
        Layout::vertical([Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1), Constraint::Length(1)])
            .areas(area);
    frame.render_widget(header(app, top.width.into()), top);
    let screen = app.layers.iter().rfind(|layer| {
        matches!(layer, Layer::Compare(_) | Layer::Preview(_) | Layer::Checklist(_) | Layer::History { .. })
    });
    let summary = match screen {
        Some(Layer::Compare(state)) => compare::draw(frame, body, state, &app.queue.snapshot),
        Some(screen) => runs::draw(frame, body, screen, app),
        None => list::draw(frame, body, app),
    };
    let text = app.notice.as_ref().map_or(summary, |notice| Span::from(notice.clone()).bold());
    frame.render_widget(
        Span::styled(format!(" {}", fit(&text.content, usize::from(status.width) - 1)), text.style),
        status,
    );
    frame.render_widget(footer(app, keys.width.into()), keys);
    if let Some(top) = app.layers.last() {
        boxes::draw(frame, body, top);
    }
    restrict(frame.buffer_mut(), app.look);
}

fn header(app: &App, cells: usize) -> Line<'static> {
    let age = app.queue.snapshot.synced_at.map(|at| match jiff::Timestamp::now().as_second() - at.as_second() {
        ..60 => "synced just now".to_owned(),
        seconds => format!("synced {} ago", span(seconds)),
    });
    let age = age.unwrap_or_else(|| "never synced".to_owned());
    let sync = match &app.sync {
        SyncState::Idle => Span::from(age).dim(),
        SyncState::Running(progress) => Span::from(format!("{progress}...")).cyan(),
        SyncState::Failed(_) | SyncState::Offline => Span::from(format!("offline, {age}")).yellow(),
        SyncState::NoRemote => Span::from("no GitHub remote").dim(),
    };
    let tab = |pane: Pane| {
        let text = format!("{} {pane} {}", pane as usize + 1, app.lists[pane as usize].shown.len());
        if pane == app.pane {
            Span::from(format!("[{text}]")).bold().reversed()
        } else {
            Span::from(format!(" {text} "))
        }
    };
    let tabs: Vec<Span> = Pane::iter().map(tab).collect();
    let fixed = tabs.iter().map(Span::width).sum::<usize>() + sync.width() + 4;
    let names = [format!("tidewatch {}", app.name), app.name.clone()];
    let name = names
        .into_iter()
        .find(|name| width(name) + fixed <= cells)
        .map(|name| format!(" {}  ", fit(&name, cells)))
        .unwrap_or_default();
    let gap = " ".repeat(cells.saturating_sub(width(&name) + fixed - 3).max(1));
    Line::from_iter([Span::from(name).bold()].into_iter().chain(tabs).chain([Span::from(gap), sync]))
}

fn footer(app: &App, cells: usize) -> Line<'static> {
    let context = app.context();
    let listed =
        commands::available(context).filter(|binding| context != Context::Queue || binding.command != Command::Back);
    let mut hints: Vec<(&str, &str)> = match app.layers.last() {
        Some(Layer::Editor(_)) => vec![("Ctrl-s", "approve with this text"), ("Esc", "back, keeping the draft")],
        Some(Layer::Defer(_)) => vec![("Tab", "next field"), ("Enter", "approve"), ("Esc", "back")],
        Some(Layer::Picker(_)) => vec![("type", "to narrow"), ("Enter", "choose"), ("Esc", "back")],
        Some(Layer::Filter(_)) => {
            vec![("Enter", "keep"), ("Esc", "clear"), ("try", "label:bug -author:@me age:>30d rec:close")]
        }
        Some(Layer::ConfirmQuit | Layer::Error(_)) => Vec::new(),
        _ if app.is_running() => vec![("q", "stop after the current action")],
        _ => listed.filter_map(|binding| Some((binding.keys[0], binding.hint?))).collect(),
    };
    // The last three lead everywhere else, so hints before them give way.
    while hints.len() > 3 && hints.iter().map(|(key, hint)| key.len() + hint.len() + 3).sum::<usize>() > cells {
        hints.remove(hints.len() - 4);
    }
    hints
        .into_iter()
        .flat_map(|(key, hint)| [Span::from(format!(" {key}")).bold(), Span::from(format!(" {hint} ")).dim()])
        .collect()
}

/// A line across the screen, with a title and a count.
fn rule(title: &str, count: &str, cells: u16, focused: bool) -> Line<'static> {
    let title = fit(title, usize::from(cells).saturating_sub(count.len() + 10));
    let fill = "─".repeat(usize::from(cells).saturating_sub(width(&title) + count.len() + 8));
    let title = Span::from(format!(" {title} ")).bold();
    Line::from_iter(["──".dim(), if focused { title.reversed() } else { title }, format!("{fill} {count} ──").dim()])
}

/// Takes out of a finished frame what the terminal or its user does not want.
fn restrict(buffer: &mut Buffer, look: Look) {
    for cell in &mut buffer.content {
        if !look.colour {
            (cell.fg, cell.bg) = (Color::Reset, Color::Reset);
            cell.modifier &= Modifier::BOLD | Modifier::REVERSED;
        }
        let plain = match cell.symbol() {
            "─" | "—" => "-",
            "│" => "|",
            "┌" | "┐" | "└" | "┘" => "+",
            "•" => "*",
            _ => continue,
        };
        if look.ascii {
            cell.set_symbol(plain);
        }
    }
}

fn inset(area: Rect) -> Rect {
    area.inner(ratatui::layout::Margin::new(1, 0))
}
