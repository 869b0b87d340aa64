//! Feedback on a pull request that is in no thread: a request in a review's body, or a finding that
//! a bot lists there.

use std::collections::HashSet;

use crate::domain::item::{Facts, FeedbackFacts, Finding, Item, Kind, Target, Urgency};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Pull, Review, ReviewState, Ticket};
use crate::prose::{Ask, Prose};
use crate::status::Statuses;
use crate::text::short_digest;

/// Returns the requests in a review's body, each with its `path:line` if it has one.
fn requests_in(review: &Review, ticket: &Ticket) -> Vec<(Option<String>, String)> {
    let prose = Prose::of(&review.body);
    if review.author.is_bot() {
        let listed = prose.listed_findings().into_iter();
        return listed.map(|it| (Some(it.place), it.text)).collect();
    }
    // The author's next comment answers a person's review. That does not hold for a bot's findings,
    // which are many and are answered one by one.
    let mut later = ticket
        .comments
        .iter()
        .filter(|it| Some(it.created_at) > review.submitted_at);
    let is_answered = later.any(|it| it.author.same_person(&ticket.author) && !it.by_product());
    let asks = || {
        review.state == ReviewState::ChangesRequested
            || prose.request(Ask::FOR_A_CHANGE).is_some()
            || prose.has_question()
    };
    if is_answered || prose.text().trim().is_empty() || !asks() {
        return Vec::new();
    }
    vec![(None, review.body.clone())]
}

fn of_pull(ticket: &Ticket, pull: &Pull, snapshot: &Snapshot) -> Vec<Item> {
    let is_operators = ticket.author.is_viewer || snapshot.current_pull == Some(ticket.number);
    let urgency = if is_operators {
        Urgency::Low
    } else {
        Urgency::None
    };
    let is_withdrawn = |review: &Review| {
        let mut later = pull
            .reviews
            .iter()
            .filter(|it| it.submitted_at > review.submitted_at);
        review.state == ReviewState::Dismissed
            || later.any(|it| {
                it.author.same_person(&review.author) && it.state == ReviewState::Approved
            })
    };
    let mut keys = HashSet::new();
    let mut items = Vec::new();
    for review in pull
        .reviews
        .iter()
        .filter(|it| !it.body.is_empty() && !it.author.same_person(&ticket.author))
    {
        let Some(at) = review.submitted_at.filter(|_| !is_withdrawn(review)) else {
            continue;
        };
        for (place, body) in requests_in(review, ticket) {
            let by = review.author.name();
            // The key leaves out line numbers, because a bot repeats its findings at every push
            // with new ones.
            let path = place
                .as_deref()
                .and_then(|it| it.rsplit_once(':'))
                .map_or("", |it| it.0);
            let key = short_digest([by, path, &body]);
            if !keys.insert(key.clone()) {
                continue;
            }
            let reason = format!("{by} wrote this in a review, where it has no thread.");
            let facts = FeedbackFacts {
                author: review.author.clone(),
                by: by.to_owned(),
                place,
                body,
            };
            let finding = Finding::new(
                Kind::Feedback,
                Target::of_ticket(ticket),
                &ticket.title,
                reason,
            )
            .keyed(&key)
            .within(ticket, ticket.url_at(&review.anchor))
            .active_at(at)
            .facts(Facts::Feedback(facts.into()))
            .flag("reply or skip", urgency);
            items.push(finding.finish(snapshot));
        }
    }
    items
}

pub fn scan(statuses: &Statuses) -> Vec<Item> {
    let snapshot = statuses.snapshot;
    snapshot
        .pulls()
        .flat_map(|(ticket, pull)| of_pull(ticket, pull, snapshot))
        .collect()
}
