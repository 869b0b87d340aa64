//! What a comment says. No other module matches patterns against conversation, except routing,
//! which has a specification of its own.
//!
//! [`Prose`] cleans a comment once, and each file here adds the answer, or *cue*, to one question
//! about it. A formula (see `formula.rs`) counts as a fact. Every other cue is a hint: it may hold
//! a step back or pre-fill a reversible one, and never clears an objection. `examples.txt` has the
//! examples, and its snapshot shows every effect of a changed pattern.

mod assent;
mod bot_finding;
mod bump;
mod claim;
mod defect;
#[cfg(test)]
mod example_tests;
mod formula;
mod hedge;
mod mention;
pub mod names;
mod promise;
mod reply;
mod request;
mod topic;
mod vote;
mod waiting;
mod withdrawal;

pub use bump::bump_in;
pub use claim::{Assertion, LONGEST_QUOTE, references};
pub use defect::Severity;
pub use formula::HoldCommand;
pub use promise::Promise;
pub use request::Ask;
pub use topic::{Topic, telling_words};
pub use vote::{VoteKind, WrittenVote};
pub use waiting::{Wait, release_named_in};

use std::borrow::Cow;
use std::cell::OnceCell;

use crate::text::{edited, sentences, without_comments, without_details, without_quotes};

/// Only this many bytes on either side of a keyword are read, which keeps the cost linear.
const CLAUSE: usize = 240;

/// A comment or a description. Its text is cleaned on first use.
pub struct Prose<'a> {
    body: &'a str,
    text: OnceCell<Cow<'a, str>>,
    /// The severity of the comment's opening tag. It is cached because several rules ask for it.
    severity: OnceCell<Option<Severity>>,
}

impl<'a> Prose<'a> {
    pub fn of(body: &'a str) -> Self {
        Self {
            body,
            text: OnceCell::new(),
            severity: OnceCell::new(),
        }
    }

    /// The writer's own words: no quotations, code blocks, HTML comments, or the folded sections
    /// that bots add.
    pub fn text(&self) -> &str {
        self.text.get_or_init(|| {
            let visible = edited(without_quotes(self.body), without_comments);
            edited(visible, without_details)
        })
    }

    pub fn sentences(&self) -> impl Iterator<Item = &str> {
        sentences(self.text())
    }
}

fn is_question(sentence: &str) -> bool {
    sentence.ends_with(['?', '？'])
}

/// The text just before and just after a keyword.
fn around<'t>(text: &'t str, keyword: regex::Match) -> (&'t str, &'t str) {
    let start = text.ceil_char_boundary(keyword.start().saturating_sub(CLAUSE));
    let end = text.floor_char_boundary(keyword.end() + CLAUSE);
    (&text[start..keyword.start()], &text[keyword.end()..end])
}
