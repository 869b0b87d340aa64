//! How much each operation asks for at once. GitHub's thresholds are unpublished, so they are found
//! by trying.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// After this many halvings, a page of 100 is one node.
const MOST_HALVINGS: u32 = 6;
/// This many full requests must succeed before a larger one is tried. Each failed try multiplies
/// the number by four.
const FIRST_PATIENCE: u32 = 8;
const REMEMBERED_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct QuerySize {
    /// The number of entries on a page or in a batch.
    pub entries: usize,
    /// How many times the pages of the connections within an entry are halved.
    pub halvings: u32,
}

impl QuerySize {
    fn usual(operation: &str) -> Self {
        let entries = match operation {
            "Repository" | "Annotations" | "RequiredChecks" => 1,
            "Folders" | "TreeEntries" | "CommitChecks" => 10,
            "Pulls" | "LongPulls" | "Blobs" => 25,
            "OpenPulls" | "Pulses" | "EndedPulls" | "Listings" => 50,
            _ => 100,
        };
        Self {
            entries,
            halvings: 0,
        }
    }

    /// The next smaller size, or `None` if this is the smallest.
    pub fn smaller(self) -> Option<Self> {
        match self {
            Self { entries: 2.., .. } => Some(Self {
                entries: self.entries / 2,
                ..self
            }),
            Self {
                halvings: ..MOST_HALVINGS,
                ..
            } => Some(Self {
                halvings: self.halvings + 1,
                ..self
            }),
            _ => None,
        }
    }

    fn larger(self, usual: Self) -> Self {
        match self.halvings.checked_sub(1) {
            Some(halvings) => Self { halvings, ..self },
            None => Self {
                entries: (self.entries * 2).min(usual.entries),
                ..self
            },
        }
    }
}

/// The operations that the host has refused at their usual size.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct QuerySizes(BTreeMap<String, Reduced>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Reduced {
    /// The last size that worked.
    size: QuerySize,
    found_at: Timestamp,
    patience: u32,
    /// Successes are counted in this process only, so that short syncs never pay for trying a
    /// larger size.
    #[serde(skip)]
    successes: u32,
}

/// The name under which an operation's size is kept. Operations that read the same fields of each
/// issue share one, because what is too much for one is too much for the others.
fn family(operation: &str) -> &str {
    match operation {
        "ChangedIssues" | "Tickets" => "Issues",
        other => other,
    }
}

impl QuerySizes {
    /// The most that the next request should ask for.
    pub fn next(&self, operation: &str) -> QuerySize {
        let usual = QuerySize::usual(operation);
        match self.0.get(family(operation)) {
            Some(it) if it.successes >= it.patience => it.size.larger(usual),
            Some(it) => it.size,
            None => usual,
        }
    }

    /// `offered` is what [`Self::next`] gave, and the request was accepted at once with that much
    /// in it.
    pub fn note_success(&mut self, operation: &str, offered: QuerySize) {
        let Some(reduced) = self.0.get_mut(family(operation)) else {
            return;
        };
        if offered == reduced.size {
            reduced.successes += 1;
        } else if offered == QuerySize::usual(operation) {
            self.0.remove(family(operation));
        } else {
            reduced.size = offered;
            reduced.successes = 0;
        }
    }

    /// Records a smaller size that worked. Failures are not recorded, since an outage fails at
    /// every size.
    pub fn note_reduction(&mut self, operation: &str, size: QuerySize, now: Timestamp) {
        let before = self.0.get(family(operation));
        let reduced = Reduced {
            size,
            found_at: now,
            patience: before.map_or(FIRST_PATIENCE, |it| it.patience.saturating_mul(4)),
            successes: 0,
        };
        self.0.insert(family(operation).to_owned(), reduced);
    }

    /// Adopts the sizes that an earlier process found, unless they are old or this one has its own.
    pub fn adopt(&mut self, earlier: Self, now: Timestamp) {
        for (operation, reduced) in earlier.0 {
            if now.duration_since(reduced.found_at).abs() < REMEMBERED_FOR {
                self.0.entry(operation).or_insert(reduced);
            }
        }
    }

    pub fn reduced(&self) -> impl Iterator<Item = (&str, QuerySize)> {
        self.0.iter().map(|(name, it)| (name.as_str(), it.size))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Counts the failures in `requests` requests to a host that takes at most `limit` entries.
    fn failures(sizes: &mut QuerySizes, limit: usize, requests: usize) -> usize {
        let mut failures = 0;
        for _ in 0..requests {
            let offered = sizes.next("Issues");
            let mut size = offered;
            while size.entries > limit {
                size = size.smaller().unwrap();
                failures += 1;
            }
            if size == offered {
                sizes.note_success("Issues", size);
            } else {
                sizes.note_reduction("Issues", size, Timestamp::UNIX_EPOCH);
            }
        }
        failures
    }

    #[test]
    fn a_lasting_limit_is_tried_ever_more_seldom_and_a_passing_one_is_outgrown() {
        // It takes three failures to get from 100 to 12, then one each after 8, 32, 128 and 512
        // successes.
        assert_eq!(failures(&mut QuerySizes::default(), 20, 1000), 7);

        let mut sizes = QuerySizes::default();
        failures(&mut sizes, 20, 1);
        assert_eq!(sizes.next("Tickets").entries, 12);
        assert_eq!(failures(&mut sizes, 100, 40), 0);
        assert_eq!(sizes.reduced().count(), 0);
    }

    #[test]
    fn a_size_is_remembered_for_a_week() {
        let mut earlier = QuerySizes::default();
        failures(&mut earlier, 50, 1);
        for (days, entries) in [(6, 50), (8, 100)] {
            let mut sizes = QuerySizes::default();
            let now = Timestamp::UNIX_EPOCH + SignedDuration::from_hours(24 * days);
            sizes.adopt(earlier.clone(), now);
            assert_eq!(sizes.next("Issues").entries, entries);
        }
    }
}
