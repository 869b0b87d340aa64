//! A run's checklist: while it is under way, and afterwards.

use std::time::Instant;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Span;

use crate::domain::run::{Phase, Run, Status, Task};
use crate::engine::{Request, WorkUpdate};
use crate::report::Format;
use crate::report::checklist::{further_problem, render};
use crate::tui::commands::{KeyCommand, KeyContext};
use crate::tui::effects::{Inquiry, SideEffect};
use crate::tui::screen::{
    Hint, KeyMode, Reactions, Screen, default_reactions, perform, prepare, say, wait, with_url,
};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::{Sheet, TextPage, Viewport, inset};

pub struct ChecklistScreen {
    /// One run for each repository.
    runs: Vec<Run>,
    /// The progress of the runs, for as long as they are under way.
    live: Option<LiveRun>,
    halted: Vec<String>,
    cursor: usize,
    viewport: Viewport,
}

#[derive(Default)]
struct LiveRun {
    latest: Option<(WorkUpdate, Instant)>,
    is_stopping: bool,
}

/// The tasks of several runs as one list.
pub fn tasks(runs: &[Run]) -> impl Iterator<Item = &Task> {
    runs.iter().flat_map(|run| &run.tasks)
}

pub fn task_name(task: &Task, sitting: &Sitting) -> String {
    let subject = &task.order.subject;
    sitting.name_of(subject, &subject.target.name())
}

/// Asks for the preview of resuming a run, or of giving up what is left of it.
pub fn resume(run: &Run, give_up: bool) -> Reactions {
    if run.is_settled() {
        return say("Every action of this run is settled.");
    }
    prepare(
        Some(run.repo()),
        Request::Resume {
            run: run.id,
            give_up,
        },
        Vec::new(),
    )
}

/// Asks for the preview of undoing the given items of a run, or the whole run if `items` is empty.
pub fn undo(run: &Run, items: Vec<String>) -> Reactions {
    prepare(
        Some(run.repo()),
        Request::Undo {
            run: Some(run.id),
            items,
        },
        Vec::new(),
    )
}

/// Asks for the preview of undoing the last run, in every repository that it touched.
pub fn undo_last() -> Reactions {
    prepare(
        None,
        Request::Undo {
            run: None,
            items: Vec::new(),
        },
        Vec::new(),
    )
}

impl ChecklistScreen {
    pub fn of(runs: Vec<Run>) -> Self {
        Self {
            runs,
            live: None,
            halted: Vec::new(),
            cursor: 0,
            viewport: Viewport::default(),
        }
    }

    pub fn live(runs: Vec<Run>) -> Self {
        Self {
            live: Some(LiveRun::default()),
            ..Self::of(runs)
        }
    }

    /// Creates the checklist of runs that have ended, with the cursor on the first problem.
    pub fn finished(runs: Vec<Run>, halted: Vec<String>) -> Self {
        let first_problem = tasks(&runs).position(|task| task.problem().is_some());
        Self {
            halted,
            cursor: first_problem.unwrap_or(0),
            ..Self::of(runs)
        }
    }

    pub fn is_live(&self) -> bool {
        self.live.is_some()
    }

    fn current(&self) -> Option<(&Run, &Task)> {
        let mut all = self
            .runs
            .iter()
            .flat_map(|run| run.tasks.iter().map(move |task| (run, task)));
        all.nth(self.cursor)
    }

    fn update_task(&mut self, position: usize, task: Task) {
        let repo = &task.order.subject.repo;
        let at = self
            .runs
            .iter()
            .position(|run| run.repo() == repo)
            .unwrap_or(0);
        self.cursor = self.cursor.max(tasks(&self.runs[..at]).count() + position);
        let tasks = &mut self.runs[at].tasks;
        match tasks.get_mut(position) {
            Some(old) => *old = task,
            None => tasks.push(task),
        }
    }

    fn title(&self) -> String {
        if self.is_live() {
            let is_written = |task: &&Task| task.is_settled() || task.phase == Phase::Applied;
            let written = tasks(&self.runs).filter(is_written).count();
            return format!("Applying: {written} of {}", tasks(&self.runs).count());
        }
        if let [run] = &self.runs[..] {
            return format!("{}: {}", run.title(), run.tally());
        }
        let tallies = self
            .runs
            .iter()
            .map(|run| format!("{}: {}", run.repo(), run.tally()));
        tallies.collect::<Vec<_>>().join("; ")
    }

    fn write_task(&self, page: &mut TextPage, mark: Span<'static>, task: &Task, sitting: &Sitting) {
        let state = match task.phase {
            _ if !self.is_live() => outcome(task),
            Phase::NotStarted => "waiting".dim(),
            Phase::Applying => "writing".cyan(),
            Phase::Applied => "written, to be verified".cyan(),
            Phase::RollingBack(_) => "rolling back".yellow(),
            Phase::Settled(_) => outcome(task),
        };
        let name = task_name(task, sitting).bold();
        page.hanging(
            mark,
            [name, format!("  {}  ", task.summary()).into(), state],
        );
        for check in &task.checks {
            let result = if check.ok {
                "    [ok]   ".green()
            } else {
                "    [FAIL] ".red().bold()
            };
            page.hanging(result, [Span::from(&check.text)]);
        }
    }
}

fn outcome(task: &Task) -> Span<'static> {
    let status = task.status();
    let text = match further_problem(task) {
        Some(problem) => format!("{status}: {problem}"),
        None => status.to_string(),
    };
    match status {
        Status::Verified => text.green(),
        Status::Changed | Status::NotStarted => text.yellow(),
        Status::RolledBack | Status::Stuck | Status::Failed => text.red(),
    }
}

impl LiveRun {
    fn status_line(&self) -> Span<'static> {
        match &self.latest {
            _ if self.is_stopping => "Stopping after the current action...".yellow(),
            Some((
                WorkUpdate::Waiting {
                    why,
                    pause,
                    estimate,
                },
                since,
            )) if since.elapsed() < *pause => {
                let counted_down = WorkUpdate::Waiting {
                    why,
                    pause: pause.saturating_sub(since.elapsed()),
                    estimate: estimate.saturating_sub(since.elapsed()),
                };
                counted_down.describe().unwrap_or_default().yellow()
            }
            Some((progress @ WorkUpdate::Writing { .. }, _)) => {
                progress.describe().unwrap_or_default().into()
            }
            _ => Span::default(),
        }
    }
}

impl Screen for ChecklistScreen {
    fn keys(&self) -> KeyMode {
        match self.live {
            Some(_) => KeyMode::Commands(KeyContext::Everywhere),
            None => KeyMode::Commands(KeyContext::Checklist),
        }
    }

    fn on_command(&mut self, command: KeyCommand, _: &Sitting) -> Reactions {
        // A run under way can only be stopped.
        if let Some(live) = &mut self.live {
            live.is_stopping |= command == KeyCommand::Quit;
            return if live.is_stopping {
                perform(SideEffect::Cancel)
            } else {
                Vec::new()
            };
        }
        let Some((run, task)) = self.current() else {
            return default_reactions(command);
        };
        match command {
            KeyCommand::Move(motion) => {
                self.cursor = self
                    .viewport
                    .moved(self.cursor, tasks(&self.runs).count(), motion);
                Vec::new()
            }
            KeyCommand::Recheck => wait(
                "Reading the results back",
                Inquiry::Recheck(self.runs.clone()),
            ),
            KeyCommand::Resume => resume(run, false),
            KeyCommand::GiveUp => resume(run, true),
            KeyCommand::UndoRun if self.runs.len() > 1 && run.undoes.is_none() => undo_last(),
            KeyCommand::UndoRun => undo(run, Vec::new()),
            KeyCommand::UndoItem => undo(run, vec![task.order.id.clone()]),
            KeyCommand::Open => with_url(Some(&task.order.subject), SideEffect::Browse),
            KeyCommand::Save => perform(SideEffect::Export {
                stem: format!("tidewatch-run-{}", run.id),
                extension: "md",
                text: render(Format::Markdown, &self.runs),
            }),
            _ => default_reactions(command),
        }
    }

    fn on_progress(&mut self, progress: WorkUpdate, _: &Sitting) {
        if let WorkUpdate::Task { position, task } = progress {
            self.update_task(position, *task);
        } else if let Some(live) = &mut self.live {
            live.latest = Some((progress, Instant::now()));
        }
    }

    fn hints<'a>(&self, sitting: &'a Sitting) -> Vec<Hint<'a>> {
        match self.live {
            Some(_) => vec![("q", "stop after the current action")],
            None => sitting.keymap.footer(KeyContext::Checklist),
        }
    }

    fn draw(&self, frame: &mut Frame, area: Rect, sitting: &Sitting) -> Span<'static> {
        let mut notes = self.halted.clone();
        if !self.is_live() {
            notes.extend(self.runs.iter().flat_map(Run::closing_notes));
        }
        let sheet = Sheet {
            title: self.title(),
            notes,
            cursor: Some(self.cursor),
            viewport: &self.viewport,
        };
        let all: Vec<&Task> = tasks(&self.runs).collect();
        sheet.draw(frame, inset(area), &all, |page, mark, task| {
            self.write_task(page, mark, task, sitting)
        });
        match &self.live {
            Some(live) => live.status_line(),
            None => "Each line was read back from GitHub, git or the disk.".dim(),
        }
    }
}
