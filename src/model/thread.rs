//! Review threads, and what became of the lines they flag.

use serde::{Deserialize, Serialize};

use super::{Author, Comment};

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
    pub fn flagged_lines(&self) -> Vec<FlaggedLine<'_>> {
        let Some(end) = self.original_line.filter(|_| !self.on_deleted_side) else { return Vec::new() };
        let span = 1 + end.saturating_sub(self.original_start_line.unwrap_or(end)) as usize;
        let hunk = self.diff_hunk.lines().filter(|line| !line.starts_with(['@', '\\']));
        if hunk.clone().next_back().is_none_or(|line| line.starts_with('-')) {
            return Vec::new();
        }
        let new_side = hunk.filter(|line| !line.starts_with('-'));
        let mut lines: Vec<_> = new_side
            .map(|line| FlaggedLine { added: line.starts_with('+'), text: line.get(1..).unwrap_or_default() })
            .collect();
        lines.len().checked_sub(span).map(|start| lines.split_off(start)).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FlaggedLine<'a> {
    /// Added by the pull request, rather than context from its base.
    pub added: bool,
    pub text: &'a str,
}

/// What the pull request's commits did to a thread's flagged lines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LineHistory {
    Unchanged,
    ChangedIn(String),
    /// Why nothing can be said.
    Unknown(String),
}
