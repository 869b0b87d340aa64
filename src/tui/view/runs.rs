//! The screens of a run: its preview, its checklist, and the list of past ones.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::inset;
use super::page::Page;
use crate::engine::Report;
use crate::model::*;
use crate::plan::History;
use crate::report::checklist::further_problem;
use crate::report::preview::{Payload, headline, payload, steps_and_undo};
use crate::text::{count, fit, pad, width};
use crate::tui::dialogs::{Checklist, Layer, Live, Preview};
use crate::tui::state::{App, Viewport};

/// Gives the status line.
pub fn draw(frame: &mut Frame, area: Rect, screen: &Layer, app: &App) -> Span<'static> {
    let area = inset(area);
    match screen {
        Layer::Preview(state) => preview(frame, area, state, &app.name),
        Layer::Checklist(state) => checklist(frame, area, state),
        Layer::History { runs, cursor, viewport } => history(frame, area, runs, *cursor, viewport),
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
    fn draw<T>(self, frame: &mut Frame, area: Rect, entries: &[T], entry: impl Fn(&mut Page, Span<'static>, &T)) {
        let (mut body, mut notes) = (Page::new(area.width), Page::new(area.width));
        self.notes.iter().for_each(|note| notes.hanging("! ".yellow().bold(), [note.as_str().yellow()]));
        let mut keep = None;
        for (at, each) in entries.iter().enumerate() {
            let start = body.lines.len();
            entry(&mut body, if self.cursor == Some(at) { "> " } else { "  " }.bold(), each);
            keep = keep.or((self.cursor == Some(at)).then_some(start..body.lines.len()));
        }
        let height = (notes.lines.len() as u16).min(area.height / 3);
        if notes.lines.len() > height.into() {
            // What does not fit below is also at the end of the entries, where it can be scrolled to.
            body.gap();
            body.lines.extend(notes.lines.clone());
            notes.lines.truncate(usize::from(height).saturating_sub(1));
            notes.styled("! More such notes follow the last item.", Style::new().yellow().bold());
            keep = keep
                .map(|keep| if self.cursor == Some(entries.len() - 1) { keep.start..body.lines.len() } else { keep });
        }
        let [top, middle, bottom] =
            Layout::vertical([Constraint::Length(2), Constraint::Fill(1), Constraint::Length(height)]).areas(area);
        frame.render_widget(fit(&self.title, top.width.into()).bold(), top.rows().nth(1).unwrap_or(top));
        body.draw_scrolled(frame, middle, self.viewport, keep);
        notes.draw(frame, bottom);
    }
}

fn preview(frame: &mut Frame, area: Rect, preview: &Preview, repo: &str) -> Span<'static> {
    let Preview { run, expanded, viewport, .. } = preview;
    let sheet = Sheet {
        title: headline(run, repo),
        notes: [run.irreversible(), preview.left_out.clone()].concat(),
        cursor: Some(preview.cursor).filter(|_| !expanded),
        viewport,
    };
    let longest = run.tasks.iter().map(|task| width(&task.order.subject.target.name())).max().unwrap_or(0);
    let column = longest.min(usize::from(area.width) / 3);
    sheet.draw(frame, area, &run.tasks, |page, lead, task| {
        let name = format!("{}{}  ", lead.content, pad(&task.order.subject.target.name(), column)).bold();
        let indent = Span::from(" ".repeat(name.width()));
        if task.is_settled() {
            let why =
                task.problem().map_or_else(|| "already verified".to_owned(), |problem| format!("left out: {problem}"));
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
    match run.tasks.iter().filter(|task| task.is_settled() && task.problem().is_some()).count() {
        _ if run.tasks.is_empty() => "There is nothing left to do.".into(),
        0 => "Checked just now. Nothing is written until you press y.".into(),
        refused => {
            format!("{} marked ! will be left out. Nothing is written until you press y.", count(refused, "item"))
                .yellow()
        }
    }
}

fn checklist(frame: &mut Frame, area: Rect, checklist: &Checklist) -> Span<'static> {
    let Checklist { run, live, halted, viewport, .. } = checklist;
    let written = run.tasks.iter().filter(|task| task.is_settled() || task.phase == Phase::Applied).count();
    let title = if live.is_some() {
        format!("Applying: {written} of {}", run.tasks.len())
    } else {
        format!("{}: {}", run.title(), run.tally())
    };
    let notes = halted.iter().cloned().chain(run.closing_notes().into_iter().filter(|_| live.is_none())).collect();
    Sheet { title, notes, cursor: Some(checklist.cursor), viewport }.draw(
        frame,
        area,
        &run.tasks,
        |page, lead, task| {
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
                further_problem(task).map(|problem| format!(": {problem}")).unwrap_or_default()
            );
            let outcome = match task.status() {
                Status::Verified => outcome.green(),
                Status::Changed | Status::NotStarted => outcome.yellow(),
                Status::RolledBack | Status::Stuck | Status::Failed => outcome.red(),
            };
            let name = task.order.subject.target.name().bold();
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
                    if check.ok { "    [ok]   ".green() } else { "    [FAIL] ".red().bold() },
                    [Span::from(&check.text)],
                );
            }
        },
    );
    match live {
        Some(live) => live_status(live),
        None => "Each line was read back from GitHub, git or the disk.".dim(),
    }
}

fn live_status(live: &Live) -> Span<'static> {
    match &live.latest {
        _ if live.stopping => "Stopping after the current action...".yellow(),
        Some((Report::Waiting { why, pause, estimate }, since)) if since.elapsed() < *pause => {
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

fn history(frame: &mut Frame, area: Rect, runs: &[Run], cursor: usize, viewport: &Viewport) -> Span<'static> {
    let history = History::new(runs);
    let title = if runs.is_empty() { "There has been no run yet" } else { "Past runs" }.to_owned();
    Sheet { title, notes: Vec::new(), cursor: Some(cursor), viewport }.draw(frame, area, runs, |page, lead, run| {
        let started = format!("  {}  ", run.started_at.strftime("%F %R UTC")).dim();
        page.hanging(
            lead,
            [
                format!("Run {}", run.id).bold(),
                started,
                run.tally().into(),
                format!("  {}", history.remark(run)).yellow(),
            ],
        );
    });
    Span::default()
}
