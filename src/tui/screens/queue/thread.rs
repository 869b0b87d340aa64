//! A review thread: its lines as they were and as they are, then the conversation.

use ratatui::style::{Style, Stylize};

use super::DetailState;
use super::subject::head_file;
use crate::model::{Change, DiffLine, Excerpt, Thread, diff_lines};
use crate::status::thread::evidence::CONTEXT;
use crate::text::short_sha;
use crate::tui::board::SubjectRow;
use crate::tui::widgets::diff::{DiffRow, DiffView};
use crate::tui::widgets::{TextPage, conversation};

/// Hunks run from their top to the flagged line, which can be hundreds of lines away.
const HUNK_CONTEXT: usize = 4;
const SIDE_BY_SIDE_FROM: usize = 56;

const THEN: DiffView = DiffView {
    digits: Some(4),
    has_marks: true,
    by_word: true,
};
const NOW: DiffView = DiffView {
    has_marks: false,
    ..THEN
};

pub fn write(page: &mut TextPage, row: &SubjectRow, detail: &DetailState) {
    let (Some(thread), Some(file)) = (row.thread(), head_file(row)) else {
        return;
    };
    let dim = Style::new().dim();
    page.gap();
    page.hanging("".into(), [thread.place().bold(), remark(thread).dim()]);
    let read = if detail.context > 0 {
        detail.files.get(&file)
    } else {
        None
    };
    let context = CONTEXT + detail.context;
    let wider = match read {
        Some(Some(Ok(text))) => Some(Excerpt::around(thread, &file.path, text, context)),
        _ => None,
    };
    match wider.as_ref().or(row.changed_lines()) {
        Some(now) => write_then_and_now(page, thread, now, &file.commit, context),
        None if thread.diff_hunk.is_empty() => page.styled("GitHub gives no diff for it.", dim),
        None => write_hunk(page, thread, HUNK_CONTEXT + detail.context),
    }
    match read {
        Some(None) => page.styled("Reading the file...", dim),
        Some(Some(Err(why))) => page.styled(
            &format!("The file cannot be shown as it is now: {why}."),
            dim,
        ),
        _ => {}
    }
    let (opening, replies) = thread.comments.split_at(1);
    conversation::comments(page, opening, row.snapshot.now);
    page.gap();
    page.within("  │ ", |page| {
        conversation::comments(page, replies, row.snapshot.now)
    });
}

fn remark(thread: &Thread) -> &'static str {
    if thread.original_line.is_none() {
        " (on the whole file)"
    } else if thread.on_deleted_side {
        " (on deleted lines)"
    } else if thread.outdated {
        " (outdated)"
    } else {
        ""
    }
}

/// The end of the thread's hunk: the flagged lines, marked, after `context` others.
fn hunk_rows(thread: &Thread, context: usize, with_removed: bool) -> Vec<DiffRow<'_>> {
    let lines: Vec<DiffLine> = diff_lines(&thread.diff_hunk)
        .filter(|line| line.is_on_new_side() || (with_removed && line.change == Change::Removed))
        .collect();
    let flagged = match thread.original_line {
        Some(_) => thread.flagged_lines().len().max(1),
        None => 0,
    };
    let first = lines.len().saturating_sub(flagged + context);
    let mut rows = Vec::new();
    for (at, line) in lines.iter().enumerate().skip(first) {
        let mut row = DiffRow::new(line.change, line.text);
        row.is_marked = at + flagged >= lines.len();
        if line.is_on_new_side() {
            row.number = Some(line.new as usize);
        }
        rows.push(row);
    }
    rows
}

fn write_hunk(page: &mut TextPage, thread: &Thread, context: usize) {
    for mut row in hunk_rows(thread, context, true) {
        row.is_bold = row.is_marked;
        THEN.write(page, &row);
    }
}

fn write_then_and_now(
    page: &mut TextPage,
    thread: &Thread,
    now: &Excerpt,
    head: &str,
    context: usize,
) {
    let indent = shared_indent(thread, now);
    let left = |page: &mut TextPage| write_then(page, thread, now, context, indent);
    let right = |page: &mut TextPage| write_now(page, thread, now, head, indent);
    if page.room() >= SIDE_BY_SIDE_FROM {
        page.side_by_side(left, right);
    } else {
        left(page);
        right(page);
    }
}

/// Each column is narrow, so the indentation that all their lines share goes.
fn shared_indent(thread: &Thread, now: &Excerpt) -> usize {
    let flagged = thread.flagged_lines();
    let then = flagged.iter().map(|line| line.text);
    then.chain(now.lines.iter().map(String::as_str))
        .filter(|text| !text.trim().is_empty())
        .map(|text| text.len() - text.trim_start().len())
        .min()
        .unwrap_or(0)
}

fn outdented(text: &str, indent: usize) -> &str {
    let own = text.len() - text.trim_start_matches([' ', '\t']).len();
    &text[indent.min(own)..]
}

/// Only the side that was commented on is shown, and a flagged line that is gone now counts as removed.
fn write_then(page: &mut TextPage, thread: &Thread, now: &Excerpt, context: usize, indent: usize) {
    page.styled("Then", Style::new().dim());
    let after = now.lines.join("\n");
    for mut row in hunk_rows(thread, context, thread.on_deleted_side) {
        if row.is_marked && now.lines.iter().all(|line| line.trim() != row.text.trim()) {
            row.change = Change::Removed;
            row.counterpart = Some(&after);
        } else {
            row.change = Change::Context;
        }
        row.text = outdented(row.text, indent);
        THEN.write(page, &row);
    }
}

fn write_now(page: &mut TextPage, thread: &Thread, now: &Excerpt, head: &str, indent: usize) {
    let mut title = format!("Now, at {}", short_sha(head));
    if now.path != thread.path {
        title += &format!(", in {}", now.path);
    }
    page.styled(&title, Style::new().dim());
    let lines: Vec<&str> = now.lines.iter().map(String::as_str).collect();
    let flagged: Vec<&str> = thread
        .flagged_lines()
        .iter()
        .map(|line| line.text)
        .collect();
    // The excerpt was cut around the flagged lines, so they are looked for from its middle.
    let centred = Thread {
        line: Some((lines.len() + flagged.len()).div_ceil(2) as u32),
        comments: Vec::new(),
        ..thread.clone()
    };
    let start = centred.position_in(&lines);
    let before = flagged.join("\n");
    for (at, text) in lines.iter().enumerate() {
        let mut row = DiffRow::new(Change::Context, outdented(text, indent));
        row.number = Some(now.first_line + at);
        let is_in_place = (start..start + flagged.len()).contains(&at);
        if is_in_place && flagged.iter().all(|old| old.trim() != text.trim()) {
            row.change = Change::Added;
            row.counterpart = Some(&before);
        }
        NOW.write(page, &row);
    }
}
