//! What a repository's own history and conventions say about an issue.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::domain::item::Confidence;

/// The insight into each open issue, by number. Those that a sync leaves unchanged are shared with
/// the previous snapshot.
pub type Insights = BTreeMap<u64, std::sync::Arc<Insight>>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Insight {
    pub kind: Option<Guess>,
    /// The guesses for the issue's area, best first.
    pub areas: Vec<Guess>,
    /// Similar older issues, best first.
    pub similar: Vec<Similar>,
    /// An older issue that it repeats nearly word for word.
    pub repeats: Option<u64>,
    /// Whether the issue shares an error message or a stack frame with the most similar one.
    pub shares_trace: bool,
    /// Merged pull requests that may have fixed the issue, best first.
    pub maybe_fixed_by: Vec<Similar>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guess {
    pub label: String,
    /// Its confidence, and how such guesses fared on held-back issues. `None` is an abstention.
    pub standing: Option<(Confidence, Tally)>,
    /// The issue's words that count most for the label.
    pub words: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Similar {
    /// This is 32 bits to save memory, as every issue has fifteen of these. GitHub's numbers fit in
    /// 32 bits.
    number: u32,
    /// The similarity, from 0 to 1.
    pub score: f32,
}

impl Similar {
    pub const SHOWN: usize = 5;

    pub fn new(number: u64, score: f32) -> Self {
        let number = number.try_into().unwrap_or(u32::MAX);
        Self { number, score }
    }

    pub fn number(self) -> u64 {
        self.number.into()
    }

    pub fn rounded_score(self) -> f64 {
        (f64::from(self.score) * 1000.0).round() / 1000.0
    }
}

/// A number of hits out of a total.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub hits: usize,
    pub of: usize,
}

impl Tally {
    pub fn add(&mut self, is_hit: bool) {
        self.hits += usize::from(is_hit);
        self.of += 1;
    }

    pub fn share(self) -> Option<f64> {
        (self.of > 0).then(|| self.hits as f64 / self.of as f64)
    }
}

impl FromIterator<bool> for Tally {
    fn from_iter<T: IntoIterator<Item = bool>>(outcomes: T) -> Self {
        let mut tally = Self::default();
        for is_hit in outcomes {
            tally.add(is_hit);
        }
        tally
    }
}

/// A file of `.github/ISSUE_TEMPLATE`.
#[derive(Clone, Debug, Default, Hash)]
pub struct IssueTemplate {
    pub path: String,
    pub title: String,
    /// Its labels, and its issue type.
    pub marks: Vec<String>,
    /// The Markdown that an issue made from it starts with.
    pub body: String,
    /// The headings of a form's required fields.
    pub required: Vec<String>,
}

/// A merged pull request's claim to fix an issue.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fix {
    pub pull: u64,
    pub url: String,
    /// The branch that it was merged into.
    pub base: String,
    pub merged_at: Timestamp,
    pub quote: String,
}

/// What the latest merged pull requests tell.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Merges {
    /// The fixes, by issue number.
    pub fixes: BTreeMap<u64, Fix>,
    /// The logins of those who were seen to merge.
    pub mergers: BTreeSet<String>,
    /// The merged pull requests, by number.
    pub pulls: BTreeMap<u64, MergeSummary>,
}

/// Enough of a merged pull request to tell which issues it may have fixed.
#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct MergeSummary {
    pub title: String,
    /// The start of its description.
    pub opening: String,
    pub author: Option<String>,
    /// The branch that it was merged into.
    pub base: String,
    pub created_at: Timestamp,
    pub merged_at: Timestamp,
    /// The issues that the pull request names. `fixes` has those of them that it says it fixes.
    pub mentions: Vec<u64>,
    pub fixes: Vec<u64>,
}
