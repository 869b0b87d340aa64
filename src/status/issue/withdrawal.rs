//! A reporter's word that their issue is solved or can be closed. Any doubt about what is meant is an abstention.

use super::{Talk, is_acknowledgement, remark};
use crate::model::Remark;
use crate::text::{phrase, prose, regex, sentences, without_comments, without_inline_code};

/// A longer comment has more to say than that.
const LONGEST: usize = 700;

/// Each is a whole clause, so that "you can close it with Esc" and "not sure this can be closed" are none.
fn withdraws(clause: &str) -> bool {
    regex!(
        r"(?x) ^ ((so|and|then|ok|okay|yes|yep|anyway|therefore|thus|hence|update|edit|i\ think|i\ believe|i\ think\ that)\ )*
        ( (this|it|(this|the|my)\ (issue|ticket|bug|report|one)|issue) \ (can|could|may|should)\ (now\ |safely\ |probably\ )?be\ closed
        | (feel\ free\ to|please|you\ (can|may)|we\ can|go\ ahead\ and|(ok|okay|fine|safe|happy|good)\ to|i'll|i\ will) \ close
            (\ (it|this|(this|the)\ (issue|ticket|bug|report|one)))?
        | closing (\ (it|this|(this|the)\ (issue|ticket)))?
        | never\ ?mind | nvm
        | ((this|it|(this|the|my)\ (issue|problem|bug)|issue|problem)(\ is|\ was|\ has\ been|\ got|'s)?\ (now\ )?)? (solved|resolved|fixed)
        | (i|i've|i\ have|that|this|it|upgrading|updating)\ (solved|resolved|fixed)\ (it|this|(the|my)\ (issue|problem))
        | ((it|this|everything|all)\ )?(works|is\ working)\ (fine\ |well\ |perfectly\ )?(for\ me\ )?now
        | (i\ )?(cannot|can't|can\ not)\ reproduce\ (it\ |this\ )?(any\ ?more|any\ longer)
        | (i\ )?can\ no\ longer\ reproduce(\ it|\ this)?
        | ((this|it)(\ is|'s)?\ )?no\ longer\ (happens|occurs|an\ issue|a\ problem|needed|relevant|reproducible)
        )
        (\ (now|then|for\ me|on\ my\ (end|side)|as\ (resolved|solved|fixed|completed)|thanks|thank\ you))* $"
    )
    .is_match(clause)
}

/// A condition, a contrast, a wish to keep it open, or a tone that says the opposite.
fn has_reservation(text: &str) -> bool {
    // Here "another" names no second fault, and "right" is no sneer.
    let harmless = phrase!(
        r"\b(another|a different) (way|approach|route|direction|solution|library|tool)\b|(\b(is|are|was|were)|'re) right\b"
    );
    let text = harmless.replace_all(text, "that");
    phrase!(
        r"(?x) [?？🙄😒🙃😡] | /s\b | \.\.\. | …
        | \b( but | however | although | though | still | yet | except | unless | until | once | if | when | after\ (it|this|that|the)
            | workarounds? | work\ around | partly | partially | for\ now | temporar\w+ | locally | my\ fork | re-?open\w* | open
            | guess | apparently | whatever | obviously | sure | right | nobody | no\ ?one | ignor\w+ | giving\ up | give\ up
            | kidding | sarcas\w+ | says? | said | claims? | told | the\ other | another | different | second | also | remain\w* )\b
        | (\bnot|n't|\bnever)\ (\w+\ ){0,2}(clos|fix|solv|resolv|work|true|really)\w* | \bnot\W*$ | (^|[.!]\ )no\W*$"
    )
    .is_match(&text)
}

/// The sentence that says so.
pub fn withdrawal_in(body: &str) -> Option<String> {
    // Each clause that withdraws has one of these, and looking for them costs far less.
    if !regex!(r"(?i-u)clos|never|nvm|solved|fixed|work|reproduce|longer").is_match(body) {
        return None;
    }
    let own = without_comments(&prose(body));
    let plain = |text: &str| {
        let spoken = regex!(r#""[^"]*"|“[^”]*”|~~.*?~~"#).replace_all(text, " quoted ");
        without_inline_code(&spoken)
            .to_lowercase()
            .replace('’', "'")
            .replace(['*', '_'], "")
    };
    if own.len() > LONGEST || has_reservation(plain(&own).trim()) {
        return None;
    }
    let says_so = |sentence: &&str| {
        let sentence = plain(sentence);
        let clauses = regex!(r"[,;:!()—–]|\.(\s|$)| - | so | and ").split(&sentence);
        clauses
            .map(|it| Vec::from_iter(it.split_whitespace()).join(" "))
            .any(|clause| withdraws(&clause))
    };
    sentences(&own).filter(says_so).last().map(str::to_owned)
}

impl Talk<'_> {
    /// Whoever has said more than thanks since may want it kept open.
    pub(super) fn withdrawal(&self) -> Option<Remark> {
        let position = self.said.iter().rposition(|it| self.is_reporters(it))?;
        let comment = self.said[position];
        let sentence = withdrawal_in(&comment.body)?;
        let stands = self.said[position + 1..]
            .iter()
            .all(|it| is_acknowledgement(&it.body))
            && !self.issue.was_reopened_after(comment.created_at);
        stands.then(|| remark(self.issue, comment, &sentence))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_word_withdraws() {
        for body in [
            "Cannot reproduce any more, this can be closed",
            "It was a typo in my config. Feel free to close this issue, thanks!",
            "Never mind, my mistake.",
            "Upgraded to 2.1 and it works fine now. Thanks!",
            "> Does it still happen?\n\nNo longer an issue for me.",
            "That was not a bug in widget, so **this can be closed**.",
            "Solved, thank you",
            "I took a different approach. Feel free to close.",
            "You're right, this can be closed.",
        ] {
            assert!(withdrawal_in(body).is_some(), "{body}");
        }
    }

    #[test]
    fn negation_sarcasm_quotation_and_other_meanings_do_not() {
        for body in [
            "please do *not* close",
            "Please don't close this.",
            "I don't think this can be closed.",
            "This can not be closed.",
            "Can this be closed?",
            "Oh sure, this can be closed, it only eats all my data.",
            "Great, fixed. /s",
            "Nobody answers, so I guess this can be closed",
            "> this can be closed\n\nNo.",
            "You wrote \"fixed, this can be closed\" and it crashes.",
            "```\nthis can be closed\n```",
            "This can be closed once #12 is merged.",
            "It works now, but only as root.",
            "The socket can be closed twice.",
            "You can close it with Esc.",
            "Export had the same fault until #14. Import could be fixed like that",
            "Fixed the typo in the description.",
            "Bitte nicht schließen, das Problem besteht weiter.",
            "This can be closed. Not!",
            "Yeah, right. This can be closed.",
            "It works now. I get a different error.",
        ] {
            assert_eq!(withdrawal_in(body), None, "{body}");
        }
    }
}
