//! Receipts for what this machine has lately asked GitHub to create. Listings show a new thing only
//! after some seconds, so until then its absence proves nothing. A read by id finds it at once.

use std::time::Duration;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::domain::snapshot::{Snapshot, Source};
use crate::domain::step::Step;
use crate::domain::ticket::Ticket;
use crate::store::Store;

const MARK: &str = "receipts";
/// How long a receipt is kept. This is far longer than any lag that has been reported.
const KEPT_FOR: SignedDuration = SignedDuration::from_mins(10);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Creation {
    Comment {
        number: u64,
        thread: Option<String>,
        /// The file on which the comment begins a thread, if it does.
        #[serde(default)]
        path: Option<String>,
        marker: String,
    },
    Review {
        number: u64,
        marker: String,
    },
    Issue {
        marker: String,
    },
}

impl Creation {
    /// Returns the thing that the step creates or takes back, and `true` if the step creates it.
    fn of(step: &Step) -> Option<(Self, bool)> {
        Some(match step.clone() {
            Step::Post { post, present } => {
                let comment = Self::Comment {
                    number: post.number,
                    thread: post.thread,
                    path: post.file.map(|it| it.path),
                    marker: post.marker,
                };
                (comment, present)
            }
            Step::Review { review } => {
                let (number, marker) = (review.number, review.marker);
                (Self::Review { number, marker }, true)
            }
            Step::Issue { issue, present } => {
                let marker = issue.marker;
                (Self::Issue { marker }, present)
            }
            _ => return None,
        })
    }

    pub fn shows_in(&self, source: &Source) -> bool {
        match self {
            Self::Comment { number, .. } | Self::Review { number, .. } => {
                *source == Source::Ticket(*number)
            }
            Self::Issue { .. } => matches!(source, Source::FiledSince(_)),
        }
    }

    /// Returns the id of each copy in the snapshot. Reviews have no id to tell them apart, so each
    /// counts as 0.
    pub fn copies(&self, seen: &Snapshot) -> Vec<u64> {
        match self {
            Self::Comment { number, marker, .. } => {
                let all = seen
                    .ticket(*number)
                    .into_iter()
                    .flat_map(Ticket::all_comments);
                let own = all.filter(|it| it.author.is_viewer && it.carries(marker));
                own.map(|comment| comment.database_id).collect()
            }
            Self::Review { number, marker } => {
                let pull = seen.ticket(*number).and_then(|it| it.pull.as_deref());
                let all = pull.into_iter().flat_map(|pull| &pull.reviews);
                let own = all.filter(|it| it.author.is_viewer && it.body.contains(marker));
                own.map(|_| 0).collect()
            }
            Self::Issue { marker } => {
                let own = seen.filed.iter().filter(|it| it.body.contains(marker));
                own.map(|issue| issue.number).collect()
            }
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Receipt {
    pub creation: Creation,
    /// A comment's id or an issue's number, if GitHub's answer arrived.
    pub id: Option<u64>,
    /// Until this time, a read that does not find the creation is made again.
    pub awaited_until: Timestamp,
}

/// What came of sending a step.
pub enum Delivery {
    Created(u64),
    /// The creation may have arrived, or may still be on its way.
    Unconfirmed,
    Refused,
}

/// The recent receipts. They are kept in the store, so that they outlive a crash.
pub struct Receipts<'a> {
    pub store: &'a Store,
    pub lag: Duration,
}

impl Receipts<'_> {
    pub fn recent(&self, now: Timestamp) -> Result<Vec<Receipt>> {
        let mut all: Vec<Receipt> = self.store.mark(MARK)?.unwrap_or_default();
        // A receipt that is awaited for longer than the lag was written before the clock was set
        // back, so it is dropped too.
        all.retain(|it| (now - KEPT_FOR..=now + self.lag).contains(&it.awaited_until));
        Ok(all)
    }

    pub fn before_sending(&self, step: &Step, now: Timestamp) -> Result<()> {
        let Some((creation, creates)) = Creation::of(step) else {
            return Ok(());
        };
        let mut all = self.recent(now)?;
        for earlier in all.iter_mut().filter(|it| it.creation == creation) {
            match earlier.id {
                // A request that was given up as lost can arrive together with a later one.
                None => earlier.awaited_until = now + self.lag,
                Some(_) if !creates => earlier.awaited_until = now,
                Some(_) => {}
            }
        }
        if creates {
            all.push(Receipt {
                creation,
                id: None,
                awaited_until: now + self.lag,
            });
        }
        self.store.set_mark(MARK, &all)
    }

    pub fn after_sending(&self, step: &Step, delivery: Delivery, now: Timestamp) -> Result<()> {
        let Some((creation, true)) = Creation::of(step) else {
            return Ok(());
        };
        let mut all = self.recent(now)?;
        all.pop_if(|last| last.creation == creation);
        let id = match delivery {
            Delivery::Created(id) => Some(id),
            Delivery::Unconfirmed => None,
            Delivery::Refused => return self.store.set_mark(MARK, &all),
        };
        all.push(Receipt {
            creation,
            id,
            awaited_until: now + self.lag,
        });
        self.store.set_mark(MARK, &all)
    }
}

/// Whether something that was sent may be missing from `found` only because it is so new.
pub fn is_awaited(creation: &Creation, found: &[u64], all: &[Receipt], now: Timestamp) -> bool {
    let own = || all.iter().filter(|it| it.creation == *creation);
    let mut unclaimed = found.to_vec();
    unclaimed.retain(|id| own().all(|it| it.id != Some(*id)));
    own()
        .filter(|it| now < it.awaited_until)
        .any(|it| match it.id {
            Some(id) => !found.contains(&id),
            None => unclaimed.pop().is_none(),
        })
}
