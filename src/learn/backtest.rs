//! The learned recommendations replayed over the repository's history, each from what was known
//! before it.

use std::sync::Arc;

use rayon::iter::{IntoParallelRefIterator, IntoParallelRefMutIterator, ParallelIterator};

use super::fixes::{FixFinder, Mentions};
use super::{Habits, Roles, in_time_order};
use crate::domain::snapshot::{Insights, Snapshot};
use crate::domain::ticket::Ticket;

/// The replay is split into this many stages, and everything is learned anew for each.
const STAGES: usize = 10;
/// Only this many of the newest issues are replayed. Older ones are still learned from.
const REPLAYED: usize = 5000;

/// Returns what would have been said of each issue, had it come in with no labels. The oldest stage
/// is skipped, as nothing precedes it to learn from.
pub fn replay(snapshot: &Snapshot) -> Insights {
    let issues = in_time_order(snapshot);
    let stride = issues.len().min(REPLAYED).div_ceil(STAGES).max(1);
    let mut insights = Insights::new();
    for start in (issues.len().saturating_sub(REPLAYED).max(stride)..issues.len()).step_by(stride) {
        let end = issues.len().min(start + stride);
        let earlier = issues[..start].iter().map(|issue| {
            (
                issue.number,
                Arc::new(issue.as_of(issues[start].created_at)),
            )
        });
        let past = Snapshot {
            tickets: earlier.collect(),
            ..snapshot.clone()
        };
        let habits = Habits::learn(&in_time_order(&past), &Roles::of(&past), &[]);
        let topics: Vec<_> = issues[..end]
            .par_iter()
            .map(|issue| habits.topic(issue))
            .collect();
        let mut stage = habits.likenesses(&issues[..end], &Vec::from_iter(&topics), start, |at| {
            at >= start
        });
        let finder = FixFinder::new(&snapshot.merges, &habits.boilerplate);
        stage.par_iter_mut().for_each(|(number, insight)| {
            let issue: &Ticket = &snapshot.tickets[number];
            let insight = std::sync::Arc::make_mut(insight);
            insight.kind = habits.kind(issue);
            insight.areas = habits.areas(issue);
            insight.maybe_fixed_by =
                finder.likeliest(issue, &habits.topic(issue), Mentions::Hidden);
        });
        insights.extend(stage);
    }
    insights
}
