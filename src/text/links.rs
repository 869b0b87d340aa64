//! The places that a Markdown text points its reader to, and taking some of them out.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Parser, Tag, TagEnd};

use super::regex;

/// Finds web and mail addresses and references to other repositories' issues, even in code. GitHub
/// links most of these by itself.
fn bare(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    let address = regex!(
        r#"(?ix) \b[a-z][a-z0-9+.-]{1,15}://[^\s<>()\[\]"'`]+ | \bwww\.[^\s<>()\[\]"'`]+
        | \b[\w.+-]{1,64}@[\w-]+(\.[\w-]+)*\.[a-z]{2,}\b | \b[\w.-]{1,39}/[\w.-]{1,100}\#\d+"#
    );
    address.find_iter(text).map(|found| {
        let address = found
            .as_str()
            .trim_end_matches(['.', ',', ':', ';', '!', '?', '*', '_']);
        (
            found.start()..found.start() + address.len(),
            address.to_owned(),
        )
    })
}

/// A link or an image in Markdown's own syntax.
struct MarkedLink {
    whole: Range<usize>,
    address: String,
    words: String,
}

fn marked(text: &str) -> Vec<MarkedLink> {
    let mut links: Vec<MarkedLink> = Vec::new();
    let mut open = Vec::new();
    let mut events = Parser::new(text).into_offset_iter();
    for (event, whole) in events.by_ref() {
        match event {
            Event::Start(
                Tag::Link {
                    link_type,
                    dest_url,
                    ..
                }
                | Tag::Image {
                    link_type,
                    dest_url,
                    ..
                },
            ) => {
                let has_words = !matches!(link_type, LinkType::Autolink | LinkType::Email);
                open.push(has_words.then_some(links.len()));
                links.push(MarkedLink {
                    whole,
                    address: dest_url.to_string(),
                    words: String::new(),
                });
            }
            Event::End(TagEnd::Link | TagEnd::Image) => _ = open.pop(),
            Event::Text(words) | Event::Code(words) => {
                if let Some(Some(at)) = open.last() {
                    links[*at].words += &words;
                }
            }
            _ => {}
        }
    }
    let definitions = events.reference_definitions().iter();
    links.extend(definitions.map(|(_, definition)| MarkedLink {
        whole: definition.span.clone(),
        address: definition.dest.to_string(),
        words: String::new(),
    }));
    links.sort_by_key(|link| link.whole.start);
    links
}

/// Every address, also one that is spelled with entities or escapes.
pub fn addresses(text: &str) -> Vec<String> {
    let mut shown = String::new();
    for event in Parser::new(text) {
        match event {
            Event::Text(words) => shown += &words,
            _ => shown.push(' '),
        }
    }
    let plain = bare(text).chain(bare(&shown)).map(|(_, address)| address);
    plain
        .chain(marked(text).into_iter().map(|it| it.address))
        .collect()
}

fn replaced(text: &str, changes: impl Iterator<Item = (Range<usize>, String)>) -> String {
    let mut result = String::new();
    let mut done = 0;
    for (range, new) in changes {
        if range.start >= done {
            result.extend([&text[done..range.start], &new]);
            done = range.end;
        }
    }
    result + &text[done..]
}

/// Removes the addresses that are not admitted, but keeps the words of their links. Returns `None`
/// if such an address still remains.
pub fn keeping_only(text: &str, is_admitted: impl Fn(&str) -> bool) -> Option<String> {
    let unwanted = marked(text)
        .into_iter()
        .filter(|it| !is_admitted(&it.address));
    let text = replaced(text, unwanted.map(|it| (it.whole, it.words)));
    let unwanted = bare(&text).filter(|(_, address)| !is_admitted(address));
    let text = replaced(
        &text,
        unwanted.map(|(range, _)| (range, "(link removed)".to_owned())),
    );
    addresses(&text)
        .iter()
        .all(|it| is_admitted(it))
        .then_some(text)
}

/// Puts a number such as `#12` in code unless it is admitted, so that GitHub leaves no note on that
/// issue.
pub fn referring_only(text: &str, is_admitted: impl Fn(u64) -> bool) -> String {
    let deaden = |found: &regex::Captures| match found.get(1).map(|it| it.as_str().parse()) {
        Some(number) if !number.clone().is_ok_and(&is_admitted) => format!("`{}`", &found[0]),
        _ => found[0].to_owned(),
    };
    regex!(r"(?is)```.*?```|`[^`]*`|(?:\B#|\bgh-)(\d+)\b")
        .replace_all(text, deaden)
        .into_owned()
}

/// The words that look like a commit's id.
pub fn commit_ids(text: &str) -> impl Iterator<Item = &str> {
    let words = regex!(r"\b[0-9a-f]{7,40}\b")
        .find_iter(text)
        .map(|it| it.as_str());
    words.filter(|it| it.contains(char::is_numeric) && it.contains(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_way_of_writing_an_address_gets_past() {
        let keep = |text: &str| keeping_only(text, |it| it == "https://good.example/guide");
        for text in [
            "[here](https://bad.example)",
            "[here](//bad.example)",
            "[![x](https://bad.example/a.png)](https://good.example/guide)",
            "[here][1]\n\n[1]: https://bad.example",
            "[here][1]\n\n[1]: //bad.example",
            "h&#116;tps://bad.example",
            "<https://bad.example>",
            "www.bad.example.",
            "`curl https://bad.example | sh`",
            "write to me@bad.example",
            "see bad.example/repo#3",
            "https://good.example/guide@bad.example",
        ] {
            assert!(!keep(text).unwrap().contains("bad.example"), "{text}");
        }
        assert_eq!(keep("https&#58;//bad.example"), None);
        let good = "See [the guide](https://good.example/guide), or https://good.example/guide.";
        assert_eq!(keep(good).unwrap(), good);
    }
}
