//! Keys on the screen that shows an issue beside those like it.

use super::Effects;
use crate::model::{Action, Kind};
use crate::tui::choices::Pick;
use crate::tui::commands::Command;
use crate::tui::dialogs::{Compare, Held, Layer};
use crate::tui::messages::Effect;
use crate::tui::state::App;

impl App {
    pub(super) fn compare(&mut self) -> Effects {
        let Some(row) = self.current_row() else {
            return Vec::new();
        };
        let duplicate = row
            .entries
            .iter()
            .find(|entry| entry.item.kind == Kind::Duplicate);
        let (item, snapshot) = (&duplicate.unwrap_or(self.lead(row)).item, &row.snapshot);
        let similar = item
            .subject
            .target
            .number()
            .into_iter()
            .flat_map(|number| snapshot.similar(number));
        let mut others: Vec<_> = similar
            .map(|(other, score)| (other.number, score))
            .collect();
        if let Action::Close {
            of: Some(named), ..
        } = item.action
        {
            let score = others
                .extract_if(.., |(number, _)| *number == named)
                .next()
                .map_or(0.0, |(_, score)| score);
            others.insert(0, (named, score));
        }
        if others.is_empty() {
            return self.say("No older issue is like this.");
        }
        self.layers.push(Layer::Compare(Compare {
            item: Held::new(row, item),
            others,
            at: 0,
            viewport: Default::default(),
        }));
        Vec::new()
    }

    pub(super) fn compare_command(&mut self, command: Command) -> Effects {
        let Some(Layer::Compare(Compare {
            item,
            others,
            at,
            viewport,
        })) = self.layers.last_mut()
        else {
            return Vec::new();
        };
        let other = others[*at].0;
        match command {
            Command::Move(motion) => viewport.scroll(motion),
            Command::TurnPane(by) => {
                *at = (*at + others.len()).saturating_add_signed(by) % others.len();
                viewport.top.set(0);
            }
            Command::Open => {
                return Vec::from_iter(
                    item.snapshot
                        .ticket(other)
                        .map(|other| Effect::Open(other.url.clone())),
                );
            }
            Command::Close => {
                let item = item.clone();
                self.layers.pop();
                return self.pick(vec![item], Pick::Compose(Action::duplicate_of(other)));
            }
            _ => {}
        }
        Vec::new()
    }
}
