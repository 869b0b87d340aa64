//! Text on a terminal: no control sequences, and widths counted in cells.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Whether `c` is a control character, or an invisible mark that reorders or breaks a line.
fn is_hazard(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Keeps line breaks, expands tabs and spells out every other control character.
pub fn visible(text: &str) -> Cow<'_, str> {
    let safe = without_hazards(text);
    if safe.contains('\t') {
        Cow::Owned(safe.replace('\t', "    "))
    } else {
        safe
    }
}

/// Works like [`visible`] but keeps tabs, for text that is posted rather than drawn.
pub fn without_hazards(text: &str) -> Cow<'_, str> {
    if !text.chars().any(|c| c != '\n' && c != '\t' && is_hazard(c)) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\n' | '\r' => shown.push('\n'),
            '\t' => shown.push(c),
            '\0'..='\x1f' => shown.extend(['^', char::from(c as u8 + b'@')]),
            c if is_hazard(c) => _ = write!(shown, "<U+{:04X}>", c as u32),
            c => shown.push(c),
        }
    }
    Cow::Owned(shown)
}

fn is_printable_ascii(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

pub fn one_line(text: &str) -> String {
    if is_printable_ascii(text) && !text.contains("  ") {
        return text.trim().to_owned();
    }
    visible(text)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

/// Makes the JSON that is written through it safe to print. Serializers escape C0 controls only.
pub struct SafeJson<W>(pub W);

impl<W: std::io::Write> std::io::Write for SafeJson<W> {
    /// Each write can be decoded alone, because serde_json never splits a character between two.
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        if bytes.iter().fold(0, |highest, &byte| byte.max(highest)) < 0x7f {
            return self.0.write_all(bytes).map(|()| bytes.len());
        }
        for c in super::decode_output(bytes).chars() {
            match c {
                '\x7f'.. if is_hazard(c) => write!(self.0, "\\u{:04x}", c as u32)?,
                c => self.0.write_all(c.encode_utf8(&mut [0; 4]).as_bytes())?,
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.0.flush()
    }
}

pub fn width(text: &str) -> usize {
    if is_printable_ascii(text) {
        return text.len();
    }
    text.graphemes(true).map(UnicodeWidthStr::width).sum()
}

/// One safe line of at most `cells`, cut between graphemes.
pub fn fit(text: &str, cells: usize) -> String {
    let line = one_line(text);
    if width(&line) <= cells {
        return line;
    }
    let ellipsis = &"..."[..cells.min(3)];
    if line.is_ascii() {
        return format!("{}{ellipsis}", &line[..cells - ellipsis.len()]);
    }
    let mut used = ellipsis.len();
    let kept = line.graphemes(true).take_while(|grapheme| {
        used += grapheme.width();
        used <= cells
    });
    kept.chain([ellipsis]).collect()
}

/// One safe line of exactly `cells`.
pub fn pad(text: &str, cells: usize) -> String {
    let line = fit(text, cells);
    let gap = cells.saturating_sub(width(&line));
    line + &" ".repeat(gap)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_sequences_are_spelled_out() {
        assert_eq!(
            visible("a\x1b[2Jb\r\nc\u{9b}\u{202e}"),
            "a^[[2Jb\nc<U+009B><U+202E>"
        );
    }

    #[test]
    fn json_keeps_its_meaning_without_raw_controls() {
        let text = "\u{9b}2J\u{202e}\x7f 日本";
        let safe = crate::report::json(&text).trim().to_owned();
        assert!(!safe.chars().any(is_hazard));
        assert_eq!(serde_json::from_str::<String>(&safe).unwrap(), text);
    }

    #[test]
    fn padding_lines_up_at_every_width() {
        for cells in 0..40 {
            assert_eq!(
                width(&pad("起動時にクラッシュする 👨‍👩‍👧 e\u{301}tat\x1b", cells)),
                cells
            );
        }
        assert_eq!(fit("起動時にクラッシュ", 10), "起動時...");
    }
}
