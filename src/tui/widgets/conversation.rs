//! An issue or pull request in its authors' words.

use jiff::Timestamp;
use ratatui::style::{Style, Stylize};

use super::{TextPage, markdown};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Association, Author, Comment, Ticket};
use crate::text::span;

pub fn byline(page: &mut TextPage, author: &Author, at: Timestamp, now: Timestamp) {
    let role = match author.association {
        _ if author.is_bot() => " (bot)".to_owned(),
        Association::None => String::new(),
        association => format!(
            " ({})",
            association.to_string().to_lowercase().replace('_', " ")
        ),
    };
    let age = span(now.as_second() - at.as_second());
    page.gap();
    page.hanging(
        "".into(),
        [author.name().bold(), format!("{role}, {age} ago").dim()],
    );
}

pub fn comments(page: &mut TextPage, comments: &[Comment], now: Timestamp) {
    for comment in comments {
        if page.is_full() {
            return;
        }
        byline(page, &comment.author, comment.created_at, now);
        page.within("  ", |page| body(page, comment));
    }
}

pub fn body(page: &mut TextPage, comment: &Comment) {
    if comment.is_hidden {
        page.styled("Hidden by a moderator.", Style::new().dim());
    } else {
        markdown::render(page, &comment.body);
    }
}

/// Writes first what the operator has not seen of an older ticket, and gives the comments before that.
pub fn news<'a>(page: &mut TextPage, ticket: &'a Ticket, snapshot: &Snapshot) -> &'a [Comment] {
    let sitting = &snapshot.sitting;
    let since = ticket.closed_at().map_or(sitting.news_since(), |at| {
        at.max(sitting.after_close_since())
    });
    let is_seen = |comment: &Comment| comment.created_at <= since || comment.author.is_viewer;
    let first_unseen = ticket
        .comments
        .iter()
        .rposition(is_seen)
        .map_or(0, |at| at + 1);
    let (seen, unseen) = ticket.comments.split_at(first_unseen);
    if unseen.is_empty() || (ticket.is_open() && ticket.created_at > since) {
        return &ticket.comments;
    }
    page.styled(
        &format!("── new since {} ──", since.strftime("%b %-d")),
        Style::new().cyan(),
    );
    comments(page, unseen, snapshot.now);
    page.gap();
    page.styled("── from the start ──", Style::new().dim());
    seen
}

/// Who opened it, its labels and the like, and its description.
pub fn opening(page: &mut TextPage, ticket: &Ticket, now: Timestamp) {
    byline(page, &ticket.author, ticket.created_at, now);
    let mut facts = Vec::new();
    if let Some(pull) = &ticket.pull {
        let draft = if pull.draft { ", draft" } else { "" };
        facts.push(format!("{} into {}{draft}", pull.head, pull.base));
    }
    for (name, values) in [
        ("labels", ticket.labels.as_slice()),
        ("assigned", ticket.assignees.as_slice()),
        ("milestone", ticket.milestone.as_slice()),
    ] {
        if !values.is_empty() {
            facts.push(format!("{name}: {}", values.join(", ")));
        }
    }
    if !facts.is_empty() {
        page.styled(&facts.join("; "), Style::new().dim());
    }
    page.within("  ", |page| match ticket.body.trim() {
        "" => page.styled("No description.", Style::new().dim()),
        body => markdown::render(page, body),
    });
}
