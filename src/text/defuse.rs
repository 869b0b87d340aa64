//! Makes other people's Markdown safe to post. It keeps its shape and its code, but triggers no
//! mention or marker.

use pulldown_cmark::{Event, LinkType, Parser, Tag};

use super::{regex, without_hazards};

/// Returns the Markdown with its mentions, markers, HTML and control characters made harmless.
pub fn defused(markdown: &str) -> String {
    let markdown = without_hazards(markdown);
    let markdown =
        regex!(r"(?m)^<!--\s*[\w-]*(fingerprint|tidewatch):.*-->$").replace_all(&markdown, "");
    let mut result = String::new();
    let mut done = 0;
    for (event, range) in Parser::new(&markdown).into_offset_iter() {
        let is_literal = matches!(
            event,
            Event::Code(_)
                | Event::Start(
                    Tag::CodeBlock(_)
                        | Tag::Link {
                            link_type: LinkType::Autolink | LinkType::Email,
                            ..
                        }
                )
        );
        if is_literal && range.start >= done {
            result += &defused_prose(&markdown[done..range.start]);
            result += &without_live_markers(&markdown[range.clone()]);
            done = range.end;
        }
    }
    result + &defused_prose(&markdown[done..])
}

/// As [`defused`], but the people whom `may_be_called` admits are still mentioned. Other names lose
/// their `@`.
pub fn mentioning_only(markdown: &str, may_be_called: impl Fn(&str) -> bool) -> String {
    let revive = |found: &regex::Captures| match &found[1] {
        login if may_be_called(login) => format!("@{login}"),
        name => name.to_owned(),
    };
    // A name that continues after a dot or an entity may be a different login, so it is matched
    // whole and not admitted.
    regex!(r"@\u{2060}((?:[\w/-]|&\#?\w+;|\.\w)+)")
        .replace_all(&defused(markdown), revive)
        .into_owned()
}

fn defused_prose(text: &str) -> String {
    let without_tags = regex!(r"<([A-Za-z/!?])").replace_all(text, "&lt;$1");
    // GitHub links a bare address before it looks for mentions, and decodes entities before either.
    let mention = regex!(concat!(
        r"(?i)(?<address>\bhttps?://[^\s<>()\[\]]+)",
        r"|(?<before>^|[^a-z0-9])(?:(?:@|&#0*64;|&#x0*40;|&commat;)+)(?<after>[\w&])",
    ));
    let defuse = |found: &regex::Captures| match found.name("address") {
        Some(address) => address.as_str().to_owned(),
        None => format!("{}@\u{2060}{}", &found["before"], &found["after"]),
    };
    mention.replace_all(&without_tags, defuse).into_owned()
}

/// Breaks up the markers in code. GitHub only displays code, but markers are searched for in the
/// raw text.
fn without_live_markers(code: &str) -> String {
    let marker = regex!(concat!(
        r"<!--(\s*(?:tidewatch|tidy-digest|agent-claim|pipeline|deferred-at|key:",
        r"|[\w-]+-fingerprint))",
    ));
    marker.replace_all(code, "<! --$1").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_and_links_are_left_exactly_as_they_are() {
        for text in [
            "Run:\n\n    if a < b && <T>::x() {\n    \t@decorator\n    }\n",
            "```html\n<!-- a comment -->\n<b>@you</b>\n```",
            "See <https://example.com/@me?a=1>, <me@example.com> and https://example.com/@me.",
            "`Vec<T>` and `@name`, 1 < 2, me@example.com",
        ] {
            assert_eq!(defused(text), text);
        }
    }

    #[test]
    fn no_way_of_writing_a_mention_pings() {
        for text in [
            "_@name_",
            "**@name**",
            "\\@name",
            "(@org/team)",
            "&#64;name",
            "@&#110;ame",
            "<p>\n@name",
            "é@name",
        ] {
            let safe = defused(text);
            assert_eq!(safe.matches('@').count(), 1, "{safe}");
            assert!(safe.contains("@\u{2060}") && !safe.contains('<'), "{safe}");
        }
    }

    #[test]
    fn control_characters_and_markers_are_dead_in_code_too() {
        assert_eq!(
            defused("a\x1b[2J\r\n`\x07<!-- tidewatch:step x -->`"),
            "a^[[2J\n`^G<! -- tidewatch:step x -->`"
        );
    }
}
