//! Diffs that are made here from whole files: what changed between two heads, and a patch with more
//! context.

use std::fmt::Write;
use std::time::Duration;

use crate::domain::review::{Change, ChangedFile, DiffLine};

/// The time limit for computing a diff. Past it, the diff is still right but may be longer than it
/// need be.
const DIFF_TIME_LIMIT: Duration = Duration::from_secs(2);

/// One file at the old and new heads, and at the commits where each left the base branch. A version
/// in which the file is absent is empty.
pub struct FourVersions<'a> {
    pub old_base: &'a str,
    pub old_head: &'a str,
    pub new_base: &'a str,
    pub new_head: &'a str,
}

impl FourVersions<'_> {
    /// Rebases the old head onto the new base, and returns the patch from that to the new head, and
    /// whether the rebase conflicts. A conflict shows as removed lines, above the author's
    /// resolution.
    pub fn patch(&self) -> (String, bool) {
        let (rebased, conflicts) = match diffy::MergeOptions::new()
            .set_conflict_style(diffy::ConflictStyle::Merge)
            .merge(self.old_base, self.old_head, self.new_base)
        {
            Ok(merged) => (merged, false),
            Err(marked) => (marked, true),
        };
        let difference = similar::TextDiff::configure()
            .timeout(DIFF_TIME_LIMIT)
            .diff_lines(rebased.as_str(), self.new_head);
        (difference.unified_diff().to_string(), conflicts)
    }
}

/// Returns the patch with `more` further lines around each hunk, taken from `file`, the text of its
/// new side.
pub fn widened(changed: &ChangedFile, file: &str, more: u32) -> String {
    let file: Vec<&str> = file.lines().collect();
    let lines: Vec<DiffLine> = changed
        .lines()
        .filter(|it| it.change != Change::Header)
        .collect();
    let mut patch = String::new();
    // The number of the next line that is not written yet.
    let mut next: Option<u32> = None;
    let write_context = |patch: &mut String, numbers: std::ops::Range<u32>| {
        for text in numbers.filter_map(|number| file.get(number.checked_sub(1)? as usize)) {
            _ = writeln!(patch, " {text}");
        }
    };
    for line in &lines {
        match next {
            Some(new) if line.new <= new + 2 * more => write_context(&mut patch, new..line.new),
            _ => {
                if let Some(new) = next {
                    write_context(&mut patch, new..new + more);
                }
                let above = more.min(line.new.min(line.old).saturating_sub(1));
                _ = writeln!(patch, "@@ -{} +{} @@", line.old - above, line.new - above);
                write_context(&mut patch, line.new - above..line.new);
            }
        }
        _ = writeln!(patch, "{}{}", line.sign(), line.text);
        next = Some(line.new + u32::from(line.is_on_new_side()));
    }
    if let Some(new) = next {
        write_context(&mut patch, new..new + more);
    }
    with_lengths(&patch)
}

/// Completes each header of the form `@@ -1 +1 @@` with the lengths of its hunk.
fn with_lengths(patch: &str) -> String {
    let lines = Vec::from_iter(patch.lines());
    let mut whole = String::new();
    for hunk in lines.chunk_by(|_, next| !next.starts_with("@@")) {
        let body = &hunk[1..];
        let without = |sign| body.iter().filter(|it| !it.starts_with(sign)).count();
        let header = hunk[0]
            .replace(" +", &format!(",{} +", without('+')))
            .replace(" @@", &format!(",{} @@", without('-')));
        whole.extend(
            [header.as_str()]
                .into_iter()
                .chain(body.iter().copied())
                .flat_map(|it| [it, "\n"]),
        );
    }
    whole
}

/// Returns the patch with lines that change only in white space shown as context. Every line keeps
/// its number.
pub fn without_white_space(changed: &ChangedFile) -> String {
    let lines = Vec::from_iter(changed.lines());
    let mut patch = String::new();
    for hunk in lines
        .split(|it| it.change == Change::Header)
        .filter(|it| !it.is_empty())
    {
        let old = Vec::from_iter(
            hunk.iter()
                .filter(|it| matches!(it.change, Change::Context | Change::Removed)),
        );
        let new = Vec::from_iter(hunk.iter().filter(|it| it.is_on_new_side()));
        let bare = |side: &[&DiffLine]| {
            Vec::from_iter(
                side.iter()
                    .map(|it| String::from_iter(it.text.split_whitespace())),
            )
        };
        let (bare_old, bare_new) = (bare(&old), bare(&new));
        if bare_old == bare_new {
            continue;
        }
        _ = writeln!(patch, "@@ -{} +{} @@", hunk[0].old, hunk[0].new);
        for operation in
            similar::capture_diff_slices(similar::Algorithm::Myers, &bare_old, &bare_new)
        {
            let (tag, removed, added) = operation.as_tag_tuple();
            let is_same = tag == similar::DiffTag::Equal;
            for line in old[removed].iter().filter(|_| !is_same) {
                _ = writeln!(patch, "-{}", line.text);
            }
            for line in &new[added] {
                _ = writeln!(patch, "{}{}", if is_same { ' ' } else { '+' }, line.text);
            }
        }
    }
    with_lengths(&patch)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_white_space_becomes_context_and_a_hunk_of_nothing_else_goes() {
        let patch = "@@ -1,2 +1,2 @@\n-a\n-b\n+  a\n+c\n@@ -9 +9 @@\n-x y\n+x  y";
        let changed = ChangedFile {
            patch: Some(patch.to_owned()),
            ..ChangedFile::default()
        };
        assert_eq!(
            without_white_space(&changed),
            "@@ -1,2 +1,2 @@\n   a\n-b\n+c\n"
        );
    }

    fn numbered(edits: &[(usize, &str)]) -> String {
        let line = |at| {
            edits
                .iter()
                .find(|it| it.0 == at)
                .map_or(format!("line {at}\n"), |it| format!("{}\n", it.1))
        };
        (1..=40).map(line).collect()
    }

    fn changes(
        old_head: &[(usize, &str)],
        new_base: &[(usize, &str)],
        new_head: &[(usize, &str)],
    ) -> (Vec<String>, bool) {
        let versions = FourVersions {
            old_base: &numbered(&[]),
            old_head: &numbered(old_head),
            new_base: &numbered(new_base),
            new_head: &numbered(new_head),
        };
        let (patch, conflicts) = versions.patch();
        (
            patch
                .lines()
                .filter(|line| line.starts_with(['+', '-']))
                .map(str::to_owned)
                .collect(),
            conflicts,
        )
    }

    #[test]
    fn a_rebase_is_hidden_and_what_the_author_did_is_not() {
        let (own, base) = ((5, "own"), (20, "base"));
        assert_eq!(changes(&[own], &[base], &[own, base]), (Vec::new(), false));
        assert_eq!(
            changes(&[own], &[base], &[(5, "mended"), base]).0,
            ["-own", "+mended"]
        );
        // The two heads are alike here, and yet the new one takes the base's work back.
        assert_eq!(changes(&[own], &[base], &[own]).0, ["-base", "+line 20"]);
        let (resolved, conflicts) = changes(&[own], &[(5, "base")], &[(5, "both")]);
        assert!(conflicts && resolved.contains(&"+both".to_owned()));
    }

    #[test]
    fn more_context_keeps_every_number_and_joins_hunks_that_meet() {
        let file = numbered(&[(10, "ten"), (20, "twenty")]);
        let mut changed = ChangedFile {
            patch: Some(
                "@@ -10 +10 @@\n-line 10\n+ten\n@@ -20 +20 @@\n-line 20\n+twenty".to_owned(),
            ),
            ..ChangedFile::default()
        };
        for (more, hunks, length) in [(2, 2, 10), (30, 1, 40)] {
            changed.patch = Some(widened(&changed, &file, more));
            assert_eq!(
                changed
                    .lines()
                    .filter(|it| it.change == Change::Header)
                    .count(),
                hunks
            );
            let new_side = Vec::from_iter(changed.lines().filter(DiffLine::is_on_new_side));
            assert_eq!(new_side.len(), length);
            assert!(
                new_side
                    .iter()
                    .all(|it| file.lines().nth(it.new as usize - 1) == Some(it.text))
            );
        }
    }
}
