//! Renders the result of a run as a checklist.

use std::fmt::Write;

use serde_json::{Value, json};

use super::Format;
use crate::domain::run::{Run, Status, Task};
use crate::text::{inert, one_line};

/// Renders the checklists of runs. `resume` may settle several runs, and scripts get one checklist
/// for them all.
pub fn render(format: Format, runs: &[Run]) -> String {
    let heading = |run: &Run| match format {
        _ if runs.iter().all(|other| other.repo() == run.repo()) => String::new(),
        Format::Markdown => format!("## {}\n\n", inert(run.repo())),
        _ => format!("{}, ", one_line(run.repo())),
    };
    let body = match format {
        Format::Json => return super::json(&as_json(runs)),
        Format::Table => as_text,
        Format::Markdown => as_markdown,
    };
    let sections = runs.iter().map(|run| heading(run) + &body(run));
    Vec::from_iter(sections).join("\n")
}

pub fn result(task: &Task) -> Value {
    let mut result = json!({ "id": task.order.id, "status": task.status(), "action": task.summary(),
        "checks": task.checks });
    if let Some(problem) = task.problem() {
        result["error"] = problem.into();
    }
    result
}

pub fn as_json(runs: &[Run]) -> Value {
    let results: Value = runs.iter().flat_map(|run| &run.tasks).map(result).collect();
    let notes: Vec<_> = runs.iter().flat_map(Run::closing_notes).collect();
    let by_repo: Value = runs
        .iter()
        .map(|run| (run.repo(), run.id.to_string()))
        .collect();
    json!({ "version": 1, "run": runs.last().map(|run| run.id.to_string()), "runs": by_repo,
        "results": results, "notes": notes })
}

/// The task's problem, unless one of its checks already says it.
pub fn further_problem(task: &Task) -> Option<String> {
    task.problem()
        .filter(|problem| task.checks.iter().all(|check| check.text != *problem))
}

fn as_text(run: &Run) -> String {
    let mut text = format!("{}: {}\n", run.title(), run.tally());
    for task in &run.tasks {
        let problem = further_problem(task)
            .map(|problem| format!(": {problem}"))
            .unwrap_or_default();
        let line = format!(
            "{} ({}) {}{problem}",
            task.order.subject.target.name(),
            task.summary(),
            task.status()
        );
        _ = writeln!(text, "  {}", one_line(&line));
        for check in &task.checks {
            _ = writeln!(
                text,
                "    {} {}",
                if check.ok { "[ok]  " } else { "[FAIL]" },
                one_line(&check.text)
            );
        }
    }
    run.closing_notes()
        .iter()
        .fold(text, |text, note| text + &one_line(note) + "\n")
}

fn as_markdown(run: &Run) -> String {
    let mut text = format!("### Verification\n\n{}: {}\n\n", run.title(), run.tally());
    for task in &run.tasks {
        let (mark, verb) = match task.status() {
            Status::Verified if task.takes_back => ('x', "Undone"),
            Status::Verified => ('x', task.order.past_tense()),
            Status::Changed => (' ', "CHANGED"),
            Status::NotStarted => (' ', "NOT STARTED"),
            Status::RolledBack | Status::Stuck | Status::Failed => (' ', "FAILED"),
        };
        let details: Vec<String> = further_problem(task)
            .into_iter()
            .chain(task.checks.iter().map(|check| check.text.clone()))
            .collect();
        let details = if details.is_empty() {
            "nothing to write".to_owned()
        } else {
            details.join(if mark == 'x' { ", " } else { "; " })
        };
        let subject = &task.order.subject;
        // Only a numbered subject is named here, as the checks of a local subject already name it.
        let number = subject
            .target
            .number()
            .map(|_| format!("{} ", subject.target.name()))
            .unwrap_or_default();
        _ = writeln!(
            text,
            "- [{mark}] {verb}: \"{}\" — {}",
            inert(&subject.title),
            inert(&(number + &details))
        );
    }
    run.closing_notes()
        .iter()
        .fold(text, |text, note| format!("{text}\n{}\n", inert(note)))
}
