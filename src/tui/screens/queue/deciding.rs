//! Keys that decide. They only stage decisions.

use std::collections::BTreeMap;

use super::QueueScreen;
use crate::model::{Choice, Item, Snapshot, Stance};
use crate::text::count;
use crate::tui::board::{Board, DecisionChanges, FrozenItem, RowItem, SubjectRow, decide_all};
use crate::tui::commands::KeyCommand;
use crate::tui::offers::{self, NextPicker, Offer, Pick, lists, texts};
use crate::tui::screen::{Reaction, Reactions, open, say};
use crate::tui::screens::compose::{compose, names};
use crate::tui::screens::editor::EditorDialog;
use crate::tui::screens::picker::{self, PickerDialog};
use crate::tui::sitting::Sitting;

pub type ItemInRow<'a> = (&'a SubjectRow, &'a RowItem);

fn freeze(items: &[ItemInRow]) -> Vec<FrozenItem> {
    items
        .iter()
        .map(|(row, entry)| FrozenItem::new(row, &entry.item))
        .collect()
}

/// Approves what is recommended for each.
fn approvals(items: &[ItemInRow]) -> DecisionChanges {
    let approve = |(row, entry): &ItemInRow| {
        let action = entry.item.action.clone();
        FrozenItem::new(row, &entry.item).decided(Choice::Approve { action })
    };
    items.iter().map(approve).collect()
}

impl QueueScreen {
    /// The items of the target rows that the filter lets through, or the focused one.
    fn targets<'a>(&self, board: &'a Board) -> Vec<ItemInRow<'a>> {
        let mut targets = Vec::new();
        for row in self.target_rows(board) {
            for (at, entry) in row.entries.iter().enumerate() {
                let is_meant = match self.focus {
                    Some(focus) => focus == at,
                    None => self.filter.admits(row, entry),
                };
                if is_meant {
                    targets.push((row, entry));
                }
            }
        }
        targets
    }

    /// One item for each target row, so that a row gets an override once.
    pub(super) fn override_targets<'a>(&self, board: &'a Board) -> Vec<ItemInRow<'a>> {
        if self.focus.is_some() {
            return self.targets(board);
        }
        let rows = self.target_rows(board).into_iter();
        rows.map(|row| (row, self.lead(row))).collect()
    }

    /// Of a row, `a` takes what the list shows, and what approve-all would. Anything else needs the focus.
    fn approving_takes(&self, row: &SubjectRow, entry: &RowItem) -> bool {
        let is_meant = self.focus.is_some()
            || entry.item.id == self.lead(row).item.id
            || (entry.item.batch && entry.stance == Stance::Pending);
        is_meant && !entry.item.action.is_keep() && !entry.is_approved()
    }

    pub(super) fn approve(&self, board: &Board) -> Reactions {
        let mut targets = self.targets(board);
        let has_approval = targets.iter().any(|(_, entry)| entry.is_approved());
        targets.retain(|(row, entry)| self.approving_takes(row, entry));
        if targets.is_empty() && !has_approval {
            return say(
                "Nothing is pre-filled here; {other_action} chooses an action, {skip} skips.",
            );
        }
        vec![Reaction::DecideAndAdvance(approvals(&targets))]
    }

    fn visible_pending<'a>(&self, board: &'a Board) -> Vec<ItemInRow<'a>> {
        let mut pending = Vec::new();
        for row in self.shown_rows(board) {
            for entry in &row.entries {
                if !entry.item.action.is_keep()
                    && entry.stance == Stance::Pending
                    && self.filter.admits(row, entry)
                {
                    pending.push((row, entry));
                }
            }
        }
        pending
    }

    pub(super) fn approve_all(&self, board: &Board) -> Reactions {
        let pending = self.visible_pending(board).into_iter();
        let (batch, others): (Vec<_>, Vec<_>) = pending.partition(|(_, entry)| entry.item.batch);
        let rest = match others.len() {
            0 => String::new(),
            left => format!("; {left} left for you to approve one by one"),
        };
        vec![
            Reaction::Say(format!("Approved {}{rest}.", count(batch.len(), "item"))),
            Reaction::Decide(approvals(&batch)),
        ]
    }

    pub(super) fn approve_by(&self, board: &Board) -> Reactions {
        let mut by_confidence = BTreeMap::<String, Vec<ItemInRow>>::new();
        let mut by_rule = BTreeMap::<String, Vec<ItemInRow>>::new();
        for (row, entry) in self.visible_pending(board) {
            let item = &entry.item;
            if item.batch {
                let confidence = format!("{} confidence", item.confidence);
                by_confidence
                    .entry(confidence)
                    .or_default()
                    .push((row, entry));
                let rule = format!("{}: {}", item.kind, item.summary());
                by_rule.entry(rule).or_default().push((row, entry));
            }
        }
        let mut offers = Vec::new();
        for (name, items) in by_confidence.into_iter().chain(by_rule) {
            let pick = Pick::Batch(approvals(&items).into());
            offers.push(Offer::new(format!("{name} ({})", items.len()), pick));
        }
        if offers.is_empty() {
            return say("No visible item is both pending and safe in a batch.");
        }
        open(PickerDialog::new(
            "Approve the visible items of",
            Vec::new(),
            offers,
        ))
    }

    pub(super) fn skip(&self, board: &Board) -> Reactions {
        let items = freeze(&self.targets(board));
        vec![Reaction::DecideAndAdvance(decide_all(
            &items,
            &Choice::Skip,
        ))]
    }

    pub(super) fn snooze(&self, board: &Board) -> Reactions {
        let items = freeze(&self.targets(board));
        let Some(first) = items.first() else {
            return Vec::new();
        };
        let offers = lists::snoozes(first.snapshot.now);
        open(
            PickerDialog::new("Snooze (or type a date)", items, offers)
                .or_typed(lists::snooze_until),
        )
    }

    /// Offers every action, or only those that `Close` or `Labels` stands for.
    pub(super) fn choose_override(&self, command: KeyCommand, board: &Board) -> Reactions {
        let targets = self.override_targets(board);
        let chosen: Vec<(&Item, &Snapshot)> = targets
            .iter()
            .map(|(row, entry)| (&*entry.item, &*row.snapshot))
            .collect();
        let mut offers = offers::actions(&chosen);
        let items = freeze(&targets);
        if command == KeyCommand::Labels {
            let labels = Pick::Ask(NextPicker::Labels);
            if offers.iter().all(|offer| offer.pick != labels) {
                return say("Only issues and pull requests have labels.");
            }
            return picker::ask(NextPicker::Labels, items);
        }
        if command == KeyCommand::Close {
            offers.retain(|offer| offer.pick.closes());
        }
        if offers.is_empty() {
            return say("Only issues and pull requests can be closed.");
        }
        let title = format!("Override {}", names(&items));
        open(PickerDialog::new(title, items, offers))
    }

    pub(super) fn edit(&self, sitting: &Sitting) -> Reactions {
        let [(row, entry)] = self.override_targets(&sitting.board)[..] else {
            return say(
                "Edit one row at a time, or choose one action for all with {other_action}.",
            );
        };
        match texts::editable(entry.chosen(), &entry.item, &row.snapshot) {
            Some(action) => compose(freeze(&[(row, entry)]), action, sitting),
            None => say("This action posts no text."),
        }
    }

    /// As [`Self::edit`], and if that opens the editor, its text goes on to the user's own.
    pub(super) fn edit_outside(&self, sitting: &Sitting) -> Reactions {
        let mut reactions = self.edit(sitting);
        if let Some(Reaction::Open(screen)) = reactions.last()
            && let Some(editor) = screen.downcast::<EditorDialog>()
        {
            reactions.push(editor.edit_outside());
        }
        reactions
    }
}
