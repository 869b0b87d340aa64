//! A harsher GitHub. Each behaviour is off until it is configured, under the reference server's
//! name for it.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::faults::{self, Answer};
use super::world::{Viewer, World};
use super::{Call, Server};
use crate::github::shape;
use crate::text::regex;

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);

#[derive(Default, Serialize, Deserialize)]
pub struct Quirks {
    /// In nodes.
    resource_limit: u64,
    timeout_nodes: u64,
    /// In milliseconds a minute.
    response_budget: u64,
    /// The milliseconds that each query counts for. Only a test's clock is moved on by them.
    latency: u64,
    /// In seconds.
    read_lag: f64,
    pub enterprise: bool,
    pub token: TokenQuirk,
    /// Fields that the token is refused wherever they are. The reference server has neither this
    /// nor the next.
    refused_fields: Vec<String>,
    /// Issues and pull requests of which only the number can be had.
    broken_numbers: Vec<u64>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TokenQuirk {
    #[default]
    Classic,
    FineGrained,
    Actions,
}

/// What the quirks keep count of.
#[derive(Default)]
pub struct Meters {
    /// GraphQL points left and when they are renewed, once they are limited.
    points: Option<(u64, Instant)>,
    queries_at: Vec<Instant>,
    /// Comments by id, and issues by number.
    created_at: Vec<(u64, Instant)>,
}

pub fn configure(server: &mut Server, changes: &Value) -> serde_json::Result<()> {
    let mut quirks = json!(server.quirks);
    for (name, value) in changes.as_object().into_iter().flatten() {
        quirks[name] = value.clone();
    }
    server.quirks = serde_json::from_value(quirks)?;
    if changes["token"] == "actions" {
        server.world.viewer = Viewer {
            login: "github-actions[bot]".to_owned(),
            permission: String::new(),
        };
        server.meters.points = Some((1000, server.clock.instant() + HOUR));
    }
    if let Some(permission) = changes["permission"].as_str() {
        permission.clone_into(&mut server.world.viewer.permission);
    }
    if let Some(left) = changes["remaining"]["graphql"].as_u64() {
        server.meters.points = Some((left, server.clock.instant() + HOUR));
    }
    Ok(())
}

impl Server {
    /// With the time until they are renewed. `None` while they are unlimited.
    pub fn points_left(&mut self) -> Option<(u64, Duration)> {
        let now = self.clock.instant();
        let (left, renewed_at) = self.meters.points.as_mut()?;
        if *renewed_at <= now {
            let is_actions = self.quirks.token == TokenQuirk::Actions;
            *left = if is_actions { 1000 } else { 5000 };
            *renewed_at = now + HOUR;
        }
        Some((*left, *renewed_at - now))
    }

    pub(super) fn note_creation(&mut self, id: u64) {
        self.meters.created_at.push((id, self.clock.instant()));
    }

    /// The world as this token's queries see it. A new issue is there at once only `by_number`.
    pub(super) fn visible_world(&self, by_number: bool) -> Cow<'_, World> {
        let lag = Duration::from_secs_f64(self.quirks.read_lag);
        let now = self.clock.instant();
        let too_new = self.meters.created_at.iter();
        let too_new = Vec::from_iter(too_new.filter(|it| it.1 + lag > now).map(|it| it.0));
        let mut world = Cow::Borrowed(&self.world);
        if !too_new.is_empty() {
            let world = world.to_mut();
            world
                .issues
                .retain(|it| by_number || !too_new.contains(&it.number));
            for ticket in world.tickets_mut() {
                ticket.comments.retain(|it| !too_new.contains(&it.id));
                for thread in &mut ticket.threads {
                    thread.comments.retain(|it| !too_new.contains(&it.id));
                }
            }
        }
        if world.has_issues == Some(false) {
            world.to_mut().issues.clear();
        }
        if self.quirks.token == TokenQuirk::Actions {
            for person in world.to_mut().authors_mut().filter(|it| it.private) {
                "CONTRIBUTOR".clone_into(&mut person.association);
            }
        }
        world
    }
}

/// Charges a query, and gives the answer to one that is past a limit.
pub fn past_a_limit(server: &mut Server, call: &Call) -> Option<Answer> {
    let query = call.body["query"].as_str().filter(|_| !call.write)?;
    let now = server.clock.instant();
    let quirks = &server.quirks;
    let (resource_limit, timeout_nodes) = (quirks.resource_limit, quirks.timeout_nodes);
    let queries_at = &mut server.meters.queries_at;
    queries_at.retain(|at| *at + MINUTE > now);
    if is_past(
        queries_at.len() as u64 * quirks.latency,
        quirks.response_budget,
    ) {
        return Some(faults::secondary_limit(60));
    }
    queries_at.push(now);
    server.clock.skip(Duration::from_millis(quirks.latency));
    let points = server.points_left();
    if resource_limit == 0 && timeout_nodes == 0 && points.is_none() {
        return None;
    }

    let shape = shape::measure(query, &call.body["variables"]);
    if let Some(((left, wait), meter)) = points.zip(server.meters.points.as_mut()) {
        if left < shape.points {
            return Some(faults::primary_limit(call, wait.as_secs()));
        }
        meter.0 -= shape.points;
    }
    if is_past(shape.nodes, timeout_nodes) {
        return Some(Answer::Reply(Err((502, "Server Error".to_owned()))));
    }
    is_past(shape.nodes, resource_limit).then(|| {
        let (status, mut body) = server.carry_out(call).unwrap_or_default();
        let is_entry = |key: &Value, _: &Value| {
            key.is_u64()
                || key
                    .as_str()
                    .is_some_and(|it| regex!(r"^a\d+$").is_match(it))
        };
        withhold(
            &mut body,
            &is_entry,
            "RESOURCE_LIMITS_EXCEEDED",
            "Resource limits for this query exceeded.",
        );
        Answer::Reply(Ok((status, body)))
    })
}

fn is_past(amount: u64, limit: u64) -> bool {
    limit != 0 && amount > limit
}

/// Takes out of an answer what the token may not see, and what is broken.
pub fn censor(quirks: &Quirks, body: &mut Value) {
    if quirks.token != TokenQuirk::Classic || !quirks.refused_fields.is_empty() {
        let is_refused = |key: &Value, value: &Value| {
            let is_team = key == "requestedReviewer"
                && (*value == json!({}) || value.get("combinedSlug").is_some());
            (is_team && quirks.token != TokenQuirk::Classic)
                || quirks.refused_fields.iter().any(|field| key == field)
        };
        withhold(
            body,
            &is_refused,
            "FORBIDDEN",
            "Resource not accessible by integration",
        );
    }
    if !quirks.broken_numbers.is_empty() {
        let is_broken = |_: &Value, node: &Value| {
            node.get("updatedAt").is_some()
                && quirks.broken_numbers.iter().any(|it| node["number"] == *it)
        };
        withhold(body, &is_broken, "INTERNAL", "Something went wrong");
    }
}

/// Is given a field's name or an entry's position, and its value.
type Picker<'a> = &'a dyn Fn(&Value, &Value) -> bool;

/// Puts a null in each place that is picked, and an error beside the data.
fn withhold(body: &mut Value, pick: Picker, kind: &str, message: &str) {
    let mut paths = Vec::new();
    nullify(&mut body["data"], &[], pick, &mut paths);
    if !paths.is_empty() {
        let mut errors = body["errors"].as_array().cloned().unwrap_or_default();
        let error = |path| json!({ "type": kind, "message": message, "path": path });
        errors.extend(paths.into_iter().map(error));
        body["errors"] = errors.into();
    }
}

fn nullify(value: &mut Value, path: &[Value], pick: Picker, paths: &mut Vec<Vec<Value>>) {
    let children: Vec<(Value, &mut Value)> = match value {
        Value::Array(all) => (0..).map(Value::from).zip(all).collect(),
        Value::Object(all) => all
            .iter_mut()
            .map(|(key, it)| (key.as_str().into(), it))
            .collect(),
        _ => return,
    };
    for (key, child) in children {
        let is_picked = pick(&key, child);
        let path = [path, &[key]].concat();
        if is_picked {
            *child = Value::Null;
            paths.push(path);
        } else {
            nullify(child, &path, pick, paths);
        }
    }
}
