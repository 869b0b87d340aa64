//! What a review reads of a pull request: its patches, its checks' annotations, and its head's files.

use http::Method;
use serde_json::{Value, json};

use super::graphql::next_cursor;
use super::wire::{has_gap, nodes, text};
use super::{Client, Error, Result};
use crate::model::{Annotation, AnnotationPlace, AnnotationRule, ChangedFile, TreeFile};

impl Client {
    /// GitHub lists at most this many.
    pub const MOST_FILES: usize = 3000;

    pub async fn changed_files(&self, pull: u64) -> Result<Vec<ChangedFile>> {
        let file = |file: &Value| {
            let is_only_renamed = file["changes"] == 0 && file["status"] == "renamed";
            let patch = file["patch"]
                .as_str()
                .or(is_only_renamed.then_some(""))
                .map(str::to_owned);
            ChangedFile {
                path: text(&file["filename"]),
                is_deleted: file["status"] == "removed",
                patch,
            }
        };
        Ok(self
            .rest_listing(&format!("/pulls/{pull}/files"))
            .await?
            .iter()
            .map(file)
            .collect())
    }

    pub async fn annotations(&self, pull: u64) -> Result<Vec<Annotation>> {
        let (mut all, mut after) = (Vec::new(), None::<String>);
        loop {
            let variables = json!({ "number": pull, "after": after });
            let mut reply = self
                .retrying(async || self.operation("Annotations", variables.clone(), &[]).await)
                .await?;
            let rollup = &mut reply.body["repository"]["pullRequest"]["statusCheckRollup"];
            if has_gap(rollup)
                || (rollup.is_object() && self.complete(&mut rollup["contexts"]).await?)
            {
                return Err(Error::Refused(
                    "this token may not read the checks".to_owned(),
                ));
            }
            for (check, note) in nodes(&rollup["contexts"])
                .flat_map(|check| nodes(&check["annotations"]).map(move |note| (check, note)))
            {
                let line =
                    |end: &str| note["location"][end]["line"].as_u64().unwrap_or_default() as u32;
                let (level, title) = (
                    text(&note["annotationLevel"]).to_lowercase(),
                    text(&note["title"]),
                );
                all.push(Annotation {
                    rule: AnnotationRule {
                        tool: text(&check["name"]),
                        id: title,
                        tags: Vec::new(),
                    }
                    .into(),
                    level,
                    places: vec![AnnotationPlace {
                        path: text(&note["path"]),
                        least_length: 0,
                        lines: (line("start"), line("end")),
                    }],
                    message: text(&note["message"]),
                    ..Annotation::default()
                });
            }
            after = next_cursor(&rollup["contexts"]).filter(|next| Some(next) != after.as_ref());
            if after.is_none() {
                return Ok(all);
            }
        }
    }

    pub async fn tree(&self, commit: &str) -> Result<Vec<TreeFile>> {
        let path = format!("/git/trees/{commit}?recursive=1");
        let reply = self
            .retrying(async || self.rest(Method::GET, &path, None).await)
            .await?;
        if reply.body["truncated"] == true {
            return Err(Error::Refused(
                "the repository has more files than GitHub lists; run this in a checkout that has the commit"
                    .to_owned(),
            ));
        }
        let regular = reply.body["tree"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|entry| entry["mode"] == "100644" || entry["mode"] == "100755");
        Ok(regular
            .map(|entry| TreeFile {
                path: text(&entry["path"]),
                id: text(&entry["sha"]),
                bytes: entry["size"].as_u64().unwrap_or_default() as usize,
            })
            .collect())
    }
}
