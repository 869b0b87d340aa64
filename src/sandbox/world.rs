//! The sandbox's one repository, in the world format that the reference server also reads.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Refusal;
use crate::domain::ticket::same_name;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct World {
    pub repo: String,
    pub former_names: Vec<String>,
    pub has_issues: Option<bool>,
    pub private: bool,
    pub default_branch: String,
    pub viewer: Viewer,
    pub labels: Vec<Label>,
    pub milestones: Vec<Milestone>,
    pub issues: Vec<Ticket>,
    pub pulls: Vec<Ticket>,
    pub refs: BTreeMap<String, String>,
    pub allow_auto_merge: bool,
    pub merge_queue: bool,
    pub queue: Vec<u64>,
    pub notifications: Vec<Notification>,
    /// Unset: anyone can be asked for a review.
    pub collaborators: Option<Vec<Viewer>>,
    #[serde(skip)]
    pub last_id: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notification {
    pub number: u64,
    pub unread: bool,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Viewer {
    pub login: String,
    pub permission: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Label {
    #[serde(skip)]
    pub id: u64,
    pub name: String,
    pub color: String,
    pub description: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Milestone {
    pub number: u64,
    pub title: String,
    pub due_on: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Person {
    pub login: String,
    pub association: String,
    pub bot: bool,
    /// A member whom the Actions token does not see as one.
    pub private: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ticket {
    pub number: u64,
    pub title: String,
    pub body: Option<String>,
    pub state: String,
    pub state_reason: Option<String>,
    pub author: Option<Person>,
    pub labels: Vec<String>,
    pub assignees: Vec<String>,
    pub milestone: Option<u64>,
    pub locked: bool,
    pub lock_reason: Option<String>,
    pub pinned: bool,
    pub parent: Option<u64>,
    pub blocked_by: Vec<u64>,
    #[serde(rename = "type")]
    pub issue_type: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Option<Timestamp>,
    pub closed_at: Option<Timestamp>,
    pub comments: Vec<Comment>,
    /// Counted, and never served.
    pub hidden_comments: usize,
    pub events: Vec<Event>,
    pub draft: bool,
    pub merged_at: Option<Timestamp>,
    pub merge_commit_sha: Option<String>,
    pub base: Option<String>,
    pub head: Option<String>,
    pub base_sha: Option<String>,
    pub head_sha: Option<String>,
    pub fork: bool,
    /// Unset: it can be merged.
    pub mergeable_state: Option<String>,
    pub behind: u32,
    pub auto_merge: Option<AutoMerge>,
    pub requested_reviewers: Vec<String>,
    pub requested_teams: Vec<String>,
    pub files: Vec<File>,
    pub checks: Vec<Check>,
    pub held_runs: Vec<WaitingRun>,
    pub commits: Vec<Commit>,
    pub reviews: Vec<Review>,
    pub threads: Vec<Thread>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WaitingRun {
    pub workflow: String,
    pub jobs: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AutoMerge {
    pub method: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Comment {
    #[serde(skip)]
    pub id: u64,
    pub author: Option<Person>,
    pub body: String,
    pub created_at: Timestamp,
    /// Why it is hidden.
    pub minimized: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Event {
    pub event: String,
    pub label: Option<String>,
    pub reviewer: Option<String>,
    pub assignee: Option<String>,
    pub actor: Option<String>,
    pub created_at: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct File {
    pub path: String,
    pub status: Option<String>,
    pub patch: Option<String>,
    pub additions: u64,
    pub deletions: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    pub name: String,
    pub conclusion: Option<String>,
    pub workflow: Option<String>,
    pub started_at: Option<Timestamp>,
    pub annotations: Vec<Annotation>,
    pub required: bool,
    /// How often it was run again.
    #[serde(skip)]
    pub reruns: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Annotation {
    pub path: String,
    pub line: u32,
    pub level: String,
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Commit {
    pub sha: String,
    pub message: String,
    pub committed_at: Timestamp,
    pub verified: bool,
    /// What it merges, beside the commit before it.
    #[serde(skip)]
    pub merges: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    pub author: Option<Person>,
    pub state: String,
    pub body: String,
    pub submitted_at: Option<Timestamp>,
    /// Unset: the head.
    pub commit: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    pub path: String,
    pub line: Option<u32>,
    pub start_line: Option<u32>,
    pub original_line: Option<u32>,
    pub side: Option<String>,
    pub diff_hunk: String,
    pub original_commit: Option<String>,
    pub resolved: bool,
    #[serde(skip)]
    pub resolved_by: Option<String>,
    pub outdated: bool,
    pub comments: Vec<Comment>,
}

/// GitHub's clock has whole seconds.
pub fn now() -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).expect("the present is in range")
}

impl Ticket {
    pub fn is_open(&self) -> bool {
        self.state != "closed" && self.merged_at.is_none()
    }

    pub fn updated_at(&self) -> Timestamp {
        self.comments
            .iter()
            .map(|comment| comment.created_at)
            .chain(self.updated_at)
            .chain(self.closed_at)
            .fold(self.created_at, Ord::max)
    }

    pub fn head_sha(&self) -> &str {
        let last_commit = self.commits.last().map(|commit| commit.sha.as_str());
        self.head_sha.as_deref().or(last_commit).unwrap_or_default()
    }

    /// A pull request's checks are all of one run, whose id is its number.
    pub fn job_id(&self, position: usize) -> u64 {
        self.number * 1_000_000 + self.checks[position].reruns * 1000 + position as u64
    }

    pub fn touch(&mut self) {
        self.updated_at = Some(now());
    }

    pub fn log(&mut self, event: &str, label: Option<&str>, actor: &str) {
        self.events.push(Event {
            event: event.to_owned(),
            label: label.map(str::to_owned),
            reviewer: None,
            assignee: None,
            actor: Some(actor.to_owned()),
            created_at: now(),
        });
        self.touch();
    }

    pub fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| same_name(label, name))
    }

    pub fn set_label(&mut self, name: &str, present: bool, actor: &str) {
        if self.has_label(name) != present {
            self.labels.retain(|label| !same_name(label, name));
            if present {
                self.labels.push(name.to_owned());
            }
            self.log(
                if present { "labeled" } else { "unlabeled" },
                Some(name),
                actor,
            );
        }
    }

    pub fn set_state(&mut self, state: &str, reason: Option<&str>, actor: &str) {
        if self.is_open() != (state == "open") {
            self.state = state.to_owned();
            self.state_reason = reason.map(str::to_owned);
            self.closed_at = (state != "open").then(now);
            self.log(
                if state == "open" {
                    "reopened"
                } else {
                    "closed"
                },
                None,
                actor,
            );
        }
    }

    pub fn set_title(&mut self, title: &str, actor: &str) {
        title.clone_into(&mut self.title);
        self.log("renamed", None, actor);
    }

    pub fn set_milestone(&mut self, milestone: Option<u64>, actor: &str) {
        self.milestone = milestone;
        self.log(
            if milestone.is_some() {
                "milestoned"
            } else {
                "demilestoned"
            },
            None,
            actor,
        );
    }
}

impl World {
    pub fn with_ids(mut self) -> Self {
        // Past 32 bits, as GitHub's are.
        let mut last_id = 1 << 32;
        let tickets = self.issues.iter_mut().chain(&mut self.pulls);
        let comments = tickets.flat_map(|ticket| {
            ticket.comments.iter_mut().chain(
                ticket
                    .threads
                    .iter_mut()
                    .flat_map(|thread| &mut thread.comments),
            )
        });
        for id in comments
            .map(|comment| &mut comment.id)
            .chain(self.labels.iter_mut().map(|label| &mut label.id))
        {
            last_id += 1;
            *id = last_id;
        }
        Self { last_id, ..self }
    }

    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn tickets(&self) -> impl Iterator<Item = &Ticket> {
        self.issues.iter().chain(&self.pulls)
    }

    pub fn tickets_mut(&mut self) -> impl Iterator<Item = &mut Ticket> {
        self.issues.iter_mut().chain(&mut self.pulls)
    }

    pub fn ticket(&mut self, number: u64) -> Result<&mut Ticket, Refusal> {
        self.tickets_mut()
            .find(|ticket| ticket.number == number)
            .ok_or_else(not_found)
    }

    pub fn me(&self) -> Person {
        let bot = self.viewer.login.ends_with("[bot]");
        Person {
            login: self.viewer.login.clone(),
            association: if bot { "NONE" } else { "OWNER" }.to_owned(),
            bot,
            private: false,
        }
    }

    pub fn is_called(&self, name: &str) -> bool {
        let mut names = self.former_names.iter().chain([&self.repo]);
        names.any(|own| own.eq_ignore_ascii_case(name))
    }

    /// A rename leaves it as it is.
    pub fn id(&self) -> String {
        let first_name = self.former_names.first().unwrap_or(&self.repo);
        format!("R_{}", &crate::text::digest([first_name])[..8])
    }

    /// The author of each issue, pull request and comment.
    pub fn authors_mut(&mut self) -> impl Iterator<Item = &mut Person> {
        self.tickets_mut().flat_map(|ticket| {
            let replies = ticket.threads.iter_mut().flat_map(|it| &mut it.comments);
            let comments = ticket.comments.iter_mut().chain(replies);
            let authors = comments.filter_map(|comment| comment.author.as_mut());
            authors.chain(&mut ticket.author)
        })
    }

    pub fn new_comment(&mut self, author: Person, body: &str) -> Comment {
        Comment {
            id: self.next_id(),
            author: Some(author),
            body: body.to_owned(),
            created_at: now(),
            minimized: None,
        }
    }
}

pub fn not_found() -> Refusal {
    (404, "Not Found".to_owned())
}

impl Person {
    pub fn is_insider(&self) -> bool {
        matches!(
            self.association.as_str(),
            "OWNER" | "MEMBER" | "COLLABORATOR"
        )
    }
}
