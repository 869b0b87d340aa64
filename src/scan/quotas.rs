//! Old backlog and leads come a few at a sitting, so that the queue can reach zero.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use crate::domain::item::{Item, Quota, SavedDecision, Stance, Urgency};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::within_repo;

const LEADS_OF_A_KIND: usize = 5;

/// The number of the issue or pull request that an item's id names.
pub fn issue_number(id: &str, repo: &str) -> Option<u64> {
    within_repo(id, repo)?
        .strip_prefix('#')?
        .split_once(':')?
        .0
        .parse()
        .ok()
}

pub fn decided_issues(saved: &HashMap<String, SavedDecision>, repo: &str) -> BTreeSet<u64> {
    BTreeSet::from_iter(saved.keys().filter_map(|id| issue_number(id, repo)))
}

/// Fills each quota with its best candidates and holds back the rest. Gives those that are shown, for the sitting's notes.
///
/// What was served and decided in this sitting keeps its place, so deciding does not bring more.
pub fn take_quotas(
    items: &mut [Item],
    saved: &HashMap<String, SavedDecision>,
    snapshot: &Snapshot,
) -> BTreeSet<(Quota, u64)> {
    let place = |item: &Item| Some((item.candidate?.quota, item.subject.target.number()?));
    let is_pending =
        |item: &Item| Stance::of(item, saved.get(&item.id), snapshot.now) == Stance::Pending;
    let decided = decided_issues(saved, &snapshot.repo);
    let mut served = snapshot.sitting.served.clone();
    served.retain(|(_, number)| decided.contains(number));

    let mut line: Vec<_> = items
        .iter()
        .filter(|item| item.candidate.is_some() && is_pending(item))
        .filter_map(|item| Some((Reverse(item.candidate?.priority), Reverse(place(item)?))))
        .collect();
    line.sort_unstable();
    for (quota, size) in [
        (
            Quota::Backlog,
            snapshot.settings.issues.backlog_per_sitting as usize,
        ),
        (Quota::MaybeDuplicate, LEADS_OF_A_KIND),
        (Quota::MaybeFixed, LEADS_OF_A_KIND),
    ] {
        let mut room = size.saturating_sub(served.iter().filter(|(own, _)| *own == quota).count());
        for (_, Reverse(next)) in line.iter().filter(|(_, Reverse((own, _)))| *own == quota) {
            if room == 0 {
                break;
            }
            room -= usize::from(served.insert(*next));
        }
    }
    for item in items {
        if place(item).is_some_and(|place| !served.contains(&place)) && is_pending(item) {
            item.details.held_back = true;
            item.urgency = Urgency::None;
        }
    }
    served
}
