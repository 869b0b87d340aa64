//! What a maintainer asks of each open issue: what kind it is, whether it is known, and whose turn it is.

mod endings;
mod labels;
#[cfg(test)]
mod tests;
mod turn;

use rayon::prelude::*;

use crate::model::{Item, Pane, Ticket};
use crate::status::Statuses;

pub fn scan(statuses: &Statuses) -> Vec<Item> {
    let snapshot = statuses.snapshot;
    let labeller = labels::Labeller::new(snapshot);
    let items = |issue: &Ticket| {
        let status = statuses.issue(issue);
        let duplicate = endings::duplicate(issue, statuses);
        let fixed = endings::fixed(issue, &status);
        // No one is nudged about an issue that is done with.
        let stale = if duplicate.is_none() && fixed.is_none() {
            turn::stale(issue, &status, snapshot)
        } else {
            None
        };
        let waiting = fixed.or_else(|| turn::waiting(issue, &status, snapshot));
        let findings = [
            duplicate,
            labeller.kind(issue),
            labeller.area(issue),
            stale,
            waiting,
        ];
        findings
            .into_iter()
            .flatten()
            .map(|finding| finding.pane(Pane::Issues).finish(snapshot))
    };
    Vec::from_iter(snapshot.open_issues())
        .into_par_iter()
        .flat_map_iter(items)
        .collect()
}
