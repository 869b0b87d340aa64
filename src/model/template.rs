//! A text from the settings, with placeholders for the issue that it is posted on.

use serde::{Deserialize, Serialize};

use super::{Snapshot, Ticket};
use crate::text::{inert, regex};

const PLACEHOLDERS: [&str; 5] = ["author", "number", "title", "repo", "close_days"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
pub struct Template(pub String);

fn placeholder() -> &'static regex::Regex {
    regex!(r"\{(\w+)\}")
}

impl TryFrom<String> for Template {
    type Error = String;

    /// Other words in braces may be code, so only a near miss is refused.
    fn try_from(text: String) -> Result<Self, String> {
        for written in placeholder()
            .captures_iter(&text)
            .map(|found| found[1].to_lowercase())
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

impl Template {
    pub fn fill(&self, ticket: &Ticket, snapshot: &Snapshot) -> String {
        let value = |found: &regex::Captures| match found[1].to_lowercase().as_str() {
            "author" => ticket.author.name().to_owned(),
            "number" => ticket.number.to_string(),
            "title" => inert(&ticket.title),
            "repo" => snapshot.repo.clone(),
            "close_days" => snapshot
                .settings
                .stale_terms(ticket)
                .issues
                .close_days
                .to_string(),
            _ => found[0].to_owned(),
        };
        placeholder().replace_all(self.0.trim(), value).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{issue, snapshot_of};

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
            "@mira: @\u{2060}all {author} &lt;b&gt; in acme/widget#1, {x}"
        );
        assert!(
            Template::try_from("{auther}".to_owned())
                .unwrap_err()
                .ends_with("did you mean {author}?")
        );
    }
}
