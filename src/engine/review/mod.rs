//! Reviewing a pull request and sweeping its planning feedback. Both only read, and are bound to
//! one head.

pub(super) mod checkout;
pub(super) mod diffs;

use std::cell::Cell;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use futures_util::future::join_all;

use crate::conventions::planning;
use crate::domain::review::{ChangedFile, PullReview, SavedReview, SourceOutcome, UnreadFile};
use crate::domain::snapshot::{Opinion, Opinions, Snapshot};
use crate::domain::ticket::{GapPart, Pull, Ticket, is_planning_file};
use crate::domain::usage;
use crate::engine::load::facts::WantedAs;
use crate::engine::sweep::consensus;
use crate::engine::sync::CacheSync;
use crate::engine::{Engine, Reporter, WorkUpdate};
use crate::github::Client;
use crate::review::filtered::FilteredTree;
use crate::review::passes::ModelPasses;
use crate::review::sarif::Sarif;
use crate::review::{annotations, checks, files, rewording};
use crate::status::Statuses;
use crate::text::count;

const MOST_MODES_LOOKED_UP: usize = 100;

fn saved_name(number: u64) -> String {
    format!("review {number}")
}

/// GitHub has patches and no files, as for a deleted fork. The patches are then filtered by
/// themselves.
fn is_absent(error: &anyhow::Error) -> bool {
    matches!(
        error.downcast_ref(),
        Some(crate::github::Error::NotFound(_))
    )
}

/// A review with what the built-in checks find, and with the files that cannot be read named. Tests
/// are put first.
fn begin(
    ticket: &Ticket,
    pull: &Pull,
    changed: &mut [ChangedFile],
    snapshot: &Snapshot,
) -> PullReview {
    changed.sort_by_key(|file| !files::is_test(&file.path));
    let unread = |path: &str, why: &str| UnreadFile {
        path: path.to_owned(),
        why: why.to_owned(),
    };
    let without_patch = changed.iter().filter(|file| file.patch.is_none());
    let mut review = PullReview {
        number: ticket.number,
        head: pull.head_sha.clone(),
        about: crate::review::about(ticket, Statuses::of(snapshot).pull(ticket).as_deref()),
        unread: without_patch
            .map(|file| unread(&file.path, "binary or oversized"))
            .collect(),
        findings: checks::run(changed),
        ..PullReview::default()
    };
    if changed.len() == Client::MOST_FILES {
        review
            .unread
            .push(unread("any further files", "GitHub lists 3,000"));
    } else if changed.is_empty() && pull.size.files > 0 {
        review.unread.push(unread(
            &count(pull.size.files, "file"),
            "GitHub gave none of them",
        ));
    }
    let modes = changed
        .iter()
        .filter_map(|it| Some(format!("{}: {}.", it.path, it.mode_note()?)));
    review.notes.extend(modes);
    review.note_source(checks::SOURCE, None);
    review
}

impl Engine {
    /// With no number, the open pull request of the checked-out branch, or the one whose head is
    /// checked out.
    pub async fn read_pull(&self, number: Option<u64>) -> Result<(Snapshot, Arc<Ticket>)> {
        self.require_github()?;
        let sync = CacheSync::begin(self.loader(), self.client()?, &|_| ()).await?;
        let number = match number {
            Some(number) => number,
            None => {
                sync.pulls().await?;
                let snapshot = self.snapshot(&[])?;
                let head = self.workspace.git.as_ref().and_then(|git| git.head());
                let at_head = Vec::from_iter(
                    snapshot
                        .pulls()
                        .filter(|(_, pull)| Some(&pull.head_sha) == head.as_ref()),
                );
                let by_commit = match at_head[..] {
                    [(only, _)] => Some(only.number),
                    _ => None,
                };
                snapshot.current_pull.or(by_commit).ok_or_else(|| {
                    usage!(
                        "this branch has no open pull request; name one by its number or address"
                    )
                })?
            }
        };
        sync.fetch(&[number], WantedAs::Background).await?;
        let snapshot = self.snapshot(&[])?;
        let ticket = snapshot
            .tickets
            .get(&number)
            .filter(|ticket| ticket.pull.is_some())
            .cloned();
        let ticket =
            ticket.ok_or_else(|| usage!("{} has no pull request #{number}", self.name()))?;
        if let Some(gap) = ticket.gap_in(GapPart::Essential) {
            bail!("#{number} cannot be reviewed: {gap}");
        }
        Ok((snapshot, ticket))
    }

    /// Patches come by number rather than by commit, so only a second look shows that they are of
    /// the head.
    async fn ensure_same_head(&self, ticket: &Ticket) -> Result<()> {
        let head = |ticket: &Ticket| ticket.pull.as_deref().map(|pull| pull.head_sha.clone());
        let now = self.client()?.tickets(&[ticket.number], "").await?.found;
        ensure!(
            now.first().and_then(head) == head(ticket),
            "#{} got new commits meanwhile, which voids the result; run it again",
            ticket.number
        );
        Ok(())
    }

    /// GitHub's list of files has no modes. They are looked up where no line has changed.
    async fn add_modes(&self, pull: &Pull, changed: &mut [ChangedFile]) {
        let (Ok(client), Some(base)) = (self.client(), &pull.base_sha) else {
            return;
        };
        let mut silent =
            Vec::from_iter(changed.iter_mut().filter(|it| it.lines().next().is_none()));
        silent.truncate(MOST_MODES_LOOKED_UP);
        let places = silent.iter().flat_map(|file| {
            let old_path = file.previous_path.as_ref().unwrap_or(&file.path);
            [
                format!("{base}:{old_path}"),
                format!("{}:{}", pull.head_sha, file.path),
            ]
        });
        // Without an answer, such a file stays among those that could not be read.
        let entries = client
            .tree_entries(&Vec::from_iter(places))
            .await
            .unwrap_or_default();
        for (file, sides) in silent.into_iter().zip(entries.as_chunks().0) {
            if let [Some((old, old_id)), Some((new, new_id))] = sides
                && old != new
            {
                file.mode_change = Some((*old, *new));
                if old_id == new_id {
                    file.patch = Some(String::new());
                }
            }
        }
    }

    /// Without `is_whole`, and without the commit in the clone, only the files that come first are
    /// read.
    pub(super) async fn filtered_tree(
        &self,
        head: &str,
        is_first: impl Fn(&str) -> bool,
        is_whole: bool,
    ) -> Result<FilteredTree> {
        let local = self
            .workspace
            .git
            .as_ref()
            .filter(|git| !git.is_partial())
            .and_then(|git| Some((git, git.tree(head).ok()?)));
        let (git, mut listed) = match local {
            Some((git, listed)) => (Some(git), listed),
            None => (None, self.client()?.tree(head).await?),
        };
        listed.retain(|file| is_whole || git.is_some() || is_first(&file.path));
        let mut tree = FilteredTree::default();
        let admitted = tree.admit(listed, is_first);
        let ids: Vec<String> = admitted.iter().map(|file| file.id.clone()).collect();
        let texts = match git {
            Some(git) => git.texts(&ids)?,
            None => self.client()?.blobs(&ids).await?,
        };
        for (file, text) in admitted.into_iter().zip(texts) {
            tree.add(file.path, text);
        }
        Ok(tree)
    }

    pub async fn review(
        &self,
        ticket: &Ticket,
        snapshot: &Snapshot,
        sarif: Option<&Sarif>,
        report: Reporter<'_>,
    ) -> Result<PullReview> {
        let (Some(pull), client, llm) = (&ticket.pull, self.client()?, self.llm()?) else {
            bail!("it is not a pull request")
        };
        let (changed, notes) = tokio::join!(
            client.changed_files(ticket.number),
            client.annotations(ticket.number)
        );
        let mut changed = changed?;
        self.ensure_same_head(ticket).await?;
        self.add_modes(pull, &mut changed).await;
        for file in changed.iter_mut().filter(|file| file.patch.is_none()) {
            file.patch = self
                .workspace
                .git
                .as_ref()
                .zip(pull.base_sha.as_ref())
                .and_then(|(git, base)| git.patch(base, &pull.head_sha, &file.path));
        }
        if changed.is_empty() {
            changed = self.changes_in_clone(pull).unwrap_or_default();
        }
        let mut review = begin(ticket, pull, &mut changed, snapshot);
        let notes = notes.map_err(anyhow::Error::from);
        review.note_source("CI annotations", notes.as_ref().err());
        review.findings.extend(
            annotations::sort(notes.as_deref().unwrap_or_default(), "CI", &changed).findings,
        );
        match sarif {
            Some(sarif) => {
                let mut sorted = annotations::sort(&sarif.annotations, "SARIF", &changed);
                sorted.elsewhere += sarif.unplaced;
                review.sources.push(SourceOutcome {
                    name: "SARIF".to_owned(),
                    ran: true,
                    failed: !sarif.problems.is_empty(),
                    note: [sarif.problems.clone(), sorted.left_out()]
                        .concat()
                        .join("; "),
                });
                review.findings.extend(sorted.findings);
            }
            None => review.note_absent("SARIF", "no file given"),
        }
        let is_changed = |path: &str| changed.iter().any(|file| file.path == path);
        match &llm {
            None => review.note_absent("model", "none is set"),
            // Only the whole of a file shows whether it may be sent.
            Some(llm) => match self.filtered_tree(&pull.head_sha, is_changed, false).await {
                Err(error) if !is_absent(&error) => review.note_source(
                    "model",
                    Some(&error.context("the files could not be checked for secrets")),
                ),
                tree => {
                    let tree = tree.unwrap_or_default();
                    let language = snapshot.settings.review.language.as_deref();
                    let progress = &|done, total| report(WorkUpdate::Asking { done, total });
                    ModelPasses {
                        llm,
                        ticket,
                        tree: &tree,
                        language,
                        progress,
                    }
                    .add_to(&mut review, &changed)
                    .await;
                    rewording::reword(llm, &mut review.findings).await;
                    review.notes.push(format!("{}.", llm.describe_usage()));
                }
            },
        }
        review.conclude(changed, self.saved_review(ticket)?);
        Ok(review)
    }

    /// The diff with only the built-in checks, which wait for nothing. It asks GitHub only for what
    /// the clone lacks, and then gives the pull request as it was read anew.
    pub async fn first_look(
        &self,
        ticket: Arc<Ticket>,
        snapshot: Arc<Snapshot>,
    ) -> Result<(PullReview, Arc<Ticket>, Arc<Snapshot>)> {
        let in_clone = ticket
            .pull
            .as_deref()
            .and_then(|pull| self.changes_in_clone(pull));
        let (mut changed, ticket, snapshot) = match in_clone {
            Some(changed) => (changed, ticket, snapshot),
            None => {
                let (snapshot, ticket) = self.read_pull(Some(ticket.number)).await?;
                let mut changed = self.client()?.changed_files(ticket.number).await?;
                self.ensure_same_head(&ticket).await?;
                if let Some(pull) = &ticket.pull {
                    self.add_modes(pull, &mut changed).await;
                }
                (changed, ticket, Arc::new(snapshot))
            }
        };
        let pull = ticket.pull.as_deref().context("it is not a pull request")?;
        let mut review = begin(&ticket, pull, &mut changed, &snapshot);
        review.conclude(changed, self.saved_review(&ticket)?);
        Ok((review, ticket, snapshot))
    }

    /// Looks up the commit evidence of its threads, which a new head has voided.
    pub async fn trace_threads(&self, ticket: &Ticket) -> Result<()> {
        let sync = CacheSync::begin(self.loader(), self.client()?, &|_| ()).await?;
        sync.line_histories(&[ticket], false).await
    }

    fn saved_review(&self, ticket: &Ticket) -> Result<Option<SavedReview>> {
        let mut saved: Option<SavedReview> = self.store.mark(&saved_name(ticket.number))?;
        if let Some(saved) = &mut saved {
            saved.forget_posted(ticket);
        }
        Ok(saved)
    }

    /// Saves what has changed from `before`, and keeps what another console has saved.
    pub fn save_review(&self, number: u64, before: &SavedReview, now: &SavedReview) -> Result<()> {
        let ticket = self.cache.ticket(number)?;
        self.store
            .change_mark(&saved_name(number), |stored: Option<SavedReview>| {
                let mut stored = stored.unwrap_or_default();
                if let Some(ticket) = &ticket {
                    stored.forget_posted(ticket);
                }
                Some(now.merged_into(stored, before))
            })
    }

    /// Gives a snapshot that has the model's rulings, and in its warnings what they cost.
    pub async fn sweep(
        &self,
        number: u64,
        folder: Option<&str>,
        report: Reporter<'_>,
    ) -> Result<Snapshot> {
        let (mut snapshot, ticket) = self.read_pull(Some(number)).await?;
        ensure!(
            ticket.is_open(),
            "#{number} is {}, so there is nothing to amend",
            ticket.state
        );
        let changed = self.client()?.changed_files(number).await?;
        let mut ticket = Arc::unwrap_or_clone(ticket);
        let pull = ticket.pull.as_deref_mut().expect("it was read as one");
        pull.planning_files = changed
            .iter()
            .filter(|file| !file.is_deleted && is_planning_file(&file.path))
            .map(|file| file.path.clone())
            .collect();
        let folders = Vec::from_iter(planning::folders(pull));
        let head = pull.head_sha.clone();
        match folder {
            _ if folders.is_empty() => {
                return Err(usage!(
                    "#{number} changes no spec.md, plan.md or tasks.md in a feature's folder"
                ));
            }
            Some(folder) if !folders.contains(&folder) => {
                return Err(usage!("--dir must be one of {}", folders.join(", ")));
            }
            _ => {}
        }
        if let Some(llm) = self.llm()? {
            let feedback = planning::feedback(&ticket, folder, &snapshot).0;
            let is_first =
                |path: &str| is_planning_file(path) || changed.iter().any(|file| file.path == path);
            let tree = if feedback.is_empty() {
                FilteredTree::default()
            } else {
                self.filtered_tree(&head, is_first, true).await?
            };
            let done = Cell::new(0);
            let rule = async |(one, folder): (&planning::Feedback<'_>, &str)| {
                let ruling = if tree
                    .files
                    .keys()
                    .any(|path| is_planning_file(path) && path.starts_with(folder))
                {
                    consensus::rule(&llm, &tree, one, folder).await
                } else {
                    Err(anyhow::anyhow!(
                        "the planning files could not be read, or are withheld from it"
                    ))
                };
                done.set(done.get() + 1);
                report(WorkUpdate::Asking {
                    done: done.get(),
                    total: feedback.len(),
                });
                ruling.map(|ruling| (one.key(&head), Opinion::Planning(ruling)))
            };
            let rulings = join_all(
                feedback
                    .iter()
                    .filter_map(|one| Some((one, one.folder?)))
                    .map(rule),
            )
            .await;
            let failure = rulings
                .iter()
                .find_map(|ruling| ruling.as_ref().err())
                .map(|error| format!("The model failed, and the rules' answers stand: {error:#}."));
            snapshot.warnings.extend(
                failure
                    .into_iter()
                    .chain([format!("{}.", llm.describe_usage())]),
            );
            let mut opinions = self.cache.get::<Opinions>()?;
            opinions.by_key.extend(rulings.into_iter().flatten());
            self.cache.put(&opinions)?;
            snapshot.opinions = Arc::new(opinions);
        }
        self.ensure_same_head(&ticket).await?;
        snapshot.tickets.insert(number, Arc::new(ticket));
        Ok(snapshot)
    }
}
