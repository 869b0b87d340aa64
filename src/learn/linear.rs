//! One linear support-vector machine for each label, on TF-IDF features scaled by how much each
//! leans to that label.

use rayon::iter::{IntoParallelIterator, ParallelIterator};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::features::{Features, View};
use super::words::Key;

const PASSES: usize = 12;
/// The value of feature 0, which every issue has.
const BIAS: f32 = 0.5;

/// A sparse vector, as pairs of a position in the vocabulary and a value.
pub type Vector = Vec<(u32, f32)>;

/// The features that at least two examples have.
#[derive(Default, Serialize, Deserialize)]
pub struct Vocabulary(FxHashMap<Key, KnownFeature>);

#[derive(Clone, Copy, Serialize, Deserialize)]
struct KnownFeature {
    position: u32,
    rarity: f32,
    examples: u32,
}

impl Vocabulary {
    pub fn of(examples: &[Features]) -> Self {
        let mut counts = FxHashMap::<Key, u32>::default();
        for (view, terms) in examples.iter().flatten() {
            for (term, _) in terms.iter() {
                *counts.entry(view.feature(*term)).or_default() += 1;
            }
        }
        let rarity = |count: u32| 1.0 + ((examples.len() + 1) as f32 / (count + 1) as f32).ln();
        let shared = counts.into_iter().filter(|(_, count)| *count >= 2);
        Self(
            shared
                .zip(1..)
                .map(|((feature, count), position)| {
                    (
                        feature,
                        KnownFeature {
                            position,
                            rarity: rarity(count),
                            examples: count,
                        },
                    )
                })
                .collect(),
        )
    }

    pub fn find(&self, view: View, term: Key) -> Option<(u32, f32)> {
        let known = self.0.get(&view.feature(term))?;
        Some((known.position, known.rarity))
    }

    /// Returns how many examples have the term, or zero if fewer than two do.
    pub fn examples_with(&self, view: View, term: Key) -> u32 {
        self.0.get(&view.feature(term)).map_or(0, |it| it.examples)
    }

    pub fn vector(&self, features: &Features) -> Vector {
        let mut vector = vec![(0, BIAS)];
        for (view, terms) in features {
            let start = vector.len();
            vector.extend(terms.iter().filter_map(|&(term, weight)| {
                let (position, rarity) = self.find(*view, term)?;
                Some((
                    position,
                    if view.favours_rare() {
                        weight * rarity
                    } else {
                        weight
                    },
                ))
            }));
            let length = vector[start..]
                .iter()
                .map(|(_, value)| value * value)
                .sum::<f32>()
                .sqrt();
            for (_, value) in vector[start..].iter_mut() {
                *value *= view.weight() / length;
            }
        }
        vector
    }
}

pub struct Example {
    pub vector: Vector,
    /// The example's labels, as positions in the classifier's list of labels.
    pub labels: Vec<usize>,
}

/// The weights are indexed by label, then by feature.
#[derive(Default, Serialize, Deserialize)]
pub struct Weights(Vec<Vec<f32>>);

fn dot(weights: &[f32], vector: &Vector) -> f32 {
    vector
        .iter()
        .map(|&(position, value)| weights[position as usize] * value)
        .sum()
}

impl Weights {
    pub fn fit(examples: &[&Example], labels: usize, vocabulary: &Vocabulary) -> Self {
        Self(
            (0..labels)
                .into_par_iter()
                .map(|label| fit(examples, label, vocabulary.0.len() + 1))
                .collect(),
        )
    }

    /// Returns a score for each label. A score above zero means that the label is likelier than
    /// not.
    pub fn scores(&self, vector: &Vector) -> Vec<f32> {
        self.0.iter().map(|weights| dot(weights, vector)).collect()
    }

    pub fn of(&self, label: usize, position: u32) -> f32 {
        self.0[label][position as usize]
    }
}

/// The size of each feature's naive Bayes log-count ratio (Wang and Manning, 2012).
fn leanings(examples: &[&Example], label: usize, features: usize) -> Vec<f32> {
    let mut counts = vec![[1.0f32; 2]; features];
    for example in examples {
        let side = usize::from(example.labels.contains(&label));
        for &(position, _) in example.vector.iter() {
            counts[position as usize][side] += 1.0;
        }
    }
    let [without, with] = [0, 1].map(|side| {
        counts
            .iter()
            .map(|count| f64::from(count[side]))
            .sum::<f64>() as f32
    });
    let mut leanings: Vec<f32> = counts
        .iter()
        .map(|count| (count[1] / with * without / count[0]).ln().abs())
        .collect();
    leanings[0] = 1.0;
    leanings
}

/// Fits one label's weights by dual coordinate descent on the squared hinge loss (Hsieh and others,
/// 2008).
fn fit(examples: &[&Example], label: usize, features: usize) -> Vec<f32> {
    let leanings = leanings(examples, label, features);
    let size = |example: &&Example| {
        example
            .vector
            .iter()
            .map(|&(at, value)| leanings[at as usize] * value * value)
            .sum()
    };
    let sizes: Vec<f32> = examples.iter().map(size).collect();
    let mut weights = vec![0.0; features];
    let mut duals = vec![0.0f32; examples.len()];
    let mut order = Vec::from_iter(0..examples.len());
    let mut shuffler = fastrand::Rng::with_seed(0);
    for _ in 0..PASSES {
        shuffler.shuffle(&mut order);
        for &index in &order {
            let Example { vector, labels } = examples[index];
            let side = if labels.contains(&label) { 1.0 } else { -1.0 };
            let step = ((1.0 - side * dot(&weights, vector) - duals[index]) / (sizes[index] + 1.0))
                .max(-duals[index]);
            if step != 0.0 {
                duals[index] += step;
                for &(at, value) in vector {
                    weights[at as usize] += side * step * value * leanings[at as usize];
                }
            }
        }
    }
    weights
}
