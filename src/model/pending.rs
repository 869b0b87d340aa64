//! Which findings wait for a person, and the key by which each is known from run to run and on any machine.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{Case, Decision, Facts, Item, Kind, Pane, Target, Urgency};

pub const THREADS_KEY: &str = "unresolved-thread";

impl Item {
    /// `142:stale-pr`. The threads of one pull request share a key.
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
        let kind = self
            .id
            .get(self.subject.repo.len() + target.key().len() + 1..)
            .unwrap_or_default();
        let kind = if self.kind == Kind::Thread {
            THREADS_KEY
        } else {
            kind
        };
        format!(
            "{}:{}",
            utf8_percent_encode(&subject, UNSAFE),
            utf8_percent_encode(kind, UNSAFE)
        )
    }

    /// An action that nobody has decided on, or a flag that asks for a judgment.
    pub fn needs_review(&self) -> bool {
        let is_in_course = matches!(
            self.details.case,
            Some(Case::AwaitingReview | Case::CiPending)
        );
        let is_undecided_stale = matches!(
            self.details.facts,
            Facts::Backlog {
                asks_for_judgment: true,
                ..
            }
        );
        let is_asking = match self.kind {
            Kind::Pr | Kind::GhIssue | Kind::Thread => {
                self.urgency > Urgency::None && !is_in_course
            }
            Kind::Backlog if is_undecided_stale => self.urgency > Urgency::None,
            Kind::Pattern => self.details.rule().is_some(),
            _ => self.pane == Pane::Tidy && self.urgency >= Urgency::Medium,
        };
        self.decision == Decision::Pending
            && !self.details.held_back
            && (is_asking || !self.action.is_keep())
    }
}
