//! What a sync asks of GitHub.

use std::collections::BTreeMap;

use http::Method;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::answers::objects::{BlobNode, ObjectIdNode, TreeEntryNode, TreeNode};
use super::answers::pulls::{EndedPullNode, MergedPull, MergedPullNode, Pulse, PulseNode};
use super::answers::repository::{OwnedRepositoryNode, RepositoryData, UseNode};
use super::answers::rest::{RestPermission, RestPullFile, RestRef};
use super::answers::ticket::TicketNode;
use super::answers::{FirstNodes, IfType, NameNode, Nullable, NumberNode, parse};
use super::client::segment;
use super::paging::{ListingPage, take};
use super::{Client, Error, Result};
use crate::model::{EndedPull, Repository, Ticket};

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

impl Client {
    /// Also learns the repository's present name, under which all later requests go.
    pub async fn repository(&self) -> Result<Repository> {
        let mut reply = self.query("Repository", json!({})).await?;
        if self.complete(&mut reply.body).await? {
            let message = "GitHub withheld part of the repository; the token needs read access to its issues, pull requests and contents";
            return Err(Error::Refused(message.to_owned()));
        }
        let repository = parse::<RepositoryData>(&reply.body)?.into_repository(reply.date());
        if let Some((owner, name)) = repository.name.split_once('/') {
            let mut repo = self.repo.lock().expect("no holder panics");
            repo.owner = owner.to_owned();
            repo.name = name.to_owned();
        }
        Ok(repository)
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
        let size = match listing {
            IssueListing::Closed { at_most } => at_most.min(100),
            _ => 100,
        };
        let page = self.page::<TicketNode>(operation, variables, size).await?;
        Ok(page.map(|node| node.into_ticket(viewer)))
    }

    /// `owner/name` of the owner's repositories, without forks and archives.
    pub async fn owners_repositories(&self) -> Result<Vec<String>> {
        let mut first = self.query("Repositories", json!({ "first": 1 })).await?;
        if take(&mut first.body, "/repository")?.is_null() {
            return Ok(Vec::new());
        }
        let all: Vec<OwnedRepositoryNode> = self.listing("Repositories", 100).await?;
        let live = all.into_iter().filter(|repo| !repo.is_archived);
        Ok(live.map(|repo| repo.name_with_owner).collect())
    }

    pub async fn open_issue_numbers(&self) -> Result<Vec<u64>> {
        let issues: Vec<NumberNode> = self.listing("OpenIssueNumbers", 100).await?;
        Ok(issues.iter().map(|issue| issue.number).collect())
    }

    pub async fn open_pulls(&self) -> Result<Vec<Pulse>> {
        let pulls = self.listing("OpenPulls", 50).await?;
        Ok(pulls.into_iter().map(PulseNode::into_pulse).collect())
    }

    /// The most lately updated first.
    pub async fn merged_pulls(&self, after: Option<&str>) -> Result<ListingPage<MergedPull>> {
        let variables = json!({ "after": after });
        let page = self.page("MergedPulls", variables, 100).await?;
        Ok(page.map(MergedPullNode::into_merged_pull))
    }

    /// The text files directly in the folders, by path. `None` if GitHub has none of the folders.
    pub async fn folders(
        &self,
        commit: &str,
        folders: &[&str],
    ) -> Result<Option<BTreeMap<String, String>>> {
        let expressions = folders
            .iter()
            .map(|folder| format!("{commit}:{folder}").into());
        let trees = self.batch("Folders", expressions.collect(), 10).await?;
        if trees.iter().all(Option::is_none) {
            return Ok(None);
        }
        let mut files = BTreeMap::new();
        for (folder, tree) in folders.iter().zip(trees) {
            let entries = entries_of(tree).into_iter().flatten();
            for (name, text) in entries.filter_map(TreeEntryNode::into_file) {
                files.insert(format!("{folder}/{name}"), text);
            }
        }
        Ok(Some(files))
    }

    /// The names in each `COMMIT:FOLDER`, one to a line.
    pub async fn listings(&self, expressions: &[String]) -> Result<Vec<Option<String>>> {
        let trees = self.batch("Listings", texts(expressions), 50).await?;
        let names = |tree| {
            let entries: Vec<NameNode> = entries_of(tree)?;
            Some(entries.into_iter().map(|entry| entry.name + "\n").collect())
        };
        Ok(trees.into_iter().map(names).collect())
    }

    /// Those of the numbers that exist in this repository.
    pub async fn tickets(&self, numbers: &[u64], viewer: &str) -> Result<Vec<Ticket>> {
        // GraphQL's Int is 32 bits, and a larger value would fail the whole batch.
        let possible = numbers
            .iter()
            .filter_map(|&number| i32::try_from(number).ok())
            .map(Value::from);
        let answers: Vec<Option<TicketNode>> =
            self.batch("Tickets", possible.collect(), 50).await?;
        let found = answers.into_iter().flatten();
        Ok(found.map(|node| node.into_ticket(viewer)).collect())
    }

    pub async fn ended_pulls(&self, branches: &[String]) -> Result<Vec<Vec<EndedPull>>> {
        let answers = self.batch("EndedPulls", texts(branches), 50).await?;
        let of_branch = |pulls: Option<FirstNodes<EndedPullNode>>| {
            let nodes = pulls.into_iter().flatten();
            nodes.map(EndedPullNode::into_ended_pull).collect()
        };
        Ok(answers.into_iter().map(of_branch).collect())
    }

    /// What each `COMMIT:PATH` names.
    pub async fn object_ids(&self, expressions: &[String]) -> Result<Vec<Option<String>>> {
        let objects: Vec<Option<ObjectIdNode>> =
            self.batch("ObjectIds", texts(expressions), 100).await?;
        if objects.iter().flatten().any(|object| object.has_gap) {
            return Err(Error::garbled());
        }
        let ids = objects.into_iter().map(|object| Some(object?.oid));
        Ok(ids.collect())
    }

    /// `None` for a binary file, a folder, or a file too large to be sent whole.
    pub async fn blobs(&self, ids: &[String]) -> Result<Vec<Option<String>>> {
        let objects = self.batch("Blobs", texts(ids), 25).await?;
        let text = |object: Option<IfType<BlobNode>>| object?.matching()?.into_whole_text();
        Ok(objects.into_iter().map(text).collect())
    }

    /// The paths that a pull request adds or renames to.
    pub async fn new_paths(&self, pull: u64) -> Result<Vec<String>> {
        let files: Vec<RestPullFile> = self.rest_listing(&format!("/pulls/{pull}/files")).await?;
        let new = files
            .into_iter()
            .filter(|file| matches!(file.status.as_str(), "added" | "renamed" | "copied"));
        Ok(new.map(|file| file.filename).collect())
    }

    pub async fn claim_refs(&self) -> Result<BTreeMap<String, String>> {
        let refs: Vec<RestRef> = self.rest_listing("/git/matching-refs/claims/").await?;
        let by_name = refs.into_iter().map(|entry| (entry.name, entry.object.sha));
        Ok(by_name.collect())
    }

    /// False too where GitHub will not say.
    pub async fn can_write(&self, login: &str) -> Result<bool> {
        let path = format!("/collaborators/{}/permission", segment(login));
        let read = async || self.rest(Method::GET, &path, None).await;
        let reply = match self.retrying(read).await {
            Err(error) if error.is_refusal() => return Ok(false),
            reply => reply?,
        };
        let held: RestPermission = parse(&reply.body)?;
        Ok(matches!(held.permission.as_str(), "admin" | "write"))
    }

    /// How many issues and pull requests use a label or milestone.
    pub(super) async fn uses(&self, operation: &str, variables: Value) -> Result<usize> {
        let mut reply = self.query(operation, variables).await?;
        let Nullable::<UseNode>(uses) = parse(&take(&mut reply.body, "/repository/use")?)?;
        Ok(uses.map_or(0, |uses| {
            uses.issues.total_count + uses.pull_requests.total_count
        }))
    }
}

fn texts(values: &[String]) -> Vec<Value> {
    values.iter().map(|value| value.as_str().into()).collect()
}

/// `None` if there is no such object, or it is no folder.
fn entries_of<T>(object: Option<IfType<TreeNode<T>>>) -> Option<Vec<T>> {
    object?.matching()?.entries.0
}
