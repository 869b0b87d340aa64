//! Performs side effects. Slow ones go to the worker.

use anyhow::{Context, Result, ensure};
use tokio_util::sync::CancellationToken;

use super::Driver;
use super::worker::Worker;
use crate::github::explain;
use crate::tui::app::ConsoleMessage;
use crate::tui::effects::{FileAtCommit, SideEffect};
use crate::tui::foreground::Foreground;
use crate::tui::terminal;
use crate::tui::widgets::syntax::SnippetColours;

impl Driver {
    pub(super) fn perform(&mut self, effect: SideEffect) -> Result<()> {
        let fleet = &self.worker.fleet;
        match effect {
            SideEffect::Reload => self.worker.spawn(|worker| worker.on_each(Worker::load)),
            SideEffect::Refresh => {
                self.note_syncing();
                self.worker.spawn(|worker| worker.on_each(Worker::refresh));
            }
            SideEffect::SaveDecisions(changes) => {
                self.unsaved.decisions.extend(changes);
                self.unsaved.save(fleet)?;
            }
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
                self.unsaved.reviews.push_back(*change);
                self.unsaved.save(fleet)?;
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
            SideEffect::Ask(inquiry) => self.inquiries.ask(inquiry, &self.worker),
            SideEffect::Abandon => self.inquiries.abandon(),
            SideEffect::Execute => self.execute(),
            SideEffect::Cancel => self.cancel.cancel(),
            SideEffect::ColourSnippet(snippet) => self.worker.spawn(move |worker| {
                let colours = SnippetColours::of(&snippet);
                worker.send(ConsoleMessage::Coloured(snippet, colours));
            }),
            SideEffect::ReadFile(file) => self.read_file(file)?,
            SideEffect::OpenFile { repo, path, line } => {
                let path = fleet.of(&repo)?.path_in_checkout(&path)?;
                self.foreground = Some(Foreground::OpenFile(path, line));
            }
            SideEffect::Foreground(job) => {
                self.drafts.save(&self.app, fleet)?;
                self.foreground = Some(job);
            }
            SideEffect::Browse(url) => self.browse(&url)?,
            SideEffect::Copy(text) => {
                terminal::copy(&text)?;
                self.app.notice = Some(format!("Copied {text}"));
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

    fn execute(&mut self) {
        let batch = self.inquiries.take_prepared();
        self.cancel = CancellationToken::new();
        let cancel = self.cancel.clone();
        self.worker.spawn(move |worker| {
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

    /// Writes a file under the first name that is free, and gives that name.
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
