//! Local branches and linked worktrees whose work has landed.

use crate::conventions::claims;
use crate::model::{Action, Evidence, Finding, Item, Kind, Snapshot, Target, Urgency};
use crate::status::branch::{BranchRules, BranchStatus, Removal};

pub fn scan(snapshot: &Snapshot) -> Vec<Item> {
    let rules = BranchRules::new(snapshot, claims::live_issues(snapshot));
    let checkout = &snapshot.checkout;
    let worktrees = checkout.worktrees.iter().filter_map(|worktree| {
        let title = format!(
            "{} in {}",
            worktree.branch.as_deref().unwrap_or("detached HEAD"),
            worktree.path
        );
        let finding = finding(
            Target::Worktree {
                path: worktree.path.clone(),
            },
            &title,
            rules.worktree(worktree),
        )?;
        let branch = worktree
            .branch
            .as_ref()
            .and_then(|name| checkout.branches.get(name));
        let finding = branch.iter().fold(finding, |finding, branch| {
            finding.active_at(branch.committed_at)
        });
        Some(
            finding
                .detail("branch", &worktree.branch)
                .detail("ignored", &worktree.ignored),
        )
    });
    // A branch in a worktree is part of that worktree's row.
    let free = checkout.branches.iter().filter(|(name, _)| {
        checkout
            .worktree_of(name)
            .is_none_or(|worktree| worktree.missing && !worktree.locked)
    });
    let branches = free.filter_map(|(name, branch)| {
        let mut finding = finding(
            Target::Branch { name: name.clone() },
            &branch.headline,
            rules.branch(name, branch),
        )?;
        // It can go only once the entry that has it checked out has gone.
        if let Some(holder) = checkout.worktree_of(name) {
            finding = finding
                .detail("worktree", &holder.path)
                .evidence([Evidence::new(format!(
                    "The entry of {} has to be pruned with it",
                    holder.path
                ))]);
            if rules.worktree(holder).removal != Removal::Recommended {
                finding = finding.batch(false);
            }
        }
        Some(
            finding
                .active_at(branch.committed_at)
                .detail("tip", &branch.tip),
        )
    });
    worktrees
        .chain(branches)
        .map(|finding| finding.finish(snapshot))
        .collect()
}

fn finding(target: Target, title: &str, status: BranchStatus) -> Option<Finding> {
    let state = status.state?;
    let finding = Finding::new(Kind::Git, target, title, status.reason)
        .evidence(status.evidence)
        .detail("state", state);
    let finding = finding.detail("removable", status.removal != Removal::Forbidden);
    Some(match status.removal {
        Removal::Recommended => finding.recommend(Action::delete(), Urgency::Low),
        Removal::Proposed => finding.propose(Action::delete(), Urgency::Low),
        _ if state == "in progress" => finding.flag(state, Urgency::None),
        _ => finding.flag(state, Urgency::Info),
    })
}
