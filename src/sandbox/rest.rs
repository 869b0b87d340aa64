//! The REST calls that tidewatch makes.

use serde_json::{Value, json};

use super::world::{Label, Milestone, Review, Thread, Ticket, World, not_found, now};
use super::{Call, Reply, Server};
use crate::git::Git;
use crate::model::same_name;

pub fn answer(server: &mut Server, call: &Call) -> Reply {
    let world = &mut server.world;
    let path = call
        .path
        .strip_prefix(&format!("/repos/{}/", world.repo))
        .ok_or_else(not_found)?;
    let decoded: Vec<_> = path
        .split('/')
        .map(|part| percent_encoding::percent_decode_str(part).decode_utf8_lossy())
        .collect();
    let parts: Vec<&str> = decoded.iter().map(AsRef::as_ref).collect();
    let id = |text: &str| text.parse::<u64>().map_err(|_| not_found());
    let (body, me) = (&call.body, world.me());
    let text = |field: &str| body[field].as_str().unwrap_or_default();
    let exists = || Err((422, "Validation Failed: already_exists".to_owned()));
    match (call.method.as_str(), &parts[..]) {
        ("GET", ["collaborators", login, "permission"]) => {
            return Ok((
                200,
                json!({ "permission": if *login == me.login { "admin" } else { "read" } }),
            ));
        }
        ("GET", ["git", "matching-refs", ..]) => {
            return Ok((
                200,
                world
                    .refs
                    .iter()
                    .map(|(name, sha)| json!({ "ref": format!("refs/{name}"), "object": { "sha": sha } }))
                    .collect(),
            ));
        }
        ("GET", ["pulls", number, "files"]) => {
            return Ok((
                200,
                changed_files(world.ticket(id(number)?)?, server.git.as_ref()),
            ));
        }

        ("GET", ["git", "trees", commit]) => {
            let files = server
                .git
                .as_ref()
                .and_then(|git| git.tree(commit).ok())
                .ok_or_else(not_found)?;
            return Ok((
                200,
                json!({ "tree": files.iter().map(|file| json!({ "path": file.path, "mode": "100644", "sha": file.id, "size": file.bytes })).collect::<Value>() }),
            ));
        }
        ("POST", ["pulls", number, "reviews"]) => {
            let thread = |comment: &Value| Thread {
                comments: vec![
                    world.new_comment(me.clone(), comment["body"].as_str().unwrap_or_default()),
                ],
                ..serde_json::from_value(comment.clone()).unwrap_or_default()
            };
            let threads: Vec<Thread> = body["comments"]
                .as_array()
                .into_iter()
                .flatten()
                .map(thread)
                .collect();
            let state = [
                ("APPROVE", "APPROVED"),
                ("REQUEST_CHANGES", "CHANGES_REQUESTED"),
            ]
            .into_iter()
            .find(|(event, _)| *event == text("event"))
            .map_or("COMMENTED", |(_, state)| state);
            let ticket = world.ticket(id(number)?)?;
            ticket.threads.extend(threads);
            ticket.reviews.push(Review {
                author: Some(me),
                state: state.to_owned(),
                body: text("body").to_owned(),
                submitted_at: Some(now()),
            });
            ticket.touch();
        }
        ("POST", ["labels"])
            if world
                .labels
                .iter()
                .any(|label| same_name(&label.name, text("name"))) =>
        {
            return exists();
        }
        ("POST", ["labels"]) => {
            let label = Label {
                id: world.next_id(),
                ..serde_json::from_value(body.clone()).unwrap_or_default()
            };
            world.labels.push(label);
        }
        ("DELETE", ["labels", name]) => {
            remove_one(&mut world.labels, |label| same_name(&label.name, name))?;
            world
                .tickets_mut()
                .for_each(|ticket| ticket.labels.retain(|label| !same_name(label, name)));
        }
        ("POST", ["milestones"])
            if world
                .milestones
                .iter()
                .any(|milestone| milestone.title == text("title")) =>
        {
            return exists();
        }
        ("POST", ["milestones"]) => {
            let number = 1 + world
                .milestones
                .iter()
                .map(|milestone| milestone.number)
                .max()
                .unwrap_or(0);
            world.milestones.push(Milestone {
                number,
                ..serde_json::from_value(body.clone()).unwrap_or_default()
            });
        }
        ("DELETE", ["milestones", number]) => remove_one(&mut world.milestones, |milestone| {
            Ok(milestone.number) == id(number)
        })?,
        ("POST", ["git", "refs"])
            if world
                .refs
                .contains_key(text("ref").trim_start_matches("refs/")) =>
        {
            return exists();
        }
        ("POST", ["git", "refs"]) => {
            _ = world.refs.insert(
                text("ref").trim_start_matches("refs/").to_owned(),
                text("sha").to_owned(),
            )
        }
        ("DELETE", ["git", "refs", name @ ..]) => {
            _ = world
                .refs
                .remove(&name.join("/"))
                .ok_or((422, "Reference does not exist".to_owned()))?
        }

        ("POST", ["issues"]) => {
            let number = 1 + world
                .tickets()
                .map(|ticket| ticket.number)
                .max()
                .unwrap_or(0);
            world.issues.push(Ticket {
                number,
                author: Some(me),
                created_at: now(),
                ..serde_json::from_value(body.clone()).unwrap_or_default()
            });
        }
        ("PATCH", ["issues" | "pulls", number]) => {
            patch(world.ticket(id(number)?)?, body, &me.login)
        }
        ("POST", ["issues", number, "labels"]) => {
            let ticket = world.ticket(id(number)?)?;
            body["labels"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .for_each(|name| ticket.set_label(name, true, &me.login));
        }
        ("DELETE", ["issues", number, "labels", name]) => {
            let ticket = Some(world.ticket(id(number)?)?)
                .filter(|ticket| ticket.has_label(name))
                .ok_or_else(not_found)?;
            ticket.set_label(name, false, &me.login);
        }
        (method, ["issues", number, "assignees"]) => {
            let (ticket, login) = (
                world.ticket(id(number)?)?,
                body["assignees"][0].as_str().unwrap_or_default(),
            );
            ticket.assignees.retain(|other| !same_name(other, login));
            ticket
                .assignees
                .extend((method == "POST").then(|| login.to_owned()));
            ticket.touch();
        }
        ("POST", ["issues", number, "comments"]) => {
            let comment = world.new_comment(me, text("body"));
            world.ticket(id(number)?)?.comments.push(comment);
        }
        ("POST", ["pulls", number, "comments", first, "replies"]) => {
            let (reply, first) = (world.new_comment(me, text("body")), id(first)?);
            let ticket = world.ticket(id(number)?)?;
            ticket.touch();
            ticket
                .threads
                .iter_mut()
                .find(|thread| thread.comments[0].id == first)
                .ok_or_else(not_found)?
                .comments
                .push(reply);
        }
        ("PATCH", ["issues", "comments", comment]) => {
            let comment = id(comment)?;
            let found = world
                .tickets_mut()
                .flat_map(|ticket| &mut ticket.comments)
                .find(|other| other.id == comment);
            found.ok_or_else(not_found)?.body = text("body").to_owned();
        }
        ("DELETE", [_, "comments", comment]) => delete_comment(world, id(comment)?)?,
        _ => return Err(not_found()),
    }
    Ok(if call.method == "DELETE" {
        (204, Value::Null)
    } else {
        (201, json!({}))
    })
}

fn remove_one<T>(all: &mut Vec<T>, is_it: impl Fn(&T) -> bool) -> Result<(), (u16, String)> {
    all.remove(all.iter().position(is_it).ok_or_else(not_found)?);
    Ok(())
}

fn delete_comment(world: &mut World, id: u64) -> Result<(), (u16, String)> {
    for ticket in world.tickets_mut() {
        let mut lists = std::iter::once(&mut ticket.comments)
            .chain(ticket.threads.iter_mut().map(|thread| &mut thread.comments));
        if lists.any(|comments| remove_one(comments, |comment| comment.id == id).is_ok()) {
            ticket.touch();
            return Ok(());
        }
    }
    Err(not_found())
}

pub fn patch(ticket: &mut Ticket, changes: &Value, actor: &str) {
    if let Some(state) = changes["state"].as_str() {
        ticket.set_state(state, changes["state_reason"].as_str(), actor);
    }
    if let Some(body) = changes["body"].as_str() {
        ticket.body = Some(body.to_owned());
        ticket.touch();
    }
    if let Ok(wanted) = serde_json::from_value::<Vec<String>>(changes["labels"].clone()) {
        for name in [ticket.labels.clone(), wanted.clone()].concat() {
            ticket.set_label(&name, wanted.contains(&name), actor);
        }
    }
    if let Some(name) = changes.get("type") {
        ticket.issue_type = name.as_str().map(str::to_owned);
        ticket.touch();
    }
    if let Some(milestone) = changes.get("milestone") {
        ticket.set_milestone(milestone.as_u64(), actor);
    }
}

fn changed_files(pull: &Ticket, git: Option<&Git>) -> Value {
    let from_git = || {
        let (git, base, head) = (git?, pull.base_sha.as_ref()?, &pull.commits.last()?.sha);
        let listed = git
            .run(&[
                "diff",
                "--name-status",
                "--no-renames",
                &format!("{base}...{head}"),
            ])
            .text()
            .ok()?;
        let status = |letter| {
            [("A", "added"), ("D", "removed")]
                .into_iter()
                .find(|(other, _)| *other == letter)
                .map_or("modified", |(_, status)| status)
        };
        Some(listed.lines().filter_map(|line| line.split_once('\t')).map(|(letter, path)| json!({ "filename": path, "status": status(letter), "patch": git.patch(base, head, path) })).collect())
    };
    from_git().unwrap_or_else(|| {
        pull.files
            .iter()
            .map(
                |file| json!({ "filename": file.path, "status": file.status, "patch": file.patch }),
            )
            .collect()
    })
}
