//! What is wrong with an action, whatever the state of its subject.

use super::Action;
use crate::domain::item::Target;
use crate::domain::snapshot::{Class, PathPattern};
use crate::domain::ticket::{CloseReason, is_planning_file, same_login, same_name};
use crate::text::regex;

const LONGEST_TITLE: usize = 256;

impl Action {
    pub fn flaw(&self, target: &Target) -> Option<String> {
        let is_blank = |text: &str| text.trim().is_empty();
        let flaw = match self {
            Self::Several { .. } => return self.flaw_among_parts(target),
            _ if !self.kind().suits(target) => {
                return Some(format!(
                    "\"{}\" does not apply to this {}",
                    self.kind(),
                    target.noun()
                ));
            }
            Self::Comment { body, .. } | Self::Reply { body, .. } if is_blank(body) => {
                "its text is empty"
            }
            Self::Close {
                comment,
                quiet: false,
                ..
            } if is_blank(comment) => "its comment is empty; write one, or choose a quiet close",
            Self::Close {
                comment,
                quiet: true,
                ..
            } if !is_blank(comment) => "a quiet close posts no comment; leave one of the two out",
            Self::Delete { comment }
                if target.number().is_some() && comment.as_deref().is_none_or(is_blank) =>
            {
                "nothing is closed without a comment; write one"
            }
            Self::Close { reason, of, .. }
                if of.is_some() != (*reason == CloseReason::Duplicate) =>
            {
                "the reason \"duplicate\" and the number \"of\" go together"
            }
            Self::Close { of: Some(of), .. } if Some(*of) == target.number() => {
                "it cannot be a duplicate of itself"
            }
            Self::Absorb { .. }
                if self
                    .partner(target)
                    .is_some_and(|into| into.identity() == target.identity()) =>
            {
                "it cannot be absorbed into itself"
            }
            Self::Absorb {
                edit: Some(edit), ..
            } if is_blank(&edit.text) => "the target's text is empty",
            Self::Defer(deferral) if is_blank(&deferral.trigger) => {
                "a deferral needs a trigger: say when it should wake"
            }
            Self::Defer(deferral)
                if deferral
                    .paths
                    .iter()
                    .any(|path| is_blank(path) || PathPattern::new(path).is_none()) =>
            {
                "a watched path is a file, folder or glob inside the repository"
            }
            Self::Capture { title, .. } if is_blank(title) => "it needs a title",
            Self::Retitle { title } if is_blank(title) => "it needs a title",
            Self::Retitle { title } if title.trim().contains(['\n', '\r']) => "a title is one line",
            Self::Retitle { title } if title.trim().chars().count() > LONGEST_TITLE => {
                return Some(format!("a title has at most {LONGEST_TITLE} characters"));
            }
            Self::AddRule { text }
            | Self::Reopen {
                comment: Some(text),
            }
            | Self::Unpark {
                comment: Some(text),
            } if is_blank(text) => "its text is empty",
            Self::FixRegistry {
                from: None,
                to: None,
                ..
            } => "it names no entry",
            Self::Classify {
                class: Class::Amended,
                ..
            } => "an amendment needs an edit; use \"amend\"",
            Self::Amend { file, .. } if !is_planning_file(file) => {
                "only spec.md, plan.md and tasks.md in a feature's folder can be amended"
            }
            Self::Review { comments, .. }
                if comments.iter().any(|comment| is_blank(&comment.body)) =>
            {
                "its text is empty"
            }
            Self::Resolve {
                commit: Some(sha), ..
            } if !regex!(r"^[0-9a-fA-F]{7,64}$").is_match(sha) => {
                "its commit must be a commit's id, of seven digits or more"
            }
            Self::Retarget { base } if is_blank(base) => "it names no base branch",
            Self::SetType { name } if is_blank(name) => "it names no type",
            Self::Assign { add, remove } if add.is_empty() && remove.is_empty() => {
                "it assigns and unassigns no one"
            }
            Self::Assign { add, remove }
                if add
                    .iter()
                    .chain(remove)
                    .any(|login| !regex!(r"^@?[\w-]{1,39}$").is_match(login)) =>
            {
                "an assignee is a GitHub login"
            }
            Self::Assign { add, remove }
                if add
                    .iter()
                    .any(|login| remove.iter().any(|other| same_login(login, other))) =>
            {
                "it assigns and unassigns the same person"
            }
            Self::RequestReview { add, remove } if add.is_empty() && remove.is_empty() => {
                "it names no reviewer"
            }
            Self::RequestReview { add, remove }
                if add
                    .iter()
                    .chain(remove)
                    .any(|name| !regex!(r"^@?[\w-]{1,39}(/[\w.-]+|\[bot\])?$").is_match(name)) =>
            {
                "a reviewer is a GitHub login, or a team as org/team"
            }
            Self::RequestReview { add, remove }
                if add
                    .iter()
                    .any(|name| remove.iter().any(|other| same_login(name, other))) =>
            {
                "it requests and removes the same reviewer"
            }
            Self::UpdateBranch { head }
            | Self::ApproveRuns { head }
            | Self::Merge { head, .. }
            | Self::AutoMerge { head, .. }
                if is_blank(head) =>
            {
                "it names no head; give the commit that you have seen"
            }
            Self::Label { add, remove } => {
                let names: Vec<&str> = add.iter().chain(remove).map(|name| name.trim()).collect();
                match names.iter().enumerate().find(|(index, name)| {
                    names[..*index].iter().any(|other| same_name(other, name))
                }) {
                    Some((_, repeated)) => {
                        return Some(format!("it names the label {repeated} twice"));
                    }
                    None if names.is_empty() => "it adds and removes no label",
                    None if names
                        .iter()
                        .any(|name| name.is_empty() || name.chars().count() > 50) =>
                    {
                        "a label has 1 to 50 characters"
                    }
                    None if names.iter().any(|name| [".", ".."].contains(name)) => {
                        "a label named . or .. cannot be addressed"
                    }
                    None => return None,
                }
            }
            _ => return None,
        };
        Some(flaw.to_owned())
    }
}
