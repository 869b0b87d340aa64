//! Files as many commits have them, fetched in batches and each content once.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use crate::git::Git;
use crate::github::Client;
use crate::status::thread::tracing::Version;

#[derive(Default)]
pub struct FileVersions {
    /// The object ids, by `COMMIT:PATH`. The empty path is the commit's root.
    ids: HashMap<String, Option<String>>,
    texts: HashMap<String, Option<String>>,
    /// The roots of the commits that the clone lacks.
    on_github: BTreeSet<String>,
}

/// The text without its byte-order mark, which would make its first line differ from a hunk's.
fn as_shown(text: Option<String>) -> Option<String> {
    Some(
        crate::text::decode_as_is(text?.as_bytes())
            .ok()?
            .into_owned(),
    )
}

impl FileVersions {
    /// Fetches the files from the clone if it has the commit, and otherwise from GitHub.
    pub async fn fetch<'a>(
        &mut self,
        (git, client): (Option<&Git>, &Client),
        places: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<()> {
        let expressions =
            places.flat_map(|(commit, path)| [format!("{commit}:"), format!("{commit}:{path}")]);
        let mut expressions = Vec::from_iter(
            expressions
                .filter(|expression| !self.ids.contains_key(expression))
                .collect::<BTreeSet<_>>(),
        );
        if let Some(git) = git.filter(|git| !expressions.is_empty() && !git.is_partial()) {
            let local: HashMap<String, Option<String>> = expressions
                .iter()
                .cloned()
                .zip(git.object_ids(&expressions)?)
                .collect();
            let has_commit = |expression: &mut String| {
                expression.split_inclusive(':').next().is_some_and(|root| {
                    local
                        .get(root)
                        .or(self.ids.get(root))
                        .is_some_and(Option::is_some)
                        && !self.on_github.contains(root)
                })
            };
            let found: Vec<_> = expressions
                .extract_if(.., has_commit)
                .map(|expression| (local[&expression].clone(), expression))
                .collect();
            let blobs = self.unread(found.iter().map(|(id, expression)| (expression, id)));
            self.texts.extend(
                blobs
                    .iter()
                    .cloned()
                    .zip(git.texts(&blobs)?.into_iter().map(as_shown)),
            );
            self.ids
                .extend(found.into_iter().map(|(id, expression)| (expression, id)));
        }
        let ids = client.object_ids(&expressions).await?;
        let blobs = self.unread(expressions.iter().zip(&ids));
        let texts = client.blobs(&blobs).await?;
        self.on_github.extend(
            expressions
                .iter()
                .filter(|expression| expression.ends_with(':'))
                .cloned(),
        );
        self.ids.extend(expressions.into_iter().zip(ids));
        self.texts
            .extend(blobs.into_iter().zip(texts.into_iter().map(as_shown)));
        Ok(())
    }

    fn unread<'a>(
        &self,
        found: impl Iterator<Item = (&'a String, &'a Option<String>)>,
    ) -> Vec<String> {
        let blobs = found
            .filter(|(expression, _)| !expression.ends_with(':'))
            .filter_map(|(_, id)| id.clone());
        Vec::from_iter(
            blobs
                .filter(|id| !self.texts.contains_key(id))
                .collect::<BTreeSet<_>>(),
        )
    }

    /// Whether two places, each a commit and a path, are known to have one content.
    pub fn are_same(&self, a: (&str, &str), b: (&str, &str)) -> bool {
        let id = |(commit, path)| self.ids.get(&format!("{commit}:{path}"))?.as_ref();
        id(a).is_some() && id(a) == id(b)
    }

    pub fn version(&self, commit: &str, path: &str) -> Version<'_> {
        match (
            self.ids.get(&format!("{commit}:")),
            self.ids.get(&format!("{commit}:{path}")),
        ) {
            (Some(Some(_)), Some(None)) => Version::Absent,
            (_, Some(Some(id))) => self
                .texts
                .get(id)
                .and_then(Option::as_deref)
                .map_or(Version::Unreadable, Version::Text),
            _ => Version::Unreadable,
        }
    }
}
