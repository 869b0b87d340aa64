//! What a maintainer asks of each open issue: what kind it is, whether it is known, and whose turn it is.

mod endings;
mod labels;
#[cfg(test)]
mod tests;
mod turn;

use rayon::prelude::*;

use crate::model::{Item, Pane, Snapshot, Ticket};
use crate::status::Maintainers;
use crate::status::issue::Turn;

pub fn scan(snapshot: &Snapshot) -> Vec<Item> {
    let maintainers = Maintainers::of(snapshot);
    let labeller = labels::Labeller::new(snapshot);
    let items = |issue: &Ticket| {
        let turn = Turn::of(issue, &maintainers, &snapshot.settings.issues);
        let duplicate = endings::duplicate(issue, &maintainers, snapshot);
        let fixed = endings::fixed(issue, &maintainers, snapshot);
        // No one is nudged about an issue that is done with.
        let stale = (duplicate.is_none() && fixed.is_none())
            .then(|| turn::stale(issue, &turn, snapshot))
            .flatten();
        let waiting = fixed.or_else(|| turn::waiting(issue, &turn, snapshot));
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
