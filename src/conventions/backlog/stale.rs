//! Records with no stage: overlapping, stale, or fine.

use super::Backlog;
use crate::conventions::records::{Record, body};
use crate::model::{
    Action, Event, EventKind, Evidence, Finding, Kind, StaleTerms, Ticket, Urgency, same_name,
};
use crate::status::idleness::why_never_stale;
use crate::status::issue::{Turn, nudged_at, warned_at};
use crate::text::paths;

impl Backlog<'_> {
    /// On an ordinary repository, only a record past the limit gets a row.
    pub(super) fn staleness(&self, record: &Record) -> Option<Finding> {
        let settings = &self.snapshot.settings;
        let taxonomy = settings.uses_taxonomy();
        let terms = record.issue.map(|issue| settings.stale_terms(issue));
        let limit = terms
            .as_ref()
            .map_or(settings.issue_stale_days(), |terms| terms.limit_days);
        let may_close =
            settings.closes_stale() && !terms.as_ref().is_some_and(StaleTerms::is_never_closed);
        if let Some((into, evidence)) = self.overlap(record).filter(|_| taxonomy) {
            return Some(
                self.finding(
                    Kind::Backlog,
                    record,
                    format!("It overlaps with {into}, which is open."),
                )
                .evidence([evidence])
                .propose(Action::absorb(into), Urgency::Medium),
            );
        }
        let idle = record.idleness(limit, self.snapshot);
        let row = |reason: String| {
            self.finding(Kind::Backlog, record, reason)
                .evidence([idle.evidence.clone()])
                .detail("idle_days", idle.days)
        };
        let kept = match self.why_kept(record) {
            _ if !idle.is_stale => Some((
                if 2 * idle.days < limit.into() {
                    "fresh"
                } else {
                    "review"
                },
                format!("Idle for {} days; the limit is {limit}.", idle.days),
            )),
            why => why.map(|why| ("kept", format!("Idle for {} days, but {why}.", idle.days))),
        };
        if let Some((age, reason)) = kept {
            return taxonomy.then(|| {
                row(reason)
                    .needed(age == "kept")
                    .detail("age", age)
                    .flag(&format!("keep ({age})"), Urgency::None)
            });
        }
        // Not stale: the Issues pane has it as needing a reply.
        if record.issue.is_some_and(|issue| {
            matches!(
                Turn::of(issue, &self.maintainers, &settings.issues),
                Turn::FirstResponse
            )
        }) {
            return None;
        }
        let stale = |more: &str| {
            row(format!(
                "Stale: idle for {} days; the limit is {limit}.{more}",
                idle.days
            ))
            .detail("age", "stale")
        };
        let worth = if body::is_shaped(&record.body) {
            Some("shaped")
        } else {
            (record.facets.get("priority") == Some("high")).then_some("of high priority")
        };
        Some(match worth {
            Some(worth) if taxonomy => {
                stale(&format!(" It is {worth}.")).recommend(Action::Promote, Urgency::Medium)
            }
            None if may_close && !record.facets.is_old_style => {
                let signs = self.signs_of_building(record);
                let comment = record.issue.map(|issue| {
                    format!("Closing this as not planned, as it has had no activity since {}. If it still matters, say so here and it can be reopened.", issue.last_activity().at.strftime("%F"))
                });
                let finding = stale(if signs.is_empty() {
                    ""
                } else {
                    " It may have been built."
                });
                finding
                    .propose(Action::Delete { comment }, Urgency::High)
                    .batch(
                        signs.is_empty()
                            && (record.issue.is_some() || self.snapshot.has_all_records),
                    )
                    .evidence(signs)
                    .unless_in_doubt(terms.and_then(|terms| terms.doubt))
            }
            _ => stale("").flag("stale", Urgency::Info),
        })
    }

    fn why_kept(&self, record: &Record) -> Option<String> {
        let is_nudged = |issue: &Ticket| {
            let settings = &self.snapshot.settings.stale_terms(issue).issues;
            let spoke_at = issue.last_activity().at;
            let has_time_left =
                |at| at > spoke_at && self.snapshot.days_since(at) < settings.close_days.into();
            nudged_at(issue).is_some_and(|at| at > spoke_at)
                || warned_at(issue, settings).is_some_and(has_time_left)
        };
        let is_woken = |event: &Event| {
            matches!(&event.kind, EventKind::Unlabeled(label) if same_name(label, "parked"))
                && self.snapshot.days_since(event.at)
                    <= self.snapshot.settings.issue_stale_days().into()
        };
        record
            .issue
            .and_then(|issue| {
                why_never_stale(issue, self.snapshot)
                    .or_else(|| is_nudged(issue).then(|| "its reporter has been nudged".to_owned()))
                    .or_else(|| {
                        issue
                            .events
                            .iter()
                            .any(is_woken)
                            .then(|| "it was parked until lately".to_owned())
                    })
            })
            .or_else(|| {
                record
                    .facets
                    .is_parent()
                    .then(|| "it tracks other records".to_owned())
            })
            .or_else(|| {
                (record.facets.get("status") == Some("in-progress"))
                    .then(|| "it is in progress".to_owned())
            })
            .or_else(|| {
                self.pulls
                    .get(&record.id)
                    .map(|pull| format!("pull request #{pull} is open"))
            })
            .or_else(|| {
                self.dependants
                    .get(&record.id)
                    .map(|dependant| format!("{dependant} is blocked by it"))
            })
    }

    fn signs_of_building(&self, record: &Record) -> Vec<Evidence> {
        let filing = record
            .path()
            .and_then(|path| self.snapshot.tree.added_by.get(path));
        let mentions = self
            .mentions
            .get(&record.id)
            .into_iter()
            .flatten()
            .filter(|commit| Some(&commit.sha) != filing);
        let commits = mentions
            .take(3)
            .map(|commit| format!("Mentioned by {}", commit.cite()));
        let deliverables = body::section_text(&record.body, body::DELIVERABLES);
        let existing = paths::named_in(&deliverables)
            .filter(|path| self.snapshot.tree.has(path))
            .map(|path| format!("Its deliverable {path} exists"));
        commits.chain(existing).map(Evidence::new).collect()
    }
}
