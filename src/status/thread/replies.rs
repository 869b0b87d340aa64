//! What a reply in a thread says. Each test is of a whole comment, outside its quotes and code.

use super::wording::{objects, own_words, withdraws};
use crate::prose::is_plain_agreement;
use crate::text::{regex, sentences};

/// Of a reply by the pull request's author: a change was made. A promise is not one.
pub fn says_done(body: &str) -> bool {
    let made = regex!(
        r"(?ix-u) (^|[,;:]\s+|\s-+\s) [[:punct:][:space:]]* ((ok|okay|yes|yep|yeah|sure|thanks|right|oops|also|now|and|so|both|all|just)[\ ,]+)*
          ( (i|we)('ve|\ have)?\ (\w+ly\ |just\ |now\ |also\ )? | (this|that|it)(\ is|'s|\ was|\ has\ been|\ should\ be)\ (now\ )? | should\ be\ )?
          ( done | fixed | addressed | applied | updated | added | removed | dropped | deleted | renamed | moved | changed | replaced | reworded
          | rephrased | rewrote | rewritten | reworked | reverted | corrected | adjusted | clarified | simplified | refactored | switched | taken
          | took | adopted | incorporated | implemented | amended | resolved | squashed | documented | extracted | inlined | merged\ them )\b"
    );
    let text = own_words(body);
    let is_report = |sentence: &str| made.is_match(sentence) && !sentence.ends_with('?');
    let is_explanation = |sentence: &str| {
        regex!(r"(?i-u)^(i|we|this|that|it)\b[[:ascii:]]*\b(because|since|so that|originally|on purpose)\b")
            .is_match(sentence)
    };
    let is_done = sentences(&text).any(|sentence| is_report(sentence) && !is_explanation(sentence));
    is_done && !refuses(&text)
}

fn refuses(text: &str) -> bool {
    let refusal = regex!(
        r"(?ix-u) \b( (not|n't)\ (really\ )?(possible|feasible|worth|an\ option) | impossible | out\ of\ scope | beyond\ the\ scope
          | (prefer|rather|like|want|going|inclined|tend|decided)\ (to\ )?(not\b|keep|leave|stick) | (i'll|i\ will|let's|i'd|i\ would)\ (just\ )?(keep|leave|stick)
          | (leav(e|ing)|left|keep(ing)?|kept)\ ((it|this|that|them)\ )?(as[\ -]is|as\ it\ is|unchanged|alone|for\ (now|later|a\ ))
          | (won't|will\ not|not\ going\ to)\ (do|change|fix|add) | on\ purpose | intentional(ly)? | deliberately
          | (in|for|to)\ a\ (separate|follow-?up|later|future|different)\ (pr|pull|change) )"
    );
    objects(text) || refusal.is_match(text)
}

/// Of a reply by the pull request's author: it refuses the request, or disputes it.
pub fn declines(body: &str) -> bool {
    let dispute = regex!(
        r"(?ix-u) ^[[:punct:][:space:]]*(no|nope|nah|not\ (really|exactly|quite|necessarily))\s*[,.;!-]
          | \b( i\ (don't|do\ not)\ (really\ )?(think|believe|see) | i'm\ not\ (convinced|a\ fan) | i\ (still\ )?prefer
              | (can't|cannot|can\ not)\ (be\ done|do\ (that|this|it)) | (that|this|it)\ (doesn't|does\ not|won't|wouldn't|would\ not)\ (work|help|compile) )\b"
    );
    let text = own_words(body);
    let concedes = regex!(
        r"(?i-u)\b(will|i'll) (do|fix|change|add|remove|update|drop)\b|\b(good|nice) catch\b|\byou('re| are) right\b"
    );
    refuses(&text) || (dispute.is_match(&text) && !concedes.is_match(&text))
}

/// Of a reply by whoever opened the thread: they agree, or take it back, and add no reservation.
pub fn gives_way(body: &str) -> bool {
    let assent = regex!(
        r"(?ix-u) \b( fair\ (enough|point) | makes?\ sense | you('re|\ are)\ (totally\ |absolutely\ )?right | good\ point | got\ it | understood
          | (fine|ok|okay)\ (with|by|for)\ me | (that's|it's|that\ is|this\ is|is|seems)\ (totally\ |probably\ )?(fine|ok|okay) | no\ (problem|worries) | my\ (bad|mistake)
          | (can|feel\ free\ to)\ (be\ )?(resolve|ignore|mark)\w* | sounds\ good ) \b | ^[[:punct:][:space:]]*((ah|oh|ok|okay)[[:punct:][:space:]]+)*(i\ see|right|indeed|true)\s*[,.!]"
    );
    let reservation = regex!(
        r"(?i-u)\b(but|however|though|although|still|unless|should|could|would|maybe|perhaps|not|then)\b|n't\b|\?"
    );
    let text = own_words(body);
    is_plain_agreement(body)
        || withdraws(&text)
        || (assent.is_match(&text) && !reservation.is_match(&text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_is_told_from_a_promise_a_question_and_a_refusal() {
        for (expected, body) in [
            ("done", "Done."),
            ("done", "Good catch, fixed in 52fdb00."),
            ("done", "Thanks! I've reworded it."),
            ("done", "This should be fixed now"),
            ("neither", "Will do."),
            ("neither", "Should this be removed?"),
            ("neither", "> Done\n\nWhere?"),
            ("neither", "Not done yet."),
            ("neither", "I added this because the parser needs it."),
            ("neither", "No, you're right, I'll fix it."),
            ("declined", "Not possible with this design"),
            ("declined", "I'd rather keep it as it is."),
            ("declined", "No, the caller checks that."),
            ("declined", "Renamed the other one, and left this as is."),
            ("declined", "I don't think that is needed."),
        ] {
            let found = match (says_done(body), declines(body)) {
                (true, _) => "done",
                (_, true) => "declined",
                _ => "neither",
            };
            assert_eq!(found, expected, "{body}");
        }
    }

    #[test]
    fn a_reviewer_gives_way_only_without_a_reservation() {
        let yes = ["Fair enough.", "Ah, I see. Thanks", "Never mind", "ok"];
        assert!(yes.iter().all(|body| gives_way(body)));
        let no = [
            "Makes sense, but add a comment",
            "That is not fine",
            "Is that ok?",
        ];
        assert!(no.iter().all(|body| !gives_way(body)));
    }
}
