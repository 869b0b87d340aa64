//! The commands of `claude-tweaks` that would move the work on. They are shown, and never run.

use std::cmp::Reverse;

use super::records::{Record, Stage};
use crate::domain::action::Action;
use crate::domain::item::Target;
use crate::domain::snapshot::Snapshot;

/// Returns one command per line, the recommended one first. No command names a subject in
/// `leaving`.
fn lines(snapshot: &Snapshot, leaving: &[&Target]) -> Vec<String> {
    if !snapshot.settings.uses_taxonomy() {
        return Vec::new();
    }
    let mut records = Record::all_open(snapshot);
    records.retain(|record| !leaving.contains(&&record.target));
    let open: std::collections::HashSet<u64> = records.iter().map(|record| record.id).collect();
    let is_taken = |record: &Record| {
        record.has_label("bot:in-progress")
            || record.has_label("bot:blocked")
            || record.facets.get("status") == Some("in-progress")
    };
    let top = |stage: Stage| {
        let free = records.iter().filter(|record| {
            let is_scored = ["risk", "size"]
                .iter()
                .all(|it| record.facets.get(it).is_some());
            record.facets.stage() == stage
                && (stage != Stage::Ready || is_scored)
                && !is_taken(record)
                && !record.blockers().iter().any(|id| open.contains(id))
        });
        free.max_by_key(|record| {
            let priority = record.facets.get("priority").unwrap_or("medium");
            (priority == "high", priority == "medium", Reverse(record.id))
        })
    };
    let about = |command: &str, verb: &str, record: &Record| {
        let title = crate::text::code(&crate::text::fit(&record.title, 60));
        format!(
            "/claude-tweaks:{command} {} {verb} {title}",
            record.reference()
        )
    };
    let design = super::documents::unspecified_designs(snapshot)
        .into_iter()
        .find(|path| !leaving.iter().any(|target| target.name() == *path));
    let specify = match design {
        Some(path) => Some(format!(
            "/claude-tweaks:specify {path} makes records of that design"
        )),
        None => top(Stage::Backlog).map(|record| about("specify", "shapes", record)),
    };
    let ready = top(Stage::Ready);
    let ready_count = records
        .iter()
        .filter(|it| it.facets.stage() == Stage::Ready)
        .count();
    let triage = (ready_count > 0).then(|| {
        let records = crate::text::count(ready_count, "ready record");
        format!("/claude-tweaks:triage goes through the {records}")
    });
    let mut lines: Vec<String> = [
        ready.map(|record| about("build", "builds", record)),
        specify,
        triage,
        Some("/claude-tweaks:help shows the queue".to_owned()),
    ]
    .into_iter()
    .flatten()
    .collect();
    lines[0] += " (recommended)";
    lines
}

/// Returns the commands that apply after these actions, which a scan found or a run is about to do.
pub fn after<'a>(
    actions: impl Iterator<Item = (&'a Target, &'a Action)>,
    snapshot: &Snapshot,
) -> Vec<String> {
    let leaves = |action: &Action| action.ends_subject() || matches!(action, Action::Defer(_));
    let leaving = actions.filter(|(_, action)| leaves(action));
    lines(snapshot, &Vec::from_iter(leaving.map(|(target, _)| target)))
}
