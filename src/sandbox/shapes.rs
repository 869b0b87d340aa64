//! The world's records as GraphQL objects. A field that is left out here is answered with null.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::demo::HOST;
use super::world::{
    Annotation, Check, Comment, Commit, Event, Label, Milestone, Person, Review, Thread, Ticket,
    World,
};

/// Small, so that a modest world already makes the client page.
const NESTED_PAGE: usize = 20;

pub fn connection<T>(
    all: Vec<T>,
    first: usize,
    after: Option<&str>,
    shape: impl Fn(T) -> Value,
) -> Value {
    let total = all.len();
    let start = after.and_then(|cursor| cursor.parse().ok()).unwrap_or(0);
    let nodes: Vec<Value> = all.into_iter().skip(start).take(first).map(shape).collect();
    let end = start + nodes.len();
    let mut connection = json!({
        "totalCount": total,
        "pageInfo": { "hasNextPage": end < total, "endCursor": end.to_string() },
    });
    connection["nodes"] = nodes.into();
    connection
}

/// Cuts every connection in a value, each a bare list until now, to its first page.
pub fn paged(mut value: Value) -> Value {
    match value {
        Value::Array(all) => return connection(all, NESTED_PAGE, None, paged),
        Value::Object(ref mut fields) if !fields.contains_key("nodes") => {
            for field in fields.values_mut() {
                *field = paged(field.take());
            }
        }
        _ => {}
    }
    value
}

/// A connection that is all on one page.
pub fn whole(nodes: impl IntoIterator<Item = Value>) -> Value {
    connection(Vec::from_iter(nodes), usize::MAX, None, |node| node)
}

pub fn git_object(oid: Option<impl AsRef<str>>) -> Value {
    oid.map_or(Value::Null, |oid| json!({ "oid": oid.as_ref() }))
}

fn list<T>(all: &[T], shape: impl Fn(&T) -> Value) -> Value {
    all.iter().map(shape).collect()
}

fn actor(login: Option<&String>, bot: bool) -> Value {
    let Some(login) = login else {
        return Value::Null;
    };
    let bare = login.strip_suffix("[bot]");
    let kind = if bot || bare.is_some() { "Bot" } else { "User" };
    json!({ "__typename": kind, "login": bare.unwrap_or(login) })
}

/// Adds what everything that a person writes has.
fn writing(author: Option<&Person>, body: &str, at: Timestamp, mut fields: Value) -> Value {
    let association = match author {
        Some(person) if !person.association.is_empty() => &person.association,
        _ => "NONE",
    };
    fields["author"] = author.map_or(Value::Null, |it| actor(Some(&it.login), it.bot));
    fields["authorAssociation"] = association.into();
    fields["body"] = body.into();
    fields["createdAt"] = json!(at);
    fields
}

fn label(label: &Label) -> Value {
    json!({
        "id": format!("LA_{}", label.id),
        "name": label.name,
        "color": label.color,
        "description": label.description,
    })
}

fn milestone(milestone: &Milestone) -> Value {
    json!({ "number": milestone.number, "title": milestone.title, "dueOn": milestone.due_on })
}

fn event(event: &Event) -> Value {
    let name = if event.event == "renamed" {
        "renamed_title"
    } else {
        &event.event
    };
    let name: String = name.split('_').map(crate::text::capitalised).collect();
    json!({
        "__typename": format!("{name}Event"),
        "requestedReviewer": actor(event.reviewer.as_ref(), false),
        "assignee": actor(event.assignee.as_ref(), false),
        "createdAt": event.created_at,
        "actor": actor(event.actor.as_ref(), false),
        "label": { "name": event.label.as_deref().unwrap_or_default() },
    })
}

pub fn checks(pull: &Ticket) -> Value {
    let shape = |(position, check): (usize, &Check)| {
        let run = |name| {
            json!({ "databaseId": pull.number, "event": "pull_request",
            "workflow": { "name": name } })
        };
        json!({
            "__typename": "CheckRun",
            "databaseId": pull.job_id(position),
            "name": check.name,
            "conclusion": check.conclusion.as_deref().map(str::to_uppercase),
            "startedAt": check.started_at,
            "isRequired": check.required,
            "checkSuite": { "__typename": "CheckSuite",
                "workflowRun": check.workflow.as_ref().map(run) },
            "annotations": whole(check.annotations.iter().map(annotation)),
        })
    };
    json!({ "contexts": whole(pull.checks.iter().enumerate().map(shape)) })
}

fn check_counts(pull: &Ticket) -> Value {
    let mut by_state = BTreeMap::<_, usize>::new();
    for check in &pull.checks {
        *by_state.entry(&check.conclusion).or_default() += 1;
    }
    let counts = Value::from_iter(
        by_state
            .iter()
            .map(|(state, count)| json!({ "state": state, "count": count })),
    );
    // A `nodes` key keeps the list from being taken for a connection.
    json!({ "counts": { "nodes": null, "checkRunCount": pull.checks.len(),
        "checkRunCountsByState": counts } })
}

fn annotation(note: &Annotation) -> Value {
    json!({
        "path": note.path,
        "message": note.message,
        "annotationLevel": note.level,
        "location": { "start": { "line": note.line }, "end": { "line": note.line } },
    })
}

fn commit(commit: &Commit, parent: &str, author: Option<&Person>) -> Value {
    let name = author
        .filter(|it| it.bot)
        .map(|it| format!("{}[bot]", it.login.trim_end_matches("[bot]")));
    json!({ "commit": {
        "oid": commit.sha,
        "messageHeadline": commit.message,
        "author": { "name": name },
        "signature": commit.verified.then(|| json!({ "isValid": true, "wasSignedByGitHub": true })),
        "authoredDate": commit.committed_at,
        "committedDate": commit.committed_at,
        "parents": whole([Some(parent),
            commit.merges.as_deref()].into_iter().flatten().map(|oid| json!({ "oid": oid }))),
    } })
}

fn review(review: &Review, position: usize, pull: &Ticket, url: &str) -> Value {
    let fields = json!({
        "id": format!("PRR_{}_{position}", pull.number),
        "url": format!("{url}#pullrequestreview-{position}"),
        "state": review.state,
        "submittedAt": review.submitted_at,
        "authorCanPushToRepository": review.author.as_ref().is_some_and(Person::is_insider),
        "commit": { "oid": review.commit.as_deref().unwrap_or(pull.head_sha()) },
    });
    writing(
        review.author.as_ref(),
        &review.body,
        pull.created_at,
        fields,
    )
}

pub struct Shapes<'a> {
    pub world: &'a World,
    /// If not, a duplicate is called not planned.
    pub knows_duplicates: bool,
    pub branch_tips: &'a BTreeMap<String, String>,
}

impl Shapes<'_> {
    fn url(&self, path: &str) -> String {
        format!("https://{HOST}/{}{path}", self.world.repo)
    }

    pub fn repository(&self) -> Value {
        let world = self.world;
        let count = |tickets: &[Ticket], open| {
            let count = tickets.iter().filter(|it| it.is_open() == open).count();
            json!({ "totalCount": count })
        };
        let tip = self.branch_tips.get(&world.default_branch).cloned();
        let ended = world.pulls.iter().filter(|pull| !pull.is_open());
        let last_ended = ended.map(Ticket::updated_at).max();
        let pinned = world.issues.iter().filter(|issue| issue.pinned);
        json!({
            "__typename": "Repository",
            "id": world.id(),
            "nameWithOwner": world.repo,
            "url": self.url(""),
            "viewerPermission": Some(&world.viewer.permission).filter(|it| !it.is_empty()),
            "hasIssuesEnabled": world.has_issues != Some(false),
            "isArchived": false,
        "isPrivate": world.private,
            "mergeCommitAllowed": true,
            "squashMergeAllowed": true,
            "rebaseMergeAllowed": true,
            "viewerDefaultMergeMethod": "MERGE",
            "autoMergeAllowed": world.allow_auto_merge,
            "defaultBranchRef": {
                "name": world.default_branch,
                "target": { "oid": tip.unwrap_or_else(|| "0".repeat(40)) },
            },
            "openIssues": count(&world.issues, true),
            "closedIssues": count(&world.issues, false),
            "openPulls": count(&world.pulls, true),
            "endedPulls": count(&world.pulls, false),
            "lastEndedPull": whole(last_ended.map(|at| json!({ "updatedAt": at }))),
            "pinnedIssues": Value::from_iter(pinned.map(|it| json!({ "issue": { "number":
                it.number } }))),
            "labels": list(&world.labels, label),
            "milestones": list(&world.milestones, milestone),
        })
    }

    fn comment(&self, number: u64, comment: &Comment) -> Value {
        let id = comment.id;
        let fields = json!({
            "id": format!("IC_{id}"),
            "fullDatabaseId": id.to_string(),
            "databaseId": id,
            "url": self.url(&format!("/issues/{number}#issuecomment-{id}")),
            "state": "SUBMITTED",
            "isMinimized": comment.minimized.is_some(),
        });
        let author = comment.author.as_ref();
        writing(author, &comment.body, comment.created_at, fields)
    }

    pub fn issue(&self, ticket: &Ticket) -> Value {
        let number = ticket.number;
        let mut milestones = self.world.milestones.iter();
        let planned_for = milestones.find(|it| Some(it.number) == ticket.milestone);
        let issues = self.world.issues.iter();
        let sub_issues = issues.filter(|issue| issue.parent == Some(number));
        let open = self.world.issues.iter().filter(|it| it.is_open());
        let blockers = open.filter(|it| ticket.blocked_by.contains(&it.number));
        let reason = match ticket.state_reason.as_deref() {
            Some("duplicate") if !self.knows_duplicates => Some("not_planned"),
            reason => reason,
        };
        let mut fields = json!({
            "__typename": "Issue",
            "id": format!("I_{number}"),
            "number": number,
            "fullDatabaseId": number.to_string(),
            "databaseId": number,
            "url": self.url(&format!("/issues/{number}")),
            "title": ticket.title,
            "locked": ticket.locked,
            "activeLockReason": ticket.lock_reason.as_ref().map(|it| it.to_uppercase().replace([' ',
                '-'], "_")),
            "issueType": ticket.issue_type.as_ref().map(|name| json!({ "name": name })),
            "updatedAt": ticket.updated_at(),
            "closedAt": ticket.closed_at.or(ticket.merged_at),
            "issueState": if ticket.is_open() { "OPEN" } else { "CLOSED" },
            "stateReason": reason.map(str::to_uppercase),
            "milestone": planned_for.map(milestone),
            "reactions": { "totalCount": 0 },
            "subIssuesSummary": { "total": sub_issues.count() },
            "issueDependenciesSummary": { "blockedBy": blockers.count() },
        });
        // Assigned, since `json!` would copy them.
        fields["labels"] = list(&ticket.labels, |name| json!({ "name": name }));
        fields["assignees"] = list(&ticket.assignees, |login| json!({ "login": login }));
        fields["comments"] = list(&ticket.comments, |it| self.comment(number, it));
        if ticket.hidden_comments > 0 {
            fields["comments"] = whole(ticket.comments.iter().map(|it| self.comment(number, it)));
            fields["comments"]["totalCount"] =
                (ticket.comments.len() + ticket.hidden_comments).into();
        }
        fields["timelineItems"] = list(&ticket.events, event);
        let body = ticket.body.as_deref().unwrap_or_default();
        writing(ticket.author.as_ref(), body, ticket.created_at, fields)
    }

    pub fn thread(&self, number: u64, index: usize, thread: &Thread) -> Value {
        let mut fields = json!({
            "__typename": "PullRequestReviewThread",
            "id": format!("PRRT_{number}_{index}"),
            "path": thread.path,
            "line": thread.line,
            "originalLine": thread.original_line.or(thread.line),
            "originalStartLine": thread.start_line,
            "diffSide": thread.side,
            "isOutdated": thread.outdated,
            "isResolved": thread.resolved,
            "resolvedBy": actor(thread.resolved_by.as_ref(), false),
        });
        fields["opening"] = whole([json!({
            "diffHunk": thread.diff_hunk,
            "originalCommit": git_object(thread.original_commit.as_ref()),
        })]);
        fields["comments"] = list(&thread.comments, |it| {
            let mut comment = self.comment(number, it);
            comment["url"] = self
                .url(&format!("/pull/{number}#discussion_r{}", it.id))
                .into();
            comment
        });
        fields
    }

    fn head_repository(&self, pull: &Ticket) -> Value {
        let name = if pull.fork {
            let owner = pull.author.as_ref().map_or("ghost", |it| &it.login);
            format!("{owner}/fork")
        } else {
            self.world.repo.clone()
        };
        json!({ "nameWithOwner": name })
    }

    fn base<'p>(&'p self, pull: &'p Ticket) -> &'p str {
        pull.base.as_ref().unwrap_or(&self.world.default_branch)
    }

    pub fn pull(&self, pull: &Ticket) -> Value {
        let number = pull.number;
        let state = match (pull.merged_at, pull.is_open()) {
            (Some(_), _) => "MERGED",
            (None, true) => "OPEN",
            (None, false) => "CLOSED",
        };
        let decision = pull
            .reviews
            .iter()
            .map(|review| review.state.as_str())
            .rfind(|state| ["APPROVED", "CHANGES_REQUESTED"].contains(state));
        let mut commits = Vec::new();
        let mut parent = pull.base_sha.as_deref().unwrap_or_default();
        for each in &pull.commits {
            commits.push(commit(each, parent, pull.author.as_ref()));
            parent = &each.sha;
        }
        let threads = pull.threads.iter().enumerate();
        let threads: Value = threads
            .map(|(index, thread)| self.thread(number, index, thread))
            .collect();

        let mut fields = self.issue(pull);
        fields["__typename"] = "PullRequest".into();
        fields["id"] = format!("PR_{number}").into();
        fields["url"] = self.url(&format!("/pull/{number}")).into();
        fields["isDraft"] = pull.draft.into();
        fields["mergedAt"] = json!(pull.merged_at);
        fields["pullState"] = state.into();
        fields["baseRefName"] = self.base(pull).into();
        fields["baseRef"] = json!({ "target": git_object(self.branch_tips.get(self.base(pull))) });
        fields["headRefName"] = pull.head.as_deref().unwrap_or_default().into();
        fields["headRefOid"] = pull.head_sha().into();
        fields["headRepository"] = self.head_repository(pull);
        let merge_state = super::pulls::merge_state(pull);
        fields["mergeStateStatus"] = merge_state.to_uppercase().into();
        fields["mergeable"] = match merge_state {
            "dirty" => "CONFLICTING",
            "unknown" => "UNKNOWN",
            _ => "MERGEABLE",
        }
        .into();
        fields["autoMergeRequest"] = json!(
            pull.auto_merge
                .as_ref()
                .map(|it| json!({ "mergeMethod": it.method.to_uppercase() }))
        );
        fields["isMergeQueueEnabled"] = self.world.merge_queue.into();
        fields["isInMergeQueue"] = self.world.queue.contains(&number).into();
        fields["viewerCanUpdateBranch"] = (pull.behind > 0 || merge_state == "behind").into();
        fields["commitCount"] = json!({ "totalCount": pull.commits.len() });
        fields["checkCounts"] = check_counts(pull);
        fields["additions"] = pull.files.iter().map(|it| it.additions).sum::<u64>().into();
        fields["deletions"] = pull.files.iter().map(|it| it.deletions).sum::<u64>().into();
        fields["changedFiles"] = pull.files.len().into();
        fields["files"] = list(&pull.files, |file| json!({ "path": file.path }));
        let users = pull
            .requested_reviewers
            .iter()
            .map(|it| actor(Some(it), false));
        let owner = self.world.repo.split('/').next().unwrap_or_default();
        let teams = pull
            .requested_teams
            .iter()
            .map(|slug| json!({ "__typename": "Team", "combinedSlug": format!("{owner}/{slug}") }));
        let requests = users
            .chain(teams)
            .map(|it| json!({ "requestedReviewer": it }));
        fields["reviewRequests"] = requests.collect();
        fields["reviewDecision"] = decision.into();
        fields["statusCheckRollup"] = checks(pull);
        fields["commits"] = commits.into();
        let url = fields["url"].as_str().unwrap_or_default().to_owned();
        let reviews = pull.reviews.iter().zip(1..);
        fields["reviews"] = whole(reviews.map(|(it, position)| review(it, position, pull, &url)));
        fields["lastComment"] = whole(pull.comments.last().map(|it| self.comment(number, it)));
        fields["threadStates"] = threads.clone();
        fields["reviewThreads"] = threads;
        fields
    }

    pub fn ended_pull(&self, pull: &Ticket) -> Value {
        let merge_sha = pull.merge_commit_sha.as_deref().unwrap_or(pull.head_sha());
        let has_merge_commit = pull.merged_at.is_some() && !merge_sha.is_empty();
        let commits = pull.commits.iter();
        json!({
            "number": pull.number,
            "url": self.url(&format!("/pull/{}", pull.number)),
            "merged": pull.merged_at.is_some(),
            "mergedAt": pull.merged_at,
            "closed": !pull.is_open(),
            "baseRefName": self.base(pull),
            "mergeCommit": git_object(has_merge_commit.then_some(merge_sha)),
            "headRefOid": pull.head_sha(),
            "headRepository": self.head_repository(pull),
            "shas": whole(commits.map(|it| json!({ "commit": { "oid": it.sha } }))),
        })
    }
}
