//! What GitHub would refuse or silently ignore, known before the first write.

use crate::model::{Permission, Snapshot, Step};

pub fn refusal(step: &Step, snapshot: &Snapshot) -> Option<String> {
    let repository = snapshot.repository.as_ref().filter(|_| step.is_remote())?;
    if repository.archived {
        return Some("not allowed: the repository is archived".to_owned());
    }
    let unless_own = |number: &u64, needed| {
        if snapshot
            .ticket(*number)
            .is_some_and(|ticket| ticket.author.is_viewer)
        {
            Permission::Read
        } else {
            needed
        }
    };
    let needed = match step {
        Step::Post {
            post,
            present: true,
        } => {
            let ticket = snapshot.ticket(post.number)?;
            if post.thread.is_some() && ticket.pull.as_ref()?.has_pending_review() {
                return Some(format!(
                    "you have a review of #{} in draft, which blocks replies; submit or discard it on GitHub first",
                    post.number
                ));
            }
            if ticket.locked {
                Permission::Write
            } else {
                Permission::Read
            }
        }
        Step::Review { review } => match snapshot.ticket(review.number)? {
            ticket if ticket.pull.as_ref()?.has_pending_review() => {
                return Some(format!(
                    "you have a review of #{} in draft; submit or discard it on GitHub first",
                    review.number
                ));
            }
            ticket if ticket.locked => Permission::Write,
            _ => Permission::Read,
        },
        Step::Label { .. }
        | Step::Milestone { .. }
        | Step::Assignee { .. }
        | Step::IssueType { .. } => Permission::Triage,
        Step::Issue {
            issue,
            present: true,
        } if !issue.labels.is_empty() || issue.milestone.is_some() => Permission::Triage,
        Step::State { number, .. } => unless_own(number, Permission::Triage),
        Step::Body { number, .. } | Step::Resolution { number, .. } => {
            unless_own(number, Permission::Write)
        }
        Step::LabelDefinition { .. } | Step::MilestoneDefinition { .. } | Step::Ref { .. } => {
            Permission::Write
        }
        _ => Permission::Read,
    };
    let held = repository.permission.filter(|held| *held < needed)?;
    let locked = if matches!(step, Step::Post { .. }) {
        " on a locked conversation"
    } else {
        ""
    };
    Some(format!(
        "not allowed: \"{}\"{locked} needs {needed} access, and {} has {held}",
        step.describe(),
        repository.viewer
    ))
}
