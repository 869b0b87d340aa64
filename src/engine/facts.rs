//! What the cache holds beside tickets.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::learn::Memory;
use crate::model::{EndedPull, Insights, LineHistory, Merges, Opinions, Repository};
use crate::store::{Fact, Tickets};

macro_rules! facts {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $kind:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Default, Serialize, Deserialize)]
        pub struct $name { $($(#[$field_doc])* pub $field: $kind,)* }

        impl Fact for $name {
            const NAME: &'static str = stringify!($name);
        }
    )*};
}

facts! {
    struct Header {
        /// The API that the cache was filled from.
        origin: String,
        repository: Option<Repository>,
    }

    struct IssueProgress {
        /// The server's time at the start of the last whole pass.
        watermark: Option<Timestamp>,
        /// When the first pass began, and where it stopped.
        first_pass: Option<(Timestamp, String)>,
        /// Issues that GitHub sent only in part.
        partial: Vec<u64>,
        has_gap: bool,
        /// By this machine's clock.
        synced_at: Option<Timestamp>,
    }

    struct PullProgress {
        watermark: Option<Timestamp>,
        synced_at: Option<Timestamp>,
    }

    struct Claims {
        refs: BTreeMap<String, String>,
        synced_at: Option<Timestamp>,
    }

    /// Read once, newest first; from then on the pass over changed issues keeps them current.
    struct ClosedIssues {
        count: usize,
        /// Where to go on from.
        after: Option<String>,
        is_at_end: bool,
        has_gap: bool,
    }

    struct RecentlyClosed {
        /// Every issue closed after this is known.
        since: Option<Timestamp>,
    }

    /// Numbers that were cited and do not exist.
    struct Missing {
        numbers: BTreeSet<u64>,
    }

    struct MergedPulls {
        /// As in [`EndedPulls`].
        total: usize,
        watermark: Option<Timestamp>,
        merges: Merges,
    }

    /// The issue templates, and the workflows that use actions/stale or run tidewatch.
    struct GithubFiles {
        commits: [Option<String>; 2],
        by_path: BTreeMap<String, String>,
    }

    struct FirstScreen {
        /// As JSON.
        items: String,
        tickets: Tickets,
        insights: Insights,
        synced_at: Option<Timestamp>,
    }

    struct Learned {
        insights: Insights,
    }

    struct Superseded {
        by_heads: BTreeMap<String, bool>,
    }

    struct Writers {
        /// By login: whether they can write, and when that was asked.
        answers: BTreeMap<String, (bool, Timestamp)>,
    }

    struct LineHistories {
        by_key: BTreeMap<String, LineHistory>,
    }

    struct RemoteFiles {
        /// By `COMMIT:PATH`; `None` where there is no such file.
        texts: BTreeMap<String, Option<String>>,
    }

    struct EndedPulls {
        /// How many pull requests had ended when these were read. They hold until that changes.
        total: usize,
        by_branch: BTreeMap<String, Vec<EndedPull>>,
    }
}

impl Fact for Memory {
    const NAME: &'static str = "Memory";
}

impl ClosedIssues {
    /// Documents are judged by this many. Older ones are read only where one cites them by number.
    pub const FOR_DOCUMENTS: usize = 1000;

    pub fn reach(&self, count: usize) -> bool {
        self.is_at_end || self.count >= count
    }
}

impl Fact for Opinions {
    const NAME: &'static str = "Opinions";
}
