//! Keys on the main screen. They only stage decisions.

use strum::IntoEnumIterator;

use super::Effects;
use crate::engine::Request;
use crate::model::*;
use crate::text::count;
use crate::tui::choices::{self, Pick};
use crate::tui::commands::{Command, Motion};
use crate::tui::dialogs::{Held, Layer, Picker, text_area};
use crate::tui::filter::Filter;
use crate::tui::queue::Changes;
use crate::tui::state::{App, Effect, SyncState};

impl App {
    pub(super) fn queue_command(&mut self, command: Command) -> Effects {
        let subject = self.current_row().map(|row| self.queue.lead(row).subject.clone());
        match command {
            Command::Move(motion) if self.focus.is_some() => self.detail.scroll(motion),
            Command::Move(motion) => self.move_cursor(motion),
            Command::ScrollDetail(lines) => self.detail.scroll(Motion::By(3 * lines)),
            Command::TurnPane(by) => self.show_pane(
                Pane::iter().cycle().nth((self.pane as usize + 3).saturating_add_signed(by)).unwrap_or(self.pane),
            ),
            Command::ShowPane(pane) => self.show_pane(pane),
            Command::Focus => {
                let items = self.current_row().map_or(0, |row| row.items.len());
                self.focus = Some(self.focus.map_or(0, |item| item + 1)).filter(|&item| item < items);
            }
            Command::HideDetail => self.detail_hidden ^= true,
            Command::ShowAll => {
                self.show_all ^= true;
                self.relist(self.cursor_keys());
            }
            Command::Select => self.toggle_selection(),
            Command::SelectRange => self.toggle_range(),
            Command::Back => self.clear(),
            Command::Filter => self.layers.push(Layer::Filter(Box::new(text_area(&self.filter_text)))),

            Command::Approve => return self.approve(),
            Command::ApproveAll => return self.approve_all(),
            Command::Skip => return self.decide(self.hold(&self.target_items()), &Choice::Skip),
            Command::Snooze => {
                let picker = Picker::new(
                    "Snooze (or type a date)".to_owned(),
                    self.hold(&self.target_items()),
                    choices::snoozes(self.queue.snapshot.now),
                );
                self.open_picker(picker, choices::snooze_until);
            }
            Command::Override | Command::Close | Command::Labels => return self.open_override(command),
            Command::Compare => return self.compare(),
            Command::Edit => return self.edit(),
            Command::UndoDecision => return self.travel(crate::tui::queue::Queue::undo, "taken back"),
            Command::RedoDecision => return self.travel(crate::tui::queue::Queue::redo, "made again"),

            Command::Open => return self.with_url(subject, Effect::Open),
            Command::CopyUrl => return self.with_url(subject, Effect::Copy),
            Command::CopyName => return Vec::from_iter(subject.map(|subject| Effect::Copy(subject.target.name()))),
            Command::Refresh if matches!(self.sync, SyncState::Running(_)) => {}
            Command::Refresh => return vec![Effect::Sync],
            Command::Preview => return self.preview(),
            Command::UndoRun => return self.prepare(Request::Undo { run: None, items: Vec::new() }),
            Command::History => return self.wait_for("Reading the journal", Effect::ListRuns),
            _ => {}
        }
        Vec::new()
    }

    pub(super) fn with_url(&mut self, subject: Option<Subject>, effect: fn(String) -> Effect) -> Effects {
        match subject.and_then(|subject| subject.url) {
            Some(url) => vec![effect(url)],
            None => self.say("This has no page on GitHub."),
        }
    }

    fn move_cursor(&mut self, motion: Motion) {
        let list = self.list_mut();
        list.cursor = motion.from(list.cursor, list.shown.len(), list.viewport.height.get());
        self.detail.top.set(0);
    }

    fn show_pane(&mut self, pane: Pane) {
        (self.pane, self.focus) = (pane, None);
        self.detail.top.set(0);
    }

    fn toggle_selection(&mut self) {
        let Some(key) = self.current_row().map(|row| row.key.clone()) else { return };
        if !self.list_mut().selected.remove(&key) {
            self.list_mut().selected.insert(key);
        }
        self.focus = None;
        self.move_cursor(Motion::By(1));
    }

    fn toggle_range(&mut self) {
        let range = self.range();
        let spanned: Vec<String> =
            self.shown_rows().take(range.end).skip(range.start).map(|row| row.key.clone()).collect();
        let anchor = self.current_row().filter(|_| spanned.is_empty()).map(|row| row.key.clone());
        self.focus = None;
        self.list_mut().anchor = anchor;
        self.list_mut().selected.extend(spanned);
    }

    fn clear_selection(&mut self) -> bool {
        let list = self.list_mut();
        list.anchor.take().is_some() | !std::mem::take(&mut list.selected).is_empty()
    }

    fn clear(&mut self) {
        if self.focus.take().is_none() && !self.clear_selection() {
            self.set_filter(String::new());
        }
    }

    pub(super) fn set_filter(&mut self, text: String) {
        (self.filter, self.filter_text) = (Filter::parse(&text), text);
        self.relist(self.cursor_keys());
    }

    /// Every item of the target rows, or the focused one.
    fn target_items(&self) -> Vec<&Item> {
        let items = self.target_rows().into_iter().flat_map(|row| self.queue.items_of(row).enumerate());
        items.filter(|(at, _)| self.focus.is_none_or(|focus| focus == *at)).map(|(_, item)| item).collect()
    }

    /// One item for each target row, so that a row gets an override once.
    pub(super) fn override_items(&self) -> Vec<&Item> {
        if self.focus.is_some() {
            self.target_items()
        } else {
            self.target_rows().into_iter().map(|row| self.queue.lead(row)).collect()
        }
    }

    fn hold(&self, items: &[&Item]) -> Vec<Held> {
        items.iter().map(|&item| item.into()).collect()
    }

    pub(super) fn decide(&mut self, items: Vec<Held>, choice: &Choice) -> Effects {
        self.stage(items.into_iter().map(|held| held.decided(choice.clone())).collect())
    }

    /// Saves the decisions, and moves on to the next row.
    pub(super) fn stage(&mut self, changes: Changes) -> Effects {
        self.queue.decide(&changes);
        if self.focus.is_none() && !self.clear_selection() {
            self.move_cursor(Motion::By(1));
        }
        self.relist(self.cursor_keys());
        vec![Effect::Save(changes)]
    }

    fn approvals<'a>(items: impl Iterator<Item = &'a Item>) -> Changes {
        items.map(|item| Held::from(item).decided(Choice::Approve { action: item.action.clone() })).collect()
    }

    fn approve(&mut self) -> Effects {
        let (items, is_staged) =
            (self.target_items(), |item: &Item| matches!(self.queue.stance(item), Stance::Approved(_)));
        let changes = Self::approvals(items.iter().copied().filter(|item| !item.action.is_keep() && !is_staged(item)));
        if changes.is_empty() && !items.iter().any(|item| is_staged(item)) {
            return self.say("Nothing is pre-filled here; d chooses an action, s skips.");
        }
        self.stage(changes)
    }

    fn approve_all(&mut self) -> Effects {
        let Ok(filter) = &self.filter else { return self.say("Mend the filter first; as it stands it hides nothing.") };
        let visible =
            self.shown_rows().flat_map(|row| self.queue.items_of(row)).filter(|item| self.queue.admits(filter, item));
        let pending = visible.filter(|item| !item.action.is_keep() && self.queue.stance(item) == Stance::Pending);
        let (batch, others): (Vec<&Item>, Vec<&Item>) = pending.partition(|item| item.batch);
        let changes = Self::approvals(batch.into_iter());
        let rest = if others.is_empty() {
            String::new()
        } else {
            format!("; {} left for you to approve one by one", others.len())
        };
        self.notice = Some(format!("Approved {}{rest}.", count(changes.len(), "item")));
        self.queue.decide(&changes);
        self.relist(self.cursor_keys());
        vec![Effect::Save(changes)]
    }

    fn travel(&mut self, step: fn(&mut crate::tui::queue::Queue) -> Option<Changes>, outcome: &str) -> Effects {
        let Some(changes) = step(&mut self.queue) else {
            return self.say(format!("There is no decision to be {outcome}; U undoes an applied run."));
        };
        self.notice = Some(format!("{} {outcome}.", count(changes.len(), "decision")));
        self.relist(self.cursor_keys());
        vec![Effect::Save(changes)]
    }

    pub(super) fn open_picker(&mut self, mut picker: Picker, from_query: fn(&str) -> Option<choices::Offer>) {
        picker.from_query = from_query;
        if !picker.items.is_empty() {
            self.layers.push(Layer::Picker(Box::new(picker)));
        }
    }

    fn open_override(&mut self, command: Command) -> Effects {
        let items = self.override_items();
        let (held, mut offers) = (self.hold(&items), choices::actions(&items, &self.queue.snapshot));
        match command {
            Command::Labels if offers.iter().any(|offer| offer.pick == Pick::Labels) => {
                return self.pick(held, Pick::Labels);
            }
            Command::Labels => return self.say("Only issues and pull requests have labels."),
            Command::Close => {
                offers.retain(|offer| matches!(offer.pick, Pick::Compose(Action::Close { .. }) | Pick::Original))
            }
            _ => {}
        }
        if offers.is_empty() {
            return self.say("Only issues and pull requests can be closed.");
        }
        self.open_picker(Picker::new(format!("Override {}", super::dialogs::names(&held)), held, offers), |_| None);
        Vec::new()
    }

    fn edit(&mut self) -> Effects {
        let [item] = self.override_items()[..] else {
            return self.say("Edit one row at a time, or choose one action for all with d.");
        };
        match choices::editable(self.queue.chosen(item), item, &self.queue.snapshot) {
            Some(action) => self.pick(self.hold(&[item]), Pick::Compose(action)),
            None => self.say("This action posts no text."),
        }
    }
}
