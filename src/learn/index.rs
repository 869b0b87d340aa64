//! Finds an issue's nearest older issues by cosine, at a cost that does not grow with their number.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::features::Terms;
use super::words::Key;

/// A search reads at most `BUDGET` postings, weightiest terms first, and for one term only the
/// newest `PER_TERM`.
const BUDGET: usize = 6000;
const PER_TERM: usize = 600;
/// This many of the best issues found are scored in full.
const CANDIDATES: usize = 40;

/// An inverted index of topics. Issues are identified by their position, oldest first.
pub struct Index<'a> {
    topics: &'a [&'a Terms],
    /// Each term's number, and how rare it is.
    terms: FxHashMap<Key, (u32, f32)>,
    /// Each issue's term weights, scaled to unit length. They are made on demand, as a search for a
    /// few issues needs only a few.
    vectors: Vec<OnceLock<Vec<(u32, f32)>>>,
    /// Lists for each term the issues that have it, oldest first.
    postings: Vec<Vec<(u32, f32)>>,
}

/// Space for one search, kept between them. Both lists are all zeros outside a search.
pub struct Scratch {
    by_issue: Vec<f32>,
    by_term: Vec<f32>,
}

impl<'a> Index<'a> {
    /// Builds the index. A term's rarity is measured on the first `known` issues. Only issues that
    /// pass `is_wanted` can be searched for.
    pub fn new(topics: &'a [&'a Terms], known: usize, is_wanted: impl Fn(usize) -> bool) -> Self {
        let mut counts = FxHashMap::<Key, (u32, u32)>::default();
        for (at, topic) in topics.iter().enumerate() {
            for (key, _) in topic.iter() {
                let next = counts.len() as u32;
                counts.entry(*key).or_insert((next, 0)).1 += u32::from(at < known);
            }
        }
        let rarity = |count: u32| (1.0 + known.max(1) as f32 / count.max(1) as f32).ln();
        let mut index = Self {
            topics,
            postings: vec![Vec::new(); counts.len()],
            terms: counts
                .into_iter()
                .map(|(key, (term, count))| (key, (term, rarity(count))))
                .collect(),
            vectors: vec![OnceLock::new(); topics.len()],
        };
        let mut is_searched = vec![false; index.terms.len()];
        for at in (0..topics.len()).filter(|&at| is_wanted(at)) {
            for (key, _) in topics[at] {
                is_searched[index.terms[key].0 as usize] = true;
            }
        }
        for issue in 0..topics.len() {
            for (term, value) in index.weighed(issue) {
                if is_searched[term as usize] {
                    index.postings[term as usize].push((issue as u32, value));
                }
            }
        }
        index
    }

    fn weighed(&self, issue: usize) -> Vec<(u32, f32)> {
        let weigh = |(key, weight): &(Key, f32)| {
            let (term, rarity) = self.terms[key];
            (term, weight * rarity)
        };
        let mut vector: Vec<(u32, f32)> = self.topics[issue].iter().map(weigh).collect();
        let length = vector
            .iter()
            .map(|(_, value)| value * value)
            .sum::<f32>()
            .sqrt();
        for (_, value) in &mut vector {
            *value /= length;
        }
        vector
    }

    fn vector(&self, issue: usize) -> &[(u32, f32)] {
        self.vectors[issue].get_or_init(|| self.weighed(issue))
    }

    pub fn scratch(&self) -> Scratch {
        Scratch {
            by_issue: vec![0.0; self.vectors.len()],
            by_term: vec![0.0; self.postings.len()],
        }
    }

    /// Returns the older issues that are most like this one, with their scores, best first.
    pub fn nearest_older(
        &self,
        issue: usize,
        Scratch { by_issue, by_term }: &mut Scratch,
    ) -> Vec<(usize, f32)> {
        let mut query = self.vector(issue).to_vec();
        query.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut found = Vec::new();
        let mut budget = BUDGET;
        for &(term, value) in &query {
            by_term[term as usize] = value;
            if budget == 0 {
                continue;
            }
            let all = &self.postings[term as usize];
            let older = &all[..all.partition_point(|&(other, _)| (other as usize) < issue)];
            let read = &older[older.len().saturating_sub(PER_TERM.min(budget))..];
            budget -= read.len();
            for &(other, theirs) in read {
                if by_issue[other as usize] == 0.0 {
                    found.push(other as usize);
                }
                by_issue[other as usize] += value * theirs;
            }
        }
        let mut scored: Vec<(usize, f32)> = found
            .into_iter()
            .map(|other| (other, std::mem::take(&mut by_issue[other])))
            .collect();
        let best_first =
            |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        if scored.len() > CANDIDATES {
            scored.select_nth_unstable_by(CANDIDATES, best_first);
            scored.truncate(CANDIDATES);
        }
        for (other, score) in &mut scored {
            *score = self
                .vector(*other)
                .iter()
                .map(|&(term, value)| value * by_term[term as usize])
                .sum();
        }
        for &(term, _) in query.iter() {
            by_term[term as usize] = 0.0;
        }
        scored.sort_by(best_first);
        scored
    }
}
