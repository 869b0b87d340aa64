//! An issue or pull request in its authors' words.

use jiff::Timestamp;
use ratatui::style::{Style, Stylize};

use super::{TextPage, markdown};
use crate::model::{Author, Comment, Ticket};
use crate::text::span;

fn byline(page: &mut TextPage, author: &Author, at: Timestamp, now: Timestamp) {
    let role = match author.association.as_str() {
        _ if author.bot => " (bot)".to_owned(),
        "" | "NONE" => String::new(),
        association => format!(" ({})", association.to_lowercase().replace('_', " ")),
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
        page.within("  ", |page| markdown::render(page, &comment.body));
    }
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
    page.styled(&facts.join("; "), Style::new().dim());
    page.within("  ", |page| match ticket.body.trim() {
        "" => page.styled("No description.", Style::new().dim()),
        body => markdown::render(page, body),
    });
}
