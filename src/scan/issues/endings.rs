//! The step that closes a duplicate, or an issue that a merged pull request fixed. Neither close
//! joins a batch.

use super::OpenIssue;
use crate::domain::action::Action;
use crate::domain::item::{Confidence, Evidence, Finding, NextStep, Urgency};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::{FixPlace, Remark, SaidFixed};
use crate::domain::ticket::{CloseReason, Ticket};
use crate::status::issue::RepeatedIssue;

/// Returns a lower confidence if there was activity after the remark, as someone may have
/// disagreed.
fn confidence(issue: &Ticket, said: &Remark) -> Confidence {
    if issue.last_activity().at > said.at {
        Confidence::Medium
    } else {
        Confidence::High
    }
}

pub fn close_as_duplicate(issue: &Ticket, original: u64, snapshot: &Snapshot) -> Action {
    let text = &snapshot.settings.issues.duplicate_text;
    Action::Close {
        quiet: false,
        comment: text.fill_with(&[("original", &format!("#{original}"))], issue, snapshot),
        reason: CloseReason::Duplicate,
        of: Some(original),
    }
}

pub fn close_as_fixed(issue: &Ticket, place: &FixPlace, snapshot: &Snapshot) -> Action {
    let fix = match place {
        FixPlace::Pull(number) => format!("by #{number}, which is merged"),
        FixPlace::Named(name) => format!("in {name}"),
    };
    let comment = snapshot
        .settings
        .issues
        .fixed_text
        .fill_with(&[("fix", &fix)], issue, snapshot);
    Action::close(comment, CloseReason::Completed)
}

impl OpenIssue<'_> {
    pub(super) fn duplicate(self, original: &RepeatedIssue) -> Finding {
        let number = original.issue.number;
        let finding = match &original.stated {
            Some(said) => self
                .finding(format!("{} says that it duplicates #{number}.", said.by))
                .confidence(confidence(self.issue, said)),
            None => self
                .finding(format!("It repeats #{number} nearly word for word."))
                .confidence(Confidence::Medium),
        };
        finding
            .evidence([about(original)])
            .evidence(original.stated.iter().map(|it| it.evidence.clone()))
            .propose(
                close_as_duplicate(self.issue, number, self.snapshot),
                Urgency::Medium,
            )
            .step(NextStep::CloseAsDuplicate)
    }

    pub(super) fn fixed(self, fixed: &SaidFixed) -> Finding {
        let reason = match &fixed.place {
            FixPlace::Pull(number) => format!("#{number} is merged and is said to fix it."),
            FixPlace::Named(name) => {
                format!("{} says that it is fixed in {name}.", fixed.remark.by)
            }
        };
        let finding = self
            .finding(reason)
            .confidence(confidence(self.issue, &fixed.remark))
            .evidence([fixed.remark.evidence.clone()]);
        match &fixed.objection {
            Some(objection) => finding
                .evidence([objection.evidence.clone()])
                .flag("fixed? read on first", Urgency::Medium),
            None => finding
                .propose(
                    close_as_fixed(self.issue, &fixed.place, self.snapshot),
                    Urgency::Medium,
                )
                .step(NextStep::CloseAsFixed),
        }
    }
}

pub(super) fn about(RepeatedIssue { issue, .. }: &RepeatedIssue) -> Evidence {
    Evidence::linked(
        format!(
            "Original: #{} {} ({})",
            issue.number, issue.title, issue.state
        ),
        &issue.url,
    )
}
