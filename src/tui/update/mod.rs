//! A message changes the state and names effects. Nothing here performs one.

mod compare;
mod deciding;
mod dialogs;
mod moving;
mod palette;
mod review;
mod runs;

use std::time::Instant;

use crossterm::event::KeyEvent;

use super::commands::{Command, Context, Motion};
use super::dialogs::{Checklist, Layer, tasks};
use super::foreground::Foreground;
use super::messages::{Effect, Message};
use super::state::{App, SyncState, Viewport};
use crate::engine::Report;

type Effects = Vec<Effect>;

impl Viewport {
    fn scroll(&self, motion: Motion) {
        let stops = self.length.get().saturating_sub(self.height.get()) + 1;
        // A long page is laid out only as far as it has been seen.
        self.top.set(if motion == Motion::Last {
            usize::MAX / 2
        } else {
            motion.from(self.top.get(), stops, self.height.get())
        });
    }
}

impl App {
    /// `Loaded` is the driver's, which adds the saved decisions to it.
    pub fn update(&mut self, message: Message) -> Effects {
        match message {
            Message::Key(key) => {
                return self
                    .on_key(key)
                    .into_iter()
                    .chain(self.wanted_file())
                    .collect();
            }
            Message::Mouse(mouse) => {
                return self
                    .on_mouse(mouse)
                    .into_iter()
                    .chain(self.wanted_file())
                    .collect();
            }
            Message::Paste(text) => self.on_paste(&text),
            Message::Edited(text) => return self.on_edited(&text),
            Message::Redraw | Message::Loaded(..) => {}
            Message::Hangup => {
                self.quitting = true;
                return vec![Effect::Cancel];
            }
            Message::Progress(report) => self.on_progress(report),
            Message::Syncing(at, progress) => self.repos[at].sync = SyncState::Running(progress),
            Message::Synced(at, failure) => match self.repos[at].sync {
                SyncState::Offline | SyncState::NoRemote => {
                    self.notice = failure.or(self.notice.take())
                }
                _ => self.repos[at].sync = failure.map_or(SyncState::Idle, SyncState::Failed),
            },
            Message::Notice(text) => self.notice = Some(text),
            Message::FileRead(place, text) => _ = self.detail.files.insert(place, Some(text)),
            Message::Answer(layer) => self.answer(*layer),
            Message::Refused(why) => self.layers = vec![Layer::Error(why)],
            Message::Failed(why) if self.is_running() => self.notice = Some(why),
            Message::Failed(why) => {
                self.layers
                    .retain(|layer| !matches!(layer, Layer::Waiting(_) | Layer::Error(_)));
                self.layers.push(Layer::Error(why));
            }
            Message::Finished(runs, halted) => {
                let cursor = tasks(&runs)
                    .position(|(_, task)| task.problem().is_some())
                    .unwrap_or(0);
                self.layers = vec![Layer::Checklist(Checklist {
                    halted,
                    cursor,
                    ..Checklist::of(runs)
                })];
                self.queue.close_batch();
                return vec![Effect::Load];
            }
        }
        Vec::new()
    }

    /// Shows what was being waited for.
    fn answer(&mut self, layer: Layer) {
        if self
            .layers
            .pop_if(|top| matches!(top, Layer::Waiting(_)))
            .is_none()
        {
            return;
        }
        if matches!(layer, Layer::Checklist(_)) {
            self.layers
                .retain(|layer| !matches!(layer, Layer::Checklist(_)));
            self.notice = Some("Checked again just now.".to_owned());
        }
        match layer {
            Layer::Notice(text) => self.notice = Some(text),
            layer => self.layers.push(layer),
        }
    }

    fn wait_for(&mut self, what: &str, effect: Effect) -> Effects {
        self.layers.push(Layer::Waiting(what.to_owned()));
        vec![effect]
    }

    /// `{name}` stands for a command's key.
    fn say(&mut self, notice: impl AsRef<str>) -> Effects {
        self.notice = Some(self.keymap.spell(notice.as_ref()));
        Vec::new()
    }

    fn on_progress(&mut self, report: Report) {
        match (report, self.layers.last_mut()) {
            (
                Report::Task { position, task },
                Some(Layer::Checklist(Checklist { runs, cursor, .. })),
            ) => {
                let at = runs
                    .iter()
                    .position(|run| run.repo() == task.order.subject.repo)
                    .unwrap_or(0);
                *cursor = (*cursor).max(tasks(&runs[..at]).count() + position);
                let tasks = &mut runs[at].tasks;
                tasks.splice(
                    position.min(tasks.len())..tasks.len().min(position + 1),
                    [*task],
                );
            }
            (
                report,
                Some(Layer::Checklist(Checklist {
                    live: Some(live), ..
                })),
            ) => live.latest = Some((report, Instant::now())),
            (report, Some(Layer::Waiting(what))) => {
                *what = report.describe().unwrap_or_default()
                    + &self
                        .model
                        .as_ref()
                        .map(|at| format!(" at {at}"))
                        .unwrap_or_default()
            }
            _ => {}
        }
    }

    pub fn context(&self) -> Context {
        match self.layers.last() {
            None => Context::Queue,
            Some(Layer::Compare(_)) => Context::Compare,
            Some(Layer::Review(_)) => Context::Review,
            Some(Layer::Report { .. }) => Context::Report,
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
        let command = self.keymap.lookup(self.context(), key);
        let only_looks = matches!(
            command,
            Some(
                Command::Move(Motion::By(_))
                    | Command::ScrollDetail(_)
                    | Command::Help
                    | Command::Quit
            )
        );
        if !self.is_loaded()
            && self.layers.is_empty()
            && !(only_looks && self.typed_ahead.is_empty())
        {
            self.typed_ahead.push(key);
            return Vec::new();
        }
        command.map_or_else(Vec::new, |command| self.command(command))
    }

    fn command(&mut self, command: Command) -> Effects {
        let context = self.context();
        match (command, self.layers.last_mut()) {
            (
                _,
                Some(Layer::Checklist(Checklist {
                    live: Some(live), ..
                })),
            ) => {
                live.stopping |= command == Command::Quit;
                return Vec::from_iter(live.stopping.then_some(Effect::Cancel));
            }
            (Command::Suspend, _) => return vec![Effect::Foreground(Foreground::Suspend)],
            (Command::Quit | Command::Back | Command::Help, Some(Layer::Help(..))) => {
                _ = self.layers.pop()
            }
            (
                Command::Move(motion),
                Some(Layer::Help(_, viewport) | Layer::Report { viewport, .. }),
            ) => viewport.scroll(motion),
            (Command::Quit, _) => self.quitting = true,
            (Command::Back, Some(_)) => {
                return Vec::from_iter(
                    matches!(self.layers.pop(), Some(Layer::Waiting(_))).then_some(Effect::Abandon),
                );
            }
            (_, Some(Layer::Waiting(_))) => {}
            (Command::Help, _) => self.layers.push(Layer::Help(context, Viewport::default())),
            (Command::Save, Some(Layer::Report { stem, text, .. })) => {
                return vec![Effect::Export {
                    stem: stem.clone(),
                    extension: "md",
                    text: text.clone(),
                }];
            }
            (_, None) => return self.queue_command(command),
            (_, Some(Layer::Compare(_))) => return self.compare_command(command),
            (_, Some(Layer::Review(_))) => return self.review_command(command),
            (_, Some(_)) => return self.run_command(command),
        }
        Vec::new()
    }
}
