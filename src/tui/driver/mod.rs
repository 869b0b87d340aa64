//! Connects the app to the engines: feeds it messages, and performs the side effects that it names.

mod drafts;
mod handing_over;
mod inquiries;
mod memory;
mod perform;
mod reading;
mod reviewing;
mod unsaved;
mod worker;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use anyhow::Result;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::app::{App, ConsoleMessage};
use super::board::{Board, RepoRows};
use super::foreground::Foreground;
use super::keymap::Keymap;
use super::look::Look;
use super::panes;
use super::sitting::{RepoState, Sitting, SyncState};
use crate::config::Config;
use crate::domain::item::Choice;
use crate::domain::settings::ReadMode;
use crate::engine::{Engine, Fleet};
use crate::github::explain;
use crate::text::count;
use drafts::{SAVE_INTERVAL, SavedDrafts};
use inquiries::Inquiries;
use reading::BackgroundReading;
use unsaved::SaveQueue;
use worker::Worker;

pub struct Driver {
    pub app: App,
    worker: Worker,
    inbox: Receiver<ConsoleMessage>,
    /// This stops the run that is under way.
    cancel: CancellationToken,
    inquiries: Inquiries,
    reading: BackgroundReading,
    /// The program that is to get the terminal next.
    pub foreground: Option<Foreground>,
    /// Where exports go.
    pub folder: PathBuf,
    drafts: SavedDrafts,
    saves: SaveQueue,
    /// Whether a refresh was asked for during a sync, which may already have passed the change that
    /// the operator is waiting for.
    wants_another_sync: bool,
    /// The last key was a `q` that was held up, because something is not saved.
    has_warned_of_loss: bool,
    /// Each store's count of writes by other processes, as it was when its decisions were last
    /// read.
    decisions_read_at: Vec<i64>,
}

fn repo_state(engine: &Arc<Engine>) -> RepoState {
    let sync = if !engine.has_github() {
        SyncState::NoRemote
    } else if engine.is_offline() {
        SyncState::Offline
    } else {
        SyncState::Idle
    };
    RepoState {
        name: engine.name(),
        sync,
        is_first_read: engine.was_never_synced(),
        interrupted: Vec::new(),
        failure: None,
    }
}

fn config_of(fleet: &Fleet) -> Result<Config> {
    let first = &fleet.0[0];
    Ok(if fleet.is_many() {
        first.personal_config().clone()
    } else {
        first.rules()?.config
    })
}

fn begin_sitting(fleet: &Fleet, config: &Config, drafts: &SavedDrafts) -> Result<Sitting> {
    let first = &fleet.0[0];
    let settings = config.settings();
    let mut sitting = Sitting {
        look: Look::new(&settings.console, first.environment())?,
        keymap: Keymap::new(config)?,
        columns: settings.console.columns.clone(),
        has_mouse: settings.console.mouse.unwrap_or(true),
        model: first.llm()?.map(|llm| llm.destination()),
        left_to_read: 0,
        repos: fleet.0.iter().map(repo_state).collect(),
        board: Board::of(fleet.0.len()),
        views: settings.views,
        drafts: drafts.texts.clone(),
    };
    for engine in fleet.0.iter().rev() {
        sitting.views.extend(engine.console().views()?);
    }
    Ok(sitting)
}

impl Driver {
    /// Bad settings are an error here, before the screen is taken over.
    pub fn new(fleet: Fleet, runtime: Handle) -> Result<Self> {
        let drafts = SavedDrafts::load(&fleet)?;
        let config = config_of(&fleet)?;
        let mut app = App::new(begin_sitting(&fleet, &config, &drafts)?);
        app.notice = drafts.reminder();
        if let Some(name) = config.settings().console.view {
            app.open_view(&name)?;
        }
        let (outbox, inbox) = channel();
        Ok(Self {
            app,
            drafts,
            saves: SaveQueue::default(),
            wants_another_sync: false,
            has_warned_of_loss: false,
            decisions_read_at: vec![0; fleet.0.len()],
            worker: Worker::new(fleet, runtime, outbox),
            inbox,
            cancel: CancellationToken::new(),
            inquiries: Inquiries::default(),
            reading: BackgroundReading::default(),
            foreground: None,
            folder: ".".into(),
        })
    }

    pub fn sender(&self) -> Sender<ConsoleMessage> {
        self.worker.outbox.clone()
    }

    pub fn first_engine(&self) -> &Engine {
        &self.worker.fleet.0[0]
    }

    pub fn start(&mut self) {
        let scope = panes::spec(self.app.queue.pane()).first_scope;
        let is_first = !self.app.sitting.is_loaded();
        self.note_syncing();
        self.worker.spawn(move |worker| {
            if is_first {
                worker.on_each(|worker, repo| worker.load_first_rows(repo, scope));
            }
            worker.on_each(Worker::load_during_sync);
            crate::text::patterns::free_tables();
            memory::give_back();
            if worker.fleet.is_many() {
                worker.on_each(Worker::fill_empty_queue);
            }
            worker.on_each(Worker::sync);
        });
    }

    /// Loads a repository's rows again whenever an agent has staged something there.
    pub fn watch_proposals(&self) {
        let times =
            |fleet: &Fleet| Vec::from_iter(fleet.0.iter().map(|it| it.proposals_changed_at()));
        let mut known = times(&self.worker.fleet);
        self.worker.spawn(move |worker| {
            loop {
                std::thread::sleep(Duration::from_millis(500));
                let now = times(&worker.fleet);
                for repo in (0..now.len()).filter(|&repo| now[repo] != known[repo]) {
                    worker.load(repo);
                }
                known = now;
            }
        });
    }

    pub fn refresh(&mut self) {
        if self.app.sitting.is_syncing() {
            self.wants_another_sync = true;
            self.app.notice = Some("It will sync once more when this sync ends.".to_owned());
            return;
        }
        self.note_syncing();
        self.worker.spawn(|worker| worker.on_each(Worker::refresh));
    }

    fn note_syncing(&mut self) {
        for repo in &mut self.app.sitting.repos {
            if repo.sync.can_sync() {
                repo.sync = SyncState::Running("syncing".to_owned());
            }
        }
    }

    /// How long to wait for a message. Only a countdown, a draft and the age of the cache need time
    /// to pass.
    pub fn patience(&self) -> Duration {
        if self.app.is_running() || self.drafts.is_behind(&self.app) || !self.saves.is_empty() {
            SAVE_INTERVAL
        } else {
            Duration::from_secs(60)
        }
    }

    /// Waits for a message, then takes all that are there, so that a burst costs one frame. Says
    /// whether one was a key.
    pub fn handle_waiting(&mut self, patience: Duration) -> bool {
        if self.drafts.is_due(&self.app) {
            self.queue_drafts();
            self.save_in_background(ConsoleMessage::Notice);
        }
        let mut next = self.inbox.recv_timeout(patience).ok();
        if next.is_none() && !self.saves.is_empty() {
            self.save_in_background(ConsoleMessage::Notice);
        }
        while let Some(message) = next.take() {
            let is_key = matches!(message, ConsoleMessage::Key(_));
            // A preview is drawn before any key that follows it is taken.
            let must_be_seen = matches!(
                message,
                ConsoleMessage::Answered(_) | ConsoleMessage::Loaded(..)
            );
            self.handle(message);
            if is_key {
                return true;
            }
            if !must_be_seen && !self.app.has_quit() {
                next = self.inbox.try_recv().ok();
            }
        }
        false
    }

    /// Handles messages until no job is left.
    #[cfg(test)]
    pub fn settle(&mut self) {
        loop {
            // Every job holds a copy of the worker.
            let was_idle = Arc::strong_count(&self.worker.loading) == 1;
            match self.inbox.try_recv() {
                Ok(message) => self.handle(message),
                Err(_) if was_idle => return,
                Err(_) => std::thread::sleep(Duration::from_millis(2)),
            }
        }
    }

    pub fn handle(&mut self, message: ConsoleMessage) {
        if let ConsoleMessage::Loaded(repo, loaded) = message {
            return self.on_loaded(repo, loaded);
        }
        // The warning at quitting says more than the failure of one more save.
        if self.has_warned_of_loss && matches!(message, ConsoleMessage::Notice(_)) {
            return;
        }
        let is_key = matches!(message, ConsoleMessage::Key(_));
        let is_end_of_sync = matches!(message, ConsoleMessage::Synced(..));
        if is_key
            && !self.saves.is_writing()
            && let Err(error) = self.take_in_other_decisions()
        {
            self.app.notice = Some(explain(&error));
        }
        for effect in self.app.update(message) {
            if let Err(error) = self.perform(effect) {
                self.handle(ConsoleMessage::Failed(explain(&error)));
            }
        }
        if is_key {
            self.warn_of_loss();
        }
        if is_end_of_sync {
            self.read_sitting();
        }
        self.follow_reading();
        if is_end_of_sync
            && !self.app.sitting.is_syncing()
            && std::mem::take(&mut self.wants_another_sync)
        {
            self.refresh();
        }
    }

    /// Has the model read the undecided rows, if the settings ask for that.
    fn read_sitting(&mut self) {
        let fleet = &self.worker.fleet;
        let engines = fleet.0.iter().zip(&self.app.sitting.repos);
        let is_read = |(engine, repo): &(&Arc<Engine>, &RepoState)| {
            repo.sync == SyncState::Idle && engine.read_mode() == Some(ReadMode::Always)
        };
        let names = Vec::from_iter(engines.filter(is_read).map(|(engine, _)| engine.name()));
        if !names.is_empty() {
            let mut jobs = self.app.queue.unread_in_sitting(&self.app.sitting.board);
            jobs.retain(|job| names.iter().any(|it| *it == job.snapshot.repo));
            self.reading.offer(jobs, &self.worker);
        }
        self.note_model();
    }

    /// A sync or an answer about consent may have brought a model into use.
    fn note_model(&mut self) {
        let in_use = self.worker.fleet.0.iter().find_map(|it| it.llm().ok()?);
        self.app.sitting.model = in_use.map(|llm| llm.destination());
    }

    fn follow_reading(&mut self) {
        self.app.sitting.left_to_read = self.reading.left();
        let row = self.app.queue.current_row(&self.app.sitting.board);
        if let Some(row) = row.filter(|_| self.app.sitting.left_to_read > 0) {
            self.reading
                .follow(|job| job.item.subject == *row.subject());
        }
    }

    fn queue_drafts(&mut self) {
        let changes = self.drafts.take_changes(&self.app);
        self.saves.unsaved().changes.extend(changes);
    }

    /// Saves in the background. A failure is reported as the given kind of message.
    fn save_in_background(&self, tell: fn(String) -> ConsoleMessage) {
        let saves = self.saves.clone();
        self.worker.spawn(move |worker| {
            if let Err(error) = saves.save(&worker.fleet) {
                worker.send(tell(explain(&error)));
            }
        });
    }

    /// Saves everything and waits for the disk, so it is used only when the console closes.
    fn save_all(&mut self) -> Result<()> {
        self.queue_drafts();
        self.saves.save(&self.worker.fleet)
    }

    /// Holds up the first `q` while something cannot be saved.
    fn warn_of_loss(&mut self) {
        let has_warned = std::mem::take(&mut self.has_warned_of_loss);
        if self.app.has_quit() && !has_warned && self.save_all().is_err() {
            self.has_warned_of_loss = true;
            self.app.stay(
                "Your work is not saved. Free some space; or {quit} again leaves, and \
                prints your texts.",
            );
        }
    }

    fn on_loaded(&mut self, repo: usize, loaded: Result<Box<RepoRows>, String>) {
        self.app.sitting.repos[repo].failure = match loaded {
            Ok(rows) => self
                .show_rows(repo, *rows)
                .err()
                .map(|error| explain(&error)),
            Err(why) => Some(why),
        };
        if self.app.sitting.is_loaded() {
            for key in std::mem::take(&mut self.app.typed_ahead) {
                self.handle(ConsoleMessage::Key(key));
            }
            // No other program is started for a key that was typed ahead, because the console would
            // still take that program's input.
            self.foreground = None;
        }
    }

    /// Another console or a script may have decided meanwhile, and a key must act on what holds
    /// now.
    fn take_in_other_decisions(&mut self) -> Result<()> {
        for (repo, engine) in self.worker.fleet.0.iter().enumerate() {
            let changes = engine.console().outside_changes()?;
            if self.decisions_read_at[repo] != changes {
                self.decisions_read_at[repo] = changes;
                let saved = self.saves.decisions_of(engine)?;
                self.app.sitting.board.replace_decisions(repo, saved);
            }
        }
        Ok(())
    }

    /// Decisions are read here, on the thread that saves them, so that none is lost between a load
    /// and its arrival.
    fn show_rows(&mut self, repo: usize, rows: RepoRows) -> Result<()> {
        let engine = &self.worker.fleet.0[repo];
        self.app.sitting.repos[repo].name = engine.name();
        self.app.sitting.repos[repo].interrupted = engine.interrupted()?;
        self.decisions_read_at[repo] = engine.console().outside_changes()?;
        let old = self.app.load(repo, rows, self.saves.decisions_of(engine)?);
        std::thread::spawn(move || drop(old));
        // The new rows may have words that the filter looks for.
        self.handle(ConsoleMessage::Redraw);
        Ok(())
    }

    /// Gives the lines to print once the terminal is back to normal.
    pub fn finish(&mut self) -> Result<Vec<String>> {
        self.reading.end();
        if let Err(error) = self.save_all() {
            let drafts = self.app.all_drafts().into_iter();
            let texts = self.saves.unsaved().texts().into_iter().chain(drafts);
            let printed: String = texts
                .map(|(place, text)| format!("\n\n{place}\n{text}"))
                .collect();
            anyhow::bail!("{error:#}{printed}");
        }
        let approved = self.app.sitting.board.approved();
        let mut lines = Vec::new();
        let mut waiting = 0;
        for (engine, repo) in self.worker.fleet.0.iter().zip(&self.app.sitting.repos) {
            // A sitting that never saw GitHub has not seen what is new.
            if matches!(repo.sync, SyncState::Idle | SyncState::NoRemote) {
                engine.console().end_sitting(engine.now())?;
            }
            // The store is asked, because the rows may not yet show a run that has just ended.
            let saved = engine.console().decisions()?;
            waiting += approved
                .iter()
                .filter_map(|item| saved.get(&item.id))
                .filter(|decision| matches!(decision.choice, Choice::Approve { .. }))
                .count();
            for notice in engine.interrupted()? {
                lines.push(format!("{notice}; `tidewatch resume` goes on with it."));
            }
        }
        if waiting > 0 && lines.is_empty() {
            lines.push(format!(
                "{} approved and saved, not yet applied.",
                count(waiting, "item")
            ));
        }
        lines.extend(self.drafts.reminder());
        Ok(lines)
    }
}
