//! What the writer says that they will do.

use super::hedge::{Hedge, has_hedge};
use super::{Prose, is_question};
use crate::text::regex;

/// A kind of promise. A sentence that fits several kinds gets the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Promise {
    /// "I'll do that in a follow-up."
    FollowUp,
    /// "This will be closed if there is no reply."
    CloseOnSilence,
    /// "I'll fix it."
    Change,
    /// "I'll take a look."
    Attention,
}

impl Promise {
    /// The kinds of promise that leave the next move with the writer.
    pub const OF_WORK: &[Self] = &[Self::Change, Self::Attention];

    pub(super) fn of(sentence: &str) -> Option<Self> {
        let will = regex!(
            r"(?ix) (?:\b(?:I|we)(?:'ll|\ will|'m\ going\ to|\ plan\ to)
            | (?:^|[,!]\s+)will) \ (?:\w+\ ){0,2}?
                (?: (?<change>do|fix|address|update|rebase|add|push|change|rework|remove|drop)
                | look | review | merge | check | test | investigate | get\ (?:back|to)
                | take\ a\ look )\b
            | \b(?:I'm|I\ am|still)\ working\ on\b"
        );
        if puts_off(sentence) {
            Some(Self::FollowUp)
        } else if threatens_a_close(sentence) {
            Some(Self::CloseOnSilence)
        } else if will.captures(sentence)?.name("change").is_some() {
            Some(Self::Change)
        } else {
            Some(Self::Attention)
        }
    }
}

fn puts_off(sentence: &str) -> bool {
    let later = regex!(
        r"(?ix) \b(in|for|as|to|into)\ (an?\ |the\ |some\ )?( follow[\ -]?ups?
        | (separate|later|another|future|next|subsequent)\ (pr|pull\ request|change|patch) )\b
        | \b(will|'ll)\ follow[\ -]?up\b | \b(leave|leaving|left|save|saving)\ (this|that
        |it)\ for\ later\b"
    );
    let denies = regex!(r"(?i)\b(no need|rather than|instead of|not in|already|was done)\b|#\d");
    later.is_match(sentence) && !denies.is_match(sentence)
}

fn threatens_a_close(sentence: &str) -> bool {
    let closes = regex!(r"(?i)\b(will|'ll|going to|shall|may)( \w+){0,3} closed?\b");
    let on_silence = regex!(
        r"(?ix) \b(if|unless|without|absent)\b.*\b(activity|respon\w+|repl(y|ies)|hear|answer
        |feedback|updates?|info\w*|objections?)\b
        | \b(in|within|after)\ (\d+|an?|one|two|a\ few)\ (more\ )?(days?|weeks?|months?)\b"
    );
    let denies = regex!(r"(?i)\b(will|shall|may) (not|never)\b|\bnot going\b");
    closes.is_match(sentence)
        && on_silence.is_match(sentence)
        && !denies.is_match(sentence)
        && !is_question(sentence)
}

impl Prose<'_> {
    /// The first sentence that is a promise of one of these kinds.
    pub fn promise(&self, kinds: &[Promise]) -> Option<&str> {
        self.sentences()
            .find(|it| Promise::of(it).is_some_and(|kind| kinds.contains(&kind)))
    }

    pub fn has_condition(&self) -> bool {
        has_hedge(self.text(), &[Hedge::Condition])
            || regex!(r"(?i)\b(after|then|and (I|we)('ll| will))\b").is_match(self.text())
    }

    pub fn announces_a_close(&self) -> bool {
        // Most comments lack the word, and looking for it costs far less.
        regex!(r"(?i)close").is_match(self.body)
            && self.promise(&[Promise::CloseOnSilence]).is_some()
    }

    /// Whether the comment asks, promises or passes the matter on, and so is not yet an answer.
    pub fn is_open_ended(&self) -> bool {
        let undecided = regex!(concat!(
            r"(?i)\b(i|we)('ll| will| should| could| need)\b",
            r"|\b(not sure|no idea|todo|look into|leav\w+ (it|this) open)\b",
            r"|^\W*(cc\b|@\S+\s*$)",
        ));
        self.has_question()
            || self.promise(Promise::OF_WORK).is_some()
            || undecided.is_match(self.text())
    }
}
