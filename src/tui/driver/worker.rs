//! The console's slow work. It runs on threads and reports by message.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;

use crate::domain::item::{Kind, Scope};
use crate::engine::{ConsoleScan, Fleet, WorkUpdate};
use crate::github::{self, explain};
use crate::scan::Renewal;
use crate::scan::renewing::ShownScan;
use crate::tui::app::ConsoleMessage;
use crate::tui::board::RepoRows;
use crate::tui::filter::FoundTickets;
use crate::tui::sitting::SyncState;

const REPOSITORIES_AT_ONCE: usize = 3;
/// The scopes that a model is asked about after a sync.
const CONSULTED: &[Scope] = &[Scope::Issues, Scope::Threads, Scope::Backlog];

#[derive(Clone)]
pub struct Worker {
    pub fleet: Fleet,
    pub runtime: Handle,
    pub outbox: Sender<ConsoleMessage>,
    /// The scan that is shown for each repository. Its lock is held from reading to sending, so
    /// that an older snapshot never follows a newer one.
    pub loading: Arc<Vec<Mutex<Option<ShownScan>>>>,
}

impl Worker {
    pub fn new(fleet: Fleet, runtime: Handle, outbox: Sender<ConsoleMessage>) -> Self {
        Self {
            loading: Arc::new(fleet.0.iter().map(|_| Mutex::default()).collect()),
            fleet,
            runtime,
            outbox,
        }
    }

    pub fn send(&self, message: ConsoleMessage) {
        // No one is listening once the console has quit.
        _ = self.outbox.send(message);
    }

    pub fn spawn(&self, job: impl FnOnce(&Self) + Send + 'static) {
        let worker = self.clone();
        std::thread::spawn(move || job(&worker));
    }

    /// Does the job for each repository, a few at a time.
    pub fn on_each(&self, job: impl Fn(&Self, usize) + Sync) {
        let next = AtomicUsize::new(0);
        let count = self.fleet.0.len();
        let work = || loop {
            let repo = next.fetch_add(1, Ordering::Relaxed);
            if repo >= count {
                return;
            }
            job(self, repo);
        };
        std::thread::scope(|threads| {
            for _ in 0..count.min(REPOSITORIES_AT_ONCE) {
                threads.spawn(work);
            }
        });
    }

    /// Loads the rows of one scope, as fast as they can be had.
    pub fn load_first_rows(&self, repo: usize, scope: Scope) {
        let engine = &self.fleet.0[repo];
        let found = if scope == Scope::Issues {
            engine.first_screen()
        } else {
            engine.snapshot(&[scope]).ok().map(|snapshot| {
                let items = crate::scan::scan(&snapshot, &[scope]);
                (snapshot, items)
            })
        };
        if let Some((snapshot, items)) = found {
            let rows = RepoRows::new(
                ConsoleScan {
                    snapshot: Arc::new(snapshot),
                    items,
                    renewal: Renewal::Everything,
                },
                false,
            );
            self.send(ConsoleMessage::Loaded(repo, Ok(Box::new(rows))));
        }
    }

    pub fn load(&self, repo: usize) {
        self.load_rows(repo, false);
    }

    pub fn load_afresh(&self, repo: usize) {
        *self.loading[repo].lock().expect("no holder panics") = None;
        self.load(repo);
    }

    pub fn search(&self, word: String) {
        let mut found = Vec::new();
        for engine in &self.fleet.0 {
            match engine.tickets_with(&word) {
                Ok(numbers) => found.push((engine.name(), numbers)),
                Err(error) => self.send(ConsoleMessage::Notice(explain(&error))),
            }
        }
        self.send(ConsoleMessage::Found(word, FoundTickets::new(found)));
    }

    pub fn load_during_sync(&self, repo: usize) {
        self.load_rows(repo, !self.fleet.0[repo].is_offline());
    }

    fn load_rows(&self, repo: usize, is_syncing: bool) {
        let mut shown = self.loading[repo].lock().expect("no holder panics");
        let loaded = match self.fleet.0[repo].for_console(&mut shown) {
            Ok(mut scan) => {
                // During a first sync, an unread scope is expected, and a banner shows the
                // progress.
                if is_syncing && scan.snapshot.has_github && scan.snapshot.synced_at.is_none() {
                    scan.items.retain(|item| item.kind != Kind::Unread);
                }
                Ok(Box::new(RepoRows::new(scan, true)))
            }
            Err(error) => Err(explain(&error)),
        };
        self.send(ConsoleMessage::Loaded(repo, loaded));
    }

    /// Sends new rows for the issues that have changed. Errors are ignored, because they recur in
    /// the load that ends the sync, which reports them.
    fn load_changed_issues(&self, repo: usize) {
        let shown = self.loading[repo].lock().expect("no holder panics");
        let scan = shown
            .as_ref()
            .map(|it| self.fleet.0[repo].changed_issues(it));
        if let Some(Ok(Some(scan))) = scan {
            self.send(ConsoleMessage::Loaded(
                repo,
                Ok(Box::new(RepoRows::new(scan, true))),
            ));
        }
    }

    pub fn refresh(&self, repo: usize) {
        if self.fleet.0[repo].is_offline() {
            self.load(repo);
        } else {
            self.sync(repo);
        }
    }

    pub fn fill_empty_queue(&self, repo: usize) {
        let next_load = Cell::new(Instant::now());
        let report = |progress| self.on_sync_progress(repo, &progress, &next_load);
        self.runtime
            .block_on(self.fleet.0[repo].fill_empty_queue(&Scope::all(), &report));
    }

    /// Syncs the repository, learns from it and reloads its rows. Offline, nothing is fetched and
    /// it learns from the cache.
    pub fn sync(&self, repo: usize) {
        let engine = &self.fleet.0[repo];
        let next_load = Cell::new(Instant::now());
        let report = |progress| self.on_sync_progress(repo, &progress, &next_load);
        let synced = self.runtime.block_on(engine.sync(&Scope::all(), &report));
        super::memory::give_back();
        let learned = engine.learn();
        super::memory::give_back();
        if engine.llm().is_ok_and(|llm| llm.is_some()) {
            self.load(repo);
        }
        match self.runtime.block_on(engine.consult(CONSULTED, &report)) {
            Ok(None) => {}
            Ok(Some(cost)) => self.send(ConsoleMessage::Notice(cost)),
            Err(error) => self.send(ConsoleMessage::Notice(explain(&error))),
        }
        if !engine.is_offline() || learned.as_ref().is_ok_and(|has_changed| *has_changed) {
            self.load(repo);
        }
        let ending = match synced.and(learned) {
            Ok(_) => SyncState::Idle,
            Err(error) if error.downcast_ref().is_some_and(github::Error::is_limit) => {
                SyncState::Stopped(error.root_cause().to_string())
            }
            Err(error) => SyncState::Failed(explain(&error)),
        };
        self.send(ConsoleMessage::Synced(repo, ending));
    }

    /// Reports a sync's progress, and loads rows now and then so that they appear as they arrive.
    fn on_sync_progress(&self, repo: usize, progress: &WorkUpdate, next_load: &Cell<Instant>) {
        self.send(ConsoleMessage::Syncing(
            repo,
            progress.describe().unwrap_or_default(),
        ));
        let load = match progress {
            WorkUpdate::ChangedIssues(1..) => Self::load_changed_issues,
            WorkUpdate::Syncing { done: 1.., .. } => Self::load_during_sync,
            _ => return,
        };
        self.load_if_due(next_load, || load(self, repo));
    }

    /// Runs `load` unless the last load was too recent, so that loading takes no more than a fifth
    /// of the time.
    pub fn load_if_due(&self, next_load: &Cell<Instant>, load: impl FnOnce()) {
        if Instant::now() >= next_load.get() {
            let started = Instant::now();
            load();
            let pause = (started.elapsed() * 4).max(Duration::from_millis(500));
            next_load.set(Instant::now() + pause);
        }
    }
}
