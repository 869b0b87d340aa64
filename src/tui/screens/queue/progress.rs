//! How far the sitting has come: what is new, what is left, what is folded away, and when more
//! comes.

use ratatui::style::Stylize;
use ratatui::text::Line;

use super::QueueScreen;
use crate::domain::item::Pane;
use crate::domain::status::IssueState;
use crate::text::count;
use crate::tui::board::{Need, SubjectRow};
use crate::tui::sitting::Sitting;

const BAR_CELLS: usize = 10;

impl QueueScreen {
    /// Returns a line such as `Since Dec 19: 2 addressed to you, 3 new`. Its numbers match the
    /// sizes of the groups listed below it.
    pub(super) fn news(&self, sitting: &Sitting) -> String {
        let board = &sitting.board;
        let Some(since) = board.snapshots().map(|it| it.sitting.news_since()).min() else {
            return String::new();
        };
        let list = self.list();
        let of = |need: Need| list.listed_by_need[need as usize];
        let has_chatter_left = of(Need::Chatter) > 0
            && self
                .listed_in(self.pane, board)
                .any(|it| it.need == Need::Chatter && it.is_undecided);
        let counts = match self.pane {
            Pane::Issues | Pane::Pulls => vec![
                (of(Need::Addressed), "addressed to you"),
                (of(Need::Unanswered), "new"),
                (of(Need::Busy), "busy"),
                (of(Need::News), "with other news"),
                (
                    of(Need::Chatter),
                    if has_chatter_left {
                        "with chatter ({dismiss_chatter} dismisses)"
                    } else {
                        "with chatter"
                    },
                ),
            ],
            Pane::Threads | Pane::Tidy => {
                let rows = list.shown.iter().chain(list.folded_rows.values().flatten());
                vec![(rows.filter(|id| board[**id].is_new).count(), "with news")]
            }
        };
        let told = counts
            .iter()
            .filter(|it| it.0 > 0)
            .map(|(rows, words)| format!("{rows} {words}"));
        match Vec::from_iter(told).join(", ").as_str() {
            "" => format!("Nothing new since {}", since.strftime("%b %-d")),
            all => sitting
                .keymap
                .fill_in_keys(&format!("Since {}: {all}", since.strftime("%b %-d"))),
        }
    }

    pub(super) fn progress_bar(&self) -> Line<'static> {
        let progress = self.list().progress;
        let all = progress.decided + progress.left;
        if all == 0 {
            return Line::default();
        }
        let full = BAR_CELLS * progress.decided / all;
        Line::from_iter([
            "█".repeat(full).green(),
            "░".repeat(BAR_CELLS - full).dim(),
            format!(" {} of {all}", progress.decided).dim(),
        ])
    }

    pub(super) fn folded_note(&self, sitting: &Sitting) -> String {
        let list = self.list();
        let of = |need: Need| list.folded_by_need[need as usize];
        let mut parts = Vec::new();
        let mut rest = list.folded;
        if self.pane != Pane::Tidy {
            for (rows, words) in [
                (Need::ON_OTHERS.map(of).iter().sum(), "waiting on others"),
                (of(Need::HeldBack), "for later sittings"),
            ] {
                parts.extend((rows > 0).then(|| format!("{rows} {words}")));
                rest -= rows;
            }
        }
        if rest > 0 {
            let noun = if list.shown.is_empty() {
                "row"
            } else {
                "more row"
            };
            parts.push(if parts.is_empty() {
                count(rest, noun) + " with nothing to do"
            } else {
                format!("{rest} more")
            });
        }
        let mut note = parts.join(", ");
        if !note.is_empty() {
            note += &sitting.keymap.fill_in_keys("; {show_all} shows them");
        }
        if of(Need::Closed) > 0 && !self.filter_text.trim().is_empty() {
            note += &format!(
                "{}{} closed, with is:closed",
                if note.is_empty() { "" } else { ". " },
                of(Need::Closed)
            );
        }
        note
    }

    /// Returns the text with which an empty pane says when rows will come back.
    pub(super) fn what_comes_back(&self, sitting: &Sitting) -> String {
        if self.pane == Pane::Pulls && self.filter_text.is_empty() && self.list().total > 0 {
            return "A pull request comes back when the move is yours, or a reminder is due."
                .to_owned();
        }
        if self.pane != Pane::Issues || !self.filter_text.is_empty() || !sitting.is_loaded() {
            return String::new();
        }
        let mut sentences = Vec::new();
        let rows = sitting.board.repos.iter().flat_map(|repo| &repo.rows);
        if let Some(days) = rows.filter_map(days_until_due).min() {
            sentences.push(format!(
                "The next nudge or close is due in {}.",
                count(days as usize, "day")
            ));
        }
        let held_back = self.list().folded_by_need[Need::HeldBack as usize];
        if held_back > 0 {
            sentences.push("The next sitting brings more of the backlog.".to_owned());
        }
        sentences.push("Whatever gets a reply comes back at once.".to_owned());
        sentences.join(" ")
    }
}

fn days_until_due(row: &SubjectRow) -> Option<i64> {
    let status = row.entries[0]
        .item
        .issue_status()
        .filter(|it| it.never_stale.is_none())?;
    let settings = || {
        Some(
            row.snapshot
                .settings
                .stale_terms(row.ticket.as_ref()?)
                .issues,
        )
    };
    let (since, limit) = match status.state {
        IssueState::Warned => (status.warning.as_ref()?.at, settings()?.close_days),
        IssueState::Waiting => (
            status.active_at.max(status.question.as_ref()?.at),
            settings()?.nudge_days,
        ),
        _ => return None,
    };
    Some(i64::from(limit) - row.snapshot.days_since(since)).filter(|days| *days > 0)
}
