//! What a maintainer asks of each open issue: what kind it is, whether it is known, and whose turn
//! it is.

pub mod closed;
mod endings;
#[cfg(test)]
mod inbox_tests;
mod labels;
pub mod leads;
mod next_step;
#[cfg(test)]
mod next_step_tests;
#[cfg(test)]
mod safety_tests;
mod silence;
#[cfg(test)]
mod tests;

pub use endings::close_as_duplicate;

use rayon::prelude::*;

use crate::conventions::backlog::Backlog;
use crate::domain::item::{Case, Finding, Item, NextStep, Quota, QuotaCandidate, Urgency};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::{IssueState, IssueStatus};
use crate::domain::ticket::Ticket;
use crate::learn::Family;
use crate::status::Statuses;
use labels::Labeller;

/// A core takes at most this many issues at once. With more, one core would be left working alone
/// when the other scanners end.
const ISSUES_AT_ONCE: usize = 200;

/// An open issue, with all that its rules read.
#[derive(Clone, Copy)]
struct OpenIssue<'a> {
    issue: &'a Ticket,
    status: &'a IssueStatus,
    family: Option<Family>,
    statuses: &'a Statuses<'a>,
    snapshot: &'a Snapshot,
    /// The backlog, which is gathered only if some issue is quiet.
    backlog: Option<&'a Backlog<'a>>,
}

fn items_of_each(
    statuses: &Statuses,
    labeller: &Labeller,
    items_of: impl Fn(OpenIssue) -> Vec<Item> + Sync,
) -> Vec<Item> {
    let issues = statuses.wanted_issues();
    let each = || issues.par_iter().with_max_len(ISSUES_AT_ONCE);
    let has_quiet = each().any(|it| matches!(statuses.issue(it).state, IssueState::Quiet));
    let backlog = has_quiet.then(|| Backlog::of(statuses));
    let items = each().flat_map_iter(|issue| {
        items_of(OpenIssue {
            issue,
            status: &statuses.issue(issue),
            family: labeller.family(issue),
            statuses,
            snapshot: statuses.snapshot,
            backlog: backlog.as_ref(),
        })
    });
    items.collect()
}

pub fn scan(statuses: &Statuses) -> Vec<Item> {
    let snapshot = statuses.snapshot;
    let labeller = Labeller::new(snapshot);
    let leads = leads::Leads::new(
        statuses,
        snapshot.insights.iter().flat_map(|all| all.values()),
    );
    let mut items = items_of_each(statuses, &labeller, |open| {
        let original = statuses.original_of(open.issue);
        let step = open.next_step(original.as_ref());
        let wants_leads = original.is_none() && !step.action().ends_subject();
        let labels = [
            labeller.kind(open.issue, &statuses.wanted),
            labeller.areas(open.issue),
        ];
        let findings = [step].into_iter().chain(labels.into_iter().flatten());
        let mut items = Vec::from_iter(findings.map(|it| open.finish(it)));
        if wants_leads {
            items.extend(
                leads
                    .of(open.issue, open.status)
                    .map(|it| statuses.finish(it)),
            );
        }
        items
    });
    items.extend(closed::commented_after_close(statuses));
    items
}

/// Returns the statuses of only the stale issues, for a scan of the backlog.
pub fn stale(statuses: &Statuses) -> Vec<Item> {
    items_of_each(statuses, &Labeller::new(statuses.snapshot), |open| {
        if !matches!(open.status.state, IssueState::Quiet) {
            return Vec::new();
        }
        let mut item = open.finish(open.next_step(statuses.original_of(open.issue).as_ref()));
        // Tidy lists every stale issue. Only the steps that write to a reporter are held to a
        // quota.
        if !matches!(
            item.details.step,
            Some(NextStep::AskIfStillSo | NextStep::CloseAsAnswered)
        ) {
            item.candidate = None;
        }
        Vec::from_iter((item.details.case == Some(Case::StaleIssue)).then_some(item))
    })
}

impl OpenIssue<'_> {
    /// Turns the finding into an item. An old issue's item waits for the backlog's quota, unless it
    /// is safe in a batch, has come due, or comes from a model's reading.
    fn finish(self, finding: Finding) -> Item {
        let mut item = self.statuses.finish(finding);
        let is_due = match item.details.step {
            None
            | Some(NextStep::AskForFields | NextStep::AskIfStillSo | NextStep::CloseAsAnswered) => {
                matches!(
                    self.status.state,
                    IssueState::Fixed(_) | IssueState::Withdrawn(_)
                )
            }
            Some(_) => true,
        };
        if self.status.is_old
            && item.urgency > Urgency::None
            && !item.batch
            && !is_due
            && !item.model
        {
            item.candidate = Some(QuotaCandidate {
                quota: Quota::Backlog,
                priority: backlog_priority(self),
            });
        }
        item
    }
}

/// Ranks an issue of the old backlog. Issues on which someone waits come first, and then bugs. Ties
/// are settled by votes and comments, and then by recent activity.
fn backlog_priority(
    OpenIssue {
        issue,
        status,
        family,
        snapshot,
        ..
    }: OpenIssue,
) -> i64 {
    let rank = match (&status.state, family) {
        (IssueState::NeedsReply(Some(_)), _) => 4,
        (IssueState::NeedsReply(None) | IssueState::Answered(_), Some(Family::Bug)) => 3,
        (IssueState::NeedsReply(None) | IssueState::Answered(_), _)
        | (IssueState::Quiet, Some(Family::Bug | Family::Question)) => 2,
        (IssueState::Quiet, _) => 1,
        _ => 0,
    };
    let interest = (issue.votes + issue.comments.len() as u64 + 1).ilog2();
    1_000_000 * rank + 365 * i64::from(interest) - snapshot.days_since(status.active_at)
}
