//! Follow-up records: one for each pull request and kind of request, holding the threads that were queued together.

use std::collections::HashMap;

use crate::conventions::records::{Record, body};
use crate::domain::markers;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{CloseReason, RequestKind, State, Ticket};

pub struct Bundle {
    pub fingerprint: String,
    /// `#12`, or a record file's path.
    pub name: String,
    pub is_open: bool,
    pub threads: Vec<String>,
}

pub fn fingerprint(pull: u64, kind: RequestKind) -> String {
    format!("pr-{pull}-{kind}")
}

/// By pull request.
pub fn bundles(snapshot: &Snapshot) -> HashMap<u64, Vec<Bundle>> {
    // An undo closes a bundle and strips its labels.
    let is_withdrawn = |issue: &Ticket| {
        issue.state == State::Closed(Some(CloseReason::NotPlanned)) && issue.labels.is_empty()
    };
    let issues = snapshot
        .issues()
        .filter(|issue| issue.title.starts_with("PR #") || issue.is_open());
    let issues = issues.filter(|issue| {
        snapshot.is_own_or_trusted(&issue.author)
            && issue.body.contains(markers::FOLLOW_UP)
            && !is_withdrawn(issue)
    });
    let mut found = HashMap::<u64, Vec<Bundle>>::new();
    for record in issues.map(Record::of_issue).chain(Record::files(snapshot)) {
        let read = || {
            let fingerprint = body::fingerprint(&record.body)?;
            let pull = fingerprint
                .strip_prefix("pr-")?
                .split('-')
                .next()?
                .parse::<u64>()
                .ok()?;
            let threads = markers::read_follow_up(&record.body)?;
            Some((
                pull,
                Bundle {
                    fingerprint,
                    name: record.target.name(),
                    is_open: !record.facets.is_closed(),
                    threads,
                },
            ))
        };
        if let Some((pull, bundle)) = read() {
            found.entry(pull).or_default().push(bundle);
        }
    }
    found
}
