//! The exact writes of a run that has not begun. Its `apply` is the only command that writes.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Span;

use super::checklist::{ChecklistScreen, task_name, tasks};
use crate::domain::item::{Item, Order, Scope};
use crate::domain::markers;
use crate::domain::run::{Run, Task};
use crate::engine::Request;
use crate::report::preview::{Payload, headline, payload, posted_texts, steps_and_undo};
use crate::text::{count, fit, one_line, pad, width, without_comments};
use crate::tui::board::Board;
use crate::tui::commands::{KeyCommand, KeyContext};
use crate::tui::effects::SideEffect;
use crate::tui::screen::{
    KeyMode, Reaction, Reactions, Screen, default_reactions, perform, prepare, say,
};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::{Sheet, TextPage, Viewport, diff, inset};

pub struct PreviewScreen {
    /// Whether it applies decisions, rather than undoing or resuming a run.
    is_plan: bool,
    /// One run for each repository.
    runs: Vec<Run>,
    /// Approvals that lapsed before this preview, and repositories that could not be read.
    left_out: Vec<String>,
    cursor: usize,
    shows_texts: bool,
    viewport: Viewport,
}

/// Asks for the preview of all that is approved.
pub fn of_approved(board: &Board) -> Reactions {
    let orders: Vec<Order> = board.approved().iter().map(Item::order).collect();
    if orders.is_empty() {
        return say(
            "Nothing is approved; {approve} approves a row, {approve_all} all that are safe in a \
             batch.",
        );
    }
    let request = Request::Apply {
        orders,
        scanned_at: board.snapshots().map(|snapshot| snapshot.now).max(),
        scopes: Scope::all(),
    };
    prepare(None, request, board.outdated())
}

fn save_plan(board: &Board) -> Reactions {
    let snapshots: Vec<_> = board.snapshots().collect();
    let approved = board.approved();
    let scopes = Scope::all();
    let plan = crate::plan::document::write(&approved, &snapshots, &scopes);
    perform(SideEffect::Export {
        stem: "plan".to_owned(),
        extension: "json",
        text: crate::report::json(&plan),
    })
}

impl PreviewScreen {
    pub fn new(request: &Request, runs: Vec<Run>, left_out: Vec<String>) -> Self {
        Self {
            is_plan: matches!(request, Request::Apply { .. }),
            runs,
            left_out,
            cursor: 0,
            shows_texts: false,
            viewport: Viewport::default(),
        }
    }

    fn apply(&self) -> Reactions {
        let is_idle = |run: &Run| run.id == 0 && run.tasks.iter().all(Task::is_settled);
        if self.runs.iter().all(is_idle) {
            return say("Nothing here can be applied.");
        }
        vec![
            Reaction::CloseAll,
            Reaction::open(ChecklistScreen::live(self.runs.clone())),
            Reaction::Perform(SideEffect::Execute),
        ]
    }

    fn drop_item(&self, board: &Board) -> Reactions {
        let forgotten = match tasks(&self.runs).nth(self.cursor) {
            Some(task) => board.dropping(&task.order.id),
            None => Vec::new(),
        };
        vec![
            Reaction::Close,
            Reaction::Decide(forgotten),
            Reaction::PreviewPlan,
        ]
    }

    fn write_task(&self, page: &mut TextPage, name: Span<'static>, task: &Task) {
        if task.is_settled() {
            let why = match task.problem() {
                Some(problem) => format!("left out: {problem}"),
                None => "already verified".to_owned(),
            };
            return page.hanging(name, ["! ".yellow().bold(), why.yellow()]);
        }
        let indent = Span::from(" ".repeat(name.width()));
        let (steps, undo) = steps_and_undo(task);
        let room = page.room().saturating_sub(name.width());
        page.hanging(name, [fit(&task.order.subject.title, room).bold()]);
        page.hanging(indent.clone(), [steps.into()]);
        // A text that a model or an agent proposed is always shown in full.
        let is_whole = self.shows_texts
            || task
                .order
                .offered
                .as_ref()
                .is_some_and(|it| !it.source.is_rules());
        let summarised = task.writes().filter(|_| !is_whole);
        for (place, text) in summarised.flat_map(posted_texts) {
            let place = place.map_or(String::new(), |it| format!("{}: ", one_line(&it)));
            let opening = fit(
                &without_comments(&text),
                room.saturating_sub(2 + width(&place)),
            );
            if !opening.is_empty() {
                page.hanging(
                    indent.clone(),
                    [place.into(), format!("\"{opening}\"").cyan()],
                );
            }
        }
        if let Some(undo) = undo {
            page.hanging(indent, [format!("undo: {undo}").dim()]);
        }
        if !is_whole {
            return;
        }
        for text in task.writes().filter_map(payload) {
            // Markdown is not rendered here, so that the operator sees exactly what will be sent,
            // apart from the hidden markers.
            page.within("    │ ", |page| match &text {
                Payload::Markdown(text) => page.text(&markers::without_own(text)),
                Payload::Diff(text) => diff::write_quoted(page, text),
            });
        }
    }
}

fn status_line(all: &[&Task], sitting: &Sitting) -> Span<'static> {
    let warning = sitting
        .keymap
        .fill_in_keys("Nothing is written until you press {apply}.");
    let refused = all
        .iter()
        .filter(|task| task.is_settled() && task.problem().is_some())
        .count();
    if all.is_empty() {
        "There is nothing left to do.".into()
    } else if refused == 0 {
        format!("Checked just now. {warning}").into()
    } else {
        format!(
            "{} marked ! will be left out. {warning}",
            count(refused, "item")
        )
        .yellow()
    }
}

impl Screen for PreviewScreen {
    fn keys(&self) -> KeyMode {
        KeyMode::Commands(KeyContext::Preview)
    }

    fn on_command(&mut self, command: KeyCommand, sitting: &Sitting) -> Reactions {
        match command {
            KeyCommand::Move(motion) if self.shows_texts => self.viewport.scroll(motion),
            KeyCommand::Move(motion) => {
                self.cursor = self
                    .viewport
                    .moved(self.cursor, tasks(&self.runs).count(), motion)
            }
            KeyCommand::Expand => {
                self.shows_texts = !self.shows_texts;
                self.viewport.rewind();
            }
            KeyCommand::Apply => return self.apply(),
            KeyCommand::Drop if self.shows_texts => {
                return say("Leave the full text with {full_text}, then choose the item to drop.");
            }
            KeyCommand::Drop | KeyCommand::Save if !self.is_plan => {
                return say(
                    "That is for a plan of your decisions; to undo one item, open its run's \
                     checklist.",
                );
            }
            KeyCommand::Drop => return self.drop_item(&sitting.board),
            KeyCommand::Save => return save_plan(&sitting.board),
            _ => return default_reactions(command),
        }
        Vec::new()
    }

    fn draw(&self, frame: &mut Frame, area: Rect, sitting: &Sitting) -> Span<'static> {
        let area = inset(area);
        let notes = self.runs.iter().flat_map(Run::preview_notes);
        let sheet = Sheet {
            title: headline(&self.runs, &sitting.name()),
            notes: notes.chain(self.left_out.clone()).collect(),
            cursor: if self.shows_texts {
                None
            } else {
                Some(self.cursor)
            },
            viewport: &self.viewport,
        };
        let all: Vec<&Task> = tasks(&self.runs).collect();
        let longest = all
            .iter()
            .map(|task| width(&task_name(task, sitting)))
            .max();
        let column = longest.unwrap_or(0).min(usize::from(area.width) / 3);
        sheet.draw(frame, area, &all, |page, mark, task| {
            let name = pad(&task_name(task, sitting), column);
            self.write_task(page, format!("{}{name}  ", mark.content).bold(), task);
        });
        status_line(&all, sitting)
    }
}
