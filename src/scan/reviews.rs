//! The item that carries a review of a pull request.

use crate::domain::action::Action;
use crate::domain::item::{Facts, Finding, Item, Kind, Urgency};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::Ticket;

pub fn with_action(ticket: &Ticket, action: Action, snapshot: &Snapshot) -> Item {
    let awaiting = ticket
        .pull
        .as_deref()
        .is_some_and(|pull| pull.awaits_viewer);
    Finding::on_ticket(Kind::Review, ticket, "Your review of it.")
        .facts(Facts::Review { awaiting })
        .propose(action, Urgency::Medium)
        .finish(snapshot)
}
