//! Whether the work of a branch or a worktree has landed, and whether it may be removed.

use std::collections::HashMap;

use crate::domain::item::{BranchState, Evidence};
use crate::domain::snapshot::{
    Branch, Checkout, Integration, Lineage, Snapshot, Tracking, Worktree,
};
use crate::domain::ticket::{EndedPull, Ticket};
use crate::text::short_sha;

/// A branch this young with no commit of its own is about to be worked on, not finished.
const GRACE_DAYS: i64 = 7;
/// How many pull requests, each merged into the next one's branch, are followed to the default
/// branch.
pub const DEEPEST_STACK: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Removal {
    Recommended,
    /// The removal is pre-filled, but left out of approve-all, because more than committed work
    /// would go with it.
    Proposed,
    /// Nothing would be lost, but the operator has to choose it.
    Offered,
    Forbidden,
}

pub struct BranchStatus {
    pub removal: Removal,
    pub reason: String,
    pub evidence: Vec<Evidence>,
    /// How the work landed, or why it is kept. It is `None` if the branch is not worth a row.
    pub state: Option<BranchState>,
}

impl BranchStatus {
    fn new(removal: Removal, state: BranchState, reason: impl Into<String>) -> Self {
        Self {
            removal,
            reason: reason.into(),
            evidence: Vec::new(),
            state: Some(state),
        }
    }

    fn unlisted(reason: impl Into<String>) -> Self {
        Self {
            state: None,
            ..Self::new(Removal::Forbidden, BranchState::Unmerged, reason)
        }
    }

    fn citing(mut self, evidence: impl IntoIterator<Item = Evidence>) -> Self {
        self.evidence.extend(evidence);
        self
    }
}

/// The number in `refs/pull/12/head`.
pub fn pull_of_ref(name: &str) -> Option<u32> {
    let number: i32 = name
        .strip_prefix("refs/pull/")?
        .strip_suffix("/head")?
        .parse()
        .ok()?;
    number.try_into().ok()
}

/// The remote branch, or the pull request's ref, that a branch tracks.
pub fn upstream_name(tracking: Option<&Tracking>) -> Option<&str> {
    let (_, name) = tracking?.iter().find(|(key, _)| key == "merge")?;
    name.strip_prefix("refs/heads/")
        .or(pull_of_ref(name).map(|_| name.as_str()))
}

/// The name under which a branch was pushed, or the pull request's ref that it was checked out
/// from.
pub fn pushed_name<'a>(
    branch: &'a str,
    tracking: Option<&'a Tracking>,
    default_branch: &str,
) -> &'a str {
    // A branch that was started from the default branch may track it, but is not pushed there.
    upstream_name(tracking)
        .filter(|name| *name != default_branch)
        .unwrap_or(branch)
}

/// Recommends removing a branch that is only a copy of a closed pull request, since GitHub keeps
/// those commits for good.
fn closed_copy(pushed: &str, tip: &str, ended: &[EndedPull]) -> Option<BranchStatus> {
    pull_of_ref(pushed)?;
    let pull = ended.iter().find(|pull| pull.shas[0] == tip)?;
    let reason = format!(
        "It was checked out from #{}, which has ended at its tip.",
        pull.number
    );
    let status = BranchStatus::new(Removal::Recommended, BranchState::Unmerged, reason);
    Some(status.citing([Evidence::linked(
        format!("GitHub keeps its commits as {pushed}"),
        &pull.url,
    )]))
}

/// Judges branches and worktrees, for the scan and again for every deletion that is planned.
pub struct BranchRules<'a> {
    snapshot: &'a Snapshot,
    checkout: &'a Checkout,
    lineage: &'a Lineage,
    claimed: Vec<u64>,
    by_base: HashMap<&'a str, &'a Ticket>,
    /// The open pull requests by head commit, and also by head branch if that branch is in one of
    /// the clone's remotes.
    by_head: HashMap<&'a str, &'a Ticket>,
}

impl<'a> BranchRules<'a> {
    /// Returns `None` if the branches were not read. `claimed` are the issues that someone is
    /// working on.
    pub fn new(snapshot: &'a Snapshot, claimed: impl Iterator<Item = u64>) -> Option<Self> {
        let (checkout, lineage) = snapshot.branches()?;
        let mut rules = Self {
            checkout,
            lineage,
            snapshot,
            claimed: claimed.collect(),
            by_base: HashMap::new(),
            by_head: HashMap::new(),
        };
        for (ticket, pull) in snapshot
            .open_pulls()
            .filter_map(|ticket| Some((ticket, ticket.pull.as_deref()?)))
        {
            rules.by_base.insert(&pull.base, ticket);
            rules.by_head.insert(&pull.head_sha, ticket);
            if rules.is_ours(&pull.head_repo) {
                rules.by_head.insert(&pull.head, ticket);
            }
        }
        Some(rules)
    }

    fn is_ours(&self, repo: &Option<String>) -> bool {
        let mut ours = self
            .lineage
            .remotes
            .values()
            .map(String::as_str)
            .chain([&*self.snapshot.repo]);
        repo.as_ref()
            .is_some_and(|repo| ours.any(|name| name.eq_ignore_ascii_case(repo)))
    }

    fn protection(&self, name: &str) -> Option<String> {
        let tidy = &self.snapshot.settings.tidy;
        let checked_out = self
            .checkout
            .worktree_of(name)
            .is_some_and(|worktree| worktree.main || worktree.current);
        let mut worktrees = self.checkout.worktrees.iter();
        if let Some(rebasing) =
            worktrees.find(|worktree| worktree.branches_to_update.iter().any(|held| held == name))
        {
            return Some(format!("a rebase in {} will move it", rebasing.path));
        }
        match self.by_base.get(name) {
            _ if name == self.lineage.default_branch => Some("it is the default branch".to_owned()),
            _ if tidy.protected_branches.matches(name) => {
                Some("it is a protected branch".to_owned())
            }
            _ if !tidy.branch_globs.matches(name) => {
                Some("it is outside tidy.branch_globs".to_owned())
            }
            _ if checked_out => Some("it is checked out".to_owned()),
            Some(pull) => Some(format!("it is the base of #{}", pull.number)),
            None => None,
        }
    }

    pub fn branch(&self, name: &str, branch: &Branch) -> BranchStatus {
        let lineage = self.lineage;
        let ended_pulls = &self.snapshot.ended_pulls;
        if let Some(why) = self.protection(name).or_else(|| lineage.unknown.clone()) {
            return BranchStatus::unlisted(why);
        }
        let pushed = pushed_name(
            name,
            self.checkout.tracking.get(name),
            &lineage.default_branch,
        );
        let by_tip = ended_pulls.get(&branch.tip).filter(|it| !it.is_empty());
        let ended = by_tip
            .or(ended_pulls.get(pushed))
            .map_or(&[][..], Vec::as_slice);
        let landed = self
            .landed(&branch.tip, ended)
            .or_else(|| closed_copy(pushed, &branch.tip, ended));
        let open = self
            .by_head
            .get(pushed)
            .or(self.by_head.get(branch.tip.as_str()));
        let created = lineage
            .unstarted
            .get(name)
            .filter(|&&at| self.snapshot.days_since(at) < GRACE_DAYS);
        let is_named = |number: &&u64| {
            name.split(|c: char| !c.is_ascii_digit())
                .any(|digits| digits.parse() == Ok(**number))
        };
        let claim = self
            .claimed
            .iter()
            .find(is_named)
            .map(|number| format!("#{number} is claimed."));
        let in_progress = open
            .map(|pull| format!("Pull request #{} is open.", pull.number))
            .or(claim);
        let in_progress = in_progress.or(created.map(|at| {
            format!(
                "Created on {}, with no commits of its own yet.",
                at.strftime("%F")
            )
        }));
        let tip = Evidence::new(format!(
            "Tip {} \"{}\", {}",
            short_sha(&branch.tip),
            branch.headline,
            branch.committed_at.strftime("%F")
        ));
        match (landed, in_progress) {
            (Some(_), Some(why)) => {
                BranchStatus::new(Removal::Offered, BranchState::InProgress, why)
            }
            (Some(status), None) => status,
            (None, Some(why)) => BranchStatus::unlisted(format!("it is unmerged. {why}")),
            (None, None) => self.unmerged(name, branch, ended),
        }
        .citing([tip])
    }

    fn landed(&self, tip: &str, ended: &[EndedPull]) -> Option<BranchStatus> {
        let default = &self.lineage.default_branch;
        let is_landed = |pull: &&EndedPull| {
            self.has_reached_default(pull, DEEPEST_STACK)
                || (pull.merged && self.lineage.standing.contains_key(tip))
        };
        let holding = || {
            ended
                .iter()
                .filter(|pull| pull.shas.iter().any(|sha| sha == tip))
                .filter(is_landed)
        };
        let merged_pull = holding()
            .find(|pull| pull.shas[0] == tip)
            .or_else(|| holding().next());
        match (self.lineage.standing.get(tip), merged_pull) {
            (Some(Integration::Merged), _) => Some(BranchStatus::new(
                Removal::Recommended,
                BranchState::Merged,
                format!("Merged: every commit is on {default}."),
            )),
            (_, Some(pull)) if pull.shas[0] != tip => {
                let reason = format!(
                    "Its tip is an earlier commit of #{}, which was merged.",
                    pull.number
                );
                Some(BranchStatus::new(
                    Removal::Offered,
                    BranchState::AlreadyApplied,
                    reason,
                ))
            }
            (_, Some(pull)) => {
                let status = BranchStatus::new(
                    Removal::Recommended,
                    BranchState::SquashMerged,
                    format!("Squash-merged in #{}, with no commit since.", pull.number),
                );
                Some(status.citing([Evidence::linked(
                    format!("Pull request #{} holds its tip", pull.number),
                    &pull.url,
                )]))
            }
            (Some(Integration::AlreadyApplied), None) => {
                let status = BranchStatus::new(
                    Removal::Offered,
                    BranchState::AlreadyApplied,
                    format!("Its changes are already on {default}, though its commits are not."),
                );
                Some(status.citing([Evidence::new(format!(
                    "Merging it into {default} would change no file"
                ))]))
            }
            (None, None) => None,
        }
    }

    /// Whether the pull request was merged into the default branch, or into a branch that took it
    /// there later.
    fn has_reached_default(&self, pull: &EndedPull, depth: usize) -> bool {
        let lineage = self.lineage;
        let ended_pulls = &self.snapshot.ended_pulls;
        if pull.merged && pull.base == lineage.default_branch {
            return true;
        }
        let (Some(merge), true) = (&pull.merge_commit, pull.merged) else {
            return false;
        };
        let carried_it = |parent: &EndedPull| {
            parent.shas.contains(merge) && self.has_reached_default(parent, depth - 1)
        };
        lineage.standing.get(merge) == Some(&Integration::Merged)
            || (depth > 0
                && ended_pulls
                    .get(&pull.base)
                    .is_some_and(|parents| parents.iter().any(carried_it)))
    }

    fn unmerged(&self, name: &str, branch: &Branch, ended: &[EndedPull]) -> BranchStatus {
        let idle = self.snapshot.days_since(branch.committed_at);
        let pull = ended
            .iter()
            .find(|pull| self.is_ours(&pull.head_repo) || pull.shas.contains(&branch.tip));
        let signs = [
            pull.map(|pull| {
                let default = &self.lineage.default_branch;
                let fate = if !pull.merged {
                    "was closed unmerged".to_owned()
                } else if pull.shas.contains(&branch.tip) {
                    format!(
                        "was merged into {}, and nothing shows that this reached {default}",
                        pull.base
                    )
                } else {
                    "was merged without its latest commit".to_owned()
                };
                Evidence::linked(format!("Pull request #{} {fate}", pull.number), &pull.url)
            }),
            branch
                .upstream_gone
                .then(|| Evidence::new("Its upstream branch is gone")),
            (idle > self.snapshot.settings.pr_stale_days().into())
                .then(|| Evidence::new(format!("No commit for {idle} days"))),
            name.starts_with("build/")
                .then(|| Evidence::new("It is a build branch")),
        ];
        let status = BranchStatus::new(
            Removal::Forbidden,
            BranchState::Unmerged,
            "unmerged — manual review required",
        )
        .citing(signs.into_iter().flatten());
        BranchStatus {
            state: if status.evidence.is_empty() {
                None
            } else {
                status.state
            },
            ..status
        }
    }

    pub fn worktree(&self, worktree: &Worktree) -> BranchStatus {
        if let Some(obstacle) = worktree.obstacle() {
            let status = BranchStatus::new(
                Removal::Forbidden,
                BranchState::InUse,
                format!("Kept: {obstacle}."),
            );
            return BranchStatus {
                state: if worktree.main { None } else { status.state },
                ..status
            };
        }
        let status = if worktree.missing {
            self.missing(worktree)
        } else {
            self.present(worktree)
        };
        let Some(belongings) = worktree.belongings() else {
            return status;
        };
        let status = status.citing([Evidence::new(format!("It holds {belongings}"))]);
        if status.removal != Removal::Recommended {
            return status;
        }
        let reason = format!(
            "{} It holds {belongings}, which would go to the trash with it.",
            status.reason
        );
        BranchStatus {
            removal: Removal::Proposed,
            reason,
            ..status
        }
    }

    fn missing(&self, worktree: &Worktree) -> BranchStatus {
        let gone = "Its folder is gone; only git's entry remains.";
        if let Some(folder) = &worktree.moved_to {
            let reason = format!(
                "It was moved to {folder}; run `git worktree repair` there to go on using it."
            );
            BranchStatus::new(Removal::Offered, BranchState::Missing, reason)
        } else if worktree.branch.is_some() || self.landed(&worktree.head, &[]).is_some() {
            BranchStatus::new(Removal::Recommended, BranchState::Missing, gone)
        } else {
            let head = format!(
                "Its commit {} is on no branch that has landed",
                short_sha(&worktree.head)
            );
            BranchStatus::new(Removal::Offered, BranchState::Missing, gone)
                .citing([Evidence::new(head)])
        }
    }

    fn present(&self, worktree: &Worktree) -> BranchStatus {
        let branch = worktree
            .branch
            .as_ref()
            .and_then(|name| self.checkout.branches.get_key_value(name));
        let is_young = worktree
            .created_at
            .is_some_and(|at| self.snapshot.days_since(at) < GRACE_DAYS);
        let landed = match worktree.branch {
            None => self.landed(&worktree.head, &[]),
            Some(_) => None,
        };
        match (branch, landed) {
            (Some((name, branch)), _) => self.branch(name, branch),
            (None, Some(_)) if is_young => BranchStatus::new(
                Removal::Offered,
                BranchState::InProgress,
                "Created in the last week, with no commits of its own.",
            ),
            (None, Some(status)) => status,
            (None, None) => BranchStatus::new(
                Removal::Forbidden,
                BranchState::Unmerged,
                "unmerged — manual review required",
            ),
        }
    }
}
