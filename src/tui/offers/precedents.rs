//! What maintainers answered on the most similar closed issues, offered as replies.

use super::{Offer, Pick};
use crate::domain::action::Action;
use crate::domain::settings::Template;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::Ticket;
use crate::prose::Prose;
use crate::text::{defused, fit, one_line, without_comments};

const MOST: usize = 3;
/// A comment with fewer words is taken to be thanks or a call to someone, rather than an answer.
const FEWEST_WORDS: usize = 5;

pub fn offers(issue: &Ticket, snapshot: &Snapshot) -> Vec<Offer> {
    let offer = |other: &Ticket| {
        let answer = other.comments.iter().find(|it| {
            let is_maintainers =
                snapshot.trusts(&it.author) && !it.author.same_person(&other.author);
            is_maintainers
                && it.is_a_persons_word()
                && Prose::of(&it.body).text().split_whitespace().count() >= FEWEST_WORDS
        })?;
        // Mentions are replaced or defused, so that the other issue's people are not notified here.
        let addressed = Template::for_any_author(&without_comments(&answer.body), &other.author);
        let body = defused(addressed.0.trim());
        let name = format!(
            "as on #{}: {}",
            other.number,
            fit(&one_line(Prose::of(&answer.body).text()), 100)
        );
        Some(Offer::new(name, Pick::SavedReply(Action::comment(body))))
    };
    let closed = snapshot
        .similar(issue.number)
        .map(|(other, _)| other)
        .filter(|it| !it.is_open());
    closed.filter_map(offer).take(MOST).collect()
}
