//! Review threads, and what became of the lines they flag.

use serde::{Deserialize, Serialize};

use super::{Author, Comment, DiffLine, diff_lines};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Thread {
    pub id: String,
    pub path: String,
    /// `None` when the thread is outdated or on a whole file.
    pub line: Option<u32>,
    pub original_line: Option<u32>,
    pub original_start_line: Option<u32>,
    pub original_commit: Option<String>,
    pub on_deleted_side: bool,
    pub diff_hunk: String,
    pub outdated: bool,
    pub resolved: bool,
    pub resolved_by: Option<Author>,
    /// Never empty.
    pub comments: Vec<Comment>,
}

impl Thread {
    pub fn opening(&self) -> &Comment {
        &self.comments[0]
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

    /// The lines that the comment is about. Empty on a whole file, on deleted lines, or if the hunk is too short.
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

    /// The latest comment that suggests an edit, and the text of its suggestion blocks.
    pub fn suggestion(&self) -> Option<(&Comment, Vec<String>)> {
        self.comments
            .iter()
            .rev()
            .map(|comment| (comment, crate::text::suggestions(&comment.body)))
            .find(|(_, blocks)| !blocks.is_empty())
    }

    /// Where the flagged lines are in a version of the file, from 0, or where they would be if they were not gone.
    pub fn position_in(&self, file: &[&str]) -> usize {
        let expected =
            self.shown_line()
                .unwrap_or(1)
                .saturating_sub(self.flagged_lines().len().max(1) as u32) as usize;
        let hunk: Vec<_> = diff_lines(&self.diff_hunk)
            .filter(DiffLine::is_on_new_side)
            .collect();
        let first = hunk.len().saturating_sub(self.flagged_lines().len());
        // The first flagged line, or else the nearest line above it that is still there.
        let anchored = hunk
            .iter()
            .enumerate()
            .take(first + 1)
            .rev()
            .take(20)
            .find_map(|(at, line)| {
                let is_same = |other: &usize| {
                    line.text.contains(char::is_alphanumeric)
                        && file[*other].trim() == line.text.trim()
                };
                (0..file.len())
                    .filter(is_same)
                    .map(|other| other + first - at)
                    .min_by_key(|place| place.abs_diff(expected))
            });
        anchored.unwrap_or(expected).min(file.len())
    }
}

/// Consecutive lines of a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub path: String,
    /// From 1.
    pub first_line: usize,
    pub lines: Vec<String>,
}

impl Excerpt {
    /// The place of a thread's flagged lines in a file, with so many lines around it.
    pub fn around(thread: &Thread, path: &str, file: &str, context: usize) -> Self {
        let lines: Vec<&str> = file.lines().collect();
        let position = thread.position_in(&lines);
        let start = position.saturating_sub(context);
        let end = position + thread.flagged_lines().len().max(1) + context;
        Self {
            path: path.to_owned(),
            first_line: start + 1,
            lines: lines
                .iter()
                .take(end)
                .skip(start)
                .map(|line| line.chars().take(400).collect())
                .collect(),
        }
    }
}

/// What the pull request's commits did to a thread's flagged lines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LineHistory {
    Unchanged,
    /// The commit, and that place at the head; `None` if the file was deleted.
    ChangedIn(String, Option<Excerpt>),
    /// Why nothing can be said.
    Unknown(String),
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
