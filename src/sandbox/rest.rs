//! The REST calls that tidewatch makes.

use serde_json::{Value, json};

use super::demo::HOST;
use super::world::{File, Label, Milestone, Review, Thread, Ticket, World, not_found, now};
use super::{Call, Refusal, Reply, Server, pulls};
use crate::domain::ticket::same_name;
use crate::git::Git;

pub fn answer(server: &mut Server, call: &Call) -> Reply {
    // A notification's id is the number of its ticket.
    if let Some(number) = call.path.strip_prefix("/notifications/threads/") {
        let number = id(number)?;
        let notification = server
            .world
            .notifications
            .iter_mut()
            .find(|it| it.number == number);
        notification.ok_or_else(not_found)?.unread = false;
        return Ok((204, Value::Null));
    }
    let path = call
        .path
        .strip_prefix(&format!("/repos/{}/", server.world.repo))
        .ok_or_else(not_found)?;
    let decoded: Vec<_> = path
        .split('/')
        .map(|part| percent_encoding::percent_decode_str(part).decode_utf8_lossy())
        .collect();
    let parts: Vec<&str> = decoded.iter().map(AsRef::as_ref).collect();
    if call.method == "GET" {
        return Ok((200, read(server, &parts)?));
    }
    let created = write(&mut server.world, &call.method, &parts, &call.body)?;
    if let Some(id) = created {
        server.note_creation(id);
    }
    if call.method == "DELETE" {
        Ok((204, Value::Null))
    } else {
        Ok((201, json!({ "id": created, "number": created })))
    }
}

fn id(segment: &str) -> Result<u64, Refusal> {
    segment.parse().map_err(|_| not_found())
}

fn text<'a>(body: &'a Value, field: &str) -> &'a str {
    body[field].as_str().unwrap_or_default()
}

fn already_exists() -> Refusal {
    (422, "Validation Failed: already_exists".to_owned())
}

fn read(server: &mut Server, path: &[&str]) -> Result<Value, Refusal> {
    let world = &mut server.world;
    let git = server.git.as_ref();
    match path {
        ["collaborators", login, "permission"] => {
            let is_viewer = *login == world.viewer.login;
            let is_member = world
                .authors_mut()
                .any(|it| (it.private || it.is_insider()) && it.login == *login);
            Ok(json!({ "permission": if is_viewer || is_member { "admin" } else { "read" } }))
        }
        ["actions", "runs"] => Ok(pulls::held_runs(world)),
        ["notifications"] => {
            let unread = world.notifications.iter().filter(|it| it.unread);
            let shapes = unread.map(|it| {
                let url = format!("https://{HOST}/repos/{}/issues/{}", world.repo, it.number);
                json!({ "id": it.number.to_string(), "updated_at": it.updated_at,
                    "subject": { "url": url } })
            });
            Ok(shapes.collect())
        }
        [_, "comments", comment] => comment_by_id(world, id(comment)?),
        ["git", "matching-refs", ..] => {
            let entry =
                |(name, sha)| json!({ "ref": format!("refs/{name}"), "object": { "sha": sha } });
            Ok(world.refs.iter().map(entry).collect())
        }
        ["pulls", number, "files"] => {
            let pull = world.ticket(id(number)?)?;
            let files = files_by_git(pull, git).unwrap_or_else(|| pull.files.clone());
            Ok(files.iter().map(changed_file).collect())
        }
        ["git", "trees", commit] => {
            let files = git.and_then(|git| git.tree(commit).ok());
            let entries = files.ok_or_else(not_found)?.into_iter().map(
                |it| json!({ "path": it.path, "mode": "100644", "sha": it.id, "size": it.bytes }),
            );
            Ok(json!({ "truncated": false, "tree": entries.collect::<Value>() }))
        }
        _ => Err(not_found()),
    }
}

fn comment_by_id(world: &World, id: u64) -> Result<Value, Refusal> {
    let mut all = world.tickets().flat_map(|ticket| {
        let replies = ticket.threads.iter().flat_map(|thread| &thread.comments);
        ticket.comments.iter().chain(replies)
    });
    let comment = all.find(|it| it.id == id).ok_or_else(not_found)?;
    let author = comment.author.clone().unwrap_or_default();
    Ok(json!({
        "id": id,
        "node_id": format!("IC_{id}"),
        "html_url": format!("https://{HOST}/{}#issuecomment-{id}", world.repo),
        "body": comment.body,
        "created_at": comment.created_at,
        "author_association": author.association,
        "user": { "login": author.login },
    }))
}

/// Gives a new comment's id, or a new issue's number.
fn write(
    world: &mut World,
    method: &str,
    path: &[&str],
    body: &Value,
) -> Result<Option<u64>, Refusal> {
    let me = world.me();
    let mut created = None;
    match (method, path) {
        ("POST", ["labels"]) => create_label(world, body)?,
        ("DELETE", ["labels", name]) => {
            remove_one(&mut world.labels, |label| same_name(&label.name, name))?;
            for ticket in world.tickets_mut() {
                ticket.labels.retain(|label| !same_name(label, name));
            }
        }
        ("POST", ["milestones"]) => create_milestone(world, body)?,
        ("DELETE", ["milestones", number]) => {
            let number = id(number)?;
            remove_one(&mut world.milestones, |it| it.number == number)?;
        }
        ("POST", ["git", "refs"]) => {
            let name = text(body, "ref").trim_start_matches("refs/");
            if world.refs.contains_key(name) {
                return Err(already_exists());
            }
            let sha = text(body, "sha");
            world.refs.insert(name.to_owned(), sha.to_owned());
        }
        ("DELETE", ["git", "refs", name @ ..]) => {
            if world.refs.remove(&name.join("/")).is_none() {
                return Err((422, "Reference does not exist".to_owned()));
            }
        }
        ("POST", ["issues"]) => {
            let last = world.tickets().map(|ticket| ticket.number).max();
            let number = *created.insert(last.unwrap_or(0) + 1);
            world.issues.push(Ticket {
                number,
                author: Some(me),
                created_at: now(),
                ..serde_json::from_value(body.clone()).unwrap_or_default()
            });
        }
        ("PATCH", ["issues" | "pulls", number]) => {
            patch(world.ticket(id(number)?)?, body, &me.login);
        }
        ("POST", ["issues", number, "labels"]) => {
            let ticket = world.ticket(id(number)?)?;
            let names = body["labels"].as_array().into_iter().flatten();
            for name in names.filter_map(Value::as_str) {
                ticket.set_label(name, true, &me.login);
            }
        }
        ("DELETE", ["issues", number, "labels", name]) => {
            let ticket = world.ticket(id(number)?)?;
            if !ticket.has_label(name) {
                return Err(not_found());
            }
            ticket.set_label(name, false, &me.login);
        }
        (_, ["issues", number, "assignees"]) => {
            let ticket = world.ticket(id(number)?)?;
            let login = body["assignees"][0].as_str().unwrap_or_default();
            ticket.assignees.retain(|other| !same_name(other, login));
            if method == "POST" {
                ticket.assignees.push(login.to_owned());
            }
            ticket.touch();
        }
        ("PUT" | "DELETE", ["issues", number, "lock"]) => {
            let ticket = world.ticket(id(number)?)?;
            ticket.locked = method == "PUT";
            ticket.lock_reason = body["lock_reason"].as_str().map(str::to_owned);
            ticket.touch();
        }
        ("POST", ["issues", number, "comments"]) => {
            let comment = world.new_comment(me, text(body, "body"));
            created = Some(comment.id);
            let ticket = world.ticket(id(number)?)?;
            ticket.comments.push(comment);
            ticket.touch();
        }
        ("POST", ["pulls", number, "comments"]) => {
            let comment = world.new_comment(me, text(body, "body"));
            created = Some(comment.id);
            let pull = world.ticket(id(number)?)?;
            pull.threads.push(Thread {
                path: text(body, "path").to_owned(),
                comments: vec![comment],
                ..Thread::default()
            });
            pull.touch();
        }
        ("POST", ["pulls", number, "comments", first, "replies"]) => {
            let reply = world.new_comment(me, text(body, "body"));
            created = Some(reply.id);
            let first = id(first)?;
            let pull = world.ticket(id(number)?)?;
            pull.touch();
            let mut threads = pull.threads.iter_mut();
            let thread = threads.find(|thread| thread.comments[0].id == first);
            thread.ok_or_else(not_found)?.comments.push(reply);
        }
        ("PATCH", ["issues", "comments", comment]) => {
            let comment = id(comment)?;
            let mut all = world.tickets_mut().flat_map(|ticket| &mut ticket.comments);
            let found = all.find(|other| other.id == comment);
            found.ok_or_else(not_found)?.body = text(body, "body").to_owned();
        }
        ("DELETE", [_, "comments", comment]) => delete_comment(world, id(comment)?)?,
        ("POST", ["pulls", number, "reviews"]) => submit_review(world, id(number)?, body)?,
        (_, ["pulls", number, "requested_reviewers"]) => {
            pulls::request(world, id(number)?, body, method == "POST")?
        }
        ("PUT", ["pulls", number, "merge"]) => {
            pulls::merge(world.ticket(id(number)?)?, body, &me.login)?
        }
        ("PUT", ["pulls", number, "update-branch"]) => {
            pulls::update_branch(world.ticket(id(number)?)?, body)?
        }
        ("POST", ["actions", "runs", run, "approve"]) => pulls::approve_run(world, id(run)?)?,
        ("POST", ["actions", "runs", run, "rerun-failed-jobs"]) => {
            pulls::rerun(world.ticket(id(run)?)?)?
        }
        _ => return Err(not_found()),
    }
    Ok(created)
}

fn create_label(world: &mut World, body: &Value) -> Result<(), Refusal> {
    let name = text(body, "name");
    if world.labels.iter().any(|it| same_name(&it.name, name)) {
        return Err(already_exists());
    }
    let id = world.next_id();
    world.labels.push(Label {
        id,
        ..serde_json::from_value(body.clone()).unwrap_or_default()
    });
    Ok(())
}

fn create_milestone(world: &mut World, body: &Value) -> Result<(), Refusal> {
    let title = text(body, "title");
    if world.milestones.iter().any(|it| it.title == title) {
        return Err(already_exists());
    }
    let last = world.milestones.iter().map(|it| it.number).max();
    world.milestones.push(Milestone {
        number: last.unwrap_or(0) + 1,
        ..serde_json::from_value(body.clone()).unwrap_or_default()
    });
    Ok(())
}

fn submit_review(world: &mut World, number: u64, body: &Value) -> Result<(), Refusal> {
    let me = world.me();
    let mut threads = Vec::new();
    for comment in body["comments"].as_array().into_iter().flatten() {
        threads.push(Thread {
            comments: vec![world.new_comment(me.clone(), text(comment, "body"))],
            ..serde_json::from_value(comment.clone()).unwrap_or_default()
        });
    }
    let state = match text(body, "event") {
        "APPROVE" => "APPROVED",
        "REQUEST_CHANGES" => "CHANGES_REQUESTED",
        _ => "COMMENTED",
    };
    let pull = world.ticket(number)?;
    pull.threads.extend(threads);
    pull.requested_reviewers.retain(|login| *login != me.login);
    pull.reviews.push(Review {
        author: Some(me),
        state: state.to_owned(),
        body: text(body, "body").to_owned(),
        submitted_at: Some(now()),
        commit: body["commit_id"].as_str().map(str::to_owned),
    });
    pull.touch();
    Ok(())
}

fn remove_one<T>(all: &mut Vec<T>, is_it: impl Fn(&T) -> bool) -> Result<(), Refusal> {
    all.remove(all.iter().position(is_it).ok_or_else(not_found)?);
    Ok(())
}

fn delete_comment(world: &mut World, id: u64) -> Result<(), Refusal> {
    for ticket in world.tickets_mut() {
        let mut lists = std::iter::once(&mut ticket.comments)
            .chain(ticket.threads.iter_mut().map(|thread| &mut thread.comments));
        if lists.any(|comments| remove_one(comments, |comment| comment.id == id).is_ok()) {
            ticket.threads.retain(|it| !it.comments.is_empty());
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
    if let Some(title) = changes["title"].as_str() {
        ticket.set_title(title, actor);
    }
    if let Some(base) = changes["base"].as_str() {
        ticket.base = Some(base.to_owned());
        ticket.touch();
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

fn changed_file(file: &File) -> Value {
    json!({
        "filename": file.path,
        "status": file.status.as_deref().unwrap_or("modified"),
        // The client asks only whether there are any.
        "changes": 1,
        "patch": file.patch,
    })
}

/// `None` unless the sandbox has a repository with the pull request's commits.
fn files_by_git(pull: &Ticket, git: Option<&Git>) -> Option<Vec<File>> {
    let git = git?;
    let base = pull.base_sha.as_ref()?;
    let head = &pull.commits.last()?.sha;
    let range = format!("{base}...{head}");
    let listed = git.run(&["diff", "--name-status", "--no-renames", &range]);
    let mut files = Vec::new();
    for line in listed.text().ok()?.lines() {
        let (letter, path) = line.split_once('\t')?;
        let status = match letter {
            "A" => "added",
            "D" => "removed",
            _ => "modified",
        };
        files.push(File {
            path: path.to_owned(),
            status: Some(status.to_owned()),
            patch: git.patch(base, head, path),
            ..File::default()
        });
    }
    Some(files)
}
