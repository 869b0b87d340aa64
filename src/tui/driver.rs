//! Performs the effects that the update names.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::dialogs::{Checklist, Editor, Layer, Preview};
use super::drafts::{SAVE_INTERVAL, SavedDrafts};
use super::foreground::Foreground;
use super::keymap::Keymap;
use super::look::Look;
use super::messages::{Effect, Message};
use super::queue::Shelf;
use super::review::Reviewing;
use super::state::{App, Repo, SyncState};
use super::worker::Worker;
use crate::engine::{Batch, Engine, Fleet};
use crate::github::explain;
use crate::model::{Action, Choice, Pane, Replacement, Scope};
use crate::report::Format;
use crate::report::threads::Closing;
use crate::text::count;

pub struct Driver {
    pub app: App,
    worker: Worker,
    inbox: Receiver<Message>,
    /// Of the run under way.
    cancel: CancellationToken,
    /// Of the question that the operator waits on. The answer to an abandoned one must not be taken for the next.
    question: CancellationToken,
    /// What the preview on the screen shows.
    prepared: Arc<Mutex<Option<Batch>>>,
    /// What is to get the terminal next.
    pub foreground: Option<Foreground>,
    /// Where exports go.
    pub folder: PathBuf,
    drafts: SavedDrafts,
    /// For each repository, what its store said of outside changes when its decisions were last read.
    decisions_read_at: Vec<i64>,
}

impl Driver {
    /// Bad settings are an error here, before the screen is taken over.
    pub fn new(fleet: Fleet, runtime: Handle) -> Result<Self> {
        let first = fleet.0[0].clone();
        let config = if fleet.is_many() {
            first.personal_config().clone()
        } else {
            first.rules()?.config
        };
        let settings = config.settings();
        let repo = |engine: &Arc<Engine>| {
            let sync = match (engine.has_github(), engine.is_offline()) {
                (false, _) => SyncState::NoRemote,
                (_, true) => SyncState::Offline,
                _ => SyncState::Idle,
            };
            Repo {
                name: engine.name.clone(),
                sync,
                interrupted: Vec::new(),
                failure: None,
            }
        };
        let mut app = App::new(
            fleet.0.iter().map(repo).collect(),
            Look::new(&settings.console, first.environment())?,
            Keymap::new(&config)?,
        );
        app.has_mouse = settings.console.mouse.unwrap_or(true);
        app.model = first.llm()?.map(|llm| llm.destination());
        app.views = settings.views;
        for engine in fleet.0.iter().rev() {
            app.views.extend(engine.console().views()?);
        }
        let drafts = SavedDrafts::load(&fleet)?;
        app.drafts.clone_from(&drafts.texts);
        app.notice = drafts.reminder();
        let (outbox, inbox) = channel();
        let (cancel, question) = (CancellationToken::new(), CancellationToken::new());
        Ok(Self {
            app,
            drafts,
            decisions_read_at: vec![0; fleet.0.len()],
            worker: Worker::new(fleet, runtime, outbox)?,
            inbox,
            cancel,
            question,
            prepared: Arc::default(),
            foreground: None,
            folder: ".".into(),
        })
    }

    pub fn sender(&self) -> Sender<Message> {
        self.worker.outbox.clone()
    }

    pub fn first_engine(&self) -> &Engine {
        &self.worker.fleet.0[0]
    }

    pub fn start(&mut self) {
        let scope = if self.app.pane == Pane::Threads {
            Scope::Threads
        } else {
            Scope::Issues
        };
        let is_first = !self.app.is_loaded();
        self.note_syncing();
        self.worker.spawn(move |worker| {
            if is_first {
                worker.on_each(|worker, at| worker.glimpse(at, scope));
            }
            worker.on_each(Worker::load);
            worker.on_each(Worker::sync);
        });
    }

    fn note_syncing(&mut self) {
        let online = self
            .app
            .repos
            .iter_mut()
            .filter(|repo| !matches!(repo.sync, SyncState::Offline | SyncState::NoRemote));
        online.for_each(|repo| repo.sync = SyncState::Running("syncing".to_owned()));
    }

    /// How long to wait for a message. Only a countdown, a draft and the age of the cache need time to pass.
    pub fn patience(&self) -> Duration {
        if self.app.is_running() || self.drafts.is_behind(&self.app) {
            SAVE_INTERVAL
        } else {
            Duration::from_secs(60)
        }
    }

    /// Waits for a message, then takes all that are there, so that a burst costs one frame. Says whether one was a key.
    pub fn handle_waiting(&mut self, patience: Duration) -> bool {
        if let Err(error) = self.drafts.save_if_due(&self.app, &self.worker.fleet) {
            self.app.notice = Some(explain(&error));
        }
        let mut next = self.inbox.recv_timeout(patience).ok();
        while let Some(message) = next.take() {
            // A preview is drawn before any key that follows it is taken.
            let (is_key, must_be_seen) = (
                matches!(message, Message::Key(_)),
                matches!(message, Message::Answer(_) | Message::Loaded(..)),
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

    pub fn handle(&mut self, message: Message) {
        if matches!(message, Message::Key(_))
            && let Err(error) = self.take_in_other_decisions()
        {
            self.app.notice = Some(explain(&error));
        }
        let Message::Loaded(at, loaded) = message else {
            for effect in self.app.update(message) {
                if let Err(error) = self.perform(effect) {
                    self.handle(Message::Failed(explain(&error)));
                }
            }
            return;
        };
        self.app.repos[at].failure = loaded
            .and_then(|shelf| self.shelve(at, *shelf).map_err(|error| explain(&error)))
            .err();
        if self.app.is_loaded() {
            std::mem::take(&mut self.app.typed_ahead)
                .into_iter()
                .for_each(|key| self.handle(Message::Key(key)));
            // The reader of keys is not waiting, and would take them from the other program.
            self.foreground = None;
        }
    }

    /// Another console or a script may have decided meanwhile, and a key must act on what holds now.
    fn take_in_other_decisions(&mut self) -> Result<()> {
        for (at, engine) in self.worker.fleet.0.iter().enumerate() {
            let changes = engine.console().outside_changes()?;
            if std::mem::replace(&mut self.decisions_read_at[at], changes) != changes {
                self.app.queue.take_in(at, engine.console().decisions()?);
            }
        }
        Ok(())
    }

    /// Decisions are read here, on the thread that saves them, so that none is lost between a load and its arrival.
    fn shelve(&mut self, at: usize, shelf: Shelf) -> Result<()> {
        let (engine, cursors) = (&self.worker.fleet.0[at], self.app.cursor_keys());
        self.app.repos[at].interrupted = engine.interrupted()?;
        self.decisions_read_at[at] = engine.console().outside_changes()?;
        let old = self
            .app
            .queue
            .load(at, shelf, engine.console().decisions()?);
        std::thread::spawn(move || drop(old));
        self.app.rearrange(cursors);
        Ok(())
    }

    /// A job whose answer the operator waits for, and may stop waiting for. With `reads_afresh`, the queue is loaded after it.
    fn ask(
        &mut self,
        reads_afresh: bool,
        job: impl AsyncFnOnce(&Worker) -> Result<(Layer, Option<Batch>)> + Send + 'static,
    ) {
        self.abandon();
        let (question, prepared) = (self.question.clone(), self.prepared.clone());
        self.worker.spawn(move |worker| {
            let Some(outcome) = worker
                .runtime
                .block_on(question.run_until_cancelled(job(worker)))
            else {
                return;
            };
            let (message, batch) = outcome.map_or_else(
                |error| (Message::Failed(explain(&error)), None),
                |(layer, batch)| (Message::Answer(Box::new(layer)), batch),
            );
            let mut slot = prepared.lock().expect("no holder panics");
            if !question.is_cancelled() {
                *slot = batch;
                worker.send(message);
            }
            drop(slot);
            if reads_afresh {
                worker.on_each(Worker::load);
            }
        });
    }

    fn abandon(&mut self) {
        let mut prepared = self.prepared.lock().expect("no holder panics");
        std::mem::take(&mut self.question).cancel();
        *prepared = None;
    }

    fn perform(&mut self, effect: Effect) -> Result<()> {
        let fleet = &self.worker.fleet;
        match effect {
            Effect::Sync => {
                self.note_syncing();
                self.worker.spawn(|worker| {
                    worker.on_each(
                        |worker, at| if worker.fleet.0[at].is_offline() { worker.load(at) } else { worker.sync(at) },
                    )
                });
            }
            Effect::Load => self.worker.spawn(|worker| worker.on_each(Worker::load)),
            Effect::Save(mut changes) => {
                for engine in &fleet.0 {
                    let own: Vec<_> = changes.extract_if(.., |(id, _)| engine.owns(id)).collect();
                    if !own.is_empty() {
                        engine.console().decide(&own).context("this decision is not saved")?;
                    }
                }
            }
            Effect::SaveView { name, filter } => {
                for engine in fleet.0.iter() {
                    engine.console().save_view(&name, &filter)?;
                }
            }
            Effect::Prepare { repo, request, mut left_out } => {
                let fleet = repo.map_or_else(|| Ok(fleet.clone()), |repo| fleet.only(&repo))?;
                self.ask(true, async move |_| {
                    let mut batch = fleet.prepare(request.clone(), false).await?;
                    left_out.extend(batch.failures.drain(..).map(|error| format!("Left out: {}", explain(&error))));
                    Ok((Layer::Preview(Preview::new(request, batch.runs(), left_out)), Some(batch)))
                });
            }
            Effect::Execute => self.execute(),
            Effect::Cancel => self.cancel.cancel(),
            Effect::Abandon => self.abandon(),
            Effect::Recheck(runs) => self.ask(false, async move |worker| {
                let mut checked = Vec::new();
                for run in runs {
                    checked.push(worker.fleet.of(run.repo())?.verify(Some(run.id)).await?);
                }
                Ok((Layer::Checklist(Checklist::of(checked)), None))
            }),
            Effect::ListRuns => self.ask(false, async |worker| {
                let by_repo = worker.fleet.0.iter().map(|engine| engine.console().runs()).collect::<Result<Vec<_>>>()?;
                Ok((Layer::history(&by_repo), None))
            }),
            Effect::Report { pull, items } => self.ask(false, async move |worker| {
                let engine = worker.fleet.of(&pull.repo)?;
                let snapshot = engine.snapshot(&[])?;
                let report = Closing::of(
                    snapshot.ticket_of(&pull.target).context("it is no longer open")?,
                    &items,
                    &engine.console().runs()?,
                );
                Ok((
                    Layer::Report {
                        stem: format!("pr-{}-report", report.number),
                        text: report.render(Format::Markdown),
                        viewport: Default::default(),
                    },
                    None,
                ))
            }),
            Effect::Review { repo, number } => self.ask(true, async move |worker| {
                let engine = worker.fleet.of(&repo)?;
                let (snapshot, ticket) = engine.read_pull(Some(number)).await?;
                anyhow::ensure!(
                    ticket.is_open(),
                    "#{number} is {} by now; `tidewatch review {number} --closed` reviews it anyway",
                    ticket.state
                );
                let review =
                    engine.review(&ticket, &snapshot, None, &|report| worker.send(Message::Progress(report))).await?;
                Ok((Layer::Review(Box::new(Reviewing::new(review, &ticket, snapshot))), None))
            }),
            Effect::SaveReview { repo, number, saved } => fleet.of(&repo)?.save_review(number, &saved)?,
            Effect::Consult { subject, action, is_planning } => self.ask(true, async move |worker| {
                let (engine, report) =
                    (worker.fleet.of(&subject.repo)?, |report| worker.send(Message::Progress(report)));
                let said = match subject.target.number().filter(|_| is_planning) {
                    Some(number) => engine.sweep(number, None, &report).await?.warnings.join(" "),
                    None => engine.consult_on(&subject.target, &action, &report).await?,
                };
                Ok((Layer::Notice(said), None))
            }),
            Effect::Amend { held, comment, file } => self.ask(false, async move |worker| {
                let pull = held
                    .snapshot
                    .ticket_of(&held.target)
                    .and_then(|ticket| ticket.pull.as_ref())
                    .context("it is no longer open")?;
                let text = worker
                    .fleet
                    .of(&held.snapshot.repo)?
                    .file_at(&pull.head_sha, &file)
                    .await?
                    .with_context(|| format!("the head has no {file}"))?;
                let (text, title) = (text.replace("\r\n", "\n"), format!("Amend {file}"));
                let action = Action::Amend {
                    comment,
                    file,
                    edit: Some(Replacement { anchor: text.clone(), replacement: text.clone() }),
                };
                Ok((
                    Layer::Editor(Box::new(Editor {
                        replaces: Some(text),
                        ..Editor::new(title, vec![held], action, None)
                    })),
                    None,
                ))
            }),
            Effect::ReadFile { repo, commit, path } => {
                let engine = fleet.of(&repo)?.clone();
                self.worker.spawn(move |worker| {
                    let text = worker
                        .runtime
                        .block_on(engine.file_at(&commit, &path))
                        .and_then(|text| text.context("it is deleted, binary or too large"));
                    worker.send(Message::FileRead(
                        format!("{commit}:{path}"),
                        text.map_err(|error| format!("{error:#}")),
                    ));
                });
            }
            Effect::OpenFile { repo, path, line } => {
                self.foreground = Some(Foreground::OpenFile(fleet.of(&repo)?.path_in_checkout(&path)?, line))
            }
            Effect::Foreground(job) => {
                self.drafts.save(&self.app, fleet)?;
                self.foreground = Some(job);
            }
            Effect::Open(url) => {
                anyhow::ensure!(
                    url.starts_with("https://") || url.starts_with("http://"),
                    "{url} is not a web address"
                );
                match self.first_engine().environment().get("BROWSER") {
                    Some(browser) => open::with_detached(&url, browser),
                    None => open::that_detached(&url),
                }
                .with_context(|| format!("cannot start a browser for {url}"))?;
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

    fn execute(&mut self) {
        let batch = self.prepared.lock().expect("no holder panics").take();
        self.cancel = CancellationToken::new();
        let cancel = self.cancel.clone();
        self.worker.spawn(move |worker| {
            let report = |report| worker.send(Message::Progress(report));
            let outcome = batch
                .context("this preview has lapsed; open it again")
                .and_then(|batch| worker.runtime.block_on(batch.execute(&cancel, &report)));
            worker.send(match outcome {
                Ok((runs, failures)) => {
                    Message::Finished(runs, failures.iter().map(explain).collect())
                }
                Err(error) => Message::Refused(explain(&error)),
            });
        });
    }

    /// Gives the lines to print once the terminal is back to normal.
    pub fn finish(&mut self) -> Result<Vec<String>> {
        self.drafts.save(&self.app, &self.worker.fleet)?;
        let (mut lines, mut waiting, approved) = (Vec::new(), 0, self.app.queue.approved());
        for (engine, repo) in self.worker.fleet.0.iter().zip(&self.app.repos) {
            // A sitting that never saw GitHub has not seen what is new.
            if matches!(repo.sync, SyncState::Idle | SyncState::NoRemote) {
                engine.console().end_sitting(engine.now())?;
            }
            // By the store, since a run that has just ended may not be loaded yet.
            let saved = engine.console().decisions()?;
            waiting += approved
                .iter()
                .filter(|item| {
                    saved
                        .get(&item.id)
                        .is_some_and(|decision| matches!(decision.choice, Choice::Approve { .. }))
                })
                .count();
            lines.extend(
                engine
                    .interrupted()?
                    .into_iter()
                    .map(|notice| format!("{notice}; `tidewatch resume` goes on with it.")),
            );
        }
        lines.extend((waiting > 0 && lines.is_empty()).then(|| {
            format!(
                "{} approved and saved, not yet applied.",
                count(waiting, "item")
            )
        }));
        lines.extend(self.drafts.reminder());
        Ok(lines)
    }
}
