//! Has the model read rows in the background, so that no key waits for it.

use std::cell::Cell;
use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::worker::Worker;
use crate::domain::reading::fingerprint;
use crate::engine::ReadingJob;
use crate::github::explain;
use crate::tui::app::ConsoleMessage;

/// How long quitting waits for the model's running programs to be stopped.
const GRACE: Duration = Duration::from_millis(300);

#[derive(Clone, Default)]
pub struct BackgroundReading {
    state: Arc<Mutex<ReadingQueue>>,
    cancel: CancellationToken,
}

#[derive(Default)]
struct ReadingQueue {
    waiting: VecDeque<ReadingJob>,
    /// The item id and fingerprint of every job that has been queued. This keeps a failed job from
    /// being tried again, unless its subject changes or the operator asks.
    known: HashSet<(String, String)>,
    in_progress: usize,
    is_running: bool,
    /// Whether the operator has stopped the reading, or the model has failed or reached its limit.
    /// Nothing more is read until the operator asks.
    is_paused: bool,
}

fn identity(job: &ReadingJob) -> (String, String) {
    let target = &job.item.subject.target;
    let ticket = job.snapshot.ticket_of(target);
    let state = ticket.map(|it| fingerprint(it, job.snapshot.thread_of(target)));
    (job.item.id.clone(), state.unwrap_or_default())
}

impl BackgroundReading {
    fn line(&self) -> MutexGuard<'_, ReadingQueue> {
        self.state.lock().expect("no holder panics")
    }

    /// Adds the jobs that were not queued before to the end of the line, unless reading is paused.
    pub fn offer(&self, jobs: Vec<ReadingJob>, worker: &Worker) {
        let mut line = self.line();
        if !line.is_paused {
            let fresh = Vec::from_iter(
                jobs.into_iter()
                    .filter(|it| line.known.insert(identity(it))),
            );
            line.waiting.extend(fresh);
            self.start(line, worker);
        }
    }

    /// Puts what the operator has asked for at the head of the line.
    pub fn request(&self, jobs: Vec<ReadingJob>, worker: &Worker) {
        let mut line = self.line();
        line.is_paused = false;
        let ids = HashSet::<String>::from_iter(jobs.iter().map(|it| it.item.id.clone()));
        line.waiting.retain(|it| !ids.contains(&it.item.id));
        for job in jobs.into_iter().rev() {
            line.known.insert(identity(&job));
            line.waiting.push_front(job);
        }
        self.start(line, worker);
    }

    /// If the row under the cursor is waiting, rotates the line so that reading goes on from that
    /// row.
    pub fn follow(&self, is_under_cursor: impl Fn(&ReadingJob) -> bool) {
        let waiting = &mut self.line().waiting;
        if let Some(at) = waiting.iter().position(is_under_cursor) {
            waiting.rotate_left(at);
        }
    }

    /// Drops the waiting jobs. Calls that have begun are allowed to finish, because they are
    /// already paid for.
    pub fn pause(&self) {
        let mut line = self.line();
        for job in std::mem::take(&mut line.waiting) {
            line.known.remove(&identity(&job));
        }
        line.is_paused = true;
    }

    pub fn left(&self) -> usize {
        let line = self.line();
        line.waiting.len() + line.in_progress
    }

    pub fn end(&self) {
        self.cancel.cancel();
        let began = Instant::now();
        while self.line().is_running && began.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    fn start(&self, mut line: MutexGuard<ReadingQueue>, worker: &Worker) {
        if !line.waiting.is_empty() && !std::mem::replace(&mut line.is_running, true) {
            let reading = self.clone();
            worker.spawn(move |worker| {
                while let Some(repo) = reading.next_repo() {
                    reading.read_in(&repo, worker);
                }
            });
        }
    }

    fn next_repo(&self) -> Option<String> {
        let mut line = self.line();
        let next = line.waiting.front().filter(|_| !self.cancel.is_cancelled());
        let repo = next.map(|it| it.snapshot.repo.to_string());
        line.is_running = repo.is_some();
        repo
    }

    fn take(&self, repo: &str) -> Option<ReadingJob> {
        let mut line = self.line();
        let at = line
            .waiting
            .iter()
            .position(|it| it.snapshot.repo == repo)?;
        line.in_progress += 1;
        line.waiting.remove(at)
    }

    fn read_in(&self, name: &str, worker: &Worker) {
        let Some(repo) = worker.fleet.0.iter().position(|it| it.is_called(name)) else {
            return self.pause();
        };
        let next_load = Cell::new(Instant::now());
        let on_read = || {
            self.line().in_progress -= 1;
            worker.load_if_due(&next_load, || worker.load(repo));
            worker.send(ConsoleMessage::Redraw);
        };
        let next = || self.take(name);
        let work = worker.fleet.0[repo].read(&next, &on_read);
        let outcome = worker
            .runtime
            .block_on(self.cancel.run_until_cancelled(work));
        self.line().in_progress = 0;
        let notice = match outcome {
            None => return,
            Some(Ok(report)) => {
                if report.has_stopped {
                    self.pause();
                }
                (report.cost.is_some() || report.failed > 0).then(|| report.in_brief())
            }
            Some(Err(error)) => {
                self.pause();
                Some(explain(&error))
            }
        };
        worker.load(repo);
        notice
            .into_iter()
            .for_each(|it| worker.send(ConsoleMessage::Notice(it)));
    }
}
