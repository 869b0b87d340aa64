//! Saving the digest: its steps are derived from what is there, and go through the executor as a
//! chore.

use anyhow::{Result, bail, ensure};

use super::AutoRun;
use crate::auto::digest::{self, News};
use crate::domain::item::{Item, Target};
use crate::domain::markers;
use crate::domain::run::Status;
use crate::domain::snapshot::{Content, Snapshot, Source, USUAL_MODE};
use crate::domain::step::{NewIssue, Post, Step};
use crate::domain::ticket::Ticket;
use crate::engine::run::Chore;
use crate::engine::sync::OVERLAP;

const COMMIT_MESSAGE: &str = "Tidy: update the digest";
/// Saving takes one pass to create the issue and one for its continuations. The other passes are
/// retries, in case a person edits the digest meanwhile.
const MOST_PASSES: usize = 4;

impl AutoRun<'_> {
    /// Saves the digest and returns its issue number or path. The item of each new row that may
    /// have been written is added to `new`.
    pub(super) async fn save_digest<'a>(
        &self,
        news: &News<'a>,
        may_create: bool,
        new: &mut Vec<&'a Item>,
    ) -> Result<String> {
        let mut problem = None;
        for _ in 0..MOST_PASSES {
            let lock = self.runner.lock()?;
            let mut observer = self
                .runner
                .observer(self.loader.snapshot(&[])?, self.workspace.git.clone());
            let target = match (self.workspace.digest_path(), &observer.snapshot.digest) {
                (Some(path), _) => Target::File { path },
                (None, Some(issue)) => Target::Issue {
                    number: issue.number,
                },
                (None, None) if may_create => Target::Scope {
                    name: "digest".to_owned(),
                },
                (None, None) => bail!(
                    "the open issues could not all be listed, and one of them may be the digest"
                ),
            };
            observer.read(&self.runner, Source::of(&target)).await?;
            let Some((steps, fresh)) = steps(&target, news, &observer.snapshot)? else {
                continue;
            };
            let chore = Chore {
                target: target.clone(),
                title: digest::TITLE,
                steps,
            };
            let outcome = self
                .runner
                .do_chore(
                    chore,
                    COMMIT_MESSAGE,
                    observer,
                    &lock,
                    self.cancel,
                    self.front.report,
                )
                .await;
            let task = &outcome.run.tasks[0];
            let is_known = |item: &&Item| new.iter().any(|known| known.id == item.id);
            let fresh: Vec<&Item> = fresh
                .into_iter()
                .filter(|item| task.may_have_written() && !is_known(item))
                .collect();
            new.extend(fresh);
            if let Some(error) = outcome.halted {
                return Err(outcome
                    .run
                    .notes
                    .first()
                    .map_or(error, |note| anyhow::anyhow!("{note}")));
            }
            problem = task.problem();
            ensure!(
                [Status::Verified, Status::Changed].contains(&task.status()),
                "{}",
                problem.unwrap_or_default()
            );
            if problem.is_none() && !matches!(target, Target::Scope { .. }) {
                return Ok(target.name());
            }
        }
        bail!(
            "{}",
            problem
                .unwrap_or_else(|| "it could not be found again after it was created".to_owned())
        )
    }
}

/// Returns the steps that update the digest, and the items of its new rows. Returns `None` if the
/// issue has just stopped being the digest.
fn steps<'a>(
    target: &Target,
    news: &News<'a>,
    seen: &Snapshot,
) -> Result<Option<(Vec<Step>, Vec<&'a Item>)>> {
    Ok(match target {
        Target::File { path } => {
            let from = seen.file(path).cloned();
            let Some(before) = from.as_ref().map_or(Some(""), Content::text) else {
                bail!("{path} is not a regular UTF-8 file; move it away")
            };
            let (text, new) = digest::updated(before, news);
            Some((
                vec![Step::File {
                    path: path.clone(),
                    from,
                    to: Some(Content::Text {
                        text,
                        mode: USUAL_MODE,
                    }),
                }],
                new,
            ))
        }
        Target::Issue { number } => {
            let issue = seen
                .ticket(*number)
                .filter(|issue| issue.is_open() && digest::has_marker(&issue.body));
            issue.map(|issue| {
                let (text, new) = digest::updated(&digest::whole_text(issue, seen), news);
                (edits(issue, digest::split(&text), seen), new)
            })
        }
        _ => {
            let (text, new) = digest::updated("", news);
            let since = seen
                .repository
                .as_ref()
                .map(|repository| repository.read_at - OVERLAP)
                .unwrap_or_default();
            let title = digest::TITLE.to_owned();
            let body = digest::split(&text).swap_remove(0);
            let issue = NewIssue {
                title,
                body,
                labels: Vec::new(),
                milestone: None,
                issue_type: None,
                marker: digest::opening(),
                since,
            };
            Some((
                vec![Step::Issue {
                    issue,
                    present: true,
                }],
                new,
            ))
        }
    })
}

/// Returns the steps that spread `parts` over the issue's body and its continuation comments. Text
/// that moves is written to its new place before it leaves the old one, so that a run that dies
/// loses none.
fn edits(issue: &Ticket, mut parts: Vec<String>, seen: &Snapshot) -> Vec<Step> {
    let number = issue.number;
    let existing = digest::continuations(issue, seen);
    let mut steps = Vec::new();
    let shrinks = parts.concat().len() < digest::whole_text(issue, seen).len();
    for (position, body) in parts
        .iter()
        .enumerate()
        .skip(1)
        .filter(|(position, _)| !existing.contains_key(position))
    {
        let post = Post {
            file: None,
            number,
            thread: None,
            body: body.clone(),
            marker: markers::digest_continuation(position),
        };
        steps.push(Step::Post {
            post,
            present: true,
        });
    }
    for (&position, comment) in existing.iter().rev() {
        let to = parts
            .get(position)
            .cloned()
            .unwrap_or_else(|| markers::digest_continuation(position));
        steps.push(Step::Edit {
            number,
            comment: comment.database_id,
            from: comment.body.clone(),
            to,
        });
    }
    steps.push(Step::Body {
        number,
        from: issue.body.clone(),
        to: parts.swap_remove(0),
    });
    if shrinks {
        steps.reverse();
    }
    steps
}
