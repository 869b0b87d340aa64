//! Fields that take text.

use crossterm::event::KeyEvent;
use ratatui::style::Style;
use tui_textarea::{CursorMove, TextArea};

use crate::tui::keymap::key_name;

/// With the cursor at the end.
pub fn text_area(text: &str) -> TextArea<'static> {
    let mut area = TextArea::from(text.split('\n').map(|line| line.trim_end_matches('\r')));
    area.set_cursor_line_style(Style::default());
    area.move_cursor(CursorMove::Bottom);
    area.move_cursor(CursorMove::End);
    area
}

/// Gives readline's meaning to the keys that the text area takes otherwise. True if the text
/// changed.
pub fn type_into(area: &mut TextArea, key: KeyEvent) -> bool {
    match key_name(key).as_str() {
        "Ctrl-u" => area.delete_line_by_head(),
        // Most terminals send Ctrl-_ as Ctrl-7.
        "Ctrl-_" | "Ctrl-7" => area.undo(),
        _ => area.input(key),
    }
}
