//! Does what a screen says should happen.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::App;
use crate::domain::action::Action;
use crate::text::count;
use crate::tui::board::{DecisionChanges, FrozenItem};
use crate::tui::effects::SideEffect;
use crate::tui::screen::{KeyMode, Reaction, Reactions, TextDraft};
use crate::tui::screens::dialogs::WaitingDialog;
use crate::tui::screens::help::HelpDialog;
use crate::tui::screens::preview;
use crate::tui::screens::queue::Sighted;
use crate::tui::screens::review::ReviewScreen;

pub fn keep_draft(drafts: &mut HashMap<String, String>, draft: TextDraft) {
    match draft.text {
        Some(text) => drafts.insert(draft.key, text),
        None => drafts.remove(&draft.key),
    };
}

impl App {
    pub(super) fn react(&mut self, reactions: Reactions) {
        for reaction in reactions {
            self.react_to(reaction);
        }
    }

    fn react_to(&mut self, reaction: Reaction) {
        match reaction {
            Reaction::Say(notice) => self.say(&notice),
            Reaction::Open(screen) => self.stack.push(screen),
            Reaction::Close => {
                let closed = self.stack.pop();
                // The screen below is not woken when an editor closes, because it must first get
                // the editor's text.
                if closed
                    .is_some_and(|it| it.is::<preview::PreviewScreen>() || it.is::<HelpDialog>())
                {
                    self.wake_top();
                }
            }
            Reaction::CloseAll => self.stack.clear(),
            Reaction::Help => {
                if let KeyMode::Commands(context) = self.top().keys() {
                    self.stack.push(Box::new(HelpDialog::new(context)));
                }
            }
            Reaction::Quit => self.is_quitting = true,
            Reaction::Perform(effect) => self.effects.push(effect),
            Reaction::Wait(what, inquiry) => {
                self.stack.push(Box::new(WaitingDialog(what)));
                self.effects.push(SideEffect::Ask(inquiry));
            }
            Reaction::Decide(changes) => self.decide(changes),
            Reaction::DecideAndAdvance(changes) => {
                self.queue.advance();
                self.decide(changes);
            }
            Reaction::See(all) => self.mark_seen(all),
            Reaction::Add(chosen) => self.add(&chosen),
            Reaction::UndoDecision => {
                let changes = self.sitting.board.undo();
                self.after_undo_or_redo(changes, "taken back");
            }
            Reaction::RedoDecision => {
                let changes = self.sitting.board.redo();
                self.after_undo_or_redo(changes, "made again");
            }
            Reaction::PreviewPlan => self.react(preview::of_approved(&self.sitting.board)),
            Reaction::KeepDraft(draft) => keep_draft(&mut self.sitting.drafts, draft),
            Reaction::HandBack(text) => self.hand_back(&text),
            Reaction::Run(command) => {
                let reactions = self.on_command(command);
                self.react(reactions);
            }
            Reaction::SetFilter(text) => self.queue.set_filter(text, &self.sitting.board),
            Reaction::SaveView(name) => self.save_view(name),
            Reaction::DismissTips => self.tour = None,
            Reaction::ToggleMouse => self.sitting.has_mouse = !self.sitting.has_mouse,
        }
    }

    fn say(&mut self, notice: &str) {
        self.notice = Some(self.sitting.keymap.fill_in_keys(notice));
    }

    pub(super) fn hand_back(&mut self, text: &str) {
        let (screen, _) = self.top_mut();
        let reactions = screen.on_edited(text);
        self.react(reactions);
    }

    fn add(&mut self, chosen: &[(FrozenItem, Action)]) {
        let mut changes = DecisionChanges::new();
        let mut replaced = BTreeSet::new();
        for (item, action) in chosen {
            let (more, gone) = self.sitting.board.adding(item, action);
            changes.extend(more);
            replaced.extend(gone);
        }
        if !replaced.is_empty() {
            let list = Vec::from_iter(replaced).join("\", \"");
            self.say(&format!(
                "That takes the place of \"{list}\"; {{undo}} brings it back."
            ));
        }
        // The queue's cursor stays put during a review, because a reply made there is not about the
        // queue's row.
        if !self.stack.iter().any(|screen| screen.is::<ReviewScreen>()) {
            self.queue.advance();
        }
        self.decide(changes);
    }

    pub(super) fn mark_seen(&mut self, all: Vec<Sighted>) {
        let mut by_repo = BTreeMap::<String, Vec<_>>::new();
        for (id, keys) in all {
            if let Some((row, fresh)) = self.sitting.board.note_seen(&id, &keys)
                && let Some(ticket) = &row.ticket
            {
                let things = by_repo.entry(row.snapshot.repo.to_string()).or_default();
                things.extend(fresh.into_iter().map(|key| (ticket.number, key)));
            }
        }
        for (repo, things) in by_repo {
            self.queue.after_decision(&self.sitting.board);
            self.effects.push(SideEffect::SaveSeen { repo, things });
        }
    }

    fn decide(&mut self, changes: DecisionChanges) {
        self.sitting.board.decide(&changes);
        self.save_decisions(changes);
    }

    fn after_undo_or_redo(&mut self, changes: Option<DecisionChanges>, outcome: &str) {
        let Some(changes) = changes else {
            return self.say(&format!(
                "There is no decision to be {outcome}; {{undo_last_run}} undoes an applied run."
            ));
        };
        let board = &self.sitting.board;
        let rows = changes.iter().filter_map(|(id, _)| board.row_of(id));
        let rows = BTreeSet::from_iter(rows.map(|row| &row.key)).len();
        self.say(&format!("{} {outcome}.", count(rows, "decision")));
        self.queue
            .go_to_items(changes.iter().map(|(id, _)| id), &self.sitting.board);
        self.save_decisions(changes);
    }

    fn save_decisions(&mut self, changes: DecisionChanges) {
        self.queue.after_decision(&self.sitting.board);
        self.effects.push(SideEffect::SaveDecisions(changes));
    }

    /// Saving an empty filter forgets the view.
    fn save_view(&mut self, name: String) {
        let Some(filter) = self.queue.valid_filter().map(str::to_owned) else {
            return self.say("Mend the filter first.");
        };
        if !filter.is_empty() {
            self.sitting.views.insert(name.clone(), filter.clone());
            self.notice = Some(format!("Saved the view {name}."));
        } else if self.sitting.views.remove(&name).is_some() {
            self.notice = Some(format!("Forgot the view {name}."));
        } else {
            return self.say("There is no filter to save; {filter} starts one.");
        }
        self.effects.push(SideEffect::SaveView { name, filter });
    }
}
