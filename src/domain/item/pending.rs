//! Which findings wait for a person, and the key by which each is known from run to run and on any
//! machine.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{Case, Decision, Item, Kind, NextStep, Target, Urgency};

pub const THREADS_KEY: &str = "unresolved-thread";

impl Item {
    /// The item's key in a digest, such as `142:stale-pr`. The threads of one pull request share a
    /// key.
    pub fn review_key(&self) -> String {
        const UNSAFE: &AsciiSet = &CONTROLS
            .add(b' ')
            .add(b'%')
            .add(b':')
            .add(b'<')
            .add(b'>')
            .add(b'@')
            .add(b'`');
        let target = &self.subject.target;
        let subject = match target {
            Target::Worktree { path } => path.clone(),
            _ => target
                .number()
                .map_or_else(|| target.name(), |number| number.to_string()),
        };
        format!(
            "{}:{}",
            utf8_percent_encode(&subject, UNSAFE),
            utf8_percent_encode(self.review_type(), UNSAFE)
        )
    }

    /// The part of the key after the colon, which digests store. A status has one name for each
    /// stage of going stale, so that the next stage counts as news.
    fn review_type(&self) -> &str {
        let name_at = self.subject.repo.len() + self.subject.target.key().len() + 1;
        match (self.kind, self.details.case, self.details.step) {
            (Kind::Thread, ..) => THREADS_KEY,
            (Kind::Status, Some(case @ (Case::StalePr | Case::SupersededPr)), _) => case.into(),
            (
                Kind::Status,
                Some(Case::StaleIssue),
                None | Some(NextStep::CloseAsStale | NextStep::Defer),
            ) => "backlog",
            (_, _, Some(NextStep::NudgeReporter)) => "nudge",
            (_, _, Some(NextStep::CloseAsSilent)) => "silent",
            (_, _, Some(NextStep::RemoveStaleLabel)) => "revived",
            (_, _, Some(NextStep::RemoveNeedsInfo | NextStep::CloseAsFixed)) => "waiting",
            _ => self.id.get(name_at..).unwrap_or_default(),
        }
    }

    /// Whether the item has an undecided action, or a flag that asks for a judgment.
    pub fn needs_review(&self) -> bool {
        let is_in_course = matches!(
            self.details.case,
            Some(Case::AwaitingReview | Case::CiPending)
        );
        let is_asking = match self.kind {
            Kind::Pr | Kind::GhIssue | Kind::Thread => {
                self.urgency > Urgency::None && !is_in_course
            }
            Kind::Backlog if self.details.asks_for_judgment() => self.urgency > Urgency::None,
            Kind::Pattern => self.details.rule().is_some(),
            Kind::Status => self.details.case.is_some(),
            Kind::Route
            | Kind::Type
            | Kind::Labels
            | Kind::MaybeDuplicate
            | Kind::MaybeFixed
            | Kind::AfterClose
            | Kind::Feedback
            | Kind::Planning => false,
            _ => self.urgency >= Urgency::Medium,
        };
        self.decision == Decision::Pending
            && !self.details.held_back
            && (is_asking || !self.action.is_keep())
    }
}
