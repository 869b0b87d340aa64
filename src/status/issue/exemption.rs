//! Issues that never go stale.

use crate::domain::markers;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::EventKind;
use crate::domain::ticket::Ticket;
use crate::prose::names::{LabelMeaning, tracks_other_issues};

/// Returns why the issue never goes stale, if there is a reason. `exemption` is the reason that the
/// settings give, and is used if the issue has none of its own.
pub(super) fn why_never_stale(
    issue: &Ticket,
    exemption: Option<&str>,
    snapshot: &Snapshot,
) -> Option<String> {
    let is_pinned = snapshot
        .repository
        .as_ref()
        .is_some_and(|it| it.pinned.contains(&issue.number));
    let tracks_others = || {
        issue.sub_issues > 0
            || issue.is_marked(LabelMeaning::Tracking)
            || tracks_other_issues(&issue.title, &issue.body)
    };
    let is_rewritten_by_a_bot = issue.editor.as_ref().is_some_and(|it| it.is_bot())
        && issue.edited_at.is_some_and(|at| {
            snapshot.days_since(at) <= snapshot.settings.issue_stale_days().into()
        });
    let why = if is_pinned {
        "it is pinned"
    } else if tracks_others() {
        "it tracks other issues"
    } else if issue.is_marked(LabelMeaning::StaysOpen) {
        "it is labelled to stay open"
    } else if issue.body.contains(markers::DIGEST)
        && (snapshot.trusts(&issue.author) || issue.author.is_app)
    {
        "it is the digest"
    } else if issue.open_blockers > 0 {
        "it is blocked by another issue"
    } else if issue.count_events(&EventKind::PullLinked)
        > issue.count_events(&EventKind::PullUnlinked)
    {
        "a pull request is linked to it"
    } else if is_rewritten_by_a_bot {
        "a bot keeps it up to date"
    } else if issue.has_label("bot:in-progress") {
        "it is in progress"
    } else {
        return exemption.map(|why| format!("it is exempt by {why}"));
    };
    Some(why.to_owned())
}
