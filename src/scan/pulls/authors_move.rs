//! What can be done while the move is the author's: ask, run the checks again, warn, and in the end
//! close.

use super::{OpenPull, PATIENCE_DAYS};
use crate::domain::action::Action;
use crate::domain::item::{Confidence, Evidence, Finding, NextStep, Urgency};
use crate::domain::settings::Template;
use crate::domain::snapshot::Tally;
use crate::domain::status::{PullState, Warning};
use crate::domain::ticket::{Author, Check, CheckOutcome, CloseReason, Comment};
use crate::prose::names::LabelMeaning;
use crate::prose::{Prose, Topic};
use crate::status::idleness::is_past_limit;
use crate::text::{code, count, elapsed_days};

/// GitHub does not rerun a workflow run that is older than this.
const RERUN_DAYS: i64 = 30;

impl<'a> OpenPull<'a> {
    /// Returns why there is no point in writing to the author, if there is such a reason.
    fn why_unreachable(self) -> Option<&'static str> {
        let author = &self.ticket.author;
        if author.is_viewer {
            Some("It is your own")
        } else if author.is_bot() {
            Some("A bot opened it")
        } else if self.maintainers.include(author) {
            Some("A maintainer opened it")
        } else {
            author
                .login
                .is_none()
                .then_some("Its author's account is gone")
        }
    }

    /// Whether the author has written since the last feedback.
    fn has_author_answered(self) -> bool {
        let feedback = self.status.feedback.last().map(|it| it.at);
        let mut own = self
            .ticket
            .all_comments()
            .filter(|it| it.author.same_person(&self.ticket.author));
        feedback.is_some_and(|at| own.any(|it| it.created_at > at))
    }

    pub(super) fn since_push(self) -> impl Iterator<Item = &'a Comment> {
        self.ticket
            .comments
            .iter()
            .filter(move |it| it.created_at >= self.status.pushed_at)
    }

    fn filled(self, text: &Template, warning: Option<&Warning>) -> String {
        let particulars = [
            ("base", code(&self.pull.base)),
            ("owed", self.owed()),
            ("date", self.status.active_at.strftime("%F").to_string()),
            ("warning", warning.map(Warning::cited).unwrap_or_default()),
        ];
        let particulars = particulars
            .each_ref()
            .map(|(name, value)| (*name, value.as_str()));
        text.fill_with(&particulars, self.ticket, self.snapshot)
    }

    /// Whether the pull request went quiet while it waited for the maintainers, and has only come
    /// to conflict since.
    fn was_left_waiting(self) -> bool {
        self.status.state_if_alive == PullState::Conflicting
            && self.status.feedback.is_empty()
            && self.status.reservation.is_none()
    }

    /// Returns a sentence that tells the author what the pull request needs.
    fn owed(self) -> String {
        let base = code(&self.pull.base);
        match self.status.state_if_alive {
            PullState::Draft => "It is still a draft.".to_owned(),
            PullState::Failing => "Its checks fail.".to_owned(),
            PullState::Conflicting if self.was_left_waiting() => {
                format!("Sorry that it was left waiting; by now it conflicts with {base}.")
            }
            PullState::Conflicting => {
                format!("It conflicts with {base}, and the last feedback above has no answer.")
            }
            _ => "Feedback above is waiting for you.".to_owned(),
        }
    }

    fn with_feedback(self, finding: Finding) -> Finding {
        let latest = self.status.feedback.iter().rev().take(3);
        let latest = latest.chain(
            self.status
                .reservation
                .iter()
                .filter(|_| self.status.feedback.is_empty()),
        );
        finding.evidence(latest.map(|it| it.evidence.clone()))
    }

    pub(super) fn conflicting(self) -> Finding {
        let source = match (&self.status.labels.conflict, self.pull.conflicts) {
            (_, Some(_)) => String::new(),
            (Some(label), None) => format!(", going by the label {label}"),
            (None, None) => ", as a trial merge shows".to_owned(),
        };
        let days = self.silent_days();
        let finding = self.finding(format!(
            "It conflicts with {}{source}, and has been quiet for {}.",
            self.pull.base,
            elapsed_days(days)
        ));
        // The author's "rebased" is about an earlier conflict, so it does not show that they know
        // of this one.
        let tells = |author: &Author, body: &str| {
            let prose = Prose::of(body);
            let is_report =
                author.same_person(&self.ticket.author) && prose.touches_on(Topic::PastRebase);
            prose.touches_on(Topic::Conflicts) && !is_report
        };
        let comments = self
            .since_push()
            .filter(|it| it.by_product() || tells(&it.author, &it.body));
        let reviews = self
            .pull
            .reviews
            .iter()
            .filter(|it| tells(&it.author, &it.body));
        let reviews = reviews.filter_map(|it| {
            Some((
                &it.author,
                it.submitted_at.filter(|at| *at >= self.status.pushed_at)?,
                self.ticket.url.clone(),
            ))
        });
        let first = comments
            .map(|it| (&it.author, it.created_at, self.ticket.url_of(it)))
            .chain(reviews)
            .next();
        let by_comment = first.map(|(author, at, url)| {
            Evidence::linked(
                format!(
                    "{} has spoken of it, on {}",
                    author.name(),
                    at.strftime("%F")
                ),
                url,
            )
        });
        let by_label = self
            .status
            .labels
            .conflict
            .as_ref()
            .map(|it| Evidence::new(format!("The label {it} has said so")));
        if let Some(told) = by_comment.or(by_label) {
            return finding
                .evidence([told])
                .flag("conflicts; author knows", Urgency::None);
        }
        if self.ticket.has_lost_its_fork() {
            let gone = Evidence::new("Its fork was deleted, so its author cannot push to it");
            return finding
                .evidence([gone])
                .flag("conflicts; fork deleted", Urgency::Low);
        }
        if days < PATIENCE_DAYS
            || self.why_unreachable().is_some()
            || self.status.labels.hold.is_some()
        {
            return finding;
        }
        let ask = Action::comment(self.filled(&self.snapshot.settings.pulls.rebase_text, None));
        self.prefill(finding, NextStep::AskForRebase, ask, Urgency::Low)
    }

    fn fails_on_base(self, check: &Check) -> bool {
        let known = &self.snapshot.check_notes.failing_on_base;
        let on_base = self.pull.base_sha.as_ref().and_then(|sha| known.get(sha));
        on_base.is_some_and(|(names, _)| names.contains(&check.name))
    }

    /// Proposes to run cancelled checks again. A new run uses the same merge commit and the same
    /// time limit, so it would not help a check that failed.
    pub(super) fn rerun(self) -> Option<Finding> {
        let checks = self.pull.checks.as_ref()?;
        let mut evidence = Vec::new();
        for check in checks.iter().filter(|it| it.wants_another_run()) {
            if check.has_failed() {
                return None;
            }
            let run = check.job?.run;
            let is_running = self
                .pull
                .checks_with(CheckOutcome::Pending)
                .any(|it| it.job.is_some_and(|job| job.run == run));
            if is_running
                || check
                    .started_at
                    .is_some_and(|at| self.snapshot.days_since(at) >= RERUN_DAYS)
            {
                return None;
            }
            evidence.push(Evidence {
                text: format!("Check {} was cancelled", check.name),
                url: check.url.clone(),
            });
        }
        let finding = self.finding(format!(
            "{}, which says nothing of the change itself.",
            evidence.first()?.text
        ));
        let finding = finding.evidence(evidence).confidence(Confidence::Medium);
        Some(self.prefill(finding, NextStep::Rerun, Action::Rerun, Urgency::Medium))
    }

    /// Returns the finding for checks that failed on the base too. Such a failure says nothing
    /// about the change until the base is fixed and the branch is updated from it.
    fn broken_by_base(self, failed: &[&Check]) -> Option<Finding> {
        let (notes, base) = (&self.snapshot.check_notes, &self.pull.base);
        if !notes.broken_by_base.contains(&self.pull.head_sha) {
            return None;
        }
        let names = Vec::from_iter(failed.iter().map(|it| it.name.as_str())).join(", ");
        let on_base = self
            .pull
            .base_sha
            .as_ref()
            .and_then(|sha| notes.failing_on_base.get(sha));
        let is_mended =
            on_base.is_some_and(|it| it.1) && !failed.iter().any(|it| self.fails_on_base(it));
        if !is_mended {
            let finding = self.finding(format!(
                "What fails here fails on {base} too: {names}. Running it again cannot help."
            ));
            return Some(finding.flag(&format!("{base} is broken too"), Urgency::None));
        }
        let finding = self.finding(format!(
            "What fails here failed on {base} too, and passes there now: {names}."
        ));
        if self.pull.refuses_update || self.status.update.is_some() {
            return Some(finding.flag("author to update", Urgency::None));
        }
        let update = Action::UpdateBranch {
            head: self.pull.head_sha.clone(),
        };
        Some(self.prefill(
            finding.confidence(Confidence::Medium),
            NextStep::UpdateBranch,
            update,
            Urgency::Medium,
        ))
    }

    pub(super) fn failing(self) -> Finding {
        let failed = Vec::from_iter(
            self.pull
                .checks
                .iter()
                .flatten()
                .filter(|it| it.has_failed()),
        );
        if let Some(finding) = self.broken_by_base(&failed) {
            return finding;
        }
        let reason = match &self.status.labels.failure {
            Some(label) if failed.is_empty() => {
                format!("No check can be read, and it is labelled {label}.")
            }
            _ => format!("{} failed on this head.", count(failed.len(), "check")),
        };
        let logs = &self.snapshot.check_notes.logs;
        let log = failed
            .iter()
            .find_map(|check| Some((check, logs.get(&check.job?.id)?.as_ref().ok()?)));
        let end = log.map(|(check, text)| Evidence {
            text: format!("The log of {} ends:\n{text}", check.name),
            url: check.url.clone(),
        });
        self.finding(reason)
            .evidence(end)
            .flag("checks fail", Urgency::None)
    }

    /// Returns the last comment, if a maintainer uses it to ask someone other than the author.
    fn question_to_others(self) -> Option<&'a Comment> {
        let last = self.ticket.last_word()?;
        let prose = Prose::of(&last.body);
        let calls_on = |login: &str| prose.mention_of(login).is_some();
        let is_for_others = self.maintainers.include(&last.author)
            && !last.author.same_person(&self.ticket.author)
            && prose.has_question()
            && prose.mentioned().any(calls_on)
            && !calls_on(self.ticket.author.name());
        is_for_others.then_some(last)
    }

    pub(super) fn changes_requested(self) -> Finding {
        let waited = elapsed_days(self.snapshot.days_since(self.status.turn_since));
        let author = if self.ticket.author.is_viewer {
            "you"
        } else {
            self.ticket.author.name()
        };
        let finding =
            self.with_feedback(self.finding(format!("Feedback has waited {waited} for {author}.")));
        let terms = self.snapshot.settings.stale_terms(self.ticket);
        // Other people's comments do not reset the author's time limit, but the nudge waits for a
        // pause so as not to interrupt them.
        let is_due = is_past_limit(self.status.turn_since, terms.limit_days, self.snapshot)
            && self.silent_days() >= PATIENCE_DAYS.min(terms.limit_days.into())
            && terms.exemption.is_none();
        if self
            .since_push()
            .any(|it| it.by_product() && !it.is_a_persons_word())
        {
            return finding.flag("nudged", Urgency::None);
        }
        let is_notice = |it: &Comment| {
            !it.author.same_person(&self.ticket.author) && Prose::of(&it.body).announces_a_close()
        };
        if self.since_push().any(is_notice) {
            return finding.flag("a close was announced", Urgency::Low);
        }
        if !is_due || self.why_unreachable().is_some() || self.has_author_answered() {
            return finding;
        }
        if let Some(question) = self.question_to_others() {
            let text = format!("{} last put a question to others", question.author.name());
            return finding
                .evidence([Evidence::linked(text, self.ticket.url_of(question))])
                .flag("stalled: whose move?", Urgency::Low);
        }
        let body = self.filled(&self.snapshot.settings.pulls.nudge_text, None);
        self.prefill(
            finding,
            NextStep::Nudge,
            Action::Comment { body, nudge: true },
            Urgency::Low,
        )
    }

    fn precedent(self) -> Option<Evidence> {
        let days = self.snapshot.settings.pulls.abandon_days;
        let endings = self
            .snapshot
            .past_pulls
            .values()
            .filter_map(|it| it.ending.as_ref());
        let silent = endings.filter(|it| it.longest_silence >= Some(days));
        let Tally { hits, of } = silent.map(|it| it.is_merged).collect();
        let pulls = count(of, "ended pull request");
        (of > 0).then(|| {
            Evidence::new(format!(
                "Of {pulls} here with no comment or review for \
            {days} days, {hits} were still merged"
            ))
        })
    }

    pub(super) fn abandoned(self) -> Finding {
        let state = match self.status.state_if_alive {
            PullState::Draft => "It is a draft",
            PullState::Conflicting if self.was_left_waiting() => {
                "It waited on us until it came to conflict"
            }
            PullState::Conflicting => "It conflicts, and has unanswered feedback",
            PullState::Failing => "Its checks fail",
            _ => "It has unanswered feedback",
        };
        let finding = self.finding(format!(
            "{state}; no one has touched it for {}.",
            elapsed_days(self.silent_days())
        ));
        let finding = self.with_feedback(finding).evidence(self.precedent());
        if let Some(why) = self.why_unreachable() {
            return finding
                .evidence([Evidence::new(format!("{why}, so there is no one to warn"))])
                .flag("abandoned", Urgency::Low);
        }
        let settings = &self.snapshot.settings;
        let Some(warning) = &self.status.warning else {
            if self.has_author_answered() {
                return finding
                    .evidence([Evidence::new(
                        "Its author has answered, so no warning is pre-filled",
                    )])
                    .flag("abandoned", Urgency::Low);
            }
            let warn = Action::Comment {
                body: self.filled(&settings.pulls.warn_text, None),
                nudge: true,
            };
            let confidence = if self.was_left_waiting() {
                Confidence::Medium
            } else {
                Confidence::High
            };
            return self.prefill(
                finding.confidence(confidence),
                NextStep::Warn,
                warn,
                Urgency::Low,
            );
        };
        let warned = format!("Warned on {}, with no answer", warning.at.strftime("%F"));
        let finding = finding.evidence([Evidence {
            text: warned,
            url: warning.url.clone(),
        }]);
        let terms = settings.stale_terms(self.ticket);
        if !(0..=self.snapshot.days_since(warning.at)).contains(&terms.issues.close_days.into()) {
            return finding.flag("warned", Urgency::None);
        }
        let mut labels = self.snapshot.repository.iter().flat_map(|it| &it.labels);
        let up_for_grabs = labels
            .find(|it| LabelMeaning::UpForGrabs.fits(&it.name) && !self.ticket.has_label(&it.name));
        let close = Action::close(
            self.filled(&settings.pulls.close_text, Some(warning)),
            CloseReason::NotPlanned,
        );
        let both = Action::all_of(
            [close]
                .into_iter()
                .chain(up_for_grabs.map(|it| Action::add_label(&it.name))),
        );
        self.prefill(finding, NextStep::Close, both, Urgency::Medium)
            .batch(settings.closes_stale())
            .unless_in_doubt(terms.doubt)
    }

    /// Takes off a stale label that no longer holds, because of an answer or an exemption.
    pub(super) fn label_removal(self) -> Option<Finding> {
        let terms = self.snapshot.settings.stale_terms(self.ticket);
        let label = self
            .ticket
            .labels
            .iter()
            .find(|it| terms.issues.is_stale_label(it))?;
        if let Some(why) = &terms.exemption {
            let reason = format!("It is marked {label}, but it is exempt by {why}.");
            let finding = self.finding(reason);
            return Some(finding.propose(Action::remove_label(label), Urgency::Medium));
        }
        let marked_at = self.ticket.labelled_at(label)?;
        // A commit may be dated long before its push, so the push is also dated by when a sync
        // first saw it and when its checks started.
        let sighting = self
            .snapshot
            .head_sightings
            .by_pull
            .get(&self.ticket.number);
        let seen_at = sighting.filter(|it| it.follows_another).map(|it| it.at);
        let checks = self.pull.checks.iter().flatten();
        let checked_at = checks.filter_map(|it| it.started_at).min();
        let is_answered = self
            .ticket
            .all_comments()
            .any(|it| it.created_at > marked_at && it.author.same_person(&self.ticket.author))
            || self.status.pushed_at > marked_at
            || seen_at.max(checked_at) > Some(marked_at);
        if !is_answered || terms.rule.is_some_and(|rule| rule.keeps_label_after_reply) {
            return None;
        }
        let reason = format!(
            "It was marked {label} on {}, and its author has been back.",
            marked_at.strftime("%F")
        );
        let finding = self.finding(reason);
        Some(finding.recommend(Action::remove_label(label), Urgency::Medium))
    }
}
