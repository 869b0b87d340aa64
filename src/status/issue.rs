//! Whose turn it is on an issue.

use jiff::Timestamp;

use super::{Maintainers, statements};
use crate::model::{
    Author, Comment, Evidence, IssueSettings, IssueStatus, QuestionToReporter, ReportersAnswer,
    Snapshot, State, Statement, Ticket, Turn, markers, same_login,
};
use crate::text::{fit, prose, regex, sentences};

pub(super) fn status(
    issue: &Ticket,
    maintainers: &Maintainers,
    snapshot: &Snapshot,
) -> IssueStatus {
    let terms = snapshot.settings.stale_terms(issue);
    let last_said = conversation(issue)
        .next_back()
        .map(|comment| comment.created_at);
    let last_activity = issue.last_activity().at;
    let stale_label = issue
        .labels
        .iter()
        .find(|label| terms.issues.is_stale_label(label));
    IssueStatus {
        turn: turn(issue, maintainers, &snapshot.settings.issues),
        spoke_at: last_said.map_or(last_activity, |said| said.max(last_activity)),
        nudged_at: nudged_at(issue),
        warned_at: warned_at(issue, stale_label),
        stale_label: stale_label.cloned(),
        never_stale: why_never_stale(issue, terms.exemption, snapshot),
        duplicate_of: statements::original(issue, maintainers).map(Box::new),
        fixed_by: fixed_by(issue, maintainers, snapshot).map(Box::new),
    }
}

/// By the pull request's own word, or else a maintainer's.
fn fixed_by(issue: &Ticket, maintainers: &Maintainers, snapshot: &Snapshot) -> Option<Statement> {
    let fix = snapshot.merges.fixes.get(&issue.number);
    if let Some(fix) = fix
        .filter(|fix| fix.merged_at > issue.created_at && !issue.was_reopened_after(fix.merged_at))
    {
        let text = format!(
            "#{}, merged on {}: \"{}\"",
            fix.pull,
            fix.merged_at.strftime("%F"),
            fix.quote
        );
        return Some(Statement {
            number: fix.pull,
            by: format!("#{}", fix.pull),
            at: fix.merged_at,
            evidence: Evidence::linked(text, &fix.url),
        });
    }
    let statement = statements::fixer(issue, maintainers)?;
    (snapshot.ticket(statement.number)?.state == State::Merged).then_some(statement)
}

/// By its nature, or by the settings' `exemption`.
fn why_never_stale(
    issue: &Ticket,
    exemption: Option<String>,
    snapshot: &Snapshot,
) -> Option<String> {
    let is_pinned = snapshot
        .repository
        .as_ref()
        .is_some_and(|repository| repository.pinned.contains(&issue.number));
    let lists_issues =
        || regex!(r"(?m)^\s*[-*+] \[[ xX]\] +(#\d+|\S+/issues/\d+)").is_match(&issue.body);
    let has_tracking_label = ["parent-issue", "epic", "tracking"]
        .iter()
        .any(|label| issue.has_label(label));
    let why = if is_pinned {
        "it is pinned"
    } else if issue.sub_issues > 0 || has_tracking_label || lists_issues() {
        "it tracks other issues"
    } else if issue.body.contains(markers::DIGEST)
        && (snapshot.trusts(&issue.author) || issue.author.bot)
    {
        "it is the digest"
    } else if issue.has_label("bot:in-progress") {
        "it is in progress"
    } else {
        return exemption.map(|why| format!("it is exempt by {why}"));
    };
    Some(why.to_owned())
}

/// What people said. tidewatch's formulas are left out, but not what the operator had it post.
fn conversation(issue: &Ticket) -> impl DoubleEndedIterator<Item = &Comment> {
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
    let is_for_reporter = is_addressed || (mentions.is_empty() && follows_reporter);
    if !is_for_reporter {
        return None;
    }
    sentences(&text)
        .find(asks)
        .map(|sentence| fit(sentence, 160))
}

/// Whose turn it is. The backtest asks this of issues as they once were.
pub fn turn(issue: &Ticket, maintainers: &Maintainers, settings: &IssueSettings) -> Turn {
    let is_reporter = |comment: &Comment| comment.author.same_person(&issue.author);
    let is_outsider = !issue.author.bot && !maintainers.include(&issue.author);
    let said: Vec<&Comment> = conversation(issue).collect();
    let last_word = said
        .iter()
        .rposition(|comment| !is_reporter(comment) && maintainers.include(&comment.author));
    let label = issue
        .labels
        .iter()
        .find(|label| settings.is_needs_info(label));

    let mut questions = Vec::new();
    if let Some(name) = label {
        let at = issue
            .labelled_at(name)
            .or(last_word.map(|at| said[at].created_at))
            .unwrap_or(issue.created_at);
        questions.push((
            at,
            Evidence::new(format!("Labelled {name}, as of {}", at.strftime("%F"))),
        ));
    }
    if let Some(position) = last_word
        && (is_outsider || label.is_some())
    {
        let comment = said[position];
        let before = said[..position]
            .iter()
            .rfind(|earlier| !earlier.author.same_person(&comment.author));
        if let Some(quote) = asking(
            comment,
            &issue.author,
            before.is_none_or(|earlier| is_reporter(earlier)),
        ) {
            let text = format!(
                "{} on {}: \"{quote}\"",
                comment.author.name(),
                comment.created_at.strftime("%F")
            );
            questions.push((comment.created_at, Evidence::linked(text, &comment.url)));
        }
    }

    match questions.into_iter().max_by_key(|(at, _)| *at) {
        // A deleted account will not answer.
        Some((at, evidence)) if issue.author.login.is_some() => {
            let question = Box::new(QuestionToReporter {
                at,
                label: label.cloned(),
                evidence,
            });
            match said
                .iter()
                .rfind(|comment| is_reporter(comment) && comment.created_at > at)
            {
                Some(answer) => {
                    Turn::Answered(question, Box::new(as_answer(answer, &issue.author)))
                }
                None => Turn::Reporter(question),
            }
        }
        _ if is_outsider && last_word.is_none() => Turn::FirstResponse,
        _ => Turn::Nobody,
    }
}

fn as_answer(comment: &Comment, reporter: &Author) -> ReportersAnswer {
    let text = format!(
        "{}: \"{}\"",
        reporter.name(),
        fit(&prose(&comment.body), 160)
    );
    ReportersAnswer {
        at: comment.created_at,
        evidence: Evidence::linked(text, &comment.url),
    }
}

fn nudged_at(issue: &Ticket) -> Option<Timestamp> {
    let nudge = issue
        .comments
        .iter()
        .rfind(|comment| comment.by_product() && comment.carries(markers::NUDGE));
    nudge.map(|nudge| nudge.created_at)
}

fn warned_at(issue: &Ticket, stale_label: Option<&String>) -> Option<Timestamp> {
    let nudged_at = nudged_at(issue);
    let by_bot = || {
        issue
            .comments
            .iter()
            .rfind(|comment| comment.author.bot)
            .map(|warning| warning.created_at)
    };
    let labelled_at = stale_label.map(|label| {
        issue
            .labelled_at(label)
            .or(nudged_at)
            .or_else(by_bot)
            .unwrap_or(issue.updated_at)
    });
    labelled_at.max(nudged_at)
}
