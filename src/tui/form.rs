//! The form for deferring: a trigger, paths to watch, and a date.

use tui_textarea::TextArea;

use super::dialogs::{Editor, Held, text_area};
use crate::conventions::records::body::split_paths;
use crate::model::{Action, Deferral};

pub struct DeferForm {
    pub items: Vec<Held>,
    /// In the order of [`Self::FIELDS`].
    pub inputs: [TextArea<'static>; 3],
    pub focus: usize,
    pub problem: Option<String>,
    /// What the fields held before any draft.
    original: String,
}

impl DeferForm {
    /// Each field's name, and an example.
    pub const FIELDS: [(&'static str, &'static str); 3] = [
        ("Trigger", "when the new parser lands"),
        ("Watched paths", "src/net.rs, docs/*.md"),
        ("Date", "YYYY-MM-DD"),
    ];

    pub fn new(items: Vec<Held>, deferral: &Deferral, draft: Option<&String>) -> Self {
        let usual = [
            deferral.trigger.clone(),
            deferral.paths.join(", "),
            deferral.due.map(|due| due.to_string()).unwrap_or_default(),
        ]
        .join("\n");
        let mut texts = draft.unwrap_or(&usual).split('\n');
        let inputs = Self::FIELDS.map(|(_, example)| {
            let mut input = text_area(texts.next().unwrap_or_default());
            input.set_placeholder_text(example);
            input
        });
        Self {
            items,
            inputs,
            focus: 0,
            problem: None,
            original: usual,
        }
    }

    pub fn texts(&self) -> [String; 3] {
        self.inputs
            .each_ref()
            .map(|input| input.lines().join(" ").trim().to_owned())
    }

    /// As [`Editor::draft`].
    pub fn draft(&self) -> (String, Option<String>) {
        let text = Some(self.texts().join("\n"))
            .filter(|text| *text != self.original && !text.trim().is_empty());
        (
            Editor::draft_key(&self.items, &Action::Defer(Deferral::default())),
            text,
        )
    }

    pub fn action(&self) -> Result<Action, String> {
        let [trigger, paths, date] = self.texts();
        let due = (!date.is_empty())
            .then(|| {
                date.parse()
                    .map_err(|_| format!("{date} is not a date; write it as YYYY-MM-DD"))
            })
            .transpose()?;
        // A date or a path says enough by itself.
        let trigger = match (trigger.is_empty(), due, paths.is_empty()) {
            (true, Some(due), _) => format!("on {due}"),
            (true, None, false) => "when a watched path changes".to_owned(),
            _ => trigger,
        };
        let action = Action::Defer(Deferral {
            trigger,
            paths: split_paths(&paths),
            milestone: None,
            due,
        });
        self.items
            .iter()
            .find_map(|held| action.flaw(&held.target))
            .map_or(Ok(action), Err)
    }
}
