//! Files of the checkout: read without following a link out of it, and replaced atomically.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::domain::snapshot::Content;
use crate::domain::snapshot::Trashed;
use crate::domain::snapshot::USUAL_MODE;
use crate::platform;
use crate::text::digest;
use crate::trash::{Trash, TrashLabel};

pub const MAX_FILE_BYTES: u64 = 8 << 20;

pub struct Disk {
    root: PathBuf,
    /// A path prefix, and the folder outside the checkout that paths with this prefix lead to.
    outside: Option<(&'static str, PathBuf)>,
    trash: Trash,
}

impl Disk {
    pub fn new(root: &Path, trash: Trash) -> Self {
        Self {
            root: root.to_owned(),
            outside: None,
            trash,
        }
    }

    pub fn with_outside(self, prefix: &'static str, folder: Option<PathBuf>) -> Self {
        Self {
            outside: folder.map(|folder| (prefix, folder)),
            ..self
        }
    }

    /// Lists the files in `folder`, which must end with a slash. A folder that is absent has none.
    pub fn list(&self, folder: &str, recursive: bool) -> Result<Vec<String>> {
        let inside = self.locate(&format!("{folder}entry"))?;
        let entries = match fs::read_dir(inside.parent().expect("it is below the root")) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(Vec::new());
            }
            other => other.with_context(|| format!("cannot list {folder}"))?,
        };
        let mut paths = Vec::new();
        for entry in entries {
            let entry = entry?;
            let path = format!("{folder}{}", entry.file_name().to_string_lossy());
            match entry.file_type()?.is_dir() {
                true if recursive && entry.file_name() != ".git" => {
                    paths.extend(self.list(&format!("{path}/"), true)?)
                }
                true => {}
                false => paths.push(path),
            }
        }
        Ok(paths)
    }

    pub fn modified(&self, path: &str) -> Option<jiff::Timestamp> {
        self.locate(path)
            .ok()?
            .symlink_metadata()
            .ok()?
            .modified()
            .ok()?
            .try_into()
            .ok()
    }

    pub fn is_broken_link(&self, path: &str) -> bool {
        self.locate(path).is_ok_and(|place| {
            place.is_symlink()
                && place
                    .metadata()
                    .is_err_and(|error| error.kind() == ErrorKind::NotFound)
        })
    }

    /// Creates a file by writing it at `reservation`, a path that other writers also reserve, and
    /// renaming it to `path` if `is_free` agrees.
    pub fn create_reserved(
        &self,
        path: &str,
        reservation: &str,
        content: &Content,
        is_free: impl Fn() -> Result<bool>,
    ) -> Result<()> {
        // A reservation with exactly this content is our own, left by a crash.
        if self.read(reservation)?.as_ref().map(Content::bytes) != Some(content.bytes()) {
            self.replace(reservation, None, Some(content))
                .context("its id has just been reserved by someone else; apply it again")?;
        }
        if !is_free()? {
            fs::remove_file(self.locate(reservation)?)?;
            bail!("its id has just been taken; apply it again");
        }
        Ok(fs::rename(self.locate(reservation)?, self.locate(path)?)?)
    }

    /// The path's place on disk, if it is inside the checkout and no folder on the way is a link.
    fn locate(&self, path: &str) -> Result<PathBuf> {
        let outside = self
            .outside
            .as_ref()
            .and_then(|(prefix, folder)| Some((folder, path.strip_prefix(prefix)?)));
        let (root, relative) = outside.unwrap_or((&self.root, path));
        let mut place = root.clone();
        for component in Path::new(relative).components() {
            let Component::Normal(name) = component else {
                bail!("{path} is not a path inside the repository")
            };
            ensure!(
                !name.eq_ignore_ascii_case(".git"),
                "{path} is inside git's own folder"
            );
            ensure!(
                place == *root || !place.is_symlink(),
                "{} is a symbolic link, which is not followed",
                place.strip_prefix(root)?.display()
            );
            place.push(name);
        }
        ensure!(place != *root, "the path is empty");
        Ok(place)
    }

    pub fn read(&self, path: &str) -> Result<Option<Content>> {
        let place = self.locate(path)?;
        let metadata = match place.symlink_metadata() {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(None);
            }
            other => other.with_context(|| format!("cannot read {path}"))?,
        };
        if metadata.is_symlink() {
            let target = fs::read_link(&place)?.into_os_string().into_string();
            return Ok(Some(Content::Symlink {
                target: target
                    .ok()
                    .with_context(|| format!("the link {path} has a target that is not UTF-8"))?,
            }));
        }
        ensure!(metadata.is_file(), "{path} is not a regular file");
        ensure!(
            metadata.len() <= MAX_FILE_BYTES,
            "{path} is over {} MiB, the most that tidewatch reads",
            MAX_FILE_BYTES >> 20
        );
        let bytes = fs::read(&place).with_context(|| format!("cannot read {path}"))?;
        let mode = platform::mode(&metadata);
        Ok(Some(match crate::text::decode_exactly(bytes) {
            Ok(text) => Content::Text { text, mode },
            Err(bytes) => Content::Binary { bytes, mode },
        }))
    }

    /// Replaces the content `from` with `to`, wholly or not at all. `None` stands for no file.
    pub fn replace(&self, path: &str, from: Option<&Content>, to: Option<&Content>) -> Result<()> {
        let place = self.locate(path)?;
        let folder = place.parent().expect("it is below the root");
        let unchanged = || {
            ensure!(
                self.read(path)?.as_ref().map(Content::bytes) == from.map(Content::bytes),
                "{path} has just changed"
            );
            Ok(())
        };
        if to.is_some() {
            fs::create_dir_all(folder)?;
        }
        match to {
            None => {
                unchanged()?;
                self.move_to_trash(path, from.context("there is nothing to remove")?, &place)?;
            }
            Some(content) if from.is_none() && self.take_from_trash(path, content, &place)? => {}
            Some(Content::Symlink { target }) => platform::symlink(target, &place)?,
            Some(content @ (Content::Text { mode, .. } | Content::Binary { mode, .. })) => {
                let mut draft = tempfile::Builder::new()
                    .prefix(".tidewatch-")
                    .suffix(".tmp")
                    .tempfile_in(folder)?;
                draft.write_all(content.bytes())?;
                platform::set_mode(draft.as_file(), *mode)?;
                draft.as_file().sync_all()?;
                unchanged()?;
                if from.is_some() {
                    draft.persist(&place)
                } else {
                    draft.persist_noclobber(&place)
                }
                .map_err(|failure| failure.error)?;
            }
        }
        // Makes the rename itself durable. Not every platform can open a folder.
        _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    }

    fn move_to_trash(&self, path: &str, content: &Content, place: &Path) -> Result<()> {
        let key = self.trash_key(path, content);
        let kept = self
            .trash
            .prepare(&key, &TrashLabel::new(Trashed::File, path))?
            .join(file_name(place));
        match fs::rename(place, &kept) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                fs::write(&kept, content.bytes())?;
                fs::remove_file(place)
            }
            other => other,
        }
        .inspect_err(|_| _ = self.trash.delete(&key))
        .with_context(|| format!("cannot move {path} to the trash"))
    }

    /// Restores the original file from the trash, with its times, and returns whether it could. If
    /// it could not, the journal still has the file's content and mode.
    fn take_from_trash(&self, path: &str, content: &Content, place: &Path) -> Result<bool> {
        let key = self.trash_key(path, content);
        let kept = self.trash.place(&key).join(file_name(place));
        let is_as_removed =
            !kept.is_symlink() && fs::read(&kept).is_ok_and(|bytes| bytes == content.bytes());
        // A hard link is used because, unlike a rename, it never replaces a file that has appeared
        // there meanwhile.
        let is_back = is_as_removed
            && !matches!(content, Content::Symlink { .. })
            && fs::hard_link(&kept, place).is_ok();
        if is_back {
            self.trash.delete(&key)?;
        }
        Ok(is_back)
    }

    fn trash_key(&self, path: &str, content: &Content) -> String {
        let root = self.root.as_os_str().as_encoded_bytes();
        format!(
            "file-{}",
            &digest([root, path.as_bytes(), content.bytes()])[..16]
        )
    }
}

fn file_name(place: &Path) -> &std::ffi::OsStr {
    place.file_name().expect("it is below the root")
}

/// Writes a file that the user named, such as an export, without ever leaving half of it.
pub fn write_new(path: &Path, text: &str) -> Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    draft.write_all(text.as_bytes())?;
    platform::set_mode(draft.as_file(), USUAL_MODE)?;
    draft
        .persist_noclobber(path)
        .map_err(|failure| failure.error)?;
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn text(text: &str, mode: u32) -> Content {
        Content::Text {
            text: text.to_owned(),
            mode,
        }
    }

    #[test]
    fn no_path_leads_out_of_the_checkout() {
        let root = tempfile::tempdir().unwrap();
        let outside = tempfile::tempdir().unwrap();
        fs::write(outside.path().join("secret"), "x").unwrap();
        platform::symlink(outside.path(), root.path().join("link")).unwrap();
        let disk = Disk::new(root.path(), Trash::in_git_folder(&root.path().join(".git")));
        for path in [
            "link/secret",
            "../secret",
            "/etc/hostname",
            ".git/config",
            "a/.GIT/x",
            "",
        ] {
            assert!(disk.read(path).is_err(), "{path}");
            assert!(
                disk.replace(path, None, Some(&text("y", 0o644))).is_err(),
                "{path}"
            );
        }
        assert!(matches!(
            disk.read("link").unwrap(),
            Some(Content::Symlink { .. })
        ));
    }

    #[test]
    fn a_file_that_changed_is_not_replaced_and_no_draft_remains() {
        let root = tempfile::tempdir().unwrap();
        let disk = Disk::new(root.path(), Trash::in_git_folder(&root.path().join(".git")));
        disk.replace("a/b", None, Some(&text("one", 0o755)))
            .unwrap();
        assert!(
            disk.replace(
                "a/b",
                Some(&text("other", 0o755)),
                Some(&text("two", 0o755))
            )
            .is_err()
        );
        assert_eq!(disk.read("a/b").unwrap(), Some(text("one", 0o755)));
        assert_eq!(fs::read_dir(root.path().join("a")).unwrap().count(), 1);
    }
}
