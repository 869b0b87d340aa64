//! Scores the closes of the rules and of the model on the backlog of a past day.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::join_all;
use jiff::Timestamp;

use crate::domain::item::{Item, Kind, Scope};
use crate::domain::reading::ReadingOrigin;
use crate::domain::snapshot::{Insights, Snapshot, Tally};
use crate::engine::Engine;
use crate::engine::reading::Reader;
use crate::llm::Llm;
use crate::scan::past_sweep::{Fate, fate, snapshot_on};
use crate::status::statements::fixed_issues;

#[derive(Default)]
pub struct SweepScore {
    pub day: Timestamp,
    pub swept: CloseShares,
    pub alive: CloseShares,
    pub failures: Vec<String>,
}

/// How many issues got a close, without the model and with it.
#[derive(Default)]
pub struct CloseShares {
    pub rules: Tally,
    pub model: Tally,
}

fn statuses(snapshot: &Snapshot) -> impl Iterator<Item = Item> + use<> {
    let items = crate::scan::for_reading(snapshot, &[Scope::Issues]);
    items.into_iter().filter(|it| it.kind == Kind::Status)
}

impl Engine {
    /// The issues that a pull request or a commit after that day says it fixes.
    fn fixed_after(&self, day: Timestamp, snapshot: &Snapshot) -> BTreeSet<u64> {
        let merged = snapshot
            .merges
            .pulls
            .values()
            .filter(|it| it.merged_at >= day);
        let mut numbers = BTreeSet::from_iter(merged.flat_map(|it| it.fixes.clone()));
        let log = self
            .workspace
            .git
            .as_ref()
            .zip(snapshot.default_branch())
            .and_then(|(git, branch)| {
                git.log(
                    git.tips(branch, self.workspace.remote.as_deref()).first()?,
                    day,
                )
                .ok()
            });
        for commit in log.unwrap_or_default() {
            numbers.extend(
                fixed_issues(&commit.message, &snapshot.repo)
                    .into_iter()
                    .map(|(number, _)| number),
            );
        }
        numbers
    }

    /// Takes at most `most` issues, half of each fate, spread evenly over the backlog.
    pub(super) async fn try_sweep(
        &self,
        llm: &Llm<'_>,
        snapshot: &Snapshot,
        replayed: &Insights,
        day: Timestamp,
        most: usize,
    ) -> SweepScore {
        let fixed_later = self.fixed_after(day, snapshot);
        let mut past = snapshot_on(day, snapshot, replayed);
        let fate_of =
            |item: &Item| fate(snapshot.ticket_of(&item.subject.target)?, day, &fixed_later);
        let mut all = Vec::from_iter(statuses(&past));
        all.sort_by_key(|it| it.subject.target.number());
        let mut sample = Vec::new();
        for wanted in [Fate::Swept, Fate::Alive] {
            let own = Vec::from_iter(all.iter().filter(|it| fate_of(it) == Some(wanted)));
            let taken = own.len().min(most.div_ceil(2));
            sample.extend((0..taken).map(|at| (own[at * own.len() / taken], wanted)));
        }
        let reader = Reader::new(self, Some(llm), ReadingOrigin::Whole);
        let readings = join_all(sample.iter().map(|(item, _)| reader.read(item, &past))).await;
        let mut score = SweepScore {
            day,
            ..SweepScore::default()
        };
        for ((item, _), reading) in sample.iter().zip(readings) {
            match reading.and_then(super::trial::unless_dropped) {
                Ok(reading) => {
                    _ = Arc::make_mut(&mut past.readings)
                        .insert(item.subject.target.key(), reading.into())
                }
                Err(error) => score.failures.push(format!("{error:#}")),
            }
        }
        let closed = BTreeSet::from_iter(
            statuses(&past)
                .filter(|it| it.action.ends_subject())
                .map(|it| it.id.clone()),
        );
        for (item, fate) in sample {
            let shares = match fate {
                Fate::Swept => &mut score.swept,
                Fate::Alive => &mut score.alive,
            };
            shares.rules.add(item.action.ends_subject());
            shares.model.add(closed.contains(&item.id));
        }
        score
    }
}
