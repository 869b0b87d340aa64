//! The one table of commands. Keys, help, footers and `docs/keys.md` all come from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::model::Pane;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Move(Motion),
    ScrollDetail(isize),
    TurnPane(isize),
    ShowPane(Pane),
    Focus,
    HideDetail,
    ShowAll,
    Select,
    SelectRange,
    Approve,
    ApproveAll,
    Skip,
    Snooze,
    Override,
    Close,
    Labels,
    Compare,
    Edit,
    UndoDecision,
    RedoDecision,
    Filter,
    Open,
    CopyName,
    CopyUrl,
    Refresh,
    Preview,
    History,
    UndoRun,
    UndoItem,
    Apply,
    Expand,
    Drop,
    Save,
    Recheck,
    Resume,
    GiveUp,
    Help,
    Back,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    By(isize),
    HalfPages(isize),
    First,
    Last,
}

impl Motion {
    pub fn from(self, at: usize, length: usize, page: usize) -> usize {
        let to = match self {
            Self::By(lines) => at.saturating_add_signed(lines),
            Self::HalfPages(halves) => at.saturating_add_signed(halves * (page / 2).max(1) as isize),
            Self::First => 0,
            Self::Last => length,
        };
        to.min(length.saturating_sub(1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumIter)]
pub enum Context {
    Everywhere,
    Queue,
    Compare,
    Preview,
    Checklist,
    History,
}

pub struct Binding {
    pub context: Context,
    pub keys: &'static [&'static str],
    pub command: Command,
    pub help: &'static str,
    /// Its word in the footer, for the few that are shown there.
    pub hint: Option<&'static str>,
}

macro_rules! bindings {
    ($($context:ident { $([$($key:literal),+] $command:expr, $help:literal $(=> $hint:literal)?;)* })*) => {
        &[$($(Binding { context: Context::$context, keys: &[$($key),+], command: { use Command::*; $command }, help: $help, hint: bindings!(@hint $($hint)?) },)*)*]
    };
    (@hint) => { None };
    (@hint $hint:literal) => { Some($hint) };
}

pub const BINDINGS: &[Binding] = bindings! {
    Queue {
        ["a"] Approve, "approve the row or selection, and advance" => "approve";
        ["A"] ApproveAll, "approve every visible row that is safe in a batch" => "all";
        ["s"] Skip, "skip until the subject changes" => "skip";
        ["H"] Snooze, "snooze until a date or new activity";
        ["d"] Override, "override: choose another action" => "override";
        ["x"] Close, "override with a close";
        ["L"] Labels, "override with labels";
        ["e", "c"] Edit, "edit the text to be posted" => "edit";
        ["="] Compare, "show the issue beside those like it";
        ["u", "z"] UndoDecision, "take back the last decision" => "undo";
        ["Ctrl-r"] RedoDecision, "make it again";
        ["Space"] Select, "select the row";
        ["v"] SelectRange, "start or end a range";
        ["/"] Filter, "filter" => "filter";
        ["."] ShowAll, "show or fold the rows with nothing to do";
        ["l", "]", "Right"] TurnPane(1), "next pane";
        ["h", "[", "Left"] TurnPane(-1), "previous pane";
        ["1"] ShowPane(Pane::Issues), "issues";
        ["2"] ShowPane(Pane::Threads), "threads";
        ["3"] ShowPane(Pane::Tidy), "tidy";
        ["Tab", "Enter"] Focus, "focus the detail, then each of the row's items";
        ["J"] ScrollDetail(1), "scroll the detail down";
        ["K"] ScrollDetail(-1), "scroll the detail up";
        ["p"] HideDetail, "hide or show the detail";
        ["o"] Open, "open in the browser";
        ["y"] CopyName, "copy the number or name";
        ["Y"] CopyUrl, "copy the address";
        ["r", "R"] Refresh, "sync again";
        ["w"] Preview, "preview the plan, then apply it" => "plan";
        ["U"] UndoRun, "preview the undo of the last run";
        ["b"] History, "past runs";
    }
    Compare {
        ["l", "Right", "Tab"] TurnPane(1), "the next similar issue" => "next";
        ["h", "Left"] TurnPane(-1), "the previous one";
        ["x"] Close, "close as a duplicate of this one" => "close as duplicate";
        ["o"] Open, "open this one in the browser" => "open";
    }
    Preview {
        ["y"] Apply, "apply" => "apply";
        ["Enter"] Expand, "show or hide the full texts" => "full text";
        ["x"] Drop, "drop the item from the plan" => "drop";
        ["S"] Save, "save the plan as JSON" => "save";
    }
    Checklist {
        ["r"] Recheck, "check the run again" => "recheck";
        ["R"] Resume, "preview resuming the run" => "resume";
        ["X"] GiveUp, "preview giving up its unsettled actions";
        ["U"] UndoRun, "preview the undo of the run" => "undo run";
        ["u"] UndoItem, "preview the undo of the item" => "undo item";
        ["S"] Save, "save the checklist as Markdown" => "save";
        ["o"] Open, "open in the browser" => "open";
    }
    History {
        ["Enter"] Expand, "show the run's checklist" => "checklist";
        ["U"] UndoRun, "preview the undo of the run" => "undo";
        ["R"] Resume, "preview resuming the run" => "resume";
        ["X"] GiveUp, "preview giving up its unsettled actions" => "give up";
    }
    Everywhere {
        ["j", "Down"] Move(Motion::By(1)), "down";
        ["k", "Up"] Move(Motion::By(-1)), "up";
        ["Ctrl-d", "PageDown"] Move(Motion::HalfPages(1)), "half a page down";
        ["Ctrl-u", "PageUp"] Move(Motion::HalfPages(-1)), "half a page up";
        ["g", "Home"] Move(Motion::First), "first";
        ["G", "End"] Move(Motion::Last), "last";
        ["Esc"] Back, "back, or clear the selection and filter" => "back";
        ["?"] Help, "help" => "help";
        ["q", "Ctrl-c"] Quit, "quit; in a run, stop after the current action" => "quit";
    }
};

pub fn key_name(key: KeyEvent) -> String {
    let name = match key.code {
        KeyCode::Char(' ') => "Space".to_owned(),
        KeyCode::Char(c) => c.to_string(),
        other => format!("{other:?}"),
    };
    let held = [(KeyModifiers::CONTROL, "Ctrl-"), (KeyModifiers::ALT, "Alt-")]
        .into_iter()
        .filter(|(modifier, _)| key.modifiers.contains(*modifier));
    held.map(|(_, prefix)| prefix).collect::<String>() + &name
}

pub fn available(context: Context) -> impl Iterator<Item = &'static Binding> {
    BINDINGS.iter().filter(move |binding| binding.context == context || binding.context == Context::Everywhere)
}

pub fn lookup(context: Context, key: KeyEvent) -> Option<Command> {
    let name = key_name(key);
    available(context).find(|binding| binding.keys.contains(&name.as_str())).map(|binding| binding.command)
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn no_key_has_two_meanings_on_one_screen() {
        for context in Context::iter() {
            let keys: Vec<_> = available(context).flat_map(|binding| binding.keys).collect();
            assert_eq!(keys.len(), keys.iter().collect::<std::collections::HashSet<_>>().len(), "{context}");
        }
    }

    #[test]
    fn the_manual_lists_every_key() {
        let section = |context: Context| {
            let row = |binding: &Binding| format!("| `{}` | {} |\n", binding.keys.join("` `"), binding.help);
            format!(
                "## {context}\n\n| Key | Does |\n|---|---|\n{}",
                BINDINGS.iter().filter(|binding| binding.context == context).map(row).collect::<String>()
            )
        };
        let tables = Context::iter().map(section).collect::<Vec<_>>().join("\n");
        crate::testing::assert_generated("docs/keys.md", "## Everywhere", &tables);
    }
}
