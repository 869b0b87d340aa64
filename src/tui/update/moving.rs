//! Keys and the mouse on the main screen: moving about, selecting, and looking at things.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use strum::IntoEnumIterator;

use super::Effects;
use crate::engine::Request;
use crate::model::{Pane, Subject, Target};
use crate::tui::commands::{Command, Motion};
use crate::tui::dialogs::{Layer, text_area};
use crate::tui::foreground::Foreground;
use crate::tui::messages::Effect;
use crate::tui::state::{App, PANES, Spot, SyncState};

const CONTEXT_STEP: isize = 10;

impl App {
    pub(super) fn queue_command(&mut self, command: Command) -> Effects {
        let subject = self.current_row().map(|row| row.subject().clone());
        match command {
            Command::Move(motion) if self.focus.is_some() => self.detail.viewport.scroll(motion),
            Command::Move(motion) => self.move_cursor(motion),
            Command::Step(by) => {
                self.move_cursor(Motion::By(by));
                self.focus = self.focus.map(|_| 0);
            }
            Command::TurnGroup(by) => self.turn_group(by),
            Command::ScrollDetail(lines) => self.detail.viewport.scroll(Motion::By(3 * lines)),
            Command::TurnPane(by) => self.show_pane(
                Pane::iter()
                    .cycle()
                    .nth((self.pane as usize + PANES).saturating_add_signed(by))
                    .unwrap_or(self.pane),
            ),
            Command::ShowPane(pane) => self.show_pane(pane),
            Command::Focus if self.pane == Pane::Reviews => return self.start_review(),
            Command::Review => return self.start_review(),
            Command::Consult => return self.consult(),
            Command::Focus => {
                let items = self.current_row().map_or(0, |row| row.entries.len());
                self.focus =
                    Some(self.focus.map_or(0, |item| item + 1)).filter(|&item| item < items);
            }
            Command::HideDetail => self.detail.is_hidden ^= true,
            Command::MoveDetail => self.detail.is_moved ^= true,
            Command::Context(by) => {
                self.detail.context = self.detail.context.saturating_add_signed(by * CONTEXT_STEP)
            }
            Command::Mouse => self.has_mouse ^= true,
            Command::ShowAll => {
                self.show_all ^= true;
                self.relist(self.cursor_keys());
            }
            Command::Select => self.toggle_selection(),
            Command::SelectRange => self.toggle_range(),
            Command::Back => self.clear(),
            Command::Filter => self
                .layers
                .push(Layer::Filter(Box::new(text_area(&self.filter_text)))),
            Command::Palette => self.open_palette(),
            Command::Views => self.open_views(),
            Command::Compare => return self.compare(),
            Command::Report => return self.closing_report(),
            Command::Funnel if !self.is_loaded() => {
                return self.say("The repository is still being loaded.");
            }
            Command::Funnel => {
                let snapshots = self.queue.shelves.iter().map(|shelf| &*shelf.snapshot);
                let text =
                    Vec::from_iter(snapshots.map(crate::auto::funnel::with_charts)).join("\n");
                self.layers.push(Layer::Report {
                    stem: "funnel".to_owned(),
                    text,
                    viewport: Default::default(),
                });
            }
            Command::OpenFile => return self.open_file(),
            Command::User(at) => return self.user_command(at),
            Command::Open => return self.with_url(subject, Effect::Open),
            Command::CopyUrl => return self.with_url(subject, Effect::Copy),
            Command::CopyName => {
                return Vec::from_iter(subject.map(|subject| Effect::Copy(subject.target.name())));
            }
            Command::Refresh
                if self
                    .repos
                    .iter()
                    .any(|repo| matches!(repo.sync, SyncState::Running(_))) => {}
            Command::Refresh => return vec![Effect::Sync],
            Command::Preview => return self.preview(),
            Command::UndoRun => {
                return self.prepare(
                    None,
                    Request::Undo {
                        run: None,
                        items: Vec::new(),
                    },
                );
            }
            Command::History => return self.wait_for("Reading the journal", Effect::ListRuns),
            _ => return self.decision_command(command),
        }
        Vec::new()
    }

    /// It scrolls and picks, and never decides.
    pub(super) fn on_mouse(&mut self, mouse: MouseEvent) -> Effects {
        let spot = self
            .spots
            .borrow()
            .iter()
            .rfind(|(area, _)| area.contains((mouse.column, mouse.row).into()))
            .map(|(_, spot)| *spot);
        let wheel = match mouse.kind {
            MouseEventKind::ScrollDown => Some(1),
            MouseEventKind::ScrollUp => Some(-1),
            MouseEventKind::Down(MouseButton::Left) => None,
            _ => return Vec::new(),
        };
        match (self.layers.last(), wheel, spot) {
            (Some(top), Some(by), _) if top.is_screen() || matches!(top, Layer::Help(..)) => {
                return self.command(Command::Move(Motion::By(by)));
            }
            (None, Some(by), Some(Spot::Detail)) => self.detail.viewport.scroll(Motion::By(3 * by)),
            (None, Some(by), _) => self.move_cursor(Motion::By(by)),
            (None, None, Some(Spot::Tab(pane))) => self.show_pane(pane),
            (None, None, Some(Spot::Row(at))) => {
                self.move_cursor(Motion::By(at as isize - self.list().cursor as isize))
            }
            _ => return Vec::new(),
        }
        self.focus = self.focus.filter(|_| spot == Some(Spot::Detail));
        Vec::new()
    }

    fn turn_group(&mut self, by: isize) {
        let (cursor, starts) = (self.list().cursor, |at: &usize| {
            self.heading_above(*at).is_some()
        });
        let found = if by > 0 {
            (cursor + 1..self.list().shown.len()).find(starts)
        } else {
            (0..cursor).rfind(starts)
        };
        self.focus = None;
        self.move_cursor(Motion::By(
            found.unwrap_or(cursor) as isize - cursor as isize,
        ));
    }

    /// The head's version of the file under the cursor, if more context is wanted and it has not been asked for.
    pub(super) fn wanted_file(&mut self) -> Option<Effect> {
        let row = self.current_row().filter(|_| self.detail.context > 0)?;
        let (commit, path) = row.head_file()?;
        let (repo, commit, path) = (
            row.snapshot.repo.clone(),
            commit.to_owned(),
            path.to_owned(),
        );
        let place = format!("{commit}:{path}");
        (!self.detail.files.contains_key(&place)).then(|| {
            self.detail.files.insert(place, None);
            Effect::ReadFile { repo, commit, path }
        })
    }

    fn open_file(&mut self) -> Effects {
        let Some(row) = self.current_row() else {
            return Vec::new();
        };
        let (path, line) = match (&row.subject().target, row.thread(), row.changed_lines()) {
            (_, _, Some(now)) => (
                &now.path,
                now.first_line + crate::status::thread::evidence::CONTEXT.min(now.first_line - 1),
            ),
            (_, Some(thread), _) => (&thread.path, thread.shown_line().unwrap_or(1) as usize),
            (Target::Record { path } | Target::File { path }, ..) => (path, 1),
            _ => return self.say("This row is not about a file."),
        };
        let effect = Effect::OpenFile {
            repo: row.snapshot.repo.clone(),
            path: path.clone(),
            line,
        };
        if row.thread().is_some() && row.snapshot.current_pull != row.subject().target.number() {
            self.say(
                "That was the file as another branch has it: this pull request is not checked out.",
            );
        }
        vec![effect]
    }

    fn closing_report(&mut self) -> Effects {
        let Some(row) = self.current_row().filter(|row| {
            row.ticket
                .as_ref()
                .is_some_and(|ticket| ticket.pull.is_some())
        }) else {
            return self.say("The report is of a pull request; choose one, or one of its threads.");
        };
        let pull = row.subject().clone();
        let own = self
            .queue
            .entries()
            .map(|entry| &*entry.item)
            .filter(|item| {
                item.subject.repo == pull.repo
                    && item.subject.target.number() == pull.target.number()
            });
        let items = own.cloned().collect();
        self.wait_for("Reading the journal", Effect::Report { pull, items })
    }

    fn user_command(&mut self, at: usize) -> Effects {
        let subjects: Vec<Subject> = self
            .target_rows()
            .iter()
            .map(|row| row.subject().clone())
            .collect();
        match subjects.first() {
            Some(first) if subjects.iter().all(|subject| subject.repo == first.repo) => {
                vec![Effect::Foreground(Foreground::User(
                    self.keymap.user_commands[at].clone(),
                    subjects,
                ))]
            }
            _ => self.say("Choose rows of one repository for it."),
        }
    }

    pub(super) fn with_url(
        &mut self,
        subject: Option<Subject>,
        effect: fn(String) -> Effect,
    ) -> Effects {
        match subject.and_then(|subject| subject.url) {
            Some(url) => vec![effect(url)],
            None => self.say("This has no page on GitHub."),
        }
    }

    pub(super) fn move_cursor(&mut self, motion: Motion) {
        let list = self.list_mut();
        list.cursor = motion.from(list.cursor, list.shown.len(), list.viewport.height.get());
        self.detail.viewport.top.set(0);
    }

    fn show_pane(&mut self, pane: Pane) {
        (self.pane, self.focus) = (pane, None);
        self.detail.viewport.top.set(0);
    }

    fn toggle_selection(&mut self) {
        let Some(key) = self.current_row().map(|row| row.key.clone()) else {
            return;
        };
        if !self.list_mut().selected.remove(&key) {
            self.list_mut().selected.insert(key);
        }
        self.focus = None;
        self.move_cursor(Motion::By(1));
    }

    fn toggle_range(&mut self) {
        let range = self.range();
        let spanned: Vec<String> = self
            .shown_rows()
            .take(range.end)
            .skip(range.start)
            .map(|row| row.key.clone())
            .collect();
        let anchor = self
            .current_row()
            .filter(|_| spanned.is_empty())
            .map(|row| row.key.clone());
        self.focus = None;
        self.list_mut().anchor = anchor;
        self.list_mut().selected.extend(spanned);
    }

    pub(super) fn clear_selection(&mut self) -> bool {
        let list = self.list_mut();
        list.anchor.take().is_some() | !std::mem::take(&mut list.selected).is_empty()
    }

    fn clear(&mut self) {
        if self.focus.take().is_none() && !self.clear_selection() {
            self.set_filter(String::new());
        }
    }
}
