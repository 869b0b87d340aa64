//! Whom a comment names.

use super::Prose;
use crate::text::{regex, without_inline_code};

/// Returns the logins that the text mentions, without their `@`.
pub(super) fn mentioned(text: &str) -> impl Iterator<Item = &str> {
    regex!(r"\B@[\w-]+")
        .find_iter(text)
        .map(|found| &found.as_str()[1..])
}

/// Whether the text mentions the login. Returns `None` if it mentions no one.
pub(super) fn is_addressed_to(text: &str, login: &str) -> Option<bool> {
    mentioned(text).next()?;
    Some(mentioned(text).any(|it| it.eq_ignore_ascii_case(login)))
}

impl Prose<'_> {
    pub fn mentioned(&self) -> impl Iterator<Item = &str> {
        mentioned(self.text())
    }

    /// Whether the comment mentions the login. Returns `None` if it mentions no one.
    pub fn is_addressed_to(&self, login: &str) -> Option<bool> {
        is_addressed_to(self.text(), login)
    }

    /// The first sentence that mentions the login outside inline code.
    pub fn mention_of(&self, login: &str) -> Option<&str> {
        let names_them = |text: &str| is_addressed_to(text, login) == Some(true);
        if !names_them(self.body) {
            return None;
        }
        self.sentences()
            .find(|it| names_them(&without_inline_code(it)))
    }
}
