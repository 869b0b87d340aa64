//! A record's front matter. Each entry is read as YAML by itself, so that one slip costs one key,
//! and an edit can leave every other line alone.

use std::ops::Range;

use serde_json::{Map, Value};

use super::lines::Lines;

/// A top-level key with all that is nested under it.
pub struct FrontMatterEntry {
    pub lines: Range<usize>,
    /// The key, in lower case.
    pub key: String,
    /// The value as text. A list is given as `[a, b]`.
    pub value: String,
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Returns the position of the closing `---`. One that is indented further belongs to a value, and
/// counts only if there is no other.
pub fn end(lines: &Lines) -> Option<usize> {
    if lines.get(0).trim() != "---" {
        return None;
    }
    let rules = || (1..lines.len()).filter(|&at| lines.get(at).trim() == "---");
    let end = rules().find(|&at| indentation(lines.get(at)) <= indentation(lines.get(0)) + 1);
    end.or_else(|| rules().next())
}

pub fn entries(lines: &Lines) -> Vec<FrontMatterEntry> {
    let end = end(lines).unwrap_or(0);
    let mut entries = Vec::new();
    let mut at = 1;
    while at < end {
        let nested = at..end_of_nested(lines, at, end);
        let entry = as_yaml(lines, nested.clone()).or_else(|| as_written(lines, at));
        // Lines nested under a key with no value of its own are never top-level keys, whether or
        // not YAML can read them.
        let is_parent = entry
            .as_ref()
            .is_some_and(|entry| ["", "|", ">", "|-", ">-"].contains(&entry.value.as_str()));
        at = if is_parent {
            nested.end
        } else {
            entry.as_ref().map_or(at + 1, |entry| entry.lines.end)
        };
        entries.extend(entry);
    }
    entries
}

fn end_of_nested(lines: &Lines, start: usize, end: usize) -> usize {
    let says_nothing = |line: &str| line.trim().is_empty() || line.trim_start().starts_with('#');
    if says_nothing(lines.get(start)) {
        return start + 1;
    }
    let is_nested = |line: &str| {
        indentation(line) > indentation(lines.get(start))
            || line.trim_start().starts_with(['-', ']', '}'])
    };
    let following = (start + 1..end).filter(|&at| !says_nothing(lines.get(at)));
    following
        .take_while(|&at| is_nested(lines.get(at)))
        .last()
        .unwrap_or(start)
        + 1
}

fn as_yaml(lines: &Lines, range: Range<usize>) -> Option<FrontMatterEntry> {
    let text: String = range
        .clone()
        .map(|at| format!("{}\n", lines.get(at)))
        .collect();
    let (key, value) = serde_saphyr::from_str::<Map<String, Value>>(&text)
        .ok()?
        .into_iter()
        .next()?;
    // To YAML, `parent: #3` is a comment; people mean record 3.
    let is_reference = value.is_null() && crate::text::regex!(r":\s*#\d").is_match(&text);
    (!is_reference).then(|| FrontMatterEntry {
        lines: range,
        key: key.trim().to_lowercase(),
        value: plain(&value),
    })
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(plain).collect::<Vec<_>>().join(", ")
        ),
        other => other.to_string(),
    }
}

/// Reads a line that YAML refuses but that can mean only one thing, such as `stage:parked` or
/// `blocked-by: [#3]`.
fn as_written(lines: &Lines, at: usize) -> Option<FrontMatterEntry> {
    let (key, value) = lines
        .get(at)
        .split_once(':')
        .filter(|(key, _)| !key.trim_start().starts_with('#'))?;
    let before_comment = value
        .split(" #")
        .next()
        .filter(|before| !before.trim().is_empty() && !before.contains('['));
    let value = before_comment
        .unwrap_or(value)
        .trim()
        .trim_matches(['"', '\''])
        .trim();
    Some(FrontMatterEntry {
        lines: at..at + 1,
        key: key.trim().to_lowercase(),
        value: value.to_owned(),
    })
}
