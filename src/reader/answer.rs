//! A model's answer about an issue or a pull request, and the checks that make a reading of it.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::dossier::Dossier;
use super::draft;
use super::look_up::LookUp;
use super::ticket::TicketCase;
use crate::domain::action::{Action, Deferral};
use crate::domain::item::{Confidence, Evidence, NextStep};
use crate::domain::reading::{
    Advice, Conclusion, Reading, ReadingOrigin, TicketReading, fingerprint,
};
use crate::domain::status::Turn;
use crate::domain::ticket::{CloseReason, State, Ticket, same_login, same_name};
use crate::text::{fit, inert, short_sha};

pub const NOTHING_TO_DO: &str = "nothing-to-do";
pub const CANNOT_TELL: &str = "cannot-tell";
pub const UNGROUNDED: &str = "its answer cites what is not there";
/// Two lines of a narrow terminal.
pub const LONGEST_SUMMARY: usize = 200;
pub const MOST_GROUNDS: usize = 5;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TicketAnswer {
    summary: String,
    turn: Turn,
    step: String,
    argument: Option<String>,
    text: Option<String>,
    grounds: Vec<CitedGround>,
    confidence: Confidence,
    remains: Option<String>,
    #[serde(default)]
    dropped_leads: Vec<u64>,
    pub look_up: Option<LookUp>,
}

#[derive(Deserialize)]
struct CitedGround {
    source: String,
    quote: Option<String>,
}

/// The closed list of what a reading may pre-fill. No merge and no approval is on it.
pub fn steps_for(ticket: &Ticket) -> &'static [NextStep] {
    use NextStep as Step;
    match (&ticket.pull, ticket.state) {
        (None, State::Open) => &[
            Step::Reply,
            Step::AskForInformation,
            Step::CloseAsAnswered,
            Step::CloseAsFixed,
            Step::CloseAsObsolete,
            Step::CloseAsOutOfScope,
            Step::CloseAsTooVague,
            Step::CloseAsDuplicate,
            Step::Spam,
            Step::Defer,
            Step::Label,
        ],
        (None, _) => &[Step::Reply, Step::Reopen],
        (Some(_), State::Open) => &[
            Step::Reply,
            Step::Nudge,
            Step::RequestReview,
            Step::CloseAsWithdrawn,
            Step::CloseAsUnwanted,
        ],
        (Some(_), _) => &[Step::Reply],
    }
}

pub fn turns_for(ticket: &Ticket) -> &'static [Turn] {
    match ticket.pull {
        None => &[Turn::Maintainer, Turn::Reporter, Turn::Nobody],
        Some(_) => &[Turn::Maintainer, Turn::Author, Turn::Reviewer, Turn::Nobody],
    }
}

/// What an answer is checked against.
pub struct AnswerCheck<'a> {
    pub case: TicketCase<'a>,
    pub dossier: &'a Dossier,
    /// Gives the first release that has a commit.
    pub release_of: &'a dyn Fn(&str) -> Option<String>,
}

impl AnswerCheck<'_> {
    pub fn reading(&self, answer: &TicketAnswer) -> Result<Reading> {
        let ticket = self.case.ticket;
        ensure!(
            turns_for(ticket).contains(&answer.turn),
            "it gives the turn to nobody who has a part in it"
        );
        let ground = |it: &CitedGround| self.dossier.ground(&it.source, it.quote.as_deref());
        let grounds: Option<Vec<Evidence>> = answer.grounds.iter().map(ground).collect();
        let mut grounds = grounds.context(UNGROUNDED)?;
        grounds.truncate(MOST_GROUNDS);
        let listed = steps_for(ticket)
            .iter()
            .find(|step| <&str>::from(**step) == answer.step);
        let remains = answer.remains.as_deref().filter(|it| !it.trim().is_empty());
        let advice = match (answer.step.as_str(), listed) {
            (NOTHING_TO_DO, _) => Advice::NothingToDo,
            (CANNOT_TELL, _) => Advice::CannotTell,
            (_, None) => bail!("its step is not one that it may give"),
            (_, Some(NextStep::CloseAsFixed)) if let Some(rest) = remains => {
                grounds.push(Evidence::new(format!(
                    "Done only in part: {}",
                    fit(rest, LONGEST_SUMMARY)
                )));
                Advice::CannotTell
            }
            (_, Some(NextStep::Nudge)) if answer.turn != Turn::Author => Advice::CannotTell,
            (_, Some(&step)) => {
                ensure!(!grounds.is_empty(), "its step has no grounds");
                Advice::Step(step, self.action(step, answer)?.into())
            }
        };
        let summary = fit(answer.summary.trim(), LONGEST_SUMMARY);
        ensure!(!summary.is_empty(), "it gives no summary");
        Ok(Reading {
            fingerprint: fingerprint(ticket, None),
            origin: ReadingOrigin::Whole,
            summary,
            confidence: answer.confidence,
            grounds,
            conclusion: Conclusion::Ticket(TicketReading {
                turn: answer.turn,
                advice,
                dropped_leads: answer.dropped_leads.clone(),
            }),
        })
    }

    fn action(&self, step: NextStep, answer: &TicketAnswer) -> Result<Action> {
        let Self { case, dossier, .. } = *self;
        let argument = answer.argument.as_deref().unwrap_or_default().trim();
        let written = answer.text.as_deref().unwrap_or_default();
        let text = || draft::cleaned(written, None, dossier, case);
        let action = match step {
            NextStep::Reply | NextStep::Nudge => Action::comment(text()?),
            NextStep::AskForInformation => {
                let settings = &case.snapshot.settings.issues;
                let mut labels = case.snapshot.repository.iter().flat_map(|it| &it.labels);
                let label = labels
                    .find(|it| settings.is_needs_info(&it.name))
                    .filter(|it| !case.ticket.has_label(&it.name));
                let label = label.map(|it| Action::add_label(&it.name));
                Action::all_of([Action::comment(text()?)].into_iter().chain(label))
            }
            NextStep::CloseAsFixed => {
                Action::close(self.with_release(text()?, answer), CloseReason::Completed)
            }
            NextStep::CloseAsAnswered => Action::close(text()?, CloseReason::Completed),
            NextStep::CloseAsObsolete
            | NextStep::CloseAsOutOfScope
            | NextStep::CloseAsTooVague
            | NextStep::CloseAsWithdrawn
            | NextStep::CloseAsUnwanted => Action::close(text()?, CloseReason::NotPlanned),
            NextStep::CloseAsDuplicate => {
                let mut shown = case
                    .snapshot
                    .similar(case.ticket.number)
                    .map(|(it, _)| it.number);
                let original = shown.find(|it| argument.trim_start_matches('#') == it.to_string());
                let of = Some(original.context(UNGROUNDED)?);
                Action::Close {
                    comment: draft::cleaned(written, of, dossier, case)?,
                    quiet: false,
                    reason: CloseReason::Duplicate,
                    of,
                }
            }
            NextStep::Spam => Action::Spam,
            NextStep::Reopen if written.trim().is_empty() => Action::Reopen { comment: None },
            NextStep::Reopen => Action::Reopen {
                comment: Some(text()?),
            },
            NextStep::Defer => Action::Defer(Deferral {
                trigger: fit(
                    &draft::cleaned(argument, None, dossier, case)?,
                    LONGEST_SUMMARY,
                ),
                ..Deferral::default()
            }),
            NextStep::Label => {
                let label = case.labels().into_iter().find(|it| same_name(it, argument));
                Action::add_label(&label.context("it names a label that it was not shown")?)
            }
            NextStep::RequestReview => {
                let mut possible = case.possible_reviewers().into_iter();
                let reviewer = possible.find(|it| same_login(it, argument.trim_start_matches('@')));
                Action::request_review(vec![
                    reviewer.context("it names a reviewer that it was not shown")?,
                ])
            }
            other => unreachable!("{other:?} is on no list of steps"),
        };
        match action.flaw(&case.item.subject.target) {
            Some(flaw) => bail!("its step cannot be taken: {flaw}"),
            None => Ok(action),
        }
    }

    /// Names the cited commit with its first release, in no language, since the draft may be in
    /// any.
    fn with_release(&self, text: String, answer: &TicketAnswer) -> String {
        let mut commits = answer
            .grounds
            .iter()
            .filter_map(|it| self.dossier.commit_of(&it.source));
        let Some((sha, release)) = commits
            .next()
            .and_then(|sha| Some((short_sha(sha), (self.release_of)(sha)?)))
        else {
            return text;
        };
        let release = inert(&release);
        let end = text.find(sha).map(|at| {
            let rest = text[at..].trim_start_matches(|c: char| c.is_ascii_hexdigit() || c == '`');
            text.len() - rest.len()
        });
        match end {
            Some(end) => format!("{} ({release}){}", &text[..end], &text[end..]),
            None => format!("{text}\n\n{sha} ({release})"),
        }
    }
}
