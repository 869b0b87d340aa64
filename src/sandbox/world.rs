//! The sandbox's one repository, in the world format that the reference server also reads.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::same_name;

macro_rules! records {
    ($(struct $name:ident { $($(#[$meta:meta])* $field:ident: $kind:ty),* $(,)? })*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct $name { $($(#[$meta])* pub $field: $kind,)* }
    )*};
}

records! {
    struct World {
        repo: String, default_branch: String, viewer: Viewer, labels: Vec<Label>, milestones: Vec<Milestone>,
        issues: Vec<Ticket>, pulls: Vec<Ticket>, refs: BTreeMap<String, String>, #[serde(skip)] last_id: u64,
    }
    struct Viewer { login: String, permission: String }
    struct Label { #[serde(skip)] id: u64, name: String, color: String, description: Option<String> }
    struct Milestone { number: u64, title: String, due_on: Option<Timestamp> }
    struct Person { login: String, association: String, bot: bool }
    struct Ticket {
        number: u64, title: String, body: Option<String>, state: String, state_reason: Option<String>, author: Option<Person>,
        labels: Vec<String>, assignees: Vec<String>, milestone: Option<u64>, locked: bool, pinned: bool, parent: Option<u64>, #[serde(rename = "type")] issue_type: Option<String>,
        created_at: Timestamp, updated_at: Option<Timestamp>, closed_at: Option<Timestamp>, comments: Vec<Comment>, events: Vec<Event>,
        draft: bool, merged_at: Option<Timestamp>, merge_commit_sha: Option<String>, base: Option<String>, head: Option<String>, base_sha: Option<String>,
        head_sha: Option<String>, fork: bool, files: Vec<File>, checks: Vec<Check>, commits: Vec<Commit>, reviews: Vec<Review>, threads: Vec<Thread>,
    }
    struct Comment { #[serde(skip)] id: u64, author: Option<Person>, body: String, created_at: Timestamp }
    struct Event { event: String, label: Option<String>, actor: Option<String>, created_at: Timestamp }
    struct File { path: String, status: Option<String>, patch: Option<String> }
    struct Check { name: String, conclusion: Option<String>, annotations: Vec<Annotation> }
    struct Annotation { path: String, line: u32, level: String, message: String }
    struct Commit { sha: String, message: String, committed_at: Timestamp }
    struct Review { author: Option<Person>, state: String, body: String, submitted_at: Option<Timestamp> }
    struct Thread {
        path: String, line: Option<u32>, start_line: Option<u32>, original_line: Option<u32>, side: Option<String>, diff_hunk: String,
        original_commit: Option<String>, resolved: bool, #[serde(skip)] resolved_by: Option<String>, outdated: bool, comments: Vec<Comment>,
    }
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

    pub fn touch(&mut self) {
        self.updated_at = Some(now());
    }

    fn log(&mut self, event: &str, label: Option<&str>, actor: &str) {
        self.events.push(Event {
            event: event.to_owned(),
            label: label.map(str::to_owned),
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
            self.labels.extend(present.then(|| name.to_owned()));
            self.log(
                if present { "labeled" } else { "unlabeled" },
                Some(name),
                actor,
            );
        }
    }

    pub fn set_state(&mut self, state: &str, reason: Option<&str>, actor: &str) {
        if self.is_open() != (state == "open") {
            (self.state, self.state_reason) = (state.to_owned(), reason.map(str::to_owned));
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

    pub fn ticket(&mut self, number: u64) -> Result<&mut Ticket, (u16, String)> {
        self.tickets_mut()
            .find(|ticket| ticket.number == number)
            .ok_or_else(not_found)
    }

    pub fn me(&self) -> Person {
        Person {
            login: self.viewer.login.clone(),
            association: "OWNER".to_owned(),
            bot: false,
        }
    }

    pub fn new_comment(&mut self, author: Person, body: &str) -> Comment {
        Comment {
            id: self.next_id(),
            author: Some(author),
            body: body.to_owned(),
            created_at: now(),
        }
    }
}

pub fn not_found() -> (u16, String) {
    (404, "Not Found".to_owned())
}
