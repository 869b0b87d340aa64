//! A reviewer's verdict in words, such as `ACK 1a2b3c4` and `LGTM`.

use std::cell::LazyCell;

use super::hedge::{Hedge, has_hedge};
use super::{Prose, around};
use crate::text::regex;

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum VoteKind {
    #[strum(to_string = "approved")]
    Approval,
    #[strum(to_string = "objected to")]
    Objection,
    /// "Concept ACK", or an approval on a condition. It approves nothing.
    #[strum(to_string = "liked the idea of")]
    Sympathy,
    /// It takes an earlier verdict back.
    #[strum(to_string = "took back a verdict on")]
    Withdrawal,
}

/// A verdict in the writer's own words.
#[derive(Debug, PartialEq)]
pub struct WrittenVote {
    pub kind: VoteKind,
    /// The commit that it names, perhaps shortened.
    pub sha: Option<String>,
}

impl Prose<'_> {
    /// Returns the comment's verdict. If it has several, an objection wins over an approval, and an
    /// approval over "Concept ACK".
    pub fn vote(&self) -> Option<WrittenVote> {
        if !regex!(r"(?i)ack\b|lgtm|\br[+-]").is_match(self.body) {
            return None;
        }
        let is_formula = &LazyCell::new(|| self.is_formula());
        let keywords = regex!(r"(?i)\b(?:re-?)?(?:(?:ut|t|cr)?ack|nack|lgtm)\b|\br[+-]");
        let all = self.sentences().flat_map(|sentence| {
            keywords.find_iter(sentence).filter_map(move |found| {
                let (before, after) = around(sentence, found);
                WrittenVote::at(before, found.as_str(), after, || **is_formula)
            })
        });
        all.min_by_key(|vote| match vote.kind {
            VoteKind::Objection | VoteKind::Withdrawal => (0, false),
            VoteKind::Approval => (1, vote.sha.is_none()),
            VoteKind::Sympathy => (2, false),
        })
    }
}

impl WrittenVote {
    /// A keyword is a verdict only where it opens a clause: "needs an ACK" and "your ACK" merely
    /// speak of one.
    fn at(before: &str, keyword: &str, after: &str, is_formula: impl Fn() -> bool) -> Option<Self> {
        let opening = regex!(
            r"(?ix) (?:^[\s*_>\#-]*|[,;:]\s+|\s[-–—]+\s) /?
            ((?:(?:(?:un|lightly\s)?tested|code|review|cr|light|full|weak|strong|overall|otherwise
            |still|also|and|so|this|it|all
                |(?:the\s)?changes?|post|merge|re|concept|approach|idea)[\s-]+)*) [*_]* $"
        );
        let qualifiers = opening.captures(before)?[1].to_lowercase();
        let sha = regex!(concat!(
            r"^[\s:,.`*_]*(?:(?:of|for|on|at|commit)\s+)*[`\[]*(?:https?://\S+/)?",
            r"([0-9a-fA-F]{7,40})\b",
        ))
        .captures(after)
        .map(|found| found[1].to_lowercase());
        let is_in_capitals = keyword == "ACK";
        let keyword = keyword.to_lowercase();
        // In a network protocol, an ACK is a packet; and `r+` is a file's mode.
        let goes_on_as_a_noun = regex!(concat!(
            r"(?i)^['’/=(]|^[\w-]|^\s+(is|was|are|were|has|means|from @|packets?",
            r"|frames?|messages?|flags?|bits?|numbers?|timeouts?|handling|modes?)\b",
        ));
        let is_question = sha.is_none() && regex!(r"^[^,;]*\?").is_match(after);
        if goes_on_as_a_noun.is_match(after) || is_question {
            return None;
        }
        let is_of_the_idea = regex!(r"(concept|approach|idea)[\s-]*$").is_match(&qualifiers);
        let is_conditional = || {
            has_hedge(after, &[Hedge::Condition, Hedge::Contrast])
                || regex!(r"(?i)\b(after|mod)\b").is_match(after)
                || qualifiers.contains("otherwise")
        };
        let kind = if keyword == "r-" || after.trim_start().starts_with("cancel") {
            VoteKind::Withdrawal
        } else if keyword.ends_with("nack") {
            VoteKind::Objection
        } else if is_of_the_idea || (sha.is_none() && is_conditional()) {
            VoteKind::Sympathy
        } else if keyword == "ack"
            && qualifiers.is_empty()
            && sha.is_none()
            && !(is_in_capitals && is_formula())
        {
            // In small letters or among other words, "ack" may only say that a message has arrived.
            return None;
        } else {
            VoteKind::Approval
        };
        Some(Self { kind, sha })
    }
}

impl Prose<'_> {
    /// Whether a line has the form of an order to a bot, such as `/close` or `bors merge`.
    pub fn has_command(&self) -> bool {
        regex!(concat!(
            r"(?im)^[ \t]*([/!.][a-z][\w-]*([ \t]|\r?$)|@?bors\b|@(dependabot|mergify)",
            r"|maintainer merge\b)",
        ))
        .is_match(self.body)
    }
}
