//! Leads, and whatever is neither news nor the operator's, come a few at a sitting, so that the queue can reach zero.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use strum::IntoEnumIterator;

use crate::domain::item::{Item, Quota, SavedDecision, Stance, Urgency};
use crate::domain::item::{Kind, Pane, QuotaCandidate};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::within_repo;
use crate::status::idleness::is_past_limit;

/// How many rows of a kind a sitting shows.
fn size_of(quota: Quota, snapshot: &Snapshot) -> usize {
    match quota {
        Quota::Backlog => snapshot.settings.issues.backlog_per_sitting as usize,
        Quota::MaybeDuplicate if super::issues::leads::are_duplicates_too_rare(snapshot) => 0,
        Quota::MaybeDuplicate | Quota::MaybeFixed => 5,
        Quota::Labels | Quota::Issues => 15,
        Quota::Pulls | Quota::Threads => 10,
    }
}

fn is_viewers(item: &Item, snapshot: &Snapshot) -> bool {
    let ticket = snapshot.ticket_of(&item.subject.target);
    let is_checked_out = item.subject.target.number() == snapshot.current_pull;
    let is_own_work = item.kind == Kind::Thread && ticket.is_some_and(|it| it.author.is_viewer);
    // What has lain for longer than a pull request may is old backlog, whoever it waits for.
    let is_old = item.pane != Pane::Issues
        && ticket.is_some_and(|it| {
            is_past_limit(
                it.last_activity().at,
                snapshot.settings.stale_terms(it).limit_days,
                snapshot,
            )
        });
    is_checked_out || ((item.awaits_viewer() || is_own_work) && !is_old)
}

/// Makes candidates of the rows that are neither this week's nor the operator's. A convention's rows are all shown.
pub fn enter_the_rest(items: &mut [Item], snapshot: &Snapshot) {
    let mut by_row = HashMap::<(Pane, u64), Vec<&mut Item>>::new();
    for item in items
        .iter_mut()
        .filter(|it| it.lead.is_none() && (it.urgency > Urgency::None || it.unseen.is_some()))
    {
        let is_news_in_thread =
            item.pane == Pane::Threads && item.active_at > Some(snapshot.sitting.news_since());
        let is_own_thread = item.pane == Pane::Threads && is_viewers(item, snapshot);
        if let Some(number) = item
            .subject
            .target
            .number()
            .filter(|_| !is_news_in_thread && !is_own_thread)
        {
            by_row.entry((item.pane, number)).or_default().push(item);
        }
    }
    for ((pane, _), row) in by_row {
        let is_rationed = |it: &Item| {
            matches!(
                it.kind,
                Kind::Status | Kind::Type | Kind::Labels | Kind::Thread | Kind::Pr
            )
        };
        let is_shown = |it: &Item| {
            it.unseen.is_some()
                || !is_rationed(it)
                || (it.candidate.is_none() && is_viewers(it, snapshot))
        };
        let quota = match pane {
            Pane::Pulls => Quota::Pulls,
            Pane::Threads => Quota::Threads,
            _ if row.iter().all(|it| it.batch || it.is_label_guess()) => Quota::Labels,
            _ => Quota::Issues,
        };
        // The most pressing comes first, then what has a step, and then the most lately active.
        let priority = |it: &Item| {
            let rank = 2 * it.urgency as i64 + i64::from(!it.action.is_keep());
            100_000 * rank - it.active_at.map_or(0, |at| snapshot.days_since(at))
        };
        let candidate = row
            .iter()
            .find_map(|it| it.candidate)
            .unwrap_or(QuotaCandidate {
                quota,
                priority: row.iter().map(|it| priority(it)).max().unwrap_or_default(),
            });
        if !row.iter().any(|it| is_shown(it)) {
            row.into_iter()
                .for_each(|it| it.candidate = Some(candidate));
        }
    }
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

/// Fills each quota with its best candidates and holds back the rest. Gives those that are shown, for the sitting's notes.
///
/// What was served and decided in this sitting keeps its place, so deciding does not bring more.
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
    served.retain(|(quota, number)| decided.contains(number) || *quota == Quota::Threads);

    // The threads of one pull request come together, and each is a row.
    let mut rows = BTreeMap::<(Quota, u64), (i64, usize)>::new();
    for item in items.iter().filter(|item| is_pending(item)) {
        if let Some((place, candidate)) = place(item).zip(item.candidate) {
            let (_, size) = rows.entry(place).or_insert((candidate.priority, 0));
            *size = if place.0 == Quota::Threads {
                *size + 1
            } else {
                1
            };
        }
    }
    let mut line = Vec::from_iter(rows);
    line.sort_by_key(|&(place, (priority, _))| Reverse((priority, place)));
    for quota in Quota::iter() {
        let taken = served.iter().filter(|(own, _)| *own == quota).count();
        let mut room = match quota {
            Quota::Threads if taken > 0 => 0,
            _ => size_of(quota, snapshot).saturating_sub(taken),
        };
        for (place, (_, size)) in line.iter().filter(|(place, _)| place.0 == quota) {
            if *size <= room && served.insert(*place) {
                room -= size;
            }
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
