//! Slow work that the operator waits for, and the screens that it leads to.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use tokio_util::sync::CancellationToken;

use super::reviewing;
use super::unsaved::SaveQueue;
use super::worker::Worker;
use crate::domain::item::{Item, Subject};
use crate::engine::{Batch, Fleet};
use crate::engine::{Consent, Engine, ReadingJob};
use crate::github::explain;
use crate::report::Format;
use crate::report::threads::Closing;
use crate::tui::app::{ConsoleMessage, InquiryAnswer};
use crate::tui::board::FrozenItem;
use crate::tui::effects::Inquiry;
use crate::tui::screen::Screen;
use crate::tui::screen::{Reaction, Reactions, say};
use crate::tui::screens::consent::{self, ConsentDialog};
use crate::tui::screens::document::DocumentScreen;
use crate::tui::screens::editor::EditorDialog;
use crate::tui::screens::history::HistoryScreen;
use crate::tui::screens::preview::PreviewScreen;
use crate::tui::screens::review::ReviewNews;

#[derive(Default)]
pub struct Inquiries {
    /// Cancels the inquiry that the operator is waiting for. Each inquiry gets a new token, so that
    /// the answer to an abandoned one is not taken for the answer to the next.
    current: CancellationToken,
    /// The batch that the open preview shows, and that confirming it executes.
    prepared: Arc<Mutex<Option<Batch>>>,
}

impl Inquiries {
    pub fn ask(&mut self, inquiry: Inquiry, worker: &Worker, saves: SaveQueue) {
        self.abandon();
        let token = self.current.clone();
        let prepared = self.prepared.clone();
        worker.spawn(move |worker| {
            // Unsaved work is saved first, because the answer may read the store. A failure is
            // ignored here, because the save that followed the change reports it.
            _ = saves.save(&worker.fleet);
            let reads_afresh = inquiry.reads_afresh();
            let work = token.run_until_cancelled(answer(inquiry, worker));
            let (message, batch) = match worker.runtime.block_on(work) {
                None => return,
                Some(Ok((answer, batch))) => (ConsoleMessage::Answered(answer), batch),
                Some(Err(error)) => (ConsoleMessage::Failed(explain(&error)), None),
            };
            let mut slot = prepared.lock().expect("no holder panics");
            if !token.is_cancelled() {
                *slot = batch;
                worker.send(message);
            }
            drop(slot);
            if reads_afresh {
                worker.on_each(Worker::load);
            }
        });
    }

    pub fn abandon(&mut self) {
        let mut prepared = self.prepared.lock().expect("no holder panics");
        std::mem::take(&mut self.current).cancel();
        *prepared = None;
    }

    pub fn take_prepared(&self) -> Option<Batch> {
        self.prepared.lock().expect("no holder panics").take()
    }
}

fn open(screen: impl Screen) -> InquiryAnswer {
    InquiryAnswer::Open(Box::new(screen))
}

/// Returns the answer to an inquiry. For a preview, it also returns the batch that confirming the
/// preview would execute.
async fn answer(inquiry: Inquiry, worker: &Worker) -> Result<(InquiryAnswer, Option<Batch>)> {
    let fleet = &worker.fleet;
    let report = |progress| worker.send(ConsoleMessage::Progress(progress));
    let answer = match inquiry {
        Inquiry::Prepare {
            repo,
            request,
            mut left_out,
        } => {
            let fleet = match repo {
                Some(repo) => fleet.only(&repo)?,
                None => fleet.clone(),
            };
            let mut batch = fleet.prepare(request.clone(), false).await?;
            for error in batch.failures.drain(..) {
                left_out.push(format!("Left out: {}", explain(&error)));
            }
            let preview = PreviewScreen::new(&request, batch.runs(), left_out);
            return Ok((open(preview), Some(batch)));
        }
        Inquiry::Recheck(runs) => {
            let mut checked = Vec::new();
            for run in runs {
                checked.push(fleet.of(run.repo())?.verify(Some(run.id)).await?);
            }
            InquiryAnswer::Rechecked(checked)
        }
        Inquiry::MarkNotificationsRead(all) => {
            let mut marked = 0;
            for seen in all {
                marked += fleet.of(&seen.repo)?.mark_notifications_read(&seen).await?;
            }
            InquiryAnswer::Notice(format!(
                "Marked {} as read on GitHub.",
                crate::text::count(marked, "notification")
            ))
        }
        Inquiry::ListRuns => {
            let by_repo = fleet.0.iter().map(|engine| engine.console().runs());
            open(HistoryScreen::new(&by_repo.collect::<Result<Vec<_>>>()?))
        }
        Inquiry::ClosingReport { pull, items } => open(closing_report(fleet, &pull, &items)?),
        Inquiry::Review { ticket, snapshot } => {
            open(reviewing::first_look(fleet, ticket, snapshot).await?)
        }
        Inquiry::Diff {
            repo,
            ticket,
            whole,
            span,
        } => {
            let pull = ticket.pull.as_deref().context("it is not a pull request")?;
            let diff = fleet.of(&repo)?.pull_diff(pull, &whole, span).await?;
            InquiryAnswer::ForReview(ReviewNews::Diff(diff))
        }
        Inquiry::Context(file) => {
            let text = fleet
                .of(&file.repo)?
                .file_at(&file.commit, &file.path)
                .await?;
            let text =
                text.with_context(|| format!("{} is deleted, binary or too large", file.path))?;
            InquiryAnswer::ForReview(ReviewNews::Context {
                path: file.path,
                text,
            })
        }
        Inquiry::CheckOut { repo, number } => {
            InquiryAnswer::Notice(fleet.of(&repo)?.check_out(number).await?)
        }
        Inquiry::Consult {
            subject,
            action,
            is_planning,
        } => {
            let engine = fleet.of(&subject.repo)?;
            InquiryAnswer::Notice(match subject.target.number() {
                Some(number) if is_planning => engine
                    .sweep(number, None, &report)
                    .await?
                    .warnings
                    .join(" "),
                _ => engine.consult_on(&subject.target, &action, &report).await?,
            })
        }
        Inquiry::OfferReading {
            jobs,
            current,
            answer,
        } => {
            if let Some((repo, answer)) = answer {
                fleet.of(&repo)?.save_consent(answer)?;
            }
            InquiryAnswer::React(offer_reading(fleet, jobs, current)?)
        }
        Inquiry::HandOver {
            snapshot,
            number,
            items,
            chosen,
        } => open(super::handing_over::offer(fleet, snapshot, number, &items, chosen).await?),
        Inquiry::Commits(items) => open(reviewing::commits_since(fleet, items).await?),
        Inquiry::CommitMessages { repo, commits } => {
            let messages = fleet.of(&repo)?.commit_messages(&commits).await?;
            let page = |(sha, message): (&String, String)| {
                let lines: String = message.lines().map(|it| format!("    {it}\n")).collect();
                format!("## {}\n\n{lines}\n", crate::text::short_sha(sha))
            };
            open(DocumentScreen::new(
                "commits".to_owned(),
                commits.iter().zip(messages).map(page).collect(),
            ))
        }
        Inquiry::Amend {
            item,
            comment,
            file,
            drafts,
        } => {
            let text = file_at_head(fleet, &item, &file).await?;
            open(EditorDialog::amending(item, comment, file, text, &drafts))
        }
    };
    Ok((answer, None))
}

fn offer_reading(
    fleet: &Fleet,
    jobs: Vec<ReadingJob>,
    current: Option<ReadingJob>,
) -> Result<Reactions> {
    let is_concerned =
        |engine: &&Arc<Engine>| jobs.iter().any(|it| engine.is_called(&it.snapshot.repo));
    for engine in Vec::from_iter(fleet.0.iter().filter(is_concerned)) {
        match engine.consent()? {
            Consent::Given => {}
            Consent::Needed(question) => {
                return Ok(vec![Reaction::open(ConsentDialog::new(
                    question, jobs, current,
                ))]);
            }
            Consent::Refused => {
                return Ok(say(
                    "Nothing is read, as judge.read is \"never\" in your config.toml.",
                ));
            }
            Consent::NoModel => {
                return Ok(say(
                    "No model is set, and neither claude nor codex is on the PATH; see judge.url.",
                ));
            }
        }
    }
    Ok(consent::confirm_reading(
        jobs,
        current,
        fleet.0[0].judge_settings().max_calls,
    ))
}

fn closing_report(fleet: &Fleet, pull: &Subject, items: &[Item]) -> Result<DocumentScreen> {
    let engine = fleet.of(&pull.repo)?;
    let snapshot = engine.snapshot(&[])?;
    let ticket = snapshot
        .ticket_of(&pull.target)
        .context("it is no longer open")?;
    let report = Closing::of(ticket, items, &engine.console().runs()?);
    Ok(DocumentScreen::new(
        format!("pr-{}-report", report.number),
        report.render(Format::Markdown),
    ))
}

async fn file_at_head(fleet: &Fleet, item: &FrozenItem, file: &str) -> Result<String> {
    let ticket = item.snapshot.ticket_of(&item.target);
    let pull = ticket
        .and_then(|ticket| ticket.pull.as_deref())
        .context("it is no longer open")?;
    let engine = fleet.of(&item.snapshot.repo)?;
    let text = engine.file_at(&pull.head_sha, file).await?;
    let text = text.with_context(|| format!("the head has no {file}"))?;
    Ok(text.replace("\r\n", "\n"))
}
