//! Tells pasted text from typed keys where the terminal does not, as on Windows.

use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

/// Keys that arrive within this time are a paste. Nobody types so fast, and a held key repeats more
/// slowly.
const WITHIN_A_PASTE: Duration = Duration::from_millis(10);
/// Once a paste has begun, only a silence this long ends it, because a long paste may arrive in
/// pieces.
const AFTER_A_PASTE: Duration = Duration::from_millis(200);

/// Returns what the key adds to a pasted text, or `None` for a key that cannot begin a paste.
fn text_of(key: KeyEvent) -> Option<String> {
    // AltGr reads as Control with Alt, and types a character.
    let is_control =
        key.modifiers.contains(KeyModifiers::CONTROL) && !key.modifiers.contains(KeyModifiers::ALT);
    Some(match key.code {
        KeyCode::Enter => "\n".to_owned(),
        KeyCode::Tab => "\t".to_owned(),
        KeyCode::Char(character) if !is_control => character.to_string(),
        KeyCode::Char(_) | KeyCode::Esc => String::new(),
        _ => return None,
    })
}

/// Returns `first`, or a paste if more keys follow it at once.
///
/// `next` waits up to the given time for another event. Events that are not keys are dropped
/// meanwhile.
pub fn detect_paste(first: Event, mut next: impl FnMut(Duration) -> Option<Event>) -> Event {
    let pressed = |event: &Event| {
        event
            .as_key_event()
            .filter(|it| it.kind != KeyEventKind::Release)
    };
    let Some(mut text) = pressed(&first).and_then(text_of) else {
        return first;
    };
    let mut is_paste = false;
    while let Some(event) = next(if is_paste {
        AFTER_A_PASTE
    } else {
        WITHIN_A_PASTE
    }) {
        if let Some(key) = pressed(&event) {
            is_paste = true;
            text += &text_of(key).unwrap_or_default();
        }
    }
    if is_paste { Event::Paste(text) } else { first }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the first event that these keys make. Each key is pressed and released the given
    /// number of milliseconds after the one before.
    fn first_event(keys: &[(u64, KeyCode)]) -> Event {
        let key = |code, kind| Event::Key(KeyEvent::new_with_kind(code, KeyModifiers::NONE, kind));
        let both = |&(wait, code): &(u64, KeyCode)| {
            [
                (wait, key(code, KeyEventKind::Press)),
                (0, key(code, KeyEventKind::Release)),
            ]
        };
        let mut events = keys.iter().flat_map(both).peekable();
        let (_, first) = events.next().unwrap();
        detect_paste(first, |limit| {
            Some(events.next_if(|it| Duration::from_millis(it.0) <= limit)?.1)
        })
    }

    #[test]
    fn keys_that_arrive_together_are_text_and_typed_ones_are_keys() {
        let [a, w, y] = ['A', 'w', 'y'].map(KeyCode::Char);
        let in_pieces = [(0, a), (0, w), (0, KeyCode::Enter), (80, y)];
        assert_eq!(first_event(&in_pieces), Event::Paste("Aw\ny".to_owned()));
        assert_eq!(first_event(&[(0, a), (30, w)]), Event::Key(a.into()));
    }
}
