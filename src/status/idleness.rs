//! How long something has been idle.

use jiff::Timestamp;

use crate::domain::item::Evidence;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::Ticket;

/// Whether more than `limit_days` have passed since `active_at`. Issues, pull requests and files
/// all share this test of staleness.
pub fn is_past_limit(active_at: Timestamp, limit_days: u32, snapshot: &Snapshot) -> bool {
    snapshot.days_since(active_at) > limit_days.into()
}

pub struct Idleness {
    pub days: i64,
    pub is_stale: bool,
    pub evidence: Evidence,
}

impl Idleness {
    pub fn of(ticket: &Ticket, threshold: u32, snapshot: &Snapshot) -> Self {
        let last = ticket.last_activity();
        let days = snapshot.days_since(last.at);
        let who = last.who.unwrap_or("someone");
        let evidence = Evidence::new(format!(
            "Last activity: {who} {} on {}",
            last.what,
            last.at.strftime("%F")
        ));
        Self {
            days,
            is_stale: is_past_limit(last.at, threshold, snapshot),
            evidence,
        }
    }

    pub fn of_file(path: &str, threshold: u32, snapshot: &Snapshot) -> Self {
        let at = snapshot
            .tree
            .changed_at
            .get(path)
            .copied()
            .unwrap_or(snapshot.now);
        let days = snapshot.days_since(at);
        Self {
            days,
            is_stale: is_past_limit(at, threshold, snapshot),
            evidence: Evidence::new(format!("Last changed on {}", at.strftime("%F"))),
        }
    }
}
