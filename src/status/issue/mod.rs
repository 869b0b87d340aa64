//! Where an issue stands.

mod asking;
mod duplicate;
mod exemption;
mod warning;

pub use duplicate::RepeatedIssue;

use super::idleness::is_past_limit;
use super::{ReadComment, Statuses, landing, statements};
use crate::domain::item::Evidence;
use crate::domain::status::Turn;
use crate::domain::status::{FixPlace, IssueState, IssueStatus, Remark, SaidFixed, Warning};
use crate::domain::ticket::EventKind;
use crate::domain::ticket::{Comment, State, Ticket};
use crate::prose::LONGEST_QUOTE;
use crate::prose::names::LabelMeaning;
use crate::prose::{Promise, Topic};
use crate::text::fit;

/// The comments that people wrote on an issue, with what is needed to tell their roles.
struct Talk<'a> {
    issue: &'a Ticket,
    statuses: &'a Statuses<'a>,
    said: Vec<ReadComment<'a>>,
    /// Whether the issue was opened by a person who is not a maintainer.
    is_from_outsider: bool,
}

impl<'a> Talk<'a> {
    fn of(issue: &'a Ticket, statuses: &'a Statuses<'a>) -> Self {
        Self {
            issue,
            statuses,
            said: issue
                .comments
                .iter()
                .filter(|it| it.is_a_persons_word())
                .map(ReadComment::of)
                .collect(),
            is_from_outsider: !issue.author.is_bot()
                && !statuses.maintainers.include(&issue.author),
        }
    }

    fn is_reporters(&self, comment: &Comment) -> bool {
        comment.author.same_person(&self.issue.author)
    }

    /// The position of the last comment of a maintainer who is not the reporter.
    fn maintainers_last_word(&self) -> Option<usize> {
        let maintainers = &self.statuses.maintainers;
        self.said
            .iter()
            .rposition(|it| !self.is_reporters(it) && maintainers.include(&it.author))
    }

    /// The latest reply or edit that no maintainer has spoken after.
    fn answer(
        &self,
        question: Option<&Remark>,
        warning: Option<&Warning>,
        has_label: bool,
    ) -> Option<Remark> {
        let last_word = self
            .maintainers_last_word()
            .map(|at| self.said[at].created_at);
        let asked_at = question.map(|it| it.at);
        let warned_at = warning.map(|it| it.at);
        // While the needs-info label is on, an answer counts even if a maintainer has spoken since,
        // because the label still has to come off.
        let unseen_since = if has_label {
            asked_at
        } else {
            asked_at.max(last_word)
        };
        let is_awaited = question.is_some() || warning.is_some();
        let is_answer = |comment: &ReadComment| {
            let at = Some(comment.created_at);
            let ends_warning = warning.is_some() && at > warned_at && at > last_word;
            let is_reply = question.is_some()
                || (self.is_from_outsider && last_word.is_some() && !comment.prose.is_assent());
            ends_warning
                || (self.is_reporters(comment) && is_reply && at > unseen_since.max(warned_at))
        };
        let reply = self
            .said
            .iter()
            .rfind(|it| is_answer(it))
            .map(|it| remark(self.issue, it, it.prose.text()));
        let edit = self
            .issue
            .edited_by_author_at()
            .filter(|at| is_awaited && Some(*at) > unseen_since.max(warned_at))
            .map(|at| {
                let by = self.issue.author.name().to_owned();
                let text = format!("{by} edited it on {}", at.strftime("%F"));
                Remark {
                    by,
                    at,
                    evidence: Evidence::linked(text, &self.issue.url),
                }
            });
        reply.into_iter().chain(edit).max_by_key(|it| it.at)
    }

    /// Returns an answer that a stale bot's warning would hide. Such a bot warns no matter whose
    /// turn it is, so its warning does not hand an answered question back to the reporter.
    fn answer_before_a_bots_warning(
        &self,
        question: Option<&Remark>,
        warning: Option<&Warning>,
        has_label: bool,
    ) -> Option<Remark> {
        warning.filter(|it| !it.is_from_maintainer)?;
        self.answer(question, None, has_label)
    }

    /// Returns the last comment by any maintainer and its promise, if it promises work.
    fn promise(&self) -> Option<(&ReadComment<'a>, &str)> {
        let last = self
            .said
            .iter()
            .rfind(|it| self.statuses.maintainers.include(&it.author))?;
        Some((last, last.prose.promise(Promise::OF_WORK)?))
    }

    fn is_vouched_for(&self) -> bool {
        let (issue, maintainers) = (self.issue, &self.statuses.maintainers);
        maintainers.include(&issue.author)
            || issue.count_events(&EventKind::Transferred) > 0
            || self.is_accepted()
            || issue.is_marked(LabelMeaning::Diagnosed)
            || self.said.iter().any(|it| {
                maintainers.include(&it.author) && it.prose.touches_on(Topic::Confirmation)
            })
    }

    /// Whether an issue that waits for a maintainer waits for the operator in particular.
    fn is_viewers(&self, state: &IssueState, warning: Option<&Warning>) -> bool {
        let repository = self.statuses.snapshot.repository.as_ref();
        let is_assigned = self
            .issue
            .assignees
            .iter()
            .any(|login| repository.is_some_and(|it| it.is_viewer(login)));
        let mut ours = self
            .issue
            .comments
            .iter()
            .filter(|it| self.statuses.maintainers.include(&it.author) || it.author.is_viewer);
        let spoke_last = ours.next_back().is_some_and(|it| it.author.is_viewer);
        let is_answer = matches!(state, IssueState::Answered(_) | IssueState::Withdrawn(_))
            || warning.is_some();
        matches!(state, IssueState::NeedsReply(Some(_)))
            || is_assigned
            || (is_answer && spoke_last)
            || self.statuses.maintainers.is_viewer_alone()
    }

    /// Returns the reporter's last comment, if it withdraws the issue. It does not count if anyone
    /// has said more than thanks since, because they may want the issue kept open.
    fn withdrawal(&self) -> Option<Remark> {
        let position = self.said.iter().rposition(|it| self.is_reporters(it))?;
        let comment = &self.said[position];
        let sentence = comment.prose.withdrawal()?;
        let stands = self.said[position + 1..]
            .iter()
            .all(|it| it.prose.is_assent())
            && !self.issue.was_reopened_after(comment.created_at);
        stands.then(|| remark(self.issue, comment, sentence))
    }

    /// Returns the claim that the issue is fixed, from a merged pull request or else from a
    /// maintainer.
    fn said_fixed(&self) -> Option<SaidFixed> {
        let Self {
            issue, statuses, ..
        } = self;
        let snapshot = statuses.snapshot;
        let by_pull = snapshot.merges.fixes.get(&issue.number).filter(|fix| {
            fix.merged_at > issue.created_at && !issue.was_reopened_after(fix.merged_at)
        });
        let (place, said) = match by_pull {
            Some(fix) => {
                let text = format!(
                    "#{}, merged on {}: \"{}\"",
                    fix.pull,
                    fix.merged_at.strftime("%F"),
                    fix.quote
                );
                let evidence = Evidence::linked(text, &fix.url);
                (
                    FixPlace::Pull(fix.pull),
                    Remark {
                        by: format!("#{}", fix.pull),
                        at: fix.merged_at,
                        evidence,
                    },
                )
            }
            None => statements::fixer(issue, &statuses.maintainers)?,
        };
        let mut waits_on = None;
        if let FixPlace::Pull(number) = place {
            let merged = snapshot
                .merges
                .pulls
                .get(&number)
                .map(|it| (&it.base, it.merged_at));
            let cited = snapshot
                .ticket(number)
                .filter(|it| it.state == State::Merged);
            let cited = cited.and_then(|it| {
                Some((
                    &it.pull.as_deref()?.base,
                    it.closed_at().unwrap_or(it.updated_at),
                ))
            });
            let (base, merged_at) = by_pull
                .map(|it| (&it.base, it.merged_at))
                .or(merged)
                .or(cited)?;
            if !landing::has_landed(base, merged_at, snapshot) {
                waits_on = Some(base.clone());
            }
        }
        // Any comment but plain agreement counts as an objection, because only a person can tell
        // whether it means that something remains.
        let mut since = self.said.iter().filter(|it| it.created_at >= said.at);
        let agrees = |comment: &ReadComment| {
            comment.prose.only_agrees_with_fix()
                || (self.is_reporters(comment) && comment.prose.withdrawal().is_some())
        };
        let objection = since
            .find(|it| !agrees(it))
            .map(|it| remark(issue, it, &it.body));
        Some(SaidFixed {
            place,
            remark: said,
            objection,
            waits_on,
        })
    }
}

pub fn remark(issue: &Ticket, comment: &Comment, quote: &str) -> Remark {
    let by = comment.author.name().to_owned();
    let text = format!(
        "{by} on {}: \"{}\"",
        comment.created_at.strftime("%F"),
        fit(quote.trim(), LONGEST_QUOTE)
    );
    Remark {
        by,
        at: comment.created_at,
        evidence: Evidence::linked(text, issue.url_of(comment)),
    }
}

/// Works out where an issue stands. The backtest also calls this on past versions of issues.
pub fn status<'a>(issue: &'a Ticket, statuses: &'a Statuses<'a>) -> IssueStatus {
    let snapshot = statuses.snapshot;
    let terms = snapshot.settings.stale_terms(issue);
    let talk = Talk::of(issue, statuses);
    let label = |is_it: &dyn Fn(&str) -> bool| {
        let found = issue.labels.iter().find(|it| is_it(it));
        found.map(|it| Box::<str>::from(it.as_str()))
    };
    let needs_info_label = label(&|name| terms.issues.is_needs_info(name));
    let stale_label = label(&|name| terms.issues.is_stale_label(name));
    let active_at = issue.last_activity().at;
    let is_old = is_past_limit(active_at, terms.limit_days, snapshot);
    let pulls = statuses.open_fixes(issue.number);
    let question = talk.question(needs_info_label.as_deref(), is_old);
    let warning = talk.warning(stale_label.as_deref(), &terms);
    let never_stale = exemption::why_never_stale(issue, terms.exemption.as_deref(), snapshot);

    let was_attended_to = question.is_some()
        || issue.has_label("parked")
        || needs_info_label.is_some()
        || talk.maintainers_last_word().is_some()
        || warning.as_ref().is_some_and(|it| it.is_from_maintainer);
    let (landed_fix, unlanded_fix) = match talk.said_fixed() {
        Some(fix) if fix.waits_on.is_some() => (None, Some(fix)),
        fix => (fix, None),
    };
    let mut promiser = None;
    let state = if let Some(fixed) = landed_fix {
        IssueState::Fixed(fixed.into())
    } else if let Some(withdrawal) = talk.withdrawal() {
        IssueState::Withdrawn(withdrawal.into())
    } else if !pulls.is_empty() || unlanded_fix.is_some() {
        IssueState::FixOpen
    } else if talk.is_from_outsider && !was_attended_to {
        IssueState::NeedsReply(None)
    } else if let Some(call) = talk.call_on_viewer(question.as_ref()) {
        IssueState::NeedsReply(Some(call.into()))
    } else if let Some(answer) = talk
        .answer(
            question.as_ref(),
            warning.as_ref(),
            needs_info_label.is_some(),
        )
        .or_else(|| {
            talk.answer_before_a_bots_warning(
                question.as_ref(),
                warning.as_ref(),
                needs_info_label.is_some(),
            )
        })
    {
        IssueState::Answered(answer.into())
    } else if never_stale.is_none() && warning.as_ref().is_some_and(|it| it.at >= active_at) {
        IssueState::Warned
    } else if question.is_some() {
        IssueState::Waiting
    } else if let Some((comment, sentence)) = talk.promise() {
        promiser = Some(&comment.author);
        IssueState::NeedsReply(Some(remark(issue, comment, sentence).into()))
    } else if is_old && never_stale.is_none() {
        IssueState::Quiet
    } else {
        IssueState::Active
    };
    let awaits_viewer = match promiser {
        Some(author) => author.is_viewer,
        None => state.turn() == Turn::Maintainer && talk.is_viewers(&state, warning.as_ref()),
    };
    IssueStatus {
        awaits_viewer,
        is_promised: promiser.is_some(),
        is_vouched_for: matches!(state, IssueState::Waiting | IssueState::Quiet)
            && talk.is_vouched_for(),
        state,
        active_at,
        is_old,
        pulls: pulls.into(),
        unlanded_fix: unlanded_fix.map(Box::new),
        question: question.map(Box::new),
        warning: warning.map(Box::new),
        needs_info_label,
        stale_label,
        never_stale: never_stale.map(Box::from),
        duplicate_of: statements::original(issue, &statuses.maintainers).map(Box::new),
    }
}
