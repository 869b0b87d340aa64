//! Styled lines wrapped to a width. All text passes through here, and loses its control characters
//! on the way.

use std::ops::Range;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;

use super::Viewport;
use crate::text::{visible, width};

pub struct TextPage {
    pub lines: Vec<Line<'static>>,
    cells: usize,
    /// What each new line starts with: quote bars and indentation.
    pub margin: Vec<&'static str>,
    /// Layout stops once the page has more lines than this, because they would not be seen.
    limit: usize,
    /// The position of the first line of code that is marked.
    pub first_marked: Option<usize>,
}

impl TextPage {
    pub fn new(cells: u16) -> Self {
        Self {
            lines: Vec::new(),
            cells: cells.into(),
            margin: Vec::new(),
            limit: usize::MAX,
            first_marked: None,
        }
    }

    pub fn up_to(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    pub fn is_full(&self) -> bool {
        self.lines.len() > self.limit
    }

    /// However deep the nesting, the margin takes at most half of a line.
    fn margin_text(&self) -> String {
        self.margin
            .iter()
            .flat_map(|part| part.chars())
            .take(self.cells / 2)
            .collect()
    }

    pub fn room(&self) -> usize {
        self.cells - width(&self.margin_text())
    }

    pub fn within(&mut self, margin: &'static str, fill: impl FnOnce(&mut Self)) {
        self.margin.push(margin);
        fill(self);
        self.margin.pop();
    }

    /// Adds an empty line, unless the page is empty or already ends with one.
    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| line.spans.len() > 1) {
            self.lines.push(Line::from(self.margin_text().dim()));
        }
    }

    pub fn text(&mut self, text: &str) {
        self.styled(text, Style::new());
    }

    pub fn styled(&mut self, text: &str, style: Style) {
        self.hanging("".into(), [Span::styled(text, style)]);
    }

    pub fn warning(&mut self, text: &str) {
        self.hanging("! ".yellow().bold(), [text.yellow()]);
    }

    /// Adds a paragraph whose first line starts with `lead`. Its other lines are indented by the
    /// width of `lead`.
    pub fn hanging<'a>(&mut self, lead: Span<'static>, spans: impl IntoIterator<Item = Span<'a>>) {
        if self.is_full() {
            return;
        }
        let lines_left = self
            .limit
            .saturating_sub(self.lines.len())
            .saturating_add(2);
        let bytes_that_can_fit = lines_left.saturating_mul(self.cells * 8);
        let margin = self.margin_text();
        let indent = " ".repeat(lead.width());
        let mut wrapper = LineWrapper {
            room: self.room().saturating_sub(indent.len()).max(2),
            line: vec![margin.clone().dim(), lead],
            used: 0,
            margin,
            indent,
            finished: &mut self.lines,
        };
        for span in spans {
            let text = &span.content[..span.content.floor_char_boundary(bytes_that_can_fit)];
            for word in visible(text).split_inclusive([' ', '\n']) {
                wrapper.add(word, span.style);
            }
        }
        if wrapper.used > 0 {
            wrapper.end_line();
        }
    }

    /// Adds two columns, each of which is filled as a page of its own.
    pub fn side_by_side(
        &mut self,
        fill_left: impl FnOnce(&mut Self),
        fill_right: impl FnOnce(&mut Self),
    ) {
        let cells = self.room().saturating_sub(3) / 2;
        let mut left = Self::new(cells as u16);
        let mut right = Self::new(cells as u16);
        fill_left(&mut left);
        fill_right(&mut right);
        self.first_marked = self
            .first_marked
            .or(left.first_marked.map(|it| self.lines.len() + it));
        let height = left.lines.len().max(right.lines.len());
        left.lines.resize(height, Line::default());
        right.lines.resize(height, Line::default());
        for (left, right) in left.lines.into_iter().zip(right.lines) {
            let mut spans = vec![self.margin_text().dim()];
            spans.extend(exactly_wide(left, cells));
            spans.push(" │ ".dim());
            spans.extend(right);
            self.lines.push(Line::from(spans));
        }
    }

    pub fn draw(self, frame: &mut Frame, area: Rect) {
        self.draw_scrolled(frame, area, &Viewport::default(), None);
    }

    /// Scrolls as little as will bring `keep` into view.
    pub fn draw_scrolled(
        self,
        frame: &mut Frame,
        area: Rect,
        viewport: &Viewport,
        keep: Option<Range<usize>>,
    ) {
        let top = viewport.fit(self.lines.len(), area.height.into(), keep);
        for (line, row) in self.lines.into_iter().skip(top).zip(area.rows()) {
            frame.render_widget(line, row);
        }
    }
}

fn exactly_wide(mut line: Line<'static>, cells: usize) -> Line<'static> {
    // A wrapped line may end in a space that hangs over the edge.
    while line.width() > cells
        && let Some(last) = line.spans.last_mut()
    {
        if last.content.to_mut().pop().is_none() {
            line.spans.pop();
        }
    }
    line.push_span(" ".repeat(cells - line.width()));
    line
}

/// Fills the lines of one paragraph, word by word.
struct LineWrapper<'a> {
    finished: &'a mut Vec<Line<'static>>,
    line: Vec<Span<'static>>,
    margin: String,
    indent: String,
    /// Cells for text on each line, and how many of them this line has used.
    room: usize,
    used: usize,
}

impl LineWrapper<'_> {
    fn end_line(&mut self) {
        let next = vec![self.margin.clone().dim(), Span::from(self.indent.clone())];
        self.finished
            .push(Line::from(std::mem::replace(&mut self.line, next)));
        self.used = 0;
    }

    /// Adds a word to the paragraph. A word that is wider than a line is broken between graphemes.
    fn add(&mut self, word: &str, style: Style) {
        let cells = width(word.trim_end());
        if self.used + cells > self.room && cells <= self.room {
            self.end_line();
        }
        let mut piece = String::new();
        for grapheme in word.trim_end_matches('\n').graphemes(true) {
            if self.used + width(grapheme) > self.room && grapheme != " " {
                self.line
                    .push(Span::styled(std::mem::take(&mut piece), style));
                self.end_line();
            }
            piece += grapheme;
            self.used += width(grapheme);
        }
        self.line.push(Span::styled(piece, style));
        if word.ends_with('\n') {
            self.end_line();
        }
    }
}
