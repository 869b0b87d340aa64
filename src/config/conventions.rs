//! Settings that `CLAUDE.md` gives as `key: value` lines.

use serde_json::Value;

use super::Layer;
use crate::text::{in_force, regex};

/// Each entry has a key as `CLAUDE.md` writes it, the setting that it sets, and the words that it
/// takes.
const KEYS: [(&str, &str, &[&str]); 5] = [
    (
        "work-backend",
        "records.backend",
        &["github-issues", "local-files"],
    ),
    ("work-types", "records.types", &["labels", "native"]),
    ("auto-mode", "tidy.auto", &["default-on", "default-off"]),
    (
        "tidy-aggressiveness",
        "tidy.aggressiveness",
        &["conservative", "moderate", "aggressive"],
    ),
    (
        "tidy-routine-autonomy",
        "tidy.autonomy",
        &["conservative", "evidence-based"],
    ),
];

/// Whether the line at `at` is inside a wrapped sentence: the line before it stops mid-sentence,
/// and the line after it continues.
fn is_within_sentence(lines: &[&str], at: usize) -> bool {
    let is_prose = |line: &&&str| regex!(r"^\s*[[:alpha:]][^:]*$").is_match(line);
    let before = at
        .checked_sub(1)
        .and_then(|before| lines.get(before))
        .filter(is_prose);
    let is_bullet = lines[at].trim_start().starts_with(['-', '*', '+']);
    !is_bullet
        && before.is_some_and(|line| line.trim_end().ends_with(char::is_alphabetic))
        && lines
            .get(at + 1)
            .filter(is_prose)
            .is_some_and(|line| line.trim_start().starts_with(char::is_lowercase))
}

impl Layer {
    /// Adds the file's settings, except those that this layer already has.
    pub fn with_conventions(mut self, name: &str, bytes: &[u8]) -> anyhow::Result<Self> {
        // This returns early because most repositories have no such file, and the first list waits
        // for the settings.
        if bytes.is_empty() {
            return Ok(self);
        }
        let text = match super::document_text(bytes) {
            Ok(text) => in_force(&text),
            Err(why) => {
                self.warnings.push(format!("{name} sets nothing: {why}."));
                return Ok(self);
            }
        };
        let entry =
            regex!(r#"^\s*(?:[-*+]\s+)?[`*]*([\w-]+)[`*]*\s*:[`*"'\s]*([\w-]*)[`*"'.,;]*\s*(.*)"#);
        let lines: Vec<&str> = text.lines().collect();
        let mut first_words = std::collections::HashMap::new();
        for (line, number) in lines.iter().zip(1..) {
            let Some((_, [written, word, rest])) =
                entry.captures(line).map(|found| found.extract())
            else {
                continue;
            };
            let Some((written, key, words)) = KEYS
                .into_iter()
                .find(|(known, ..)| known.eq_ignore_ascii_case(written))
            else {
                continue;
            };
            let place = format!("{name}:{number} ({written})");
            let word = word.to_lowercase();
            let is_known = words.contains(&word.as_str());
            if self.values.contains_key(key) {
                if let Some(first) = first_words
                    .get(key)
                    .filter(|first| is_known && **first != word)
                {
                    self.warnings.push(format!(
                        "{place} says {word}, but an earlier line says \
                        {first}, and that one counts."
                    ));
                }
                continue;
            }
            // A remark may follow the value; more words make the line a sentence.
            if word.is_empty()
                || is_within_sentence(&lines, number - 1)
                || !(rest.is_empty() || rest.starts_with(['#', '(', '—', '–', '-', '/']))
            {
                if is_known {
                    self.warnings.push(format!(
                        "{place} reads as a sentence, so it sets nothing; give the setting a \
                         paragraph or a bullet of its own."
                    ));
                }
                continue;
            }
            let value = if written == "auto-mode" {
                if !is_known {
                    self.warnings.push(format!(
                        "{place}: {word} is neither default-on nor default-off, so it is off."
                    ));
                }
                Value::from(word == "default-on")
            } else {
                Value::from(word.as_str())
            };
            self.set(key, value, place)?;
            first_words.insert(key, word);
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Layer {
        Layer::default()
            .with_conventions("CLAUDE.md", text.as_bytes())
            .unwrap()
    }

    #[test]
    fn only_a_line_that_is_in_force_sets_anything() {
        for text in [
            "<!--\nauto-mode: default-on\n-->",
            "Some text <!-- for later:\n\nauto-mode: default-on\n\n-->",
            "<details>\n<!--\nauto-mode: default-on\n-->\n</details>",
            "For example:\n\n    auto-mode: default-on",
            "- Like so:\n\n      auto-mode: default-on",
            "> auto-mode: default-on",
            "<pre>\nauto-mode: default-on\n</pre>",
            "- Work-types: we use bugs and features",
        ] {
            let layer = read(text);
            assert!(
                layer.values.is_empty() && layer.warnings.is_empty(),
                "{text}"
            );
        }
        for text in [
            "auto-mode: default-on",
            "Write `<!--` to begin one.\n\n- `Auto-Mode: Default-On` (since March)",
            "- Settings\n    - **auto-mode:** \"default-on\" <!-- why not -->",
        ] {
            assert_eq!(read(text).values["tidy.auto"].0, true, "{text}");
        }
    }

    #[test]
    fn a_line_that_may_have_been_meant_is_named() {
        let layer = read("\nauto-mode: default-on is dangerous\nauto-mode: defualt-on");
        assert_eq!(layer.values["tidy.auto"].0, false);
        let wrapped = read("Never write\nauto-mode: default-on\nin this file.");
        assert!(wrapped.values.is_empty() && wrapped.warnings[0].starts_with("CLAUDE.md:2"));
        assert!(
            read("auto-mode: default-on\nauto-mode: default-off").warnings[0]
                .contains("an earlier line")
        );
        assert!(layer.warnings[0].starts_with("CLAUDE.md:2 (auto-mode) reads as a sentence"));
        assert!(layer.warnings[1].starts_with("CLAUDE.md:3 (auto-mode): defualt-on"));
        assert!(
            Layer::default()
                .with_conventions("CLAUDE.md", b"work-types: lables")
                .is_err()
        );
    }
}
