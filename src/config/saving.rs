//! Writes an answer into the user's own settings, and leaves the rest of the file as it was typed.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use toml_edit::{DocumentMut, Item, Table, Value};

use super::{Layer, MAX_SETTINGS_BYTES, read_up_to};
use crate::text::decode;

/// Returns the key as the table spells it, since settings are read in any letter case and with
/// dashes.
fn as_written<'a>(mut keys: impl Iterator<Item = &'a str>, wanted: &str) -> String {
    let found = keys.find(|key| key.to_lowercase().replace('-', "_") == wanted);
    found.unwrap_or(wanted).to_owned()
}

fn with_values(text: &str, section: &str, values: Vec<(&str, Value)>) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    let section = as_written(document.iter().map(|(key, _)| key), section);
    let entry = document
        .entry(&section)
        .or_insert(Item::Table(Table::new()));
    let table = entry
        .as_table_like_mut()
        .with_context(|| format!("{section} is not a section"))?;
    for (key, value) in values {
        let key = as_written(table.iter().map(|(key, _)| key), key);
        *table.entry(&key).or_insert(Item::None) = Item::Value(value);
    }
    Ok(document.to_string())
}

pub fn save(path: &Path, section: &str, values: Vec<(&str, Value)>) -> Result<()> {
    let write = || {
        // The file behind a link is written, because a link into a repository of dotfiles must stay
        // a link.
        let path = dunce::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let before = match read_up_to(&path, MAX_SETTINGS_BYTES) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
            other => other?,
        };
        Layer::from_file(&path.display().to_string(), &before)?;
        let text = with_values(
            &decode(&before).map_err(|why| anyhow!(why))?,
            section,
            values,
        )?;
        let folder = path.parent().context("it is in no folder")?;
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(&path)?;
        anyhow::Ok(())
    };
    write().with_context(|| format!("cannot save the answer in {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_spelling_stay_and_the_file_still_reads() {
        for (before, after) in [
            ("", "[judge]\nread = \"always\"\n"),
            (
                "# mine\n[Judge] # too\n# why\nRead = \"never\"\n",
                "# mine\n[Judge] # too\n# why\nRead = \"always\"\n",
            ),
            (
                "judge.model = \"m\"",
                "judge.model = \"m\"\njudge.read = \"always\"\n",
            ),
        ] {
            let saved = with_values(before, "judge", vec![("read", "always".into())]).unwrap();
            assert_eq!(saved, after);
            Layer::from_file("f", saved.as_bytes()).unwrap();
        }
    }
}
