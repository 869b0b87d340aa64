//! "Did this happen?", answered from what was read.

use super::{NewIssue, Post, Step};
use crate::domain::snapshot::{Content, DraftCommit, Snapshot};
use crate::domain::ticket::Thread;
use crate::domain::ticket::{Author, Comment, Event, EventKind, State, Ticket, same_name};
use crate::text::short_sha;

#[derive(Clone, Debug, PartialEq)]
pub enum Probe {
    Done,
    Pending,
    /// The slot holds something that is neither before nor after the step.
    Diverged(String),
}

pub(super) fn settled(done: bool) -> Probe {
    if done { Probe::Done } else { Probe::Pending }
}

pub(super) fn between(
    is_after: bool,
    is_before: bool,
    otherwise: impl FnOnce() -> String,
) -> Probe {
    if is_after || is_before {
        settled(is_after)
    } else {
        Probe::Diverged(otherwise())
    }
}

/// Probes a branch that is to move from a commit's parent to the commit. `tip` is `None` until it
/// is read.
fn moved(tip: Option<&String>, commit: &DraftCommit, name: &str) -> Probe {
    between(
        tip == Some(&commit.sha),
        tip.is_none_or(|tip| *tip == commit.parent),
        || format!("{name} is not at {}", short_sha(&commit.parent)),
    )
}

/// Probes a slot that holds one name or none.
fn named(
    found: &Option<String>,
    from: &Option<String>,
    to: &Option<String>,
    otherwise: impl FnOnce() -> String,
) -> Probe {
    let is = |name: &Option<String>| {
        name.as_ref()
            .zip(found.as_ref())
            .map_or(name == found, |(a, b)| same_name(a, b))
    };
    between(is(to), is(from), otherwise)
}

/// Probes a thing that either exists with one known value or does not exist.
fn existence<T>(
    found: Option<T>,
    present: bool,
    differs: impl FnOnce(T) -> Option<String>,
) -> Probe {
    match found.map(differs) {
        None => settled(!present),
        Some(None) => settled(present),
        Some(Some(difference)) => Probe::Diverged(difference),
    }
}

/// Compares texts loosely, because GitHub may trim a text and change its line endings.
fn same_text(a: &str, b: &str) -> bool {
    a.trim().lines().eq(b.trim().lines())
}

impl Post {
    /// Every comment of this account that carries the marker, oldest first.
    pub fn copies<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a Comment> {
        let Some(ticket) = snapshot.ticket(self.number) else {
            return Vec::new();
        };
        let is_its_thread = |it: &&Thread| match &self.file {
            Some(file) => it.path == file.path,
            None => self.thread.as_ref() == Some(&it.id),
        };
        let in_threads = ticket
            .threads()
            .iter()
            .filter(is_its_thread)
            .flat_map(|it| &it.comments);
        let is_in_conversation = self.thread.is_none() && self.file.is_none();
        in_threads
            .chain(ticket.comments.iter().filter(|_| is_in_conversation))
            .filter(|comment| comment.author.is_viewer && comment.carries(&self.marker))
            .collect()
    }
}

impl NewIssue {
    /// Every issue of this account that carries the marker, oldest first.
    pub fn copies<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a Ticket> {
        let mut found: Vec<&Ticket> = snapshot.filed.iter().map(AsRef::as_ref).collect();
        found.retain(|issue| issue.body.contains(&self.marker));
        found.sort_by_key(|issue| issue.number);
        found
    }
}

impl Step {
    pub fn probe(&self, snapshot: &Snapshot) -> Probe {
        // What was not read is not known to be gone.
        if !snapshot.has_loaded(&self.source()) {
            return Probe::Pending;
        }
        let no_checkout = crate::domain::snapshot::Checkout::default();
        let checkout = snapshot.checkout.as_deref().unwrap_or(&no_checkout);
        let on = |number: &u64, probe: &dyn Fn(&Ticket) -> Probe| {
            snapshot.ticket(*number).map_or_else(
                || Probe::Diverged(format!("#{number} was deleted or moved")),
                probe,
            )
        };
        match self {
            Self::LabelDefinition { label, present } => {
                existence(snapshot.label(&label.name), *present, |found| {
                    let restyled =
                        found.description != label.description || found.color != label.color;
                    (!present && restyled).then(|| format!("label {} was edited", label.name))
                })
            }
            Self::MilestoneDefinition { title, present, .. } => {
                settled(snapshot.milestone(title).is_some() == *present)
            }
            Self::Label {
                number,
                name,
                present,
            } => on(number, &|ticket| {
                settled(ticket.has_label(name) == *present)
            }),
            Self::Milestone { number, from, to } => on(number, &|ticket| {
                named(&ticket.milestone, from, to, || {
                    format!("#{number} has another milestone")
                })
            }),
            Self::IssueType { number, from, to } => on(number, &|ticket| {
                named(&ticket.issue_type, from, to, || {
                    format!("#{number} has another type")
                })
            }),
            Self::Assignee {
                number,
                login,
                present,
            } => on(number, &|ticket| {
                settled(ticket.assignees.iter().any(|other| same_name(other, login)) == *present)
            }),
            Self::Body { number, from, to } => on(number, &|ticket| {
                let is = |text| same_text(&ticket.body, text);
                between(is(to), is(from), || {
                    format!("the body of #{number} was edited")
                })
            }),
            Self::Title { number, from, to } => on(number, &|ticket| {
                let is = |text| same_text(&ticket.title, text);
                between(is(to), is(from), || format!("#{number} has another title"))
            }),
            Self::Lock { number, locked, .. } => {
                on(number, &|ticket| settled(ticket.locked == *locked))
            }
            Self::Hide {
                number,
                comment,
                hidden,
                ..
            } => on(
                number,
                &|ticket| match ticket.all_comments().find(|it| it.id == *comment) {
                    Some(found) => settled(found.is_hidden == *hidden),
                    None => Probe::Diverged("the comment was deleted".to_owned()),
                },
            ),
            Self::Post { post, present } => on(&post.number, &|ticket| {
                if *present
                    && post
                        .thread
                        .as_ref()
                        .is_some_and(|id| ticket.thread(id).is_none())
                {
                    return Probe::Diverged("the thread was deleted".to_owned());
                }
                existence(post.copies(snapshot).pop(), *present, |comment| {
                    (!present && !same_text(&comment.body, &post.body))
                        .then(|| "the comment was edited".to_owned())
                })
            }),
            Self::Edit {
                number,
                comment,
                from,
                to,
            } => on(number, &|ticket| {
                let is = |text| {
                    ticket
                        .comments
                        .iter()
                        .any(|it| it.database_id == *comment && same_text(&it.body, text))
                };
                between(is(to), is(from), || {
                    format!("a comment on #{number} was edited or deleted")
                })
            }),
            Self::State {
                number, from, to, ..
            } => on(number, &|ticket| {
                between(ticket.state == *to, ticket.state == *from, || {
                    format!("#{number} is now {}", ticket.state)
                })
            }),
            Self::Resolution {
                number,
                thread,
                resolved,
            } => on(number, &|ticket| match ticket.thread(thread) {
                Some(thread) => settled(thread.resolved == *resolved),
                None => Probe::Diverged("the thread was deleted".to_owned()),
            }),
            Self::Issue { issue, present } => {
                let open = issue
                    .copies(snapshot)
                    .into_iter()
                    .rfind(|found| found.state == State::Open);
                existence(open, *present, |found| {
                    let taken_up = !same_text(&found.body, &issue.body)
                        || !found.comments.is_empty()
                        || !found.assignees.is_empty()
                        || found
                            .labels
                            .iter()
                            .any(|has| !issue.labels.iter().any(|label| same_name(label, has)))
                        || (found.milestone.is_some() && found.milestone != issue.milestone);
                    (!present && taken_up)
                        .then(|| format!("someone has worked on #{}", found.number))
                })
            }
            Self::Pull { number, change } => on(number, &|ticket| change.probe(ticket)),
            Self::Review { review } => on(&review.number, &|_| settled(self.copies(snapshot) > 0)),
            Self::Commit { commit } => moved(
                checkout
                    .branches
                    .get(&commit.branch)
                    .map(|branch| &branch.tip),
                commit,
                &commit.branch,
            ),
            Self::Push { commit, .. } => moved(
                snapshot.pushed.get(&commit.remote),
                commit,
                &format!("{} on {}", commit.remote.1, commit.remote.0),
            ),
            Self::CommitFiles { parent, paths, .. } => match &snapshot.head {
                Some(head) if Some(&head.sha) != parent.as_ref() => {
                    if paths.iter().any(|path| head.changed.contains(path)) {
                        Probe::Done
                    } else {
                        Probe::Diverged(format!("HEAD is now at {}", short_sha(&head.sha)))
                    }
                }
                _ => Probe::Pending,
            },
            Self::Ref { name, sha, present } => {
                existence(snapshot.claim_ref(name), *present, |found| {
                    (found != sha).then(|| format!("{name} now points at {}", short_sha(found)))
                })
            }
            Self::Tracking {
                branch,
                entries,
                present,
            } => {
                let found = checkout.tracking.get(branch).map_or(&[][..], Vec::as_slice);
                let after = if *present {
                    found == entries
                } else {
                    found.is_empty()
                };
                // Restoring takes one write per key, so finding only some entries means an
                // interrupted step.
                between(after, entries.starts_with(found), || {
                    format!("the settings of branch {branch} were changed")
                })
            }
            Self::Branch {
                name, tip, present, ..
            } => existence(checkout.branches.get(name), *present, |found| {
                (found.tip != *tip)
                    .then(|| format!("branch {name} is now at {}", short_sha(&found.tip)))
            }),
            Self::Worktree {
                path,
                head,
                present,
                ignored,
                ..
            } => match checkout.worktree(path) {
                None => settled(!present && !checkout.occupied_paths.contains(path)),
                Some(found) if found.head != *head => {
                    Probe::Diverged(format!("{path} is now at {}", short_sha(&found.head)))
                }
                // A worktree's files and its entry move one after the other, and this is the state
                // in between.
                Some(found) if found.missing => Probe::Pending,
                Some(_) if *present => Probe::Done,
                Some(found) => found
                    .obstacle()
                    .or_else(|| found.newly_ignored(ignored))
                    .map_or(Probe::Pending, Probe::Diverged),
            },
            Self::Prune {
                path,
                head,
                present,
                ..
            } => existence(checkout.worktree(path), *present, |found| {
                (found.head != *head || !(found.missing || *present))
                    .then(|| format!("{path} exists again"))
            }),
            Self::Destroy { key, .. } => settled(!checkout.trash_keys.contains(key)),
            Self::File { path, from, to } => {
                let is = |content: &Option<Content>| {
                    snapshot.file(path).map(Content::bytes) == content.as_ref().map(Content::bytes)
                };
                between(is(to), is(from), || format!("{path} was changed"))
            }
        }
    }

    /// Counts the existing copies of what this step creates. More than one means that a request
    /// given up as lost arrived after all.
    pub fn copies(&self, snapshot: &Snapshot) -> usize {
        match self {
            Self::Post {
                post,
                present: true,
            } => post.copies(snapshot).len(),
            Self::Issue {
                issue,
                present: true,
            } => issue
                .copies(snapshot)
                .iter()
                .filter(|copy| copy.is_open())
                .count(),
            Self::Review { review } => {
                let all = snapshot
                    .ticket(review.number)
                    .and_then(|ticket| ticket.pull.as_deref())
                    .into_iter()
                    .flat_map(|pull| &pull.reviews);
                all.filter(|found| {
                    found.author.is_viewer
                        && found.submitted_at.is_some()
                        && found.body.contains(&review.marker)
                })
                .count()
            }
            Self::Post { present: false, .. }
            | Self::Issue { present: false, .. }
            | Self::LabelDefinition { .. }
            | Self::MilestoneDefinition { .. }
            | Self::Label { .. }
            | Self::Milestone { .. }
            | Self::Assignee { .. }
            | Self::IssueType { .. }
            | Self::Body { .. }
            | Self::Title { .. }
            | Self::Lock { .. }
            | Self::Hide { .. }
            | Self::Edit { .. }
            | Self::State { .. }
            | Self::Pull { .. }
            | Self::Resolution { .. }
            | Self::Commit { .. }
            | Self::Push { .. }
            | Self::CommitFiles { .. }
            | Self::Ref { .. }
            | Self::Tracking { .. }
            | Self::Branch { .. }
            | Self::Worktree { .. }
            | Self::Destroy { .. }
            | Self::Prune { .. }
            | Self::File { .. } => 0,
        }
    }

    /// The latest change to this slot, where GitHub keeps a timeline of it.
    pub fn last_event<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a Event> {
        let last = |number: &u64, touches: &dyn Fn(&EventKind) -> bool| {
            snapshot
                .ticket(*number)?
                .events
                .iter()
                .rfind(|event| touches(&event.kind))
        };
        match self {
            Self::Label { number, name, .. } => last(number, &|kind| {
                kind.label().is_some_and(|label| same_name(label, name))
            }),
            Self::Milestone { number, .. } => {
                last(number, &|kind| *kind == EventKind::MilestoneChanged)
            }
            Self::Pull { number, change } => last(number, &|kind| change.is_touched_by(kind)),
            Self::Title { number, .. } => last(number, &|kind| *kind == EventKind::Renamed),
            Self::State { number, .. } => last(number, &|kind| {
                matches!(kind, EventKind::Closed | EventKind::Reopened)
            }),
            Self::LabelDefinition { .. }
            | Self::MilestoneDefinition { .. }
            | Self::Assignee { .. }
            | Self::IssueType { .. }
            | Self::Body { .. }
            | Self::Lock { .. }
            | Self::Hide { .. }
            | Self::Edit { .. }
            | Self::Post { .. }
            | Self::Resolution { .. }
            | Self::Review { .. }
            | Self::Commit { .. }
            | Self::Push { .. }
            | Self::CommitFiles { .. }
            | Self::Issue { .. }
            | Self::Ref { .. }
            | Self::Tracking { .. }
            | Self::Branch { .. }
            | Self::Worktree { .. }
            | Self::Destroy { .. }
            | Self::Prune { .. }
            | Self::File { .. } => None,
        }
    }

    /// Who else set this slot last, if GitHub tells. A value that someone set again is theirs, and
    /// is not taken back.
    pub fn last_set_by_other<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a Author> {
        let actor = match self {
            Self::Resolution {
                number,
                thread,
                resolved: false,
            } => snapshot
                .ticket(*number)?
                .thread(thread)?
                .resolved_by
                .as_ref(),
            _ => self.last_event(snapshot).map(|event| &event.actor),
        };
        actor.filter(|actor| !actor.is_viewer)
    }
}
