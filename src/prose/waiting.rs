//! What a text says that the work waits for.

use super::{Prose, is_question};
use crate::text::regex;

/// A sentence which says that work waits.
#[derive(Debug)]
pub struct Wait<'t> {
    pub sentence: &'t str,
    /// The words that name what it waits for.
    pub awaited: &'t str,
}

impl Wait<'_> {
    /// Whether the sentence says plainly that work waits, but names no date or record that could be
    /// looked up.
    pub fn is_vague(&self) -> bool {
        let plain = regex!(concat!(
            r"(?i)\b(not (before|until)|on hold|blocked (by|on|until)|revisit",
            r"|postponed?|defer(red)?|wait(s|ing)? (for|on|until))\b",
        ));
        plain.is_match(self.sentence)
            && !regex!(r"(?i)\d{4}-\d\d-\d\d|#\d|\brecord \d").is_match(self.awaited)
    }
}

impl Prose<'_> {
    pub fn waits(&self) -> Vec<Wait<'_>> {
        // Every sentence about waiting has one of these words, and they are much cheaper to look
        // for.
        let may_wait = regex!(concat!(
            r"(?i)\b(wait|blocked|depends|before|until|pending|hold|revisit|postpone",
            r"|defer|park|planned|scheduled|slated|after|once)",
        ));
        if !may_wait.is_match(self.body) {
            return Vec::new();
        }
        let sentences = self.sentences().filter(|it| may_wait.is_match(it));
        sentences
            .filter_map(|sentence| {
                Some(Wait {
                    sentence,
                    awaited: awaited_in(sentence)?,
                })
            })
            .collect()
    }
}

/// Returns the words that follow a phrase such as "blocked by", if the sentence says that work
/// waits.
fn awaited_in(sentence: &str) -> Option<&str> {
    let plain = regex!(
        r"(?ix) \b(?: wait(?:s|ing)?\ (?:for|on|until|till) | blocked\ (?:by|on|until)
        | depends\ on | not\ (?:before|until) | pending
            | (?:on\ hold|revisit|postponed?|defer(?:red)?|park(?:ed)?|hold\ off)\ (?:this\ 
            |it\ )?(?:until|till|to|after|in|on|when|once)
            | (?:planned|scheduled|slated)\ for ) \b"
    );
    let of_time = regex!(r"(?i)\b(?:after|once|until)\b");
    // A sentence such as "It crashes after 2.0" reports a fault, and plans nothing.
    let reports = regex!(concat!(
        r"(?i)\b(since|broke\w*|breaks?|crash\w*|fail\w*|errors?|upgrad\w+|updat\w+|was",
        r"|were|did|started|stopped|introduced|regress\w*)\b",
    ));
    let denies = regex!(r"(?i)(\bno longer|\bno need to|\b(can)?not|n't|\bwithout)( \w+){0,2} $");
    let cue = plain
        .find(sentence)
        .filter(|cue| !denies.is_match(&sentence[..cue.start()]));
    let plans = regex!(
        r"(?i)^\W*(after|once|until)\b|\b(do|start|pick|work|land|look|only|later|let's|we)\b"
    );
    let cue = match cue {
        None if plain.is_match(sentence) || reports.is_match(sentence) => None,
        None => of_time.find(sentence).filter(|_| plans.is_match(sentence)),
        found => found,
    };
    let rest = &sentence[cue.filter(|_| !is_question(sentence))?.end()..];
    // Only the next few words count, since a sentence names what it waits for right away.
    Some(&rest[..rest.floor_char_boundary(48)])
}

/// The release that the words begin with: its version, or words such as "next major release".
pub fn release_named_in(awaited: &str) -> Option<&str> {
    let release = regex!(
        r"(?ix) ^\W*(?:the\ |we\ (?:ship|release)\ )? (?: (?<next>next\ (?:major\ |minor\ )?release)
                | (?:release|version)\ (?<named>v?\d+(?:\.\d+)*) | (?<tagged>v\d+(?:\.\d+)*)\b
                | (?<bare>\d+(?:\.\d+)+)(?:\ (?:release|ships|is\ (?:out|released))|[.,]?$) )"
    );
    let found = release.captures(awaited)?;
    Some(found.iter().skip(1).flatten().next()?.as_str())
}
