//! Whether a reporter says that their issue is solved or can be closed. If there is any doubt about
//! what is meant, the cue abstains.

use super::Prose;
use super::hedge::{Hedge, has_hedge};
use crate::text::{regex, without_inline_code};

/// A comment with more bytes than this is taken to say more than that the issue is solved.
const LONGEST: usize = 700;

/// Whether the clause withdraws the issue. The pattern must match the whole clause, so that "you
/// can close it with Esc" and "not sure this can be closed" do not count.
fn withdraws(clause: &str) -> bool {
    regex!(
        r"(?x) ^ ((so|and|then|ok|okay|yes|yep|anyway|therefore|thus|hence|update|edit|i\ think
        |i\ believe|i\ think\ that)\ )*
        ( (this|it|(this|the|my)\ (issue|ticket|bug|report|one)|issue) \ (can|could|may
        |should)\ (now\ |safely\ |probably\ )?be\ closed
        | (feel\ free\ to|please|you\ (can|may)|we\ can|go\ ahead\ and|(ok|okay|fine|safe|happy
        |good)\ to|i'll|i\ will) \ close
            (\ (it|this|(this|the)\ (issue|ticket|bug|report|one)))?
        | closing (\ (it|this|(this|the)\ (issue|ticket)))?
        | never\ ?mind | nvm
        | ((this|it|(this|the|my)\ (issue|problem|bug)|issue|problem)(\ is|\ was|\ has\ been|\ got
        |'s)?\ (now\ )?)? (solved|resolved|fixed)
        | (i|i've|i\ have|that|this|it|upgrading|updating)\ (solved|resolved|fixed)\ (it|this|(the
        |my)\ (issue|problem))
        | ((it|this|everything|all)\ )?(works|is\ working)\ (fine\ |well\ 
        |perfectly\ )?(for\ me\ )?now
        | (i\ )?(cannot|can't|can\ not)\ reproduce\ (it\ |this\ )?(any\ ?more|any\ longer)
        | (i\ )?can\ no\ longer\ reproduce(\ it|\ this)?
        | ((this|it)(\ is|'s)?\ )?no\ longer\ (happens|occurs|an\ issue|a\ problem|needed|relevant
        |reproducible)
        )
        (\ (now|then|for\ me|on\ my\ (end|side)|as\ (resolved|solved|fixed|completed)|thanks
        |thank\ you))* $"
    )
    .is_match(clause)
}

/// Whether the text has a condition, a contrast, a wish to keep the issue open, or a tone that says
/// the opposite.
fn has_reservation(text: &str) -> bool {
    // In these phrases, "another" does not name a second fault, and "right" is not sarcastic.
    let harmless = regex!(concat!(
        r"\b(another|a different) (way|approach|route|direction|solution|library",
        r"|tool)\b|(\b(is|are|was|were)|'re) right\b",
    ));
    let text = harmless.replace_all(text, "that");
    let other_meaning = regex!(
        r"(?x) [🙄😒🙃😡] | /s\b | \.\.\. | …
        | \b( after\ (it|this|that|the) | workarounds? | work\ around | for\ now | temporar\w+
        | locally | my\ fork | re-?open\w* | open
            | guess | apparently | whatever | obviously | sure | right | nobody | no\ ?one
            | ignor\w+ | giving\ up | give\ up
            | kidding | sarcas\w+ | says? | said | claims? | told | the\ other | another
            | different | second | also | remain\w* )\b
        | (\bnot|n't|\bnever)\ (\w+\ ){0,2}(clos|fix|solv|resolv|work|true|really)\w* | \bnot\W*$
        | (^|[.!]\ )no\W*$"
    );
    has_hedge(
        &text,
        &[
            Hedge::Condition,
            Hedge::Contrast,
            Hedge::Part,
            Hedge::Question,
        ],
    ) || other_meaning.is_match(&text)
}

/// Returns the text in lower case, without what the writer only quotes or has struck out.
fn spoken(text: &str) -> String {
    let own = regex!(r#""[^"]*"|“[^”]*”|~~.*?~~"#).replace_all(text, " quoted ");
    without_inline_code(&own)
        .to_lowercase()
        .replace(['*', '_'], "")
}

impl Prose<'_> {
    /// The sentence which says that the issue is solved or can be closed.
    pub fn withdrawal(&self) -> Option<&str> {
        // Every clause that withdraws has one of these words, and they are much cheaper to look
        // for.
        if !regex!(r"(?i)clos|never|nvm|solved|fixed|work|reproduce|longer").is_match(self.body)
            || self.text().len() > LONGEST
            || has_reservation(spoken(self.text()).trim())
        {
            return None;
        }
        let says_so = |sentence: &&str| {
            let sentence = spoken(sentence);
            let mut clauses = regex!(r"[,;:!()—–]|\.(\s|$)| - | so | and ").split(&sentence);
            clauses.any(|it| withdraws(&Vec::from_iter(it.split_whitespace()).join(" ")))
        };
        self.sentences().filter(says_so).last()
    }
}
