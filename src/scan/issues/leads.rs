//! Leads are probable duplicates and probable fixes. They pre-fill nothing, and are answered with
//! yes or no.

use std::sync::Arc;

use super::endings::{close_as_duplicate, close_as_fixed};
use crate::domain::action::Action;
use crate::domain::item::Target;
use crate::domain::item::{Confidence, Evidence, Facts, Finding, Kind, Lead, Quota, Urgency};
use crate::domain::snapshot::Snapshot;
use crate::domain::snapshot::{Insight, Similar};
use crate::domain::status::{FixPlace, IssueState, IssueStatus};
use crate::domain::ticket::{CloseReason, State, Ticket};
use crate::status::Statuses;

/// Below this, two texts have little more in common than their project.
const LEAST_SCORE: f32 = 0.35;
/// A lower score is enough for two issues that share an error message or a stack frame.
const LEAST_SCORE_WITH_TRACE: f32 = 0.25;
/// A score stands out if only one issue in this many has a better one.
const RARITY: usize = 10;
/// With fewer issues than this, the scores do not show what is usual.
const LEAST_SAMPLE: usize = 20;

/// Whether duplicates are too rare here for leads to help. One issue in `RARITY` gets a lead, so if
/// the duplicates are fewer than a fifth of that, four leads in five must be wrong.
pub fn are_duplicates_too_rare(snapshot: &Snapshot) -> bool {
    let closed = || snapshot.issues().filter(|it| !it.is_open());
    let was_duplicate = |issue: &&Ticket| {
        issue.state == State::Closed(Some(CloseReason::Duplicate))
            || issue.labels.iter().any(|it| it.to_lowercase().contains("duplicate"))
            // GitHub itself marks a duplicate by this phrase.
            || issue.comments.iter().any(|it| it.body.starts_with("Duplicate of "))
    };
    closed().filter(was_duplicate).count() < closed().count() / (5 * RARITY)
}

pub struct Leads<'a> {
    statuses: &'a Statuses<'a>,
    least_for_duplicate: f32,
    least_for_fix: f32,
}

fn score_threshold(mut scores: Vec<f32>) -> f32 {
    scores.sort_by(|a, b| b.total_cmp(a));
    let usual = scores
        .get(scores.len() / RARITY)
        .filter(|_| scores.len() >= LEAST_SAMPLE);
    usual.map_or(LEAST_SCORE, |score| score.max(LEAST_SCORE))
}

impl<'a> Leads<'a> {
    /// The scores in `all` decide how high a score must be to stand out.
    pub fn new<'i>(
        statuses: &'a Statuses<'a>,
        all: impl Iterator<Item = &'i Arc<Insight>> + Clone,
    ) -> Self {
        let best = |list: fn(&Insight) -> &[Similar]| {
            all.clone()
                .map(|it| list(it).first().map_or(0.0, |best| best.score))
                .collect()
        };
        Self {
            statuses,
            least_for_duplicate: score_threshold(best(|it| &it.similar)),
            least_for_fix: score_threshold(best(|it| &it.maybe_fixed_by)),
        }
    }

    pub fn of(&self, issue: &Ticket, status: &IssueStatus) -> impl Iterator<Item = Finding> {
        let has_a_course = matches!(status.state, IssueState::Fixed(_) | IssueState::FixOpen);
        let insight = self
            .statuses
            .snapshot
            .insight(issue.number)
            .filter(|_| !has_a_course && status.never_stale.is_none());
        let reading = self.statuses.snapshot.reading(&Target::of_ticket(issue));
        let read = reading
            .filter(|it| it.is_sure())
            .and_then(|it| it.of_ticket());
        let holds =
            |lead: &Similar| read.is_none_or(|it| !it.dropped_leads.contains(&lead.number()));
        let duplicate = insight
            .and_then(|it| self.original(issue, it))
            .filter(holds)
            .map(|it| self.maybe_duplicate(issue, it));
        let fixed = insight
            .and_then(|it| self.fix(issue, it))
            .filter(holds)
            .map(|it| self.maybe_fixed(issue, it));
        duplicate.into_iter().chain(fixed)
    }

    pub fn original(&self, issue: &Ticket, insight: &Insight) -> Option<Similar> {
        let snapshot = self.statuses.snapshot;
        let best = *insight.similar.first()?;
        let other = snapshot.ticket(best.number())?;
        let least = if insight.shares_trace {
            LEAST_SCORE_WITH_TRACE
        } else {
            self.least_for_duplicate
        };
        // Two kinds of likeness do not count. One author's issues are alike because they follow a
        // pattern, and a reporter who links the other issue has already told the two apart.
        let is_series = other.author.same_person(&issue.author);
        let is_linked =
            || crate::prose::references(&issue.body, &snapshot.repo).any(|it| it == other.number);
        // An issue that was fixed before this one was opened is not what this one reports.
        let is_over = match other.state {
            State::Closed(Some(CloseReason::Duplicate)) => true,
            State::Closed(Some(CloseReason::Completed)) => {
                !insight.shares_trace && other.closed_at().is_some_and(|at| at < issue.created_at)
            }
            _ => false,
        };
        (best.score >= least && !is_series && !is_over && !is_linked()).then_some(best)
    }

    pub fn fix(&self, issue: &Ticket, insight: &Insight) -> Option<Similar> {
        let best = *insight.maybe_fixed_by.first()?;
        let pull = self.statuses.snapshot.merges.pulls.get(&best.number())?;
        // If the issue was reopened or written on after the merge, the merge is taken not to have
        // fixed it.
        let was_outlived = issue.was_reopened_after(pull.merged_at)
            || issue
                .comments
                .iter()
                .any(|it| it.is_a_persons_word() && it.created_at > pull.merged_at);
        (best.score >= self.least_for_fix && !was_outlived).then_some(best)
    }

    /// Starts a lead's finding. In its quota, new issues rank first, and then the likeliest leads.
    fn row(
        &self,
        kind: Kind,
        quota: Quota,
        issue: &Ticket,
        other: Similar,
        reason: String,
    ) -> Finding {
        let is_new = issue.created_at > self.statuses.snapshot.sitting.news_since();
        let worth = 10_000 * i64::from(is_new) + (1000.0 * other.score) as i64;
        Finding::on_ticket(kind, issue, reason)
            .confidence(Confidence::Low)
            .candidate(quota, worth)
    }

    fn maybe_duplicate(&self, issue: &Ticket, other: Similar) -> Finding {
        let snapshot = self.statuses.snapshot;
        let number = other.number();
        let original = &snapshot.tickets[&number];
        let reason = match snapshot.insight(issue.number) {
            Some(insight) if insight.shares_trace => {
                format!("It has an error message or a stack frame in common with #{number}.")
            }
            _ => format!("It is closer to #{number} than issues here usually are."),
        };
        self.row(
            Kind::MaybeDuplicate,
            Quota::MaybeDuplicate,
            issue,
            other,
            reason,
        )
        .facts(Facts::MaybeDuplicate {
            of: number,
            score: other.rounded_score(),
        })
        .evidence([Evidence::linked(
            format!("#{number} {} ({})", original.title, original.state),
            &original.url,
        )])
        .lead(Lead {
            about: number,
            if_yes: close_as_duplicate(issue, number, snapshot),
            question: None,
        })
        .flag(&format!("same as #{number}?"), Urgency::Low)
    }

    fn maybe_fixed(&self, issue: &Ticket, other: Similar) -> Finding {
        let snapshot = self.statuses.snapshot;
        let number = other.number();
        let pull = &snapshot.merges.pulls[&number];
        let how = if pull.mentions.contains(&issue.number) {
            "mentions it"
        } else {
            "reads like it"
        };
        let url = snapshot
            .repository
            .as_ref()
            .map(|it| format!("{}/pull/{number}", it.url));
        let text = format!(
            "#{number} {}, merged on {}",
            pull.title,
            pull.merged_at.strftime("%F")
        );
        let ask = snapshot.settings.issues.maybe_fixed_text.fill_with(
            &[("pull", &format!("#{number}"))],
            issue,
            snapshot,
        );
        self.row(
            Kind::MaybeFixed,
            Quota::MaybeFixed,
            issue,
            other,
            format!("#{number} was merged since, and {how}."),
        )
        .facts(Facts::MaybeFixed {
            pull: number,
            score: other.rounded_score(),
        })
        .evidence([Evidence {
            text,
            url: url.map(Into::into),
        }])
        .lead(Lead {
            about: number,
            if_yes: close_as_fixed(issue, &FixPlace::Pull(number), snapshot),
            question: Some(Action::comment(ask)),
        })
        .flag(&format!("fixed by #{number}?"), Urgency::Low)
    }
}
