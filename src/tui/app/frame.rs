//! What is drawn around every screen: the tabs, the status line and the footer.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use strum::IntoEnumIterator;

use super::App;
use crate::domain::item::Pane;
use crate::text::{fit, span, width};
use crate::tui::panes;
use crate::tui::screen::{Hint, Screen};
use crate::tui::screens::queue::Spot;
use crate::tui::sitting::{Sitting, SyncState};
use crate::tui::widgets::TextPage;

const LEAST_WIDTH: u16 = 40;
const LEAST_HEIGHT: u16 = 10;

impl App {
    pub fn draw(&self, frame: &mut Frame) {
        let area = frame.area();
        if area.width < LEAST_WIDTH || area.height < LEAST_HEIGHT {
            let mut page = TextPage::new(area.width);
            page.text(&format!(
                "Terminal too small; tidewatch needs {LEAST_WIDTH}x{LEAST_HEIGHT}."
            ));
            return page.draw(frame, area);
        }
        let tip = self.tip();
        let [top, body, for_tip, status, keys] = Layout::vertical([
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(tip.is_some().into()),
            Constraint::Length(1),
            Constraint::Length(1),
        ])
        .areas(area);
        self.queue.forget_spots();
        self.draw_header(frame, top);
        let screen = self.stack.iter().rfind(|screen| !screen.is_dialog());
        let screen = screen.map_or(&self.queue as &dyn Screen, |screen| &**screen);
        let (summary, body) = match self.top().docked_height(body) {
            Some(height) => {
                let [above, dock] =
                    Layout::vertical([Constraint::Fill(1), Constraint::Length(height)]).areas(body);
                (screen.draw_above_editor(frame, above, &self.sitting), dock)
            }
            None => (screen.draw(frame, body, &self.sitting), body),
        };
        if let Some(tip) = tip {
            let spell = |text: &str| self.sitting.keymap.fill_in_keys(text);
            let mut line = Line::from_iter([" Tip ".green().reversed(), " ".into()]);
            for word in tip.split_inclusive(' ') {
                line.push_span(match word.contains('{') {
                    true => spell(word).cyan().bold(),
                    false => word.green(),
                });
            }
            line.push_span(spell(" ({hide_tips} hides)").dim());
            frame.render_widget(line, for_tip);
        }
        let said = match &self.notice {
            Some(notice) => notice.clone().bold(),
            None => summary,
        };
        let text = format!(" {}", fit(&said.content, usize::from(status.width) - 1));
        frame.render_widget(Span::styled(text, said.style), status);
        frame.render_widget(
            footer(self.top().hints(&self.sitting), keys.width.into()),
            keys,
        );
        if self.top().is_dialog() {
            self.top().draw(frame, body, &self.sitting);
        }
        self.sitting.look.adapt(frame.buffer_mut());
    }

    fn tab(&self, pane: Pane, is_short: bool) -> Span<'static> {
        let spec = panes::spec(pane);
        let mut label = format!("{} {}", spec.key, spec.title);
        if self.sitting.is_loaded() {
            label += &format!(" {}", self.queue.decisions_left_in(pane));
        }
        if pane == self.queue.pane() {
            format!("[{label}]").cyan().bold().reversed()
        } else if is_short {
            format!(" {} ", spec.key).into()
        } else {
            format!(" {label} ").into()
        }
    }

    fn draw_header(&self, frame: &mut Frame, area: Rect) {
        let mut sync = sync_status(&self.sitting);
        let cells = usize::from(area.width);
        // If space is short, the sync's progress is cut first, because the tabs' counts matter
        // more.
        let all_tabs: usize = Pane::iter().map(|it| self.tab(it, false).width()).sum();
        if self.sitting.is_syncing() && all_tabs + sync.width() >= cells {
            sync.content = fit(&sync.content, cells.saturating_sub(all_tabs + 1).max(20)).into();
        }
        let needed = |is_short| {
            let tabs: usize = Pane::iter()
                .map(|pane| self.tab(pane, is_short).width())
                .sum();
            tabs + sync.width() + 4
        };
        let is_short = needed(false) > cells + 3;
        let whole_name = self.sitting.name();
        let without_owner = whole_name.rsplit('/').next().unwrap_or_default().to_owned();
        let names = [format!("tidewatch {whole_name}"), whole_name, without_owner];
        let name = names
            .into_iter()
            .find(|name| width(name) + needed(is_short) <= cells);
        let name = name.map(|name| format!(" {}  ", fit(&name, cells)));
        let mut line = Line::from(name.unwrap_or_default().magenta().bold());
        for pane in Pane::iter() {
            let tab = self.tab(pane, is_short);
            let place = Rect {
                x: line.width() as u16,
                width: tab.width() as u16,
                ..area
            };
            self.queue.note_spot(place, Spot::Tab(pane));
            line.push_span(tab);
        }
        let gap = cells.saturating_sub(line.width() + sync.width() + 1);
        line.push_span(" ".repeat(gap.max(1)));
        line.push_span(sync);
        frame.render_widget(line, area);
    }
}

fn cache_age(sitting: &Sitting) -> String {
    let repos = sitting.board.repos.iter();
    let Some(oldest) = repos.filter_map(|rows| rows.snapshot.synced_at).min() else {
        return "never synced".to_owned();
    };
    match jiff::Timestamp::now().as_second() - oldest.as_second() {
        ..60 => "synced just now".to_owned(),
        seconds => format!("synced {} ago", span(seconds)),
    }
}

fn sync_status(sitting: &Sitting) -> Span<'static> {
    let states = || sitting.repos.iter().map(|repo| &repo.sync);
    let running = states().find(|state| matches!(state, SyncState::Running(_)));
    let failed = states()
        .filter(|state| matches!(state, SyncState::Failed(_) | SyncState::Stopped(_)))
        .count();
    match running.unwrap_or(&sitting.repos[0].sync) {
        SyncState::Running(progress) => format!("{progress}...").cyan(),
        SyncState::NoRemote => "no GitHub remote".dim(),
        _ if failed > 0 && failed < sitting.repos.len() => format!("{failed} not synced").yellow(),
        SyncState::Idle => cache_age(sitting).dim(),
        SyncState::Stopped(_) => "synced in part".yellow(),
        SyncState::Failed(_) | SyncState::Offline => {
            format!("offline, {}", cache_age(sitting)).yellow()
        }
    }
}

fn footer(mut hints: Vec<Hint>, cells: usize) -> Line<'static> {
    let needed = |hints: &[Hint]| -> usize {
        hints
            .iter()
            .map(|(key, words)| key.len() + words.len() + 3)
            .sum()
    };
    // The last three hints, such as help and quit, lead to everything else. They are kept, and the
    // hints before them are dropped until the line fits.
    while hints.len() > 3 && needed(&hints) > cells {
        hints.remove(hints.len() - 4);
    }
    let mut line = Line::default();
    for (key, words) in hints {
        line.push_span(format!(" {key}").cyan().bold());
        line.push_span(format!(" {words} ").dim());
    }
    line
}
