//! The code that a model needs to tell whether a thread's request was met.

use crate::domain::reading::ReadingOrigin;
use crate::domain::review::{ChangedFile, DiffSpan};
use crate::domain::ticket::{LineHistory, Pull, Thread};
use crate::engine::Engine;
use crate::reader::thread::{ThreadCase, ThreadCode};
use crate::review::filtered::has_sensitive_name;
use crate::text::has_secret;

const LATEST_COMMITS: usize = 6;

fn may_be_sent(path: &str, text: &str) -> bool {
    !has_sensitive_name(path) && !has_secret(text)
}

/// The thread's own file comes first, so that it survives a cut.
fn as_one_diff(mut files: Vec<ChangedFile>, thread: &Thread) -> String {
    files.sort_by_key(|it| it.path != thread.path);
    let part = |file: &ChangedFile| {
        let patch = file
            .patch
            .as_deref()
            .filter(|it| may_be_sent(&file.path, it));
        format!("File {}\n{}\n", file.path, patch.unwrap_or("(not shown)"))
    };
    files.iter().map(part).collect()
}

impl Engine {
    /// What cannot be read is left out, and the model then cannot tell.
    pub(super) async fn thread_code<'a>(&self, case: ThreadCase<'a>) -> ThreadCode<'a> {
        let thread = case.thread;
        let mut code = ThreadCode::default();
        if may_be_sent(&thread.path, &thread.diff_hunk) {
            code.hunk = &thread.diff_hunk;
        }
        let Some(pull) = case.pull.pull.as_deref() else {
            return code;
        };
        let was_pushed_to = thread.original_commit.as_ref() != Some(&pull.head_sha);
        if case.origin == ReadingOrigin::MaintainersOnly || !was_pushed_to {
            return code;
        }
        let change = match self.file_since_comment(pull, thread).await {
            Some(change) => Some(change),
            None => place_now(case, pull),
        };
        code.file_since = change.filter(|it| may_be_sent(&thread.path, it));
        let later = pull
            .commits
            .iter()
            .filter(|it| thread.came_before(it) && it.parents.len() < 2);
        for commit in later.rev().take(LATEST_COMMITS) {
            let span = DiffSpan::Commit(commit.sha.clone());
            if let Ok(diff) = self.pull_diff(pull, &[], span).await {
                code.commits
                    .insert(0, (commit, as_one_diff(diff.files, thread)));
            }
        }
        code
    }

    async fn file_since_comment(&self, pull: &Pull, thread: &Thread) -> Option<String> {
        let then = self
            .file_at(thread.original_commit.as_ref()?, &thread.path)
            .await
            .ok()??;
        Some(
            match self.file_at(&pull.head_sha, &thread.path).await.ok()? {
                Some(now) if now == then => "It has not changed.".to_owned(),
                Some(now) => crate::text::diff(&then, &now),
                None => "It has been deleted or renamed.".to_owned(),
            },
        )
    }
}

/// A force-push may have removed the commit that the comment was made on.
fn place_now(case: ThreadCase, pull: &Pull) -> Option<String> {
    match case
        .snapshot
        .line_history
        .get(&pull.history_key(case.thread))?
    {
        LineHistory::Changed(change) => Some(format!(
            "That place now reads:\n{}",
            change.now.as_ref()?.lines.join("\n")
        )),
        LineHistory::Unchanged => Some("The flagged lines are still there.".to_owned()),
        LineHistory::Unknown(_) => None,
    }
}
