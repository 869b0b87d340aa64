//! The files that differ between two commits, with their patches as GitHub would give them.

use super::Git;
use crate::domain::review::ChangedFile;

impl Git {
    /// Returns the merge base of the two commits, and the files that `head` has changed since.
    /// Returns `None` if the clone lacks any of that.
    pub fn compare(&self, base: &str, head: &str) -> Option<(String, Vec<ChangedFile>)> {
        let from = self.merge_base(base, head)?;
        let options = [
            "diff-tree",
            "-r",
            "-z",
            "-M",
            "--raw",
            "-p",
            "-U3",
            "--end-of-options",
        ];
        let output = self
            .run(&[&options[..], &[&from, head]].concat())
            .bytes()
            .ok()?;
        Some((from, changed_files(&crate::text::decode_output(&output))?))
    }
}

/// Parses the output of `diff-tree --raw -p -z`. The list of files comes first, with unquoted
/// names; a patch for each entry follows, in the same order.
fn changed_files(output: &str) -> Option<Vec<ChangedFile>> {
    let Some((list, patches)) = output.split_once("\0\0") else {
        return output.is_empty().then(Vec::new);
    };
    // Every line of a hunk begins with a sign, so no content can be taken for a heading.
    let mut patches = patches.split("\ndiff --git ");
    let mut fields = list.split('\0');
    let mut files = Vec::new();
    while let Some(entry) = fields.next() {
        let status = entry.rsplit(' ').next()?;
        let previous_path = status.starts_with('R').then(|| fields.next()).flatten();
        // A file that became a link is printed as a deletion and an addition.
        let printed = patches.nth(usize::from(status == "T"))?;
        let mut modes = entry
            .trim_start_matches(':')
            .split(' ')
            .map(|it| u32::from_str_radix(it, 8).ok());
        let modes = modes.next()?.zip(modes.next()?);
        files.push(ChangedFile {
            mode_change: modes.filter(|&(old, new)| old != new && old != 0 && new != 0),
            path: fields.next()?.to_owned(),
            previous_path: previous_path.map(str::to_owned),
            is_deleted: status == "D",
            patch: match printed.find("\n@@ ") {
                Some(start) => Some(printed[start + 1..].to_owned()),
                None if printed.contains("\nBinary files ") => None,
                None => Some(String::new()),
            },
        });
    }
    Some(files)
}
