//! Performs side effects. Slow ones go to the worker.

use anyhow::{Context, Result, ensure};
use tokio_util::sync::CancellationToken;

use super::Driver;
use super::unsaved::StoreChange;
use super::worker::Worker;
use crate::github::explain;
use crate::tui::app::ConsoleMessage;
use crate::tui::effects::{FileAtCommit, SideEffect};
use crate::tui::foreground::{AgentLaunch, Foreground};
use crate::tui::terminal;
use crate::tui::widgets::syntax::SnippetColours;

impl Driver {
    pub(super) fn perform(&mut self, effect: SideEffect) -> Result<()> {
        let fleet = &self.worker.fleet;
        match effect {
            SideEffect::Reload => self.after_saving(|worker| worker.on_each(Worker::load)),
            SideEffect::ReloadAfresh => {
                self.after_saving(|worker| worker.on_each(Worker::load_afresh))
            }
            SideEffect::Refresh => self.refresh(),
            SideEffect::SaveDecisions(changes) => {
                self.saves.unsaved().decisions.extend(changes);
                self.save_in_background(ConsoleMessage::Failed);
            }
            SideEffect::SaveSeen { repo, things } => {
                self.saves
                    .unsaved()
                    .changes
                    .push_back(StoreChange::Seen { repo, things });
                self.save_in_background(ConsoleMessage::Notice);
            }
            SideEffect::SaveReply { repo, reply } => {
                let engine = fleet.of(&repo)?.clone();
                self.worker.spawn(move |worker| {
                    worker.send(ConsoleMessage::Notice(
                        match engine.console().toggle_saved_reply(&reply) {
                            Ok(true) => format!(
                                "Saved as the reply \"{}\"; the same key forgets it.",
                                reply.name
                            ),
                            Ok(false) => format!("Forgot the reply \"{}\".", reply.name),
                            Err(error) => explain(&error),
                        },
                    ));
                    worker.on_each(Worker::load);
                });
            }
            SideEffect::Search(word) => self.worker.spawn(move |worker| worker.search(word)),
            SideEffect::AllowLabels {
                repo,
                labels,
                are_allowed,
            } => {
                fleet
                    .of(&repo)?
                    .console()
                    .allow_labels(&labels, are_allowed)?;
            }
            SideEffect::SaveView { name, filter } => {
                for engine in &fleet.0 {
                    engine.console().save_view(&name, &filter)?;
                }
            }
            SideEffect::SaveReview(change) => {
                self.saves
                    .unsaved()
                    .changes
                    .push_back(StoreChange::Review(*change));
                self.save_in_background(ConsoleMessage::Failed);
            }
            SideEffect::CompleteReview {
                repo,
                number,
                until,
            } => {
                self.worker
                    .spawn(move |worker| super::reviewing::complete(worker, &repo, number, &until));
            }
            SideEffect::Colour { files, until } => {
                self.worker
                    .spawn(move |worker| super::reviewing::colour(worker, &files, &until));
            }
            SideEffect::Ask(inquiry) => {
                self.inquiries
                    .ask(inquiry, &self.worker, self.saves.clone())
            }
            SideEffect::Read(jobs) => {
                self.reading.request(jobs, &self.worker);
                self.read_sitting();
            }
            SideEffect::StopReading => self.reading.pause(),
            SideEffect::Abandon => self.inquiries.abandon(),
            SideEffect::Execute => self.execute(),
            SideEffect::Cancel => self.cancel.cancel(),
            SideEffect::ColourSnippet(snippet) => self.worker.spawn(move |worker| {
                let colours = SnippetColours::of(&snippet);
                worker.send(ConsoleMessage::Coloured(snippet, colours));
            }),
            SideEffect::ReadFile(file) => self.read_file(file)?,
            SideEffect::OpenFile {
                repo,
                path,
                line,
                thread,
            } => {
                let path = fleet.of(&repo)?.path_in_checkout(&path)?;
                let bytes = crate::config::read_up_to(&path, crate::config::MAX_DOCUMENT_BYTES);
                let text = crate::text::decode(&bytes.unwrap_or_default()).unwrap_or_default();
                let line = thread.and_then(|it| it.line_in(&text)).unwrap_or(line);
                self.foreground = Some(Foreground::OpenFile(path, line));
            }
            SideEffect::Foreground(job) => {
                self.save_all()?;
                self.foreground = Some(job);
            }
            SideEffect::StartAgent {
                snapshot,
                number,
                program,
                brief,
            } => {
                let engine = fleet.of(&snapshot.repo)?;
                let launch = AgentLaunch {
                    program,
                    folder: engine.folder_for_agent(&snapshot)?,
                    brief: engine.save_brief(number, &brief)?,
                };
                self.perform(SideEffect::Foreground(Foreground::Agent(launch)))?;
            }
            SideEffect::Browse(url) => self.browse(&url)?,
            SideEffect::Copy(text) => {
                terminal::copy(&text)?;
                self.app.notice = Some(match text.lines().count() {
                    lines @ 2.. => format!("Copied {lines} lines."),
                    _ => format!("Copied {text}"),
                });
            }
            SideEffect::Export {
                stem,
                extension,
                text,
            } => {
                let name = self.export(&stem, extension, &text)?;
                self.app.notice = Some(format!("Saved as {name}"));
            }
        }
        Ok(())
    }

    /// Runs a job in the background after saving what is unsaved, so that the job finds the
    /// operator's latest decisions in the store.
    fn after_saving(&self, job: impl FnOnce(&Worker) + Send + 'static) {
        let saves = self.saves.clone();
        self.worker.spawn(move |worker| {
            // A failure is ignored here, because the save that followed the change reports it.
            _ = saves.save(&worker.fleet);
            job(worker);
        });
    }

    fn execute(&mut self) {
        let batch = self.inquiries.take_prepared();
        self.cancel = CancellationToken::new();
        let cancel = self.cancel.clone();
        self.after_saving(move |worker| {
            let report = |progress| worker.send(ConsoleMessage::Progress(progress));
            let outcome = batch
                .context("this preview has lapsed; open it again")
                .and_then(|batch| worker.runtime.block_on(batch.execute(&cancel, &report)));
            worker.send(match outcome {
                Ok((runs, failures)) => {
                    ConsoleMessage::Finished(runs, failures.iter().map(explain).collect())
                }
                Err(error) => ConsoleMessage::Refused(explain(&error)),
            });
        });
    }

    fn read_file(&self, file: FileAtCommit) -> Result<()> {
        let engine = self.worker.fleet.of(&file.repo)?.clone();
        self.worker.spawn(move |worker| {
            let text = worker
                .runtime
                .block_on(engine.file_at(&file.commit, &file.path))
                .and_then(|text| text.context("it is deleted, binary or too large"))
                .map_err(|error| format!("{error:#}"));
            worker.send(ConsoleMessage::FileRead(file, text));
        });
        Ok(())
    }

    fn browse(&self, url: &str) -> Result<()> {
        ensure!(
            url.starts_with("https://") || url.starts_with("http://"),
            "{url} is not a web address"
        );
        let started = match self.first_engine().environment().get("BROWSER") {
            Some(browser) => open::with_detached(url, browser),
            None => open::that_detached(url),
        };
        started.with_context(|| format!("cannot start a browser for {url}"))
    }

    /// Writes a file under the first name that is free, and returns that name.
    fn export(&self, stem: &str, extension: &str, text: &str) -> Result<String> {
        let mut name = format!("{stem}.{extension}");
        let mut number = 1;
        while self.folder.join(&name).symlink_metadata().is_ok() {
            number += 1;
            name = format!("{stem}-{number}.{extension}");
        }
        crate::disk::write_new(&self.folder.join(&name), text)
            .with_context(|| format!("cannot save {name}"))?;
        Ok(name)
    }
}
