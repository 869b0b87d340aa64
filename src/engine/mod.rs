//! The one path behind every front: sync, scan, plan, apply, verify, undo.
//!
//! [`Engine`] owns one repository's checkout, cache, store and way to GitHub, and lends each part
//! what it needs: `sync` fills the cache, `load` makes snapshots without the network, `run` writes,
//! and `auto` does all three unattended.

mod auto;
mod fronts;
mod judge;
mod load;
#[cfg(test)]
mod proof;
mod reading;
mod repository;
mod review;
mod run;
mod sweep;
mod sync;

pub use auto::AutoOutcome;
pub use fronts::doctor::{Diagnosis, Health};
pub use fronts::fleet::{Batch, Fleet};
pub use fronts::notifications::SeenTickets;
pub use fronts::updates::{Front, Reporter, WorkUpdate};
pub use judge::trial::{ModelTrial, TaskScore};
pub use load::ConsoleScan;
pub use load::fresh_scan::FreshScan;
pub use reading::consent::{Candidates, Consent, ConsentAnswer, ConsentQuestion};
pub use reading::{ReadingJob, RecordedAnswers};
pub use run::{Outcome, Prepared, Request, TrashItem};

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use crate::clock::Clock;
use crate::config::{Config, Environment};
use crate::domain::item::{Item, SavedDecision, Scope};
use crate::domain::run::{Run, RunId};
use crate::domain::settings::JudgeSettings;
use crate::domain::snapshot::{Insights, Snapshot};
use crate::domain::ticket::within_repo;
use crate::domain::usage;
use crate::github::{Budgets, Client};
use crate::scan::renewing::ShownScan;
use crate::store::{Cache, Store};
use load::Loader;
use load::rules::Rules;
use repository::gateway::Gateway;
use repository::workspace::Workspace;
use run::Runner;

/// What a front knows before anything is read.
#[derive(Clone, Default)]
pub struct Options {
    pub dir: PathBuf,
    pub repo: Option<String>,
    /// The repository to use where neither the options nor the checkout name one.
    pub fallback_repo: Option<String>,
    pub offline: bool,
    /// No model is asked, and nothing that one has said counts.
    pub is_unattended: bool,
    /// `--read` was given, which says yes to sending conversations for this one command.
    pub is_told_to_read: bool,
    /// The model's settings after the user has answered the question about consent. All copies
    /// share them.
    pub answered_judge: Arc<std::sync::Mutex<Option<JudgeSettings>>>,
    pub recorded_answers: Option<Arc<RecordedAnswers>>,
    /// The time that findings are judged by, if not the present.
    pub now: Option<Timestamp>,
    pub clock: Clock,
    pub budgets: Budgets,
    pub config_file: Option<PathBuf>,
    pub assignments: Vec<String>,
    pub environment: Environment,
}

impl Options {
    fn judge(&self, config: &Config) -> JudgeSettings {
        if self.is_unattended {
            return JudgeSettings::default();
        }
        let answered = self.answered_judge.lock().expect("no holder panics");
        answered.clone().unwrap_or_else(|| config.settings().judge)
    }

    fn now(&self) -> Timestamp {
        self.now.unwrap_or_else(|| {
            Timestamp::from_second(Timestamp::now().as_second()).expect("the present is in range")
        })
    }
}

/// One repository, with its checkout, cache and journal.
pub struct Engine {
    options: Options,
    workspace: Workspace,
    gateway: Gateway,
    config: Config,
    cache: Arc<Cache>,
    store: Store,
}

impl Engine {
    pub fn open(options: Options) -> Result<Self> {
        let config = Config::personal(
            &options.environment,
            options.config_file.as_deref(),
            &options.assignments,
        )?;
        let workspace = repository::workspace::locate(&options)?;
        let folders = options.environment.folders()?.join(&workspace.folder);
        let home = workspace.home_folder().unwrap_or(folders.data);
        Ok(Self {
            gateway: Gateway::new(workspace.repo.as_ref(), &options, config.settings().github)?,
            store: Store::open(&home)?,
            cache: Cache::open(&folders.cache)?.into(),
            workspace,
            config,
            options,
        })
    }

    fn loader(&self) -> Loader<'_> {
        Loader::new(
            &self.workspace,
            &self.cache,
            &self.options,
            &self.config,
            &self.store,
        )
    }

    fn runner(&self) -> Runner<'_> {
        Runner::new(self.loader(), &self.gateway, &self.store)
    }

    fn client(&self) -> Result<&Client> {
        self.gateway.client()
    }

    /// `owner/name` as it is now, or the folder's name for a checkout with no GitHub remote.
    pub fn name(&self) -> String {
        self.workspace.name()
    }

    /// Now or before a rename.
    pub fn is_called(&self, name: &str) -> bool {
        self.workspace.names().include(name)
    }

    pub fn now(&self) -> Timestamp {
        self.options.now()
    }

    /// Without what the repository itself sets.
    pub fn personal_config(&self) -> &Config {
        &self.config
    }

    pub fn environment(&self) -> &Environment {
        &self.options.environment
    }

    /// Whether the item's id is of this repository.
    pub fn owns(&self, id: &str) -> bool {
        let names = self.workspace.names();
        within_repo(id, &names.present).is_some() || names.updated(id).is_some()
    }

    pub fn has_github(&self) -> bool {
        self.workspace.has_github()
    }

    pub fn is_offline(&self) -> bool {
        self.options.offline
    }

    pub fn require_github(&self) -> Result<()> {
        if !self.has_github() {
            return Err(usage!("{}", repository::workspace::NO_REMOTE));
        }
        self.client().map(drop)
    }

    pub fn checkout(&self) -> Option<&Path> {
        Some(&self.workspace.git.as_ref()?.root)
    }

    pub fn path_in_checkout(&self, path: &str) -> Result<PathBuf> {
        self.workspace.path_in_checkout(path)
    }

    /// A text file as a commit has it: from the clone, or else from GitHub.
    pub async fn file_at(&self, commit: &str, path: &str) -> Result<Option<String>> {
        Ok(self.files_at(commit, &[path]).await?.pop().flatten())
    }

    async fn files_at(&self, commit: &str, paths: &[&str]) -> Result<Vec<Option<String>>> {
        let expressions = Vec::from_iter(paths.iter().map(|path| format!("{commit}:{path}")));
        if let Some(git) = &self.workspace.git
            && let Ok(texts) = git.texts(&expressions)
            && (texts.iter().all(Option::is_some)
                || (!git.is_partial() && git.resolve(&format!("{commit}^{{commit}}")).is_some()))
        {
            return Ok(texts);
        }
        let ids = self.client()?.object_ids(&expressions).await?;
        let found = Vec::from_iter(ids.iter().flatten().cloned());
        let mut texts = self.client()?.blobs(&found).await?.into_iter();
        Ok(ids
            .iter()
            .map(|id| id.as_ref().and_then(|_| texts.next()?))
            .collect())
    }
}

/// What fronts may ask of the [`Loader`].
impl Engine {
    pub fn rules(&self) -> Result<Rules> {
        self.loader().rules()
    }

    pub fn snapshot(&self, scopes: &[Scope]) -> Result<Snapshot> {
        self.loader().snapshot(scopes)
    }

    pub fn for_console(&self, shown: &mut Option<ShownScan>) -> Result<ConsoleScan> {
        self.loader().for_console(shown)
    }

    pub fn changed_issues(&self, shown: &ShownScan) -> Result<Option<ConsoleScan>> {
        self.loader().changed_issues(shown)
    }

    pub fn first_screen(&self) -> Option<(Snapshot, Vec<Item>)> {
        self.loader().first_screen()
    }

    pub fn keep_first_screen(&self, snapshot: &Snapshot, items: &[Item]) -> Result<()> {
        self.loader().keep_first_screen(snapshot, items)
    }

    pub fn learn(&self) -> Result<bool> {
        self.loader().learn()
    }

    pub fn likenesses(&self, numbers: &BTreeSet<u64>) -> Result<Insights> {
        self.loader().likenesses(numbers)
    }

    #[cfg(test)]
    pub fn decided_items(&self, snapshot: &Snapshot, scopes: &[Scope]) -> Result<Vec<Item>> {
        self.loader().decided_items(snapshot, scopes)
    }
}

/// What fronts may ask of the [`Runner`], and read of its journal.
impl Engine {
    pub async fn prepare(&self, request: Request) -> Result<Prepared> {
        self.runner().prepare(request).await
    }

    pub async fn prepare_locked(&self, request: Request) -> Result<Prepared> {
        self.runner().prepare_locked(request).await
    }

    pub async fn execute(
        &self,
        prepared: Prepared,
        cancel: &CancellationToken,
        report: Reporter<'_>,
    ) -> Result<Outcome> {
        self.runner().execute(prepared, cancel, report).await
    }

    pub async fn verify(&self, id: Option<RunId>) -> Result<Run> {
        self.runner().verify(id).await
    }

    pub fn run(&self, id: Option<RunId>) -> Result<Run> {
        self.runner().run(id)
    }

    pub fn interrupted(&self) -> Result<Vec<String>> {
        self.runner().interrupted()
    }

    pub fn import_journal(&self, name: &str, bytes: &[u8]) -> Result<RunId> {
        self.runner().import_journal(name, bytes)
    }

    pub fn trash_items(&self) -> Result<(Vec<TrashItem>, Vec<anyhow::Error>)> {
        self.runner().trash_items()
    }

    pub fn empty_trash(&self) -> Result<()> {
        self.runner().empty_trash()
    }

    /// Newest first.
    pub fn runs(&self) -> Result<Vec<Run>> {
        self.store.runs()
    }

    /// Oldest first.
    pub fn unsettled_runs(&self) -> Result<Vec<Run>> {
        self.store.unsettled_runs()
    }

    /// By item id.
    pub fn decisions(&self) -> Result<HashMap<String, SavedDecision>> {
        self.store.decisions()
    }
}
