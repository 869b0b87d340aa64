//! The actions that only a pull request has, and whom it can be sent to.

use std::collections::BTreeSet;

use super::{NextPicker, Offer, Pick};
use crate::domain::action::{Action, ActionKind};
use crate::domain::item::{Item, Target};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::Hindrance;
use crate::domain::ticket::CloseReason;
use crate::domain::ticket::{Check, MergeGate, MergeMethod, Permission, Pull, same_login};
use crate::learn::{Reviewers, Submission};

/// At most this many suggested reviewers are listed in the picker, ahead of everyone else.
const SUGGESTED: usize = 5;

fn open_pull<'a>(target: &Target, snapshot: &'a Snapshot) -> Option<&'a Pull> {
    snapshot
        .ticket_of(target)
        .filter(|it| it.is_open())?
        .pull
        .as_deref()
}

pub(super) fn offers_of(kind: ActionKind, chosen: &[(&Item, &Snapshot)]) -> Vec<Offer> {
    let pulls = chosen
        .iter()
        .map(|(item, snapshot)| open_pull(&item.subject.target, snapshot));
    let Some(pulls) = pulls.collect::<Option<Vec<_>>>() else {
        return Vec::new();
    };
    let all = |test: fn(&Pull) -> bool| pulls.iter().all(|pull| test(pull));
    let offer = match kind {
        ActionKind::RequestReview => Offer::new(
            "request a review, or remove a request",
            Pick::Ask(NextPicker::Reviewer),
        ),
        ActionKind::Draft if all(|it| !it.draft) => {
            Offer::approve("make it a draft", Action::Draft)
        }
        ActionKind::Ready if all(|it| it.draft) => {
            Offer::approve("mark it ready for review", Action::Ready)
        }
        ActionKind::Rerun if all(|it| it.checks.iter().flatten().any(Check::wants_another_run)) => {
            Offer::approve("re-run the failed checks", Action::Rerun)
        }
        _ => match pulls[..] {
            [pull] => return single_pull_offers(kind, pull, chosen[0]),
            _ => return Vec::new(),
        },
    };
    vec![offer]
}

/// Offers the actions that can be chosen for only one pull request at a time.
fn single_pull_offers(
    kind: ActionKind,
    pull: &Pull,
    (item, snapshot): (&Item, &Snapshot),
) -> Vec<Offer> {
    let ticket = snapshot.ticket_of(&item.subject.target);
    let can_update = ticket
        .is_some_and(|it| !it.has_lost_its_fork() && crate::status::pull::update_bot(it).is_none())
        && !(pull.gate == MergeGate::Behind && pull.refuses_update);
    let optional = pull.optional_checks_in_the_way();
    let merge = |method| Action::Merge {
        head: pull.head_sha.clone(),
        method,
        despite_optional_checks: !optional.is_empty(),
    };
    let head = || pull.head_sha.clone();
    let by_method = |action: &dyn Fn(MergeMethod) -> Action, remark: &str| {
        let actions = snapshot.merge_methods(pull).into_iter().map(action);
        actions
            .map(|it| Offer::approve(format!("{}: {remark}", it.summary()), it))
            .collect()
    };
    let can_merge = !pull.draft
        && !pull.is_queued
        && !pull.is_in_stack
        && snapshot.merging_bot().is_none()
        && snapshot.may(Permission::Write);
    let allows_auto_merge = snapshot
        .repository
        .as_ref()
        .is_some_and(|it| it.allows_auto_merge);
    match kind {
        ActionKind::Retarget => {
            let default = snapshot.default_branch().filter(|it| *it != pull.base);
            let retarget = |base: &str| Action::Retarget {
                base: base.to_owned(),
            };
            Vec::from_iter(
                default.map(|it| Offer::approve(format!("change the base to {it}"), retarget(it))),
            )
        }
        ActionKind::ApproveRuns
            if !pull.held_runs().is_empty() && snapshot.may(Permission::Write) =>
        {
            vec![Offer::approve(
                "approve the held runs: this runs its code",
                Action::ApproveRuns { head: head() },
            )]
        }
        _ if pull.conflicts == Some(true) => Vec::new(),
        ActionKind::UpdateBranch if can_update => {
            vec![Offer::approve(
                format!("update the branch with {}", pull.base),
                Action::UpdateBranch { head: head() },
            )]
        }
        ActionKind::Merge if can_merge && pull.has_merge_queue => {
            let join = |method| Offer::approve("merge: join the merge queue", merge(method));
            Vec::from_iter(snapshot.merge_methods(pull).first().copied().map(join))
        }
        ActionKind::Merge if can_merge => by_method(&merge, "cannot be undone"),
        // GitHub accepts auto-merge only while one of its rules still blocks the merge.
        ActionKind::AutoMerge
            if can_merge
                && allows_auto_merge
                && pull.hindrances().iter().all(Hindrance::may_be_waited_for)
                && matches!(pull.gate, MergeGate::Blocked | MergeGate::Behind) =>
        {
            by_method(
                &|method| Action::AutoMerge {
                    head: head(),
                    method,
                },
                "once the rules are met",
            )
        }
        _ => Vec::new(),
    }
}

/// Offers to close the chosen pull requests in favour of a rival, which is another pull request for
/// the same issue. There is one offer for each rival that they all share.
pub(super) fn closes_for_a_rival(chosen: &[(&Item, &Snapshot)]) -> Vec<Offer> {
    let rivals_of = |item: &Item| {
        let both = item.pull_status().zip(item.subject.target.number());
        both.map(|(status, number)| status.background.rivals_of(number))
            .unwrap_or_default()
    };
    let is_common = |kept: &u64| {
        chosen.iter().all(|(item, _)| {
            item.subject.repo == chosen[0].0.subject.repo && rivals_of(item).contains(kept)
        })
    };
    let offer = |kept| {
        let comment = format!(
            "Thank you. #{kept} is for the same issue and we are going on with that one, so I am \
             closing this."
        );
        Offer::compose(
            format!("close in favour of #{kept}"),
            Action::Close {
                comment,
                quiet: false,
                reason: CloseReason::Duplicate,
                of: Some(kept),
            },
        )
    };
    rivals_of(chosen[0].0)
        .into_iter()
        .filter(is_common)
        .map(offer)
        .collect()
}

/// Offers the reviewers suggested for the first pull request, then the removal of each open
/// request, and then everyone else who can be asked.
pub fn reviewers(targets: &[&Target], snapshot: &Snapshot) -> Vec<Offer> {
    let Some((ticket, pull)) = snapshot
        .ticket_of(targets[0])
        .zip(open_pull(targets[0], snapshot))
    else {
        return Vec::new();
    };
    let request = |text: String, name: &str| {
        Offer::approve(text, Action::request_review(vec![name.to_owned()]))
    };
    let (reviewers, submission) = (Reviewers::of(snapshot), Submission::of(ticket, pull));
    let mut suggested = reviewers.suggest(submission, snapshot.now, SUGGESTED);
    suggested.retain(|it| !pull.has_requested(&it.login));
    let mut offers = Vec::from_iter(suggested.iter().map(|it| {
        request(
            format!("{}: {}", it.login, reviewers.reason(&it.login, submission)),
            &it.login,
        )
    }));
    offers.extend(pull.requested.iter().map(|name| {
        let removal = Action::RequestReview {
            add: Vec::new(),
            remove: vec![name.clone()],
        };
        Offer::approve(format!("{name} (remove the request)"), removal)
    }));
    let people = snapshot
        .requestable
        .answers
        .iter()
        .filter(|(_, (can, _))| *can)
        .map(|(login, _)| login);
    let teams = snapshot
        .code_owners
        .everyone()
        .filter(|it| crate::domain::ticket::is_team(it));
    let is_new = |name: &&String| {
        !pull.has_requested(name)
            && !same_login(name, ticket.author.name())
            && suggested.iter().all(|it| !same_login(&it.login, name))
    };
    let others: BTreeSet<&String> = people.chain(teams).filter(is_new).collect();
    offers.extend(others.into_iter().map(|name| request(name.clone(), name)));
    offers
}

pub fn typed_reviewer(name: &str) -> Option<Offer> {
    let action = Action::request_review(vec![name.to_owned()]);
    let is_a_name = action.flaw(&Target::Pull { number: 0 }).is_none();
    is_a_name.then(|| Offer::approve(format!("request \"{name}\""), action))
}
