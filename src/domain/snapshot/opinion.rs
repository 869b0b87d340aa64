//! What a model has said, once it was checked. Each is kept under a digest of what the model was
//! shown.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Opinions {
    pub by_key: BTreeMap<String, Opinion>,
    /// Why the model's answers are missing, as of the last time it was asked.
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Opinion {
    Route {
        /// The words that make the work uncertain.
        uncertain: Option<String>,
        /// The estimated size of the work, in files and lines.
        size: Option<(usize, usize)>,
    },
    /// The target's whole text.
    Absorb(String),
    Planning(Ruling),
    /// Why two records are the same work, if they are.
    Overlap(Option<String>),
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
    strum::EnumString,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Class {
    Amended,
    Answered,
    Deferred,
    #[serde(rename = "no action")]
    #[strum(serialize = "no action")]
    NoAction,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Classification {
    pub comment_id: String,
    pub class: Class,
    pub target: Option<String>,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replacement {
    /// Must stand in the file exactly once.
    pub anchor: String,
    pub replacement: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Ruling {
    /// The feedback's class. An amendment also has its edit, or the reason why a person must look.
    Classified(Classification, Option<Result<Replacement, String>>),
    /// The reason for stopping, as `broker_error:` and a code.
    Stopped(String),
}

/// An amendment as a commit that no ref points at yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DraftCommit {
    pub branch: String,
    pub parent: String,
    pub sha: String,
    pub path: String,
    pub diff: String,
    /// The remote's name or URL, and the branch there.
    pub remote: (String, String),
}
