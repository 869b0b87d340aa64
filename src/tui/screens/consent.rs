//! The questions that come before a model reads: whether it may, and whether so many calls are
//! wanted.

use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;
use tui_textarea::TextArea;

use super::picker::PickerDialog;
use crate::domain::settings::{Agent, ReadMode};
use crate::engine::{Candidates, ConsentAnswer, ConsentQuestion, ReadingJob};
use crate::text::count;
use crate::tui::effects::{Inquiry, SideEffect};
use crate::tui::keymap::key_name;
use crate::tui::offers::{Offer, Pick};
use crate::tui::screen::{
    Hint, KeyMode, Reaction, Reactions, Screen, close_then, open, perform, wait,
};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::dialog::draw_message;
use crate::tui::widgets::input::{text_area, type_into};

/// Has the model read the jobs. A single job starts at once, unless it differs from `current`.
/// Otherwise a picker first says how many calls the reading takes.
pub fn confirm_reading(
    jobs: Vec<ReadingJob>,
    current: Option<ReadingJob>,
    most_calls: u32,
) -> Reactions {
    if jobs.len() == 1
        && current
            .as_ref()
            .is_none_or(|it| it.item.id == jobs[0].item.id)
    {
        return perform(SideEffect::Read(jobs));
    }
    let mut text = format!(
        "read {}: {}",
        count(jobs.len(), "row"),
        count(jobs.len(), "call")
    );
    if jobs.len() > most_calls as usize {
        text += &format!("; it stops at {most_calls} (judge.max_calls)");
    } else if jobs.iter().any(|it| it.item.issue_status().is_some()) {
        text += ", and one more for each look at the code";
    }
    let mut offers = vec![Offer::new(text, Pick::Read(jobs))];
    if let Some(job) = current {
        let text = format!("read only {}", job.item.subject.target.name());
        offers.push(Offer::new(text, Pick::Read(vec![job])));
    }
    open(PickerDialog::new("Have the model read", Vec::new(), offers))
}

pub struct ConsentDialog {
    question: ConsentQuestion,
    jobs: Vec<ReadingJob>,
    current: Option<ReadingJob>,
    /// The position of the chosen agent among the candidates.
    choice: usize,
    /// This is set after a yes to Codex, which needs a model's name. It holds the chosen mode and
    /// the name as it is being typed.
    naming: Option<(ReadMode, TextArea<'static>)>,
}

impl ConsentDialog {
    pub fn new(
        question: ConsentQuestion,
        jobs: Vec<ReadingJob>,
        current: Option<ReadingJob>,
    ) -> Self {
        Self {
            question,
            jobs,
            current,
            choice: 0,
            naming: None,
        }
    }

    fn agents(&self) -> &[Agent] {
        match &self.question.candidates {
            Candidates::Agents(agents, _) => agents,
            Candidates::Configured(_) => &[],
        }
    }

    fn agent(&self) -> Option<Agent> {
        self.agents().get(self.choice).copied()
    }

    fn say_yes(&mut self, mode: ReadMode) -> Reactions {
        match &self.question.candidates {
            Candidates::Agents(_, usual) if self.agent() == Some(Agent::Codex) => {
                self.naming = Some((mode, text_area(usual.as_deref().unwrap_or_default())));
                Vec::new()
            }
            _ => self.answer(Some(mode), None),
        }
    }

    fn answer(&mut self, mode: Option<ReadMode>, model: Option<String>) -> Reactions {
        let agent = self.agent().filter(|_| mode != Some(ReadMode::Never));
        let inquiry = Inquiry::OfferReading {
            jobs: std::mem::take(&mut self.jobs),
            current: self.current.take(),
            answer: Some((
                self.question.repo.clone(),
                ConsentAnswer { mode, agent, model },
            )),
        };
        close_then(wait("Saving your answer", inquiry))
    }

    fn text(&self) -> String {
        let ConsentQuestion {
            repo,
            is_private,
            is_only_for_repo,
            candidates,
        } = &self.question;
        if let Some((_, name)) = &self.naming {
            return format!(
                "Codex needs the name of a model:\n\n{}_",
                name.lines().join(" ")
            );
        }
        let reader = match candidates {
            Candidates::Configured(destination) => destination.clone(),
            Candidates::Agents(agents, _) => {
                format!("{}, under your own login,", agents[self.choice])
            }
        };
        let which = if *is_private {
            format!("{repo}, which is PRIVATE")
        } else {
            "public repositories".to_owned()
        };
        let mut text = format!(
            "May {reader} read conversations in {which}? It gets one issue, pull request or thread \
             at a time, \
             outsiders' words too, with the project's guides, similar issues and some committed \
             code. \
             Secrets are masked. It has no tools, and only you can approve what it drafts."
        );
        if self.agent().is_some() {
            text += " It also gets the diff of a review that you open.";
        }
        if self.agent() == Some(Agent::Codex) || reader == "codex" {
            text += " Codex also sends your ~/.codex/AGENTS.md, which cannot be kept back.";
        }
        text += match is_only_for_repo {
            true => "\n\ny  yes, in this repository too",
            false => {
                "\n\ny  yes, and read each sitting's rows in the background\n\
                 o  only the rows that I ask for\nn  never"
            }
        };
        text + "\n\nThe answer is saved in your config.toml."
    }
}

impl Screen for ConsentDialog {
    fn keys(&self) -> KeyMode {
        KeyMode::Text
    }

    fn is_dialog(&self) -> bool {
        true
    }

    fn on_key(&mut self, key: KeyEvent, _: &Sitting) -> Reactions {
        let is_only_for_repo = self.question.is_only_for_repo;
        match (key_name(key).as_str(), &mut self.naming) {
            ("Esc" | "Ctrl-c", _) => return vec![Reaction::Close],
            ("Enter", Some((mode, name))) => {
                let (mode, name) = (*mode, name.lines().join(" ").trim().to_owned());
                if !name.is_empty() {
                    return self.answer(Some(mode), Some(name));
                }
            }
            (_, Some((_, name))) => _ = type_into(name, key),
            ("y", _) if is_only_for_repo => return self.answer(None, None),
            ("n", _) if is_only_for_repo => return vec![Reaction::Close],
            ("y", _) => return self.say_yes(ReadMode::Always),
            ("o", _) if !is_only_for_repo => return self.say_yes(ReadMode::OnRequest),
            ("n", _) => return self.answer(Some(ReadMode::Never), None),
            ("Tab", _) => self.choice = (self.choice + 1) % self.agents().len().max(1),
            _ => {}
        }
        Vec::new()
    }

    fn hints<'a>(&self, _: &'a Sitting) -> Vec<Hint<'a>> {
        match (&self.naming, self.agents().len()) {
            (Some(_), _) => vec![("Enter", "save"), ("Esc", "not now")],
            (None, 2..) => vec![("Tab", "the other agent"), ("Esc", "not now")],
            (None, _) => vec![("Esc", "not now")],
        }
    }

    fn draw(&self, frame: &mut Frame, area: Rect, _: &Sitting) -> Span<'static> {
        draw_message(frame, area, "Let a model read?", &self.text());
        Span::default()
    }
}
