//! Issues and pull requests.

use jiff::Timestamp;
use serde::Deserialize;

use super::FirstNodes;
use super::activity::{
    CommentNode, CommitNode, DatabaseId, EventNode, NO_DATABASE_ID, ReviewNode, ThreadNode,
    WritingFields, account, is_viewer,
};
use super::checks::RollupNode;
use super::pulls::{HeadFields, PullCommitNode};
use super::rules::GuardsNode;
use super::{
    ActorNode, AllNodes, FullNameNode, IfSupported, IfType, LoginNode, NameNode, Nullable,
    TotalCount,
};
use crate::domain::ticket::{
    CloseReason, Gap, Pull, PullSize, ReviewDecision, State, Ticket, is_planning_file,
};
use crate::domain::ticket::{GapCause, GapPart};
use crate::github::paging::Received;

/// The issue or pull request that a number refers to. A pull request's fields need another query.
#[derive(Deserialize)]
#[serde(tag = "__typename")]
pub enum IssueOrPullNode {
    Issue(Box<IssueNode>),
    PullRequest,
}

impl Received<IssueOrPullNode> {
    pub fn issue(self) -> Option<Received<IssueNode>> {
        match self.node {
            IssueOrPullNode::Issue(issue) => Some(Received {
                node: *issue,
                gaps: self.gaps,
                at: self.at,
            }),
            IssueOrPullNode::PullRequest => None,
        }
    }
}

impl Received<IssueNode> {
    /// Converts the issue to a ticket, as the account `viewer` sees it.
    pub fn into_ticket(self, viewer: &str) -> Ticket {
        Ticket {
            gaps: self.gaps,
            read_at: self.at,
            ..self.node.into_ticket(viewer)
        }
    }
}

impl Received<PullNode> {
    /// Converts the pull request to a ticket, as the account `viewer` sees it.
    pub fn into_ticket(mut self, viewer: &str) -> Ticket {
        let ticket = self.node.into_ticket(viewer, &mut self.gaps);
        Ticket {
            gaps: self.gaps,
            read_at: self.at,
            ..ticket
        }
    }
}

/// What issues and pull requests both have.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TicketFields {
    number: u64,
    url: String,
    title: String,
    locked: bool,
    active_lock_reason: Nullable<String>,
    closed_at: Nullable<Timestamp>,
    editor: Nullable<ActorNode>,
    updated_at: Timestamp,

    milestone: Nullable<TitleNode>,
    reactions: TotalCount,
    labels: AllNodes<NameNode>,
    assignees: AllNodes<LoginNode>,
    comments: AllNodes<CommentNode>,
    timeline_items: AllNodes<EventNode>,
    #[serde(flatten)]
    writing: WritingFields,
}

#[derive(Deserialize)]
struct TitleNode {
    title: String,
}

impl TicketFields {
    fn into_ticket(self, state: State, viewer: &str) -> Ticket {
        let lock_reason = self.active_lock_reason.0;
        let comments = self.comments.into_iter();
        let events = self.timeline_items.into_iter();
        Ticket {
            number: self.number,
            url: self.url.into(),
            title: self.title.into(),
            state,
            author: self.writing.author(viewer),
            body: self.writing.body,
            locked: self.locked,
            lock_reason: lock_reason
                .and_then(|it| serde_json::from_value(it.to_lowercase().into()).ok()),
            last_closed_at: self.closed_at.0,
            editor: self.editor.0.map(|editor| account(Some(&editor), viewer)),
            created_at: self.writing.created_at,
            updated_at: self.updated_at,
            edited_at: self.writing.last_edited_at.0,
            labels: self.labels.into_iter().map(|label| label.name).collect(),
            assignees: self.assignees.into_iter().map(|user| user.login).collect(),
            milestone: self.milestone.0.map(|milestone| milestone.title),
            votes: self.reactions.total_count as u64,
            comments: comments.map(|node| node.into_comment(viewer)).collect(),
            events: events.filter_map(|node| node.into_event(viewer)).collect(),
            // These two are filled in later from `Received`.
            gaps: Vec::new(),
            read_at: Timestamp::UNIX_EPOCH,
            // These fields are read only for an issue.
            database_id: NO_DATABASE_ID,
            sub_issues: 0,
            open_blockers: 0,
            issue_type: None,
            // This field is read only for a pull request.
            pull: None,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct IssueNode {
    issue_state: String,
    #[serde(default)]
    state_reason: IfSupported<String>,
    #[serde(default)]
    issue_type: IfSupported<NameNode>,
    #[serde(default)]
    sub_issues_summary: IfSupported<SubIssuesNode>,
    #[serde(default)]
    issue_dependencies_summary: IfSupported<DependenciesNode>,
    #[serde(flatten)]
    database_id: DatabaseId,
    #[serde(flatten)]
    shared: TicketFields,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DependenciesNode {
    blocked_by: u64,
}

#[derive(Deserialize)]
struct SubIssuesNode {
    total: u64,
}

impl IssueNode {
    fn into_ticket(self, viewer: &str) -> Ticket {
        let reason = match self.state_reason.given().as_deref() {
            Some("NOT_PLANNED") => CloseReason::NotPlanned,
            Some("DUPLICATE") => CloseReason::Duplicate,
            _ => CloseReason::Completed,
        };
        let state = match self.issue_state.as_str() {
            "OPEN" => State::Open,
            _ => State::Closed(Some(reason)),
        };
        Ticket {
            database_id: self.database_id.number(),
            sub_issues: self.sub_issues_summary.given().map_or(0, |all| all.total),
            open_blockers: self
                .issue_dependencies_summary
                .given()
                .map_or(0, |all| all.blocked_by),
            issue_type: self.issue_type.given().map(|kind| kind.name),
            ..self.shared.into_ticket(state, viewer)
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PullNode {
    pull_state: String,
    is_draft: bool,
    base_ref_name: String,
    head_ref_name: String,
    head_repository: Nullable<FullNameNode>,
    review_decision: Nullable<ReviewDecision>,
    id: String,
    auto_merge_request: Nullable<AutoMergeNode>,
    viewer_latest_review_request: Nullable<serde::de::IgnoredAny>,
    #[serde(default)]
    is_merge_queue_enabled: IfSupported<bool>,
    #[serde(default)]
    stack: IfSupported<serde::de::IgnoredAny>,
    #[serde(default)]
    status_check_rollup: IfSupported<RollupNode>,
    guards: Nullable<GuardsNode>,
    linked_issues: FirstNodes<LinkedIssueNode>,
    #[serde(flatten)]
    size: SizeFields,
    files: AllNodes<PathNode>,
    review_requests: AllNodes<ReviewRequestNode>,
    commits: AllNodes<PullCommitNode<CommitNode>>,
    reviews: AllNodes<ReviewNode>,
    review_threads: AllNodes<ThreadNode>,
    #[serde(flatten)]
    head: HeadFields,
    #[serde(flatten)]
    shared: TicketFields,
}

#[derive(Deserialize)]
pub struct PathNode {
    pub path: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SizeFields {
    changed_files: usize,
    additions: u64,
    deletions: u64,
}

impl From<SizeFields> for PullSize {
    fn from(fields: SizeFields) -> Self {
        Self {
            files: fields.changed_files,
            additions: fields.additions,
            deletions: fields.deletions,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AutoMergeNode {
    merge_method: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReviewRequestNode {
    requested_reviewer: Nullable<IfType<LoginNode>>,
}

#[derive(Deserialize)]
struct LinkedIssueNode {
    number: u64,
    repository: FullNameNode,
}

impl PullNode {
    fn into_ticket(self, viewer: &str, gaps: &mut Vec<Gap>) -> Ticket {
        let state = match self.pull_state.as_str() {
            "OPEN" => State::Open,
            "MERGED" => State::Merged,
            _ => State::Closed(None),
        };
        let mut note = |part, field: &str, cause| {
            if gaps.iter().all(|gap| gap.part != part) {
                gaps.push(Gap {
                    part,
                    field: field.to_owned(),
                    cause,
                });
            }
        };
        // A huge diff comes with no files, a count of zero and no error.
        if self.files.is_null() {
            note(GapPart::Files, "files", GapCause::Unserved);
        }
        if self
            .review_requests
            .iter()
            .any(|it| matches!(it.requested_reviewer.0, Some(IfType::Other {})))
        {
            let cause = GapCause::Refused("it does not name the team".to_owned());
            note(
                GapPart::ReviewRequests,
                "reviewRequests.requestedReviewer",
                cause,
            );
        }
        let is_here = |it: &LinkedIssueNode| {
            self.shared
                .url
                .contains(&format!("/{}/pull/", it.repository.name_with_owner))
        };
        let linked_issues = self
            .linked_issues
            .into_iter()
            .filter(is_here)
            .map(|it| it.number)
            .collect();
        let (checks, has_superseded_failure) = self.status_check_rollup.into_checks(gaps).unzip();
        let paths: Vec<String> = self.files.into_iter().map(|file| file.path).collect();
        let planning_files = paths.iter().filter(|path| is_planning_file(path));
        let planning_files = planning_files.cloned().collect();
        let requested: Vec<String> = self
            .review_requests
            .into_iter()
            .filter_map(|request| Some(request.requested_reviewer.0?.matching()?.login))
            .collect();
        let awaits_viewer = self.viewer_latest_review_request.0.is_some()
            || requested.iter().any(|name| is_viewer(name, false, viewer));
        let commits = self.commits.into_iter();
        let reviews = self.reviews.into_iter();
        let threads = self.review_threads.into_iter();
        let events = self.shared.timeline_items.iter();
        let pushes = events.filter_map(|it| it.force_push_of(&self.head.head_ref_oid));
        let pull = Pull {
            head_force_pushed_at: pushes.max(),
            draft: self.is_draft,
            base: self.base_ref_name,
            base_sha: self.head.base_sha(),
            conflicts: self.head.conflicts(),
            gate: self.head.gate(),
            is_queued: self.head.is_queued(),
            refuses_update: !self.head.viewer_can_update_branch,
            check_counts: self.head.check_counts(),
            is_in_stack: self.stack.given().is_some(),
            rules: self
                .guards
                .0
                .map(GuardsNode::into_rules)
                .unwrap_or_default(),
            has_superseded_failure: has_superseded_failure == Some(true),
            // Held runs need a separate request.
            held_runs: None,
            linked_issues,
            head: self.head_ref_name,
            head_sha: self.head.head_ref_oid,
            head_repo: self.head_repository.0.map(|repo| repo.name_with_owner),
            id: self.id,
            decision: self.review_decision.0,
            auto_merge: self
                .auto_merge_request
                .0
                .and_then(|it| it.merge_method.parse().ok()),
            has_merge_queue: self.is_merge_queue_enabled.given() == Some(true),
            size: self.size.into(),
            requested,
            checks,
            paths,
            planning_files,
            awaits_viewer,
            commits: commits.map(|node| node.commit.into_commit()).collect(),
            reviews: reviews.map(|node| node.into_review(viewer)).collect(),
            threads: threads
                .filter_map(|node| node.into_thread(viewer))
                .collect(),
        };
        Ticket {
            pull: Some(Box::new(pull)),
            ..self.shared.into_ticket(state, viewer)
        }
    }
}
