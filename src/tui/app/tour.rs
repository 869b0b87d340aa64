//! The demo's tips, which lead from the first approval to the checklist and its undo.

use super::App;
use crate::tui::board::DecisionState;
use crate::tui::screens::checklist::ChecklistScreen;
use crate::tui::screens::preview::PreviewScreen;

#[derive(Default)]
pub struct Tour {
    pub finished_runs: usize,
}

impl App {
    /// The tip for where the operator is now, with its keys as `{name}`.
    pub(super) fn tip(&self) -> Option<&'static str> {
        let runs = self.tour.as_ref()?.finished_runs;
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
            _ if !self.stack.is_empty() || !self.sitting.is_loaded() => return None,
            0 if approved == 0 => "Each row has a next step. Press {approve} to approve this one.",
            0 if approved < 3 => "Nothing is written yet. {approve_all} approves all that is safe.",
            0 => "{plan} previews the exact writes.",
            1 => "{undo_last_run} undoes that run.",
            2 => "To review a pull request, press {pulls} for Pulls, then {enter}.",
            _ => return None,
        })
    }
}
