//! A snapshot from the cache and the checkout, without the network.

use std::sync::Arc;

use anyhow::Result;

use super::Engine;
use super::facts::*;
use crate::model::*;

/// The base branches of the pull requests that have a thread to judge.
pub fn bases<'a>(pulls: impl Iterator<Item = &'a Ticket>) -> Vec<BranchHead> {
    let with_threads = pulls
        .filter_map(|ticket| ticket.pull.as_ref())
        .filter(|pull| pull.threads.iter().any(|thread| !thread.resolved));
    let mut bases: Vec<_> = with_threads
        .map(|pull| BranchHead { name: pull.base.clone(), sha: pull.base_sha.clone().unwrap_or_default() })
        .collect();
    bases.sort_by(|a, b| a.name.cmp(&b.name));
    bases.dedup_by(|a, b| a.name == b.name);
    bases
}

impl Engine {
    pub fn snapshot(&self, scopes: &[Scope]) -> Result<Snapshot> {
        let rules = self.rules()?;
        let mut snapshot = Snapshot {
            now: self.now(),
            repo: self.name.clone(),
            settings: Arc::new(rules.config.settings()),
            has_pipeline_config: rules.has_pipeline_config,
            warnings: [self.notices.clone(), rules.notices].concat(),
            ..Snapshot::default()
        };
        if self.has_github() {
            self.load_github(&mut snapshot, scopes)?;
        } else if scopes != Scope::all() {
            snapshot.unread.extend(
                scopes
                    .iter()
                    .filter(|scope| scope.needs_github())
                    .map(|&scope| (scope, super::locate::NO_REMOTE.to_owned())),
            );
        }
        if scopes.contains(&Scope::Git) {
            let loaded = self.load_git(&mut snapshot, scopes).unwrap_or_else(|error| Some(format!("{error:#}")));
            snapshot.unread.extend(loaded.map(|why| (Scope::Git, why)));
        }
        snapshot.unread.retain(|scope, _| scopes.contains(scope));
        Ok(snapshot)
    }

    fn load_github(&self, snapshot: &mut Snapshot, scopes: &[Scope]) -> Result<()> {
        let cache = &self.cache;
        snapshot.repository = cache.get::<Header>()?.repository.map(Arc::new);
        snapshot.tickets = cache.tickets()?.into_iter().map(|ticket| (ticket.number, Arc::new(ticket))).collect();
        snapshot.line_history = Arc::new(cache.get::<LineHistories>()?.by_key);
        snapshot.ended_pulls = Arc::new(cache.get::<EndedPulls>()?.by_branch);

        let reviews = snapshot.open_pulls().flat_map(|ticket| &ticket.pull).flat_map(|pull| &pull.reviews);
        let pushers = reviews
            .filter(|review| review.author_can_push && !review.author.bot)
            .filter_map(|review| review.author.login.clone());
        let confirmed = cache
            .get::<Writers>()?
            .answers
            .into_iter()
            .filter(|(_, (can_write, _))| *can_write)
            .map(|(login, _)| login);
        snapshot.writers = Arc::new(pushers.chain(confirmed).collect());
        snapshot.policies =
            Arc::new(self.policies(&bases(snapshot.open_pulls()), &cache.get()?, &mut snapshot.warnings));

        let (issues, pulls) = (cache.get::<IssueProgress>()?, cache.get::<PullProgress>()?);
        let mut times = Vec::new();
        for &scope in scopes.iter().filter(|scope| scope.needs_github()) {
            let (synced_at, has_gap) = match scope {
                Scope::Issues => (issues.synced_at, issues.has_gap),
                _ => (pulls.synced_at, snapshot.open_pulls().any(|ticket| ticket.partial)),
            };
            let why = match (synced_at, has_gap) {
                (None, _) => Some("It has not been synced from GitHub yet."),
                (_, true) => Some("GitHub left part of it out; sync again."),
                _ => None,
            };
            snapshot.unread.extend(why.map(|why| (scope, why.to_owned())));
            times.push(synced_at);
        }
        snapshot.synced_at = times.into_iter().min().flatten();
        Ok(())
    }

    /// Says why, if the scope cannot be judged.
    fn load_git(&self, snapshot: &mut Snapshot, scopes: &[Scope]) -> Result<Option<String>> {
        let Some(git) = &self.git else {
            return Ok((scopes != Scope::all()).then(|| "There is no checkout of this repository here.".to_owned()));
        };
        let checkout = git.checkout()?;
        let default = self.default_branch(snapshot.repository.as_deref());
        let lineage = Lineage {
            remotes: self.remotes.clone(),
            ..git.lineage(&checkout, default.as_deref(), self.remote.as_deref())?
        };
        let unknown = lineage.unknown.as_ref().map(|why| format!("Merge state is unknown: {why}."));
        (snapshot.checkout, snapshot.tracking, snapshot.lineage) =
            (Arc::new(checkout), Arc::new(git.tracking()), Arc::new(lineage));
        Ok(unknown)
    }
}
