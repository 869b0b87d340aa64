//! Keys that take the line under the cursor to an editor, the browser, the clipboard or the clone.

use super::ReviewScreen;
use super::lines::ReviewLine;
use crate::domain::review::{Change, ReviewFinding, Side};
use crate::tui::commands::KeyCommand;
use crate::tui::effects::{Inquiry, SideEffect};
use crate::tui::screen::{Reaction, Reactions, perform, say, wait};

impl ReviewScreen {
    /// Returns a line's number on the new side. For a removed line, that is the line that follows
    /// it.
    fn on_new_side(&self, path: &str, line: u32, side: Side) -> u32 {
        let file = self.diff.files.iter().position(|it| it.path == path);
        let mut shown = file.into_iter().flat_map(|at| &self.files[at].lines);
        let found = shown.find(|it| it.change != Change::Header && it.place() == (line, side));
        found.map_or(line, |it| it.new)
    }

    /// Returns the path and the line number under the cursor, as the checked-out file has it.
    fn place(&self) -> Option<(&str, u32)> {
        let (path, line) = match self.current() {
            ReviewLine::Summary => return None,
            ReviewLine::File(file) => (&self.diff.files[file].path, None),
            ReviewLine::Code { file, at } => {
                let mut from_here = self.files[file].lines[at..].iter();
                (
                    &self.diff.files[file].path,
                    from_here
                        .find(|it| it.change != Change::Header)
                        .map(|it| it.new),
                )
            }
            ReviewLine::Finding(at) => {
                let ReviewFinding {
                    path, line, side, ..
                } = &self.review.findings[at];
                (path, Some(self.on_new_side(path, *line, *side)))
            }
            ReviewLine::Thread(at) => {
                let thread = &self.ticket.threads()[at];
                let side = if thread.on_deleted_side {
                    Side::Left
                } else {
                    Side::Right
                };
                let line = self.line_of(thread);
                (
                    &thread.path,
                    line.map(|line| self.on_new_side(&thread.path, line, side)),
                )
            }
        };
        Some((path, line.unwrap_or(1).max(1)))
    }

    pub(super) fn take_outside(&self, command: KeyCommand) -> Reactions {
        let (repo, number) = (self.snapshot.repo.to_string(), self.ticket.number);
        let thread = match self.current() {
            ReviewLine::Thread(at) => Some(&self.ticket.threads()[at]),
            _ => None,
        };
        match (command, self.place()) {
            (KeyCommand::CheckOut, _) => wait(
                format!("Checking out #{number}"),
                Inquiry::CheckOut { repo, number },
            ),
            (KeyCommand::Open, _) => {
                let url = thread.map_or(self.ticket.url.clone(), |it| {
                    self.ticket.url_of(it.opening())
                });
                perform(SideEffect::Browse(url.to_string()))
            }
            (KeyCommand::CopyName, Some((path, line))) => {
                perform(SideEffect::Copy(format!("{path}:{line}")))
            }
            (KeyCommand::CopyName, None) => perform(SideEffect::Copy(format!("#{number}"))),
            (_, None) => say("Move to a file first; {next_file} goes to the next."),
            (_, Some((path, line))) => {
                let thread = thread.cloned().map(Box::new);
                let mut reactions = perform(SideEffect::OpenFile {
                    repo,
                    path: path.to_owned(),
                    line: line as usize,
                    thread,
                });
                if self.snapshot.current_pull != Some(number) {
                    let notice = "This pull request is not checked out; {check_out} does that.";
                    reactions.push(Reaction::Say(notice.to_owned()));
                }
                reactions
            }
        }
    }
}
