//! What the cache holds beside tickets.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::learn::Memory;
use crate::model::{EndedPull, Insights, LineHistory, Merges, Opinions, Repository};
use crate::store::{Fact, FactLayout, Tickets};

/// Being listed here is what lets the cache hold a type, so none is left out of the file's name.
macro_rules! facts {
    ($($name:ident,)*) => {
        $(impl Fact for $name {
            const NAME: &'static str = stringify!($name);
        })*

        pub static LAYOUTS: LazyLock<Vec<FactLayout>> =
            LazyLock::new(|| vec![$(FactLayout::of::<$name>(),)*]);
    };
}

facts! {
    Claims,
    ClosedIssues,
    EndedPulls,
    FirstScreen,
    GithubFiles,
    Header,
    IssueProgress,
    Learned,
    LineHistories,
    Memory,
    MergedPulls,
    Missing,
    Opinions,
    PullProgress,
    RecentlyClosed,
    RemoteFiles,
    Superseded,
    Writers,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Header {
    /// The API that the cache was filled from.
    pub origin: String,
    pub repository: Option<Repository>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct IssueProgress {
    /// The server's time at the start of the last whole pass.
    pub watermark: Option<Timestamp>,
    /// When the first pass began, and where it stopped.
    pub first_pass: Option<(Timestamp, String)>,
    /// Issues that GitHub sent only in part.
    pub partial: Vec<u64>,
    pub has_gap: bool,
    /// By this machine's clock.
    pub synced_at: Option<Timestamp>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct PullProgress {
    pub watermark: Option<Timestamp>,
    pub synced_at: Option<Timestamp>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Claims {
    pub refs: BTreeMap<String, String>,
    pub synced_at: Option<Timestamp>,
}

/// Read once, newest first; from then on the pass over changed issues keeps them current.
#[derive(Default, Serialize, Deserialize)]
pub struct ClosedIssues {
    pub count: usize,
    /// Where to go on from.
    pub after: Option<String>,
    pub is_at_end: bool,
    pub has_gap: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct RecentlyClosed {
    /// Every issue closed after this is known.
    pub since: Option<Timestamp>,
}

/// Numbers that were cited and do not exist.
#[derive(Default, Serialize, Deserialize)]
pub struct Missing {
    pub numbers: BTreeSet<u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct MergedPulls {
    /// As in [`EndedPulls`].
    pub total: usize,
    pub watermark: Option<Timestamp>,
    pub merges: Merges,
}

/// The issue templates, and the workflows that use actions/stale or run tidewatch.
#[derive(Default, Serialize, Deserialize)]
pub struct GithubFiles {
    pub commits: [Option<String>; 2],
    pub by_path: BTreeMap<String, String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct FirstScreen {
    /// As JSON.
    pub items: String,
    pub tickets: Tickets,
    pub insights: Insights,
    pub synced_at: Option<Timestamp>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Learned {
    pub insights: Insights,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Superseded {
    pub by_heads: BTreeMap<String, bool>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Writers {
    /// By login: whether they can write, and when that was asked.
    pub answers: BTreeMap<String, (bool, Timestamp)>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct LineHistories {
    pub by_key: BTreeMap<String, LineHistory>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct RemoteFiles {
    /// By `COMMIT:PATH`; `None` where there is no such file.
    pub texts: BTreeMap<String, Option<String>>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct EndedPulls {
    /// How many pull requests had ended when these were read. They hold until that changes.
    pub total: usize,
    pub by_branch: BTreeMap<String, Vec<EndedPull>>,
}

impl ClosedIssues {
    /// Documents are judged by this many. Older ones are read only where one cites them by number.
    pub const FOR_DOCUMENTS: usize = 1000;

    pub fn reach(&self, count: usize) -> bool {
        self.is_at_end || self.count >= count
    }
}
