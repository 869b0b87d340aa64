//! Syntax colours. Only the terminal's own palette is used, so that code is readable on both light
//! and dark backgrounds.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use ratatui::style::{Color, Style};
use two_face::re_exports::syntect::easy::ScopeRangeIterator;
use two_face::re_exports::syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use crate::domain::review::{Change, ChangedFile};

/// A longer line is data rather than code, and parsing it could take seconds.
const LONGEST_LINE: usize = 500;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

static STYLES: LazyLock<Vec<(Scope, Style)>> = LazyLock::new(|| {
    let colour = |colour| Style::new().fg(colour);
    let styles = [
        ("comment", Style::new().dim()),
        ("string", colour(Color::Yellow)),
        ("constant", colour(Color::Cyan)),
        ("keyword.operator", Style::new()),
        ("keyword", colour(Color::Magenta)),
        ("storage", colour(Color::Magenta)),
        ("entity.name", colour(Color::Cyan)),
    ];
    styles
        .map(|(name, style)| (Scope::new(name).expect("it is a valid scope"), style))
        .into()
});

/// The stretches of a line that have a style of their own, in order.
pub type LineColours = Vec<(Range<usize>, Style)>;

fn style_of(stack: &ScopeStack) -> Option<Style> {
    let own = |scope: &Scope| STYLES.iter().find(|(known, _)| known.is_prefix_of(*scope));
    stack
        .as_slice()
        .iter()
        .find_map(own)
        .map(|(_, style)| *style)
}

/// Returns the colours of each line of the patch, or nothing if the language is unknown. It is
/// slow, so it must not run on the drawing thread.
///
/// Each hunk is parsed separately, and only its new side, so removed lines get no syntax colours.
pub fn colours(file: &ChangedFile) -> impl Iterator<Item = LineColours> {
    let path = Path::new(&file.path);
    let syntax = path
        .extension()
        .or(path.file_name())
        .and_then(|name| SYNTAXES.find_syntax_by_extension(name.to_str()?));
    let mut parser = None;
    file.lines().map_while(move |line| {
        let mut colours = LineColours::new();
        if line.change == Change::Header || parser.is_none() {
            parser = Some((ParseState::new(syntax?), ScopeStack::new()));
        }
        let (state, stack) = parser.as_mut()?;
        if line.is_on_new_side() && line.text.len() <= LONGEST_LINE {
            let text = format!("{}\n", line.text);
            let operations = state.parse_line(&text, &SYNTAXES).ok()?;
            for (range, operation) in ScopeRangeIterator::new(&operations, &text) {
                stack.apply(operation).ok()?;
                colours.extend(
                    style_of(stack)
                        .filter(|_| !range.is_empty())
                        .map(|style| (range, style)),
                );
            }
        }
        Some(colours)
    })
}

/// Lines of one file that are to be coloured.
#[derive(Clone, Default, PartialEq)]
pub struct Snippet {
    pub path: String,
    /// Runs of consecutive lines. Each run is parsed separately.
    pub passages: Vec<Vec<String>>,
}

/// A snippet's colours, by each line's text without its indentation.
#[derive(Default)]
pub struct SnippetColours(std::collections::HashMap<String, LineColours>);

impl SnippetColours {
    pub fn of(snippet: &Snippet) -> Self {
        let as_hunk = |lines: &Vec<String>| {
            let context = lines.iter().map(|line| format!(" {}\n", line.trim_start()));
            format!("@@ -1 +1 @@\n{}", String::from_iter(context))
        };
        let file = ChangedFile {
            path: snippet.path.clone(),
            patch: Some(snippet.passages.iter().map(as_hunk).collect()),
            ..ChangedFile::default()
        };
        let texts = file.lines().map(|line| line.text.to_owned());
        Self(texts.zip(colours(&file)).collect())
    }

    pub fn of_line(&self, text: &str) -> LineColours {
        let indent = text.len() - text.trim_start().len();
        let known = self.0.get(text.trim_start()).into_iter().flatten();
        known
            .map(|(range, style)| (range.start + indent..range.end + indent, *style))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snippets_line_is_coloured_at_any_indentation() {
        let colours = SnippetColours::of(&Snippet {
            path: "a.rs".to_owned(),
            passages: vec![vec!["    return x;".to_owned()]],
        });
        assert_eq!(
            colours.of_line("  return x;"),
            [(2..8, Style::new().magenta())]
        );
        assert!(colours.of_line("other").is_empty());
    }

    #[test]
    fn a_comment_keeps_its_colour_over_several_lines() {
        let file = |path: &str| ChangedFile {
            path: path.to_owned(),
            patch: Some("@@ -1 +1,3 @@\n+/* one\n+two */\n+1".to_owned()),
            ..ChangedFile::default()
        };
        let firsts =
            Vec::from_iter(colours(&file("a.css")).map(|line| line.first().map(|it| it.1)));
        assert_eq!(
            firsts[..3],
            [None, Some(Style::new().dim()), Some(Style::new().dim())]
        );
        assert_eq!(colours(&file("a.unheard-of")).count(), 0);
    }
}
