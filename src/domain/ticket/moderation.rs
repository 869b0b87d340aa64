//! Locking a conversation, and hiding a comment.

use serde::{Deserialize, Serialize};

use super::{Comment, Ticket};

/// Displayed as GitHub's REST API spells it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
    schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum LockReason {
    Resolved,
    #[serde(alias = "off_topic")]
    OffTopic,
    #[serde(rename = "too heated", alias = "too-heated", alias = "too_heated")]
    #[strum(serialize = "too heated")]
    TooHeated,
    Spam,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
    schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum HideReason {
    #[serde(alias = "off_topic")]
    OffTopic,
    Outdated,
    Resolved,
    Duplicate,
    Spam,
    Abuse,
}

/// A comment's id, its node id or its address.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "a comment's id, node id or address")]
pub enum CommentRef {
    Id(u64),
    Text(String),
}

impl CommentRef {
    pub fn names(&self, comment: &Comment, ticket: &Ticket) -> bool {
        match self {
            Self::Id(id) => *id == comment.database_id,
            Self::Text(text) => {
                *text == comment.id
                    || *text == *ticket.url_of(comment)
                    || text.parse() == Ok(comment.database_id)
            }
        }
    }
}

impl std::fmt::Display for CommentRef {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Id(id) => id.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}
