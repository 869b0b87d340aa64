//! Working one record's content into another's sections. Nothing is lost, and no appendix is made.

use super::body::{SECTIONS, heading, is_footnote, is_named, item_text, section};
use super::lines::{Fence, Lines};

/// A list item with what hangs under it, a paragraph, or a code block.
type Block = Vec<String>;

fn blocks<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Block> {
    let (mut blocks, mut fence, mut after_gap) = (Vec::<Block>::new(), Fence::default(), true);
    for line in lines {
        let fenced = fence.takes(line);
        if !fenced && line.trim().is_empty() {
            after_gap = true;
            continue;
        }
        let hangs_under_item =
            line.starts_with("  ") && blocks.last().is_some_and(|block| item_text(&block[0]).is_some());
        match blocks.last_mut().filter(|_| hangs_under_item || (!after_gap && (fenced || item_text(line).is_none()))) {
            Some(block) => block.extend(after_gap.then(String::new).into_iter().chain([line.to_owned()])),
            None => blocks.push(vec![line.to_owned()]),
        }
        after_gap = false;
    }
    blocks
}

/// What a block says, whatever its bullet or check box.
fn gist(block: &Block) -> Vec<&str> {
    block.iter().map(|line| item_text(line).unwrap_or(line.trim())).collect()
}

/// The source's lines, sorted under each of [`SECTIONS`].
fn sorted(source: &str) -> [Vec<String>; 5] {
    let (mut parts, mut part, mut fence) = (<[Vec<String>; 5]>::default(), 0, Fence::default());
    for line in Lines::new(source).iter() {
        match (fence.takes(line), heading(line).filter(|(level, _)| *level <= 2)) {
            (false, Some((_, title))) => {
                let known = SECTIONS.iter().position(|name| is_named(title, name));
                part = known.unwrap_or(0);
                parts[part].extend([String::new()].into_iter().chain(known.is_none().then(|| format!("**{title}**"))));
            }
            // The target has an identity and a trigger of its own, which the source's must not displace.
            (false, None) if line.contains("-fingerprint:") && is_footnote(line) => {}
            (false, None) if is_footnote(line) && line.trim_start().starts_with("**") => {
                parts[0].extend([String::new(), format!("Earlier {}", line.trim().replace("**", "")), String::new()]);
            }
            _ => parts[part].push(line.to_owned()),
        }
    }
    // Left open, it would swallow the target's own sections.
    parts[part].extend(fence.closing());
    parts
}

/// Where the lines before `end` stop, not counting blank ones and footnotes.
fn content_end(lines: &Lines, end: usize) -> usize {
    (0..end).rfind(|&at| !lines.get(at).trim().is_empty() && !is_footnote(lines.get(at))).map_or(0, |at| at + 1)
}

/// `credit` is a line that says where the content came from.
pub fn merged(target: &str, source: &str, credit: &str) -> String {
    let (mut lines, mut parts) = (Lines::new(target), sorted(source));
    parts[0].splice(0..0, [credit.to_owned(), String::new()]);
    for (index, (name, part)) in SECTIONS.iter().zip(&parts).enumerate() {
        let place = section(&lines, name);
        let known = blocks(place.clone().into_iter().flatten().map(|at| lines.get(at)));
        let (mut new, mut follows_item) = (
            Vec::new(),
            known.iter().rfind(|block| !is_footnote(&block[0])).is_some_and(|block| item_text(&block[0]).is_some()),
        );
        for block in blocks(part.iter().map(String::as_str)) {
            if known.iter().all(|other| gist(other) != gist(&block)) {
                let is_item = item_text(&block[0]).is_some();
                new.extend((!(is_item && follows_item)).then(String::new).into_iter().chain(block.iter().cloned()));
                follows_item = is_item;
            }
        }
        if new.is_empty() {
            continue;
        }
        let next_section = || {
            SECTIONS[index + 1..].iter().filter_map(|later| section(&lines, later)).map(|later| later.start - 1).min()
        };
        let at =
            content_end(&lines, place.as_ref().map(|place| place.end).or_else(next_section).unwrap_or(lines.len()));
        let title = place.is_none().then(|| (at > 0).then(String::new).into_iter().chain([format!("## {name}")]));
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
