//! The console's slow work. It runs on threads and reports by message.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use tokio::runtime::Handle;

use super::messages::Message;
use super::queue::Shelf;
use crate::engine::{Engine, Fleet, Report};
use crate::github::explain;
use crate::model::Scope;

/// With no earlier sitting, what was active this recently is new.
const FIRST_SITTING_WINDOW: SignedDuration = SignedDuration::from_hours(7 * 24);
const REPOSITORIES_AT_ONCE: usize = 3;

#[derive(Clone)]
pub struct Worker {
    pub fleet: Fleet,
    pub runtime: Handle,
    pub outbox: Sender<Message>,
    /// For each repository, its last sitting. Held from reading to sending, so that an older snapshot never follows a newer one.
    pub loading: Arc<Vec<Mutex<Timestamp>>>,
}

impl Worker {
    pub fn new(fleet: Fleet, runtime: Handle, outbox: Sender<Message>) -> Result<Self> {
        let last_sitting = |engine: &Arc<Engine>| {
            Ok(Mutex::new(
                engine
                    .console()
                    .last_sitting()?
                    .unwrap_or(engine.now() - FIRST_SITTING_WINDOW),
            ))
        };
        Ok(Self {
            loading: Arc::new(fleet.0.iter().map(last_sitting).collect::<Result<_>>()?),
            fleet,
            runtime,
            outbox,
        })
    }

    pub fn send(&self, message: Message) {
        // No one is listening once the console has quit.
        _ = self.outbox.send(message);
    }

    pub fn spawn(&self, job: impl FnOnce(&Self) + Send + 'static) {
        let worker = self.clone();
        std::thread::spawn(move || job(&worker));
    }

    pub fn on_each(&self, job: impl Fn(&Self, usize) + Sync) {
        let (next, count) = (AtomicUsize::new(0), self.fleet.0.len());
        let work = || {
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|&at| at < count)
                .for_each(|at| job(self, at))
        };
        std::thread::scope(|threads| {
            (0..count.min(REPOSITORIES_AT_ONCE)).for_each(|_| _ = threads.spawn(work))
        });
    }

    /// The rows of one scope, as fast as they can be had.
    pub fn glimpse(&self, at: usize, scope: Scope) {
        let (engine, new_since) = (
            &self.fleet.0[at],
            *self.loading[at].lock().expect("no holder panics"),
        );
        let scanned = || {
            engine
                .snapshot(&[scope])
                .ok()
                .map(|snapshot| (crate::scan::scan(&snapshot, &[scope]), snapshot))
                .map(|(items, snapshot)| (snapshot, items))
        };
        if let Some((snapshot, items)) = if scope == Scope::Issues {
            engine.first_screen()
        } else {
            scanned()
        } {
            self.send(Message::Loaded(
                at,
                Ok(Box::new(Shelf::new(snapshot, items, new_since, false))),
            ));
        }
    }

    pub fn load(&self, at: usize) {
        let (engine, new_since) = (
            &self.fleet.0[at],
            self.loading[at].lock().expect("no holder panics"),
        );
        let loaded = engine
            .for_console()
            .map(|(snapshot, items)| Box::new(Shelf::new(snapshot, items, *new_since, true)));
        self.send(Message::Loaded(at, loaded.map_err(|error| explain(&error))));
    }

    /// Offline, it only learns from the cache.
    pub fn sync(&self, at: usize) {
        let (engine, next_load) = (&self.fleet.0[at], Cell::new(Instant::now()));
        let report = |report: Report| {
            self.send(Message::Syncing(at, report.describe().unwrap_or_default()));
            // Rows appear as they arrive, without the loading taking more than a fifth of the time.
            if Instant::now() >= next_load.get()
                && matches!(report, Report::Syncing { done: 1.., .. })
            {
                let started = Instant::now();
                self.load(at);
                next_load
                    .set(Instant::now() + (started.elapsed() * 4).max(Duration::from_millis(500)));
            }
        };
        let synced = self.runtime.block_on(engine.sync(&Scope::all(), &report));
        let consulted = engine.consult(
            &const { [Scope::Issues, Scope::Threads, Scope::Backlog] },
            &report,
        );
        let learned = engine.learn();
        if engine.llm().is_ok_and(|llm| llm.is_some()) {
            self.load(at);
        }
        self.runtime
            .block_on(consulted)
            .unwrap_or_else(|error| Some(explain(&error)))
            .into_iter()
            .for_each(|cost| self.send(Message::Notice(cost)));
        if !engine.is_offline() || learned.as_ref().is_ok_and(|has_changed| *has_changed) {
            self.load(at);
        }
        self.send(Message::Synced(
            at,
            synced.and(learned).err().map(|error| explain(&error)),
        ));
    }
}
