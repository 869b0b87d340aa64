//! The rule table. `docs/reference/conventions.md` numbers its rows the same way.

use std::sync::LazyLock;

use crate::text::Pattern;

use super::outline::{Outline, sentences};
use crate::domain::item::Route;
use crate::text::paths;
use crate::text::{code, count, regex};

pub const CROSS_CUTTING_ROW: u8 = 7;
pub const DEFAULT_ROW: u8 = 8;

pub struct Signal {
    pub row: u8,
    pub route: Route,
    pub why: String,
    pub quote: Option<String>,
}

/// Why a row matched, and the sentence that it matched, if any. `None` means no match.
type Sighting = Option<(String, Option<String>)>;

type RoutingRule = fn(&Outline) -> Sighting;

/// Returns the first row that matches. `None` means that the last row, the default, applies.
pub fn first_match(outline: &Outline) -> Option<Signal> {
    let rows: [(Route, RoutingRule); 7] = [
        (Route::A, documentation),
        (Route::D, small_fix_prior),
        (Route::D, tiny_size),
        (Route::B, modest_size),
        (Route::D, quick_words),
        (Route::C, several_tasks),
        (Route::C, cross_cutting),
    ];
    rows.into_iter().zip(1..).find_map(|((route, rule), row)| {
        let sighting = rule(outline).filter(|_| route != Route::D || veto(outline).is_none());
        sighting.map(|(why, quote)| Signal {
            row,
            route,
            why,
            quote,
        })
    })
}

/// The word that makes the work too uncertain for a quick fix.
pub fn veto(outline: &Outline) -> Option<String> {
    static WORDS: LazyLock<Pattern> = LazyLock::new(|| {
        let lines = include_str!("../../../assets/uncertainty.txt").lines();
        let entries = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
        let (harmless, uncertain): (Vec<&str>, Vec<&str>) =
            entries.partition(|line| line.starts_with('!'));
        let any_of = |entries: Vec<&str>| {
            let patterns = entries
                .iter()
                .map(|entry| entry.trim_start_matches("! ").replace(' ', "[ -]"));
            Vec::from_iter(patterns).join("|")
        };
        let pattern = format!(
            r"(?i)\b(?:(?<harmless>{})|{})\b",
            any_of(harmless),
            any_of(uncertain)
        );
        Pattern::new(&pattern)
    });
    let mut found = [&outline.text, &outline.labels]
        .into_iter()
        .flat_map(|text| WORDS.captures_iter(text));
    found
        .find(|word| word.name("harmless").is_none())
        .map(|word| word[0].to_lowercase())
        .or_else(|| outline.doubt.clone())
}

fn is_type(outline: &Outline, name: &str) -> bool {
    outline.title_type.as_deref() == Some(name)
}

fn says<'a>(mut among: impl Iterator<Item = &'a str>, words: &Pattern) -> Sighting {
    among.find_map(|sentence| {
        Some((
            format!("it says {}", code(words.find(sentence)?.as_str())),
            Some(sentence.to_owned()),
        ))
    })
}

fn listing<'a>(paths: impl IntoIterator<Item = &'a String>) -> String {
    paths
        .into_iter()
        .take(3)
        .map(|path| code(path))
        .collect::<Vec<_>>()
        .join(", ")
}

fn documentation(outline: &Outline) -> Sighting {
    let text = &outline.text;
    if is_type(outline, "docs") {
        return Some(("the title's type is `docs`".to_owned(), None));
    }
    if !outline.affected.is_empty() && outline.affected.iter().all(|path| paths::is_doc(path)) {
        return Some((
            format!(
                "only documentation is affected ({})",
                listing(&outline.affected)
            ),
            None,
        ));
    }
    let names_code = || {
        paths::has_code_token(text)
            || paths::named_in(text)
                .chain(outline.affected.iter().map(String::as_str))
                .any(|path| !paths::is_doc(path))
    };
    let phrases = regex!(concat!(
        r"(?i)\b(docs-only|documentation only|update (the |our )?`?README",
        r"|update (the |our )?`?CLAUDE\.md|no logic)\b",
    ));
    says(sentences(text), phrases).or_else(|| {
        let (why, quote) = says(sentences(text), regex!(r"(?i)\b(typo|rename)\b"))?;
        if names_code() {
            return None;
        }
        Some((format!("{why} and names no code"), quote))
    })
}

/// Returns the reason to think that an issue is work on source files, whatever it is labelled.
pub fn work_on_source(outline: &Outline) -> Option<String> {
    let listed = outline.affected.iter().map(String::as_str);
    let source = listed
        .chain(paths::named_in(&outline.opening))
        .find(|path| !paths::is_doc(path))?;
    let changes_code = regex!(concat!(
        r"(?i)^\s*(refactor|feat|perf|fix)\b[^:]*:",
        r"|^\s*(refactor|implement|extract|split|optimi[sz]e)\b",
    ));
    let is_listed = outline.affected.iter().any(|path| path == source);
    (is_listed || changes_code.is_match(&outline.opening))
        .then(|| format!("it is work on {}", code(source)))
}

fn small_fix_prior(outline: &Outline) -> Sighting {
    let files: Vec<_> = outline
        .affected
        .iter()
        .filter(|path| !paths::is_test(path))
        .collect();
    let mut folders: Vec<_> = files
        .iter()
        .filter_map(|path| Some(path.split_once('/')?.0))
        .collect();
    folders.dedup();
    let all_are_files = files
        .iter()
        .all(|path| !path.ends_with('/') && !path.contains('*'));
    let is_small = is_type(outline, "fix")
        && (1..=2).contains(&files.len())
        && folders.len() <= 1
        && all_are_files;
    is_small.then(|| (format!("a fix that affects only {}", listing(files)), None))
}

/// Returns the numbers of files and lines from a paragraph that states both, with that paragraph.
fn stated_size(outline: &Outline) -> Option<(usize, usize, &str)> {
    let number = |word: &str| match word.to_lowercase().as_str() {
        "one" | "single" => Some(1),
        "two" => Some(2),
        "three" => Some(3),
        digits => digits.replace(',', "").parse().ok(),
    };
    outline.text.split("\n\n").find_map(|paragraph| {
        let files = regex!(r"(?i)\b(\d+|one|single|two|three)[ -]files?\b").captures(paragraph)?;
        let lines = regex!(r"(?i)\b(\d[\d,]*|one|single|two|three)[ -](?:lines?|loc)\b")
            .captures(paragraph)?;
        Some((number(&files[1])?, number(&lines[1])?, paragraph))
    })
}

fn size_within(outline: &Outline, most_files: usize, most_lines: usize) -> Sighting {
    let stated = stated_size(outline);
    let (files, lines) = stated
        .map(|(files, lines, _)| (files, lines))
        .or(outline.estimate)
        .filter(|(files, lines)| (1..=most_files).contains(files) && *lines <= most_lines)?;
    let whose = if stated.is_some() {
        "its stated size"
    } else {
        "a model's estimate of its size"
    };
    Some((
        format!(
            "{whose} is {} and {}",
            count(files, "file"),
            count(lines, "line")
        ),
        stated.map(|(_, _, paragraph)| paragraph.to_owned()),
    ))
}

fn tiny_size(outline: &Outline) -> Sighting {
    if is_type(outline, "feat") {
        return None;
    }
    size_within(outline, 1, 20)
}

fn modest_size(outline: &Outline) -> Sighting {
    size_within(outline, 3, 40)
}

fn quick_words(outline: &Outline) -> Sighting {
    let all = || sentences(&outline.text);
    let plain = regex!(
        r"(?ix) ~\s?(30|[12]?\d)\s?LOC\b | \b( one-line | single-(line|file|subsystem)
        | narrow\ fix | no\ design\ choice | single\ condition
          | one\ regex | repoint | toggle | add\ guard | small\ bug | typo | rename | trivial )\b"
    );
    // Negated sentences are skipped, as "non-trivial" and "not obvious" say the opposite.
    let negated = regex!(concat!(
        r"(?i)\b(non-?|not |n't |no |hardly |far from )(a |so |that |entirely |very )?",
        r"(trivial|obvious|minimal)\b",
    ));
    let affirmed = || all().filter(|sentence| !negated.is_match(sentence));
    says(affirmed(), plain)
        .or_else(|| {
            says(
                all().filter(|sentence| paths::has_code_token(sentence)),
                regex!(r"(?i)\b(flip|swap)\b"),
            )
        })
        .or_else(|| {
            if is_type(outline, "feat") {
                return None;
            }
            says(affirmed(), regex!(r"(?i)\b(tweak|obvious|minimal)\b"))
        })
}

fn several_tasks(outline: &Outline) -> Sighting {
    if outline.work_items.len() >= 3 {
        return Some((
            format!(
                "it lists {} independent work items",
                outline.work_items.len()
            ),
            Some(outline.work_items.join("; ")),
        ));
    }
    says(
        outline.demands.iter().map(String::as_str),
        regex!(r"(?i)\b(for each of|multiple|parallel|batch|one per)\b"),
    )
}

fn cross_cutting(outline: &Outline) -> Sighting {
    let layers = [
        regex!(r"(?i)\bschemas?\b"),
        regex!(r"(?i)\b(apis?|endpoints?)\b"),
        regex!(r"(?i)\b(front-?end|ui)\b"),
    ];
    layers
        .iter()
        .all(|layer| layer.is_match(&outline.text))
        .then(|| {
            (
                "it mentions the schema, the API and the frontend".to_owned(),
                None,
            )
        })
}
