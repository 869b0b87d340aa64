//! Whether a comment agrees or thanks, and calls for no reply.

use super::hedge::{Hedge, has_hedge};
use super::{Ask, Prose};
use crate::text::regex;

/// A comment with more bytes than this is taken to say more than that it agrees.
const LONGEST: usize = 160;

/// Whether the text admits that the other side was right.
pub(super) fn concedes(text: &str) -> bool {
    regex!(concat!(
        r"(?i)\b((good|nice) (catch|point|idea)|fair (enough|point)",
        r"|you('re| are) (totally |absolutely )?right|my (bad|mistake))\b",
    ))
    .is_match(text)
}

impl Prose<'_> {
    /// Whether the comment is a formula, or is short and agrees in every sentence, with no
    /// reservation or request.
    pub fn is_assent(&self) -> bool {
        if self.is_formula() {
            return true;
        }
        let text = self.text();
        // A log or a quotation beside the thanks may be the real message.
        if text.len() > LONGEST || regex!(r"(?m)```|~~~|^ *>|<details|<img|!\[").is_match(self.body)
        {
            return false;
        }
        let assent = regex!(
            r"(?ix) \b( thanks? | thx | ty | ok(ay)? | great | nice | cool | perfect | awesome
            | got\ it | understood | makes?\ sense
                | sounds\ good | will\ do | agreed? | i\ see | indeed | fine\ (with|by|for)\ me
                | (that's|it's|is|seems)\ (totally\ )?fine
                | no\ (problem|worries) | (can|feel\ free\ to)\ (be\ )?(resolve|ignore|mark)\w* )\b
                | ^\W*(\+1)?\W*$"
        );
        let rest = assent.replace_all(text, " ");
        let reservations = [
            Hedge::Denial,
            Hedge::Condition,
            Hedge::Contrast,
            Hedge::Doubt,
            Hedge::Possibility,
            Hedge::Question,
        ];
        // A sentence that no pattern recognises may be the real message, so each one must agree.
        self.sentences()
            .all(|it| assent.is_match(it) || concedes(it))
            && self.defect().is_none()
            && !has_hedge(&rest, &reservations)
            && !regex!(r"(?i)\b(why|again|then)\b|[👎😕🙄😒😡]").is_match(&rest)
            && Prose::of(&rest).request(Ask::FOR_A_CHANGE).is_none()
    }
}
