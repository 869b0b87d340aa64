//! REST answers. An `Option` here is a field that GitHub documents as left out at times.

use jiff::Timestamp;
use serde::Deserialize;

use super::LoginNode;
use crate::domain::ticket::{Author, Comment};

#[derive(Deserialize)]
pub struct RestPullFile {
    pub filename: String,
    pub previous_filename: Option<String>,
    pub status: String,
    pub changes: u64,
    /// GitHub omits this for a binary file, a large change, or unchanged content.
    pub patch: Option<String>,
}

#[derive(Deserialize)]
pub struct RestComparison {
    pub merge_base_commit: RestObject,
    #[serde(default)]
    pub files: Vec<RestPullFile>,
}

#[derive(Deserialize)]
pub struct RestRef {
    #[serde(rename = "ref")]
    pub name: String,
    pub object: RestObject,
}

#[derive(Deserialize)]
pub struct RestObject {
    pub sha: String,
}

#[derive(Deserialize)]
pub struct RestTree {
    pub truncated: bool,
    pub tree: Vec<RestTreeEntry>,
}

#[derive(Deserialize)]
pub struct RestTreeEntry {
    pub path: String,
    pub mode: String,
    pub sha: String,
    /// Only a blob has a size.
    pub size: Option<usize>,
}

#[derive(Deserialize)]
pub struct RestPermission {
    pub permission: String,
}

/// A comment on an issue or in a review thread.
#[derive(Deserialize)]
pub struct RestComment {
    id: u64,
    node_id: String,
    html_url: String,
    body: String,
    created_at: Timestamp,
    author_association: String,
    user: LoginNode,
}

impl RestComment {
    pub fn into_own_comment(self) -> Comment {
        // GraphQL names a bot without the `[bot]` suffix, so it is stripped to match.
        let bot = self.user.login.strip_suffix("[bot]");
        Comment {
            id: self.node_id.into(),
            database_id: self.id,
            anchor: super::anchor_of(&self.html_url),
            author: Author {
                login: Some(bot.unwrap_or(&self.user.login).into()),
                association: self.author_association.parse().unwrap_or_default(),
                is_app: bot.is_some(),
                is_machine_user: false,
                is_viewer: true,
            },
            body: self.body,
            created_at: self.created_at,
            edited_at: None,
            is_hidden: false,
        }
    }
}
