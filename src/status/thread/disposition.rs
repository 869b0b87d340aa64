//! What a reviewer asks for, by rules that abstain rather than guess. The first to match wins.

use std::cell::LazyCell;

use crate::domain::snapshot::Policy;
use crate::domain::status::{Citation, Disposition, Judgement};
use crate::domain::ticket::{Comment, RequestKind, Thread, Ticket};
use crate::prose::names::bare_heading;
use crate::prose::{Ask, Prose, Severity};
use crate::text::{fit, suggestions};

pub fn of(ticket: &Ticket, thread: &Thread, policy: Option<&Policy>) -> Judgement {
    use Disposition::{Abstained, Accept, NeedsDecision, PolicyOverride};
    use RequestKind::{Bug, Feature};
    let opening = Prose::of(&thread.opening().body);
    let text = opening.text();
    let pattern = policy
        .iter()
        .flat_map(|policy| &policy.patterns)
        .filter(|pattern| says(text, &bare_heading(&pattern.section)))
        .max_by_key(|pattern| pattern.is_bug);
    let judged = |disposition, reasoning: &str, signal: Option<&str>| Judgement {
        disposition,
        reasoning: reasoning.to_owned(),
        signal: signal.map(|signal| fit(signal, 200)),
        pattern: pattern.cloned(),
        by_model: false,
    };
    let defect = opening
        .defect()
        .or_else(|| opening.tagged(Severity::Defect));
    let is_known_bug = pattern.is_some_and(|pattern| pattern.is_bug);

    let rule = policy.and_then(|policy| {
        Some((
            policy,
            policy
                .settings
                .policy
                .iter()
                .find(|rule| rule.phrases.iter().any(|phrase| says(text, phrase)))?,
        ))
    });
    if let Some((policy, rule)) = rule {
        let kind = if defect.is_some() || is_known_bug {
            Bug
        } else {
            Feature
        };
        return match cite(&rule.file, &rule.quote, policy) {
            Some(citation) => judged(
                PolicyOverride { citation, kind },
                "It contradicts a decision in the repository's policy.",
                None,
            ),
            None => judged(
                NeedsDecision,
                &format!(
                    "It matches a policy rule whose quote is not in {} on the base branch.",
                    rule.file
                ),
                None,
            ),
        };
    }
    let is_opener = |reply: &&Comment| reply.author.same_person(&thread.opening().author);
    let replies = || {
        thread.comments[1..]
            .iter()
            .filter(|reply| !reply.by_product())
    };
    let by_author =
        replies().rfind(|reply| !is_opener(reply) && reply.author.same_person(&ticket.author));
    let is_taken_up = by_author.is_some_and(|reply| Prose::of(&reply.body).takes_it_on());
    if let Some(choice) = opening
        .request(&[Ask::Choice])
        .or_else(|| opening.tagged(Severity::Question))
        && !is_taken_up
    {
        return judged(
            NeedsDecision,
            "It poses a question or a choice that policy does not settle.",
            Some(choice),
        );
    }
    let by_reviewers =
        replies().filter(|reply| !is_opener(reply) && !reply.author.same_person(&ticket.author));
    if let Some(objector) = by_reviewers
        .chain(by_author)
        .find(|reply| Prose::of(&reply.body).objects())
    {
        return judged(
            NeedsDecision,
            &format!("There is disagreement: {} objects.", objector.author.name()),
            None,
        );
    }
    if replies()
        .rfind(is_opener)
        .is_some_and(|reply| Prose::of(&reply.body).takes_it_back())
    {
        return judged(Abstained, "The reviewer seems to have taken it back.", None);
    }
    let request = LazyCell::new(|| {
        opening
            .request(Ask::FOR_A_CHANGE)
            .or_else(|| opening.tagged(Severity::Ask))
            .or_else(|| opening.is_replacement().then_some(text))
    });
    if opening.tagged(Severity::Remark).is_some() {
        judged(
            Abstained,
            "It is tagged as a remark, and may ask for nothing.",
            opening.tagged(Severity::Remark),
        )
    } else if defect.is_some() {
        judged(
            Accept(Bug),
            "A bug: it says that the present code fails.",
            defect,
        )
    } else if is_known_bug {
        judged(
            Accept(Bug),
            "A bug: it names a pattern that the project documents as one.",
            None,
        )
    } else if !suggestions(&thread.opening().body).is_empty() {
        judged(
            Accept(Feature),
            "A feature: it suggests an edit and names no failure.",
            None,
        )
    } else if request.is_some() || pattern.is_some() {
        judged(
            Accept(Feature),
            "A feature: it asks for a change and names no failure.",
            *request,
        )
    } else if is_taken_up {
        judged(
            Accept(Feature),
            "A feature: the author took it on, and it names no failure.",
            None,
        )
    } else {
        judged(Abstained, "The rules cannot tell what it asks for.", None)
    }
}

/// Whether the text has the phrase as whole words, ignoring case and punctuation.
fn says(text: &str, phrase: &str) -> bool {
    let words = |text: &str| {
        let words = text
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|word| !word.is_empty());
        format!(" {} ", words.collect::<Vec<_>>().join(" ").to_lowercase())
    };
    !words(phrase).trim().is_empty() && words(text).contains(&words(phrase))
}

/// Finds the quote in a policy file. It must be there word for word; only white space may differ.
pub fn cite(file: &str, quote: &str, policy: &Policy) -> Option<Citation> {
    if quote.trim().is_empty() {
        return None;
    }
    let text = policy.files.get(file)?;
    let pattern = quote
        .split_whitespace()
        .map(regex::escape)
        .collect::<Vec<_>>()
        .join(r"\s+");
    let found = regex::Regex::new(&pattern).ok()?.find(text)?;
    Some(Citation {
        file: file.to_owned(),
        line: 1 + text[..found.start()].matches('\n').count(),
        quote: found.as_str().to_owned(),
    })
}
