//! The form for deferring: a trigger, paths to watch, and a date.

use std::collections::HashMap;

use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::Span;
use tui_textarea::TextArea;

use super::editor::{draft_key, text_worth_keeping};
use crate::conventions::records::body::split_paths;
use crate::domain::action::{Action, Deferral};
use crate::text::{fit, one_line};
use crate::tui::board::FrozenItem;
use crate::tui::keymap::key_name;
use crate::tui::screen::{Hint, KeyMode, Reaction, Reactions, Screen, TextDraft};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::dialog;
use crate::tui::widgets::input::{text_area, type_into};

/// Each field's name, and an example.
const FIELDS: [(&str, &str); 3] = [
    ("Trigger", "when the new parser lands"),
    ("Watched paths", "src/net.rs, docs/*.md"),
    ("Date", "YYYY-MM-DD"),
];

pub struct DeferDialog {
    items: Vec<FrozenItem>,
    inputs: [TextArea<'static>; FIELDS.len()],
    focus: usize,
    problem: Option<String>,
    /// What the fields held before any draft was applied, with one field on each line.
    original: String,
}

impl DeferDialog {
    pub fn new(
        items: Vec<FrozenItem>,
        deferral: &Deferral,
        drafts: &HashMap<String, String>,
    ) -> Self {
        let date = deferral.due.map(|due| due.to_string()).unwrap_or_default();
        let original = [deferral.trigger.clone(), deferral.paths.join(", "), date].join("\n");
        let draft = drafts.get(&draft_key(&items, &Action::Defer(deferral.clone())));
        let mut texts = draft.unwrap_or(&original).split('\n');
        let inputs = FIELDS.map(|(_, example)| {
            let mut input = text_area(texts.next().unwrap_or_default());
            input.set_placeholder_text(example);
            input
        });
        Self {
            items,
            inputs,
            focus: 0,
            problem: None,
            original,
        }
    }

    fn texts(&self) -> [String; FIELDS.len()] {
        self.inputs
            .each_ref()
            .map(|input| input.lines().join(" ").trim().to_owned())
    }

    fn current_draft(&self) -> TextDraft {
        TextDraft {
            key: draft_key(&self.items, &Action::Defer(Deferral::default())),
            text: text_worth_keeping(self.texts().join("\n"), &self.original),
        }
    }

    fn action(&self) -> Result<Action, String> {
        let [mut trigger, paths, date] = self.texts();
        let due = match date.parse() {
            Ok(due) => Some(due),
            Err(_) if date.is_empty() => None,
            Err(_) => return Err(format!("{date} is not a date; write it as YYYY-MM-DD")),
        };
        // A date or a path is enough by itself, so an empty trigger is worded from it.
        if trigger.is_empty() {
            if let Some(due) = due {
                trigger = format!("on {due}");
            } else if !paths.is_empty() {
                trigger = "when a watched path changes".to_owned();
            }
        }
        let action = Action::Defer(Deferral {
            trigger,
            paths: split_paths(&paths),
            milestone: None,
            due,
        });
        match self.items.iter().find_map(|item| action.flaw(&item.target)) {
            Some(flaw) => Err(flaw),
            None => Ok(action),
        }
    }

    fn approve(&self, action: Action) -> Reactions {
        let used_up = TextDraft {
            text: None,
            ..self.current_draft()
        };
        vec![
            Reaction::Close,
            Reaction::KeepDraft(used_up),
            Reaction::add_to_each(&self.items, &action),
        ]
    }
}

impl Screen for DeferDialog {
    fn keys(&self) -> KeyMode {
        KeyMode::Text
    }

    fn is_dialog(&self) -> bool {
        true
    }

    fn on_key(&mut self, key: KeyEvent, _: &Sitting) -> Reactions {
        self.problem = None;
        match key_name(key).as_str() {
            "Esc" | "Ctrl-c" => {
                return vec![Reaction::Close, Reaction::KeepDraft(self.current_draft())];
            }
            "Enter" | "Ctrl-s" => match self.action() {
                Ok(action) => return self.approve(action),
                Err(problem) => self.problem = Some(problem),
            },
            "Tab" | "Down" => self.focus = (self.focus + 1) % FIELDS.len(),
            "BackTab" | "Up" => self.focus = (self.focus + FIELDS.len() - 1) % FIELDS.len(),
            _ => {
                type_into(&mut self.inputs[self.focus], key);
            }
        }
        Vec::new()
    }

    fn on_paste(&mut self, text: &str, _: &Sitting) {
        self.inputs[self.focus].insert_str(one_line(text));
    }

    fn draft(&self) -> Option<TextDraft> {
        Some(self.current_draft())
    }

    fn hints<'a>(&self, _: &'a Sitting) -> Vec<Hint<'a>> {
        vec![("Tab", "next field"), ("Enter", "approve"), ("Esc", "back")]
    }

    fn draw(&self, frame: &mut Frame, area: Rect, _: &Sitting) -> Span<'static> {
        let title = "Defer: give a trigger, paths or a date";
        let inside = dialog::draw_box(frame, area, title, FIELDS.len() + 1);
        let inside = dialog::above_problem(frame, inside, self.problem.as_deref());
        for (at, ((name, _), row)) in FIELDS.iter().zip(inside.rows()).enumerate() {
            let [label, input] =
                Layout::horizontal([Constraint::Length(15), Constraint::Fill(1)]).areas(row);
            if at == self.focus {
                frame.render_widget(name.bold(), label);
                frame.render_widget(&self.inputs[at], input);
            } else {
                frame.render_widget(name.dim(), label);
                frame.render_widget(fit(&self.texts()[at], input.width.into()), input);
            }
        }
        Span::default()
    }
}
