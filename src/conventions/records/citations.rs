//! Which records a document is for: those that its title or its header lines cite.
//!
//! A number anywhere else is a mention in passing, and no evidence that the document's work is that
//! record's.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};

use super::documents::title;
use crate::text::{in_force, regex};

/// A range that is wider than this is read as two numbers, since it may be part of a date.
const WIDEST_RANGE: u64 = 50;

pub fn cited_ids(text: &str) -> Vec<u64> {
    let unquoted = regex!(r"(?m)^ {0,3}> ?").replace_all(text, "");
    let text = in_force(&unquoted);
    let mut ids = title(&text)
        .map(|title| in_title(&title))
        .unwrap_or_default();
    let lines: Vec<&str> = header(&text).lines().collect();
    for (at, line) in lines.iter().enumerate() {
        ids.extend(in_header_line(line, &lines[at + 1..]));
    }
    ids.sort_unstable();
    ids.dedup();
    ids
}

/// Returns the text before the first section.
fn header(text: &str) -> &str {
    let mut events =
        Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter();
    let section = events.find(|(event, _)| {
        matches!(event,
        Event::Start(Tag::Heading { level, .. }) if *level > HeadingLevel::H1)
    });
    section.map_or(text, |(_, range)| &text[..range.start])
}

/// Returns the ids that a title cites. A citation stands apart from the title's own words:
/// `Cache (specs 13,14)`, `Spec 12: Cache`, `Plan for #12`.
fn in_title(title: &str) -> Vec<u64> {
    let parts = regex!(r"[()\[\]:|]|\s[-–—]\s").split(title);
    let leads = regex!(concat!(
        r"(?i)^\s*(?:(?:implementation\s+)?plan\s+(?:for|of)\s+",
        r"|(?:implement|close|fix|resolve)\w*\s+)?(?:#|(?:spec|record|issue)s?[\s/#]+)\d",
    ));
    parts
        .filter(|part| leads.is_match(part))
        .flat_map(numbers_in)
        .collect()
}

/// Returns the ids in a header line such as `Spec: 12`, `Closes #12` or `Status: Specified (#12)`.
/// A list may go on in the lines that follow.
fn in_header_line(line: &str, following: &[&str]) -> Vec<u64> {
    let list = regex!(
        r"(?ix)^[\s*_`+-]* (?:(?:source|parent|work|tracking|github)[\ -])? (?:spec|record|issue
        |ticket)s? [*_`]*\s*: (.*)"
    );
    let sentence = regex!(concat!(
        r"(?i)^[\s*_`+-]*(?:(?:status|source|for)[*_`]*\s*:",
        r"|(?:closes|fixes|resolves|implements|tracks)\b)(.*)",
    ));
    let citation = regex!(r"(?i)(?:\B#|\bspecs/|/issues/|\b(?:spec|record|issue)s?:? +)\d.*");
    let listed = match list.captures(line) {
        Some(found) => found.get(1),
        None => sentence
            .captures(line)
            .and_then(|found| citation.find(found.get(1)?.as_str())),
    };
    let Some(listed) = listed else {
        return Vec::new();
    };
    let goes_on = regex!(r"(?i)^[\s*+-]*(?:and\s+)?[\[`]?(?:#|specs/)?\d");
    let more = following.iter().take_while(|line| goes_on.is_match(line));
    std::iter::once(listed.as_str())
        .chain(more.copied())
        .flat_map(numbers_in)
        .collect()
}

/// Returns every number of a citation. One id too many only keeps a document, whereas one too few
/// could delete it.
fn numbers_in(list: &str) -> Vec<u64> {
    let without_others = regex!(r"\b\d{4}-\d\d-\d\d\b|\b\d+(?:\.\d+)+\b|-[A-Za-z][\w-]*\.md\b")
        .replace_all(list, " ");
    let mut ids = Vec::new();
    let range = regex!(r"(?i)\b(\d{1,9})\b(?:\s*(?:-|–|\.\.|to|through)\s*#?(\d{1,9})\b)?");
    for found in range.captures_iter(&without_others) {
        let Ok(first) = found[1].parse::<u64>() else {
            continue;
        };
        match found
            .get(2)
            .and_then(|last| last.as_str().parse::<u64>().ok())
        {
            Some(last) if (first..=first + WIDEST_RANGE).contains(&last) => {
                ids.extend(first..=last)
            }
            Some(other) => ids.extend([first, other]),
            None => ids.push(first),
        }
    }
    ids
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_record_of_a_list_is_cited() {
        for text in [
            "# Cache (specs 13,14)",
            "# Cache (specs 13 to 14)",
            "# Specs 13 and 14: Cache",
            "# Plan for #13, #14",
            "# Cache\n\nSpecs: 14 (cache), 13 (index)",
            "# Cache\n\n**Specs:** 14; 13",
            "Specs: 14,\n13",
            "Specs:\n- 14\n- #13",
            "---\nrecords: [13, 14]\n---\n# Cache",
            "> Status: Specified on 2026-01-05 (#13-14)",
            "Implements specs/013-cache-2.md and specs/14-x.md",
        ] {
            assert_eq!(cited_ids(text), [13, 14], "{text}");
        }
    }

    #[test]
    fn a_mention_is_no_citation() {
        for text in [
            "# Follow-up to #7",
            "# Step #1, color: red",
            "# Support OpenAPI spec 7.1",
            "# Plan\n\nSee #4 and spec 5.",
            "```\nSpec: 6\n```",
            "## More\n\nSpec: 7",
            "Notes\n-----\nSpec: 7",
            "Status: 3 of 4 done",
        ] {
            assert_eq!(cited_ids(text), [0; 0], "{text}");
        }
    }
}
