//! Reviewers' comments on a pull request's `spec.md`, `plan.md` and `tasks.md`, each with one
//! class.

pub mod findings;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde::Serialize;

use crate::domain::markers;
use crate::domain::snapshot::{Class, Classification, Replacement, Snapshot};
use crate::domain::ticket::{Comment, PLANNING_FILES, Pull, Review, Thread, Ticket};
use crate::prose::{Ask, Prose, Topic};
use crate::text::paths;
use crate::text::{digest, suggestions};

/// One comment that is to be classified.
pub struct Feedback<'a> {
    pub comment: Cow<'a, Comment>,
    pub thread: Option<&'a Thread>,
    /// The feature's folder, or `None` if the comment may be about any of several.
    pub folder: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Excluded {
    pub comment_id: String,
    pub reason: &'static str,
}

/// Returns the second line of a reply. Its wording is fixed, because a model's words are never
/// posted.
pub fn reply_line(class: Class, file: &str, sha: &str) -> String {
    let rest = match class {
        Class::Amended => &format!("{file} was updated in commit {sha}."),
        Class::Answered => "The planning files already cover this.",
        Class::Deferred => "Recorded; no change is made here.",
        Class::NoAction => "Nothing here calls for a change.",
    };
    format!("Class: {class}. {rest}")
}

fn all_comments(ticket: &Ticket) -> impl Iterator<Item = (Cow<'_, Comment>, Option<&Thread>)> {
    let inline = ticket.threads().iter().flat_map(|thread| {
        thread
            .comments
            .iter()
            .map(move |comment| (Cow::Borrowed(comment), Some(thread)))
    });
    let reviews = ticket.pull.iter().flat_map(|pull| &pull.reviews);
    let bodies = reviews.filter_map(Review::as_comment).map(Cow::Owned);
    let conversation = ticket.comments.iter().map(Cow::Borrowed);
    inline.chain(bodies.chain(conversation).map(|comment| (comment, None)))
}

pub fn find<'a>(ticket: &'a Ticket, id: &str) -> Option<(Cow<'a, Comment>, Option<&'a Thread>)> {
    all_comments(ticket).find(|(comment, _)| comment.id == id)
}

/// If this comment is a reply by the sweep, returns the id of the comment that it answers.
fn replies_to<'a>(comment: &'a Comment, snapshot: &Snapshot) -> Option<&'a str> {
    if !snapshot.is_own_or_trusted(&comment.author) {
        return None;
    }
    markers::read_planning_reply(&comment.body)
}

pub fn is_answered(ticket: &Ticket, id: &str, snapshot: &Snapshot) -> bool {
    ticket
        .all_comments()
        .any(|comment| replies_to(comment, snapshot) == Some(id))
}

pub fn folders(pull: &Pull) -> BTreeSet<&str> {
    pull.planning_files
        .iter()
        .filter_map(|path| Some(path.rsplit_once('/')?.0))
        .collect()
}

/// Returns the comments to classify, and those that are excluded. `chosen` is the folder that the
/// operator picked for comments that belong to none.
pub fn feedback<'a>(
    ticket: &'a Ticket,
    chosen: Option<&'a str>,
    snapshot: &Snapshot,
) -> (Vec<Feedback<'a>>, Vec<Excluded>) {
    let folders = ticket.pull.as_deref().map(folders).unwrap_or_default();
    let mut all = Vec::new();
    let mut excluded = Vec::new();
    if folders.is_empty() {
        return (all, excluded);
    }
    let answered: BTreeSet<&str> = ticket
        .all_comments()
        .filter_map(|comment| replies_to(comment, snapshot))
        .collect();
    for (comment, thread) in all_comments(ticket) {
        let reason = if replies_to(&comment, snapshot).is_some() || comment.by_product() {
            "self_reply"
        } else if !snapshot.is_own_or_trusted(&comment.author) {
            "untrusted_author"
        } else if answered.contains(comment.id.as_str()) {
            "already_logged"
        } else if thread.is_some_and(|thread| thread.resolved) {
            "thread_resolved"
        } else {
            let holds = |folder: &&str| {
                thread.is_some_and(|thread| {
                    thread
                        .path
                        .strip_prefix(*folder)
                        .is_some_and(|rest| rest.starts_with('/'))
                })
            };
            let only = if folders.len() == 1 {
                folders.first().copied()
            } else {
                None
            };
            all.push(Feedback {
                comment,
                thread,
                folder: folders.iter().copied().rfind(holds).or(only).or(chosen),
            });
            continue;
        };
        excluded.push(Excluded {
            comment_id: comment.id.to_string(),
            reason,
        });
    }
    (all, excluded)
}

impl Feedback<'_> {
    /// Returns the key of a model's ruling, which holds for only one head, wording and folder.
    pub fn key(&self, head: &str) -> String {
        digest([
            "planning",
            head,
            &self.comment.id,
            &self.comment.body,
            self.folder.unwrap_or_default(),
        ])
    }

    /// Classifies the comment if its case is clear, and otherwise returns `None`.
    pub fn by_rules(&self) -> Option<Classification> {
        let body = &self.comment.body;
        let prose = Prose::of(body);
        let result = |class, target: Option<&str>, reason: &str| {
            Some(Classification {
                comment_id: self.comment.id.to_string(),
                class,
                target: target.map(str::to_owned),
                reason: reason.to_owned(),
            })
        };
        let on_file = self
            .thread
            .and_then(|thread| thread.path.strip_prefix(self.folder?)?.strip_prefix('/'))
            .filter(|name| PLANNING_FILES.contains(name));
        let is_latest = self
            .thread
            .and_then(Thread::suggestion)
            .is_some_and(|(latest, blocks)| latest.id == self.comment.id && blocks.len() == 1);
        let is_elsewhere = paths::named_in(prose.text()).next().is_some()
            || (self.thread.is_some() && on_file.is_none());
        if body.trim().is_empty() || prose.is_formula() {
            result(
                Class::NoAction,
                None,
                "It is empty, or only thanks or approval.",
            )
        } else if on_file.is_some() && is_latest {
            result(Class::Amended, on_file, "Its suggestion block is the edit.")
        } else if is_elsewhere
            && !prose.touches_on(Topic::PlanningFiles)
            && (!suggestions(body).is_empty() || prose.request(Ask::FOR_A_CHANGE).is_some())
        {
            result(
                Class::Deferred,
                None,
                "It asks for a change to another file only.",
            )
        } else {
            None
        }
    }
}

/// The file's text with the edit made. Its line endings stay as they are.
pub fn replaced(
    text: &str,
    Replacement {
        anchor,
        replacement,
    }: &Replacement,
) -> Result<String, String> {
    let like_file = |part: &str| {
        if text.contains("\r\n") {
            part.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            part.to_owned()
        }
    };
    let anchor = like_file(anchor);
    match text
        .find(&anchor)
        .filter(|first| !anchor.is_empty() && text.rfind(&anchor) == Some(*first))
    {
        Some(_) => Ok(text.replacen(&anchor, &like_file(replacement), 1)),
        None => Err("the edit's anchor does not stand in the file exactly once".to_owned()),
    }
}
