//! Which issues and threads must be scanned again, given the scan that the console shows.
//!
//! Most issues of a large repository are *dormant*: folded away, with nothing to decide. So are the
//! threads of a pull request on which nothing happens. Only such rows are ever kept from one scan
//! to the next, and only while nothing that they depend on has changed.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::Renewal;
use crate::conventions::{follow_ups, routing};
use crate::domain::item::{Item, Kind, Target, Urgency};
use crate::domain::snapshot::Snapshot;
use crate::learn::Roles;
use crate::status::Maintainers;

/// Rows expire after an hour, because an issue can go stale without changing.
const LONGEST_KEPT: SignedDuration = SignedDuration::from_hours(1);

pub struct ShownScan {
    pub snapshot: Arc<Snapshot>,
    /// The issues that are not dormant.
    awake: BTreeSet<u64>,
    all_scanned_at: Timestamp,
}

/// Returns a fingerprint of what the items of all issues and threads depend on.
///
/// Every field is named, so a new one does not compile until it is placed here.
fn premises(snapshot: &Snapshot) -> u64 {
    let Snapshot {
        repo,
        settings,
        repository,
        push_access,
        templates,
        merges,
        ended_pulls,
        pending_review,
        sitting,
        allowed_labels,
        workflow_labels,
        has_pipeline_config,
        has_github,
        has_checkout,
        current_pull,
        // `ShownScan::renewal` compares these itself.
        now: _,
        tickets: _,
        insights: _,
        line_history: _,
        policies: _,
        readings: _,
        proposals: _,
        // This does not change while the console is open.
        seen: _,
        // Only the rows of pull requests, of the clone and of conventions depend on these, and
        // those rows are never kept.
        opinions: _,
        head_sightings: _,
        superseded: _,
        past_pulls: _,
        label_guesses: _,
        requestable: _,
        code_owners: _,
        admission: _,
        check_notes: _,
        trial_merges: _,
        refs: _,
        has_all_records: _,
        tree: _,
        checkout: _,
        lineage: _,
        files: _,
        unread: _,
        // Scanning issues and threads reads none of these.
        more_replies: _,
        bot_records: _,
        synced_at: _,
        filed: _,
        labelled_by_guess: _,
        digest: _,
        draft_commits: _,
        pushed: _,
        head: _,
        warnings: _,
    } = snapshot;
    let repository = repository.as_ref().map(|it| {
        let standing = (&it.viewer, it.permission, it.archived, it.has_issues);
        format!(
            "{:?}",
            (
                standing,
                &it.labels,
                &it.milestones,
                &it.pinned,
                &it.latest_release,
                snapshot.default_branch()
            )
        )
    });
    let maintainers = Maintainers::of(snapshot);
    let derived = (
        Roles::of(snapshot),
        maintainers.seen_triaging(),
        maintainers.is_viewer_alone(),
    );
    rustc_hash::FxBuildHasher.hash_one((
        (
            repo,
            repository,
            format!("{:?}", (settings, ended_pulls)),
            derived,
        ),
        (
            push_access,
            templates,
            &merges.pulls,
            Vec::from_iter(merges.fixes.keys()),
        ),
        (
            pending_review,
            sitting.news_since(),
            allowed_labels,
            workflow_labels,
        ),
        (has_pipeline_config, has_github, has_checkout, current_pull),
    ))
}

/// Returns the pull requests whose threads must be scanned again, even if neither they nor the
/// premises have changed.
///
/// One with planning files or a follow-up is always included, since its threads also depend on
/// records and files.
fn pulls_with_woken_threads(before: &Snapshot, now: &Snapshot) -> Vec<u64> {
    let rulings = |it: &Snapshot| format!("{:?}", it.policies);
    let has_new_rulings = rulings(before) != rulings(now);
    let (old_bundles, bundles) = (follow_ups::bundles(before), follow_ups::bundles(now));
    let woken = now.pulls().filter(|(ticket, pull)| {
        let mut keys = pull.threads.iter().map(|it| pull.history_key(it));
        has_new_rulings
            || !pull.planning_files.is_empty()
            || old_bundles.contains_key(&ticket.number)
            || bundles.contains_key(&ticket.number)
            || keys.any(|key| before.line_history.get(&key) != now.line_history.get(&key))
    });
    woken.map(|(ticket, _)| ticket.number).collect()
}

fn is_of_awake_issue(item: &Item) -> bool {
    let rests_on_its_issue_alone = matches!(
        item.kind,
        Kind::Status
            | Kind::Type
            | Kind::Labels
            | Kind::Closed
            | Kind::MaybeDuplicate
            | Kind::MaybeFixed
    );
    let is_awake = item.urgency > Urgency::None
        || item.unseen.is_some()
        || item.candidate.is_some_and(|_| !item.details.held_back)
        || !rests_on_its_issue_alone
        || item
            .issue_status()
            .is_some_and(|it| it.duplicate_of.is_some());
    is_awake && matches!(item.subject.target, Target::Issue { .. })
}

/// Returns the tickets that are in only one of the snapshots, or that were read again in between.
pub fn changed_tickets(before: &Snapshot, now: &Snapshot) -> BTreeSet<u64> {
    let is_same = |number: &u64| {
        let both = before.tickets.get(number).zip(now.tickets.get(number));
        both.is_some_and(|(old, new)| Arc::ptr_eq(old, new))
    };
    let all = before.tickets.keys().chain(now.tickets.keys());
    all.copied().filter(|number| !is_same(number)).collect()
}

impl ShownScan {
    /// `decided` are the issues on which the operator has a decision.
    pub fn renewal(&self, now: &Snapshot, decided: impl Iterator<Item = u64>) -> Renewal {
        let before = &*self.snapshot;
        // These conventions judge an issue by other records, by files and by commits.
        let is_ordinary = !now.settings.has_backlog_rules() && !routing::is_enabled(now);
        let is_recent = now.now.duration_since(self.all_scanned_at).abs() < LONGEST_KEPT;
        let has_same_premises = || {
            let (old, new) = rayon::join(|| premises(before), || premises(now));
            old == new
        };
        if !is_ordinary || !is_recent || !has_same_premises() {
            return Renewal::Everything;
        }
        let changed = changed_tickets(before, now);
        let mut numbers: BTreeSet<u64> =
            self.awake.union(&changed).copied().chain(decided).collect();
        // A ticket may say that it fixes another, or that it waits for it.
        for &number in &changed {
            for ticket in [before, now].into_iter().filter_map(|it| it.ticket(number)) {
                numbers.extend(crate::prose::references(&ticket.title, &now.repo));
                numbers.extend(crate::prose::references(&ticket.body, &now.repo));
            }
        }
        for issue in now.open_issues() {
            let insight = now.insight(issue.number);
            let likest = insight.and_then(|it| it.similar.first());
            let repeated = insight.and_then(|it| it.repeats);
            let mut related = likest.map(|it| it.number()).into_iter().chain(repeated);
            if insight != before.insight(issue.number) || related.any(|it| changed.contains(&it)) {
                numbers.insert(issue.number);
            }
        }
        numbers.extend(pulls_with_woken_threads(before, now));
        let proposals = before.proposals.iter().chain(now.proposals.iter());
        numbers.extend(proposals.filter_map(|it| it.target.number()));
        for (key, reading) in now.readings.iter() {
            if before.readings.get(key) != Some(reading) {
                let number = key.trim_start_matches('#').split('/').next();
                numbers.extend(number.and_then(|it| it.parse::<u64>().ok()));
            }
        }
        Renewal::AllButDormant(numbers)
    }

    /// Records a finished scan, which must have covered at least everything that is not dormant.
    pub fn after(
        earlier: Option<&Self>,
        renewal: &Renewal,
        snapshot: Arc<Snapshot>,
        items: &[Item],
    ) -> Self {
        let awake = items.iter().filter(|item| is_of_awake_issue(item));
        let kept = earlier.filter(|_| !matches!(renewal, Renewal::Everything));
        Self {
            awake: awake
                .filter_map(|item| item.subject.target.number())
                .collect(),
            all_scanned_at: kept.map_or(snapshot.now, |it| it.all_scanned_at),
            snapshot,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::domain::markers;
    use crate::domain::snapshot::Policy;
    use crate::domain::ticket::{LineHistory, Pull, RequestKind, Thread, Ticket};
    use crate::testing::{issue, person, snapshot_of};

    fn pull(number: u64) -> Ticket {
        let thread = Thread {
            id: format!("thread-{number}"),
            ..Thread::default()
        };
        let pull = Pull {
            threads: vec![thread],
            ..Pull::default()
        };
        Ticket {
            number,
            pull: Some(pull.into()),
            ..issue("Change", "")
        }
    }

    #[test]
    fn threads_wake_for_evidence_a_policy_or_a_follow_up_that_came_without_a_change_to_them() {
        let before = snapshot_of([pull(1), pull(2)], json!({}));
        let woken = |now: Snapshot| pulls_with_woken_threads(&before, &now);
        assert!(woken(before.clone()).is_empty());

        let (_, second) = before.pulls().last().unwrap();
        let traced = (
            second.history_key(&second.threads[0]),
            LineHistory::Unchanged,
        );
        let line_history = Arc::new([traced].into());
        assert_eq!(
            woken(Snapshot {
                line_history,
                ..before.clone()
            }),
            [2]
        );

        let policies = Arc::new([("main".to_owned(), Policy::default())].into());
        assert_eq!(
            woken(Snapshot {
                policies,
                ..before.clone()
            }),
            [1, 2]
        );

        let identity = [
            markers::fingerprint(&follow_ups::fingerprint(1, RequestKind::Bug)),
            markers::follow_up("thread-1"),
        ];
        let follow_up = Ticket {
            number: 3,
            author: person("mira", "MEMBER"),
            ..issue("Follow-up", &identity.join("\n"))
        };
        assert_eq!(
            woken(snapshot_of([pull(1), pull(2), follow_up], json!({}))),
            [1]
        );
    }
}
