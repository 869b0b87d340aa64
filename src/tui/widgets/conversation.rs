//! Writes the description and the comments of an issue or pull request onto a page.

use jiff::Timestamp;
use ratatui::style::{Style, Stylize};

use super::{TextPage, markdown};
use crate::domain::status::{Happening, NoveltyKey, Unseen};
use crate::domain::ticket::{Association, Author, Comment, Ticket};
use crate::prose::names::is_boilerplate;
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

/// Writes a comment of a review thread. Unless `is_whole`, a bot's comment is cut down to its
/// severity and its finding, without its code and folded sections.
pub fn in_thread(page: &mut TextPage, comment: &Comment, is_whole: bool) {
    if is_whole || comment.is_hidden || !comment.author.is_bot() {
        return body(page, comment);
    }
    let prose = crate::prose::Prose::of(&comment.body);
    let (severity, finding) = prose.severity_and_finding();
    severity
        .iter()
        .for_each(|it| page.styled(it, Style::new().yellow()));
    markdown::render(page, finding);
    if comment.body.contains("<details") || comment.body.contains("```") {
        page.styled(
            "(Its code and folded sections show on the whole screen.)",
            Style::new().dim(),
        );
    }
}

/// Writes what the operator has not seen, oldest first. Returns, for each thing, the line that must
/// be on the screen for it to count as seen.
pub fn unseen(
    page: &mut TextPage,
    ticket: &Ticket,
    unseen: &Unseen,
    now: Timestamp,
) -> Vec<(usize, NoveltyKey)> {
    let mut starts = Vec::new();
    for thing in &unseen.things {
        if page.is_full() {
            break;
        }
        // A gap and the byline come before the first line of its text.
        starts.push((page.lines.len() + 2, thing.key));
        let pull = ticket.pull.as_deref();
        let (about, text) = match thing.what {
            Happening::Opened => {
                opening(page, ticket, now);
                continue;
            }
            Happening::Comment(at) => (None, ticket.comments[at].body.as_str()),
            Happening::ThreadComment { thread, comment } if let Some(pull) = pull => {
                let thread = &pull.threads[thread];
                (
                    Some(format!("on {}", thread.place())),
                    thread.comments[comment].body.as_str(),
                )
            }
            Happening::Review(at) if let Some(pull) = pull => (
                Some(pull.reviews[at].state.to_string()),
                pull.reviews[at].body.as_str(),
            ),
            other => (Some(other.to_string()), ""),
        };
        byline(page, &thing.by, thing.at, now);
        page.within("  ", |page| {
            if let Some(about) = &about {
                page.styled(about, Style::new().cyan());
            }
            markdown::render(page, text);
        });
    }
    starts
}

/// Writes who opened the ticket, its branches, labels, assignees and milestone, and its
/// description.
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
        body => markdown::render(page, &own_words_first(body)),
    });
}

/// Moves a form's ticked boxes, its unanswered fields and badges behind what the person wrote.
fn own_words_first(description: &str) -> String {
    let parts = description.split("\n### ").enumerate();
    let sections = parts.map(|(at, it)| {
        if at == 0 {
            it.to_owned()
        } else {
            format!("### {it}")
        }
    });
    let (boilerplate, own): (Vec<String>, Vec<String>) =
        sections.partition(|it| is_boilerplate(it));
    [own, boilerplate].concat().join("\n\n")
}
