//! Review threads, and what became of the lines they flag.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Author, Comment};
use crate::domain::review::{DiffLine, diff_lines};
use crate::text::alignment::Passage;

/// The most characters kept of a line. An excerpt is stored in the cache, and a line can be a
/// megabyte long.
const LONGEST_LINE: usize = 2000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Thread {
    pub id: String,
    pub path: String,
    /// The thread's current line, or `None` if the thread is outdated or on a whole file.
    pub line: Option<u32>,
    pub original_line: Option<u32>,
    pub original_start_line: Option<u32>,
    pub original_commit: Option<String>,
    pub on_deleted_side: bool,
    pub diff_hunk: String,
    pub outdated: bool,
    pub resolved: bool,
    pub resolved_by: Option<Author>,
    /// A thread always has at least one comment.
    pub comments: Vec<Comment>,
}

impl Thread {
    pub fn opening(&self) -> &Comment {
        &self.comments[0]
    }

    /// Whether the commit was made after the thread began.
    pub fn came_before(&self, commit: &super::Commit) -> bool {
        commit.committed_at >= self.opening().created_at
            && self.original_commit.as_ref() != Some(&commit.sha)
    }

    pub fn shown_line(&self) -> Option<u32> {
        self.line.or(self.original_line)
    }

    /// `12` or `10-12`, as the lines were numbered when the comment was made.
    pub fn range(&self) -> String {
        match (self.original_start_line, self.original_line) {
            (Some(start), Some(end)) if start < end => format!("{start}-{end}"),
            (_, end) => end.map(|end| end.to_string()).unwrap_or_default(),
        }
    }

    /// The lines that the comment is about. Empty on a whole file, on deleted lines, or if the hunk
    /// is too short.
    pub fn flagged_lines(&self) -> Vec<DiffLine<'_>> {
        let (Some(end), false) = (self.original_line, self.on_deleted_side) else {
            return Vec::new();
        };
        let span = 1 + end.saturating_sub(self.original_start_line.unwrap_or(end)) as usize;
        let mut lines: Vec<_> = diff_lines(&self.diff_hunk).collect();
        if !lines.last().is_some_and(DiffLine::is_on_new_side) {
            return Vec::new();
        }
        lines.retain(DiffLine::is_on_new_side);
        lines
            .len()
            .checked_sub(span)
            .map(|start| lines.split_off(start))
            .unwrap_or_default()
    }

    /// `src/net.rs:12`, or the path alone.
    pub fn place(&self) -> String {
        self.shown_line()
            .map_or_else(|| self.path.clone(), |line| format!("{}:{line}", self.path))
    }

    /// The comment whose suggestion counts, and the text of its suggestion blocks.
    ///
    /// It is the latest that is not hidden. A passer-by's does not replace a reviewer's.
    pub fn suggestion(&self) -> Option<(&Comment, Vec<String>)> {
        let opener = &self.opening().author;
        let has_a_say = |it: &Author| it.is_insider() || it.is_viewer || it.same_person(opener);
        self.comments
            .iter()
            .filter(|comment| !comment.is_hidden)
            .map(|comment| (comment, crate::text::suggestions(&comment.body)))
            .filter(|(_, blocks)| !blocks.is_empty())
            .max_by_key(|(comment, _)| has_a_say(&comment.author))
    }

    /// The flagged lines, below the rest of the hunk as it was on the new side.
    pub fn passage(&self) -> Passage<'_> {
        let lines = diff_lines(&self.diff_hunk).filter(DiffLine::is_on_new_side);
        let mut above: Vec<&str> = lines.map(|line| line.text).collect();
        Passage {
            lines: above.split_off(above.len() - self.flagged_lines().len()),
            above,
            below: Vec::new(),
        }
    }

    /// The number of the first flagged line in this version of the file, if its place there is
    /// sure.
    pub fn line_in(&self, file: &str) -> Option<usize> {
        let lines = Vec::from_iter(file.lines());
        Some(self.passage().place_in(&lines)?.standing.range().start + 1)
    }

    /// The zero-based range of the flagged lines in the file at the head, for a thread whose lines
    /// have not changed.
    pub fn unchanged_place(&self, file: &[&str]) -> Option<Range<usize>> {
        match self.line.map(|it| it as usize) {
            Some(line) if !self.on_deleted_side => {
                Some(line.saturating_sub(self.flagged_lines().len())..line)
            }
            _ => Some(self.passage().place_in(file)?.standing.range()),
        }
    }

    /// The last person to write in it.
    pub fn last_speaker(&self) -> &Author {
        &self.comments.last().unwrap_or(self.opening()).author
    }
}

/// A place in a file, with some lines around it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub path: String,
    /// The number of the excerpt's first line, counted from 1.
    pub first_line: usize,
    pub lines: Vec<String>,
    /// The zero-based range of the file's lines at the place. It is empty if the code there is
    /// gone.
    pub place: Range<usize>,
}

impl Excerpt {
    pub fn around(path: &str, file: &[&str], place: Range<usize>, context: usize) -> Self {
        let start = place.start.saturating_sub(context);
        let lines = file.iter().take(place.end + context).skip(start);
        Self {
            path: path.to_owned(),
            first_line: start + 1,
            lines: lines
                .map(|line| line.chars().take(LONGEST_LINE).collect())
                .collect(),
            place,
        }
    }
}

/// What the pull request's commits did to a thread's flagged lines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LineHistory {
    Unchanged,
    Changed(LineChange),
    /// The history cannot be told, for this reason.
    Unknown(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LineChange {
    pub extent: ChangeExtent,
    /// The commit whose own diff made the change. After a rewrite of history there may be none.
    pub commit: Option<String>,
    /// The place at the head. `None` if the file is gone, or no place is sure.
    pub now: Option<Excerpt>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum ChangeExtent {
    /// The flagged lines are gone or altered.
    #[default]
    Flagged,
    /// The suggestion has replaced the flagged lines.
    Suggested,
    /// The flagged lines are unchanged, but lines right beside them changed. That is evidence only
    /// if the author says that it is done.
    Beside,
}

/// Where a thread stands. The first variant that applies is used.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    strum::EnumIter,
    strum::EnumMessage,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ThreadState {
    /// The author refused or disputes it, and the reviewer has not given way.
    Declined,
    /// The suggestion stands in the thread's place.
    Applied,
    /// The flagged lines are gone or altered. A change within three lines counts too, if the author
    /// says that it is done.
    Changed,
    /// The reviewer agreed, took it back, or approved a later head.
    Accepted,
    /// The author says that it is done, and no commit shows it.
    Done,
    /// The author replied last.
    Answered,
    /// None of these holds.
    Unanswered,
}

impl ThreadState {
    /// Whether someone says that the thread is settled, though no commit shows it.
    pub fn is_settled_in_words(self) -> bool {
        matches!(self, Self::Accepted | Self::Done)
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RequestKind {
    Bug,
    Feature,
}
