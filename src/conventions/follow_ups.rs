//! Follow-up records: one for each pull request and kind of request, holding the threads that were
//! queued together.

use std::collections::HashMap;

use crate::conventions::records::{Record, body};
use crate::domain::markers;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{CloseReason, RequestKind, State, Ticket};

pub struct Bundle {
    pub fingerprint: String,
    /// The record's name, which is `#12` for an issue and the path for a file.
    pub name: String,
    pub is_open: bool,
    pub threads: Vec<String>,
}

pub fn fingerprint(pull: u64, kind: RequestKind) -> String {
    format!("pr-{pull}-{kind}")
}

/// Returns the follow-up records of each pull request, by its number.
pub fn bundles(snapshot: &Snapshot) -> HashMap<u64, Vec<Bundle>> {
    // A bundle counts as withdrawn if it looks as an undo leaves it: closed, and without labels.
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
