//! Fields that take text.

use crossterm::event::KeyEvent;
use ratatui::style::Style;
use tui_textarea::{CursorMove, TextArea};

use crate::tui::keymap::key_name;

/// Returns a text area that holds `text`, with the cursor at the end.
pub fn text_area(text: &str) -> TextArea<'static> {
    let mut area = TextArea::from(text.split('\n').map(|line| line.trim_end_matches('\r')));
    area.set_cursor_line_style(Style::default());
    area.move_cursor(CursorMove::Bottom);
    area.move_cursor(CursorMove::End);
    area
}

/// Types a key into the text area, and returns whether the text changed. Ctrl-u and Ctrl-_ act as
/// they do in readline, which is not the text area's default.
pub fn type_into(area: &mut TextArea, key: KeyEvent) -> bool {
    match key_name(key).as_str() {
        "Ctrl-u" => area.delete_line_by_head(),
        // Most terminals send Ctrl-_ as Ctrl-7.
        "Ctrl-_" | "Ctrl-7" => area.undo(),
        _ => area.input(key),
    }
}
