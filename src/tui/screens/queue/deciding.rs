//! The keys that make decisions. They only stage them, and nothing is applied before the preview.

use std::collections::BTreeMap;

use super::QueueScreen;
use crate::domain::action::{Action, ActionKind};
use crate::domain::item::{Choice, Item, Kind, Pane, Stance};
use crate::domain::snapshot::Snapshot;
use crate::text::{count, fit, quote};
use crate::tui::board::{
    Board, DecisionChanges, DecisionState, FrozenItem, RowItem, SubjectRow, decide_all,
};
use crate::tui::commands::KeyCommand;
use crate::tui::effects::SideEffect;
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

fn needs_its_own_row(item: &crate::domain::item::Item) -> bool {
    item.action.is_decided_alone()
        && item.details.step != Some(crate::domain::item::NextStep::ApproveAndMerge)
}

/// Returns the decisions that approve each item's recommendation.
fn approvals(items: &[ItemInRow]) -> DecisionChanges {
    let approve = |(row, entry): &ItemInRow| {
        let recommended = entry.item.on_approval();
        let action = match &entry.stance {
            Stance::Approved(chosen) => chosen.plus(recommended),
            _ => recommended.clone(),
        };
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

    /// Returns one item for each target row, so that no row is overridden twice.
    pub(super) fn override_targets<'a>(&self, board: &'a Board) -> Vec<ItemInRow<'a>> {
        if self.focus.is_some() {
            return self.targets(board);
        }
        let rows = self.target_rows(board).into_iter();
        rows.map(|row| (row, self.main_item(row))).collect()
    }

    /// Whether the approve key takes this item. It takes the item that the row shows first. Another
    /// item goes along only if it is safe in a batch, or is on an issue and posts nothing.
    fn approving_takes(&self, row: &SubjectRow, entry: &RowItem, is_alone: bool) -> bool {
        let item = &entry.item;
        let is_silent = item.batch
            || (row.pane == Pane::Issues
                && item.lead.is_none()
                && !item.action.posts()
                && !item.action.keeps_subject());
        let is_meant = self.focus.is_some()
            || item.id == self.main_item(row).item.id
            || (is_silent
                && entry.stance == Stance::Pending
                && !item.details.held_back
                && row.proposer().is_none());
        let is_taken = match &entry.stance {
            // What the operator adds, such as a label, is stored on the status item. Unless that
            // posts a text, the item's own step can still be approved.
            Stance::Approved(chosen) if item.kind == Kind::Status && !chosen.is_keep() => {
                chosen.posts()
            }
            _ => entry.is_approved(),
        };
        // A lead is only a guess, so it is answered on its own row, with both subjects in view.
        let is_for_bulk = item.lead.is_none() && !needs_its_own_row(item);
        is_meant && !item.on_approval().is_keep() && !is_taken && (is_for_bulk || is_alone)
    }

    pub(super) fn approve(&self, board: &Board) -> Reactions {
        let is_alone = self.target_rows(board).len() == 1 && !self.is_on_heading();
        let mut targets = self.targets(board);
        let has_approval = targets.iter().any(|(_, entry)| entry.is_approved());
        let has_lead = targets.iter().any(|(_, entry)| entry.item.lead.is_some());
        let has_merge = targets
            .iter()
            .any(|(_, entry)| needs_its_own_row(&entry.item) && !entry.is_approved());
        targets.retain(|(row, entry)| self.approving_takes(row, entry, is_alone));
        let unshown = targets
            .iter()
            .filter(|(_, it)| !self.was_shown(&it.item))
            .count();
        if unshown > 0 {
            return say(format!(
                "Look at {} first: a model's or an agent's step is approved once the detail has \
                 shown it.",
                count(unshown, "more row")
            ));
        }
        if has_merge && !is_alone {
            let notice = "A merge or a held run cannot be undone, so it is approved by itself, on \
                its own row.";
            let approved =
                (!targets.is_empty()).then(|| Reaction::DecideAndAdvance(approvals(&targets)));
            return approved
                .into_iter()
                .chain([Reaction::Say(notice.to_owned())])
                .collect();
        }
        match (targets.is_empty() && !has_approval, has_lead && !is_alone) {
            (false, _) => vec![Reaction::DecideAndAdvance(approvals(&targets))],
            (true, _)
                if self
                    .current_row(board)
                    .is_some_and(|it| it.proposer().is_some()) =>
            {
                say("This proposal cannot be approved yet; push its commit, then {refresh} syncs.")
            }
            (true, true) => say("A lead is answered by itself, on its own row."),
            (true, false)
                if self
                    .current_row(board)
                    .is_some_and(|it| it.thread().is_some()) =>
            {
                say("Nothing is pre-filled here; {resolve} resolves, {edit} replies, {skip} skips.")
            }
            (true, false) => say(
                "Nothing is pre-filled here; {edit} replies, {other_action} chooses an action, \
                 {skip} skips.",
            ),
        }
    }

    fn visible_pending<'a>(&self, board: &'a Board) -> Vec<ItemInRow<'a>> {
        let mut pending = Vec::new();
        for row in self.unfolded_rows(board) {
            for entry in &row.entries {
                if !entry.item.action.is_keep()
                    && (entry.item.batch || !entry.item.details.held_back)
                    && entry.stance == Stance::Pending
                    && (row.proposer().is_none() || row.staged().next().is_none())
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

    /// Lets approve-all take the labels that are pre-filled on the target rows. A second use takes
    /// that back.
    pub(super) fn allow_label(&self, board: &Board) -> Reactions {
        let rows = self.target_rows(board);
        let Some((row, labels)) = rows
            .iter()
            .find_map(|row| Some((row, row.guessed_labels()?)))
        else {
            return say("No label is pre-filled here.");
        };
        if rows
            .iter()
            .any(|it| it.guessed_labels().is_some_and(|own| own != labels))
        {
            return say(
                "These rows have different labels; allow one at a time, on its row or group.",
            );
        }
        let are_allowed = labels
            .iter()
            .any(|it| !row.snapshot.allowed_labels.contains(it));
        let (names, repo) = (labels.join(", "), row.snapshot.repo.to_string());
        let notice = if are_allowed {
            format!(
                "{{approve_all}} now takes {names} in {repo}; {{allow_label}} again takes that \
                 back."
            )
        } else {
            format!("{names} is no longer allowed in {repo}.")
        };
        vec![
            Reaction::Perform(SideEffect::AllowLabels {
                repo,
                labels,
                are_allowed,
            }),
            Reaction::Perform(SideEffect::Reload),
            Reaction::Say(notice),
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

    /// Skips the items that are still undecided, and keeps the approvals. If a row has nothing
    /// undecided, its approvals are taken back, but a skip over several rows never takes back an
    /// override.
    pub(super) fn skip(&self, board: &Board) -> Reactions {
        let mut targets = self.targets(board);
        if let [row] = self.target_rows(board)[..]
            && self.focus.is_none()
            && let lead = self.main_item(row)
            && lead.item.lead.is_some()
            && lead.is_to_be_decided()
            && row
                .entries
                .iter()
                .filter(|it| row.is_open_question(it))
                .count()
                > 1
        {
            let no = FrozenItem::new(row, &lead.item).decided(Choice::Skip);
            return vec![
                Reaction::DecideAndAdvance(vec![no]),
                Reaction::Say(format!(
                    "No, then. {} has more to decide; {{next_undecided}} comes back to it.",
                    row.subject().target.name()
                )),
            ];
        }
        let is_bulk = self.target_rows(board).len() > 1;
        targets.retain(|(row, entry)| {
            let is_own_choice = is_bulk && entry.state() == DecisionState::Overridden;
            let is_unseen_lead = entry.item.lead.is_some() && entry.item.details.held_back;
            self.focus.is_some()
                || !(is_unseen_lead || is_own_choice || (row.is_undecided && entry.is_approved()))
        });
        vec![
            Reaction::dismissing(self.target_rows(board)),
            Reaction::DecideAndAdvance(decide_all(&freeze(&targets), &Choice::Skip)),
        ]
    }

    pub(super) fn resolve_quietly(&self, board: &Board) -> Reactions {
        let mut targets = self.override_targets(board);
        targets.retain(|(row, _)| row.thread().is_some_and(|thread| !thread.resolved));
        if targets.is_empty() {
            return say("Only an open review thread can be resolved; {threads} lists them.");
        }
        let resolving =
            |(row, entry): &ItemInRow| (FrozenItem::new(row, &entry.item), entry.resolving());
        vec![Reaction::Add(targets.iter().map(resolving).collect())]
    }

    pub(super) fn pick_commit(&self, board: &Board) -> Reactions {
        let mut targets = self.override_targets(board);
        targets.retain(|(row, _)| row.thread().is_some_and(|thread| !thread.resolved));
        if targets.is_empty() {
            return say("Only an open review thread can be resolved; {threads} lists them.");
        }
        picker::ask(NextPicker::Commit, freeze(&targets))
    }

    pub(super) fn unstage(&self, board: &Board) -> Reactions {
        let Some(row) = self.current_row(board) else {
            return Vec::new();
        };
        let mut offers = Vec::new();
        for (entry, action) in row.staged() {
            for part in action.parts() {
                let changes = vec![row.reduced(entry, action.without(part))];
                offers.push(Offer::new(
                    part.summary_on(&row.subject().target),
                    Pick::Unstage(changes),
                ));
            }
        }
        if offers.is_empty() {
            return say("Nothing is chosen on this row.");
        }
        open(PickerDialog::new(
            format!("Take off {}", row.subject().target.name()),
            Vec::new(),
            offers,
        ))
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
            .map(|(row, entry)| (&entry.item, &*row.snapshot))
            .collect();
        let mut offers = offers::actions(&chosen);
        let mut items = freeze(&targets);
        items
            .iter_mut()
            .for_each(|it| it.is_meant_alone = self.focus.is_some());
        if command == KeyCommand::Labels {
            let labels = Pick::Ask(NextPicker::Labels);
            if offers.iter().all(|offer| offer.pick != labels) {
                return say("Labels need an issue or a pull request, and triage access.");
            }
            return picker::ask(NextPicker::Labels, items);
        }
        if command == KeyCommand::Close {
            offers.retain(|offer| offer.pick.closes());
            // Saved replies go last, so that the usual closes do not move with what suits the row.
            offers.sort_by_key(|offer| matches!(offer.pick, Pick::SavedReply(_)));
        }
        if offers.is_empty() {
            return say("Closing needs an open issue or pull request that you may close.");
        }
        let title = format!("An action for {}", names(&items));
        open(PickerDialog::new(title, items, offers))
    }

    pub(super) fn choose_reply(&self, board: &Board) -> Reactions {
        let targets = self.override_targets(board);
        if targets.is_empty()
            || targets
                .iter()
                .any(|(row, _)| !row.is_of_ticket() || row.ticket.is_none())
        {
            return say("Saved replies are for issues and pull requests.");
        }
        let chosen = Vec::from_iter(
            targets
                .iter()
                .map(|(row, entry)| (&entry.item, &*row.snapshot)),
        );
        let items = freeze(&targets);
        open(PickerDialog::new(
            format!("A reply for {}", names(&items)),
            items,
            offers::replies(&chosen),
        ))
    }

    pub(super) fn edit<'a>(&self, sitting: &'a Sitting) -> Reactions {
        let targets = self.override_targets(&sitting.board);
        let [(row, entry)] = targets[..] else {
            let can_comment =
                |(row, _): &ItemInRow| ActionKind::Comment.suits(&row.subject().target);
            if !targets.is_empty() && targets.iter().all(can_comment) {
                return compose(freeze(&targets), Action::comment(""), sitting);
            }
            return say(
                "Edit one row at a time, or choose one action for all with {other_action}.",
            );
        };
        let with_text = |entry: &'a RowItem, action: &Action| {
            Some((entry, texts::editable(action, &entry.item, &row.snapshot)?))
        };
        let staged = row
            .staged()
            .filter(|_| self.focus.is_none())
            .find_map(|(entry, action)| with_text(entry, action));
        let question = entry.item.lead.as_ref().and_then(|it| it.question.as_ref());
        let recommended = || {
            with_text(entry, question.unwrap_or(entry.chosen()))
                .filter(|_| !entry.chosen().is_keep() || row.thread().is_some())
        };
        match staged.or_else(recommended) {
            Some((entry, action)) => {
                let item = FrozenItem {
                    is_meant_alone: true,
                    ..FrozenItem::new(row, &entry.item)
                };
                compose(vec![item], action, sitting)
            }
            None if let Some(feedback) = row.feedback() => {
                let first_words = fit(
                    crate::prose::Prose::of(&feedback.body)
                        .severity_and_finding()
                        .1,
                    200,
                );
                compose(
                    freeze(&targets),
                    Action::comment(format!("{}\n\n", quote(&first_words))),
                    sitting,
                )
            }
            None if ActionKind::Comment.suits(&row.subject().target) => {
                compose(freeze(&targets), Action::comment(""), sitting)
            }
            None => say("This action posts no text."),
        }
    }

    /// Acts as [`Self::edit`] does, and if that opens the editor, hands its text to the user's own
    /// editor.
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
