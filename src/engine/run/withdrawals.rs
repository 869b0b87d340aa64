//! An issue that a run filed cannot be deleted. When it is taken back it is closed, and a comment
//! says why.

use tokio_util::sync::CancellationToken;

use super::execute::Executor;
use super::journal::Journal;
use super::{Chore, Observer, Runner};
use crate::domain::item::Target;
use crate::domain::markers;
use crate::domain::run::{Progress, Run};
use crate::domain::snapshot::Source;
use crate::domain::step::{Post, Step};

const UNDONE: &str = "Closing this, as the action that filed it was undone.";
const ROLLED_BACK: &str = "Closing this, as the action that filed it failed, and was taken back.";

/// Returns a comment for each issue that the run took back. The issues' numbers are known only once
/// the run has ended.
fn explanations(run: &Run, observer: &Observer) -> Vec<Post> {
    let mut posts = Vec::new();
    for entry in run.tasks.iter().flat_map(|task| &task.entries) {
        let (issue, why) = match (&entry.step, &entry.progress) {
            (
                Step::Issue {
                    issue,
                    present: false,
                },
                Progress::Landed,
            ) => (issue, UNDONE),
            (
                Step::Issue {
                    issue,
                    present: true,
                },
                Progress::Reverted,
            ) => (issue, ROLLED_BACK),
            _ => continue,
        };
        let marker = markers::step([&issue.marker, &run.id.to_string()]);
        posts.extend(issue.copies(&observer.snapshot).last().map(|filed| Post {
            file: None,
            number: filed.number,
            thread: None,
            body: format!("{why}\n\n{marker}"),
            marker,
        }));
    }
    posts
}

impl Runner<'_> {
    /// Comments on each issue that the run took back. Returns a note for each comment that could
    /// not be posted.
    pub(super) async fn explain_withdrawals(&self, run: &Run, observer: &Observer) -> Vec<String> {
        let mut notes = Vec::new();
        for post in explanations(run, observer) {
            let number = post.number;
            let mut observer = self.observer(observer.snapshot.clone(), None);
            let problem = match observer.read(self, [Source::Ticket(number)]).await {
                Ok(()) => self.post_as_chore(post, observer).await,
                Err(error) => Some(format!("{error:#}")),
            };
            notes.extend(problem.map(|why| {
                format!("#{number} is closed without the comment that says why: {why}.")
            }));
        }
        notes
    }

    async fn post_as_chore(&self, post: Post, observer: Observer) -> Option<String> {
        let chore = Chore {
            target: Target::Issue {
                number: post.number,
            },
            title: "the reason for a close",
            steps: vec![Step::Post {
                post,
                present: true,
            }],
        };
        let run = self.run_of_chore(chore, &observer);
        let never = CancellationToken::new();
        let mut executor = Executor::new(*self, run, observer, Journal::Discarded, &never, &|_| ());
        executor.run_all().await;
        (!executor.run.is_verified()).then(|| executor.run.tasks[0].problem().unwrap_or_default())
    }
}
