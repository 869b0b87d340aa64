//! Whether a review comment says that the code fails, in words or by a tag.

use super::hedge::{Hedge, hedge_positions};
use super::{Prose, is_question};
use crate::text::regex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Severity {
    Defect,
    Ask,
    Question,
    Remark,
}

/// Returns the severity of the tag in a comment's opening line. A tag is a Conventional Comments
/// label or a review bot's badge.
fn severity(opening: &str) -> Option<Severity> {
    let tags = regex!(
        r"(?x) ^[^a-z!]* (?: <sub> [^a-z!]* )* (?:
              ( [a-z][a-z\ -]{0,22}? ) \ * (?: \( ([a-z_,\ -]+) \) )? [*_]* \ * (?: : | \]
              | [*_]+ \ * (?: $ | \| ) )
            | !\[ ([a-z0-9-]+) (?: \ badge )? \]
            | (p[0-3]) \ * [:\]] )"
    );
    let lower = opening.to_lowercase();
    let found = tags.captures(&lower)?;
    let label = found.get(1).or(found.get(3)).or(found.get(4))?.as_str();
    let decoration = found.get(2).map_or("", |it| it.as_str());
    let request_tags = regex!(
        r"(?x) ^( nits? | nitpick | style | typo | (refactor\ )?suggestion | todo | chore | polish
        | quibble | minor | major | optional
            | issue | blocker | blocking | must\ fix | high | medium | low | p2 | p3 )$"
    );
    let severity = match label.trim() {
        "issue" | "suggestion" if decoration.contains("bug") || decoration.contains("security") => {
            Severity::Defect
        }
        "bug" | "logic" | "syntax" | "potential issue" | "potential bug" | "possible bug"
        | "security" | "critical" | "security-high" | "security-critical" | "p0" | "p1" => {
            Severity::Defect
        }
        name if request_tags.is_match(name) => Severity::Ask,
        "question" | "q" | "thought" | "discussion" => Severity::Question,
        "praise" | "fyi" | "note to self" => Severity::Remark,
        _ => return None,
    };
    Some(severity)
}

fn states_defect(sentence: &str) -> bool {
    let defect = regex!(
        r"(?ix)\b( crash(es|ed)? | panic(s|ked)? | segfaults? | throws | off[\ -]by[\ -]one
        | (over|under)flows? | leak(s|ed)? | injection | deadlocks?
          | (wrong|incorrect)\ (result|value|output|answer|index|order)s?
          | (returns|gives|yields|prints|computes|produces|reports)\ (the\ |an?\ )?(wrong|incorrect)
          | (miss(ed|es|ing)|forg[oe]ts?|overlook(ed|s))\ (the\ |an?\ )?((edge|corner)\ )?case
          | (is|are)\ (wrong|incorrect|broken) | out[\ -]of[\ -]bounds | use[\ -]after[\ -]free
          | null\ (pointer\ )?deref\w* | undefined\ behaviou?r | infinite\ loop
          | never\ (ends|returns|terminates) | division\ by\ zero | data\ race
          | (fails|breaks|hangs)\ (when|if|for|on|with|today)
          | (does\ not|doesn't|won't)\ (compile|build|work) )\b
          | `[^`]+`\ (returns|gives|yields)\b.*\b(instead\ of|today|but\ should)\b"
    );
    // These words speak of preventing a defect, not of one that exists.
    let prevention = regex!(concat!(
        r"(?i)\b(without|avoids?|prevents?|instead of|rather than|if we ever|tests?",
        r"|comment|document|check(s|ing)?|guards?|against)\b",
    ));
    let in_future = regex!(r"(?i)\b(in theory|in the future|someday|hypothetically)\b");
    // Inline code becomes a placeholder, because `panic!` in it is a name and not a claim.
    let spoken = regex!(r"`[^`]*`").replace_all(sentence, "`code`");
    if !defect.is_match(&spoken) || in_future.is_match(&spoken) || is_question(&spoken) {
        return false;
    }
    let mut doubts = Vec::from_iter(hedge_positions(
        &spoken,
        &[Hedge::Denial, Hedge::Possibility],
    ));
    doubts.extend(prevention.find_iter(&spoken).map(|it| it.start()));
    doubts.sort_unstable();
    let stops = Vec::from_iter(spoken.match_indices([';', ':', ',']).map(|(at, _)| at));
    let last_before =
        |all: &[usize], end: usize| all[..all.partition_point(|at| *at < end)].last().copied();
    // A doubt counts only within the defect's own clause.
    defect
        .find_iter(&spoken)
        .any(|found| last_before(&doubts, found.start()) <= last_before(&stops, found.start()))
}

impl Prose<'_> {
    /// The first sentence which says that the present code fails.
    pub fn defect(&self) -> Option<&str> {
        self.sentences().find(|it| states_defect(it))
    }

    /// The opening line, if it has a tag of this severity.
    pub fn tagged(&self, wanted: Severity) -> Option<&str> {
        let opening = self.text().trim_start().lines().next()?;
        let found = self.severity.get_or_init(|| severity(opening));
        (*found == Some(wanted)).then_some(opening)
    }
}
