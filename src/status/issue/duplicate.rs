//! The issue that another repeats.

use crate::domain::status::Remark;
use crate::domain::ticket::Ticket;
use crate::status::Statuses;

pub struct RepeatedIssue<'a> {
    pub issue: &'a Ticket,
    /// A maintainer's word for it. Without one, the two have nearly the same text.
    pub stated: Option<Remark>,
    /// It is sure enough for the duplicate to be closed.
    pub is_certain: bool,
}

impl<'a> Statuses<'a> {
    pub fn original_of(&self, issue: &Ticket) -> Option<RepeatedIssue<'a>> {
        // An issue that was itself closed in favour of this one is no original.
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
