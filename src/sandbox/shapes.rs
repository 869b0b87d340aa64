//! The world's records as GraphQL objects.

use serde_json::{Value, json};

use super::world::{Comment, Person, Thread, Ticket, World};

/// Small, so that a modest world already makes the client page.
const NESTED_PAGE: usize = 20;

pub fn connection<T>(
    all: Vec<T>,
    first: usize,
    after: Option<&str>,
    shape: impl Fn(T) -> Value,
) -> Value {
    let (total, start) = (
        all.len(),
        after.and_then(|cursor| cursor.parse().ok()).unwrap_or(0),
    );
    let nodes: Vec<Value> = all.into_iter().skip(start).take(first).map(shape).collect();
    let end = start + nodes.len();
    json!({ "totalCount": total, "nodes": nodes, "pageInfo": { "hasNextPage": end < total, "endCursor": end.to_string() } })
}

/// Cuts every connection in a value, each a bare list until now, to its first page.
pub fn paged(value: Value) -> Value {
    match value {
        Value::Array(all) => connection(all, NESTED_PAGE, None, paged),
        Value::Object(fields) if !fields.contains_key("nodes") => fields
            .into_iter()
            .map(|(name, value)| (name, paged(value)))
            .collect(),
        other => other,
    }
}

/// A connection that the client reads without paging.
fn whole(nodes: Vec<Value>) -> Value {
    json!({ "nodes": nodes })
}

pub struct Shapes<'a> {
    pub world: &'a World,
    pub branch_tips: &'a std::collections::BTreeMap<String, String>,
}

fn actor(login: Option<&String>, bot: bool) -> Value {
    login.map_or(
        Value::Null,
        |login| json!({ "__typename": if bot { "Bot" } else { "User" }, "login": login }),
    )
}

fn writing(author: &Option<Person>, body: &str, at: jiff::Timestamp, mut more: Value) -> Value {
    more["author"] = actor(
        author.as_ref().map(|person| &person.login),
        author.as_ref().is_some_and(|person| person.bot),
    );
    more["authorAssociation"] = author
        .as_ref()
        .map(|person| person.association.as_str())
        .filter(|name| !name.is_empty())
        .unwrap_or("NONE")
        .into();
    (more["body"], more["createdAt"]) = (body.into(), json!(at));
    more
}

impl Shapes<'_> {
    fn url(&self, path: std::fmt::Arguments) -> String {
        format!("https://{}/{}{path}", super::demo::HOST, self.world.repo)
    }

    pub fn repository(&self) -> Value {
        let world = self.world;
        let count = |tickets: &[Ticket], open| json!({ "totalCount": tickets.iter().filter(|ticket| ticket.is_open() == open).count() });
        let label = |label: &super::world::Label| json!({ "id": format!("LA_{}", label.id), "name": label.name, "color": label.color, "description": label.description });
        json!({
            "__typename": "Repository", "id": "R", "nameWithOwner": world.repo, "url": self.url(format_args!("")),
            "viewerPermission": world.viewer.permission, "isArchived": false,
            "defaultBranchRef": { "name": world.default_branch, "target": { "oid": self.branch_tips.get(&world.default_branch).cloned().unwrap_or_else(|| "0".repeat(40)) } },
            "openIssues": count(&world.issues, true), "closedIssues": count(&world.issues, false), "openPulls": count(&world.pulls, true), "endedPulls": count(&world.pulls, false),
            "pinnedIssues": whole(world.issues.iter().filter(|issue| issue.pinned).map(|issue| json!({ "issue": { "number": issue.number } })).collect()),
            "labels": world.labels.iter().map(label).collect::<Value>(),
            "milestones": world.milestones.iter().map(|entry| json!({ "number": entry.number, "title": entry.title, "dueOn": entry.due_on })).collect::<Value>(),
        })
    }

    fn comment(&self, number: u64, comment: &Comment) -> Value {
        let more = json!({ "id": format!("IC_{}", comment.id), "fullDatabaseId": comment.id.to_string(), "url": self.url(format_args!("/issues/{number}#issuecomment-{}", comment.id)) });
        writing(&comment.author, &comment.body, comment.created_at, more)
    }

    pub fn issue(&self, ticket: &Ticket) -> Value {
        let number = ticket.number;
        let event = |event: &super::world::Event| {
            let kind = format!(
                "{}{}Event",
                event.event[..1].to_uppercase(),
                &event.event[1..]
            );
            json!({ "__typename": kind, "createdAt": event.created_at, "actor": actor(event.actor.as_ref(), false), "label": { "name": event.label } })
        };
        let milestone = self
            .world
            .milestones
            .iter()
            .find(|milestone| Some(milestone.number) == ticket.milestone);
        let fields = json!({
            "__typename": "Issue", "id": format!("I_{number}"), "number": number, "fullDatabaseId": number.to_string(),
            "url": self.url(format_args!("/issues/{number}")), "title": ticket.title, "locked": ticket.locked, "issueType": { "name": ticket.issue_type }, "updatedAt": ticket.updated_at(), "closedAt": ticket.closed_at,
            "issueState": if ticket.is_open() { "OPEN" } else { "CLOSED" }, "stateReason": ticket.state_reason.as_ref().map(|reason| reason.to_uppercase()),
            "milestone": milestone.map(|milestone| json!({ "title": milestone.title })),
            "subIssuesSummary": { "total": self.world.issues.iter().filter(|issue| issue.parent == Some(number)).count() },
            "labels": ticket.labels.iter().map(|name| json!({ "name": name })).collect::<Value>(),
            "assignees": ticket.assignees.iter().map(|login| json!({ "login": login })).collect::<Value>(),
            "comments": ticket.comments.iter().map(|comment| self.comment(number, comment)).collect::<Value>(),
            "timelineItems": ticket.events.iter().map(event).collect::<Value>(),
        });
        writing(
            &ticket.author,
            ticket.body.as_deref().unwrap_or_default(),
            ticket.created_at,
            fields,
        )
    }

    pub fn thread(&self, number: u64, index: usize, thread: &Thread) -> Value {
        json!({
            "__typename": "PullRequestReviewThread", "id": format!("PRRT_{number}_{index}"), "path": thread.path, "line": thread.line,
            "originalLine": thread.original_line.or(thread.line), "originalStartLine": thread.start_line, "diffSide": thread.side, "isOutdated": thread.outdated,
            "isResolved": thread.resolved, "resolvedBy": actor(thread.resolved_by.as_ref(), false),
            "opening": whole(vec![json!({ "diffHunk": thread.diff_hunk, "originalCommit": { "oid": thread.original_commit } })]),
            "comments": thread.comments.iter().map(|comment| self.comment(number, comment)).collect::<Value>(),
        })
    }

    fn head_repository(&self, ticket: &Ticket) -> Value {
        let owner = ticket
            .author
            .as_ref()
            .map_or("ghost", |person| &person.login);
        json!({ "nameWithOwner": if ticket.fork { format!("{owner}/fork") } else { self.world.repo.clone() } })
    }

    fn head_sha(ticket: &Ticket) -> Option<&String> {
        ticket
            .head_sha
            .as_ref()
            .or(ticket.commits.last().map(|commit| &commit.sha))
    }

    pub fn pull(&self, ticket: &Ticket) -> Value {
        let (number, base) = (
            ticket.number,
            ticket.base.as_ref().unwrap_or(&self.world.default_branch),
        );
        let parents = [ticket.base_sha.as_ref()]
            .into_iter()
            .chain(ticket.commits.iter().map(|commit| Some(&commit.sha)));
        let commits = ticket.commits.iter().zip(parents).map(|(commit, parent)| {
            json!({ "commit": { "oid": commit.sha, "messageHeadline": commit.message, "committedDate": commit.committed_at, "parents": whole(vec![json!({ "oid": parent })]) } })
        });
        let reviews = ticket.reviews.iter().map(|review| {
            writing(
                &review.author,
                &review.body,
                ticket.created_at,
                json!({ "state": review.state, "submittedAt": review.submitted_at }),
            )
        });
        let checks = ticket.checks.iter().map(|check| json!({ "name": check.name, "conclusion": check.conclusion.as_ref().map(|word| word.to_uppercase()) }));
        let threads: Value = ticket
            .threads
            .iter()
            .enumerate()
            .map(|(index, thread)| self.thread(number, index, thread))
            .collect();
        let own = json!({
            "__typename": "PullRequest", "id": format!("PR_{number}"), "url": self.url(format_args!("/pull/{number}")), "isDraft": ticket.draft, "mergedAt": ticket.merged_at,
            "pullState": if ticket.merged_at.is_some() { "MERGED" } else if ticket.is_open() { "OPEN" } else { "CLOSED" }, "stateReason": null,
            "baseRefName": base, "baseRef": { "target": { "oid": self.branch_tips.get(base) } }, "headRefName": ticket.head, "headRefOid": Self::head_sha(ticket),
            "headRepository": self.head_repository(ticket), "mergeable": "MERGEABLE",
            "changedFiles": ticket.files.len(), "files": whole(ticket.files.iter().map(|file| json!(file)).collect()),
            "reviewDecision": ticket.reviews.iter().map(|review| &review.state).rfind(|state| ["APPROVED", "CHANGES_REQUESTED"].contains(&state.as_str())),
            "statusCheckRollup": { "contexts": whole(checks.collect()) },
            "commits": commits.collect::<Value>(), "reviews": reviews.collect::<Value>(), "reviewThreads": threads, "threadStates": threads,
        });
        let mut pull = self.issue(ticket);
        own.as_object()
            .into_iter()
            .flatten()
            .for_each(|(name, value)| pull[name] = value.clone());
        pull
    }

    pub fn ended_pull(&self, ticket: &Ticket) -> Value {
        json!({
            "number": ticket.number, "url": self.url(format_args!("/pull/{}", ticket.number)), "merged": ticket.merged_at.is_some(),
            "baseRefName": ticket.base.as_ref().unwrap_or(&self.world.default_branch),
            "mergeCommit": ticket.merged_at.map(|_| json!({ "oid": ticket.merge_commit_sha.as_ref().or(Self::head_sha(ticket)) })),
            "headRefOid": Self::head_sha(ticket), "headRepository": self.head_repository(ticket),
            "commits": whole(ticket.commits.iter().map(|commit| json!({ "commit": { "oid": commit.sha } })).collect()),
        })
    }
}
