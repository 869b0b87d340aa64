//! Rows for closed issues and pull requests that someone has written on since, and plain rows for
//! closed issues so that a filter can find them.

use crate::domain::item::{Finding, Item, Kind, Urgency};
use crate::domain::ticket::{Comment, EventKind, Ticket};
use crate::prose::Prose;
use crate::status::Statuses;
use crate::status::issue::remark;

/// Returns the latest comment since the close that no maintainer has answered.
fn unanswered<'a>(ticket: &'a Ticket, statuses: &Statuses) -> Option<&'a Comment> {
    let snapshot = statuses.snapshot;
    let since = ticket
        .closed_at()?
        .max(snapshot.sitting.after_close_since());
    let closer = ticket
        .events
        .iter()
        .rfind(|it| it.kind == EventKind::Closed)
        .map(|it| &it.actor);
    let viewer = snapshot.repository.as_ref().map_or("", |it| &it.viewer);
    let said = ticket
        .comments
        .iter()
        .rev()
        .filter(|it| it.is_a_persons_word());
    let mut thanks = None;
    for comment in said.take_while(|it| it.created_at > since) {
        let author = &comment.author;
        let prose = Prose::of(&comment.body);
        let is_ours = statuses.maintainers.include(author);
        // Someone who closes their own issue and says why wants nothing.
        let is_closing_note = closer.is_some_and(|it| it.same_person(author))
            && ticket
                .closed_at()
                .is_some_and(|at| comment.created_at.duration_since(at).as_hours() < 1);
        if author.is_viewer || (is_ours && prose.mention_of(viewer).is_none()) {
            break;
        }
        if !is_closing_note && !prose.is_assent() {
            return Some(comment);
        }
        thanks = thanks.or((!is_closing_note).then_some(comment));
    }
    thanks
}

pub fn commented_after_close(statuses: &Statuses) -> Vec<Item> {
    let snapshot = statuses.snapshot;
    let row = |ticket: &Ticket| {
        let comment = unanswered(ticket, statuses)?;
        let said = remark(ticket, comment, Prose::of(&comment.body).text());
        let reason = format!("{} wrote on it after it was {}.", said.by, ticket.state);
        // The comment has a row until it has been seen. A question keeps its row after that, since
        // it still needs an answer.
        let unseen = statuses.unseen(ticket);
        let urgency = if Prose::of(&comment.body).has_question() {
            Urgency::Medium
        } else {
            Urgency::None
        };
        if unseen.is_none() && urgency == Urgency::None {
            return None;
        }
        let finding = Finding::on_ticket(Kind::AfterClose, ticket, reason)
            .unseen(unseen)
            .flag(&format!("{} wrote since", said.by), urgency)
            .evidence([said.evidence]);
        Some(crate::scan::readings::joined(finding, false, |_, _| None, snapshot).finish(snapshot))
    };
    snapshot
        .tickets
        .values()
        .filter(|ticket| statuses.wanted.includes(ticket))
        .filter_map(|ticket| row(ticket))
        .collect()
}

pub fn searchable_rows(statuses: &Statuses) -> impl Iterator<Item = Item> {
    let snapshot = statuses.snapshot;
    snapshot
        .issues()
        .filter(|issue| !issue.is_open() && statuses.wanted.includes(issue))
        .map(|issue| {
            let on = issue
                .closed_at()
                .map(|at| format!(" on {}", at.strftime("%F")));
            Finding::on_ticket(
                Kind::Closed,
                issue,
                format!("It was {}{}.", issue.state, on.unwrap_or_default()),
            )
            .flag(&issue.state.to_string(), Urgency::None)
            .finish(snapshot)
        })
}
