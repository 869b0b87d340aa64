//! A pull request's closing report: what was done about its threads, and what is still open.

use std::fmt::Write;

use serde::Serialize;

use super::Format;
use crate::domain::item::{Item, Kind, Subject, Target, Urgency};
use crate::domain::run::Run;
use crate::domain::ticket::Ticket;
use crate::plan::History;
use crate::text::{count, one_line, quote, visible};

#[derive(Serialize)]
pub struct Closing {
    pub number: u64,
    title: String,
    done: Vec<ClosingRow>,
    questions: Vec<ClosingRow>,
    open: Vec<ClosingRow>,
}

#[derive(Serialize)]
struct ClosingRow {
    place: String,
    url: Option<arcstr::ArcStr>,
    text: String,
}

impl Closing {
    pub fn of(pull: &Ticket, items: &[Item], runs: &[Run]) -> Self {
        let is_here = |subject: &Subject| {
            matches!(subject.target,
            Target::Thread { number, .. } if number == pull.number)
        };
        let line = |subject: &Subject, text: String| {
            let name = subject.target.name();
            ClosingRow {
                place: name
                    .split_once(' ')
                    .map_or(&*name, |(_, place)| place)
                    .to_owned(),
                url: subject.url.clone(),
                text,
            }
        };
        let history = History::new(runs);
        let tasks = runs.iter().rev().flat_map(|run| {
            run.tasks
                .iter()
                .enumerate()
                .map(move |(position, task)| (run, position, task))
        });
        let done = tasks.filter(|(run, position, task)| {
            is_here(&task.order.subject) && !task.takes_back && history.stands(run, *position)
        });
        let (questions, open): (Vec<&Item>, Vec<&Item>) = items
            .iter()
            .filter(|item| item.kind == Kind::Thread && is_here(&item.subject))
            .partition(|item| question(item).is_some());
        // A thread is listed once, with all that was done about it.
        let mut deeds: Vec<(&Subject, Vec<String>)> = Vec::new();
        for (run, _, task) in done {
            let subject = &task.order.subject;
            let deed = format!("{} (run {})", task.order.past_tense(), run.id);
            match deeds
                .iter_mut()
                .find(|(other, _)| other.target == subject.target)
            {
                Some((_, earlier)) => earlier.push(deed),
                None => deeds.push((subject, vec![deed])),
            }
        }
        let dealt_with = Vec::from_iter(deeds.iter().map(|(subject, _)| &subject.target));
        let mut take_deeds = |item: &Item| {
            let own = deeds.extract_if(.., |(subject, _)| subject.target == item.subject.target);
            Vec::from_iter(own.flat_map(|(_, deeds)| deeds))
        };
        questions.iter().for_each(|item| drop(take_deeds(item)));
        let open = Vec::from_iter(open.iter().filter_map(|item| {
            // A thread that was queued is not listed as open: it stays unresolved, but nothing is
            // left to decide.
            if item.urgency == Urgency::None && dealt_with.contains(&&item.subject.target) {
                return None;
            }
            let mut said = take_deeds(item);
            said.push(item.summary());
            Some(line(&item.subject, said.join("; ")))
        }));
        Self {
            number: pull.number,
            title: pull.title.to_string(),
            done: deeds
                .iter()
                .map(|(subject, deeds)| line(subject, deeds.join("; ")))
                .collect(),
            questions: questions
                .iter()
                .map(|item| line(&item.subject, question(item).cloned().unwrap_or_default()))
                .collect(),
            open,
        }
    }

    pub fn render(&self, format: Format) -> String {
        let is_markdown = format == Format::Markdown;
        let heading = |level: &str, text: &str| {
            if is_markdown {
                format!("{level} {text}\n\n")
            } else {
                format!("{text}\n")
            }
        };
        let mut text = heading(
            "##",
            &format!("#{} {}", self.number, format.line(&self.title)),
        );
        _ = writeln!(
            text,
            "{} done, {}, {} still open.",
            self.done.len(),
            count(self.questions.len(), "open question"),
            count(self.open.len(), "other thread")
        );
        for (name, lines, is_quoted) in [
            ("Done", &self.done, false),
            ("Open questions", &self.questions, true),
            ("Still open", &self.open, false),
        ] {
            if !lines.is_empty() {
                text += &format!("\n{}", heading("###", name));
            }
            for ClosingRow {
                place,
                url,
                text: words,
            } in lines
            {
                let place = match url {
                    Some(url) if is_markdown => {
                        format!("[{}](<{}>)", format.line(place), one_line(url))
                    }
                    _ => format.line(place),
                };
                let quoted = if is_markdown {
                    quote(words)
                } else {
                    visible(words.trim())
                        .lines()
                        .map(|line| format!("> {line}\n"))
                        .collect()
                };
                _ = if is_quoted {
                    writeln!(
                        text,
                        "- {place}\n  {}",
                        quoted.trim_end().replace('\n', "\n  ")
                    )
                } else {
                    writeln!(text, "- {place}: {}", format.line(words))
                };
            }
        }
        text
    }
}

fn question(item: &Item) -> Option<&String> {
    item.details.thread()?.question.as_ref()
}
