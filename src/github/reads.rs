//! What a sync asks of GitHub beside issues and open pull requests.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::answers::objects::MessageNode;
use super::answers::objects::{BlobNode, TreeEntryNode, TreeModeNode, TreeNode};
use super::answers::pulls::{EndedHeadNode, EndedPullNode, LatelyEndedPullNode};
use super::answers::repository::{
    OwnedRepositoryNode, RepositoryData, RepositoryNameNode, UseNode,
};
use super::answers::rest::{RestPermission, RestPullFile, RestRef};
use super::answers::{FirstNodes, IfType, NameNode, Nullable, OidNode, parse};
use super::client::segment;
use super::paging::take;
use super::reply::HttpReply;
use super::{Client, Error, Result};
use crate::domain::ticket::{EndedPull, Repository};

impl Client {
    /// Sends a query in which any gap is an error, because a partial answer would be useless.
    async fn whole_query(&self, operation: &str, variables: Value) -> Result<HttpReply> {
        let mut reply = self.query(operation, variables).await?;
        match self.complete(&mut reply.body).await?.pop() {
            Some(gap) => Err(gap.into()),
            None => Ok(reply),
        }
    }

    /// Reads the repository, and learns its present name, which all later requests use.
    pub async fn repository(&self) -> Result<Repository> {
        let reply = self.whole_query("Repository", json!({})).await?;
        let repository = parse::<RepositoryData>(&reply.body)?
            .into_repository(reply.date(), reply.header("x-oauth-scopes"));
        if let Some((owner, name)) = repository.name.split_once('/') {
            let repo = &mut self.known().repo;
            repo.owner = owner.to_owned();
            repo.name = name.to_owned();
        }
        Ok(repository)
    }

    /// The id and the present name of whichever repository `owner/name` leads to.
    pub async fn resolve(&self, full_name: &str) -> Result<Option<RepositoryNameNode>> {
        let (owner, name) = full_name.split_once('/').unwrap_or_default();
        let variables = json!({ "owner": owner, "name": name });
        match self.whole_query("RepositoryName", variables).await {
            Ok(reply) => parse(&reply.body["repository"]),
            // A repository that this token may not see, or only with single sign-on, cannot be the
            // one that it is reading.
            Err(Error::NoSuchRepository { .. } | Error::Unauthenticated(_) | Error::Refused(_)) => {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// `owner/name` of the owner's repositories, without forks and archives.
    pub async fn owners_repositories(&self) -> Result<Vec<String>> {
        let mut first = self.query("Repositories", json!({ "first": 1 })).await?;
        if take(&mut first.body, "/repository")?.is_null() {
            return Ok(Vec::new());
        }
        let mut listing = self.listing("Repositories", json!({})).await?;
        if let Some(gap) = listing.lost.pop() {
            return Err(gap.into());
        }
        let all = listing.entries.into_iter().map(|entry| entry.node);
        let live = all.filter(|repo: &OwnedRepositoryNode| !repo.is_archived);
        Ok(live.map(|repo| repo.name_with_owner).collect())
    }

    /// The closed and merged pull requests that were commented on after their end, and after
    /// `since`.
    pub async fn pulls_commented_after_end(&self, since: Timestamp) -> Result<Vec<u64>> {
        let mut numbers = Vec::new();
        let mut after = None;
        loop {
            let variables = json!({ "after": after });
            let mut page = self
                .page::<LatelyEndedPullNode>("LatelyEndedPulls", variables, usize::MAX)
                .await?;
            if let Some(gap) = page.lost.pop() {
                return Err(gap.into());
            }
            let is_last = page
                .entries
                .last()
                .is_none_or(|it| it.node.updated_at < since);
            for pull in page.entries.into_iter().map(|entry| entry.node) {
                let number = pull.number;
                numbers.extend(pull.was_commented_on_after_its_end(since).then_some(number));
            }
            after = page.next;
            if is_last || after.is_none() {
                return Ok(numbers);
            }
        }
    }

    /// The text files directly in the folders, by path. `None` if GitHub has none of the folders.
    pub async fn folders(
        &self,
        commit: &str,
        folders: &[&str],
    ) -> Result<Option<BTreeMap<String, String>>> {
        let expressions = folders.iter().map(|folder| format!("{commit}:{folder}"));
        let trees = self
            .whole_batch("Folders", &Vec::from_iter(expressions))
            .await?;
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
        let trees = self.whole_batch("Listings", expressions).await?;
        let names = |tree| {
            let entries: Vec<NameNode> = entries_of(tree)?;
            Some(entries.into_iter().map(|entry| entry.name + "\n").collect())
        };
        Ok(trees.into_iter().map(names).collect())
    }

    pub async fn ended_pulls(&self, branches: &[String]) -> Result<Vec<Vec<EndedPull>>> {
        let answers = self.whole_batch("EndedPulls", branches).await?;
        let of_branch = |pulls: Option<FirstNodes<EndedPullNode>>| {
            let nodes = pulls.into_iter().flatten();
            nodes.map(EndedPullNode::into_ended_pull).collect()
        };
        Ok(answers.into_iter().map(of_branch).collect())
    }

    /// The number and head commit of the last hundred pull requests that were made from branches of
    /// this name.
    pub async fn ended_heads(&self, branch: &str) -> Result<Vec<(u32, String)>> {
        let answers: Vec<Option<FirstNodes<EndedHeadNode>>> =
            self.whole_batch("EndedHeads", &[branch]).await?;
        let nodes = answers.into_iter().flatten().flatten();
        Ok(nodes.map(|it| (it.number, it.head_ref_oid)).collect())
    }

    /// How each pull request ended. An entry is `None` if it is open or does not exist.
    pub async fn pull_endings(&self, numbers: &[u32]) -> Result<Vec<Option<EndedPull>>> {
        let pulls: Vec<Option<EndedPullNode>> = self.whole_batch("PullEndings", numbers).await?;
        let ended =
            |pull: Option<EndedPullNode>| Some(pull.filter(|it| it.closed)?.into_ended_pull());
        Ok(pulls.into_iter().map(ended).collect())
    }

    /// The mode and object id of each `COMMIT:PATH`, read from its folder. `None` if it is absent.
    pub async fn tree_entries(&self, expressions: &[String]) -> Result<Vec<Option<(u32, String)>>> {
        let split = |expression: &String| {
            let (commit, path) = expression.split_once(':').unwrap_or_default();
            let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
            (format!("{commit}:{folder}"), name.to_owned())
        };
        let places = Vec::from_iter(expressions.iter().map(split));
        let mut folders = Vec::from_iter(places.iter().map(|(folder, _)| folder.clone()));
        folders.sort();
        folders.dedup();
        let trees = self.whole_batch("TreeEntries", &folders).await?;
        let listings: BTreeMap<String, Option<Vec<TreeModeNode>>> = folders
            .into_iter()
            .zip(trees.into_iter().map(entries_of))
            .collect();
        let entry = |(folder, name): &(String, String)| {
            let found = listings
                .get(folder)?
                .iter()
                .flatten()
                .find(|it| it.name == *name)?;
            Some((found.mode, found.oid.clone()))
        };
        Ok(places.iter().map(entry).collect())
    }

    /// The id of the object that each `COMMIT:PATH` names.
    pub async fn object_ids(&self, expressions: &[String]) -> Result<Vec<Option<String>>> {
        let objects: Vec<Option<OidNode>> = self.whole_batch("ObjectIds", expressions).await?;
        let ids = objects.into_iter().map(|object| Some(object?.oid));
        Ok(ids.collect())
    }

    /// The text of each blob. It is `None` for a binary file, a folder, or a file too large to be
    /// sent whole.
    pub async fn blobs(&self, ids: &[String]) -> Result<Vec<Option<String>>> {
        let objects = self.whole_batch("Blobs", ids).await?;
        let text = |object: Option<IfType<BlobNode>>| object?.matching()?.into_whole_text();
        Ok(objects.into_iter().map(text).collect())
    }

    pub async fn commit_messages(&self, commits: &[String]) -> Result<Vec<String>> {
        let objects = self.whole_batch("CommitMessages", commits).await?;
        let message = |object: Option<IfType<MessageNode>>| Some(object?.matching()?.message);
        Ok(objects
            .into_iter()
            .map(|it| message(it).unwrap_or_default())
            .collect())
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

    /// Whether the user can write to the repository. It is also false if GitHub will not say.
    pub async fn can_write(&self, login: &str) -> Result<bool> {
        let path = format!("/collaborators/{}/permission", segment(login));
        let reply = match self.get(&path).await {
            Err(error) if error.is_refusal() => return Ok(false),
            reply => reply?,
        };
        let held: RestPermission = parse(&reply.body)?;
        Ok(matches!(held.permission.as_str(), "admin" | "write"))
    }

    /// How many issues and pull requests use a label or milestone.
    pub(super) async fn uses(&self, operation: &str, variables: Value) -> Result<usize> {
        let mut reply = self.whole_query(operation, variables).await?;
        let Nullable::<UseNode>(uses) = parse(&take(&mut reply.body, "/repository/use")?)?;
        Ok(uses.map_or(0, |uses| {
            uses.issues.total_count + uses.pull_requests.total_count
        }))
    }
}

/// A folder's entries, or `None` if the object does not exist or is not a folder.
fn entries_of<T>(object: Option<IfType<TreeNode<T>>>) -> Option<Vec<T>> {
    object?.matching()?.entries.0
}
