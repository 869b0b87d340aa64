//! Whose turn it is on an issue.

use jiff::Timestamp;

use super::Maintainers;
use crate::model::{Author, Comment, Evidence, IssueSettings, Ticket, markers, same_login};
use crate::text::{fit, prose, regex, sentences};

pub enum Turn<'a> {
    Nobody,
    FirstResponse,
    Reporter(Question<'a>),
    Answered(Question<'a>, &'a Comment),
}

pub struct Question<'a> {
    pub at: Timestamp,
    /// The needs-info label that the issue has.
    pub label: Option<&'a String>,
    pub evidence: Evidence,
}

/// What people said. tidewatch's formulas are left out, but not what the operator had it post.
pub fn conversation(issue: &Ticket) -> impl DoubleEndedIterator<Item = &Comment> {
    let is_formula = |comment: &Comment| {
        comment.by_product()
            && (comment.carries(markers::NUDGE)
                || comment.carries(markers::CLASSIFICATION)
                || comment.body.starts_with(markers::ANNOUNCEMENT_START))
    };
    issue
        .comments
        .iter()
        .filter(move |comment| !comment.author.bot && !is_formula(comment))
}

/// The sentence that asks the reporter for something. Maintainers also ask each other, and think aloud.
fn asking(comment: &Comment, reporter: &Author, follows_reporter: bool) -> Option<String> {
    let text = prose(&comment.body);
    let mentions: Vec<&str> = regex!(r"\B@[\w-]+")
        .find_iter(&text)
        .map(|found| found.as_str())
        .collect();
    let is_addressed = mentions
        .iter()
        .any(|login| same_login(login, reporter.name()));
    let asks = |sentence: &&str| {
        let requests = regex!(
            r"(?i)\bplease,? (also )?(provide|share|attach|post|send|try|confirm|paste|include|add|give|let us know|tell)\b"
        );
        let is_aside =
            regex!(r"(?i)\b(we|i|us|anyone|someone|anybody|thoughts|maybe|perhaps|why not|(what|how) about)\b")
                .is_match(sentence)
                && !regex!(r"(?i)\byour?\b").is_match(sentence);
        let invites_work =
            regex!(r"(?i)\b(pr|pull request|patch|contribut\w+)\b").is_match(sentence);
        (requests.is_match(sentence) || (sentence.ends_with(['?', '？']) && !is_aside))
            && !invites_work
    };
    sentences(&text)
        .find(asks)
        .filter(|_| is_addressed || (mentions.is_empty() && follows_reporter))
        .map(|sentence| fit(sentence, 160))
}

impl<'a> Turn<'a> {
    pub fn of(issue: &'a Ticket, maintainers: &Maintainers, settings: &IssueSettings) -> Self {
        let is_reporter = |comment: &Comment| comment.author.same_person(&issue.author);
        let is_maintainer =
            |comment: &Comment| !is_reporter(comment) && maintainers.include(&comment.author);
        let is_outsider = !issue.author.bot && !maintainers.include(&issue.author);
        let said: Vec<&Comment> = conversation(issue).collect();
        let last_word = said.iter().rposition(|comment| is_maintainer(comment));
        let label = issue
            .labels
            .iter()
            .find(|label| settings.is_needs_info(label));
        let asked = last_word.and_then(|at| {
            let before = said[..at]
                .iter()
                .rfind(|comment| !comment.author.same_person(&said[at].author));
            let quote = asking(
                said[at],
                &issue.author,
                before.is_none_or(|comment| is_reporter(comment)),
            )?;
            let evidence = Evidence::linked(
                format!(
                    "{} on {}: \"{quote}\"",
                    said[at].author.name(),
                    said[at].created_at.strftime("%F")
                ),
                &said[at].url,
            );
            Some(Question {
                at: said[at].created_at,
                label,
                evidence,
            })
        });
        let labelled = label.map(|name| {
            let at = issue
                .labelled_at(name)
                .or(last_word.map(|at| said[at].created_at))
                .unwrap_or(issue.created_at);
            Question {
                at,
                label,
                evidence: Evidence::new(format!("Labelled {name}, as of {}", at.strftime("%F"))),
            }
        });
        let question = labelled
            .into_iter()
            .chain(asked.filter(|_| is_outsider || label.is_some()))
            .max_by_key(|question| question.at);
        match question {
            // A deleted account will not answer.
            Some(question) if issue.author.login.is_some() => {
                match said
                    .iter()
                    .rfind(|comment| is_reporter(comment) && comment.created_at > question.at)
                {
                    Some(answer) => Self::Answered(question, answer),
                    None => Self::Reporter(question),
                }
            }
            _ if is_outsider && last_word.is_none() => Self::FirstResponse,
            _ => Self::Nobody,
        }
    }
}

pub fn stale_label<'a>(issue: &'a Ticket, settings: &IssueSettings) -> Option<&'a String> {
    issue
        .labels
        .iter()
        .find(|label| settings.is_stale_label(label))
}

/// When tidewatch last nudged.
pub fn nudged_at(issue: &Ticket) -> Option<Timestamp> {
    issue
        .comments
        .iter()
        .rfind(|comment| comment.by_product() && comment.carries(markers::NUDGE))
        .map(|nudge| nudge.created_at)
}

/// When the issue was last warned, by tidewatch or by a stale bot.
pub fn warned_at(issue: &Ticket, settings: &IssueSettings) -> Option<Timestamp> {
    let by_bot = || {
        issue
            .comments
            .iter()
            .rfind(|comment| comment.author.bot)
            .map(|warning| warning.created_at)
    };
    let labelled = stale_label(issue, settings).map(|label| {
        issue
            .labelled_at(label)
            .or(nudged_at(issue))
            .or_else(by_bot)
            .unwrap_or(issue.updated_at)
    });
    labelled.max(nudged_at(issue))
}
