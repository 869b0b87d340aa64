//! The merged pull requests that may have fixed an issue: by wording, nearness in time, shared
//! people and mentions.

use rustc_hash::FxHashMap;

use super::boilerplate::Boilerplate;
use super::features::{self, Terms};
use super::words::{Key, Text};
use crate::domain::snapshot::{MergeSummary, Merges, Similar};
use crate::domain::ticket::Ticket;

/// A pull request's nearness in time counts half after this many days.
const HALF_NEAR_DAYS: f32 = 30.0;
/// A score is multiplied by these when the two are far apart in time, and when they share no
/// person.
const WHEN_FAR: f32 = 0.5;
const WHEN_STRANGERS: f32 = 0.65;
/// This is added to the score of a pull request that names the issue, as it is about the issue
/// whatever its words.
const FOR_A_MENTION: f32 = 0.25;

#[derive(Clone, Copy, PartialEq)]
pub enum Mentions {
    Count,
    /// Mentions are ignored, because a backtest uses them as the right answers.
    Hidden,
}

pub struct FixFinder<'a> {
    pulls: Vec<(u64, &'a MergeSummary)>,
    /// Maps each term to the positions of the pull requests that have it, each with the term's
    /// weight in its unit vector.
    postings: FxHashMap<Key, Vec<(u32, f32)>>,
}

fn rarity(holders: usize, all: usize) -> f32 {
    (1.0 + all as f32 / holders.max(1) as f32).ln()
}

impl<'a> FixFinder<'a> {
    pub fn new(merges: &'a Merges, boilerplate: &Boilerplate) -> Self {
        let pulls: Vec<_> = merges
            .pulls
            .iter()
            .map(|(number, pull)| (*number, pull))
            .collect();
        let mut postings = FxHashMap::<Key, Vec<(u32, f32)>>::default();
        for ((_, pull), at) in pulls.iter().zip(0..) {
            for (key, weight) in
                features::topic(&Text::new(&pull.title, &pull.opening), boilerplate)
            {
                postings.entry(key).or_default().push((at, weight));
            }
        }
        let mut squares = vec![0.0; pulls.len()];
        for holders in postings.values_mut() {
            let rarity = rarity(holders.len(), pulls.len());
            for (at, weight) in holders {
                *weight *= rarity;
                squares[*at as usize] += *weight * *weight;
            }
        }
        for (at, weight) in postings.values_mut().flatten() {
            *weight /= f32::sqrt(squares[*at as usize]);
        }
        Self { pulls, postings }
    }

    fn cosines(&self, topic: &Terms) -> Vec<f32> {
        let mut products = vec![0.0; self.pulls.len()];
        let mut square = 0.0;
        for (key, weight) in topic {
            // A word that no pull request has tells none of them apart.
            let Some(holders) = self.postings.get(key) else {
                continue;
            };
            let value = weight * rarity(holders.len(), self.pulls.len());
            square += value * value;
            for &(at, theirs) in holders {
                products[at as usize] += value * theirs;
            }
        }
        let length = f32::sqrt(square).max(f32::MIN_POSITIVE);
        products.iter_mut().for_each(|it| *it /= length);
        products
    }

    /// Returns the likeliest fixes among the pull requests merged since the issue was opened, best
    /// first, however weak.
    pub fn likeliest(&self, issue: &Ticket, topic: &Terms, mentions: Mentions) -> Vec<Similar> {
        let commenters = issue
            .comments
            .iter()
            .map(|it| &it.author)
            .chain([&issue.author]);
        let people: Vec<&str> = commenters
            .filter_map(|it| it.login.as_deref())
            .chain(issue.assignees.iter().map(String::as_str))
            .collect();
        let score = |pull: &MergeSummary, cosine: f32| {
            let days = super::days_apart(pull.created_at, issue.created_at);
            let nearness = WHEN_FAR + (1.0 - WHEN_FAR) / (1.0 + days / HALF_NEAR_DAYS);
            let is_shared = pull
                .author
                .as_ref()
                .is_some_and(|it| people.contains(&it.as_str()));
            let is_named = mentions == Mentions::Count && pull.mentions.contains(&issue.number);
            let by_wording = cosine * nearness * if is_shared { 1.0 } else { WHEN_STRANGERS };
            (by_wording + if is_named { FOR_A_MENTION } else { 0.0 }).min(1.0)
        };
        let later = self
            .pulls
            .iter()
            .zip(self.cosines(topic))
            .filter(|((_, pull), _)| pull.merged_at > issue.created_at);
        let mut all: Vec<Similar> = later
            .map(|(&(number, pull), cosine)| Similar::new(number, score(pull, cosine)))
            .collect();
        let best_first = |a: &Similar, b: &Similar| {
            b.score
                .total_cmp(&a.score)
                .then(a.number().cmp(&b.number()))
        };
        if all.len() > Similar::SHOWN {
            all.select_nth_unstable_by(Similar::SHOWN, best_first);
            all.truncate(Similar::SHOWN);
        }
        all.sort_by(best_first);
        all.shrink_to_fit();
        all
    }
}
