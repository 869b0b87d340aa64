//! A repository's habits, learned from its own issues and pull requests. All pure, and nothing is
//! shipped trained.

pub mod backtest;
mod boilerplate;
mod calibration;
mod classifier;
mod conventions;
mod features;
mod fixes;
mod index;
mod kinship;
mod linear;
mod named;
pub mod overlap;
pub mod pull_backtest;
mod pull_labels;
mod reviewers;
mod roles;
#[cfg(test)]
pub mod tests;
mod typicality;
mod words;

pub use conventions::{by_convention, empty_fields, parts_of_blank_template};
pub use named::NamedAreas;
pub use pull_labels::{PullLabelMemory, PullLabels};
pub use reviewers::{Reviewers, Submission, Suggestion};
pub use roles::{Family, Roles};

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, OnceLock};

use rayon::iter::{
    IndexedParallelIterator, IntoParallelIterator, IntoParallelRefIterator,
    IntoParallelRefMutIterator, ParallelIterator,
};
use serde::{Deserialize, Serialize};

use crate::domain::snapshot::{Guess, Insight, Insights, IssueTemplate, Similar, Snapshot};
use crate::domain::ticket::{PullSummary, Ticket};
use boilerplate::Boilerplate;
use classifier::{Classifier, LabelAxis};
use features::Terms;
use fixes::{FixFinder, Mentions};
use index::Index;
use words::Text;

/// This many similar issues are kept. Five are shown, and the rest serve as evidence for labels.
const NEIGHBOURS: usize = 10;
/// This many of the nearest issues by wording are ranked again by what else they have in common.
const RERANKED: usize = 25;
/// With up to this many issues, everything is learned anew after any change. With more, over one
/// issue in fifty must have changed.
const ALWAYS_RELEARN: usize = 1000;

fn fingerprint(value: impl Hash) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(value)
}

/// Returns the days between two times, to the hour and never negative.
fn days_apart(a: jiff::Timestamp, b: jiff::Timestamp) -> f32 {
    a.duration_since(b).abs().as_hours() as f32 / 24.0
}

/// All issues, oldest first.
pub fn in_time_order(snapshot: &Snapshot) -> Vec<&Ticket> {
    let mut issues: Vec<&Ticket> = snapshot.issues().collect();
    issues.sort_by_key(|issue| (issue.created_at, issue.number));
    issues
}

fn open_summaries(snapshot: &Snapshot) -> Vec<PullSummary> {
    Vec::from_iter(snapshot.pulls())
        .into_par_iter()
        .map(|(ticket, pull)| PullSummary::of(ticket, pull))
        .collect()
}

/// The ended pull requests and these open ones, oldest first.
fn pulls_in_time_order<'a>(
    snapshot: &'a Snapshot,
    open: &'a [PullSummary],
) -> Vec<&'a PullSummary> {
    let is_reopened = |number| snapshot.ticket(number).is_some_and(Ticket::is_open);
    let ended = snapshot
        .past_pulls
        .values()
        .filter(|it| !is_reopened(it.number));
    let mut all: Vec<&PullSummary> = ended.chain(open).collect();
    all.sort_by_key(|pull| (pull.created_at, pull.number));
    all
}

#[derive(Default, Serialize, Deserialize)]
pub struct Habits {
    boilerplate: Boilerplate,
    kinds: Option<Classifier>,
    areas: Option<Classifier>,
}

impl Habits {
    /// Learns from issues, which must be given oldest first.
    pub fn learn(issues: &[&Ticket], roles: &Roles, templates: &[IssueTemplate]) -> Self {
        let boilerplate = Boilerplate::find(issues, templates);
        let issues = &Vec::from_iter(
            issues
                .iter()
                .copied()
                .filter(|it| !roles.was_labelled_by_guess(it)),
        );
        // Issues that were left untyped are examples too. Otherwise an issue of a kind that has no
        // label here would be given another kind's label.
        let kinds = issues
            .iter()
            .map(|&issue| (issue, roles.kinds_of(issue)))
            .filter(|(issue, kinds)| !kinds.is_empty() || roles.was_left_untyped(issue));
        // An issue that was given a type and no area shows that not every issue has one.
        let areas = issues.iter().map(|&issue| (issue, roles.areas_of(issue)));
        let areas = areas.filter(|(issue, areas)| !areas.is_empty() || roles.has_type(issue));
        Self {
            kinds: Classifier::train(LabelAxis::Kind, &Vec::from_iter(kinds), |issue| {
                features::of_kind(&Text::of(issue), &boilerplate)
            }),
            areas: Classifier::train(LabelAxis::Area, &Vec::from_iter(areas), |issue| {
                features::of_area(&Text::of(issue), &boilerplate)
            }),
            boilerplate,
        }
    }

    pub fn kind(&self, issue: &Ticket) -> Option<Guess> {
        let classifier = self.kinds.as_ref()?;
        let text = Text::of(issue);
        let features = features::of_kind(&text, &self.boilerplate);
        let guesses = classifier.guesses(&features, features::own_words(&text, &self.boilerplate));
        let mut best = guesses.into_iter().next()?;
        // An abstention's words are dropped, because they are not shown on an issue and there may
        // be thousands of abstentions.
        if best.standing.is_none() {
            best.words = Vec::new();
        }
        Some(best)
    }

    /// Returns the guessed areas that history supports, best first.
    pub fn areas(&self, issue: &Ticket) -> Vec<Guess> {
        let guesses = self.areas.iter().flat_map(|classifier| {
            let text = Text::of(issue);
            let features = features::of_area(&text, &self.boilerplate);
            classifier.guesses(&features, features::own_words(&text, &self.boilerplate))
        });
        guesses.filter(|guess| guess.standing.is_some()).collect()
    }

    fn topic(&self, issue: &Ticket) -> Terms {
        features::topic(&Text::of(issue), &self.boilerplate)
    }

    /// Finds similar older issues for those at the wanted positions. A word's rarity is measured on
    /// the first `known` issues.
    fn likenesses(
        &self,
        issues: &[&Ticket],
        topics: &[&Terms],
        known: usize,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Insights {
        let index = Index::new(topics, known, &is_wanted);
        let known_traits: Vec<OnceLock<Box<kinship::Traits>>> =
            issues.iter().map(|_| OnceLock::new()).collect();
        let traits =
            |at: usize| known_traits[at].get_or_init(|| kinship::Traits::of(issues[at]).into());
        let search = |scratch: &mut index::Scratch, at: usize| {
            let nearest = index.nearest_older(at, scratch);
            let close = nearest
                .iter()
                .take(3)
                .filter(|(_, score)| *score > 0.8)
                .map(|(other, _)| issues[*other]);
            let repeats = close
                .filter(|other| self.are_verbatim(issues[at], other))
                .min_by_key(|other| !other.is_open());
            let mut similar: Vec<(&Ticket, f32)> = nearest
                .iter()
                .take(RERANKED)
                .map(|&(other, score)| {
                    (
                        issues[other],
                        kinship::adjusted(score, traits(at), traits(other)),
                    )
                })
                .collect();
            similar.sort_by(|a, b| b.1.total_cmp(&a.1));
            similar.truncate(NEIGHBOURS);
            let insight = Insight {
                repeats: repeats.map(|other| other.number),
                shares_trace: similar
                    .first()
                    .is_some_and(|(other, _)| self.share_a_trace(issues[at], other)),
                similar: similar
                    .iter()
                    .map(|&(other, score)| Similar::new(other.number, score))
                    .collect(),
                ..Insight::default()
            };
            (issues[at].number, Arc::new(insight))
        };
        let positions: Vec<usize> = (0..issues.len()).filter(|&at| is_wanted(at)).collect();
        positions
            .into_par_iter()
            .with_min_len(256)
            .map_init(|| index.scratch(), search)
            .collect()
    }

    fn share_a_trace(&self, a: &Ticket, b: &Ticket) -> bool {
        let traces = |issue: &Ticket| -> BTreeSet<_> {
            let text = Text::of(issue);
            let own = text
                .lines()
                .filter(|line| line.is_trace() && self.boilerplate.is_own(line));
            own.map(|line| line.shape()).collect()
        };
        let own = traces(a);
        !own.is_empty() && !own.is_disjoint(&traces(b))
    }

    /// Whether two issues say the same in nearly the same words, and enough of them to rule out
    /// chance.
    fn are_verbatim(&self, a: &Ticket, b: &Ticket) -> bool {
        let [a, b] = [a, b].map(Text::of);
        let [titles, bodies] = [true, false].map(|title_only| {
            [&a, &b].map(|text| {
                let all = features::own_words(text, &self.boilerplate);
                let length = if title_only {
                    words::plain_words(&text.title).count()
                } else {
                    usize::MAX
                };
                all.take(length)
                    .map(|word| word.key)
                    .collect::<BTreeSet<_>>()
            })
        });
        let shared = bodies[0].intersection(&bodies[1]).count();
        // One word of a title, such as a version or a platform, is often all that tells two issues
        // apart.
        titles[0] == titles[1]
            && shared >= 8
            && 10 * shared >= 9 * bodies[0].union(&bodies[1]).count()
    }
}

/// What was learned, kept so that a small change costs little.
#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    /// A fingerprint of the labels' roles and the templates.
    premises: u64,
    habits: Habits,
    /// Maps each issue to a fingerprint of all that is learned from it, and to its topic.
    topics: BTreeMap<u64, (u64, Terms)>,
    /// How many changes to issues there have been since the habits were learned.
    drift: usize,
    /// A fingerprint of the merged pull requests.
    merges: u64,
}

impl Memory {
    /// Brings itself and the insights on open issues up to date. Says whether anything changed.
    pub fn update(&mut self, snapshot: &Snapshot, insights: &mut Insights) -> bool {
        let issues = in_time_order(snapshot);
        let roles = Roles::of(snapshot);
        let mark = |issue: &Ticket| {
            fingerprint((
                &issue.title,
                &issue.body,
                &issue.labels,
                &issue.issue_type,
                issue.is_open(),
            ))
        };
        let is_known = |issue: &Ticket| {
            self.topics
                .get(&issue.number)
                .is_some_and(|(known, _)| *known == mark(issue))
                && issue.is_open() == insights.contains_key(&issue.number)
        };
        let mut changed: Vec<&Ticket> = issues
            .iter()
            .copied()
            .filter(|issue| !is_known(issue))
            .collect();
        let before = self.topics.len();
        let premises = fingerprint((&roles, &snapshot.templates));
        self.topics
            .retain(|number, _| snapshot.tickets.contains_key(number));
        let changes = changed.len() + before - self.topics.len();
        let merges = fingerprint(&snapshot.merges.pulls);
        if changes == 0 && premises == self.premises && merges == self.merges {
            return false;
        }
        self.drift += changes;
        if premises != self.premises
            || issues.len() <= ALWAYS_RELEARN
            || 50 * self.drift > issues.len()
        {
            *self = Self {
                premises,
                habits: Habits::learn(&issues, &roles, &snapshot.templates),
                ..Self::default()
            };
            changed.clone_from(&issues);
        }
        let topic = |issue: &&Ticket| (issue.number, (mark(issue), self.habits.topic(issue)));
        self.topics
            .extend(changed.par_iter().map(topic).collect::<Vec<_>>());

        changed.retain(|issue| issue.is_open());
        let mut fresh = self.likenesses(
            snapshot,
            &changed.iter().map(|issue| issue.number).collect(),
        );
        fresh.par_iter_mut().for_each(|(number, insight)| {
            let issue = &snapshot.tickets[number];
            let insight = Arc::make_mut(insight);
            insight.kind = if roles.has_type(issue) {
                None
            } else {
                self.habits.kind(issue)
            };
            if roles.areas_of(issue).is_empty() {
                insight.areas = self.habits.areas(issue);
            }
        });
        insights.retain(|number, _| snapshot.ticket(*number).is_some_and(Ticket::is_open));
        let renewed: BTreeSet<u64> = fresh.keys().copied().collect();
        insights.extend(fresh);
        let has_new_merges = std::mem::replace(&mut self.merges, merges) != merges;
        let finder = FixFinder::new(&snapshot.merges, &self.habits.boilerplate);
        insights.par_iter_mut().for_each(|(number, insight)| {
            if has_new_merges || renewed.contains(number) {
                Arc::make_mut(insight).maybe_fixed_by = finder.likeliest(
                    &snapshot.tickets[number],
                    &self.topics[number].1,
                    Mentions::Count,
                );
            }
        });
        true
    }

    /// The similar older issues of each issue wanted, open or closed. The memory must be up to
    /// date.
    pub fn likenesses(&self, snapshot: &Snapshot, wanted: &BTreeSet<u64>) -> Insights {
        let issues = in_time_order(snapshot);
        let topics: Vec<&Terms> = issues
            .iter()
            .map(|issue| &self.topics[&issue.number].1)
            .collect();
        self.habits
            .likenesses(&issues, &topics, topics.len(), |at| {
                wanted.contains(&issues[at].number)
            })
    }
}
