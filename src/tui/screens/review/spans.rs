//! Chooses the diff that is shown: which commits it covers, and how much context it has.

use tokio_util::sync::CancellationToken;

use super::ReviewScreen;
use super::lines::{ReviewLine, ShownFile};
use crate::domain::review::{Change, DiffSpan, PullDiff};
use crate::domain::ticket::Commit;
use crate::review::interdiff::{widened, without_white_space};
use crate::review::last_reviewed;
use crate::text::{count, redacted, short_sha};
use crate::tui::effects::{FileAtCommit, Inquiry, SideEffect};
use crate::tui::screen::{Reactions, perform, say, wait};

pub const CONTEXT_STEP: u32 = 10;

impl ReviewScreen {
    fn commits(&self) -> &[Commit] {
        self.ticket
            .pull
            .as_deref()
            .map_or(&[], |pull| &pull.commits)
    }

    fn commit_position(&self, sha: &str) -> Option<usize> {
        self.commits()
            .iter()
            .position(|commit| commit.sha.starts_with(sha))
    }

    pub(super) fn span_name(&self) -> String {
        let commits = self.commits();
        match &self.diff.span {
            DiffSpan::Whole => "the whole change".to_owned(),
            DiffSpan::Since(sha) => match self.commit_position(sha) {
                Some(at) => format!(
                    "since your review ({})",
                    count(commits.len() - at - 1, "commit")
                ),
                None => "since your review (force-pushed)".to_owned(),
            },
            DiffSpan::Commit(sha) => match self.commit_position(sha) {
                Some(at) => format!(
                    "commit {}/{} {}",
                    at + 1,
                    commits.len(),
                    commits[at].headline
                ),
                None => format!("commit {}", short_sha(sha)),
            },
        }
    }

    fn ask_for(&self, span: DiffSpan) -> Reactions {
        let inquiry = Inquiry::Diff {
            repo: self.snapshot.repo.to_string(),
            ticket: self.ticket.clone(),
            whole: self.review.files.clone(),
            span,
        };
        wait("Reading the diff", inquiry)
    }

    pub(super) fn other_span(&self) -> Reactions {
        match (&self.diff.span, last_reviewed(&self.ticket)) {
            (DiffSpan::Whole, Some(sha)) => self.ask_for(DiffSpan::Since(sha)),
            (DiffSpan::Whole, None) => say(
                "You have reviewed this head, or none yet; {next_commit} goes commit by commit.",
            ),
            _ => self.ask_for(DiffSpan::Whole),
        }
    }

    /// Asks for the diff of the next or previous commit. Moving past either end returns to the
    /// whole change.
    pub(super) fn turn_commit(&self, by: isize) -> Reactions {
        let commits = self.commits();
        let next = match &self.diff.span {
            DiffSpan::Commit(sha) => self
                .commit_position(sha)
                .and_then(|at| at.checked_add_signed(by)),
            _ if by > 0 => Some(0),
            _ => commits.len().checked_sub(1),
        };
        let commit = next.and_then(|at| commits.get(at));
        self.ask_for(commit.map_or(DiffSpan::Whole, |it| DiffSpan::Commit(it.sha.clone())))
    }

    pub(super) fn show(&mut self, diff: PullDiff) -> Reactions {
        self.diff = diff;
        self.unfiltered_files = None;
        self.range_start = None;
        self.read_files();
        self.colour()
    }

    /// Restarts syntax colouring for the files that are not fully coloured, beginning with the file
    /// under the cursor.
    pub(super) fn colour(&mut self) -> Reactions {
        let until = CancellationToken::new();
        self.colouring = Some(until.clone().drop_guard());
        let first = self.current_file().unwrap_or(0);
        let mut files = Vec::new();
        for at in (first..self.files.len()).chain(0..first) {
            let shown = &mut self.files[at];
            if shown.colours.len() < shown.lines.len() && !shown.is_generated {
                shown.colours.clear();
                files.push((at, self.diff.files[at].clone()));
            }
        }
        perform(SideEffect::Colour { files, until })
    }

    pub(super) fn commit_messages(&self) -> Reactions {
        let commits = match &self.diff.span {
            DiffSpan::Commit(sha) => vec![sha.clone()],
            _ => self.commits().iter().map(|it| it.sha.clone()).collect(),
        };
        wait(
            "Reading the messages",
            Inquiry::CommitMessages {
                repo: self.snapshot.repo.to_string(),
                commits,
            },
        )
    }

    pub(super) fn toggle_white_space(&mut self) -> Reactions {
        let file = self.current_file();
        match self.unfiltered_files.take() {
            Some(files) => self.diff.files = files,
            None => {
                self.unfiltered_files = Some(self.diff.files.clone());
                for file in &mut self.diff.files {
                    file.patch = file.patch.is_some().then(|| without_white_space(file));
                }
            }
        }
        self.range_start = None;
        self.read_files();
        self.lay_out(file.map_or(ReviewLine::Summary, ReviewLine::File));
        self.colour()
    }

    pub(super) fn ask_for_context(&mut self, more: u32) -> Reactions {
        self.more_context = more;
        let Some(file) = self.current_file() else {
            return say("Move to a file first; {next_file} goes to the next.");
        };
        let file = FileAtCommit {
            repo: self.snapshot.repo.to_string(),
            commit: self.diff.to.clone(),
            path: self.diff.files[file].path.clone(),
        };
        wait(format!("Reading {}", file.path), Inquiry::Context(file))
    }

    pub(super) fn widen(&mut self, path: &str, text: &str) -> Reactions {
        let Some(file) = self.diff.files.iter().position(|file| file.path == path) else {
            return Vec::new();
        };
        let place = self.code(self.current()).map(|line| line.place());
        let changed = &mut self.diff.files[file];
        changed.patch = Some(
            redacted(&widened(
                changed,
                text,
                self.more_context.min(text.lines().count() as u32),
            ))
            .into_owned(),
        );
        let shown = ShownFile {
            is_folded: false,
            ..ShownFile::new(changed, self.files[file].is_viewed)
        };
        let again = shown
            .lines
            .iter()
            .position(|it| it.change != Change::Header && Some(it.place()) == place);
        self.files[file] = shown;
        self.range_start = None;
        self.lay_out(again.map_or(ReviewLine::File(file), |at| ReviewLine::Code { file, at }));
        self.colour()
    }
}
