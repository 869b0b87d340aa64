//! Whether a text is about the same things as those that were learned from.
//!
//! A classifier gives any text the commonest label unless something speaks against it. For an
//! advertisement nothing does, so its margin is high and means nothing.

use serde::{Deserialize, Serialize};

use super::features::{Features, View};
use super::linear::Vocabulary;

/// The threshold is set so that one example in this many is itself untypical.
const OUTLIERS: usize = 50;

#[derive(Serialize, Deserialize)]
pub struct Typicality {
    least_known_share: f32,
}

impl Typicality {
    pub fn of(examples: &[Features], vocabulary: &Vocabulary) -> Self {
        // A word must be in three examples here. One that only this example and one other have
        // would be unknown, had this example been held back.
        let mut shares = Vec::from_iter(examples.iter().map(|it| known_share(it, vocabulary, 3)));
        shares.sort_by(f32::total_cmp);
        Self {
            least_known_share: shares[shares.len() / OUTLIERS],
        }
    }

    pub fn includes(&self, features: &Features, vocabulary: &Vocabulary) -> bool {
        // The threshold is capped at half, since a new text may have a few words of its own even
        // where every example has only common ones.
        known_share(features, vocabulary, 2) >= self.least_known_share.min(0.5)
    }
}

/// Returns the share of the text's terms that occur in at least `examples` examples.
fn known_share(features: &Features, vocabulary: &Vocabulary, examples: u32) -> f32 {
    let of_words = features
        .iter()
        .filter(|(view, _)| View::OF_WORDS.contains(view));
    let terms = of_words.flat_map(|(view, terms)| terms.iter().map(|(term, _)| (*view, *term)));
    let known = terms
        .clone()
        .filter(|(view, term)| vocabulary.examples_with(*view, *term) >= examples);
    known.count() as f32 / terms.count().max(1) as f32
}
