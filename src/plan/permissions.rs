//! What GitHub would refuse or silently ignore, known before the first write.

use crate::domain::snapshot::Snapshot;
use crate::domain::step::{PullChange, Step};
use crate::domain::ticket::{Permission, Pull};

/// Why the account may not take this step.
pub fn refusal(step: &Step, snapshot: &Snapshot) -> Option<String> {
    let needed = needed(step, snapshot)?;
    let repository = snapshot.repository.as_ref()?;
    if repository.archived {
        return Some("not allowed: the repository is archived".to_owned());
    }
    if let Some(why) = draft_in_the_way(step, snapshot) {
        return Some(why);
    }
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

/// The least access that GitHub asks for. `None` for a step that does not go through its API.
///
/// Every kind of step is named, so that a new one does not compile until its permission is stated.
#[deny(clippy::wildcard_enum_match_arm)]
fn needed(step: &Step, snapshot: &Snapshot) -> Option<Permission> {
    let unless_own = |number: u64, needed| {
        let is_own = snapshot
            .ticket(number)
            .is_some_and(|ticket| ticket.author.is_viewer);
        if is_own { Permission::Read } else { needed }
    };
    let to_comment_on = |number: u64| {
        let is_locked = snapshot.ticket(number).is_some_and(|ticket| ticket.locked);
        if is_locked {
            Permission::Write
        } else {
            Permission::Read
        }
    };
    Some(match step {
        Step::Post {
            post,
            present: true,
        } => to_comment_on(post.number),
        Step::Review { review } => to_comment_on(review.number),
        Step::Issue {
            issue,
            present: true,
        } => {
            if issue.labels.is_empty() && issue.milestone.is_none() {
                Permission::Read
            } else {
                Permission::Triage
            }
        }
        // These steps change only what the account wrote itself.
        Step::Post { present: false, .. }
        | Step::Issue { present: false, .. }
        | Step::Edit { .. } => Permission::Read,
        Step::Label { .. }
        | Step::Milestone { .. }
        | Step::Assignee { .. }
        | Step::IssueType { .. } => Permission::Triage,
        Step::Pull { number, change } => match change {
            PullChange::ReviewRequest { .. } => Permission::Triage,
            PullChange::Base { .. }
            | PullChange::Draft { .. }
            | PullChange::UpdateBranch { .. } => unless_own(*number, Permission::Write),
            PullChange::AutoMerge { .. }
            | PullChange::Queue { .. }
            | PullChange::ApproveRun { .. }
            | PullChange::Rerun { .. }
            | PullChange::Merge { .. } => Permission::Write,
        },
        Step::State { number, .. } => unless_own(*number, Permission::Triage),
        Step::Body { number, .. }
        | Step::Title { number, .. }
        | Step::Resolution { number, .. } => unless_own(*number, Permission::Write),
        Step::LabelDefinition { .. }
        | Step::MilestoneDefinition { .. }
        | Step::Ref { .. }
        | Step::Lock { .. }
        | Step::Hide { .. } => Permission::Write,
        Step::Commit { .. }
        | Step::Push { .. }
        | Step::CommitFiles { .. }
        | Step::Tracking { .. }
        | Step::Branch { .. }
        | Step::Worktree { .. }
        | Step::Destroy { .. }
        | Step::Prune { .. }
        | Step::File { .. } => return None,
    })
}

/// While the account has a review in draft, GitHub takes neither a reply nor another review from
/// it.
fn draft_in_the_way(step: &Step, snapshot: &Snapshot) -> Option<String> {
    let (number, effect) = match step {
        Step::Post {
            post,
            present: true,
        } if post.thread.is_some() || post.file.is_some() => {
            (post.number, ", which blocks replies")
        }
        Step::Review { review } => (review.number, ""),
        _ => return None,
    };
    let pull = snapshot.ticket(number)?.pull.as_deref();
    pull.is_some_and(Pull::has_pending_review).then(|| {
        format!(
            "you have a review of #{number} in draft on GitHub{effect}; submit or discard it there \
             first"
        )
    })
}
