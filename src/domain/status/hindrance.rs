//! What stands between a pull request and its merge. The queue and the last check before a merge read the same list.

use std::fmt;

use crate::domain::ticket::{CheckOutcome, MergeGate, Pull, ReviewDecision};
use crate::text::{count, fit};

#[derive(Clone, Debug, PartialEq)]
pub enum Hindrance {
    Draft,
    /// With the base.
    Conflicts(String),
    ConflictsUnknown,
    /// With the names of the checks, as the next three.
    ChecksFailed(Vec<String>),
    ChecksCancelled(Vec<String>),
    ChecksHeld(Vec<String>),
    ChecksRunning(Vec<String>),
    ChecksUnknown,
    /// GitHub counts a check that it does not list, such as a run that waits for permission to start.
    UnlistedCheck,
    ChangesRequested,
    ApprovalsMissing,
    /// With the base.
    Behind(String),
    /// By a rule that none of the others explains.
    Blocked,
    RulesUnknown,
}

impl Hindrance {
    /// Whether auto-merge may be turned on in spite of it. GitHub waits only for what its rules require.
    pub fn may_be_waited_for(&self) -> bool {
        match self {
            Self::Draft
            | Self::Conflicts(_)
            | Self::ChecksFailed(_)
            | Self::ChecksCancelled(_)
            | Self::ChangesRequested => false,
            Self::ConflictsUnknown
            | Self::ChecksHeld(_)
            | Self::ChecksRunning(_)
            | Self::ChecksUnknown
            | Self::UnlistedCheck
            | Self::ApprovalsMissing
            | Self::Behind(_)
            | Self::Blocked
            | Self::RulesUnknown => true,
        }
    }
}

impl Pull {
    /// By GitHub's word alone.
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
            Some(ReviewDecision::ReviewRequired) => all.push(Hindrance::ApprovalsMissing),
            Some(ReviewDecision::Approved) | None => {}
        }
        match self.gate {
            MergeGate::Behind => all.push(Hindrance::Behind(self.base.clone())),
            MergeGate::Unstable if !has_open_check => all.push(Hindrance::UnlistedCheck),
            MergeGate::Blocked if all.is_empty() => all.push(Hindrance::Blocked),
            MergeGate::Unknown if all.is_empty() => all.push(Hindrance::RulesUnknown),
            _ => {}
        }
        all
    }

    fn hindering_checks(&self) -> Vec<Hindrance> {
        if self.checks.is_none() {
            return vec![Hindrance::ChecksUnknown];
        }
        let names = |outcomes: &[CheckOutcome]| {
            let checks = outcomes.iter().flat_map(|&it| self.checks_with(it));
            Some(Vec::from_iter(checks.map(|it| it.name.clone()))).filter(|all| !all.is_empty())
        };
        let all = [
            names(&[CheckOutcome::Failed, CheckOutcome::TimedOut]).map(Hindrance::ChecksFailed),
            names(&[CheckOutcome::Cancelled]).map(Hindrance::ChecksCancelled),
            names(&[CheckOutcome::Held]).map(Hindrance::ChecksHeld),
            names(&[CheckOutcome::Pending]).map(Hindrance::ChecksRunning),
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
            Self::ChecksHeld(names) => checks(names, "waiting for a maintainer's leave on GitHub"),
            Self::ChecksRunning(names) => checks(names, "not finished"),
            Self::Draft => f.write_str("it is a draft"),
            Self::Conflicts(base) => write!(f, "it conflicts with {base}"),
            Self::ConflictsUnknown => f.write_str("GitHub has not said whether it conflicts"),
            Self::ChecksUnknown => f.write_str("its checks could not be read"),
            Self::UnlistedCheck => {
                f.write_str("GitHub reports a check that has not passed, and does not list it")
            }
            Self::ChangesRequested => f.write_str("a request for changes stands"),
            Self::ApprovalsMissing => {
                f.write_str("it lacks the approvals that the repository requires")
            }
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
