//! Steps in words: for the preview, and for the checklist.

use super::Step;
use crate::domain::snapshot::DraftCommit;
use crate::domain::ticket::State;
use crate::text::short_sha;

impl Step {
    /// What it does.
    pub fn describe(&self) -> String {
        self.words().0
    }

    /// What holds once it is done.
    pub fn result(&self) -> String {
        self.words().1
    }

    fn words(&self) -> (String, String) {
        let presence = |thing: String, present: bool, [make, remove]: [&str; 2]| {
            let (verb, result) = if present {
                (make, "present")
            } else {
                (remove, "gone")
            };
            (format!("{verb} {thing}"), format!("{thing} {result}"))
        };
        match self {
            Self::LabelDefinition { label, present } => presence(
                format!("repository label {}", label.name),
                *present,
                ["create", "delete"],
            ),
            Self::MilestoneDefinition {
                title,
                due,
                present,
            } => presence(
                format!("milestone \"{title}\" (due {due})"),
                *present,
                ["create", "delete"],
            ),
            Self::Label { name, present, .. } => {
                presence(format!("label {name}"), *present, ["add", "remove"])
            }
            Self::Milestone {
                to: Some(title), ..
            } => (
                format!("attach milestone \"{title}\""),
                format!("milestone \"{title}\" attached"),
            ),
            Self::Milestone { to: None, .. } => (
                "detach the milestone".to_owned(),
                "milestone detached".to_owned(),
            ),
            Self::Assignee { login, present, .. } => {
                presence(format!("assignee {login}"), *present, ["add", "remove"])
            }
            Self::IssueType { to: Some(name), .. } => {
                (format!("set the type to {name}"), format!("type is {name}"))
            }
            Self::IssueType { to: None, .. } => {
                ("clear the type".to_owned(), "type cleared".to_owned())
            }
            Self::Body { number, .. } => (
                format!("edit the body of #{number}"),
                format!("body of #{number} updated"),
            ),
            Self::Title { to, .. } => {
                (format!("retitle to \"{to}\""), format!("title is \"{to}\""))
            }
            Self::Lock { locked: false, .. } => ("unlock".to_owned(), "unlocked".to_owned()),
            Self::Lock { reason, .. } => {
                let why = reason.map(|it| format!(" as {it}")).unwrap_or_default();
                (format!("lock{why}"), "locked".to_owned())
            }
            Self::Hide {
                author,
                reason,
                hidden: true,
                ..
            } => (
                format!("hide {author}'s comment as {reason}"),
                format!("{author}'s comment hidden"),
            ),
            Self::Hide { author, .. } => (
                format!("show {author}'s comment again"),
                format!("{author}'s comment shown"),
            ),
            Self::Edit { .. } => ("edit a comment".to_owned(), "comment updated".to_owned()),
            Self::Post { post, present } => {
                let noun = match &post.file {
                    Some(file) => format!("comment on {}", file.path),
                    None if post.thread.is_some() => "reply".to_owned(),
                    None => "comment".to_owned(),
                };
                if *present {
                    (noun.clone(), format!("{noun} present once"))
                } else {
                    (format!("delete {noun}"), format!("{noun} gone"))
                }
            }
            Self::State {
                number, from, to, ..
            } if from == to => (
                format!("find #{number}"),
                format!("#{number} is there, {to}"),
            ),
            Self::State {
                to: State::Open, ..
            } => ("reopen".to_owned(), "open".to_owned()),
            Self::State {
                to, duplicate_of, ..
            } => {
                let of = duplicate_of
                    .map(|original| format!(" of #{}", original.number))
                    .unwrap_or_default();
                (
                    format!("{to}{of}").replacen("closed", "close", 1),
                    format!("{to}{of}"),
                )
            }
            Self::Resolution { resolved: true, .. } => {
                ("resolve thread".to_owned(), "thread resolved".to_owned())
            }
            Self::Resolution {
                resolved: false, ..
            } => (
                "unresolve thread".to_owned(),
                "thread unresolved".to_owned(),
            ),
            Self::Issue {
                issue,
                present: true,
            } => (
                format!("file issue \"{}\"", issue.title),
                format!("issue \"{}\" filed once", issue.title),
            ),
            Self::Issue { present: false, .. } => (
                "close the filed issue".to_owned(),
                "filed issue closed".to_owned(),
            ),
            Self::Pull { change, .. } => change.words(),
            Self::Review { review } => {
                let what = format!(
                    "review ({}) of {}, with {} on lines",
                    review.event,
                    short_sha(&review.head),
                    crate::text::count(review.comments.len(), "comment")
                );
                (format!("submit a {what}"), format!("{what}, present once"))
            }
            Self::Commit { commit } => (
                format!("commit {} as {}", commit.path, short_sha(&commit.sha)),
                format!("{} at {}", commit.branch, short_sha(&commit.sha)),
            ),
            Self::Push {
                commit:
                    DraftCommit {
                        remote: (remote, branch),
                        sha,
                        ..
                    },
                ..
            } => (
                format!("push to {branch} on {remote}"),
                format!("{branch} on {remote} at {}", short_sha(sha)),
            ),
            Self::CommitFiles { paths, .. } => {
                let files = crate::text::count(paths.len(), "file");
                (format!("commit {files}"), format!("{files} committed"))
            }
            Self::Ref { name, sha, present } => presence(
                format!("{name} at {}", short_sha(sha)),
                *present,
                ["restore", "delete"],
            ),
            Self::Tracking { present, .. } => presence(
                "tracking settings".to_owned(),
                *present,
                ["restore", "remove"],
            ),
            Self::Branch {
                name, tip, present, ..
            } => presence(
                format!("branch {name} at {}", short_sha(tip)),
                *present,
                ["restore", "delete"],
            ),
            Self::Worktree {
                path,
                present,
                ignored,
                ..
            } => {
                let with = if ignored.is_empty() {
                    String::new()
                } else {
                    format!(" (with {})", ignored.join(", "))
                };
                presence(
                    format!("worktree {path}{with}"),
                    *present,
                    ["restore", "remove"],
                )
            }
            Self::Destroy { path, .. } => (
                format!("delete {path} from the trash for good"),
                format!("{path} gone from the trash"),
            ),
            Self::Prune { path, present, .. } => presence(
                format!("the entry of {path}"),
                *present,
                ["restore", "prune"],
            ),
            Self::File {
                path,
                from: Some(_),
                to: Some(_),
            } => (format!("edit {path}"), format!("{path} updated")),
            Self::File { path, to, .. } => {
                presence(path.clone(), to.is_some(), ["write", "remove"])
            }
        }
    }
}
