//! A review of one pull request at one head commit.

mod diff;

pub use diff::{Change, DiffLine, diff_lines, quoted_diff_lines};

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default)]
pub struct ChangedFile {
    pub path: String,
    /// The file's old path, if it was renamed.
    pub previous_path: Option<String>,
    pub is_deleted: bool,
    /// Its old and new mode, such as `0o100644`, where they differ.
    pub mode_change: Option<(u32, u32)>,
    /// `None` for a binary file, or one too large to be given. Empty if only its name or mode
    /// changed.
    pub patch: Option<String>,
}

impl ChangedFile {
    pub fn mode_note(&self) -> Option<String> {
        self.mode_change
            .map(|(old, new)| format!("mode {old:o} to {new:o}"))
    }

    pub fn lines(&self) -> impl Iterator<Item = DiffLine<'_>> {
        diff_lines(self.patch.as_deref().unwrap_or_default())
    }

    pub fn line_at(&self, line: u32, side: Side) -> Option<DiffLine<'_>> {
        self.lines().find(|found| found.is_at(line, side))
    }
}

/// Which part of a pull request's history a diff shows.
#[derive(Clone, Debug, PartialEq)]
pub enum DiffSpan {
    Whole,
    /// What the author changed since this earlier head, without what a rebase brought in.
    Since(String),
    Commit(String),
}

#[derive(Clone, Debug)]
pub struct PullDiff {
    pub span: DiffSpan,
    /// The commit by whose lines the new side is numbered.
    pub to: String,
    pub files: Vec<ChangedFile>,
    /// Notes on what the diff lacks, or why it is not the span that was asked for.
    pub remarks: Vec<String>,
}

impl PullDiff {
    /// Whether it numbers the lines of that side as the whole change at `head` does.
    pub fn is_numbered_like_whole(&self, head: &str, side: Side) -> bool {
        match side {
            Side::Right => self.to == head,
            Side::Left => self.span == DiffSpan::Whole,
        }
    }
}

/// The lines that a draft is about, and some above them. They locate the draft after a push.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DraftAnchor {
    pub above: Vec<String>,
    pub lines: Vec<String>,
}

/// What a push did to a draft's place.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum DraftMove {
    /// The draft's lines are unchanged. The value is the earlier number of the last of them.
    Followed(u32),
    LinesChanged,
    LinesGone,
}

impl DiffLine<'_> {
    pub fn is_at(&self, line: u32, side: Side) -> bool {
        self.change != Change::Header && self.place() == (line, side)
    }

    pub fn place(&self) -> (u32, Side) {
        if self.change == Change::Removed {
            (self.old, Side::Left)
        } else {
            (self.new, Side::Right)
        }
    }
}

/// `Left` is the base, for deleted code.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "UPPERCASE")]
pub enum Side {
    Left,
    #[default]
    Right,
}

/// How grave a finding is, the gravest first.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
pub enum Bucket {
    Critical,
    #[default]
    Important,
    Optional,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Certainty {
    Sure,
    #[default]
    Unsure,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
    schemars::JsonSchema,
)]
pub enum Verdict {
    #[serde(rename = "approve")]
    #[strum(serialize = "approve")]
    Approve,
    #[serde(rename = "request changes")]
    #[strum(serialize = "request changes")]
    RequestChanges,
    #[serde(rename = "needs discussion")]
    #[strum(serialize = "needs discussion")]
    NeedsDiscussion,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReviewFinding {
    /// A key that stays the same for the same problem on the same code, even if its line moves.
    pub key: String,
    pub bucket: Bucket,
    pub confidence: Certainty,
    pub path: String,
    /// The last line of a range; 0 for the whole file.
    pub line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_line: Option<u32>,
    pub side: Side,
    pub problem: String,
    /// The cost of ignoring the finding.
    pub cost: String,
    pub fix: String,
    pub sources: Vec<String>,
    pub dropped: bool,
    /// The operator has pressed a key to keep the finding.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub chosen: bool,
    /// The operator's own wording of the comment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub anchor: Option<DraftAnchor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved: Option<DraftMove>,
}

/// `a.rs:9`, `a.rs:7-9`, or the path alone for the whole file.
fn place(path: &str, start_line: Option<u32>, line: u32) -> String {
    match start_line {
        _ if line == 0 => path.to_owned(),
        Some(start) => format!("{path}:{start}-{line}"),
        None => format!("{path}:{line}"),
    }
}

impl ReviewFinding {
    /// Whether the operator wrote the finding, or pressed a key to keep it.
    pub fn is_operators(&self) -> bool {
        !self.dropped && (self.chosen || self.text.is_some())
    }

    pub fn place(&self) -> String {
        place(&self.path, self.start_line, self.line)
    }
}

impl ReviewComment {
    pub fn place(&self) -> String {
        place(&self.path, self.start_line, self.line)
    }
}

/// What a CI check or a SARIF file says of some lines.
#[derive(Clone, Debug, Default)]
pub struct Annotation {
    pub rule: std::sync::Arc<AnnotationRule>,
    pub level: AnnotationLevel,
    pub security_severity: f64,
    pub places: Vec<AnnotationPlace>,
    pub message: String,
}

#[derive(Debug, Default)]
pub struct AnnotationRule {
    pub tool: String,
    pub id: String,
    pub tags: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct AnnotationPlace {
    /// The path is relative to the repository's root, or absolute on the machine that made the
    /// annotation.
    pub path: String,
    /// How much of the end of an absolute path is known to lie within the repository.
    pub least_length: usize,
    pub lines: (u32, u32),
}

#[derive(Clone, Debug, Serialize)]
pub struct SourceOutcome {
    pub name: String,
    pub ran: bool,
    pub failed: bool,
    pub note: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct UnreadFile {
    pub path: String,
    pub why: String,
}

#[derive(Clone, Debug, Default)]
pub struct PullReview {
    pub number: u64,
    pub head: String,
    /// What the change does, in its author's words, and how its checks and conflicts stand.
    pub about: String,
    /// The changed files, with tests first. Secrets in them are masked.
    pub files: Vec<ChangedFile>,
    pub findings: Vec<ReviewFinding>,
    pub sources: Vec<SourceOutcome>,
    pub unread: Vec<UnreadFile>,
    /// How many candidates were dropped as nitpicks, or for having no valid place or no cost.
    pub discarded: usize,
    pub was_read_by_model: bool,
    pub notes: Vec<String>,
    /// The verdict that the operator chose in place of the pre-filled one.
    pub chosen: Option<Verdict>,
    /// The review's body, in the operator's words. Nothing else is ever put there in their name.
    pub body: String,
    /// The files marked as viewed, by path, each with a digest of its change at that time.
    pub viewed: BTreeMap<String, String>,
}

/// The operator's saved work on a review. The verdict holds for one head only, but their texts
/// survive a push.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SavedReview {
    pub head: String,
    pub findings: Vec<ReviewFinding>,
    pub verdict: Option<Verdict>,
    #[serde(default)]
    pub body: String,
    #[serde(default)]
    pub viewed: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewComment {
    pub key: String,
    pub path: String,
    /// The last line of a range; 0 for the whole file.
    pub line: u32,
    /// The first line of a range, in the same hunk.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_line: Option<u32>,
    #[serde(default)]
    pub side: Side,
    /// Otherwise it goes into the review's body.
    pub in_diff: bool,
    pub body: String,
}

#[derive(Clone, Copy, Debug, Default, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum AnnotationLevel {
    #[strum(serialize = "error", serialize = "failure")]
    Error,
    Warning,
    #[default]
    Note,
}
