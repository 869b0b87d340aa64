//! Findings as a colleague would write them.

use crate::domain::review::{Bucket, Certainty, ReviewFinding};
use crate::text::{capitalised, defused, one_line, redacted, regex, without_inline_code};

/// Puts the text on one line and redacts its secrets. Arrows and tildes are never replaced, since
/// `ptr->next` and `~mask` are code even without backticks.
pub fn plain(text: &str) -> String {
    one_line(&redacted(text)).trim().to_owned()
}

/// Whether, outside code, it has an arrow, a tilde for "about", a dash, an emoji or filler.
pub fn needs_rewording(text: &str) -> bool {
    regex!(
        r"(?ix) \s(-+>|=+>|<-+)\s | ~\ ?\d | — | \s–\s
        | [\u{2190}-\u{21ff}\u{2600}-\u{27bf}
                \u{27f0}-\u{27ff}\u{2b00}-\u{2bff}\u{1f000}-\u{1faff}]
        | \b(great\ (job|work) | nice\ work | as\ an\ ai | it('s|\ is)\ worth\ noting
        | i\ hope\ this\ helps)\b"
    )
    .is_match(&without_inline_code(text))
}

/// Replaces arrows and dashes between words with words or commas, and drops emoji. Inline code and
/// `ptr->next` stay.
pub fn without_signs(text: &str) -> String {
    let signs = regex!(
        r"(?x) `[^`]*` | (?<to> \s+(-+>|=+>)\s+ | \s*[→⇒⟶]\s* ) | (?<from> \s+<-+\s+ | \s*←\s* )
        | (?<dash> \s*—\s* | \s+–\s+ ) | \B~\ ?(?<about>\d)
        | (?<emoji> \ ?[\u{2190}-\u{21ff}\u{2600}-\u{27bf}\u{27f0}-\u{27ff}
        \u{2b00}-\u{2bff}\u{1f000}-\u{1faff}]\u{fe0f}? )"
    );
    let in_words = |found: &regex::Captures| {
        let plain = [
            ("to", " to "),
            ("from", " from "),
            ("dash", ", "),
            ("emoji", ""),
        ];
        match (
            plain.iter().find(|(name, _)| found.name(name).is_some()),
            found.name("about"),
        ) {
            (Some((_, words)), _) => (*words).to_owned(),
            (None, Some(digit)) => format!("about {}", digit.as_str()),
            (None, None) => found[0].to_owned(),
        }
    };
    signs.replace_all(text, in_words).trim().to_owned()
}

fn sentence(text: &str) -> String {
    let text = plain(text);
    let text = text.trim_end_matches(['.', ' ']);
    // A name from the code keeps its case.
    let opens_with_word = regex!(r"^[a-z]+[ ,]").is_match(text);
    let whole = if opens_with_word {
        capitalised(text)
    } else {
        text.to_owned()
    };
    if whole.is_empty() || whole.ends_with(['?', '!', '。']) {
        whole
    } else {
        whole + "."
    }
}

impl ReviewFinding {
    /// Returns the problem as a sentence, with a question added if the finding is unsure.
    pub fn statement(&self) -> String {
        let problem = sentence(&self.problem);
        if self.confidence == Certainty::Unsure && !problem.contains('?') {
            format!("{problem} Is that intended?")
        } else {
            problem
        }
    }

    pub fn draft(&self) -> String {
        let weight = match (self.bucket, self.confidence) {
            // If the problem is itself a question, a following "If not" would be ambiguous, so no
            // weight is stated.
            _ if self.problem.contains('?') => "",
            (Bucket::Critical, Certainty::Sure) => "This needs fixing before merge.",
            (Bucket::Critical, Certainty::Unsure) => "If not, this needs fixing before merge.",
            (Bucket::Important, Certainty::Sure) => "This is worth fixing.",
            (Bucket::Important, Certainty::Unsure) => "If not, it is worth fixing.",
            (Bucket::Optional, _) => "This is minor.",
        };
        let parts = [
            self.statement(),
            weight.to_owned(),
            sentence(&self.cost),
            sentence(&self.fix),
        ];
        self.text.clone().unwrap_or_else(|| {
            defused(
                &parts
                    .into_iter()
                    .filter(|part| !part.is_empty())
                    .collect::<Vec<_>>()
                    .join(" "),
            )
        })
    }
}

#[cfg(test)]
#[test]
fn signs_between_words_are_replaced_and_code_is_not() {
    assert_eq!(
        without_signs("It goes 1 -> 2 — ~5 times 🎉, in `a -> b`, ptr->next and ~mask"),
        "It goes 1 to 2, about 5 times, in `a -> b`, ptr->next and ~mask"
    );
}
