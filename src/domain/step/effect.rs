//! A step's effect on a snapshot: for trying a plan out, and for setting a run's own writes aside
//! in a check.

use std::sync::Arc;

use super::ReviewEvent;
use super::Step;
use crate::domain::snapshot::{Branch, Snapshot, Worktree};
use crate::domain::ticket::Thread;
use crate::domain::ticket::{Author, Comment, Milestone, Review, ReviewState, Ticket, same_name};

impl Step {
    /// Changes the snapshot as if the step had been applied.
    pub fn assume(&self, snapshot: &mut Snapshot) {
        match self {
            Self::LabelDefinition { label, present } => {
                if let Some(repository) = snapshot.repository.as_mut().map(Arc::make_mut) {
                    repository
                        .labels
                        .retain(|other| !same_name(&other.name, &label.name));
                    if *present {
                        repository.labels.push(label.clone());
                    }
                }
            }
            Self::MilestoneDefinition { title, present, .. } => {
                if let Some(repository) = snapshot.repository.as_mut().map(Arc::make_mut) {
                    repository
                        .milestones
                        .retain(|other| !same_name(&other.title, title));
                    if *present {
                        repository.milestones.push(Milestone {
                            number: 0,
                            title: title.clone(),
                            due_on: None,
                        });
                    }
                }
            }
            Self::Label {
                number,
                name,
                present,
            } => edit(snapshot, *number, |ticket| {
                ticket.labels.retain(|other| !same_name(other, name));
                if *present {
                    ticket.labels.push(name.clone());
                }
            }),
            Self::Milestone { number, to, .. } => {
                edit(snapshot, *number, |ticket| ticket.milestone = to.clone())
            }
            Self::Assignee {
                number,
                login,
                present,
            } => edit(snapshot, *number, |ticket| {
                ticket.assignees.retain(|other| !same_name(other, login));
                if *present {
                    ticket.assignees.push(login.clone());
                }
            }),
            Self::IssueType { number, to, .. } => {
                edit(snapshot, *number, |ticket| ticket.issue_type = to.clone())
            }
            Self::Body { number, to, .. } => {
                edit(snapshot, *number, |ticket| ticket.body = to.clone())
            }
            Self::Title { number, to, .. } => {
                edit(snapshot, *number, |ticket| ticket.title = to.into())
            }
            Self::Lock {
                number,
                reason,
                locked,
            } => edit(snapshot, *number, |ticket| {
                ticket.locked = *locked;
                ticket.lock_reason = reason.filter(|_| *locked);
            }),
            Self::Hide {
                number,
                comment,
                hidden,
                ..
            } => edit(snapshot, *number, |ticket| {
                for found in ticket.all_comments_mut().filter(|it| it.id == *comment) {
                    found.is_hidden = *hidden;
                }
            }),
            Self::Edit {
                number,
                comment,
                to,
                ..
            } => edit(snapshot, *number, |ticket| {
                for found in &mut ticket.comments {
                    if found.database_id == *comment {
                        found.body.clone_from(to);
                    }
                }
            }),
            Self::Pull { number, change } => {
                edit(snapshot, *number, |ticket| change.assume(ticket))
            }
            Self::State { number, to, .. } => edit(snapshot, *number, |ticket| ticket.state = *to),
            Self::Post { post, present } => {
                let login = snapshot
                    .repository
                    .as_ref()
                    .map(|repository| repository.viewer.as_str().into());
                let author = Author {
                    login,
                    is_viewer: true,
                    ..Author::default()
                };
                let posted = Comment {
                    author,
                    body: post.body.clone(),
                    created_at: snapshot.now,
                    ..Comment::default()
                };
                edit(snapshot, post.number, |ticket| {
                    if let Some((file, pull)) = post.file.as_ref().zip(ticket.pull.as_deref_mut()) {
                        pull.threads
                            .retain(|it| !it.opening().carries(&post.marker));
                        if *present {
                            pull.threads.push(Thread {
                                path: file.path.clone(),
                                comments: vec![posted],
                                ..Thread::default()
                            });
                        }
                        return;
                    }
                    let comments = match &post.thread {
                        Some(id) => ticket.thread_mut(id).map(|thread| &mut thread.comments),
                        None => Some(&mut ticket.comments),
                    };
                    if let Some(comments) = comments {
                        comments.retain(|comment| {
                            !(comment.author.is_viewer && comment.carries(&post.marker))
                        });
                        if *present {
                            comments.push(posted);
                        }
                    }
                });
            }
            Self::Resolution {
                number,
                thread,
                resolved,
            } => edit(snapshot, *number, |ticket| {
                if let Some(thread) = ticket.thread_mut(thread) {
                    thread.resolved = *resolved;
                }
            }),
            Self::Issue { issue, present } => {
                snapshot
                    .filed
                    .retain(|other| !other.body.contains(&issue.marker));
                if *present {
                    snapshot.filed.push(Arc::new(Ticket {
                        body: issue.body.clone(),
                        ..Ticket::default()
                    }));
                }
            }
            Self::Review { review } => edit(snapshot, review.number, |ticket| {
                let author = Author {
                    is_viewer: true,
                    ..Author::default()
                };
                let body = review.body.clone();
                let submitted = Review {
                    author,
                    author_can_push: true,
                    state: match review.event {
                        ReviewEvent::Approve => ReviewState::Approved,
                        ReviewEvent::RequestChanges => ReviewState::ChangesRequested,
                        ReviewEvent::Comment => ReviewState::Commented,
                    },
                    body,
                    commit: Some(review.head.clone()),
                    submitted_at: Some(ticket.updated_at),
                    ..Review::default()
                };
                if let Some(pull) = &mut ticket.pull {
                    pull.reviews.push(submitted);
                }
            }),
            Self::Commit { commit } => set_branch(snapshot, &commit.branch, Some(&commit.sha)),
            Self::Push { commit, .. } => {
                snapshot
                    .pushed
                    .insert(commit.remote.clone(), commit.sha.clone());
            }
            // The commit's id is not known until git has made it, so this step is always read back.
            Self::CommitFiles { .. } => {}
            Self::Ref { name, sha, present } => {
                if let Some(refs) = &mut snapshot.refs {
                    set(refs, name, present.then(|| sha.clone()));
                }
            }
            Self::Tracking {
                branch,
                entries,
                present,
            } => {
                if let Some(checkout) = snapshot.checkout.as_mut().map(Arc::make_mut) {
                    set(
                        &mut checkout.tracking,
                        branch,
                        present.then(|| entries.clone()),
                    );
                }
            }
            Self::Branch {
                name, tip, present, ..
            } => set_branch(snapshot, name, present.then_some(tip)),
            Self::Worktree {
                path,
                head,
                branch,
                present,
                ..
            } => {
                let restored = Worktree {
                    path: path.clone(),
                    head: head.clone(),
                    branch: branch.clone(),
                    ..Worktree::default()
                };
                set_worktree(snapshot, restored, *present);
            }
            Self::Prune {
                path,
                head,
                present,
                ..
            } => {
                let restored = Worktree {
                    path: path.clone(),
                    head: head.clone(),
                    missing: true,
                    ..Worktree::default()
                };
                set_worktree(snapshot, restored, *present);
            }
            Self::Destroy { key, .. } => {
                if let Some(checkout) = snapshot.checkout.as_mut().map(Arc::make_mut) {
                    checkout.trash_keys.remove(key);
                    checkout.overdue.remove(key);
                }
            }
            Self::File { path, to, .. } => set(&mut snapshot.files, path, to.clone().map(Arc::new)),
        }
    }
}

fn edit(snapshot: &mut Snapshot, number: u64, change: impl FnOnce(&mut Ticket)) {
    if let Some(ticket) = snapshot.ticket_mut(number) {
        change(ticket);
    }
}

fn set_branch(snapshot: &mut Snapshot, name: &str, tip: Option<&String>) {
    if let Some(checkout) = snapshot.checkout.as_mut().map(Arc::make_mut) {
        let branch = tip.map(|tip| Branch {
            tip: tip.clone(),
            ..Branch::default()
        });
        set(&mut checkout.branches, name, branch);
    }
}

fn set_worktree(snapshot: &mut Snapshot, worktree: Worktree, present: bool) {
    let Some(checkout) = snapshot.checkout.as_mut().map(Arc::make_mut) else {
        return;
    };
    checkout.occupied_paths.remove(&worktree.path);
    checkout
        .worktrees
        .retain(|other| other.path != worktree.path);
    if present {
        checkout.worktrees.push(worktree);
    }
}

fn set<V>(map: &mut std::collections::BTreeMap<String, V>, key: &str, value: Option<V>) {
    match value {
        Some(value) => map.insert(key.to_owned(), value),
        None => map.remove(key),
    };
}
