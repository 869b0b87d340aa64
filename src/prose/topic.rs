//! Which topics a comment touches on, regardless of what it says about them.

use std::collections::BTreeSet;

use super::Prose;
use crate::text::regex;

#[derive(Clone, Copy, Debug, strum::EnumIter)]
pub enum Topic {
    WhiteSpace,
    Conflicts,
    /// The writer has rebased already.
    PastRebase,
    Closing,
    /// The writer has met the fault too.
    Confirmation,
    Merging,
    Inactivity,
    PlanningFiles,
    /// The comment names something that a bug report needs, such as a version or a log.
    Reproduction,
    /// The comment speaks of questions, or of where to ask them.
    Support,
    Proposals,
}

impl Prose<'_> {
    pub fn touches_on(&self, topic: Topic) -> bool {
        let words = match topic {
            Topic::WhiteSpace => regex!(
                r"(?ix) \b( white\ ?spaces? | (un|de|re-?)?indent\w* | spaces? | spacing | tabs?
                | new\ ?lines? | line\ ?breaks?
                    | (re-?)?wrap(ped|ping)? | align(ed|ment)? )\b"
            ),
            Topic::Conflicts => regex!(concat!(
                r"(?i)\brebas(ed?|ing)\b|\b",
                r"(merge|has|have|the|resolve|fix) conflicts?\b|\bconflicts? with\b",
            )),
            Topic::PastRebase => regex!(r"(?i)\brebased\b"),
            Topic::Merging => regex!(r"(?i)\b(merg(e|ed|ing)|land(s|ed|ing)?|wait|hold)\b"),
            Topic::Confirmation => regex!(
                r"(?ix) \b( same\ (here|issue|problem|for\ me) | me\ too | confirmed
                | can\ (also\ )?(confirm|repro(duce)?)
                    | (also|too)\ (see|seeing|hav(e|ing)|get(ting)?|experienc\w+) )\b | ^\W*\+1\b"
            ),
            Topic::Closing => regex!(r"(?i)\bclos"),
            Topic::Inactivity => regex!(r"(?i)stale|inactiv|no (recent )?activity"),
            Topic::PlanningFiles => regex!(r"(?i)\b(spec|plan|tasks)(\.md)?\b"),
            Topic::Reproduction => regex!(r"(?i)repro|version|steps|\blogs?\b"),
            Topic::Support => regex!(r"(?i)discussion|forum|support|question"),
            Topic::Proposals => regex!(r"(?i)use case|proposal|roadmap|feature"),
        };
        words.is_match(self.text())
    }
}

/// Returns the text's uncommon words, each cut to a stem so that "flags" matches "flag".
pub fn telling_words(text: &str) -> BTreeSet<String> {
    let common = regex!(concat!(
        r"^(th(is|at|ese|ose|ere|ey|em|eir|en|an)|wh(at|en|ich|ere|y)|with(out)?|from",
        r"|into|have|here|just|also|only|should|would|could|must|please|make|does|need",
        r"|every|always|never|some|more|like|your|will|code|file|line)s?$",
    ));
    let words = text
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .map(str::to_lowercase);
    let telling = words.filter(|word| word.chars().count() >= 4 && !common.is_match(word));
    telling
        .map(|word| word.trim_end_matches('s').chars().take(6).collect())
        .collect()
}
