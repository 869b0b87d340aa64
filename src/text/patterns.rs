//! Regular expressions, compiled on first use.

use regex::{Captures, Regex};

/// Spaces, punctuation, symbols and emoji. Every other character counts as part of a word.
const BETWEEN_WORDS: &str = r"\x00-\x2F\x3A-\x40\x5B-\x5E\x60\x7B-\xB4\xB6-\xBF\x{2000}-\x{20FF}\x{2190}-\x{2BFF}\x{3000}-\x{303F}\x{FE00}-\x{FF0F}\x{FF1A}-\x{FF20}\x{1F000}-\x{1FFFF}";

macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<::regex::Regex> = std::sync::LazyLock::new(|| {
            ::regex::Regex::new($pattern).expect("the pattern is valid")
        });
        &*COMPILED
    }};
}
pub(crate) use regex;

/// For a rule that looks for English words, and never for a guard: `\w` and `\W` go by rough ranges, and `\b` and `\d`
/// by ASCII. With Unicode's exact tables, the rules take three times the memory and twice the time.
macro_rules! phrase {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<::regex::Regex> =
            std::sync::LazyLock::new(|| $crate::text::patterns::with_rough_classes($pattern));
        &*COMPILED
    }};
}
pub(crate) use phrase;

pub fn with_rough_classes(pattern: &str) -> Regex {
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
    Regex::new(&rough).expect("the pattern is valid")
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
