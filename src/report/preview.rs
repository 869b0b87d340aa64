//! The exact writes of a run that has not begun.

use std::fmt::Write;

use serde_json::{Value, json};

use super::Format;
use crate::domain::run::{Phase, Run, Status, Task};
use crate::domain::snapshot::Content;
use crate::domain::step::Step;
use crate::text::{count, one_line, visible};

pub fn headline(runs: &[Run], repo: &str) -> String {
    let what = match runs {
        [
            Run {
                id: 0,
                undoes: Some(undone),
                ..
            },
        ] => format!("Undo of run {undone}"),
        [Run { id: id @ 1.., .. }] => format!("Rest of run {id}"),
        [
            Run {
                undoes: Some(_), ..
            },
            ..,
        ] => "Undo".to_owned(),
        _ => "Plan".to_owned(),
    };
    let runnable = runs
        .iter()
        .flat_map(|run| &run.tasks)
        .filter(|task| !task.is_settled())
        .count();
    format!(
        "{what} for {repo}: {}, {}",
        count(runnable, "item"),
        count(runs.iter().flat_map(Run::writes).count(), "step")
    )
}

/// What the task will do, and how undo would take that back.
pub fn steps_and_undo(task: &Task) -> (String, Option<String>) {
    let list = |steps: &mut dyn Iterator<Item = Step>| {
        steps
            .map(|step| step.describe())
            .collect::<Vec<_>>()
            .join(", ")
    };
    let writes: Vec<Step> = task.writes().cloned().collect();
    match task.phase {
        Phase::RollingBack(_) => {
            let standing = task
                .entries
                .iter()
                .rev()
                .filter(|entry| entry.progress.may_stand());
            (
                format!(
                    "roll back: {}",
                    list(&mut standing.filter_map(|entry| entry.step.reversed()))
                ),
                None,
            )
        }
        _ if writes.is_empty() => {
            let action = task.order.action.summary();
            (
                format!("{action}: nothing to write; it will be verified"),
                None,
            )
        }
        _ => (
            list(&mut writes.iter().cloned()),
            Some(list(&mut writes.iter().rev().filter_map(Step::reversed)))
                .filter(|undo| !undo.is_empty()),
        ),
    }
}

/// Text that a step writes.
pub enum Payload {
    Markdown(String),
    Diff(String),
}

/// Each text that a step posts, with its place if it is a comment of a review.
pub fn posted_texts(step: &Step) -> Vec<(Option<String>, String)> {
    if let Step::Review { review } = step {
        let body = (None, review.body.clone());
        let comments = review
            .comments
            .iter()
            .map(|it| (Some(it.place()), it.body.clone()));
        return [body].into_iter().chain(comments).collect();
    }
    match payload(step) {
        Some(Payload::Markdown(text)) => vec![(None, text)],
        Some(Payload::Diff(_)) | None => Vec::new(),
    }
}

pub fn payload(step: &Step) -> Option<Payload> {
    let diff = |from: &str, to: &str| Payload::Diff(crate::text::diff(from, to));
    let text = |content: &Option<Content>| {
        let bytes = content.as_ref().map_or(&[][..], Content::bytes);
        crate::text::decode(bytes).unwrap_or_else(|_| {
            format!(
                "({} that are not text)",
                crate::text::size(bytes.len() as u64)
            )
        })
    };
    match step {
        Step::Post {
            post,
            present: true,
        } => Some(Payload::Markdown(post.body.clone())),
        Step::Issue {
            issue,
            present: true,
        } => Some(Payload::Markdown(issue.body.clone())),
        Step::Review { review } => {
            let comments = review
                .comments
                .iter()
                .map(|comment| format!("\n\nOn {}:\n\n{}", comment.place(), comment.body));
            Some(Payload::Markdown(
                review.body.clone() + &comments.collect::<String>(),
            ))
        }
        Step::Commit { commit } => Some(Payload::Diff(commit.diff.clone())),
        Step::Body { from, to, .. } => Some(diff(from, to)),
        Step::File {
            from,
            to: to @ Some(_),
            ..
        } => Some(diff(&text(from), &text(to))),
        Step::Post { present: false, .. }
        | Step::Issue { present: false, .. }
        | Step::File { to: None, .. }
        | Step::LabelDefinition { .. }
        | Step::MilestoneDefinition { .. }
        | Step::Label { .. }
        | Step::Milestone { .. }
        | Step::Assignee { .. }
        | Step::IssueType { .. }
        | Step::Edit { .. }
        | Step::Title { .. }
        | Step::Lock { .. }
        | Step::Hide { .. }
        | Step::State { .. }
        | Step::Pull { .. }
        | Step::Resolution { .. }
        | Step::Push { .. }
        | Step::CommitFiles { .. }
        | Step::Ref { .. }
        | Step::Tracking { .. }
        | Step::Branch { .. }
        | Step::Worktree { .. }
        | Step::Destroy { .. }
        | Step::Prune { .. } => None,
    }
}

/// Renders a dry run. `otherwise` is the repository's name for an empty run, which has none.
pub fn render(format: Format, runs: &[Run], otherwise: &str) -> String {
    let text = || {
        runs.iter()
            .map(|run| {
                as_text(
                    run,
                    Some(run.repo())
                        .filter(|repo| !repo.is_empty())
                        .unwrap_or(otherwise),
                    " (dry run: nothing is written)",
                )
            })
            .collect::<Vec<_>>()
            .join("\n")
    };
    match format {
        Format::Json => super::json(&as_json(runs)),
        Format::Table => text(),
        // The text is indented to make it a code block, in which nothing that others wrote is live.
        Format::Markdown => text().lines().map(|line| format!("    {line}\n")).collect(),
    }
}

fn as_json(runs: &[Run]) -> Value {
    let result = |task: &Task| {
        let mut result = super::checklist::result(task);
        if !task.is_settled() {
            result["status"] = json!(Status::NotStarted);
            result["error"] = "dry run".into();
        }
        result["steps"] = task
            .writes()
            .map(|step| json!({ "text": step.describe(), "write": step }))
            .collect();
        result
    };
    let (results, irreversible): (Value, Value) = (
        runs.iter().flat_map(|run| &run.tasks).map(result).collect(),
        runs.iter().flat_map(Run::irreversible).collect(),
    );
    json!({ "version": 1, "run": null, "dry_run": true, "results": results,
        "irreversible": irreversible })
}

pub fn as_text(run: &Run, repo: &str, remark: &str) -> String {
    let mut text = format!(
        "{}{remark}\n",
        one_line(&headline(std::slice::from_ref(run), repo))
    );
    for task in &run.tasks {
        let name = one_line(&task.order.subject.target.name());
        if task.is_settled() {
            _ = writeln!(
                text,
                "! {name} left out: {}",
                one_line(&task.problem().unwrap_or_default())
            );
            continue;
        }
        let (steps, undo) = steps_and_undo(task);
        _ = writeln!(text, "  {name}: {}", one_line(&steps));
        for Payload::Markdown(body) | Payload::Diff(body) in task.writes().filter_map(payload) {
            text.extend(
                visible(&body)
                    .lines()
                    .map(|line| format!("      | {line}\n")),
            );
        }
        text.extend(undo.map(|undo| format!("      undo: {}\n", one_line(&undo))));
    }
    run.preview_notes()
        .iter()
        .fold(text, |text, note| text + &one_line(note) + "\n")
}
