//! Everything that tidewatch asks of GitHub.

use std::collections::BTreeMap;

use http::Method;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::graphql::next_cursor;
use super::wire::{self, TicketReader, has_gap, nodes};
use super::writes::segment;
use super::{Client, Error, Result};
use crate::model::{Check, EndedPull, Repository, Ticket};

/// One page of a listing.
pub struct ListingPage<T> {
    pub entries: Vec<T>,
    pub next: Option<String>,
    /// GitHub left out an entry or a part of one.
    pub partial: bool,
}

#[derive(Clone, Copy)]
pub enum IssueListing {
    Open,
    Closed {
        at_most: usize,
    },
    /// Open or closed.
    ChangedSince(Timestamp),
    ClosedAndChangedSince(Timestamp),
    FiledByViewerSince(Timestamp),
}

/// The cheap facts of an open pull request, by which a cached copy is judged.
pub struct Pulse {
    pub number: u64,
    pub updated_at: Option<Timestamp>,
    pub head_sha: String,
    pub base_sha: Option<String>,
    pub conflicting: bool,
    pub checks: Option<Vec<Check>>,
    /// Id, whether resolved, and number of comments.
    pub threads: Vec<(String, bool, usize)>,
}

pub struct MergedPull {
    pub number: u64,
    pub url: String,
    /// The title, then the body.
    pub text: String,
    pub merged_at: Timestamp,
    pub updated_at: Timestamp,
    pub merged_by: Option<String>,
}

impl Client {
    /// Also learns the repository's present name, under which all later requests go.
    pub async fn repository(&self) -> Result<Repository> {
        let mut reply = self
            .retrying(async || self.operation("Repository", json!({}), &[]).await)
            .await?;
        if self.complete(&mut reply.body).await? {
            let message = "GitHub withheld part of the repository; the token needs read access to its issues, pull requests and contents";
            return Err(Error::Refused(message.to_owned()));
        }
        let repository = wire::repository(&reply.body, reply.date()).ok_or_else(Error::garbled)?;
        if let Some((owner, name)) = repository.name.split_once('/') {
            let mut repo = self.repo.lock().expect("no holder panics");
            (repo.owner, repo.name) = (owner.to_owned(), name.to_owned());
        }
        Ok(repository)
    }

    async fn page<T>(
        &self,
        operation: &str,
        variables: Value,
        size: usize,
        parse: impl Fn(&Value) -> Option<T>,
    ) -> Result<ListingPage<T>> {
        let read = async || {
            let mut variables = variables.clone();
            variables["first"] = self.page_size(size).into();
            self.operation(operation, variables, &[]).await
        };
        let mut reply = self.retrying(read).await?;
        let connection = reply
            .body
            .pointer_mut("/repository/page")
            .filter(|page| page["nodes"].is_array())
            .ok_or_else(Error::garbled)?;
        let gap = self.complete(connection).await?;
        let entries: Vec<T> = nodes(connection).filter_map(parse).collect();
        let next = next_cursor(connection);
        if next.is_some() && next.as_deref() == variables["after"].as_str() {
            return Err(Error::garbled());
        }
        Ok(ListingPage {
            partial: gap || entries.len() < nodes(connection).count(),
            entries,
            next,
        })
    }

    /// A whole listing. Its use is to tell what is absent, so a gap is an error.
    async fn listing<T>(
        &self,
        operation: &str,
        size: usize,
        parse: impl Fn(&Value) -> Option<T>,
    ) -> Result<Vec<T>> {
        let (mut all, mut after) = (Vec::new(), None);
        loop {
            let page = self
                .page(operation, json!({ "after": after }), size, &parse)
                .await?;
            if page.partial {
                return Err(Error::Unclear(
                    "GitHub left entries out of a listing".to_owned(),
                ));
            }
            all.extend(page.entries);
            after = page.next;
            if after.is_none() {
                return Ok(all);
            }
        }
    }

    pub async fn issues(
        &self,
        listing: IssueListing,
        after: Option<&str>,
        viewer: &str,
    ) -> Result<ListingPage<Ticket>> {
        let (operation, variables) = match listing {
            IssueListing::Open => ("Issues", json!({ "after": after, "state": "OPEN" })),
            IssueListing::Closed { .. } => ("Issues", json!({ "after": after, "state": "CLOSED" })),
            IssueListing::ChangedSince(since) => {
                ("ChangedIssues", json!({ "after": after, "since": since }))
            }
            IssueListing::ClosedAndChangedSince(since) => (
                "ChangedIssues",
                json!({ "after": after, "since": since, "states": ["CLOSED"] }),
            ),
            IssueListing::FiledByViewerSince(since) => (
                "ChangedIssues",
                json!({ "after": after, "since": since, "creator": viewer }),
            ),
        };
        let size = if let IssueListing::Closed { at_most } = listing {
            at_most.min(100)
        } else {
            100
        };
        self.page(operation, variables, size, |node| {
            TicketReader { viewer }.ticket(node)
        })
        .await
    }

    /// `owner/name` of the owner's repositories, without forks and archives.
    pub async fn owners_repositories(&self) -> Result<Vec<String>> {
        let first = self
            .retrying(async || {
                self.operation("Repositories", json!({ "first": 1 }), &[])
                    .await
            })
            .await?;
        if first.body["repository"].is_null() {
            return Ok(Vec::new());
        }
        let name = |node: &Value| {
            Some((node["isArchived"] != true).then(|| wire::text(&node["nameWithOwner"])))
        };
        Ok(self
            .listing("Repositories", 100, name)
            .await?
            .into_iter()
            .flatten()
            .collect())
    }

    pub async fn open_issue_numbers(&self) -> Result<Vec<u64>> {
        self.listing("OpenIssueNumbers", 100, |node| node["number"].as_u64())
            .await
    }

    pub async fn open_pulls(&self) -> Result<Vec<Pulse>> {
        let thread = |node: &Value| {
            let comments = node["comments"]["totalCount"].as_u64().unwrap_or_default() as usize;
            (
                wire::text(&node["id"]),
                node["isResolved"] == true,
                comments,
            )
        };
        let pulse = |node: &Value| {
            Some(Pulse {
                number: node["number"].as_u64()?,
                updated_at: node["updatedAt"]
                    .as_str()
                    .and_then(|time| time.parse().ok()),
                head_sha: wire::text(&node["headRefOid"]),
                base_sha: node["baseRef"]["target"]["oid"].as_str().map(str::to_owned),
                conflicting: node["mergeable"] == "CONFLICTING",
                checks: wire::checks(node),
                threads: nodes(&node["threadStates"]).map(thread).collect(),
            })
        };
        self.listing("OpenPulls", 50, pulse).await
    }

    /// The most lately updated first.
    pub async fn merged_pulls(&self, after: Option<&str>) -> Result<ListingPage<MergedPull>> {
        let pull = |node: &Value| {
            let merger = Some(&node["mergedBy"]).filter(|merger| merger["__typename"] == "User");
            Some(MergedPull {
                number: node["number"].as_u64()?,
                url: wire::text(&node["url"]),
                text: format!(
                    "{}\n\n{}",
                    wire::text(&node["title"]),
                    wire::text(&node["body"])
                ),
                merged_at: wire::time(&node["mergedAt"])?,
                updated_at: wire::time(&node["updatedAt"])?,
                merged_by: merger.map(|merger| wire::text(&merger["login"])),
            })
        };
        self.page("MergedPulls", json!({ "after": after }), 100, pull)
            .await
    }

    /// The text files directly in the folders, by path. `None` if GitHub has none of the folders.
    pub async fn folders(
        &self,
        commit: &str,
        folders: &[&str],
    ) -> Result<Option<BTreeMap<String, String>>> {
        let trees = self
            .batch(
                "Folders",
                folders
                    .iter()
                    .map(|folder| format!("{commit}:{folder}").into())
                    .collect(),
                10,
            )
            .await?;
        let entries = folders.iter().zip(&trees).flat_map(|(folder, tree)| {
            let file = move |entry: &Value| {
                Some((
                    format!("{folder}/{}", entry["name"].as_str()?),
                    entry["object"]["text"].as_str()?.to_owned(),
                ))
            };
            tree["entries"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(file)
        });
        Ok(trees
            .iter()
            .any(|tree| !tree.is_null())
            .then(|| entries.collect()))
    }

    /// The names in each `COMMIT:FOLDER`, one to a line.
    pub async fn listings(&self, expressions: &[String]) -> Result<Vec<Option<String>>> {
        let names = |tree: &Value| {
            Some(
                tree["entries"]
                    .as_array()?
                    .iter()
                    .map(|entry| wire::text(&entry["name"]) + "\n")
                    .collect(),
            )
        };
        Ok(self
            .batch("Listings", texts(expressions), 50)
            .await?
            .iter()
            .map(names)
            .collect())
    }

    /// One answer for each value, in order; null where there is no such thing.
    async fn batch(&self, operation: &str, values: Vec<Value>, size: usize) -> Result<Vec<Value>> {
        let mut answers = Vec::with_capacity(values.len());
        while answers.len() < values.len() {
            let rest = &values[answers.len()..];
            let read = async || {
                let asked = &rest[..self.page_size(size).min(rest.len())];
                let mut reply = self.operation(operation, json!({}), asked).await?;
                let mut answer = |index| {
                    reply
                        .body
                        .pointer_mut(&format!("/repository/a{index}"))
                        .map(Value::take)
                };
                (0..asked.len())
                    .map(|index| answer(index).ok_or_else(Error::garbled))
                    .collect::<Result<Vec<_>>>()
            };
            for mut answer in self.retrying(read).await? {
                self.complete(&mut answer).await?;
                answers.push(answer);
            }
        }
        Ok(answers)
    }

    /// Those of the numbers that exist in this repository.
    pub async fn tickets(&self, numbers: &[u64], viewer: &str) -> Result<Vec<Ticket>> {
        // GraphQL's Int is 32 bits, and a larger value would fail the whole batch.
        let possible = numbers
            .iter()
            .filter(|&&number| i32::try_from(number).is_ok());
        let answers = self
            .batch(
                "Tickets",
                possible.map(|&number| number.into()).collect(),
                50,
            )
            .await?;
        answers
            .iter()
            .filter(|node| !node.is_null())
            .map(|node| {
                TicketReader { viewer }
                    .ticket(node)
                    .ok_or_else(Error::garbled)
            })
            .collect()
    }

    pub async fn ended_pulls(&self, branches: &[String]) -> Result<Vec<Vec<EndedPull>>> {
        let answers = self.batch("EndedPulls", texts(branches), 50).await?;
        Ok(answers
            .iter()
            .map(|connection| nodes(connection).filter_map(wire::ended_pull).collect())
            .collect())
    }

    /// What each `COMMIT:PATH` names.
    pub async fn object_ids(&self, expressions: &[String]) -> Result<Vec<Option<String>>> {
        let answers = self.batch("ObjectIds", texts(expressions), 100).await?;
        if answers.iter().any(has_gap) {
            return Err(Error::garbled());
        }
        Ok(answers
            .iter()
            .map(|object| object["oid"].as_str().map(str::to_owned))
            .collect())
    }

    /// `None` for a binary file, a folder, or a file too large to be sent whole.
    pub async fn blobs(&self, ids: &[String]) -> Result<Vec<Option<String>>> {
        let answers = self.batch("Blobs", texts(ids), 25).await?;
        Ok(answers
            .iter()
            .map(|blob| {
                blob["text"]
                    .as_str()
                    .filter(|_| blob["isTruncated"] != true)
                    .map(str::to_owned)
            })
            .collect())
    }

    pub(super) async fn rest_listing(&self, path: &str) -> Result<Vec<Value>> {
        let mut all = Vec::new();
        for page in 1.. {
            let path = format!("{path}?per_page=100&page={page}");
            let reply = self
                .retrying(async || self.rest(Method::GET, &path, None).await)
                .await?;
            all.extend_from_slice(reply.body.as_array().ok_or_else(Error::garbled)?);
            if !reply
                .header("link")
                .is_some_and(|link| link.contains("rel=\"next\""))
            {
                break;
            }
        }
        Ok(all)
    }

    /// The paths that a pull request adds or renames to.
    pub async fn new_paths(&self, pull: u64) -> Result<Vec<String>> {
        let files = self.rest_listing(&format!("/pulls/{pull}/files")).await?;
        let new = files.iter().filter(|file| {
            matches!(
                file["status"].as_str(),
                Some("added" | "renamed" | "copied")
            )
        });
        Ok(new.map(|file| wire::text(&file["filename"])).collect())
    }

    pub async fn claim_refs(&self) -> Result<BTreeMap<String, String>> {
        let refs = self.rest_listing("/git/matching-refs/claims/").await?;
        Ok(refs
            .iter()
            .map(|entry| {
                (
                    wire::text(&entry["ref"]),
                    wire::text(&entry["object"]["sha"]),
                )
            })
            .collect())
    }

    /// False too where GitHub will not say.
    pub async fn can_write(&self, login: &str) -> Result<bool> {
        let path = format!("/collaborators/{}/permission", segment(login));
        match self
            .retrying(async || self.rest(Method::GET, &path, None).await)
            .await
        {
            Ok(reply) => Ok(matches!(
                reply.body["permission"].as_str(),
                Some("admin" | "write")
            )),
            Err(Error::Refused(_)) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// How many issues and pull requests use a label or milestone.
    pub(super) async fn uses(&self, operation: &str, variables: Value) -> Result<u64> {
        let reply = self
            .retrying(async || self.operation(operation, variables.clone(), &[]).await)
            .await?;
        let thing = &reply.body["repository"]["use"];
        let count = |field: &str| {
            thing[field]["totalCount"]
                .as_u64()
                .or(thing.is_null().then_some(0))
                .ok_or_else(Error::garbled)
        };
        Ok(count("issues")? + count("pullRequests")?)
    }
}

fn texts(values: &[String]) -> Vec<Value> {
    values.iter().map(|value| value.as_str().into()).collect()
}
