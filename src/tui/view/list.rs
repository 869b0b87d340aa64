//! The main screen: the filter line, the rows of a pane, and the detail beside or below them.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::page::{Page, scroll};
use super::{detail, inset};
use crate::model::*;
use crate::report::items::age;
use crate::text::{count, fit, pad, width};
use crate::tui::dialogs::Layer;
use crate::tui::queue::{Queue, Row};
use crate::tui::state::{App, SyncState};

const SIDE_BY_SIDE_FROM: u16 = 140;
const STACKED_FROM: u16 = 80;

/// Gives the status line.
pub fn draw(frame: &mut Frame, area: Rect, app: &App) -> Span<'static> {
    let banners = banners(app, area.width - 2);
    let banner_height = (banners.lines.len() as u16).min(area.height / 3);
    let [top, filter, rest] =
        Layout::vertical([Constraint::Length(banner_height), Constraint::Length(1), Constraint::Fill(1)]).areas(area);
    banners.draw(frame, inset(top));
    filter_line(frame, inset(filter), app);

    let has_room = area.width >= STACKED_FROM && rest.height >= 12;
    match app.current_row().filter(|_| app.focus.is_some() || (has_room && !app.detail_hidden)) {
        None => rows(frame, rest, app),
        Some(row) if !has_room || app.detail_hidden => detail::draw(frame, rest, row, app),
        Some(row) => {
            let wanted = (app.list().shown.len() + 1 + usize::from(app.list().folded > 0))
                .min(usize::from(rest.height) * 2 / 5) as u16;
            let [list, side] = match area.width >= SIDE_BY_SIDE_FROM {
                true => Layout::horizontal([Constraint::Percentage(58), Constraint::Fill(1)]).spacing(1).areas(rest),
                false => Layout::vertical([Constraint::Length(wanted), Constraint::Fill(1)]).areas(rest),
            };
            rows(frame, list, app);
            detail::draw(frame, side, row, app);
        }
    }
    tally(&app.queue).into()
}

fn banners(app: &App, cells: u16) -> Page {
    let mut page = Page::new(cells);
    let failure =
        if let SyncState::Failed(why) = &app.sync { Some(format!("Sync failed: {why}. r tries again.")) } else { None };
    let interrupted = app.interrupted.iter().map(|notice| format!("{notice}. b, then R, resumes it."));
    for banner in failure.into_iter().chain(interrupted).chain(app.queue.snapshot.warnings.iter().cloned()) {
        page.hanging("! ".yellow().bold(), [banner.yellow()]);
    }
    page
}

fn filter_line(frame: &mut Frame, area: Rect, app: &App) {
    let list = app.list();
    let right = match &app.filter {
        Err(problem) => Span::from(fit(problem, usize::from(area.width) * 2 / 3)).red().bold(),
        Ok(_) => Span::from(format!("{} of {} shown", list.shown.len(), list.total)).dim(),
    };
    let [slash, input, side] =
        Layout::horizontal([Constraint::Length(2), Constraint::Fill(1), Constraint::Length(right.width() as u16)])
            .areas(area);
    frame.render_widget("/".dim(), slash);
    match app.layers.last() {
        Some(Layer::Filter(editing)) => frame.render_widget(&**editing, input),
        _ => frame.render_widget(fit(&app.filter_text, input.width.into()), input),
    }
    frame.render_widget(right, side);
}

fn tally(queue: &Queue) -> String {
    let mut counts = ["approved", "overridden", "changed", "skipped", "pending"].map(|name| (name, 0));
    for item in &queue.items {
        let (name, stance) = (queue.decision_name(item), queue.stance(item));
        if stance != Stance::Done && (stance != Stance::Pending || item.urgency > Urgency::None) {
            counts.iter_mut().filter(|(counted, _)| *counted == name).for_each(|(_, count)| *count += 1);
        }
    }
    let shown = counts.iter().filter(|(name, count)| *count > 0 || *name != "changed");
    shown.map(|(name, count)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
}

/// The mark between an item's brackets, and what its recommendation column says.
pub fn verdict(queue: &Queue, item: &Item) -> (Span<'static>, Span<'static>) {
    let (mark, text, style) = match queue.stance(item) {
        Stance::Pending if item.action.is_keep() => {
            (" ", item.summary(), if item.urgency == Urgency::High { Style::new().red() } else { Style::new().dim() })
        }
        Stance::Pending => (" ", item.summary(), Style::new().cyan()),
        Stance::Approved(action) if action == item.action => ("+", item.summary(), Style::new().green()),
        Stance::Approved(action) => ("~", action.summary_on(&item.subject.target), Style::new().magenta()),
        Stance::Skipped => ("-", item.summary(), Style::new().dim()),
        Stance::Snoozed(until) => ("-", format!("until {}", until.strftime("%F")), Style::new().dim()),
        Stance::Done => ("=", "done".to_owned(), Style::new().dim()),
        Stance::Outdated(_) => ("!", "changed, look again".to_owned(), Style::new().yellow().bold()),
    };
    (Span::styled(format!("[{mark}]"), style), Span::styled(text, style))
}

/// The Item and Title cells.
fn naming(item: &Item, snapshot: &Snapshot) -> (String, String) {
    let title = item.subject.title.clone();
    match &item.subject.target {
        Target::Thread { number, path, line, .. } => {
            let words =
                snapshot.thread_of(&item.subject.target).map(|thread| crate::text::prose(&thread.opening().body));
            // A comment that is only a suggestion or a quote has no words of its own.
            let words = words.filter(|words| !words.trim().is_empty());
            let (file, line) =
                (path.rsplit('/').next().unwrap_or(path), line.map(|line| format!(":{line}")).unwrap_or_default());
            (
                format!("#{number}"),
                format!("{file}{line} {}", words.unwrap_or(title).chars().take(400).collect::<String>()),
            )
        }
        Target::Issue { number } | Target::Pull { number } => (format!("#{number}"), title),
        target @ (Target::Worktree { .. } | Target::Scope { .. }) => (target.noun().to_owned(), title),
        Target::Record { path } => {
            (format!("record {}", crate::records::file::taken_id(path).unwrap_or_default()), title)
        }
        target @ Target::Branch { name } => (target.noun().to_owned(), format!("{name}: {title}")),
        target => (item.kind.to_string(), format!("{}: {title}", target.name().rsplit('/').next().unwrap_or_default())),
    }
}

struct Columns {
    item: usize,
    title: usize,
    age: usize,
    action: usize,
    confidence: usize,
}

impl Columns {
    /// Age gives way first, then confidence and the title.
    fn new(cells: usize, item: usize) -> Self {
        let (age, confidence, action) =
            (if cells >= 76 { 5 } else { 0 }, if cells >= 60 { 4 } else { 0 }, (cells / 4).clamp(14, 26));
        Self {
            item,
            age,
            confidence,
            action,
            title: cells.saturating_sub(6 + item + 1 + age + 2 + action + 1 + confidence + 1),
        }
    }

    fn line(
        &self,
        lead: [Span<'static>; 2],
        [item, title, age]: [&str; 3],
        action: Span<'static>,
        confidence: &str,
    ) -> Line<'static> {
        let age = if self.age == 0 { String::new() } else { format!("{age:>0$}", self.age) };
        let cells = [format!(" {} {}", pad(item, self.item), pad(title, self.title)).into(), age.dim(), "  ".into()];
        let rest = [
            Span::styled(pad(&action.content, self.action), action.style),
            format!(" {} ", pad(confidence, self.confidence)).dim(),
        ];
        lead.into_iter().chain(cells).chain(rest).collect()
    }
}

fn rows(frame: &mut Frame, area: Rect, app: &App) {
    let (list, queue) = (app.list(), &app.queue);
    let folded = (list.folded > 0).then(|| {
        format!(
            "{} with nothing to do; . shows them",
            count(list.folded, if list.shown.is_empty() { "row" } else { "more row" })
        )
    });
    if list.shown.is_empty() {
        let mut page = Page::new(area.width - 2);
        page.text(&format!("\n{}\n\n{}", why_empty(app), folded.unwrap_or_default()));
        return page.draw(frame, inset(area));
    }
    let [heading, body, foot] =
        Layout::vertical([Constraint::Length(1), Constraint::Fill(1), Constraint::Length(folded.is_some().into())])
            .areas(area);
    let top = scroll(&list.viewport, list.shown.len(), body.height.into(), Some(list.cursor..list.cursor + 1));
    let in_view: Vec<(usize, &Row)> = app.shown_rows().enumerate().skip(top).take(body.height.into()).collect();
    let names: Vec<_> = in_view.iter().map(|(_, row)| naming(queue.lead(row), &queue.snapshot)).collect();
    let columns = Columns::new(
        area.width.into(),
        names.iter().map(|(name, _)| width(name)).fold(if app.pane == Pane::Tidy { 8 } else { 5 }, usize::max),
    );
    frame.render_widget(
        columns.line(["  ".into(), "   ".into()], ["Item", "Title", "Age"], "Recommendation".into(), "Conf").dim(),
        heading,
    );
    frame.render_widget(Span::from(format!("      {}", folded.unwrap_or_default())).dim(), foot);

    let range = app.range();
    for (((at, row), (name, title)), place) in in_view.into_iter().zip(names).zip(body.rows()) {
        let item = queue.lead(row);
        let (mark, mut action) = verdict(queue, item);
        let is_notable = |other: &&Item| {
            other.id != item.id && (other.urgency > Urgency::None || queue.stance(other) != Stance::Pending)
        };
        if let more @ 1.. = queue.items_of(row).filter(is_notable).count() {
            let suffix = format!(" (+{more})");
            action.content = (fit(&action.content, columns.action - suffix.len()) + &suffix).into();
        } else if item.urgency == Urgency::None && queue.stance(item) == Stance::Pending && queue.is_new(item) {
            action.content = format!("new; {}", action.content).into();
        }
        let is_selected = range.contains(&at) || list.selected.contains(&row.key);
        let gutter = format!("{}{}", if at == list.cursor { '>' } else { ' ' }, if is_selected { '*' } else { ' ' });
        let confidence =
            if item.action.is_keep() { String::new() } else { item.confidence.to_string().replace("medium", "med") };
        let line =
            columns.line([gutter.bold(), mark], [&name, &title, &age(item, &queue.snapshot)], action, &confidence);
        frame.render_widget(if at == list.cursor && app.focus.is_none() { line.bold() } else { line }, place);
    }
}

fn why_empty(app: &App) -> &'static str {
    match &app.sync {
        _ if !app.is_loaded => "Loading...",
        SyncState::NoRemote if app.pane != Pane::Tidy => {
            "There is no GitHub remote to read. The Tidy pane has the local findings."
        }
        _ if !app.filter_text.is_empty() => "No row that needs attention matches the filter; Esc clears it.",
        SyncState::Running(_) => "Nothing so far; the sync is still under way.",
        SyncState::Failed(_) | SyncState::Offline => "Nothing in the cache needs attention. GitHub may have more.",
        _ => "Nothing here needs attention.",
    }
}
