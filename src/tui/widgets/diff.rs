//! The one way that a diff is drawn: in reviews, threads, previews and Markdown.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::Span;

use super::TextPage;
use super::syntax::SnippetColours;
use crate::domain::review::{Change, quoted_diff_lines};

/// One line of a diff, as it is to be shown.
pub struct DiffRow<'a> {
    pub change: Change,
    /// The line's text, without its leading sign.
    pub text: &'a str,
    pub number: Option<usize>,
    /// Whether the line is under the cursor or selected, or is one that a comment is about.
    pub is_marked: bool,
    pub is_bold: bool,
    /// The text that this line replaces or is replaced by. Words that the counterpart lacks are
    /// highlighted.
    pub counterpart: Option<&'a str>,
    /// The line's syntax colours, from [`super::syntax`].
    pub colours: &'a [(Range<usize>, Style)],
}

impl<'a> DiffRow<'a> {
    pub fn new(change: Change, text: &'a str) -> Self {
        Self {
            change,
            text,
            number: None,
            is_marked: false,
            is_bold: false,
            counterpart: None,
            colours: &[],
        }
    }
}

/// The layout of a diff's rows.
#[derive(Clone, Copy)]
pub struct DiffView {
    /// The width of a column for line numbers. Without one there is no gutter, and the sign is part
    /// of the text.
    pub digits: Option<usize>,
    /// Whether the gutter starts with a column for the mark.
    pub has_marks: bool,
    /// Whether words are compared with a row's counterpart. A long line then also wraps at
    /// punctuation.
    pub by_word: bool,
}

impl DiffView {
    pub fn write(self, page: &mut TextPage, row: &DiffRow) {
        let mut style = match row.change {
            Change::Added => Style::new().green(),
            Change::Removed => Style::new().red(),
            Change::Header => Style::new().cyan(),
            Change::Context | Change::Remark => Style::new(),
        };
        if row.is_marked {
            page.first_marked.get_or_insert(page.lines.len());
        }
        if row.is_bold {
            style = style.bold();
        }
        // A page leaves out an empty line, so each has at least a space.
        match self.digits {
            None => match format!("{}{}", row.change.sign(), row.text).as_str() {
                "" => page.text(" "),
                signed => page.styled(signed, style),
            },
            Some(digits) if self.by_word => {
                let words = words(row, style);
                page.hanging(self.gutter(row, digits), words.chain([" ".into()]));
            }
            Some(digits) => {
                let text = Span::styled(format!("{} ", row.text), style);
                page.hanging(self.gutter(row, digits), [text]);
            }
        }
    }

    /// Writes a row with its syntax colours from `known`. A removed line gets none, and stays red.
    pub fn write_coloured(self, page: &mut TextPage, row: DiffRow, known: &SnippetColours) {
        let colours = match row.change {
            Change::Removed => Vec::new(),
            _ => known.of_line(row.text),
        };
        self.write(
            page,
            &DiffRow {
                colours: &colours,
                ..row
            },
        );
    }

    fn gutter(self, row: &DiffRow, digits: usize) -> Span<'static> {
        let mark = match (self.has_marks, row.is_marked) {
            (false, _) => "",
            (true, true) => ">",
            (true, false) => " ",
        };
        let number = row
            .number
            .map(|number| number.to_string())
            .unwrap_or_default();
        let gutter = format!("{mark}{number:>digits$} {:1}", row.change.sign());
        // Syntax colours can hide the text's green, so the gutter shows that a line is added.
        let style = match row.change {
            Change::Added => Style::new().green(),
            Change::Removed => Style::new().red(),
            _ if row.is_marked => Style::new(),
            _ => Style::new().dim(),
        };
        Span::styled(gutter, if row.is_marked { style.bold() } else { style })
    }
}

/// Writes a diff that is given as text, exactly as it is and without line numbers.
pub fn write_quoted(page: &mut TextPage, diff: &str) {
    let view = DiffView {
        digits: None,
        has_marks: false,
        by_word: false,
    };
    for (change, text) in quoted_diff_lines(diff) {
        view.write(page, &DiffRow::new(change, text));
    }
}

fn is_between_words(c: char) -> bool {
    !c.is_alphanumeric() && c != '_'
}

fn words<'a>(row: &DiffRow<'a>, line_style: Style) -> impl Iterator<Item = Span<'a>> {
    let DiffRow {
        text,
        counterpart,
        colours,
        ..
    } = *row;
    let style_at = move |at: usize| {
        let own = colours.iter().find(|(range, _)| range.contains(&at));
        own.map_or(line_style, |(_, style)| line_style.patch(*style))
    };
    let mut end = 0;
    text.split_inclusive(is_between_words)
        .flat_map(move |piece| {
            let (word, rest) = piece.split_at(piece.trim_end_matches(is_between_words).len());
            let (style, rest_style) = (style_at(end), style_at(end + word.len()));
            end += piece.len();
            let is_novel = !word.is_empty()
                && counterpart
                    .is_some_and(|other| other.split(is_between_words).all(|known| known != word));
            let word_style = if is_novel {
                style.bold().underlined()
            } else {
                style
            };
            [
                Span::styled(word, word_style),
                Span::styled(rest, rest_style),
            ]
        })
}

#[cfg(test)]
mod tests {
    use ratatui::style::{Color, Modifier};

    use super::*;

    #[test]
    fn a_quoted_diff_is_shown_to_the_letter() {
        let diff = "diff --git a b\n@@ -1 +1 @@\n same\n\n-old\n+new\n\\ No newline";
        let mut page = TextPage::new(40);
        write_quoted(&mut page, diff);
        let shown = page
            .lines
            .iter()
            .map(|line| line.to_string().trim_end().to_owned());
        assert_eq!(shown.collect::<Vec<_>>().join("\n"), diff);
        let colours: Vec<_> = page
            .lines
            .iter()
            .map(|line| line.spans[2].style.fg)
            .collect();
        assert_eq!(
            colours,
            [
                None,
                Some(Color::Cyan),
                None,
                None,
                Some(Color::Red),
                Some(Color::Green),
                None
            ]
        );
    }

    #[test]
    fn a_numbered_row_wraps_beside_its_gutter_and_its_new_words_stand_out() {
        let view = DiffView {
            digits: Some(3),
            has_marks: true,
            by_word: true,
        };
        let row = DiffRow {
            number: Some(7),
            is_marked: true,
            counterpart: Some("tag.unwrap()"),
            ..DiffRow::new(Change::Added, "tag.ok_or(NoTag)")
        };
        let mut page = TextPage::new(18);
        view.write(&mut page, &row);
        let shown: Vec<_> = page.lines.iter().map(ToString::to_string).collect();
        assert_eq!(shown, [">  7 +tag.ok_or(", "      NoTag) "]);
        let spans = page.lines.iter().flat_map(|line| &line.spans);
        let underlined =
            spans.filter(|span| span.style.add_modifier.contains(Modifier::UNDERLINED));
        assert_eq!(
            underlined.map(|span| &span.content).collect::<Vec<_>>(),
            ["ok_or", "NoTag"]
        );
    }
}
