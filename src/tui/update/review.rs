//! Keys on a review. Every change is saved as it is made, and nothing is posted before the preview.

use strum::IntoEnumIterator;

use super::Effects;
use crate::engine::Request;
use crate::model::{Action, Certainty, Change, Kind, Order, ReviewFinding, Scope};
use crate::review::OPERATOR;
use crate::tui::commands::Command;
use crate::tui::dialogs::{Editor, Layer};
use crate::tui::messages::Effect;
use crate::tui::review::{Line, Reviewing};
use crate::tui::state::App;

fn following<T: IntoEnumIterator + PartialEq + Copy>(value: T) -> T {
    T::iter()
        .cycle()
        .skip_while(|other| *other != value)
        .nth(1)
        .unwrap_or(value)
}

impl Reviewing {
    fn saving(&self) -> Effects {
        vec![Effect::SaveReview {
            repo: self.order.subject.repo.clone(),
            number: self.review.number,
            saved: self.review.saved(),
        }]
    }

    fn jump(&mut self, by: isize, is_stop: fn(&Line) -> bool) {
        let mut stops = (0..self.lines.len()).filter(|&at| is_stop(&self.lines[at]));
        self.cursor = if by > 0 {
            stops.find(|&at| at > self.cursor)
        } else {
            stops.rfind(|&at| at < self.cursor)
        }
        .unwrap_or(self.cursor);
    }

    /// For the finding under the cursor, or as a new one on the line there.
    pub(super) fn take_text(&mut self, text: String) -> Effects {
        match &self.lines[self.cursor] {
            Line::Finding(at) => {
                (
                    self.review.findings[*at].text,
                    self.review.findings[*at].dropped,
                ) = (Some(text), false)
            }
            Line::Diff {
                file,
                place: (line, side),
                ..
            } => {
                let path = self.review.files[*file].path.clone();
                let key = crate::text::digest([&path, &line.to_string(), &text])[..16].to_owned();
                let (confidence, sources) = (Certainty::Sure, vec![OPERATOR.to_owned()]);
                self.review.findings.push(ReviewFinding {
                    key,
                    path,
                    line: *line,
                    side: *side,
                    confidence,
                    sources,
                    problem: text.clone(),
                    text: Some(text),
                    ..ReviewFinding::default()
                });
                self.lay_out();
                self.cursor = self
                    .lines
                    .iter()
                    .position(|line| matches!(line, Line::Finding(at) if at + 1 == self.review.findings.len()))
                    .unwrap_or(self.cursor);
            }
            _ => {}
        }
        self.saving()
    }
}

impl App {
    pub(super) fn start_review(&mut self) -> Effects {
        match self.current_row().and_then(|row| {
            Some((
                row.snapshot.repo.clone(),
                row.ticket
                    .as_ref()
                    .filter(|ticket| ticket.pull.is_some())?
                    .number,
            ))
        }) {
            Some((repo, number)) => self.wait_for(
                &format!("Reading #{number}{}", self.sending_to()),
                Effect::Review { repo, number },
            ),
            None => self.say("Only a pull request can be reviewed; {reviews} lists them."),
        }
    }

    fn sending_to(&self) -> String {
        self.model
            .as_ref()
            .map(|destination| format!("; its text goes to {destination}"))
            .unwrap_or_default()
    }

    pub(super) fn consult(&mut self) -> Effects {
        let [(row, entry)] = self.override_targets()[..] else {
            return self.say("Ask about one row at a time.");
        };
        let is_planning = row
            .entries
            .iter()
            .any(|entry| entry.item.kind == Kind::Planning);
        let effect = Effect::Consult {
            subject: row.subject().clone(),
            action: entry.chosen().clone(),
            is_planning,
        };
        match self.model {
            Some(_) => self.wait_for(&format!("Asking the model{}", self.sending_to()), effect),
            None => {
                self.say("No model is set; judge.url and judge.model in your config.toml set one.")
            }
        }
    }

    pub(super) fn review_command(&mut self, command: Command) -> Effects {
        let Some(Layer::Review(state)) = self.layers.last_mut() else {
            return Vec::new();
        };
        let finding = if let Line::Finding(at) = state.lines[state.cursor] {
            Some(&mut state.review.findings[at])
        } else {
            None
        };
        match (command, finding) {
            (Command::Move(motion), _) => {
                state.cursor =
                    motion.from(state.cursor, state.lines.len(), state.viewport.height.get())
            }
            (Command::Step(by), _) => state.jump(by, |line| matches!(line, Line::Finding(_))),
            (Command::TurnGroup(by), _) => state.jump(by, |line| matches!(line, Line::File(_))),
            (Command::Keep, Some(finding)) => finding.dropped ^= true,
            (Command::Bucket, Some(finding)) => finding.bucket = following(finding.bucket),
            (Command::Verdict, _) => {
                state.review.chosen = Some(following(state.review.verdict().0))
            }
            (Command::Edit, Some(finding)) => {
                let text = finding.draft();
                return self.write_finding(text);
            }
            (Command::Keep | Command::Bucket | Command::Edit, None) => {
                return self.say("There is no finding here; {next_finding} goes to the next.");
            }
            (Command::Add, _) => match state.lines[state.cursor] {
                Line::Diff { change, .. } if change != Change::Header => {
                    return self.write_finding(String::new());
                }
                _ => return self.say("Move to a line of the diff first."),
            },
            (Command::Save, _) => {
                return vec![Effect::Export {
                    stem: format!("pr-{}-review", state.review.number),
                    extension: "md",
                    text: crate::report::review::as_markdown(&state.review),
                }];
            }
            (Command::Preview, _) => {
                let (order, scanned_at) = (
                    Order {
                        action: state.review.action(),
                        ..state.order.clone()
                    },
                    Some(state.held.snapshot.now),
                );
                let repo = order.subject.repo.clone();
                return self.prepare(
                    Some(&repo),
                    Request::Apply {
                        orders: vec![order],
                        scanned_at,
                        scopes: Scope::all(),
                    },
                );
            }
            _ => {}
        }
        if matches!(command, Command::Keep | Command::Bucket | Command::Verdict) {
            state.saving()
        } else {
            Vec::new()
        }
    }

    fn write_finding(&mut self, text: String) -> Effects {
        let Some(Layer::Review(state)) = self.layers.last() else {
            return Vec::new();
        };
        // A draft is found again by its place in the code, as the cursor's position does not last.
        let place = match &state.lines[state.cursor] {
            Line::Finding(at) => state.review.findings[*at].key.clone(),
            Line::Diff {
                file,
                place: (line, side),
                ..
            } => {
                format!("{}:{line} {side:?}", state.review.files[*file].path)
            }
            Line::Summary | Line::File(_) => String::new(),
        };
        let items = vec![crate::tui::dialogs::Held {
            id: format!("{} {place}", state.held.id),
            ..state.held.clone()
        }];
        let action = Action::comment(text);
        let editor = Editor::new(
            "Your comment".to_owned(),
            items.clone(),
            action.clone(),
            self.drafts.get(&Editor::draft_key(&items, &action)),
        );
        self.layers.push(Layer::Editor(Box::new(editor)));
        Vec::new()
    }
}
