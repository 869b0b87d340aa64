//! One row for each open pull request, from which it is reviewed.

use crate::model::{
    Action, Facts, Finding, Item, Kind, Pane, Snapshot, Ticket, Urgency, ViewersPart,
};
use crate::status::Statuses;

pub(super) fn finding(ticket: &Ticket, statuses: &Statuses) -> Finding {
    let part = statuses
        .pull(ticket)
        .map_or(ViewersPart::NoneYet, |status| status.viewer);
    let is_draft = ticket.pull.as_ref().is_some_and(|pull| pull.draft);
    let (note, reason, urgency) = match part {
        ViewersPart::Author => ("mine", "It is your own.", Urgency::Info),
        ViewersPart::AskedToReview => ("awaiting me", "Your review is asked for.", Urgency::High),
        ViewersPart::PushedSinceReview => (
            "awaiting me",
            "There are commits since your review.",
            Urgency::High,
        ),
        ViewersPart::Reviewed => ("reviewed", "You have reviewed this head.", Urgency::Info),
        ViewersPart::Assigned => ("awaiting me", "It is assigned to you.", Urgency::High),
        ViewersPart::NoneYet if is_draft => ("draft", "It is a draft.", Urgency::Info),
        ViewersPart::NoneYet => ("not reviewed", "You have not reviewed it.", Urgency::Low),
    };
    Finding::on_ticket(Kind::Review, ticket, reason)
        .pane(Pane::Reviews)
        .facts(Facts::Review {
            awaiting: part.is_awaited(),
        })
        .flag(note, urgency)
}

pub fn with_action(ticket: &Ticket, action: Action, snapshot: &Snapshot) -> Item {
    finding(ticket, &Statuses::of(snapshot))
        .propose(action, Urgency::Medium)
        .finish(snapshot)
}
