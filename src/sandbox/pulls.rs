//! Moving a pull request along: review requests, its stage, its checks, its branch and its merge.

use serde_json::{Value, json};

use super::Refusal;
use super::world::{AutoMerge, Check, Commit, Ticket, WaitingRun, World, not_found, now};
use crate::domain::ticket::same_login;

fn has_failed(check: &Check) -> bool {
    check
        .conclusion
        .as_deref()
        .is_some_and(|it| !["success", "neutral", "skipped"].contains(&it))
}

/// In the words of REST's `mergeable_state`.
pub fn merge_state(pull: &Ticket) -> &str {
    let latest = |check: &&Check| {
        pull.checks
            .iter()
            .all(|it| it.name != check.name || it.started_at <= check.started_at)
    };
    let mut open = pull
        .checks
        .iter()
        .filter(latest)
        .filter(|it| it.conclusion.is_none() || has_failed(it))
        .peekable();
    match pull.mergeable_state.as_deref() {
        Some(state) => state,
        None if pull.behind > 0 => "behind",
        None if open.peek().is_none() && pull.held_runs.is_empty() => "clean",
        None if open.any(|check| check.required) => "blocked",
        None => "unstable",
    }
}

pub fn can_be_requested(world: &World, login: &str) -> bool {
    world
        .collaborators
        .as_ref()
        .is_none_or(|all| all.iter().any(|it| same_login(&it.login, login)))
}

pub fn request(world: &mut World, number: u64, body: &Value, present: bool) -> Result<(), Refusal> {
    let me = world.viewer.login.clone();
    let user = body["reviewers"][0].as_str();
    if present && user.is_some_and(|login| !can_be_requested(world, login)) {
        return Err((
            422,
            "Reviews may only be requested from collaborators.".to_owned(),
        ));
    }
    let pull = world.ticket(number)?;
    let (list, name) = match user {
        Some(login) => (&mut pull.requested_reviewers, login),
        None => (
            &mut pull.requested_teams,
            body["team_reviewers"][0].as_str().ok_or_else(not_found)?,
        ),
    };
    list.retain(|other| !same_login(other, name));
    list.extend(present.then(|| name.to_owned()));
    pull.log(
        if present {
            "review_requested"
        } else {
            "review_request_removed"
        },
        None,
        &me,
    );
    pull.events.last_mut().expect("it was just logged").reviewer = user.map(str::to_owned);
    Ok(())
}

fn at_head(pull: &Ticket, sha: &Value, status: u16) -> Result<(), Refusal> {
    if sha == pull.head_sha() {
        Ok(())
    } else {
        Err((status, "Head branch was modified.".to_owned()))
    }
}

/// As for an administrator, whom the repository's rules do not stop.
pub fn merge(pull: &mut Ticket, body: &Value, actor: &str) -> Result<(), Refusal> {
    at_head(pull, &body["sha"], 409)?;
    if !pull.is_open() || pull.draft || merge_state(pull) == "dirty" {
        return Err((405, "Pull Request is not mergeable".to_owned()));
    }
    pull.set_state("closed", None, actor);
    pull.merged_at = Some(now());
    Ok(())
}

pub fn update_branch(pull: &mut Ticket, body: &Value) -> Result<(), Refusal> {
    at_head(pull, &body["expected_head_sha"], 422)?;
    if std::mem::take(&mut pull.behind) == 0 {
        return Err((
            422,
            "There are no new commits on the base branch.".to_owned(),
        ));
    }
    pull.commits.push(Commit {
        sha: crate::text::digest([pull.head_sha()])[..40].to_owned(),
        message: "Merge the base".to_owned(),
        committed_at: now(),
        verified: true,
        merges: Some(pull.base_sha.clone().unwrap_or_default()),
    });
    pull.head_sha = None;
    pull.touch();
    Ok(())
}

pub fn rerun(pull: &mut Ticket) -> Result<(), Refusal> {
    if !pull.checks.iter().any(has_failed) {
        return Err((403, "This workflow run cannot be retried".to_owned()));
    }
    for check in pull.checks.iter_mut().filter(|it| has_failed(it)) {
        check.conclusion = None;
        check.started_at = None;
        check.reruns += 1;
    }
    Ok(())
}

fn id_of(pull: &Ticket, run: &WaitingRun) -> u64 {
    pull.number << 32 | u64::from(crc32fast::hash(run.workflow.as_bytes()))
}

pub fn held_runs(world: &World) -> Value {
    let of_pull = |pull: &Ticket| {
        let shape = |run: &WaitingRun| {
            json!({ "id": id_of(pull, run), "name": run.workflow,
            "head_sha": pull.head_sha() })
        };
        Vec::from_iter(pull.held_runs.iter().map(shape))
    };
    let runs = Vec::from_iter(world.pulls.iter().flat_map(of_pull));
    json!({ "total_count": runs.len(), "workflow_runs": runs })
}

pub fn approve_run(world: &mut World, id: u64) -> Result<(), Refusal> {
    let pull = world.ticket(id >> 32)?;
    let position = pull.held_runs.iter().position(|it| id_of(pull, it) == id);
    let run = pull
        .held_runs
        .remove(position.ok_or((403, "This run is not waiting for approval".to_owned()))?);
    let queued = |name| Check {
        name,
        workflow: Some(run.workflow.clone()),
        ..Check::default()
    };
    pull.checks.extend(run.jobs.iter().cloned().map(queued));
    Ok(())
}

fn change_queue(world: &mut World, number: u64, head: Option<&Value>) -> Result<Value, Refusal> {
    if world.queue.contains(&number) == head.is_some() {
        return Err((
            422,
            "The pull request's place in the queue is already so".to_owned(),
        ));
    }
    let Some(head) = head else {
        world.queue.retain(|it| *it != number);
        return Ok(json!({ "dequeuePullRequest": {} }));
    };
    at_head(world.ticket(number)?, head, 422)?;
    world.queue.push(number);
    Ok(json!({ "enqueuePullRequest": {} }))
}

pub fn mutate(world: &mut World, operation: &str, variables: &Value) -> Result<Value, Refusal> {
    let me = world.viewer.login.clone();
    let number = variables["id"]
        .as_str()
        .and_then(|id| id.strip_prefix("PR_")?.parse().ok());
    let number = number.ok_or_else(not_found)?;
    if matches!(operation, "Enqueue" | "Dequeue") {
        return change_queue(world, number, variables.get("head"));
    }
    let pull = world.ticket(number)?;
    let field = match operation {
        "MakeDraft" => {
            pull.draft = true;
            pull.log("convert_to_draft", None, &me);
            "convertPullRequestToDraft"
        }
        "MarkReady" => {
            pull.draft = false;
            pull.log("ready_for_review", None, &me);
            "markPullRequestReadyForReview"
        }
        "EnableAutoMerge" => {
            at_head(pull, &variables["head"], 422)?;
            let method = variables["method"]
                .as_str()
                .unwrap_or_default()
                .to_lowercase();
            pull.auto_merge = Some(AutoMerge { method });
            "enablePullRequestAutoMerge"
        }
        "DisableAutoMerge" => {
            pull.auto_merge = None;
            "disablePullRequestAutoMerge"
        }
        _ => return Err(not_found()),
    };
    pull.touch();
    Ok(json!({ field: { "pullRequest": { "id": variables["id"] } } }))
}
