//! Keys on the preview, the checklist and the list of past runs. `Apply` is the only one that writes.

use super::Effects;
use crate::engine::Request;
use crate::model::{Item, Order, Scope, Task};
use crate::report::{self, Format};
use crate::tui::commands::Command;
use crate::tui::dialogs::{Checklist, Layer, Live, Preview, tasks};
use crate::tui::messages::Effect;
use crate::tui::state::App;

impl App {
    pub(super) fn preview(&mut self) -> Effects {
        let orders: Vec<Order> = self.queue.approved().iter().map(Item::order).collect();
        if orders.is_empty() {
            return self
                .say("Nothing is approved; {approve} approves a row, {approve_all} all that are safe in a batch.");
        }
        let scanned_at = self
            .queue
            .shelves
            .iter()
            .map(|shelf| shelf.snapshot.now)
            .max();
        self.prepare(
            None,
            Request::Apply {
                orders,
                scanned_at,
                scopes: Scope::all(),
            },
        )
    }

    pub(super) fn prepare(&mut self, repo: Option<&str>, request: Request) -> Effects {
        let left_out = if matches!(request, Request::Apply { .. }) && repo.is_none() {
            self.queue.outdated()
        } else {
            Vec::new()
        };
        self.wait_for(
            "Reading every subject afresh",
            Effect::Prepare {
                repo: repo.map(str::to_owned),
                request,
                left_out,
            },
        )
    }

    pub(super) fn run_command(&mut self, command: Command) -> Effects {
        let (runs, run, task) = match (command, self.layers.last_mut()) {
            (
                Command::Move(motion),
                Some(Layer::Preview(Preview {
                    expanded: true,
                    viewport,
                    ..
                })),
            ) => {
                viewport.scroll(motion);
                return Vec::new();
            }
            (
                Command::Move(motion),
                Some(
                    Layer::Preview(Preview {
                        runs,
                        cursor,
                        viewport,
                        ..
                    })
                    | Layer::Checklist(Checklist {
                        runs,
                        cursor,
                        viewport,
                        ..
                    }),
                ),
            ) => {
                *cursor = motion.from(*cursor, tasks(runs).count(), viewport.height.get());
                return Vec::new();
            }
            (
                Command::Move(motion),
                Some(Layer::History {
                    runs,
                    cursor,
                    viewport,
                }),
            ) => {
                *cursor = motion.from(*cursor, runs.len(), viewport.height.get());
                return Vec::new();
            }
            (_, Some(Layer::Preview(_))) => return self.preview_command(command),
            (_, Some(Layer::Checklist(Checklist { runs, cursor, .. }))) => {
                match tasks(runs).nth(*cursor) {
                    Some((run, task)) => (runs.clone(), run.clone(), Some(task.clone())),
                    None => return Vec::new(),
                }
            }
            (_, Some(Layer::History { runs, cursor, .. })) if !runs.is_empty() => {
                (vec![runs[*cursor].0.clone()], runs[*cursor].0.clone(), None)
            }
            _ => return Vec::new(),
        };
        let repo = Some(run.repo());
        match command {
            Command::Expand => {
                self.layers.push(Layer::Checklist(Checklist::of(runs)));
                Vec::new()
            }
            Command::Recheck => self.wait_for("Reading the results back", Effect::Recheck(runs)),
            Command::Resume | Command::GiveUp if run.is_settled() => {
                self.say("Every action of this run is settled.")
            }
            Command::Resume | Command::GiveUp => self.prepare(
                repo,
                Request::Resume {
                    run: run.id,
                    give_up: command == Command::GiveUp,
                },
            ),
            Command::UndoRun if runs.len() > 1 && run.undoes.is_none() => self.prepare(
                None,
                Request::Undo {
                    run: None,
                    items: Vec::new(),
                },
            ),
            Command::UndoRun => self.prepare(
                repo,
                Request::Undo {
                    run: Some(run.id),
                    items: Vec::new(),
                },
            ),
            Command::UndoItem => self.prepare(
                repo,
                Request::Undo {
                    run: Some(run.id),
                    items: Vec::from_iter(task.map(|task| task.order.id)),
                },
            ),
            Command::Open => self.with_url(task.map(|task| task.order.subject), Effect::Open),
            Command::Save => vec![Effect::Export {
                stem: format!("tidewatch-run-{}", run.id),
                extension: "md",
                text: report::checklist::render(Format::Markdown, &runs),
            }],
            _ => Vec::new(),
        }
    }

    fn preview_command(&mut self, command: Command) -> Effects {
        let Some(Layer::Preview(preview)) = self.layers.last_mut() else {
            return Vec::new();
        };
        let is_plan = matches!(preview.request, Request::Apply { .. });
        match command {
            Command::Expand => {
                preview.expanded ^= true;
                preview.viewport.top.set(0);
                Vec::new()
            }
            Command::Apply
                if preview
                    .runs
                    .iter()
                    .all(|run| run.id == 0 && run.tasks.iter().all(Task::is_settled)) =>
            {
                self.say("Nothing here can be applied.")
            }
            Command::Apply => {
                let checklist = Checklist {
                    live: Some(Live::default()),
                    ..Checklist::of(preview.runs.clone())
                };
                self.layers = vec![Layer::Checklist(checklist)];
                vec![Effect::Execute]
            }
            Command::Drop if preview.expanded => {
                self.say("Leave the full text with {full_text}, then choose the item to drop.")
            }
            Command::Drop if is_plan => {
                let changes = Vec::from_iter(
                    tasks(&preview.runs)
                        .nth(preview.cursor)
                        .map(|(_, task)| (task.order.id.clone(), None)),
                );
                self.layers.pop();
                self.save(changes)
                    .into_iter()
                    .chain(self.preview())
                    .collect()
            }
            Command::Save if is_plan => {
                let (items, snapshots) = (
                    self.queue.approved(),
                    Vec::from_iter(self.queue.shelves.iter().map(|shelf| &*shelf.snapshot)),
                );
                vec![Effect::Export {
                    stem: "plan".to_owned(),
                    extension: "json",
                    text: report::json(&crate::plan::document::write(
                        &items,
                        &snapshots,
                        &Scope::all(),
                    )),
                }]
            }
            _ => self.say(
                "That is for a plan of your decisions; to undo one item, open its run's checklist.",
            ),
        }
    }
}
