//! Works out an issue's next step from its status. The issue's one `status` item carries that step.

use jiff::Timestamp;

use super::{OpenIssue, endings};
use crate::conventions::health;
use crate::domain::action::Action;
use crate::domain::item::{Evidence, Facts, Finding, Kind, NextStep, Urgency};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::FixPlace;
use crate::domain::status::{IssueState, IssueStatus, Remark};
use crate::domain::ticket::{CloseReason, ReviewDecision, Ticket};
use crate::learn::{Family, empty_fields, parts_of_blank_template};
use crate::scan::readings;
use crate::status::issue::RepeatedIssue;
use crate::text::{elapsed_days, inert, span};

/// An issue that has waited longer than this gets a lower urgency.
const RECENT_DAYS: i64 = 30;

fn urgency_since(at: Timestamp, snapshot: &Snapshot) -> Urgency {
    if snapshot.days_since(at) <= RECENT_DAYS {
        Urgency::Medium
    } else {
        Urgency::Low
    }
}

impl OpenIssue<'_> {
    pub(super) fn finding(self, reason: impl Into<String>) -> Finding {
        Finding::on_ticket(Kind::Status, self.issue, reason)
    }

    fn ago(self, at: Timestamp) -> String {
        elapsed_days(self.snapshot.days_since(at)) + " ago"
    }

    /// Returns the issue's next step. The first rule that applies gives it, and a model's reading
    /// may supply or dispute one.
    pub(super) fn next_step(self, original: Option<&RepeatedIssue>) -> Finding {
        let Self {
            issue,
            status,
            snapshot,
            ..
        } = self;
        let is_done_with = matches!(
            status.state,
            IssueState::Fixed(_) | IssueState::Withdrawn(_)
        );
        let mut finding = match original {
            Some(original) if original.is_certain => self.duplicate(original),
            _ if !is_done_with && let Some(removal) = self.label_removal() => removal,
            Some(original) if !is_done_with => self
                .finding(format!(
                    "It repeats #{}, which is {}, nearly word for word.",
                    original.issue.number, original.issue.state
                ))
                .evidence([endings::about(original)])
                .flag(
                    &format!(
                        "repeats {}#{}",
                        if original.issue.is_open() {
                            ""
                        } else {
                            "closed "
                        },
                        original.issue.number
                    ),
                    Urgency::Low,
                ),
            _ => self.step_of_state(),
        };
        let is_fact = !finding.action().is_keep()
            && match &status.state {
                _ if original.is_some_and(|it| it.is_certain) => true,
                IssueState::Fixed(fixed) => matches!(fixed.place, FixPlace::Pull(_)),
                _ => false,
            };
        let obstacle = |step, action: &Action| self.obstacle_to(step, action);
        finding = readings::joined(finding, is_fact, obstacle, snapshot);
        if !finding.action().is_keep() && !is_done_with && health::is_superseded(issue, snapshot) {
            finding = finding.withdraw("superseded", "the code that it flags is gone");
        }
        let merged = snapshot
            .insight(issue.number)
            .into_iter()
            .flat_map(|it| &it.maybe_fixed_by);
        finding
            .unseen(self.statuses.unseen(issue))
            .facts(Facts::IssueStatus {
                awaiting_me: status.awaits_viewer,
                state: status.state.name(),
                turn: readings::turn(status.state.turn(), issue, snapshot),
                pulls: status.pulls.clone(),
                maybe_fixed_by: merged.map(|pull| pull.number()).collect(),
                duplicate_of: original.map(|it| it.issue.number),
            })
    }

    /// Returns the fact that speaks against a model's step, if there is one.
    fn obstacle_to(self, step: NextStep, action: &Action) -> Option<String> {
        match step {
            _ if action.ends_subject() && matches!(self.status.state, IssueState::FixOpen) => {
                Some("a fix for it has not landed yet".to_owned())
            }
            NextStep::CloseAsObsolete | NextStep::CloseAsTooVague | NextStep::Spam => {
                self.status.never_stale.as_deref().map(str::to_owned)
            }
            _ => None,
        }
    }

    fn step_of_state(self) -> Finding {
        let Self {
            issue,
            status,
            snapshot,
            ..
        } = self;
        match &status.state {
            IssueState::Fixed(fixed) => self.fixed(fixed),
            IssueState::Withdrawn(said) => {
                let comment = snapshot
                    .settings
                    .issues
                    .withdrawn_text
                    .fill(issue, snapshot);
                self.finding(format!("{} says that it is settled.", issue.author.name()))
                    .evidence([said.evidence.clone()])
                    .propose(
                        Action::close(comment, CloseReason::Completed),
                        Urgency::High,
                    )
                    .step(NextStep::CloseAsWithdrawn)
            }
            IssueState::FixOpen
                if status.pulls.is_empty()
                    && let Some(fix) = &status.unlanded_fix =>
            {
                let branch = fix.waits_on.as_deref().unwrap_or_default();
                self.finding(format!(
                    "Its fix is merged into {branch}, which has not reached the default branch."
                ))
                .evidence([fix.remark.evidence.clone()])
                .flag(&format!("fix on {branch}"), Urgency::None)
            }
            IssueState::FixOpen => with_open_fix(issue, status, snapshot),
            IssueState::NeedsReply(None) => unanswered(issue, self.family, snapshot),
            IssueState::NeedsReply(Some(promise)) if status.is_promised => {
                let finding = self
                    .finding(format!(
                        "{} made a promise {}.",
                        promise.by,
                        self.ago(promise.at)
                    ))
                    .evidence([promise.evidence.clone()]);
                if status.awaits_viewer {
                    finding.flag("you promised", Urgency::Low)
                } else {
                    finding.flag(&format!("{} promised", promise.by), Urgency::None)
                }
            }
            IssueState::NeedsReply(Some(call)) => self
                .finding(format!("{} called on you {}.", call.by, self.ago(call.at)))
                .evidence([call.evidence.clone()])
                .flag(
                    &format!("{} asks you", call.by),
                    urgency_since(call.at, snapshot),
                ),
            IssueState::Answered(answer) => self.answered(answer),
            IssueState::Warned => self.warned(),
            IssueState::Waiting => self.waiting(),
            IssueState::Quiet => self.quiet(),
            IssueState::Active => self.active(),
        }
    }

    pub(super) fn answered(self, answer: &Remark) -> Finding {
        let question = &self.status.question;
        let note = match question {
            Some(_) if answer.by == self.issue.author.name() => "reporter answered".to_owned(),
            _ => format!("{} replied", answer.by),
        };
        self.finding(format!("{} answered {}.", answer.by, self.ago(answer.at)))
            .evidence([answer.evidence.clone()])
            .evidence(question.iter().map(|it| it.evidence.clone()))
            .flag(&note, urgency_since(answer.at, self.snapshot))
    }

    fn active(self) -> Finding {
        let status = self.status;
        let kept = status
            .never_stale
            .as_ref()
            .map(|why| format!(" It never goes stale: {why}."));
        self.finding(format!(
            "Last active {}.{}",
            self.ago(status.active_at),
            kept.unwrap_or_default()
        ))
        .flag("active", Urgency::None)
    }
}

fn with_open_fix(issue: &Ticket, status: &IssueStatus, snapshot: &Snapshot) -> Finding {
    let pulls = status
        .pulls
        .iter()
        .filter_map(|number| snapshot.ticket(*number));
    let about = |ticket: &Ticket| {
        let standing = match &ticket.pull {
            Some(pull) if pull.draft => "a draft",
            Some(pull) if pull.conflicts == Some(true) => "in conflict",
            Some(pull) if pull.decision == Some(ReviewDecision::ChangesRequested) => {
                "changes requested"
            }
            Some(pull) if pull.decision == Some(ReviewDecision::Approved) => "approved",
            _ => "in review",
        };
        let idle = span(snapshot.now.as_second() - ticket.last_activity().at.as_second());
        let text = format!(
            "#{} {}, by {}: {standing}, last active {idle} ago",
            ticket.number,
            ticket.title,
            ticket.author.name()
        );
        Evidence::linked(text, &ticket.url)
    };
    Finding::on_ticket(
        Kind::Status,
        issue,
        "An open pull request says that it fixes it.",
    )
    .evidence(pulls.map(about))
    .flag(&format!("fix open: #{}", status.pulls[0]), Urgency::None)
}

fn unanswered(issue: &Ticket, family: Option<Family>, snapshot: &Snapshot) -> Finding {
    let urgency = urgency_since(issue.created_at, snapshot);
    let row = |reason: String| Finding::on_ticket(Kind::Status, issue, reason);
    // The reporter may have given the missing fields in a comment.
    let has_said_more = issue
        .comments
        .iter()
        .any(|it| it.author.same_person(&issue.author));
    let mut empty = empty_fields(issue, family, &snapshot.templates);
    if empty.is_empty() {
        empty = parts_of_blank_template(issue, &snapshot.templates);
    }
    if empty.is_empty() || has_said_more || issue.author.login.is_none() {
        return row(format!(
            "{} has waited {} for a maintainer's answer.",
            issue.author.name(),
            elapsed_days(snapshot.days_since(issue.created_at))
        ))
        .flag("needs a reply", urgency);
    }
    let settings = &snapshot.settings.issues;
    let fields = Vec::from_iter(empty.iter().map(|field| format!("- {}", inert(field)))).join("\n");
    let ask = Action::comment(settings.form_text.fill_with(
        &[("fields", &fields)],
        issue,
        snapshot,
    ));
    let mut labels = snapshot.repository.iter().flat_map(|it| &it.labels);
    let label = labels
        .find(|it| settings.is_needs_info(&it.name))
        .map(|it| Action::add_label(&it.name));
    row(format!(
        "It leaves required fields of the form empty: {}.",
        empty.join(", ")
    ))
    .propose(Action::all_of([ask].into_iter().chain(label)), urgency)
    .step(NextStep::AskForFields)
}
