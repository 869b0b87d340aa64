//! Where the parts of the main screen go, and the lines above and below its rows.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use strum::IntoEnumIterator;

use super::QueueScreen;
use crate::domain::item::Pane;
use crate::text::{count, fit};
use crate::tui::board::{Board, DecisionState};
use crate::tui::first_read;
use crate::tui::sitting::{Sitting, SyncState};
use crate::tui::widgets::{TextPage, inset};

/// Below this width, a list beside the detail would lose its labels and half of each title.
const SIDE_BY_SIDE_FROM: u16 = 190;
const WIDEST_LIST: u16 = 130;
const STACKED_FROM: u16 = 80;

impl QueueScreen {
    pub(super) fn draw_parts(&self, frame: &mut Frame, area: Rect, sitting: &Sitting) {
        self.detail.sighted.take();
        let banners = banners(sitting, area.width - 2);
        let banner_height = (banners.lines.len() as u16).min(area.height / 3);
        let [top, filter, rest] = Layout::vertical([
            Constraint::Length(banner_height),
            Constraint::Length(1),
            Constraint::Fill(1),
        ])
        .areas(area);
        banners.draw(frame, inset(top));
        self.draw_filter_line(frame, inset(filter), sitting);

        let shows_both = area.width >= STACKED_FROM && rest.height >= 12 && !self.detail.is_hidden;
        match self.current_row(&sitting.board) {
            _ if self.is_on_heading() => self.draw_rows(frame, rest, sitting),
            Some(row) if self.detail.is_zoomed => self.draw_detail(frame, rest, row, sitting),
            Some(row) if shows_both => {
                let [list, detail] = self.split(rest, &sitting.board);
                self.draw_rows(frame, list, sitting);
                self.draw_detail(frame, detail, row, sitting);
            }
            Some(row) if self.focus.is_some() => self.draw_detail(frame, rest, row, sitting),
            _ => self.draw_rows(frame, rest, sitting),
        }
    }

    /// Returns the areas of the list and the detail.
    fn split(&self, area: Rect, board: &Board) -> [Rect; 2] {
        let is_wide = area.width >= SIDE_BY_SIDE_FROM;
        if is_wide != self.detail.is_placement_toggled {
            let cells = (u32::from(area.width) * 55 / 100) as u16;
            let widths = [
                Constraint::Length(cells.min(WIDEST_LIST)),
                Constraint::Fill(1),
            ];
            return Layout::horizontal(widths).spacing(1).areas(area);
        }
        let list = self.list();
        let height = usize::from(area.height);
        let headings = (0..list.shown.len().min(height))
            .filter_map(|at| self.heading_above(at, board))
            .count();
        let needed = list.shown.len()
            + headings
            + 1
            + usize::from(list.folded_by_need.iter().any(|&rows| rows > 0));
        let lines = needed.min(height / 2) as u16;
        Layout::vertical([Constraint::Length(lines), Constraint::Fill(1)]).areas(area)
    }

    fn draw_filter_line(&self, frame: &mut Frame, area: Rect, sitting: &Sitting) {
        let list = self.list();
        if self.filter_input.is_none() && self.filter_text.is_empty() && sitting.is_loaded() {
            let bar = self.progress_bar();
            let room = usize::from(area.width).saturating_sub(bar.width() + 1);
            frame.render_widget(bar.right_aligned(), area);
            return frame.render_widget(fit(&self.news(sitting), room), area);
        }
        let remark = match &self.filter_problem {
            Some(problem) => fit(problem, usize::from(area.width) * 2 / 3).red().bold(),
            None if !sitting.is_loaded() => "loading the rest".dim(),
            None => format!("{} of {} shown", list.shown.len(), list.total).dim(),
        };
        let [slash, middle, side] = Layout::horizontal([
            Constraint::Length(2),
            Constraint::Fill(1),
            Constraint::Length(remark.width() as u16),
        ])
        .areas(area);
        frame.render_widget("/".dim(), slash);
        match &self.filter_input {
            Some(input) => frame.render_widget(input, middle),
            None => frame.render_widget(fit(&self.filter_text, middle.width.into()), middle),
        }
        frame.render_widget(remark, side);
    }
}

fn banners(sitting: &Sitting, cells: u16) -> TextPage {
    let mut page = TextPage::new(cells);
    for (repo, snapshot) in sitting.repos.iter().zip(sitting.board.snapshots()) {
        let mut banners = Vec::from_iter(repo.failure.clone());
        if let SyncState::Failed(why) = &repo.sync {
            let advice = sitting.keymap.fill_in_keys("{refresh} tries again.");
            banners.push(format!("Sync failed: {why}. {advice}"));
        }
        if let SyncState::Stopped(why) = &repo.sync {
            let advice = sitting
                .keymap
                .fill_in_keys("Then {refresh} goes on from here.");
            banners.push(format!("{why}. {advice}"));
        }
        for notice in &repo.interrupted {
            let advice = sitting
                .keymap
                .fill_in_keys("{runs}, then {resume}, resumes it.");
            banners.push(format!("{notice}. {advice}"));
        }
        if repo.is_first_read
            && matches!(repo.sync, SyncState::Running(_))
            && !sitting.has_many_repos()
        {
            page.text(&first_read::under_way(snapshot));
        }
        for banner in banners.iter().chain(&snapshot.warnings) {
            if sitting.has_many_repos() {
                page.warning(&format!("{}: {banner}", repo.name));
            } else {
                page.warning(banner);
            }
        }
    }
    page
}

impl QueueScreen {
    /// Returns the tally of decisions. What is left is counted in rows, as it is on the tabs.
    pub(super) fn status_line(&self, sitting: &Sitting) -> String {
        let left: usize = Pane::iter().map(|pane| self.decisions_left_in(pane)).sum();
        let mut counts = Vec::new();
        for state in DecisionState::iter().filter(|it| *it != DecisionState::Pending) {
            let count = sitting.board.count(state);
            if count > 0 || state != DecisionState::Changed {
                counts.push(format!("{count} {state}"));
            }
        }
        let tally = format!("{}; {} left", counts.join(", "), count(left, "row"));
        match &sitting.model {
            Some(destination) if sitting.left_to_read > 0 => {
                format!(
                    "{tally}; {} to be read by {destination}",
                    sitting.left_to_read
                )
            }
            Some(destination) => format!("{tally}; text goes to the model at {destination}"),
            None => tally,
        }
    }
}
