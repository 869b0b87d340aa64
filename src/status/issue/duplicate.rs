//! Finds the original of which an issue is a duplicate.

use crate::domain::status::Remark;
use crate::domain::ticket::Ticket;
use crate::status::Statuses;

pub struct RepeatedIssue<'a> {
    pub issue: &'a Ticket,
    /// The remark in which a maintainer named the original. If there is none, the two issues have
    /// nearly the same text.
    pub stated: Option<Remark>,
    /// Whether the match is sure enough for the duplicate to be closed.
    pub is_certain: bool,
}

impl<'a> Statuses<'a> {
    pub fn original_of(&self, issue: &Ticket) -> Option<RepeatedIssue<'a>> {
        // An issue that is itself said to be a duplicate of this one cannot be its original.
        let as_original = |number: u64| {
            let original = self
                .snapshot
                .ticket(number)
                .filter(|it| it.pull.is_none())?;
            let its_original = self
                .issue(original)
                .duplicate_of
                .as_ref()
                .map(|it| it.number);
            (its_original != Some(issue.number)).then_some(original)
        };
        if let Some(statement) = &self.issue(issue).duplicate_of
            && let Some(original) = as_original(statement.number)
        {
            return Some(RepeatedIssue {
                issue: original,
                stated: Some(statement.remark.clone()),
                is_certain: true,
            });
        }
        let original = as_original(self.snapshot.insight(issue.number)?.repeats?)?;
        // A report that is sent again after a close may be a regression or a protest.
        let is_certain = original.is_open() && !issue.was_reopened_after(issue.created_at);
        Some(RepeatedIssue {
            issue: original,
            stated: None,
            is_certain,
        })
    }
}
