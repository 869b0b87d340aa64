//! One subject in full: each recommendation with its evidence, then the subject itself, then what
//! would be posted.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::cells::mark_and_action;
use super::{QueueScreen, Spot, pull, thread};
use crate::domain::item::Proposer;
use crate::domain::item::{Evidence, Item, Kind, Order, Pane, Stance, Target};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::{Happening, NoveltyKey};
use crate::domain::step::Step;
use crate::domain::ticket::Ticket;
use crate::report::preview::{Payload, payload};
use crate::text::{fit, width};
use crate::tui::board::{DecisionState, RowItem, SubjectRow};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::{TextPage, conversation, diff, inset, markdown};

impl QueueScreen {
    pub(super) fn draw_detail(
        &self,
        frame: &mut Frame,
        area: Rect,
        row: &SubjectRow,
        sitting: &Sitting,
    ) {
        let [head, body] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
        let viewport = &self.detail.viewport;
        let limit = viewport.top.get() + 3 * usize::from(body.height) + self.detail.context;
        let mut page = TextPage::new(inset(body).width).up_to(limit);
        super::reading::write_summary(&mut page, row);
        self.write_items(&mut page, row, sitting);
        self.write_match(&mut page, row);
        let starts = write_unseen(&mut page, row);
        if usize::from(body.height) < page.lines.len() + thread::ROOM_FOR_CODE {
            thread::write_gist(&mut page, row, &self.detail);
        }
        self.write_subject(&mut page, row, sitting);
        write_payloads(&mut page, row);
        let flagged = page
            .first_marked
            .filter(|_| self.detail.follows_flagged.take());
        page.draw_scrolled(
            frame,
            inset(body),
            viewport,
            flagged.map(|line| line..line + 2),
        );
        let in_view = viewport.top.get()..viewport.top.get() + usize::from(body.height);
        let keys = starts
            .into_iter()
            .filter(|(line, _)| in_view.contains(line))
            .map(|(_, key)| key);
        self.detail
            .sighted
            .replace(Some((row.entries[0].item.id.clone(), keys.collect())));
        // The title is drawn last, because it says whether there is more below.
        frame.render_widget(self.title_line(row, head.width.into(), sitting), head);
        self.note_spot(area, Spot::Detail);
    }

    fn title_line(&self, row: &SubjectRow, cells: usize, sitting: &Sitting) -> Line<'static> {
        let mut place = format!("{}/{}", self.list().cursor + 1, self.list().shown.len());
        if self.detail.viewport.has_more_below() {
            place = sitting.keymap.fill_in_keys("{detail_down} for more, ") + &place;
        }
        let subject = row.subject();
        let name = match subject.target.number() {
            Some(number) => format!("#{number} {}", subject.title),
            None => subject.target.name(),
        };
        let name = fit(
            &sitting.name_of(subject, &name),
            cells.saturating_sub(place.len() + 10),
        );
        let fill = "─".repeat(cells.saturating_sub(width(&name) + place.len() + 8));
        let mut title = format!(" {name} ").bold();
        if self.focus.is_some() {
            title = title.reversed();
        }
        Line::from_iter([
            "──".cyan(),
            title,
            fill.cyan(),
            format!(" {place} ").dim(),
            "──".cyan(),
        ])
    }

    fn write_items(&self, page: &mut TextPage, row: &SubjectRow, sitting: &Sitting) {
        let is_brief =
            (row.is_of_ticket() || row.thread_state().is_some() || row.feedback().is_some())
                && row.ticket.is_some()
                && !self.detail.shows_why
                && self.focus.is_none();
        let main_item = self.main_item(row);
        for (at, entry) in row.entries.iter().enumerate() {
            let is_main_item = entry.item.id == main_item.item.id;
            if !is_brief {
                write_item(page, entry, self.focus == Some(at) && row.entries.len() > 1);
            } else if is_main_item
                || (entry.counts()
                    && (entry.stance != Stance::Skipped || !entry.item.on_approval().is_keep()))
            {
                write_in_brief(page, entry, is_main_item.then_some(sitting));
            }
            self.write_draft(page, row, entry, sitting);
        }
    }

    /// Writes the line in which the filter's words were found, unless that line is the title.
    fn write_match(&self, page: &mut TextPage, row: &SubjectRow) {
        let ticket = row
            .ticket
            .as_deref()
            .filter(|_| row.is_of_ticket() && !self.searched.is_empty());
        if let Some(line) = ticket.and_then(|it| {
            it.line_with(&self.searched)
                .filter(|line| *line != it.title.trim())
        }) {
            page.hanging("    Found: ".yellow(), [fit(line, 2 * page.room()).into()]);
        }
    }

    fn write_subject(&self, page: &mut TextPage, row: &SubjectRow, sitting: &Sitting) {
        let snapshot = &*row.snapshot;
        match (&row.subject().target, row.ticket.as_deref()) {
            (Target::Thread { .. }, _) => thread::write(page, row, &self.detail),
            _ if let Some(feedback) = row.feedback() => {
                let at = row.active_at.unwrap_or(snapshot.now);
                conversation::byline(page, &feedback.author, at, snapshot.now);
                feedback
                    .place
                    .iter()
                    .for_each(|it| page.styled(it, Style::new().bold()));
                page.within("  ", |page| markdown::render(page, &feedback.body));
            }
            (_, Some(_)) if row.pane == Pane::Pulls && row.pull_status().is_some() => {
                pull::write(page, row, self.detail.is_zoomed)
            }
            (_, Some(ticket)) => {
                let things = row.unseen().map_or(&[][..], |it| &it.things);
                let is_above = |what| things.iter().any(|it| it.what == what);
                if !is_above(Happening::Opened) {
                    conversation::opening(page, ticket, snapshot.now);
                }
                for at in (0..ticket.comments.len()).filter(|at| !is_above(Happening::Comment(*at)))
                {
                    conversation::comments(page, &ticket.comments[at..=at], snapshot.now);
                }
                write_similar(page, ticket, snapshot, sitting);
            }
            (Target::Record { path } | Target::File { path }, _) => {
                page.gap();
                if let Some(content) = snapshot.file(path)
                    && let Ok(text) = content.readable()
                {
                    markdown::render(page, &text);
                }
            }
            _ => {}
        }
    }
}

fn write_unseen(page: &mut TextPage, row: &SubjectRow) -> Vec<(usize, NoveltyKey)> {
    let Some((ticket, unseen)) = row.ticket.as_deref().zip(row.unseen()) else {
        return Vec::new();
    };
    let is_new = unseen.things[0].what == Happening::Opened;
    if !is_new {
        page.styled(
            &format!("── {} unseen ──", unseen.things.len()),
            Style::new().cyan(),
        );
    }
    let starts = conversation::unseen(page, ticket, unseen, row.snapshot.now);
    if !is_new || ticket.pull.is_some() {
        page.gap();
        page.styled("── the rest ──", Style::new().dim());
    }
    starts
}

fn headline(item: &Item) -> String {
    let mut headline = item.summary();
    let mut remarks = Vec::new();
    if !item.action.is_keep() {
        headline = format!("Recommend: {headline}");
        remarks.push(item.confidence.to_string());
        if !item.batch {
            remarks.push("not in approve-all".to_owned());
        }
    }
    if item.kind == Kind::Pattern {
        remarks.push(item.subject.title.to_string());
    }
    if item.model {
        remarks.push("the model's call".to_owned());
    }
    if item.details.staged {
        remarks.push("pending review: staged by an unattended run".to_owned());
    }
    match remarks.join("; ").as_str() {
        "" => headline,
        remarks => format!("{headline} ({remarks})"),
    }
}

fn write_item(page: &mut TextPage, entry: &RowItem, is_focused: bool) {
    let item = &entry.item;
    let (mark, _) = mark_and_action(entry);
    let mut headline = headline(item).bold();
    if is_focused {
        headline = headline.reversed();
    }
    page.hanging(
        Span::styled(format!("{} ", mark.content), mark.style),
        [headline],
    );
    page.within("    ", |page| write_reasons(page, entry));
}

/// Writes an item on one line, so that the issue's own words come into view. The item that speaks
/// for the row may get a second line for its evidence.
fn write_in_brief(page: &mut TextPage, entry: &RowItem, as_main_item: Option<&Sitting>) {
    let item = &entry.item;
    let (mark, action) = mark_and_action(entry);
    let lead = Span::styled(format!("{} ", mark.content), mark.style);
    let is_own_choice = entry.state() == DecisionState::Overridden;
    let mut words = action.content.to_string();
    if !item.action.is_keep() && !is_own_choice {
        words += &match &item.source {
            Proposer::Model if item.reading.is_none() => format!(" (model, {})", item.confidence),
            Proposer::Agent(_) => String::new(),
            Proposer::Rules | Proposer::Model => format!(" ({})", item.confidence),
        };
    }
    let hint = match as_main_item {
        Some(sitting) if item.lead.is_some() => {
            sitting.keymap.fill_in_keys(" ({approve} yes, {skip} no)")
        }
        Some(sitting) => sitting.keymap.fill_in_keys(" (why: {why})"),
        None => String::new(),
    };
    // After "dana commented", a colon would make the reason read as her words.
    let is_only_news = item.unseen.is_some() && item.urgency == crate::domain::item::Urgency::None;
    let separator = if is_only_news { '.' } else { ':' };
    let is_read = item.details.summary.as_deref() == Some(&item.reason);
    let why = if is_own_choice {
        "your choice"
    } else if is_read {
        // The reason is the model's summary, which is already shown above.
        item.evidence.first().map_or("", |it| &it.text)
    } else {
        &item.reason
    };
    let why = fit(
        why,
        page.room()
            .saturating_sub(lead.width() + width(&words) + hint.len() + 2),
    );
    page.hanging(
        lead,
        [
            Span::styled(words, action.style).bold(),
            format!("{separator} {why}").into(),
            hint.dim(),
        ],
    );
    page.within("    ", |page| {
        if matches!(entry.stance, Stance::Outdated(_)) {
            write_choice(page, entry);
        }
        if let Some(evidence) = foremost_evidence(item).filter(|_| {
            as_main_item.is_some()
                && !is_read
                && item.unseen.is_none()
                && item.details.pull().is_none()
        }) {
            page.styled(&fit(&evidence.text, page.room()), Style::new().dim());
        }
    });
}

/// Returns the evidence to show in brief. A quote of the reviewer is passed over, because the
/// thread follows in full and what became of its lines says more.
fn foremost_evidence(item: &Item) -> Option<&Evidence> {
    let quotes_reviewer = item
        .thread_status()
        .is_some_and(|status| status.judgement.signal.is_some() && item.kind == Kind::Thread);
    item.evidence.get(usize::from(quotes_reviewer))
}

fn write_choice(page: &mut TextPage, entry: &RowItem) {
    let item = &entry.item;
    match &entry.stance {
        Stance::Approved(action) if **action != *item.on_approval() => {
            page.styled(
                &format!("You chose: {}", action.summary()),
                Style::new().magenta(),
            );
        }
        Stance::Outdated(changes) => {
            let chosen = entry.chosen().summary();
            let text = format!("You had approved \"{chosen}\"; since then {changes}.");
            page.styled(&text, Style::new().yellow());
        }
        _ => {}
    }
}

fn write_reasons(page: &mut TextPage, entry: &RowItem) {
    let item = &entry.item;
    write_choice(page, entry);
    page.text(&item.reason);
    for evidence in &item.evidence {
        page.hanging("- ".dim(), [Span::from(&evidence.text)]);
    }
}

fn write_similar(page: &mut TextPage, issue: &Ticket, snapshot: &Snapshot, sitting: &Sitting) {
    for (at, (other, score)) in snapshot.similar(issue.number).enumerate() {
        if at == 0 {
            let hint = sitting
                .keymap
                .fill_in_keys(" ({compare} shows them side by side)");
            page.gap();
            page.hanging("".into(), ["Similar older issues".bold(), hint.dim()]);
        }
        let closed = if other.is_open() { "" } else { "(closed) " };
        let lead = format!("  {score:.2} #{} {closed}", other.number);
        let title = fit(&other.title, page.room().saturating_sub(lead.len()));
        page.hanging(lead.dim(), [title.into()]);
    }
}

/// Writes the texts that the row's actions would post or save.
fn write_payloads(page: &mut TextPage, row: &SubjectRow) {
    for entry in &row.entries {
        let is_only_a_guess = entry.item.lead.is_some() && !entry.is_approved();
        if entry.chosen().is_keep()
            || entry.stance == Stance::Done
            || is_only_a_guess
            || entry.item.must_be_shown()
            || page.is_full()
        {
            continue;
        }
        let order = Order {
            action: entry.chosen().clone(),
            ..entry.item.order()
        };
        for step in &crate::plan::draft(&order, &row.snapshot) {
            write_payload(page, step);
        }
    }
}

fn write_payload(page: &mut TextPage, step: &Step) {
    let Some(payload) = payload(step) else { return };
    let verb = match step {
        Step::Post { .. } => "post".to_owned(),
        _ => step.describe(),
    };
    page.gap();
    page.styled(&format!("Will {verb}:"), Style::new().bold());
    page.within("  ", |page| match &payload {
        Payload::Markdown(text) => markdown::render(page, text),
        Payload::Diff(text) => diff::write_quoted(page, text),
    });
}
