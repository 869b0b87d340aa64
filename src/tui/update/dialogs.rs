//! Keys in the boxes that take text.

use crossterm::event::{KeyCode, KeyEvent};
use tui_textarea::TextArea;

use super::Effects;
use crate::model::{Action, Choice, Target};
use crate::text::{count, one_line, without_hazards};
use crate::tui::choices::{self, Pick};
use crate::tui::commands::Motion;
use crate::tui::dialogs::{Editor, Held, Layer, Picker};
use crate::tui::form::DeferForm;
use crate::tui::keymap::key_name;
use crate::tui::messages::Effect;
use crate::tui::state::App;

pub fn names(items: &[Held]) -> String {
    match items {
        [only] => only.target.name(),
        _ => count(items.len(), "row"),
    }
}

/// Gives readline's meaning to the keys that the text area takes otherwise. True if the text changed.
fn type_into(area: &mut TextArea, key: KeyEvent) -> bool {
    match key_name(key).as_str() {
        "Ctrl-u" => area.delete_line_by_head(),
        // Most terminals send Ctrl-_ as Ctrl-7.
        "Ctrl-_" | "Ctrl-7" => area.undo(),
        _ => area.input(key),
    }
}

impl App {
    /// `None` if the top layer takes commands rather than text.
    pub(super) fn dialog_key(&mut self, key: KeyEvent) -> Option<Effects> {
        // A line feed, as from a terminal that pastes without brackets, would delete the line before it.
        let key = if ["Ctrl-j", "Ctrl-m"].contains(&key_name(key).as_str()) {
            KeyCode::Enter.into()
        } else {
            key
        };
        let name = key_name(key);
        let is_dialog = |layer: &mut Layer| {
            matches!(
                layer,
                Layer::Filter(_)
                    | Layer::Picker(_)
                    | Layer::Editor(_)
                    | Layer::Defer(_)
                    | Layer::Error(_)
            )
        };
        match (self.layers.pop_if(is_dialog)?, name.as_str()) {
            (Layer::Filter(_), "Esc" | "Ctrl-c") => self.set_filter(String::new()),
            (Layer::Filter(mut input), name) if !["Enter", "Tab", "Up", "Down"].contains(&name) => {
                type_into(&mut input, key);
                self.set_filter(input.lines().join(" "));
                self.layers.push(Layer::Filter(input));
            }
            (Layer::Picker(_), "Esc" | "Ctrl-c") => {}
            (Layer::Picker(picker), "Enter") => return Some(self.confirm(*picker)),
            (Layer::Picker(picker), _) => self.picker_key(picker, key, &name),
            (Layer::Defer(form), name) => return Some(self.form_key(form, key, name)),
            (Layer::Editor(editor), "Esc" | "Ctrl-c") => self.shelve(&editor),
            (Layer::Editor(editor), "Ctrl-s") => return Some(self.save_text(editor)),
            (Layer::Editor(editor), "Ctrl-o") => {
                self.layers.push(Layer::Editor(editor));
                return Some(Vec::from_iter(self.edit_outside()));
            }
            (Layer::Editor(mut editor), _) => {
                type_into(&mut editor.area, key);
                editor.problem = None;
                self.layers.push(Layer::Editor(editor));
            }
            _ => {}
        }
        Some(Vec::new())
    }

    /// A text that was changed is approved, as with Ctrl-s.
    pub(super) fn on_edited(&mut self, text: &str) -> Effects {
        let Some(Layer::Editor(mut editor)) =
            self.layers.pop_if(|top| matches!(top, Layer::Editor(_)))
        else {
            return Vec::new();
        };
        if editor.area.lines().join("\n") == text {
            self.layers.push(Layer::Editor(editor));
            return Vec::new();
        }
        editor.area.clear();
        editor.area.insert_str(text);
        self.save_text(editor)
    }

    pub(super) fn on_paste(&mut self, text: &str) {
        match self.layers.last_mut() {
            Some(Layer::Editor(editor)) => _ = editor.area.insert_str(without_hazards(text)),
            Some(Layer::Defer(form)) => _ = form.inputs[form.focus].insert_str(one_line(text)),
            Some(Layer::Picker(picker)) => {
                picker.query.insert_str(one_line(text));
                picker.narrow();
            }
            Some(Layer::Filter(input)) => {
                input.insert_str(one_line(text));
                let text = input.lines().join(" ");
                self.set_filter(text);
            }
            _ => {}
        }
    }

    fn form_key(&mut self, mut form: Box<DeferForm>, key: KeyEvent, name: &str) -> Effects {
        let (draft_key, draft) = form.draft();
        let fields = form.inputs.len();
        self.drafts.remove(&draft_key);
        form.problem = None;
        match (name, form.action()) {
            ("Esc" | "Ctrl-c", _) => {
                self.drafts.extend(draft.map(|text| (draft_key, text)));
                return Vec::new();
            }
            ("Enter" | "Ctrl-s", Ok(action)) => {
                return self.decide(form.items, &Choice::Approve { action });
            }
            ("Enter" | "Ctrl-s", Err(problem)) => form.problem = Some(problem),
            ("Tab" | "Down", _) => form.focus = (form.focus + 1) % fields,
            ("BackTab" | "Up", _) => form.focus = (form.focus + fields - 1) % fields,
            _ => _ = type_into(&mut form.inputs[form.focus], key),
        }
        self.layers.push(Layer::Defer(form));
        Vec::new()
    }

    fn picker_key(&mut self, mut picker: Box<Picker>, key: KeyEvent, name: &str) {
        match name {
            "Down" | "Ctrl-n" => {
                picker.cursor = Motion::By(1).from(picker.cursor, picker.matches.len(), 0)
            }
            "Up" | "Ctrl-p" => picker.cursor = picker.cursor.saturating_sub(1),
            "Tab" => {
                let label = picker
                    .matches
                    .get(picker.cursor)
                    .map(|offer| offer.pick.clone())
                    .filter(|pick| matches!(pick, Pick::Label { .. }));
                match picker
                    .ticked
                    .iter()
                    .position(|ticked| Some(ticked) == label.as_ref())
                {
                    Some(at) => _ = picker.ticked.remove(at),
                    None => picker.ticked.extend(label),
                }
                if picker.query.clear() {
                    picker.narrow();
                }
            }
            _ => {
                if type_into(&mut picker.query, key) {
                    picker.narrow();
                }
            }
        }
        self.layers.push(Layer::Picker(picker));
    }

    fn confirm(&mut self, mut picker: Picker) -> Effects {
        let current = picker
            .matches
            .get(picker.cursor)
            .map(|offer| offer.pick.clone());
        // With labels ticked, the one under the cursor counts only if it was searched for.
        let counts = |pick: &Pick| {
            (picker.ticked.is_empty() || !picker.query.is_empty()) && !picker.ticked.contains(pick)
        };
        picker.ticked.extend(current.filter(counts));
        let named = |wanted: bool| {
            let names = picker.ticked.iter().filter_map(|pick| {
                if let Pick::Label { name, add } = pick {
                    (*add == wanted).then(|| name.clone())
                } else {
                    None
                }
            });
            names.collect::<Vec<_>>()
        };
        match picker.ticked.first() {
            Some(Pick::Label { .. }) => self.pick(
                picker.items.clone(),
                Pick::Decide(Choice::Approve {
                    action: Action::Label {
                        add: named(true),
                        remove: named(false),
                    },
                }),
            ),
            Some(pick) => self.pick(picker.items.clone(), pick.clone()),
            None => {
                self.layers.push(Layer::Picker(Box::new(picker)));
                Vec::new()
            }
        }
    }

    pub(super) fn pick(&mut self, items: Vec<Held>, pick: Pick) -> Effects {
        match pick {
            Pick::Run(command) => return self.command(command),
            Pick::SaveView(name) => return self.save_view(name),
            Pick::View(filter) => {
                self.set_filter(filter);
                return Vec::new();
            }
            Pick::Batch(changes) => {
                self.say(format!("Approved {}.", count(changes.len(), "item")));
                return self.save(changes.to_vec());
            }
            _ => {}
        }
        let (snapshot, names) = (items[0].snapshot.clone(), names(&items));
        if matches!(pick, Pick::Original | Pick::Milestone | Pick::Labels)
            && items.iter().any(|held| held.snapshot.repo != snapshot.repo)
        {
            return self
                .say("That differs from one repository to the next; select rows of just one.");
        }
        let targets: Vec<&Target> = items.iter().map(|held| &held.target).collect();
        match pick {
            Pick::Decide(choice) => return self.decide(items, &choice),
            Pick::Compose(Action::Absorb { into, edit }) => {
                match choices::with_merge(into, edit, targets[0], &snapshot) {
                    Ok((action, before)) => self.compose(items, action, Some(before)),
                    Err(why) => return self.say(why),
                }
            }
            Pick::Compose(Action::Amend {
                comment,
                file,
                edit: None,
            }) => {
                return self.wait_for(
                    &format!("Reading {file}"),
                    Effect::Amend {
                        held: items[0].clone(),
                        comment,
                        file,
                    },
                );
            }
            Pick::Compose(Action::Amend {
                comment,
                file,
                edit: Some(edit),
            }) => {
                let before = edit.anchor.clone();
                self.compose(
                    items,
                    Action::Amend {
                        comment,
                        file,
                        edit: Some(edit),
                    },
                    Some(before),
                );
            }
            Pick::Compose(action) => self.compose(items, action, None),
            Pick::Saved(action) if items.len() == 1 => {
                let action = choices::filled(&action, targets[0], &snapshot);
                self.compose(items, action, None);
            }
            Pick::Saved(action) => {
                self.compose(items, action, None);
                if let Some(Layer::Editor(editor)) = self.layers.last_mut() {
                    editor.is_template = true;
                }
            }
            Pick::Assignee => {
                let offers = choices::assignees(&targets, &snapshot);
                self.open_picker(
                    Picker::new(format!("Assign {names} (or type a login)"), items, offers),
                    choices::typed_assignee,
                );
            }
            Pick::Run(_) | Pick::SaveView(_) | Pick::View(_) | Pick::Batch(_) => {}
            Pick::Policy => {
                let offers = choices::policy_lines(targets[0], &snapshot);
                self.open_picker(
                    Picker::new(format!("The policy to quote on {names}"), items, offers),
                    |_| None,
                );
            }
            Pick::Milestone => {
                self.open_picker(
                    Picker::new(
                        format!("Milestone of {names}"),
                        items,
                        choices::milestones(&snapshot),
                    ),
                    |_| None,
                );
            }
            Pick::Absorber => {
                let offers = choices::absorbers(targets[0], &snapshot);
                self.open_picker(
                    Picker::new(format!("Absorb {names} into"), items, offers),
                    |_| None,
                );
            }
            Pick::Labels | Pick::Label { .. } => {
                let offers = choices::labels(&targets, &snapshot);
                self.open_picker(
                    Picker::new(
                        format!("Labels of {names} (Tab ticks several)"),
                        items,
                        offers,
                    ),
                    choices::new_label,
                );
            }
            Pick::Original => {
                let offers = choices::originals(&targets, &snapshot);
                self.open_picker(
                    Picker::new(format!("{names} is a duplicate of"), items, offers),
                    choices::numbered_original,
                );
            }
        }
        Vec::new()
    }

    fn compose(&mut self, items: Vec<Held>, action: Action, replaces: Option<String>) {
        let draft = self.drafts.get(&Editor::draft_key(&items, &action));
        self.layers.push(match &action {
            Action::Defer(deferral) => {
                Layer::Defer(Box::new(DeferForm::new(items, deferral, draft)))
            }
            _ => Layer::Editor(Box::new(Editor {
                replaces,
                ..Editor::new(
                    format!("{}: {}", names(&items), action.summary()),
                    items,
                    action,
                    draft,
                )
            })),
        });
    }

    fn shelve(&mut self, editor: &Editor) {
        let (key, draft) = editor.draft();
        self.drafts.remove(&key);
        if let Some(text) = draft {
            self.drafts.insert(key, text);
            self.notice =
                Some("The draft is kept; choose the same action to go on with it.".to_owned());
        }
    }

    fn save_text(&mut self, mut editor: Box<Editor>) -> Effects {
        let action = choices::with_text(&editor.action, &editor.area.lines().join("\n"));
        editor.problem = editor
            .items
            .iter()
            .find_map(|held| action.flaw(&held.target));
        if editor.problem.is_some() {
            self.layers.push(Layer::Editor(editor));
            return Vec::new();
        }
        self.drafts.remove(&editor.draft().0);
        if let Some(Layer::Review(state)) = self.layers.last_mut() {
            return state.take_text(choices::text_of(&action));
        }
        let decided = |held: Held| {
            let action = if editor.is_template {
                choices::filled(&action, &held.target, &held.snapshot)
            } else {
                action.clone()
            };
            held.decided(Choice::Approve { action })
        };
        self.stage(editor.items.into_iter().map(decided).collect())
    }
}
