//! A review being read and written. Every change is saved as it is made, and nothing is posted
//! before the preview.

mod commenting;
mod draw;
mod lines;
mod moving;
mod outside;
mod remarks;
mod spans;

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::Arc;

use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;
use tokio_util::sync::{CancellationToken, DropGuard};
use tui_textarea::TextArea;

use crate::domain::action::Action;
use crate::domain::review::ChangedFile;
use crate::domain::review::{PullDiff, PullReview, SavedReview};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::PullStatus;
use crate::domain::ticket::Ticket;
use crate::domain::ticket::{Excerpt, LineHistory, Thread};
use crate::status::Statuses;
use crate::tui::commands::{KeyCommand, KeyContext, Motion};
use crate::tui::effects::Inquiry;
use crate::tui::effects::ReviewChange;
use crate::tui::effects::SideEffect;
use crate::tui::screen::{Hint, KeyMode, Reaction, Reactions, Screen, default_reactions, perform};
use crate::tui::screen::{close_then, wait};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::Viewport;
use crate::tui::widgets::input::text_area;
use crate::tui::widgets::syntax::LineColours;
use commenting::BeingWritten;
use lines::{ReviewLayout, ReviewLine, ShownFile};

pub struct CompletedReview {
    pub review: PullReview,
    pub ticket: Arc<Ticket>,
    pub snapshot: Arc<Snapshot>,
}

/// A result of background work for the open review. A result whose job has been cancelled is
/// ignored, because it was meant for another review or diff.
pub enum ReviewNews {
    Completed(CancellationToken, Result<Box<CompletedReview>, String>),
    Coloured {
        job: CancellationToken,
        file: usize,
        lines: Vec<LineColours>,
    },
    Diff(PullDiff),
    Context {
        path: String,
        text: String,
    },
}

pub struct ReviewScreen {
    /// The review as this screen last saved or loaded it.
    last_saved: SavedReview,
    review: PullReview,
    /// The id of the item that carries the review. Drafts of unfinished texts are stored under it.
    item_id: String,
    /// The pull request as it was read for this review.
    ticket: Arc<Ticket>,
    snapshot: Arc<Snapshot>,
    status: Option<Arc<PullStatus>>,
    diff: PullDiff,
    /// One entry for each file of the diff, in the same order.
    files: Vec<ShownFile>,
    lines: Vec<ReviewLine>,
    cursor: usize,
    range_start: Option<usize>,
    viewport: Viewport,
    /// How many lines of the entry under the cursor are scrolled off the top, when that entry is
    /// taller than the screen.
    scrolled_within: usize,
    /// Whether the entry under the cursor ran past the bottom of the screen when it was last drawn.
    has_more_within: Cell<bool>,
    is_side_by_side: bool,
    /// The diff's original files, kept while changes of white space are hidden.
    unfiltered_files: Option<Vec<ChangedFile>>,
    /// How many lines of context to add around each hunk, once the file has been read.
    more_context: u32,
    /// Whether the operator has reversed the default, which shows the list of files only on a wide
    /// screen.
    is_list_toggled: bool,
    shows_description: bool,
    search: String,
    /// The search field, while the search is being typed.
    search_input: Option<TextArea<'static>>,
    being_written: Option<BeingWritten>,
    /// The keys of the findings that the operator has changed here.
    edited: HashSet<String>,
    /// This is set until the checks' annotations and the model's findings arrive. Closing the
    /// screen drops it, which cancels that work.
    completing: Option<DropGuard>,
    colouring: Option<DropGuard>,
    /// Why the review could not be completed.
    problem: Option<String>,
    /// Whether a preview was opened. The author may push meanwhile, so the pull request is read
    /// again afterwards.
    was_previewed: bool,
    /// The inquiry that reopens the review at the new head, once a push has been noticed.
    reopen_at_new_head: Option<Inquiry>,
}

impl ReviewScreen {
    pub fn new(
        review: PullReview,
        diff: PullDiff,
        ticket: Arc<Ticket>,
        snapshot: Arc<Snapshot>,
    ) -> Self {
        let mut screen = Self {
            last_saved: review.saved(),
            status: Statuses::of(&snapshot).pull(&ticket),
            item_id: crate::scan::reviews::with_action(&ticket, Action::Keep, &snapshot)
                .id
                .clone(),
            review,
            ticket,
            snapshot,
            diff,
            files: Vec::new(),
            lines: vec![ReviewLine::Summary],
            cursor: 0,
            range_start: None,
            viewport: Viewport::default(),
            scrolled_within: 0,
            has_more_within: Cell::default(),
            is_side_by_side: false,
            unfiltered_files: None,
            more_context: 0,
            is_list_toggled: false,
            shows_description: false,
            search: String::new(),
            search_input: None,
            being_written: None,
            edited: HashSet::new(),
            completing: None,
            colouring: None,
            problem: None,
            was_previewed: false,
            reopen_at_new_head: None,
        };
        screen.read_files();
        screen
    }

    fn current(&self) -> ReviewLine {
        self.lines[self.cursor]
    }

    /// Returns the code that has replaced a thread's flagged lines, if they have changed and the
    /// replacement is known.
    fn code_now(&self, thread: &Thread) -> Option<&Excerpt> {
        let key = self.ticket.pull.as_deref()?.history_key(thread);
        match self.snapshot.line_history.get(&key)? {
            LineHistory::Changed(change) => change.now.as_ref(),
            LineHistory::Unchanged | LineHistory::Unknown(_) => None,
        }
    }

    fn line_of(&self, thread: &Thread) -> Option<u32> {
        let traced = self.code_now(thread).map(|now| now.place.end as u32);
        thread.line.or(traced).or(thread.original_line)
    }

    fn read_files(&mut self) {
        let shown = |file| ShownFile::new(file, self.review.is_viewed(&file.path));
        self.files = self.diff.files.iter().map(shown).collect();
        self.lay_out(ReviewLine::Summary);
    }

    /// Rebuilds the list of lines, and puts the cursor on `at` if that line is still there.
    fn lay_out(&mut self, at: ReviewLine) {
        let layout = ReviewLayout {
            review: &self.review,
            diff: &self.diff,
            files: &self.files,
            threads: self.ticket.threads(),
            thread_lines: self
                .ticket
                .threads()
                .iter()
                .map(|it| self.line_of(it))
                .collect(),
            is_side_by_side: self.is_side_by_side,
        };
        let range_start = self.range_start.map(|start| self.lines[start]);
        self.lines = layout.lines();
        let position = |wanted| self.lines.iter().position(|line| *line == wanted);
        self.range_start = range_start.and_then(position);
        self.cursor = position(at).unwrap_or(self.cursor.min(self.lines.len() - 1));
    }

    fn save(&mut self) -> Reactions {
        let now = self.review.saved();
        perform(SideEffect::SaveReview(Box::new(ReviewChange {
            repo: self.snapshot.repo.to_string(),
            number: self.review.number,
            before: std::mem::replace(&mut self.last_saved, now.clone()),
            now,
        })))
    }

    /// Reads the pull request again, and asks for the findings that are slow to come, such as the
    /// model's.
    fn complete(&mut self) -> Reactions {
        let until = CancellationToken::new();
        self.completing = Some(until.clone().drop_guard());
        let (repo, number) = (self.snapshot.repo.to_string(), self.review.number);
        perform(SideEffect::CompleteReview {
            repo,
            number,
            until,
        })
    }

    fn export(&self) -> Reactions {
        perform(SideEffect::Export {
            stem: format!("pr-{}-review", self.review.number),
            extension: "md",
            text: crate::report::review::as_markdown(&self.review),
        })
    }

    pub fn take(&mut self, news: ReviewNews) -> Reactions {
        match news {
            ReviewNews::Completed(job, _) | ReviewNews::Coloured { job, .. }
                if job.is_cancelled() => {}
            ReviewNews::Completed(_, outcome) => {
                self.completing = None;
                match outcome {
                    Ok(completed) => return self.adopt(*completed),
                    Err(why) => self.problem = Some(format!("Only the built-in checks ran: {why}")),
                }
            }
            ReviewNews::Coloured { file, lines, .. } => self.files[file].colours.extend(lines),
            ReviewNews::Diff(diff) => return self.show(diff),
            ReviewNews::Context { path, text } => return self.widen(&path, &text),
        }
        Vec::new()
    }

    /// Takes the findings of the slower sources, and keeps all that the operator has done
    /// meanwhile.
    fn adopt(
        &mut self,
        CompletedReview {
            mut review,
            ticket,
            snapshot,
        }: CompletedReview,
    ) -> Reactions {
        if review.head != self.review.head {
            self.reopen_at_new_head = Some(Inquiry::Review { ticket, snapshot });
            self.problem =
                Some("It has a newer head by now. Your drafts will follow it.".to_owned());
            return Vec::new();
        }
        let own = self
            .review
            .findings
            .iter()
            .filter(|it| self.edited.contains(&it.key));
        review.findings.retain(|it| !self.edited.contains(&it.key));
        review.findings.extend(own.cloned());
        review.chosen = self.review.chosen;
        review.body = std::mem::take(&mut self.review.body);
        review.viewed = std::mem::take(&mut self.review.viewed);
        let again = match self.current() {
            ReviewLine::Finding(at) => {
                let key = &self.review.findings[at].key;
                review
                    .findings
                    .iter()
                    .position(|it| it.key == *key)
                    .map(ReviewLine::Finding)
            }
            ReviewLine::Thread(at) => {
                let id = &self.ticket.threads()[at].id;
                ticket
                    .threads()
                    .iter()
                    .position(|it| it.id == *id)
                    .map(ReviewLine::Thread)
            }
            other => Some(other),
        };
        self.status = Statuses::of(&snapshot).pull(&ticket);
        (self.review, self.ticket, self.snapshot) = (review, ticket, snapshot);
        self.lay_out(again.unwrap_or(ReviewLine::Summary));
        Vec::new()
    }
}

impl Screen for ReviewScreen {
    fn keys(&self) -> KeyMode {
        match self.search_input {
            Some(_) => KeyMode::Text,
            None => KeyMode::Commands(KeyContext::Review),
        }
    }

    fn on_open(&mut self) -> Reactions {
        let mut reactions = self.complete();
        reactions.extend(self.colour());
        reactions
    }

    fn on_top(&mut self) -> Reactions {
        match self.reopen_at_new_head.take() {
            Some(inquiry) => {
                let mut reactions = close_then(wait("Reading the new head", inquiry));
                reactions.push(Reaction::Say(
                    "The author has pushed. This is the new head, with your drafts.".to_owned(),
                ));
                reactions
            }
            None if self.completing.is_none() && std::mem::take(&mut self.was_previewed) => {
                self.complete()
            }
            None => Vec::new(),
        }
    }

    fn on_command(&mut self, command: KeyCommand, sitting: &Sitting) -> Reactions {
        let scrolled_within = std::mem::take(&mut self.scrolled_within);
        let half_a_page = self.viewport.height.get() / 2;
        match command {
            KeyCommand::Move(Motion::By(1..) | Motion::HalfPages(1..))
                if self.has_more_within.take() =>
            {
                self.scrolled_within = scrolled_within + half_a_page;
            }
            KeyCommand::Move(Motion::By(..=0) | Motion::HalfPages(..=0)) if scrolled_within > 0 => {
                self.scrolled_within = scrolled_within.saturating_sub(half_a_page);
            }
            KeyCommand::Move(motion) => {
                self.cursor = self.viewport.moved(self.cursor, self.lines.len(), motion)
            }
            KeyCommand::Jump(by) if !self.search.is_empty() => return self.next_match(by),
            KeyCommand::Jump(by) => self.jump(by, |line| {
                matches!(line, ReviewLine::Finding(_) | ReviewLine::Thread(_))
            }),
            KeyCommand::TurnGroup(by) => self.jump(by, |line| matches!(line, ReviewLine::File(_))),
            KeyCommand::TurnHunk(by) => self.turn_hunk(by),
            KeyCommand::Filter => self.search_input = Some(text_area("")),
            KeyCommand::SelectRange => self.range_start = self.range_start.xor(Some(self.cursor)),
            KeyCommand::Back if self.range_start.is_some() => self.range_start = None,
            KeyCommand::Back if !self.search.is_empty() => self.search.clear(),
            KeyCommand::Fold => self.toggle_fold(),
            KeyCommand::Viewed => return self.toggle_viewed(),
            KeyCommand::FileList => self.is_list_toggled = !self.is_list_toggled,
            KeyCommand::SideBySide => {
                self.is_side_by_side = !self.is_side_by_side;
                self.lay_out(self.current());
            }
            KeyCommand::MoreContext(_) => return self.ask_for_context(spans::CONTEXT_STEP),
            KeyCommand::WholeFile => return self.ask_for_context(u32::MAX),
            KeyCommand::WhiteSpace => return self.toggle_white_space(),
            KeyCommand::CommitMessage => return self.commit_messages(),
            KeyCommand::OpenFile
            | KeyCommand::Open
            | KeyCommand::CopyName
            | KeyCommand::CheckOut => return self.take_outside(command),
            KeyCommand::OtherSpan => return self.other_span(),
            KeyCommand::TurnCommit(by) => return self.turn_commit(by),
            KeyCommand::Save => return self.export(),
            KeyCommand::Preview => {
                self.was_previewed = true;
                return self.preview(sitting);
            }
            KeyCommand::Add
            | KeyCommand::Suggest
            | KeyCommand::WriteBody
            | KeyCommand::Verdict
            | KeyCommand::Edit
            | KeyCommand::Drop
            | KeyCommand::Bucket
            | KeyCommand::Reply
            | KeyCommand::ResolveQuietly => {
                return self.write(command, sitting);
            }
            _ => return default_reactions(command),
        }
        Vec::new()
    }

    fn on_key(&mut self, key: KeyEvent, _: &Sitting) -> Reactions {
        self.type_search(key)
    }

    fn on_paste(&mut self, text: &str, _: &Sitting) {
        if let Some(input) = &mut self.search_input {
            input.insert_str(crate::text::one_line(text));
        }
    }

    fn on_edited(&mut self, text: &str) -> Reactions {
        self.keep_written(text)
    }

    fn hints<'a>(&self, sitting: &'a Sitting) -> Vec<Hint<'a>> {
        let own: &[(KeyCommand, &str)] = match self.current() {
            _ if self.search_input.is_some() => return vec![("Enter", "search"), ("Esc", "back")],
            ReviewLine::Finding(_) => &[
                (KeyCommand::Add, "keep"),
                (KeyCommand::Edit, "edit"),
                (KeyCommand::Drop, "drop"),
                (KeyCommand::Jump(1), "next"),
            ],
            ReviewLine::Thread(_) => &[
                (KeyCommand::Reply, "reply"),
                (KeyCommand::ResolveQuietly, "resolve"),
                (KeyCommand::Jump(1), "next"),
            ],
            _ => &[],
        };
        let bindings = || sitting.keymap.available(KeyContext::Review);
        let own = own.iter().filter_map(|(command, words)| {
            Some((
                bindings()
                    .find(|it| it.command == *command)?
                    .keys
                    .first()?
                    .as_str(),
                *words,
            ))
        });
        let is_for_code = |command| {
            matches!(
                command,
                KeyCommand::Add | KeyCommand::SelectRange | KeyCommand::Suggest
            )
        };
        let is_on_remark = matches!(
            self.current(),
            ReviewLine::Finding(_) | ReviewLine::Thread(_)
        );
        // A narrow footer keeps only the last three hints. Quit is left out so that the key for
        // posting is among them.
        let usual = bindings().filter(|it| {
            it.command != KeyCommand::Quit && !(is_on_remark && is_for_code(it.command))
        });
        own.chain(usual.filter_map(|it| it.footer_hint())).collect()
    }

    fn draw(&self, frame: &mut Frame, area: Rect, sitting: &Sitting) -> Span<'static> {
        self.draw_parts(frame, area, sitting);
        self.status_line(sitting)
    }
}
