//! Commands by name, and saved views.

use super::Effects;
use crate::tui::choices::{Offer, Pick};
use crate::tui::commands::{Command, Context};
use crate::tui::dialogs::{Layer, Picker};
use crate::tui::messages::Effect;
use crate::tui::state::App;

const USUAL_VIEWS: [(&str, &str); 7] = [
    ("awaiting me", "is:awaiting"),
    ("my pull requests", "pr-author:@me"),
    ("my threads", "author:@me"),
    ("humans", "is:human"),
    ("bots", "is:bot"),
    ("resolved threads", "is:resolved"),
    ("staged by an unattended run", "is:staged"),
];

impl App {
    fn view_offers(&self, prefix: &str) -> Vec<Offer> {
        let own = self
            .views
            .iter()
            .map(|(name, filter)| (name.as_str(), filter.as_str()));
        let all = own.chain(
            USUAL_VIEWS
                .into_iter()
                .filter(|(name, _)| !self.views.contains_key(*name)),
        );
        all.map(|(name, filter)| Offer {
            text: format!("{prefix}{name}: {filter}"),
            pick: Pick::View(filter.to_owned()),
        })
        .collect()
    }

    fn open_menu(
        &mut self,
        title: &str,
        offers: Vec<Offer>,
        from_query: fn(&str) -> Option<Offer>,
    ) {
        let mut picker = Picker::new(title.to_owned(), Vec::new(), offers);
        picker.from_query = from_query;
        self.layers.push(Layer::Picker(Box::new(picker)));
    }

    pub(super) fn open_palette(&mut self) {
        let commands = self
            .keymap
            .available(Context::Queue)
            .filter(|bound| !matches!(bound.command, Command::Palette | Command::Move(_)));
        let offer = |bound: &crate::tui::keymap::Bound| {
            let keys = if bound.keys.is_empty() {
                String::new()
            } else {
                format!(" ({})", bound.keys.join(" "))
            };
            Offer {
                text: format!("{}{keys}: {}", bound.name, bound.help),
                pick: Pick::Run(bound.command),
            }
        };
        let as_in_vi = |query: &str| {
            let (text, command) = match query {
                "w" => ("w: preview the plan", Command::Preview),
                "q" => ("q: quit", Command::Quit),
                _ => return None,
            };
            Some(Offer {
                text: text.to_owned(),
                pick: Pick::Run(command),
            })
        };
        self.open_menu(
            "Command",
            commands
                .map(offer)
                .chain(self.view_offers("view "))
                .collect(),
            as_in_vi,
        );
    }

    pub(super) fn open_views(&mut self) {
        let save = |name: &str| {
            (!name.is_empty()).then(|| Offer {
                text: format!("save the filter as \"{name}\""),
                pick: Pick::SaveView(name.to_owned()),
            })
        };
        self.open_menu(
            "Views (a new name saves the filter)",
            self.view_offers(""),
            save,
        );
    }

    /// Saving an empty filter forgets the view.
    pub(super) fn save_view(&mut self, name: String) -> Effects {
        let filter = self.filter_text.trim().to_owned();
        match (&self.filter_problem, filter.is_empty()) {
            (Some(_), _) => return self.say("Mend the filter first."),
            (_, true) if self.views.remove(&name).is_none() => {
                return self.say("There is no filter to save; {filter} starts one.");
            }
            (_, true) => self.notice = Some(format!("Forgot the view {name}.")),
            (_, false) => {
                self.notice = Some(format!("Saved the view {name}."));
                self.views.insert(name.clone(), filter.clone());
            }
        }
        vec![Effect::SaveView { name, filter }]
    }
}
