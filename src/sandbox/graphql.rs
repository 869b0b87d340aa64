//! Answers to tidewatch's GraphQL operations, told apart by name.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::shapes::{Shapes, connection, paged};
use super::world::{Annotation, Ticket, World};
use super::{Call, Reply, Server};
use crate::git::Git;

fn error(kind: &str, message: String, path: Value) -> Reply {
    Ok((
        200,
        json!({ "data": null, "errors": [{ "type": kind, "message": message, "path": path }] }),
    ))
}

fn object_ids(git: Option<&Git>, expressions: &[String]) -> Vec<Option<String>> {
    git.and_then(|git| git.object_ids(expressions).ok())
        .unwrap_or_else(|| vec![None; expressions.len()])
}

fn folder(git: Option<&Git>, expression: &str) -> Option<Value> {
    let (commit, path) = expression.split_once(':')?;
    let files = git?
        .folders(commit, &[path])
        .ok()
        .filter(|files| !files.is_empty())?;
    let entry = |(path, text): (String, String)| json!({ "name": path.rsplit('/').next(), "object": { "text": text } });
    Some(json!({ "entries": files.into_iter().map(entry).collect::<Value>() }))
}

pub fn answer(server: &mut Server, call: &Call) -> Reply {
    let (operation, variables) = (
        call.operation.as_deref().unwrap_or_default(),
        &call.body["variables"],
    );
    let query = call.body["query"].as_str().unwrap_or_default();
    if let Some(field) = server
        .lacking
        .iter()
        .find(|field| query.contains(field.as_str()))
    {
        return error(
            "",
            format!("Field '{field}' doesn't exist on type 'Issue'"),
            json!(["query"]),
        );
    }
    if call.write {
        return resolve(
            &mut server.world,
            variables["id"].as_str().unwrap_or_default(),
            operation == "Resolve",
        );
    }
    let (world, git) = (&server.world, server.git.as_ref());
    if let Some((owner, name)) = variables["owner"]
        .as_str()
        .zip(variables["name"].as_str())
        .filter(|(owner, name)| !world.repo.eq_ignore_ascii_case(&format!("{owner}/{name}")))
    {
        return error(
            "NOT_FOUND",
            format!("Could not resolve to a Repository with the name '{owner}/{name}'."),
            json!(["repository"]),
        );
    }
    let shapes = Shapes {
        world,
        branch_tips: &server.branch_tips,
    };
    let (first, after) = (
        variables["first"].as_u64().unwrap_or(1) as usize,
        variables["after"].as_str(),
    );
    let page = |all: Vec<Value>| connection(all, first, after, paged);
    let batch: Vec<&Value> = (0..)
        .map_while(|index| variables.get(format!("v{index}")))
        .collect();
    let texts: Vec<String> = batch
        .iter()
        .filter_map(|value| value.as_str())
        .map(str::to_owned)
        .collect();
    let aliased = |answers: Vec<Value>| {
        answers
            .into_iter()
            .enumerate()
            .map(|(index, answer)| (format!("a{index}"), answer))
            .collect::<Value>()
    };
    let newest = |tickets: &'_ [Ticket], shape: &dyn Fn(&Ticket) -> Value| {
        let mut open: Vec<&Ticket> = tickets
            .iter()
            .filter(|ticket| ticket.is_open() != (variables["state"] == "CLOSED"))
            .collect();
        open.sort_by_key(|ticket| Reverse(ticket.number));
        json!({ "page": connection(open, first, after, |ticket| paged(shape(ticket))) })
    };
    let uses = |used: &dyn Fn(&Ticket) -> bool| json!({ "use": { "issues": { "totalCount": world.tickets().filter(|ticket| used(ticket)).count() }, "pullRequests": { "totalCount": 0 } } });

    let repository = match operation {
        "Repository" => paged(shapes.repository()),
        "Issues" | "OpenIssueNumbers" => newest(&world.issues, &|issue| shapes.issue(issue)),
        "OpenPulls" => newest(&world.pulls, &|pull| shapes.pull(pull)),
        "Repositories" => {
            json!({ "page": page(server.others.iter().chain([world]).map(|world| json!({ "nameWithOwner": world.repo })).collect()) })
        }
        "Annotations" => {
            let note = |note: &Annotation| json!({ "path": note.path, "message": note.message, "annotationLevel": note.level, "location": { "start": { "line": note.line } } });
            let checks = world
                .pulls
                .iter()
                .filter(|pull| variables["number"] == pull.number)
                .flat_map(|pull| &pull.checks);
            let checks: Value = checks.map(|check| json!({ "name": check.name, "annotations": { "nodes": check.annotations.iter().map(note).collect::<Value>() } })).collect();
            json!({ "pullRequest": { "statusCheckRollup": { "contexts": { "nodes": checks } } } })
        }
        "MergedPulls" => {
            json!({ "page": page(world.pulls.iter().filter(|pull| pull.merged_at.is_some()).map(|pull| shapes.pull(pull)).collect()) })
        }
        "Folders" | "Listings" => aliased(
            texts
                .iter()
                .map(|expression| folder(git, expression).into())
                .collect(),
        ),
        "ChangedIssues" => {
            let since: jiff::Timestamp =
                serde_json::from_value(variables["since"].clone()).unwrap_or_default();
            let by_creator = |issue: &Ticket| {
                variables["creator"].as_str().is_none_or(|login| {
                    issue
                        .author
                        .as_ref()
                        .is_some_and(|person| person.login == login)
                })
            };
            json!({ "page": page(world.issues.iter().filter(|issue| issue.updated_at() >= since && by_creator(issue)).map(|issue| shapes.issue(issue)).collect()) })
        }
        "Tickets" => aliased(
            batch
                .iter()
                .map(|number| {
                    paged(
                        node(&shapes, &format!("I_{number}"))
                            .or_else(|| node(&shapes, &format!("PR_{number}")))
                            .into(),
                    )
                })
                .collect(),
        ),
        "EndedPulls" => {
            let from = |head: &str| {
                world
                    .pulls
                    .iter()
                    .filter(|pull| !pull.is_open() && pull.head.as_deref() == Some(head))
                    .map(|pull| shapes.ended_pull(pull))
                    .collect::<Value>()
            };
            aliased(
                texts
                    .iter()
                    .map(|head| json!({ "nodes": from(head) }))
                    .collect(),
            )
        }
        "ObjectIds" => aliased(
            object_ids(git, &texts)
                .into_iter()
                .map(|id| id.map_or(Value::Null, |id| json!({ "oid": id })))
                .collect(),
        ),
        "Blobs" => aliased(
            git.and_then(|git| git.texts(&texts).ok())
                .into_iter()
                .flatten()
                .map(|text| json!({ "text": text }))
                .collect(),
        ),
        "LabelUse" => {
            uses(&|ticket| ticket.has_label(variables["label"].as_str().unwrap_or_default()))
        }
        "MilestoneUse" => uses(&|ticket| ticket.milestone == variables["number"].as_u64()),
        "RateLimit" => Value::Null,
        _ if operation.starts_with("More") => {
            let owner =
                node(&shapes, variables["id"].as_str().unwrap_or_default()).unwrap_or_default();
            let is_asked = |field: &str| {
                operation.to_lowercase()
                    == format!(
                        "more{}{field}",
                        owner["__typename"].as_str().unwrap_or_default()
                    )
                    .to_lowercase()
            };
            let all = owner
                .as_object()
                .into_iter()
                .flatten()
                .find(|(field, _)| is_asked(field))
                .and_then(|(_, all)| all.as_array().cloned());
            return Ok((
                200,
                json!({ "data": { "node": { "page": all.map(page) } } }),
            ));
        }
        _ => {
            return error(
                "",
                format!("the sandbox has no operation {operation}"),
                json!([]),
            );
        }
    };
    Ok((
        200,
        json!({ "data": { "viewer": { "login": world.viewer.login }, "repository": repository } }),
    ))
}

fn node(shapes: &Shapes, id: &str) -> Option<Value> {
    let parts: Vec<&str> = id.split('_').collect();
    let among = |tickets: &'_ [Ticket]| {
        tickets
            .iter()
            .find(|ticket| parts.get(1) == Some(&ticket.number.to_string().as_str()))
            .cloned()
    };
    match parts[..] {
        ["R"] => Some(shapes.repository()),
        ["I", _] => Some(shapes.issue(&among(&shapes.world.issues)?)),
        ["PR", _] => Some(shapes.pull(&among(&shapes.world.pulls)?)),
        ["PRRT", _, index] => {
            let (pull, index) = (among(&shapes.world.pulls)?, index.parse().ok()?);
            Some(shapes.thread(pull.number, index, pull.threads.get(index)?))
        }
        _ => None,
    }
}

fn resolve(world: &mut World, id: &str, resolved: bool) -> Reply {
    let login = world.viewer.login.clone();
    let place: Vec<u64> = id.split('_').filter_map(|part| part.parse().ok()).collect();
    let thread = place
        .first()
        .zip(place.get(1))
        .and_then(|(&number, &index)| world.ticket(number).ok()?.threads.get_mut(index as usize));
    let Some(thread) = thread else {
        return error(
            "NOT_FOUND",
            format!("Could not resolve to a node with the global id of '{id}'"),
            json!(["thread"]),
        );
    };
    (thread.resolved, thread.resolved_by) = (resolved, resolved.then_some(login));
    Ok((200, json!({ "data": { "thread": { "id": id } } })))
}
