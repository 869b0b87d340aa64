//! Which repository each name on a host stands for, and where its store is. A store stays put when
//! the name changes.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::domain::ticket::RepoNames;

/// The file that holds a registration, in the folder of each name that has been synced.
const FILE_NAME: &str = "repository.json";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Registration {
    /// GitHub's id for the repository, which a rename does not change. It is empty if GitHub has no
    /// repository of this name.
    pub id: String,
    pub names: RepoNames,
    /// The name whose folder holds the store.
    pub home: String,
}

pub struct Register {
    host_folder: PathBuf,
}

impl Register {
    pub fn new(host_folder: PathBuf) -> Self {
        Self { host_folder }
    }

    pub fn folder(&self, name: &str) -> PathBuf {
        let below: PathBuf = name.to_lowercase().split('/').collect();
        self.host_folder.join(below)
    }

    pub fn get(&self, name: &str) -> Result<Option<Registration>> {
        let path = self.folder(name).join(FILE_NAME);
        let read = || match std::fs::read(&path) {
            Ok(bytes) => anyhow::Ok(Some(serde_json::from_slice(&bytes)?)),
            Err(error)
                if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&error.kind()) =>
            {
                Ok(None)
            }
            Err(error) => Err(error.into()),
        };
        read().with_context(|| {
            format!(
                "cannot read {}; delete it, and the next sync writes it again",
                path.display()
            )
        })
    }

    pub fn put(&self, name: &str, registration: &Registration) -> Result<()> {
        let folder = self.folder(name);
        super::create_private(&folder)?;
        let path = folder.join(FILE_NAME);
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            file.write_all(&serde_json::to_vec_pretty(registration)?)?;
            file.persist(&path)?;
            anyhow::Ok(())
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Every `owner/name` that has a folder.
    pub fn names(&self) -> Vec<String> {
        let name = |path: &Path| {
            let owner = path.parent()?.file_name()?.to_str()?;
            Some(format!("{owner}/{}", path.file_name()?.to_str()?))
        };
        let folders = walkdir::WalkDir::new(&self.host_folder)
            .min_depth(2)
            .max_depth(2)
            .sort_by_file_name();
        let found = folders.into_iter().flatten();
        found.filter_map(|entry| name(entry.path())).collect()
    }
}
