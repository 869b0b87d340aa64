//! How a reply answers a reviewer's request: it is done, taken on, refused, or taken back.

use super::assent::concedes;
use super::hedge::{Hedge, has_hedge};
use super::{Promise, Prose, is_question};
use crate::text::regex;

impl Prose<'_> {
    /// Whether the reply reports that a change was made. A promise to make it does not count.
    pub fn says_done(&self) -> bool {
        let made = regex!(
            r"(?ix) (^|[,;:]\s+|\s-+\s) [[:punct:][:space:]]* ((ok|okay|yes|yep|yeah|sure|thanks
            |right|oops|also|now|and|so|both|all|just)[\ ,]+)*
          ( (i|we)('ve|\ have)?\ (\w+ly\ |just\ |now\ |also\ )?
          | (this|that|it)(\ is|'s|\ was|\ has\ been|\ should\ be)\ (now\ )? | should\ be\ )?
          ( done | fixed | addressed | applied | updated | added | removed | dropped | deleted
          | renamed | moved | changed | replaced | reworded
          | rephrased | rewrote | rewritten | reworked | reverted | corrected | adjusted
          | clarified | simplified | refactored | switched | taken
          | took | adopted | incorporated | implemented | amended | resolved | squashed
          | documented | extracted | inlined | merged\ them )\b"
        );
        let explanation = regex!(
            r"(?i)^(i|we|this|that|it)\b.*\b(because|since|so that|originally|on purpose)\b"
        );
        let is_report = |sentence: &str| {
            made.is_match(sentence) && !is_question(sentence) && !explanation.is_match(sentence)
        };
        self.sentences().any(is_report) && !self.refuses()
    }

    /// Whether the writer agrees to make the change, or has made it.
    pub fn takes_it_on(&self) -> bool {
        let agrees = self.admits_the_point()
            || regex!(r"(?i)^\W*((ok|okay|yes|yep|thanks|oops)\W+)*agreed\b").is_match(self.text());
        (agrees && !has_hedge(self.text(), &[Hedge::Contrast, Hedge::Question]) && !self.refuses())
            || self.says_done()
    }

    fn admits_the_point(&self) -> bool {
        concedes(self.text()) || self.promise(&[Promise::Change]).is_some()
    }

    /// Whether the writer says outright that they are against the request.
    pub fn objects(&self) -> bool {
        regex!(
            r"(?ix) \b( disagree | (don't|do\ not)\ agree | (i'd|i\ would)\ rather\ not | nack
            | i'm\ against | please\ don't | by\ design
                | (is|was|'s)\ (intentional|deliberate) | won't\ fix )\b"
        )
        .is_match(self.text())
    }

    fn refuses(&self) -> bool {
        let refusal = regex!(
            r"(?ix) \b( (not|n't)\ (really\ )?(possible|feasible|worth|an\ option) | impossible
            | out\ of\ scope | beyond\ the\ scope
          | (prefer|rather|like|want|going|inclined|tend|decided)\ (to\ )?(not\b|keep|leave|stick)
          | (i'll|i\ will|let's|i'd|i\ would)\ (just\ )?(keep|leave|stick)
          | (leav(e|ing)|left|keep(ing)?|kept)\ ((it|this|that|them)\ )?(as[\ -]is|as\ it\ is
          |unchanged|alone|for\ (now|later|a\ ))
          | (won't|will\ not|not\ going\ to)\ (do|change|fix|add) | on\ purpose | intentional(ly)?
          | deliberately )"
        );
        self.objects()
            || refusal.is_match(self.text())
            || self.promise(&[Promise::FollowUp]).is_some()
    }

    /// Whether the reply refuses or disputes the request.
    pub fn declines(&self) -> bool {
        let dispute = regex!(
            r"(?ix) ^[[:punct:][:space:]]*(no|nope|nah|not\ (really|exactly|quite
            |necessarily))\s*[,.;!-]
          | \b( i\ (don't|do\ not)\ (really\ )?(think|believe|see) | i'm\ not\ (convinced|a\ fan)
          | i\ (still\ )?prefer
              | (can't|cannot|can\ not)\ (be\ done|do\ (that|this|it))
              | (that|this|it)\ (doesn't|does\ not|won't|wouldn't|would\ not)\ (work|help|compile)
              )\b"
        );
        self.refuses() || (dispute.is_match(self.text()) && !self.admits_the_point())
    }

    /// Whether the writer takes back their own earlier remark.
    pub fn takes_it_back(&self) -> bool {
        regex!(concat!(
            r"(?i)\b(never ?mind|nvm|ignore (me|this|that|my comment)|disregard|i was wrong",
            r"|i misread)\b",
        ))
        .is_match(self.text())
    }

    /// Whether the comment asks that the pull request not be merged yet.
    pub fn says_stop(&self) -> bool {
        regex!(
            r"(?ix) \b(do\ not|don't|not\ to|shouldn't|should\ not)\ (be\ )?(merge|land)
            | \bhold\ (off|on|this)\b | \bnot\ ready\b
            | \bwait\ (with|before)\ merging\b | \bdnm\b"
        )
        .is_match(self.text())
    }
}
