//! What differs between Unix and Windows about files.

pub use system::*;

/// The file that a program's name stands for. On Windows that may be a `.cmd` file, which the name
/// alone does not start.
pub fn program(name: &str) -> std::path::PathBuf {
    which::which(name).unwrap_or_else(|_| name.into())
}

pub trait RealPath {
    /// Resolves links, but without the prefix `\\?\` that Windows adds and git cannot read.
    fn real_path(&self) -> std::io::Result<std::path::PathBuf>;
}

impl RealPath for std::path::Path {
    fn real_path(&self) -> std::io::Result<std::path::PathBuf> {
        dunce::canonicalize(self)
    }
}

#[cfg(unix)]
mod system {
    use std::fs::{File, Metadata, Permissions};
    use std::io::Result;
    pub use std::os::unix::fs::symlink;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::path::Path;

    pub fn mode(metadata: &Metadata) -> u32 {
        metadata.permissions().mode() & 0o7777
    }

    pub fn set_mode(file: &File, mode: u32) -> Result<()> {
        file.set_permissions(Permissions::from_mode(mode))
    }

    pub fn make_writable(folder: &Path) -> Result<()> {
        std::fs::set_permissions(folder, Permissions::from_mode(0o700))
    }

    pub fn same_owner(a: &Metadata, b: &Metadata) -> bool {
        a.uid() == b.uid()
    }

    pub fn same_file_system(a: &Metadata, b: &Metadata) -> bool {
        a.dev() == b.dev()
    }
}

#[cfg(windows)]
mod system {
    use std::fs::{File, Metadata};
    use std::io::Result;
    pub use std::os::windows::fs::symlink_file as symlink;
    use std::path::Path;

    pub fn mode(_: &Metadata) -> u32 {
        crate::domain::snapshot::USUAL_MODE
    }

    pub fn set_mode(_: &File, _: u32) -> Result<()> {
        Ok(())
    }

    pub fn make_writable(_: &Path) -> Result<()> {
        Ok(())
    }

    pub fn same_owner(_: &Metadata, _: &Metadata) -> bool {
        true
    }

    /// Not known beforehand; the rename then fails, and nothing is removed.
    pub fn same_file_system(_: &Metadata, _: &Metadata) -> bool {
        true
    }
}
