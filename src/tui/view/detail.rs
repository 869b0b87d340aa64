//! One subject in full: each recommendation with its evidence, then the subject itself, then what would be posted.

use jiff::Timestamp;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::page::{Page, diff_style};
use super::{inset, list, markdown, rule};
use crate::model::*;
use crate::report::preview::{Payload, payload};
use crate::text::{regex, span};
use crate::tui::queue::Row;
use crate::tui::state::App;

/// Hunks run from their top to the flagged line, which can be hundreds of lines away.
const HUNK_CONTEXT: usize = 4;

pub fn draw(frame: &mut Frame, area: Rect, row: &Row, app: &App) {
    let (queue, [heading, body]) =
        (&app.queue, Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area));
    let (subject, snapshot) = (&queue.lead(row).subject, &*queue.snapshot);
    let mut page = Page::new(inset(body).width);
    for (at, item) in queue.items_of(row).enumerate() {
        finding(&mut page, item, app.focus == Some(at) && row.items.len() > 1, app);
    }
    match (&subject.target, snapshot.ticket_of(&subject.target)) {
        (Target::Thread { id, .. }, Some(ticket)) => {
            ticket.thread(id).into_iter().for_each(|found| thread(&mut page, found, snapshot.now))
        }
        (_, Some(found)) => {
            similar(&mut page, found, snapshot);
            ticket(&mut page, found, snapshot.now)
        }
        (Target::Record { path } | Target::File { path }, _) => {
            page.gap();
            snapshot
                .file(path)
                .and_then(|content| crate::text::decode(content.bytes()).ok())
                .into_iter()
                .for_each(|text| markdown::render(&mut page, &text));
        }
        _ => {}
    }
    for item in
        queue.items_of(row).filter(|item| !queue.chosen(item).is_keep() && !matches!(queue.stance(item), Stance::Done))
    {
        let steps = crate::plan::draft(&Order { action: queue.chosen(item).clone(), ..item.order() }, snapshot);
        steps.iter().for_each(|step| will_write(&mut page, step));
    }
    page.draw_scrolled(frame, inset(body), &app.detail, None);

    let unseen = app.detail.length.get().saturating_sub(app.detail.top.get() + app.detail.height.get());
    let place =
        format!("{}{}/{}", if unseen > 0 { "J for more, " } else { "" }, app.list().cursor + 1, app.list().shown.len());
    let name =
        subject.target.number().map_or_else(|| subject.target.name(), |number| format!("#{number} {}", subject.title));
    frame.render_widget(rule(&name, &place, heading.width, app.focus.is_some()), heading);
}

fn finding(page: &mut Page, item: &Item, focused: bool, app: &App) {
    let (mark, _) = list::verdict(&app.queue, item);
    let headline = match item.action.is_keep() {
        true if item.kind == Kind::Pattern => format!("{} ({})", item.summary(), item.subject.title),
        true => item.summary(),
        false => format!(
            "Recommend: {} ({}{})",
            item.summary(),
            item.confidence,
            if item.batch { "" } else { "; not in approve-all" }
        ),
    };
    page.hanging(
        Span::styled(format!("{} ", mark.content), mark.style),
        [if focused { headline.bold().reversed() } else { headline.bold() }],
    );
    page.within("    ", |page| {
        let chosen = app.queue.chosen(item);
        match app.queue.stance(item) {
            Stance::Approved(action) if action != item.action => {
                page.styled(&format!("You chose: {}", action.summary()), Style::new().magenta())
            }
            Stance::Outdated(changes) => page.styled(
                &format!("You had approved \"{}\"; since then {changes}.", chosen.summary()),
                Style::new().yellow(),
            ),
            _ => {}
        }
        page.text(&item.reason);
        item.evidence.iter().for_each(|evidence| page.hanging("- ".dim(), [Span::from(&evidence.text)]));
    });
}

fn similar(page: &mut Page, issue: &Ticket, snapshot: &Snapshot) {
    for (at, (other, score)) in snapshot.similar(issue.number).enumerate() {
        if at == 0 {
            page.hanging("".into(), ["Similar older issues".bold(), " (= shows them side by side)".dim()]);
        }
        let lead = format!("    {score:.2} #{} {}", other.number, if other.is_open() { "" } else { "(closed) " });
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
        [author.name().bold(), format!("{role}, {} ago", span(now.as_second() - at.as_second())).dim()],
    );
}

fn comment(page: &mut Page, comment: &Comment, now: Timestamp) {
    byline(page, &comment.author, comment.created_at, now);
    page.within("  ", |page| markdown::render(page, &comment.body));
}

pub fn ticket(page: &mut Page, ticket: &Ticket, now: Timestamp) {
    byline(page, &ticket.author, ticket.created_at, now);
    let branches = ticket
        .pull
        .as_ref()
        .map(|pull| format!("{} into {}{}", pull.head, pull.base, if pull.draft { ", draft" } else { "" }));
    let listed = |name: &str, values: &[String]| (!values.is_empty()).then(|| format!("{name}: {}", values.join(", ")));
    let facts = [
        branches,
        listed("labels", &ticket.labels),
        listed("assigned", &ticket.assignees),
        listed("milestone", ticket.milestone.as_slice()),
    ];
    page.styled(&facts.into_iter().flatten().collect::<Vec<_>>().join("; "), Style::new().dim());
    page.within("  ", |page| match ticket.body.trim() {
        "" => page.styled("No description.", Style::new().dim()),
        body => markdown::render(page, body),
    });
    ticket.comments.iter().for_each(|each| comment(page, each, now));
}

fn thread(page: &mut Page, thread: &Thread, now: Timestamp) {
    page.gap();
    page.hanging("".into(), [thread.path.as_str().bold(), if thread.outdated { " (outdated)" } else { "" }.dim()]);
    let lines = numbered(&thread.diff_hunk);
    let flagged = thread.flagged_lines().len().max(1);
    let start = lines.len().saturating_sub(flagged + HUNK_CONTEXT);
    for (at, (number, line)) in lines.iter().enumerate().skip(start) {
        let gutter = format!("{:>5} ", number.map(|number| number.to_string()).unwrap_or_default());
        let is_flagged = at + flagged >= lines.len() && thread.original_line.is_some();
        let text = Span::styled(if line.is_empty() { " " } else { line }, diff_style(line));
        if is_flagged { page.hanging(gutter.bold(), [text.bold()]) } else { page.hanging(gutter.dim(), [text]) }
    }
    comment(page, thread.opening(), now);
    page.gap();
    page.within("  │ ", |page| thread.comments[1..].iter().for_each(|reply| comment(page, reply, now)));
}

/// Each line of a hunk with its number on the new side. Within a hunk, `--- x` is a deleted `-- x`, not a header.
fn numbered(hunk: &str) -> Vec<(Option<u64>, &str)> {
    let mut next: u64 = 1;
    let mut number = |line| match regex!(r"^@@ -\S+ \+(\d{1,12})").captures(line) {
        Some(header) => {
            next = header[1].parse().unwrap_or(1);
            None
        }
        None if line.starts_with(['-', '\\']) => Some((None, line)),
        None => {
            next += 1;
            Some((Some(next - 1), line))
        }
    };
    hunk.lines().filter_map(&mut number).collect()
}

fn will_write(page: &mut Page, step: &Step) {
    let Some(payload) = payload(step) else { return };
    page.gap();
    page.styled(
        &format!("Will {}:", if matches!(step, Step::Post { .. }) { "post".to_owned() } else { step.describe() }),
        Style::new().bold(),
    );
    page.within("  ", |page| match &payload {
        Payload::Markdown(text) => markdown::render(page, text),
        Payload::Diff(diff) => page.diff(diff),
    });
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_deleted_sql_comment_is_content() {
        let hunk = "@@ -7,3 +9,2 @@ fn\r\n select\r\n--- note\r\n+++ more";
        assert_eq!(super::numbered(hunk), [(Some(9), " select"), (None, "--- note"), (Some(10), "+++ more")]);
    }
}
