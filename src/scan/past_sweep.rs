//! Rebuilds the backlog as it stood on a past day, and finds what became of each issue, so that
//! proposed closes can be tested against the tracker's own history.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use crate::domain::snapshot::{Insight, Insights, Merges, Snapshot};
use crate::domain::ticket::{EventKind, State, Ticket};

/// An issue's fate is judged over this long a time after the chosen day.
pub const HORIZON: SignedDuration = SignedDuration::from_hours(730 * 24);
/// A comment that comes within this time before a close counts as part of the close.
const CLOSING_TALK: SignedDuration = SignedDuration::from_hours(3 * 24);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    /// Someone other than its reporter closed it, with nothing new said or merged.
    Swept,
    /// A later change fixed it, or it stayed open and people kept writing on it.
    Alive,
}

/// Returns what became of the issue after `day`, or `None` if it was not open then or its history
/// fits neither fate. `fixed_later` are the issues that a later change names.
pub fn fate(issue: &Ticket, day: Timestamp, fixed_later: &BTreeSet<u64>) -> Option<Fate> {
    let closed_at = issue.closed_at().unwrap_or(Timestamp::MAX);
    if issue.created_at >= day || closed_at < day {
        return None;
    }
    let mut said = issue
        .comments
        .iter()
        .filter(|it| it.created_at >= day && !it.author.is_bot());
    if fixed_later.contains(&issue.number) {
        return Some(Fate::Alive);
    }
    if closed_at >= day + HORIZON {
        return said.next().map(|_| Fate::Alive);
    }
    let eve = closed_at - CLOSING_TALK;
    let close = issue.events.iter().rfind(|it| it.kind == EventKind::Closed);
    let is_own_close = close.is_some_and(|it| it.actor.same_person(&issue.author));
    (eve > day && !is_own_close && said.all(|it| it.created_at >= eve)).then_some(Fate::Swept)
}

/// Returns a snapshot of what was known on `day`. Texts stay as they were last edited, and pull
/// requests that were open are left out.
pub fn snapshot_on(day: Timestamp, snapshot: &Snapshot, replayed: &Insights) -> Snapshot {
    let as_it_was = |issue: &Ticket| {
        let mut past = issue.as_of(day);
        if issue.closed_at().is_none_or(|at| at >= day) {
            past.state = State::Open;
            past.milestone = None;
            past.assignees.clear();
        }
        past.edited_at.take_if(|at| *at > day);
        (issue.number, Arc::new(past))
    };
    let mut merges = Merges::clone(&snapshot.merges);
    merges.pulls.retain(|_, it| it.merged_at < day);
    merges.fixes.retain(|_, it| it.merged_at < day);
    let insight_then = |(number, insight): (&u64, &Arc<Insight>)| {
        let mut past = Insight::clone(insight);
        past.maybe_fixed_by
            .retain(|it| merges.pulls.contains_key(&it.number()));
        (*number, Arc::new(past))
    };
    let repository = snapshot.repository.as_deref().cloned().map(|mut it| {
        it.latest_release = None;
        it.pinned.clear();
        Arc::new(it)
    });
    Snapshot {
        now: day,
        tickets: snapshot
            .issues()
            .filter(|it| it.created_at < day)
            .map(as_it_was)
            .collect(),
        insights: Some(Arc::new(replayed.iter().map(insight_then).collect())),
        merges: Arc::new(merges),
        repository,
        sitting: crate::domain::item::SittingNotes::at(day, None, None),
        seen: Arc::default(),
        readings: Arc::default(),
        ..snapshot.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{comment, days_ago, issue, person};

    #[test]
    fn a_fate_comes_from_what_was_said_and_merged_after_the_day() {
        let judged = |closed: Option<i64>, said: &[i64], is_fixed: bool| {
            let ticket = Ticket {
                created_at: days_ago(2000),
                state: closed.map_or(State::Open, |_| State::Closed(None)),
                last_closed_at: closed.map(days_ago),
                comments: said
                    .iter()
                    .map(|days| comment(person("kim", "NONE"), "Hm", *days))
                    .collect(),
                ..issue("Old", "")
            };
            let fixed = BTreeSet::from_iter(is_fixed.then_some(ticket.number));
            fate(&ticket, days_ago(1000), &fixed)
        };
        assert_eq!(judged(Some(900), &[1500, 900], false), Some(Fate::Swept));
        assert_eq!(judged(Some(900), &[950], false), None);
        assert_eq!(judged(Some(900), &[], true), Some(Fate::Alive));
        assert_eq!(judged(None, &[500], false), Some(Fate::Alive));
        assert_eq!(judged(None, &[], false), None);
        assert_eq!(judged(Some(1100), &[], false), None);
    }
}
