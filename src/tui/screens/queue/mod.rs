//! The main screen: the filter line, the rows of a pane, and the detail of one of them.

mod cells;
mod columns;
mod deciding;
mod detail;
mod inbox;
mod layout;
mod listing;
mod menus;
mod moving;
mod progress;
mod pull;
mod reading;
mod rows;
mod subject;
mod thread;

use std::cell::RefCell;
use std::collections::HashMap;

use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;
use tui_textarea::TextArea;

use super::checklist;
use super::document::DocumentScreen;
use crate::domain::item::Pane;
use crate::text::one_line;
use crate::tui::board::RowId;
use crate::tui::commands::{KeyCommand, KeyContext, Motion};
use crate::tui::effects::{FileAtCommit, Inquiry, SideEffect};
use crate::tui::filter::{Filter, FoundTickets};
use crate::tui::keymap::key_name;
use crate::tui::panes::{self, PerPane};
use crate::tui::screen::{
    Hint, KeyMode, Reaction, Reactions, Screen, default_reactions, open, perform, say, wait,
    with_url,
};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::input::{text_area, type_into};
use crate::tui::widgets::syntax::{Snippet, SnippetColours};
use crate::tui::widgets::{TextPage, Viewport, inset};
pub use inbox::Sighted;
use listing::RowList;
pub use menus::view_named;
pub use moving::{Spot, wheel_turn};

const CONTEXT_STEP: isize = 10;

pub struct QueueScreen {
    pane: Pane,
    /// The rows of all panes, as the filter sorts them.
    order: Vec<RowId>,
    lists: PerPane<RowList>,
    show_all: bool,
    filter_text: String,
    /// The filter from the last text that could be parsed.
    filter: Filter,
    filter_problem: Option<String>,
    /// The words of the filter that the index has been asked for, and its answers.
    searched: Vec<String>,
    found: HashMap<String, FoundTickets>,
    /// The filter's field, while the filter is being typed.
    filter_input: Option<TextArea<'static>>,
    /// The position of the row's item that keys act on, while the detail has the focus.
    focus: Option<usize>,
    detail: DetailState,
    spots: RefCell<Vec<(Rect, Spot)>>,
}

#[derive(Default)]
struct DetailState {
    viewport: Viewport,
    is_hidden: bool,
    /// Whether the detail has the whole screen.
    is_zoomed: bool,
    /// Whether reasons and evidence are shown in full.
    shows_why: bool,
    /// Whether the operator has reversed the default, which puts the detail beside the list on a
    /// wide screen and below it otherwise.
    is_placement_toggled: bool,
    /// Lines to show around a thread, beyond the usual few.
    context: usize,
    /// Whether the next frame should scroll to the thread's flagged lines, because the amount of
    /// context has just changed.
    follows_flagged: std::cell::Cell<bool>,
    /// The files that were asked for to show more context. A value is `None` while it is being
    /// read.
    files: HashMap<FileAtCommit, Option<Result<String, String>>>,
    /// The code whose colours were last asked for.
    snippet: Snippet,
    colours: SnippetColours,
    /// The unseen things that the last frame showed.
    sighted: RefCell<Option<Sighted>>,
    /// The steps of models and agents that have been on the screen.
    shown_steps: RefCell<std::collections::HashSet<String>>,
}

impl QueueScreen {
    pub fn new(pane: Pane) -> Self {
        Self {
            pane,
            order: Vec::new(),
            lists: PerPane::default(),
            show_all: false,
            filter_text: String::new(),
            filter: Filter::default(),
            filter_problem: None,
            searched: Vec::new(),
            found: HashMap::new(),
            filter_input: None,
            focus: None,
            detail: DetailState::default(),
            spots: RefCell::default(),
        }
    }

    pub fn pane(&self) -> Pane {
        self.pane
    }

    /// Handles the commands that change only what is shown, and passes any other to [`Self::act`].
    fn navigate(&mut self, command: KeyCommand, sitting: &Sitting) -> Reactions {
        let board = &sitting.board;
        match command {
            KeyCommand::Move(motion) if self.focus.is_some() || self.detail.is_zoomed => {
                self.detail.viewport.scroll(motion)
            }
            KeyCommand::Move(motion) => self.move_cursor(motion),
            KeyCommand::Jump(by) => {
                self.move_cursor(Motion::By(by));
                self.focus = self.focus.map(|_| 0);
            }
            KeyCommand::TurnGroup(by) => self.turn_group(by, board),
            KeyCommand::ScrollDetail(by) => self.scroll_detail(by),
            KeyCommand::TurnPane(by) => self.show_pane(panes::turned(self.pane, by)),
            KeyCommand::ShowPane(pane) => self.show_pane(pane),
            KeyCommand::Focus if self.is_on_heading() => {
                return self.navigate(KeyCommand::Fold, sitting);
            }
            KeyCommand::Focus => self.focus_next(board),
            KeyCommand::Fold => {
                if !self.toggle_fold(board) {
                    return say(
                        "These rows are in no group; a filter such as group:rec makes some.",
                    );
                }
            }
            KeyCommand::Why => self.detail.shows_why = !self.detail.shows_why,
            KeyCommand::HideDetail => self.detail.is_hidden = !self.detail.is_hidden,
            KeyCommand::Zoom => self.detail.is_zoomed = !self.detail.is_zoomed,
            KeyCommand::Back if self.detail.is_zoomed => self.detail.is_zoomed = false,
            KeyCommand::MoveDetail => {
                self.detail.is_placement_toggled = !self.detail.is_placement_toggled
            }
            KeyCommand::MoreContext(by) => {
                self.detail.context = self.detail.context.saturating_add_signed(by * CONTEXT_STEP);
                self.detail.follows_flagged.set(true);
            }
            KeyCommand::ShowAll => {
                self.show_all = !self.show_all;
                self.relist(&self.cursor_keys(board), board);
            }
            KeyCommand::NextUndecided => return self.go_to_undecided(board),
            KeyCommand::Involved => self.toggle_involved(board),
            KeyCommand::Select => self.toggle_selection(board),
            KeyCommand::SelectRange => self.toggle_range(board),
            KeyCommand::Back => self.back(board),
            KeyCommand::Filter => self.filter_input = Some(text_area(&self.filter_text)),
            _ => return self.act(command, sitting),
        }
        Vec::new()
    }

    fn act(&self, command: KeyCommand, sitting: &Sitting) -> Reactions {
        let board = &sitting.board;
        let subject = self.current_row(board).map(|row| row.subject());
        match command {
            KeyCommand::Approve => self.approve(board),
            KeyCommand::ApproveAll | KeyCommand::ApproveBy if self.filter_problem.is_some() => {
                say("Mend the filter first; as it stands, it is not what is shown.")
            }
            KeyCommand::ApproveAll => self.approve_all(board),
            KeyCommand::ApproveBy => self.approve_by(board),
            KeyCommand::AllowLabel => self.allow_label(board),
            KeyCommand::Skip => self.skip(board),
            KeyCommand::ResolveQuietly => self.resolve_quietly(board),
            KeyCommand::MarkNotificationsRead => self.offer_to_mark_read(board),
            KeyCommand::DismissChatter => self.dismiss_chatter(board),
            KeyCommand::Reply => self.choose_reply(board),
            KeyCommand::Unstage => self.unstage(board),
            KeyCommand::Snooze => self.snooze(board),
            KeyCommand::Override | KeyCommand::Close | KeyCommand::Labels => {
                self.choose_override(command, board)
            }
            KeyCommand::Edit => self.edit(sitting),
            KeyCommand::EditOutside => self.edit_outside(sitting),
            KeyCommand::UndoDecision => vec![Reaction::UndoDecision],
            KeyCommand::RedoDecision => vec![Reaction::RedoDecision],
            KeyCommand::Review => self.review(sitting),
            KeyCommand::CheckOut => self.check_out(board),
            KeyCommand::Consult => self.consult(sitting),
            KeyCommand::HandOver => self.hand_over(board),
            KeyCommand::FixedIn => self.pick_commit(board),
            KeyCommand::StopReading => perform(SideEffect::StopReading),
            KeyCommand::Compare => self.compare(board),
            KeyCommand::ClosingReport => self.closing_report(board),
            KeyCommand::OpenFile => self.open_file(board),
            KeyCommand::User(at) => self.user_command(at, sitting),
            KeyCommand::Open => with_url(subject, SideEffect::Browse),
            KeyCommand::CopyUrl => with_url(subject, SideEffect::Copy),
            KeyCommand::CopyName => match subject {
                Some(subject) => perform(SideEffect::Copy(subject.target.name())),
                None => Vec::new(),
            },
            KeyCommand::Palette => menus::palette(sitting),
            KeyCommand::Views => menus::views(sitting),
            KeyCommand::Funnel => funnel(sitting),
            KeyCommand::Mouse => vec![Reaction::ToggleMouse],
            KeyCommand::Refresh => perform(SideEffect::Refresh),
            KeyCommand::Preview => vec![Reaction::PreviewPlan],
            KeyCommand::UndoRun => checklist::undo_last(),
            KeyCommand::History => wait("Reading the journal", Inquiry::ListRuns),
            _ => default_reactions(command),
        }
    }
}

fn funnel(sitting: &Sitting) -> Reactions {
    if !sitting.is_loaded() {
        return say("The repository is still being loaded.");
    }
    let funnels: Vec<String> = sitting
        .board
        .snapshots()
        .map(crate::auto::funnel::with_charts)
        .collect();
    open(DocumentScreen::new("funnel".to_owned(), funnels.join("\n")))
}

impl Screen for QueueScreen {
    fn keys(&self) -> KeyMode {
        match self.filter_input {
            Some(_) => KeyMode::Text,
            None => KeyMode::Commands(KeyContext::Queue),
        }
    }

    fn on_command(&mut self, command: KeyCommand, sitting: &Sitting) -> Reactions {
        match command {
            KeyCommand::Enter if self.is_on_heading() => self.navigate(KeyCommand::Fold, sitting),
            KeyCommand::Enter => self.navigate(panes::spec(self.pane).enter, sitting),
            _ => self.navigate(command, sitting),
        }
    }

    fn on_key(&mut self, key: KeyEvent, sitting: &Sitting) -> Reactions {
        let Some(input) = &mut self.filter_input else {
            return Vec::new();
        };
        match key_name(key).as_str() {
            "Enter" | "Tab" | "Up" | "Down" => self.filter_input = None,
            "Esc" | "Ctrl-c" => {
                self.filter_input = None;
                self.set_filter(String::new(), &sitting.board);
            }
            _ => {
                type_into(input, key);
                let text = input.lines().join(" ");
                self.set_filter(text, &sitting.board);
            }
        }
        Vec::new()
    }

    fn on_paste(&mut self, text: &str, sitting: &Sitting) {
        if let Some(input) = &mut self.filter_input {
            input.insert_str(one_line(text));
            let text = input.lines().join(" ");
            self.set_filter(text, &sitting.board);
        }
    }

    fn hints<'a>(&self, sitting: &'a Sitting) -> Vec<Hint<'a>> {
        if self.filter_input.is_some() {
            let example = "label:bug -author:@me age:>30d rec:close sort:age group:rec";
            return vec![("Enter", "keep"), ("Esc", "clear"), ("try", example)];
        }
        let bindings = sitting.keymap.available(KeyContext::Queue);
        match panes::spec(self.pane).footer {
            Some(commands) => bindings
                .filter(|binding| commands.contains(&binding.command))
                .filter_map(|binding| {
                    Some((
                        binding.keys.first()?.as_str(),
                        binding
                            .hint
                            .unwrap_or(if binding.command == KeyCommand::CheckOut {
                                "check out"
                            } else {
                                &binding.name
                            }),
                    ))
                })
                .collect(),
            None => bindings
                .filter(|binding| binding.command != KeyCommand::Back)
                .filter_map(|binding| binding.footer_hint())
                .collect(),
        }
    }

    fn draw(&self, frame: &mut Frame, area: Rect, sitting: &Sitting) -> Span<'static> {
        self.draw_parts(frame, area, sitting);
        self.status_line(sitting).into()
    }

    fn draw_above_editor(&self, frame: &mut Frame, area: Rect, sitting: &Sitting) -> Span<'static> {
        let Some(row) = self
            .current_row(&sitting.board)
            .filter(|row| row.thread().is_some())
        else {
            return self.draw(frame, area, sitting);
        };
        let mut page = TextPage::new(inset(area).width);
        thread::write(&mut page, row, &self.detail);
        // The end of a long thread is kept in view, because that is what the reply answers.
        let end = page.lines.len();
        page.draw_scrolled(
            frame,
            inset(area),
            &Viewport::default(),
            Some(end.saturating_sub(1)..end),
        );
        self.status_line(sitting).into()
    }
}
