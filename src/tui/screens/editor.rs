//! The dialog in which the text of an action is written.

use std::collections::HashMap;

use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Span;
use tui_textarea::{CursorMove, TextArea, WrapMode};

use crate::domain::action::Action;
use crate::domain::item::{Target, former_keys};
use crate::domain::settings::{SavedReply, Template};
use crate::domain::snapshot::Replacement;
use crate::text::without_hazards;
use crate::text::{fit, one_line};
use crate::tui::board::FrozenItem;
use crate::tui::effects::SideEffect;
use crate::tui::foreground::Foreground;
use crate::tui::keymap::key_name;
use crate::tui::offers::texts;
use crate::tui::screen::{Hint, KeyMode, Reaction, Reactions, Screen, TextDraft};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::input::{text_area, type_into};
use crate::tui::widgets::{TextPage, Viewport, dialog, diff};

/// What becomes of the finished text.
#[derive(Clone, Copy)]
pub enum TextUse {
    Approve,
    /// The text is approved, with its placeholders filled in for each item.
    ApproveAsTemplate,
    /// The text goes to the screen that opened the editor.
    HandBack,
}

pub struct EditorDialog {
    title: String,
    items: Vec<FrozenItem>,
    /// The action that the text completes.
    action: Action,
    area: TextArea<'static>,
    original: String,
    /// The key under which the draft is stored.
    key: String,
    problem: Option<String>,
    /// The text that this one will replace, for showing the difference.
    pub replaces: Option<String>,
    pub text_use: TextUse,
    pub may_be_empty: bool,
}

pub fn draft_key(items: &[FrozenItem], action: &Action) -> String {
    former_keys::draft_key(items.first().map_or("", |item| &item.id), action)
}

/// Returns the text to keep as a draft, or `None` if it is blank or the same as `original`.
pub fn text_worth_keeping(text: String, original: &str) -> Option<String> {
    if text == original || text.trim().is_empty() {
        None
    } else {
        Some(text)
    }
}

impl EditorDialog {
    /// Creates the editor, which starts from the draft of the same action if there is one.
    pub fn new(
        title: String,
        items: Vec<FrozenItem>,
        action: Action,
        drafts: &HashMap<String, String>,
    ) -> Self {
        let original = texts::text_of(&action);
        let mut key = draft_key(&items, &action);
        // An action with no text or draft yet, such as a close or a reopening, takes over the draft
        // of a comment.
        let of_comment = draft_key(&items, &Action::comment(""));
        if original.is_empty() && !drafts.contains_key(&key) && drafts.contains_key(&of_comment) {
            key = of_comment;
        }
        let draft = drafts.get(&key);
        let mut area = text_area(draft.unwrap_or(&original));
        if texts::is_whole_document(&action) {
            area.move_cursor(CursorMove::Jump(0, 0));
        }
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        // A terminal without bracketed paste sends a pasted tab as the Tab key, so that key must
        // insert a real tab.
        area.set_hard_tab_indent(true);
        Self {
            title,
            items,
            action,
            area,
            original,
            key,
            problem: None,
            replaces: None,
            text_use: TextUse::Approve,
            may_be_empty: false,
        }
    }

    /// Creates an editor on the whole text of a planning file, to amend it in answer to a comment.
    pub fn amending(
        item: FrozenItem,
        comment: String,
        file: String,
        text: String,
        drafts: &HashMap<String, String>,
    ) -> Self {
        let title = format!("Amend {file}");
        let edit = Some(Replacement {
            anchor: text.clone(),
            replacement: text.clone(),
        });
        let action = Action::Amend {
            comment,
            file,
            edit,
        };
        let mut editor = Self::new(title, vec![item], action, drafts);
        editor.replaces = Some(text);
        editor
    }

    /// Puts the cursor inside a suggestion block that ends the text.
    pub fn enter_suggestion(&mut self) {
        if self.text().ends_with("\n```") {
            self.area.move_cursor(CursorMove::Up);
            self.area.move_cursor(CursorMove::End);
        }
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    /// Hands the text to the user's own editor.
    pub fn edit_outside(&self) -> Reaction {
        Reaction::Perform(SideEffect::Foreground(Foreground::EditText(self.text())))
    }

    fn is_reply(&self) -> bool {
        matches!(self.action, Action::Comment { .. } | Action::Close { .. })
            && !matches!(self.text_use, TextUse::HandBack)
    }

    fn save_as_reply(&self) -> Reactions {
        let (item, text) = (&self.items[0], self.text());
        let Some(ticket) = item
            .snapshot
            .ticket_of(&item.target)
            .filter(|_| !text.trim().is_empty())
        else {
            return vec![Reaction::Say("Write the reply first.".to_owned())];
        };
        let body = Template::for_any_author(text.trim(), &ticket.author);
        let close = match self.action {
            Action::Close {
                reason, of: None, ..
            } => Some(reason),
            _ => None,
        };
        let reply = SavedReply {
            name: fit(&one_line(&body.0), 60),
            body,
            close,
        };
        vec![Reaction::Perform(SideEffect::SaveReply {
            repo: item.snapshot.repo.to_string(),
            reply,
        })]
    }

    fn current_draft(&self) -> TextDraft {
        TextDraft {
            key: self.key.clone(),
            text: text_worth_keeping(self.text(), &self.original),
        }
    }

    fn leave(&self) -> Reactions {
        let draft = self.current_draft();
        let mut reactions = vec![Reaction::Close];
        if draft.text.is_some() {
            let notice = "The draft is kept; choose the same action to go on with it.";
            reactions.push(Reaction::Say(notice.to_owned()));
        }
        reactions.push(Reaction::KeepDraft(draft));
        reactions
    }

    fn finish(&mut self) -> Reactions {
        let action = texts::with_text(&self.action, &self.text());
        self.problem = self.items.iter().find_map(|item| action.flaw(&item.target));
        if self.problem.is_some() && !(self.may_be_empty && self.text().trim().is_empty()) {
            return Vec::new();
        }
        let outcome = match self.text_use {
            TextUse::Approve => Reaction::add_to_each(&self.items, &action),
            TextUse::ApproveAsTemplate => {
                let filled = |item: &FrozenItem| {
                    (
                        item.clone(),
                        texts::filled(&action, &item.target, &item.snapshot),
                    )
                };
                Reaction::Add(self.items.iter().map(filled).collect())
            }
            TextUse::HandBack => Reaction::HandBack(texts::text_of(&action)),
        };
        let used_up = TextDraft {
            text: None,
            ..self.current_draft()
        };
        vec![Reaction::Close, Reaction::KeepDraft(used_up), outcome]
    }

    fn draw_beside_difference(&self, frame: &mut Frame, area: Rect, before: &str) {
        let [text, difference] = Layout::horizontal([Constraint::Fill(1); 2])
            .spacing(2)
            .areas(area);
        let mut page = TextPage::new(difference.width);
        page.styled("What changes in the target", Style::new().bold());
        diff::write_quoted(&mut page, &crate::text::diff(before, &self.text()));
        frame.render_widget(&self.area, text);
        // The difference scrolls along with the cursor.
        let along = page.lines.len() * self.area.cursor().0 / self.area.lines().len();
        page.draw_scrolled(
            frame,
            difference,
            &Viewport::default(),
            Some(along..along + 1),
        );
    }
}

impl Screen for EditorDialog {
    fn keys(&self) -> KeyMode {
        KeyMode::Text
    }

    fn is_dialog(&self) -> bool {
        true
    }

    fn docked_height(&self, area: Rect) -> Option<u16> {
        let answers_thread =
            matches!(&self.items[..], [only] if matches!(only.target, Target::Thread { .. }));
        let is_docked = self.replaces.is_none()
            && (answers_thread || matches!(self.text_use, TextUse::HandBack));
        let lines = self.area.lines().len().clamp(4, 20) as u16 + 3;
        is_docked.then_some(lines.min(area.height / 2))
    }

    fn on_key(&mut self, key: KeyEvent, _: &Sitting) -> Reactions {
        match key_name(key).as_str() {
            "Esc" | "Ctrl-c" => self.leave(),
            "Ctrl-s" => self.finish(),
            "Enter" if matches!(self.action, Action::Retitle { .. }) => self.finish(),
            "Ctrl-o" => vec![self.edit_outside()],
            "Ctrl-t" if self.is_reply() => self.save_as_reply(),
            _ => {
                type_into(&mut self.area, key);
                self.problem = None;
                Vec::new()
            }
        }
    }

    fn on_paste(&mut self, text: &str, _: &Sitting) {
        self.area.insert_str(without_hazards(text));
    }

    /// Takes the text back from the user's own editor. If it was changed, it is approved as with
    /// Ctrl-s.
    fn on_edited(&mut self, text: &str) -> Reactions {
        if self.text() == text {
            return Vec::new();
        }
        self.area.clear();
        self.area.insert_str(text);
        self.finish()
    }

    fn draft(&self) -> Option<TextDraft> {
        Some(self.current_draft())
    }

    fn hints<'a>(&self, _: &'a Sitting) -> Vec<Hint<'a>> {
        let finishing = match self.text_use {
            TextUse::HandBack => "keep this text",
            TextUse::Approve | TextUse::ApproveAsTemplate => "approve with this text",
        };
        let mut hints = vec![
            ("Ctrl-s", finishing),
            ("Ctrl-o", "$EDITOR"),
            ("Esc", "back, keeping the draft"),
        ];
        if self.is_reply() {
            // This hint goes first because a narrow screen drops the first one.
            hints.insert(0, ("Ctrl-t", "save as a reply"));
        }
        hints
    }

    fn draw(&self, frame: &mut Frame, area: Rect, _: &Sitting) -> Span<'static> {
        let lines = match self.replaces {
            Some(_) => usize::MAX,
            None => self.area.lines().len().max(8) + 2,
        };
        let inside = dialog::draw_box(frame, area, &self.title, lines);
        let inside = dialog::above_problem(frame, inside, self.problem.as_deref());
        match &self.replaces {
            Some(before) => self.draw_beside_difference(frame, inside, before),
            None => frame.render_widget(&self.area, inside),
        }
        Span::default()
    }
}
