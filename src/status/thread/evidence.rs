//! Commit evidence: which commit changed the flagged lines. Whenever in doubt, there is none.

use super::ReplyKind;
use super::wording::is_plain_agreement;
use crate::model::{
    Change, Comment, Commit, DiffLine, Excerpt, LineHistory, Pull, Snapshot, Thread, Ticket,
};
use crate::text::short_sha;

/// Lines shown above and below the flagged ones.
pub const CONTEXT: usize = 2;

/// A file as one commit has it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version<'a> {
    Absent,
    Text(&'a str),
    Unreadable,
}

/// Looks up a commit's version of a path.
pub type Versions<'a> = dyn Fn(&str, &str) -> Version<'a> + 'a;

fn unknown(why: &str) -> LineHistory {
    LineHistory::Unknown(why.to_owned())
}

/// Without any white space, so that neither indentation nor rewrapping is a change.
fn squeezed<'a>(lines: impl IntoIterator<Item = &'a str>) -> (String, Vec<usize>) {
    let mut text = String::new();
    let mut boundaries = vec![0];
    for line in lines {
        text.extend(line.chars().filter(|c| !c.is_whitespace()));
        boundaries.push(text.len());
    }
    (text, boundaries)
}

fn contains_run(file: &str, run: &str) -> bool {
    let (text, boundaries) = squeezed(file.lines());
    boundaries.iter().any(|&start| {
        text[start..].starts_with(run) && boundaries.binary_search(&(start + run.len())).is_ok()
    })
}

fn run_of<'a>(lines: impl Iterator<Item = &'a DiffLine<'a>>) -> String {
    squeezed(lines.map(|line| line.text)).0
}

/// What can be said without reading any file.
pub fn untraceable(pull: &Pull, thread: &Thread) -> Option<LineHistory> {
    let said_at = thread.opening().created_at;
    match thread.original_line {
        None => Some(unknown("the comment is on the whole file")),
        Some(_) if thread.on_deleted_side => Some(unknown("the comment is on deleted lines")),
        Some(_) if run_of(thread.flagged_lines().iter()).is_empty() => {
            Some(unknown("the flagged lines are blank or not in the hunk"))
        }
        Some(_)
            if pull
                .commits
                .last()
                .is_none_or(|last| last.sha != pull.head_sha) =>
        {
            Some(unknown("GitHub does not list all of its commits"))
        }
        Some(_)
            if pull
                .commits
                .iter()
                .all(|commit| commit.committed_at <= said_at) =>
        {
            Some(unknown("no commit came after the comment"))
        }
        Some(_) => None,
    }
}

pub fn still_holds(file: &str, thread: &Thread) -> bool {
    contains_run(file, &run_of(thread.flagged_lines().iter()))
}

/// `paths` are the thread's own and any that the file may have been renamed to.
pub fn trace(pull: &Pull, thread: &Thread, paths: &[String], versions: &Versions) -> LineHistory {
    let flagged = thread.flagged_lines();
    let holds = |commit: &str, run: &str| {
        paths
            .iter()
            .try_fold(false, |found, path| match versions(commit, path) {
                Version::Text(text) => Some(found || contains_run(text, run)),
                Version::Absent => Some(found),
                Version::Unreadable => None,
            })
    };
    let find = || {
        let run = run_of(flagged.iter());
        let held: Vec<bool> = pull
            .commits
            .iter()
            .map(|commit| holds(&commit.sha, &run))
            .collect::<Option<_>>()?;
        let is_later = |commit: &Commit| commit.committed_at > thread.opening().created_at;
        let changer = match held.iter().rposition(|&held| held) {
            Some(last) if last + 1 == held.len() => return Some(LineHistory::Unchanged),
            Some(last) => &pull.commits[last + 1],
            None if pull
                .commits
                .iter()
                .any(|commit| Some(&commit.sha) == thread.original_commit.as_ref()) =>
            {
                return Some(unknown("the hunk does not match the file"));
            }
            // History was rewritten, and no commit has the lines any more.
            None => {
                let base = pull.commits.first()?.parents.first()?;
                let added = flagged
                    .split(|line| line.change != Change::Added)
                    .map(|lines| run_of(lines.iter()))
                    .filter(|run| !run.is_empty());
                let survivors: Vec<bool> = added
                    .map(|run| holds(&pull.head_sha, &run))
                    .collect::<Option<_>>()?;
                if !holds(base, &run)? && survivors.iter().all(|&survives| survives) {
                    return Some(unknown("the change came from the base branch"));
                }
                let touches = |commit: &&Commit| {
                    let parent = commit.parents.first().map_or("", String::as_str);
                    paths
                        .iter()
                        .any(|path| versions(&commit.sha, path) != versions(parent, path))
                };
                let Some(first) = pull
                    .commits
                    .iter()
                    .filter(|commit| is_later(commit))
                    .find(touches)
                else {
                    return Some(unknown("no commit can be named for the change"));
                };
                first
            }
        };
        Some(match changer {
            Commit { parents, .. } if parents.len() > 1 => unknown("the change came in a merge"),
            commit if !is_later(commit) => unknown("the lines changed before the comment"),
            commit => {
                LineHistory::ChangedIn(commit.sha.clone(), as_it_is(pull, thread, paths, versions))
            }
        })
    };
    find().unwrap_or_else(|| unknown("the file could not be fetched"))
}

/// The thread's place at the head: in its own file, or in the new one that has most of its hunk.
fn as_it_is(
    pull: &Pull,
    thread: &Thread,
    paths: &[String],
    versions: &Versions,
) -> Option<Excerpt> {
    let files = paths.iter().filter_map(|path| {
        if let Version::Text(text) = versions(&pull.head_sha, path) {
            Some((path, text))
        } else {
            None
        }
    });
    let shared = |text: &str| {
        crate::model::diff_lines(&thread.diff_hunk)
            .filter(|line| line.text.trim().len() > 3 && text.contains(line.text.trim()))
            .count()
    };
    let likeness = |(path, text): (&'_ String, &'_ str)| {
        if *path == thread.path {
            usize::MAX
        } else {
            shared(text)
        }
    };
    let (path, text) = files
        .filter(|&file| likeness(file) > 0)
        .max_by_key(|&file| likeness(file))?;
    Some(Excerpt::around(thread, path, text, CONTEXT))
}

/// Whether the flagged lines are now in another file, which did not have them at `before`.
pub fn have_moved(
    pull: &Pull,
    thread: &Thread,
    before: &str,
    others: &[String],
    versions: &Versions,
) -> bool {
    let has = |commit: &str, path: &str| matches!(versions(commit, path), Version::Text(text) if still_holds(text, thread));
    others
        .iter()
        .any(|path| has(&pull.head_sha, path) && !has(before, path))
}

/// The commit that addressed the thread, or why there is none.
pub fn addressing_commit<'a>(
    ticket: &'a Ticket,
    thread: &Thread,
    snapshot: &Snapshot,
) -> Result<&'a Commit, String> {
    let (Some(pull), false) = (&ticket.pull, ticket.is_partial()) else {
        return Err("the pull request was read only in part".to_owned());
    };
    let commit = match snapshot
        .line_history
        .get(&pull.history_key(thread))
        .cloned()
        .or_else(|| untraceable(pull, thread))
    {
        Some(LineHistory::ChangedIn(sha, _)) => pull
            .commits
            .iter()
            .find(|commit| commit.sha == sha)
            .ok_or("its commit is gone")?,
        Some(LineHistory::Unchanged) => return Err("the flagged lines are still there".to_owned()),
        Some(LineHistory::Unknown(why)) => return Err(why),
        None => return Err("it has not been looked up yet".to_owned()),
    };
    let is_reviewer = |author| {
        !ticket.author.same_person(author) || ticket.author.same_person(&thread.opening().author)
    };
    // A rebase moves the commit time past an objection, so the earlier of its two times counts.
    let made_at = commit
        .authored_at
        .map_or(commit.committed_at, |at| at.min(commit.committed_at));
    // The operator's own words count even if tidewatch posted them.
    let is_formula = |comment: &Comment| {
        [ReplyKind::Resolve, ReplyKind::Policy]
            .iter()
            .any(|kind| kind.is_marked_on(comment, thread))
    };
    let mut since = thread.comments[1..]
        .iter()
        .filter(|comment| comment.created_at >= made_at && !is_formula(comment));
    match since.find(|comment| is_reviewer(&comment.author) && !is_plain_agreement(&comment.body)) {
        Some(objection) => Err(format!(
            "{} changed the lines, but {} commented again",
            short_sha(&commit.sha),
            objection.author.name()
        )),
        None => Ok(commit),
    }
}
