//! What stands between a pull request and its merge. The queue and the last check before a merge
//! read the same list.

use std::fmt;

use super::Turn;
use crate::domain::ticket::ReviewState;
use crate::domain::ticket::{CheckOutcome, MergeGate, Pull, ReviewDecision};
use crate::text::{count, fit};
use std::collections::HashMap;

#[derive(Clone, Debug, PartialEq)]
pub enum Hindrance {
    Draft,
    /// The pull request conflicts with the named base branch.
    Conflicts(String),
    ConflictsUnknown,
    /// The named checks have failed. The next three variants hold names of checks too.
    ChecksFailed(Vec<String>),
    ChecksCancelled(Vec<String>),
    ChecksRunning(Vec<String>),
    /// The rules require these checks, and they have not reported.
    ChecksMissing(Vec<String>),
    /// Runs of the named workflows await approval.
    RunsHeld(Vec<String>),
    ChecksUnknown,
    /// GitHub counts a check that it does not list, such as a run that waits for permission to
    /// start.
    UnlistedCheck,
    ChangesRequested,
    /// Approvals are missing. The text says what the rules ask for.
    ApprovalsMissing(String),
    /// This many threads are open, and the rules ask for all to be resolved.
    ThreadsOpen(usize),
    /// The head is behind the named base branch.
    Behind(String),
    /// The head is behind the named base branch, and only the author can update it.
    BehindInFork(String),
    InStack,
    /// The rules ask for signed commits, and nothing else explains the block.
    Unsigned,
    /// A rule blocks the merge, and no other hindrance explains that.
    Blocked,
    RulesUnknown,
}

impl Hindrance {
    /// Whether auto-merge may be turned on in spite of it. GitHub waits only for what its rules
    /// require.
    pub fn may_be_waited_for(&self) -> bool {
        match self {
            Self::Draft
            | Self::Conflicts(_)
            | Self::ChecksFailed(_)
            | Self::ChecksCancelled(_)
            | Self::InStack
            | Self::ChangesRequested => false,
            Self::ConflictsUnknown
            | Self::RunsHeld(_)
            | Self::ChecksMissing(_)
            | Self::ThreadsOpen(_)
            | Self::BehindInFork(_)
            | Self::Unsigned
            | Self::ChecksRunning(_)
            | Self::ChecksUnknown
            | Self::UnlistedCheck
            | Self::ApprovalsMissing(_)
            | Self::Behind(_)
            | Self::Blocked
            | Self::RulesUnknown => true,
        }
    }

    /// Who can clear it, if a person has to.
    pub fn turn(&self) -> Option<Turn> {
        match self {
            Self::ThreadsOpen(_) | Self::BehindInFork(_) | Self::Unsigned => Some(Turn::Author),
            Self::ApprovalsMissing(_) => Some(Turn::Reviewer),
            Self::RunsHeld(_) | Self::InStack | Self::Blocked => Some(Turn::Maintainer),
            _ => None,
        }
    }

    /// The checks or workflows that it is about.
    pub fn checks(&self) -> &[String] {
        match self {
            Self::ChecksFailed(names)
            | Self::ChecksCancelled(names)
            | Self::ChecksRunning(names)
            | Self::RunsHeld(names) => names,
            _ => &[],
        }
    }
}

impl Pull {
    /// What stands in the way of a merge, going only by what GitHub reports.
    pub fn hindrances(&self) -> Vec<Hindrance> {
        let mut all = Vec::from_iter(self.draft.then_some(Hindrance::Draft));
        match self.conflicts {
            Some(true) => all.push(Hindrance::Conflicts(self.base.clone())),
            None => all.push(Hindrance::ConflictsUnknown),
            Some(false) => {}
        }
        let of_checks = self.hindering_checks();
        let has_open_check = !of_checks.is_empty();
        all.extend(of_checks);
        match self.decision {
            Some(ReviewDecision::ChangesRequested) => all.push(Hindrance::ChangesRequested),
            Some(ReviewDecision::ReviewRequired) => {
                all.push(Hindrance::ApprovalsMissing(self.approvals_wanted()))
            }
            Some(ReviewDecision::Approved) | None => {}
        }
        let open_threads = self.threads.iter().filter(|it| !it.resolved).count();
        if self.rules.resolved_threads && open_threads > 0 {
            all.push(Hindrance::ThreadsOpen(open_threads));
        }
        all.extend(self.is_in_stack.then_some(Hindrance::InStack));
        match self.gate {
            MergeGate::Behind if self.refuses_update => {
                all.push(Hindrance::BehindInFork(self.base.clone()))
            }
            MergeGate::Behind => all.push(Hindrance::Behind(self.base.clone())),
            MergeGate::Unstable if !has_open_check && !self.has_superseded_failure => {
                all.push(Hindrance::UnlistedCheck)
            }
            MergeGate::Blocked if all.is_empty() && self.rules.signatures => {
                all.push(Hindrance::Unsigned)
            }
            MergeGate::Blocked if all.is_empty() => all.push(Hindrance::Blocked),
            MergeGate::Unknown if all.is_empty() => all.push(Hindrance::RulesUnknown),
            _ => {}
        }
        all
    }

    /// The checks that have not passed, if GitHub says that none of them is required.
    pub fn optional_checks_in_the_way(&self) -> Vec<String> {
        let hindrances = self
            .hindering_checks()
            .into_iter()
            .filter(|_| self.gate == MergeGate::Unstable);
        hindrances.flat_map(|it| it.checks().to_vec()).collect()
    }

    /// Counts approvals as GitHub does: only approving reviews from people who can push.
    fn formal_approvals(&self) -> usize {
        let verdicts = self
            .reviews
            .iter()
            .filter(|it| it.author_can_push && it.state != ReviewState::Commented);
        let latest = HashMap::<_, _>::from_iter(verdicts.map(|it| (it.author.name(), it.state)));
        latest
            .values()
            .filter(|it| **it == ReviewState::Approved)
            .count()
    }

    /// Whether the rules, as far as they are known, would be met by one more approval.
    pub fn lacks_at_most_one_approval(&self) -> bool {
        self.rules.approvals <= self.formal_approvals() + 1
            && (!self.rules.code_owner_approval || self.awaits_viewer)
    }

    fn approvals_wanted(&self) -> String {
        let (wanted, given) = (self.rules.approvals, self.formal_approvals());
        let others = [
            (self.rules.code_owner_approval, "a code owner's approval"),
            (
                self.rules.last_push_approval,
                "an approval of the last push by someone who did not make it",
            ),
        ];
        match Vec::from_iter(others.iter().filter(|it| it.0).map(|it| it.1)) {
            _ if given < wanted => format!(
                "{} by people who can push, and it has {given}",
                count(wanted, "approval")
            ),
            others if others.is_empty() => "more approvals than it has".to_owned(),
            others => others.join(" and "),
        }
    }

    fn hindering_checks(&self) -> Vec<Hindrance> {
        let held = Vec::from_iter(self.held_runs().iter().map(|it| it.workflow.clone()));
        let held = (!held.is_empty()).then_some(Hindrance::RunsHeld(held));
        let Some(checks) = &self.checks else {
            // GitHub calls a pull request clean only if every check has passed.
            let unknown = (self.gate != MergeGate::Open).then_some(Hindrance::ChecksUnknown);
            return held.into_iter().chain(unknown).collect();
        };
        let mut missing = self.rules.checks.clone();
        missing.retain(|name| {
            self.gate == MergeGate::Blocked && checks.iter().all(|it| it.name != *name)
        });
        let names = |outcomes: &[CheckOutcome]| {
            let checks = outcomes.iter().flat_map(|&it| self.checks_with(it));
            Some(Vec::from_iter(checks.map(|it| it.name.clone()))).filter(|all| !all.is_empty())
        };
        let all = [
            names(&[CheckOutcome::Failed, CheckOutcome::TimedOut]).map(Hindrance::ChecksFailed),
            names(&[CheckOutcome::Cancelled]).map(Hindrance::ChecksCancelled),
            held,
            names(&[CheckOutcome::Pending]).map(Hindrance::ChecksRunning),
            (!missing.is_empty()).then_some(Hindrance::ChecksMissing(missing)),
        ];
        all.into_iter().flatten().collect()
    }
}

impl fmt::Display for Hindrance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut checks = |names: &[String], outcome: &str| {
            let listed = fit(&names.join(", "), 80);
            write!(f, "{} {outcome} ({listed})", count(names.len(), "check"))
        };
        match self {
            Self::ChecksFailed(names) => checks(names, "failed"),
            Self::ChecksCancelled(names) => checks(names, "cancelled"),
            Self::ChecksMissing(names) => checks(names, "required by the rules, and not started"),
            Self::RunsHeld(names) => write!(
                f,
                "{} held for a maintainer's approval ({})",
                count(names.len(), "workflow run"),
                fit(&names.join(", "), 80)
            ),
            Self::ThreadsOpen(open) => write!(
                f,
                "the rules ask for all threads to be resolved, and it has {}",
                count(*open, "open one")
            ),
            Self::BehindInFork(base) => write!(
                f,
                "it must be up to date with {base}, and only its author can update it"
            ),
            Self::InStack => f.write_str("it is in a stack, which is merged on GitHub"),
            Self::Unsigned => f.write_str("the rules ask for signed commits"),
            Self::ChecksRunning(names) => checks(names, "not finished"),
            Self::Draft => f.write_str("it is a draft"),
            Self::Conflicts(base) => write!(f, "it conflicts with {base}"),
            Self::ConflictsUnknown => f.write_str("GitHub has not said whether it conflicts"),
            Self::ChecksUnknown => f.write_str("its checks could not be read"),
            Self::UnlistedCheck => {
                f.write_str("GitHub reports a check that has not passed, and does not list it")
            }
            Self::ChangesRequested => f.write_str("a request for changes stands"),
            Self::ApprovalsMissing(wanted) => write!(f, "the rules ask for {wanted}"),
            Self::Behind(base) => {
                write!(f, "the repository requires it to be up to date with {base}")
            }
            Self::Blocked => f.write_str("a rule of the repository blocks it"),
            Self::RulesUnknown => {
                f.write_str("GitHub has not said whether the repository's rules allow it")
            }
        }
    }
}
