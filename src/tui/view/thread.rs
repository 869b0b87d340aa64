//! A review thread: its lines as they were and as they are, then the conversation.

use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::detail::comment;
use super::page::{Page, diff_style};
use crate::model::{Change, DiffLine, Excerpt, Thread, diff_lines};
use crate::status::thread::evidence::CONTEXT;
use crate::text::short_sha;
use crate::tui::queue::Row;
use crate::tui::state::Detail;

/// Hunks run from their top to the flagged line, which can be hundreds of lines away.
const HUNK_CONTEXT: usize = 4;
const SIDE_BY_SIDE_FROM: usize = 56;

pub fn draw(page: &mut Page, row: &Row, detail: &Detail) {
    let Some((thread, (head, path))) = row.thread().zip(row.head_file()) else {
        return;
    };
    let remark = match thread {
        Thread {
            original_line: None,
            ..
        } => " (on the whole file)",
        Thread {
            on_deleted_side: true,
            ..
        } => " (on deleted lines)",
        Thread { outdated: true, .. } => " (outdated)",
        _ => "",
    };
    page.gap();
    page.hanging("".into(), [thread.place().bold(), remark.dim()]);
    let file = detail
        .files
        .get(&format!("{head}:{path}"))
        .filter(|_| detail.context > 0);
    let wider = file
        .and_then(|file| file.as_ref()?.as_ref().ok())
        .map(|text| Excerpt::around(thread, path, text, CONTEXT + detail.context));
    match wider.as_ref().or(row.changed_lines()) {
        Some(now) => {
            // Each column is narrow, so the indentation that all their lines share goes.
            let flagged = thread.flagged_lines();
            let texts = now
                .lines
                .iter()
                .map(String::as_str)
                .chain(flagged.iter().map(|line| line.text));
            let indent = texts
                .filter(|text| !text.trim().is_empty())
                .map(|text| text.len() - text.trim_start().len())
                .min()
                .unwrap_or(0);
            let side = |side: usize, page: &mut Page| match side {
                0 => {
                    page.styled("Then", Style::new().dim());
                    hunk(page, thread, CONTEXT + detail.context, Some((now, indent)));
                }
                _ => {
                    let renamed = if now.path == thread.path {
                        String::new()
                    } else {
                        format!(", in {}", now.path)
                    };
                    page.styled(
                        &format!("Now, at {}{renamed}", short_sha(head)),
                        Style::new().dim(),
                    );
                    as_it_is(page, thread, now, indent);
                }
            };
            if page.room() >= SIDE_BY_SIDE_FROM {
                page.side_by_side(side)
            } else {
                (0..2).for_each(|at| side(at, page))
            }
        }
        None if thread.diff_hunk.is_empty() => {
            page.styled("GitHub gives no diff for it.", Style::new().dim())
        }
        None => hunk(page, thread, HUNK_CONTEXT + detail.context, None),
    }
    match file {
        Some(None) => page.styled("Reading the file...", Style::new().dim()),
        Some(Some(Err(why))) => page.styled(
            &format!("The file cannot be shown as it is now: {why}."),
            Style::new().dim(),
        ),
        _ => {}
    }
    comment(page, thread.opening(), row.snapshot.now);
    page.gap();
    page.within("  │ ", |page| {
        thread.comments[1..]
            .iter()
            .for_each(|reply| comment(page, reply, row.snapshot.now))
    });
}

fn outdented(text: &str, indent: usize) -> &str {
    &text[indent.min(text.len() - text.trim_start_matches([' ', '\t']).len())..]
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// With the words that `other` lacks standing out.
fn line(page: &mut Page, gutter: Span<'static>, text: &str, style: Style, other: Option<&str>) {
    let is_novel = |word: &str| {
        !word.is_empty()
            && other.is_some_and(|other| !other.split(|c| !is_word(c)).any(|known| known == word))
    };
    let pieces = text.split_inclusive(|c| !is_word(c)).flat_map(|piece| {
        let (word, rest) = piece.split_at(piece.trim_end_matches(|c| !is_word(c)).len());
        [
            Span::styled(
                word,
                if is_novel(word) {
                    style.bold().underlined()
                } else {
                    style
                },
            ),
            Span::styled(rest, style),
        ]
    });
    page.hanging(gutter, pieces.chain([" ".into()]));
}

/// Beside `now`, only the new side is shown, with the flagged lines marked if they are gone.
fn hunk(page: &mut Page, thread: &Thread, context: usize, now: Option<(&Excerpt, usize)>) {
    let (now, indent) = (now.map(|(now, _)| now), now.map_or(0, |(_, indent)| indent));
    let is_shown = |line: &DiffLine| {
        line.is_on_new_side()
            || (line.change == Change::Removed && (now.is_none() || thread.on_deleted_side))
    };
    let lines: Vec<DiffLine> = diff_lines(&thread.diff_hunk).filter(is_shown).collect();
    let flagged = if thread.original_line.is_some() {
        thread.flagged_lines().len().max(1)
    } else {
        0
    };
    let other = now.map(|now| now.lines.join("\n"));
    for (at, shown) in lines
        .iter()
        .enumerate()
        .skip(lines.len().saturating_sub(flagged + context))
    {
        let (is_flagged, number) = (
            at + flagged >= lines.len(),
            if shown.is_on_new_side() {
                shown.new.to_string()
            } else {
                String::new()
            },
        );
        let sign = match now {
            None => shown.sign(),
            Some(now)
                if is_flagged
                    && now
                        .lines
                        .iter()
                        .all(|other| other.trim() != shown.text.trim()) =>
            {
                "-"
            }
            Some(_) => " ",
        };
        let gutter = format!("{}{number:>4} {sign}", if is_flagged { '>' } else { ' ' });
        let style = if is_flagged && now.is_none() {
            diff_style(sign).bold()
        } else {
            diff_style(sign)
        };
        line(
            page,
            if is_flagged {
                gutter.bold()
            } else {
                gutter.dim()
            },
            outdented(shown.text, indent),
            style,
            other.as_deref().filter(|_| sign == "-"),
        );
    }
}

fn as_it_is(page: &mut Page, thread: &Thread, now: &Excerpt, indent: usize) {
    let (lines, flagged) = (
        Vec::from_iter(now.lines.iter().map(String::as_str)),
        thread.flagged_lines(),
    );
    let shifted = Thread {
        line: Some((lines.len() + flagged.len()).div_ceil(2) as u32),
        comments: Vec::new(),
        ..thread.clone()
    };
    let (start, before) = (
        shifted.position_in(&lines),
        flagged
            .iter()
            .map(|line| line.text)
            .collect::<Vec<_>>()
            .join("\n"),
    );
    for (at, text) in lines.iter().enumerate() {
        let is_new = (start..start + flagged.len()).contains(&at)
            && flagged.iter().all(|line| line.text.trim() != text.trim());
        let sign = if is_new { "+" } else { " " };
        line(
            page,
            format!("{:>4} {sign}", now.first_line + at).dim(),
            outdented(text, indent),
            diff_style(sign),
            Some(before.as_str()).filter(|_| is_new),
        );
    }
}
