//! The one path behind every front: sync, scan, plan, apply, verify, undo.

mod amendments;
mod clock;
mod commit;
mod console;
mod digest;
mod doctor;
mod execute;
mod facts;
mod files;
mod first_screen;
mod fleet;
mod learning;
mod locate;
mod observer;
mod opinions;
mod prepare;
#[cfg(test)]
mod proof;
mod review;
mod rules_source;
mod run_branch;
mod snapshot;
mod sweep;
mod sync;
mod trash;
mod unattended;

pub use clock::Clock;
pub use doctor::Health;
pub use execute::Outcome;
pub use fleet::{Batch, Fleet};
pub use prepare::{Prepared, Request};
pub use trash::TrashItem;
pub use unattended::Reader;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use crate::config::{Config, Environment, Folders};
use crate::git::Git;
use crate::github::{self, Client, Endpoint};
use crate::model::{Item, RepoName, Run, Scope, Snapshot, Stance, Task, usage};
use crate::store::{Cache, RunLock, Store};
use crate::text::{count, span};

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
    /// The time that findings are judged by, if not the present.
    pub now: Option<Timestamp>,
    pub clock: Clock,
    pub config_file: Option<PathBuf>,
    pub assignments: Vec<String>,
    pub environment: Environment,
}

/// One repository, with its checkout, cache and journal.
pub struct Engine {
    /// `owner/name`, or the folder's name for a checkout with no GitHub remote.
    pub name: String,
    pub store: Store,
    options: Options,
    github: Option<(RepoName, Endpoint)>,
    client: OnceLock<github::Result<Client>>,
    git: Option<Git>,
    /// The remote that stands for the repository.
    remote: Option<String>,
    /// `owner/name` by remote name.
    remotes: BTreeMap<String, String>,
    config: Config,
    folders: Folders,
    cache: Cache,
    notices: Vec<String>,
}

/// How slow work tells a front what it is doing.
#[derive(Clone, Debug)]
pub enum Report {
    Syncing {
        what: &'static str,
        done: usize,
        total: usize,
    },
    Asking {
        done: usize,
        total: usize,
    },
    /// A task of the run under way has moved on.
    Task {
        position: usize,
        task: Box<Task>,
    },
    Writing {
        left: usize,
        estimate: Duration,
    },
    Waiting {
        why: &'static str,
        pause: Duration,
        estimate: Duration,
    },
}

impl Report {
    pub fn describe(&self) -> Option<String> {
        let time = |duration: &Duration| span(duration.as_secs_f64().ceil() as i64);
        match self {
            Self::Syncing { what, done, total } => Some(format!("syncing {what} {done}/{total}")),
            Self::Asking { done, total } => Some(format!("asking the model {done}/{total}")),
            Self::Task { .. } => None,
            Self::Writing { left, estimate } => Some(format!(
                "{} to go, about {}",
                count(*left, "write"),
                time(estimate)
            )),
            Self::Waiting {
                why,
                pause,
                estimate,
            } => Some(format!(
                "Waiting {} for {why}; about {} to go",
                time(pause),
                time(estimate)
            )),
        }
    }
}

pub type Reporter<'a> = &'a dyn Fn(Report);

impl Engine {
    pub fn open(options: Options) -> Result<Self> {
        let config = Config::personal(
            &options.environment,
            options.config_file.as_deref(),
            &options.assignments,
        )?;
        let place = locate::locate(&options)?;
        let folders = options.environment.folders()?.join(&place.folder);
        let endpoint = |repo: RepoName| {
            Endpoint::new(&repo.host, &options.environment).map(|endpoint| (repo, endpoint))
        };
        Ok(Self {
            name: place.name,
            github: place.repo.map(endpoint).transpose()?,
            client: OnceLock::new(),
            git: place.git,
            remote: place.remote,
            remotes: place.remotes,
            notices: place.notices,
            store: Store::open(&folders.data)?,
            cache: Cache::open(&folders.cache)?,
            config,
            folders,
            options,
        })
    }

    pub fn now(&self) -> Timestamp {
        self.options.now.unwrap_or_else(|| {
            Timestamp::from_second(Timestamp::now().as_second()).expect("the present is in range")
        })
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
        id.strip_prefix(&self.name)
            .is_some_and(|rest| rest.starts_with(['#', '/', '@']))
    }

    pub fn has_github(&self) -> bool {
        self.github.is_some()
    }

    pub fn is_offline(&self) -> bool {
        self.options.offline
    }

    pub fn require_github(&self) -> Result<()> {
        if !self.has_github() {
            return Err(usage!("{}", locate::NO_REMOTE));
        }
        self.client().map(drop)
    }

    /// Made on first use: finding a token may mean running `gh`.
    fn client(&self) -> Result<&Client> {
        let Some((repo, endpoint)) = &self.github else {
            anyhow::bail!(locate::NO_REMOTE)
        };
        if self.options.offline {
            return Err(github::Error::Offline.into());
        }
        let connect = || {
            Client::new(
                endpoint.clone(),
                endpoint.token(&self.options.environment)?,
                repo.clone(),
                &self.config.settings().github,
            )
        };
        Ok(self
            .client
            .get_or_init(connect)
            .as_ref()
            .map_err(Clone::clone)?)
    }

    /// The items of a snapshot, as the operator's saved decisions leave them.
    pub fn decided_items(&self, snapshot: &Snapshot, scopes: &[Scope]) -> Result<Vec<Item>> {
        let saved = self.store.decisions()?;
        let mut items = crate::scan::scan(snapshot, scopes);
        if scopes.contains(&Scope::Issues) {
            self.keep_first_screen(snapshot, &items)?;
        }
        for item in &mut items {
            Stance::of(item, saved.get(&item.id), snapshot.now).apply_to(item);
        }
        Ok(items)
    }

    /// Every row that the console shows, before any decision.
    pub fn for_console(&self) -> Result<(Snapshot, Vec<Item>)> {
        let snapshot = self.snapshot(&Scope::all())?;
        let items = crate::scan::for_console(&snapshot);
        self.keep_first_screen(&snapshot, &items)?;
        Ok((snapshot, items))
    }

    /// What to tell the operator about runs that no live process is working on.
    pub fn interrupted(&self) -> Result<Vec<String>> {
        let runs = self.store.unsettled_runs()?;
        if runs.is_empty() || RunLock::try_acquire(&self.folders.data)?.is_none() {
            return Ok(Vec::new());
        }
        let describe = |run: &Run| {
            let in_flight: Vec<_> = run
                .tasks
                .iter()
                .filter(|task| task.is_in_flight())
                .collect();
            let at = in_flight.last().map(|task| {
                format!(
                    " at {} ({})",
                    task.order.subject.target.name(),
                    task.summary()
                )
            });
            let open = run.tasks.iter().filter(|task| !task.is_settled()).count();
            format!(
                "{} was interrupted{}, with {open} of {} unsettled",
                run.title(),
                at.unwrap_or_default(),
                count(run.tasks.len(), "action")
            )
        };
        Ok(runs.iter().map(describe).collect())
    }
}
