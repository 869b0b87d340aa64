//! A text from the settings, with placeholders for the issue that it is posted on.

use serde::{Deserialize, Serialize};

use crate::domain::action::Action;
use crate::domain::item::Target;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::same_login;
use crate::domain::ticket::{Author, Ticket};
use crate::text::{Pattern, inert, own_voice, regex};

/// The known placeholders. A near miss of one of them is treated as a typo.
const PLACEHOLDERS: [&str; 5] = ["author", "number", "title", "repo", "close_days"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
pub struct Template(pub String);

fn placeholder() -> &'static Pattern {
    // A backslash before the brace keeps it as it is, and Markdown does not show the backslash.
    regex!(r"\\\{|\{(\w+)\}")
}

impl TryFrom<String> for Template {
    type Error = String;

    /// Other words in braces may be code, so only a near miss is refused.
    fn try_from(text: String) -> Result<Self, String> {
        for written in placeholder()
            .captures_iter(&text)
            .filter_map(|found| Some(found.get(1)?.as_str().to_lowercase()))
        {
            if let Some(meant) = PLACEHOLDERS
                .iter()
                .find(|name| strsim::damerau_levenshtein(name, &written) == 1)
            {
                return Err(format!(
                    "there is no placeholder {{{written}}}; did you mean {{{meant}}}?"
                ));
            }
        }
        if text.trim().is_empty() {
            Err("its text is empty".to_owned())
        } else {
            Ok(Self(text))
        }
    }
}

/// What the placeholders of a text stand for.
struct Filling<'a> {
    ticket: &'a Ticket,
    /// The person whom the text answers.
    author: &'a Author,
    snapshot: &'a Snapshot,
    particulars: &'a [(&'a str, &'a str)],
}

impl Filling<'_> {
    fn value(&self, name: &str) -> Option<String> {
        let Self {
            ticket, snapshot, ..
        } = self;
        if let Some((_, value)) = self.particulars.iter().find(|(own, _)| *own == name) {
            return Some((*value).to_owned());
        }
        let close_days = || snapshot.settings.stale_terms(ticket).issues.close_days;
        Some(match name {
            "author" => self.author.name().to_owned(),
            "number" => ticket.number.to_string(),
            "title" => inert(&ticket.title).replace('{', "\\{"),
            "repo" => snapshot.repo.to_string(),
            "close_days" => close_days().to_string(),
            "deadline" => match usize::try_from(close_days()) {
                Ok(0) => "Without an answer it may be closed.".to_owned(),
                Ok(days) => format!(
                    "Without an answer within {} it may be closed.",
                    crate::text::count(days, "day")
                ),
                Err(_) => String::new(),
            },
            "release" => snapshot
                .repository
                .as_ref()
                .and_then(|repository| repository.latest_release.as_deref())
                .map_or("the latest version".to_owned(), inert),
            _ => return None,
        })
    }

    /// Fills the placeholders that start at a place which `is_meant` admits.
    fn fill(&self, text: &str, is_meant: impl Fn(usize) -> bool) -> String {
        let value = |found: &regex::Captures| {
            let name = found.get(1).filter(|name| is_meant(name.start()));
            name.and_then(|name| self.value(&name.as_str().to_lowercase()))
                .unwrap_or_else(|| found[0].to_owned())
        };
        placeholder().replace_all(text, value).trim().to_owned()
    }
}

impl Template {
    pub fn fill(&self, ticket: &Ticket, snapshot: &Snapshot) -> String {
        self.fill_with(&[], ticket, snapshot)
    }

    /// Makes a template from the text, with a placeholder wherever it mentions `author`.
    pub fn for_any_author(text: &str, author: &Author) -> Self {
        let replace = |found: &regex::Captures| match same_login(&found[1], author.name()) {
            true => "@{author}".to_owned(),
            false => found[0].to_owned(),
        };
        Self(
            regex!(r"\B@([\w-]+)")
                .replace_all(text, replace)
                .into_owned(),
        )
    }

    /// `particulars` are the names and values of the placeholders that only this text has.
    pub fn fill_with(
        &self,
        particulars: &[(&str, &str)],
        ticket: &Ticket,
        snapshot: &Snapshot,
    ) -> String {
        let filling = Filling {
            ticket,
            author: &ticket.author,
            snapshot,
            particulars,
        };
        filling.fill(&self.0, |_| true)
    }
}

impl Action {
    /// Fills the placeholders in a text that was typed. Braces in code and quotations are kept.
    pub fn with_placeholders_filled(&self, target: &Target, snapshot: &Snapshot) -> Self {
        let mut action = self.clone();
        let text = match &mut action {
            Self::Review { body, .. } | Self::Capture { body, .. } => Some(body),
            other => other.own_words_mut(),
        };
        if let Some(text) = text.filter(|text| text.contains('{'))
            && let Some(ticket) = snapshot.ticket_of(target)
        {
            let thread = snapshot.thread_of(target);
            let author = thread.map_or(&ticket.author, |thread| &thread.opening().author);
            let filling = Filling {
                ticket,
                author,
                snapshot,
                particulars: &[],
            };
            *text = filling.fill(text, own_voice(text));
        }
        action
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{issue, snapshot_of};

    #[test]
    fn a_typed_text_is_filled_once_and_not_in_code_or_quotations() {
        let snapshot = snapshot_of([issue("About {author}", "")], serde_json::json!({}));
        let fill = |action: &Action| {
            action.with_placeholders_filled(&Target::Issue { number: 1 }, &snapshot)
        };
        let filled = fill(&Action::comment(
            "> {repo}\n\n@{author}: {title}, `{number}`\n```\n{author}\n```",
        ));
        assert_eq!(
            filled,
            Action::comment("> {repo}\n\n@mira: About \\{author}, `{number}`\n```\n{author}\n```")
        );
        assert_eq!(fill(&filled), filled);
    }

    #[test]
    fn a_title_stays_text_and_code_keeps_its_braces() {
        let template =
            Template::try_from("@{Author}: {title} in {repo}#{number}, {x}".to_owned()).unwrap();
        let filled = template.fill(
            &issue("@all {author} <b>", ""),
            &snapshot_of([], serde_json::json!({})),
        );
        assert_eq!(
            filled,
            "@mira: @\u{2060}all \\{author} &lt;b&gt; in acme/widget#1, {x}"
        );
        assert!(
            Template::try_from("{auther}".to_owned())
                .unwrap_err()
                .ends_with("did you mean {author}?")
        );
    }
}
