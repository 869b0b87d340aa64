//! GraphQL answers as model types. Nearly anything may be null or absent.

use jiff::Timestamp;
use serde_json::Value;

use super::graphql::GAP;
use crate::model::{
    Author, BranchHead, Check, CheckOutcome, CloseReason, Comment, Commit, EndedPull, Event,
    EventKind, Pull, Repository, Review, State, Thread, Ticket, is_planning_file, same_login,
};

/// The most changed paths that are kept, since rules read each of them at several commits.
const FILES_COMPARED: usize = 20;

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn optional_text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

pub fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

fn total(connection: &Value) -> u64 {
    connection["totalCount"].as_u64().unwrap_or_default()
}

pub fn nodes(connection: &Value) -> impl Iterator<Item = &Value> {
    connection["nodes"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|node| !node.is_null())
}

pub fn has_gap(node: &Value) -> bool {
    node[GAP] == true
}

/// GitHub sends a 64-bit id as a string.
fn database_id(node: &Value) -> u64 {
    let id = node.get("fullDatabaseId").unwrap_or(&node["databaseId"]);
    id.as_u64()
        .or_else(|| id.as_str()?.parse().ok())
        .unwrap_or_default()
}

pub fn repository(data: &Value, read_at: Timestamp) -> Option<Repository> {
    let node = &data["repository"];
    let branch = &node["defaultBranchRef"];
    Some(Repository {
        id: optional_text(&node["id"])?,
        name: optional_text(&node["nameWithOwner"])?,
        url: text(&node["url"]),
        viewer: optional_text(&data["viewer"]["login"])?,
        permission: serde_json::from_value(node["viewerPermission"].clone()).ok(),
        archived: node["isArchived"] == true,
        default_branch: optional_text(&branch["name"]).map(|name| BranchHead {
            name,
            sha: text(&branch["target"]["oid"]),
        }),
        labels: nodes(&node["labels"])
            .map(|label| serde_json::from_value(label.clone()).ok())
            .collect::<Option<_>>()?,
        milestones: nodes(&node["milestones"])
            .map(|entry| serde_json::from_value(entry.clone()).ok())
            .collect::<Option<_>>()?,
        pinned: nodes(&node["pinnedIssues"])
            .filter_map(|pin| pin["issue"]["number"].as_u64())
            .collect(),
        open_issues: total(&node["openIssues"]) as usize,
        closed_issues: total(&node["closedIssues"]) as usize,
        open_pulls: total(&node["openPulls"]) as usize,
        ended_pulls: total(&node["endedPulls"]) as usize,
        read_at,
    })
}

pub fn checks(pull: &Value) -> Option<Vec<Check>> {
    let rollup = pull
        .get("statusCheckRollup")
        .filter(|rollup| !has_gap(rollup))?;
    let check = |node: &Value| Check {
        name: text(node.get("name").unwrap_or(&node["context"])),
        outcome: match node.get("conclusion").unwrap_or(&node["state"]).as_str() {
            Some("SUCCESS" | "NEUTRAL" | "SKIPPED") => CheckOutcome::Passed,
            None | Some("PENDING" | "EXPECTED" | "ACTION_REQUIRED" | "STALE") => {
                CheckOutcome::Pending
            }
            Some(_) => CheckOutcome::Failed,
        },
        url: optional_text(node.get("detailsUrl").unwrap_or(&node["targetUrl"])),
    };
    Some(nodes(&rollup["contexts"]).map(check).collect())
}

pub fn ended_pull(node: &Value) -> Option<EndedPull> {
    let earlier = nodes(&node["commits"]).map(|entry| text(&entry["commit"]["oid"]));
    Some(EndedPull {
        number: node["number"].as_u64()?,
        url: text(&node["url"]),
        merged: node["merged"] == true,
        base: text(&node["baseRefName"]),
        merge_commit: optional_text(&node["mergeCommit"]["oid"]),
        head_repo: optional_text(&node["headRepository"]["nameWithOwner"]),
        shas: std::iter::once(text(&node["headRefOid"]))
            .chain(earlier)
            .collect(),
    })
}

/// Reads tickets as one account sees them.
pub struct TicketReader<'a> {
    pub viewer: &'a str,
}

impl TicketReader<'_> {
    pub fn ticket(&self, node: &Value) -> Option<Ticket> {
        let is_pull = node["__typename"] == "PullRequest";
        let state = match (
            node[if is_pull { "pullState" } else { "issueState" }].as_str()?,
            node["stateReason"].as_str(),
        ) {
            ("OPEN", _) => State::Open,
            ("MERGED", _) => State::Merged,
            (_, Some("NOT_PLANNED")) => State::Closed(Some(CloseReason::NotPlanned)),
            (_, Some("DUPLICATE")) => State::Closed(Some(CloseReason::Duplicate)),
            _ => State::Closed((!is_pull).then_some(CloseReason::Completed)),
        };
        Some(Ticket {
            number: node["number"].as_u64()?,
            database_id: database_id(node),
            url: text(&node["url"]),
            title: text(&node["title"]),
            body: text(&node["body"]),
            state,
            author: self.author(node),
            locked: node["locked"] == true,
            created_at: time(&node["createdAt"])?,
            updated_at: time(&node["updatedAt"])?,
            edited_at: time(&node["lastEditedAt"]),
            last_closed_at: time(&node["closedAt"]),
            labels: nodes(&node["labels"])
                .map(|label| text(&label["name"]))
                .collect(),
            assignees: nodes(&node["assignees"])
                .map(|user| text(&user["login"]))
                .collect(),
            milestone: optional_text(&node["milestone"]["title"]),
            votes: total(&node["reactions"]),
            sub_issues: node["subIssuesSummary"]["total"]
                .as_u64()
                .unwrap_or_default(),
            issue_type: optional_text(&node["issueType"]["name"]),
            comments: nodes(&node["comments"])
                .map(|comment| self.comment(comment))
                .collect(),
            events: nodes(&node["timelineItems"])
                .filter_map(|event| self.event(event))
                .collect(),
            pull: is_pull.then(|| self.pull(node)),
            partial: has_gap(node),
        })
    }

    fn actor(&self, actor: &Value) -> Author {
        let (login, bot) = (optional_text(&actor["login"]), actor["__typename"] == "Bot");
        // A person may hold the same name as a bot.
        let is_viewer = bot == self.viewer.ends_with("[bot]")
            && login
                .as_ref()
                .is_some_and(|login| same_login(login, self.viewer));
        Author {
            login,
            association: String::new(),
            bot,
            is_viewer,
        }
    }

    fn author(&self, writing: &Value) -> Author {
        Author {
            association: text(&writing["authorAssociation"]),
            ..self.actor(&writing["author"])
        }
    }

    fn comment(&self, node: &Value) -> Comment {
        Comment {
            id: text(&node["id"]),
            database_id: database_id(node),
            url: text(&node["url"]),
            author: self.author(node),
            body: text(&node["body"]),
            created_at: time(&node["createdAt"]).unwrap_or_default(),
        }
    }

    fn event(&self, node: &Value) -> Option<Event> {
        let kind = match node["__typename"].as_str()? {
            "LabeledEvent" => EventKind::Labeled(text(&node["label"]["name"])),
            "UnlabeledEvent" => EventKind::Unlabeled(text(&node["label"]["name"])),
            "MilestonedEvent" | "DemilestonedEvent" => EventKind::MilestoneChanged,
            "RenamedTitleEvent" => EventKind::Renamed,
            "ClosedEvent" => EventKind::Closed,
            "ReopenedEvent" => EventKind::Reopened,
            "HeadRefForcePushedEvent" => EventKind::ForcePushed,
            _ => return None,
        };
        Some(Event {
            kind,
            actor: self.actor(&node["actor"]),
            at: time(&node["createdAt"])?,
        })
    }

    fn pull(&self, node: &Value) -> Pull {
        let commit = |node: &Value| Commit {
            sha: text(&node["oid"]),
            headline: text(&node["messageHeadline"]),
            authored_at: time(&node["authoredDate"]),
            committed_at: time(&node["committedDate"]).unwrap_or_default(),
            parents: nodes(&node["parents"])
                .map(|parent| text(&parent["oid"]))
                .collect(),
            by_bot: text(&node["author"]["name"]).ends_with("[bot]"),
        };
        let review = |node: &Value| Review {
            author: self.author(node),
            author_can_push: node["authorCanPushToRepository"] == true,
            state: text(&node["state"]),
            body: text(&node["body"]),
            submitted_at: time(&node["submittedAt"]),
        };
        Pull {
            draft: node["isDraft"] == true,
            base: text(&node["baseRefName"]),
            base_sha: optional_text(&node["baseRef"]["target"]["oid"]),
            head: text(&node["headRefName"]),
            head_sha: text(&node["headRefOid"]),
            head_repo: optional_text(&node["headRepository"]["nameWithOwner"]),
            conflicting: node["mergeable"] == "CONFLICTING",
            changes_requested: node["reviewDecision"] == "CHANGES_REQUESTED",
            approved: node["reviewDecision"] == "APPROVED",
            checks: checks(node),
            files: Some(
                nodes(&node["files"])
                    .map(|file| text(&file["path"]))
                    .collect::<Vec<_>>(),
            )
            .filter(|files| node["changedFiles"] == files.len() && files.len() <= FILES_COMPARED)
            .unwrap_or_default(),
            planning_files: nodes(&node["files"])
                .map(|file| text(&file["path"]))
                .filter(|path| is_planning_file(path))
                .collect(),
            awaits_viewer: nodes(&node["reviewRequests"])
                .any(|request| self.actor(&request["requestedReviewer"]).is_viewer),
            commits: nodes(&node["commits"])
                .map(|entry| commit(&entry["commit"]))
                .collect(),
            reviews: nodes(&node["reviews"]).map(review).collect(),
            threads: nodes(&node["reviewThreads"])
                .filter_map(|thread| self.thread(thread))
                .collect(),
        }
    }

    /// `None` for a thread that exists only in the user's own draft review.
    fn thread(&self, node: &Value) -> Option<Thread> {
        let line = |field: &str| {
            node[field]
                .as_u64()
                .and_then(|line| u32::try_from(line).ok())
        };
        let submitted = nodes(&node["comments"]).filter(|comment| comment["state"] != "PENDING");
        let comments: Vec<_> = submitted.map(|comment| self.comment(comment)).collect();
        let opening = &node["opening"]["nodes"][0];
        Some(Thread {
            id: optional_text(&node["id"])?,
            path: text(&node["path"]),
            line: line("line"),
            original_line: line("originalLine"),
            original_start_line: line("originalStartLine"),
            original_commit: optional_text(&opening["originalCommit"]["oid"]),
            on_deleted_side: node["diffSide"] == "LEFT",
            diff_hunk: text(&opening["diffHunk"]),
            outdated: node["isOutdated"] == true,
            resolved: node["isResolved"] == true,
            resolved_by: node["resolvedBy"]
                .is_object()
                .then(|| self.actor(&node["resolvedBy"])),
            comments: Some(comments).filter(|comments| !comments.is_empty())?,
        })
    }
}
