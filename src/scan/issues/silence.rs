//! The steps of an issue that waits or is idle: the nudge, the close, and taking the labels off
//! after an answer.

use super::OpenIssue;
use crate::domain::action::Action;
use crate::domain::item::{Case, Confidence, Evidence, Finding, NextStep, Urgency};
use crate::domain::status::{IssueState, Warning};
use crate::domain::ticket::CloseReason;
use crate::domain::ticket::Comment;
use crate::learn::Family;
use crate::prose::{Prose, Topic};
use crate::scan::stale::marked_by_hand;
use crate::text::elapsed_days;
use jiff::Timestamp;

/// Whether `days` has reached the limit. A negative limit is never reached.
fn is_past(days: i64, limit: i32) -> bool {
    limit >= 0 && days >= limit.into()
}

/// A remark with more words than this may be a diagnosis or a confirmation, which no pattern can
/// recognise.
const SHORT_REMARK_WORDS: usize = 12;
/// A question with more words than this counts as a discussion.
const SHORT_QUESTION_WORDS: usize = 30;

impl OpenIssue<'_> {
    /// Takes off the needs-info label after an answer, and a stale label that no longer holds.
    pub(super) fn label_removal(self) -> Option<Finding> {
        let status = self.status;
        let stale = status.stale_label.as_deref().zip(self.why_not_stale());
        if let (IssueState::Answered(answer), Some(label)) =
            (&status.state, &status.needs_info_label)
        {
            let remove = [&**label].into_iter().chain(stale.map(|(label, _)| label));
            let action = Action::Label {
                add: Vec::new(),
                remove: remove.map(str::to_owned).collect(),
            };
            return Some(
                self.answered(answer)
                    .recommend(action, Urgency::Medium)
                    .step(NextStep::RemoveNeedsInfo),
            );
        }
        let (label, (why, is_answer)) = stale?;
        let finding = self.finding(format!("It is marked {label}, but {why}."));
        Some(
            finding
                .propose(Action::remove_label(label), Urgency::Medium)
                .batch(is_answer)
                .step(NextStep::RemoveStaleLabel),
        )
    }

    /// Returns why the stale label no longer holds, and whether the reason is that someone
    /// answered.
    fn why_not_stale(self) -> Option<(String, bool)> {
        let status = self.status;
        let warning = status.warning.as_ref()?;
        if status.active_at <= warning.at && !matches!(status.state, IssueState::Answered(_)) {
            return Some((status.never_stale.as_deref()?.to_owned(), false));
        }
        let rule = self.snapshot.settings.stale_terms(self.issue).rule;
        let why = format!("someone has replied since {}", warning.at.strftime("%F"));
        rule.is_none_or(|it| !it.keeps_label_after_reply)
            .then_some((why, true))
    }

    fn may_go_stale(self) -> bool {
        self.status.never_stale.is_none() && !self.issue.has_label("parked")
    }

    /// Whether the reporter has ever written after a maintainer did. If so, they have done their
    /// part.
    fn has_reporter_answered(self) -> bool {
        let is_reporters = |it: &&Comment| it.author.same_person(&self.issue.author);
        let said = self
            .issue
            .comments
            .iter()
            .filter(|it| it.is_a_persons_word());
        said.skip_while(|it| is_reporters(it) || !self.statuses.maintainers.include(&it.author))
            .any(|it| is_reporters(&it))
    }

    /// How many words people other than the reporter have written after that time. tidewatch's own
    /// are not counted.
    fn words_of_others_after(self, time: Timestamp) -> usize {
        let said = self
            .issue
            .comments
            .iter()
            .filter(|it| it.is_a_persons_word() && it.created_at > time);
        said.filter(|it| !it.author.same_person(&self.issue.author) && !it.by_product())
            .map(|it| it.body.split_whitespace().count())
            .sum()
    }

    fn words_of_others(self) -> usize {
        self.words_of_others_after(Timestamp::MIN)
    }

    /// Whether the reporter still owes an answer that the issue depends on, and nobody has
    /// discussed the issue since the question.
    ///
    /// Without a needs-info label, only a short question earns a reminder, and only one.
    fn may_be_nudged(self) -> bool {
        let issue = self.issue;
        let mut others = issue
            .comments
            .iter()
            .filter(|it| it.is_a_persons_word() && !it.author.same_person(&issue.author));
        let was_reminded =
            others.clone().count() > 1 && issue.last_word().is_some_and(|it| it.by_product());
        let was_asked_last = others
            .clone()
            .next_back()
            .is_some_and(|it| Prose::of(&it.body).asks_for_information());
        let is_owed = if self.status.needs_info_label.is_some() {
            was_asked_last || !self.has_reporter_answered()
        } else {
            was_asked_last
                && !was_reminded
                && !self.has_reporter_answered()
                && self.words_of_others() <= SHORT_QUESTION_WORDS
                && !others.any(|it| Prose::of(&it.body).touches_on(Topic::Confirmation))
        };
        let question = self.status.question.as_ref();
        let was_discussed_since =
            question.is_some_and(|it| self.words_of_others_after(it.at) > SHORT_REMARK_WORDS);
        is_owed
            && issue.author.login.is_some()
            && !self.status.is_vouched_for
            && !was_discussed_since
    }

    pub(super) fn waiting(self) -> Finding {
        let Self {
            issue,
            status,
            snapshot,
            ..
        } = self;
        let terms = snapshot.settings.stale_terms(issue);
        let settings = terms.issues;
        let asked_at = status
            .question
            .as_ref()
            .map_or(status.active_at, |it| it.at);
        let question = status.question.iter().map(|it| it.evidence.clone());
        let days = snapshot.days_since(status.active_at.max(asked_at));
        if !self.may_go_stale() || !is_past(days, settings.nudge_days) || !self.may_be_nudged() {
            let waited = elapsed_days(snapshot.days_since(asked_at));
            return self
                .finding(format!(
                    "It has waited on {} for {waited}.",
                    issue.author.name()
                ))
                .evidence(question)
                .flag("waiting on reporter", Urgency::None);
        }
        // Without the label it is not certain that anything is owed, so the nudge does not threaten
        // a close, unless the project has a stale workflow of its own.
        let is_warning = status.needs_info_label.is_some() || terms.rule.is_some();
        let without_deadline = [("deadline", "")];
        let particulars = if is_warning {
            &[][..]
        } else {
            &without_deadline
        };
        let body = settings
            .nudge_text
            .fill_with(particulars, issue, snapshot)
            .trim_end()
            .to_owned();
        let nudge = Action::Comment {
            nudge: is_warning || Prose::of(&body).announces_a_close(),
            body,
        };
        // A label says for certain that an answer is awaited; a question mark only suggests it.
        let confidence = match status.needs_info_label {
            Some(_) => Confidence::High,
            None => Confidence::Medium,
        };
        self.finding(format!(
            "Silent for {days} days after a question; the limit is {}.",
            settings.nudge_days
        ))
        .evidence(question)
        .confidence(confidence)
        .propose(nudge, Urgency::Low)
        .step(NextStep::NudgeReporter)
    }

    pub(super) fn warned(self) -> Finding {
        let finding = match self.status.warning.as_ref().filter(|_| self.may_go_stale()) {
            Some(warning) => marked_by_hand(self.issue, self.snapshot)
                .unwrap_or_else(|| self.after_warning(warning)),
            None => self
                .finding("It was warned, and has been silent since.")
                .flag("warned", Urgency::None),
        };
        finding
            .evidence(self.status.question.iter().map(|it| it.evidence.clone()))
            .step(NextStep::CloseAsSilent)
    }

    fn after_warning(self, warning: &Warning) -> Finding {
        let Self {
            issue, snapshot, ..
        } = self;
        let terms = snapshot.settings.stale_terms(issue);
        let settings = &terms.issues;
        let warned = Evidence {
            text: format!("Warned on {}", warning.at.strftime("%F")),
            url: warning.url.clone(),
        };
        let days = snapshot.days_since(warning.at);
        if !is_past(days, settings.close_days) {
            return self
                .finding(format!("Nudged {} ago.", elapsed_days(days)))
                .evidence([warned])
                .flag("nudged", Urgency::None);
        }
        let comment =
            settings
                .close_text
                .fill_with(&[("warning", &warning.cited())], issue, snapshot);
        self.finding(format!(
            "No answer {days} days after the nudge; the limit is {}.",
            settings.close_days
        ))
        .evidence([warned])
        .propose(
            Action::close(comment, terms.close_reason()),
            Urgency::Medium,
        )
        .batch(snapshot.settings.closes_stale())
        .unless_in_doubt(terms.doubt)
    }

    pub(super) fn quiet(self) -> Finding {
        let by_tidy = self.backlog.and_then(|it| it.verdict_on_quiet(self.issue));
        match by_tidy {
            Some(verdict) if !verdict.action().is_keep() => {
                let step = if verdict.action().ends_subject() {
                    NextStep::CloseAsStale
                } else {
                    NextStep::Defer
                };
                verdict.step(step).case(Case::StaleIssue)
            }
            Some(verdict) if self.snapshot.settings.has_backlog_rules() => {
                verdict.case(Case::StaleIssue)
            }
            Some(_) => self.by_family().case(Case::StaleIssue),
            None => self.by_family(),
        }
    }

    fn by_family(self) -> Finding {
        let Self {
            issue, snapshot, ..
        } = self;
        let terms = snapshot.settings.stale_terms(issue);
        let days = snapshot.days_since(self.status.active_at);
        let row = |more: &str| {
            self.finding(format!(
                "Idle for {days} days; the limit is {}.{more}",
                terms.limit_days
            ))
            .confidence(Confidence::Medium)
        };
        // The issue is parked, or the backlog's own rules have found a reason to keep it.
        if snapshot.settings.has_backlog_rules() || issue.has_label("parked") {
            return row("").flag("quiet", Urgency::None);
        }
        let can_be_asked = issue.author.login.is_some()
            && !issue.author.is_bot()
            && !issue.author.is_viewer
            && !self.status.is_vouched_for
            && !self.has_reporter_answered()
            && self.words_of_others() <= SHORT_REMARK_WORDS;
        match self.family {
            Some(Family::Bug) if can_be_asked && terms.issues.nudge_days >= 0 => {
                let body = terms.issues.quiet_text.fill(issue, snapshot);
                row(" It is a bug, which may be gone.")
                    .propose(Action::Comment { body, nudge: true }, Urgency::Low)
                    .step(NextStep::AskIfStillSo)
            }
            Some(Family::Question) if self.was_answered() => {
                let comment = terms.issues.answered_text.fill(issue, snapshot);
                row(" It is a question that a maintainer answered.")
                    .propose(Action::close(comment, CloseReason::Completed), Urgency::Low)
                    .step(NextStep::CloseAsAnswered)
                    .unless_in_doubt(terms.doubt)
            }
            _ => row("").flag("quiet", Urgency::Info),
        }
    }

    /// Whether an outsider asked, and a maintainer's answer is the last comment apart from thanks.
    fn was_answered(self) -> bool {
        let (issue, maintainers) = (self.issue, &self.statuses.maintainers);
        let said = issue.comments.iter().filter(|it| it.is_a_persons_word());
        let last_word = said
            .map(|it| (&it.author, Prose::of(&it.body)))
            .rfind(|(_, prose)| !prose.is_assent());
        !maintainers.include(&issue.author)
            && !issue
                .labels
                .iter()
                .any(|it| it.to_lowercase().contains("discussion"))
            && last_word.is_some_and(|(author, prose)| {
                maintainers.include(author) && !prose.is_open_ended()
            })
    }
}
