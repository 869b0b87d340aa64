//! Design docs, briefs and plans: where they live, what they are about, and the edits that tidy
//! makes to them.

use super::lines::Lines;
use crate::text::regex;

pub const RULES_FILE: &str = "CLAUDE.md";
/// This prefix stands for the folder of that name in the user's home.
pub const HOME_PLANS: &str = "~/.claude/plans/";
pub const FOLDERS: [&str; 3] = [
    "docs/superpowers/specs/",
    "docs/superpowers/plans/",
    "docs/plans/",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Document {
    Design,
    Brief,
    Plan,
    HomePlan,
    Ledger,
    ReviewSummary,
    /// An editor's or a tool's leftover.
    Scrap,
}

impl Document {
    pub fn at(path: &str) -> Option<Self> {
        let (folder, name) = path.rsplit_once('/')?;
        let name = name.to_lowercase();
        Some(match folder {
            "~/.claude/plans" => return name.ends_with(".md").then_some(Self::HomePlan),
            _ if !FOLDERS.contains(&format!("{folder}/").as_str()) => return None,
            _ if [".tmp", ".bak", "~"]
                .iter()
                .any(|suffix| name.ends_with(suffix)) =>
            {
                Self::Scrap
            }
            "docs/superpowers/specs" if name.ends_with("-design.md") => Self::Design,
            "docs/superpowers/plans" if name.ends_with(".md") => Self::Plan,
            "docs/plans" if name.ends_with("-brief.md") => Self::Brief,
            "docs/plans" if name.ends_with("-ledger.md") => Self::Ledger,
            "docs/plans" if name.contains("-review-summary") => Self::ReviewSummary,
            _ => return None,
        })
    }
}

/// Returns the file's name in lower case, without its date, kind and extension.
pub fn topic(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    regex!(r"^\d{4}-\d\d-\d\d-|(-(design|brief|plan|ledger))?\.md$")
        .replace_all(&name, "")
        .into_owned()
}

pub fn title(text: &str) -> Option<String> {
    Lines::new(text)
        .unfenced()
        .find_map(|(_, line)| Some(line.strip_prefix("# ")?.trim().to_owned()))
}

pub fn unticked_boxes(text: &str) -> usize {
    let events = pulldown_cmark::Parser::new_ext(text, pulldown_cmark::Options::ENABLE_TASKLISTS);
    events
        .filter(|event| *event == pulldown_cmark::Event::TaskListMarker(false))
        .count()
}

pub fn is_specified(text: &str) -> bool {
    Lines::new(text)
        .unfenced()
        .any(|(_, line)| regex!(r"(?i)^\s*>\s*\**status\**\s*:\**\s*specified\b").is_match(line))
}

pub fn marked_specified(text: &str) -> String {
    let mut lines = Lines::new(text);
    let under_title = lines
        .unfenced()
        .find(|(_, line)| line.starts_with("# "))
        .map_or(0, |(at, _)| at + 1);
    let before = (under_title > 0).then_some("");
    let after = (!lines.get(under_title).trim().is_empty()).then_some("");
    lines.insert(
        under_title,
        before
            .into_iter()
            .chain(["> Status: Specified"])
            .chain(after),
    );
    lines.to_string()
}

pub fn with_rule(text: &str, rule: &str) -> String {
    let mut lines = Lines::new(text);
    let line = format!("- {}", crate::text::one_line(rule).trim_start_matches("- "));
    let end = lines.after_content(lines.len());
    let joins_list = end == 0 || super::body::item_text(lines.get(end - 1)).is_some();
    if lines.iter().all(|existing| existing != line) {
        lines.insert(
            end,
            (!joins_list).then(String::new).into_iter().chain([line]),
        );
    }
    lines.to_string()
}

/// The rows of every Markdown table, each with the heading that it stands under and its cells by
/// column name.
pub fn table_rows(text: &str) -> Vec<(String, std::collections::BTreeMap<String, String>)> {
    let mut rows = Vec::new();
    let mut heading = String::new();
    let mut columns = Vec::<String>::new();
    for (_, line) in Lines::new(text).unfenced() {
        let cells = super::registry::cells(line)
            .into_iter()
            .map(|cell| cell.trim_matches(['*', '`']).to_owned());
        if !line.contains('|') {
            columns.clear();
            heading = super::body::heading(line).map_or(heading, |(_, title)| title.to_lowercase());
        } else if columns.is_empty() {
            columns = cells.map(|name| name.to_lowercase()).collect();
        } else if !regex!(r"^[\s|:-]*$").is_match(line) {
            rows.push((
                heading.clone(),
                columns.iter().cloned().zip(cells).collect(),
            ));
        }
    }
    rows
}
