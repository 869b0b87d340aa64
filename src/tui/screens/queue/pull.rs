//! A pull request in the queue: its cells, and its detail.

use std::collections::BTreeSet;

use jiff::Timestamp;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use crate::domain::settings::Column;
use crate::domain::snapshot::Snapshot;
use crate::domain::status::{ChecksState, PullStatus, VoteKind};
use crate::domain::ticket::{Check, CheckOutcome, Comment, Pull, Review, Ticket};
use crate::prose::Prose;
use crate::text::{count, fit, short_sha, span};
use crate::tui::board::SubjectRow;
use crate::tui::widgets::{TextPage, conversation, markdown};

/// At most this many passed checks, and this many commits, are listed.
const LISTED: usize = 10;
/// Only this many lines of a failing log are shown, unless the detail has the whole screen.
const LOG_LINES: usize = 5;

fn rounded(lines: u64) -> String {
    match lines {
        ..1000 => lines.to_string(),
        _ => format!("{}k", (lines / 1000).min(999)),
    }
}

pub fn cell(column: Column, row: &SubjectRow) -> Option<Span<'static>> {
    let status = row.pull_status()?;
    let size = row.ticket.as_ref()?.pull.as_deref()?.size;
    Some(match column {
        Column::Checks => match status.checks {
            ChecksState::Passing => "ok".green(),
            ChecksState::Failing => "fail".red(),
            ChecksState::Pending => "wait".yellow(),
            ChecksState::Held => "held".yellow(),
            ChecksState::None => "--".dim(),
            ChecksState::Unknown => "?".dim(),
        },
        Column::Approvals => {
            let objections = status
                .votes
                .iter()
                .filter(|it| it.kind == VoteKind::Objection);
            match (
                objections.count(),
                status.approvals().count(),
                status.stale_approvals().count(),
            ) {
                (no @ 1.., _, _) => format!("{no} no").red(),
                (_, yes @ 1.., _) => format!("{yes} ok").green(),
                (_, _, stale @ 1..) => format!("{stale} old").yellow(),
                _ => "none".dim(),
            }
        }
        Column::Size if size.files == 0 && status.background.has_unlisted_files => "?".dim(),
        Column::Size => format!("+{} -{}", rounded(size.additions), rounded(size.deletions)).dim(),
        Column::Conflicts => match status.conflicts {
            Some(true) => "yes".red(),
            Some(false) => "no".dim(),
            None => "?".dim(),
        },
        _ => span(row.snapshot.now.as_second() - status.turn_since.as_second()).dim(),
    })
}

fn heading(page: &mut TextPage, title: &str, remark: String) {
    page.gap();
    page.hanging(
        "".into(),
        [title.magenta().bold(), format!(" {remark}").dim()],
    );
}

pub fn write(page: &mut TextPage, row: &SubjectRow, is_zoomed: bool) {
    let snapshot = &*row.snapshot;
    let (Some(ticket), Some(status)) = (row.ticket.as_deref(), row.pull_status()) else {
        return;
    };
    let Some(pull) = &ticket.pull else { return };
    let days = snapshot.days_since(status.turn_since);
    let turn = <&str>::from(status.turn());
    let standing = format!(
        "{}; turn: {turn}, for {}",
        status.state,
        crate::text::elapsed_days(days)
    );
    page.hanging("    ".into(), [standing.dim()]);
    for fact in status.background.lines() {
        page.hanging("  · ".dim(), [fact.into()]);
    }
    for blocker in status.blockers() {
        page.hanging("  ! ".yellow(), [blocker.into()]);
    }
    // The latest feedback says more of what is to be done than the description does.
    let words = match status.feedback.last().or(status.reservation.as_ref()) {
        Some(remark) => remark.evidence.text.clone(),
        None => format!(
            "{}: {}",
            ticket.author.name(),
            Prose::of(&ticket.body).text().trim()
        ),
    };
    if !ticket.body.trim().is_empty() || !status.feedback.is_empty() || status.reservation.is_some()
    {
        page.hanging(
            "    ".into(),
            [fit(&words, 2 * page.room().saturating_sub(12)).into()],
        );
    }
    write_checks(page, pull, snapshot, is_zoomed);
    write_reviews(page, row, pull, status);
    write_commits(page, pull);
    for (at, &number) in status.fixes.iter().enumerate() {
        if at == 0 {
            heading(page, "Fixes", String::new());
        }
        let title = snapshot
            .ticket(number)
            .map(|it| format!("({}) {}", it.state, it.title));
        page.hanging(
            format!("  #{number} ").dim(),
            [title.unwrap_or_default().into()],
        );
    }
    write_conversation(page, ticket, pull, snapshot.now);
}

fn write_checks(page: &mut TextPage, pull: &Pull, snapshot: &Snapshot, is_zoomed: bool) {
    let Some(all) = pull.checks.as_ref().filter(|all| !all.is_empty()) else {
        return;
    };
    let notes = &snapshot.check_notes;
    let no_names = BTreeSet::new();
    let required = notes.required.get(&pull.head_sha).unwrap_or(&no_names);
    let mut checks: Vec<&Check> = all.iter().collect();
    checks.sort_by_key(|check| (!required.contains(&check.name), check.outcome));
    let passed = pull.checks_with(CheckOutcome::Passed).count();
    heading(page, "Checks", format!("{passed} of {} passed", all.len()));
    let mut listed_passes = 0;
    for check in checks {
        listed_passes += usize::from(check.outcome == CheckOutcome::Passed);
        let style = match check.outcome {
            CheckOutcome::Passed if listed_passes > LISTED => continue,
            CheckOutcome::Passed => Style::new().green(),
            CheckOutcome::Pending | CheckOutcome::Cancelled => Style::new().yellow(),
            CheckOutcome::Failed | CheckOutcome::TimedOut => Style::new().red(),
        };
        let remark = if required.contains(&check.name) {
            " (required)"
        } else {
            ""
        };
        let outcome = Span::styled(format!("  {:<10}", check.outcome.to_string()), style);
        page.hanging(outcome, [check.name.as_str().into(), remark.dim()]);
        page.within("    │ ", |page| {
            match check.job.and_then(|job| notes.logs.get(&job.id)) {
                Some(Ok(end)) => {
                    let lines = Vec::from_iter(end.lines());
                    // The error is usually last, and a small screen has room for little else.
                    let shown = if is_zoomed { lines.len() } else { LOG_LINES };
                    page.text(&lines[lines.len().saturating_sub(shown)..].join("\n"));
                }
                Some(Err(why)) => page.styled(
                    &format!("Its log could not be read: {why}"),
                    Style::new().dim(),
                ),
                None => {}
            }
        });
    }
    if passed > LISTED {
        page.styled(
            &format!("  and {} more that passed", passed - LISTED),
            Style::new().dim(),
        );
    }
}

fn write_reviews(page: &mut TextPage, row: &SubjectRow, pull: &Pull, status: &PullStatus) {
    let resolved = pull.threads.iter().filter(|it| it.resolved).count();
    let outdated = pull
        .threads
        .iter()
        .filter(|it| !it.resolved && it.outdated)
        .count();
    let threads = match pull.threads.len() {
        0 => String::new(),
        all => format!(
            "{}: {} open ({outdated} outdated), {resolved} resolved",
            count(all, "thread"),
            all - resolved
        ),
    };
    heading(page, "Reviews", threads);
    let mut lines = Vec::from_iter(status.votes.iter().rev().map(ToString::to_string));
    if !pull.requested.is_empty() {
        lines.push(format!("Requested: {}", pull.requested.join(", ")));
    }
    if lines.is_empty() {
        lines.push("No verdict, and no request.".to_owned());
    }
    for line in lines {
        page.hanging("  ".into(), [line.into()]);
    }
    for reason in row.pull_facts().iter().flat_map(|it| &it.reviewer_reasons) {
        page.hanging("  Suggested ".dim(), [reason.as_str().into()]);
    }
}

fn write_commits(page: &mut TextPage, pull: &Pull) {
    let size = pull.size;
    let commits = pull.commits.len();
    let remark = format!(
        "{commits}; +{} -{} in {}",
        size.additions,
        size.deletions,
        count(size.files, "file")
    );
    heading(page, "Commits", remark);
    if commits > LISTED {
        page.styled(
            &format!("  {} earlier, then", commits - LISTED),
            Style::new().dim(),
        );
    }
    for commit in &pull.commits[commits.saturating_sub(LISTED)..] {
        page.hanging(
            format!("  {} ", short_sha(&commit.sha)).dim(),
            [commit.headline.as_str().into()],
        );
    }
}

enum Contribution<'a> {
    Comment(&'a Comment),
    Review(&'a Review),
}

fn write_conversation(page: &mut TextPage, ticket: &Ticket, pull: &Pull, now: Timestamp) {
    heading(page, "Conversation", String::new());
    conversation::opening(page, ticket, now);
    let comments = ticket
        .comments
        .iter()
        .map(|it| (it.created_at, Contribution::Comment(it)));
    let reviews = pull.reviews.iter().filter(|it| it.says_something());
    let reviews = reviews.filter_map(|it| Some((it.submitted_at?, Contribution::Review(it))));
    let mut all = Vec::from_iter(comments.chain(reviews));
    all.sort_by_key(|(at, _)| *at);
    for (at, contribution) in all {
        match contribution {
            _ if page.is_full() => return,
            Contribution::Comment(comment) => {
                conversation::comments(page, std::slice::from_ref(comment), now)
            }
            Contribution::Review(review) => {
                conversation::byline(page, &review.author, at, now);
                let verdict = review.state;
                let commit = review.commit.as_deref().map_or("a lost commit", short_sha);
                page.within("  ", |page| {
                    page.styled(
                        &format!("Review of {commit}: {verdict}"),
                        Style::new().dim(),
                    );
                    markdown::render(page, &review.body);
                });
            }
        }
    }
}
