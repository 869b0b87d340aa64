//! Plain statements that an issue is a duplicate, or is fixed. A question, a guess or a denial is no statement.

use regex::Regex;

use crate::model::{Comment, Evidence, Statement, Ticket};
use crate::status::Maintainers;
use crate::text::{fit, prose, regex, sentences, without_comments, without_inline_code};

/// The number in this repository that follows each match, with its sentence.
fn stated(text: &str, lead: &Regex, repo: &str) -> Vec<(u64, String)> {
    if !lead.is_match(text) {
        return Vec::new();
    }
    let doubt = regex!(
        r"(?i)n['’]t\b|\b(not|no|never|maybe|may|might|could|would|will|should|if|unless|once|when|whether|perhaps|possibl[ey]|probabl[ey]|likely|potential(ly)?|partial(ly)?|partly|part|almost|nearly|mostly|seems?|looks?|think|thought|guess|hope(fully)?|attempts?|tr(y|ies)|helps?|towards?|reverts?)\b"
    );
    let reference = regex!(
        r"(?i)^(?:(?:https?://[^/\s]+/)?([\w.-]+/[\w.-]+)(?:#|/issues/|/pull/)|#|gh-)(\d{1,9})\b"
    );
    let text = without_inline_code(&without_comments(&prose(text)));
    let mut found = Vec::new();
    for sentence in sentences(&text).filter(|sentence| !sentence.ends_with('?')) {
        for said in lead
            .find_iter(sentence)
            .filter(|said| !doubt.is_match(&sentence[..said.start()]))
        {
            let named = reference.captures(&sentence[said.end()..]);
            let here = named.filter(|named| {
                named
                    .get(1)
                    .is_none_or(|other| other.as_str().eq_ignore_ascii_case(repo))
            });
            let is_qualified =
                regex!(r"(?i)\b(partial(ly)?|partly|in part|but|except|i think|maybe|probably)\b")
                    .is_match(&sentence[said.end()..]);
            if !is_qualified && let Some(number) = here.and_then(|named| named[2].parse().ok()) {
                found.push((number, fit(sentence, 160)));
            }
        }
    }
    found
}

/// The issues that a pull request's text says it fixes.
pub fn fixed_issues(text: &str, repo: &str) -> Vec<(u64, String)> {
    stated(
        text,
        regex!(r"(?i)(?-u:\b)(fix(e[sd])?|close[sd]?|resolve[sd]?):? +(issue +)?"),
        repo,
    )
}

/// The latest statement of a maintainer about this issue, unless the issue was reopened after it.
fn latest(issue: &Ticket, lead: &Regex, maintainers: &Maintainers) -> Option<Statement> {
    // "#7 is a duplicate of #9" is about #7.
    let is_about_this = |quote: &str| {
        lead.find(quote)
            .is_some_and(|said| !quote[..said.start()].contains(['#', '/']))
    };
    let statement_in = |comment: &Comment| {
        let mut all = stated(&comment.body, lead, maintainers.repo()).into_iter();
        let (number, quote) =
            all.find(|(number, quote)| *number != issue.number && is_about_this(quote))?;
        let by = comment.author.name().to_owned();
        let evidence = Evidence::linked(format!("{by}: \"{quote}\""), &comment.url);
        Some(Statement {
            number,
            by,
            at: comment.created_at,
            evidence,
        })
    };
    issue
        .comments
        .iter()
        .rev()
        .filter(|comment| !comment.author.bot && maintainers.include(&comment.author))
        .find_map(statement_in)
        .filter(|statement| !issue.was_reopened_after(statement.at))
}

pub fn original(issue: &Ticket, maintainers: &Maintainers) -> Option<Statement> {
    latest(
        issue,
        regex!(r"(?i)(?-u:\b)(dup(e|licate)? +of|duplicates):? +(issue +)?"),
        maintainers,
    )
}

pub fn fixer(issue: &Ticket, maintainers: &Maintainers) -> Option<Statement> {
    latest(
        issue,
        regex!(
            r"(?i)(?-u:\b)(fixed|resolved|solved|implemented|addressed) +(by|in|via|with):? +((pr|pull request) +)?"
        ),
        maintainers,
    )
}
