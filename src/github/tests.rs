//! Tests that the GraphQL documents are valid, and that they agree with the answer types.

use std::collections::BTreeSet;

use graphql_tools::parser::{parse_query, parse_schema};
use graphql_tools::validation::rules::default_rules_validation_plan;
use graphql_tools::validation::validate::validate;
use serde_json::{Value, json};

use super::answers::parse;
use super::answers::repository::RepositoryData;
use super::answers::ticket::{IssueNode, PullNode};
use super::documents::{assemble, operation_names, optional_fields};
use super::paging::Received;
use super::{Budgets, Client, Endpoint};
use crate::clock::Clock;
use crate::domain::settings::GithubSettings;
use crate::domain::ticket::{CheckOutcome, CloseReason, GapPart, RepoName, State, Ticket};
use crate::sandbox::{Sandbox, demo};

const SCHEMA: &str = include_str!("../../assets/graphql/schema.graphql");
/// This is more than the sandbox puts on the first page of a nested connection.
const MANY: usize = 21;

/// What is wrong with each document, by the rules of the GraphQL specification.
fn problems(documents: &[String]) -> Vec<Vec<String>> {
    let schema = parse_schema::<String>(SCHEMA).unwrap().into_static();
    let rules = default_rules_validation_plan();
    let of_one = |document: &String| match parse_query::<String>(document) {
        Ok(parsed) => validate(&schema, &parsed.into_static(), &rules)
            .into_iter()
            .map(|error| error.message)
            .collect(),
        Err(error) => vec![error.to_string()],
    };
    documents.iter().map(of_one).collect()
}

#[test]
fn every_document_is_valid_with_and_without_its_optional_fields() {
    for without in [Vec::new(), optional_fields()] {
        let documents = Vec::from_iter(operation_names().map(|name| assemble(name, 2, &without)));
        for (name, problems) in operation_names().zip(problems(&documents)) {
            assert!(
                problems.is_empty(),
                "{name} does not fit assets/graphql/schema.graphql: {problems:#?}"
            );
        }
    }
}

#[test]
fn a_mistake_in_a_document_is_found() {
    let mistakes = [
        ("isDraft", "isDaft"),
        ("labels(first: 50)", "labels(top: 50)"),
        ("THUMBS_UP", "THUMBS"),
        ("$v0: Int!", "$v0: String!"),
        ("(number: $v0)", "(number: $v1)"),
        ("milestone { title }", "milestone"),
        ("Who on Actor", "Who on Label"),
        ("{ ...Files }", "{ ...Files"),
    ];
    let valid = assemble("Pulls", 1, &[]);
    let documents = mistakes.map(|(right, wrong)| valid.replace(right, wrong));
    for (mistake, problems) in mistakes.iter().zip(problems(&documents)) {
        assert!(!problems.is_empty(), "{mistake:?} passed");
    }
}

/// Issue 1 and pull request 2 have something in every field, and more than a page in every
/// connection.
fn full_world() -> Value {
    let many = |each: Value| Value::from(vec![each; MANY]);
    let author = json!({ "login": "mira", "association": "MEMBER" });
    let comment = json!({ "author": author, "body": "Hello" });
    let thread = json!({
        "path": "a.rs", "line": 9, "original_line": 8, "start_line": 7, "side": "LEFT",
        "original_commit": "c1", "comments": [comment],
    });
    let issue = json!({
        "number": 1, "author": author, "type": "Bug", "milestone": 1, "pinned": true,
        "state": "closed", "state_reason": "not_planned",
        "labels": many("bug".into()),
        "assignees": many("mira".into()),
        "comments": many(comment.clone()),
        "events": many(json!({ "event": "labeled", "label": "bug", "actor": "mira" })),
    });
    let mut pull = issue.clone();
    pull["number"] = 2.into();
    pull["state"] = "open".into();
    pull["files"] = json!([{ "path": "a.rs" }]);
    pull["checks"] = json!([{ "name": "ci", "conclusion": "failure", "workflow": "CI" }]);
    pull["requested_reviewers"] = many("me".into());
    pull["commits"] = many(json!({ "sha": "c1" }));
    pull["reviews"] = many(json!({ "author": author, "state": "APPROVED" }));
    pull["threads"] = many(thread);
    pull["threads"][0]["comments"] = many(comment);
    json!({
        "repo": "acme/widget", "default_branch": "main",
        "viewer": { "login": "me", "permission": "ADMIN" },
        "labels": many(json!({ "name": "bug" })),
        "milestones": many(json!({ "number": 1, "title": "1.0" })),
        "issues": [issue, { "number": 3, "parent": 1 }],
        "pulls": [pull],
    })
}

fn connect() -> (Sandbox, Client) {
    let sandbox = Sandbox::start(serde_json::from_value(full_world()).unwrap(), None).unwrap();
    let environment = demo::environment("/nowhere".as_ref(), &sandbox.url);
    let endpoint = Endpoint::new(demo::HOST, &environment).unwrap();
    let token = endpoint.token(&environment).unwrap();
    let repo = RepoName {
        host: demo::HOST.to_owned(),
        owner: "acme".to_owned(),
        name: "widget".to_owned(),
    };
    let budget = Budgets::default().of(demo::HOST, &Clock::fake());
    let client = Client::new(endpoint, token, repo, &GithubSettings::default(), budget).unwrap();
    (sandbox, client)
}

async fn issue_and_pull(client: &Client) -> [Ticket; 2] {
    let tickets = client.tickets(&[1, 2], "me").await.unwrap();
    tickets.found.try_into().unwrap()
}

/// The answer to a document that is sent as it stands.
async fn data(client: &Client, operation: &str, query: &str) -> Value {
    let variables = json!({ "owner": "acme", "name": "widget", "v0": 1, "v1": 2 });
    let request = json!({ "operationName": operation, "query": query, "variables": variables });
    let mut reply = client.post_graphql(operation, request).await.unwrap();
    reply.body["data"].take()
}

#[tokio::test]
async fn a_document_that_drops_a_field_gets_an_answer_that_cannot_be_read() {
    let (_sandbox, client) = connect();
    let read = async |query: &str| {
        parse::<IssueNode>(&data(&client, "Tickets", query).await["repository"]["a0"])
    };
    let whole = assemble("Tickets", 2, &[]);
    assert!(read(&whole).await.is_ok());
    // The first field is never null, the second is null here, and only paging needs the third.
    for field in [" locked", " lastEditedAt", "pageInfo { ...Page }"] {
        assert!(read(&whole.replace(field, "")).await.is_err(), "{field}");
    }
}

/// Every field in `value`, as its parent's JSON pointer and its name. Of a list, the first entry
/// stands for all.
fn fields_in(value: &Value, pointer: &str, found: &mut Vec<(String, String)>) {
    if let Some(first) = value.get(0) {
        fields_in(first, &format!("{pointer}/0"), found);
    }
    for (name, child) in value.as_object().into_iter().flatten() {
        found.push((pointer.to_owned(), name.clone()));
        fields_in(child, &format!("{pointer}/{name}"), found);
    }
}

/// The fields without which the answer can still be read.
fn dispensable<T: serde::de::DeserializeOwned>(answer: &Value) -> BTreeSet<String> {
    let mut fields = Vec::new();
    fields_in(answer, "", &mut fields);
    let mut dispensable = BTreeSet::new();
    for (pointer, name) in fields {
        let mut less = answer.clone();
        let parent = less.pointer_mut(&pointer).unwrap();
        parent.as_object_mut().unwrap().remove(&name);
        if parse::<T>(&less).is_ok() {
            dispensable.insert(name);
        }
    }
    dispensable
}

#[tokio::test]
async fn no_field_may_be_missing_but_the_optional_ones_and_those_for_paging() {
    let (_sandbox, client) = connect();
    let tickets = data(&client, "Tickets", &assemble("Tickets", 2, &[])).await;
    let repository = data(&client, "Repository", &assemble("Repository", 0, &[])).await;
    let mut found = dispensable::<RepositoryData>(&repository);
    let pulls = data(&client, "Pulls", &assemble("Pulls", 2, &[])).await;
    found.extend(dispensable::<IssueNode>(&tickets["repository"]["a0"]));
    found.extend(dispensable::<PullNode>(&pulls["repository"]["a1"]));
    let mut expected = BTreeSet::from_iter(optional_fields());
    // Without this field, its substitute `databaseId` must be there.
    expected.remove("fullDatabaseId");
    // The answer has these under an alias, or not in this world.
    for field in [
        "assignedActors",
        "combinedSlug",
        "rules",
        "allowedMergeMethods",
    ] {
        expected.remove(field);
    }
    // The counts of checks are only compared with the last ones.
    expected
        .extend(["checkCounts", "counts", "checkRunCount", "state", "count"].map(str::to_owned));
    // A reviewer without a login is a team.
    expected.insert("login".to_owned());
    expected.extend(["__typename", "id", "totalCount"].map(str::to_owned));
    assert_eq!(found, expected);
}

/// An answer can be read without these fields, so only their values show that they are selected.
#[tokio::test]
async fn optional_fields_and_later_pages_arrive() {
    let (_sandbox, client) = connect();
    let repository = client.repository().await.unwrap();
    let [issue, pull] = issue_and_pull(&client).await;
    let details = pull.pull.as_deref().unwrap();
    let thread = &details.threads[0];

    assert_eq!(repository.pinned, [1]);
    assert_eq!(issue.state, State::Closed(Some(CloseReason::NotPlanned)));
    assert_eq!(issue.issue_type.as_deref(), Some("Bug"));
    assert_eq!(issue.sub_issues, 1);
    assert_eq!(details.checks.as_ref().map(Vec::len), Some(1));
    assert_eq!(thread.original_line, Some(8));
    assert_eq!(thread.original_start_line, Some(7));
    assert!(thread.on_deleted_side);

    let mut lengths = vec![
        repository.labels.len(),
        repository.milestones.len(),
        details.commits.len(),
        details.reviews.len(),
        details.threads.len(),
        thread.comments.len(),
        client.open_pulls(None).await.unwrap().pulses[0]
            .threads
            .len(),
    ];
    for ticket in [&issue, &pull] {
        assert_eq!(ticket.gaps, []);
        lengths.extend([ticket.labels.len(), ticket.assignees.len()]);
        lengths.extend([ticket.comments.len(), ticket.events.len()]);
    }
    assert!(lengths.iter().all(|&it| it == MANY), "{lengths:?}");
}

#[tokio::test]
async fn what_an_older_server_lacks_is_unknown_and_the_rest_is_whole() {
    let (sandbox, client) = connect();
    sandbox.server().lacking = optional_fields();
    assert!(client.repository().await.unwrap().pinned.is_empty());
    let [issue, pull] = issue_and_pull(&client).await;
    assert!(issue.gaps.is_empty() && pull.gaps.is_empty());
    assert_eq!(issue.database_id, 1);
    assert_eq!(issue.issue_type, None);
    assert_eq!(pull.threads()[0].original_line, None);
    assert_eq!(pull.pull.unwrap().checks, None);
}

#[tokio::test]
async fn what_github_sends_as_null_is_read_for_what_it_means() {
    let (_sandbox, client) = connect();
    let pulls = data(&client, "Pulls", &assemble("Pulls", 2, &[])).await;
    let with = |changes: Value| {
        let mut node = pulls["repository"]["a1"].clone();
        for (field, value) in changes.as_object().unwrap() {
            node[field] = value.clone();
        }
        let received = Received {
            node: parse::<PullNode>(&node).unwrap(),
            gaps: Vec::new(),
            at: Default::default(),
        };
        received.into_ticket("me")
    };
    assert_eq!(with(json!({ "author": null })).author.login, None);
    let unchecked = with(json!({ "statusCheckRollup": null }));
    assert_eq!(unchecked.pull.unwrap().checks, Some(Vec::new()));
}

fn configure(sandbox: &Sandbox, quirks: Value) {
    crate::sandbox::quirks::configure(&mut sandbox.server(), &quirks).unwrap();
}

#[tokio::test]
async fn a_refused_field_costs_only_itself_where_the_rest_can_be_judged() {
    for (field, part) in [
        ("statusCheckRollup", GapPart::Checks),
        ("requestedReviewer", GapPart::ReviewRequests),
        ("files", GapPart::Files),
        ("comments", GapPart::Essential),
    ] {
        let (sandbox, client) = connect();
        configure(&sandbox, json!({ "refused_fields": [field] }));
        let [_, pull] = issue_and_pull(&client).await;
        assert!(
            pull.gaps
                .iter()
                .all(|gap| gap.part == part && gap.is_refusal())
        );
        assert!(pull.gaps[0].to_string().contains(field), "{:?}", pull.gaps);
        assert_eq!(pull.labels.len(), MANY);
        assert_eq!(pull.pull.unwrap().checks.is_none(), part == GapPart::Checks);
    }
}

#[tokio::test]
async fn only_the_latest_run_of_each_check_counts() {
    let run = |workflow: &str, conclusion: Option<&str>, minute: Option<u32>| {
        let started_at = minute.map(|it| format!("2026-01-01T00:0{it}:00Z"));
        json!({ "name": "test", "workflow": workflow, "conclusion": conclusion,
            "started_at": started_at })
    };
    let failed = run("CI", Some("failure"), Some(1));
    let passed = run("CI", Some("success"), Some(2));
    let cancelled = run("CI", Some("cancelled"), Some(2));
    use CheckOutcome::{Cancelled, Failed, Passed, Pending};
    for (runs, refused, expected) in [
        (json!([passed, failed]), None, Some(vec![Passed])),
        (json!([failed, passed]), None, Some(vec![Passed])),
        (json!([passed, cancelled]), None, Some(vec![Passed])),
        (json!([failed, cancelled]), None, Some(vec![Cancelled])),
        (
            json!([run("CI", None, None), failed]),
            None,
            Some(vec![Pending]),
        ),
        (
            json!([failed, run("Nightly", Some("success"), Some(2))]),
            None,
            Some(vec![Failed, Passed]),
        ),
        (json!([failed]), Some("workflowRun"), Some(vec![Failed])),
        (json!([failed, passed]), Some("workflowRun"), None),
    ] {
        let (sandbox, client) = connect();
        sandbox.server().world.pulls[0].checks = serde_json::from_value(runs.clone()).unwrap();
        configure(
            &sandbox,
            json!({ "refused_fields": Vec::from_iter(refused) }),
        );
        let number = sandbox.server().world.pulls[0].number;
        let mut read = client.tickets(&[number], "me").await.unwrap();
        let checks = read.found.remove(0).pull.unwrap().checks;
        let outcomes = checks.map(|all| Vec::from_iter(all.iter().map(|it| it.outcome)));
        assert_eq!(outcomes, expected, "{runs}");
    }
}

/// A connection that can shrink but is not paged would silently lose its last entries.
#[test]
fn every_connection_that_can_shrink_is_paged() {
    let connection =
        regex::Regex::new(r"\(first: \d\d+[^)]*\) \{\s*(?:\.\.\.(\w+)|(\w+))").unwrap();
    for name in operation_names() {
        let document = assemble(name, 1, &[]);
        for found in connection.captures_iter(&document) {
            let selection = match found.get(1) {
                Some(fragment) => {
                    let start = format!("fragment {} on", fragment.as_str());
                    document
                        .split_once(&start)
                        .unwrap()
                        .1
                        .split("nodes")
                        .next()
                        .unwrap()
                }
                None => &found[2],
            };
            assert!(selection.contains("pageInfo"), "{name}: {}", &found[0]);
        }
    }
}
