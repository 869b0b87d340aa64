//! Whether a text is about the same things as those that were learned from.
//!
//! A classifier gives any text the commonest label unless something speaks against it. For an
//! advertisement nothing does, so its margin is high and means nothing.

use serde::{Deserialize, Serialize};

use super::features::{Features, View};
use super::linear::Vocabulary;

/// One example in so many counts as untypical itself.
const OUTLIERS: usize = 50;

#[derive(Serialize, Deserialize)]
pub struct Typicality {
    least_known_share: f32,
}

impl Typicality {
    pub fn of(examples: &[Features], vocabulary: &Vocabulary) -> Self {
        // A word that only this example and one other have would be unknown, had it been held back.
        let mut shares = Vec::from_iter(examples.iter().map(|it| known_share(it, vocabulary, 3)));
        shares.sort_by(f32::total_cmp);
        Self {
            least_known_share: shares[shares.len() / OUTLIERS],
        }
    }

    pub fn includes(&self, features: &Features, vocabulary: &Vocabulary) -> bool {
        // Where every example has only common words, a new text may still have a few of its own.
        known_share(features, vocabulary, 2) >= self.least_known_share.min(0.5)
    }
}

/// How much of the text's wording at least so many examples have.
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
