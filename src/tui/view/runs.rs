//! The screens of a run: its preview, its checklist, and the list of past ones.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::inset;
use super::page::Page;
use crate::engine::Report;
use crate::model::{Phase, Run, Status, Task};

use crate::report::checklist::further_problem;
use crate::report::preview::{Payload, headline, payload, steps_and_undo};
use crate::text::{count, fit, pad, width};
use crate::tui::dialogs::{Checklist, Layer, Live, Preview, tasks};
use crate::tui::state::{App, Viewport};

const LAID_OUT: usize = 400;

/// Gives the status line.
pub fn draw(frame: &mut Frame, area: Rect, screen: &Layer, app: &App) -> Span<'static> {
    let area = inset(area);
    match screen {
        Layer::Preview(state) => preview(frame, area, state, app),
        Layer::Checklist(state) => checklist(frame, area, state, app),
        Layer::History {
            runs,
            cursor,
            viewport,
        } => history(frame, area, runs, *cursor, viewport, app),
        _ => Span::default(),
    }
}

/// A title and notes that stay in view, around entries that scroll.
struct Sheet<'a> {
    title: String,
    notes: Vec<String>,
    /// The entry to keep in view; `None` leaves scrolling to the keys.
    cursor: Option<usize>,
    viewport: &'a Viewport,
}

impl Sheet<'_> {
    fn draw<T>(
        self,
        frame: &mut Frame,
        area: Rect,
        entries: &[T],
        entry: impl Fn(&mut Page, Span<'static>, &T),
    ) {
        let (mut body, mut notes) = (Page::new(area.width), Page::new(area.width));
        self.notes
            .iter()
            .for_each(|note| notes.hanging("! ".yellow().bold(), [note.as_str().yellow()]));
        let mut keep = None;
        // Entries far from the cursor cannot be on the screen.
        let near =
            self.cursor
                .filter(|_| entries.len() > LAID_OUT)
                .map_or(0..entries.len(), |cursor| {
                    let start = cursor.saturating_sub(LAID_OUT / 2) / 100 * 100;
                    start..start + LAID_OUT
                });
        for (at, each) in entries
            .iter()
            .enumerate()
            .filter(|(at, _)| near.contains(at))
        {
            let start = body.lines.len();
            entry(
                &mut body,
                if self.cursor == Some(at) { "> " } else { "  " }.bold(),
                each,
            );
            keep = keep.or((self.cursor == Some(at)).then_some(start..body.lines.len()));
        }
        let height = (notes.lines.len() as u16).min(area.height / 3);
        if notes.lines.len() > height.into() {
            // What does not fit below is also at the end of the entries, where it can be scrolled to.
            body.gap();
            body.lines.extend(notes.lines.clone());
            notes.lines.truncate(usize::from(height).saturating_sub(1));
            notes.styled(
                "! More such notes follow the last item.",
                Style::new().yellow().bold(),
            );
            keep = keep.map(|keep| {
                if self.cursor == Some(entries.len() - 1) {
                    keep.start..body.lines.len()
                } else {
                    keep
                }
            });
        }
        let [top, middle, bottom] = Layout::vertical([
            Constraint::Length(2),
            Constraint::Fill(1),
            Constraint::Length(height),
        ])
        .areas(area);
        frame.render_widget(
            fit(&self.title, top.width.into()).bold(),
            top.rows().nth(1).unwrap_or(top),
        );
        body.draw_scrolled(frame, middle, self.viewport, keep);
        notes.draw(frame, bottom);
    }
}

fn preview(frame: &mut Frame, area: Rect, preview: &Preview, app: &App) -> Span<'static> {
    let Preview {
        runs,
        expanded,
        viewport,
        ..
    } = preview;
    let (all, name_of) = (
        Vec::from_iter(tasks(runs).map(|(_, task)| task)),
        |task: &Task| app.name_of(&task.order.subject, &task.order.subject.target.name()),
    );
    let sheet = Sheet {
        title: headline(runs, &app.name()),
        notes: runs
            .iter()
            .flat_map(Run::irreversible)
            .chain(preview.left_out.clone())
            .collect(),
        cursor: Some(preview.cursor).filter(|_| !expanded),
        viewport,
    };
    let longest = all
        .iter()
        .map(|task| width(&name_of(task)))
        .max()
        .unwrap_or(0);
    let column = longest.min(usize::from(area.width) / 3);
    sheet.draw(frame, area, &all, |page, lead, task| {
        let name = format!("{}{}  ", lead.content, pad(&name_of(task), column)).bold();
        let indent = Span::from(" ".repeat(name.width()));
        if task.is_settled() {
            let why = task.problem().map_or_else(
                || "already verified".to_owned(),
                |problem| format!("left out: {problem}"),
            );
            return page.hanging(name, ["! ".yellow().bold(), why.yellow()]);
        }
        let (steps, undo) = steps_and_undo(task);
        page.hanging(name, [steps.into()]);
        page.hanging(indent, undo.map(|undo| format!("undo: {undo}").dim()));
        for text in task.writes().filter_map(payload).filter(|_| *expanded) {
            // Not rendered: this is to the letter what will be sent.
            page.within("    │ ", |page| match &text {
                Payload::Markdown(text) => page.text(text),
                Payload::Diff(diff) => page.diff(diff),
            });
        }
    });
    let warning = app
        .keymap
        .spell("Nothing is written until you press {apply}.");
    match all
        .iter()
        .filter(|task| task.is_settled() && task.problem().is_some())
        .count()
    {
        _ if all.is_empty() => "There is nothing left to do.".into(),
        0 => format!("Checked just now. {warning}").into(),
        refused => format!(
            "{} marked ! will be left out. {warning}",
            count(refused, "item")
        )
        .yellow(),
    }
}

fn checklist(frame: &mut Frame, area: Rect, checklist: &Checklist, app: &App) -> Span<'static> {
    let Checklist {
        runs,
        live,
        halted,
        viewport,
        ..
    } = checklist;
    let all = Vec::from_iter(tasks(runs).map(|(_, task)| task));
    let written = all
        .iter()
        .filter(|task| task.is_settled() || task.phase == Phase::Applied)
        .count();
    let title = match &runs[..] {
        _ if live.is_some() => format!("Applying: {written} of {}", all.len()),
        [run] => format!("{}: {}", run.title(), run.tally()),
        _ => runs
            .iter()
            .map(|run| format!("{}: {}", run.repo(), run.tally()))
            .collect::<Vec<_>>()
            .join("; "),
    };
    let notes = halted
        .iter()
        .cloned()
        .chain(
            runs.iter()
                .flat_map(Run::closing_notes)
                .filter(|_| live.is_none()),
        )
        .collect();
    Sheet {
        title,
        notes,
        cursor: Some(checklist.cursor),
        viewport,
    }
    .draw(frame, area, &all, |page, lead, task| {
        let under_way = match task.phase {
            Phase::NotStarted => Some("waiting".dim()),
            Phase::Applying => Some("writing".cyan()),
            Phase::Applied => Some("written, to be verified".cyan()),
            Phase::RollingBack(_) => Some("rolling back".yellow()),
            Phase::Settled(_) => None,
        };
        let outcome = format!(
            "{}{}",
            task.status(),
            further_problem(task)
                .map(|problem| format!(": {problem}"))
                .unwrap_or_default()
        );
        let outcome = match task.status() {
            Status::Verified => outcome.green(),
            Status::Changed | Status::NotStarted => outcome.yellow(),
            Status::RolledBack | Status::Stuck | Status::Failed => outcome.red(),
        };
        let name = app
            .name_of(&task.order.subject, &task.order.subject.target.name())
            .bold();
        page.hanging(
            lead,
            [
                name,
                format!("  {}  ", task.summary()).into(),
                under_way.filter(|_| live.is_some()).unwrap_or(outcome),
            ],
        );
        for check in &task.checks {
            page.hanging(
                if check.ok {
                    "    [ok]   ".green()
                } else {
                    "    [FAIL] ".red().bold()
                },
                [Span::from(&check.text)],
            );
        }
    });
    match live {
        Some(live) => live_status(live),
        None => "Each line was read back from GitHub, git or the disk.".dim(),
    }
}

fn live_status(live: &Live) -> Span<'static> {
    match &live.latest {
        _ if live.stopping => "Stopping after the current action...".yellow(),
        Some((
            Report::Waiting {
                why,
                pause,
                estimate,
            },
            since,
        )) if since.elapsed() < *pause => {
            let report = Report::Waiting {
                why,
                pause: pause.saturating_sub(since.elapsed()),
                estimate: estimate.saturating_sub(since.elapsed()),
            };
            report.describe().unwrap_or_default().yellow()
        }
        Some((report @ Report::Writing { .. }, _)) => report.describe().unwrap_or_default().into(),
        _ => Span::default(),
    }
}

fn history(
    frame: &mut Frame,
    area: Rect,
    runs: &[(Run, String)],
    cursor: usize,
    viewport: &Viewport,
    app: &App,
) -> Span<'static> {
    let title = if runs.is_empty() {
        "There has been no run yet"
    } else {
        "Past runs"
    }
    .to_owned();
    Sheet {
        title,
        notes: Vec::new(),
        cursor: Some(cursor),
        viewport,
    }
    .draw(frame, area, runs, |page, lead, (run, remark)| {
        let repo = if app.repos.len() > 1 {
            format!("{} ", run.repo())
        } else {
            String::new()
        };
        let started = format!("  {}  ", run.started_at.strftime("%F %R UTC")).dim();
        page.hanging(
            lead,
            [
                format!("{repo}Run {}", run.id).bold(),
                started,
                run.tally().into(),
                format!("  {remark}").yellow(),
            ],
        );
    });
    Span::default()
}
