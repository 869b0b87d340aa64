//! Performs the effects that the update names. Slow work runs on threads and reports by message.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::Look;
use super::state::{App, Effect, Message, SyncState};
use crate::engine::{Engine, Prepared, Report};
use crate::github::explain;
use crate::model::{Choice, Item, Scope};
use crate::text::count;

/// With no earlier sitting, what was active this recently is new.
const FIRST_SITTING_WINDOW: jiff::SignedDuration = jiff::SignedDuration::from_hours(7 * 24);

pub struct Driver {
    pub app: App,
    worker: Worker,
    inbox: Receiver<Message>,
    cancel: CancellationToken,
    /// Where exports go.
    pub folder: PathBuf,
}

/// What a job needs.
#[derive(Clone)]
struct Worker {
    engine: Arc<Engine>,
    runtime: Handle,
    outbox: Sender<Message>,
    /// Held from reading to sending, so that an older snapshot never follows a newer one.
    loading: Arc<Mutex<()>>,
    /// Counts questions. The answer to one that was abandoned must not be taken for the answer to the next.
    question: Arc<AtomicU64>,
    /// What the preview on the screen shows.
    prepared: Arc<Mutex<Option<Prepared>>>,
}

impl Worker {
    fn send(&self, message: Message) {
        // No one is listening once the console has quit.
        _ = self.outbox.send(message);
    }

    fn load(&self) {
        let _turn = self.loading.lock().expect("no holder panics");
        self.send(match self.engine.snapshot(&Scope::all()) {
            Ok(snapshot) => {
                let items = crate::scan::scan(&snapshot, &Scope::all());
                Message::Loaded(Box::new(snapshot), items)
            }
            Err(error) => Message::Failed(explain(&error)),
        });
    }

    /// In place of a sync, where there is no network to use.
    fn learn(&self) {
        if let Err(error) = self.engine.learn() {
            self.send(Message::Notice(explain(&error)));
        }
        self.load();
    }

    fn sync(&self) {
        let next_load = Cell::new(Instant::now());
        let report = |report: Report| {
            self.send(Message::Progress(report));
            // Rows appear as they arrive, without the loading taking more than a fifth of the time.
            if Instant::now() >= next_load.get() {
                let started = Instant::now();
                self.load();
                next_load.set(Instant::now() + (started.elapsed() * 4).max(Duration::from_millis(500)));
            }
        };
        let outcome = self.runtime.block_on(self.engine.sync(&Scope::all(), &report));
        let outcome = outcome.and(self.engine.learn().map(drop));
        self.load();
        self.send(Message::Synced(outcome.err().map(|error| explain(&error))));
    }
}

impl Driver {
    pub fn new(engine: Engine, mut look: Look, runtime: Handle) -> Result<Self> {
        // Bad settings are an error on the command line, before the screen is taken over.
        look.ascii = engine.rules()?.config.settings().console.ascii.unwrap_or(look.ascii);
        let sync = match (engine.has_github(), engine.is_offline()) {
            (false, _) => SyncState::NoRemote,
            (_, true) => SyncState::Offline,
            _ => SyncState::Idle,
        };
        let mut app = App::new(engine.name.clone(), look, sync);
        app.queue.new_since = engine.store.last_sitting()?.unwrap_or(engine.now() - FIRST_SITTING_WINDOW);
        let (outbox, inbox) = channel();
        let worker = Worker {
            engine: Arc::new(engine),
            runtime,
            outbox,
            loading: Arc::default(),
            question: Arc::default(),
            prepared: Arc::default(),
        };
        Ok(Self { app, worker, inbox, cancel: CancellationToken::new(), folder: PathBuf::from(".") })
    }

    pub fn sender(&self) -> Sender<Message> {
        self.worker.outbox.clone()
    }

    pub fn start(&mut self) {
        self.perform_all(vec![Effect::Load, Effect::Sync]);
    }

    /// Waits for a message, then takes all that are there, so that a burst costs one frame.
    pub fn handle_waiting(&mut self, patience: Duration) {
        let mut next = self.inbox.recv_timeout(patience).ok();
        while let Some(message) = next.take() {
            // A preview is drawn before any key that follows it is taken.
            let must_be_seen = matches!(message, Message::Prepared(..));
            self.handle(message);
            if !must_be_seen && !self.app.has_quit() {
                next = self.inbox.try_recv().ok();
            }
        }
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

    pub fn handle(&mut self, message: Message) {
        let Message::Loaded(snapshot, items) = message else {
            let effects = self.app.update(message);
            return self.perform_all(effects);
        };
        // Read here, on the thread that saves them, so that no decision is lost between a load and its arrival.
        let engine = &self.worker.engine;
        match engine.store.decisions().and_then(|saved| Ok((saved, engine.interrupted()?))) {
            Ok((saved, interrupted)) => {
                let cursors = self.app.cursor_keys();
                self.app.queue.load(*snapshot, items, saved);
                (self.app.is_loaded, self.app.interrupted) = (true, interrupted);
                self.app.relist(cursors);
            }
            Err(error) => self.handle(Message::Notice(explain(&error))),
        }
    }

    fn perform_all(&mut self, effects: Vec<Effect>) {
        for effect in effects {
            if let Err(error) = self.perform(effect) {
                self.handle(Message::Failed(explain(&error)));
            }
        }
    }

    fn spawn(&self, job: impl FnOnce(&Worker) + Send + 'static) {
        let worker = self.worker.clone();
        std::thread::spawn(move || job(&worker));
    }

    /// A job whose answer the operator waits for, and may stop waiting for.
    fn ask(&mut self, job: impl FnOnce(&Worker) -> Result<(Message, Option<Prepared>)> + Send + 'static) {
        let mut prepared = self.worker.prepared.lock().expect("no holder panics");
        let question = self.worker.question.fetch_add(1, Ordering::SeqCst) + 1;
        *prepared = None;
        drop(prepared);
        self.spawn(move |worker| {
            let (message, prepared) = job(worker).unwrap_or_else(|error| (Message::Failed(explain(&error)), None));
            let is_preview = prepared.is_some();
            let mut slot = worker.prepared.lock().expect("no holder panics");
            if worker.question.load(Ordering::SeqCst) == question {
                *slot = prepared;
                worker.send(message);
            }
            drop(slot);
            // Preparing read subjects afresh, which the queue should show.
            if is_preview {
                worker.load();
            }
        });
    }

    fn perform(&mut self, effect: Effect) -> Result<()> {
        match effect {
            Effect::Sync if !matches!(self.app.sync, SyncState::Offline | SyncState::NoRemote) => {
                self.app.sync = SyncState::Running("syncing".to_owned());
                self.spawn(Worker::sync);
            }
            Effect::Load => self.spawn(Worker::load),
            Effect::Sync => self.spawn(Worker::learn),
            Effect::Save(changes) => self.worker.engine.store.decide(&changes).context("this decision is not saved")?,
            Effect::Prepare(request) => self.ask(|worker| {
                let prepared = worker.runtime.block_on(worker.engine.prepare(request.clone()))?;
                Ok((Message::Prepared(request, prepared.run.clone()), Some(prepared)))
            }),
            Effect::Execute => {
                let prepared = self.worker.prepared.lock().expect("no holder panics").take();
                self.cancel = CancellationToken::new();
                let cancel = self.cancel.clone();
                self.spawn(move |worker| {
                    let report = |report| worker.send(Message::Progress(report));
                    let prepared = prepared.context("this preview has lapsed; open it again");
                    worker.send(
                        match prepared.and_then(|prepared| {
                            worker.runtime.block_on(worker.engine.execute(prepared, &cancel, &report))
                        }) {
                            Ok(outcome) => Message::Finished(outcome.run, outcome.halted.as_ref().map(explain)),
                            Err(error) => Message::Refused(explain(&error)),
                        },
                    );
                });
            }
            Effect::Cancel => self.cancel.cancel(),
            Effect::Recheck(run) => self.ask(move |worker| {
                Ok((Message::Rechecked(worker.runtime.block_on(worker.engine.verify(Some(run)))?), None))
            }),
            Effect::ListRuns => self.ask(|worker| Ok((Message::Runs(worker.engine.store.runs()?), None))),
            Effect::Open(url) => {
                anyhow::ensure!(
                    url.starts_with("https://") || url.starts_with("http://"),
                    "{url} is not a web address"
                );
                open::that_detached(&url).with_context(|| format!("cannot start a browser for {url}"))?;
            }
            Effect::Copy(text) => {
                super::terminal::copy(&text)?;
                self.handle(Message::Notice(format!("Copied {text}")));
            }
            Effect::Export { stem, extension, text } => {
                let names = (1..)
                    .map(|n| if n == 1 { format!("{stem}.{extension}") } else { format!("{stem}-{n}.{extension}") });
                let name = names
                    .into_iter()
                    .find(|name| self.folder.join(name).symlink_metadata().is_err())
                    .expect("the names do not end");
                crate::disk::write_new(&self.folder.join(&name), &text)
                    .with_context(|| format!("cannot save {name}"))?;
                self.handle(Message::Notice(format!("Saved as {name}")));
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<String>> {
        let engine = &self.worker.engine;
        // A sitting that never saw GitHub has not seen what is new.
        if self.app.sync == SyncState::Idle || self.app.sync == SyncState::NoRemote {
            engine.store.end_sitting(engine.now())?;
        }
        // By the store, since a run that has just ended may not be loaded yet.
        let saved = engine.store.decisions()?;
        let is_waiting = |item: &&Item| {
            saved.get(&item.id).is_some_and(|decision| matches!(decision.choice, Choice::Approve { .. }))
        };
        let waiting = self.app.queue.approved().iter().filter(is_waiting).count();
        let approved = (waiting > 0 && engine.interrupted()?.is_empty())
            .then(|| format!("{} approved and saved, not yet applied.", count(waiting, "item")));
        Ok(engine
            .interrupted()?
            .into_iter()
            .map(|notice| format!("{notice}; `tidewatch resume` goes on with it."))
            .chain(approved)
            .collect())
    }
}
