//! An issue's text as lines and words. Words are identified by hash, so that no vocabulary of
//! strings is kept.

use crate::domain::ticket::Ticket;
use crate::text::regex;

/// Only the start and the end of a long body, such as a log, are read.
const HEAD_BYTES: usize = 6000;
const TAIL_BYTES: usize = 2000;

pub type Key = u32;

pub fn key(text: &str) -> Key {
    hash(text.bytes())
}

/// FNV-1a, which unlike the standard hasher stays the same from build to build.
fn hash(bytes: impl Iterator<Item = u8>) -> Key {
    bytes.fold(0x811c_9dc5, |hash, byte| {
        (hash ^ Key::from(byte)).wrapping_mul(0x0100_0193)
    })
}

pub fn pair(a: Key, b: Key) -> Key {
    (a.rotate_left(13) ^ b)
        .wrapping_mul(0x9e37_79b1)
        .rotate_left(7)
        .wrapping_add(a)
}

#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    /// The hash of the word's stem.
    pub key: Key,
}

impl Word<'_> {
    pub fn is_number(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit())
    }
}

fn stem(word: &str) -> &str {
    let without = |ending| word.strip_suffix(ending).filter(|stem| stem.len() >= 3);
    ["ing", "ed", "es", "s", "e"]
        .into_iter()
        .find_map(without)
        .unwrap_or(word)
}

/// Scripts that put no spaces between words: Thai, kana and Han.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' 
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}')
}

/// Returns the words and question marks of a lower-case text. In scripts without spaces, every two
/// neighbouring characters count as a word.
pub fn words(mut rest: &str) -> impl Iterator<Item = Word<'_>> {
    std::iter::from_fn(move || {
        rest = &rest[rest.find(|c: char| c.is_alphanumeric() || c == '?' || c == '？')?..];
        let mut chars = rest.chars();
        let first = chars.next()?;
        let (text, step) = if !first.is_alphanumeric() {
            ("?", first.len_utf8())
        } else if is_unspaced(first) {
            let second = chars
                .next()
                .filter(|&c| is_unspaced(c))
                .map_or(0, char::len_utf8);
            (&rest[..first.len_utf8() + second], first.len_utf8())
        } else {
            let end = rest
                .find(|c: char| !c.is_alphanumeric() || is_unspaced(c))
                .unwrap_or(rest.len());
            (&rest[..end], end)
        };
        rest = &rest[step..];
        Some(Word {
            text,
            key: key(stem(text)),
        })
    })
}

/// As [`words`], without the question marks.
pub fn plain_words(text: &str) -> impl Iterator<Item = Word<'_>> {
    words(text).filter(|word| word.text != "?")
}

#[derive(Clone, Copy, PartialEq)]
pub enum Voice {
    Prose,
    Code,
    /// The line is within an HTML comment, where templates keep their instructions.
    Hidden,
}

pub struct TextLine<'a> {
    pub text: &'a str,
    pub voice: Voice,
}

impl TextLine<'_> {
    /// Returns a hash that is the same for lines that differ only in their numbers.
    pub fn shape(&self) -> Key {
        hash(self.text.bytes().filter(|byte| !byte.is_ascii_digit()))
    }

    /// Whether the line is an error message or a stack frame.
    pub fn is_trace(&self) -> bool {
        let trace = regex!(concat!(
            r#"(error|exception|fatal)\w*(\[\w+\])?: +[^\s*_].{8}|panicked at"#,
            r#"|assertion.*failed|^at \S+.*(:\d|\))|^#\d+ +\S+.*(\(|:\d)"#,
            r#"|^file ".*", line|^\d+: \S+::"#,
        ));
        trace.is_match(self.text)
    }
}

/// A title and a body, in lower case.
pub struct Text {
    pub title: String,
    body: String,
}

impl Text {
    pub fn new(title: &str, body: &str) -> Self {
        let mut kept = body[..body.floor_char_boundary(HEAD_BYTES)].to_owned();
        let tail = body
            .ceil_char_boundary(body.len().saturating_sub(TAIL_BYTES))
            .max(kept.len());
        kept += &body[tail..];
        Self {
            title: title.to_lowercase(),
            body: kept.to_lowercase(),
        }
    }

    pub fn of(issue: &Ticket) -> Self {
        Self::new(&issue.title, &issue.body)
    }

    /// Returns the body's lines, trimmed, without empty lines and fence markers.
    pub fn lines(&self) -> impl Iterator<Item = TextLine<'_>> {
        let mut in_code = false;
        let mut in_comment = false;
        self.body
            .lines()
            .map(str::trim)
            .filter(|text| !text.is_empty())
            .filter_map(move |text| {
                if !in_comment
                    && (text.starts_with("```") || text.starts_with("~~~"))
                    && text.matches("```").count() < 2
                {
                    in_code ^= true;
                    return None;
                }
                let is_hidden = !in_code && (in_comment || text.starts_with("<!--"));
                in_comment = is_hidden && !text.contains("-->");
                let voice = if in_code {
                    Voice::Code
                } else if is_hidden {
                    Voice::Hidden
                } else {
                    Voice::Prose
                };
                Some(TextLine { text, voice })
            })
    }
}

/// Each key once, in order, with a weight that grows slowly with its count.
pub fn counted(mut keys: Vec<Key>) -> Vec<(Key, f32)> {
    keys.sort_unstable();
    let weight = |count: usize| {
        if count == 1 {
            1.0
        } else {
            1.0 + (count as f32).ln()
        }
    };
    keys.chunk_by(|a, b| a == b)
        .map(|run| (run[0], weight(run.len())))
        .collect()
}
