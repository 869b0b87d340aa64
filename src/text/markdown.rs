//! Markdown as input to rules, and other people's words inside what tidewatch posts.

use std::borrow::Cow;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::{one_line, regex};

/// What the author says in their own voice: code fences and block quotes are blanked, lines keep
/// their place.
pub fn without_quotes(body: &str) -> Cow<'_, str> {
    let body = replaced(body.into(), "\r\n", "\n");
    // Phones type curly apostrophes, and every pattern has straight ones.
    let body = replaced(body, "’", "'");
    // Parsing is slow, and most texts have neither a code fence nor a block quote.
    let may_quote = body.contains('>') && regex!(r"(?mR)^[ \t0-9.)*+-]*>").is_match(&body);
    if !may_quote && !body.contains("```") && !body.contains("~~~") {
        return body;
    }
    Cow::Owned(blank(&body, |event| {
        matches!(
            event,
            Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(CodeBlockKind::Fenced(_)))
        )
    }))
}

fn replaced<'a>(text: Cow<'a, str>, from: &str, to: &str) -> Cow<'a, str> {
    match text.contains(from) {
        true => text.replace(from, to).into(),
        false => text,
    }
}

/// Drops each `<details>` section, with those nested in it. One that is never closed stays.
pub fn without_details(text: &str) -> Cow<'_, str> {
    if !text.contains("</details>") {
        return text.into();
    }
    let mut kept = String::new();
    let (mut depth, mut resume_at) = (0_usize, 0);
    for tag in regex!(r"<details|</details>").find_iter(text) {
        match (tag.as_str(), depth) {
            ("<details", 0) => {
                kept.push_str(&text[resume_at..tag.start()]);
                (depth, resume_at) = (1, tag.start());
            }
            ("<details", _) => depth += 1,
            (_, 0) => {}
            (_, 1) => (depth, resume_at) = (0, tag.end()),
            _ => depth -= 1,
        }
    }
    (kept + &text[resume_at..]).into()
}

/// Applies an edit that gives back the whole text if there is nothing to change, without a copy.
pub fn edited<'a>(text: Cow<'a, str>, edit: impl Fn(&str) -> Cow<'_, str>) -> Cow<'a, str> {
    match edit(&text) {
        Cow::Owned(changed) => Cow::Owned(changed),
        Cow::Borrowed(_) => text,
    }
}

/// Returns a test for whether a byte offset is outside the text's code and block quotes.
pub fn own_voice(text: &str) -> impl Fn(usize) -> bool + use<> {
    let is_foreign = |event: &Event| {
        matches!(
            event,
            Event::Code(_) | Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_))
        )
    };
    let mut foreign: Vec<_> = Parser::new(text)
        .into_offset_iter()
        .filter(|(event, _)| is_foreign(event))
        .map(|(_, range)| range)
        .collect();
    // The ranges are ordered by their starts, and one that lies within another can be dropped.
    foreign.dedup_by(|inner, outer| inner.end <= outer.end);
    move |at| {
        let next = foreign.partition_point(|range| range.end <= at);
        foreign.get(next).is_none_or(|range| !range.contains(&at))
    }
}

/// Returns what a document itself states, without its code blocks, quotations and HTML comments.
/// Lines keep their place.
pub fn in_force(document: &str) -> String {
    let shown = blank(document, |event| {
        matches!(event, Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_)))
    });
    // A pattern finds the HTML comments, because one may span blocks or begin inside a block of
    // other HTML.
    let line_breaks = |found: &regex::Captures| match found.name("code") {
        Some(code) => code.as_str().to_owned(),
        None => found[0].chars().filter(|&c| c == '\n').collect(),
    };
    regex!(r"(?<code>`[^`\n]+`)|(?is:<!--.*?(?:-->|\z)|<pre\b.*?(?:</pre>|\z)|<code\b.*?</code>)")
        .replace_all(&shown, line_breaks)
        .into_owned()
}

/// Splits a text into sentences. A line break also ends a sentence.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let ends = regex!(r"[.!?]+(?:\s+|$)|[。！？\n]")
        .find_iter(text)
        .map(|it| it.end());
    let mut start = 0;
    ends.chain([text.len()])
        .map(move |end| text[std::mem::replace(&mut start, end)..end].trim())
        .filter(|sentence| !sentence.is_empty())
}

pub fn without_inline_code(text: &str) -> String {
    if !text.contains('`') {
        return text.to_owned();
    }
    blank(text, |event| matches!(event, Event::Code(_)))
}

/// The text of each `suggestion` block that is not quoted.
pub fn suggestions(body: &str) -> Vec<String> {
    let mut blocks = Vec::<String>::new();
    let mut is_open = false;
    let mut quotes = 0;
    for event in Parser::new(if body.contains("suggestion") {
        body
    } else {
        ""
    }) {
        match event {
            Event::Start(Tag::BlockQuote(_)) => quotes += 1,
            Event::End(TagEnd::BlockQuote(_)) => quotes -= 1,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language)))
                if language.trim() == "suggestion" && quotes == 0 =>
            {
                is_open = true;
                blocks.push(String::new());
            }
            Event::End(TagEnd::CodeBlock) => is_open = false,
            Event::Text(text) if is_open => blocks
                .last_mut()
                .into_iter()
                .for_each(|block| block.push_str(&text)),
            _ => {}
        }
    }
    blocks
}

/// Drops HTML comments, which hold markers and the instructions of templates.
pub fn without_comments(text: &str) -> Cow<'_, str> {
    if !text.contains("<!--") {
        return text.into();
    }
    regex!(r"(?s)<!--.*?-->").replace_all(text, "")
}

fn blank(text: &str, unwanted: impl Fn(&Event) -> bool) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut at = 0;
    for (event, range) in Parser::new(text).into_offset_iter() {
        if range.start >= at && unwanted(&event) {
            kept.push_str(&text[at..range.start]);
            kept.push(' ');
            kept.extend(text[range.clone()].chars().filter(|&c| c == '\n'));
            at = range.end;
        }
    }
    kept + &text[at..]
}

/// One line that renders as the given text and cannot mention anyone, carry a marker or break a
/// table.
pub fn inert(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let line = one_line(text);
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            // GitHub finds mentions after decoding entities, so only a character between the `@`
            // and the name prevents one.
            '@' if chars.peek().is_some_and(|next| next.is_alphanumeric()) => {
                escaped.push_str("@\u{2060}")
            }
            '\\' | '`' | '*' | '[' | ']' | '|' | '~' => escaped.extend(['\\', c]),
            '_' if !chars.peek().is_some_and(|next| next.is_alphanumeric()) => {
                escaped.push_str("\\_")
            }
            c => escaped.push(c),
        }
    }
    escaped
}

/// A block quote of inert lines.
pub fn quote(text: &str) -> String {
    text.trim()
        .lines()
        .map(|line| format!("> {}", inert(line)).trim_end().to_owned())
        .collect::<Vec<_>>()
        .join("\n")
}

/// Wraps the text in an inline code span, where mentions have no effect. A marker is broken up, for
/// readers that match raw text.
pub fn code(text: &str) -> String {
    format!(
        "`{}`",
        one_line(text).replace('`', "'").replace("<!--", "<! --")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fences_and_quotes_are_not_prose() {
        let body = "one\r\n\r\n> quoted\r\n\r\n~~~\r\nfenced\r\n~~~\r\n\
            - two\r\n  ```\r\n  nested\r\n  ```\r\n```\nunclosed";
        let kept = without_quotes(body);
        assert_eq!(
            kept.split_whitespace().collect::<Vec<_>>(),
            ["one", "-", "two"]
        );
        assert_eq!(kept.lines().position(|line| line == "- two"), Some(7));
    }

    #[test]
    fn quoted_text_renders_as_itself_and_does_nothing() {
        let hostile =
            "@team <!-- tidewatch:step x --> <b>*a*</b> | [x](y) _b_ snake_case &#64;me `c`";
        let escaped = inert(hostile);
        assert!(!escaped.contains("@t") && !escaped.contains('<'));
        let rendered: String = Parser::new(&escaped)
            .filter_map(|event| match event {
                Event::Text(text) => Some(text.to_string()),
                Event::Start(Tag::Paragraph) | Event::End(_) => None,
                other => panic!("{other:?} is live"),
            })
            .collect();
        assert_eq!(rendered.replace('\u{2060}', ""), hostile);
    }
}
