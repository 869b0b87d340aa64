//! Plain statements that an issue is a duplicate, or is fixed. A question, a guess or a denial is no statement.

use std::rc::Rc;

use crate::model::{Comment, FixPlace, Remark, Statement, Ticket};
use crate::status::Maintainers;
use crate::status::issue::remark;
use crate::text::{
    Pattern, fit, phrase, prose, regex, sentences, without_comments, without_inline_code,
};

/// A sentence is quoted whole, unless it is longer than this.
pub const LONGEST_QUOTE: usize = 400;

/// Only so many bytes on either side of a phrase are read, which keeps the cost linear.
const CLAUSE: usize = 240;

/// A sentence that has a phrase such as "fixed by", with the text around that phrase.
struct Phrase {
    sentence: Rc<str>,
    before: String,
    after: String,
}

impl Phrase {
    /// The issue or pull request of this repository that follows it.
    fn number(&self, repo: &str) -> Option<u64> {
        let named = reference()
            .captures(&self.after)
            .filter(|it| it.get(0).is_some_and(|all| all.start() == 0))?;
        number_in(&named, repo)
    }

    /// "#7 is a duplicate of #9" and "for one case, it was fixed in #14" are about something else.
    fn is_about_this_issue(&self) -> bool {
        let is_this = phrase!(
            r"(?ix) ^\W* ((so|and|ok|okay|yes|yep|indeed|closing|closed|as|thanks|thank\ you|for\ (the\ report|reporting))\W+)*
            ((this|it|that)(\ (issue|bug|one|problem|feature|request|report))?|the\ (issue|bug|problem))?
            (\W*\b(is|s|was|has|been|got|now|already|finally|indeed|actually|just|an?|exact))* \W*$"
        );
        !self.before.contains(['#', '/']) && is_this.is_match(&self.before)
    }
}

fn reference() -> &'static Pattern {
    phrase!(
        r"(?i)(?:(?:https?://[^/\s]+/)?([\w.-]+/[\w.-]+)(?:#|/issues/|/pull/)|#|\bgh-)(\d{1,9})\b"
    )
}

fn number_in(named: &regex::Captures, repo: &str) -> Option<u64> {
    let is_here = named
        .get(1)
        .is_none_or(|other| other.as_str().eq_ignore_ascii_case(repo));
    named[2].parse().ok().filter(|_| is_here)
}

/// The issues and pull requests of this repository that a text names.
pub fn references<'a>(text: &'a str, repo: &'a str) -> impl Iterator<Item = u64> + 'a {
    reference()
        // The pattern is slow, as it may begin at any word.
        .captures_iter(
            if regex!(r"(?i-u)(#|/issues/|/pull/|gh-)\d").is_match(text) {
                text
            } else {
                ""
            },
        )
        .filter_map(move |named| number_in(&named, repo))
}

/// Each use of the phrase that is said without doubt.
fn stated(text: &str, lead: &Pattern) -> Vec<Phrase> {
    if !lead.is_match(text) {
        return Vec::new();
    }
    let doubt = phrase!(
        r"(?i)n['’]t\b|\b(not|no|never|maybe|may|might|could|would|will|should|if|unless|once|when|whether|perhaps|possibl[ey]|probabl[ey]|likely|potential(ly)?|partial(ly)?|partly|part|almost|nearly|mostly|seems?|looks?|think|thought|guess|hope(fully)?|attempts?|tr(y|ies)|helps?|towards?|reverts?)\b"
    );
    let is_qualified =
        phrase!(r"(?i)\b(partial(ly)?|partly|in part|but|except|only|i think|maybe|probably)\b");
    let mut found = Vec::new();
    for sentence in sentences(&without_comments(&prose(text))).filter(|it| !it.ends_with('?')) {
        let spoken = without_inline_code(sentence);
        let quoted: Rc<str> = fit(sentence, LONGEST_QUOTE).into();
        let first_doubt = doubt.find(&spoken).map_or(usize::MAX, |it| it.start());
        let last_qualifier = is_qualified.find_iter(&spoken).last().map(|it| it.start());
        for said in lead.find_iter(&spoken) {
            if first_doubt >= said.start() && last_qualifier < Some(said.end()) {
                let start = spoken.ceil_char_boundary(said.start().saturating_sub(CLAUSE));
                let end = spoken.floor_char_boundary(said.end() + CLAUSE);
                found.push(Phrase {
                    sentence: quoted.clone(),
                    before: spoken[start..said.start()].to_owned(),
                    after: spoken[said.end()..end].to_owned(),
                });
            }
        }
    }
    found
}

/// The issues that a pull request's text says it fixes, each with its sentence.
pub fn fixed_issues(text: &str, repo: &str) -> Vec<(u64, String)> {
    let all = stated(
        text,
        phrase!(r"(?i)\b(fix(e[sd])?|close[sd]?|resolve[sd]?):? +(issue +)?"),
    );
    let mut seen = std::collections::HashSet::new();
    all.into_iter()
        .filter_map(|it| {
            Some((
                it.number(repo).filter(|it| seen.insert(*it))?,
                it.sentence.to_string(),
            ))
        })
        .collect()
}

/// The latest statement of a maintainer about this issue, unless the issue was reopened after it.
fn latest<T>(
    issue: &Ticket,
    lead: &Pattern,
    maintainers: &Maintainers,
    object: impl Fn(&Phrase) -> Option<T>,
) -> Option<(T, Remark)> {
    let statement_in = |comment: &Comment| {
        let all = stated(&comment.body, lead).into_iter();
        all.filter(Phrase::is_about_this_issue)
            .find_map(|it| Some((object(&it)?, remark(issue, comment, &it.sentence))))
    };
    let mut theirs = issue
        .comments
        .iter()
        .rev()
        .filter(|it| !it.is_hidden && maintainers.include(&it.author));
    theirs
        .find_map(statement_in)
        .filter(|(_, said)| !issue.was_reopened_after(said.at))
}

pub fn original(issue: &Ticket, maintainers: &Maintainers) -> Option<Statement> {
    let lead = phrase!(r"(?i)\b(dup(e|licate)? +of|duplicates):? +(issue +)?");
    let other = |phrase: &Phrase| {
        phrase
            .number(maintainers.repo())
            .filter(|it| *it != issue.number)
    };
    latest(issue, lead, maintainers, other).map(|(number, remark)| Statement { number, remark })
}

pub fn fixer(issue: &Ticket, maintainers: &Maintainers) -> Option<(FixPlace, Remark)> {
    let lead = phrase!(
        r"(?i)\b(fixed|resolved|solved|implemented|addressed) +(by|in|on|via|with):? +((pr|pull request|commit|version|release) +)?"
    );
    let place = |phrase: &Phrase| match phrase.number(maintainers.repo()) {
        Some(number) => (number != issue.number).then_some(FixPlace::Pull(number)),
        None => {
            let named = phrase!(r"^(v?\d+(\.\d+)+|[0-9a-f]{7,40}|master|main)[.!]?$")
                .captures(phrase.after.trim())?;
            Some(FixPlace::Named(named[1].to_owned()))
        }
    };
    latest(issue, lead, maintainers, place)
}

/// Whether the comment says that it is fixed, or thanks, or both, and nothing else.
pub fn only_agrees_with_fix(body: &str) -> bool {
    let statement = phrase!(
        r"(?ix) \b( (this|it|that)(\ (issue|bug|one))? (\ (is|was|has\ been|got)|'s) \ )? ((now|already)\ )?
            (fixed|resolved|solved|implemented|addressed) \ +(by|in|on|via|with):? \ +
            ((pr|pull\ request|commit|version|release)\ +)? (\S*(\#|/pull/)\d+|v?\d+(\.\d+)+|[0-9a-f]{7,40}|master|main) \b
        | \b(so\ )?closing(\ (this|it|as))?\b | \bfor\ (the\ report|reporting(\ (it|this))?)\b"
    );
    let text = without_comments(body).replace('’', "'");
    crate::prose::is_plain_agreement(&statement.replace_all(&text, " thanks "))
}
