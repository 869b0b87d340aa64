//! One row for each open pull request, from which it is reviewed.

use crate::model::{Action, Finding, Item, Kind, Pane, Snapshot, Ticket, Urgency};

pub(super) fn item(ticket: &Ticket, snapshot: &Snapshot) -> Finding {
    let pull = ticket.pull.as_ref();
    let reviewed_at = pull
        .into_iter()
        .flat_map(|pull| &pull.reviews)
        .filter(|review| review.author.is_viewer && review.says_something())
        .filter_map(|review| review.submitted_at)
        .max();
    let pushed_at = pull
        .and_then(|pull| pull.commits.last())
        .map(|commit| commit.committed_at);
    let is_assigned = snapshot.repository.as_ref().is_some_and(|repository| {
        ticket
            .assignees
            .iter()
            .any(|login| repository.is_viewer(login))
    });
    let (note, reason, urgency) = match reviewed_at {
        _ if ticket.author.is_viewer => ("mine", "It is your own.", Urgency::Info),
        _ if pull.is_some_and(|pull| pull.awaits_viewer) => {
            ("awaiting me", "Your review is asked for.", Urgency::High)
        }
        Some(_) if pushed_at > reviewed_at => (
            "awaiting me",
            "There are commits since your review.",
            Urgency::High,
        ),
        Some(_) => ("reviewed", "You have reviewed this head.", Urgency::Info),
        None if is_assigned => ("awaiting me", "It is assigned to you.", Urgency::High),
        None if pull.is_some_and(|pull| pull.draft) => ("draft", "It is a draft.", Urgency::Info),
        None => ("not reviewed", "You have not reviewed it.", Urgency::Low),
    };
    Finding::on_ticket(Kind::Review, ticket, reason)
        .pane(Pane::Reviews)
        .detail("awaiting", urgency == Urgency::High)
        .flag(note, urgency)
}

pub fn with_action(ticket: &Ticket, action: Action, snapshot: &Snapshot) -> Item {
    item(ticket, snapshot)
        .propose(action, Urgency::Medium)
        .finish(snapshot)
}
