//! Claims that something is fixed, or is a duplicate. A question, a guess or a denial is no claim.

use std::rc::Rc;

use super::hedge::{Hedge, hedge_positions};
use super::{Prose, around, is_question};
use crate::text::{Pattern, fit, regex, without_comments, without_inline_code};

/// A sentence is quoted whole, unless it is longer than this.
pub const LONGEST_QUOTE: usize = 400;

/// A phrase such as "fixed by" that is said without doubt.
#[derive(Debug)]
pub struct Assertion {
    pub sentence: Rc<str>,
    before: String,
    /// The words that follow the phrase.
    pub object: String,
}

impl Assertion {
    /// The issue or pull request of this repository that follows the phrase.
    pub fn number(&self, repo: &str) -> Option<u64> {
        let named = reference().captures(&self.object)?;
        number_in(&named, repo).filter(|_| named.get_match().start() == 0)
    }

    /// The version, commit or branch that follows the phrase and ends the sentence.
    pub fn revision(&self) -> Option<&str> {
        let named = regex!(r"^(v?\d+(\.\d+)+|[0-9a-f]{7,40}|master|main)[.!]?$")
            .captures(self.object.trim())?;
        Some(named.get(1)?.as_str())
    }

    /// Whether the claim is about the issue that it was written on. "#7 is a duplicate of #9" and
    /// "for one case, it was fixed in #14" are about something else.
    fn is_about_this_issue(&self) -> bool {
        let is_this = regex!(
            r"(?ix) ^\W* ((so|and|ok|okay|yes|yep|indeed|closing|closed|as|thanks|thank\ you
            |for\ (the\ report|reporting))\W+)*
            ((this|it|that)(\ (issue|bug|one|problem|feature|request|report))?|the\ (issue|bug
            |problem))?
            (\W*\b(is|s|was|has|been|got|now|already|finally|indeed|actually|just|an?|exact))* \W*$"
        );
        !self.before.contains(['#', '/']) && is_this.is_match(&self.before)
    }
}

fn reference() -> &'static Pattern {
    regex!(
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
        // The pattern is slow, as it may begin at any word, so a cheaper one is tried first.
        .captures_iter(if regex!(r"(?i)(#|/issues/|/pull/|gh-)\d").is_match(text) {
            text
        } else {
            ""
        })
        .filter_map(move |named| number_in(&named, repo))
}

impl Prose<'_> {
    fn assertions(&self, phrase: &Pattern) -> Vec<Assertion> {
        if !phrase.is_match(self.body) {
            return Vec::new();
        }
        let doubts = [
            Hedge::Denial,
            Hedge::Condition,
            Hedge::Doubt,
            Hedge::Possibility,
            Hedge::Part,
        ];
        let qualifiers = [Hedge::Contrast, Hedge::Doubt, Hedge::Part];
        let attempt = regex!(r"(?i)\b(will|looks?|attempts?|tr(y|ies)|helps?|towards?|reverts?)\b");
        let mut found = Vec::new();
        for sentence in self
            .sentences()
            .filter(|it| !is_question(it) && phrase.is_match(it))
        {
            let spoken = without_inline_code(sentence);
            let quoted: Rc<str> = fit(sentence, LONGEST_QUOTE).into();
            let attempted_at = attempt.find(&spoken).map(|it| it.start());
            let first_doubt = hedge_positions(&spoken, &doubts).chain(attempted_at).min();
            let last_qualifier = hedge_positions(&spoken, &qualifiers).max();
            for said in phrase.find_iter(&spoken) {
                if first_doubt.is_none_or(|at| at >= said.start())
                    && last_qualifier < Some(said.end())
                {
                    let (before, object) = around(&spoken, said);
                    found.push(Assertion {
                        sentence: quoted.clone(),
                        before: before.to_owned(),
                        object: object.to_owned(),
                    });
                }
            }
        }
        found
    }

    /// Finds claims such as "Fixes …" in a pull request or a commit.
    pub fn claims_to_fix(&self) -> Vec<Assertion> {
        self.assertions(regex!(
            r"(?i)\b(fix(e[sd])?|close[sd]?|resolve[sd]?):? +(issue +)?"
        ))
    }

    /// Finds claims such as "This was fixed by …" in a comment on an issue.
    pub fn claims_of_being_fixed(&self) -> Vec<Assertion> {
        let mut all = self.assertions(regex!(concat!(
            r"(?i)\b(fixed|resolved|solved|implemented|addressed) +",
            r"(by|in|on|via|with):? +((pr|pull request|commit|version|release) +)?",
        )));
        all.retain(Assertion::is_about_this_issue);
        all
    }

    /// Finds claims such as "This is a duplicate of …" in a comment on an issue.
    pub fn claims_of_being_a_duplicate(&self) -> Vec<Assertion> {
        let mut all = self.assertions(regex!(
            r"(?i)\b(dup(e|licate)? +of|duplicates):? +(issue +)?"
        ));
        all.retain(Assertion::is_about_this_issue);
        all
    }

    /// Whether the comment only says that the issue is fixed, gives thanks, or does both.
    pub fn only_agrees_with_fix(&self) -> bool {
        let statement = regex!(
            r"(?ix) \b( (this|it|that)(\ (issue|bug|one))? (\ (is|was|has\ been|got)|'s) \ )? ((now
            |already)\ )?
            (fixed|resolved|solved|implemented|addressed) \ +(by|in|on|via|with):? \ +
            ((pr|pull\ request|commit|version|release)\ +)? (\S*(\#|/pull/)\d+|v?\d+(\.\d+)+
            |[0-9a-f]{7,40}|master|main) \b
        | \b(so\ )?closing(\ (this|it|as))?\b | \bfor\ (the\ report|reporting(\ (it|this))?)\b"
        );
        let text = without_comments(self.body).replace('’', "'");
        Prose::of(&statement.replace_all(&text, " thanks ")).is_formula()
    }
}
