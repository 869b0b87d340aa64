//! Requests on a pull request that its author left for a follow-up, and that no record holds yet.

use crate::conventions::records::filed::citing;
use crate::domain::action::Action;
use crate::domain::item::{Case, Evidence, Finding, Item, Kind, Urgency};
use crate::domain::ticket::{Comment, Ticket};
use crate::prose::{Ask, Promise, Prose};
use crate::status::Statuses;
use crate::text::{defused, fit, one_line, quote, redacted};

fn asks_for_change(comment: &Comment) -> bool {
    let prose = Prose::of(&comment.body);
    prose
        .request(Ask::FOR_A_CHANGE)
        .or(prose.defect())
        .is_some()
}

pub fn scan(statuses: &Statuses) -> Vec<Item> {
    let snapshot = statuses.snapshot;
    if !snapshot.settings.uses_taxonomy() {
        return Vec::new();
    }
    let mut items = Vec::new();
    for pull in snapshot.open_pulls() {
        let is_authors = |it: &&Comment| it.author.same_person(&pull.author);
        let is_maintainers = |it: &&Comment| {
            !is_authors(it) && it.is_a_persons_word() && statuses.maintainers.include(&it.author)
        };
        let mut exchanges = Vec::new();
        for thread in pull.threads() {
            let mut replies = thread.comments[1..].iter().filter(is_authors).rev();
            // If the author says "in a follow-up" and later "done after all", the later reply
            // counts.
            let last_word =
                replies.find(|it| promise_in(it).is_some() || Prose::of(&it.body).says_done());
            exchanges.extend(Some(thread.opening()).filter(is_maintainers).zip(last_word));
        }
        for two in pull.comments.windows(2) {
            let request = Some(&two[0]).filter(|it| is_maintainers(it) && asks_for_change(it));
            exchanges.extend(request.zip(Some(&two[1]).filter(is_authors)));
        }
        for (request, reply) in exchanges {
            if let Some(promise) = promise_in(reply)
                && citing(&pull.url_of(request), snapshot).is_none()
                && citing(&pull.url_of(reply), snapshot).is_none()
            {
                items.push(finding(pull, request, reply, &promise).finish(snapshot));
            }
        }
    }
    items
}

fn promise_in(reply: &Comment) -> Option<String> {
    Prose::of(&reply.body)
        .promise(&[Promise::FollowUp])
        .map(str::to_owned)
}

fn finding(pull: &Ticket, request: &Comment, reply: &Comment, promise: &str) -> Finding {
    let words = redacted(request.body.trim());
    let gist = one_line(Prose::of(&words).text());
    let reason = format!(
        "{} put off a request of {}, and no record holds it.",
        reply.author.name(),
        request.author.name()
    );
    let capture = Action::Capture {
        title: fit(&format!("Follow-up to #{}: {gist}", pull.number), 100),
        body: format!(
            "Asked for on #{}, and left for a follow-up:\n\n{}",
            pull.number,
            quote(&defused(&words))
        ),
    };
    let said = |comment: &Comment, text: &str| {
        let text = format!("{}: \"{}\"", comment.author.name(), fit(text, 200));
        Evidence::linked(text, pull.url_of(comment))
    };
    Finding::on_ticket(Kind::Pr, pull, reason)
        .within(pull, pull.url_of(request))
        .case(Case::FollowUp)
        .keyed(&request.id)
        .evidence([said(request, &gist), said(reply, promise)])
        .propose(capture, Urgency::Low)
}
