//! Refs that keep what is in the trash from git's garbage collection, for as long as it is there.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Git;
use crate::domain::snapshot::Trashed;
use crate::text::regex;
use crate::trash::TrashLabel;

const PINS: &str = "refs/tidewatch/undo/";

/// Every word of a text that could be an object's id.
pub(super) fn object_ids_in(text: &str) -> impl Iterator<Item = String> {
    let ids = regex!(r"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b").find_iter(text);
    ids.map(|id| id.as_str().to_owned())
        .filter(|id| id.contains(|digit| digit != '0'))
}

impl Git {
    /// Pins `tip`, and those of the other objects that exist and that `tip` does not lead to.
    pub(super) fn pin(&self, key: &str, tip: &str, mut others: BTreeSet<String>) -> Result<()> {
        others.insert(tip.to_owned());
        let listed = self
            .run(&["cat-file", "--batch-check=%(objecttype) %(objectname)"])
            .input_lines(&others)
            .text()?;
        let mut commits = BTreeSet::new();
        let mut pinned = BTreeSet::new();
        for line in listed.lines() {
            match line.split_once(' ') {
                Some(("commit", id)) if id != tip => {
                    commits.insert(id.to_owned());
                }
                Some(("commit" | "tree" | "blob" | "tag", id)) => {
                    pinned.insert(id.to_owned());
                }
                _ => {}
            }
        }
        pinned.extend(self.not_reached(&commits, [tip], &[])?);
        let updates = pinned
            .iter()
            .map(|id| format!("update {PINS}{key}/{id} {id}"));
        self.update_refs(updates)
    }

    fn update_refs(&self, commands: impl Iterator<Item = String>) -> Result<()> {
        self.run(&["update-ref", "--stdin"])
            .input_lines(commands)
            .bytes()
            .map(drop)
    }

    /// Returns those of `commits` that cannot be reached from `starts` or from `ref_sets`, such as
    /// `--tags`.
    pub(super) fn not_reached<'a>(
        &self,
        commits: &BTreeSet<String>,
        starts: impl IntoIterator<Item = &'a str>,
        ref_sets: &[&str],
    ) -> Result<Vec<String>> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let excluded = starts.into_iter().map(|id| format!("^{id}"));
        let asked = commits.iter().cloned().chain(excluded);
        let args = [
            &["rev-list", "--ignore-missing", "--stdin", "--not"],
            ref_sets,
        ]
        .concat();
        let listed = self.run(&args).input_lines(asked).text()?;
        Ok(listed
            .lines()
            .filter(|id| commits.contains(*id))
            .map(str::to_owned)
            .collect())
    }

    fn pins_under(&self, pattern: &str) -> Result<Vec<String>> {
        self.run(&[
            "for-each-ref",
            "--format=%(refname)",
            &format!("{PINS}{pattern}"),
        ])
        .lines()
    }

    /// Deletes a removal from the trash for good, with its pins.
    pub fn discard(&self, key: &str) -> Result<()> {
        let trash = self.trash();
        if trash
            .label(key)
            .map_or(true, |label| label.kind != Trashed::File)
        {
            let pins = self.pins_under(key)?;
            self.update_refs(pins.iter().map(|name| format!("delete {name}")))?;
        }
        trash.delete(key)
    }

    /// Gives a place in the trash, dated today, to each pin that has none, so that it expires like
    /// the rest.
    pub fn date_stray_pins(&self) -> Result<()> {
        let trash = self.trash();
        for name in self.pins_under("")? {
            let key = name[PINS.len()..].split('/').next().unwrap_or_default();
            if !trash.place(key).exists() {
                trash.prepare(key, &TrashLabel::new(Trashed::Commit, &name))?;
            }
        }
        Ok(())
    }
}
