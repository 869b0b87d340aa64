//! Answers to tidewatch's GraphQL operations, told apart by name. Each is built whole, under the
//! aliases that the documents use, and then cut down to what the request selects.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::quirks::{self, TokenQuirk};
use super::selection::Selection;
use super::shapes::{Shapes, checks, connection, git_object, paged, whole};
use super::world::{Ticket, World};
use super::{Call, Reply, Server};
use crate::text::regex;

/// An entry of `errors`.
struct Failure {
    kind: &'static str,
    message: String,
    path: &'static str,
}

impl Failure {
    fn invalid(message: String) -> Self {
        Self {
            kind: "",
            message,
            path: "query",
        }
    }

    fn not_found(message: String, path: &'static str) -> Self {
        Self {
            kind: "NOT_FOUND",
            message,
            path,
        }
    }
}

pub fn answer(server: &mut Server, call: &Call) -> Reply {
    let mut body = match selected_data(server, call) {
        Ok(data) => object("data", data),
        Err(failure) => json!({
            "data": null,
            "errors": [{ "type": failure.kind, "message": failure.message,
                "path": [failure.path] }],
        }),
    };
    quirks::censor(&server.quirks, &mut body);
    Ok((200, body))
}

fn selected_data(server: &mut Server, call: &Call) -> Result<Value, Failure> {
    let operation = call.operation.as_deref().unwrap_or_default();
    let variables = &call.body["variables"];
    let document = call.body["query"].as_str().unwrap_or_default();
    if let Some(field) = server.lacking.iter().find(|it| document.contains(*it)) {
        let message = format!("Field '{field}' doesn't exist on type 'Issue'");
        return Err(Failure::invalid(message));
    }
    if server.quirks.enterprise && regex!(r"! *=").is_match(document) {
        let message = "Non-null variable can't have a default value";
        return Err(Failure::invalid(message.to_owned()));
    }
    let selection = Selection::of(document).map_err(Failure::invalid)?;
    let data = if call.write {
        let id = variables["id"].as_str().unwrap_or_default();
        match operation {
            "Hide" | "Unhide" => {
                set_hidden(&mut server.world, id, variables["classifier"].as_str())?
            }
            "Resolve" | "Unresolve" => set_resolved(&mut server.world, id, operation == "Resolve")?,
            _ => super::pulls::mutate(&mut server.world, operation, variables)
                .map_err(|(_, why)| Failure::invalid(why))?,
        }
    } else {
        let world = server.visible_world(operation == "Tickets");
        let shapes = Shapes {
            world: &world,
            knows_duplicates: !server.quirks.enterprise
                || document.contains("enableDuplicate: true"),
            branch_tips: &server.branch_tips,
        };
        let query = Query {
            server,
            shapes,
            variables,
        };
        query.data(operation)?
    };
    Ok(selection.cut(data))
}

struct Query<'a> {
    server: &'a Server,
    shapes: Shapes<'a>,
    variables: &'a Value,
}

impl Query<'_> {
    fn data(&self, operation: &str) -> Result<Value, Failure> {
        let world = self.shapes.world;
        if let (Some(owner), Some(name)) = (self.text("owner"), self.text("name"))
            && !world.is_called(&format!("{owner}/{name}"))
        {
            let message =
                format!("Could not resolve to a Repository with the name '{owner}/{name}'.");
            return Err(Failure::not_found(message, "repository"));
        }
        if operation == "RateLimit" {
            return Ok(json!({ "rateLimit": null }));
        }
        if operation.starts_with("More") {
            return Ok(object("node", object("page", self.more(operation))));
        }
        let repository = self
            .repository(operation)
            .ok_or_else(|| Failure::invalid(format!("the sandbox has no operation {operation}")))?;
        let mut data = object("repository", repository);
        data["viewer"] = json!({ "login": world.viewer.login });
        Ok(data)
    }

    fn repository(&self, operation: &str) -> Option<Value> {
        let world = self.shapes.world;
        let shapes = &self.shapes;
        Some(match operation {
            "Repository" | "RepositoryName" => paged(shapes.repository()),
            "Repositories" => self.page(
                self.server.others.iter().chain([world]),
                |world| json!({ "nameWithOwner": world.repo, "isArchived": false }),
            ),
            "Issues" | "ChangedIssues" | "IssueNumbers" => {
                self.page(self.issues(), |it| shapes.issue(it))
            }
            "OpenPulls" | "OpenPullNumbers" | "Reviewers" => {
                let open = world.pulls.iter().filter(|pull| pull.is_open());
                self.page(newest_first(open), |it| shapes.pull(it))
            }
            "LatelyEndedPulls" | "PastPulls" => {
                let mut ended = Vec::from_iter(world.pulls.iter().filter(|pull| !pull.is_open()));
                ended.sort_by_key(|pull| Reverse(pull.updated_at()));
                self.page(ended, |it| shapes.pull(it))
            }
            "Annotations" | "RequiredChecks" => self.checks(),
            "CommitChecks" => aliased(self.batch().map(|sha| self.checks_of_commit(sha))),
            "CommitMessages" => aliased(self.batch().map(|sha| {
                let found = world
                    .pulls
                    .iter()
                    .flat_map(|it| &it.commits)
                    .find(|it| *sha == it.sha);
                json!(found.map(|it| json!({ "__typename": "Commit", "message": it.message })))
            })),
            "Assignables" => aliased(self.batch_texts().iter().map(|it| self.assignables(it))),
            "PullEndings" => {
                let pull = |number: &Value| numbered(&world.pulls, &number.to_string());
                aliased(
                    self.batch()
                        .map(|number| pull(number).map(|it| shapes.ended_pull(it)).into()),
                )
            }
            "Tickets" => aliased(self.batch().map(|number| self.ticket(number))),
            "Pulls" | "LongPulls" | "Pulses" => {
                let pull = |number| paged(self.node(&format!("PR_{number}")).into());
                aliased(self.batch().map(pull))
            }
            "EndedPulls" | "EndedHeads" => {
                aliased(self.batch_texts().iter().map(|it| self.ended_pulls(it)))
            }
            "Folders" | "Listings" => {
                aliased(self.batch_texts().iter().map(|it| self.folder(it).into()))
            }
            "TreeEntries" => aliased(
                self.batch_texts()
                    .iter()
                    .map(|it| self.tree_entries(it).into()),
            ),
            "ObjectIds" => self.object_ids(),
            "Blobs" => self.blobs(),
            "LabelUse" => self.uses(|it| it.has_label(self.text("label").unwrap_or_default())),
            "MilestoneUse" => self.uses(|it| it.milestone == self.variables["number"].as_u64()),
            _ => return None,
        })
    }

    fn text(&self, variable: &str) -> Option<&str> {
        self.variables[variable].as_str()
    }

    fn batch(&self) -> impl Iterator<Item = &Value> {
        (0..).map_while(|index| self.variables.get(format!("v{index}")))
    }

    fn batch_texts(&self) -> Vec<String> {
        let texts = self.batch().filter_map(Value::as_str);
        texts.map(str::to_owned).collect()
    }

    fn connection<T>(&self, all: Vec<T>, shape: impl Fn(T) -> Value) -> Value {
        let first = self.variables["first"].as_u64().unwrap_or(1) as usize;
        connection(all, first, self.text("after"), |each| paged(shape(each)))
    }

    fn page<T>(&self, all: impl IntoIterator<Item = T>, shape: impl Fn(T) -> Value) -> Value {
        object("page", self.connection(Vec::from_iter(all), shape))
    }

    fn issues(&self) -> Vec<&Ticket> {
        let since = self.text("since").and_then(|time| time.parse().ok());
        let since: jiff::Timestamp = since.unwrap_or_default();
        let states = self.variables["states"].as_array().into_iter().flatten();
        let is_by = |issue: &Ticket, creator: &str| {
            let hides_bots = self.server.quirks.token == TokenQuirk::Actions;
            let author = issue.author.as_ref();
            author.is_some_and(|it| it.login == creator && !(it.bot && hides_bots))
        };
        newest_first(self.shapes.world.issues.iter().filter(|issue| {
            let state = if issue.is_open() { "OPEN" } else { "CLOSED" };
            states.clone().any(|it| it == state)
                && issue.updated_at() >= since
                && self.text("creator").is_none_or(|it| is_by(issue, it))
        }))
    }

    fn checks(&self) -> Value {
        let pull = numbered(
            &self.shapes.world.pulls,
            &self.variables["number"].to_string(),
        );
        json!({ "pullRequest": { "statusCheckRollup": pull.map(checks) } })
    }

    /// Only the head of a pull request has any.
    fn checks_of_commit(&self, sha: &Value) -> Value {
        let pull = self
            .shapes
            .world
            .pulls
            .iter()
            .find(|pull| sha == pull.head_sha());
        json!({ "__typename": "Commit", "statusCheckRollup": pull.map(checks) })
    }

    fn assignables(&self, login: &str) -> Value {
        let is_one = super::pulls::can_be_requested(self.shapes.world, login);
        whole(is_one.then(|| json!({ "login": login })))
    }

    fn ticket(&self, number: &Value) -> Value {
        let issue = self.node(&format!("I_{number}"));
        paged(issue.or_else(|| self.node(&format!("PR_{number}"))).into())
    }

    fn ended_pulls(&self, head: &str) -> Value {
        let pulls = self.shapes.world.pulls.iter();
        let ended = pulls.filter(|pull| !pull.is_open() && pull.head.as_deref() == Some(head));
        whole(ended.map(|pull| self.shapes.ended_pull(pull)))
    }

    fn folder(&self, expression: &str) -> Option<Value> {
        let (commit, path) = expression.split_once(':')?;
        let files = self.server.git.as_ref()?.folders(commit, &[path]).ok()?;
        if files.is_empty() {
            return None;
        }
        let entries = files.iter().map(
            |(path, text)| json!({ "name": path.rsplit('/').next(), "object": { "text": text } }),
        );
        Some(object("entries", entries.collect()))
    }

    fn tree_entries(&self, expression: &str) -> Option<Value> {
        let listed = self
            .server
            .git
            .as_ref()?
            .run(&["ls-tree", "-z", expression])
            .text()
            .ok()?;
        let entry = |line: &str| {
            let (facts, name) = line.split_once('\t')?;
            let mode = u32::from_str_radix(facts.split(' ').next()?, 8).ok()?;
            Some(json!({ "name": name, "mode": mode, "oid": facts.rsplit(' ').next() }))
        };
        Some(object(
            "entries",
            listed.split_terminator('\0').filter_map(entry).collect(),
        ))
    }

    fn object_ids(&self) -> Value {
        let expressions = self.batch_texts();
        let git = self.server.git.as_ref();
        let ids = git
            .and_then(|git| git.object_ids(&expressions).ok())
            .unwrap_or_else(|| vec![None; expressions.len()]);
        aliased(ids.into_iter().map(git_object))
    }

    fn blobs(&self) -> Value {
        let git = self.server.git.as_ref();
        let texts = git.and_then(|git| git.texts(&self.batch_texts()).ok());
        let blob = |text| json!({ "text": text, "isTruncated": false });
        aliased(texts.into_iter().flatten().map(blob))
    }

    fn uses(&self, is_user: impl Fn(&Ticket) -> bool) -> Value {
        let count = self.shapes.world.tickets().filter(|it| is_user(it)).count();
        json!({ "use": { "issues": { "totalCount": count }, "pullRequests": { "totalCount": 0 } } })
    }

    /// A later page of the connection that the operation's name ends in.
    fn more(&self, operation: &str) -> Value {
        let Some(Value::Object(owner)) = self.text("id").and_then(|id| self.node(id)) else {
            return Value::Null;
        };
        let kind = owner["__typename"].as_str().unwrap_or_default().to_owned();
        for (field, value) in owner {
            if operation.eq_ignore_ascii_case(&format!("More{kind}{field}"))
                && let Value::Array(all) = value
            {
                return self.connection(all, |node| node);
            }
        }
        Value::Null
    }

    fn node(&self, id: &str) -> Option<Value> {
        let world = self.shapes.world;
        match id.split('_').collect::<Vec<_>>()[..] {
            ["R", _] => Some(self.shapes.repository()),
            ["I", number] => Some(self.shapes.issue(numbered(&world.issues, number)?)),
            ["PR", number] => Some(self.shapes.pull(numbered(&world.pulls, number)?)),
            ["PRRT", number, index] => {
                let pull = numbered(&world.pulls, number)?;
                let index = index.parse().ok()?;
                let thread = pull.threads.get(index)?;
                Some(self.shapes.thread(pull.number, index, thread))
            }
            _ => None,
        }
    }
}

fn newest_first<'t>(tickets: impl Iterator<Item = &'t Ticket>) -> Vec<&'t Ticket> {
    let mut all = Vec::from_iter(tickets);
    all.sort_by_key(|ticket| Reverse(ticket.number));
    all
}

fn numbered<'t>(tickets: &'t [Ticket], number: &str) -> Option<&'t Ticket> {
    let number: u64 = number.parse().ok()?;
    tickets.iter().find(|ticket| ticket.number == number)
}

/// Unlike `json!`, this does not copy the value.
fn object(key: &str, value: Value) -> Value {
    Value::from_iter([(key, value)])
}

fn aliased(answers: impl Iterator<Item = Value>) -> Value {
    answers
        .enumerate()
        .map(|(index, answer)| (format!("a{index}"), answer))
        .collect()
}

fn set_resolved(world: &mut World, id: &str, resolved: bool) -> Result<Value, Failure> {
    let login = world.viewer.login.clone();
    let place: Vec<u64> = id.split('_').filter_map(|part| part.parse().ok()).collect();
    let thread = match place[..] {
        [number, index] => world
            .ticket(number)
            .ok()
            .and_then(|pull| pull.threads.get_mut(index as usize)),
        _ => None,
    };
    let Some(thread) = thread else {
        let message = format!("Could not resolve to a node with the global id of '{id}'");
        return Err(Failure::not_found(message, "thread"));
    };
    thread.resolved = resolved;
    thread.resolved_by = resolved.then_some(login);
    let mutation = if resolved {
        "resolveReviewThread"
    } else {
        "unresolveReviewThread"
    };
    Ok(object(mutation, json!({ "thread": { "id": id } })))
}

fn set_hidden(world: &mut World, id: &str, reason: Option<&str>) -> Result<Value, Failure> {
    let mut comments = world.tickets_mut().flat_map(|ticket| &mut ticket.comments);
    let Some(comment) = comments.find(|it| format!("IC_{}", it.id) == id) else {
        let message = format!("Could not resolve to a node with the global id of '{id}'");
        return Err(Failure::not_found(message, "comment"));
    };
    comment.minimized = reason.map(str::to_lowercase);
    Ok(match reason {
        Some(_) => json!({ "minimizeComment": { "minimizedComment": { "isMinimized": true } } }),
        None => json!({ "unminimizeComment": { "unminimizedComment": { "isMinimized": false } } }),
    })
}
