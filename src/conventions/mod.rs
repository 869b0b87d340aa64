//! One team's ways of working: work records, documents, the registry, claims, routing and planning
//! feedback.
//!
//! Each switches on only where its labels, files or settings exist. All of it is pure.

pub mod backlog;
pub mod claims;
pub mod documents;
pub mod follow_ups;
pub mod health;
pub mod next_actions;
pub mod patterns;
pub mod planning;
pub mod put_off;
pub mod records;
pub mod registry;
pub mod routing;

use std::collections::HashMap;

use crate::domain::settings::Backend;
use crate::domain::snapshot::Snapshot;

/// The records that a commit message or a pull request names.
fn cited_records(text: &str, snapshot: &Snapshot) -> Vec<u64> {
    let pattern = match snapshot.backend() {
        Backend::GithubIssues => crate::text::regex!(r"(?:\B#|/issues/)(\d{1,9})\b"),
        Backend::LocalFiles => {
            crate::text::regex!(r"(?i)(?:\B#|\bspecs/|\b(?:spec|record):? #?)(\d{1,9})\b")
        }
    };
    pattern
        .captures_iter(text)
        .filter_map(|found| found[1].parse().ok())
        .collect()
}

/// The open pull request that names each record.
fn pulls_by_record(snapshot: &Snapshot) -> HashMap<u64, u64> {
    let cited = snapshot.open_pulls().flat_map(|pull| {
        [pull.title.as_str(), &pull.body]
            .into_iter()
            .flat_map(|text| cited_records(text, snapshot))
            .map(|id| (id, pull.number))
    });
    cited.collect()
}
