//! Labels learned from labelled issues, with a confidence that was measured on issues held back.

use std::collections::BTreeMap;

use rayon::iter::{
    IndexedParallelIterator, IntoParallelIterator, IntoParallelRefIterator, ParallelIterator,
};
use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::features::{Features, View};
use super::linear::{Example, Vocabulary, Weights};
use super::typicality::Typicality;
use super::words::Word;
use crate::domain::snapshot::Guess;

/// Nothing is learned from fewer labelled issues than this.
const LEAST_EXAMPLES: usize = 30;
const LEAST_PER_LABEL: usize = 5;
const FOLDS: usize = 5;
/// From this many examples on, the newest fifth alone is enough to hold back.
const PLENTY: usize = 1500;
const TELLING_WORDS: usize = 5;
const MOST_AREAS: usize = 3;
/// The class of issues that were triaged and given no type. No label has this name.
const NO_LABEL: &str = "";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum LabelAxis {
    /// An issue gets one label out of several.
    Kind,
    /// An issue gets any number of labels, or none.
    Area,
    /// A pull request gets only its likeliest label.
    Pull,
}

impl LabelAxis {
    /// How many of the newest examples are learned from, and for how many of the commonest labels.
    fn limits(self) -> (usize, usize) {
        match self {
            Self::Kind => (2500, 10),
            Self::Area => (5000, 40),
            Self::Pull => (1000, 20),
        }
    }

    /// Returns the labels worth a guess, best first, each with how clearly it wins. `none` is the
    /// position of the class that stands for no label.
    fn best(self, scores: &[f32], none: Option<usize>) -> Vec<(usize, f32)> {
        let mut ranked: Vec<(usize, f32)> = scores.iter().copied().enumerate().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        match self {
            // If the no-label class wins, the runner-up gets a negative margin, which is an
            // abstention.
            Self::Kind if Some(ranked[0].0) == none => {
                vec![(ranked[1].0, ranked[1].1 - ranked[0].1)]
            }
            Self::Kind | Self::Pull => vec![(ranked[0].0, ranked[0].1 - ranked[1].1)],
            Self::Area => ranked.into_iter().take(MOST_AREAS).collect(),
        }
    }

    fn is_abstention(self, margin: f32) -> bool {
        self == Self::Kind && margin < 0.0
    }
}

#[derive(Serialize, Deserialize)]
pub struct Classifier {
    axis: LabelAxis,
    labels: Vec<String>,
    vocabulary: Vocabulary,
    weights: Weights,
    /// Each label has a calibration, in the order of `labels`.
    calibrations: Vec<Calibration>,
    typical: Typicality,
}

impl Classifier {
    /// Trains on issues with their labels, given oldest first. Returns `None` if there is too
    /// little to learn from.
    pub fn train<'a, T: Sync>(
        axis: LabelAxis,
        history: &[(&'a T, Vec<&'a str>)],
        features_of: impl Fn(&T) -> Features + Sync,
    ) -> Option<Self> {
        let (most_examples, most_labels) = axis.limits();
        let history = &history[history.len().saturating_sub(most_examples)..];
        let or_none = |(issue, labels): &(&'a T, Vec<&'a str>)| match axis {
            LabelAxis::Kind if labels.is_empty() => (*issue, vec![NO_LABEL]),
            _ => (*issue, labels.clone()),
        };
        let history = &Vec::from_iter(history.iter().map(or_none));
        let mut counts = BTreeMap::<&str, usize>::new();
        for label in history.iter().flat_map(|(_, labels)| labels) {
            *counts.entry(label).or_default() += 1;
        }
        // A label needs issues without it as much as issues with it.
        let learnable = LEAST_PER_LABEL..=history.len().saturating_sub(LEAST_PER_LABEL);
        let mut labels: Vec<&str> = counts
            .keys()
            .copied()
            .filter(|label| learnable.contains(&counts[label]))
            .collect();
        labels.sort_by_key(|label| std::cmp::Reverse(counts[label]));
        labels.truncate(most_labels);
        if history.len() < LEAST_EXAMPLES
            || labels.len() < if axis == LabelAxis::Area { 1 } else { 2 }
        {
            return None;
        }

        let features: Vec<Features> = history
            .par_iter()
            .map(|(issue, _)| features_of(issue))
            .collect();
        let vocabulary = Vocabulary::of(&features);
        let typical = Typicality::of(&features, &vocabulary);
        let example = |(features, (_, own)): (Features, &(&T, Vec<&str>))| Example {
            vector: vocabulary.vector(&features),
            labels: (0..labels.len())
                .filter(|&label| own.contains(&labels[label]))
                .collect(),
        };
        let examples: Vec<Example> = features.into_par_iter().zip(history).map(example).collect();

        let none = labels.iter().position(|label| *label == NO_LABEL);
        let mut held_back = Vec::new();
        for fold in if examples.len() < PLENTY {
            0
        } else {
            FOLDS - 1
        }..FOLDS
        {
            let start = examples.len() * fold / FOLDS;
            let end = examples.len() * (fold + 1) / FOLDS;
            // Pull requests are tested only against earlier ones. Their labelling drifts, so
            // learning from later ones would overstate the accuracy.
            let later = if axis == LabelAxis::Pull {
                &[]
            } else {
                &examples[end..]
            };
            let rest: Vec<&Example> = examples[..start].iter().chain(later).collect();
            if rest.is_empty() {
                continue;
            }
            let weights = Weights::fit(&rest, labels.len(), &vocabulary);
            held_back.extend(examples[start..end].iter().filter_map(|example| {
                let (label, margin) = axis.best(&weights.scores(&example.vector), none)[0];
                (!axis.is_abstention(margin))
                    .then(|| (label, margin, example.labels.contains(&label)))
            }));
        }
        let calibration = |label: usize| {
            let own = held_back.iter().filter(|(guessed, ..)| *guessed == label);
            let share = counts[labels[label]] as f64 / examples.len() as f64;
            Calibration::fit(
                own.map(|&(_, margin, is_right)| (margin, is_right))
                    .collect(),
                share,
            )
        };
        Some(Self {
            axis,
            calibrations: (0..labels.len()).map(calibration).collect(),
            typical,
            weights: Weights::fit(&Vec::from_iter(&examples), labels.len(), &vocabulary),
            labels: labels.into_iter().map(str::to_owned).collect(),
            vocabulary,
        })
    }

    /// Returns the guesses, best first. `words` are the writer's own, and each guess names those
    /// that speak for it most.
    pub fn guesses<'a>(
        &self,
        features: &Features,
        words: impl Iterator<Item = Word<'a>>,
    ) -> Vec<Guess> {
        let vector = self.vocabulary.vector(features);
        let none = self.labels.iter().position(|label| label == NO_LABEL);
        let mut best = self.axis.best(&self.weights.scores(&vector), none);
        let first = best[0].0;
        // Only best guesses are calibrated, so any other must also be likelier than not.
        best.retain(|&(label, margin)| label == first || margin > 0.0);
        let mut words: Vec<_> = words.filter(|word| !word.is_number()).take(120).collect();
        words.sort_by_key(|word| word.key);
        words.dedup_by_key(|word| word.key);
        let is_typical = self.typical.includes(features, &self.vocabulary);
        best.into_iter()
            .map(|(label, margin)| {
                let mut guess = self.guess(label, margin, &words);
                guess.standing.take_if(|_| !is_typical);
                guess
            })
            .collect()
    }

    fn guess(&self, label: usize, margin: f32, words: &[Word]) -> Guess {
        let pull = |key| {
            let found = View::OF_WORDS
                .into_iter()
                .filter_map(|view| self.vocabulary.find(view, key));
            found
                .map(|(position, rarity)| self.weights.of(label, position) * rarity)
                .reduce(|a, b| a + b)
        };
        let mut known: Vec<(&str, f32)> = words
            .iter()
            .filter_map(|word| Some((word.text, pull(word.key)?)))
            .collect();
        // An empty or foreign text gets no confidence, as its margin tells only which label is the
        // commonest.
        let is_familiar = known.len() >= 3 && 3 * known.len() >= words.len();
        known.retain(|(word, pull)| *pull > 0.0 && word.len() > 2);
        known.sort_by(|a, b| b.1.total_cmp(&a.1));
        Guess {
            label: self.labels[label].clone(),
            standing: if is_familiar && !self.axis.is_abstention(margin) {
                self.calibrations[label].standing_of(margin)
            } else {
                None
            },
            words: known
                .into_iter()
                .take(TELLING_WORDS)
                .map(|(word, _)| word.to_owned())
                .collect(),
        }
    }
}
