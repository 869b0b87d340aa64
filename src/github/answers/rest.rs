//! REST answers. An `Option` here is a field that GitHub documents as left out at times.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct RestPullFile {
    pub filename: String,
    pub status: String,
    pub changes: u64,
    /// Left out for a binary file, a large change, or none.
    pub patch: Option<String>,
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
    /// Only a blob has one.
    pub size: Option<usize>,
}

#[derive(Deserialize)]
pub struct RestPermission {
    pub permission: String,
}
