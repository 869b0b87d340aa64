//! The ended pull requests that were made from a branch, which tell whether its work has landed.

use std::collections::BTreeSet;

use anyhow::Result;

use super::CacheSync;
use crate::engine::load::facts::EndedPulls;
use crate::status::branch::{DEEPEST_STACK, pull_of_ref, pushed_name, upstream_name};

impl CacheSync<'_> {
    /// A squash merge leaves no trace in git; only the pull request tells that a branch has landed.
    pub async fn ended_pulls(&self) -> Result<()> {
        let default = self.workspace.default_branch(Some(&self.repository));
        let Some((git, default)) = self.workspace.git.as_ref().zip(default) else {
            return Ok(());
        };
        let tracking = git.tracking();
        let landed = git.tips(&default, self.workspace.remote.as_deref());
        let mut names = BTreeSet::new();
        let mut from_defaults_namesake = Vec::new();
        for branch in git.unmerged_branches("refs/heads", &landed)? {
            let settings = tracking.get(&branch);
            names.insert(pushed_name(&branch, settings, &default).to_owned());
            if upstream_name(settings) == Some(&default) {
                from_defaults_namesake.push(format!("refs/heads/{branch}"));
            }
        }
        if !from_defaults_namesake.is_empty() {
            let tips = git.object_ids(&from_defaults_namesake)?.into_iter();
            self.find_by_tip(&default, tips.flatten().collect()).await?;
        }
        self.follow_branches(names).await
    }

    /// The cached ended pull requests. They are dropped once another pull request ends.
    fn known_endings(&self) -> Result<EndedPulls> {
        let cached = self.cache.get::<EndedPulls>()?;
        let total = self.repository.ended_pulls;
        if cached.total == total {
            return Ok(cached);
        }
        Ok(EndedPulls {
            total,
            ..EndedPulls::default()
        })
    }

    /// Finds ended pull requests by head commit, because many forks send them from a branch named
    /// like the default one.
    async fn find_by_tip(&self, branch: &str, mut tips: BTreeSet<String>) -> Result<()> {
        let mut ended = self.known_endings()?;
        tips.retain(|tip| !ended.by_branch.contains_key(tip));
        if tips.is_empty() || ended.total == 0 {
            return Ok(());
        }
        let heads = self.client.ended_heads(branch).await?;
        for tip in tips {
            let at_tip = heads.iter().filter(|(_, head)| *head == tip);
            let numbers = Vec::from_iter(at_tip.map(|(number, _)| *number));
            let pulls = self.client.pull_endings(&numbers).await?.into_iter();
            ended.by_branch.insert(tip, pulls.flatten().collect());
        }
        self.cache.put(&ended)
    }

    /// Looks up these branches, and then those that they were merged into.
    pub(super) async fn follow_branches(&self, mut wanted: BTreeSet<String>) -> Result<()> {
        let default = self.repository.default_branch.as_ref().map(|it| &it.name);
        wanted.retain(|name| Some(name) != default);
        if wanted.is_empty() {
            return Ok(());
        }
        let mut ended = self.known_endings()?;
        if ended.total == 0 {
            let none = std::mem::take(&mut wanted)
                .into_iter()
                .map(|name| (name, Vec::new()));
            ended.by_branch.extend(none);
        }
        for _ in 0..=DEEPEST_STACK {
            let (by_number, by_name): (Vec<_>, Vec<_>) = wanted
                .into_iter()
                .filter(|name| !ended.by_branch.contains_key(name))
                .partition(|name| pull_of_ref(name).is_some());
            let numbers = Vec::from_iter(by_number.iter().filter_map(|name| pull_of_ref(name)));
            let endings = self.client.pull_endings(&numbers).await?.into_iter();
            let mut answers = self.client.ended_pulls(&by_name).await?;
            answers.extend(endings.map(Vec::from_iter));
            let stacked = answers
                .iter()
                .flatten()
                .filter(|pull| pull.merged && Some(&pull.base) != default);
            wanted = stacked.map(|pull| pull.base.clone()).collect();
            ended
                .by_branch
                .extend(by_name.into_iter().chain(by_number).zip(answers));
        }
        self.cache.put(&ended)
    }
}
