//! What the listings of open, merged and ended pull requests tell of each.

use jiff::Timestamp;
use serde::Deserialize;

use super::checks::RollupNode;
use super::{
    ActorNode, AllNodes, FirstNodes, FullNameNode, IfSupported, Nullable, OidNode, TotalCount,
};
use crate::github::paging::Received;
use crate::model::{Check, EndedPull, Gap, GapPart};

/// The cheap facts of an open pull request, by which a cached copy is judged.
pub struct Pulse {
    pub number: u64,
    pub updated_at: Timestamp,
    pub head_sha: String,
    pub base_sha: Option<String>,
    pub conflicting: bool,
    pub checks: Option<Vec<Check>>,
    /// Why the checks are unknown.
    pub gaps: Vec<Gap>,
    /// Id, whether resolved, and number of comments.
    pub threads: Vec<(String, bool, usize)>,
}

pub struct MergedPull {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub body: String,
    pub author: Option<String>,
    pub created_at: Timestamp,
    pub merged_at: Timestamp,
    pub updated_at: Timestamp,
    pub merged_by: Option<String>,
}

/// What the fragment `Pulse` has of a pull request's head.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HeadFields {
    pub head_ref_oid: String,
    mergeable: String,
    base_ref: Nullable<RefNode>,
    #[serde(default)]
    pub status_check_rollup: IfSupported<RollupNode>,
}

#[derive(Deserialize)]
struct RefNode {
    target: Nullable<OidNode>,
}

impl HeadFields {
    pub fn is_conflicting(&self) -> bool {
        self.mergeable == "CONFLICTING"
    }

    pub fn base_sha(&self) -> Option<String> {
        let tip = self.base_ref.0.as_ref()?.target.0.as_ref()?;
        Some(tip.oid.clone())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PulseNode {
    pub number: u64,
    updated_at: Timestamp,
    thread_states: AllNodes<ThreadStateNode>,
    #[serde(flatten)]
    head: HeadFields,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ThreadStateNode {
    id: String,
    is_resolved: bool,
    comments: TotalCount,
}

impl Received<PulseNode> {
    /// `None` if too much is missing to judge a cached copy by.
    pub fn into_pulse(self) -> Option<Pulse> {
        let Self { node, mut gaps, .. } = self;
        if gaps.iter().any(|gap| gap.part != GapPart::Checks) {
            return None;
        }
        let threads = node
            .thread_states
            .into_iter()
            .map(|thread| (thread.id, thread.is_resolved, thread.comments.total_count));
        Some(Pulse {
            number: node.number,
            updated_at: node.updated_at,
            base_sha: node.head.base_sha(),
            conflicting: node.head.is_conflicting(),
            head_sha: node.head.head_ref_oid,
            checks: node.head.status_check_rollup.into_checks(&mut gaps),
            gaps,
            threads: threads.collect(),
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MergedPullNode {
    number: u64,
    url: String,
    title: String,
    body: String,
    author: Nullable<ActorNode>,
    created_at: Timestamp,
    merged_at: Timestamp,
    updated_at: Timestamp,
    merged_by: Nullable<ActorNode>,
}

impl MergedPullNode {
    pub fn into_merged_pull(self) -> MergedPull {
        let person = self.merged_by.0.filter(|merger| merger.kind == "User");
        MergedPull {
            number: self.number,
            url: self.url,
            title: self.title,
            body: self.body,
            author: self.author.0.map(|it| it.login),
            created_at: self.created_at,
            merged_at: self.merged_at,
            updated_at: self.updated_at,
            merged_by: person.map(|person| person.login),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EndedPullNode {
    number: u64,
    url: String,
    merged: bool,
    base_ref_name: String,
    merge_commit: Nullable<OidNode>,
    head_ref_oid: String,
    head_repository: Nullable<FullNameNode>,
    shas: AllNodes<PullCommitNode<OidNode>>,
}

#[derive(Deserialize)]
pub struct PullCommitNode<T> {
    pub commit: T,
}

impl EndedPullNode {
    pub fn into_ended_pull(self) -> EndedPull {
        let mut shas = vec![self.head_ref_oid];
        shas.extend(self.shas.into_iter().map(|entry| entry.commit.oid));
        EndedPull {
            number: self.number,
            url: self.url,
            merged: self.merged,
            base: self.base_ref_name,
            merge_commit: self.merge_commit.0.map(|commit| commit.oid),
            head_repo: self.head_repository.0.map(|repo| repo.name_with_owner),
            shas,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LatelyEndedPullNode {
    pub number: u64,
    pub updated_at: Timestamp,
    closed_at: Nullable<Timestamp>,
    last_comment: FirstNodes<CreatedNode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CreatedNode {
    created_at: Timestamp,
}

impl LatelyEndedPullNode {
    pub fn was_commented_on_after_its_end(self, since: Timestamp) -> bool {
        let after = self.closed_at.0.map_or(since, |closed| closed.max(since));
        self.last_comment
            .into_iter()
            .any(|it| it.created_at > after)
    }
}
