//! Small things that the rules need, each asked once and kept until it can have changed.

use std::collections::BTreeSet;

use anyhow::Result;

use super::CacheSync;
use crate::config::{GITHUB_FOLDERS, REPOSITORY_FILE, STALE_ACTION, labels_named_in};
use crate::domain::ticket::{BranchHead, Ticket};
use crate::engine::load::facts::{GithubFiles, RemoteFiles};
use crate::engine::load::rules::{DOCS, policy_files, review_docs};
use crate::engine::load::snapshot::bases;

impl CacheSync<'_> {
    /// Adds the files at `COMMIT:PATH` that are not yet known.
    async fn fetch_files(
        &self,
        files: &mut RemoteFiles,
        expressions: impl IntoIterator<Item = String>,
    ) -> Result<()> {
        let wanted: BTreeSet<String> = expressions
            .into_iter()
            .filter(|expression| {
                !expression.starts_with(':') && !files.texts.contains_key(expression)
            })
            .collect();
        let wanted = Vec::from_iter(wanted);
        let ids = self.client.object_ids(&wanted).await?;
        let is_root = |expression: &str| expression.ends_with(':');
        let blobs: Vec<String> = wanted
            .iter()
            .zip(&ids)
            .filter(|(expression, _)| !is_root(expression))
            .filter_map(|(_, id)| id.clone())
            .collect();
        let mut texts = self.client.blobs(&blobs).await?.into_iter();
        for (expression, id) in wanted.into_iter().zip(ids) {
            let text = id.as_ref().and_then(|_| {
                if is_root(&expression) {
                    Some(String::new())
                } else {
                    texts.next().flatten()
                }
            });
            // GitHub puts this character in place of bytes that are not UTF-8.
            let text = text.filter(|it| !it.contains(char::REPLACEMENT_CHARACTER));
            if id.is_some() && text.is_none() {
                files.withheld.insert(expression.clone());
            }
            files.texts.insert(expression, text);
        }
        Ok(())
    }

    pub async fn settings_files(&self) -> Result<()> {
        let Some(head) = &self.repository.default_branch else {
            return Ok(());
        };
        let mut files = self.cache.get::<RemoteFiles>()?;
        self.fetch_files(
            &mut files,
            crate::engine::load::rules::usual_files()
                .into_iter()
                .chain([""])
                .map(|path| format!("{}:{path}", head.sha)),
        )
        .await?;
        self.cache.put(&files)?;
        self.github_files(head).await
    }

    /// Caches the templates and workflows from GitHub, or else from the clone's default branch.
    async fn github_files(&self, head: &BranchHead) -> Result<()> {
        let git = self.workspace.git.as_ref();
        let tip = git.and_then(|git| {
            git.tips(&head.name, self.workspace.remote.as_deref())
                .into_iter()
                .next()
        });
        let commits = [Some(head.sha.clone()), tip.clone()];
        if self.cache.get::<GithubFiles>()?.commits == commits {
            return Ok(());
        }
        let mut by_path = match (
            self.client.folders(&head.sha, &GITHUB_FOLDERS).await?,
            git.zip(tip),
        ) {
            (None, Some((git, tip))) => git.folders(&tip, &GITHUB_FOLDERS)?,
            (found, _) => found.unwrap_or_default(),
        };
        let workflows = by_path
            .iter()
            .filter(|(path, _)| path.contains("/workflows/"));
        let workflow_labels = workflows
            .flat_map(|(_, text)| labels_named_in(text))
            .collect();
        by_path.retain(|path, text| {
            !path.contains("/workflows/")
                || text.to_lowercase().contains(STALE_ACTION)
                || text.contains(crate::engine::load::digest::ROUTINE_COMMAND)
        });
        self.cache.put(&GithubFiles {
            commits,
            by_path,
            workflow_labels,
        })
    }

    pub(super) async fn policy_files(&self, pulls: &[&Ticket]) -> Result<()> {
        let bases = bases(pulls.iter().copied());
        let mut files = self.cache.get::<RemoteFiles>()?;
        self.fetch_files(
            &mut files,
            bases
                .iter()
                .flat_map(|base| [REPOSITORY_FILE, ""].map(|path| format!("{}:{path}", base.sha))),
        )
        .await?;
        let folders: Vec<String> = bases
            .iter()
            .filter(|base| !base.sha.is_empty())
            .map(|base| format!("{}:{DOCS}", base.sha))
            .filter(|folder| !files.texts.contains_key(folder))
            .collect();
        files.texts.extend(
            folders
                .iter()
                .cloned()
                .zip(self.client.listings(&folders).await?),
        );
        let policies = self.loader.policies(&bases, &files, &mut Vec::new());
        let wanted = bases.iter().flat_map(|base| {
            let listing = files
                .texts
                .get(&format!("{}:{DOCS}", base.sha))
                .cloned()
                .flatten()
                .unwrap_or_default();
            let paths = policy_files(&policies[&base.name].settings)
                .into_iter()
                .chain(review_docs(&listing));
            paths
                .map(|path| format!("{}:{path}", base.sha))
                .collect::<Vec<_>>()
        });
        let wanted: Vec<String> = wanted.collect();
        self.fetch_files(&mut files, wanted).await?;
        let in_use: Vec<&str> = bases
            .iter()
            .chain(&self.repository.default_branch)
            .map(|head| head.sha.as_str())
            .collect();
        files.texts.retain(|expression, _| {
            expression
                .split_once(':')
                .is_some_and(|(commit, _)| in_use.contains(&commit))
        });
        files.withheld.retain(|it| files.texts.contains_key(it));
        self.cache.put(&files)
    }
}
