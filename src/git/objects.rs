//! Reads files from commits, without the working tree.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Git;
use crate::domain::snapshot::TreeFile;

impl Git {
    /// Asks `git cat-file` about each name. A name with a line break is replaced by one that cannot
    /// exist.
    fn look_up(&self, mode: &str, expressions: &[String]) -> Result<Vec<u8>> {
        if expressions.is_empty() {
            return Ok(Vec::new());
        }
        let lines = expressions.iter().map(|expression| {
            if expression.contains(['\n', '\r']) {
                "^"
            } else {
                expression.as_str()
            }
        });
        self.run(&["cat-file", mode]).input_lines(lines).bytes()
    }

    /// Whether this is a partial clone, which may lack the files of commits that it has.
    pub fn is_partial(&self) -> bool {
        let mut promisors = self.clone_settings().of_each("remote", "promisor");
        promisors.any(|(_, setting)| setting.is_local)
    }

    pub fn object_ids(&self, expressions: &[String]) -> Result<Vec<Option<String>>> {
        let output = self.look_up("--batch-check=%(objectname)", expressions)?;
        let listed = crate::text::decode_output(&output);
        let mut lines = listed.lines();
        Ok(expressions
            .iter()
            .map(|_| {
                lines
                    .next()
                    .filter(|line| !line.contains(' '))
                    .map(str::to_owned)
            })
            .collect())
    }

    /// The text of each `COMMIT:PATH` or id that is a UTF-8 file.
    pub fn texts(&self, expressions: &[String]) -> Result<Vec<Option<String>>> {
        let output = self.look_up("--batch", expressions)?;
        let mut rest = &output[..];
        let mut next = || {
            let (header, after) = rest.split_at(rest.iter().position(|&byte| byte == b'\n')? + 1);
            rest = after;
            let header = crate::text::decode_output(header);
            let [_, kind, size] = header.split_whitespace().collect::<Vec<_>>()[..] else {
                return None;
            };
            let (content, after) = rest.split_at_checked(size.parse().ok()?)?;
            rest = after.get(1..)?;
            crate::text::decode_exactly(content.to_vec())
                .ok()
                .filter(|text| kind == "blob" && !text.contains('\0'))
        };
        Ok(expressions.iter().map(|_| next()).collect())
    }

    /// The paths directly in the folders.
    pub fn list(&self, commit: &str, folders: &[&str]) -> Result<Vec<String>> {
        let under: Vec<String> = folders.iter().map(|folder| format!("{folder}/")).collect();
        let args = ["ls-tree", "-z", "--name-only", commit, "--"]
            .into_iter()
            .chain(under.iter().map(String::as_str));
        self.run(&Vec::from_iter(args)).entries()
    }

    /// The text files directly in the folders, by path.
    pub fn folders(&self, commit: &str, folders: &[&str]) -> Result<BTreeMap<String, String>> {
        let paths = self.list(commit, folders)?;
        let texts = self.texts(
            &paths
                .iter()
                .map(|path| format!("{commit}:{path}"))
                .collect::<Vec<_>>(),
        )?;
        Ok(paths
            .into_iter()
            .zip(texts)
            .filter_map(|(path, text)| Some((path, text?)))
            .collect())
    }

    /// Every regular file of a commit.
    pub fn tree(&self, commit: &str) -> Result<Vec<TreeFile>> {
        let listed = self
            .run(&[
                "ls-tree",
                "-r",
                "-l",
                "-z",
                "--full-tree",
                "--end-of-options",
                commit,
            ])
            .bytes()?;
        let file = |entry: &[u8]| {
            let entry = crate::text::decode_as_is(entry).ok()?;
            let (facts, path) = entry.split_once('\t')?;
            let ["100644" | "100755", _, id, size] =
                facts.split_whitespace().collect::<Vec<_>>()[..]
            else {
                return None;
            };
            Some(TreeFile {
                path: path.to_owned(),
                id: id.to_owned(),
                bytes: size.parse().ok()?,
            })
        };
        Ok(listed.split(|&byte| byte == 0).filter_map(file).collect())
    }

    /// One file's hunks since `head` left `base`. `None` if it is binary, or the clone lacks either
    /// commit.
    pub fn patch(&self, base: &str, head: &str, path: &str) -> Option<String> {
        let from = self.merge_base(base, head)?;
        let text = self
            .run(&[
                "--literal-pathspecs",
                "diff-tree",
                "-p",
                "-U3",
                "--no-renames",
                "--end-of-options",
                &from,
                head,
                "--",
                path,
            ])
            .text()
            .ok()?;
        text.find("\n@@ ").map(|start| text[start + 1..].to_owned())
    }

    /// Returns the paths added between two commits, or `None` if the clone lacks either.
    pub fn added_paths(&self, from: &str, to: &str) -> Option<Vec<String>> {
        self.run(&[
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "--no-renames",
            "--diff-filter=A",
            "--end-of-options",
            from,
            to,
        ])
        .entries()
        .ok()
    }
}
