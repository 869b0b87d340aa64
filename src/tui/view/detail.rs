//! One subject in full: each recommendation with its evidence, then the subject itself, then what would be posted.

use jiff::Timestamp;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::page::Page;
use super::{inset, list, markdown, rule, thread};
use crate::model::{Author, Comment, Kind, Order, Snapshot, Stance, Step, Target, Ticket};
use crate::report::preview::{Payload, payload};
use crate::text::span;
use crate::tui::queue::{Entry, Row};
use crate::tui::state::{App, Spot};

pub fn draw(frame: &mut Frame, area: Rect, row: &Row, app: &App) {
    let [heading, body] =
        Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
    let (subject, snapshot, viewport) = (row.subject(), &*row.snapshot, &app.detail.viewport);
    let mut page =
        Page::new(inset(body).width).up_to(viewport.top.get() + 3 * usize::from(body.height));
    let has_news = row.entries.iter().any(Entry::counts);
    for (at, entry) in row.entries.iter().enumerate() {
        // That an issue has no route is worth a line only when there is nothing else to say.
        if !(has_news && entry.item.kind == Kind::Route && !entry.counts() && app.focus.is_none()) {
            finding(
                &mut page,
                entry,
                app.focus == Some(at) && row.entries.len() > 1,
            );
        }
    }
    match (&subject.target, row.ticket.as_deref()) {
        (Target::Thread { .. }, _) => thread::draw(&mut page, row, &app.detail),
        (_, Some(found)) => {
            ticket(&mut page, found, snapshot.now, |page| {
                similar(
                    page,
                    found,
                    snapshot,
                    &app.keymap.spell(" ({compare} shows them side by side)"),
                )
            });
        }
        (Target::Record { path } | Target::File { path }, _) => {
            page.gap();
            snapshot
                .file(path)
                .and_then(|content| content.readable().ok())
                .into_iter()
                .for_each(|text| markdown::render(&mut page, &text));
        }
        _ => {}
    }
    for entry in row
        .entries
        .iter()
        .filter(|entry| !entry.chosen().is_keep() && entry.stance != Stance::Done)
    {
        if !page.is_full() {
            let steps = crate::plan::draft(
                &Order {
                    action: entry.chosen().clone(),
                    ..entry.item.order()
                },
                snapshot,
            );
            steps.iter().for_each(|step| will_write(&mut page, step));
        }
    }
    page.draw_scrolled(frame, inset(body), viewport, None);
    let has_more = viewport.length.get() > viewport.top.get() + viewport.height.get();
    let place = format!(
        "{}{}/{}",
        app.keymap.spell(if has_more {
            "{detail_down} for more, "
        } else {
            ""
        }),
        app.list().cursor + 1,
        app.list().shown.len()
    );
    let name = subject.target.number().map_or_else(
        || subject.target.name(),
        |number| format!("#{number} {}", subject.title),
    );
    frame.render_widget(
        rule(
            &app.name_of(subject, &name),
            &place,
            heading.width,
            app.focus.is_some(),
        ),
        heading,
    );
    app.spots.borrow_mut().push((area, Spot::Detail));
}

fn finding(page: &mut Page, entry: &Entry, focused: bool) {
    let (item, (mark, _)) = (&entry.item, list::verdict(entry));
    let remarks = [
        (!item.action.is_keep()).then(|| item.confidence.to_string()),
        (!item.action.is_keep() && !item.batch).then(|| "not in approve-all".to_owned()),
        (item.kind == Kind::Pattern).then(|| item.subject.title.clone()),
        item.model.then(|| "the model's call".to_owned()),
        item.details
            .staged
            .then(|| "pending review: staged by an unattended run".to_owned()),
    ];
    let remarks = Some(remarks.into_iter().flatten().collect::<Vec<_>>().join("; "))
        .filter(|all| !all.is_empty())
        .map(|all| format!(" ({all})"));
    let headline = format!(
        "{}{}{}",
        if item.action.is_keep() {
            ""
        } else {
            "Recommend: "
        },
        item.summary(),
        remarks.unwrap_or_default()
    );
    page.hanging(
        Span::styled(format!("{} ", mark.content), mark.style),
        [if focused {
            headline.bold().reversed()
        } else {
            headline.bold()
        }],
    );
    page.within("    ", |page| {
        match &entry.stance {
            Stance::Approved(action) if **action != item.action => page.styled(
                &format!("You chose: {}", action.summary()),
                Style::new().magenta(),
            ),
            Stance::Outdated(changes) => page.styled(
                &format!(
                    "You had approved \"{}\"; since then {changes}.",
                    entry.chosen().summary()
                ),
                Style::new().yellow(),
            ),
            _ => {}
        }
        let axes = item
            .details
            .thread()
            .map(|thread| format!("{}. ", thread.disposition));
        page.text(&(axes.unwrap_or_default() + &item.reason));
        item.evidence
            .iter()
            .for_each(|evidence| page.hanging("- ".dim(), [Span::from(&evidence.text)]));
    });
}

fn similar(page: &mut Page, issue: &Ticket, snapshot: &Snapshot, hint: &str) {
    for (at, (other, score)) in snapshot.similar(issue.number).enumerate() {
        if at == 0 {
            page.gap();
            page.hanging("".into(), ["Similar older issues".bold(), hint.dim()]);
        }
        let lead = format!(
            "  {score:.2} #{} {}",
            other.number,
            if other.is_open() { "" } else { "(closed) " }
        );
        let title = crate::text::fit(&other.title, page.room().saturating_sub(lead.len()));
        page.hanging(lead.dim(), [title.into()]);
    }
}

fn byline(page: &mut Page, author: &Author, at: Timestamp, now: Timestamp) {
    let role = match author.association.as_str() {
        _ if author.bot => " (bot)".to_owned(),
        "" | "NONE" => String::new(),
        association => format!(" ({})", association.to_lowercase().replace('_', " ")),
    };
    page.gap();
    page.hanging(
        "".into(),
        [
            author.name().bold(),
            format!("{role}, {} ago", span(now.as_second() - at.as_second())).dim(),
        ],
    );
}

pub fn comment(page: &mut Page, comment: &Comment, now: Timestamp) {
    if page.is_full() {
        return;
    }
    byline(page, &comment.author, comment.created_at, now);
    page.within("  ", |page| markdown::render(page, &comment.body));
}

/// `aside` comes between the description and the comments.
pub fn ticket(page: &mut Page, ticket: &Ticket, now: Timestamp, aside: impl FnOnce(&mut Page)) {
    byline(page, &ticket.author, ticket.created_at, now);
    let branches = ticket.pull.as_ref().map(|pull| {
        format!(
            "{} into {}{}",
            pull.head,
            pull.base,
            if pull.draft { ", draft" } else { "" }
        )
    });
    let listed = |name: &str, values: &[String]| {
        (!values.is_empty()).then(|| format!("{name}: {}", values.join(", ")))
    };
    let facts = [
        branches,
        listed("labels", &ticket.labels),
        listed("assigned", &ticket.assignees),
        listed("milestone", ticket.milestone.as_slice()),
    ];
    page.styled(
        &facts.into_iter().flatten().collect::<Vec<_>>().join("; "),
        Style::new().dim(),
    );
    page.within("  ", |page| match ticket.body.trim() {
        "" => page.styled("No description.", Style::new().dim()),
        body => markdown::render(page, body),
    });
    aside(page);
    ticket
        .comments
        .iter()
        .for_each(|each| comment(page, each, now));
}

fn will_write(page: &mut Page, step: &Step) {
    let Some(payload) = payload(step) else { return };
    page.gap();
    page.styled(
        &format!(
            "Will {}:",
            if matches!(step, Step::Post { .. }) {
                "post".to_owned()
            } else {
                step.describe()
            }
        ),
        Style::new().bold(),
    );
    page.within("  ", |page| match &payload {
        Payload::Markdown(text) => markdown::render(page, text),
        Payload::Diff(diff) => page.diff(diff),
    });
}
