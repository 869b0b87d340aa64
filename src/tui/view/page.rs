//! Styled lines wrapped to a width. All text passes through here, and loses its control characters on the way.

use std::ops::Range;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;

use crate::text::{visible, width};
use crate::tui::state::Viewport;

pub struct Page {
    pub lines: Vec<Line<'static>>,
    cells: usize,
    /// What each new line starts with: quote bars and indentation.
    pub margin: Vec<&'static str>,
    /// No more lines than this are worth laying out.
    limit: usize,
}

impl Page {
    pub fn new(cells: u16) -> Self {
        Self {
            lines: Vec::new(),
            cells: cells.into(),
            margin: Vec::new(),
            limit: usize::MAX,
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

    /// An empty line, unless there is one already.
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

    /// A paragraph whose first line starts with `lead`, and whose others are indented as far.
    pub fn hanging<'a>(&mut self, lead: Span<'static>, spans: impl IntoIterator<Item = Span<'a>>) {
        if self.is_full() {
            return;
        }
        let room_below = self
            .limit
            .saturating_sub(self.lines.len())
            .saturating_add(2)
            .saturating_mul(self.cells * 8);
        let (margin, indent) = (self.margin_text(), " ".repeat(lead.width()));
        let room = self.room().saturating_sub(indent.len()).max(2);
        let (mut line, mut used) = (vec![margin.clone().dim(), lead], 0);
        let mut turn = |line: &mut Vec<Span<'static>>, used: &mut usize| {
            self.lines.push(Line::from(std::mem::replace(
                line,
                vec![margin.clone().dim(), Span::from(indent.clone())],
            )));
            *used = 0;
        };
        for span in spans {
            for word in visible(&span.content[..span.content.floor_char_boundary(room_below)])
                .split_inclusive([' ', '\n'])
            {
                let cells = width(word.trim_end());
                if used + cells > room && cells <= room {
                    turn(&mut line, &mut used);
                }
                let mut piece = String::new();
                for grapheme in word.trim_end_matches('\n').graphemes(true) {
                    if used + width(grapheme) > room && grapheme != " " {
                        line.push(Span::styled(std::mem::take(&mut piece), span.style));
                        turn(&mut line, &mut used);
                    }
                    piece += grapheme;
                    used += width(grapheme);
                }
                line.push(Span::styled(piece, span.style));
                if word.ends_with('\n') {
                    turn(&mut line, &mut used);
                }
            }
        }
        if used > 0 {
            turn(&mut line, &mut used);
        }
    }

    /// Two columns, each filled as a page of its own: 0 on the left, 1 on the right.
    pub fn side_by_side(&mut self, fill: impl Fn(usize, &mut Self)) {
        let cells = self.room().saturating_sub(3) / 2;
        let [mut left, mut right] = [0, 1].map(|side| {
            let mut page = Self::new(cells as u16);
            fill(side, &mut page);
            page.lines.into_iter()
        });
        for _ in 0..left.len().max(right.len()) {
            let mut spans = left.next().unwrap_or_default().spans;
            // A wrapped line may end in a space that hangs over the edge.
            while spans.iter().map(Span::width).sum::<usize>() > cells
                && let Some(last) = spans.pop()
            {
                let mut text = last.content.into_owned();
                spans.extend(text.pop().map(|_| Span::styled(text, last.style)));
            }
            let gap = " ".repeat(cells - spans.iter().map(Span::width).sum::<usize>());
            let between = [Span::from(gap), " │ ".dim()];
            self.lines.push(
                [self.margin_text().dim()]
                    .into_iter()
                    .chain(spans)
                    .chain(between)
                    .chain(right.next().unwrap_or_default())
                    .collect(),
            );
        }
    }

    /// A unified diff, coloured by each line's own first character.
    pub fn diff(&mut self, diff: &str) {
        for line in diff.lines() {
            self.hanging(
                "".into(),
                [Span::styled(
                    if line.is_empty() { " " } else { line },
                    diff_style(line),
                )],
            );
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
        let top = scroll(viewport, self.lines.len(), area.height.into(), keep);
        for (line, row) in self.lines.into_iter().skip(top).zip(area.rows()) {
            frame.render_widget(line, row);
        }
    }
}

pub fn diff_style(line: &str) -> Style {
    match line.chars().next() {
        Some('+') => Style::new().green(),
        Some('-') => Style::new().red(),
        Some('@') => Style::new().cyan(),
        _ => Style::new(),
    }
}

/// Gives the first visible line.
pub fn scroll(
    viewport: &Viewport,
    length: usize,
    height: usize,
    keep: Option<Range<usize>>,
) -> usize {
    let mut top = viewport.top.get();
    if let Some(keep) = keep {
        top = top.max(keep.end.saturating_sub(height)).min(keep.start);
    }
    viewport.top.set(top.min(length.saturating_sub(height)));
    viewport.height.set(height);
    viewport.length.set(length);
    viewport.top.get()
}
