//! Text that other people wrote: reading it, showing it and quoting it safely.

pub mod alignment;
mod defuse;
mod display;
mod encoding;
mod json;
pub mod links;
mod markdown;
pub mod paths;
pub mod patterns;
mod quick_matcher;
mod secrets;

pub use defuse::{defused, mentioning_only};
pub use display::{SafeJson, fit, one_line, pad, visible, width, without_hazards};
pub use encoding::{decode, decode_as_is, decode_exactly, decode_output, first_undecodable_line};
pub use json::RawObject;
pub use markdown::{
    code, edited, in_force, inert, own_voice, quote, sentences, suggestions, without_comments,
    without_details, without_inline_code, without_quotes,
};
pub use patterns::Pattern;
pub(crate) use patterns::regex;
pub use secrets::{has_secret, leaked, masked_for_model, redacted};

use sha2::{Digest, Sha256};

/// Returns the SHA-256 of the parts, in hex. Each part's length is hashed too, so that parts cannot
/// run into each other.
pub fn digest<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    format!("{:x}", hasher_of(parts).finalize())
}

/// The first ten digits of [`digest`].
pub fn short_digest<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let bytes = hasher_of(parts).finalize();
    let number = bytes[..5]
        .iter()
        .fold(0, |all, &byte| all << 8 | u64::from(byte));
    format!("{number:010x}")
}

fn hasher_of<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> Sha256 {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher
}

/// Writes a number with its noun, such as `1 issue` or `2 issues`.
pub fn count(n: usize, noun: &str) -> String {
    match (n, noun.strip_suffix('y'), noun.ends_with("ch")) {
        (1, _, _) => format!("1 {noun}"),
        (_, Some(stem), _) if !stem.ends_with('a') => format!("{n} {stem}ies"),
        (_, _, true) => format!("{n} {noun}es"),
        _ => format!("{n} {noun}s"),
    }
}

/// Capitalises the first letter of a clause, so that it can begin a sentence.
pub fn capitalised(clause: &str) -> String {
    let mut letters = clause.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

/// Writes a number of elapsed days, such as `3 days` or `less than a day`.
pub fn elapsed_days(days: i64) -> String {
    match usize::try_from(days) {
        Ok(days @ 1..) => count(days, "day"),
        _ => "less than a day".to_owned(),
    }
}

/// Writes a size, such as `512 B` or `3.40 MiB`.
pub fn size(bytes: u64) -> String {
    indicatif::BinaryBytes(bytes).to_string()
}

/// Shortens a text to about `bytes` bytes, keeping its start and its end.
pub fn cut_in_the_middle(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let start = &text[..text.floor_char_boundary(bytes * 2 / 3)];
    let end = &text[text.ceil_char_boundary(text.len() - bytes / 3)..];
    format!("{start}\n[... a part is left out ...]\n{end}")
}

pub fn short_sha(sha: &str) -> &str {
    sha.get(..7).unwrap_or(sha)
}

/// A span of time in its largest whole unit: `40s`, `5m`, `3h`, `12d`, `2y`.
pub fn span(seconds: i64) -> String {
    match seconds.max(0) {
        s @ ..60 => format!("{s}s"),
        s @ ..3600 => format!("{}m", s / 60),
        s @ ..86_400 => format!("{}h", s / 3600),
        s @ ..63_072_000 => format!("{}d", s / 86_400),
        s => format!("{}y", s / 31_536_000),
    }
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates.into_iter().map(|candidate| {
        (
            strsim::normalized_damerau_levenshtein(word, candidate),
            candidate,
        )
    });
    scored
        .filter(|(score, _)| *score >= 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

pub fn diff(from: &str, to: &str) -> String {
    // Line endings are made uniform, since to a reader a last line that only gains its line break
    // has not changed.
    let [from, to] = [from, to].map(|text| {
        if text.is_empty() {
            String::new()
        } else {
            format!(
                "{}\n",
                text.trim_end_matches(['\r', '\n']).replace("\r\n", "\n")
            )
        }
    });
    similar::TextDiff::from_lines(&from, &to)
        .unified_diff()
        .context_radius(2)
        .to_string()
}

/// Merges two edits of the text `before`. If both changed it, both versions are kept.
pub fn merged_edits(before: &str, mine: &str, theirs: &str) -> String {
    if theirs == before || theirs == mine {
        return mine.to_owned();
    }
    if mine == before {
        return theirs.to_owned();
    }
    // An earlier merge may have left `before` in their text as separate paragraphs, so that copy is
    // removed.
    let rest = format!("\n\n{theirs}\n\n").replacen(&format!("\n\n{before}\n\n"), "\n\n", 1);
    format!("{}\n\n{mine}", rest.trim()).trim().to_owned()
}
