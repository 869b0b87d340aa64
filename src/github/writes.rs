//! Steps as requests. Each is sent once, and the executor decides what an unclear answer means.

use http::Method;
use serde_json::{Value, json};

use super::client::segment;
use super::{Client, Error, Result};
use crate::domain::snapshot::Snapshot;
use crate::domain::step::{NewIssue, Post, Step};
use crate::domain::ticket::{CloseReason, State, Ticket};
use crate::text::count;

pub enum WriteOutcome {
    Done,
    /// The write made a comment with this id, or an issue with this number.
    Created(u64),
    /// A label or milestone was not deleted, for the reason given.
    InUse(String),
}

type RestRequest = (Method, String, Option<Value>);

impl Client {
    /// `seen` supplies GitHub's ids for what the step names.
    pub async fn write(&self, step: &Step, seen: &Snapshot) -> Result<WriteOutcome> {
        let users = match step {
            Step::Resolution {
                thread, resolved, ..
            } => {
                self.operation(
                    if *resolved { "Resolve" } else { "Unresolve" },
                    json!({ "id": thread }),
                    &[],
                    0,
                )
                .await?;
                return Ok(WriteOutcome::Done);
            }
            Step::Hide {
                comment,
                reason,
                hidden,
                ..
            } => {
                let classifier = reason.to_string().to_uppercase().replace('-', "_");
                let (operation, variables) = if *hidden {
                    ("Hide", json!({ "id": comment, "classifier": classifier }))
                } else {
                    ("Unhide", json!({ "id": comment }))
                };
                self.operation(operation, variables, &[], 0).await?;
                return Ok(WriteOutcome::Done);
            }
            Step::Pull { number, change } => {
                self.change_pull(*number, change, seen).await?;
                return Ok(WriteOutcome::Done);
            }
            Step::LabelDefinition {
                label,
                present: false,
            } => {
                self.uses("LabelUse", json!({ "label": label.name }))
                    .await?
            }
            Step::MilestoneDefinition {
                title,
                present: false,
                ..
            } => {
                self.uses(
                    "MilestoneUse",
                    json!({ "number": milestone_number(title, seen)? }),
                )
                .await?
            }
            _ => 0,
        };
        if users > 0 {
            return Ok(WriteOutcome::InUse(format!(
                "it is in use on {}",
                count(users, "other item")
            )));
        }
        let (method, path, body) = request(step, seen)?;
        let reply = self.rest(method, &path, body).await?;
        let created = match step {
            Step::Post { present: true, .. } => reply.body["id"].as_u64(),
            Step::Issue { present: true, .. } => reply.body["number"].as_u64(),
            _ => None,
        };
        Ok(created.map_or(WriteOutcome::Done, WriteOutcome::Created))
    }
}

fn missing(what: &str) -> Error {
    Error::Refused(format!("{what} no longer exists"))
}

fn milestone_number(title: &str, seen: &Snapshot) -> Result<u64> {
    let milestone = seen
        .repository
        .as_ref()
        .and_then(|repository| repository.milestone(title));
    milestone
        .map(|milestone| milestone.number)
        .ok_or_else(|| missing(&format!("milestone \"{title}\"")))
}

fn request(step: &Step, seen: &Snapshot) -> Result<RestRequest> {
    let post = |path: String, body| (Method::POST, path, Some(body));
    let patch = |path: String, body| (Method::PATCH, path, Some(body));
    let delete = |path: String| (Method::DELETE, path, None);
    Ok(match step {
        Step::LabelDefinition {
            label,
            present: true,
        } => post(
            "/labels".into(),
            json!({ "name": label.name, "color": label.color, "description": label.description }),
        ),
        Step::LabelDefinition {
            label,
            present: false,
        } => delete(format!("/labels/{}", segment(&label.name))),
        Step::MilestoneDefinition {
            title,
            due,
            present: true,
        } => {
            // GitHub keeps only the day, read in a time zone of its own; noon is that day in all of
            // them.
            post(
                "/milestones".into(),
                json!({ "title": title, "due_on": format!("{due}T12:00:00Z") }),
            )
        }
        Step::MilestoneDefinition {
            title,
            present: false,
            ..
        } => delete(format!("/milestones/{}", milestone_number(title, seen)?)),
        // Labels go one at a time: sending the whole set would drop one that someone has just
        // added.
        Step::Label {
            number,
            name,
            present: true,
        } => post(
            format!("/issues/{number}/labels"),
            json!({ "labels": [name] }),
        ),
        Step::Label {
            number,
            name,
            present: false,
        } => delete(format!("/issues/{number}/labels/{}", segment(name))),
        Step::Milestone { number, to, .. } => {
            let milestone = to
                .as_ref()
                .map(|title| milestone_number(title, seen))
                .transpose()?;
            patch(
                format!("/issues/{number}"),
                json!({ "milestone": milestone }),
            )
        }
        Step::Assignee {
            number,
            login,
            present,
        } => {
            let method = if *present {
                Method::POST
            } else {
                Method::DELETE
            };
            (
                method,
                format!("/issues/{number}/assignees"),
                Some(json!({ "assignees": [login] })),
            )
        }
        Step::IssueType { number, to, .. } => {
            patch(format!("/issues/{number}"), json!({ "type": to }))
        }
        Step::Body { number, to, .. } => patch(format!("/issues/{number}"), json!({ "body": to })),
        Step::Title { number, to, .. } => {
            patch(format!("/issues/{number}"), json!({ "title": to }))
        }
        Step::Lock {
            number,
            locked: false,
            ..
        } => delete(format!("/issues/{number}/lock")),
        Step::Lock { number, reason, .. } => {
            let body = reason.map_or(json!({}), |it| json!({ "lock_reason": it }));
            (Method::PUT, format!("/issues/{number}/lock"), Some(body))
        }
        Step::Edit { comment, to, .. } => {
            patch(format!("/issues/comments/{comment}"), json!({ "body": to }))
        }
        Step::Post { post, present } => post_request(post, *present, seen)?,
        Step::State {
            number,
            to,
            duplicate_of,
            ..
        } => {
            let is_pull = seen
                .ticket(*number)
                .is_some_and(|ticket| ticket.pull.is_some());
            let mut body = json!({ "state": if *to == State::Open { "open" } else { "closed" } });
            if let State::Closed(Some(reason)) = to {
                body["state_reason"] = json!(reason);
                if let Some(original) = duplicate_of {
                    body["duplicate_issue_id"] = original.database_id.into();
                }
            }
            patch(
                format!("/{}/{number}", if is_pull { "pulls" } else { "issues" }),
                body,
            )
        }
        Step::Review { review } => {
            let comments = review.comments.iter().map(|it| {
                let mut comment =
                    json!({ "path": it.path, "line": it.line, "side": it.side, "body": it.body });
                if let Some(start) = it.start_line {
                    comment["start_line"] = start.into();
                    comment["start_side"] = json!(it.side);
                }
                comment
            });
            let body = json!({
                "commit_id": review.head,
                "event": review.event,
                "body": review.body,
                "comments": comments.collect::<Value>(),
            });
            post(format!("/pulls/{}/reviews", review.number), body)
        }
        Step::Issue { issue, present } => issue_request(issue, *present, seen)?,
        Step::Ref {
            name,
            sha,
            present: true,
        } => post("/git/refs".into(), json!({ "ref": name, "sha": sha })),
        Step::Ref {
            name,
            present: false,
            ..
        } => delete(format!(
            "/git/{}",
            name.split('/').map(segment).collect::<Vec<_>>().join("/")
        )),
        Step::Resolution { .. }
        | Step::Pull { .. }
        | Step::Hide { .. }
        | Step::Commit { .. }
        | Step::Push { .. }
        | Step::CommitFiles { .. }
        | Step::Tracking { .. }
        | Step::Branch { .. }
        | Step::Worktree { .. }
        | Step::Destroy { .. }
        | Step::Prune { .. }
        | Step::File { .. } => {
            unreachable!("{step:?} is not a REST write")
        }
    })
}

fn post_request(post: &Post, present: bool, seen: &Snapshot) -> Result<RestRequest> {
    let number = post.number;
    let body = Some(json!({ "body": post.body }));
    Ok(match (&post.thread, present) {
        (None, true) if let Some(file) = &post.file => {
            let body = json!({ "body": post.body, "path": file.path, "commit_id": file.head,
                "subject_type": "file" });
            (
                Method::POST,
                format!("/pulls/{number}/comments"),
                Some(body),
            )
        }
        (None, true) => (Method::POST, format!("/issues/{number}/comments"), body),
        (Some(id), true) => {
            let thread = seen
                .ticket(number)
                .and_then(|ticket| ticket.thread(id))
                .ok_or_else(|| missing("the thread"))?;
            (
                Method::POST,
                format!(
                    "/pulls/{number}/comments/{}/replies",
                    thread.opening().database_id
                ),
                body,
            )
        }
        (thread, false) => {
            let newest = post
                .copies(seen)
                .pop()
                .ok_or_else(|| missing("the comment"))?;
            let kind = if thread.is_some() || post.file.is_some() {
                "pulls"
            } else {
                "issues"
            };
            (
                Method::DELETE,
                format!("/{kind}/comments/{}", newest.database_id),
                None,
            )
        }
    })
}

fn issue_request(issue: &NewIssue, present: bool, seen: &Snapshot) -> Result<RestRequest> {
    // An issue is reopened only if a roll-back or an undo may have closed it.
    let is_withdrawn = |copy: &Ticket| {
        copy.state == State::Closed(Some(CloseReason::NotPlanned))
            && copy.body.trim() == issue.body.trim()
    };
    let existing = issue.copies(seen).into_iter().rfind(|copy| {
        if present {
            is_withdrawn(copy)
        } else {
            copy.is_open()
        }
    });
    let milestone = || {
        issue
            .milestone
            .as_ref()
            .map(|title| milestone_number(title, seen))
            .transpose()
    };
    let path = existing.map(|copy| format!("/issues/{}", copy.number));
    Ok(match (path, present) {
        (Some(path), true) => (
            Method::PATCH,
            path,
            Some(json!({ "state": "open", "labels": issue.labels, "milestone": milestone()? })),
        ),
        // Its labels and milestone are removed, so that those made for it can be deleted too.
        (Some(path), false) => (
            Method::PATCH,
            path,
            Some(
                json!({ "state": "closed", "state_reason": "not_planned", "labels": [],
                    "milestone": null }),
            ),
        ),
        (None, false) => return Err(missing("the issue")),
        (None, true) => {
            let mut body = json!({
                "title": issue.title,
                "body": issue.body,
                "labels": issue.labels,
                "milestone": milestone()?,
            });
            if let Some(name) = &issue.issue_type {
                body["type"] = name.as_str().into();
            }
            (Method::POST, "/issues".to_owned(), Some(body))
        }
    })
}
