//! The main screen: the filter line, the rows of a pane, and the detail beside or below them.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::page::{Page, scroll};
use super::{detail, inset};
use crate::model::{Item, Pane, Snapshot, Stance, Target, Urgency};
use crate::report::items::age;
use crate::text::{count, fit, pad, width};
use crate::tui::dialogs::Layer;
use crate::tui::queue::{Entry, Queue, Row, Standing};
use crate::tui::state::{App, Spot, SyncState};

const SIDE_BY_SIDE_FROM: u16 = 140;
const WIDEST_LIST: u16 = 130;
const STACKED_FROM: u16 = 80;

/// Gives the status line.
pub fn draw(frame: &mut Frame, area: Rect, app: &App) -> Span<'static> {
    let banners = banners(app, area.width - 2);
    let banner_height = (banners.lines.len() as u16).min(area.height / 3);
    let [top, filter, rest] = Layout::vertical([
        Constraint::Length(banner_height),
        Constraint::Length(1),
        Constraint::Fill(1),
    ])
    .areas(area);
    banners.draw(frame, inset(top));
    filter_line(frame, inset(filter), app);

    let has_room = area.width >= STACKED_FROM && rest.height >= 12;
    match app
        .current_row()
        .filter(|_| app.focus.is_some() || (has_room && !app.detail.is_hidden))
    {
        None => rows(frame, rest, app),
        Some(row) if !has_room || app.detail.is_hidden => detail::draw(frame, rest, row, app),
        Some(row) => {
            let headings = (0..app.list().shown.len().min(rest.height.into()))
                .filter_map(|at| app.heading_above(at))
                .count();
            let wanted =
                (app.list().shown.len() + headings + 1 + usize::from(app.list().folded > 0))
                    .min(usize::from(rest.height) * 2 / 5) as u16;
            let [list, side] = match (area.width >= SIDE_BY_SIDE_FROM) != app.detail.is_moved {
                true => Layout::horizontal([
                    Constraint::Length(
                        ((u32::from(area.width) * 55 / 100) as u16).min(WIDEST_LIST),
                    ),
                    Constraint::Fill(1),
                ])
                .spacing(1)
                .areas(rest),
                false => {
                    Layout::vertical([Constraint::Length(wanted), Constraint::Fill(1)]).areas(rest)
                }
            };
            rows(frame, list, app);
            detail::draw(frame, side, row, app);
        }
    }
    (tally(&app.queue)
        + &app
            .model
            .as_ref()
            .map(|destination| format!("; text goes to the model at {destination}"))
            .unwrap_or_default())
        .into()
}

fn banners(app: &App, cells: u16) -> Page {
    let mut page = Page::new(cells);
    for (repo, shelf) in app.repos.iter().zip(&app.queue.shelves) {
        let failure = if let SyncState::Failed(why) = &repo.sync {
            Some(format!(
                "Sync failed: {why}. {}",
                app.keymap.spell("{refresh} tries again.")
            ))
        } else {
            None
        };
        let interrupted = repo.interrupted.iter().map(|notice| {
            format!(
                "{notice}. {}",
                app.keymap.spell("{runs}, then {resume}, resumes it.")
            )
        });
        for banner in repo
            .failure
            .clone()
            .into_iter()
            .chain(failure)
            .chain(interrupted)
            .chain(shelf.snapshot.warnings.iter().cloned())
        {
            let name = if app.repos.len() > 1 {
                format!("{}: ", repo.name)
            } else {
                String::new()
            };
            page.hanging("! ".yellow().bold(), [(name + &banner).yellow()]);
        }
    }
    page
}

fn filter_line(frame: &mut Frame, area: Rect, app: &App) {
    let list = app.list();
    let right = match &app.filter_problem {
        None if !app.is_loaded() => "loading the rest".dim(),
        Some(problem) => Span::from(fit(problem, usize::from(area.width) * 2 / 3))
            .red()
            .bold(),
        None => Span::from(format!("{} of {} shown", list.shown.len(), list.total)).dim(),
    };
    let [slash, input, side] = Layout::horizontal([
        Constraint::Length(2),
        Constraint::Fill(1),
        Constraint::Length(right.width() as u16),
    ])
    .areas(area);
    frame.render_widget("/".dim(), slash);
    match app.layers.last() {
        Some(Layer::Filter(editing)) => frame.render_widget(&**editing, input),
        _ => frame.render_widget(fit(&app.filter_text, input.width.into()), input),
    }
    frame.render_widget(right, side);
}

fn tally(queue: &Queue) -> String {
    let shown = <Standing as strum::IntoEnumIterator>::iter()
        .filter(|&standing| standing != Standing::Changed || queue.count(standing) > 0);
    shown
        .map(|standing| format!("{} {standing}", queue.count(standing)))
        .collect::<Vec<_>>()
        .join(", ")
}

/// The mark between an item's brackets, and what its recommendation column says.
pub fn verdict(Entry { item, stance, .. }: &Entry) -> (Span<'static>, Span<'static>) {
    let (mark, text, style) = match stance {
        Stance::Pending if item.action.is_keep() => (
            " ",
            item.summary(),
            if item.urgency == Urgency::High {
                Style::new().red()
            } else {
                Style::new().dim()
            },
        ),
        Stance::Pending => (" ", item.summary(), Style::new().cyan()),
        Stance::Approved(action) if **action == item.action => {
            ("+", item.summary(), Style::new().green())
        }
        Stance::Approved(action) => (
            "~",
            action.summary_on(&item.subject.target),
            Style::new().magenta(),
        ),
        Stance::Skipped => ("-", item.summary(), Style::new().dim()),
        Stance::Snoozed(until) => (
            "-",
            format!("until {}", until.strftime("%F")),
            Style::new().dim(),
        ),
        Stance::Done => ("=", "done".to_owned(), Style::new().dim()),
        Stance::Outdated(_) => (
            "!",
            "changed, look again".to_owned(),
            Style::new().yellow().bold(),
        ),
    };
    (
        Span::styled(format!("[{mark}]"), style),
        Span::styled(text, style),
    )
}

/// The Item and Title cells.
fn naming(item: &Item, snapshot: &Snapshot) -> (String, String) {
    let title = item.subject.title.clone();
    match &item.subject.target {
        Target::Thread {
            number, path, line, ..
        } => {
            let words = snapshot
                .thread_of(&item.subject.target)
                .map(|thread| crate::text::prose(&thread.opening().body));
            // A comment that is only a suggestion or a quote has no words of its own.
            let words = words.filter(|words| !words.trim().is_empty());
            let (file, line) = (
                path.rsplit('/').next().unwrap_or(path),
                line.map(|line| format!(":{line}")).unwrap_or_default(),
            );
            (
                format!("#{number}"),
                format!(
                    "{file}{line} {}",
                    words.unwrap_or(title).chars().take(400).collect::<String>()
                ),
            )
        }
        Target::Issue { number } | Target::Pull { number } => (format!("#{number}"), title),
        target @ (Target::Worktree { .. } | Target::Scope { .. }) => {
            (target.noun().to_owned(), title)
        }
        Target::Record { path } => (
            format!(
                "record {}",
                crate::conventions::records::file::taken_id(path).unwrap_or_default()
            ),
            title,
        ),
        target @ Target::Branch { name } => (target.noun().to_owned(), format!("{name}: {title}")),
        target => (
            item.kind.to_string(),
            format!(
                "{}: {title}",
                target.name().rsplit('/').next().unwrap_or_default()
            ),
        ),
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
        let (age, confidence, action) = (
            if cells >= 76 { 5 } else { 0 },
            if cells >= 60 { 5 } else { 0 },
            (cells / 4).clamp(14, 32),
        );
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
        let age = if self.age == 0 {
            String::new()
        } else {
            format!("{age:>0$}", self.age)
        };
        let cells = [
            format!(" {} {}", pad(item, self.item), pad(title, self.title)).into(),
            age.dim(),
            "  ".into(),
        ];
        let rest = [
            Span::styled(pad(&action.content, self.action), action.style),
            format!(" {} ", pad(confidence, self.confidence)).dim(),
        ];
        lead.into_iter().chain(cells).chain(rest).collect()
    }
}

fn rows(frame: &mut Frame, area: Rect, app: &App) {
    let list = app.list();
    let folded = count(
        list.folded,
        if list.shown.is_empty() {
            "row"
        } else {
            "more row"
        },
    ) + " with nothing to do; {show_all} shows them";
    let folded = if list.folded > 0 {
        app.keymap.spell(&folded)
    } else {
        String::new()
    };
    if list.shown.is_empty() {
        let mut page = Page::new(area.width - 2);
        page.text(&format!(
            "\n{}\n\n{folded}",
            app.keymap.spell(why_empty(app))
        ));
        return page.draw(frame, inset(area));
    }
    let [heading, body, foot] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length((list.folded > 0).into()),
    ])
    .areas(area);
    let lines = in_view(app, body.height.into());
    let name = |row: &Row| {
        let (name, title) = naming(&app.lead(row).item, &row.snapshot);
        (fit(&app.name_of(row.subject(), &name), 24), title)
    };
    let widest = lines
        .iter()
        .flatten()
        .filter_map(|&at| app.row(at))
        .map(|row| width(&name(row).0))
        .fold(if app.pane == Pane::Tidy { 8 } else { 5 }, usize::max);
    let (columns, range) = (Columns::new(area.width.into(), widest), app.range());
    frame.render_widget(
        columns
            .line(
                ["  ".into(), "   ".into()],
                ["Item", "Title", "Age"],
                "Recommendation".into(),
                "Conf",
            )
            .dim(),
        heading,
    );
    frame.render_widget(format!("      {folded}").dim(), foot);
    for (line, place) in lines.into_iter().zip(body.rows()) {
        let (at, row) = match line {
            Ok(at) => (at, &app.queue[list.shown[at]]),
            Err(heading) => {
                frame.render_widget(
                    format!("  {}", fit(&heading, usize::from(place.width) - 3)).bold(),
                    place,
                );
                continue;
            }
        };
        let (lead, (name, title)) = (app.lead(row), name(row));
        let (item, (mark, mut action)) = (&lead.item, verdict(lead));
        if let more @ 1.. = row
            .entries
            .iter()
            .filter(|other| other.item.id != item.id && other.counts())
            .count()
        {
            let suffix = format!(" (+{more})");
            action.content = (fit(&action.content, columns.action - suffix.len()) + &suffix).into();
        } else if !lead.counts() && lead.stance == Stance::Pending && row.is_new {
            action.content = format!("new; {}", action.content).into();
        }
        let is_selected = range.contains(&at) || list.selected.contains(&row.key);
        let gutter = format!(
            "{}{}",
            if at == list.cursor { '>' } else { ' ' },
            if is_selected { '*' } else { ' ' }
        );
        let confidence = match item.confidence {
            _ if item.model => "model".to_owned(),
            _ if item.action.is_keep() => String::new(),
            level => level.to_string().replace("medium", "med"),
        };
        let line = columns.line(
            [gutter.bold(), mark],
            [&name, &title, &age(item, &row.snapshot)],
            action,
            &confidence,
        );
        frame.render_widget(
            if at == list.cursor && app.focus.is_none() {
                line.bold()
            } else {
                line
            },
            place,
        );
        app.spots.borrow_mut().push((place, Spot::Row(at)));
    }
}

/// Positions in the list, between the headings of their groups. The top row always has its heading above it.
fn in_view(app: &App, height: usize) -> Vec<Result<usize, String>> {
    let list = app.list();
    let from = |top: usize| {
        let heading = move |at| {
            if at == top {
                app.row(at)
                    .and_then(|row| app.filter.arrangement.heading(row))
            } else {
                app.heading_above(at)
            }
        };
        (top..list.shown.len())
            .flat_map(move |at| {
                heading(at)
                    .filter(|_| height > 1)
                    .map(Err)
                    .into_iter()
                    .chain([Ok(at)])
            })
            .take(height)
    };
    let (before, usual) = (
        list.viewport.top.get(),
        scroll(
            &list.viewport,
            list.shown.len(),
            height,
            Some(list.cursor..list.cursor + 1),
        ),
    );
    // Headings take room, so the end of a grouped list lies further down than that of a plain one.
    let start = if from(usual).any(|line| line.is_err()) {
        usual.max(before.min(list.cursor))
    } else {
        usual
    };
    let top = (start..list.cursor)
        .find(|&top| from(top).any(|line| line == Ok(list.cursor)))
        .unwrap_or(list.cursor);
    list.viewport.top.set(top);
    from(top).collect()
}

fn why_empty(app: &App) -> &'static str {
    let is = |test: fn(&SyncState) -> bool| app.repos.iter().any(|repo| test(&repo.sync));
    match () {
        () if !app.is_loaded() => "Loading...",
        () if is(|sync| *sync == SyncState::NoRemote) && app.pane != Pane::Tidy => {
            "There is no GitHub remote to read. {tidy} shows the local findings; start with -R OWNER/NAME to name a repository."
        }
        () if is(|sync| matches!(sync, SyncState::Running(_))) => {
            "Nothing so far; the sync is still under way."
        }
        () if !app.filter_text.is_empty() && (app.show_all || app.filter.unfolds()) => {
            "No row matches the filter; {back} clears it."
        }
        () if !app.filter_text.is_empty() => {
            "No row that needs attention matches the filter; {back} clears it."
        }
        () if is(|sync| matches!(sync, SyncState::Failed(_) | SyncState::Offline)) => {
            "Nothing in the cache needs attention. GitHub may have more."
        }
        () => {
            "Nothing here needs attention. {next_pane} goes to the next pane, and {refresh} syncs again."
        }
    }
}
