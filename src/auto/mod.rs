//! The policy that decides in the operator's place in an unattended run, and the digest that
//! reports to them. All of it is pure.

pub mod digest;
mod digest_text;
pub mod funnel;
pub mod routine;
pub mod rows;
#[cfg(test)]
mod tests;

use crate::conventions::records::documents::HOME_PLANS;
use crate::domain::action::Action;
use crate::domain::item::{
    Basis, BranchState, Confidence, Decision, Facts, Item, NextStep, Order, Target,
};
use crate::domain::settings::Aggressiveness;
use crate::domain::snapshot::Snapshot;
use crate::domain::status::Disposition;
use crate::domain::step::{Probe, Step};
use crate::domain::ticket::ChangeExtent;
use digest::Digest;

#[derive(Clone, Copy)]
pub struct Mode {
    pub aggressiveness: Aggressiveness,
    pub has_evidence_tier: bool,
    /// The machine is temporary, so a commit made here would be lost with it.
    pub is_throw_away: bool,
    /// The checkout is off its default branch, so a commit would land in someone's work, or on no
    /// branch.
    pub is_off_default_branch: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Handling {
    Apply,
    Stage,
    Show,
}

pub struct Routed {
    pub item: Item,
    pub handling: Handling,
    /// The literal evidence, if the evidence tier applies the item.
    pub evidence: Option<String>,
}

/// Whether the item is a step of the stale loop: asking, warning, closing, or taking the labels off
/// after an answer. Every run over GitHub stages these.
pub fn is_of_stale_loop(item: &Item) -> bool {
    let of_other_scopes = [
        NextStep::CloseAsDuplicate,
        NextStep::CloseAsStale,
        NextStep::Defer,
    ];
    item.details
        .step
        .is_some_and(|step| !of_other_scopes.contains(&step))
}

pub fn route(mut item: Item, mode: Mode, digest: &Digest, snapshot: &Snapshot) -> Routed {
    // A scan only offers a rule. An unattended run has nobody to pick it, so it is staged.
    if let Some(text) = item.details.rule().map(str::to_owned)
        && item.needs_review()
    {
        item.action = Action::AddRule { text };
        item.note = None;
    }
    if item.action.is_keep() || item.details.held_back || item.decision != Decision::Pending {
        return Routed {
            item,
            handling: Handling::Show,
            evidence: None,
        };
    }
    let is_open_to_policy = !item.model && item.details.changed.is_none();
    if mode.has_evidence_tier
        && is_open_to_policy
        && let Some((action, evidence)) = on_evidence(&item, snapshot)
        // If the digest lists it as done on this same evidence, someone has taken it back.
        && !digest.has_mutated(&item.subject.target, &evidence)
    {
        item.action = action;
        if let Some(basis) = before_own_comment(&item, snapshot) {
            item.basis = basis;
        }
        return Routed {
            item,
            handling: Handling::Apply,
            evidence: Some(evidence),
        };
    }
    let is_file = matches!(
        item.subject.target,
        Target::File { .. } | Target::Record { .. }
    );
    let is_allowed = least_aggressiveness(&item).is_some_and(|least| least <= mode.aggressiveness)
        && is_open_to_policy
        && (item.action == Action::Promote
            || !(mode.is_throw_away || (mode.is_off_default_branch && is_file)));
    Routed {
        item,
        handling: if is_allowed {
            Handling::Apply
        } else {
            Handling::Stage
        },
        evidence: None,
    }
}

/// Returns the lowest aggressiveness at which the item is applied, or `None` if it is always
/// staged.
fn least_aggressiveness(item: &Item) -> Option<Aggressiveness> {
    match (&item.action, &item.subject.target) {
        (Action::Promote, _) => Some(Aggressiveness::Aggressive),
        (Action::Absorb { .. }, _) if item.confidence < Confidence::High => None,
        (Action::Absorb { .. } | Action::Defer(_), Target::Record { .. })
        | (Action::MarkSpecified, _) => Some(Aggressiveness::Moderate),
        // A deletion that approve-all leaves out is in doubt, so it is always staged.
        (Action::Delete { .. }, target) if item.batch => match (target, &item.details.facts) {
            (Target::File { path }, _) if path.starts_with(HOME_PLANS) => None,
            (Target::File { .. }, Facts::Document { spent: true }) => {
                Some(Aggressiveness::Conservative)
            }
            (Target::File { .. } | Target::Record { .. }, _) => Some(Aggressiveness::Moderate),
            (_, Facts::Worktree(worktree)) if worktree.state == BranchState::Merged => {
                Some(Aggressiveness::Conservative)
            }
            // A missing worktree's entry is never pruned unattended, so the branch that it holds
            // waits too.
            (_, Facts::Branch(branch))
                if branch.state == BranchState::Merged && branch.worktree.is_none() =>
            {
                Some(Aggressiveness::Conservative)
            }
            _ => None,
        },
        _ => None,
    }
}

fn on_evidence(item: &Item, snapshot: &Snapshot) -> Option<(Action, String)> {
    let target = &item.subject.target;
    match (&item.details.facts, &item.action, target) {
        (Facts::Thread(_), Action::Resolve { .. }, _) => {
            let status = item.thread_status()?;
            let Disposition::Accept(_) = status.judgement.disposition else {
                return None;
            };
            let evidence = status.addressed_by.as_ref().ok()?;
            if evidence.commit.is_none() || evidence.extent == ChangeExtent::Beside {
                return None;
            }
            let thread = snapshot.thread_of(target)?;
            Some((
                item.action.clone(),
                format!(
                    "{}:{} changed {}",
                    thread.path,
                    thread.range(),
                    evidence.when()
                ),
            ))
        }
        (
            Facts::DueToWake {
                woken_by: Some(why),
            },
            Action::Promote | Action::Unpark { .. },
            Target::Issue { .. },
        ) => {
            let comment = Some(format!("Back in the backlog: {why}."));
            Some((Action::Unpark { comment }, why.replace('`', "")))
        }
        (Facts::CodeGone { commit }, Action::Close { .. }, _) => {
            let issue = snapshot
                .ticket_of(target)
                .filter(|issue| !issue.was_reopened_after(issue.created_at))?;
            Some((
                item.action.clone(),
                format!(
                    "the code that #{} flags is gone as of {commit}",
                    issue.number
                ),
            ))
        }
        _ => None,
    }
}

/// A run that died with its machine may have posted this action's comment and no more. Deciding on
/// the subject as it was before that comment gives the same marker, so the comment is not posted
/// again.
fn before_own_comment(item: &Item, snapshot: &Snapshot) -> Option<Basis> {
    let target = &item.subject.target;
    let mut earlier = snapshot.about(&item.subject.target);
    earlier
        .ticket_mut(target.number()?)?
        .comments
        .pop_if(|comment| comment.author.is_viewer)?;
    let order = Order {
        basis: Basis::of(target, &earlier),
        ..item.order()
    };
    let is_posted =
        |step: &Step| matches!(step, Step::Post { .. }) && step.probe(snapshot) == Probe::Done;
    crate::plan::draft(&order, snapshot)
        .iter()
        .any(is_posted)
        .then_some(order.basis)
}
