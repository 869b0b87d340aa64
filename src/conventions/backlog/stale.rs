//! Decides whether a record with no stage overlaps another, is stale, or is fine.

use std::collections::HashSet;

use super::Backlog;
use super::parked::is_waking;
use crate::conventions::health;
use crate::conventions::records::{Record, Stage, body};
use crate::domain::action::Action;
use crate::domain::item::{Age, Evidence, Facts, Finding, Kind, Urgency};
use crate::domain::settings::{Backend, StaleTerms};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::IssueState;
use crate::domain::ticket::{Event, Ticket};

impl Backlog<'_> {
    /// Returns tidy's verdict on a quiet issue, for use as its status. With the taxonomy, only a
    /// verdict that asks for judgment is returned, as a record's action has an item of its own.
    pub fn verdict_on_quiet(&self, issue: &Ticket) -> Option<Finding> {
        let record = Record::of_issue(issue);
        if self.snapshot.backend() != Backend::GithubIssues
            || record.facets.stage() != Stage::Backlog
        {
            return None;
        }
        let verdict = self.staleness(&record, Kind::Status)?;
        (!self.snapshot.settings.uses_taxonomy() || verdict.asks_for_judgment()).then_some(verdict)
    }

    /// The records that another is to be absorbed into.
    pub(super) fn absorbers(&self, records: &[Record]) -> HashSet<u64> {
        let sources = records.iter().filter(|it| {
            self.snapshot.settings.uses_taxonomy() && it.facets.stage() == Stage::Backlog
        });
        let target_of = |record| match self.absorption(record)?.action() {
            Action::Absorb { into, .. } => Some(*into),
            _ => None,
        };
        sources.filter_map(target_of).collect()
    }

    /// Withdraws the action if the record should be closed as superseded or as a duplicate instead,
    /// or if another record is to be absorbed into it.
    pub(super) fn unless_contradicted(
        &self,
        finding: Finding,
        record: &Record,
        absorbers: &HashSet<u64>,
    ) -> Finding {
        let action = finding.action();
        let is_duplicate = |issue| {
            self.statuses
                .original_of(issue)
                .is_some_and(|it| it.is_certain)
        };
        let (note, why) = if !action.ends_subject() && !action.keeps_subject() {
            return finding;
        } else if record
            .issue
            .is_some_and(|it| health::is_superseded(it, self.snapshot))
        {
            ("superseded", "the code that it flags is gone")
        } else if matches!(action, Action::Delete { .. }) && record.issue.is_some_and(is_duplicate)
        {
            ("duplicate", "it is to be closed as a duplicate")
        } else if action.ends_subject() && absorbers.contains(&record.id) {
            (
                "absorbs another",
                "another record is to be absorbed into it",
            )
        } else {
            return finding;
        };
        finding.withdraw(note, why).flag(note, Urgency::Info)
    }

    /// Judges a record that has no stage. Without the taxonomy, only a record past the idle limit
    /// gets a finding.
    pub(super) fn staleness(&self, record: &Record, kind: Kind) -> Option<Finding> {
        let settings = &self.snapshot.settings;
        let has_taxonomy = settings.uses_taxonomy();
        if has_taxonomy && let Some(absorption) = self.absorption(record) {
            return Some(absorption);
        }
        let terms = record.issue.map(|issue| settings.stale_terms(issue));
        let limit = terms
            .as_ref()
            .map_or(settings.issue_stale_days(), |terms| terms.limit_days);
        let idle = record.idleness(limit, self.snapshot);
        let days = idle.days;
        let facts = |age, asks_for_judgment| Facts::Backlog {
            idle_days: days,
            needed: age == Age::Kept,
            age,
            asks_for_judgment,
        };
        let row = |age, reason: String| {
            self.finding(kind, record, reason)
                .evidence([idle.evidence.clone()])
                .facts(facts(age, false))
        };
        let kept = |age, reason| {
            has_taxonomy.then(|| row(age, reason).flag(&format!("keep ({age})"), Urgency::None))
        };

        let is_urgent =
            record.facets.get("priority") == Some("high") && body::is_shaped(&record.body);
        let is_blocked = || record.blockers().iter().any(|id| self.open.contains(id));
        if has_taxonomy
            && is_urgent
            && !idle.is_stale
            && !self.pulls.contains_key(&record.id)
            && !is_blocked()
        {
            let finding = row(
                Age::of_idle(days, limit),
                "It is shaped and of high priority.".to_owned(),
            );
            return Some(finding.recommend(Action::Promote, Urgency::Medium));
        }
        if !idle.is_stale {
            let age = Age::of_idle(days, limit);
            return kept(age, format!("Idle for {days} days; the limit is {limit}."));
        }
        let is_quiet = record
            .issue
            .is_none_or(|issue| matches!(self.statuses.issue(issue).state, IssueState::Quiet));
        let exemption = self.exemption(record);
        if is_quiet
            && exemption.is_none()
            && let Some((deferral, evidence)) = self.deferral(record)
        {
            let reason = format!("Idle for {days} days, and it waits: {}.", deferral.trigger);
            // Parking an outsider's issue posts a comment to them, so approve-all leaves it out.
            let is_silent = has_taxonomy && record.is_trusted(self.snapshot);
            return Some(
                row(Age::Stale, reason)
                    .evidence([evidence])
                    .propose(Action::Defer(deferral), Urgency::Medium)
                    .batch(is_silent),
            );
        }
        if let Some(why) = exemption.or_else(|| self.why_needed(record)) {
            return kept(Age::Kept, format!("Idle for {days} days, but {why}."));
        }
        // An issue that is not quiet gets its next step from its status.
        if !is_quiet {
            return None;
        }

        let stale = |more: &str| {
            row(
                Age::Stale,
                format!("Stale: idle for {days} days; the limit is {limit}.{more}"),
            )
        };
        let worth = if settings.has_backlog_rules() && body::is_shaped(&record.body) {
            Some("shaped")
        } else {
            (record.facets.get("priority") == Some("high")).then_some("of high priority")
        };
        let may_close = settings.closes_stale()
            && !record.facets.is_old_style
            && !terms.as_ref().is_some_and(StaleTerms::is_never_closed);
        Some(match worth {
            Some(worth) if has_taxonomy => {
                stale(&format!(" It is {worth}.")).recommend(Action::Promote, Urgency::Medium)
            }
            None if may_close => {
                let signs = self.signs_of_building(record);
                let doubt = terms.and_then(|terms| terms.doubt);
                let blockers = record
                    .blockers()
                    .into_iter()
                    .filter(|id| self.open.contains(id));
                let waits: Vec<Evidence> = blockers
                    .map(|id| Evidence::new(format!("It waits for {id}, which is open")))
                    .chain(self.may_wait(record))
                    .collect();
                stale(if signs.is_empty() {
                    ""
                } else {
                    " It may have been built."
                })
                .facts(facts(Age::Stale, doubt.is_some()))
                .propose(
                    Action::Delete {
                        comment: record
                            .issue
                            .map(|issue| closing_comment(issue, self.snapshot)),
                    },
                    Urgency::High,
                )
                .batch(
                    signs.is_empty()
                        && waits.is_empty()
                        && (record.issue.is_some() || self.snapshot.has_all_records),
                )
                .evidence(signs)
                .evidence(waits)
                .unless_in_doubt(doubt)
            }

            _ => stale("")
                .facts(facts(Age::Stale, true))
                .flag("stale", Urgency::Info),
        })
    }

    fn exemption(&self, record: &Record) -> Option<String> {
        if let Some(why) = record.issue.and_then(|issue| self.why_issue_is_kept(issue)) {
            return Some(why);
        }
        let limit = self.snapshot.settings.issue_stale_days().into();
        let absorbed_at = self
            .absorbed_at
            .get(&record.id)
            .filter(|_| record.issue.is_some());
        if absorbed_at.is_some_and(|at| self.snapshot.days_since(*at) <= limit) {
            return Some("it has lately absorbed another".to_owned());
        }
        if record.facets.is_parent() {
            return Some("it tracks other records".to_owned());
        }
        (record.facets.get("status") == Some("in-progress")).then(|| "it is in progress".to_owned())
    }

    fn why_needed(&self, record: &Record) -> Option<String> {
        if let Some(pull) = self.pulls.get(&record.id) {
            return Some(format!("pull request #{pull} is open"));
        }
        self.dependants
            .get(&record.id)
            .map(|dependant| format!("{dependant} is blocked by it"))
    }

    fn why_issue_is_kept(&self, issue: &Ticket) -> Option<String> {
        let snapshot = self.snapshot;
        let status = self.statuses.issue(issue);
        if status.never_stale.is_some() {
            return status.never_stale.as_deref().map(str::to_owned);
        }
        if matches!(status.state, IssueState::Warned) {
            return Some("its reporter has been nudged".to_owned());
        }
        let woke_lately = |event: &Event| {
            is_waking(event)
                && snapshot.days_since(event.at) <= snapshot.settings.issue_stale_days().into()
        };
        issue
            .events
            .iter()
            .any(woke_lately)
            .then(|| "it was parked until lately".to_owned())
    }
}

fn closing_comment(issue: &Ticket, snapshot: &Snapshot) -> String {
    let date = issue.last_activity().at.strftime("%F").to_string();
    snapshot
        .settings
        .issues
        .idle_text
        .fill_with(&[("date", &date)], issue, snapshot)
}
