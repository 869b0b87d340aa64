//! A pull request's checks, and their annotations.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde::Deserialize;

use super::{AllNodes, IfSupported, NameNode, Nullable};
use crate::domain::review::{Annotation, AnnotationPlace, AnnotationRule};
use crate::domain::ticket::{ActionsJob, Check, CheckOutcome, Gap, GapPart};

#[derive(Deserialize)]
pub struct RollupNode {
    contexts: AllNodes<CheckNode>,
}

impl IfSupported<RollupNode> {
    /// The latest run of each check, and whether an earlier run did not pass. Returns `None` if the
    /// checks are unknown.
    ///
    /// A gap that does not affect the result is removed from `gaps`.
    pub fn into_checks(self, gaps: &mut Vec<Gap>) -> Option<(Vec<Check>, bool)> {
        let runs: Vec<CheckRun> = match self {
            Self::Unsupported => return None,
            Self::Null => Vec::new(),
            Self::Given(it) => it.contexts.into_iter().map(CheckNode::into_run).collect(),
        };
        // The workflow is needed only to tell apart checks that share a name.
        let names: HashSet<&str> = runs.iter().map(|run| run.check.name.as_str()).collect();
        if names.len() == runs.len() {
            gaps.retain(|gap| !gap.field.contains("workflowRun"));
        }
        let is_whole = gaps.iter().all(|gap| gap.part != GapPart::Checks);
        let failures = runs
            .iter()
            .filter(|it| it.check.wants_another_run())
            .count();
        let checks = latest(runs);
        let has_superseded_failure =
            checks.iter().filter(|it| it.wants_another_run()).count() < failures;
        is_whole.then_some((checks, has_superseded_failure))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CommitChecksNode {
    pub status_check_rollup: IfSupported<RollupNode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequirementNode {
    pub name: String,
    pub is_required: bool,
}

struct CheckRun {
    check: Check,
    /// The workflow's name, and the event that started it.
    workflow: Option<(String, String)>,
    started_at: Timestamp,
    completed_at: Option<Timestamp>,
}

/// Drops superseded runs, which GitHub's rollup keeps and lists in no order.
fn latest(runs: Vec<CheckRun>) -> Vec<Check> {
    let mut kept: Vec<CheckRun> = Vec::new();
    let mut by_name = HashMap::<_, Vec<(usize, CheckRun)>>::new();
    for (position, run) in runs.into_iter().enumerate() {
        let key = (run.check.name.clone(), run.workflow.clone());
        by_name.entry(key).or_default().push((position, run));
    }
    let mut groups = Vec::from_iter(by_name.into_values());
    groups.sort_by_key(|namesakes| namesakes[0].0);
    for mut namesakes in groups {
        namesakes.sort_by_key(|(_, run)| run.recency());
        let (_, newest) = namesakes.pop().expect("a group is never empty");
        let earlier = namesakes.into_iter().map(|(_, run)| run);
        kept.extend(earlier.filter(|run| run.is_sibling_job_of(&newest)));
        kept.push(newest);
    }
    kept.into_iter().map(|run| run.check).collect()
}

impl CheckRun {
    /// A sort key by start time. Of two runs that began in the same second, a cancelled one counts
    /// as older, because the other replaced it.
    fn recency(&self) -> (Timestamp, bool) {
        (
            self.started_at,
            self.check.outcome != CheckOutcome::Cancelled,
        )
    }

    /// Whether this is another job in the same workflow run as `newest`, and not an earlier
    /// attempt.
    ///
    /// GitHub does not say which it is. A new attempt is recognised by beginning after the old one
    /// has ended, and by not being skipped.
    fn is_sibling_job_of(&self, newest: &Self) -> bool {
        let run_of = |it: &Self| it.check.job.map(|job| job.run);
        let is_of_same_run = run_of(self).is_some() && run_of(self) == run_of(newest);
        let ended_at = self.completed_at.unwrap_or(self.started_at);
        let is_attempted_again = self.check.outcome != CheckOutcome::Pending
            && newest.started_at > self.started_at
            && newest.started_at >= ended_at
            && !newest.check.was_skipped;
        is_of_same_run && !is_attempted_again && self.check.outcome != CheckOutcome::Cancelled
    }
}

#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum CheckNode {
    CheckRun {
        database_id: Nullable<u64>,
        name: String,
        conclusion: Nullable<String>,
        details_url: Nullable<String>,
        started_at: Nullable<Timestamp>,
        completed_at: Nullable<Timestamp>,
        check_suite: SuiteNode,
    },
    StatusContext {
        context: String,
        state: String,
        target_url: Nullable<String>,
        created_at: Timestamp,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SuiteNode {
    #[serde(default)]
    workflow_run: IfSupported<WorkflowRunNode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WorkflowRunNode {
    database_id: Nullable<u64>,
    event: String,
    workflow: NameNode,
}

impl CheckNode {
    fn into_run(self) -> CheckRun {
        match self {
            Self::CheckRun {
                database_id,
                name,
                conclusion,
                details_url,
                started_at,
                completed_at,
                check_suite,
            } => {
                // A run that has not begun is either still queued, and so the newest, or was
                // dropped from the queue.
                let if_unstarted = match conclusion.0 {
                    None => Timestamp::MAX,
                    Some(_) => Timestamp::MIN,
                };
                let run = check_suite.workflow_run.given();
                let ids = database_id
                    .0
                    .zip(run.as_ref().and_then(|it| it.database_id.0));
                CheckRun {
                    check: Check {
                        started_at: started_at.0,
                        job: ids.map(|(id, run)| ActionsJob { id, run }),
                        name,
                        outcome: outcome(conclusion.0.as_deref()),
                        was_skipped: conclusion.0.as_deref() == Some("SKIPPED"),
                        url: details_url.0.map(Into::into),
                    },
                    workflow: run.map(|it| (it.workflow.name, it.event)),
                    completed_at: completed_at.0,
                    started_at: started_at.0.unwrap_or(if_unstarted),
                }
            }
            Self::StatusContext {
                context,
                state,
                target_url,
                created_at,
            } => CheckRun {
                check: Check {
                    name: context,
                    outcome: outcome(Some(&state)),
                    was_skipped: false,
                    url: target_url.0.map(Into::into),
                    started_at: Some(created_at),
                    job: None,
                },
                workflow: None,
                completed_at: None,
                started_at: created_at,
            },
        }
    }
}

fn outcome(state: Option<&str>) -> CheckOutcome {
    match state {
        Some("SUCCESS" | "NEUTRAL" | "SKIPPED") => CheckOutcome::Passed,
        None | Some("PENDING" | "EXPECTED" | "STALE") => CheckOutcome::Pending,
        Some("CANCELLED") => CheckOutcome::Cancelled,
        Some("TIMED_OUT") => CheckOutcome::TimedOut,
        Some(_) => CheckOutcome::Failed,
    }
}

#[derive(Deserialize)]
pub struct AnnotatedRunNode {
    #[serde(rename = "databaseId")]
    id: Nullable<u64>,
    name: String,
    annotations: AllNodes<AnnotationNode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AnnotationNode {
    path: String,
    title: Nullable<String>,
    message: String,
    annotation_level: Nullable<String>,
    location: SpanNode,
}

#[derive(Deserialize)]
struct SpanNode {
    start: PositionNode,
    end: PositionNode,
}

#[derive(Deserialize)]
struct PositionNode {
    /// This is signed and wide, because a tool may report any number.
    line: i64,
}

impl PositionNode {
    fn line(&self) -> u32 {
        u32::try_from(self.line).unwrap_or(0)
    }
}

impl AnnotatedRunNode {
    /// The job's id, if it timed out. GitHub calls such a job cancelled, and gives the cause only
    /// in an annotation.
    pub fn id_if_timed_out(&self) -> Option<u64> {
        let mut notes = self.annotations.iter();
        self.id
            .0
            .filter(|_| notes.any(|it| it.message.contains("exceeded the maximum execution time")))
    }

    pub fn into_annotations(self) -> Vec<Annotation> {
        let nodes = self.annotations.into_iter();
        nodes.map(|node| node.into_annotation(&self.name)).collect()
    }
}

impl AnnotationNode {
    fn into_annotation(self, check_name: &str) -> Annotation {
        let rule = AnnotationRule {
            tool: check_name.to_owned(),
            id: self.title.0.unwrap_or_default(),
            tags: Vec::new(),
        };
        Annotation {
            rule: rule.into(),
            level: self
                .annotation_level
                .0
                .unwrap_or_default()
                .parse()
                .unwrap_or_default(),
            places: vec![AnnotationPlace {
                path: self.path,
                least_length: 0,
                lines: (self.location.start.line(), self.location.end.line()),
            }],
            message: self.message,
            ..Annotation::default()
        }
    }
}
