//! What a row's cells say.

use ratatui::style::{Style, Stylize};
use ratatui::text::Span;
use similar::ChangeTag;

use crate::conventions::records::file::taken_id;
use crate::domain::action::Action;
use crate::domain::item::Proposer;
use crate::domain::item::{Case, Confidence, Item, Kind, NextStep, Pane, Stance, Target, Urgency};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::Author;
use crate::domain::ticket::Thread;
use crate::prose::Prose;
use crate::text::{fit, one_line};
use crate::tui::board::{RowItem, SubjectRow};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::markdown::words;

const WIDEST_NAME: usize = 24;

/// Summarises an action without the word "label", because several actions may share a cell.
fn in_brief(action: &Action, target: &Target) -> String {
    let summary = action.summary_on(target);
    Vec::from_iter(
        summary
            .split("; ")
            .map(|part| part.strip_prefix("label ").unwrap_or(part)),
    )
    .join("; ")
}

fn recommendation(item: &Item) -> String {
    match &item.source {
        Proposer::Model if item.reading.is_some() => format!("model: {}", step_in_brief(item)),
        Proposer::Agent(name) => format!("{name}: {}", step_in_brief(item)),
        _ => step_in_brief(item),
    }
}

/// Summarises the recommended step. It adds the reason where the action alone would not tell one
/// row from another.
fn step_in_brief(item: &Item) -> String {
    let is_superseded = item.details.case == Some(Case::SupersededPr);
    match item.details.step {
        _ if item.action.is_keep() => item.summary(),
        Some(NextStep::Close) if is_superseded => "close: superseded".to_owned(),
        Some(NextStep::Close) => "close: abandoned".to_owned(),
        Some(NextStep::RequestAgain) => format!("re-{}", item.action.summary()),
        step => match step.and_then(NextStep::words) {
            Some(words) => words.to_owned(),
            None => in_brief(&item.action, &item.subject.target),
        },
    }
}

/// The bracketed mark of an item's decision, and what its recommendation column says.
pub fn mark_and_action(entry: &RowItem) -> (Span<'static>, Span<'static>) {
    let RowItem { item, stance, .. } = entry;
    let plain = Style::new();
    let (mark, text, style) = match stance {
        Stance::Pending if item.action.merges() => {
            (" ", recommendation(item), plain.magenta().bold())
        }
        Stance::Pending if item.action.ends_subject() => {
            (" ", recommendation(item), plain.yellow())
        }
        Stance::Pending if !item.action.is_keep() => (" ", recommendation(item), plain.cyan()),
        Stance::Pending if item.urgency == Urgency::High => (" ", item.summary(), plain.red()),
        Stance::Pending
            if item.urgency > Urgency::Info && matches!(item.pane, Pane::Issues | Pane::Pulls) =>
        {
            (" ", item.summary(), plain)
        }
        Stance::Pending => (" ", item.summary(), plain.dim()),
        Stance::Approved(action) if **action == item.action => {
            ("+", recommendation(item), plain.green())
        }
        Stance::Approved(action) if **action == *item.on_approval() => {
            ("+", action.summary(), plain.green())
        }
        Stance::Approved(action) => ("~", in_brief(action, &item.subject.target), plain.magenta()),
        Stance::Skipped => ("-", recommendation(item), plain.dim()),
        Stance::Snoozed(until) => ("-", format!("until {}", until.strftime("%F")), plain.dim()),
        Stance::Done if entry.awaits_push() => ("=", "applied; push it".to_owned(), plain.yellow()),
        Stance::Done => ("=", "done".to_owned(), plain.dim()),
        Stance::Outdated(_) => ("!", "changed, look again".to_owned(), plain.yellow().bold()),
    };
    (
        Span::styled(format!("[{mark}]"), style),
        Span::styled(text, style),
    )
}

/// Returns the row's name. A thread under the heading of its pull request is named by its state
/// alone.
pub fn name_cell(item: &Item, is_under_pull: bool, sitting: &Sitting) -> String {
    let name = match &item.subject.target {
        Target::Pull { .. } if is_under_pull && item.kind == Kind::Feedback => {
            "in review".to_owned()
        }
        Target::Thread { number, .. } if let Some(thread) = item.thread_status() => {
            match is_under_pull {
                true => thread.state.to_string(),
                false => format!("#{number} {}", thread.state),
            }
        }
        Target::Thread { .. } if is_under_pull && item.kind == Kind::Resolved => {
            item.kind.to_string()
        }
        Target::Issue { number } | Target::Pull { number } | Target::Thread { number, .. } => {
            format!("#{number}")
        }
        Target::Record { path } => format!("record {}", taken_id(path).unwrap_or_default()),
        Target::File { .. } | Target::Ref { .. } => item.kind.to_string(),
        target @ (Target::Worktree { .. }
        | Target::Trash { .. }
        | Target::Scope { .. }
        | Target::Branch { .. }) => target.noun().to_owned(),
    };
    fit(&sitting.name_of(&item.subject, &name), WIDEST_NAME)
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Returns `name:line` for a place. If it is too wide, the file's name is cut and the line is kept.
pub fn place_cell(place: &str, cells: usize) -> String {
    match last_part(place).rsplit_once(':') {
        Some((name, line)) => format!("{}:{line}", fit(name, cells.saturating_sub(line.len() + 1))),
        None => last_part(place).to_owned(),
    }
}

/// Returns a comment's words without markup. A bot's comment is cut down to its severity and its
/// finding, if it gives a severity.
fn own_words(body: &str, author: &Author) -> String {
    let prose = Prose::of(body);
    match prose.severity_and_finding() {
        (Some(severity), finding) if author.is_bot() => {
            format!("{severity}: {}", words(finding).replace("**", ""))
        }
        _ => words(prose.text()),
    }
}

/// Returns the words of the thread's first comment, marked if a suggestion goes with them. For a
/// suggestion without words, it describes the first change.
pub fn first_words(thread: &Thread) -> Option<String> {
    let opening = thread.opening();
    let said = own_words(&opening.body, &opening.author);
    let suggested = thread
        .suggestion()
        .and_then(|(_, blocks)| blocks.into_iter().next());
    let suggested = match suggested {
        Some(suggested) if said.is_empty() => suggested,
        Some(_) => return Some(format!("[suggests] {said}")),
        None => return Some(said).filter(|it| !it.is_empty()),
    };
    let flagged = thread.passage().lines.join("\n");
    let (flagged, suggested) = (one_line(flagged.trim()), one_line(suggested.trim()));
    let difference = similar::TextDiff::from_words(flagged.as_str(), suggested.as_str());
    let Some(first_change) = difference.grouped_ops(2).into_iter().next() else {
        return Some("Suggests other white space".to_owned());
    };
    let side = |is_on_side: fn(ChangeTag) -> bool| {
        let changes = first_change
            .iter()
            .flat_map(|op| difference.iter_changes(op));
        one_line(&String::from_iter(
            changes
                .filter(|it| is_on_side(it.tag()))
                .map(|it| it.value()),
        ))
    };
    Some(format!(
        "\"{}\" to \"{}\"",
        side(|tag| tag != ChangeTag::Insert),
        side(|tag| tag != ChangeTag::Delete)
    ))
}

pub fn title_cell(item: &Item, snapshot: &Snapshot) -> String {
    let title = &item.subject.title;
    match &item.subject.target {
        target @ Target::Thread { .. } => {
            let words = snapshot.thread_of(target).and_then(first_words);
            words
                .as_deref()
                .unwrap_or(title)
                .chars()
                .take(400)
                .collect()
        }
        _ if let Some(feedback) = item.details.feedback() => {
            fit(&own_words(&feedback.body, &feedback.author), 400)
        }
        Target::Branch { name } => format!("{name}: {title}"),
        Target::File { path: name } | Target::Ref { name } => {
            format!("{}: {title}", last_part(name))
        }
        target if snapshot.ticket_of(target).is_some_and(|it| !it.is_open()) => {
            format!("(closed) {title}")
        }
        _ => title.to_string(),
    }
}

pub fn confidence_cell(item: &Item) -> &'static str {
    match item.confidence {
        _ if item.model => "model",
        _ if item.action.is_keep() => "",
        Confidence::Low => "low",
        Confidence::Medium => "med",
        Confidence::High => "high",
    }
}

/// The mark of a row, which shows an approval on any of its items.
pub fn row_mark(row: &SubjectRow, main_item: &RowItem) -> Span<'static> {
    let approved = row.staged().next().filter(|_| !row.is_outdated);
    let mark = mark_and_action(approved.map_or(main_item, |(entry, _)| entry)).0;
    if approved.is_some() && row.is_undecided {
        mark.content("[/]")
    } else if row.is_decided && main_item.stance == Stance::Pending && approved.is_none() {
        // The row only had to be seen, so it counts as done without a decision.
        Span::styled("[=]", Style::new().dim())
    } else {
        mark
    }
}

/// Returns the action of the item that speaks for the row, then those of the other items that are
/// approved or undecided. Those that do not fit are counted.
pub fn action_cell(row: &SubjectRow, main_item: &RowItem, cells: usize) -> Vec<Span<'static>> {
    let mut first = mark_and_action(main_item).1;
    let is_shown = |other: &&RowItem| {
        other.item.id != main_item.item.id
            && (row.is_open_question(other) || (other.is_approved() && !other.chosen().is_keep()))
    };
    let others: Vec<Span> = row
        .entries
        .iter()
        .filter(is_shown)
        .map(|it| mark_and_action(it).1)
        .collect();
    if others.is_empty()
        && !main_item.counts()
        && main_item.stance == Stance::Pending
        && row.is_new
        && !row.is_of_ticket()
    {
        first.content = format!("new; {}", first.content).into();
    }
    let mut spans = vec![first];
    let mut left_out = 0;
    for (at, other) in others.iter().enumerate() {
        let used: usize = spans.iter().map(Span::width).sum();
        let for_count = if at + 1 < others.len() {
            " (+9)".len()
        } else {
            0
        };
        if left_out == 0 && used + 2 + other.width() + for_count <= cells {
            spans.extend(["; ".dim(), other.clone()]);
        } else {
            left_out += 1;
        }
    }
    let count = if left_out > 0 {
        format!(" (+{left_out})")
    } else {
        String::new()
    };
    spans[0].content = fit(&spans[0].content, cells - count.len()).into();
    spans.push(count.dim());
    spans
}
