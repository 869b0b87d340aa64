//! Has a model read conversations, one subject to a call, and keeps the readings that pass their
//! checks.

mod asking;
pub(super) mod consent;
mod default_branch;
mod thread_code;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use futures_util::future::join_all;

use super::load::facts::StoredReadings;
use super::{Engine, Reporter, WorkUpdate};
use crate::domain::item::Item;
use crate::domain::reading::{Conclusion, Reading, ReadingOrigin};
use crate::domain::snapshot::Snapshot;
use crate::text::count;
pub(super) use asking::Reader;

/// The answers that the demo replays, by [`crate::domain::item::Target::key`].
pub type RecordedAnswers = BTreeMap<String, serde_json::Value>;

/// One subject to be read, with the snapshot that it was scanned from.
#[derive(Clone, Debug)]
pub struct ReadingJob {
    pub item: Item,
    pub snapshot: Arc<Snapshot>,
}

impl PartialEq for ReadingJob {
    fn eq(&self, other: &Self) -> bool {
        self.item.id == other.item.id
    }
}

impl ReadingJob {
    /// Whether reading it would take a call. With `again`, an answer that was dropped does not
    /// count as a reading.
    pub fn is_due(item: &Item, snapshot: &Snapshot, again: bool) -> bool {
        let is_enough = |it: &Arc<Reading>| {
            it.origin != ReadingOrigin::MaintainersOnly && !(again && it.is_dropped())
        };
        item.can_be_read()
            && !snapshot
                .reading(&item.subject.target)
                .is_some_and(is_enough)
    }
}

#[derive(Default)]
pub struct ReadingReport {
    pub read: usize,
    /// The subjects that have no reading, because a call failed or its answer was dropped.
    pub failed: usize,
    first_failure: Option<String>,
    destination: String,
    /// The calls and tokens, if there was a call.
    pub cost: Option<String>,
    /// The model has failed too often or was asked too much, and nothing more is sent.
    pub has_stopped: bool,
}

impl ReadingReport {
    pub fn failure(&self) -> Option<String> {
        Some(format!(
            "The model at {} failed on {}, where the rules' answers stand: {}.",
            self.destination,
            count(self.failed, "row"),
            self.first_failure.as_ref()?
        ))
    }

    /// The cause comes early, since a status line shows only the start.
    pub fn in_brief(&self) -> String {
        let cost = self.cost.as_deref().unwrap_or("no model call");
        match &self.first_failure {
            Some(why) => format!(
                "Read {} of {}: {why}. It took {cost}.",
                self.read,
                self.read + self.failed
            ),
            None => format!("Read {}: {cost}.", count(self.read, "row")),
        }
    }
}

impl Engine {
    /// Reads subjects until `next` has no more, and calls `on_read` after each. The caller has the
    /// user's consent.
    pub async fn read(
        &self,
        next: &dyn Fn() -> Option<ReadingJob>,
        on_read: &dyn Fn(),
    ) -> Result<ReadingReport> {
        let llm = self
            .options
            .recorded_answers
            .is_none()
            .then(|| self.required_llm())
            .transpose()?;
        let reader = Reader::new(self, llm.as_ref(), ReadingOrigin::Whole);
        self.read_with(&reader, next, on_read).await
    }

    /// Reads those of the subjects that have no reading yet.
    pub async fn read_all(
        &self,
        mut items: Vec<Item>,
        snapshot: &Arc<Snapshot>,
        report: Reporter<'_>,
    ) -> Result<ReadingReport> {
        items.retain(|it| ReadingJob::is_due(it, snapshot, false));
        let llm = self.required_llm()?;
        self.read_listed(
            &Reader::new(self, Some(&llm), ReadingOrigin::Whole),
            items,
            snapshot,
            report,
        )
        .await
    }

    pub(super) async fn read_listed(
        &self,
        reader: &Reader<'_>,
        items: Vec<Item>,
        snapshot: &Arc<Snapshot>,
        report: Reporter<'_>,
    ) -> Result<ReadingReport> {
        let jobs = items.into_iter().map(|item| ReadingJob {
            item,
            snapshot: snapshot.clone(),
        });
        let (total, done) = (jobs.len(), Cell::new(0));
        let jobs = RefCell::new(jobs);
        let on_read = || {
            done.update(|it| it + 1);
            report(WorkUpdate::Asking {
                done: done.get(),
                total,
            });
        };
        let mut outcome = self
            .read_with(reader, &|| jobs.borrow_mut().next(), &on_read)
            .await?;
        outcome.failed = total - outcome.read;
        Ok(outcome)
    }

    async fn read_with(
        &self,
        reader: &Reader<'_>,
        next: &dyn Fn() -> Option<ReadingJob>,
        on_read: &dyn Fn(),
    ) -> Result<ReadingReport> {
        let report = RefCell::new(ReadingReport::default());
        let fail = |why: String| {
            let mut report = report.borrow_mut();
            report.failed += 1;
            report.first_failure.get_or_insert(why);
        };
        let has_stopped = || reader.llm.is_some_and(|it| it.has_stopped());
        let work = async || {
            while let Some(job) = next() {
                match reader.read(&job.item, &job.snapshot).await {
                    Ok(None) => {}
                    Ok(Some(reading)) => {
                        self.keep_reading(&job.item, &reading)?;
                        match reading.conclusion {
                            Conclusion::Dropped(why) => fail(why),
                            _ => report.borrow_mut().read += 1,
                        }
                    }
                    Err(error) if has_stopped() => {
                        fail(format!("{error:#}"));
                        break;
                    }
                    Err(error) => fail(format!("{error:#}")),
                }
                on_read();
            }
            anyhow::Ok(())
        };
        let at_once = reader.llm.map_or(1, |it| it.settings.concurrency.get());
        for outcome in join_all((0..at_once).map(|_| work())).await {
            outcome?;
        }
        Ok(ReadingReport {
            destination: reader.llm.map(|it| it.destination()).unwrap_or_default(),
            cost: reader
                .llm
                .filter(|it| it.usage().calls > 0)
                .map(|it| it.describe_usage()),
            has_stopped: has_stopped(),
            ..report.into_inner()
        })
    }

    fn keep_reading(&self, item: &Item, reading: &Reading) -> Result<()> {
        let mut stored = self.cache.get::<StoredReadings>()?;
        stored
            .by_subject
            .insert(item.subject.target.key(), serde_json::to_string(reading)?);
        self.cache.put(&stored)
    }
}
