//! Opens the right dialog for the text that an action still needs.

use super::defer::DeferDialog;
use super::editor::{EditorDialog, TextUse};
use crate::domain::action::Action;
use crate::text::count;
use crate::tui::board::FrozenItem;
use crate::tui::effects::Inquiry;
use crate::tui::offers::texts;
use crate::tui::screen::{Reactions, open, say, wait};
use crate::tui::sitting::Sitting;

/// Returns the name of a single item, or the count of several, for the title of a dialog.
pub fn names(items: &[FrozenItem]) -> String {
    match items {
        [only] => only.target.name(),
        _ => count(items.len(), "row"),
    }
}

fn editor(items: Vec<FrozenItem>, action: Action, sitting: &Sitting) -> EditorDialog {
    let title = format!("{}: {}", names(&items), action.summary());
    EditorDialog::new(title, items, action, &sitting.drafts)
}

/// Opens the dialog in which the action is completed. `items` must not be empty.
pub fn compose(items: Vec<FrozenItem>, action: Action, sitting: &Sitting) -> Reactions {
    let first = &items[0];
    let (action, replaces) = match action {
        Action::Defer(deferral) => {
            return open(DeferDialog::new(items, &deferral, &sitting.drafts));
        }
        Action::Absorb { into, edit } => {
            match texts::with_merge(into, edit, &first.target, &first.snapshot) {
                Ok((merged, before)) => (merged, Some(before)),
                Err(why) => return say(why),
            }
        }
        Action::Amend {
            comment,
            file,
            edit: None,
        } => {
            let item = first.clone();
            return wait(
                format!("Reading {file}"),
                Inquiry::Amend {
                    item,
                    comment,
                    file,
                    drafts: sitting.drafts.clone(),
                },
            );
        }
        Action::Amend {
            edit: Some(ref edit),
            ..
        } => {
            let before = edit.anchor.clone();
            (action, Some(before))
        }
        _ => (action, None),
    };
    let mut editor = editor(items, action, sitting);
    editor.replaces = replaces;
    open(editor)
}

/// Opens the editor on a saved reply. For one item its placeholders are filled at once; for
/// several, they are filled for each item on approval.
pub fn saved_reply(items: Vec<FrozenItem>, action: Action, sitting: &Sitting) -> Reactions {
    if let [only] = &items[..] {
        let action = texts::filled(&action, &only.target, &only.snapshot);
        return open(editor(items, action, sitting));
    }
    let mut editor = editor(items, action, sitting);
    editor.text_use = TextUse::ApproveAsTemplate;
    open(editor)
}
