//! The list of past runs.

use std::cmp::Reverse;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Span;

use super::checklist::{ChecklistScreen, resume, undo};
use crate::domain::run::Run;
use crate::plan::History;
use crate::tui::commands::{KeyCommand, KeyContext};
use crate::tui::screen::{KeyMode, Reactions, Screen, default_reactions, open};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::{Sheet, Viewport, inset};

pub struct HistoryScreen {
    /// The runs, newest first. Each has a remark, such as which run undid it.
    runs: Vec<(Run, String)>,
    cursor: usize,
    viewport: Viewport,
}

impl HistoryScreen {
    pub fn new(by_repo: &[Vec<Run>]) -> Self {
        let mut runs = Vec::new();
        for own in by_repo {
            let history = History::new(own);
            runs.extend(own.iter().map(|run| (run.clone(), history.remark(run))));
        }
        runs.sort_by_key(|(run, _)| Reverse(run.started_at));
        Self {
            runs,
            cursor: 0,
            viewport: Viewport::default(),
        }
    }
}

impl Screen for HistoryScreen {
    fn keys(&self) -> KeyMode {
        KeyMode::Commands(KeyContext::History)
    }

    fn on_command(&mut self, command: KeyCommand, _: &Sitting) -> Reactions {
        let Some((run, _)) = self.runs.get(self.cursor) else {
            return default_reactions(command);
        };
        match command {
            KeyCommand::Move(motion) => {
                self.cursor = self.viewport.moved(self.cursor, self.runs.len(), motion);
                Vec::new()
            }
            KeyCommand::Expand => open(ChecklistScreen::of(vec![run.clone()])),
            KeyCommand::Resume => resume(run, false),
            KeyCommand::GiveUp => resume(run, true),
            KeyCommand::UndoRun => undo(run, Vec::new()),
            _ => default_reactions(command),
        }
    }

    fn draw(&self, frame: &mut Frame, area: Rect, sitting: &Sitting) -> Span<'static> {
        let title = if self.runs.is_empty() {
            "There has been no run yet"
        } else {
            "Past runs"
        };
        let sheet = Sheet {
            title: title.to_owned(),
            notes: Vec::new(),
            cursor: Some(self.cursor),
            viewport: &self.viewport,
        };
        sheet.draw(
            frame,
            inset(area),
            &self.runs,
            |page, mark, (run, remark)| {
                page.hanging(mark, describe(run, remark, sitting));
            },
        );
        Span::default()
    }
}

fn describe(run: &Run, remark: &str, sitting: &Sitting) -> [Span<'static>; 4] {
    let name = if sitting.has_many_repos() {
        format!("{} Run {}", run.repo(), run.id)
    } else {
        format!("Run {}", run.id)
    };
    [
        name.bold(),
        format!("  {}  ", run.started_at.strftime("%F %R UTC")).dim(),
        run.tally().into(),
        format!("  {remark}").yellow(),
    ]
}
