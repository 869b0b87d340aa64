//! A snapshot from the cache and the checkout, without the network.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::{Loader, shared};
use crate::conventions::records::documents::Document;
use crate::conventions::records::{Facets, Record};
use crate::domain::item::Scope;
use crate::domain::settings::Backend;
use crate::domain::settings::SavedReply;
use crate::domain::snapshot::{Content, Lineage, Snapshot};
use crate::domain::ticket::{BranchHead, Ticket};
use crate::engine::fronts::console::ALLOWED_LABELS;
use crate::engine::fronts::console::SAVED_REPLIES;
use crate::engine::fronts::desk::PROPOSALS;
use crate::engine::load::facts::{
    EndedPulls, GithubFiles, Header, MergedPulls, PullLabelGuesses, Superseded, TrialMerges,
    Writers,
};
use crate::git::Git;

/// The base branches of the pull requests that have a thread to judge.
pub fn bases<'a>(pulls: impl Iterator<Item = &'a Ticket>) -> Vec<BranchHead> {
    let with_threads = pulls
        .filter_map(|ticket| ticket.pull.as_deref())
        .filter(|pull| pull.threads.iter().any(|thread| !thread.resolved));
    let mut bases: Vec<_> = with_threads
        .map(|pull| BranchHead {
            name: pull.base.clone(),
            sha: pull.base_sha.clone().unwrap_or_default(),
        })
        .collect();
    bases.sort_by(|a, b| a.name.cmp(&b.name));
    bases.dedup_by(|a, b| a.name == b.name);
    bases
}

/// Whether there is a document whose fate depends on records, closed ones too.
pub fn has_documents(snapshot: &Snapshot) -> bool {
    snapshot
        .files
        .keys()
        .filter_map(|path| Document::at(path))
        .any(|document| !matches!(document, Document::Scrap | Document::ReviewSummary))
}

/// Finds the checked-out pull request by what the branch tracks, or by its commits. A matching name
/// alone is enough only for a branch of the repository itself.
pub fn checked_out_pull(git: &Git, snapshot: &Snapshot) -> Option<u64> {
    snapshot.open_pulls().next()?;
    let branch = git.current_branch()?;
    let tracked = git
        .run(&["config", &format!("branch.{branch}.merge")])
        .line()
        .unwrap_or_default();
    // Many forks may have a branch of this name, so one listing of commits serves them all.
    let recent = std::cell::LazyCell::new(|| {
        let listing = git.run(&["rev-list", "--max-count=5000", "HEAD", "--"]);
        listing.text().unwrap_or_default()
    });
    let is_it = |ticket: &&Ticket| {
        let Some(pull) = &ticket.pull else {
            return false;
        };
        let is_own = pull
            .head_repo
            .as_ref()
            .is_some_and(|repo| repo.eq_ignore_ascii_case(&snapshot.repo));
        let is_named = pull.head == branch
            || tracked.strip_prefix("refs/heads/") == Some(&pull.head) && pull.head != pull.base;
        let has_commits = || {
            pull.commits
                .first()
                .is_some_and(|first| recent.lines().any(|sha| sha == first.sha))
        };
        tracked == format!("refs/pull/{}/head", ticket.number)
            || (is_named && (is_own || has_commits()))
    };
    snapshot
        .open_pulls()
        .find(is_it)
        .map(|ticket| ticket.number)
}

impl Loader<'_> {
    /// Loads a snapshot. With no scopes it has what actions are planned from: the cache and the
    /// files, but no history.
    pub fn snapshot(&self, scopes: &[Scope]) -> Result<Snapshot> {
        let mut snapshot = self.contents(scopes)?;
        if let Some(git) = &self.workspace.git {
            snapshot.current_pull = checked_out_pull(git, &snapshot);
        }
        Ok(snapshot)
    }

    /// A snapshot that does not ask git which pull request is checked out. Syncing and learning
    /// need no more.
    pub fn contents(&self, scopes: &[Scope]) -> Result<Snapshot> {
        let mut snapshot = self.blank_snapshot()?;
        snapshot.sitting = self.sitting_notes(snapshot.now)?;
        snapshot.seen = Arc::new(self.seen()?);
        snapshot.has_all_records = snapshot.backend() == Backend::LocalFiles;
        if self.options.judge(self.config).is_on() || self.options.recorded_answers.is_some() {
            snapshot.readings = shared::readings(self.cache)?;
            snapshot.opinions = Arc::new(self.cache.get()?);
            snapshot.warnings.extend(snapshot.opinions.failure.clone());
        }
        if !self.options.is_unattended {
            snapshot.proposals = Arc::new(self.store.mark(PROPOSALS)?.unwrap_or_default());
        }
        if self.workspace.has_github() {
            self.load_github(&mut snapshot, scopes)?;
        }
        self.load_digest(&mut snapshot)?;
        if let Some(git) = &self.workspace.git {
            self.load_checkout(git, &mut snapshot, scopes);
        }
        self.note_what_is_missing(&mut snapshot, scopes);
        Ok(snapshot)
    }

    /// The settings and the checkout's files, which tell a sync what to read.
    pub fn local_part(&self) -> Result<Snapshot> {
        let mut snapshot = self.blank_snapshot()?;
        if let Some(git) = &self.workspace.git {
            self.load_checkout(git, &mut snapshot, &[]);
        }
        Ok(snapshot)
    }

    fn blank_snapshot(&self) -> Result<Snapshot> {
        let rules = self.rules()?;
        Ok(Snapshot {
            now: self.options.now(),
            repo: self.workspace.name().into(),
            settings: Arc::new(rules.config.settings()),
            has_pipeline_config: rules.has_pipeline_config,
            has_github: self.workspace.has_github(),
            has_checkout: self.workspace.git.as_ref().is_some_and(|git| !git.is_bare),
            warnings: [self.workspace.notices(), rules.notices].concat(),
            ..Snapshot::default()
        })
    }

    fn note_what_is_missing(&self, snapshot: &mut Snapshot, scopes: &[Scope]) {
        let backend = snapshot.backend();
        for &scope in scopes {
            // A missing remote or checkout gets a row only if the scope was asked for, or holds the
            // records.
            let matters = (scopes != Scope::all() && scopes != Scope::tidy())
                || (scope.has_records() && snapshot.settings.uses_taxonomy());
            let why = match scope {
                _ if matters && scope.needs_github(backend) && !self.workspace.has_github() => {
                    crate::engine::repository::workspace::NO_REMOTE
                }
                _ if matters && scope.needs_checkout(backend) && self.workspace.git.is_none() => {
                    "There is no checkout of this repository here."
                }
                Scope::Docs | Scope::Plans
                    if !snapshot.has_all_records && has_documents(snapshot) =>
                {
                    "Not all records could be read, so every document is kept."
                }
                _ => continue,
            };
            snapshot.unread.insert(scope, why.to_owned());
        }
        let unlisted = snapshot
            .tree
            .unreadable
            .iter()
            .filter(|(path, _)| path.ends_with('/'));
        let affected = |folder: &str| match folder {
            crate::conventions::records::file::FOLDER => vec![Scope::Backlog, Scope::Specs],
            crate::conventions::claims::PIPELINES => vec![Scope::Claims],
            _ => vec![Scope::Docs, Scope::Plans],
        };
        let unlisted: Vec<_> = unlisted
            .flat_map(|(folder, why)| {
                affected(folder)
                    .into_iter()
                    .map(|scope| (scope, why.clone()))
            })
            .collect();
        snapshot.unread.extend(unlisted);
        snapshot.unread.retain(|scope, _| scopes.contains(scope));

        let has_convention = |issue: &Ticket| {
            let facets = Facets::of_issue(issue);
            ["origin", "risk", "ceremony"]
                .iter()
                .any(|key| facets.get(key).is_some())
                || issue.has_label("bot:in-progress")
        };
        if !snapshot.settings.uses_taxonomy()
            && scopes.iter().any(|scope| scope.has_records())
            && (Vec::from_iter(snapshot.open_issues())
                .into_par_iter()
                .any(has_convention)
                || !Record::files(snapshot).is_empty())
        {
            snapshot.warnings.push(
                "This repository seems to keep work records; set records.backend to tidy them in \
                 full."
                    .to_owned(),
            );
        }
    }

    fn load_github(&self, snapshot: &mut Snapshot, scopes: &[Scope]) -> Result<()> {
        let cache = &self.cache;
        if cache.is_read_only && !self.options.offline {
            snapshot.warnings.push(format!(
                "The cache {} cannot be written, so what is read now is not kept.",
                cache.path.display()
            ));
        }
        snapshot.repository = cache.get::<Header>()?.repository.map(Arc::new);
        snapshot.tickets = shared::tickets(cache, &snapshot.settings)?;
        if cache.rebuilds() > 0 && self.options.offline {
            snapshot.warnings.push(
                "The cache was damaged and has been emptied; a sync fills it again.".to_owned(),
            );
        }
        snapshot.merges = shared::merges(cache)?;
        let github_files = cache.get::<GithubFiles>()?;
        snapshot.workflow_labels = Arc::new(github_files.workflow_labels);
        snapshot.allowed_labels = Arc::new(self.store.mark(ALLOWED_LABELS)?.unwrap_or_default());
        if scopes.contains(&Scope::Issues) {
            let left_out = cache
                .get::<MergedPulls>()?
                .failure
                .map(|gap| format!("Among merged pull requests, {gap}."));
            snapshot.warnings.extend(left_out);
            snapshot.labelled_by_guess = Arc::new(self.labelled_by_guess(&snapshot.repo)?);
            snapshot.insights = Some(shared::insights(cache)?);

            let mut replies: Vec<SavedReply> = self.store.mark(SAVED_REPLIES)?.unwrap_or_default();
            replies.extend(crate::config::contact_links(&github_files.by_path));
            snapshot.more_replies = Arc::new(replies);
            snapshot.templates = Arc::new(crate::config::issue_templates(
                &github_files.by_path,
                &mut snapshot.warnings,
            ));
        }
        if scopes.contains(&Scope::Pulls) {
            self.load_for_pulls(snapshot)?;
        }
        snapshot.trial_merges = Arc::new(cache.get::<TrialMerges>()?.by_heads);
        snapshot.line_history = shared::line_histories(cache)?;
        snapshot.bot_records = Arc::new(crate::status::bots::records(snapshot));
        snapshot.ended_pulls = Arc::new(cache.get::<EndedPulls>()?.by_branch);
        snapshot.superseded = Arc::new(cache.get::<Superseded>()?.by_heads);

        let reviews = snapshot
            .open_pulls()
            .flat_map(|ticket| &ticket.pull)
            .flat_map(|pull| &pull.reviews);
        let by_reviews = reviews
            .filter(|review| !review.author.is_app)
            .filter_map(|review| Some((review.author.owned_login()?, review.author_can_push)));
        let asked = cache.get::<Writers>()?.answers.into_iter();
        let mut push_access = BTreeMap::new();
        for (login, can_push) in by_reviews.chain(asked.map(|(login, it)| (login, it.0))) {
            *push_access.entry(login).or_default() |= can_push;
        }
        snapshot.push_access = Arc::new(push_access);
        snapshot.head_sightings = Arc::new(cache.get()?);
        snapshot.policies = Arc::new(self.policies(
            &bases(snapshot.open_pulls()),
            &cache.get()?,
            &mut snapshot.warnings,
        ));

        self.load_completeness(snapshot, scopes)
    }

    fn load_for_pulls(&self, snapshot: &mut Snapshot) -> Result<()> {
        let cache = &self.cache;
        snapshot.past_pulls = shared::past_pulls(cache)?;
        snapshot.label_guesses = Arc::new(cache.get::<PullLabelGuesses>()?.by_number);
        snapshot.requestable = Arc::new(cache.get()?);
        snapshot.check_notes = Arc::new(cache.get()?);
        snapshot.labelled_by_guess = Arc::new(self.labelled_by_guess(&snapshot.repo)?);
        if snapshot.open_pulls().next().is_some() {
            let repository = snapshot.repository.as_deref();
            snapshot.admission = Arc::new(self.admission(repository, &mut snapshot.warnings)?);
            snapshot.code_owners = Arc::new(self.code_owners(repository, &mut snapshot.warnings)?);
        }
        Ok(())
    }

    /// Branches and files are read side by side. What fails makes its scopes unread, and the rest
    /// goes on.
    fn load_checkout(&self, git: &Git, snapshot: &mut Snapshot, scopes: &[Scope]) {
        let tree = self.load_files(git, snapshot);
        let undecodable = snapshot.files.iter().filter(|(_, content)| {
            matches!(***content, Content::Binary { .. }) && content.readable().is_err()
        });
        let mut unread = tree
            .unreadable
            .keys()
            .chain(undecodable.map(|(path, _)| path));
        let lacks_record =
            unread.any(|path| path.starts_with(crate::conventions::records::file::FOLDER));
        snapshot.has_all_records &= !(lacks_record && snapshot.backend() == Backend::LocalFiles);
        let wants_branches = scopes.contains(&Scope::Git)
            || (scopes.contains(&Scope::Plans) && has_documents(snapshot));
        // A stale issue's close is pre-filled only after a look at the history for signs that it
        // was built.
        let is_history_of_issues =
            |scope: &Scope| *scope == Scope::Issues && snapshot.settings.closes_stale();
        let for_issues = scopes
            .iter()
            .any(is_history_of_issues)
            .then_some(Scope::Backlog);
        let scopes = &Vec::from_iter(scopes.iter().copied().chain(for_issues));
        let of_history: Vec<Scope> = scopes
            .iter()
            .copied()
            .filter(|scope| {
                ![
                    Scope::Issues,
                    Scope::Threads,
                    Scope::Pulls,
                    Scope::Git,
                    Scope::Claims,
                ]
                .contains(scope)
            })
            .collect();
        let default = (wants_branches)
            .then(|| {
                self.workspace
                    .default_branch(snapshot.repository.as_deref())
            })
            .flatten();
        let stacked = snapshot
            .ended_pulls
            .values()
            .flatten()
            .filter(|pull| Some(&pull.base) != default.as_ref());
        let merges: Vec<String> = stacked
            .filter_map(|pull| pull.merge_commit.clone())
            .collect();
        let keep_days = snapshot.settings.trash.keep_days.get();
        let (branches, history) = std::thread::scope(|threads| {
            let branches = wants_branches.then(|| {
                threads.spawn(|| {
                    let checkout = git.checkout(keep_days)?;
                    anyhow::Ok((
                        git.lineage(
                            &checkout,
                            &merges,
                            default.as_deref(),
                            self.workspace.remote.as_deref(),
                        )?,
                        checkout,
                    ))
                })
            });
            let history = if of_history.is_empty() || git.is_bare {
                Ok(tree)
            } else {
                self.load_history(git, snapshot, tree, scopes)
            };
            (
                branches.map(|reader| reader.join().expect("reading git does not panic")),
                history,
            )
        });
        match history {
            Ok(tree) => snapshot.tree = Arc::new(tree),
            Err(error) => {
                // Files with no dates or history would be judged wrongly.
                snapshot.files.clear();
                snapshot.unread.extend(
                    of_history
                        .iter()
                        .map(|&scope| (scope, format!("{error:#}"))),
                );
            }
        }
        match branches {
            Some(Ok((lineage, checkout))) => {
                snapshot.unread.extend(
                    lineage
                        .unknown
                        .as_ref()
                        .map(|why| (Scope::Git, format!("Merge state is unknown: {why}."))),
                );
                for name in &checkout.unreadable_branches {
                    snapshot.warnings.push(format!(
                        "The name of branch {name} is not UTF-8, so it is left alone."
                    ));
                }
                snapshot.checkout = Some(Arc::new(checkout));
                snapshot.lineage = Some(Arc::new(Lineage {
                    remotes: self.workspace.remotes(),
                    ..lineage
                }));
            }
            Some(Err(error)) => {
                snapshot.unread.insert(Scope::Git, format!("{error:#}"));
            }
            None => {}
        }
    }
}
