//! Parked records, and whether their trigger has fired.

use jiff::Timestamp;
use jiff::tz::Offset;

use super::Backlog;
use crate::conventions::records::Record;
use crate::conventions::records::body::Trigger;
use crate::domain::action::Action;
use crate::domain::item::{Evidence, Facts, Finding, Kind, Urgency};
use crate::domain::snapshot::{LoggedCommit, PathPattern, Tree, is_tidy_commit};
use crate::domain::ticket::{Event, EventKind, same_name};
use crate::prose::{Assertion, Prose};
use crate::text::short_sha;

/// Returns when the record was parked, or `None` for a file whose parking is not yet committed.
pub fn parked_at(record: &Record, tree: &Tree) -> Option<Timestamp> {
    let Some(issue) = record.issue else {
        return tree.parked_at.get(record.path()?).copied();
    };
    Some(issue.labelled_at("parked").unwrap_or(issue.created_at))
}

pub(super) fn is_waking(event: &Event) -> bool {
    matches!(&event.kind, EventKind::Unlabeled(label) if same_name(label, "parked"))
}

impl<'a> Backlog<'a> {
    pub(super) fn parked(&self, record: &Record) -> Finding {
        let trigger = record.trigger(self.snapshot).unwrap_or_default();
        let quoted = trigger
            .lines()
            .into_iter()
            .filter(|line| trigger != Trigger::default() && line.starts_with("**"))
            .map(|line| Evidence::new(line.replace("**", "")));
        let row = |reason: String| {
            self.finding(Kind::Parked, record, reason)
                .evidence(quoted.clone())
        };
        let changes = self.watched_changes(record, &trigger);
        let taxonomy = self.snapshot.settings.uses_taxonomy();

        if let Some((_, fix)) = changes
            .iter()
            .find(|(_, commit)| self.says_it_fixes(commit, record))
        {
            let comment = record
                .issue
                .map(|_| format!("Closing this, as {} says that it fixes it.", fix.sha));
            let finding = row(format!(
                "Commit {} says that it fixes this.",
                short_sha(&fix.sha)
            ))
            .evidence([Evidence::new(fix.cite())]);
            return finding
                .propose(Action::Delete { comment }, Urgency::Medium)
                .batch(taxonomy);
        }
        let date = match trigger.date() {
            Ok(date) => date,
            Err(written) => {
                let line = record
                    .file_text(self.snapshot)
                    .unwrap_or(&record.body)
                    .lines()
                    .position(|line| line.contains(&written));
                let place = format!("{}:{}", record.target.name(), line.map_or(1, |at| at + 1));
                return row(format!(
                    "{place}: {written} is not a date; write it as YYYY-MM-DD."
                ))
                .flag("malformed", Urgency::Medium);
            }
        };
        let milestone = record
            .issue
            .and_then(|issue| self.snapshot.milestone(issue.milestone.as_ref()?));
        let due = milestone.and_then(|milestone| Some((&milestone.title, milestone.due_on?)));
        let fired = date
            .filter(|date| *date <= Offset::UTC.to_datetime(self.snapshot.now).date())
            .map(|date| format!("its date, {date}, has come"));
        let overdue = due
            .filter(|(_, at)| *at < self.snapshot.now)
            .map(|(title, at)| {
                format!(
                    "milestone {} was due on {}",
                    crate::text::code(title),
                    at.strftime("%F")
                )
            });
        let changed = changes
            .first()
            .map(|(path, commit)| format!("{} changed in {}", crate::text::code(path), commit.sha));
        // If it was parked again after waking past the due date, whoever did so knew that date, so
        // the milestone is no proof.
        let woke_since = |(_, due): (_, Timestamp)| {
            let woke = |event: &Event| event.at > due && is_waking(event);
            record
                .issue
                .is_some_and(|issue| issue.events.iter().any(woke))
        };
        let proof = if due.is_some_and(woke_since) {
            changed
        } else {
            overdue.clone().or(changed)
        };
        let awaited = trigger.awaited_record();
        let unblocked = awaited
            .filter(|&id| self.has_ended(id, record))
            .map(|id| format!("{id}, which it waited for, is no longer open"));
        if let Some(why) = fired.or(unblocked).or(proof.clone()).or(overdue) {
            let action = if taxonomy {
                Action::Promote
            } else {
                Action::Unpark {
                    comment: Some(format!("Back in the backlog: {why}.")),
                }
            };
            return row(format!("Due to wake: {why}."))
                .facts(Facts::DueToWake { woken_by: proof })
                .recommend(action, Urgency::Medium);
        }
        let reason =
            match date.is_some() || due.is_some() || awaited.is_some() || !trigger.paths.is_empty()
            {
                true if !trigger.paths.is_empty() && !self.snapshot.has_checkout => {
                    "Its paths can be watched only from a checkout."
                }
                true => "Its trigger has not fired.",
                false => {
                    return row(
                    "Only a person can tell whether it is due: it has no date or path to watch."
                        .to_owned(),
                )
                .flag("parked", Urgency::None);
                }
            };
        match record.idleness(self.snapshot.settings.issue_stale_days(), self.snapshot) {
            // Only the taxonomy asks to re-evaluate. On an ordinary repository, a deferral is
            // itself the decision to wait.
            idle if idle.is_stale && taxonomy => {
                row(format!("{reason} It has been idle for {} days.", idle.days))
                    .flag("re-evaluate", Urgency::Info)
            }
            _ => row(reason.to_owned()).flag("parked", Urgency::None),
        }
    }

    /// Whether the record `id` is known not to be open. An issue that was not read may still be
    /// open.
    fn has_ended(&self, id: u64, waiting: &Record) -> bool {
        match waiting.issue {
            Some(_) => self.snapshot.ticket(id).is_some_and(|it| !it.is_open()),
            None => self.snapshot.has_all_records && !self.open.contains(&id),
        }
    }

    fn watched_changes(
        &self,
        record: &Record,
        trigger: &Trigger,
    ) -> Vec<(&'a str, &'a LoggedCommit)> {
        let tree = &self.snapshot.tree;
        let Some(since) = parked_at(record, tree).max(trigger.renewed_at) else {
            return Vec::new();
        };
        let mut found = Vec::new();
        for pattern in trigger
            .paths
            .iter()
            .filter_map(|path| PathPattern::new(path))
        {
            let under = tree
                .changes
                .range(pattern.literal.clone()..)
                .take_while(|(path, _)| path.starts_with(&pattern.literal));
            for (path, commits) in under.filter(|(path, _)| pattern.matches(path)) {
                let later = commits
                    .iter()
                    .map(|&at| &tree.log[at])
                    .filter(|commit| commit.at > since && !is_tidy_commit(commit.headline()));
                found.extend(later.map(|commit| (path.as_str(), commit)));
            }
        }
        found
    }

    fn says_it_fixes(&self, commit: &LoggedCommit, record: &Record) -> bool {
        let names_it = |claim: &Assertion| {
            let words = Vec::from_iter(claim.object.split_whitespace().take(2)).join(" ");
            crate::conventions::cited_records(&words, self.snapshot).contains(&record.id)
        };
        !commit.headline().starts_with("Revert")
            && Prose::of(&commit.message)
                .claims_to_fix()
                .iter()
                .any(names_it)
    }
}
