//! All that was read, and the time that ages are measured from.

mod checkout;
mod insight;
mod opinion;
mod tree;

pub use checkout::{
    Branch, Checkout, Content, Integration, Lineage, OverdueRemoval, Tracking, Trashed, USUAL_MODE,
    Worktree,
};
pub use insight::{
    Fix, Guess, Insight, Insights, IssueTemplate, MergeSummary, Merges, Similar, Tally,
};
pub use opinion::{Class, Classification, DraftCommit, Opinion, Opinions, Replacement, Ruling};
pub use tree::{LoggedCommit, PathPattern, Tree, TreeFile, is_tidy_commit};

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use arcstr::ArcStr;
use jiff::Timestamp;

use crate::domain::item::{Scope, Target};
use crate::domain::settings::{Backend, Settings, ThreadSettings};
use crate::domain::ticket::PullEnding;
use crate::domain::ticket::{
    Author, EndedPull, Label, LineHistory, Milestone, Permission, Repository, Thread, Ticket,
    same_login,
};

/// A part that only some scopes need is `None` until it is loaded, so that no rule takes it for
/// empty.
///
/// Large parts are shared, so a copy to try steps on is cheap.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub now: Timestamp,
    /// `owner/name`, or the folder's name for a checkout with no GitHub remote.
    pub repo: ArcStr,
    pub settings: Arc<Settings>,
    /// `None` without GitHub, or before the first sync.
    pub repository: Option<Arc<Repository>>,
    pub synced_at: Option<Timestamp>,
    pub tickets: BTreeMap<u64, Arc<Ticket>>,
    /// Issues that this account filed lately, read to find one that a run may have created.
    pub filed: Vec<Arc<Ticket>>,
    /// Claim refs on GitHub, by full name.
    pub refs: Option<BTreeMap<String, String>>,
    /// Whether each login can push, where GitHub has said.
    pub push_access: Arc<BTreeMap<String, bool>>,
    pub head_sightings: Arc<crate::domain::ticket::HeadSightings>,
    /// The history of each thread's lines, by [`crate::domain::ticket::Pull::history_key`].
    pub line_history: Arc<BTreeMap<String, LineHistory>>,
    /// For each bot's login, in how many of its threads the flagged lines were later changed.
    pub bot_records: Arc<BTreeMap<String, Tally>>,
    /// The review policy of each base branch.
    pub policies: Arc<BTreeMap<String, Policy>>,
    /// The ended pull requests, by the name of the branch that they were made from.
    pub ended_pulls: Arc<BTreeMap<String, Vec<EndedPull>>>,
    /// By [`crate::domain::ticket::Pull::heads_key`]: whether the base already has all of a pull
    /// request's changes.
    pub superseded: Arc<BTreeMap<String, bool>>,
    pub insights: Option<Arc<Insights>>,
    pub templates: Arc<Vec<IssueTemplate>>,
    pub merges: Arc<Merges>,
    /// The newest ended pull requests, by number.
    pub past_pulls: Arc<BTreeMap<u64, crate::domain::ticket::PullSummary>>,
    /// The guessed label of each open pull request, by number.
    pub label_guesses: Arc<BTreeMap<u64, Guess>>,
    pub requestable: Arc<crate::domain::ticket::Requestable>,
    pub code_owners: Arc<crate::domain::ticket::CodeOwners>,
    pub admission: Arc<crate::domain::ticket::Admission>,
    pub check_notes: Arc<crate::domain::ticket::CheckNotes>,
    /// By [`crate::domain::ticket::Pull::heads_key`]: whether git found a conflict, where GitHub
    /// has not said.
    pub trial_merges: Arc<BTreeMap<String, bool>>,
    pub sitting: crate::domain::item::SittingNotes,
    pub seen: Arc<crate::domain::status::Seen>,
    /// The replies that the operator has saved in the console, and the contact links of the issue
    /// templates.
    pub more_replies: Arc<Vec<crate::domain::settings::SavedReply>>,
    /// Issues whose type or area was last set by approving tidewatch's own guess.
    pub labelled_by_guess: Arc<BTreeSet<u64>>,
    /// The names that a workflow may be using as labels, in lower case.
    pub workflow_labels: Arc<BTreeSet<String>>,
    /// The labels that the operator has allowed in approve-all by pressing a key.
    pub allowed_labels: Arc<BTreeSet<String>>,
    pub opinions: Arc<Opinions>,
    /// What coding agents have proposed. Some proposals may have lapsed.
    pub proposals: Arc<Vec<crate::domain::proposal::Proposal>>,
    pub readings: Arc<crate::domain::reading::Readings>,
    pub digest: Option<Arc<Ticket>>,
    /// The keys of what unattended runs have left for a person.
    pub pending_review: Arc<BTreeSet<String>>,
    /// Each item's draft commit, or the reason why there can be none, by item id.
    pub draft_commits: Arc<BTreeMap<String, Result<DraftCommit, String>>>,
    /// The tip of each pushed branch, by remote and branch. It is empty if there is no such branch.
    pub pushed: BTreeMap<(String, String), String>,
    /// The checked-out commit. Only a run that commits reads it.
    pub head: Option<crate::domain::run::HeadCommit>,
    pub has_pipeline_config: bool,
    pub has_github: bool,
    pub has_checkout: bool,
    /// The open pull request whose branch is checked out.
    pub current_pull: Option<u64>,
    /// Whether closed records were read too.
    pub has_all_records: bool,
    pub tree: Arc<Tree>,
    pub checkout: Option<Arc<Checkout>>,
    pub lineage: Option<Arc<Lineage>>,
    /// The contents of files, by path from the root of the checkout.
    pub files: BTreeMap<String, Arc<Content>>,
    /// Scopes that could not be read, and why.
    pub unread: BTreeMap<Scope, String>,
    pub warnings: Vec<String>,
}

/// What a pull request's base branch says about reviews.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub settings: ThreadSettings,
    /// The policy files that it has.
    pub files: BTreeMap<String, String>,
    pub patterns: Vec<KnownPattern>,
    /// The path of the policy file that is the operator's own, which no one else has seen.
    pub private_file: Option<String>,
}

impl Policy {
    /// The files that may go to a model.
    pub fn public_files(&self) -> impl Iterator<Item = (&String, &String)> {
        self.files
            .iter()
            .filter(|(path, _)| self.private_file.as_ref() != Some(path))
    }
}

/// A recurring finding: one heading of a `docs/review-*.md`.
#[derive(Clone, Debug, serde::Serialize)]
pub struct KnownPattern {
    pub file: String,
    pub line: usize,
    pub section: String,
    pub is_bug: bool,
}

impl Snapshot {
    pub fn ticket(&self, number: u64) -> Option<&Ticket> {
        self.tickets.get(&number).map(Arc::as_ref)
    }

    /// The target's ticket. For a thread, that is the pull request that it is on.
    pub fn ticket_of(&self, target: &Target) -> Option<&Ticket> {
        self.ticket(target.number()?)
    }

    pub fn thread_of(&self, target: &Target) -> Option<&Thread> {
        let Target::Thread { number, id, .. } = target else {
            return None;
        };
        self.ticket(*number)?.thread(id)
    }

    pub fn is_open_pull(&self, number: u64) -> bool {
        self.ticket(number)
            .is_some_and(|it| it.is_open() && it.pull.is_some())
    }

    pub fn label(&self, name: &str) -> Option<&Label> {
        self.repository.as_ref()?.label(name)
    }

    pub fn milestone(&self, title: &str) -> Option<&Milestone> {
        self.repository.as_ref()?.milestone(title)
    }

    pub fn ticket_mut(&mut self, number: u64) -> Option<&mut Ticket> {
        self.tickets.get_mut(&number).map(Arc::make_mut)
    }

    /// The clone's branches and worktrees, and how they stand to the default branch.
    pub fn branches(&self) -> Option<(&Checkout, &Lineage)> {
        self.checkout.as_deref().zip(self.lineage.as_deref())
    }

    /// What history says of an issue.
    pub fn insight(&self, number: u64) -> Option<&Insight> {
        self.insights.as_ref()?.get(&number).map(Arc::as_ref)
    }

    pub fn claim_ref(&self, name: &str) -> Option<&String> {
        self.refs.as_ref()?.get(name)
    }

    pub fn file(&self, path: &str) -> Option<&Content> {
        self.files.get(path).map(Arc::as_ref)
    }

    /// The files under `folder`, which must end with a slash.
    pub fn files_in<'a>(
        &'a self,
        folder: &'a str,
    ) -> impl Iterator<Item = (&'a String, &'a Arc<Content>)> {
        self.files
            .range(folder.to_owned()..)
            .take_while(move |(path, _)| path.starts_with(folder))
    }

    pub fn backend(&self) -> Backend {
        self.settings.records.backend.unwrap_or(if self.has_github {
            Backend::GithubIssues
        } else {
            Backend::LocalFiles
        })
    }

    /// Whether the source was loaded. If it was not, its absence from the snapshot means nothing.
    pub fn has_loaded(&self, source: &Source) -> bool {
        match source {
            Source::Checkout => self.checkout.is_some(),
            Source::Refs => self.refs.is_some(),
            Source::Repository => self.repository.is_some(),
            Source::Pushed(place) => self.pushed.contains_key(place),
            // Each of these is asked for by name before it is probed.
            Source::Ticket(_) | Source::FiledSince(_) | Source::File(_) | Source::Head => true,
        }
    }

    /// Whether GitHub left out so much of the source that nothing can be concluded from it.
    pub fn is_partial(&self, source: &Source) -> bool {
        matches!(source,
            Source::Ticket(number) if self.ticket(*number).is_some_and(Ticket::is_partial))
    }

    /// All issues, open or closed, in order of number.
    pub fn issues(&self) -> impl DoubleEndedIterator<Item = &Ticket> {
        self.tickets
            .values()
            .map(Arc::as_ref)
            .filter(|ticket| ticket.pull.is_none())
    }

    /// The most similar issues, best first. Those that the issue or its comments cite are always
    /// among them.
    pub fn similar(&self, number: u64) -> impl Iterator<Item = (&Ticket, f32)> {
        let scored = self
            .insight(number)
            .into_iter()
            .flat_map(|insight| &insight.similar);
        let mut all =
            Vec::from_iter(scored.filter_map(|it| Some((self.ticket(it.number())?, it.score))));
        let texts = self
            .ticket(number)
            .filter(|it| it.pull.is_none())
            .into_iter()
            .flat_map(Ticket::texts);
        let cited =
            BTreeSet::from_iter(texts.flat_map(|it| crate::prose::references(it, &self.repo)));
        let others = cited
            .iter()
            .filter_map(|it| self.ticket(*it))
            .filter(|it| it.pull.is_none() && it.number != number);
        let unscored = Vec::from_iter(
            others
                .filter(|it| all.iter().all(|(own, _)| own.number != it.number))
                .take(Similar::SHOWN),
        );
        all.extend(unscored.into_iter().map(|it| (it, 0.0)));
        while all.len() > Similar::SHOWN {
            let weakest = all.iter().rposition(|(it, _)| !cited.contains(&it.number));
            all.remove(weakest.filter(|at| *at > 0).unwrap_or(all.len() - 1));
        }
        all.into_iter()
    }

    pub fn open_issues(&self) -> impl Iterator<Item = &Ticket> {
        self.issues().filter(|issue| issue.is_open())
    }

    pub fn open_pulls(&self) -> impl Iterator<Item = &Ticket> {
        self.tickets
            .values()
            .map(Arc::as_ref)
            .filter(|ticket| ticket.is_open() && ticket.pull.is_some())
    }

    /// The open pull requests, each as its ticket and its pull request fields.
    pub fn pulls(&self) -> impl Iterator<Item = (&Ticket, &crate::domain::ticket::Pull)> {
        self.open_pulls()
            .filter_map(|ticket| Some((ticket, ticket.pull.as_deref()?)))
    }

    fn latest_merges(&self) -> impl Iterator<Item = &PullEnding> + Clone {
        const LATEST: usize = 50;
        let endings = self
            .past_pulls
            .values()
            .rev()
            .filter_map(|it| it.ending.as_ref());
        endings.filter(|it| it.is_merged).take(LATEST)
    }

    /// The bot that has made most of the latest merges, if one has.
    pub fn merging_bot(&self) -> Option<&str> {
        let bots = Vec::from_iter(
            self.latest_merges()
                .filter_map(|it| it.merging_bot.as_deref()),
        );
        bots.first()
            .copied()
            .filter(|_| 2 * bots.len() > self.latest_merges().count())
    }

    /// The merge methods that the repository and the base's rules allow, those used most in recent
    /// merges first.
    pub fn merge_methods(
        &self,
        pull: &crate::domain::ticket::Pull,
    ) -> Vec<crate::domain::ticket::MergeMethod> {
        let used = self.latest_merges().filter_map(|it| it.method);
        let mut allowed = self
            .repository
            .as_ref()
            .map(|it| it.merge_methods.clone())
            .unwrap_or_default();
        allowed.retain(|it| !pull.rules.forbidden_methods.contains(it));
        allowed.sort_by_key(|method| {
            std::cmp::Reverse(used.clone().filter(|it| it == method).count())
        });
        allowed
    }

    pub fn is_named_by_workflow(&self, label: &str) -> bool {
        self.workflow_labels.contains(&label.to_lowercase())
    }

    /// Whether the label is allowed in approve-all, by a key press or by `issues.safe_labels`.
    pub fn is_label_allowed(&self, label: &str) -> bool {
        let mut allowed = self
            .allowed_labels
            .iter()
            .chain(&self.settings.issues.safe_labels);
        allowed.any(|it| crate::domain::ticket::same_name(it, label))
    }

    pub fn default_branch(&self) -> Option<&str> {
        Some(&self.repository.as_ref()?.default_branch.as_ref()?.name)
    }

    /// Whether a pull request's head is in this repository, and not in a fork.
    pub fn is_own_repo(&self, head_repo: Option<&str>) -> bool {
        head_repo.is_some_and(|it| it.eq_ignore_ascii_case(&self.repo))
    }

    /// Whole days since `then`.
    pub fn days_since(&self, then: Timestamp) -> i64 {
        (self.now.as_second() - then.as_second()).max(0) / 86_400
    }

    /// Whether the account has at least this access. If GitHub does not report its rights, this is
    /// true and GitHub is left to refuse.
    pub fn may(&self, needed: Permission) -> bool {
        self.repository
            .as_ref()
            .and_then(|repository| repository.permission)
            .is_none_or(|held| held >= needed)
    }

    /// Whether the author's markers count. Those of the account that tidewatch runs as always do,
    /// whatever its access.
    pub fn is_own_or_trusted(&self, author: &Author) -> bool {
        author.is_viewer || self.trusts(author)
    }

    pub fn trusts(&self, author: &Author) -> bool {
        let Some(login) = author.login.as_deref() else {
            return false;
        };
        author.is_insider()
            || (author.is_viewer && self.may(Permission::Write))
            || self.push_access.get(login) == Some(&true)
            || self
                .settings
                .trust
                .users
                .iter()
                .any(|user| same_login(user, login) && user.ends_with("[bot]") == author.is_app)
    }

    /// A copy holding only what the basis of `target` is made from.
    pub fn about(&self, target: &Target) -> Self {
        let mut part = Self {
            checkout: self.checkout.clone(),
            ..Self::default()
        };
        let ticket = target
            .number()
            .or(target.claimed_issue())
            .and_then(|number| self.tickets.get_key_value(&number));
        part.tickets
            .extend(ticket.map(|(number, ticket)| (*number, ticket.clone())));
        match target {
            Target::Record { path } | Target::File { path } => {
                part.files.extend(
                    self.files
                        .get(path)
                        .map(|content| (path.clone(), content.clone())),
                );
            }
            Target::Ref { .. } => part.refs = self.refs.clone(),
            _ => {}
        }
        part
    }
}

/// A part of the world that can be read afresh on its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    Repository,
    Ticket(u64),
    FiledSince(Timestamp),
    Refs,
    Checkout,
    /// The checked-out commit.
    Head,
    File(String),
    /// A git remote, and a branch there.
    Pushed((String, String)),
}

impl Source {
    pub fn of(target: &Target) -> Vec<Self> {
        match target {
            Target::Issue { number } | Target::Pull { number } | Target::Thread { number, .. } => {
                vec![Self::Ticket(*number)]
            }
            Target::Record { path } | Target::File { path } => vec![Self::File(path.clone())],
            Target::Worktree { .. } | Target::Branch { .. } | Target::Trash { .. } => {
                vec![Self::Checkout]
            }
            Target::Ref { .. } => target
                .claimed_issue()
                .map(Self::Ticket)
                .into_iter()
                .chain([Self::Refs])
                .collect(),
            Target::Scope { .. } => Vec::new(),
        }
    }

    pub fn is_remote(&self) -> bool {
        !matches!(
            self,
            Self::Checkout | Self::Head | Self::File(_) | Self::Pushed(_)
        )
    }
}
