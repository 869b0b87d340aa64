//! Turns a classifier's margin into a confidence, by how guesses on held-back issues turned out.

use serde::{Deserialize, Serialize};

use crate::domain::item::Confidence;
use crate::domain::snapshot::Tally;

/// `high` promises 90% on new issues, so a little more is asked of the fitted curve.
const HIGH_ON_AVERAGE: f64 = 0.92;
const HIGH_AS_MEASURED: f64 = 0.90;
const MEDIUM: f64 = 0.70;
/// A guess whose chance of being right is below this costs more than it saves.
const USEFUL: f64 = 0.50;
/// A guess earns a confidence only if it avoids this share of the errors of always giving its
/// label.
const LEAST_GAIN: f64 = 1.0 / 3.0;
/// Fewer held-back guesses than this prove nothing.
const FEWEST_HELD_BACK_GUESSES: usize = 20;

/// The least margin and the measured record of each confidence level, most confident first.
#[derive(Default, Serialize, Deserialize)]
pub struct Calibration(Vec<(Confidence, f32, Tally)>);

impl Calibration {
    /// Fits the levels to the held-back guesses of one label, each given as its margin and whether
    /// it was right.
    ///
    /// `share` is the fraction of all issues that have the label, which is how often a blind guess
    /// is right.
    pub fn fit(mut guesses: Vec<(f32, bool)>, share: f64) -> Self {
        let to_beat = share + (1.0 - share) * LEAST_GAIN;
        guesses.sort_by(|a, b| b.0.total_cmp(&a.0));
        let chance = logistic(&guesses);
        let mut expected = 0.0;
        let mut right = 0;
        let mut high = 0;
        for (&(margin, is_right), count) in guesses.iter().zip(1..) {
            expected += chance(margin);
            right += usize::from(is_right);
            let holds = expected >= HIGH_ON_AVERAGE * count as f64
                && lower_bound(right, count) >= HIGH_AS_MEASURED;
            if holds && count >= FEWEST_HELD_BACK_GUESSES && chance(margin) >= MEDIUM {
                high = count;
            }
        }
        let reaching = |least: f64| {
            guesses
                .iter()
                .take_while(|(margin, _)| chance(*margin) >= least)
                .count()
        };
        let medium = Some(reaching(MEDIUM))
            .filter(|&count| count >= FEWEST_HELD_BACK_GUESSES)
            .unwrap_or(0);
        let mut levels = Vec::new();
        let mut start = 0;
        for (level, end, least) in [
            (Confidence::High, high, HIGH_AS_MEASURED),
            (Confidence::Medium, medium, MEDIUM),
            (Confidence::Low, reaching(USEFUL), USEFUL),
        ] {
            let band = guesses.get(start..end).unwrap_or_default();
            let record: Tally = band.iter().map(|(_, is_right)| *is_right).collect();
            // A band that did worse than its level promises is merged into the next lower level.
            if let Some((margin, _)) = band.last()
                && record.share() >= Some(least.max(to_beat))
            {
                levels.push((level, *margin, record));
                start = end;
            }
        }
        // If every held-back guess earned a level, nothing is known of less sure guesses. Those
        // down to a third of the least margin count as low, with no record.
        if let Some(&(_, least, _)) = levels
            .last()
            .filter(|(_, least, _)| start == guesses.len() && *least > 0.0)
        {
            levels.push((Confidence::Low, least / 3.0, Tally::default()));
        }
        Self(levels)
    }

    /// Returns the confidence that a margin earns, with that level's record. `None` is an
    /// abstention.
    pub fn standing_of(&self, margin: f32) -> Option<(Confidence, Tally)> {
        self.0
            .iter()
            .find(|(_, least, _)| margin >= *least)
            .map(|&(level, _, record)| (level, record))
    }
}

/// Returns the share that the true one exceeds with 90% confidence, by Wilson's interval. The cut
/// is chosen on these same guesses, so their plain share would be too optimistic.
fn lower_bound(right: usize, count: usize) -> f64 {
    const Z: f64 = 1.2816;
    let (count, share) = (count as f64, right as f64 / count as f64);
    let spread = Z * (share * (1.0 - share) / count + Z * Z / (4.0 * count * count)).sqrt();
    (share + Z * Z / (2.0 * count) - spread) / (1.0 + Z * Z / count)
}

/// Platt's scaling: the chance of being right as a logistic curve of the margin, fitted by Newton's
/// method.
fn logistic(guesses: &[(f32, bool)]) -> impl Fn(f32) -> f64 + use<> {
    const L2_PENALTY: f64 = 0.1;
    let curve = |slope: f64, offset: f64, margin: f32| {
        1.0 / (1.0 + (-slope * f64::from(margin) - offset).exp())
    };
    let mut slope = 0.0;
    let mut offset = 0.0;
    for _ in 0..25 {
        let mut by_slope = L2_PENALTY * slope;
        let mut by_offset = L2_PENALTY * offset;
        let mut xx = L2_PENALTY;
        let mut x1 = 0.0;
        let mut ones = L2_PENALTY;
        for &(margin, is_right) in guesses {
            let x = f64::from(margin);
            let chance = curve(slope, offset, margin);
            let miss = chance - f64::from(u8::from(is_right));
            let spread = chance * (1.0 - chance);
            by_slope += miss * x;
            by_offset += miss;
            xx += spread * x * x;
            x1 += spread * x;
            ones += spread;
        }
        let determinant = xx * ones - x1 * x1;
        slope -= (ones * by_slope - x1 * by_offset) / determinant;
        offset -= (xx * by_offset - x1 * by_slope) / determinant;
    }
    move |margin| curve(slope, offset, margin)
}
