//! Words that weaken what is said. There is one list, and each cue names the kinds that count
//! against it.

use crate::text::{Pattern, regex};

#[derive(Clone, Copy)]
pub(super) enum Hedge {
    Denial,
    Condition,
    Contrast,
    /// The writer is not sure that it is so.
    Doubt,
    /// The writer speaks of what could be, and not of what is.
    Possibility,
    Part,
    Question,
}

impl Hedge {
    fn words(self) -> &'static Pattern {
        match self {
            Self::Denial => regex!(r"(?i)n't\b|\b(no|not|never|cannot)\b"),
            Self::Condition => regex!(
                r"(?i)\b(if|unless|once|when|until|whether|provided|assuming|pending|conditional)\b"
            ),
            Self::Contrast => regex!(
                r"(?i)\b(but|however|(al)?though|still|yet|except|apart|aside|modulo|otherwise)\b"
            ),
            Self::Doubt => regex!(concat!(
                r"(?i)\b(maybe|perhaps|probabl[ey]|likely|seems?|think|thought|guess",
                r"|apparently|hope(fully)?)\b",
            )),
            Self::Possibility => regex!(
                r"(?i)\b(may|might|could|would|should|possibl[ey]|potential(ly)?|in theory)\b"
            ),
            Self::Part => regex!(
                r"(?i)\b(partial(ly)?|partly|(in|a) part|part of|almost|nearly|mostly|only)\b"
            ),
            Self::Question => regex!(r"[?？]"),
        }
    }
}

pub(super) fn has_hedge(text: &str, kinds: &[Hedge]) -> bool {
    kinds.iter().any(|kind| kind.words().is_match(text))
}

/// Returns the byte offset of each hedge of these kinds, in no particular order.
pub(super) fn hedge_positions(text: &str, kinds: &[Hedge]) -> impl Iterator<Item = usize> {
    kinds
        .iter()
        .flat_map(move |kind| kind.words().find_iter(text))
        .map(|found| found.start())
}
