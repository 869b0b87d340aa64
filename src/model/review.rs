//! A review of one pull request at one head commit.

use serde::{Deserialize, Serialize};

use super::{Change, DiffLine, diff_lines};

#[derive(Clone, Debug, Default)]
pub struct ChangedFile {
    pub path: String,
    pub is_deleted: bool,
    /// `None` for a binary file, or one too large to be given. Empty if only its name or mode changed.
    pub patch: Option<String>,
}

impl ChangedFile {
    pub fn lines(&self) -> impl Iterator<Item = DiffLine<'_>> {
        diff_lines(self.patch.as_deref().unwrap_or_default())
    }

    pub fn line_at(&self, line: u32, side: Side) -> Option<DiffLine<'_>> {
        self.lines().find(|found| found.is_at(line, side))
    }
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

/// Gravest first.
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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ReviewFinding {
    /// The same for the same problem on the same code, wherever its line moves to.
    pub key: String,
    pub bucket: Bucket,
    pub confidence: Certainty,
    pub path: String,
    pub line: u32,
    pub side: Side,
    pub problem: String,
    /// Of ignoring it.
    pub cost: String,
    pub fix: String,
    pub sources: Vec<String>,
    pub dropped: bool,
    /// The operator's own wording of the comment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// What a CI check or a SARIF file says of some lines.
#[derive(Clone, Debug, Default)]
pub struct Annotation {
    pub rule: std::sync::Arc<AnnotationRule>,
    /// In lower case, in the words of either source.
    pub level: String,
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
    /// From the repository's root, or absolute on the machine that made it.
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
    /// Tests first. Secrets in them are masked.
    pub files: Vec<ChangedFile>,
    pub findings: Vec<ReviewFinding>,
    pub sources: Vec<SourceOutcome>,
    pub unread: Vec<UnreadFile>,
    /// Candidates with no valid place or no cost, and nitpicks.
    pub discarded: usize,
    pub was_read_by_model: bool,
    pub notes: Vec<String>,
    /// The operator's, in place of the pre-filled one.
    pub chosen: Option<Verdict>,
}

/// What the operator made of a review. It holds for one head.
#[derive(Serialize, Deserialize)]
pub struct SavedReview {
    pub head: String,
    pub findings: Vec<ReviewFinding>,
    pub verdict: Option<Verdict>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewComment {
    pub key: String,
    pub path: String,
    pub line: u32,
    #[serde(default)]
    pub side: Side,
    /// Otherwise it goes into the review's body.
    pub in_diff: bool,
    pub body: String,
}
