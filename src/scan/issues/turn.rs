//! Whose turn it is on an issue, and what follows from a long silence.

use jiff::Timestamp;

use crate::model::*;
use crate::scan::staleness::{marked_by_hand, why_never_stale};
use crate::scan::{Finding, Maintainers};
use crate::text::{count, fit, prose, regex, sentences};

pub const NUDGE_MARKER: &str = "<!-- tidewatch:nudge -->";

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
    evidence: Evidence,
}

/// What people said. tidewatch's formulas are left out, but not what the operator had it post.
fn conversation(issue: &Ticket) -> impl DoubleEndedIterator<Item = &Comment> {
    let is_formula = |comment: &Comment| {
        comment.by_product()
            && (comment.carries(NUDGE_MARKER)
                || comment.carries("<!-- tidewatch:classification")
                || comment
                    .body
                    .starts_with(crate::scan::routing::ANNOUNCEMENT_START))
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

fn stale_label<'a>(issue: &'a Ticket, settings: &IssueSettings) -> Option<&'a String> {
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
        .rfind(|comment| comment.by_product() && comment.carries(NUDGE_MARKER))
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

pub fn waiting(issue: &Ticket, turn: &Turn, snapshot: &Snapshot) -> Option<Finding> {
    let row = |state: &str, reason: String| {
        Finding::on_ticket(Kind::Waiting, issue, reason).detail("state", state)
    };
    let (reporter, days) = (issue.author.name(), |at| {
        count(snapshot.days_since(at) as usize, "day")
    });
    // What has waited for months is not this week's most pressing.
    let urgency = |at| {
        if snapshot.days_since(at) <= 30 {
            Urgency::Medium
        } else {
            Urgency::Low
        }
    };
    Some(match turn {
        Turn::Nobody => return None,
        Turn::FirstResponse => row(
            "first-response",
            format!(
                "No maintainer has answered {reporter} in {}.",
                days(issue.created_at)
            ),
        )
        .flag("needs a reply", urgency(issue.created_at)),
        Turn::Reporter(question) => row(
            "reporter",
            format!("It has waited on {reporter} for {}.", days(question.at)),
        )
        .evidence([question.evidence.clone()])
        .flag("waiting on reporter", Urgency::None),
        Turn::Answered(question, answer) => {
            let quote = Evidence::linked(
                format!("{reporter}: \"{}\"", fit(&prose(&answer.body), 160)),
                &answer.url,
            );
            let finding = row(
                "answered",
                format!("{reporter} answered {} ago.", days(answer.created_at)),
            )
            .evidence([question.evidence.clone(), quote]);
            match question.label {
                Some(label) => finding.recommend(
                    Action::Label {
                        add: Vec::new(),
                        remove: vec![label.clone()],
                    },
                    Urgency::Medium,
                ),
                None => finding.flag("reporter answered", urgency(answer.created_at)),
            }
        }
    })
}

pub fn stale(issue: &Ticket, turn: &Turn, snapshot: &Snapshot) -> Option<Finding> {
    let terms = snapshot.settings.stale_terms(issue);
    let settings = &*terms.issues;
    let spoke_at = conversation(issue)
        .next_back()
        .map(|comment| comment.created_at)
        .max(Some(issue.last_activity().at))?;
    let warned = warned_at(issue, settings);
    let row =
        |name: &str, reason: String| Finding::on_ticket(Kind::Stale, issue, reason).named(name);
    if let Some((label, warned)) = stale_label(issue, settings)
        .zip(warned)
        .filter(|(_, warned)| spoke_at > *warned)
    {
        let reason = format!(
            "It was marked {label} on {}, and someone has replied since.",
            warned.strftime("%F")
        );
        if terms.rule.is_some_and(|rule| rule.keeps_label_after_reply) {
            return Some(row("revived", reason).flag("replied", Urgency::Low));
        }
        return Some(row("revived", reason).recommend(
            Action::Label {
                add: Vec::new(),
                remove: vec![label.clone()],
            },
            Urgency::Medium,
        ));
    }
    let is_kept = || why_never_stale(issue, snapshot).is_some() || issue.has_label("parked");
    if let Some(close) = marked_by_hand(Kind::Stale, issue, snapshot).filter(|_| !is_kept()) {
        return Some(close.named("silent"));
    }
    let Turn::Reporter(question) = turn else {
        return None;
    };
    let silent_since = spoke_at.max(question.at);
    if is_kept() {
        return None;
    }
    let finding = match warned
        .filter(|warned| *warned >= silent_since)
        .map(|warned| snapshot.days_since(warned))
    {
        Some(days) if (0..=days).contains(&settings.close_days.into()) => {
            let close = Action::Close {
                comment: settings.close_text.fill(issue, snapshot),
                reason: terms.close_reason(),
                of: None,
            };
            row(
                "silent",
                format!(
                    "No answer {days} days after the nudge; the limit is {}.",
                    settings.close_days
                ),
            )
            .propose(close, Urgency::Medium)
            .batch(snapshot.settings.closes_stale())
            .unless_in_doubt(terms.doubt)
        }
        Some(days) => row(
            "nudged",
            format!("Nudged {} ago.", count(days as usize, "day")),
        )
        .flag("nudged", Urgency::None),
        None if (0..=snapshot.days_since(silent_since)).contains(&settings.nudge_days.into()) => {
            let reason = format!(
                "Silent for {} days after a question; the limit is {}.",
                snapshot.days_since(silent_since),
                settings.nudge_days
            );
            row("nudge", reason).propose(
                Action::Comment {
                    body: settings.nudge_text.fill(issue, snapshot),
                    nudge: true,
                },
                Urgency::Low,
            )
        }
        None => return None,
    };
    // A label says for certain that an answer is awaited; a question mark only suggests it.
    let is_certain = question.label.is_some() || warned.is_some();
    Some(
        finding
            .confidence(if is_certain {
                Confidence::High
            } else {
                Confidence::Medium
            })
            .evidence([question.evidence.clone()]),
    )
}
