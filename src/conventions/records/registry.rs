//! `docs/REGISTRY.md`: a tier, and a table of which doc covers what. A fix touches only its row.

use std::ops::Range;
use std::path::Path;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Parser, Tag};

use super::lines::Lines;
use crate::text::regex;

pub const PATH: &str = "docs/REGISTRY.md";

#[derive(Default)]
pub struct Registry {
    pub tier: Option<u8>,
    pub rows: Vec<RegistryRow>,
    /// What is wrong with the registry, each with its line number.
    pub problems: Vec<(usize, String)>,
    /// The position of the line after the table, if there is a table.
    end: Option<usize>,
}

pub struct RegistryRow {
    pub line: usize,
    /// The docs that the row lists, as paths or globs.
    pub docs: Vec<String>,
    pub patterns: Vec<String>,
}

pub(super) fn cells(line: &str) -> Vec<&str> {
    let inner = line.trim().strip_prefix('|').unwrap_or(line.trim());
    regex!(r"((?:\\.|[^|\\])*)(?:\||$)")
        .captures_iter(inner)
        .filter(|cell| !cell[0].is_empty())
        .filter_map(|cell| cell.get(1))
        .map(|cell| cell.as_str().trim())
        .collect()
}

/// Returns the range of each link in a cell, and its target as a path from the root. A link to a
/// URL has no path.
fn links(cell: &str) -> Vec<(Range<usize>, Option<String>)> {
    let link = |(event, range): (Event, Range<usize>)| {
        let Event::Start(Tag::Link { dest_url, .. }) = event else {
            return None;
        };
        let target =
            percent_decode_str(dest_url.split('#').next().unwrap_or_default()).decode_utf8_lossy();
        // `[docs/a.md](docs/a.md)` leads nowhere from inside `docs/`, yet can only mean the path
        // from the root.
        let is_from_root = target.starts_with('/')
            || (target.starts_with("docs/") && cell[range.clone()].matches(&*target).count() > 1);
        let path =
            Path::new(if is_from_root { "" } else { "docs" }).join(target.trim_start_matches('/'));
        let path = path_clean::clean(path).to_string_lossy().replace('\\', "/");
        Some((range, (!target.contains("://")).then_some(path)))
    };
    Parser::new(cell)
        .into_offset_iter()
        .filter_map(link)
        .collect()
}

fn doc_paths(cell: &str) -> Vec<String> {
    let mut plain = cell.to_owned();
    for (range, path) in links(cell).into_iter().rev() {
        plain.replace_range(range, &path.unwrap_or_default());
    }
    let listed = regex!(r"(?i)<br\s*/?>").replace_all(&plain, ",");
    let without_remarks = regex!(r"\s+\([^()]*\)").replace_all(&listed, "");
    super::body::split_paths(&regex!(r"\\([[:punct:]])").replace_all(&without_remarks, "$1"))
}

/// The row with its link to `from` replaced by a link to `to`, or by the bare path if there is
/// none.
fn relinked(row: &str, from: &str, to: Option<&str>) -> String {
    let mut changed = row.to_owned();
    for (range, _) in links(row)
        .into_iter()
        .rev()
        .filter(|(_, path)| path.as_deref() == Some(from))
    {
        let link = to.map(|to| {
            let target = to
                .strip_prefix("docs/")
                .map_or_else(|| format!("../{to}"), str::to_owned);
            format!("[{target}]({})", target.replace(' ', "%20"))
        });
        changed.replace_range(range, link.as_deref().unwrap_or(from));
    }
    changed
}

/// The cell with each `[text][name]` written as `[text](target)`.
fn with_inline_links(cell: &str, document: &Parser) -> String {
    let inline = |found: &regex::Captures| {
        let name = if found[2].is_empty() {
            &found[1]
        } else {
            &found[2]
        };
        match document.reference_definitions().get(name) {
            Some(definition) => format!("[{}](<{}>)", &found[1], definition.dest),
            None => found[0].to_owned(),
        }
    };
    regex!(r"\[([^\]]+)\]\[([^\]]*)\]")
        .replace_all(cell, inline)
        .into_owned()
}

pub fn parse(text: &str) -> Registry {
    let document = Parser::new(text);
    let lines = Lines::new(text);
    let mut registry = Registry::default();
    for (at, line) in lines.unfenced() {
        if let Some(tier) = regex!(r"(?i)^\s*##\s*tier\s*:\s*(.*)").captures(line) {
            registry.tier = regex!(r"^[123]\b")
                .find(&tier[1])
                .and_then(|digit| digit.as_str().parse().ok());
            if registry.tier.is_none() {
                registry
                    .problems
                    .push((at + 1, "the tier must be 1, 2 or 3".to_owned()));
            }
        }
        let cells = cells(line);
        if cells
            .iter()
            .map(|cell| cell.to_lowercase())
            .take(2)
            .eq(["doc", "covers"])
        {
            registry.end = Some(at + 1);
        } else if registry.end == Some(at) && line.contains('|') {
            registry.end = Some(at + 1);
            match cells[..] {
                _ if cells.iter().all(|cell| regex!(r"^:?-+:?$").is_match(cell)) => {}
                [docs, _, patterns] if !docs.is_empty() => {
                    let patterns = regex!(r"`([^`]+)`")
                        .captures_iter(patterns)
                        .map(|found| found[1].trim().trim_start_matches("./").to_owned());
                    registry.rows.push(RegistryRow {
                        line: at + 1,
                        docs: doc_paths(&with_inline_links(docs, &document)),
                        patterns: patterns.collect(),
                    });
                }
                _ => registry.problems.push((
                    at + 1,
                    "a row needs three cells: Doc, Covers and Auto-detect".to_owned(),
                )),
            }
        }
    }
    if registry.end.is_none() {
        registry.problems.push((
            1,
            "there is no `| Doc | Covers | Auto-detect |` table".to_owned(),
        ));
    }
    registry
}

/// Repoints `from` to `to`; without `to` removes the entry; without `from` adds a row.
pub fn fixed(
    text: &str,
    from: Option<&str>,
    to: Option<&str>,
    covers: &str,
) -> Result<String, String> {
    let registry = parse(text);
    let mut lines = Lines::new(text);
    let Some(from) = from else {
        let covers = crate::text::one_line(covers).replace('|', "\\|");
        lines.insert(
            registry.end.ok_or("the registry has no table")?,
            [format!("| {} | {covers} | |", to.unwrap_or_default())],
        );
        return Ok(lines.to_string());
    };
    let rows: Vec<_> = registry
        .rows
        .iter()
        .filter(|row| {
            row.docs
                .iter()
                .chain(&row.patterns)
                .any(|entry| entry == from)
        })
        .collect();
    if rows.is_empty() {
        return Err(format!("the registry has no entry {from}"));
    }
    for row in rows.into_iter().rev() {
        let at = row.line - 1;
        let path = regex::escape(from);
        let pattern = |pattern: String| {
            regex::Regex::new(&pattern).map_err(|_| format!("{from} is too long"))
        };
        let text = relinked(lines.get(at), from, to);
        let changed = match to {
            Some(to) => pattern(format!(r"(^|[\s|,`\[(])(\./)?{path}([\s|,`\])])"))?
                .replace_all(
                    &text,
                    format!("${{1}}${{2}}{}${{3}}", to.replace('$', "$$")),
                )
                .into_owned(),
            None if row.docs == [from] => {
                lines.remove(at);
                continue;
            }
            None => {
                let entry = format!(r"`?(?:\./)?{path}`?");
                pattern(format!(
                    r"(^\s*\|?\s*){entry}\s*,\s*|\s*,\s*{entry}(\s*[,|])"
                ))?
                .replace(&text, "${1}${2}")
                .into_owned()
            }
        };
        if changed == lines.get(at) {
            return Err(format!(
                "line {} gives {from} in a way that cannot be edited safely; mend that one by hand",
                row.line
            ));
        }
        lines.splice(at..at + 1, [changed]);
    }
    Ok(lines.to_string())
}
