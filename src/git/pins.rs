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
        let asked: String = others.iter().map(|id| format!("{id}\n")).collect();
        let listed = self
            .run(&["cat-file", "--batch-check=%(objecttype) %(objectname)"])
            .input(asked)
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
        let updates: String = pinned
            .iter()
            .map(|id| format!("update {PINS}{key}/{id} {id}\n"))
            .collect();
        self.run(&["update-ref", "--stdin"])
            .input(updates)
            .bytes()
            .map(drop)
    }

    /// Those of the commits that neither the starting points nor the sets of refs, such as `--tags`, lead to.
    pub(super) fn not_reached<'a>(
        &self,
        commits: &BTreeSet<String>,
        starts: impl IntoIterator<Item = &'a str>,
        ref_sets: &[&str],
    ) -> Result<Vec<String>> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let wanted = commits.iter().map(|id| format!("{id}\n"));
        let asked: String = wanted
            .chain(starts.into_iter().map(|id| format!("^{id}\n")))
            .collect();
        let args = [
            &["rev-list", "--ignore-missing", "--stdin", "--not"],
            ref_sets,
        ]
        .concat();
        let listed = self.run(&args).input(asked).text()?;
        Ok(listed
            .lines()
            .filter(|id| commits.contains(*id))
            .map(str::to_owned)
            .collect())
    }

    fn pins_under(&self, pattern: &str) -> Result<Vec<String>> {
        let listed = self
            .run(&[
                "for-each-ref",
                "--format=%(refname)",
                &format!("{PINS}{pattern}"),
            ])
            .text()?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// Deletes a removal from the trash for good, with its pins.
    pub fn discard(&self, key: &str) -> Result<()> {
        let trash = self.trash();
        if trash
            .label(key)
            .map_or(true, |label| label.kind != Trashed::File)
        {
            let deletions: String = self
                .pins_under(key)?
                .iter()
                .map(|name| format!("delete {name}\n"))
                .collect();
            self.run(&["update-ref", "--stdin"])
                .input(deletions)
                .bytes()?;
        }
        trash.delete(key)
    }

    /// Gives a place in the trash, dated today, to each pin that has none, so that it expires like the rest.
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
