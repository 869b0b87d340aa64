//! A repository, its owner's other repositories, and the token's budget.

use jiff::Timestamp;
use serde::Deserialize;

use super::{
    AllNodes, FirstNodes, IfSupported, LoginNode, Nullable, NumberNode, OidNode, TotalCount,
};
use crate::domain::ticket::Permission;
use crate::domain::ticket::{BranchHead, Label, MergeMethod, Milestone, Repository};

#[derive(Deserialize)]
pub struct RepositoryData {
    viewer: LoginNode,
    repository: RepositoryNode,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RepositoryNode {
    id: String,
    name_with_owner: String,
    url: String,
    viewer_permission: Nullable<String>,
    is_archived: bool,
    is_private: bool,
    has_issues_enabled: bool,
    merge_commit_allowed: bool,
    squash_merge_allowed: bool,
    rebase_merge_allowed: bool,
    viewer_default_merge_method: String,
    auto_merge_allowed: bool,
    default_branch_ref: Nullable<BranchNode>,
    open_issues: TotalCount,
    closed_issues: TotalCount,
    open_pulls: TotalCount,
    ended_pulls: TotalCount,
    last_ended_pull: FirstNodes<UpdatedNode>,
    latest_release: Nullable<ReleaseNode>,
    #[serde(default)]
    pinned_issues: IfSupported<AllNodes<PinNode>>,
    labels: AllNodes<LabelNode>,
    milestones: AllNodes<MilestoneNode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct UpdatedNode {
    updated_at: Timestamp,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReleaseNode {
    tag_name: String,
}

#[derive(Deserialize)]
struct BranchNode {
    name: String,
    target: Nullable<OidNode>,
}

#[derive(Deserialize)]
struct PinNode {
    issue: NumberNode,
}

#[derive(Deserialize)]
struct LabelNode {
    id: String,
    name: String,
    color: String,
    description: Nullable<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MilestoneNode {
    number: u64,
    title: String,
    due_on: Nullable<Timestamp>,
}

impl RepositoryData {
    pub fn into_repository(self, read_at: Timestamp, scopes: Option<&str>) -> Repository {
        let node = self.repository;
        let permission = node.viewer_permission.0.map(|role| match role.as_str() {
            "MODERATE" | "TRIAGE_PLUS" => Permission::Triage,
            // An unknown role gets the lowest permission.
            _ => serde_json::from_value(role.into()).unwrap_or(Permission::Read),
        });
        let default_branch = node.default_branch_ref.0.map(|branch| BranchHead {
            name: branch.name,
            sha: branch.target.0.map(|tip| tip.oid).unwrap_or_default(),
        });
        let labels = node.labels.into_iter().map(|label| Label {
            id: label.id,
            name: label.name,
            color: label.color,
            description: label.description.0,
        });
        let milestones = node.milestones.into_iter().map(|milestone| Milestone {
            number: milestone.number,
            title: milestone.title,
            due_on: milestone.due_on.0,
        });
        let pins = node.pinned_issues.given().into_iter().flatten();
        let allowed = [
            node.merge_commit_allowed.then_some(MergeMethod::Merge),
            node.squash_merge_allowed.then_some(MergeMethod::Squash),
            node.rebase_merge_allowed.then_some(MergeMethod::Rebase),
        ];
        let mut merge_methods = Vec::from_iter(allowed.into_iter().flatten());
        merge_methods.sort_by_key(|method| node.viewer_default_merge_method.parse() != Ok(*method));
        Repository {
            id: node.id,
            name: node.name_with_owner,
            url: node.url,
            viewer: self.viewer.login,
            permission,
            lacks_workflow_scope: scopes
                .is_some_and(|all| !all.is_empty() && !all.contains("workflow")),
            archived: node.is_archived,
            is_private: node.is_private,
            has_issues: node.has_issues_enabled,
            merge_methods,
            allows_auto_merge: node.auto_merge_allowed,
            default_branch,
            labels: labels.collect(),
            milestones: milestones.collect(),
            pinned: pins.map(|pin| pin.issue.number).collect(),
            open_issues: node.open_issues.total_count,
            closed_issues: node.closed_issues.total_count,
            open_pulls: node.open_pulls.total_count,
            ended_pulls: node.ended_pulls.total_count,
            ended_pulls_updated_at: node
                .last_ended_pull
                .into_iter()
                .map(|it| it.updated_at)
                .next(),
            latest_release: node.latest_release.0.map(|release| release.tag_name),
            read_at,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OwnedRepositoryNode {
    pub name_with_owner: String,
    pub is_archived: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RepositoryNameNode {
    pub id: String,
    pub name_with_owner: String,
}

/// The counts of issues and pull requests that use a label or a milestone.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UseNode {
    pub issues: TotalCount,
    pub pull_requests: TotalCount,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RateLimitData {
    pub rate_limit: Nullable<RateLimitNode>,
}

#[derive(Deserialize)]
pub struct RateLimitNode {
    pub remaining: u64,
    pub limit: u64,
    #[serde(rename = "resetAt")]
    pub resets_at: String,
}
