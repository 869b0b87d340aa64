//! A message changes the state and names effects. Nothing here performs one.

mod compare;
mod dialogs;
mod queue;
mod runs;

use std::time::Instant;

use crossterm::event::KeyEvent;

use super::commands::{self, Command, Context, Motion};
use super::dialogs::{Checklist, Layer, Preview};
use super::state::{App, Effect, Message, SyncState, Viewport};
use crate::engine::{Report, Request};

type Effects = Vec<Effect>;

impl Viewport {
    fn scroll(&self, motion: Motion) {
        let stops = self.length.get().saturating_sub(self.height.get()) + 1;
        self.top.set(motion.from(self.top.get(), stops, self.height.get()));
    }
}

impl App {
    /// `Loaded` is the driver's, which adds the saved decisions to it.
    pub fn update(&mut self, message: Message) -> Effects {
        match message {
            Message::Key(key) => return self.on_key(key),
            Message::Paste(text) => self.on_paste(&text),
            Message::Redraw | Message::Loaded(..) => {}
            Message::Hangup => {
                self.quitting = true;
                return vec![Effect::Cancel];
            }
            Message::Progress(report) => self.on_progress(report),
            Message::Synced(failure) => self.sync = failure.map_or(SyncState::Idle, SyncState::Failed),
            Message::Notice(text) => self.notice = Some(text),
            Message::Prepared(request, run) => {
                let left_out =
                    if matches!(request, Request::Apply { .. }) { self.queue.outdated() } else { Vec::new() };
                self.answer(Layer::Preview(Preview {
                    request,
                    run,
                    left_out,
                    cursor: 0,
                    expanded: false,
                    viewport: Viewport::default(),
                }));
            }
            Message::Rechecked(run) => {
                self.layers.retain(|layer| !matches!(layer, Layer::Checklist(_)));
                self.answer(Layer::Checklist(Checklist::of(run)));
                self.notice = Some("Checked again just now.".to_owned());
            }
            Message::Runs(runs) => self.answer(Layer::History { runs, cursor: 0, viewport: Viewport::default() }),
            Message::Refused(why) => self.layers = vec![Layer::Error(why)],
            Message::Failed(why) if self.is_running() => self.notice = Some(why),
            Message::Failed(why) => {
                self.layers.retain(|layer| !matches!(layer, Layer::Waiting(_) | Layer::Error(_)));
                self.layers.push(Layer::Error(why));
            }
            Message::Finished(run, halted) => {
                let cursor = run.tasks.iter().position(|task| task.problem().is_some()).unwrap_or(0);
                self.layers = vec![Layer::Checklist(Checklist { halted, cursor, ..Checklist::of(run) })];
                self.queue.close_batch();
                return vec![Effect::Load];
            }
        }
        Vec::new()
    }

    /// Shows what was being waited for.
    fn answer(&mut self, layer: Layer) {
        if self.layers.pop_if(|top| matches!(top, Layer::Waiting(_))).is_some() {
            self.layers.push(layer);
        }
    }

    fn wait_for(&mut self, what: &'static str, effect: Effect) -> Effects {
        self.layers.push(Layer::Waiting(what));
        vec![effect]
    }

    fn say(&mut self, notice: impl Into<String>) -> Effects {
        self.notice = Some(notice.into());
        Vec::new()
    }

    fn on_progress(&mut self, report: Report) {
        match (report, self.layers.last_mut()) {
            (report @ Report::Syncing { .. }, _) => {
                self.sync = SyncState::Running(report.describe().unwrap_or_default())
            }
            (Report::Task { position, task }, Some(Layer::Checklist(checklist))) => {
                checklist.cursor = checklist.cursor.max(position);
                checklist.run.tasks.splice(position..checklist.run.tasks.len().min(position + 1), [*task]);
            }
            (report, Some(Layer::Checklist(Checklist { live: Some(live), .. }))) => {
                live.latest = Some((report, Instant::now()))
            }
            _ => {}
        }
    }

    pub fn context(&self) -> Context {
        match self.layers.last() {
            None => Context::Queue,
            Some(Layer::Compare(_)) => Context::Compare,
            Some(Layer::Preview(_)) => Context::Preview,
            Some(Layer::Checklist(Checklist { live: None, .. })) => Context::Checklist,
            Some(Layer::History { .. }) => Context::History,
            Some(_) => Context::Everywhere,
        }
    }

    fn on_key(&mut self, key: KeyEvent) -> Effects {
        self.notice = None;
        if let Some(effects) = self.dialog_key(key) {
            return effects;
        }
        let context = self.context();
        match (commands::lookup(context, key), self.layers.last_mut()) {
            (None, _) => Vec::new(),
            (Some(command), Some(Layer::Checklist(Checklist { live: Some(live), .. }))) => {
                live.stopping |= command == Command::Quit;
                Vec::from_iter(live.stopping.then_some(Effect::Cancel))
            }
            (Some(Command::Quit | Command::Back | Command::Help), Some(Layer::Help(..))) => self.back(),
            (Some(Command::Move(motion)), Some(Layer::Help(_, viewport))) => {
                viewport.scroll(motion);
                Vec::new()
            }
            (Some(Command::Quit), _) => {
                self.quit();
                Vec::new()
            }
            (Some(Command::Back), Some(_)) => self.back(),
            (Some(_), Some(Layer::Waiting(_))) => Vec::new(),
            (Some(Command::Help), _) => {
                self.layers.push(Layer::Help(context, Viewport::default()));
                Vec::new()
            }
            (Some(command), None) => self.queue_command(command),
            (Some(command), Some(Layer::Compare(_))) => self.compare_command(command),
            (Some(command), Some(_)) => self.run_command(command),
        }
    }

    fn back(&mut self) -> Effects {
        self.layers.pop();
        Vec::new()
    }

    fn quit(&mut self) {
        if self.drafts.is_empty() {
            self.quitting = true;
        } else {
            self.layers.push(Layer::ConfirmQuit);
        }
    }
}
