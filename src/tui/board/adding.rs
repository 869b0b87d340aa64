//! Adds a chosen action to those that its row already has. Only the actions that it contradicts are
//! dropped, and the operator is told which.

use super::{Board, DecisionChanges, FrozenItem, RowItem, SubjectRow};
use crate::domain::action::Action;
use crate::domain::item::{Choice, Kind, SavedDecision, Stance};

impl SubjectRow {
    /// Returns the item on which to store a new action: one that already has an action of that
    /// kind, or else the status, or else the item that it was chosen on.
    fn holder(&self, chosen_on: &FrozenItem, action: &Action) -> Option<&RowItem> {
        let find = |test: &dyn Fn(&RowItem) -> bool| self.entries.iter().find(|entry| test(entry));
        let has_that_kind = |entry: &RowItem| {
            entry.counts()
                && entry
                    .chosen()
                    .parts()
                    .iter()
                    .any(|part| part.kind() == action.kind())
        };
        let own = find(&|entry| entry.item.id == chosen_on.id);
        if chosen_on.is_meant_alone || action.is_keep() || own.is_some_and(has_that_kind) {
            return own;
        }
        find(&has_that_kind)
            .or_else(|| find(&|entry| entry.item.kind == Kind::Status))
            .or(own)
    }

    /// Merges into the action any text that another console approved while the dialog was open. The
    /// operator has not seen that text, so their own is not meant to replace it.
    fn keeping_unseen_text(&self, chosen_on: &FrozenItem, action: &Action) -> Action {
        let mut joined = action.clone();
        let staged = self.staged().flat_map(|(_, action)| action.parts());
        for part in staged.filter(|it| it.kind() == action.kind() && !chosen_on.staged.contains(it))
        {
            if let Some((own, theirs)) = joined.own_words_mut().zip(part.clone().own_words_mut()) {
                *own = crate::text::merged_edits("", own, theirs);
            }
        }
        joined
    }

    /// Returns the decision that replaces the item's approved action with `left`. If nothing is
    /// left, the item's recommendation is declined.
    pub fn reduced(&self, entry: &RowItem, left: Action) -> (String, Option<SavedDecision>) {
        let item = FrozenItem::new(self, &entry.item);
        match left {
            Action::Keep if entry.item.on_approval().is_keep() => (item.id, None),
            Action::Keep => item.decided(Choice::Skip),
            action => item.decided(Choice::Approve { action }),
        }
    }
}

impl Board {
    /// Returns the changes that add the action, and the summaries of the actions that it replaces.
    pub fn adding(
        &self,
        chosen_on: &FrozenItem,
        action: &Action,
    ) -> (DecisionChanges, Vec<String>) {
        let row = self.row_of(&chosen_on.id);
        let Some((row, holder)) = row.and_then(|row| Some((row, row.holder(chosen_on, action)?)))
        else {
            return (
                vec![chosen_on.decided(Choice::Approve {
                    action: action.clone(),
                })],
                Vec::new(),
            );
        };
        let action = &row.keeping_unseen_text(chosen_on, action);
        let mut changes = DecisionChanges::new();
        let mut replaced = Vec::new();
        let mut whole = action.clone();
        for (entry, staged) in row.staged() {
            let is_holder = entry.item.id == holder.item.id;
            let left = match action {
                Action::Keep if is_holder || !chosen_on.is_meant_alone => Action::Keep,
                _ if is_holder && !(staged.adds_up() && action.adds_up()) => Action::Keep,
                _ => staged.beside(action),
            };
            let is_reworded = |part: &&Action| {
                // A text that another console wrote meanwhile has been joined to this one.
                let is_joined = !chosen_on.staged.contains(part);
                (chosen_on.is_meant_alone || is_joined)
                    && action.parts().iter().any(|it| it.kind() == part.kind())
            };
            let gone = staged
                .parts()
                .iter()
                .filter(|part| !left.includes(part) && !action.includes(part));
            replaced.extend(gone.filter(|part| !is_reworded(part)).map(Action::summary));
            if is_holder {
                // Editing a generated text gives another kind of action, which replaces the first
                // rather than joining it.
                let is_other_form = chosen_on.is_meant_alone
                    && staged.parts().len() == 1
                    && staged.posts()
                    && action.posts();
                whole = if is_other_form {
                    action.clone()
                } else {
                    staged.plus(action)
                };
            } else if left != *staged {
                changes.push(row.reduced(entry, left));
            }
        }
        if action.is_keep() && !chosen_on.is_meant_alone {
            let others = row.entries.iter().filter(|it| {
                it.item.id != holder.item.id && it.stance == Stance::Pending && it.counts()
            });
            changes.extend(others.map(|it| FrozenItem::new(row, &it.item).decided(Choice::Skip)));
        }
        // The decision applies to the subject as it was when the dialog opened.
        let held = FrozenItem {
            basis: chosen_on.basis.clone(),
            ..FrozenItem::new(row, &holder.item)
        };
        changes.push(held.decided(Choice::Approve { action: whole }));
        (changes, replaced)
    }
}
