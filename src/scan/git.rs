//! Local branches and linked worktrees whose work has landed.

use std::collections::HashMap;

use super::Finding;
use crate::model::*;
use crate::text::short_sha;

/// A branch this young with no commit of its own is about to be worked on, not finished.
const GRACE_DAYS: i64 = 7;
/// How many pull requests, each merged into the next one's branch, are followed to the default branch.
pub const DEEPEST_STACK: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Removal {
    Recommended,
    /// Pre-filled, but left out of approve-all: more than committed work goes with it.
    Proposed,
    /// Nothing would be lost, but the operator has to choose it.
    Offered,
    Forbidden,
}

pub struct Verdict {
    pub removal: Removal,
    pub reason: String,
    evidence: Vec<Evidence>,
    /// How the work landed, or why it is kept; `None` for what is not worth a row.
    state: Option<&'static str>,
}

impl Verdict {
    fn new(removal: Removal, state: &'static str, reason: impl Into<String>) -> Self {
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
            ..Self::new(Removal::Forbidden, "", reason)
        }
    }

    fn citing(mut self, evidence: impl IntoIterator<Item = Evidence>) -> Self {
        self.evidence.extend(evidence);
        self
    }
}

/// The name under which a branch was pushed.
pub fn pushed_name<'a>(
    branch: &'a str,
    tracking: Option<&'a Tracking>,
    default_branch: &str,
) -> &'a str {
    let upstream = tracking
        .into_iter()
        .flatten()
        .find(|(key, _)| key == "merge")
        .and_then(|(_, name)| name.strip_prefix("refs/heads/"));
    // A branch started from the default branch tracks it without being it.
    upstream
        .filter(|name| *name != default_branch)
        .unwrap_or(branch)
}

/// Judges branches and worktrees, for the scan and again for every deletion that is planned.
pub struct Judge<'a> {
    snapshot: &'a Snapshot,
    claimed: Vec<u64>,
    by_base: HashMap<&'a str, &'a Ticket>,
    /// By head commit, and by head branch where that is in one of the clone's remotes.
    by_head: HashMap<&'a str, &'a Ticket>,
}

impl<'a> Judge<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let mut judge = Self {
            snapshot,
            claimed: super::claims::live_issues(snapshot).collect(),
            by_base: HashMap::new(),
            by_head: HashMap::new(),
        };
        for (ticket, pull) in snapshot
            .open_pulls()
            .filter_map(|ticket| Some((ticket, ticket.pull.as_ref()?)))
        {
            judge.by_base.insert(&pull.base, ticket);
            judge.by_head.insert(&pull.head_sha, ticket);
            if judge.is_ours(&pull.head_repo) {
                judge.by_head.insert(&pull.head, ticket);
            }
        }
        judge
    }

    fn is_ours(&self, repo: &Option<String>) -> bool {
        let mut ours = self
            .snapshot
            .lineage
            .remotes
            .values()
            .chain([&self.snapshot.repo]);
        repo.as_ref()
            .is_some_and(|repo| ours.any(|name| name.eq_ignore_ascii_case(repo)))
    }

    fn protection(&self, name: &str) -> Option<String> {
        let tidy = &self.snapshot.settings.tidy;
        let checked_out = self
            .snapshot
            .checkout
            .worktree_of(name)
            .is_some_and(|worktree| worktree.main || worktree.current);
        let mut worktrees = self.snapshot.checkout.worktrees.iter();
        if let Some(rebasing) =
            worktrees.find(|worktree| worktree.branches_to_update.iter().any(|held| held == name))
        {
            return Some(format!("a rebase in {} will move it", rebasing.path));
        }
        match self.by_base.get(name) {
            _ if name == self.snapshot.lineage.default_branch => {
                Some("it is the default branch".to_owned())
            }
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

    pub fn branch(&self, name: &str, branch: &Branch) -> Verdict {
        let Snapshot {
            lineage,
            ended_pulls,
            tracking,
            ..
        } = self.snapshot;
        if let Some(why) = self.protection(name).or_else(|| lineage.unknown.clone()) {
            return Verdict::unlisted(why);
        }
        let pushed = pushed_name(name, tracking.get(name), &lineage.default_branch);
        let ended = ended_pulls.get(pushed).map_or(&[][..], Vec::as_slice);
        let landed = self.landed(&branch.tip, ended);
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
            (Some(_), Some(why)) => Verdict::new(Removal::Offered, "in progress", why),
            (Some(verdict), None) => verdict,
            (None, Some(why)) => Verdict::unlisted(format!("it is unmerged. {why}")),
            (None, None) => self.unmerged(name, branch, ended),
        }
        .citing([tip])
    }

    fn landed(&self, tip: &str, ended: &[EndedPull]) -> Option<Verdict> {
        let default = &self.snapshot.lineage.default_branch;
        let is_landed = |pull: &&EndedPull| {
            self.has_reached_default(pull, DEEPEST_STACK)
                || (pull.merged && self.snapshot.lineage.standing.contains_key(tip))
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
        match (self.snapshot.lineage.standing.get(tip), merged_pull) {
            (Some(Standing::Merged), _) => Some(Verdict::new(
                Removal::Recommended,
                "merged",
                format!("Merged: every commit is on {default}."),
            )),
            (_, Some(pull)) if pull.shas[0] != tip => {
                let reason = format!(
                    "Its tip is an earlier commit of #{}, which was merged.",
                    pull.number
                );
                Some(Verdict::new(Removal::Offered, "already applied", reason))
            }
            (_, Some(pull)) => {
                let verdict = Verdict::new(
                    Removal::Recommended,
                    "squash-merged",
                    format!("Squash-merged in #{}, with no commit since.", pull.number),
                );
                Some(verdict.citing([Evidence::linked(
                    format!("Pull request #{} holds its tip", pull.number),
                    &pull.url,
                )]))
            }
            (Some(Standing::AlreadyApplied), None) => {
                let verdict = Verdict::new(
                    Removal::Offered,
                    "already applied",
                    format!("Its changes are already on {default}, though its commits are not."),
                );
                Some(verdict.citing([Evidence::new(format!(
                    "Merging it into {default} would change no file"
                ))]))
            }
            (None, None) => None,
        }
    }

    /// Whether it was merged into the default branch, or into a branch that took it there later.
    fn has_reached_default(&self, pull: &EndedPull, depth: usize) -> bool {
        let Snapshot {
            lineage,
            ended_pulls,
            ..
        } = self.snapshot;
        if pull.merged && pull.base == lineage.default_branch {
            return true;
        }
        let Some(merge) = pull.merge_commit.as_ref().filter(|_| pull.merged) else {
            return false;
        };
        let carried_it = |parent: &EndedPull| {
            parent.shas.contains(merge) && self.has_reached_default(parent, depth - 1)
        };
        lineage.standing.get(merge) == Some(&Standing::Merged)
            || (depth > 0
                && ended_pulls
                    .get(&pull.base)
                    .is_some_and(|parents| parents.iter().any(carried_it)))
    }

    fn unmerged(&self, name: &str, branch: &Branch, ended: &[EndedPull]) -> Verdict {
        let idle = self.snapshot.days_since(branch.committed_at);
        let pull = ended
            .iter()
            .find(|pull| self.is_ours(&pull.head_repo) || pull.shas.contains(&branch.tip));
        let signs = [
            pull.map(|pull| {
                let default = &self.snapshot.lineage.default_branch;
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
        let verdict = Verdict::new(
            Removal::Forbidden,
            "unmerged",
            "unmerged — manual review required",
        )
        .citing(signs.into_iter().flatten());
        Verdict {
            state: verdict.state.filter(|_| !verdict.evidence.is_empty()),
            ..verdict
        }
    }

    pub fn worktree(&self, worktree: &Worktree) -> Verdict {
        if let Some(obstacle) = worktree.obstacle() {
            let verdict = Verdict::new(Removal::Forbidden, "in use", format!("Kept: {obstacle}."));
            return Verdict {
                state: verdict.state.filter(|_| !worktree.main),
                ..verdict
            };
        }
        let verdict = if worktree.missing {
            self.missing(worktree)
        } else {
            self.present(worktree)
        };
        let Some(belongings) = worktree.belongings() else {
            return verdict;
        };
        let verdict = verdict.citing([Evidence::new(format!("It holds {belongings}"))]);
        if verdict.removal != Removal::Recommended {
            return verdict;
        }
        let reason = format!(
            "{} It holds {belongings}, which would go to the trash with it.",
            verdict.reason
        );
        Verdict {
            removal: Removal::Proposed,
            reason,
            ..verdict
        }
    }

    fn missing(&self, worktree: &Worktree) -> Verdict {
        let gone = "Its folder is gone; only git's entry remains.";
        if let Some(folder) = &worktree.moved_to {
            let reason = format!(
                "It was moved to {folder}; run `git worktree repair` there to go on using it."
            );
            Verdict::new(Removal::Offered, "missing", reason)
        } else if worktree.branch.is_some() || self.landed(&worktree.head, &[]).is_some() {
            Verdict::new(Removal::Recommended, "missing", gone)
        } else {
            let head = format!(
                "Its commit {} is on no branch that has landed",
                short_sha(&worktree.head)
            );
            Verdict::new(Removal::Offered, "missing", gone).citing([Evidence::new(head)])
        }
    }

    fn present(&self, worktree: &Worktree) -> Verdict {
        let branch = worktree
            .branch
            .as_ref()
            .and_then(|name| self.snapshot.checkout.branches.get_key_value(name));
        let is_young = worktree
            .created_at
            .is_some_and(|at| self.snapshot.days_since(at) < GRACE_DAYS);
        let landed = self
            .landed(&worktree.head, &[])
            .filter(|_| worktree.branch.is_none());
        match (branch, landed) {
            (Some((name, branch)), _) => self.branch(name, branch),
            (None, Some(_)) if is_young => Verdict::new(
                Removal::Offered,
                "in progress",
                "Created in the last week, with no commits of its own.",
            ),
            (None, Some(verdict)) => verdict,
            (None, None) => Verdict::new(
                Removal::Forbidden,
                "unmerged",
                "unmerged — manual review required",
            ),
        }
    }
}

pub fn scan(snapshot: &Snapshot) -> Vec<Item> {
    let (judge, checkout) = (Judge::new(snapshot), &snapshot.checkout);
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
            judge.worktree(worktree),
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
            judge.branch(name, branch),
        )?;
        // It can go only once the entry that has it checked out has gone.
        if let Some(holder) = checkout.worktree_of(name) {
            finding = finding
                .detail("worktree", &holder.path)
                .evidence([Evidence::new(format!(
                    "The entry of {} has to be pruned with it",
                    holder.path
                ))]);
            if judge.worktree(holder).removal != Removal::Recommended {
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

fn finding(target: Target, title: &str, verdict: Verdict) -> Option<Finding> {
    let state = verdict.state?;
    let finding = Finding::new(Kind::Git, target, title, verdict.reason)
        .evidence(verdict.evidence)
        .detail("state", state);
    let finding = finding.detail("removable", verdict.removal != Removal::Forbidden);
    Some(match verdict.removal {
        Removal::Recommended => finding.recommend(Action::delete(), Urgency::Low),
        Removal::Proposed => finding.propose(Action::delete(), Urgency::Low),
        _ if state == "in progress" => finding.flag(state, Urgency::None),
        _ => finding.flag(state, Urgency::Info),
    })
}
