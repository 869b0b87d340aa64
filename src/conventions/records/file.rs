//! A record as a file: front matter, a title, and a body.

use super::facets::{Facets, KEYS};
use super::front_matter;
use super::lines::Lines;
use crate::text::regex;

pub const FOLDER: &str = "specs/";

pub fn id_and_slug(path: &str) -> Option<(u64, &str)> {
    let found = regex!(r"^specs/([0-9]+)-([^/]+)\.(?i:md)$").captures(path)?;
    Some((found[1].parse().ok()?, found.get(2)?.as_str()))
}

/// The id that a record, or a reservation for one, holds.
pub fn taken_id(path: &str) -> Option<u64> {
    id_and_slug(path).map(|(id, _)| id).or_else(|| {
        path.strip_prefix(FOLDER)?
            .strip_suffix(".claim")?
            .parse()
            .ok()
    })
}

pub struct Parsed {
    pub facets: Facets,
    pub title: Option<String>,
    pub body: String,
    /// What is wrong with the file, each with its line number.
    pub problems: Vec<(usize, String)>,
}

pub fn parse(text: &str) -> Parsed {
    let lines = Lines::new(text);
    let end = front_matter::end(&lines);
    let mut parsed = Parsed {
        facets: Facets::default(),
        title: None,
        body: String::new(),
        problems: Vec::new(),
    };
    parsed.facets.is_old_style = end.is_none();
    if end.is_none() && lines.get(0).trim() == "---" {
        parsed.problems.push((
            1,
            "the front matter is never closed; add a `---` line after it".to_owned(),
        ));
    }
    if let Some(first @ 1..) = lines.iter().position(|line| !line.trim().is_empty())
        && lines.get(first).trim() == "---"
    {
        parsed.problems.push((
            first + 1,
            "front matter counts only from line 1; remove the blank lines above it".to_owned(),
        ));
    }
    for entry in front_matter::entries(&lines) {
        if let Err(problem) = parsed.facets.set(&entry.key, &entry.value) {
            parsed.problems.push((entry.lines.start + 1, problem));
        }
    }
    let mut rest = lines
        .iter()
        .skip(end.map_or(0, |end| end + 1))
        .skip_while(|line| line.trim().is_empty())
        .peekable();
    parsed.title = rest
        .next_if(|line| regex!(r"^\s*#\s").is_match(line))
        .map(|line| line.trim()[1..].trim().to_owned());
    parsed.body = rest
        .skip_while(|line| line.trim().is_empty())
        .collect::<Vec<_>>()
        .join("\n")
        .trim_end()
        .to_owned();
    parsed
}

/// Returns the lines of the file's front matter that are not blank.
pub fn front_matter(text: &str) -> Vec<String> {
    let lines = Lines::new(text);
    (1..front_matter::end(&lines).unwrap_or(0))
        .map(|at| lines.get(at).trim().to_owned())
        .filter(|line| !line.is_empty())
        .collect()
}

/// Returns the front matter's entries that mean nothing to tidewatch, as `key: value`.
pub fn unknown_keys(text: &str) -> Vec<String> {
    let mut entries = front_matter::entries(&Lines::new(text));
    entries.retain(|entry| KEYS.iter().all(|(known, _)| *known != entry.key));
    entries
        .iter()
        .map(|entry| format!("{}: {}", entry.key, crate::text::one_line(&entry.value)))
        .collect()
}

/// Sets a key, or with `None` returns it to its default. No other line changes.
pub fn with_key(text: &str, key: &str, value: Option<&str>) -> Result<String, String> {
    let mut lines = Lines::new(text);
    let new = value.map(|value| format!("{key}: {value}"));
    if front_matter::end(&lines).is_none() {
        if lines.get(0).trim() == "---" {
            return Err("its front matter is never closed; add a `---` line after it".to_owned());
        }
        lines.insert(
            0,
            new.into_iter()
                .flat_map(|line| ["---".to_owned(), line, "---".to_owned(), String::new()]),
        );
        return Ok(lines.to_string());
    }
    let entries = front_matter::entries(&lines);
    let present = entries.iter().rev().filter(|entry| entry.key == key);
    match (present.clone().next(), value) {
        (_, None) => present.for_each(|entry| lines.splice::<String>(entry.lines.clone(), [])),
        (Some(entry), Some(value)) => {
            let (name, rest) = lines
                .get(entry.lines.start)
                .split_once(':')
                .unwrap_or((key, ""));
            let changed =
                if !entry.value.is_empty() && entry.lines.len() == 1 && rest.contains(&entry.value)
                {
                    format!("{name}:{}", rest.replacen(&entry.value, value, 1))
                } else {
                    format!("{name}: {value}")
                };
            lines.splice(entry.lines.clone(), [changed]);
        }
        (None, Some(_)) => {
            let earlier: Vec<&str> = KEYS
                .iter()
                .map(|(name, _)| *name)
                .take_while(|name| *name != key)
                .collect();
            let before = entries
                .iter()
                .rfind(|entry| earlier.contains(&entry.key.as_str()));
            lines.insert(before.map_or(1, |entry| entry.lines.end), new);
        }
    }
    Ok(lines.to_string())
}

pub fn slug(title: &str) -> String {
    let dashed = regex!(r"[^a-z0-9]+")
        .replace_all(&title.to_lowercase(), "-")
        .into_owned();
    let cut: String = dashed.trim_matches('-').chars().take(60).collect();
    Some(cut.trim_matches('-'))
        .filter(|slug| !slug.is_empty())
        .unwrap_or("untitled")
        .to_owned()
}

/// Returns the path for a new record, with an id and a slug that no `existing` path has.
pub fn new_path(title: &str, existing: &[&str]) -> String {
    let highest = existing
        .iter()
        .filter_map(|path| id_and_slug(path))
        .map(|(id, _)| id)
        .max()
        .unwrap_or(0);
    let id = (highest.saturating_add(1)..u64::MAX)
        .find(|id| existing.iter().all(|path| taken_id(path) != Some(*id)))
        .unwrap_or(u64::MAX);
    let base = slug(title);
    let mut slugs = (1..).map(|n| {
        if n == 1 {
            base.clone()
        } else {
            format!("{base}-{n}")
        }
    });
    let free = slugs.find(|slug| {
        existing
            .iter()
            .filter_map(|path| id_and_slug(path))
            .all(|(_, taken)| taken != slug)
    });
    format!("{FOLDER}{id}-{}.md", free.expect("the slugs do not end"))
}

/// Returns the text of a new record. `facets` are written in the order given.
pub fn new_text(facets: &[(&str, &str)], title: &str, body: &str) -> String {
    let front_matter: String = facets
        .iter()
        .map(|(key, value)| format!("{key}: {value}\n"))
        .collect();
    format!(
        "---\n{front_matter}---\n\n# {}\n\n{}\n",
        crate::text::one_line(title),
        body.trim()
    )
}
