//! Drawing. It reads the state, and notes only how much of each scrolled view fitted.

mod boxes;
mod compare;
mod detail;
mod list;
mod markdown;
mod page;
mod review;
mod runs;
mod thread;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use strum::IntoEnumIterator;

use super::commands::{Command, Context};
use super::dialogs::Layer;
use super::state::{App, Spot, SyncState};
use crate::model::Pane;
use crate::text::{fit, span, width};
use page::Page;

const SMALLEST: (u16, u16) = (40, 10);

pub fn draw(frame: &mut Frame, app: &App) {
    let area = frame.area();
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let mut page = Page::new(area.width);
        page.text(&format!(
            "Terminal too small; tidewatch needs {}x{}.",
            SMALLEST.0, SMALLEST.1
        ));
        return page.draw(frame, area);
    }
    let [top, body, status, keys] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
        Constraint::Length(1),
    ])
    .areas(area);
    app.spots.borrow_mut().clear();
    header(frame, top, app);
    let summary = match app.layers.iter().rfind(|layer| layer.is_screen()) {
        Some(Layer::Compare(state)) => compare::draw(frame, body, state),
        Some(Layer::Review(state)) => review::draw(frame, body, state),
        Some(Layer::Report { text, viewport, .. }) => {
            let mut page = Page::new(inset(body).width);
            page.text("\n");
            markdown::render(&mut page, text);
            page.draw_scrolled(frame, inset(body), viewport, None);
            Span::default()
        }
        Some(screen) => runs::draw(frame, body, screen, app),
        None => list::draw(frame, body, app),
    };
    let text = app
        .notice
        .as_ref()
        .map_or(summary, |notice| Span::from(notice.clone()).bold());
    frame.render_widget(
        Span::styled(
            format!(" {}", fit(&text.content, usize::from(status.width) - 1)),
            text.style,
        ),
        status,
    );
    frame.render_widget(footer(app, keys.width.into()), keys);
    if let Some(top) = app.layers.last() {
        boxes::draw(frame, body, top, &app.keymap);
    }
    app.look.adapt(frame.buffer_mut());
}

fn sync_status(app: &App) -> Span<'static> {
    let oldest = app
        .queue
        .shelves
        .iter()
        .filter_map(|shelf| shelf.snapshot.synced_at)
        .min();
    let age = oldest.map_or("never synced".to_owned(), |at| {
        match jiff::Timestamp::now().as_second() - at.as_second() {
            ..60 => "synced just now".to_owned(),
            seconds => format!("synced {} ago", span(seconds)),
        }
    });
    let states = || app.repos.iter().map(|repo| &repo.sync);
    let (running, failed) = (
        states().find(|state| matches!(state, SyncState::Running(_))),
        states()
            .filter(|state| matches!(state, SyncState::Failed(_)))
            .count(),
    );
    match running.unwrap_or(&app.repos[0].sync) {
        SyncState::Running(progress) => format!("{progress}...").cyan(),
        SyncState::NoRemote => "no GitHub remote".dim(),
        _ if failed > 0 && failed < app.repos.len() => format!("{failed} not synced").yellow(),
        SyncState::Idle => age.dim(),
        SyncState::Failed(_) | SyncState::Offline => format!("offline, {age}").yellow(),
    }
}

fn header(frame: &mut Frame, area: Rect, app: &App) {
    let (sync, cells) = (sync_status(app), usize::from(area.width));
    let tab = |pane: Pane, is_short: bool| {
        let count = if app.is_loaded() {
            format!(" {}", app.lists[pane as usize].shown.len())
        } else {
            String::new()
        };
        match pane == app.pane {
            true => format!("[{} {pane}{count}]", pane as usize + 1)
                .bold()
                .reversed(),
            false if is_short => format!(" {} ", pane as usize + 1).into(),
            false => format!(" {} {pane}{count} ", pane as usize + 1).into(),
        }
    };
    let room = |is_short| {
        Pane::iter()
            .map(|pane| tab(pane, is_short).width())
            .sum::<usize>()
            + sync.width()
            + 4
    };
    let is_short = room(false) > cells + 3;
    let name = [format!("tidewatch {}", app.name()), app.name()]
        .into_iter()
        .find(|name| width(name) + room(is_short) <= cells);
    let mut line = Line::from(
        name.map(|name| format!(" {}  ", fit(&name, cells)))
            .unwrap_or_default()
            .bold(),
    );
    for pane in Pane::iter() {
        let (x, tab) = (line.width() as u16, tab(pane, is_short));
        app.spots.borrow_mut().push((
            Rect {
                x,
                width: tab.width() as u16,
                ..area
            },
            Spot::Tab(pane),
        ));
        line.push_span(tab);
    }
    line.push_span(" ".repeat(cells.saturating_sub(line.width() + sync.width() + 1).max(1)));
    line.push_span(sync);
    frame.render_widget(line, area);
}

fn footer(app: &App, cells: usize) -> Line<'static> {
    let context = app.context();
    let listed = app
        .keymap
        .available(context)
        .filter(|binding| context != Context::Queue || binding.command != Command::Back);
    let mut hints: Vec<(&str, &str)> = match app.layers.last() {
        Some(Layer::Editor(_)) => {
            vec![
                ("Ctrl-s", "approve with this text"),
                ("Ctrl-o", "$EDITOR"),
                ("Esc", "back, keeping the draft"),
            ]
        }
        Some(Layer::Defer(_)) => vec![("Tab", "next field"), ("Enter", "approve"), ("Esc", "back")],
        Some(Layer::Picker(_)) => vec![("type", "to narrow"), ("Enter", "choose"), ("Esc", "back")],
        Some(Layer::Filter(_)) => {
            vec![
                ("Enter", "keep"),
                ("Esc", "clear"),
                (
                    "try",
                    "label:bug -author:@me age:>30d rec:close sort:age group:rec",
                ),
            ]
        }
        Some(Layer::Error(_)) => Vec::new(),
        _ if app.is_running() => vec![("q", "stop after the current action")],
        None if app.pane == Pane::Reviews => listed
            .filter(|it| {
                matches!(
                    it.command,
                    Command::Review
                        | Command::Open
                        | Command::Filter
                        | Command::Help
                        | Command::Quit
                )
            })
            .filter_map(|it| Some((it.keys.first()?.as_str(), it.name.as_str())))
            .collect(),
        _ => listed
            .filter_map(|binding| Some((binding.keys.first()?.as_str(), binding.hint?)))
            .collect(),
    };
    // The last three lead everywhere else, so hints before them give way.
    while hints.len() > 3
        && hints
            .iter()
            .map(|(key, hint)| key.len() + hint.len() + 3)
            .sum::<usize>()
            > cells
    {
        hints.remove(hints.len() - 4);
    }
    hints
        .into_iter()
        .flat_map(|(key, hint)| {
            [
                Span::from(format!(" {key}")).bold(),
                Span::from(format!(" {hint} ")).dim(),
            ]
        })
        .collect()
}

/// A line across the screen, with a title and a count.
fn rule(title: &str, count: &str, cells: u16, focused: bool) -> Line<'static> {
    let title = fit(title, usize::from(cells).saturating_sub(count.len() + 10));
    let fill = "─".repeat(usize::from(cells).saturating_sub(width(&title) + count.len() + 8));
    let title = Span::from(format!(" {title} ")).bold();
    Line::from_iter([
        "──".dim(),
        if focused { title.reversed() } else { title },
        format!("{fill} {count} ──").dim(),
    ])
}

fn inset(area: Rect) -> Rect {
    area.inner(ratatui::layout::Margin::new(1, 0))
}
