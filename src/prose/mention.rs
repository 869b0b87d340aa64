//! Whom a comment names.

use super::Prose;
use crate::text::{regex, without_inline_code};

/// The logins, without their `@`.
pub(super) fn mentioned(text: &str) -> impl Iterator<Item = &str> {
    regex!(r"\B@[\w-]+")
        .find_iter(text)
        .map(|found| &found.as_str()[1..])
}

/// `None` if the text names no one.
pub(super) fn is_addressed_to(text: &str, login: &str) -> Option<bool> {
    mentioned(text).next()?;
    Some(mentioned(text).any(|it| it.eq_ignore_ascii_case(login)))
}

impl Prose<'_> {
    pub fn mentioned(&self) -> impl Iterator<Item = &str> {
        mentioned(self.text())
    }

    /// `None` if it names no one.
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
