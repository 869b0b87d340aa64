//! A review thread: the reviewer's words, the lines as they were and as they are, then the replies.

use ratatui::style::{Style, Stylize};

use super::DetailState;
use super::subject::head_file;
use crate::domain::review::{Change, DiffLine, diff_lines};
use crate::domain::ticket::{Excerpt, Thread};
use crate::status::thread::tracing::CONTEXT;
use crate::text::alignment::Passage;
use crate::text::{fit, short_sha};
use crate::tui::board::SubjectRow;
use crate::tui::widgets::diff::{DiffRow, DiffView};
use crate::tui::widgets::syntax::{Snippet, SnippetColours};
use crate::tui::widgets::{TextPage, conversation};

/// Only this many lines are shown above the flagged ones, because the top of a thread's hunk can be
/// hundreds of lines away.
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
    let (opening, replies) = thread.comments.split_at(1);
    conversation::byline(
        page,
        &opening[0].author,
        opening[0].created_at,
        row.snapshot.now,
    );
    page.within("  ", |page| {
        conversation::in_thread(page, &opening[0], detail.is_zoomed)
    });
    page.gap();
    page.hanging("".into(), [thread.place().bold(), remark(thread).dim()]);
    let read = if detail.context > 0 {
        detail.files.get(&file)
    } else {
        None
    };
    let context = CONTEXT + detail.context;
    let with_context = match read {
        Some(Some(Ok(text))) => with_context(row, thread, &file.path, text, context),
        _ => None,
    };
    let replacement = row.changed_lines().filter(|now| !now.place.is_empty());
    match with_context.as_ref().or(replacement) {
        Some(now) => write_then_and_now(page, thread, now, &file.commit, context, &detail.colours),
        None if thread.diff_hunk.is_empty() => page.styled("GitHub gives no diff for it.", dim),
        None => write_hunk(page, thread, HUNK_CONTEXT + detail.context, &detail.colours),
    }
    write_suggestion(page, thread);
    if let Some(change) = row.line_change().filter(|_| replacement.is_none()) {
        let what = match &change.now {
            Some(now) => format!(
                "and nothing like them stands at line {}",
                now.place.start + 1
            ),
            None => "and no place there is surely theirs".to_owned(),
        };
        let text = format!(
            "At {} these lines are gone, {what}.",
            short_sha(&file.commit)
        );
        page.styled(&text, Style::new().yellow());
    }
    match read {
        Some(None) => page.styled("Reading the file...", dim),
        Some(Some(Err(why))) => page.styled(
            &format!("The file cannot be shown as it is now: {why}."),
            dim,
        ),
        Some(Some(Ok(_))) if with_context.is_none() => {
            page.styled("Its place in the file as it is now is not sure.", dim)
        }
        _ => {}
    }
    page.gap();
    page.within("  │ ", |page| {
        conversation::comments(page, replies, row.snapshot.now)
    });
}

/// If the detail has fewer lines than this left for a thread, [`write_gist`] is shown first.
pub const ROOM_FOR_CODE: usize = 11;
const GIST_LINES: usize = 3;

/// Writes the reviewer's first words and the flagged lines, so that both fit on a small screen.
pub fn write_gist(page: &mut TextPage, row: &SubjectRow, detail: &DetailState) {
    let Some(thread) = row.thread().filter(|_| detail.context == 0) else {
        return;
    };
    let name = format!("{}: ", thread.opening().author.name());
    let words = super::cells::first_words(thread).unwrap_or_default();
    let words = fit(
        &words,
        (2 * page.room()).saturating_sub(2 * name.len() + 10),
    );
    page.hanging(name.bold(), [words.into()]);
    if thread.suggestion().is_some() && !thread.outdated {
        return write_suggestion(page, thread);
    }
    let then = hunk_rows(thread, 1, true);
    let first = then.len().saturating_sub(GIST_LINES);
    for row in then.into_iter().skip(first) {
        THEN.write_coloured(page, row, &detail.colours);
    }
    if let Some(now) = row.changed_lines() {
        let lines = (now.first_line - 1..)
            .zip(&now.lines)
            .filter(|(at, _)| now.place.contains(at));
        for (_, text) in lines.take(GIST_LINES) {
            page.hanging(
                "    now ".dim(),
                [fit(text, page.room().saturating_sub(8)).green()],
            );
        }
    }
}

/// Writes the thread's suggestion as a diff against the lines that it replaces.
fn write_suggestion(page: &mut TextPage, thread: &Thread) {
    let Some((comment, blocks)) = thread.suggestion() else {
        return;
    };
    let flagged = thread.passage().lines.join("\n");
    for block in &blocks {
        page.styled(
            &format!("{} suggests:", comment.author.name()),
            Style::new().dim(),
        );
        for (change, text, other) in [
            (Change::Removed, &flagged, block),
            (Change::Added, block, &flagged),
        ] {
            for line in text.lines() {
                THEN.write(
                    page,
                    &DiffRow {
                        counterpart: Some(other),
                        ..DiffRow::new(change, line)
                    },
                );
            }
        }
    }
}

/// The code that [`write`] shows of a row.
pub fn snippet(row: &SubjectRow, detail: &DetailState) -> Option<Snippet> {
    let (thread, file) = (row.thread()?, head_file(row)?);
    let then = hunk_rows(thread, HUNK_CONTEXT.max(CONTEXT) + detail.context, false);
    let with_context = match detail.files.get(&file) {
        Some(Some(Ok(text))) => {
            with_context(row, thread, &file.path, text, CONTEXT + detail.context)
        }
        _ => None,
    };
    let now = with_context.as_ref().or(row.changed_lines());
    Some(Snippet {
        path: file.path.clone(),
        passages: vec![
            then.iter().map(|it| it.text.to_owned()).collect(),
            now.map(|now| now.lines.clone()).unwrap_or_default(),
        ],
    })
}

/// Returns the thread's lines in the file at the head, with `context` lines around them. Returns
/// `None` if their place there is not known.
fn with_context(
    row: &SubjectRow,
    thread: &Thread,
    path: &str,
    text: &str,
    context: usize,
) -> Option<Excerpt> {
    let file: Vec<&str> = text.lines().collect();
    let place = match row.line_change() {
        Some(change) => change.now.as_ref()?.place.clone(),
        None => thread.unchanged_place(&file)?,
    };
    Some(Excerpt::around(path, &file, place, context))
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

fn write_hunk(page: &mut TextPage, thread: &Thread, context: usize, colours: &SnippetColours) {
    for mut row in hunk_rows(thread, context, true) {
        row.is_bold = row.is_marked;
        THEN.write_coloured(page, row, colours);
    }
}

fn write_then_and_now(
    page: &mut TextPage,
    thread: &Thread,
    now: &Excerpt,
    head: &str,
    context: usize,
    colours: &SnippetColours,
) {
    let indent = shared_indent(thread, now);
    let left = |page: &mut TextPage| write_then(page, thread, now, context, indent, colours);
    let right = |page: &mut TextPage| write_now(page, thread, now, head, indent, colours);
    if page.room() >= SIDE_BY_SIDE_FROM {
        page.side_by_side(left, right);
    } else {
        left(page);
        right(page);
    }
}

/// Returns the indentation that the flagged and the current lines share. It is removed, because
/// each column is narrow.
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

/// Only the side that was commented on is shown, and a flagged line that is gone now counts as
/// removed.
fn write_then(
    page: &mut TextPage,
    thread: &Thread,
    now: &Excerpt,
    context: usize,
    indent: usize,
    colours: &SnippetColours,
) {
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
        THEN.write_coloured(page, row, colours);
    }
}

fn write_now(
    page: &mut TextPage,
    thread: &Thread,
    now: &Excerpt,
    head: &str,
    indent: usize,
    colours: &SnippetColours,
) {
    let mut title = format!("Now, at {}", short_sha(head));
    if now.path != thread.path {
        title += &format!(", in {}", now.path);
    }
    page.styled(&title, Style::new().dim());
    let Passage { above, lines, .. } = thread.passage();
    let before = lines.join("\n");
    let is_among = |old: &[&str], text: &str| old.iter().any(|old| old.trim() == text.trim());
    for (at, text) in (now.first_line - 1..).zip(&now.lines) {
        let mut row = DiffRow::new(Change::Context, outdented(text, indent));
        row.number = Some(at + 1);
        if now.place.contains(&at) && !is_among(&lines, text) {
            row.change = Change::Added;
            row.counterpart = Some(&before);
        } else if at < now.place.start
            && above.len() >= now.place.start - at
            && !is_among(&above, text)
        {
            row.change = Change::Added;
        }
        NOW.write_coloured(page, row, colours);
    }
}
