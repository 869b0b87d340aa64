//! Regular expressions, compiled on first use.

use std::borrow::Cow;

use regex::{Captures, Regex};

/// Spaces, punctuation, symbols and emoji. Every other character counts as part of a word.
const BETWEEN_WORDS: &str = r"\x00-\x2F\x3A-\x40\x5B-\x5E\x60\x7B-\xB4\xB6-\xBF\x{2000}-\x{20FF}\x{2190}-\x{2BFF}\x{3000}-\x{303F}\x{FE00}-\x{FF0F}\x{FF1A}-\x{FF20}\x{1F000}-\x{1FFFF}";

/// A regular expression whose work the tests can count.
pub struct Pattern(Regex);

#[cfg(test)]
thread_local! {
    /// How many bytes this thread has handed to patterns.
    pub static BYTES_SEARCHED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

impl Pattern {
    pub fn new(pattern: &str) -> Self {
        Self(Regex::new(pattern).expect("the pattern is valid"))
    }

    fn over(&self, text: &str) -> &Regex {
        #[cfg(test)]
        BYTES_SEARCHED.set(BYTES_SEARCHED.get() + text.len());
        _ = text;
        &self.0
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.over(text).is_match(text)
    }

    pub fn find<'t>(&self, text: &'t str) -> Option<regex::Match<'t>> {
        self.over(text).find(text)
    }

    pub fn find_iter<'p, 't>(&'p self, text: &'t str) -> regex::Matches<'p, 't> {
        self.over(text).find_iter(text)
    }

    pub fn captures<'t>(&self, text: &'t str) -> Option<Captures<'t>> {
        self.over(text).captures(text)
    }

    pub fn captures_iter<'p, 't>(&'p self, text: &'t str) -> regex::CaptureMatches<'p, 't> {
        self.over(text).captures_iter(text)
    }

    pub fn split<'p, 't>(&'p self, text: &'t str) -> regex::Split<'p, 't> {
        self.over(text).split(text)
    }

    pub fn replace<'t>(&self, text: &'t str, by: impl regex::Replacer) -> Cow<'t, str> {
        self.over(text).replace(text, by)
    }

    pub fn replacen<'t>(
        &self,
        text: &'t str,
        most: usize,
        by: impl regex::Replacer,
    ) -> Cow<'t, str> {
        self.over(text).replacen(text, most, by)
    }

    pub fn replace_all<'t>(&self, text: &'t str, by: impl regex::Replacer) -> Cow<'t, str> {
        self.over(text).replace_all(text, by)
    }

    pub fn group_names(&self) -> impl Iterator<Item = &str> {
        self.0.capture_names().flatten()
    }
}

macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<$crate::text::Pattern> =
            std::sync::LazyLock::new(|| $crate::text::Pattern::new($pattern));
        &*COMPILED
    }};
}
pub(crate) use regex;

/// For a rule that looks for English words, and never for a guard: `\w` and `\W` go by rough ranges, and `\b` and `\d`
/// by ASCII. With Unicode's exact tables, the rules take three times the memory and twice the time.
macro_rules! phrase {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<$crate::text::Pattern> =
            std::sync::LazyLock::new(|| $crate::text::patterns::with_rough_classes($pattern));
        &*COMPILED
    }};
}
pub(crate) use phrase;

pub fn with_rough_classes(pattern: &str) -> Pattern {
    // Folding the case of such wide classes is slow, and changes nothing. A letter beside `\W` would keep its case.
    let unfolded = |found: &Captures| match &found[0] {
        class if class.to_lowercase().contains(r"\w") => format!("(?-i:{class})"),
        other => other.to_owned(),
    };
    let escape_or_class = regex!(r"\\.|\[(?:\\.|[^\]\\])*\]");
    let rough = escape_or_class
        .replace_all(pattern, unfolded)
        .replace(r"\b", r"(?-u:\b)")
        .replace(r"\d", "[0-9]")
        .replace(r"\w", &format!("[^{BETWEEN_WORDS}]"))
        .replace(r"\W", &format!("[{BETWEEN_WORDS}]"));
    Pattern::new(&rough)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_phrase_tells_words_of_any_script_from_punctuation_and_emoji() {
        for word in ["Kick_2", "Größe", "ошибка", "还是不行", "버그", "μs"] {
            assert!(phrase!(r"(?i)^\w+$").is_match(word), "{word}");
            assert!(!phrase!(r"(?i)\W").is_match(word), "{word}");
        }
        assert!(phrase!(r"(?i)^\[\w+\] a[\w-]+$").is_match("[Öl] AB-c"));
        assert!(phrase!(r"^\W+$").is_match("… — «!» 。？ 👍🏽 ❤️ ✅\n"));
    }
}
