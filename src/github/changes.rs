//! What a review reads of a pull request: its patches, its checks' annotations, and its head's files.

use http::Method;
use serde_json::{Value, json};

use super::answers::checks::AnnotatedRunNode;
use super::answers::rest::{RestPullFile, RestTree};
use super::answers::{AllNodes, IfType, parse};
use super::paging::{next_cursor, take};
use super::{Client, Error, Result};
use crate::model::{Annotation, ChangedFile, TreeFile};

impl Client {
    /// GitHub lists at most this many.
    pub const MOST_FILES: usize = 3000;

    pub async fn changed_files(&self, pull: u64) -> Result<Vec<ChangedFile>> {
        let files = self.rest_listing(&format!("/pulls/{pull}/files")).await?;
        Ok(files.into_iter().map(changed_file).collect())
    }

    pub async fn annotations(&self, pull: u64) -> Result<Vec<Annotation>> {
        let mut all = Vec::new();
        let mut after = None;
        while let Some(contexts) = self.page_of_checks(pull, after.as_deref()).await? {
            let checks: AllNodes<IfType<AnnotatedRunNode>> = parse(&contexts)?;
            let runs = checks.into_iter().filter_map(IfType::matching);
            all.extend(runs.flat_map(AnnotatedRunNode::into_annotations));
            let next = next_cursor(&contexts);
            if next.is_none() || next == after {
                break;
            }
            after = next;
        }
        Ok(all)
    }

    /// With all their annotations. `None` if there is no such pull request, or it has no checks.
    async fn page_of_checks(&self, pull: u64, after: Option<&str>) -> Result<Option<Value>> {
        let variables = json!({ "number": pull, "after": after });
        let mut reply = self.query("Annotations", variables).await?;
        let mut pull = take(&mut reply.body, "/repository/pullRequest")?;
        if pull.is_null() {
            return Ok(None);
        }
        if !self.complete(&mut pull).await?.is_empty() {
            let message = "this token may not read the checks";
            return Err(Error::Refused(message.to_owned()));
        }
        let mut rollup = take(&mut pull, "/statusCheckRollup")?;
        if rollup.is_null() {
            return Ok(None);
        }
        let contexts = take(&mut rollup, "/contexts")?;
        Ok(Some(contexts))
    }

    /// The regular files of a commit.
    pub async fn tree(&self, commit: &str) -> Result<Vec<TreeFile>> {
        let path = format!("/git/trees/{commit}?recursive=1");
        let reply = self
            .retrying(async || self.rest(Method::GET, &path, None).await)
            .await?;
        let listed: RestTree = parse(&reply.body)?;
        if listed.truncated {
            let message = "the repository has more files than GitHub lists; run this in a checkout that has the commit";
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
    let is_only_renamed = file.changes == 0 && file.status == "renamed";
    ChangedFile {
        path: file.filename,
        is_deleted: file.status == "removed",
        patch: match file.patch {
            None if is_only_renamed => Some(String::new()),
            patch => patch,
        },
    }
}
