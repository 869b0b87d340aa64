//! One status for each open pull request: whose move it is, and that move, pre-filled.

mod authors_move;
mod endings;
mod labels;
mod merging;
#[cfg(test)]
mod merging_tests;
mod reviewing;
#[cfg(test)]
mod tests;
mod updates;

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::HashSet;

use rayon::prelude::*;

use crate::domain::action::Action;
use crate::domain::item::Confidence;
use crate::domain::item::{
    Case, Evidence, Facts, Finding, Item, Kind, NextStep, PullFacts, Urgency,
};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::{CallOnViewer, Unseen};
use crate::domain::status::{ChecksState, PullFlag, Turn};
use crate::domain::status::{Hindrance, PullState, PullStatus, Vote};
use crate::domain::ticket::Comment;
use crate::domain::ticket::{Permission, Pull, Ticket, paths};
use crate::learn::{PullLabels, Roles};
use crate::prose::Prose;
use crate::scan::readings;
use crate::status::{Maintainers, Statuses};
use crate::text::capitalised;
use crate::text::fit;
use reviewing::Roster;

/// After so many silent days, a conflict is pointed out, or one more reviewer is asked.
const PATIENCE_DAYS: i64 = 14;

/// An open pull request, with all that its rules read.
#[derive(Clone, Copy)]
struct OpenPull<'a> {
    ticket: &'a Ticket,
    pull: &'a Pull,
    status: &'a PullStatus,
    maintainers: &'a Maintainers<'a>,
    snapshot: &'a Snapshot,
}

impl OpenPull<'_> {
    fn finding(self, reason: impl Into<String>) -> Finding {
        Finding::on_ticket(Kind::Status, self.ticket, reason)
    }

    fn silent_days(self) -> i64 {
        self.snapshot.days_since(self.status.active_at)
    }

    /// Pre-fills the step, if it is the operator's to take.
    fn prefill(
        self,
        finding: Finding,
        step: NextStep,
        action: Action,
        urgency: Urgency,
    ) -> Finding {
        let needed = match step {
            NextStep::Retarget
            | NextStep::UpdateBranch
            | NextStep::Rerun
            | NextStep::ApproveRuns => Permission::Write,
            _ if step.merges() => Permission::Write,
            _ => Permission::Triage,
        };
        let is_archived = self
            .snapshot
            .repository
            .as_ref()
            .is_some_and(|it| it.archived);
        if self.snapshot.may(needed) && !is_archived {
            return finding.propose(action, urgency).step(step);
        }
        let why = if is_archived {
            "the repository is archived".to_owned()
        } else {
            format!("it takes {needed} access")
        };
        finding
            .propose(Action::Keep, Urgency::None)
            .evidence([Evidence::new(format!(
                "Not pre-filled ({}): {why}",
                action.summary()
            ))])
    }

    /// The first rule that applies gives the step, and a reading may supply or dispute one.
    fn next_step(self, roster: &mut Roster) -> Finding {
        let is_fact = self.status.state == PullState::Superseded;
        let obstacle = |step, _: &Action| match step {
            NextStep::Nudge | NextStep::RequestReview if self.status.update.is_some() => {
                Some("it is a bot's update".to_owned())
            }
            NextStep::Nudge if !self.status.is_authors_move() => {
                Some("it is not the author's turn".to_owned())
            }
            NextStep::Nudge if self.maintainers.include(&self.ticket.author) => {
                Some("its author is a maintainer".to_owned())
            }
            NextStep::RequestReview if self.pull.draft => Some("it is a draft".to_owned()),
            _ => None,
        };
        readings::joined(self.step_by_rules(roster), is_fact, obstacle, self.snapshot)
    }

    fn step_by_rules(self, roster: &mut Roster) -> Finding {
        if self.status.state == PullState::Superseded {
            return self.superseded();
        }
        if let Some(close) = self.stale_close() {
            return close;
        }
        let mut finding = self.step_of_state(roster);
        let is_final = finding.action().ends_subject() || finding.action().merges();
        if !is_final && let Some(removal) = self.label_removal() {
            finding = removal.step(NextStep::RemoveStaleLabel);
        }
        if self.status.is_stale {
            finding.case(Case::StalePr)
        } else {
            finding
        }
    }

    fn step_of_state(self, roster: &mut Roster) -> Finding {
        let state = self.status.state;
        if state == PullState::Queued {
            return self.queued();
        }
        if let Some(finding) = self
            .status
            .update
            .as_ref()
            .and_then(|it| self.dependency_update(it))
        {
            return finding;
        }
        if let Some(promise) = self
            .status
            .promise
            .as_ref()
            .filter(|_| state != PullState::Ready)
        {
            return self
                .finding(format!("{} has promised to look at it.", promise.by))
                .evidence([promise.evidence.clone()])
                .flag(&format!("{} promised", promise.by), Urgency::None);
        }
        if !matches!(
            state,
            PullState::Abandoned | PullState::Draft | PullState::Conflicting
        ) && let Some(rerun) = self.rerun()
        {
            return rerun;
        }
        if self.status.checks == ChecksState::Held
            && self.status.turn() == Turn::Maintainer
            && state != PullState::Abandoned
        {
            return self.held_runs();
        }
        if self.status.is_held()
            && matches!(
                state,
                PullState::NeedsRereview | PullState::InReview | PullState::NeedsReviewer
            )
        {
            return self
                .finding("It is on hold, so no review is asked for.")
                .flag("on hold", Urgency::None);
        }
        let lacks_owner = self.pull.rules.code_owner_approval
            && self.snapshot.code_owners.everyone().next().is_none();
        if lacks_owner && state == PullState::NeedsReviewer {
            return self
                .finding(
                    "A code owner must approve it, and CODEOWNERS names none who can be asked.",
                )
                .flag("needs a code owner", Urgency::Low);
        }
        match state {
            PullState::Superseded => self.superseded(),
            PullState::Abandoned => self.abandoned(),
            PullState::Queued => self.queued(),
            PullState::Draft => self.finding("It is a draft."),
            PullState::Conflicting => self.conflicting(),
            PullState::Failing => self.failing(),
            PullState::ChangesRequested => self.changes_requested(),
            PullState::Ready => self.ready(),
            PullState::Approved => self.approved(),
            PullState::NeedsRereview => self.needs_rereview(roster),
            PullState::InReview => self.in_review(roster),
            PullState::NeedsReviewer => self.needs_reviewer(roster),
        }
    }

    /// Quotes the latest thing that another person wrote and that is more than plain agreement.
    fn words_of_others(self) -> Option<String> {
        let reviews = self.pull.reviews.iter().filter_map(|it| it.as_comment());
        let said = self.ticket.all_comments().cloned().chain(reviews);
        let is_to_read = |it: &Comment| {
            let prose = Prose::of(&it.body);
            it.is_a_persons_word()
                && !it.author.same_person(&self.ticket.author)
                && !prose.text().trim().is_empty()
                && !prose.is_formula()
        };
        let last = said.filter(is_to_read).max_by_key(|it| it.created_at)?;
        Some(format!(
            "{} wrote \"{}\"",
            last.author.name(),
            fit(Prose::of(&last.body).text().trim(), 120)
        ))
    }

    /// Returns the row for held runs. Their approval is pre-filled only if there is no reason to
    /// read the change first.
    fn held_runs(self) -> Finding {
        let background = &self.status.background;
        let held =
            Vec::from_iter(self.pull.held_runs().iter().map(|it| it.workflow.as_str())).join(", ");
        let is_denounced = background.flags().contains(&PullFlag::Denounced);
        let unknown = self.pull.paths.iter().find(|it| !paths::is_ordinary(it));
        let doubt = background
            .risk()
            .or(unknown.map(|path| format!("it changes {path}, which may steer a build")))
            .or(is_denounced.then(|| "its author is denounced".to_owned()))
            .or(self.status.is_held().then(|| "it is on hold".to_owned()))
            .or(self.words_of_others());
        if let Some(doubt) = doubt {
            return self
                .finding(format!("Its runs are held ({held}), and {doubt}."))
                .flag("runs held; read it first", Urgency::Medium);
        }
        let finding = self.finding(format!(
            "Its runs are held ({held}). Approving them runs its changes to {}.",
            fit(&self.pull.paths.join(", "), 200)
        ));
        let approve = Action::ApproveRuns {
            head: self.pull.head_sha.clone(),
        };
        self.prefill(
            finding.confidence(Confidence::Medium),
            NextStep::ApproveRuns,
            approve,
            Urgency::Medium,
        )
    }

    fn item(self, roster: &mut Roster, unseen: Option<Unseen>) -> Item {
        let status = self.status;
        let logins =
            |votes: &mut dyn Iterator<Item = &Vote>| votes.map(|it| it.by.clone()).collect();
        let suggestions = if status.update.is_some() {
            &[]
        } else {
            roster.suggestions(self)
        };
        let facts = PullFacts {
            state: status.state,
            turn: readings::turn(status.turn(), self.ticket, self.snapshot),
            checks: status.checks,
            conflicts: status.conflicts,
            approvals: logins(&mut status.approvals()),
            stale_approvals: logins(&mut status.stale_approvals()),
            reviewers: suggestions.iter().map(|it| it.login.clone()).collect(),
            awaiting_me: status.call.is_some(),
            rivals: status.background.rivals_of(self.ticket.number),
            author_record: status.background.record,
            flags: status.background.flags(),
            dependency: status.update.as_ref().and_then(|it| it.bump.clone()),
            waiting_days: self.snapshot.days_since(status.turn_since),
            reviewer_reasons: suggestions
                .iter()
                .map(|it| roster.describe(&it.login, self).into())
                .collect(),
        };
        let blockers = status
            .blockers()
            .into_iter()
            .map(|it| Evidence::new(capitalised(&it)));
        let mut item = self
            .next_step(roster)
            .evidence(blockers)
            .evidence(status.background.lines().into_iter().map(Evidence::new))
            .evidence(
                status
                    .votes
                    .iter()
                    .rev()
                    .map(|it| Evidence::new(it.to_string())),
            )
            .facts(Facts::PullStatus(facts.into()))
            .unseen(unseen)
            .finish(self.snapshot);
        let mut seen = HashSet::from([item.reason.trim_end_matches('.').to_owned()]);
        item.evidence.retain(|it| seen.insert(it.text.clone()));
        let lacks_approval = status
            .hindrances
            .iter()
            .find(|it| matches!(it, Hindrance::ApprovalsMissing(_)));
        if let Some(rule) =
            lacks_approval.filter(|_| status.approvals().any(|it| it.is_maintainers))
        {
            item.reason = format!("{} It is approved, but {rule}.", item.reason);
        }
        if item.action.is_keep() {
            item.note
                .get_or_insert_with(|| status.state.to_string().replace('-', " ").into());
        }
        if let Some(call) = status.call {
            item.urgency = Urgency::High;
            if item.action.is_keep()
                && !self.ticket.author.is_viewer
                && call != CallOnViewer::SoleMaintainer
                && status.update.is_none()
            {
                item.note = Some(call.to_string().into());
            }
        }
        item
    }
}

pub fn scan(statuses: &Statuses) -> Vec<Item> {
    let snapshot = statuses.snapshot;
    let mut roster = Roster::of(statuses);
    let labels = Some(PullLabels::of(snapshot)).filter(|it| it.are_in_use(snapshot));
    let roles = LazyCell::new(|| Roles::of(snapshot));
    let mut all: Vec<_> = Vec::from_iter(snapshot.pulls())
        .into_par_iter()
        .filter_map(|(ticket, pull)| Some((ticket, pull, statuses.pull(ticket)?)))
        .collect();
    // Each reviewer gets only a few new requests, so the most recently active pull requests go
    // first.
    all.sort_by_key(|(_, _, status)| Reverse(status.active_at));
    let mut items = Vec::new();
    for (ticket, pull, status) in &all {
        let open = OpenPull {
            ticket,
            pull,
            status,
            maintainers: &statuses.maintainers,
            snapshot,
        };
        items.push(open.item(&mut roster, statuses.unseen(ticket)));
        let label = labels.as_ref().and_then(|it| open.label(it, &roles));
        items.extend(label.map(|it| it.finish(snapshot)));
    }
    items
}

/// The statuses of the stale and the superseded pull requests alone, for tidy.
pub fn stalled(statuses: &Statuses) -> Vec<Item> {
    let mut items = scan(statuses);
    items.retain(|item| item.details.case.is_some());
    for item in &mut items {
        item.urgency = item.urgency.max(Urgency::Info);
    }
    items
}
