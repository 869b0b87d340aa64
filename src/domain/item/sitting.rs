//! What one sitting shows of all that there is: the news since the last one, and a quota of the
//! rest.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// Opening the console again within this time goes on with the same sitting.
const LONGEST_SITTING: SignedDuration = SignedDuration::from_hours(12);
/// With no earlier sitting, what happened this recently is news.
const FIRST_SITTING_NEWS: SignedDuration = SignedDuration::from_hours(7 * 24);
/// Comments on what is closed are shown for this long, or since the last sitting if that is longer.
const AFTER_CLOSE: SignedDuration = SignedDuration::from_hours(14 * 24);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SittingNotes {
    pub began_at: Timestamp,
    /// When the previous sitting ended.
    pub last_ended_at: Option<Timestamp>,
    /// The issues that each quota has served, so that decided ones are not replaced by more.
    pub served: BTreeSet<(Quota, u64)>,
}

impl SittingNotes {
    /// Returns the stored notes if their sitting goes on, and otherwise those of a new sitting.
    pub fn at(now: Timestamp, stored: Option<Self>, last_ended_at: Option<Timestamp>) -> Self {
        let goes_on = |notes: &Self| now.duration_since(notes.began_at).abs() < LONGEST_SITTING;
        stored.filter(goes_on).unwrap_or(Self {
            began_at: now,
            last_ended_at,
            served: BTreeSet::new(),
        })
    }

    pub fn news_since(&self) -> Timestamp {
        self.last_ended_at
            .unwrap_or(self.began_at - FIRST_SITTING_NEWS)
    }

    pub fn after_close_since(&self) -> Timestamp {
        self.news_since().min(self.began_at - AFTER_CLOSE)
    }
}

/// A kind of row of which a sitting shows only a limited number.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::EnumIter,
)]
#[serde(rename_all = "kebab-case")]
pub enum Quota {
    Backlog,
    MaybeDuplicate,
    MaybeFixed,
    /// Issues that have only a label to be given or taken off.
    Labels,
    Issues,
    Pulls,
    Threads,
    /// Issues and pull requests that have awaited the operator since before this week.
    Awaited,
    AwaitedThreads,
}

/// An item that competes for a place within a quota.
#[derive(Clone, Copy, Debug)]
pub struct QuotaCandidate {
    pub quota: Quota,
    /// The candidate with the highest priority is served first.
    pub priority: i64,
}

impl Quota {
    /// Whether the quota is for threads. Those are served by pull request, and each thread takes
    /// one place.
    pub fn is_of_threads(self) -> bool {
        matches!(self, Self::Threads | Self::AwaitedThreads)
    }

    pub fn is_of_leads(self) -> bool {
        matches!(self, Self::MaybeDuplicate | Self::MaybeFixed)
    }
}
