//! A reviewer's verdict in words, such as `ACK 1a2b3c4` and `LGTM`.

use super::is_plain_agreement;
use crate::text::{phrase, prose, regex, sentences, without_comments};

/// Only so many bytes on either side of a keyword are read, which keeps the cost linear.
const CLAUSE: usize = 240;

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

impl WrittenVote {
    /// Of several in one text, the most guarded counts, but for "Concept ACK" beside a real one.
    pub fn in_text(body: &str) -> Option<Self> {
        if !regex!(r"(?i-u)ack\b|lgtm|\br[+-]").is_match(body) {
            return None;
        }
        let text = without_comments(&prose(body));
        let is_formula = is_plain_agreement(body);
        let all = sentences(&text).flat_map(|sentence| {
            let keywords = phrase!(r"(?i)\b(?:re-?)?(?:(?:ut|t|cr)?ack|nack|lgtm)\b|\br[+-]");
            keywords.find_iter(sentence).filter_map(move |found| {
                let start = sentence.ceil_char_boundary(found.start().saturating_sub(CLAUSE));
                let end = sentence.floor_char_boundary(found.end() + CLAUSE);
                let before = &sentence[start..found.start()];
                Self::at(
                    before,
                    found.as_str(),
                    &sentence[found.end()..end],
                    is_formula,
                )
            })
        });
        all.min_by_key(|vote| match vote.kind {
            VoteKind::Objection | VoteKind::Withdrawal => (0, false),
            VoteKind::Approval => (1, vote.sha.is_none()),
            VoteKind::Sympathy => (2, false),
        })
    }

    /// A keyword is a verdict only where it opens a clause: "needs an ACK" and "your ACK" merely speak of one.
    fn at(before: &str, keyword: &str, after: &str, is_formula: bool) -> Option<Self> {
        let opening = regex!(
            r"(?ix) (?:^[\s*_>\#-]*|[,;:]\s+|\s[-–—]+\s) /?
            ((?:(?:(?:un|lightly\s)?tested|code|review|cr|light|full|weak|strong|overall|otherwise|still|also|and|so|this|it|all
                |(?:the\s)?changes?|post|merge|re|concept|approach|idea)[\s-]+)*) [*_]* $"
        );
        let qualifiers = opening.captures(before)?[1].to_lowercase();
        let sha = phrase!(r"^[\s:,.`*_]*(?:(?:of|for|on|at|commit)\s+)*[`\[]*(?:https?://\S+/)?([0-9a-fA-F]{7,40})\b")
            .captures(after)
            .map(|found| found[1].to_lowercase());
        let keyword = keyword.to_lowercase();
        // In a network protocol, an ACK is a packet; and `r+` is a file's mode.
        let goes_on_as_a_noun = phrase!(
            r"(?i)^['’/=(]|^[\w-]|^\s+(is|was|are|were|has|means|from @|packets?|frames?|messages?|flags?|bits?|numbers?|timeouts?|handling|modes?)\b"
        );
        let is_question = sha.is_none() && regex!(r"^[^,;]*\?").is_match(after);
        if goes_on_as_a_noun.is_match(after) || is_question {
            return None;
        }
        let is_of_the_idea = regex!(r"(concept|approach|idea)[\s-]*$").is_match(&qualifiers);
        let is_conditional = phrase!(
            r"(?i)\b(if|once|after|when|but|except|apart|aside|mod|modulo|pending|provided|conditional|assuming|otherwise)\b"
        );
        let kind = if keyword == "r-" || after.trim_start().starts_with("cancel") {
            VoteKind::Withdrawal
        } else if keyword.ends_with("nack") {
            VoteKind::Objection
        } else if is_of_the_idea
            || (sha.is_none()
                && (is_conditional.is_match(after) || is_conditional.is_match(&qualifiers)))
        {
            VoteKind::Sympathy
        } else if keyword == "ack" && qualifiers.is_empty() && sha.is_none() && !is_formula {
            // Among other words, a bare "ack" may only say that a message has arrived.
            return None;
        } else {
            VoteKind::Approval
        };
        Some(Self { kind, sha })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(text: &str) -> Option<VoteKind> {
        WrittenVote::in_text(text).map(|vote| vote.kind)
    }

    #[test]
    fn the_usual_words_approve_and_may_name_their_commit() {
        for text in [
            "LGTM",
            "/lgtm",
            "r+",
            "Thanks! utACK.",
            "Overall lgtm",
            "**ACK**",
            "Concept and tested ACK",
        ] {
            assert_eq!(kind(text), Some(VoteKind::Approval), "{text}");
        }
        for text in [
            "ACK 1a2b3c4",
            "re-ACK `1A2B3C4`, only a rebase since",
            "Approach ACK, utACK 1a2b3c4",
            "Nice.\r\n\r\nCode review ACK https://example.com/a/b/pull/1/commits/1a2b3c4",
        ] {
            let vote = WrittenVote::in_text(text).unwrap();
            assert_eq!(
                (vote.kind, vote.sha.as_deref()),
                (VoteKind::Approval, Some("1a2b3c4")),
                "{text}"
            );
        }
    }

    #[test]
    fn an_idea_or_a_condition_approves_nothing() {
        for text in [
            "Concept ACK",
            "concept-ACK 1a2b3c4",
            "LGTM once the test is there",
            "LGTM, but add a test",
        ] {
            assert_eq!(kind(text), Some(VoteKind::Sympathy), "{text}");
        }
        assert_eq!(
            kind("Concept NACK. The docs: LGTM"),
            Some(VoteKind::Objection)
        );
        assert_eq!(kind("/lgtm cancel"), Some(VoteKind::Withdrawal));
    }

    #[test]
    fn speaking_of_a_verdict_gives_none() {
        for text in [
            "> ACK 1a2b3c4\n\nThanks.",
            "```\nLGTM\n```",
            "<!-- LGTM -->",
            "Write `LGTM` when you are done.",
            "This needs an ACK from @mira",
            "Sorry to invalidate your ACK 1a2b3c4.",
            "Not LGTM",
            "Ack, I'll take a look next week.",
            "@mira, ACK?",
            "ACK packets are dropped here.",
            "Open it with r+ instead.",
            "Take it back, stack it.",
        ] {
            assert_eq!(kind(text), None, "{text}");
        }
    }
}
