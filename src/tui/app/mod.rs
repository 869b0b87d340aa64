//! The stack of screens. A message goes to the top one, whose reactions change the state and name
//! side effects. Nothing here performs one.

mod frame;
mod message;
mod reactions;
pub(super) mod tour;

use std::collections::{HashMap, HashSet};

use crossterm::event::{KeyCode, KeyEvent, MouseEvent};

use super::board::RepoRows;
use super::commands::{KeyCommand, Motion};
use super::effects::SideEffect;
use super::first_read;
use super::keymap::key_name;
use super::panes;
use super::screen::{KeyMode, Reactions, Screen};
use super::screens::checklist::ChecklistScreen;
use super::screens::dialogs::{ErrorDialog, WaitingDialog};
use super::screens::queue::{QueueScreen, view_named, wheel_turn};
use super::screens::review::{ReviewNews, ReviewScreen};
use super::sitting::{Sitting, SyncState};
use crate::domain::item::{Pane, SavedDecision};
use crate::domain::usage;
pub use message::{ConsoleMessage, InquiryAnswer};

pub struct App {
    pub sitting: Sitting,
    /// The queue is always open, below the screens of `stack`.
    pub queue: QueueScreen,
    stack: Vec<Box<dyn Screen>>,
    /// Keys that must wait until all rows are loaded.
    pub typed_ahead: Vec<KeyEvent>,
    pub notice: Option<String>,
    /// The demo's tips. It is `None` outside the demo, and once they are dismissed.
    pub tour: Option<tour::Tour>,
    is_quitting: bool,
    /// Whether the operator has used a key or the mouse. Until then, a load leaves the cursors at
    /// the top, where new rows arrive.
    has_had_input: bool,
    /// The repositories whose next load sorts the rows anew, because a run has ended.
    to_sort_anew: HashSet<usize>,
    /// The side effects that the current message has asked for so far.
    effects: Vec<SideEffect>,
}

impl App {
    pub fn new(sitting: Sitting) -> Self {
        let has_github = sitting.repos[0].sync != SyncState::NoRemote;
        Self {
            sitting,
            queue: QueueScreen::new(panes::first(has_github)),
            stack: Vec::new(),
            typed_ahead: Vec::new(),
            notice: None,
            tour: None,
            is_quitting: false,
            has_had_input: false,
            to_sort_anew: HashSet::new(),
            effects: Vec::new(),
        }
    }

    pub fn show_threads_of(&mut self, pull: u64) {
        self.queue.show_pane(Pane::Threads);
        self.queue
            .set_filter(format!("#{pull}"), &self.sitting.board);
    }

    pub fn open_view(&mut self, name: &str) -> anyhow::Result<()> {
        let filter = view_named(name, &self.sitting).ok_or_else(|| {
            usage!(
                "console.view: there is no view \"{name}\"; name one of [views], or \"involves me\""
            )
        })?;
        self.queue.set_filter(filter, &self.sitting.board);
        Ok(())
    }

    pub fn top(&self) -> &dyn Screen {
        match self.stack.last() {
            Some(screen) => screen.as_ref(),
            None => &self.queue,
        }
    }

    fn top_mut(&mut self) -> (&mut dyn Screen, &Sitting) {
        match self.stack.last_mut() {
            Some(screen) => (screen.as_mut(), &self.sitting),
            None => (&mut self.queue, &self.sitting),
        }
    }

    pub fn is_running(&self) -> bool {
        let mut checklists = self.stack.iter().filter_map(|screen| screen.downcast());
        checklists.any(ChecklistScreen::is_live)
    }

    pub fn has_quit(&self) -> bool {
        self.is_quitting && !self.is_running()
    }

    /// Cancels a quit, and shows the reason on the status line.
    pub fn stay(&mut self, why: &str) {
        self.is_quitting = false;
        self.notice = Some(self.sitting.keymap.fill_in_keys(why));
    }

    /// Returns the drafts, including the text that is being typed in an open dialog.
    pub fn all_drafts(&self) -> HashMap<String, String> {
        let mut drafts = self.sitting.drafts.clone();
        for draft in self.stack.iter().filter_map(|screen| screen.draft()) {
            reactions::keep_draft(&mut drafts, draft);
        }
        drafts
    }

    /// Replaces one repository's rows, and returns the old ones.
    pub fn load(
        &mut self,
        repo: usize,
        rows: RepoRows,
        saved: HashMap<String, SavedDecision>,
    ) -> RepoRows {
        let cursors = if self.has_had_input {
            self.queue.cursor_keys(&self.sitting.board)
        } else {
            Default::default()
        };
        let places = self
            .queue
            .places(self.to_sort_anew.remove(&repo), &self.sitting.board);
        let old = self.sitting.board.load(repo, rows, saved);
        if self.has_had_input {
            self.sitting.board.hold_places(repo, &places);
        }
        self.queue.rearrange(&cursors, &self.sitting.board);
        old
    }

    /// Handles a message, and returns the side effects to perform. `Loaded` is ignored here,
    /// because the driver reads the saved decisions and then calls [`Self::load`].
    pub fn update(&mut self, message: ConsoleMessage) -> Vec<SideEffect> {
        if matches!(message, ConsoleMessage::Key(_) | ConsoleMessage::Mouse(_))
            && self.stack.is_empty()
        {
            self.mark_seen(Vec::from_iter(self.queue.take_sighted()));
        }
        match message {
            ConsoleMessage::Key(key) => {
                self.notice = None;
                let reactions = self.on_key(key);
                self.after_input(reactions);
            }
            ConsoleMessage::Mouse(mouse) => {
                let reactions = self.on_mouse(mouse);
                self.after_input(reactions);
            }
            ConsoleMessage::Paste(text) => {
                let (screen, sitting) = self.top_mut();
                screen.on_paste(&text, sitting);
            }
            ConsoleMessage::Edited(text) => self.hand_back(&text),
            ConsoleMessage::Redraw | ConsoleMessage::Loaded(..) => {}
            ConsoleMessage::Hangup => {
                self.is_quitting = true;
                self.effects.push(SideEffect::Cancel);
            }
            ConsoleMessage::Progress(progress) => {
                let (screen, sitting) = self.top_mut();
                screen.on_progress(progress, sitting);
            }
            ConsoleMessage::Syncing(repo, progress) => {
                self.sitting.repos[repo].sync = SyncState::Running(progress)
            }
            ConsoleMessage::Synced(repo, ending) => self.on_synced(repo, ending),
            ConsoleMessage::Notice(text) => self.notice = Some(text),
            ConsoleMessage::Found(word, rows) => {
                self.queue.take_found(word, rows, &self.sitting.board)
            }
            ConsoleMessage::Coloured(snippet, colours) => {
                self.queue.take_colours(&snippet, colours)
            }
            ConsoleMessage::FileRead(file, text) => self.queue.take_file(file, text),
            ConsoleMessage::ForReview(news) => self.tell_review(news),
            ConsoleMessage::Answered(answer) => self.on_answer(answer),
            ConsoleMessage::Refused(why) => self.stack = vec![Box::new(ErrorDialog(why))],
            ConsoleMessage::Failed(why) if self.is_running() => self.notice = Some(why),
            ConsoleMessage::Failed(why) => {
                self.stack
                    .retain(|screen| !screen.is::<WaitingDialog>() && !screen.is::<ErrorDialog>());
                self.stack.push(Box::new(ErrorDialog(why)));
            }
            ConsoleMessage::Finished(runs, halted) => {
                self.stack = vec![Box::new(ChecklistScreen::finished(runs, halted))];
                self.sitting.board.close_batch();
                if let Some(tour) = &mut self.tour {
                    tour.finished_runs += 1;
                }
                self.to_sort_anew.extend(0..self.sitting.repos.len());
                self.effects.push(SideEffect::ReloadAfresh);
            }
        }
        if let Some(snippet) = self.queue.wanted_colours(&self.sitting.board) {
            self.effects.push(SideEffect::ColourSnippet(snippet));
        }
        self.effects.extend(
            self.queue
                .wanted_searches()
                .into_iter()
                .map(SideEffect::Search),
        );
        std::mem::take(&mut self.effects)
    }

    fn after_input(&mut self, reactions: Reactions) {
        self.has_had_input = true;
        self.react(reactions);
        if let Some(file) = self.queue.wanted_file(&self.sitting.board) {
            self.effects.push(SideEffect::ReadFile(file));
        }
    }

    fn on_key(&mut self, key: KeyEvent) -> Reactions {
        let KeyMode::Commands(context) = self.top().keys() else {
            // A terminal without bracketed paste sends a pasted line feed as Ctrl-j, which would
            // delete the line before it. It is taken as Enter instead.
            let key = match key_name(key).as_str() {
                "Ctrl-j" | "Ctrl-m" => KeyCode::Enter.into(),
                _ => key,
            };
            let (screen, sitting) = self.top_mut();
            return screen.on_key(key, sitting);
        };
        let command = self.sitting.keymap.lookup(context, key);
        if self.must_wait_for_rows(command) {
            self.typed_ahead.push(key);
            return Vec::new();
        }
        match command {
            Some(command) => {
                if let Some(tour) = &mut self.tour {
                    tour.note(command);
                }
                self.on_command(command)
            }
            None => Vec::new(),
        }
    }

    /// Whether a key must be held back until all rows are loaded, because it could act on the wrong
    /// ones. A command that only looks around need not wait, unless other keys are waiting.
    fn must_wait_for_rows(&self, command: Option<KeyCommand>) -> bool {
        let only_looks = matches!(
            command,
            Some(
                KeyCommand::Move(Motion::By(_))
                    | KeyCommand::ScrollDetail(_)
                    | KeyCommand::Help
                    | KeyCommand::Quit
            )
        );
        let may_go_first = only_looks && self.typed_ahead.is_empty();
        !self.sitting.is_loaded() && self.stack.is_empty() && !may_go_first
    }

    fn on_command(&mut self, command: KeyCommand) -> Reactions {
        let (screen, sitting) = self.top_mut();
        screen.on_command(command, sitting)
    }

    /// Only the queue takes clicks. A screen above it gets just the wheel, and a text box gets
    /// nothing.
    fn on_mouse(&mut self, mouse: MouseEvent) -> Reactions {
        if self.top().keys() == KeyMode::Text {
            return Vec::new();
        }
        if self.stack.is_empty() {
            self.queue.on_mouse(mouse);
            return Vec::new();
        }
        match wheel_turn(mouse) {
            Some(by) => self.on_command(KeyCommand::Move(Motion::By(by))),
            None => Vec::new(),
        }
    }

    fn on_synced(&mut self, repo: usize, ending: SyncState) {
        if ending == SyncState::Idle
            && std::mem::take(&mut self.sitting.repos[repo].is_first_read)
            && self.sitting.repos[repo].sync.can_sync()
            && self.notice.is_none()
            && !self.has_had_input
        {
            self.notice = self
                .sitting
                .board
                .snapshots()
                .nth(repo)
                .and_then(first_read::learned);
        }
        let sync = &mut self.sitting.repos[repo].sync;
        match (&*sync, ending) {
            (SyncState::Offline | SyncState::NoRemote, SyncState::Failed(why)) => {
                self.notice = Some(why)
            }
            (SyncState::Offline | SyncState::NoRemote, _) => {}
            (SyncState::Running(progress), SyncState::Stopped(why)) => {
                *sync = SyncState::Stopped(format!("Stopped at \"{progress}\": {why}"));
            }
            (_, ending) => *sync = ending,
        }
    }

    /// Passes news to the review screen, which may be under an editor or a preview. If the review
    /// has been closed, the news is dropped.
    fn tell_review(&mut self, news: ReviewNews) {
        let review = self
            .stack
            .iter_mut()
            .find_map(|screen| screen.downcast_mut::<ReviewScreen>());
        let reactions = review.map(|review| review.take(news));
        self.react(reactions.unwrap_or_default());
        self.wake_top();
    }

    fn wake_top(&mut self) {
        let reactions = self.stack.last_mut().map(|top| top.on_top());
        self.react(reactions.unwrap_or_default());
    }

    fn on_answer(&mut self, answer: InquiryAnswer) {
        let waiting = self.stack.pop_if(|top| top.is::<WaitingDialog>());
        if waiting.is_none() {
            return;
        }
        match answer {
            InquiryAnswer::Open(mut screen) => {
                let reactions = screen.on_open();
                self.stack.push(screen);
                self.react(reactions);
            }
            InquiryAnswer::ForReview(news) => self.tell_review(news),
            InquiryAnswer::React(reactions) => self.react(reactions),
            InquiryAnswer::Notice(text) => self.notice = Some(text),
            InquiryAnswer::Rechecked(runs) => {
                self.stack.retain(|screen| !screen.is::<ChecklistScreen>());
                self.stack.push(Box::new(ChecklistScreen::of(runs)));
                self.notice = Some("Checked again just now.".to_owned());
            }
        }
    }
}
