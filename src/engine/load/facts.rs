//! What the cache holds beside tickets.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::domain::snapshot::{Guess, Insights, Merges, Opinions};
use crate::domain::ticket::{
    CheckNotes, EndedPull, Gap, HeadSightings, LineHistory, PullSummary, Repository, Requestable,
    Ticket,
};
use crate::github::QuerySizes;
use crate::learn::{Memory, PullLabelMemory};
use crate::store::{Fact, Tickets};

/// The cache holds one value of each of these types, under the type's name.
macro_rules! facts {
    ($($name:ident,)*) => {
        $(impl Fact for $name {
            const NAME: &'static str = stringify!($name);
        })*


};
}

facts! {
    CheckNotes,
    Claims,
    ClosedIssues,
    EndedPullComments,
    EndedPulls,
    FirstScreen,
    GithubFiles,
    Header,
    HeadSightings,
    IssueProgress,
    Learned,
    LearnedFrom,
    LineHistories,
    LostTickets,
    Memory,
    MergedPulls,
    Merges,
    Missing,
    Opinions,
    PastPulls,
    PullLabelMemory,
    PullLabelGuesses,
    PullProgress,
    QuerySizes,
    RecentlyClosed,
    RemoteFiles,
    Requestable,
    ReviewersFrom,
    StoredReadings,
    Superseded,
    TrialMerges,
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
    /// A pass that was cut short. It covers all open issues if there is no watermark, and otherwise
    /// those changed since.
    pub unfinished: Option<UnfinishedPass>,
    pub shortfall: Shortfall,
    /// When the issues were last synced, by this machine's clock.
    pub synced_at: Option<Timestamp>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct UnfinishedPass {
    pub began_at: Timestamp,
    /// The cursor from which the pass resumes.
    pub after: String,
}

/// How a listing of open items fell short of GitHub's count.
#[derive(Default, Serialize, Deserialize)]
pub struct Shortfall {
    /// Why an entry was lost, when not even its number is known.
    pub failure: Option<Gap>,
    /// How many entries GitHub counts but does not list, with no error. It is stored so that the
    /// difference is not investigated at every sync.
    pub unlisted: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub struct PullProgress {
    /// Where a sync that was stopped had got to in the listing.
    pub cursor: Option<String>,
    pub shortfall: Shortfall,
    pub synced_at: Option<Timestamp>,
}

/// The tickets that GitHub lists but failed to give. Each sync asks for them again.
#[derive(Default, Serialize, Deserialize)]
pub struct LostTickets {
    pub by_number: BTreeMap<u64, (WantedAs, Gap)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum WantedAs {
    Issue,
    Pull,
    /// The ticket is closed, or was cited by number.
    Background,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Claims {
    pub refs: BTreeMap<String, String>,
    pub synced_at: Option<Timestamp>,
}

/// How far closed issues have been read. They are read once, newest first; after that, the pass
/// over changed issues keeps them current.
#[derive(Default, Serialize, Deserialize)]
pub struct ClosedIssues {
    pub count: usize,
    /// The cursor from which reading resumes.
    pub after: Option<String>,
    pub is_at_end: bool,
    /// Why an entry was lost, when not even its number is known.
    pub failure: Option<Gap>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct RecentlyClosed {
    /// Every issue closed after this is known.
    pub since: Option<Timestamp>,
    /// For a pass that was cut short, the time that it reaches back to and the cursor to resume
    /// from.
    pub unfinished: Option<(Timestamp, String)>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct EndedPullComments {
    /// The latest change to an ended pull request when their comments were last looked at.
    pub read_until: Option<Timestamp>,
}

/// Numbers that were cited and do not exist.
#[derive(Default, Serialize, Deserialize)]
pub struct Missing {
    pub numbers: BTreeSet<u64>,
}

/// How far [`Merges`] and [`PastPulls`] have been read.
#[derive(Default, Serialize, Deserialize)]
pub struct MergedPulls {
    /// How many pull requests had ended at the time, as in [`EndedPulls`].
    pub total: usize,
    /// The setting `pulls.history` at the time.
    pub limit: usize,
    pub watermark: Option<Timestamp>,
    /// Why a pull request was left out at the last reading.
    pub failure: Option<Gap>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct PastPulls {
    pub by_number: BTreeMap<u64, PullSummary>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct PullLabelGuesses {
    pub by_number: BTreeMap<u64, Guess>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct TrialMerges {
    pub by_heads: BTreeMap<String, bool>,
}

/// The issue templates, and the workflows that use actions/stale or run tidewatch.
#[derive(Default, Serialize, Deserialize)]
pub struct GithubFiles {
    pub commits: [Option<String>; 2],
    pub by_path: BTreeMap<String, String>,
    /// Every name that a workflow may be using as a label, in lower case.
    pub workflow_labels: BTreeSet<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct FirstScreen {
    /// The first screen's items, as JSON.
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
pub struct LearnedFrom {
    /// A fingerprint of everything that was learned from.
    pub sources: u64,
}

/// GitHub has been asked about all the reviewers that these sources suggest.
#[derive(Default, Serialize, Deserialize)]
pub struct ReviewersFrom {
    /// A fingerprint of everything that decides which reviewers are suggested.
    pub sources: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct StoredReadings {
    /// Each subject's reading as JSON, since the cache's own encoding cannot hold an action.
    pub by_subject: BTreeMap<String, String>,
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
    /// The text of each `COMMIT:PATH`. It is `None` if the file is absent or withheld.
    pub texts: BTreeMap<String, Option<String>>,
    /// The files that exist, though `texts` has no text for them.
    pub withheld: BTreeSet<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct EndedPulls {
    /// How many pull requests had ended when these were read. They hold until that changes.
    pub total: usize,
    pub by_branch: BTreeMap<String, Vec<EndedPull>>,
}

impl ClosedIssues {
    /// Documents are judged against this many closed issues. Older issues are read only if a
    /// document cites them by number.
    pub const FOR_DOCUMENTS: usize = 1000;

    pub fn reach(&self, count: usize) -> bool {
        self.is_at_end || self.count >= count
    }
}

impl Writers {
    pub fn include(&self, login: &str) -> bool {
        self.answers
            .get(login)
            .is_some_and(|(can_write, _)| *can_write)
    }
}

impl WantedAs {
    pub fn of(ticket: &Ticket) -> Self {
        match (ticket.is_open(), &ticket.pull) {
            (false, _) => Self::Background,
            (true, None) => Self::Issue,
            (true, Some(_)) => Self::Pull,
        }
    }
}
