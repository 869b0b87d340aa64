//! The text that a model is given, and the named passages in it that an answer may cite.

use std::collections::{BTreeMap, BTreeSet};

use arcstr::ArcStr;

use crate::domain::item::Evidence;
use crate::text::{cut_in_the_middle, fit, links, masked_for_model, one_line, without_comments};

const LONGEST_QUOTE: usize = 200;

#[derive(Clone, Default)]
pub struct Dossier {
    pub text: String,
    passages: BTreeMap<String, ShownPassage>,
    /// The addresses and the issues that the project or its maintainers have named, to which a
    /// draft may point.
    pub(super) vouched_links: BTreeSet<String>,
    pub(super) vouched_numbers: BTreeSet<u64>,
}

#[derive(Clone)]
struct ShownPassage {
    /// What the operator is told that it is.
    label: String,
    url: Option<ArcStr>,
    /// See [`bare_words`].
    words: String,
    commit: Option<String>,
}

pub struct PassageHead<'a> {
    pub name: &'a str,
    /// It follows the name, such as a speaker with their role and the date.
    pub about: &'a str,
    pub label: &'a str,
    pub url: Option<ArcStr>,
}

impl<'a> PassageHead<'a> {
    pub fn named(name: &'a str, about: &'a str) -> Self {
        Self {
            name,
            about,
            label: name,
            url: None,
        }
    }
}

/// Quotations are compared without case, spaces and punctuation, which models do not copy
/// faithfully.
fn bare_words(text: &str) -> String {
    let letters = text.chars().filter(|it| it.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

/// Secrets are masked before the text is cut, so that no half of one gets past.
pub fn shortened(text: &str, bytes: usize) -> String {
    cut_in_the_middle(masked_for_model(text).trim(), bytes)
}

/// A person's Markdown, without what GitHub does not show.
pub fn as_shown(markdown: &str, bytes: usize) -> String {
    shortened(&without_comments(markdown), bytes)
}

impl Dossier {
    pub fn heading(&mut self, title: &str) {
        self.text += &format!("\n# {title}\n");
    }

    pub fn line(&mut self, text: &str) {
        self.text += &one_line(text);
        self.text.push('\n');
    }

    /// Each line is marked, so that nobody's text can pass for a heading or for another speaker.
    pub fn quoted(&mut self, text: &str) {
        let is_break = |c: char| {
            matches!(
                c,
                '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}'
            )
        };
        for line in text.split(is_break).filter(|it| !it.trim().is_empty()) {
            self.text.extend(["> ", line.trim_end(), "\n"]);
        }
    }

    pub fn passage(&mut self, head: PassageHead, text: &str) {
        if self.has(head.name) {
            return;
        }
        self.line(format!("[{}] {}", head.name, head.about).trim_end());
        self.quoted(text);
        let passage = ShownPassage {
            label: head.label.to_owned(),
            url: head.url,
            words: bare_words(&format!("{} {text}", head.about)),
            commit: None,
        };
        self.passages.insert(head.name.to_lowercase(), passage);
    }

    pub fn commit(&mut self, sha: &str, about: &str, text: &str) {
        let name = crate::text::short_sha(sha);
        self.passage(PassageHead::named(name, about), text);
        if let Some(passage) = self.passages.get_mut(name) {
            passage.commit = Some(sha.to_owned());
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// Lets a draft point to whatever this text points to.
    pub(super) fn vouch_for(&mut self, text: &str, repo: &str) {
        self.vouched_links.extend(links::addresses(text));
        self.vouched_numbers
            .extend(crate::prose::references(text, repo));
    }

    fn find(&self, source: &str) -> Option<&ShownPassage> {
        let name = source.trim().trim_matches(['[', ']']).to_lowercase();
        let by_commit = || {
            let passage = self.passages.get(crate::text::short_sha(&name))?;
            passage
                .commit
                .as_ref()?
                .starts_with(&name)
                .then_some(passage)
        };
        self.passages.get(&name).or_else(by_commit)
    }

    /// The whole id of the commit that a source names.
    pub(super) fn commit_of(&self, source: &str) -> Option<&str> {
        self.find(source)?.commit.as_deref()
    }

    /// `None` unless the passage was shown and has the words.
    pub(super) fn ground(&self, source: &str, quote: Option<&str>) -> Option<Evidence> {
        let passage = self.find(source)?;
        let quote = quote.map(str::trim).unwrap_or_default();
        let mut rest = passage.words.as_str();
        for part in quote.split('…').flat_map(|it| it.split("...")) {
            rest = rest.split_once(&bare_words(part))?.1;
        }
        let text = match quote {
            "" => passage.label.clone(),
            _ => format!("{}: \"{}\"", passage.label, fit(quote, LONGEST_QUOTE)),
        };
        Some(Evidence {
            text,
            url: passage.url.clone(),
        })
    }
}
