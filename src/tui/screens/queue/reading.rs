//! Chooses the rows that the model is to read, and writes its summary and drafts in the detail.

use ratatui::style::{Style, Stylize};
use strum::IntoEnumIterator;

use super::QueueScreen;
use crate::domain::action::Action;
use crate::domain::item::Order;
use crate::domain::item::{Item, Kind, Pane, Stance};
use crate::domain::reading::{Conclusion, ReadingOrigin};
use crate::engine::ReadingJob;
use crate::report::preview::posted_texts;
use crate::text::without_comments;
use crate::tui::board::{Board, RowItem, SubjectRow};
use crate::tui::effects::Inquiry;
use crate::tui::screen::{Reactions, say, wait};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::TextPage;

fn job(row: &SubjectRow, again: bool) -> Option<ReadingJob> {
    let mut items = row.entries.iter().map(|it| &it.item);
    let item = items.find(|it| ReadingJob::is_due(it, &row.snapshot, again))?;
    Some(ReadingJob {
        item: item.clone(),
        snapshot: row.snapshot.clone(),
    })
}

/// Returns the key under which a step is recorded as shown. It changes with the step and its text,
/// so that a new draft has to be shown again.
fn step_key(item: &Item) -> String {
    format!(
        "{} {:?} {:?}",
        item.id, item.recommended, item.recommended_text
    )
}

impl QueueScreen {
    /// Returns jobs for the undecided rows that the model has not read, beginning with this pane's.
    pub fn unread_in_sitting(&self, board: &Board) -> Vec<ReadingJob> {
        let panes = [self.pane]
            .into_iter()
            .chain(Pane::iter().filter(|it| *it != self.pane));
        let rows = panes.flat_map(|pane| self.listed_in(pane, board));
        rows.filter(|it| it.is_undecided)
            .filter_map(|row| job(row, false))
            .collect()
    }

    pub(super) fn consult(&self, sitting: &Sitting) -> Reactions {
        let board = &sitting.board;
        if let [(row, entry)] = self.override_targets(board)[..] {
            let is_planning = row.entries.iter().any(|it| it.item.kind == Kind::Planning);
            if is_planning || matches!(entry.chosen(), Action::Absorb { .. }) {
                let Some(destination) = &sitting.model else {
                    return say(
                        "No model is set; judge.agent or judge.url in your config.toml sets one.",
                    );
                };
                let inquiry = Inquiry::Consult {
                    subject: row.subject().clone(),
                    action: entry.chosen().clone(),
                    is_planning,
                };
                return wait(
                    format!("Asking the model; its text goes to {destination}"),
                    inquiry,
                );
            }
        }
        let mut rows = self.target_rows(board);
        let mut current = None;
        let is_chosen = rows.len() > 1 || !self.list().selected.is_empty();
        if !is_chosen && self.valid_filter().is_some_and(|it| !it.is_empty()) {
            current = rows.first().and_then(|row| job(row, true));
            rows = self.listed_in(self.pane, board).collect();
        }
        let jobs = Vec::from_iter(rows.iter().filter_map(|row| job(row, true)));
        if !jobs.is_empty() {
            wait(
                "Looking for a model",
                Inquiry::OfferReading {
                    jobs,
                    current,
                    answer: None,
                },
            )
        } else if rows
            .iter()
            .flat_map(|it| &it.entries)
            .any(|it| it.item.can_be_read())
        {
            say("That has been read, and has not changed since.")
        } else {
            say("Nothing here can be read; choose open issues, pull requests or threads.")
        }
    }

    pub(super) fn was_shown(&self, item: &Item) -> bool {
        !item.must_be_shown() || self.detail.shown_steps.borrow().contains(&step_key(item))
    }

    /// Writes the text that approving would post, if a model or an agent proposed it, and then the
    /// alternative steps.
    pub(super) fn write_draft(
        &self,
        page: &mut TextPage,
        row: &SubjectRow,
        entry: &RowItem,
        sitting: &Sitting,
    ) {
        let item = &entry.item;
        if item.must_be_shown() && entry.stance != Stance::Done {
            self.detail.shown_steps.borrow_mut().insert(step_key(item));
            let order = Order {
                action: entry.chosen().clone(),
                ..item.order()
            };
            page.within("    │ ", |page| {
                for (place, text) in crate::plan::draft(&order, &row.snapshot)
                    .iter()
                    .flat_map(posted_texts)
                {
                    let place = place.map(|it| format!("{it}: ")).unwrap_or_default();
                    page.styled(
                        &format!("{place}{}", without_comments(&text).trim()),
                        Style::new().cyan(),
                    );
                }
                if let Action::Retitle { title } = entry.chosen() {
                    page.styled(title, Style::new().cyan());
                }
            });
        }
        for (by, action) in item
            .alternatives
            .iter()
            .filter(|_| entry.stance == Stance::Pending)
        {
            let words = action
                .own_words()
                .map(|it| format!(" \"{it}\""))
                .unwrap_or_default();
            let lead = sitting
                .keymap
                .fill_in_keys(&format!("    {{other_action}} {by}: "));
            let text = format!("{}{words}", action.summary());
            page.hanging(lead.dim(), [crate::text::fit(&text, page.room()).into()]);
        }
    }
}

pub(super) fn write_summary(page: &mut TextPage, row: &SubjectRow) {
    let Some(reading) = row.snapshot.reading(&row.subject().target) else {
        return;
    };
    let lead = match reading.origin {
        ReadingOrigin::Recorded => "Recorded answer: ",
        ReadingOrigin::Whole | ReadingOrigin::MaintainersOnly => "Model: ",
    };
    match &reading.conclusion {
        Conclusion::Dropped(why) => {
            page.styled(&format!("{lead}dropped, as {why}."), Style::new().dim())
        }
        _ => page.hanging("".into(), [lead.magenta(), reading.summary.clone().into()]),
    }
}
