//! Git's trees and blobs.

use serde::Deserialize;

use super::{IfType, Nullable};

#[derive(Deserialize)]
pub struct TreeNode<Entry> {
    pub entries: Nullable<Vec<Entry>>,
}

#[derive(Deserialize)]
pub struct TreeEntryNode {
    name: String,
    object: Nullable<IfType<BlobTextNode>>,
}

#[derive(Deserialize)]
struct BlobTextNode {
    text: Nullable<String>,
}

impl TreeEntryNode {
    /// Its name and text, if it is a text file.
    pub fn into_file(self) -> Option<(String, String)> {
        Some((self.name, self.object.0?.matching()?.text.0?))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BlobNode {
    text: Nullable<String>,
    is_truncated: bool,
}

impl BlobNode {
    pub fn into_whole_text(self) -> Option<String> {
        if self.is_truncated { None } else { self.text.0 }
    }
}

#[derive(Deserialize)]
pub struct TreeModeNode {
    pub name: String,
    pub mode: u32,
    pub oid: String,
}

#[derive(Deserialize)]
pub struct MessageNode {
    pub message: String,
}
