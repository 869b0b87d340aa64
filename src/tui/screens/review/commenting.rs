//! What the reviewer writes and decides: comments, suggestions, replies, the body and the verdict.

use std::collections::BTreeSet;

use strum::IntoEnumIterator;

use super::ReviewScreen;
use super::lines::ReviewLine;
use crate::domain::action::Action;
use crate::domain::item::{Order, Scope, Target};
use crate::domain::review::{Bucket, Certainty, Change, DraftAnchor, ReviewFinding, Side};
use crate::engine::Request;
use crate::review::OPERATOR;
use crate::text::{count, digest};
use crate::tui::board::{DecisionState, FrozenItem, RowItem, SubjectRow};
use crate::tui::commands::KeyCommand;
use crate::tui::screen::{Reaction, Reactions, open, prepare, say};
use crate::tui::screens::compose::compose;
use crate::tui::screens::editor::{EditorDialog, TextUse};
use crate::tui::sitting::Sitting;

/// What the open editor's text is for.
pub enum BeingWritten {
    Body,
    /// A finding that may not be among the review's yet.
    Comment(Box<ReviewFinding>),
}

/// Returns the next variant, or the first one after the last.
fn next_variant<T: IntoEnumIterator + PartialEq + Copy>(value: T) -> T {
    T::iter()
        .cycle()
        .skip_while(|other| *other != value)
        .nth(1)
        .unwrap_or(value)
}

/// Wraps the lines in a suggestion block, whose fence is longer than any run of backticks in them.
fn suggestion_block(lines: &[String]) -> String {
    let text = lines.join("\n");
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}suggestion\n{text}\n{fence}")
}

impl ReviewScreen {
    fn order(&self) -> Order {
        crate::scan::reviews::with_action(
            &self.ticket,
            self.review.as_chosen().action(),
            &self.snapshot,
        )
        .order()
    }

    /// Returns the queue's row and item for a thread. A decision made in the review is stored on
    /// that item, so the queue shows it too.
    pub(super) fn thread_row<'a>(
        &self,
        at: usize,
        sitting: &'a Sitting,
    ) -> Option<(&'a SubjectRow, &'a RowItem)> {
        let wanted = &self.ticket.threads()[at].id;
        let entry = sitting.board.entries().find(|entry| {
            matches!(&entry.item.subject.target, Target::Thread { id, .. } if id == wanted)
                && entry.item.subject.repo == self.snapshot.repo
        })?;
        Some((sitting.board.row_of(&entry.item.id)?, entry))
    }

    pub(super) fn write(&mut self, command: KeyCommand, sitting: &Sitting) -> Reactions {
        match (command, self.current()) {
            (KeyCommand::Verdict, _) => {
                self.review.chosen = Some(next_variant(self.review.as_chosen().verdict().0));
                self.save()
            }
            (KeyCommand::WriteBody, _)
            | (KeyCommand::Add | KeyCommand::Edit, ReviewLine::Summary) => {
                self.open_editor(BeingWritten::Body, self.review.body.clone(), sitting)
            }
            (KeyCommand::Suggest | KeyCommand::Bucket, ReviewLine::Thread(_)) => {
                say("That is not for a thread; {answer} replies.")
            }
            (_, ReviewLine::Thread(at)) => self.answer(command, at, sitting),
            (KeyCommand::Reply | KeyCommand::ResolveQuietly, _) => {
                say("There is no thread here; {next_finding} goes to the next.")
            }
            (
                KeyCommand::Add | KeyCommand::Suggest,
                ReviewLine::Code { .. } | ReviewLine::File(_),
            ) => self
                .begin_comment(command == KeyCommand::Suggest, sitting)
                .unwrap_or_else(say),
            (KeyCommand::Suggest, _) => say("Move to a line of the diff first."),
            (_, ReviewLine::Finding(at)) => self.change_finding(command, at, sitting),
            _ => say("There is no finding here; {next_finding} goes to the next."),
        }
    }

    fn answer(&self, command: KeyCommand, at: usize, sitting: &Sitting) -> Reactions {
        let Some((row, entry)) = self.thread_row(at, sitting) else {
            return say("This thread has only just come; try again in a moment.");
        };
        let item = FrozenItem {
            is_meant_alone: true,
            ..FrozenItem::new(row, &entry.item)
        };
        match (command, entry.chosen()) {
            (KeyCommand::Drop, _) => vec![Reaction::Decide(vec![(item.id, None)])],
            (KeyCommand::ResolveQuietly, _) => {
                vec![Reaction::add_to_each(&[item], &entry.resolving())]
            }
            (_, reply @ Action::Reply { .. })
                if entry.is_approved() || entry.state() == DecisionState::Changed =>
            {
                compose(vec![item], reply.clone(), sitting)
            }
            _ => compose(
                vec![item],
                Action::Reply {
                    body: String::new(),
                    resolve: false,
                },
                sitting,
            ),
        }
    }

    fn change_finding(&mut self, command: KeyCommand, at: usize, sitting: &Sitting) -> Reactions {
        let finding = &mut self.review.findings[at];
        match command {
            KeyCommand::Add => (finding.dropped, finding.chosen) = (false, true),
            KeyCommand::Drop => {
                (finding.dropped, finding.chosen) = (!finding.dropped, finding.dropped)
            }
            KeyCommand::Bucket => finding.bucket = next_variant(finding.bucket),
            _ => {
                let (text, finding) = (finding.draft(), finding.clone());
                return self.open_editor(BeingWritten::Comment(finding.into()), text, sitting);
            }
        }
        self.edited.insert(finding.key.clone());
        self.save()
    }

    /// The selected lines of one file, as this diff numbers them: the first, the last, and their
    /// side.
    fn selection(&self, file: usize) -> Result<(u32, u32, Side), &'static str> {
        let start = self.range_start.unwrap_or(self.cursor);
        let selected = &self.lines[start.min(self.cursor)..=start.max(self.cursor)];
        let code = Vec::from_iter(selected.iter().filter_map(|line| self.code(*line)));
        let is_elsewhere = |line: &ReviewLine| {
            matches!(line, ReviewLine::Code { file: other,
            .. } if *other != file)
        };
        let code = &code[code
            .iter()
            .take_while(|it| it.change == Change::Header)
            .count()..];
        if selected.iter().any(is_elsewhere) || code.iter().any(|it| it.change == Change::Header) {
            return Err("A range must lie within one hunk.");
        }
        // A range with both removed and other lines is on the new side, so its removed lines are
        // left out.
        let side = if code.iter().all(|it| it.change == Change::Removed) {
            Side::Left
        } else {
            Side::Right
        };
        let numbers = Vec::from_iter(code.iter().map(|it| it.place()).filter(|it| it.1 == side));
        match (numbers.first(), numbers.last()) {
            (Some(first), Some(last)) => Ok((first.0, last.0, side)),
            _ => Err("Move to a line of the diff first."),
        }
    }

    /// Places the draft on the selected lines. A comment is numbered by the whole change at its
    /// head, whichever diff it was written on.
    fn place_comment(&self, file: usize, draft: &mut ReviewFinding) -> Result<(), &'static str> {
        let (first, last, side) = self.selection(file)?;
        (draft.start_line, draft.line, draft.side) = ((first < last).then_some(first), last, side);
        draft.anchor = DraftAnchor::at(&self.diff.files[file], draft.start_line, last, side);
        if !self.diff.is_numbered_like_whole(&self.review.head, side) {
            let whole = self.review.file(&draft.path);
            let found = whole
                .zip(draft.anchor.as_ref())
                .and_then(|(whole, anchor)| anchor.follow(whole, side));
            match found.filter(|it| it.are_same) {
                Some(found) => (draft.start_line, draft.line) = (found.start_line, found.line),
                // GitHub has no place for lines that came and went within the pull request, so the
                // comment is on the file.
                None => (draft.start_line, draft.line, draft.anchor) = (None, 0, None),
            }
        }
        Ok(())
    }

    fn begin_comment(
        &mut self,
        suggests: bool,
        sitting: &Sitting,
    ) -> Result<Reactions, &'static str> {
        let file = self
            .current_file()
            .ok_or("Move to a line of the diff first.")?;
        let mut draft = ReviewFinding {
            path: self.diff.files[file].path.clone(),
            // The comment is optional, so that the reviewer's own words do not pre-fill a verdict.
            bucket: Bucket::Optional,
            confidence: Certainty::Sure,
            sources: vec![OPERATOR.to_owned()],
            ..ReviewFinding::default()
        };
        if self.current() != ReviewLine::File(file) {
            self.place_comment(file, &mut draft)?;
        }
        let is_in_diff = self.review.is_in_diff(&draft);
        // A comment outside the diff keeps no anchor. Only the diff is searched after a push, so
        // any match would be a different line.
        draft.anchor = draft.anchor.filter(|_| is_in_diff);
        let text = match &draft.anchor {
            _ if !suggests => String::new(),
            Some(anchor) if draft.side == Side::Right && is_in_diff => {
                suggestion_block(&anchor.lines)
            }
            _ => {
                return Err(
                    "GitHub takes a suggestion only on new or unchanged lines of the pull \
                     request's diff.",
                );
            }
        };
        Ok(self.open_editor(BeingWritten::Comment(draft.into()), text, sitting))
    }

    /// Opens the editor. The draft of an unfinished text is stored under its place in the code or
    /// its finding's key, because positions in the list do not last.
    fn open_editor(&mut self, what: BeingWritten, text: String, sitting: &Sitting) -> Reactions {
        let (title, place) = match &what {
            BeingWritten::Body => ("The body of your review".to_owned(), "body".to_owned()),
            BeingWritten::Comment(finding) if finding.key.is_empty() => {
                let side = if finding.side == Side::Left {
                    "Left"
                } else {
                    "Right"
                };
                (
                    format!("Your comment on {}", finding.place()),
                    format!("{} {side}", finding.place()),
                )
            }
            BeingWritten::Comment(finding) => (
                format!("Your comment on {}", finding.place()),
                finding.key.clone(),
            ),
        };
        let order = self.order();
        let item = FrozenItem {
            guessed_labels: Vec::new(),
            is_meant_alone: true,
            id: format!("{} {place}", order.id),
            basis: order.basis,
            target: order.subject.target,
            offered: None,
            snapshot: self.snapshot.clone(),
            staged: Vec::new(),
        };
        let mut editor =
            EditorDialog::new(title, vec![item], Action::comment(text), &sitting.drafts);
        editor.text_use = TextUse::HandBack;
        editor.may_be_empty = matches!(what, BeingWritten::Body);
        editor.enter_suggestion();
        self.being_written = Some(what);
        open(editor)
    }

    pub(super) fn keep_written(&mut self, text: &str) -> Reactions {
        match self.being_written.take() {
            Some(BeingWritten::Body) => text.clone_into(&mut self.review.body),
            Some(BeingWritten::Comment(finding))
                if finding
                    .anchor
                    .as_ref()
                    .is_some_and(|it| suggestion_block(&it.lines) == text) =>
            {
                return say("That suggestion changes nothing, so it is not kept.");
            }
            Some(BeingWritten::Comment(mut finding)) => {
                if finding.key.is_empty() {
                    digest([finding.place().as_str(), text])[..16].clone_into(&mut finding.key);
                    text.clone_into(&mut finding.problem);
                }
                (finding.text, finding.dropped) = (Some(text.to_owned()), false);
                self.edited.insert(finding.key.clone());
                self.review
                    .findings
                    .retain(|other| other.key != finding.key);
                self.review.findings.push(*finding);
                self.range_start = None;
                if let Some(file) = self.current_file() {
                    self.files[file].is_folded = false;
                }
                self.lay_out(ReviewLine::Finding(self.review.findings.len() - 1));
            }
            None => {}
        }
        self.save()
    }

    fn thread_entries<'a>(&self, sitting: &'a Sitting) -> impl Iterator<Item = &'a RowItem> {
        sitting.board.entries().filter(|entry| {
            let subject = &entry.item.subject;
            matches!(subject.target, Target::Thread { number, .. } if number == self.review.number)
                && subject.repo == self.snapshot.repo
        })
    }

    /// What the operator has approved on this pull request's threads.
    pub(super) fn answers(&self, sitting: &Sitting) -> Vec<Order> {
        let approved = self
            .thread_entries(sitting)
            .filter(|it| it.is_approved() && !it.chosen().is_keep());
        approved
            .map(|entry| Order {
                action: entry.chosen().clone(),
                ..entry.item.order()
            })
            .collect()
    }

    /// Returns a warning for each thing that the operator has written or decided, but that would
    /// not be posted now.
    pub(super) fn left_out(&self, sitting: &Sitting) -> Vec<String> {
        let lapsed = self
            .thread_entries(sitting)
            .filter(|it| it.state() == DecisionState::Changed);
        let lapsed = lapsed.map(|it| {
            format!(
                "Left out: your answer on {}, as more has happened since.",
                it.item.subject.target.name()
            )
        });
        let prefix = format!("{} ", self.item_id);
        let places = BTreeSet::from_iter(
            sitting
                .drafts
                .keys()
                .filter_map(|key| key.strip_prefix(&prefix)),
        );
        let unfinished = places.into_iter().map(|place| {
            let place = ["comment", "Left", "Right"]
                .iter()
                .fold(place, |rest, word| rest.trim_end_matches(word).trim_end());
            format!("Left out: a text that you began and did not finish ({place}).")
        });
        lapsed.chain(unfinished).collect()
    }

    /// Asks for the preview of the answers to threads and the review. The review comes last,
    /// because it cannot be taken back.
    pub(super) fn preview(&self, sitting: &Sitting) -> Reactions {
        let mut orders = self.answers(sitting);
        if self.review.as_chosen().says_something() {
            orders.push(self.order());
        } else if orders.is_empty() {
            return say(
                "There is nothing to post: {add_finding} comments, {body} writes the body, \
                 {verdict} approves. On a finding, {add_finding} keeps it.",
            );
        }
        let request = Request::Apply {
            orders,
            scanned_at: Some(self.snapshot.now),
            scopes: Scope::all(),
        };
        let mut left_out = self.left_out(sitting);
        let untouched = self.review.kept().filter(|it| !it.is_operators()).count();
        if untouched > 0 {
            left_out.push(format!(
                "Left out: {} that you have not kept.",
                count(untouched, "finding")
            ));
        }
        prepare(Some(&self.snapshot.repo), request, left_out)
    }
}
