//! Commands by name, and saved views.

use crate::tui::commands::{KeyCommand, KeyContext};
use crate::tui::offers::{Offer, Pick};
use crate::tui::screen::{Reactions, open};
use crate::tui::screens::picker::PickerDialog;
use crate::tui::sitting::Sitting;

const USUAL_VIEWS: [(&str, &str); 11] = [
    ("old backlog", "is:backlog"),
    ("closed issues", "is:closed"),
    ("involved", super::inbox::INVOLVED),
    ("awaiting me", "is:awaiting"),
    ("ready to merge", "state:ready"),
    ("my pull requests", "pr-author:@me"),
    ("my threads", "author:@me"),
    ("humans", "is:human"),
    ("bots", "is:bot"),
    ("resolved threads", "is:resolved"),
    ("staged by an unattended run", "is:staged"),
];

pub fn palette(sitting: &Sitting) -> Reactions {
    let mut offers = Vec::new();
    for binding in sitting.keymap.available(KeyContext::Queue) {
        if matches!(binding.command, KeyCommand::Palette | KeyCommand::Move(_)) {
            continue;
        }
        let keys = if binding.keys.is_empty() {
            String::new()
        } else {
            format!(" ({})", binding.keys.join(" "))
        };
        let text = format!("{}{keys}: {}", binding.name, binding.help);
        offers.push(Offer::new(text, Pick::Run(binding.command)));
    }
    offers.extend(view_offers("view ", sitting));
    open(PickerDialog::new("Command", Vec::new(), offers).or_typed(as_in_vi))
}

fn as_in_vi(query: &str) -> Option<Offer> {
    match query {
        "w" => Some(Offer::new(
            "w: preview the plan",
            Pick::Run(KeyCommand::Preview),
        )),
        "q" => Some(Offer::new("q: quit", Pick::Run(KeyCommand::Quit))),
        _ => None,
    }
}

pub fn views(sitting: &Sitting) -> Reactions {
    let title = "Views (a new name saves the filter)";
    open(PickerDialog::new(title, Vec::new(), view_offers("", sitting)).or_typed(save_as))
}

fn save_as(name: &str) -> Option<Offer> {
    if name.is_empty() {
        return None;
    }
    Some(Offer::new(
        format!("save the filter as \"{name}\""),
        Pick::SaveView(name.to_owned()),
    ))
}

fn view_offers(prefix: &str, sitting: &Sitting) -> Vec<Offer> {
    let own = sitting
        .views
        .iter()
        .map(|(name, filter)| (name.as_str(), filter.as_str()));
    let usual = USUAL_VIEWS
        .into_iter()
        .filter(|(name, _)| !sitting.views.contains_key(*name));
    let mut offers = Vec::new();
    for (name, filter) in own.chain(usual) {
        offers.push(Offer::new(
            format!("{prefix}{name}: {filter}"),
            Pick::View(filter.to_owned()),
        ));
    }
    offers
}

/// The filter of a saved or a built-in view.
pub fn view_named(name: &str, sitting: &Sitting) -> Option<String> {
    let built_in = USUAL_VIEWS
        .iter()
        .find(|(own, _)| own.eq_ignore_ascii_case(name));
    sitting
        .views
        .get(name)
        .cloned()
        .or(built_in.map(|(_, filter)| (*filter).to_owned()))
}
