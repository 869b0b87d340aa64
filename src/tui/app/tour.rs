//! The demo's tips, which lead through a run, its undo, a review, a reading and a second week.

use super::App;
use crate::tui::board::DecisionState;
use crate::tui::commands::KeyCommand;
use crate::tui::screens::checklist::ChecklistScreen;
use crate::tui::screens::preview::PreviewScreen;
use crate::tui::screens::review::ReviewScreen;

/// The tips that follow the undo, each with the command that moves on to the next tip.
const LESSONS: [(&str, KeyCommand); 7] = [
    (
        "To review, press {pulls} for Pulls, {down} to #155, then {enter}.",
        KeyCommand::Enter,
    ),
    (
        "{add_finding} comments on a line, {post_review} previews, {back} goes back.",
        KeyCommand::Back,
    ),
    (
        "Press {issues} for Issues. On a row marked model, {why} shows its grounds.",
        KeyCommand::Why,
    ),
    (
        "Press {threads} for an agent's proposal. {approve} approves it.",
        KeyCommand::Approve,
    ),
    (
        "Now let a week go by: press {issues}, then {refresh} to sync.",
        KeyCommand::Refresh,
    ),
    (
        "New comments are listed as unseen. {next_undecided} goes to the next row.",
        KeyCommand::NextUndecided,
    ),
    ("That is all. {help} lists every key.", KeyCommand::Help),
];

pub struct Tour {
    pub finished_runs: usize,
    lesson: usize,
    /// Adds another week's activity to the demo's GitHub.
    pass_a_week: Box<dyn Fn()>,
}

impl Tour {
    pub fn new(pass_a_week: impl Fn() + 'static) -> Self {
        Self {
            finished_runs: 0,
            lesson: 0,
            pass_a_week: Box::new(pass_a_week),
        }
    }

    fn lesson(&self) -> Option<&'static (&'static str, KeyCommand)> {
        LESSONS.get(self.lesson).filter(|_| self.finished_runs >= 2)
    }

    pub(super) fn note(&mut self, command: KeyCommand) {
        if self.lesson().is_some_and(|(_, ending)| *ending == command) {
            self.lesson += 1;
            if command == KeyCommand::Refresh {
                (self.pass_a_week)();
            }
        }
    }
}

impl App {
    /// Returns the tip that fits what the operator is doing. In it, `{name}` stands for a command's
    /// key.
    pub(super) fn tip(&self) -> Option<&'static str> {
        let tour = self.tour.as_ref()?;
        let runs = tour.finished_runs;
        let board = &self.sitting.board;
        let approved =
            board.count(DecisionState::Approved) + board.count(DecisionState::Overridden);
        let is_previewing = self.top().is::<PreviewScreen>();
        let is_checking = self.top().is::<ChecklistScreen>() && !self.is_running();
        Some(match runs {
            0 if is_previewing => "These are the exact writes. {apply} applies them.",
            1 if is_previewing => "An undo is previewed like any run. {apply} goes ahead.",
            1 if is_checking => "Each write was read back. {undo_run} undoes the whole run.",
            2 if is_checking => "That was read back too. {back} returns to the queue.",
            2.. if self.top().is::<ReviewScreen>() => {
                tour.lesson().filter(|it| it.1 == KeyCommand::Back)?.0
            }
            _ if !self.stack.is_empty() || !self.sitting.is_loaded() => return None,
            0 if approved == 0 => "Each row has a next step. Press {approve} to approve this one.",
            0 if approved < 3 => "Nothing is written yet. {approve_all} approves all that is safe.",
            0 => "{plan} previews the exact writes.",
            1 => "{undo_last_run} undoes that run.",
            _ => tour.lesson()?.0,
        })
    }
}
