//! Keys that look further into the subject under the cursor.

use super::QueueScreen;
use crate::domain::item::Pane;
use crate::domain::item::{Subject, Target};
use crate::tui::board::{Board, SubjectRow};
use crate::tui::effects::{FileAtCommit, Inquiry, SideEffect};
use crate::tui::foreground::Foreground;
use crate::tui::screen::{Reaction, Reactions, open, perform, say, wait};
use crate::tui::screens::compare::CompareScreen;
use crate::tui::sitting::Sitting;
use crate::tui::widgets::syntax::{Snippet, SnippetColours};

/// A thread's file at the head of its pull request.
pub fn head_file(row: &SubjectRow) -> Option<FileAtCommit> {
    let (commit, path) = row.head_file()?;
    Some(FileAtCommit {
        repo: row.snapshot.repo.to_string(),
        commit: commit.to_owned(),
        path: path.to_owned(),
    })
}

fn file_and_line(row: &SubjectRow) -> Option<(&String, usize)> {
    if let Some(now) = row.changed_lines() {
        return Some((&now.path, now.place.start + 1));
    }
    if let Some(thread) = row.thread() {
        return Some((&thread.path, thread.shown_line().unwrap_or(1) as usize));
    }
    match &row.subject().target {
        Target::Record { path } | Target::File { path } => Some((path, 1)),
        _ => None,
    }
}

impl QueueScreen {
    /// Returns the file to read for the thread under the cursor, if more context is wanted and the
    /// file has not been asked for yet.
    pub fn wanted_file(&mut self, board: &Board) -> Option<FileAtCommit> {
        if self.detail.context == 0 {
            return None;
        }
        let file = head_file(self.current_row(board)?)?;
        if self.detail.files.contains_key(&file) {
            return None;
        }
        self.detail.files.insert(file.clone(), None);
        Some(file)
    }

    /// Returns the code to colour for the row under the cursor, unless it was the last to be asked
    /// for.
    pub fn wanted_colours(&mut self, board: &Board) -> Option<Snippet> {
        let snippet = super::thread::snippet(self.current_row(board)?, &self.detail)?;
        (snippet != self.detail.snippet).then(|| {
            self.detail.snippet = snippet.clone();
            snippet
        })
    }

    pub fn take_colours(&mut self, snippet: &Snippet, colours: SnippetColours) {
        if *snippet == self.detail.snippet {
            self.detail.colours = colours;
        }
    }

    pub fn take_file(&mut self, file: FileAtCommit, text: Result<String, String>) {
        self.detail.files.insert(file, Some(text));
    }

    pub(super) fn open_file(&self, board: &Board) -> Reactions {
        let Some(row) = self.current_row(board) else {
            return Vec::new();
        };
        let Some((path, line)) = file_and_line(row) else {
            return say("This row is not about a file.");
        };
        let mut reactions = perform(SideEffect::OpenFile {
            repo: row.snapshot.repo.to_string(),
            path: path.clone(),
            line,
            thread: row.thread().cloned().map(Box::new),
        });
        if row.thread().is_some() && row.snapshot.current_pull != row.subject().target.number() {
            let notice =
                "That was the file as another branch has it: this pull request is not checked out.";
            reactions.push(Reaction::Say(notice.to_owned()));
        }
        reactions
    }

    pub(super) fn compare(&self, board: &Board) -> Reactions {
        let Some(row) = self.current_row(board) else {
            return Vec::new();
        };
        let duplicate = row
            .entries
            .iter()
            .find(|entry| entry.item.details.original().is_some());
        match CompareScreen::new(row, &duplicate.unwrap_or(self.main_item(row)).item) {
            Some(screen) => open(screen),
            None => say("No older issue is like this."),
        }
    }

    fn current_pull<'a>(&self, board: &'a Board) -> Option<(&'a SubjectRow, u64)> {
        let row = self.current_row(board)?;
        Some((row, row.pull_number()?))
    }

    pub(super) fn review(&self, sitting: &Sitting) -> Reactions {
        let Some((row, number)) = self.current_pull(&sitting.board) else {
            return say("Only a pull request can be reviewed; {pulls} lists them.");
        };
        let ticket = row.ticket.clone().expect("it has a number");
        wait(
            format!("Reading #{number}"),
            Inquiry::Review {
                ticket,
                snapshot: row.snapshot.clone(),
            },
        )
    }

    pub(super) fn check_out(&self, board: &Board) -> Reactions {
        let Some((row, number)) = self.current_pull(board) else {
            return say("Only a pull request can be checked out; {pulls} lists them.");
        };
        let repo = row.snapshot.repo.to_string();
        wait(
            format!("Checking out #{number}"),
            Inquiry::CheckOut { repo, number },
        )
    }

    pub(super) fn closing_report(&self, board: &Board) -> Reactions {
        let Some((row, number)) = self.current_pull(board) else {
            return say("The report is of a pull request; choose one, or one of its threads.");
        };
        let pull = row.subject().clone();
        let items = board
            .entries()
            .map(|entry| &entry.item)
            .filter(|item| {
                item.subject.repo == pull.repo && item.subject.target.number() == Some(number)
            })
            .cloned()
            .collect();
        wait(
            "Reading the journal",
            Inquiry::ClosingReport { pull, items },
        )
    }

    /// Asks for a brief to hand over. Without a selection, a thread stands for all the feedback on
    /// its pull request.
    pub(super) fn hand_over(&self, board: &Board) -> Reactions {
        let rows = self.target_rows(board);
        let ticket_of =
            |row: &SubjectRow| Some((row.snapshot.repo.clone(), row.subject().target.number()?));
        let first = rows.first().and_then(|it| ticket_of(it));
        let Some((repo, number)) =
            first.filter(|first| rows.iter().all(|it| ticket_of(it).as_ref() == Some(first)))
        else {
            return say("Choose one issue or pull request, or threads of one, to hand over.");
        };
        let all = board.entries().map(|it| &it.item);
        let items =
            all.filter(|it| it.subject.repo == repo && it.subject.target.number() == Some(number));
        let is_chosen =
            self.pane == Pane::Threads && (rows.len() > 1 || !self.list().selected.is_empty());
        let ids = rows
            .iter()
            .flat_map(|it| &it.entries)
            .map(|it| it.item.id.clone());
        let inquiry = Inquiry::HandOver {
            snapshot: rows[0].snapshot.clone(),
            number,
            items: items.cloned().collect(),
            chosen: is_chosen.then(|| ids.collect()),
        };
        wait("Writing the brief", inquiry)
    }

    pub(super) fn user_command(&self, at: usize, sitting: &Sitting) -> Reactions {
        let rows = self.target_rows(&sitting.board);
        let subjects: Vec<Subject> = rows.iter().map(|row| row.subject().clone()).collect();
        if subjects.is_empty()
            || subjects
                .iter()
                .any(|subject| subject.repo != subjects[0].repo)
        {
            return say("Choose rows of one repository for it.");
        }
        let command = sitting.keymap.user_commands[at].clone();
        perform(SideEffect::Foreground(Foreground::User(command, subjects)))
    }
}
