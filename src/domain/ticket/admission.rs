//! What a project's own files say about outsiders' pull requests: who is vouched for, and what to
//! fill in.

use std::collections::{BTreeMap, HashSet};

use crate::text::without_comments;

pub const VOUCH_FILES: [&str; 2] = [".github/VOUCHED.td", "VOUCHED.td"];
pub const PULL_TEMPLATE_FILES: [&str; 6] = [
    ".github/pull_request_template.md",
    ".github/PULL_REQUEST_TEMPLATE.md",
    "pull_request_template.md",
    "PULL_REQUEST_TEMPLATE.md",
    "docs/pull_request_template.md",
    "docs/PULL_REQUEST_TEMPLATE.md",
];

#[derive(Clone, Debug, Default)]
pub struct Admission {
    /// By login in lower case: true if vouched for, and false if denounced.
    vouches: BTreeMap<String, bool>,
    /// The template's visible lines. `None` if there is no template.
    template: Option<HashSet<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum TemplateUse {
    #[strum(to_string = "The description has none of the template's parts")]
    Removed,
    #[strum(to_string = "The template was left blank")]
    Blank,
}

/// The text's visible lines, normalised. A checkbox gives the same line whether or not it is
/// ticked.
fn visible_lines(text: &str) -> HashSet<String> {
    let visible = without_comments(text);
    let lines = visible
        .lines()
        .map(|it| it.trim().to_lowercase().replace("[x]", "[ ]"));
    lines.filter(|it| !it.is_empty()).collect()
}

impl Admission {
    /// Parses both files. Each line of the vouch list has a login, perhaps after its platform and a
    /// colon. A leading minus denounces that user.
    pub fn of(vouch_list: Option<&str>, template: Option<&str>) -> Self {
        let entry = |line: &str| {
            let handle = line
                .split_whitespace()
                .next()
                .filter(|it| !it.starts_with('#'))?
                .to_lowercase();
            let name = handle.trim_start_matches('-');
            let login = name
                .strip_prefix("github:")
                .unwrap_or(name)
                .trim_start_matches('@');
            Some((login.to_owned(), !handle.starts_with('-')))
        };
        Self {
            vouches: vouch_list
                .unwrap_or_default()
                .lines()
                .filter_map(entry)
                .collect(),
            template: template.map(visible_lines),
        }
    }

    pub fn vouches_for(&self, login: &str) -> Option<bool> {
        self.vouches.get(&login.to_lowercase()).copied()
    }

    /// How the description misuses the template, or `None` if it is in order.
    pub fn template_use(&self, description: &str) -> Option<TemplateUse> {
        let template = self.template.as_ref()?;
        let written = visible_lines(description);
        let has_parts = template
            .iter()
            .any(|it| it.starts_with('#') || it.contains("[ ]"));
        if has_parts && written.is_disjoint(template) {
            Some(TemplateUse::Removed)
        } else {
            written.is_subset(template).then_some(TemplateUse::Blank)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_and_the_template_are_read_as_projects_write_them() {
        let list = "# People\r\nAna\r\ngithub:joe since May\r\n-github:spammer slop\r\ngitlab:lior";
        let admission = Admission::of(
            Some(list),
            Some("<!-- Hint -->\n## Problem\n\n- [ ] Tests\n"),
        );
        let vouches = ["ana", "Joe", "spammer", "lior"].map(|it| admission.vouches_for(it));
        assert_eq!(vouches, [Some(true), Some(true), Some(false), None]);
        for (description, expected) in [
            ("## Problem\r\nIt hangs.\r\n- [x] Tests", None),
            ("## Problem\n- [X] Tests", Some(TemplateUse::Blank)),
            ("Improves things.", Some(TemplateUse::Removed)),
        ] {
            assert_eq!(admission.template_use(description), expected);
        }
    }
}
