//! The recurring findings that a project has written down in `docs/review-*.md`.

use pulldown_cmark::{Event, Parser, Tag};

use crate::domain::snapshot::KnownPattern;
use crate::prose::names::calls_it_a_bug;

/// Returns one pattern for each heading of the document. A heading with subheadings is not a
/// pattern: it only groups them, and may mark them all as bugs.
pub fn known_patterns(file: &str, text: &str) -> Vec<KnownPattern> {
    let headings: Vec<_> = Parser::new(text)
        .into_offset_iter()
        .filter_map(|(event, range)| {
            if let Event::Start(Tag::Heading { level, .. }) = event {
                Some((level, range))
            } else {
                None
            }
        })
        .collect();
    let mut patterns = Vec::new();
    let mut groups = Vec::new();
    let mut line = 1;
    let mut counted = 0;
    for (at, (level, range)) in headings.iter().enumerate() {
        groups.retain(|(outer, _)| outer < level);
        line += text[counted..range.start].matches('\n').count();
        counted = range.start;
        let next = headings.get(at + 1);
        let heading = text[range.clone()]
            .lines()
            .next()
            .unwrap_or_default()
            .trim_matches(['#', ' ']);
        if next.is_some_and(|(inner, _)| inner > level) {
            groups.push((*level, calls_it_a_bug(heading)));
            continue;
        }
        let section = &text[range.start..next.map_or(text.len(), |(_, next)| next.start)];
        let is_bug = calls_it_a_bug(section) || groups.iter().any(|(_, is_bug)| *is_bug);
        patterns.push(KnownPattern {
            file: file.to_owned(),
            line,
            section: heading.to_owned(),
            is_bug,
        });
    }
    patterns
}
