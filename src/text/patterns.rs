//! Regular expressions, compiled on first use, all in one dialect.
//!
//! The dialect is the `regex` crate's, except that `\b` and `\d` go by ASCII, and `\w` and `\W` by
//! rough ranges that tell the letters of any script from punctuation and emoji. With Unicode's
//! exact tables, the rules take three times the memory and twice the time.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, OnceLock, RwLock};

use regex::{Captures, Regex};

use super::quick_matcher::QuickMatcher;

/// Spaces, punctuation, symbols and emoji. Every other character counts as part of a word.
const BETWEEN_WORDS: &str = concat!(
    r"\x00-\x2F\x3A-\x40\x5B-\x5E\x60\x7B-\xB4\xB6-\xBF\x{2000}-\x{20FF}\x{2190}-\x{2BFF}",
    r"\x{3000}-\x{303F}\x{FE00}-\x{FF0F}\x{FF1A}-\x{FF20}\x{1F000}-\x{1FFFF}",
);

/// After this many bytes, a pattern is worth compiling in full, which searches faster.
const MOST_QUICKLY_SEARCHED: usize = 1 << 20;

/// A regular expression. It is compiled in full only when the place of a match is needed, or when
/// it has searched much.
pub struct Pattern {
    source: String,
    /// It is dropped once the pattern is compiled in full.
    quick: RwLock<Option<QuickMatcher>>,
    quickly_searched: AtomicUsize,
    full: OnceLock<Regex>,
}

/// The patterns that [`regex!`] has made so far.
static LASTING: Mutex<Vec<&Pattern>> = Mutex::new(Vec::new());

/// Frees the tables of the lasting patterns. They take megabytes after a whole scan, and a later
/// scan of what has changed needs few of them.
pub fn free_tables() {
    for pattern in LASTING.lock().expect("no holder panics").iter() {
        let mut quick = pattern.quick.write().expect("no holder panics");
        quick.iter_mut().for_each(QuickMatcher::free_tables);
    }
}

#[cfg(test)]
thread_local! {
    /// How many bytes this thread has handed to patterns, if it is counting. It then compiles each
    /// pattern in full at once, so that no compiling falls into a later measurement.
    pub static BYTES_SEARCHED: std::cell::Cell<Option<usize>> =
        const { std::cell::Cell::new(None) };
}

impl Pattern {
    pub fn new(pattern: &str) -> Self {
        let source = with_rough_classes(pattern);
        Self {
            quick: QuickMatcher::new(&source).into(),
            source,
            quickly_searched: AtomicUsize::new(0),
            full: OnceLock::new(),
        }
    }

    /// Makes a pattern that lasts as long as the process.
    pub fn lasting(pattern: &str) -> &'static Self {
        let pattern = Box::leak(Box::new(Self::new(pattern)));
        LASTING.lock().expect("no holder panics").push(pattern);
        pattern
    }

    fn full(&self) -> &Regex {
        self.full.get_or_init(|| {
            *self.quick.write().expect("no holder panics") = None;
            Regex::new(&self.source).expect("the pattern is valid")
        })
    }

    /// Whether the text has a match, or `None` if the full pattern is to be asked.
    fn quick_answer(&self, text: &str) -> Option<bool> {
        #[cfg(test)]
        if let Some(count) = BYTES_SEARCHED.get() {
            BYTES_SEARCHED.set(Some(count + text.len()));
            return None;
        }
        if self.full.get().is_some() {
            return None;
        }
        let searched = self
            .quickly_searched
            .fetch_add(text.len(), Ordering::Relaxed);
        if searched + text.len() > MOST_QUICKLY_SEARCHED {
            return None;
        }
        let quick = self.quick.read().expect("no holder panics");
        quick.as_ref()?.is_match(text)
    }

    /// Returns a regular expression that finds in `text` what this pattern does.
    fn over(&self, text: &str) -> &Regex {
        static NOTHING: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\A[a&&b]").expect("it is valid"));
        match self.quick_answer(text) {
            Some(false) => &NOTHING,
            Some(true) | None => self.full(),
        }
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.quick_answer(text)
            .unwrap_or_else(|| self.full().is_match(text))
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
        self.full().capture_names().flatten()
    }
}

macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<&$crate::text::Pattern> =
            std::sync::LazyLock::new(|| $crate::text::Pattern::lasting($pattern));
        *COMPILED
    }};
}
pub(crate) use regex;

fn with_rough_classes(pattern: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\.").expect("it is valid"));
    static ESCAPE_OR_CLASS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\.|\[(?:\\.|\[:[a-z]+:\]|[^\]\\])*\]").expect("it is valid")
    });
    // Case folding is turned off for classes with `\w` or `\W`, where it is slow and changes
    // nothing. The catch is that a letter in a class with `\W` matches only in its own case.
    let unfolded = |found: &Captures| match &found[0] {
        class if class.to_lowercase().contains(r"\w") => format!("(?-i:{class})"),
        other => other.to_owned(),
    };
    let rough = |found: &Captures| match &found[0] {
        r"\b" => r"(?-u:\b)".to_owned(),
        r"\d" => "[0-9]".to_owned(),
        r"\w" => format!("[^{BETWEEN_WORDS}]"),
        r"\W" => format!("[{BETWEEN_WORDS}]"),
        other => other.to_owned(),
    };
    ESCAPE
        .replace_all(&ESCAPE_OR_CLASS.replace_all(pattern, unfolded), rough)
        .into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_pattern_in_the_source_compiles_and_answers_alike_when_quick_and_in_full() {
        let texts = Vec::from_iter(include_str!("../prose/examples.txt").lines().step_by(4));
        let written = regex!(r##"(?s)regex!\(\s*r(?:#"(.*?)"#|"(.*?)")\s*\)"##);
        let mut count = 0;
        for file in walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src")) {
            let text = std::fs::read_to_string(file.unwrap().path()).unwrap_or_default();
            for found in written.captures_iter(text.split("\nmod tests {").next().unwrap()) {
                let source = found.extract::<1>().1[0];
                let [quick, full] = [source; 2].map(super::Pattern::new);
                for text in texts.iter().chain(&["", "Größe — 还是不行 👍🏽\r\n"]) {
                    let expected = full.full().is_match(text);
                    assert_eq!(quick.is_match(text), expected, "{source} on {text}");
                }
                count += 1;
            }
        }
        assert!(count > 300, "{count}");
    }

    #[test]
    fn a_pattern_tells_words_of_any_script_from_punctuation_and_emoji() {
        for word in ["Kick_2", "Größe", "ошибка", "还是不行", "버그", "μs"] {
            assert!(regex!(r"(?i)^\w+$").is_match(word), "{word}");
            assert!(!regex!(r"(?i)\W").is_match(word), "{word}");
        }
        assert!(regex!(r"(?i)^\[\w+\] a[\w-]+$").is_match("[Öl] AB-c"));
        assert!(regex!(r"^\W+$").is_match("… — «!» 。？ 👍🏽 ❤️ ✅\n"));
    }
}
