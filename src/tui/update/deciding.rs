//! Keys that decide. They only stage decisions.

use std::collections::BTreeMap;

use super::Effects;
use crate::model::{Action, Choice, Item, Snapshot, Stance};
use crate::text::count;
use crate::tui::choices::{self, Offer, Pick};
use crate::tui::commands::{Command, Motion};
use crate::tui::dialogs::{Held, Layer, Picker};
use crate::tui::foreground::Foreground;
use crate::tui::messages::Effect;
use crate::tui::queue::{Changes, Entry, Queue, Row};
use crate::tui::state::App;

type Chosen<'a> = (&'a Row, &'a Entry);

fn hold(chosen: &[Chosen]) -> Vec<Held> {
    chosen
        .iter()
        .map(|(row, entry)| Held::new(row, &entry.item))
        .collect()
}

fn approvals<'a>(chosen: impl IntoIterator<Item = Chosen<'a>>) -> Changes {
    chosen
        .into_iter()
        .map(|(row, Entry { item, .. })| {
            Held::new(row, item).decided(Choice::Approve {
                action: item.action.clone(),
            })
        })
        .collect()
}

impl App {
    pub(super) fn decision_command(&mut self, command: Command) -> Effects {
        match command {
            Command::Approve => self.approve(),
            Command::ApproveAll | Command::ApproveBy if self.filter_problem.is_some() => {
                self.say("Mend the filter first; as it stands, it is not what is shown.")
            }
            Command::ApproveAll => self.approve_all(),
            Command::ApproveBy => self.approve_by(),
            Command::Skip => self.decide(hold(&self.targets()), &Choice::Skip),
            Command::Snooze => {
                let items = hold(&self.targets());
                let offers = items
                    .first()
                    .map(|held| choices::snoozes(held.snapshot.now))
                    .unwrap_or_default();
                self.open_picker(
                    Picker::new("Snooze (or type a date)".to_owned(), items, offers),
                    choices::snooze_until,
                )
            }
            Command::Override | Command::Close | Command::Labels => self.open_override(command),
            Command::Edit => self.edit(),
            Command::EditOutside => self.edit().into_iter().chain(self.edit_outside()).collect(),
            Command::UndoDecision => self.travel(Queue::undo, "taken back"),
            Command::RedoDecision => self.travel(Queue::redo, "made again"),
            _ => Vec::new(),
        }
    }

    /// The items of the target rows that the filter lets through, or the focused one.
    fn targets(&self) -> Vec<Chosen<'_>> {
        let all = self.target_rows().into_iter().flat_map(|row| {
            row.entries
                .iter()
                .enumerate()
                .map(move |(at, entry)| (at, row, entry))
        });
        let meant = all.filter(|(at, row, entry)| {
            self.focus
                .map_or_else(|| self.filter.admits(row, entry), |focus| focus == *at)
        });
        meant.map(|(_, row, entry)| (row, entry)).collect()
    }

    /// One item for each target row, so that a row gets an override once.
    pub(super) fn override_targets(&self) -> Vec<Chosen<'_>> {
        if self.focus.is_some() {
            self.targets()
        } else {
            self.target_rows()
                .into_iter()
                .map(|row| (row, self.lead(row)))
                .collect()
        }
    }

    pub(super) fn decide(&mut self, items: Vec<Held>, choice: &Choice) -> Effects {
        self.stage(
            items
                .into_iter()
                .map(|held| held.decided(choice.clone()))
                .collect(),
        )
    }

    /// Saves the decisions, and moves on to the next row.
    pub(super) fn stage(&mut self, changes: Changes) -> Effects {
        if self.focus.is_none() && !self.clear_selection() {
            self.move_cursor(Motion::By(1));
        }
        self.save(changes)
    }

    pub(super) fn save(&mut self, changes: Changes) -> Effects {
        self.queue.decide(&changes);
        self.relist_if_filtered();
        vec![Effect::Save(changes)]
    }

    /// Of a row, `a` takes what the list shows, and what approve-all would. Anything else needs the focus.
    fn approve(&mut self) -> Effects {
        let (targets, is_staged) = (self.targets(), |entry: &Entry| {
            matches!(entry.stance, Stance::Approved(_))
        });
        let is_meant = |(row, entry): &Chosen| {
            self.focus.is_some()
                || entry.item.id == self.lead(row).item.id
                || (entry.item.batch && entry.stance == Stance::Pending)
        };
        let changes = approvals(
            targets
                .iter()
                .copied()
                .filter(is_meant)
                .filter(|(_, entry)| !entry.item.action.is_keep() && !is_staged(entry)),
        );
        if changes.is_empty() && !targets.iter().any(|(_, entry)| is_staged(entry)) {
            return self.say(
                "Nothing is pre-filled here; {other_action} chooses an action, {skip} skips.",
            );
        }
        self.stage(changes)
    }

    fn visible_pending(&self) -> impl Iterator<Item = Chosen<'_>> {
        let all = self
            .shown_rows()
            .flat_map(|row| row.entries.iter().map(move |entry| (row, entry)));
        all.filter(|(row, entry)| {
            !entry.item.action.is_keep()
                && entry.stance == Stance::Pending
                && self.filter.admits(row, entry)
        })
    }

    fn approve_all(&mut self) -> Effects {
        let (batch, others): (Vec<_>, Vec<_>) = self
            .visible_pending()
            .partition(|(_, entry)| entry.item.batch);
        let rest = if others.is_empty() {
            String::new()
        } else {
            format!("; {} left for you to approve one by one", others.len())
        };
        let changes = approvals(batch);
        self.say(format!("Approved {}{rest}.", count(changes.len(), "item")));
        self.save(changes)
    }

    fn approve_by(&mut self) -> Effects {
        let mut parts = BTreeMap::<(bool, String), Vec<Chosen>>::new();
        for (row, entry) in self.visible_pending().filter(|(_, entry)| entry.item.batch) {
            let Item {
                kind, confidence, ..
            } = &*entry.item;
            parts
                .entry((false, format!("{confidence} confidence")))
                .or_default()
                .push((row, entry));
            parts
                .entry((true, format!("{kind}: {}", entry.item.summary())))
                .or_default()
                .push((row, entry));
        }
        let offers: Vec<Offer> = parts
            .into_iter()
            .map(|((_, name), chosen)| Offer {
                text: format!("{name} ({})", chosen.len()),
                pick: Pick::Batch(approvals(chosen).into()),
            })
            .collect();
        if offers.is_empty() {
            return self.say("No visible item is both pending and safe in a batch.");
        }
        self.layers.push(Layer::Picker(Box::new(Picker::new(
            "Approve the visible items of".to_owned(),
            Vec::new(),
            offers,
        ))));
        Vec::new()
    }

    fn travel(&mut self, step: fn(&mut Queue) -> Option<Changes>, outcome: &str) -> Effects {
        let Some(changes) = step(&mut self.queue) else {
            return self.say(format!(
                "There is no decision to be {outcome}; {{undo_last_run}} undoes an applied run."
            ));
        };
        self.say(format!("{} {outcome}.", count(changes.len(), "decision")));
        self.relist_if_filtered();
        vec![Effect::Save(changes)]
    }

    pub(super) fn open_picker(
        &mut self,
        mut picker: Picker,
        from_query: fn(&str) -> Option<Offer>,
    ) -> Effects {
        picker.from_query = from_query;
        if !picker.items.is_empty() {
            self.layers.push(Layer::Picker(Box::new(picker)));
        }
        Vec::new()
    }

    fn open_override(&mut self, command: Command) -> Effects {
        let targets = self.override_targets();
        let items: Vec<(&Item, &Snapshot)> = targets
            .iter()
            .map(|(row, entry)| (&*entry.item, &*row.snapshot))
            .collect();
        let (held, mut offers) = (hold(&targets), choices::actions(&items));
        match command {
            Command::Labels if offers.iter().any(|offer| offer.pick == Pick::Labels) => {
                return self.pick(held, Pick::Labels);
            }
            Command::Labels => return self.say("Only issues and pull requests have labels."),
            Command::Close => offers.retain(|offer| {
                matches!(
                    offer.pick,
                    Pick::Compose(Action::Close { .. })
                        | Pick::Saved(Action::Close { .. })
                        | Pick::Original
                )
            }),
            _ => {}
        }
        if offers.is_empty() {
            return self.say("Only issues and pull requests can be closed.");
        }
        self.open_picker(
            Picker::new(
                format!("Override {}", super::dialogs::names(&held)),
                held,
                offers,
            ),
            |_| None,
        )
    }

    fn edit(&mut self) -> Effects {
        let [(row, entry)] = self.override_targets()[..] else {
            return self
                .say("Edit one row at a time, or choose one action for all with {other_action}.");
        };
        match choices::editable(entry.chosen(), &entry.item, &row.snapshot) {
            Some(action) => self.pick(hold(&[(row, entry)]), Pick::Compose(action)),
            None => self.say("This action posts no text."),
        }
    }

    /// Hands the text of the open editor to the user's own.
    pub(super) fn edit_outside(&self) -> Option<Effect> {
        let Some(Layer::Editor(editor)) = self.layers.last() else {
            return None;
        };
        Some(Effect::Foreground(Foreground::EditText(
            editor.area.lines().join("\n"),
        )))
    }
}
