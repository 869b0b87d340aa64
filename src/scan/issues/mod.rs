//! What a maintainer asks of each open issue: what kind it is, whether it is known, and whose turn it is.

pub mod closed;
mod endings;
mod labels;
pub mod leads;
#[cfg(test)]
mod safety_tests;
mod standing;
#[cfg(test)]
mod standing_tests;
#[cfg(test)]
mod tests;
mod turn;

pub use endings::close_as_duplicate;

use rayon::prelude::*;

use crate::model::{
    Finding, Helping, InLine, IssueState, IssueStatus, Item, Kind, Pane, Ticket, Urgency,
};
use crate::status::Statuses;

/// A larger share would leave one core at work alone when the other scanners end.
const ISSUES_AT_ONCE: usize = 200;

pub fn scan(statuses: &Statuses) -> Vec<Item> {
    let snapshot = statuses.snapshot;
    let labeller = labels::Labeller::new(snapshot);
    let leads = leads::Leads::new(
        statuses,
        snapshot.insights.iter().flat_map(|all| all.values()),
    );
    let items_of = |issue: &Ticket| {
        let status = statuses.issue(issue);
        let family = labeller.family(issue);
        let finish = |finding: Finding| statuses.finish(finding.pane(Pane::Issues));
        let duplicate = endings::duplicate(issue, statuses);
        let is_duplicate = duplicate.is_some();
        let steps = [
            duplicate,
            // No one is nudged about an issue that is done with.
            turn::stale(issue, &status, snapshot).filter(|_| !is_duplicate),
            endings::fixed(issue, &status, snapshot)
                .or_else(|| turn::waiting(issue, &status, snapshot)),
        ];
        let mut items: Vec<Item> = steps.into_iter().flatten().map(finish).collect();
        let mut own = finish(standing::finding(issue, &status, family, statuses));
        standing::yield_to(&items, &mut own);
        items.push(own);

        let is_ending = items.iter().any(|item| item.action.ends_subject());
        items.extend(
            [
                labeller.kind(issue, &statuses.wanted),
                labeller.areas(issue),
            ]
            .into_iter()
            .flatten()
            .map(finish),
        );
        if status.is_old {
            let worth = standing::worth_asking(issue, &status, family, snapshot);
            for item in items
                .iter_mut()
                .filter(|item| is_old_backlog(item, &status))
            {
                item.in_line = Some(InLine {
                    helping: Helping::Backlog,
                    worth,
                });
            }
        }
        if !is_ending && !is_duplicate {
            items.extend(leads.of(issue, &status).map(finish));
        }
        items
    };
    let mut items: Vec<Item> = statuses
        .wanted_issues()
        .into_par_iter()
        .with_max_len(ISSUES_AT_ONCE)
        .flat_map_iter(items_of)
        .collect();
    items.extend(closed::written_on(statuses));
    items
}

/// For an item of an issue that is idle past the limit. What is safe in a batch costs no time, and what is due is due.
fn is_old_backlog(item: &Item, status: &IssueStatus) -> bool {
    let is_done_with = matches!(
        status.state,
        IssueState::Fixed(_) | IssueState::Withdrawn(_)
    );
    let is_due = is_done_with || matches!(item.kind, Kind::Duplicate | Kind::Stale);
    item.urgency > Urgency::None && !item.batch && !is_due
}
