//! An issue's text in the parts that the routing rules ask about.

use crate::conventions::records::body::list_item;
use crate::domain::ticket::{Comment, Ticket};
use crate::text::paths;
use crate::text::{regex, without_comments, without_quotes};

pub struct Outline {
    /// The conventional prefix of the title, in lower case.
    pub title_type: Option<String>,
    /// The issue's title and body.
    pub opening: String,
    /// The issue's title, body and trusted comments.
    pub text: String,
    pub labels: String,
    pub affected: Vec<String>,
    /// The longest list of independent work items.
    pub work_items: Vec<String>,
    /// Sentences that open with an action verb and ask for work.
    pub demands: Vec<String>,
    /// A model supplies these two: the words that make the work uncertain, and its size in files
    /// and lines.
    pub doubt: Option<String>,
    pub estimate: Option<(usize, usize)>,
}

pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    regex!(r"[.!?]\s+|\n")
        .split(text)
        .map(str::trim)
        .filter(|sentence| !sentence.is_empty())
}

fn opens_with_action_verb(text: &str) -> bool {
    regex!(
        r"(?ix)^[*_]*(add|fix|remove|update|write|create|delete|drop|implement|introduce|refactor
        |rename|replace|move|extract|split|merge
          |migrate|convert|port|rewrite|document|support|enable|disable|expose|handle|validate
          |serialise|serialize|wire|bump|upgrade|deprecate
          |change|clean|improve|extend|generate|build|make|apply|audit|test|publish|configure
          |set\ up|switch|unify|simplify)[*_]*\s"
    )
    .is_match(text)
}

fn is_work_item(item: &str) -> bool {
    let bold_title = regex!(r"^(?:\*\*|__)(.+?)(?:\*\*|__)").captures(item);
    let is_constraint = regex!(concat!(
        r"(?i)^[*_]*(keep|do not|don't|never|must|make sure|then|next|finally",
        r"|after that)\b|\bmust\b",
    ))
    .is_match(item);
    let names_path = bold_title.is_some() && paths::named_in(item).next().is_some();
    !is_constraint && (opens_with_action_verb(item) || names_path)
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Affected,
    /// The section describes or constrains the work, and asks for nothing.
    Descriptive,
    Alternatives,
    Other,
}

impl Section {
    fn titled(title: &str) -> Self {
        let descriptive = regex!(concat!(
            r"(?i)\b(acceptance|out of scope|non-goals|reproduc\w*|repro|steps",
            r"|environment|checklist|prerequisites",
            r"|(expected|actual|current) behaviou?r)\b",
        ));
        if regex!(r"(?i)\baffected (areas?|files?)\b|^\W*affected\W*$").is_match(title) {
            Self::Affected
        } else if descriptive.is_match(title) {
            Self::Descriptive
        } else if regex!(r"(?i)\b(options|alternatives)\W*$|\b(either|choose one|pick one)\b")
            .is_match(title)
        {
            Self::Alternatives
        } else {
            Self::Other
        }
    }
}

/// Returns the level of a heading. A line that is all bold counts as a heading below every real
/// one.
fn heading_level(line: &str) -> Option<usize> {
    match regex!(r"^ {0,3}(#{1,6})\s|^(\*\*|__)[^*_`/]+(\*\*|__):?\s*$")
        .captures(line)?
        .get(1)
    {
        Some(marks) => Some(marks.len()),
        None => Some(7),
    }
}

/// Removes the Acceptance and Out of scope sections with their subheadings, because no rule should
/// read them.
fn without_criteria(text: &str) -> String {
    let title = regex!(
        r"(?i)^[\s#*_]*(acceptance( criteria| tests?)?|out[ -]of[ -]scope|non-goals)[\s*_]*(:|$)"
    );
    // `skipped` is the level of the heading whose section is being skipped. A line of prose counts
    // as the deepest level, so its section ends with its list.
    const PROSE: usize = 8;
    let mut skipped: Option<usize> = None;
    let mut kept = String::new();
    for line in text.lines() {
        let is_prose =
            !line.trim().is_empty() && !line.starts_with([' ', '\t']) && list_item(line).is_none();
        let level = heading_level(line).or(is_prose.then_some(PROSE));
        if level.is_some_and(|level| skipped.is_none_or(|skipped| level <= skipped)) {
            skipped = level.filter(|_| title.is_match(line));
        }
        if skipped.is_none() {
            kept += line;
            kept += "\n";
        }
    }
    kept
}

impl Outline {
    pub fn of<'a>(issue: &Ticket, comments: impl Iterator<Item = &'a Comment>) -> Self {
        let readable = |text: &str| without_criteria(&without_comments(&without_quotes(text)));
        let prefix = regex!(r"^\s*([A-Za-z]+)(?:\([^)]*\))?!?:\s*").captures(&issue.title);
        let body = readable(&issue.body);
        let opening = format!("{}\n\n{body}", issue.title);
        let mut outline = Self {
            title_type: prefix.as_ref().map(|prefix| prefix[1].to_lowercase()),
            text: opening.clone(),
            opening,
            labels: issue.labels.join("\n"),
            affected: Vec::new(),
            work_items: Vec::new(),
            demands: Vec::new(),
            doubt: None,
            estimate: None,
        };
        outline.read(&issue.title[prefix.map_or(0, |prefix| prefix[0].len())..]);
        outline.read(&body);
        for comment in comments.map(|comment| readable(&comment.body)) {
            outline.read(&comment);
            outline.text += "\n\n";
            outline.text += &comment;
        }
        outline.affected.sort();
        outline.affected.dedup();
        outline
    }

    fn read(&mut self, text: &str) {
        // A heading applies until the next one. A line of prose applies only to the list that it
        // introduces.
        let (mut heading, mut heading_depth) = (Section::Other, 0);
        let mut introduction = Section::Other;
        let mut list: Vec<String> = Vec::new();
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let item = list_item(line);
            if let Some(level) = heading_level(line) {
                // A subheading with no meaning of its own goes on with the section that it is in.
                if level <= heading_depth
                    || heading == Section::Other
                    || Section::titled(line) != Section::Other
                {
                    (heading, heading_depth) = (Section::titled(line), level);
                }
                introduction = Section::Other;
                list.clear();
                continue;
            }
            if item.is_none() && !line.starts_with([' ', '\t']) {
                let label = line.split_once(':').map_or("", |(label, _)| label);
                let is_offer = Section::titled(line) == Section::Alternatives;
                introduction = if is_offer {
                    Section::Alternatives
                } else {
                    Section::titled(label)
                };
                list.clear();
            }
            match if introduction == Section::Other {
                heading
            } else {
                introduction
            } {
                Section::Affected => self
                    .affected
                    .extend(paths::listed_in(line).into_iter().map(str::to_owned)),
                Section::Descriptive | Section::Alternatives => {}
                Section::Other => {
                    list.extend(item.filter(|item| is_work_item(item)).map(str::to_owned));
                    self.demands.extend(
                        sentences(item.unwrap_or(line))
                            .filter(|sentence| opens_with_action_verb(sentence))
                            .map(str::to_owned),
                    );
                }
            }
            if list.len() > self.work_items.len() {
                self.work_items.clone_from(&list);
            }
        }
    }
}
