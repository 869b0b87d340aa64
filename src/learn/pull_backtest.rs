//! Reviewers and labels replayed over the pull requests, each from what was known when it was
//! opened.

use std::collections::BTreeMap;

use super::pull_labels::{PullLabels, guess};
use super::reviewers::{Deed, Reviewers, Submission};
use super::{open_summaries, pulls_in_time_order};
use crate::domain::item::Confidence;
use crate::domain::snapshot::{Snapshot, Tally};
use crate::domain::ticket::PullSummary;

const SUGGESTED: usize = 3;
/// The replay is split into this many stages, and labels are learned anew for each.
const STAGES: usize = 20;

/// Counts how often three candidates included a real reviewer, among the pull requests that had
/// one.
#[derive(Default)]
pub struct ReviewerScore {
    pub suggested: Tally,
    pub most_active: Tally,
}

impl ReviewerScore {
    fn add(&mut self, real: &[&String], suggested: &[String], most_active: &[String]) {
        if !real.is_empty() {
            self.suggested
                .add(suggested.iter().any(|it| real.contains(&it)));
            self.most_active
                .add(most_active.iter().any(|it| real.contains(&it)));
        }
    }
}

#[derive(Default)]
pub struct PullBacktest {
    pub replayed: usize,
    /// The score when a reviewer is anyone who submitted a review or gave a verdict in a comment.
    pub reviewers: ReviewerScore,
    /// The score when a reviewer is anyone who reviewed or commented at all.
    pub participants: ReviewerScore,
    /// How often the best guess was among a labelled pull request's labels.
    pub top_label: Tally,
    /// How often the label that was the commonest until then was among them, as a baseline.
    pub commonest_label: Tally,
    pub labels_by_confidence: BTreeMap<Confidence, Tally>,
}

impl PullBacktest {
    pub fn of(snapshot: &Snapshot) -> Self {
        // The replay ignores who can be requested and who owns what, as only today's state of those
        // is known.
        let snapshot = &Snapshot {
            requestable: Default::default(),
            code_owners: Default::default(),
            ..snapshot.clone()
        };
        let open = open_summaries(snapshot);
        let pulls = pulls_in_time_order(snapshot, &open);
        let mut backtest = Self {
            replayed: pulls.len(),
            ..Self::default()
        };
        backtest.replay_reviewers(&pulls, snapshot);
        backtest.replay_labels(&pulls, snapshot);
        backtest
    }

    fn replay_reviewers(&mut self, pulls: &[&PullSummary], snapshot: &Snapshot) {
        let mut deeds = Deed::all_in(pulls).into_iter().peekable();
        let mut reviewers = Reviewers::without_history(snapshot);
        for pull in pulls {
            while let Some(deed) = deeds.next_if(|deed| deed.at < pull.created_at) {
                reviewers.note(&deed);
            }
            let mut most_active = reviewers.most_active();
            if most_active.is_empty() {
                continue;
            }
            most_active.retain(|login| pull.author.as_deref() != Some(login));
            let most_active =
                Vec::from_iter(most_active.into_iter().take(SUGGESTED).map(str::to_owned));
            let submission = Submission {
                author: pull.author.as_deref(),
                paths: &pull.paths,
            };
            let suggested = reviewers.suggest(submission, pull.created_at, SUGGESTED);
            let suggested = Vec::from_iter(suggested.into_iter().map(|it| it.login));
            let mut real = Vec::from_iter(pull.reviewed.iter().map(|(by, _)| by));
            self.reviewers.add(&real, &suggested, &most_active);
            real.extend(&pull.commenters);
            self.participants.add(&real, &suggested, &most_active);
        }
    }

    fn replay_labels(&mut self, pulls: &[&PullSummary], snapshot: &Snapshot) {
        let labels = PullLabels::of(snapshot);
        let mut labelled = pulls.to_vec();
        labelled.retain(|it| {
            !labels.among(&it.labels).is_empty() && !snapshot.labelled_by_guess.contains(&it.number)
        });
        for stage in labelled.chunks(labelled.len().div_ceil(STAGES).max(1)) {
            // The time at which a label was given is not read, so only the labels of pull requests
            // that had ended are surely known.
            let mut known = labelled.clone();
            known.retain(|it| {
                it.ending
                    .as_ref()
                    .is_some_and(|it| it.at < stage[0].created_at)
            });
            let Some(classifier) = labels.train(&known) else {
                continue;
            };
            let mut counts = BTreeMap::<&str, usize>::new();
            for label in known.iter().flat_map(|it| labels.among(&it.labels)) {
                *counts.entry(label).or_default() += 1;
            }
            let commonest = counts.into_iter().max_by_key(|(_, count)| *count);
            for pull in stage {
                let Some(guess) = guess(&classifier, pull) else {
                    continue;
                };
                let is_right = pull.labels.contains(&guess.label);
                self.top_label.add(is_right);
                self.commonest_label.add(
                    pull.labels
                        .iter()
                        .any(|it| commonest.is_some_and(|(name, _)| it == name)),
                );
                if let Some((confidence, _)) = guess.standing {
                    self.labels_by_confidence
                        .entry(confidence)
                        .or_default()
                        .add(is_right);
                }
            }
        }
    }
}
