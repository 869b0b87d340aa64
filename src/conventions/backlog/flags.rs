//! Findings on records that change nothing, and only ask for a person's attention.

use super::finding;
use crate::conventions::records::{Record, Stage, body};
use crate::domain::item::{Facts, Finding, Item, Kind, Urgency};
use crate::domain::snapshot::Snapshot;
use crate::text::{count, regex};

const TASKS_TO_SPLIT: usize = 10;

pub fn of(record: &Record, snapshot: &Snapshot) -> Vec<Finding> {
    let flag = |kind, note, reason: String| {
        finding(kind, record, reason, snapshot).flag(note, Urgency::Info)
    };
    let facets = &record.facets;
    let unscored: Vec<_> = [("risk", facets.get("risk")), ("size", facets.size())]
        .into_iter()
        .filter(|(_, value)| value.is_none())
        .map(|(name, _)| name)
        .collect();
    let labels = record.issue.iter().flat_map(|issue| &issue.labels);
    let retired: Vec<&str> = labels
        .map(String::as_str)
        .filter(|label| regex!(r"(?i)^(tier:|status:|backlog(:|$))").is_match(label))
        .collect();
    [
        (facets.stage() == Stage::Ready && !unscored.is_empty()).then(|| {
            flag(
                Kind::Scoring,
                "needs scoring",
                format!("It is ready, but has no {}.", unscored.join(" or ")),
            )
        }),
        record.has_label("bot:blocked").then(|| {
            flag(
                Kind::Blocked,
                "re-triage",
                "A bot gave up on it, and labelled it bot:blocked.".to_owned(),
            )
        }),
        (!retired.is_empty()).then(|| {
            flag(
                Kind::Legacy,
                "retired labels",
                format!(
                    "It has retired labels, which tidewatch never changes: {}.",
                    retired.join(", ")
                ),
            )
        }),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn sizing(snapshot: &Snapshot) -> Vec<Item> {
    let is_waiting = |record: &&Record| {
        record.facets.stage() == Stage::Ready && !record.has_label("bot:in-progress")
    };
    let size_up = |record: &Record| {
        let [deliverables, criteria] = [body::DELIVERABLES, body::ACCEPTANCE]
            .map(|name| body::section_text(&record.body, name));
        let tasks = Some(body::count_items(&deliverables))
            .filter(|&tasks| tasks > 0)
            .unwrap_or_else(|| body::count_items(&criteria));
        let (advice, reason) = match tasks {
            _ if deliverables.is_empty() || criteria.is_empty() => (
                "reshape",
                "It is ready, but its Deliverables or Acceptance Criteria are empty.".to_owned(),
            ),
            TASKS_TO_SPLIT.. => (
                "split",
                format!("{tasks} tasks are too many for one record."),
            ),
            1..=2 if record.facets.size() == Some("low") => (
                "absorb",
                format!(
                    "With {} and a low size, it could be part of another record.",
                    count(tasks, "task")
                ),
            ),
            _ => return None,
        };
        Some(
            finding(Kind::Sizing, record, reason, snapshot)
                .facts(Facts::Sizing { advice, tasks })
                .flag(&format!("consider: {advice}"), Urgency::Info)
                .finish(snapshot),
        )
    };
    if snapshot.settings.uses_taxonomy() {
        Record::all_open(snapshot)
            .iter()
            .filter(is_waiting)
            .filter_map(size_up)
            .collect()
    } else {
        Vec::new()
    }
}
