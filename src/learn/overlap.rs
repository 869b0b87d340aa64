//! Which of a set of texts say the same, and the words by which names are compared.

use rayon::iter::{IntoParallelIterator, IntoParallelRefIterator, ParallelIterator};
use rustc_hash::FxHashSet;

use super::boilerplate::Boilerplate;
use super::features;
use super::index::Index;
use super::words::{Key, Text, pair, plain_words};

/// A text needs this many word pairs to count as a copy, since in a shorter one the same words may
/// be chance.
const LEAST_WORDS: usize = 12;
/// The share of a text's pairs of neighbouring words that counts as nearly all.
const NEARLY_ALL: f32 = 0.8;
/// Two texts that score below this have little more in common than their project.
const LEAST_SCORE: f32 = 0.25;
const NEAREST: usize = 3;

/// An earlier text that is like a given one.
#[derive(Clone, Copy, Debug)]
pub struct Alike {
    pub position: usize,
    /// One of the two bodies has nearly all that the other says.
    pub holds_nearly_all: bool,
    pub has_same_title: bool,
}

/// For each title and body, the few earlier ones most like it, best first.
pub fn alike(texts: &[(&str, &str)]) -> Vec<Vec<Alike>> {
    let texts: Vec<Text> = texts
        .par_iter()
        .map(|(title, body)| Text::new(title, body))
        .collect();
    let boilerplate = Boilerplate::among(texts.par_iter().map(Boilerplate::shapes).collect(), &[]);
    let topics: Vec<_> = texts
        .par_iter()
        .map(|text| features::topic(text, &boilerplate))
        .collect();
    let topics = Vec::from_iter(&topics);
    let index = Index::new(&topics, topics.len(), |_| true);
    let word_pairs = |text: &Text| -> FxHashSet<Key> {
        let own = text
            .lines()
            .filter(|line| boilerplate.is_own(line) && !line.text.starts_with('#'));
        let keys: Vec<Key> = own.flat_map(|line| stems(line.text)).collect();
        keys.windows(2).map(|two| pair(two[0], two[1])).collect()
    };
    let search = |scratch: &mut _, at: usize| {
        let own = std::cell::LazyCell::new(|| word_pairs(&texts[at]));
        let compare = |(position, _): (usize, f32)| {
            let other = word_pairs(&texts[position]);
            let shared = own.intersection(&other).count();
            let shorter = own.len().min(other.len());
            Alike {
                position,
                holds_nearly_all: shorter >= LEAST_WORDS
                    && shared as f32 >= NEARLY_ALL * shorter as f32,
                has_same_title: stems(&texts[at].title) == stems(&texts[position].title),
            }
        };
        let nearest = index.nearest_older(at, scratch).into_iter().take(NEAREST);
        nearest
            .filter(|(_, score)| *score >= LEAST_SCORE)
            .map(compare)
            .collect()
    };
    (0..texts.len())
        .into_par_iter()
        .map_init(|| index.scratch(), search)
        .collect()
}

/// A key for each word, whatever its ending and letter case.
pub fn stems(text: &str) -> Vec<Key> {
    plain_words(&text.to_lowercase())
        .map(|word| word.key)
        .collect()
}
