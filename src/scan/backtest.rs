//! Scores recommendations against what the maintainers really did, and against the operator's own
//! decisions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::SignedDuration;

use super::issues::leads::Leads;
use crate::domain::item::{Confidence, Kind, NextStep, Offered, SavedDecision};
use crate::domain::snapshot::{Guess, Insight, Insights, Similar, Snapshot, Tally};
use crate::domain::status::IssueState;
use crate::domain::ticket::{CloseReason, EventKind, State, Ticket};
use crate::learn::pull_backtest::PullBacktest;
use crate::learn::{Roles, by_convention};
use crate::prose::Prose;
use crate::status::{Maintainers, Statuses, issue, statements};

/// Labels of pull requests are scored apart from those of issues, which are learned differently.
const PULL_LABELS: &str = "pull-labels";
const DUPLICATE: &str = "duplicate";
const STALE: &str = "stale";
const WAITING: &str = "waiting";

/// The kind under which a decision counts. Some steps of an issue's status are scored apart.
fn kind_of(offered: &Offered) -> &str {
    match offered.step {
        Some(NextStep::CloseAsDuplicate) => DUPLICATE,
        Some(NextStep::NudgeReporter | NextStep::CloseAsSilent | NextStep::RemoveStaleLabel) => {
            STALE
        }
        Some(NextStep::RemoveNeedsInfo | NextStep::CloseAsFixed) => WAITING,
        _ => &offered.kind,
    }
}

#[derive(Default)]
pub struct Score {
    /// How many of the recommendations that were made were right.
    pub precision: Tally,
    pub accepted: Tally,
}

#[derive(Default)]
pub struct Backtest {
    pub replayed: usize,
    /// The scores for each kind and confidence.
    pub scores: BTreeMap<(String, Reverse<Confidence>), Score>,
    /// For each kind, the number of cases whose outcome is known. Coverage is a share of this.
    pub cases: BTreeMap<String, usize>,
    /// How often the original that a maintainer named was among the five similar issues.
    pub originals_shown: Tally,
    /// How often the merged pull request that says it fixes an issue was among the issue's five
    /// candidates, with that mention hidden.
    pub fixes_shown: Tally,
    pub pulls: PullBacktest,
}

impl Backtest {
    /// `insights` must come from a replay, in which each issue is judged as if it had just come in.
    pub fn of<'a>(
        snapshot: &Snapshot,
        insights: &Insights,
        decisions: impl Iterator<Item = &'a SavedDecision>,
    ) -> Self {
        let roles = Roles::of(snapshot);
        let statuses = Statuses::of(snapshot);
        let leads = Leads::new(&statuses, insights.values());
        let mut backtest = Self {
            replayed: insights.len(),
            pulls: PullBacktest::of(snapshot),
            ..Self::default()
        };
        for (number, insight) in insights {
            let issue = &snapshot.tickets[number];
            backtest.labels(issue, insight, &roles);
            backtest.duplicate(issue, insight, &statuses.maintainers, &leads, snapshot);
            backtest.fix(issue, insight, &leads, snapshot);
            backtest.silences(issue, &statuses);
            backtest.withdrawal(issue);
        }
        let of_pulls = &backtest.pulls;
        for (confidence, tally) in &of_pulls.labels_by_confidence {
            let key = (PULL_LABELS.to_owned(), Reverse(*confidence));
            backtest.scores.entry(key).or_default().precision = *tally;
        }
        backtest
            .cases
            .insert(PULL_LABELS.to_owned(), of_pulls.top_label.of);
        for (offered, accepts) in
            decisions.filter_map(|decision| decision.offered.as_ref().zip(decision.accepts()))
        {
            backtest
                .scores
                .entry((kind_of(offered).to_owned(), Reverse(offered.confidence)))
                .or_default()
                .accepted
                .add(accepts);
        }
        backtest
    }

    /// Counts one case. `verdict` has the recommendation's confidence and whether it was right, or
    /// is `None` if the rules abstained.
    fn note(&mut self, kind: impl ToString, verdict: Option<(Confidence, bool)>) {
        *self.cases.entry(kind.to_string()).or_default() += 1;
        if let Some((confidence, is_right)) = verdict {
            self.scores
                .entry((kind.to_string(), Reverse(confidence)))
                .or_default()
                .precision
                .add(is_right);
        }
    }

    fn labels(&mut self, issue: &Ticket, insight: &Insight, roles: &Roles) {
        let verdict = |guess: Option<&Guess>, truth: &[&str]| {
            guess.and_then(|guess| Some((guess.standing?.0, truth.contains(&guess.label.as_str()))))
        };
        let kinds = roles.kinds_of(issue);
        let areas = roles.areas_of(issue);
        if !kinds.is_empty() || roles.was_left_untyped(issue) {
            let by_title = || {
                by_convention(issue, roles, &[])
                    .map(|(kind, _)| (Confidence::Low, kinds.contains(&kind)))
            };
            self.note(
                Kind::Type,
                verdict(insight.kind.as_ref(), &kinds).or_else(by_title),
            );
        }
        if !kinds.is_empty() || !areas.is_empty() {
            self.note(Kind::Labels, verdict(insight.areas.first(), &areas));
        }
    }

    fn duplicate(
        &mut self,
        issue: &Ticket,
        insight: &Insight,
        maintainers: &Maintainers,
        leads: &Leads,
        snapshot: &Snapshot,
    ) {
        let named = statements::original(issue, maintainers).map(|claim| claim.number);
        if let Some(original) =
            named.filter(|&number| number < issue.number && snapshot.ticket(number).is_some())
        {
            self.originals_shown.add(
                insight
                    .similar
                    .iter()
                    .take(Similar::SHOWN)
                    .any(|similar| similar.number() == original),
            );
        }
        let was_one = named.is_some()
            || issue.state == State::Closed(Some(CloseReason::Duplicate))
            || issue
                .labels
                .iter()
                .any(|label| label.to_lowercase().contains("duplicate"));
        let was_open = |number: &u64| snapshot.tickets[number].as_of(issue.created_at).is_open();
        if was_one || !issue.is_open() {
            self.note(
                DUPLICATE,
                insight
                    .repeats
                    .filter(was_open)
                    .map(|_| (Confidence::Medium, was_one)),
            );
            let is_right = |other: Similar| named.map_or(was_one, |it| it == other.number());
            self.note(
                Kind::MaybeDuplicate,
                leads
                    .original(issue, insight)
                    .map(|it| (Confidence::Low, is_right(it))),
            );
        }
    }

    /// Scores the lead to an issue's fix. Only an issue whose fix is known can be scored.
    fn fix(&mut self, issue: &Ticket, insight: &Insight, leads: &Leads, snapshot: &Snapshot) {
        let pulls = &snapshot.merges.pulls;
        if !pulls
            .values()
            .any(|pull| pull.fixes.contains(&issue.number))
        {
            return;
        }
        let is_its_fix = |it: &Similar| pulls[&it.number()].fixes.contains(&issue.number);
        self.fixes_shown
            .add(insight.maybe_fixed_by.iter().any(is_its_fix));
        self.note(
            Kind::MaybeFixed,
            leads
                .fix(issue, insight)
                .map(|it| (Confidence::Low, is_its_fix(&it))),
        );
    }

    /// Scores a close of an issue that its reporter withdrew. It was right if the issue was closed,
    /// and the reporter said no more than thanks afterwards.
    fn withdrawal(&mut self, issue: &Ticket) {
        let mut own = issue
            .comments
            .iter()
            .filter(|it| it.author.same_person(&issue.author));
        if own.any(|it| Prose::of(&it.body).withdrawal().is_some()) {
            let is_right = !issue.is_open() && own.all(|it| Prose::of(&it.body).is_assent());
            self.note(Kind::Status, Some((Confidence::High, is_right)));
        }
    }

    /// Scores the steps of a waiting issue. A close for silence was right if the reporter never
    /// came back, and removing the needs-info label was right if a maintainer did so too.
    fn silences(&mut self, issue: &Ticket, statuses: &Statuses) {
        let snapshot = statuses.snapshot;
        let settings = &snapshot.settings.issues;
        let patience = SignedDuration::from_hours(
            24 * (i64::from(settings.nudge_days) + i64::from(settings.close_days)),
        );
        let labellings = issue.events.iter().filter(|event| {
            event
                .kind
                .label()
                .is_some_and(|label| settings.is_needs_info(label))
        });
        let moments: std::collections::BTreeSet<_> = issue
            .comments
            .iter()
            .map(|comment| comment.created_at)
            .chain(labellings.map(|event| event.at))
            .collect();
        for &at in &moments {
            let then = issue.as_of(at);
            let status = issue::status(&then, statuses);
            match (&status.state, &status.question) {
                (IssueState::Waiting, Some(question))
                    if question.at == at && settings.nudge_days.min(settings.close_days) >= 0 =>
                {
                    let Some(due) = at
                        .checked_add(patience)
                        .ok()
                        .filter(|due| *due < snapshot.now)
                    else {
                        continue;
                    };
                    let stayed_silent =
                        moments.range(at..=due).count() == 1 && issue.as_of(due).is_open();
                    let came_back = issue.comments.iter().any(|comment| {
                        comment.created_at > due && comment.author.same_person(&issue.author)
                    });
                    let confidence = if status.needs_info_label.is_some() {
                        Confidence::High
                    } else {
                        Confidence::Medium
                    };
                    self.note(STALE, stayed_silent.then_some((confidence, !came_back)));
                }
                (IssueState::Answered(answer), Some(_)) if answer.at == at => {
                    let removal = status
                        .needs_info_label
                        .as_deref()
                        .map(|it| EventKind::Unlabeled(it.into()));
                    let was_removed = |removal| {
                        issue
                            .events
                            .iter()
                            .any(|event| event.at >= at && event.kind == removal)
                    };
                    self.note(
                        WAITING,
                        removal.map(|removal| (Confidence::High, was_removed(removal))),
                    );
                }
                _ => {}
            }
        }
    }
}
