//! Past cases whose outcome is known, on which a model can be scored beside the rules.

use std::collections::BTreeSet;

use crate::conventions::backlog::OverlapQuestion;
use crate::conventions::records::Record;
use crate::domain::snapshot::{Insights, Snapshot};
use crate::domain::status::Disposition;
use crate::domain::ticket::{CloseReason, State, Thread, ThreadState, Ticket};
use crate::learn::{Roles, in_time_order};
use crate::status::{Statuses, statements, thread};

use super::issues::leads::Leads;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ModelTask {
    Type,
    Overlap,
    Thread,
}

pub enum PastQuestion<'a> {
    /// The model is asked which of the labels the issue was given.
    Type {
        issue: &'a Ticket,
        labels: Vec<&'a str>,
        given: Vec<&'a str>,
    },
    Overlap {
        question: OverlapQuestion,
        was_duplicate: bool,
    },
    /// The model sees only the thread's first comment, and is scored on whether the request was
    /// acted on.
    Thread {
        pull: &'a Ticket,
        thread: Thread,
        was_acted_on: bool,
    },
}

pub struct PastCase<'a> {
    pub question: PastQuestion<'a>,
    /// Whether the rules were right. `None` if they abstained.
    pub by_rules: Option<bool>,
}

impl PastCase<'_> {
    pub fn task(&self) -> ModelTask {
        match self.question {
            PastQuestion::Type { .. } => ModelTask::Type,
            PastQuestion::Overlap { .. } => ModelTask::Overlap,
            PastQuestion::Thread { .. } => ModelTask::Thread,
        }
    }
}

/// Returns at most `most` cases for each task, newest first. `insights` must come from a replay.
pub fn sample<'a>(snapshot: &'a Snapshot, insights: &Insights, most: usize) -> Vec<PastCase<'a>> {
    let statuses = Statuses::of(snapshot);
    let mut issues = in_time_order(snapshot);
    issues.retain(|issue| insights.contains_key(&issue.number));
    issues.reverse();
    let mut cases = types(&issues, insights, snapshot, most);
    cases.extend(balanced(overlaps(&issues, insights, &statuses), most));
    cases.extend(balanced(threads(snapshot, &statuses), most));
    cases
}

/// Takes cases with the answers yes and no in turn while both last, so that always giving the same
/// answer scores poorly.
fn balanced<'a>(cases: Vec<(bool, PastCase<'a>)>, most: usize) -> Vec<PastCase<'a>> {
    let mut seen = [0, 0];
    let mut ranked = Vec::new();
    for (outcome, case) in cases {
        seen[usize::from(outcome)] += 1;
        ranked.push((seen[usize::from(outcome)], case));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked
        .into_iter()
        .take(most)
        .map(|(_, case)| case)
        .collect()
}

fn types<'a>(
    issues: &[&'a Ticket],
    insights: &Insights,
    snapshot: &'a Snapshot,
    most: usize,
) -> Vec<PastCase<'a>> {
    let roles = Roles::of(snapshot);
    let labels: BTreeSet<&str> = snapshot
        .issues()
        .flat_map(|it| roles.kinds_of(it))
        .collect();
    let case = |issue: &&'a Ticket| {
        let given = roles.kinds_of(issue);
        if given.is_empty() || roles.was_labelled_by_guess(issue) {
            return None;
        }
        let guess = insights[&issue.number].kind.as_ref();
        let guess = guess.filter(|guess| guess.standing.is_some());
        Some(PastCase {
            by_rules: guess.map(|guess| given.contains(&guess.label.as_str())),
            question: PastQuestion::Type {
                issue,
                labels: labels.iter().copied().collect(),
                given,
            },
        })
    };
    issues.iter().filter_map(case).take(most).collect()
}

/// Pairs a duplicate with the original that a maintainer named, and a completed issue that was not
/// a duplicate with the issue most like it.
fn overlaps<'a>(
    issues: &[&Ticket],
    insights: &Insights,
    statuses: &Statuses,
) -> Vec<(bool, PastCase<'a>)> {
    let snapshot = statuses.snapshot;
    let leads = Leads::new(statuses, insights.values());
    let case = |issue: &&Ticket| {
        let insight = &insights[&issue.number];
        let original = statements::original(issue, &statuses.maintainers).map(|it| it.number);
        let nearest = insight.similar.first().map(|it| it.number());
        let was_its_own = issue.state == State::Closed(Some(CloseReason::Completed));
        let other = snapshot.ticket(original.or(nearest.filter(|_| was_its_own))?)?;
        let said = insight
            .repeats
            .or(leads.original(issue, insight).map(|it| it.number()));
        let was_duplicate = original.is_some();
        let question = OverlapQuestion::new(&Record::of_issue(issue), &Record::of_issue(other));
        let case = PastCase {
            question: PastQuestion::Overlap {
                question,
                was_duplicate,
            },
            by_rules: Some((said == Some(other.number)) == was_duplicate),
        };
        Some((was_duplicate, case))
    };
    issues.iter().filter_map(case).collect()
}

fn threads<'a>(snapshot: &'a Snapshot, statuses: &Statuses<'a>) -> Vec<(bool, PastCase<'a>)> {
    let mut cases = Vec::new();
    for pull in Vec::from_iter(snapshot.open_pulls()).into_iter().rev() {
        let by_reviewers = pull
            .threads()
            .iter()
            .filter(|it| !it.opening().author.same_person(&pull.author));
        for whole in by_reviewers {
            let was_acted_on = match statuses.thread(pull, whole).state {
                ThreadState::Applied | ThreadState::Changed | ThreadState::Done => true,
                ThreadState::Declined | ThreadState::Answered => false,
                ThreadState::Accepted | ThreadState::Unanswered => continue,
            };
            let thread = Thread {
                comments: vec![whole.opening().clone()],
                ..whole.clone()
            };
            let policy = thread::policy(pull, snapshot);
            let by_rules = match thread::disposition::of(pull, &thread, policy).disposition {
                Disposition::Abstained => None,
                said => Some(matches!(said, Disposition::Accept(_)) == was_acted_on),
            };
            let question = PastQuestion::Thread {
                pull,
                thread,
                was_acted_on,
            };
            cases.push((was_acted_on, PastCase { question, by_rules }));
        }
    }
    cases
}
