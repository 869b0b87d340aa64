//! What was read of the clone's commits, which never change. One scan asks for the same settings
//! many times.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::Result;

use crate::config::{GITHUB_FOLDERS, MAX_DOCUMENT_BYTES};
use crate::git::Git;

/// A commit and a path.
type FileKey = (String, String);

#[derive(Default)]
pub struct CommittedFiles {
    files: Mutex<BTreeMap<FileKey, Option<Vec<u8>>>>,
    /// The files in GitHub's folders, by commit and then by path.
    github_folders: Mutex<BTreeMap<String, BTreeMap<String, String>>>,
}

impl CommittedFiles {
    pub fn file(&self, git: &Git, commit: &str, path: &str) -> Option<Vec<u8>> {
        let mut known = self.files.lock().expect("no holder panics");
        // Most repositories have none of the usual files, and one git process can check them all.
        if !known.keys().any(|(own, _)| own == commit) {
            let usual = super::rules::usual_files();
            let names = Vec::from_iter(usual.iter().map(|it| format!("{commit}:{it}")));
            let ids = git.object_ids(&names).unwrap_or_default();
            let absent = usual.iter().zip(ids).filter(|(_, id)| id.is_none());
            known.extend(absent.map(|(it, _)| ((commit.to_owned(), (*it).to_owned()), None)));
        }
        let entry = known.entry((commit.to_owned(), path.to_owned()));
        entry
            .or_insert_with(|| git.file_at(commit, path, MAX_DOCUMENT_BYTES + 1))
            .clone()
    }

    pub fn github_folders(&self, git: &Git, commit: &str) -> Result<BTreeMap<String, String>> {
        let mut known = self.github_folders.lock().expect("no holder panics");
        if !known.contains_key(commit) {
            known.insert(commit.to_owned(), git.folders(commit, &GITHUB_FOLDERS)?);
        }
        Ok(known[commit].clone())
    }
}
