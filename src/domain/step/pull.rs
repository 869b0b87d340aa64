//! The steps that only a pull request has: each one's reverse, slot, probe, effect and words.

use serde::{Deserialize, Serialize};

use super::probe::{between, settled};
use super::slot::SlotValue;
use super::{Probe, Slot};
use crate::domain::ticket::is_team;
use crate::domain::ticket::{EventKind, MergeMethod, Pull, State, Ticket, same_login};
use crate::text::short_sha;
use jiff::SignedDuration;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "of", rename_all = "snake_case")]
pub enum PullChange {
    ReviewRequest {
        reviewer: String,
        present: bool,
    },
    Draft {
        is_draft: bool,
    },
    Base {
        from: String,
        to: String,
    },
    AutoMerge {
        head: String,
        from: Option<MergeMethod>,
        to: Option<MergeMethod>,
    },
    /// Re-runs jobs of one workflow run. The jobs are given by id and name; GitHub runs each again
    /// under a new id.
    Rerun {
        head: String,
        run: u64,
        jobs: Vec<(u64, String)>,
    },
    /// Merges the base into the head.
    UpdateBranch {
        head: String,
    },
    Merge {
        head: String,
        method: MergeMethod,
        /// The checks that are not required, and that the preview named as not passed.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        despite: Vec<String>,
    },
    /// A place in the merge queue.
    Queue {
        head: String,
        present: bool,
        despite: Vec<String>,
    },
    ApproveRun {
        head: String,
        run: u64,
        workflow: String,
    },
}

impl PullChange {
    pub(super) fn reversed(&self) -> Option<Self> {
        let mut change = self.clone();
        match &mut change {
            Self::ReviewRequest { present: flag, .. }
            | Self::Queue { present: flag, .. }
            | Self::Draft { is_draft: flag } => *flag = !*flag,
            Self::Base { from, to } => std::mem::swap(from, to),
            Self::AutoMerge { from, to, .. } => std::mem::swap(from, to),
            Self::Rerun { .. }
            | Self::ApproveRun { .. }
            | Self::UpdateBranch { .. }
            | Self::Merge { .. } => return None,
        }
        Some(change)
    }

    pub(super) fn notifies(&self) -> bool {
        match self {
            Self::ReviewRequest { present, .. } => *present,
            Self::Draft { is_draft } => !is_draft,
            Self::UpdateBranch { .. } | Self::Merge { .. } => true,
            Self::Base { .. }
            | Self::AutoMerge { .. }
            | Self::Queue { .. }
            | Self::ApproveRun { .. }
            | Self::Rerun { .. } => false,
        }
    }

    pub(super) fn slot(&self, number: u64) -> Slot {
        match self {
            Self::ReviewRequest { reviewer, .. } => Slot::ReviewRequest {
                number,
                reviewer: reviewer.to_lowercase(),
            },
            Self::Draft { .. } => Slot::Draft(number),
            Self::Base { .. } => Slot::Base(number),
            Self::AutoMerge { .. } | Self::Queue { .. } => Slot::AutoMerge(number),
            Self::Rerun { run, .. } | Self::ApproveRun { run, .. } => Slot::WorkflowRun(*run),
            Self::UpdateBranch { .. } => Slot::PullHead(number),
            Self::Merge { .. } => Slot::State(number),
        }
    }

    pub(super) fn contested_value(&self) -> Option<SlotValue> {
        match self {
            Self::ReviewRequest { present: flag, .. } | Self::Draft { is_draft: flag } => {
                Some(SlotValue::Flag(*flag))
            }
            Self::Base { .. }
            | Self::AutoMerge { .. }
            | Self::Rerun { .. }
            | Self::UpdateBranch { .. }
            | Self::Queue { .. }
            | Self::ApproveRun { .. }
            | Self::Merge { .. } => None,
        }
    }

    pub(super) fn probe(&self, ticket: &Ticket) -> Probe {
        let number = ticket.number;
        let Some(pull) = &ticket.pull else {
            return Probe::Diverged(format!("#{number} is no pull request"));
        };
        let is_on_its_way = pull.is_queued || ticket.state == State::Merged;
        let (is_done, bound_head) = match self {
            Self::ReviewRequest { reviewer, present } => {
                return match stand_ins(reviewer, ticket, pull) {
                    members if members.is_empty() => {
                        settled(pull.has_requested(reviewer) == *present)
                    }
                    _ if *present => Probe::Done,
                    members => Probe::Diverged(format!(
                        "GitHub has asked {} in place of {reviewer}; remove their requests",
                        members.join(", ")
                    )),
                };
            }
            Self::Draft { is_draft } => (pull.draft == *is_draft, None),
            Self::Base { from, to } => {
                let is_untouched = ticket.is_open() && pull.base == *from;
                return between(pull.base == *to, is_untouched, || {
                    format!(
                        "#{number} is now {}, on the base {}",
                        ticket.state, pull.base
                    )
                });
            }
            // Auto-merge may have fired already.
            Self::AutoMerge {
                head,
                to: Some(method),
                ..
            } => {
                // A merge queue ignores the method.
                let is_set = pull
                    .auto_merge
                    .is_some_and(|it| it == *method || pull.has_merge_queue)
                    || is_on_its_way;
                (is_set && pull.head_sha == *head, Some(head))
            }
            Self::AutoMerge { to: None, .. } => (pull.auto_merge.is_none() && !is_on_its_way, None),
            Self::Queue {
                head,
                present: true,
                ..
            } => (is_on_its_way && pull.head_sha == *head, Some(head)),
            Self::Queue { .. } => (!is_on_its_way, None),
            Self::ApproveRun { head, run, .. } => {
                let has_started = pull
                    .held_runs
                    .as_ref()
                    .is_some_and(|all| all.iter().all(|it| it.id != *run));
                (has_started && pull.head_sha == *head, Some(head))
            }
            Self::Rerun { head, jobs, .. } => (
                pull.head_sha == *head && has_replaced(pull, jobs),
                Some(head),
            ),
            Self::UpdateBranch { head } => {
                let is_update = |parents: &[String]| parents.len() == 2 && parents[0] == *head;
                (
                    pull.commits.iter().any(|commit| is_update(&commit.parents)),
                    Some(head),
                )
            }
            Self::Merge { head, .. } => (
                ticket.state == State::Merged && pull.head_sha == *head,
                Some(head),
            ),
        };
        let has_that_head = bound_head.is_none_or(|head| *head == pull.head_sha);
        between(is_done, ticket.is_open() && has_that_head, || {
            if has_that_head {
                format!("#{number} is now {}", ticket.state)
            } else {
                format!("the head of #{number} is now {}", short_sha(&pull.head_sha))
            }
        })
    }

    /// Whether the event set this slot.
    pub(super) fn is_touched_by(&self, event: &EventKind) -> bool {
        match (self, event) {
            (
                Self::ReviewRequest { reviewer, .. },
                EventKind::ReviewRequested(Some(login))
                | EventKind::ReviewRequestRemoved(Some(login)),
            ) => same_login(reviewer, login),
            (Self::Draft { .. }, EventKind::MarkedReady | EventKind::MadeDraft) => true,
            _ => false,
        }
    }

    pub(super) fn assume(&self, ticket: &mut Ticket) {
        let Some(pull) = &mut ticket.pull else { return };
        match self {
            Self::ReviewRequest { reviewer, present } => {
                pull.requested.retain(|other| !same_login(other, reviewer));
                pull.requested.extend(present.then(|| reviewer.clone()));
            }
            Self::Draft { is_draft } => pull.draft = *is_draft,
            Self::Base { to, .. } => pull.base.clone_from(to),
            Self::AutoMerge { to, .. } => {
                pull.auto_merge = *to;
                pull.is_queued &= to.is_some();
            }
            Self::Queue { present, .. } => pull.is_queued = *present,
            Self::ApproveRun { run, .. } => pull
                .held_runs
                .get_or_insert_default()
                .retain(|it| it.id != *run),
            Self::Merge { .. } => ticket.state = State::Merged,
            // The effect of these steps is known only by reading it from GitHub.
            Self::Rerun { .. } | Self::UpdateBranch { .. } => {}
        }
    }

    /// What it does, and what holds once it is done.
    pub(super) fn words(&self) -> (String, String) {
        match self {
            Self::ReviewRequest {
                reviewer,
                present: true,
            } => (
                format!("request a review from {reviewer}"),
                format!("review requested from {reviewer}"),
            ),
            Self::ReviewRequest { reviewer, .. } => (
                format!("remove the request to {reviewer}"),
                format!("no review requested from {reviewer}"),
            ),
            Self::Draft { is_draft: true } => ("make it a draft".to_owned(), "a draft".to_owned()),
            Self::Draft { .. } => (
                "mark it ready for review".to_owned(),
                "ready for review".to_owned(),
            ),
            Self::AutoMerge {
                head,
                to: Some(method),
                ..
            } => (
                format!("turn on auto-merge ({method}) at {}", short_sha(head)),
                format!("auto-merge ({method}) on"),
            ),
            Self::AutoMerge { .. } => (
                "turn off auto-merge".to_owned(),
                "auto-merge off".to_owned(),
            ),
            Self::Base { from, to } => (
                format!("change the base from {from} to {to}"),
                format!("based on {to}"),
            ),
            Self::Rerun { jobs, .. } => {
                let names = Vec::from_iter(jobs.iter().map(|(_, name)| name.as_str()));
                let names = crate::text::fit(&names.join(", "), 120);
                (format!("re-run {names}"), format!("{names} started again"))
            }
            Self::UpdateBranch { head } => (
                format!("merge the base into {}", short_sha(head)),
                format!("base merged into {}", short_sha(head)),
            ),
            Self::Queue {
                head,
                present: true,
                ..
            } => (
                format!("add {} to the merge queue", short_sha(head)),
                "in the merge queue, or merged by it".to_owned(),
            ),
            Self::Queue { .. } => (
                "take it out of the merge queue".to_owned(),
                "not in the merge queue".to_owned(),
            ),
            Self::ApproveRun { head, workflow, .. } => (
                format!("let {workflow} run on {}", short_sha(head)),
                format!("{workflow} no longer held"),
            ),
            Self::Merge {
                head,
                method,
                despite,
            } if !despite.is_empty() => {
                let past = format!("{} past {}", short_sha(head), despite.join(", "));
                (
                    format!("merge {past} ({method})"),
                    format!("merged at {past}"),
                )
            }
            Self::Merge { head, method, .. } => (
                format!("merge {} ({method})", short_sha(head)),
                format!("merged at {}", short_sha(head)),
            ),
        }
    }
}

fn has_replaced(pull: &Pull, jobs: &[(u64, String)]) -> bool {
    pull.checks.as_ref().is_some_and(|checks| {
        let mut present = checks.iter().filter_map(|check| check.job);
        !present.any(|job| jobs.iter().any(|(id, _)| *id == job.id))
    })
}

/// The members whom GitHub asked in place of a team that assigns its reviews, and who are still
/// asked.
fn stand_ins<'a>(team: &str, ticket: &'a Ticket, pull: &Pull) -> Vec<&'a str> {
    const AT_ONCE: SignedDuration = SignedDuration::from_secs(10);
    let is_the_team = |name: &Option<String>| {
        is_team(team) && name.as_ref().is_some_and(|it| same_login(it, team))
    };
    let is_request =
        |kind: &EventKind| matches!(kind, EventKind::ReviewRequested(name) if is_the_team(name));
    let Some(position) = ticket.events.iter().rposition(|it| is_request(&it.kind)) else {
        return Vec::new();
    };
    let until = ticket.events[position].at + AT_ONCE;
    let next = || {
        ticket.events[position..]
            .iter()
            .take_while(|it| it.at <= until)
            .map(|it| &it.kind)
    };
    let was_replaced =
        next().any(|it| matches!(it, EventKind::ReviewRequestRemoved(name) if is_the_team(name)));
    let member = |kind: &'a EventKind| match kind {
        EventKind::ReviewRequested(Some(name)) if !is_team(name) && pull.has_requested(name) => {
            Some(name.as_str())
        }
        _ => None,
    };
    next().filter(|_| was_replaced).filter_map(member).collect()
}
