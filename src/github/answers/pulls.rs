//! What the listings of open and ended pull requests tell of each.

use jiff::Timestamp;
use serde::Deserialize;

use super::{AllNodes, FirstNodes, FullNameNode, IfSupported, Nullable, OidNode, TotalCount};
use crate::domain::ticket::{EndedPull, GapPart, MergeGate};
use crate::github::paging::Received;

/// The cheap facts of an open pull request, by which a cached copy is judged.
pub struct Pulse {
    pub number: u64,
    pub updated_at: Timestamp,
    pub head_sha: String,
    pub base_sha: Option<String>,
    pub conflicts: Option<bool>,
    pub gate: MergeGate,
    pub is_queued: bool,
    pub refuses_update: bool,
    pub check_counts: Option<String>,
    pub commits: usize,
    /// Each review thread's id, whether it is resolved, and its number of comments.
    pub threads: Vec<(String, bool, usize)>,
}

/// What the fragment `Pulse` has of a pull request's head.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HeadFields {
    pub head_ref_oid: String,
    mergeable: String,
    #[serde(default)]
    merge_state_status: IfSupported<String>,
    base_ref: Nullable<RefNode>,
    pub viewer_can_update_branch: bool,
    #[serde(default)]
    is_in_merge_queue: IfSupported<bool>,
    #[serde(default)]
    check_counts: IfSupported<serde_json::Value>,
}

#[derive(Deserialize)]
struct RefNode {
    target: Nullable<OidNode>,
}

impl HeadFields {
    pub fn conflicts(&self) -> Option<bool> {
        match self.mergeable.as_str() {
            "CONFLICTING" => Some(true),
            "MERGEABLE" => Some(false),
            _ => None,
        }
    }

    pub fn is_queued(&self) -> bool {
        matches!(self.is_in_merge_queue, IfSupported::Given(true))
    }

    pub fn check_counts(&self) -> Option<String> {
        match &self.check_counts {
            IfSupported::Given(counts) => Some(crate::text::short_digest([counts.to_string()])),
            IfSupported::Null | IfSupported::Unsupported => None,
        }
    }

    pub fn gate(&self) -> MergeGate {
        let IfSupported::Given(status) = &self.merge_state_status else {
            return MergeGate::Unknown;
        };
        match status.as_str() {
            "CLEAN" | "HAS_HOOKS" => MergeGate::Open,
            "UNSTABLE" => MergeGate::Unstable,
            "BEHIND" => MergeGate::Behind,
            "BLOCKED" | "DIRTY" | "DRAFT" => MergeGate::Blocked,
            _ => MergeGate::Unknown,
        }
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
    commit_count: TotalCount,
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
    /// Returns `None` if too much is missing to tell whether a cached copy is current.
    pub fn into_pulse(self) -> Option<Pulse> {
        let Self { node, gaps, .. } = self;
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
            conflicts: node.head.conflicts(),
            gate: node.head.gate(),
            is_queued: node.head.is_queued(),
            refuses_update: !node.head.viewer_can_update_branch,
            check_counts: node.head.check_counts(),
            commits: node.commit_count.total_count,
            head_sha: node.head.head_ref_oid,
            threads: threads.collect(),
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EndedPullNode {
    number: u64,
    url: String,
    pub closed: bool,
    merged: bool,
    merged_at: Nullable<Timestamp>,
    base_ref_name: String,
    merge_commit: Nullable<OidNode>,
    head_ref_oid: String,
    head_repository: Nullable<FullNameNode>,
    shas: AllNodes<PullCommitNode<OidNode>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EndedHeadNode {
    pub number: u32,
    pub head_ref_oid: String,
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
            merged_at: self.merged_at.0,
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
