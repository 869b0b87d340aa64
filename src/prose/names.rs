//! What the name of a label, a title or a heading says.

use crate::text::regex;

/// What projects commonly mean by a label, in any of its usual spellings.
#[derive(Clone, Copy)]
pub enum LabelMeaning {
    /// The project has taken the issue on.
    Accepted,
    /// The issue's cause, or what holds up its fix, is known.
    Diagnosed,
    Idea,
    Tracking,
    StaysOpen,
    Conflict,
    FailingChecks,
    Hold,
    AuthorsMove,
    UpForGrabs,
    Priority,
}

impl LabelMeaning {
    pub fn fits(self, label: &str) -> bool {
        let names = match self {
            Self::Accepted => {
                regex!(r"(?i)\b(accepted|approved|confirmed|planned|help\W?wanted|good\W?first)\b")
            }
            Self::Diagnosed => regex!(
                r"(?i)\b(has\W?(plan|repro\w*)|bisected|reproduced|reproducible|blocked|upstream)\b"
            ),
            Self::Idea => regex!(r"(?i)\b(feature|enhancement|proposal|idea|rfc)\b"),
            Self::Tracking => regex!(concat!(
                r"(?i)(^|[:/]\s*|^\w-|^\W+)",
                r"(parent\W?issue|epic|tracking(\W?issue)?|tracker|umbrella",
                r"|meta(\W?issue)?|roadmap)\W*$",
            )),
            Self::StaysOpen => regex!(concat!(
                r"(?i)\b(frozen|pinned|evergreen|long\W?term|keep\W?(open|alive)",
                r"|(no|not|never|non|skip|exempt)\W?stale|stale\W?(exempt|immune|proof)",
                r"|(do\W?not|don\W?t|no|never)\W?(auto\W?)?close)\b",
            )),
            Self::Conflict => regex!(concat!(
                r"(?i)(needs?|requires?)[\W_]*rebas|rebase[\W_]*(needed|required)",
                r"|(^|[:/]|merge|has)[\W_]*conflict(s|ing|ed)?\W*$",
            )),
            Self::FailingChecks => regex!(concat!(
                r"(?i)\b(ci|checks?|tests?|build)[\W_]*(fail(ed|ing)|red|broken)\b",
                r"|\bfail(ed|ing)[\W_]*(ci|checks?)\b",
            )),
            Self::Hold => regex!(concat!(
                r"(?i)(do[\W_]*not|don\W?t|no)[\W_]*(merge|land)",
                r"|\b(dnm|hold|blocked|wip)\b|work\W*in\W*progress",
            )),
            Self::AuthorsMove => regex!(concat!(
                r"(?i)author\W+action|waiting\W+((on|for)\W+)?author",
                r"|changes?\W+(requested|required|needed)",
                r"|needs?\W+(work|changes?|revision)",
            )),
            Self::Priority => regex!(concat!(
                r"(?i)\b(p[01]|critical|urgent|blocker|security|regression",
                r"|prio(rity)?\W+(high|critical)|high\W+prio(rity)?)\b",
            )),
            Self::UpForGrabs => regex!(r"(?i)up[\W_]*for[\W_]*grabs"),
        };
        let can_be_denied = matches!(self, Self::Accepted | Self::Diagnosed);
        let is_denied = || regex!(r"(?i)\b(not|non?)\b").is_match(label);
        names.is_match(label) && !(can_be_denied && is_denied())
    }
}

pub fn is_title_of_a_draft(title: &str) -> bool {
    regex!(r"(?i)^\W*(wip|draft)\s*[:\])]|^wip\s|[\[(](wip|draft|do not merge|don\W?t merge)[\])]")
        .is_match(title)
}

pub fn is_title_of_a_fault(title: &str) -> bool {
    regex!(r"(?i)\b(crash|fail|error|hang|panic|broke|bug|segfault|leak|not work|can.?t|cannot)")
        .is_match(title)
}

/// Whether an issue's title calls it a tracker, or its body has a task list of other issues.
pub fn tracks_other_issues(title: &str, body: &str) -> bool {
    regex!(r"(?i)^\W*(tracking( issue)?|tracker|umbrella|epic|meta)\s*[:\])]|\btracking issue\b")
        .is_match(title)
        || (body.contains("] ")
            && regex!(r"(?m)^\s*[-*+] \[[ xX]\] +(#\d+|\S+/issues/\d+)").is_match(body))
}

/// Whether a section of a review document calls its finding a bug.
pub fn calls_it_a_bug(section: &str) -> bool {
    let mut uses = regex!(r"(?i)\b(not a |no |non-)?(bugs?|defects?)\b").captures_iter(section);
    uses.any(|found| found.get(1).is_none())
}

/// The heading without its number or its tag: `3. Unchecked index (bug)` is `Unchecked index`.
pub fn bare_heading(heading: &str) -> String {
    regex!(r"(?i)^(pattern )?\d+[.):] *|^(bug|feature): *|[(\[](bug|feature)[)\]]")
        .replace_all(heading, "")
        .into_owned()
}

/// Whether a section of a description has only a heading, ticked boxes, badges or a form's word for
/// no answer.
pub fn is_boilerplate(section: &str) -> bool {
    let filler = regex!(
        r"(?i)^(#+ .*|[-*] \[[x ]\] .*|_no response_|(\[!\[[^\]]*\]\([^)]*\)\]\([^)]*\) *)+|)$"
    );
    section.lines().all(|line| filler.is_match(line.trim()))
}

#[cfg(test)]
#[test]
fn only_a_whole_word_denies_a_label() {
    assert!(LabelMeaning::Accepted.fits("confirmed: notifications"));
    assert!(!LabelMeaning::Accepted.fits("not-planned"));
    assert!(!LabelMeaning::Diagnosed.fits("status: not reproducible"));
}
