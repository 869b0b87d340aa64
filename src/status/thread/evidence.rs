//! Commit evidence: a change at a thread's place, weighed against what was said there.

use jiff::Timestamp;

use super::conversation::Conversation;
use super::tracing::untraceable;
use crate::domain::snapshot::Snapshot;
use crate::domain::status::CommitEvidence;
use crate::domain::ticket::{ChangeExtent, Commit, EventKind, LineHistory, Thread, Ticket};
use crate::text::short_sha;

/// The evidence that the thread was addressed, or why there is none.
pub fn of(ticket: &Ticket, thread: &Thread, snapshot: &Snapshot) -> Result<CommitEvidence, String> {
    weigh(&Conversation::of(ticket, thread), snapshot)
}

/// Returns the commit that someone names as a thread's fix, or why it cannot be the fix.
pub fn named_commit<'a>(
    ticket: &'a Ticket,
    thread: &Thread,
    sha: &str,
) -> Result<&'a Commit, String> {
    let (sha, number) = (sha.to_lowercase(), ticket.number);
    let mut commits = ticket.pull.iter().flat_map(|it| &it.commits);
    match commits.find(|it| it.sha.starts_with(&sha)) {
        Some(commit) if thread.came_before(commit) => Ok(commit),
        Some(_) => Err(format!("{} is older than the comment", short_sha(&sha))),
        None => Err(format!("{} is not pushed to #{number}", short_sha(&sha))),
    }
}

pub(super) fn weigh(said: &Conversation, snapshot: &Snapshot) -> Result<CommitEvidence, String> {
    let Conversation { ticket, thread, .. } = *said;
    let (Some(pull), false) = (&ticket.pull, ticket.is_partial()) else {
        return Err("the pull request was read only in part".to_owned());
    };
    if said.is_declined() {
        return Err("the author declined it".to_owned());
    }
    if said.is_authors_note() {
        return Err("it is the author's own note, which no edit settles".to_owned());
    }
    let traced = snapshot
        .line_history
        .get(&pull.history_key(thread))
        .cloned();
    let change = match traced.or_else(|| untraceable(pull, thread)) {
        Some(LineHistory::Changed(change))
            if change.extent != ChangeExtent::Beside || said.done_at().is_some() =>
        {
            change
        }
        Some(LineHistory::Unchanged | LineHistory::Changed(_)) => {
            return Err("the flagged lines are still there".to_owned());
        }
        Some(LineHistory::Unknown(why)) => return Err(why),
        None => return Err("it has not been looked up yet".to_owned()),
    };
    let commit = match &change.commit {
        Some(sha) => Some(
            pull.commits
                .iter()
                .find(|it| it.sha == *sha)
                .ok_or("its commit is gone")?,
        ),
        None => None,
    };
    // An objection no longer counts if both the author's "done" and a commit came after it. The
    // "done" dates the change better than any commit does, provided that a push can have carried
    // it.
    let pushed_at = pull.commits.last().map(|last| last.committed_at);
    let is_overtaken = |at: Timestamp| said.done_at() > Some(at) && pushed_at > Some(at);
    let earliest = earliest_time(ticket, thread, commit);
    match said
        .objections()
        .find(|it| it.created_at >= earliest && !is_overtaken(it.created_at))
    {
        Some(objection) => Err(format!(
            "{} changed the lines, but {} commented again",
            commit.map_or("a push", |commit| short_sha(&commit.sha)),
            objection.author.name()
        )),
        None => Ok(CommitEvidence {
            extent: change.extent,
            commit: commit.cloned(),
            head: pull.head_sha.clone(),
        }),
    }
}

/// Whether the fix is confirmed, by the reviewer's suggested text being in place or by their
/// agreement. A changed line alone is no proof of a fix.
pub(super) fn is_confirmed(said: &Conversation, evidence: &CommitEvidence) -> bool {
    let pull = said.ticket.pull.as_deref();
    let commit = evidence
        .commit
        .as_ref()
        .or(pull.and_then(|it| it.commits.last()));
    (evidence.extent == ChangeExtent::Suggested && said.asks_only_for_its_suggestion())
        || commit.is_some_and(|it| said.has_reviewer_agreed_since(it.committed_at))
}

/// Returns the earliest time at which the change can have been made. A rebase can move a commit's
/// date past an objection, so its author date counts. An amended commit keeps an author date from
/// before the comment, so then the first force-push after the comment counts.
fn earliest_time(ticket: &Ticket, thread: &Thread, commit: Option<&Commit>) -> Timestamp {
    let said_at = thread.opening().created_at;
    let written_at = commit.map(|it| {
        it.authored_at
            .map_or(it.committed_at, |at| at.min(it.committed_at))
    });
    let force_pushes = ticket
        .events
        .iter()
        .filter(|event| event.kind == EventKind::ForcePushed);
    let first_push = force_pushes
        .map(|event| event.at)
        .filter(|at| *at > said_at)
        .min();
    written_at
        .filter(|at| *at > said_at)
        .or(first_push)
        .unwrap_or(said_at)
}
