//! Unified diffs, as GitHub gives them for one file or one comment.

use crate::text::regex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Header,
    Context,
    Added,
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DiffLine<'a> {
    pub change: Change,
    /// Its number before and after. A line that one side lacks has the number of the next one there.
    pub old: u32,
    pub new: u32,
    /// Without its sign.
    pub text: &'a str,
}

impl DiffLine<'_> {
    pub fn is_on_new_side(&self) -> bool {
        matches!(self.change, Change::Context | Change::Added)
    }

    pub fn sign(&self) -> &'static str {
        match self.change {
            Change::Header => "",
            Change::Context => " ",
            Change::Added => "+",
            Change::Removed => "-",
        }
    }
}

/// There are no file headers here, so `--- x` is a deleted `-- x`.
pub fn diff_lines(patch: &str) -> impl Iterator<Item = DiffLine<'_>> {
    let (mut old, mut new) = (1u32, 1u32);
    patch
        .lines()
        .filter(|line| !line.starts_with('\\'))
        .map(move |line| {
            if line.starts_with("@@")
                && let Some(header) = regex!(r"^@@ -([0-9]+)[0-9,]* \+([0-9]+)").captures(line)
            {
                (old, new) = (
                    header[1].parse().unwrap_or(1),
                    header[2].parse().unwrap_or(1),
                );
                return DiffLine {
                    change: Change::Header,
                    old,
                    new,
                    text: line,
                };
            }
            let (change, text) = match line.split_at_checked(1) {
                Some(("+", text)) => (Change::Added, text),
                Some(("-", text)) => (Change::Removed, text),
                Some((" ", text)) => (Change::Context, text),
                _ => (Change::Context, line),
            };
            let numbered = DiffLine {
                change,
                old,
                new,
                text,
            };
            (old, new) = (
                old.saturating_add((change != Change::Added).into()),
                new.saturating_add((change != Change::Removed).into()),
            );
            numbered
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
