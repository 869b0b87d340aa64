//! Actions in words.

use super::Action;
use crate::domain::item::Target;
use crate::domain::ticket::MergeMethod;

impl Action {
    pub fn past_tense(&self) -> &'static str {
        match self {
            Self::Keep => "Kept",
            Self::Route { .. } => "Routed",
            Self::RequestTriage => "Triage requested",
            Self::Label { .. } => "Labelled",
            Self::SetType { .. } => "Typed",
            Self::Assign { .. } => "Assigned",
            Self::Milestone { .. } => "Milestone set",
            Self::Comment { .. } => "Commented",
            Self::Close { .. } => "Closed",
            Self::Spam => "Closed as spam",
            Self::Reopen { .. } => "Reopened",
            Self::Retitle { .. } => "Retitled",
            Self::Lock { .. } => "Locked",
            Self::Unlock { .. } => "Unlocked",
            Self::Hide { .. } => "Comment hidden",
            Self::RequestReview { add, .. } if add.is_empty() => "Review request removed",
            Self::RequestReview { .. } => "Review requested",
            Self::Draft => "Made a draft",
            Self::Ready => "Marked ready",
            Self::Retarget { .. } => "Base changed",
            Self::Rerun => "Checks run again",
            Self::ApproveRuns { .. } => "Held runs approved",
            Self::UpdateBranch { .. } => "Branch updated",
            Self::Merge { .. } => "Merged",
            Self::AutoMerge { .. } => "Set to merge by itself",
            Self::Several { .. } => self.weightiest_part().past_tense(),
            Self::Reply { resolve: false, .. } => "Replied",
            Self::Reply { resolve: true, .. } | Self::Resolve { .. } => "Resolved",
            Self::Unresolve => "Unresolved",
            Self::Queue { .. } => "Queued",
            Self::Suggestion => "Suggestion applied",
            Self::Review { .. } => "Reviewed",
            Self::Classify { .. } => "Classified",
            Self::Amend { .. } => "Amended",
            Self::Delete { .. } => "Deleted",
            Self::Defer(_) => "Deferred",
            Self::Unpark { .. } => "Unparked",
            Self::Absorb { .. } => "Absorbed",
            Self::Promote => "Promoted",
            Self::Sync => "Synced",
            Self::Capture { .. } => "Captured",
            Self::MarkSpecified => "Marked as specified",
            Self::FixRegistry { .. } => "Fixed in the registry",
            Self::AddRule { .. } => "Added as a rule",
        }
    }

    /// Like [`Self::summary`], but with the name that the action has on this kind of subject.
    pub fn summary_on(&self, target: &Target) -> String {
        match (self, target) {
            (Self::Delete { .. }, Target::Issue { .. }) => "close as not planned".to_owned(),
            (Self::Several { actions }, _) => {
                Vec::from_iter(actions.iter().map(|part| part.summary_on(target))).join("; ")
            }
            (Self::Delete { .. }, Target::Trash { .. }) => "delete for good".to_owned(),
            (Self::Delete { .. }, Target::Ref { .. }) => "release".to_owned(),
            _ => self.summary(),
        }
    }

    /// A few words for a table cell.
    pub fn summary(&self) -> String {
        match self {
            Self::Route { path, .. } => {
                format!("route {path} {}", path.label().unwrap_or("standard"))
            }
            Self::Several { actions } => {
                Vec::from_iter(actions.iter().map(Self::summary)).join("; ")
            }
            Self::Hide { reason, .. } => format!("hide a comment as {reason}"),
            Self::RequestTriage => "request triage".to_owned(),
            Self::Label { add, remove } | Self::Assign { add, remove } => {
                let signed = add
                    .iter()
                    .map(|name| format!(" +{name}"))
                    .chain(remove.iter().map(|name| format!(" -{name}")));
                format!("{}{}", self.kind(), signed.collect::<String>())
            }
            Self::RequestReview { add, remove } => {
                let lists = [("request", add), ("unrequest", remove)].into_iter();
                let given = lists.filter(|(_, names)| !names.is_empty());
                Vec::from_iter(given.map(|(verb, names)| format!("{verb} {}", names.join(", "))))
                    .join("; ")
            }
            Self::Draft => "make a draft".to_owned(),
            Self::Ready => "mark ready".to_owned(),
            Self::Retarget { base } => format!("retarget to {base}"),
            Self::Rerun => "re-run checks".to_owned(),
            Self::ApproveRuns { .. } => "approve held runs".to_owned(),
            Self::Merge {
                method,
                despite_optional_checks: true,
                ..
            } => format!("merge ({method}) despite optional checks"),
            Self::Merge {
                method: MergeMethod::Merge,
                ..
            }
            | Self::AutoMerge {
                method: MergeMethod::Merge,
                ..
            } => self.kind().to_string(),
            Self::Merge { method, .. } | Self::AutoMerge { method, .. } => {
                format!("{} ({method})", self.kind())
            }
            Self::SetType { name } => format!("type {name}"),
            Self::Milestone { title } => {
                format!("milestone {}", title.as_deref().unwrap_or("none"))
            }
            Self::Comment { nudge: true, .. } => "nudge".to_owned(),
            Self::Close { of: Some(of), .. } => format!("close, duplicate of #{of}"),
            Self::Close {
                quiet: true,
                reason: crate::domain::ticket::CloseReason::NotPlanned,
                ..
            } => "close quietly as not planned".to_owned(),
            Self::Close { quiet: true, .. } => "close quietly".to_owned(),
            Self::Spam => "close and lock as spam".to_owned(),
            Self::Resolve { quiet: true, .. } => "resolve quietly".to_owned(),
            Self::Resolve {
                commit: Some(sha), ..
            } => format!("resolve: in {}", crate::text::short_sha(sha)),
            Self::Reply { resolve: true, .. } | Self::Resolve { .. } => {
                "reply + resolve".to_owned()
            }
            Self::Unresolve => "reopen".to_owned(),
            Self::Queue { kind: Some(kind) } => format!("queue as a {kind}"),
            Self::Suggestion => "apply the suggestion".to_owned(),
            Self::Review { verdict, .. } => format!("review: {verdict}"),
            Self::Classify { class, .. } => format!("reply: {class}"),
            Self::Amend { file, .. } => {
                format!("amend {}", file.rsplit('/').next().unwrap_or(file))
            }
            Self::Absorb { into, .. } => format!("absorb into {into}"),
            Self::Sync => "sync to GitHub".to_owned(),
            Self::FixRegistry { from: None, .. } => "add a row".to_owned(),
            Self::FixRegistry { to: None, .. } => "remove the entry".to_owned(),
            Self::FixRegistry { .. } => "repoint the entry".to_owned(),
            other => other.kind().to_string().replace('-', " "),
        }
    }
}
