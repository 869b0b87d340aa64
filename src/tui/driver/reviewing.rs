//! The slow work of a review: the first look that opens it, and what follows while it is being read.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tokio_util::sync::CancellationToken;

use super::worker::Worker;
use crate::domain::review::{ChangedFile, DiffSpan};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::Ticket;
use crate::engine::Fleet;
use crate::github::explain;
use crate::review::last_reviewed;
use crate::tui::app::ConsoleMessage;
use crate::tui::screens::review::{CompletedReview, ReviewNews, ReviewScreen};
use crate::tui::widgets::syntax;

/// Of all files together. Colouring more would keep a core busy for longer than anyone reads.
const MOST_COLOURED_LINES: usize = 20_000;
/// The first lines of a long file get their colours before the rest.
const LINES_AT_ONCE: usize = 400;

fn ensure_open(ticket: &Ticket) -> Result<()> {
    let Ticket { number, state, .. } = ticket;
    ensure!(
        ticket.is_open(),
        "#{number} is {state} by now; `tidewatch review {number} --closed` reviews it anyway"
    );
    Ok(())
}

/// It opens on what changed since the operator's last review, if there was one and that can be shown.
pub async fn first_look(
    fleet: &Fleet,
    ticket: Arc<Ticket>,
    snapshot: Arc<Snapshot>,
) -> Result<ReviewScreen> {
    let engine = fleet.of(&snapshot.repo)?;
    let (review, ticket, snapshot) = engine.first_look(ticket, snapshot).await?;
    ensure_open(&ticket)?;
    let pull = ticket.pull.as_deref().context("it is not a pull request")?;
    let span = last_reviewed(&ticket).map_or(DiffSpan::Whole, DiffSpan::Since);
    let diff = match engine.pull_diff(pull, &review.files, span).await {
        Ok(diff) => diff,
        Err(error) => {
            let mut whole = engine
                .pull_diff(pull, &review.files, DiffSpan::Whole)
                .await?;
            whole
                .remarks
                .push(format!("This is the whole change, as {}.", explain(&error)));
            whole
        }
    };
    Ok(ReviewScreen::new(review, diff, ticket, snapshot))
}

pub fn complete(worker: &Worker, repo: &str, number: u64, until: &CancellationToken) {
    let work = async {
        let engine = worker.fleet.of(repo)?;
        let (snapshot, ticket) = engine.read_pull(Some(number)).await?;
        ensure_open(&ticket)?;
        engine.trace_threads(&ticket).await?;
        let review = engine.review(&ticket, &snapshot, None, &|_| ()).await?;
        anyhow::Ok(Box::new(CompletedReview {
            review,
            ticket,
            snapshot: Arc::new(snapshot),
        }))
    };
    if let Some(outcome) = worker.runtime.block_on(until.run_until_cancelled(work)) {
        let news = ReviewNews::Completed(until.clone(), outcome.map_err(|error| explain(&error)));
        worker.send(ConsoleMessage::ForReview(news));
        worker.on_each(Worker::load);
    }
}

pub fn colour(worker: &Worker, files: &[(usize, ChangedFile)], until: &CancellationToken) {
    let mut left = MOST_COLOURED_LINES;
    for (at, file) in files {
        let mut colours = syntax::colours(file).take(left).peekable();
        while colours.peek().is_some() && !until.is_cancelled() {
            let lines = Vec::from_iter(colours.by_ref().take(LINES_AT_ONCE));
            left -= lines.len();
            worker.send(ConsoleMessage::ForReview(ReviewNews::Coloured {
                job: until.clone(),
                file: *at,
                lines,
            }));
        }
    }
}
