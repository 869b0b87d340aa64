//! Finding the digest and saving it, through the executor.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use tokio_util::sync::CancellationToken;

use super::facts::{GithubFiles, IssueProgress};
use super::observer::Observer;
use super::{Engine, Prepared, Reporter};
use crate::auto::digest::{self, Digest, News};
use crate::model::USUAL_MODE;
use crate::model::{
    Action, Author, Basis, Content, Entry, Item, NewIssue, Order, Post, Progress, Run, Snapshot,
    Source, Status, Step, Subject, Target, Task, Ticket, markers, same_login,
};
use crate::store::RunLock;

/// One to create the issue, one for its continuations, and some for a person who edits it meanwhile.
const MOST_PASSES: usize = 4;
pub const STAGED_MARK: &str = "staged";
pub const ROUTINE_COMMAND: &str = "tidewatch auto";

impl Engine {
    fn digest_path(&self) -> Option<String> {
        let folder = if self.tweaks_folder().is_some() {
            ".claude-tweaks"
        } else {
            ".tidewatch"
        };
        (self.git.is_some() && !self.has_github()).then(|| format!("{folder}/tidy-digest.md"))
    }

    /// A digest is no work item, so it is taken out of the tickets.
    pub(super) fn load_digest(&self, snapshot: &mut Snapshot) -> Result<()> {
        let marked: Vec<&Ticket> = snapshot
            .issues()
            .filter(|issue| digest::has_marker(&issue.body))
            .collect();
        let has_routine = !marked.is_empty()
            && self
                .cache
                .get::<GithubFiles>()?
                .by_path
                .values()
                .any(|text| text.contains(ROUTINE_COMMAND));
        let is_routine = |author: &Author| {
            has_routine && author.bot && same_login(author.name(), "github-actions")
        };
        let believed = marked
            .into_iter()
            .filter(|issue| snapshot.is_own_or_trusted(&issue.author) || is_routine(&issue.author));
        let numbers: Vec<u64> = believed.map(|issue| issue.number).collect();
        let digests: Vec<_> = numbers
            .iter()
            .filter_map(|number| snapshot.tickets.remove(number))
            .collect();
        snapshot.digest = digests
            .into_iter()
            .filter(|issue| issue.is_open())
            .min_by_key(|issue| issue.created_at);
        let mut keys: BTreeSet<String> = self.store.mark(STAGED_MARK)?.unwrap_or_default();
        keys.extend(self.digest(snapshot).keys().map(str::to_owned));
        snapshot.pending_review = Arc::new(keys);
        Ok(())
    }

    /// As it was last read.
    pub fn digest(&self, snapshot: &Snapshot) -> Digest {
        let in_file = || {
            self.disk(self.git.as_ref()?)
                .read(&self.digest_path()?)
                .ok()??
                .readable()
                .ok()
        };
        let in_issue = snapshot
            .digest
            .as_ref()
            .map(|issue| digest::whole_text(issue, snapshot));
        Digest::parse(&in_issue.or_else(in_file).unwrap_or_default())
    }

    /// Whether every open issue has been listed since then, by this machine's clock.
    pub fn has_listed_issues(&self, since: jiff::Timestamp) -> Result<bool> {
        let progress = self.cache.get::<IssueProgress>()?;
        Ok(progress.synced_at.is_some_and(|at| at >= since) && !progress.has_gap)
    }

    /// It is worked out afresh from what is there, so a run that dies needs no journal to go on from.
    ///
    /// Gives its number or path. `new` gets an item for each new row that was written.
    pub async fn save_digest<'a>(
        &self,
        news: &News<'a>,
        may_create: bool,
        new: &mut Vec<&'a Item>,
        cancel: &CancellationToken,
        report: Reporter<'_>,
    ) -> Result<String> {
        let mut problem = None;
        for _ in 0..MOST_PASSES {
            let lock = RunLock::acquire(&self.folders.data)?;
            let mut observer = Observer::new(
                self.snapshot(&[])?,
                self.git.clone(),
                self.options.clock.clone(),
            );
            let target = match (self.digest_path(), &observer.snapshot.digest) {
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
            observer.read(self, Source::of(&target)).await?;
            let Some((steps, fresh)) = steps(&target, news, &observer.snapshot)? else {
                continue;
            };
            let subject = Subject {
                target: target.clone(),
                repo: self.name.clone(),
                title: digest::TITLE.to_owned(),
                url: None,
            };
            let basis = Basis::of(&target, &observer.snapshot);
            let order = Order {
                id: "digest".to_owned(),
                subject,
                action: Action::Keep,
                basis,
                cites_commit: false,
                was_batched: false,
                offered: None,
            };
            let entries = steps
                .into_iter()
                .map(|step| Entry {
                    step,
                    progress: Progress::Todo,
                })
                .collect();
            let run = Run {
                is_digest: true,
                ..self.new_run(
                    &observer,
                    vec![Task {
                        entries,
                        ..Task::new(order)
                    }],
                )
            };
            let prepared = Prepared {
                run,
                observer,
                lock: Some(lock),
                superseded: Default::default(),
            };
            let outcome = self.execute(prepared, cancel, report).await?;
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

/// With the items of the new rows. `None` if the issue has just stopped being the digest.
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
                .map(|repository| repository.read_at - super::sync::OVERLAP)
                .unwrap_or_default();
            let (title, body) = (
                digest::TITLE.to_owned(),
                digest::split(&text).swap_remove(0),
            );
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

/// Text is written where it moves to before it is dropped where it was, so that a run that dies loses none.
fn edits(issue: &Ticket, mut parts: Vec<String>, seen: &Snapshot) -> Vec<Step> {
    let (number, existing) = (issue.number, digest::continuations(issue, seen));
    let (mut steps, shrinks) = (
        Vec::new(),
        parts.concat().len() < digest::whole_text(issue, seen).len(),
    );
    for (position, body) in parts
        .iter()
        .enumerate()
        .skip(1)
        .filter(|(position, _)| !existing.contains_key(position))
    {
        let post = Post {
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
