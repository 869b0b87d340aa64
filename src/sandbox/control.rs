//! How a test in another process looks at the sandbox and meddles with it. The reference server has
//! the same routes.

use serde_json::{Value, json};

use super::world::{Commit, Person, World, not_found, now};
use super::{Refusal, Reply, Server, quirks, rest};

pub fn answer(server: &mut Server, method: &str, route: &str, body: &Value) -> Reply {
    match (method, route) {
        ("GET", "state") => return Ok((200, json!(server.world))),
        ("GET", "log") => return Ok((200, json!(server.log))),
        ("DELETE", "log") => server.log.clear(),
        ("DELETE", "faults") => server.faults.clear(),
        ("POST", "faults") => server.faults.extend(
            serde_json::from_value::<Vec<_>>(body.clone())
                .map_err(|error| (400, error.to_string()))?,
        ),
        ("POST", "config") => {
            quirks::configure(server, body).map_err(|error| (400, error.to_string()))?
        }
        ("POST", "edit") => edit(&mut server.world, body)?,
        _ => return Err(not_found()),
    }
    Ok((200, json!({})))
}

/// A collaborator changes something behind the client's back.
pub fn edit(world: &mut World, edit: &Value) -> Result<(), Refusal> {
    let collaborator = Person {
        login: "collaborator".to_owned(),
        association: "COLLABORATOR".to_owned(),
        ..Person::default()
    };
    let set = &edit["set"];
    let actor = collaborator.login.clone();
    let comment = edit["add_comment"]["body"]
        .as_str()
        .map(|body| world.new_comment(collaborator, body));
    let ticket = world.ticket(edit["number"].as_u64().ok_or_else(not_found)?)?;
    if let Some(index) = edit["thread"].as_u64() {
        let thread = ticket
            .threads
            .get_mut(index as usize)
            .ok_or_else(not_found)?;
        thread.comments.extend(comment);
        if let Some(resolved) = set["resolved"].as_bool() {
            thread.resolved = resolved;
            thread.resolved_by = resolved.then_some(actor);
        }
        return Ok(());
    }
    ticket.comments.extend(comment);
    rest::patch(ticket, set, &actor);
    if let Ok(checks) = serde_json::from_value(set["checks"].clone()) {
        ticket.checks = checks;
    }
    if let Some(review) = edit["dismiss_review"]["review"].as_u64() {
        let review = ticket
            .reviews
            .get_mut(review as usize)
            .ok_or_else(not_found)?;
        "DISMISSED".clone_into(&mut review.state);
        ticket.touch();
    }
    if let Some(review) = edit["edit_review"]["review"].as_u64() {
        let review = ticket
            .reviews
            .get_mut(review as usize)
            .ok_or_else(not_found)?;
        let body = edit["edit_review"]["body"].as_str().unwrap_or_default();
        body.clone_into(&mut review.body);
    }
    if let Some(sha) = edit["push"]["sha"].as_str() {
        ticket.commits.push(Commit {
            sha: sha.to_owned(),
            message: edit["push"]["message"]
                .as_str()
                .unwrap_or("Update")
                .to_owned(),
            committed_at: now(),
            ..Commit::default()
        });
        ticket.head_sha = None;
        ticket.touch();
    }
    if let Some(sha) = set["head_sha"].as_str() {
        ticket.head_sha = Some(sha.to_owned());
        ticket.touch();
    }
    Ok(())
}
