//! One item for each proposal of an agent that still holds.

use crate::domain::action::Action;
use crate::domain::item::{Confidence, Evidence, Finding, Item, Kind, Pane, Scope, Urgency};
use crate::domain::proposal::Proposal;
use crate::domain::snapshot::Snapshot;
use crate::status::thread::evidence::named_commit;
use crate::text::short_sha;

pub fn scan(snapshot: &Snapshot, scopes: &[Scope]) -> Vec<Item> {
    let is_wanted = |it: &&Proposal| {
        let pane = Pane::of(Kind::Proposal, &it.target);
        scopes.iter().any(|scope| scope.pane() == pane) && it.holds(snapshot)
    };
    let wanted = snapshot.proposals.iter().filter(is_wanted);
    wanted.filter_map(|it| item(it, snapshot)).collect()
}

pub fn item(proposal: &Proposal, snapshot: &Snapshot) -> Option<Item> {
    let Proposal {
        by,
        target,
        action,
        reason,
        ..
    } = proposal;
    let ticket = snapshot.ticket_of(target)?;
    let thread = snapshot.thread_of(target);
    let (url, active_at) = match thread {
        Some(thread) => (
            ticket.url_of(thread.opening()),
            thread.comments.last()?.created_at,
        ),
        None => (ticket.url.clone(), ticket.last_activity().at),
    };
    let finding = Finding::new(Kind::Proposal, target.clone(), &ticket.title, reason)
        .keyed(&proposal.key())
        .within(ticket, url)
        .active_at(active_at)
        .confidence(Confidence::Medium)
        .by_agent(by);
    let finding = match (action, thread) {
        (
            Action::Resolve {
                commit: Some(sha), ..
            },
            Some(thread),
        ) => match named_commit(ticket, thread, sha) {
            Ok(commit) => {
                let text = format!("{} \"{}\"", short_sha(&commit.sha), commit.headline);
                finding
                    .evidence([Evidence::linked(
                        text,
                        format!("{}/commits/{}", ticket.url, commit.sha),
                    )])
                    .propose(action.clone(), Urgency::High)
            }
            Err(why) => finding.flag(&why, Urgency::High),
        },
        _ => finding.propose(action.clone(), Urgency::High),
    };
    Some(finding.finish(snapshot))
}
