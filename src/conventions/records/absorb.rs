//! Works one record's content into another's sections. Nothing is lost, and no appendix is made.

use std::collections::HashSet;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::body::{SECTIONS, heading, is_metadata_line, is_named, item_text, section};
use super::lines::{Fence, Lines};
use super::{Record, file};
use crate::domain::item::Target;
use crate::domain::markers;
use crate::domain::snapshot::Snapshot;
use crate::text::{Pattern, defused, inert, regex};

/// Markdown's way to end a list, without which indented code would become a paragraph of its last
/// item.
const END_OF_LIST: &str = "<!-- -->";

/// A list item with what hangs under it, or any other top-level block.
struct Block {
    lines: Vec<String>,
    kind: BlockKind,
}

#[derive(Clone, Copy, PartialEq)]
enum BlockKind {
    Item,
    IndentedCode,
    Other,
}

fn blocks(lines: &[&str]) -> Vec<Block> {
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_of = |offset: usize| line_ends.partition_point(|&end| end < offset);
    // Lines between two block starts stay with the first block, so that no line is lost, whether or
    // not it renders.
    let mut starts = std::collections::BTreeMap::from([(0, BlockKind::Other)]);
    let mut depth = 0;
    for (event, range) in Parser::new(&text).into_offset_iter() {
        let kind = match event {
            Event::Start(Tag::List(_)) | Event::End(TagEnd::List(_)) => continue,
            Event::Start(Tag::Item) => BlockKind::Item,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => BlockKind::IndentedCode,
            Event::Start(_) => BlockKind::Other,
            Event::End(_) => {
                depth -= 1;
                continue;
            }
            _ => continue,
        };
        if depth == 0 {
            starts.insert(line_of(range.start), kind);
        }
        depth += 1;
    }
    let ends = starts.keys().copied().skip(1).chain([lines.len()]);
    let block = |((&start, &kind), end): ((&usize, &BlockKind), usize)| {
        let own = &lines[start..end];
        let first = own.iter().position(|line| !line.trim().is_empty())?;
        let last = own.iter().rposition(|line| !line.trim().is_empty())?;
        Some(Block {
            lines: own[first..=last].iter().map(ToString::to_string).collect(),
            kind,
        })
    };
    starts.iter().zip(ends).filter_map(block).collect()
}

/// Returns a block's lines without its bullet or check box, for comparing blocks.
fn gist(block: &Block) -> Vec<&str> {
    let said = block.lines.iter().enumerate();
    said.map(|(at, line)| match item_text(line) {
        Some(text) if at == 0 => text,
        _ => line.trim_end(),
    })
    .collect()
}

/// The source's lines, sorted under each of [`SECTIONS`].
fn sorted(source: &str) -> [Vec<String>; 5] {
    let mut parts = <[Vec<String>; 5]>::default();
    let mut part = 0;
    let mut fence = Fence::default();
    for line in Lines::new(source).iter() {
        match (
            fence.takes(line),
            heading(line).filter(|(level, _)| *level <= 2),
        ) {
            (false, Some((_, title))) => {
                let known = SECTIONS.iter().position(|name| is_named(title, name));
                part = known.unwrap_or(0);
                parts[part].extend(
                    [String::new()]
                        .into_iter()
                        .chain(known.is_none().then(|| format!("**{title}**"))),
                );
            }
            _ if line.starts_with("    ") || line.starts_with('\t') => {
                parts[part].push(line.to_owned())
            }
            // The target has a fingerprint and a trigger of its own, which the source's must not
            // displace.
            (false, None) if markers::mentions_fingerprint(line) && is_metadata_line(line) => {}
            (false, None) if is_metadata_line(line) && line.trim_start().starts_with("**") => {
                parts[0].extend([
                    String::new(),
                    format!("Earlier {}", line.trim().replace("**", "")),
                    String::new(),
                ]);
            }
            _ => parts[part].push(line.to_owned()),
        }
    }
    // An open code fence is closed, as it would swallow the target's own sections.
    parts[part].extend(fence.closing());
    parts
}

/// Where the lines before `end` stop, not counting blank ones and footnotes.
fn content_end(lines: &Lines, end: usize) -> usize {
    (0..end)
        .rfind(|&at| !lines.get(at).trim().is_empty() && !is_metadata_line(lines.get(at)))
        .map_or(0, |at| at + 1)
}

/// How a list's items begin.
struct ListStyle {
    /// The number of the next item, if the list is numbered.
    number: Option<u64>,
    /// The bullet, or the punctuation that follows a number.
    sign: String,
    has_boxes: bool,
}

impl ListStyle {
    fn pattern() -> &'static Pattern {
        regex!(r"^ ?(?<number>\d{1,9})?(?<sign>[-*+.)]) +(?<box>\[[ xX]\] +)?")
    }

    /// Returns the style in which the list continues after this item.
    fn after(item: &Block) -> Option<Self> {
        let found = Self::pattern().captures(&item.lines[0])?;
        Some(Self {
            number: found
                .name("number")
                .and_then(|it| it.as_str().parse::<u64>().ok())
                .map(|it| it + 1),
            sign: found["sign"].to_owned(),
            has_boxes: found.name("box").is_some(),
        })
    }

    fn restyle(&mut self, item: &mut Block) {
        let Some(found) = Self::pattern().captures(&item.lines[0]) else {
            return;
        };
        let own_box = found.name("box").map_or("", |it| it.as_str());
        let check_box = match own_box.trim() {
            // A ticked box is always kept, so that the item still shows as done.
            "[x]" | "[X]" => "[x] ",
            _ if self.has_boxes => "[ ] ",
            _ => "",
        };
        let number = self.number.map(|it| it.to_string()).unwrap_or_default();
        let marker = format!("{number}{} ", self.sign);
        self.number = self.number.map(|it| it + 1);
        let old_indent = " ".repeat(found[0].len() - own_box.len());
        let first = format!("{marker}{check_box}{}", &item.lines[0][found[0].len()..]);
        item.lines[0] = first;
        for line in &mut item.lines[1..] {
            if let Some(rest) = line.strip_prefix(&old_indent) {
                *line = format!("{}{rest}", " ".repeat(marker.len()));
            }
        }
    }
}

/// Returns the target's text with the source worked into it. `opening` is what the source says
/// outside its body, and goes into Current State.
pub fn merged(target: &str, source: &str, opening: &str) -> String {
    let mut lines = Lines::new(target);
    let mut parts = sorted(source);
    parts[0].splice(0..0, [opening.to_owned(), String::new()]);
    for (index, (name, part)) in SECTIONS.iter().zip(&parts).enumerate() {
        let place = section(&lines, name);
        let known = blocks(&Vec::from_iter(
            place.clone().into_iter().flatten().map(|at| lines.get(at)),
        ));
        // Text outside the source's sections may be outside the target's too, so the whole target
        // is searched for it.
        let anywhere = blocks(&Vec::from_iter(lines.iter().filter(|_| index == 0)));
        let paragraphs = anywhere.iter().filter(|it| it.kind == BlockKind::Other);
        let already_said: HashSet<Vec<&str>> = known.iter().chain(paragraphs).map(gist).collect();
        let mut previous = known
            .iter()
            .rfind(|block| !is_metadata_line(&block.lines[0]))
            .map(|block| block.kind);
        let last_item = known.iter().rfind(|block| block.kind == BlockKind::Item);
        let mut style = last_item.and_then(ListStyle::after);
        let mut new = Vec::new();
        for mut block in blocks(&Vec::from_iter(part.iter().map(String::as_str))) {
            if already_said.contains(&gist(&block)) {
                continue;
            }
            // After other text an item starts a list of its own, such as the steps to reproduce.
            let joins_list = index > 0 || previous == Some(BlockKind::Item);
            if let Some(style) = &mut style
                && block.kind == BlockKind::Item
                && joins_list
            {
                style.restyle(&mut block);
            }
            let separator: &[&str] = match (previous, block.kind) {
                (Some(BlockKind::Item), BlockKind::Item) => &[],
                (Some(BlockKind::Item), BlockKind::IndentedCode) => &["", END_OF_LIST, ""],
                _ => &[""],
            };
            new.extend(separator.iter().map(ToString::to_string));
            new.extend(block.lines);
            previous = Some(block.kind);
        }
        if new.is_empty() {
            continue;
        }
        let next_section = || {
            SECTIONS[index + 1..]
                .iter()
                .filter_map(|later| section(&lines, later))
                .map(|later| later.start - 1)
                .min()
        };
        let at = content_end(
            &lines,
            place
                .as_ref()
                .map(|place| place.end)
                .or_else(next_section)
                .unwrap_or(lines.len()),
        );
        let title = place.is_none().then(|| {
            (at > 0)
                .then(String::new)
                .into_iter()
                .chain([format!("## {name}")])
        });
        let gap = (!lines.get(at).trim().is_empty()).then(String::new);
        lines.insert(at, title.into_iter().flatten().chain(new).chain(gap));
    }
    lines.to_string()
}

/// The target as the operator edited it, with its line endings and byte-order mark as they were.
pub fn edited(target: &str, text: &str) -> String {
    let mut lines = Lines::new(target);
    lines.become_like(text);
    lines.to_string()
}

/// Returns the open record that an absorb goes into, and its text before and after.
pub fn absorption<'a>(
    source: &Record,
    into: u64,
    snapshot: &'a Snapshot,
) -> Result<(Record<'a>, String, String), String> {
    let candidates = match source.issue {
        Some(_) => Vec::from_iter(Record::of(&Target::Issue { number: into }, snapshot)),
        None => snapshot
            .files_in(file::FOLDER)
            .filter(|(path, _)| file::taken_id(path) == Some(into))
            .filter_map(|(path, _)| Record::of_file(path, snapshot))
            .collect(),
    };
    let Ok([target]) = <[Record; 1]>::try_from(candidates) else {
        return Err(format!(
            "there is not exactly one record {into} to absorb it into"
        ));
    };
    if target.facets.is_closed() {
        return Err(format!("{} is closed", target.reference()));
    }
    let before = target
        .file_text(snapshot)
        .unwrap_or(&target.body)
        .to_owned();
    let opening = opening(source, &target, snapshot);
    let after = match source.issue {
        Some(_) => merged(&before, &defused(&source.body), &inert(&opening)),
        None => merged(&before, &source.body, &opening),
    };
    Ok((target, before, after))
}

/// Returns the source's title as a sentence, and its front matter, without what the target or the
/// source's body already has.
fn opening(source: &Record, target: &Record, snapshot: &Snapshot) -> String {
    let front_matter = |record: &Record| {
        let text = record.file_text(snapshot);
        text.map(file::front_matter).unwrap_or_default()
    };
    let title = source.title.trim();
    let is_said = [&target.title, &target.body, &source.body]
        .iter()
        .any(|text| text.to_lowercase().contains(&title.to_lowercase()));
    let targets = front_matter(target);
    let mut facets = front_matter(source);
    facets.retain(|line| !targets.contains(line));
    let full_stop = if title.ends_with(['.', '?', '!']) {
        ""
    } else {
        "."
    };
    let sentence = (!is_said).then(|| format!("{title}{full_stop}"));
    let facets = (!facets.is_empty()).then(|| format!("({})", facets.join("; ")));
    Vec::from_iter(sentence.into_iter().chain(facets)).join(" ")
}
