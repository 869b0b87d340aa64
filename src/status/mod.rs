//! Where an issue, a pull request, a thread or a branch stands. All of it is pure.

pub mod bots;
pub mod branch;
pub mod idleness;
pub mod issue;
pub mod landing;
mod people;
pub mod pull;
pub mod statements;
pub mod thread;
mod unseen;

pub use people::{Maintainers, writers};

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::domain::item::{Basis, Finding, Item, Target};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::{IssueStatus, PullStatus, SubjectStatus, ThreadStatus};
use crate::domain::ticket::{Comment, Thread, Ticket};
use crate::prose::Prose;

/// The status of every open subject of a snapshot. Each is worked out once, when the first rule
/// asks for it.
pub struct Statuses<'a> {
    pub snapshot: &'a Snapshot,
    pub maintainers: Maintainers<'a>,
    /// By issue: the open pull requests that say they fix it.
    open_fixes: FxHashMap<u64, Vec<u64>>,
    /// By open pull request: the issues that it says it fixes.
    fixed_by: FxHashMap<u64, Vec<u64>>,
    /// The open pull requests from the repository's own branches, by branch.
    own_heads: FxHashMap<&'a str, u64>,
    pull_index: OnceLock<pull::PullIndex>,
    issues: FxHashMap<u64, OnceLock<Arc<IssueStatus>>>,
    pulls: FxHashMap<u64, OnceLock<Arc<PullStatus>>>,
    threads: FxHashMap<(u64, &'a str), OnceLock<Arc<ThreadStatus>>>,
    bases: FxHashMap<u64, OnceLock<Basis>>,
    pub wanted: Wanted<'a>,
}

/// What a scan is to find. Rules that go through every issue leave out the rest early, to save time
/// and memory.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// The issues to scan, and the pull requests whose threads to scan. `None` means all.
    pub tickets: Option<&'a BTreeSet<u64>>,
    /// Where routing is off, only scripts have a use for routes, and working them out is slow.
    pub unused_routes: bool,
    /// The issues that get every item, even one that adds nothing to their status. `None` means
    /// all.
    pub in_full: Option<&'a BTreeSet<u64>>,
}

impl Wanted<'_> {
    pub const ALL: Self = Self {
        tickets: None,
        unused_routes: true,
        in_full: None,
    };

    /// Whether the rules that judge a ticket itself are to judge this one. They judge every pull
    /// request.
    pub fn includes(&self, ticket: &Ticket) -> bool {
        ticket.pull.is_some() || self.lists(ticket)
    }

    pub fn is_in_full(&self, issue: &Ticket) -> bool {
        self.in_full.is_none_or(|it| it.contains(&issue.number))
    }

    pub fn lists(&self, ticket: &Ticket) -> bool {
        self.tickets.is_none_or(|it| it.contains(&ticket.number))
    }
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
        let mut threads = FxHashMap::default();
        let mut open_fixes = FxHashMap::<u64, Vec<u64>>::default();
        let open = Vec::from_iter(snapshot.open_pulls());
        let fixes_of = |pull: &&Ticket| (pull.number, statements::issues_fixed_by(pull, snapshot));
        let fixed_by: FxHashMap<u64, Vec<u64>> = open.par_iter().map(fixes_of).collect();
        for pull in open {
            for &issue in &fixed_by[&pull.number] {
                open_fixes.entry(issue).or_default().push(pull.number);
            }
            for thread in pull.threads() {
                threads.insert((pull.number, thread.id.as_str()), OnceLock::new());
            }
        }
        Self {
            snapshot,
            maintainers: Maintainers::of(snapshot),
            open_fixes,
            fixed_by,
            pull_index: OnceLock::new(),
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
            bases: snapshot
                .tickets
                .keys()
                .map(|it| (*it, OnceLock::new()))
                .collect(),
            wanted: Wanted::ALL,
        }
    }

    /// Turns a finding into an item. All items of one issue or pull request share one basis.
    pub fn finish(&self, finding: Finding) -> Item {
        let target = finding.target();
        let slot = match target {
            Target::Issue { number } | Target::Pull { number } => self.bases.get(number),
            _ => None,
        };
        let work_out = || Basis::of(target, self.snapshot);
        let basis = slot.map_or_else(work_out, |slot| slot.get_or_init(work_out).clone());
        finding.finish_on(basis, self.snapshot)
    }

    pub fn wanted_issues(&self) -> Vec<&'a Ticket> {
        let open = self.snapshot.open_issues();
        open.filter(|issue| self.wanted.includes(issue)).collect()
    }

    fn open_fixes(&self, issue: u64) -> &[u64] {
        self.open_fixes.get(&issue).map_or(&[], Vec::as_slice)
    }

    pub fn issue(&self, issue: &Ticket) -> Arc<IssueStatus> {
        once(self.issues.get(&issue.number), || {
            issue::status(issue, self)
        })
    }

    /// Returns a pull request's status, or `None` for an issue.
    pub fn pull(&self, ticket: &Ticket) -> Option<Arc<PullStatus>> {
        let pull = ticket.pull.as_deref()?;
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

    /// Returns a subject's status, or `None` if it is closed, resolved or not on GitHub.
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

/// A comment with its words, which are cleaned once for all the rules that read them.
struct ReadComment<'a> {
    comment: &'a Comment,
    prose: Prose<'a>,
}

impl<'a> ReadComment<'a> {
    fn of(comment: &'a Comment) -> Self {
        Self {
            comment,
            prose: Prose::of(&comment.body),
        }
    }
}

impl std::ops::Deref for ReadComment<'_> {
    type Target = Comment;

    fn deref(&self) -> &Comment {
        self.comment
    }
}
