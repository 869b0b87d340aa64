//! Issues that never go stale.

use crate::model::{Snapshot, Ticket, markers};
use crate::text::{Pattern, phrase};

/// By its nature, or by the settings' `exemption`.
pub(super) fn why_never_stale(
    issue: &Ticket,
    exemption: Option<&str>,
    snapshot: &Snapshot,
) -> Option<String> {
    let is_pinned = snapshot
        .repository
        .as_ref()
        .is_some_and(|it| it.pinned.contains(&issue.number));
    let has_label = |pattern: &Pattern| {
        issue
            .labels
            .iter()
            .chain(&issue.issue_type)
            .any(|it| pattern.is_match(it))
    };
    let tracks_others = || {
        issue.sub_issues > 0
            || has_label(phrase!(r"(?i)(^|[:/]\s*|^\w-|^\W+)(parent\W?issue|epic|tracking(\W?issue)?|tracker|umbrella|meta(\W?issue)?|roadmap)\W*$"))
            || phrase!(r"(?i)^\W*(tracking( issue)?|tracker|umbrella|epic|meta)\s*[:\])]|\btracking issue\b").is_match(&issue.title)
            || (issue.body.contains("] ") && phrase!(r"(?m)^\s*[-*+] \[[ xX]\] +(#\d+|\S+/issues/\d+)").is_match(&issue.body))
    };
    let is_rewritten_by_a_bot = issue.editor.as_ref().is_some_and(|it| it.is_bot())
        && issue.edited_at.is_some_and(|at| {
            snapshot.days_since(at) <= snapshot.settings.issue_stale_days().into()
        });
    let why = if is_pinned {
        "it is pinned"
    } else if tracks_others() {
        "it tracks other issues"
    } else if is_labelled_to_stay_open(issue) {
        "it is labelled to stay open"
    } else if issue.body.contains(markers::DIGEST)
        && (snapshot.trusts(&issue.author) || issue.author.is_app)
    {
        "it is the digest"
    } else if is_rewritten_by_a_bot {
        "a bot keeps it up to date"
    } else if issue.has_label("bot:in-progress") {
        "it is in progress"
    } else {
        return exemption.map(|why| format!("it is exempt by {why}"));
    };
    Some(why.to_owned())
}

pub fn is_labelled_to_stay_open(ticket: &Ticket) -> bool {
    let frozen = phrase!(
        r"(?i)\b(frozen|pinned|evergreen|long\W?term|keep\W?(open|alive)|(no|not|never|non|skip|exempt)\W?stale|stale\W?(exempt|immune|proof)|(do\W?not|don\W?t|no|never)\W?(auto\W?)?close)\b"
    );
    ticket
        .labels
        .iter()
        .chain(&ticket.issue_type)
        .any(|it| frozen.is_match(it))
}
