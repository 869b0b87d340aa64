//! Local branches and linked worktrees whose work has landed.

use crate::conventions::claims;
use crate::domain::action::Action;
use crate::domain::item::{
    BranchFacts, BranchState, Evidence, Facts, Finding, Item, Kind, Target, Urgency, WorktreeFacts,
};
use crate::domain::snapshot::{Branch, Checkout, OverdueRemoval, Snapshot, Worktree};
use crate::status::branch::{BranchRules, BranchStatus, Removal};

pub fn scan(snapshot: &Snapshot) -> Vec<Item> {
    let rules = BranchRules::new(snapshot, claims::live_issues(snapshot));
    let Some((rules, checkout)) = rules.zip(snapshot.checkout.as_deref()) else {
        return Vec::new();
    };
    let worktrees = checkout
        .worktrees
        .iter()
        .filter_map(|worktree| of_worktree(worktree, checkout, &rules));
    let branches = checkout
        .branches
        .iter()
        .filter_map(|(name, branch)| of_branch(name, branch, checkout, &rules));
    worktrees
        .chain(branches)
        .chain(checkout.overdue.iter().map(of_overdue_removal))
        .map(|finding| finding.finish(snapshot))
        .collect()
}

fn of_overdue_removal((key, removal): (&String, &OverdueRemoval)) -> Finding {
    let target = Target::Trash {
        key: key.clone(),
        path: removal.path.clone(),
    };
    let reason = format!(
        "In the trash since {}, with the only copy of {}.",
        removal.removed_at.strftime("%F"),
        removal.only_copies.join(", ")
    );
    Finding::new(Kind::Git, target, &removal.path, reason)
        .evidence([Evidence::new(
            "`tidewatch trash` shows the folder to fetch a file from",
        )])
        .propose(Action::delete(), Urgency::Low)
}

fn of_worktree(worktree: &Worktree, checkout: &Checkout, rules: &BranchRules) -> Option<Finding> {
    let status = rules.worktree(worktree);
    let facts = WorktreeFacts {
        state: status.state?,
        removable: status.removal != Removal::Forbidden,
        branch: worktree.branch.clone(),
        ignored: worktree.ignored.clone(),
    };
    let title = format!(
        "{} in {}",
        worktree.branch.as_deref().unwrap_or("detached HEAD"),
        worktree.path
    );
    let target = Target::Worktree {
        path: worktree.path.clone(),
    };
    let finding = finding(target, &title, status)?.facts(Facts::Worktree(Box::new(facts)));
    Some(
        match worktree
            .branch
            .as_ref()
            .and_then(|name| checkout.branches.get(name))
        {
            Some(branch) => finding.active_at(branch.committed_at),
            None => finding,
        },
    )
}

fn of_branch(
    name: &str,
    branch: &Branch,
    checkout: &Checkout,
    rules: &BranchRules,
) -> Option<Finding> {
    let holder = checkout.worktree_of(name);
    // A branch in a worktree is part of that worktree's row, unless the folder is gone and only
    // git's entry for it is left.
    if holder.is_some_and(|worktree| !worktree.missing || worktree.locked) {
        return None;
    }
    let status = rules.branch(name, branch);
    let facts = BranchFacts {
        state: status.state?,
        removable: status.removal != Removal::Forbidden,
        worktree: holder.map(|worktree| worktree.path.clone()),
        tip: branch.tip.clone(),
    };
    let mut finding = finding(
        Target::Branch {
            name: name.to_owned(),
        },
        &branch.headline,
        status,
    )?
    .facts(Facts::Branch(Box::new(facts)))
    .active_at(branch.committed_at);
    if let Some(holder) = holder {
        finding = finding.evidence([Evidence::new(format!(
            "The entry of {} has to be pruned with it",
            holder.path
        ))]);
        if rules.worktree(holder).removal != Removal::Recommended {
            finding = finding.batch(false);
        }
    }
    Some(finding)
}

fn finding(target: Target, title: &str, status: BranchStatus) -> Option<Finding> {
    let state = status.state?;
    let finding = Finding::new(Kind::Git, target, title, status.reason).evidence(status.evidence);
    Some(match status.removal {
        Removal::Recommended => finding.recommend(Action::delete(), Urgency::Low),
        Removal::Proposed => finding.propose(Action::delete(), Urgency::Low),
        _ if state == BranchState::InProgress => finding.flag(state.into(), Urgency::None),
        Removal::Offered | Removal::Forbidden => finding.flag(state.into(), Urgency::Info),
    })
}
