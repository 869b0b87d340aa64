//! Where an issue, a pull request, a thread or a branch stands. All of it is pure.

pub mod bots;
pub mod branch;
pub mod idleness;
pub mod issue;
mod people;
pub mod pull;
pub mod statements;
pub mod thread;

pub use people::{Maintainers, writers};

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use crate::model::{
    IssueStatus, PullStatus, Snapshot, SubjectStatus, Target, Thread, ThreadStatus, Ticket,
};

/// The status of every open subject of a snapshot. Each is worked out once, when the first rule asks for it.
pub struct Statuses<'a> {
    pub snapshot: &'a Snapshot,
    pub maintainers: Maintainers<'a>,
    /// By issue: the open pull requests that say they fix it.
    open_fixes: HashMap<u64, Vec<u64>>,
    /// The open pull requests from the repository's own branches, by branch.
    own_heads: HashMap<&'a str, u64>,
    issues: HashMap<u64, OnceLock<Arc<IssueStatus>>>,
    pulls: HashMap<u64, OnceLock<Arc<PullStatus>>>,
    threads: HashMap<(u64, &'a str), OnceLock<Arc<ThreadStatus>>>,
}

/// A subject that is not open has no slot, and is worked out whenever it is asked for.
fn once<T>(slot: Option<&OnceLock<Arc<T>>>, work_out: impl FnOnce() -> T) -> Arc<T> {
    match slot {
        Some(slot) => slot.get_or_init(|| Arc::new(work_out())).clone(),
        None => Arc::new(work_out()),
    }
}

impl<'a> Statuses<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let mut threads = HashMap::new();
        let mut open_fixes = HashMap::<u64, Vec<u64>>::new();
        for pull in snapshot.open_pulls() {
            for (issue, _) in statements::fixed_issues(
                &format!("{}\n\n{}", pull.title, pull.body),
                &snapshot.repo,
            ) {
                let pulls = open_fixes.entry(issue).or_default();
                pulls.push(pull.number);
                pulls.dedup();
            }
            for thread in pull.threads() {
                threads.insert((pull.number, thread.id.as_str()), OnceLock::new());
            }
        }
        Self {
            snapshot,
            maintainers: Maintainers::of(snapshot),
            open_fixes,
            own_heads: snapshot
                .pulls()
                .filter(|(_, pull)| {
                    pull.head_repo
                        .as_ref()
                        .is_some_and(|it| it.eq_ignore_ascii_case(&snapshot.repo))
                })
                .map(|(ticket, pull)| (pull.head.as_str(), ticket.number))
                .collect(),
            issues: snapshot
                .open_issues()
                .map(|issue| (issue.number, OnceLock::new()))
                .collect(),
            pulls: snapshot
                .open_pulls()
                .map(|pull| (pull.number, OnceLock::new()))
                .collect(),
            threads,
        }
    }

    fn open_fixes(&self, issue: u64) -> &[u64] {
        self.open_fixes.get(&issue).map_or(&[], Vec::as_slice)
    }

    pub fn issue(&self, issue: &Ticket) -> Arc<IssueStatus> {
        once(self.issues.get(&issue.number), || {
            issue::status(issue, self)
        })
    }

    /// `None` for an issue.
    pub fn pull(&self, ticket: &Ticket) -> Option<Arc<PullStatus>> {
        let pull = ticket.pull.as_ref()?;
        Some(once(self.pulls.get(&ticket.number), || {
            pull::status(ticket, pull, self)
        }))
    }

    pub fn thread(&self, ticket: &Ticket, thread: &'a Thread) -> Arc<ThreadStatus> {
        let slot = self.threads.get(&(ticket.number, thread.id.as_str()));
        once(slot, || {
            thread::status(ticket, thread, &self.maintainers, self.snapshot)
        })
    }

    /// `None` for a resolved thread, and for what is not on GitHub.
    pub fn of_target(&self, target: &Target) -> Option<SubjectStatus> {
        let ticket = self.snapshot.ticket_of(target)?;
        match target {
            Target::Issue { .. } | Target::Pull { .. } if !ticket.is_open() => None,
            Target::Issue { .. } => Some(SubjectStatus::Issue(self.issue(ticket))),
            Target::Pull { .. } => self.pull(ticket).map(SubjectStatus::Pull),
            _ => {
                let thread = self
                    .snapshot
                    .thread_of(target)
                    .filter(|thread| !thread.resolved)?;
                Some(SubjectStatus::Thread(self.thread(ticket, thread)))
            }
        }
    }
}
