//! Scores the configured model beside the rules, on a sample of the repository's own history.

use std::cell::Cell;
use std::collections::BTreeMap;

use anyhow::Result;
use futures_util::future::join_all;

use crate::domain::snapshot::{Insights, Opinion, Snapshot, Tally};
use crate::engine::{Engine, Reporter, WorkUpdate, judge::questions};
use crate::llm::{Llm, Usage};
use crate::scan::model_cases::{self, ModelTask, PastCase, PastQuestion};
use crate::status::thread;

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
        report: Reporter<'_>,
    ) -> Result<ModelTrial> {
        let llm = self.required_llm()?;
        // Each task gets its share of the limit on calls.
        let most = most.min((llm.settings.max_calls as usize / 3).max(1));
        let cases = model_cases::sample(snapshot, replayed, most);
        let done = Cell::new(0);
        let ask = async |case: &PastCase<'_>| {
            let verdict = is_right(&llm, &case.question, snapshot).await;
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
        Ok(ModelTrial {
            scores,
            usage: llm.usage(),
            cost: llm.describe_usage(),
            first_failure,
        })
    }
}

/// `None` if the model abstained.
async fn is_right(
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
            let policy = thread::policy(pull, snapshot);
            let (_, opinion) = questions::thread(llm, thread, policy, None).await?;
            let accepts = matches!(
                opinion,
                Opinion::Thread {
                    kind: Some(_),
                    policy: None,
                    ..
                }
            );
            Some(accepts == *was_acted_on)
        }
    })
}
