//! Renders GitHub's Markdown onto a page.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;
use ratatui::text::Span;

use super::{TextPage, diff};
use crate::text::{one_line, pad, regex, width, without_comments};

struct MarkdownWriter<'a> {
    page: &'a mut TextPage,
    /// The paragraph being gathered.
    spans: Vec<Span<'static>>,
    styles: Vec<Style>,
    /// The next number of each open list; `None` for bullets.
    lists: Vec<Option<u64>>,
    bullet: Option<String>,
    table: Vec<Vec<String>>,
}

/// Leaves out badges: images that a template or a bot puts in, and that are not the writer's own.
fn without_badges<'a>(events: Parser<'a>) -> impl Iterator<Item = Event<'a>> {
    let mut is_in_badge = false;
    events.filter(move |event| match event {
        Event::Start(Tag::Image { dest_url, .. }) => {
            is_in_badge = dest_url.contains("badge")
                || dest_url.contains("shields.io")
                || dest_url.ends_with(".svg");
            !is_in_badge
        }
        Event::End(TagEnd::Image) => !std::mem::take(&mut is_in_badge),
        _ => !is_in_badge,
    })
}

/// Returns the text of the Markdown without its markup, for use in a cell of a table.
pub fn words(source: &str) -> String {
    let mut words = String::new();
    for event in without_badges(Parser::new(source)) {
        match event {
            Event::Text(text) => words += &text,
            Event::Code(code) => words += &format!("`{code}`"),
            Event::Html(html) => words += &without_tags(&html),
            Event::SoftBreak
            | Event::HardBreak
            | Event::End(TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item) => words.push(' '),
            _ => {}
        }
    }
    words.trim().to_owned()
}

fn without_tags(html: &str) -> std::borrow::Cow<'_, str> {
    regex!(r"</?[A-Za-z][^>]*>").replace_all(html, "")
}

pub fn render(page: &mut TextPage, source: &str) {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let start = page.lines.len();
    let mut writer = MarkdownWriter {
        page,
        spans: Vec::new(),
        styles: Vec::new(),
        lists: Vec::new(),
        bullet: None,
        table: Vec::new(),
    };
    for event in without_badges(Parser::new_ext(source, options)) {
        writer.event(event);
    }
    writer.flush();
    if page.lines.len() > start {
        page.lines.pop_if(|line| line.spans.len() == 1);
    }
}

impl MarkdownWriter<'_> {
    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn push(&mut self, text: &str, style: Style) {
        self.spans
            .push(Span::styled(text.to_owned(), self.style().patch(style)));
    }

    fn take_text(&mut self) -> String {
        self.spans.drain(..).map(|span| span.content).collect()
    }

    fn flush(&mut self) {
        if self.spans.is_empty() {
            return;
        }
        let spans = std::mem::take(&mut self.spans);
        match self.bullet.take() {
            // The bullet takes the place of the indentation that its list item has already added.
            Some(bullet) => {
                let margin = self.page.margin.pop();
                self.page.hanging(bullet.into(), spans);
                self.page.margin.extend(margin);
            }
            None => self.page.hanging("".into(), spans),
        }
    }

    fn end_block(&mut self) {
        self.flush();
        if self.lists.is_empty() {
            self.page.gap();
        }
    }

    fn event(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::Html(text) => self.push(&text, Style::new()),
            Event::Code(code) => self.push(&format!("`{code}`"), Style::new().cyan()),
            Event::InlineHtml(html) if html.starts_with("<br") => self.push("\n", Style::new()),
            // GitHub shows every line break of a comment.
            Event::SoftBreak | Event::HardBreak => self.push("\n", Style::new()),
            Event::TaskListMarker(done) => {
                self.push(if done { "[x] " } else { "[ ] " }, Style::new())
            }
            Event::Rule => {
                self.push(&"─".repeat(self.page.room().min(20)), Style::new().dim());
                self.end_block();
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag) {
        let inline = match tag {
            Tag::Strong | Tag::Heading { .. } => Some(Style::new().bold()),
            Tag::Emphasis => Some(Style::new().italic()),
            Tag::Strikethrough => Some(Style::new().crossed_out()),
            Tag::Link { .. } | Tag::Image { .. } => Some(Style::new().underlined()),
            _ => None,
        };
        match &tag {
            Tag::Image { .. } => self.push("[image: ", Style::new().dim()),
            Tag::Heading { .. } => self.flush(),
            _ if inline.is_none() => self.flush(),
            _ => {}
        }
        if let Some(style) = inline {
            self.styles.push(self.style().patch(style));
        }
        match tag {
            Tag::BlockQuote(_) => self.page.margin.push("│ "),
            Tag::CodeBlock(CodeBlockKind::Fenced(language)) if language.trim() == "suggestion" => {
                self.page.styled("Suggested change:", Style::new().dim())
            }
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let number = self
                    .lists
                    .last_mut()
                    .and_then(Option::as_mut)
                    .map(|next| std::mem::replace(next, *next + 1));
                self.bullet = Some(number.map_or("• ".to_owned(), |number| format!("{number}. ")));
                self.page.margin.push("  ");
            }
            Tag::TableHead | Tag::TableRow => self.table.push(Vec::new()),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough | TagEnd::Link => {
                self.styles.pop();
            }
            TagEnd::Image => {
                self.styles.pop();
                self.push("]", Style::new().dim());
            }
            TagEnd::Heading(_) => {
                self.styles.pop();
                self.flush();
            }
            TagEnd::CodeBlock => {
                let code = self.take_text();
                let is_diff = code
                    .lines()
                    .any(|line| line.starts_with("@@ ") || line.starts_with("+++ "));
                self.page.within("  ", |page| {
                    if is_diff {
                        diff::write_quoted(page, &code)
                    } else {
                        page.styled(&code, Style::new().cyan())
                    }
                });
                self.end_block();
            }
            TagEnd::HtmlBlock => {
                let html = without_comments(&self.take_text()).into_owned();
                let with_images = regex!(r"(?i)<img\b[^>]*>").replace_all(&html, "[image]");
                let text = without_tags(&with_images);
                if !text.trim().is_empty() {
                    self.push(text.trim(), Style::new());
                    self.end_block();
                }
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.flush();
                self.bullet = None;
                self.page.margin.pop();
                let gap = self.page.lines.pop_if(|line| line.spans.len() == 1);
                if gap.is_some() {
                    self.end_block();
                }
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.end_block();
            }
            TagEnd::TableCell => {
                let cell = one_line(&self.take_text());
                if let Some(row) = self.table.last_mut() {
                    row.push(cell);
                }
            }
            TagEnd::Table => self.end_table(),
            TagEnd::Paragraph => self.end_block(),
            _ => {}
        }
    }

    fn end_table(&mut self) {
        let rows = std::mem::take(&mut self.table);
        let columns = rows.first().map_or(0, Vec::len);
        let widths: Vec<usize> = (0..columns)
            .map(|column| {
                rows.iter()
                    .filter_map(|row| row.get(column))
                    .map(|cell| width(cell))
                    .max()
                    .unwrap_or(0)
            })
            .collect();
        // A table too wide to line up is wrapped rather than cut.
        let fits = widths.iter().map(|cells| cells + 3).sum::<usize>() <= self.page.room();
        for (index, row) in rows
            .iter()
            .enumerate()
            .filter(|(_, row)| row.iter().any(|cell| !cell.is_empty()))
        {
            let cells: Vec<String> = row
                .iter()
                .zip(&widths)
                .map(|(cell, &cells)| if fits { pad(cell, cells) } else { cell.clone() })
                .collect();
            self.page.styled(
                &cells.join(" │ "),
                if index == 0 {
                    Style::new().bold()
                } else {
                    Style::new()
                },
            );
        }
        self.end_block();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rendered(source: &str, cells: u16) -> Vec<String> {
        let mut page = TextPage::new(cells);
        render(&mut page, source);
        page.lines
            .iter()
            .map(|line| line.to_string().trim_end().to_owned())
            .collect()
    }

    #[test]
    fn blocks_keep_their_shape() {
        let source = "# Title\r\n<!-- hidden -->\r\n\r\n> quoted words that wrap around\r\n\r\n\
            1. one\r\n   - [x] nested\r\n2. ![a cat](u)\r\n\r\n|a|bb|\r\n|-|-|\r\n|ccc|d|\r\n\r\n\
            ```\r\nlet x\x1b[2J;\r\n```";
        let expected = [
            "Title",
            "│ quoted words that",
            "│ wrap around",
            "",
            "1. one",
            "  • [x] nested",
            "2. [image: a cat]",
            "",
            "a   │ bb",
            "ccc │ d",
            "",
            "  let x^[[2J;",
        ];
        assert_eq!(rendered(source, 22), expected);
    }

    #[test]
    fn no_line_is_wider_than_the_page() {
        let source = format!(
            "{} deep\n\n{}\n\n{}",
            ">".repeat(200),
            "語".repeat(100),
            "x".repeat(100)
        );
        for cells in [8, 9, 40] {
            assert!(
                rendered(&source, cells)
                    .iter()
                    .all(|line| width(line) <= cells.into())
            );
        }
    }

    #[test]
    fn a_bots_markup_gives_way_to_its_words() {
        let source = "**<sub>![P1 Badge](https://img.shields.io/badge/P1-orange)</sub> Check \
            `len`**\n\n<p>It may be zero.</p>";
        assert_eq!(words(source), "Check `len` It may be zero.");
    }
}
