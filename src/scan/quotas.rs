//! Limits how many leads, and rows that are not news, a sitting shows, so that the queue can reach
//! zero.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use strum::IntoEnumIterator;

use crate::domain::item::{Item, Quota, SavedDecision, Stance, Urgency};
use crate::domain::item::{Kind, Pane, QuotaCandidate};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::within_repo;

/// How many rows of a kind a sitting shows.
fn size_of(quota: Quota, snapshot: &Snapshot) -> usize {
    match quota {
        Quota::Backlog => snapshot.settings.issues.backlog_per_sitting as usize,
        Quota::MaybeDuplicate if super::issues::leads::are_duplicates_too_rare(snapshot) => 0,
        Quota::MaybeDuplicate | Quota::MaybeFixed => 5,
        Quota::Labels | Quota::Issues | Quota::Pulls | Quota::Threads => 10,
        Quota::Awaited | Quota::AwaitedThreads => 20,
    }
}

fn is_viewers(item: &Item, snapshot: &Snapshot) -> bool {
    let ticket = snapshot.ticket_of(&item.subject.target);
    item.awaits_viewer()
        || (item.pane == Pane::Threads && ticket.is_some_and(|it| it.author.is_viewer))
}

/// Whether the item is exempt from quotas. That holds for news, a model's steps, dependency
/// updates, the operator's promises, what is checked out, and the rows of a convention.
fn is_always_listed(item: &Item, snapshot: &Snapshot) -> bool {
    let is_rationed = matches!(
        item.kind,
        Kind::Status | Kind::Type | Kind::Labels | Kind::Thread | Kind::Feedback | Kind::Pr
    );
    let is_promise = item.issue_status().is_some_and(|it| it.is_promised)
        || item.pull_status().is_some_and(|it| it.promise.is_some());
    // Only the operator's own threads are exempt for being new. News in anyone else's thread shows
    // as unseen on the row of its pull request.
    let is_new_thread =
        item.pane == Pane::Threads && item.active_at > Some(snapshot.sitting.news_since());
    item.unseen.is_some()
        || item.reading.is_some() && item.model
        || !is_rationed
        || item.pull_status().is_some_and(|it| it.update.is_some())
        || item.subject.target.number() == snapshot.current_pull
        || ((is_promise || is_new_thread) && is_viewers(item, snapshot))
}

/// Ranks an item by its urgency, then by whether it has a step, and then by how recently it was
/// active. A higher number comes first.
fn priority(item: &Item, snapshot: &Snapshot) -> i64 {
    let rank = 2 * item.urgency as i64 + i64::from(!item.action.is_keep());
    100_000 * rank - item.active_at.map_or(0, |at| snapshot.days_since(at))
}

/// Makes each row that is not always listed a candidate for a quota.
pub fn mark_quota_candidates(items: &mut [Item], snapshot: &Snapshot) {
    let mut by_row = FxHashMap::<(Pane, u64, bool), Vec<&mut Item>>::default();
    for item in items
        .iter_mut()
        .filter(|it| it.lead.is_none() && (it.urgency > Urgency::None || it.unseen.is_some()))
    {
        let is_thread = item.pane == Pane::Threads;
        let is_own_thread = is_thread && is_viewers(item, snapshot);
        let number = item.subject.target.number();
        if let Some(number) = number.filter(|_| !(is_thread && is_always_listed(item, snapshot))) {
            by_row
                .entry((item.pane, number, is_own_thread))
                .or_default()
                .push(item);
        }
    }
    by_row
        .into_par_iter()
        .for_each(|((pane, _, is_own_thread), row)| {
            if row.iter().any(|it| is_always_listed(it, snapshot)) {
                return;
            }
            let quota = match pane {
                Pane::Threads if is_own_thread => Quota::AwaitedThreads,
                Pane::Threads => Quota::Threads,
                _ if row.iter().any(|it| it.awaits_viewer()) => Quota::Awaited,
                Pane::Pulls => Quota::Pulls,
                _ if row.iter().all(|it| it.batch || it.is_label_guess()) => Quota::Labels,
                _ => Quota::Issues,
            };
            let priority = row
                .iter()
                .map(|it| priority(it, snapshot))
                .max()
                .unwrap_or_default();
            let candidate = row
                .iter()
                .find_map(|it| it.candidate)
                .unwrap_or(QuotaCandidate { quota, priority });
            row.into_iter()
                .for_each(|it| it.candidate = Some(candidate));
        });
}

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

/// Fills each quota with its best candidates and holds back the rest. Returns the ones that are
/// shown, for the sitting's notes.
///
/// A row that was shown and decided in this sitting keeps its place, so that deciding does not
/// bring more rows.
pub fn take_quotas(
    items: &mut [Item],
    saved: &HashMap<String, SavedDecision>,
    snapshot: &Snapshot,
) -> BTreeSet<(Quota, u64)> {
    let place = |item: &Item| Some((item.candidate?.quota, item.subject.target.number()?));
    let is_pending = |item: &Item| {
        item.candidate.is_some()
            && Stance::of(item, saved.get(&item.id), snapshot.now) == Stance::Pending
    };
    let decided = decided_issues(saved, &snapshot.repo);
    let mut served = snapshot.sitting.served.clone();
    // A partial scan may lack the threads that were shown, so their places are not given away.
    served.retain(|(quota, number)| decided.contains(number) || quota.is_of_threads());

    // A pull request's threads are admitted together, but each takes up one row of the quota.
    let mut rows = FxHashMap::<(Quota, u64), (i64, usize)>::default();
    for item in items.iter().filter(|item| is_pending(item)) {
        if let Some((place, candidate)) = place(item).zip(item.candidate) {
            let (_, size) = rows.entry(place).or_insert((candidate.priority, 0));
            *size = if place.0.is_of_threads() {
                *size + 1
            } else {
                1
            };
        }
    }
    let mut line = Vec::from_iter(rows);
    line.sort_unstable_by_key(|&(place, (priority, _))| Reverse((priority, place)));
    for quota in Quota::iter() {
        let taken = served.iter().filter(|(own, _)| *own == quota).count();
        let mut room = match quota {
            _ if quota.is_of_threads() && taken > 0 => 0,
            _ => size_of(quota, snapshot).saturating_sub(taken),
        };
        for (place, (_, size)) in line.iter().filter(|(place, _)| place.0 == quota) {
            if *size <= room && served.insert(*place) {
                room -= size;
            }
        }
    }
    items.par_iter_mut().for_each(|item| {
        if place(item).is_some_and(|place| !served.contains(&place)) && is_pending(item) {
            item.details.held_back = true;
            item.urgency = Urgency::None;
        }
    });
    served
}
