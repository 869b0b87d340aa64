//! Scores the configured model beside the rules, on a sample of the repository's own history.

use std::cell::Cell;
use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use futures_util::future::join_all;

use super::sweep_trial::SweepScore;
use crate::domain::reading::{Conclusion, Reading, ReadingOrigin};
use crate::domain::snapshot::{Insights, Opinion, Snapshot, Tally};
use crate::domain::ticket::Thread;
use crate::engine::reading::Reader;
use crate::engine::{Engine, Reporter, WorkUpdate, judge::questions};
use crate::llm::{Llm, Usage};
use crate::scan::model_cases::{self, ModelTask, PastCase, PastQuestion};
use crate::scan::past_sweep::HORIZON;
use crate::status::Maintainers;

#[derive(Default)]
pub struct TaskScore {
    pub cases: usize,
    /// Right, of those answered.
    pub rules: Tally,
    pub model: Tally,
    /// The model's, where the rules abstained. This is what it adds.
    pub model_alone: Tally,
    /// Calls that failed, and answers that were dropped.
    pub failed: usize,
}

pub struct ModelTrial {
    pub scores: BTreeMap<ModelTask, TaskScore>,
    pub sweep: SweepScore,
    pub usage: Usage,
    pub cost: String,
    pub first_failure: Option<String>,
}

impl Engine {
    pub async fn try_model(
        &self,
        snapshot: &Snapshot,
        replayed: &Insights,
        most: usize,
        sweep_day: Option<jiff::Timestamp>,
        report: Reporter<'_>,
    ) -> Result<ModelTrial> {
        let llm = self.required_llm()?;
        // Each task gets its share of the limit on calls. A swept issue may take two.
        let most = most.min((llm.settings.max_calls as usize / 5).max(1));
        let cases = model_cases::sample(snapshot, replayed, most);
        let done = Cell::new(0);
        let ask = async |case: &PastCase<'_>| {
            let verdict = is_right(self, &llm, &case.question, snapshot).await;
            done.set(done.get() + 1);
            report(WorkUpdate::Asking {
                done: done.get(),
                total: cases.len(),
            });
            verdict
        };
        let verdicts = join_all(cases.iter().map(ask)).await;
        let mut scores = BTreeMap::<ModelTask, TaskScore>::new();
        let mut first_failure = None;
        for (case, verdict) in cases.iter().zip(verdicts) {
            let score = scores.entry(case.task()).or_default();
            score.cases += 1;
            if let Some(was_right) = case.by_rules {
                score.rules.add(was_right);
            }
            match verdict {
                Ok(None) => {}
                Ok(Some(was_right)) => {
                    score.model.add(was_right);
                    if case.by_rules.is_none() {
                        score.model_alone.add(was_right);
                    }
                }
                Err(error) => {
                    score.failed += 1;
                    first_failure.get_or_insert(format!("{error:#}"));
                }
            }
        }
        let day = sweep_day.unwrap_or(snapshot.now - HORIZON);
        let sweep = self.try_sweep(&llm, snapshot, replayed, day, most).await;
        let first_failure = first_failure.or(sweep.failures.first().cloned());
        Ok(ModelTrial {
            scores,
            sweep,
            usage: llm.usage(),
            cost: llm.describe_usage(),
            first_failure,
        })
    }
}

pub(super) fn unless_dropped(reading: Option<Reading>) -> Result<Reading> {
    let reading = reading.context("it gave no answer")?;
    match reading.conclusion {
        Conclusion::Dropped(why) => bail!(why),
        _ => Ok(reading),
    }
}

/// `None` if the model abstained.
async fn is_right(
    engine: &Engine,
    llm: &Llm<'_>,
    question: &PastQuestion<'_>,
    snapshot: &Snapshot,
) -> Result<Option<bool>> {
    Ok(match question {
        PastQuestion::Type {
            issue,
            labels,
            given,
        } => questions::kind(llm, issue, labels)
            .await?
            .map(|label| given.contains(&label.as_str())),
        PastQuestion::Overlap {
            question,
            was_duplicate,
        } => {
            let (_, opinion) = questions::overlap(llm, question).await?;
            Some(matches!(opinion, Opinion::Overlap(Some(_))) == *was_duplicate)
        }
        PastQuestion::Thread {
            pull,
            thread,
            was_acted_on,
        } => {
            // The changes that followed would give the outcome away, so the thread is put on the
            // head.
            let head = pull.pull.as_ref().map(|it| it.head_sha.clone());
            let asked = Thread {
                original_commit: head,
                ..thread.clone()
            };
            let reader = Reader::new(engine, Some(llm), ReadingOrigin::Whole);
            let reading = reader
                .read_thread(pull, &asked, &Maintainers::of(snapshot), snapshot)
                .await?;
            let accepts = unless_dropped(reading)?
                .of_thread()
                .is_some_and(|it| it.kind.is_some() && it.policy.is_none());
            Some(accepts == *was_acted_on)
        }
    })
}
