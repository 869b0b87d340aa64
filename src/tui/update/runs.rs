//! Keys on the preview, the checklist and the list of past runs. `Apply` is the only one that writes.

use super::Effects;
use crate::engine::Request;
use crate::model::*;
use crate::report::{self, Format};
use crate::tui::commands::Command;
use crate::tui::dialogs::{Checklist, Layer, Live, Preview};
use crate::tui::state::{App, Effect};

impl App {
    pub(super) fn preview(&mut self) -> Effects {
        let orders: Vec<Order> = self.queue.approved().iter().map(Item::order).collect();
        if orders.is_empty() {
            return self.say("Nothing is approved; a approves a row, A all that are safe in a batch.");
        }
        self.prepare(Request::Apply { orders, scanned_at: Some(self.queue.snapshot.now), scopes: Scope::all() })
    }

    pub(super) fn prepare(&mut self, request: Request) -> Effects {
        self.wait_for("Reading every subject afresh", Effect::Prepare(request))
    }

    pub(super) fn run_command(&mut self, command: Command) -> Effects {
        let (run, task) = match (command, self.layers.last_mut()) {
            (Command::Move(motion), Some(Layer::Preview(Preview { expanded: true, viewport, .. }))) => {
                viewport.scroll(motion);
                return Vec::new();
            }
            (
                Command::Move(motion),
                Some(
                    Layer::Preview(Preview { run, cursor, viewport, .. })
                    | Layer::Checklist(Checklist { run, cursor, viewport, .. }),
                ),
            ) => {
                *cursor = motion.from(*cursor, run.tasks.len(), viewport.height.get());
                return Vec::new();
            }
            (Command::Move(motion), Some(Layer::History { runs, cursor, viewport })) => {
                *cursor = motion.from(*cursor, runs.len(), viewport.height.get());
                return Vec::new();
            }
            (_, Some(Layer::Preview(_))) => return self.preview_command(command),
            (_, Some(Layer::Checklist(Checklist { run, cursor, .. }))) => {
                (run.clone(), run.tasks.get(*cursor).cloned())
            }
            (_, Some(Layer::History { runs, cursor, .. })) if !runs.is_empty() => (runs[*cursor].clone(), None),
            _ => return Vec::new(),
        };
        match command {
            Command::Expand => {
                self.layers.push(Layer::Checklist(Checklist::of(run)));
                Vec::new()
            }
            Command::Recheck => self.wait_for("Reading the results back", Effect::Recheck(run.id)),
            Command::Resume | Command::GiveUp if run.is_settled() => self.say("Every action of this run is settled."),
            Command::Resume | Command::GiveUp => {
                self.prepare(Request::Resume { run: run.id, give_up: command == Command::GiveUp })
            }
            Command::UndoRun => self.prepare(Request::Undo { run: Some(run.id), items: Vec::new() }),
            Command::UndoItem => {
                self.prepare(Request::Undo { run: Some(run.id), items: Vec::from_iter(task.map(|task| task.order.id)) })
            }
            Command::Open => self.with_url(task.map(|task| task.order.subject), Effect::Open),
            Command::Save => vec![Effect::Export {
                stem: format!("tidewatch-run-{}", run.id),
                extension: "md",
                text: report::checklist::render(Format::Markdown, &[run]),
            }],
            _ => Vec::new(),
        }
    }

    fn preview_command(&mut self, command: Command) -> Effects {
        let Some(Layer::Preview(preview)) = self.layers.last_mut() else { return Vec::new() };
        let is_plan = matches!(preview.request, Request::Apply { .. });
        match command {
            Command::Expand => {
                preview.expanded ^= true;
                preview.viewport.top.set(0);
                Vec::new()
            }
            Command::Apply if preview.run.tasks.iter().all(Task::is_settled) && preview.run.id == 0 => {
                self.say("Nothing here can be applied.")
            }
            Command::Apply => {
                let checklist = Checklist { live: Some(Live::default()), ..Checklist::of(preview.run.clone()) };
                self.layers = vec![Layer::Checklist(checklist)];
                vec![Effect::Execute]
            }
            Command::Drop if preview.expanded => {
                self.say("Leave the full text with Enter, then choose the item to drop.")
            }
            Command::Drop if is_plan => {
                let changes =
                    Vec::from_iter(preview.run.tasks.get(preview.cursor).map(|task| (task.order.id.clone(), None)));
                self.queue.decide(&changes);
                self.layers.pop();
                self.relist(self.cursor_keys());
                [Effect::Save(changes)].into_iter().chain(self.preview()).collect()
            }
            Command::Save if is_plan => {
                let text = report::json(&crate::plan::document::write(
                    &self.queue.approved(),
                    &self.queue.snapshot,
                    &Scope::all(),
                ));
                vec![Effect::Export { stem: "plan".to_owned(), extension: "json", text }]
            }
            _ => self.say("That is for a plan of your decisions; to undo one item, open its run's checklist."),
        }
    }
}
