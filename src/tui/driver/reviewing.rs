//! The slow work of a review: the first look that opens it, and what follows while it is being
//! read.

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
use crate::tui::board::FrozenItem;
use crate::tui::screens::commits::CommitsScreen;
use crate::tui::screens::review::{CompletedReview, ReviewNews, ReviewScreen};
use crate::tui::widgets::syntax;

/// The limit for all files together. Colouring more would keep a core busy for longer than anyone
/// reads.
const MOST_COLOURED_LINES: usize = 20_000;
/// The first lines of a long file get their colours before the rest.
const LINES_AT_ONCE: usize = 400;
const MOST_OFFERED_COMMITS: usize = 50;

fn ensure_open(ticket: &Ticket) -> Result<()> {
    let Ticket { number, state, .. } = ticket;
    ensure!(
        ticket.is_open(),
        "#{number} is {state} by now; `tidewatch review {number} --closed` reviews it anyway"
    );
    Ok(())
}

/// Builds the review screen. It shows what changed since the operator's last review, or the whole
/// change if there was no review or that diff cannot be read.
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

/// Builds a screen of the latest commits that were made after all of these threads began, newest
/// first.
pub async fn commits_since(fleet: &Fleet, items: Vec<FrozenItem>) -> Result<CommitsScreen> {
    let snapshot = items[0].snapshot.clone();
    let ticket = snapshot.ticket_of(&items[0].target);
    let pull = ticket
        .and_then(|it| it.pull.as_deref())
        .context("it is no longer open")?;
    let threads = Vec::from_iter(items.iter().filter_map(|it| snapshot.thread_of(&it.target)));
    let later = pull
        .commits
        .iter()
        .rev()
        .filter(|commit| threads.iter().all(|it| it.came_before(commit)));
    let mut commits = Vec::new();
    for commit in later.take(MOST_OFFERED_COMMITS) {
        let span = DiffSpan::Commit(commit.sha.clone());
        let diff = fleet.of(&snapshot.repo)?.pull_diff(pull, &[], span).await;
        commits.push((
            commit.clone(),
            diff.map(|it| it.files).map_err(|error| explain(&error)),
        ));
    }
    ensure!(
        !commits.is_empty(),
        "no commit has been pushed since the comment; push the fix, then sync"
    );
    Ok(CommitsScreen::new(items, commits))
}

pub fn complete(worker: &Worker, repo: &str, number: u64, until: &CancellationToken) {
    let work = async {
        let engine = worker.fleet.of(repo)?;
        let (mut snapshot, ticket) = engine.read_pull(Some(number)).await?;
        ensure_open(&ticket)?;
        engine.trace_threads(&ticket).await?;
        snapshot.line_history = engine.line_histories()?;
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
