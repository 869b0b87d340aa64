//! What a review reads of a pull request: its patches, its checks' annotations, and its head's
//! files.

use super::answers::checks::AnnotatedRunNode;
use super::answers::rest::{RestComparison, RestPullFile, RestTree};
use super::answers::{IfType, parse};
use super::{Client, Error, Result};
use crate::domain::review::{Annotation, ChangedFile};
use crate::domain::snapshot::TreeFile;

impl Client {
    /// GitHub lists at most this many changed files of a pull request.
    pub const MOST_FILES: usize = 3000;

    pub async fn changed_files(&self, pull: u64) -> Result<Vec<ChangedFile>> {
        let files = self.rest_listing(&format!("/pulls/{pull}/files")).await?;
        Ok(files.into_iter().map(changed_file).collect())
    }

    /// Returns the merge base of `base` and `head`, and the first 300 files changed since then.
    pub async fn compare(&self, base: &str, head: &str) -> Result<(String, Vec<ChangedFile>)> {
        let path = format!("/compare/{base}...{head}?per_page=1");
        let reply = self.get(&path).await?;
        let compared: RestComparison = parse(&reply.body)?;
        Ok((
            compared.merge_base_commit.sha,
            compared.files.into_iter().map(changed_file).collect(),
        ))
    }

    pub async fn annotations(&self, pull: u64) -> Result<Vec<Annotation>> {
        let checks: Vec<IfType<AnnotatedRunNode>> = self.checks_by("Annotations", pull).await?;
        let runs = checks.into_iter().filter_map(IfType::matching);
        Ok(runs.flat_map(AnnotatedRunNode::into_annotations).collect())
    }

    /// The regular files of a commit.
    pub async fn tree(&self, commit: &str) -> Result<Vec<TreeFile>> {
        let path = format!("/git/trees/{commit}?recursive=1");
        let reply = self.get(&path).await?;
        let listed: RestTree = parse(&reply.body)?;
        if listed.truncated {
            let message = "the repository has more files than GitHub lists; run this in a checkout \
                that has the commit";
            return Err(Error::Refused(message.to_owned()));
        }
        let mut files = Vec::new();
        for entry in listed.tree {
            if matches!(entry.mode.as_str(), "100644" | "100755") {
                files.push(TreeFile {
                    path: entry.path,
                    id: entry.sha,
                    bytes: entry.size.ok_or_else(Error::garbled)?,
                });
            }
        }
        Ok(files)
    }
}

fn changed_file(file: RestPullFile) -> ChangedFile {
    // GitHub gives a file the status `changed` if only its mode has changed.
    let has_same_content =
        file.changes == 0 && matches!(file.status.as_str(), "renamed" | "changed");
    ChangedFile {
        path: file.filename,
        mode_change: None,
        previous_path: file.previous_filename,
        is_deleted: file.status == "removed",
        patch: match file.patch {
            None if has_same_content => Some(String::new()),
            patch => patch,
        },
    }
}
