//! A review being read: the diff as one list of lines, with the findings among them.
//! Every change is saved as it is made, and nothing is posted before the preview.

mod draw;

use std::collections::HashMap;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;
use strum::IntoEnumIterator;

use super::editor::{EditorDialog, TextUse};
use crate::engine::Request;
use crate::model::{
    Action, Certainty, Change, Order, PullReview, ReviewFinding, Scope, Side, Snapshot, Ticket,
};
use crate::review::OPERATOR;
use crate::text::digest;
use crate::tui::board::FrozenItem;
use crate::tui::commands::{KeyCommand, KeyContext};
use crate::tui::effects::SideEffect;
use crate::tui::screen::{KeyMode, Reactions, Screen, open, perform, prepare, say, usual};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::Viewport;

/// Files and findings go by their position in the review.
enum ReviewLine {
    Summary,
    File(usize),
    Finding(usize),
    Diff {
        file: usize,
        change: Change,
        line: u32,
        side: Side,
        text: String,
    },
}

pub struct ReviewScreen {
    review: PullReview,
    /// The pull request as it was read for this review.
    order: Order,
    item: FrozenItem,
    lines: Vec<ReviewLine>,
    cursor: usize,
    viewport: Viewport,
}

/// A finding stands below its line. Those outside the diff come first.
fn lay_out(review: &PullReview) -> Vec<ReviewLine> {
    let mut by_place = HashMap::<_, Vec<usize>>::new();
    for (at, finding) in review.findings.iter().enumerate() {
        by_place
            .entry((&finding.path, finding.line, finding.side))
            .or_default()
            .push(at);
    }
    let mut diff = Vec::new();
    for (at, file) in review.files.iter().enumerate() {
        diff.push(ReviewLine::File(at));
        for shown in file.lines() {
            let (line, side) = shown.place();
            diff.push(ReviewLine::Diff {
                file: at,
                change: shown.change,
                line,
                side,
                text: shown.text.to_owned(),
            });
            if shown.change != Change::Header
                && let Some(findings) = by_place.remove(&(&file.path, line, side))
            {
                diff.extend(findings.into_iter().map(ReviewLine::Finding));
            }
        }
    }
    let mut elsewhere: Vec<usize> = by_place.into_values().flatten().collect();
    elsewhere.sort();
    let mut lines = vec![ReviewLine::Summary];
    lines.extend(elsewhere.into_iter().map(ReviewLine::Finding));
    lines.extend(diff);
    lines
}

/// The next variant, going round.
fn following<T: IntoEnumIterator + PartialEq + Copy>(value: T) -> T {
    T::iter()
        .cycle()
        .skip_while(|other| *other != value)
        .nth(1)
        .unwrap_or(value)
}

impl ReviewScreen {
    pub fn new(review: PullReview, ticket: &Ticket, snapshot: Snapshot) -> Self {
        let order = crate::scan::reviews::with_action(ticket, Action::Keep, &snapshot).order();
        let item = FrozenItem {
            is_meant_alone: true,
            id: order.id.clone(),
            basis: order.basis.clone(),
            target: order.subject.target.clone(),
            offered: None,
            snapshot: snapshot.into(),
        };
        Self {
            lines: lay_out(&review),
            review,
            order,
            item,
            cursor: 0,
            viewport: Viewport::default(),
        }
    }

    fn save(&self) -> Reactions {
        perform(SideEffect::SaveReview {
            repo: self.order.subject.repo.clone(),
            number: self.review.number,
            saved: self.review.saved(),
        })
    }

    fn jump(&mut self, by: isize, is_stop: fn(&ReviewLine) -> bool) {
        let stops_at = |at: &usize| is_stop(&self.lines[*at]);
        let found = if by > 0 {
            (self.cursor + 1..self.lines.len()).find(stops_at)
        } else {
            (0..self.cursor).rfind(stops_at)
        };
        self.cursor = found.unwrap_or(self.cursor);
    }

    fn on_finding_command(&mut self, command: KeyCommand, sitting: &Sitting) -> Reactions {
        let ReviewLine::Finding(at) = self.lines[self.cursor] else {
            return say("There is no finding here; {next_finding} goes to the next.");
        };
        let finding = &mut self.review.findings[at];
        match command {
            KeyCommand::Drop => finding.dropped = !finding.dropped,
            KeyCommand::Bucket => finding.bucket = following(finding.bucket),
            _ => {
                let finding = &self.review.findings[at];
                return self.write_comment(&finding.key, finding.draft(), sitting);
            }
        }
        self.save()
    }

    fn begin_finding(&self, sitting: &Sitting) -> Reactions {
        match self.lines[self.cursor] {
            ReviewLine::Diff {
                file,
                change,
                line,
                side,
                ..
            } if change != Change::Header => {
                let side = match side {
                    Side::Left => "Left",
                    Side::Right => "Right",
                };
                let place = format!("{}:{line} {side}", self.review.files[file].path);
                self.write_comment(&place, String::new(), sitting)
            }
            _ => say("Move to a line of the diff first."),
        }
    }

    /// A draft is found again by its place in the code, as the cursor's position does not last.
    fn write_comment(&self, place: &str, text: String, sitting: &Sitting) -> Reactions {
        let item = FrozenItem {
            id: format!("{} {place}", self.item.id),
            ..self.item.clone()
        };
        let title = "Your comment".to_owned();
        let mut editor =
            EditorDialog::new(title, vec![item], Action::comment(text), &sitting.drafts);
        editor.text_use = TextUse::HandBack;
        open(editor)
    }

    fn add_finding(&mut self, file: usize, line: u32, side: Side, text: &str) {
        let path = self.review.files[file].path.clone();
        let added = self.review.findings.len();
        self.review.findings.push(ReviewFinding {
            key: digest([&path, &line.to_string(), &text.to_owned()])[..16].to_owned(),
            path,
            line,
            side,
            confidence: Certainty::Sure,
            sources: vec![OPERATOR.to_owned()],
            problem: text.to_owned(),
            text: Some(text.to_owned()),
            ..ReviewFinding::default()
        });
        self.lines = lay_out(&self.review);
        let is_added = |line: &ReviewLine| matches!(line, ReviewLine::Finding(at) if *at == added);
        self.cursor = self.lines.iter().position(is_added).unwrap_or(self.cursor);
    }

    fn preview(&self) -> Reactions {
        let order = Order {
            action: self.review.action(),
            ..self.order.clone()
        };
        let request = Request::Apply {
            orders: vec![order],
            scanned_at: Some(self.item.snapshot.now),
            scopes: Scope::all(),
        };
        prepare(Some(&self.order.subject.repo), request, Vec::new())
    }

    fn export(&self) -> Reactions {
        perform(SideEffect::Export {
            stem: format!("pr-{}-review", self.review.number),
            extension: "md",
            text: crate::report::review::as_markdown(&self.review),
        })
    }
}

impl Screen for ReviewScreen {
    fn keys(&self) -> KeyMode {
        KeyMode::Commands(KeyContext::Review)
    }

    fn on_command(&mut self, command: KeyCommand, sitting: &Sitting) -> Reactions {
        match command {
            KeyCommand::Move(motion) => {
                self.cursor = self.viewport.moved(self.cursor, self.lines.len(), motion)
            }
            KeyCommand::Jump(by) => self.jump(by, |line| matches!(line, ReviewLine::Finding(_))),
            KeyCommand::TurnGroup(by) => self.jump(by, |line| matches!(line, ReviewLine::File(_))),
            KeyCommand::Drop | KeyCommand::Bucket | KeyCommand::Edit => {
                return self.on_finding_command(command, sitting);
            }
            KeyCommand::Verdict => {
                let (verdict, _) = self.review.verdict();
                self.review.chosen = Some(following(verdict));
                return self.save();
            }
            KeyCommand::Add => return self.begin_finding(sitting),
            KeyCommand::Save => return self.export(),
            KeyCommand::Preview => return self.preview(),
            _ => return usual(command),
        }
        Vec::new()
    }

    /// For the finding under the cursor, or as a new one on the line there.
    fn on_edited(&mut self, text: &str) -> Reactions {
        match self.lines[self.cursor] {
            ReviewLine::Finding(at) => {
                let finding = &mut self.review.findings[at];
                finding.text = Some(text.to_owned());
                finding.dropped = false;
            }
            ReviewLine::Diff {
                file, line, side, ..
            } => self.add_finding(file, line, side, text),
            ReviewLine::Summary | ReviewLine::File(_) => {}
        }
        self.save()
    }

    fn draw(&self, frame: &mut Frame, area: Rect, _: &Sitting) -> Span<'static> {
        self.draw_lines(frame, area);
        self.status_line()
    }
}
