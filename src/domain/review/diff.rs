//! Unified diffs: as GitHub gives them for one file or one comment, and as people quote them.

use crate::text::regex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Header,
    Context,
    Added,
    Removed,
    /// In a quoted diff, a line that is not the file's, such as `\ No newline at end of file`.
    Remark,
}

impl Change {
    pub fn sign(self) -> &'static str {
        match self {
            Self::Header | Self::Remark => "",
            Self::Context => " ",
            Self::Added => "+",
            Self::Removed => "-",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DiffLine<'a> {
    pub change: Change,
    /// The line's number before and after the change. On a side that lacks the line, it is the
    /// number of the next line.
    pub old: u32,
    pub new: u32,
    /// The line's text, without its leading sign.
    pub text: &'a str,
}

impl DiffLine<'_> {
    pub fn is_on_new_side(&self) -> bool {
        matches!(self.change, Change::Context | Change::Added)
    }

    pub fn sign(&self) -> &'static str {
        self.change.sign()
    }
}

fn split_sign(line: &str) -> Option<(Change, &str)> {
    match line.split_at_checked(1)? {
        ("+", text) => Some((Change::Added, text)),
        ("-", text) => Some((Change::Removed, text)),
        (" ", text) => Some((Change::Context, text)),
        _ => None,
    }
}

/// The numbers of a hunk's first line before and after, if this is its header.
fn hunk_start(line: &str) -> Option<(u32, u32)> {
    if !line.starts_with("@@") {
        return None;
    }
    let header = regex!(r"^@@ -([0-9]+)[0-9,]* \+([0-9]+)").captures(line)?;
    Some((
        header[1].parse().unwrap_or(1),
        header[2].parse().unwrap_or(1),
    ))
}

/// Numbers the lines of one file's patch. There are no file headers here, so `--- x` is a deleted
/// `-- x`.
pub fn diff_lines(patch: &str) -> impl Iterator<Item = DiffLine<'_>> {
    let mut old = 1u32;
    let mut new = 1u32;
    let lines = patch.lines().filter(|line| !line.starts_with('\\'));
    lines.map(move |line| {
        if let Some(start) = hunk_start(line) {
            (old, new) = start;
            return DiffLine {
                change: Change::Header,
                old,
                new,
                text: line,
            };
        }
        let (change, text) = split_sign(line).unwrap_or((Change::Context, line));
        let numbered = DiffLine {
            change,
            old,
            new,
            text,
        };
        if change != Change::Added {
            old = old.saturating_add(1);
        }
        if change != Change::Removed {
            new = new.saturating_add(1);
        }
        numbered
    })
}

/// Splits each line of any diff into its sign and its text. It may be of several files or a mere
/// excerpt, so its lines get no numbers, and none is left out.
pub fn quoted_diff_lines(diff: &str) -> impl Iterator<Item = (Change, &str)> {
    diff.lines().map(|line| match split_sign(line) {
        Some(signed) => signed,
        None if line.starts_with('@') => (Change::Header, line),
        None => (Change::Remark, line),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_deleted_sql_comment_is_content() {
        let lines = super::diff_lines(
            "@@ -7,3 +9,2 @@ fn\r\n select\r\n--- note\r\n\\ No newline\r\n+++ more",
        )
        .skip(1);
        let found: Vec<_> = lines
            .map(|line| (line.old, line.new, line.sign(), line.text))
            .collect();
        assert_eq!(
            found,
            [
                (7, 9, " ", "select"),
                (8, 10, "-", "-- note"),
                (9, 10, "+", "++ more")
            ]
        );
    }
}
