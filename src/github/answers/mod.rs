//! GitHub's answers as serde types, and the model types that they become.
//!
//! A field that the code reads must be in the answer. So these types use no bare `Option` for
//! GraphQL, which serde would fill in by itself, but say which of two things is meant: [`Nullable`]
//! or [`IfSupported`].

mod activity;
pub mod checks;
pub mod objects;
pub mod past_pulls;
pub mod pulls;
pub mod repository;
pub mod rest;
mod rules;
pub mod ticket;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Error, Result};

pub fn parse<T: DeserializeOwned>(answer: &Value) -> Result<T> {
    T::deserialize(answer).map_err(unreadable::<T>)
}

fn unreadable<T>(error: serde_json::Error) -> Error {
    // serde's other messages quote the value, which may be someone's text.
    let message = error.to_string();
    let problem = if message.starts_with("missing field") {
        &message
    } else {
        "a value of another kind"
    };
    let expected = std::any::type_name::<T>();
    tracing::warn!(expected, problem, "an answer could not be read");
    Error::garbled()
}

/// A field that must be in the answer, but may be null.
#[derive(Deserialize)]
pub struct Nullable<T>(pub Option<T>);

/// A field that is marked `optional` in `assets/graphql`, and needs `#[serde(default)]`.
#[derive(Default, Deserialize)]
#[serde(from = "Option<T>")]
pub enum IfSupported<T> {
    /// The server is too old to have the field, so it was not asked for.
    #[default]
    Unsupported,
    Null,
    Given(T),
}

impl<T> From<Option<T>> for IfSupported<T> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Self::Given)
    }
}

impl<T> IfSupported<T> {
    pub fn given(self) -> Option<T> {
        match self {
            Self::Given(value) => Some(value),
            Self::Unsupported | Self::Null => None,
        }
    }
}

/// What `... on Type { }` gives: its fields, or an empty object for a value of another type.
#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum IfType<T> {
    Matches(T),
    Other {},
}

impl<T> IfType<T> {
    pub fn matching(self) -> Option<T> {
        match self {
            Self::Matches(value) => Some(value),
            Self::Other {} => None,
        }
    }
}

/// A connection that was paged to its end. GitHub sends null for one that it withholds, and the
/// error beside that has marked the object around it as having a gap.
#[derive(Deserialize)]
pub struct AllNodes<T>(Option<PagedNodes<T>>);

#[derive(Deserialize)]
struct PagedNodes<T> {
    /// This is required so that a query without `pageInfo` fails. Otherwise the first page would be
    /// taken for the whole list.
    #[serde(rename = "pageInfo")]
    _page_info: PageInfo,
    nodes: Nullable<Vec<T>>,
}

impl<T> AllNodes<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_none()
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().flat_map(|it| it.nodes.0.iter().flatten())
    }
}

impl<T> IntoIterator for AllNodes<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        let nodes = self.0.and_then(|connection| connection.nodes.0);
        nodes.unwrap_or_default().into_iter()
    }
}

/// A connection of which only the first page is wanted. Null means withheld, as in [`AllNodes`].
#[derive(Deserialize)]
pub struct FirstNodes<T>(Option<UnpagedNodes<T>>);

#[derive(Deserialize)]
struct UnpagedNodes<T> {
    nodes: Nullable<Vec<T>>,
}

impl<T> IntoIterator for FirstNodes<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        let nodes = self.0.and_then(|connection| connection.nodes.0);
        nodes.unwrap_or_default().into_iter()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PageInfo {
    has_next_page: bool,
    end_cursor: Nullable<String>,
}

impl PageInfo {
    pub fn next_cursor(self) -> Option<String> {
        if self.has_next_page {
            self.end_cursor.0
        } else {
            None
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TotalCount {
    pub total_count: usize,
}

#[derive(Deserialize)]
pub struct NameNode {
    pub name: String,
}

#[derive(Deserialize)]
pub struct LoginNode {
    /// For a team, this holds its slug.
    #[serde(alias = "combinedSlug")]
    pub login: String,
}

#[derive(Deserialize)]
pub struct NumberNode {
    pub number: u64,
}

#[derive(Deserialize)]
pub struct OidNode {
    pub oid: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FullNameNode {
    pub name_with_owner: String,
}

/// The fragment `Who`.
#[derive(Deserialize)]
pub struct ActorNode {
    #[serde(rename = "__typename")]
    pub kind: String,
    pub login: String,
}

/// The part of a comment's URL after `#`. The rest is the URL of its issue or pull request.
fn anchor_of(url: &str) -> compact_str::CompactString {
    url.split_once('#').unwrap_or_default().1.into()
}
