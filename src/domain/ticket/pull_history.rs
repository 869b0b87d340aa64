//! What is known around the open pull requests: those that have ended, who can be asked, and why
//! checks fail.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Author, Comment, MergeMethod, Pull, PullSize, Review, Ticket};
use crate::prose::Prose;

/// This many bytes of a description are used for learning.
const OPENING_BYTES: usize = 400;
/// This many changed paths are used for learning.
const PATHS: usize = 30;

/// Enough of a pull request to learn reviewers and labels from.
#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct PullSummary {
    pub number: u64,
    pub title: String,
    pub opening: String,
    pub author: Option<String>,
    pub created_at: Timestamp,
    pub labels: Vec<String>,
    pub paths: Vec<String>,
    pub size: PullSize,
    /// Each review and each verdict in a comment by another person, oldest first.
    pub reviewed: Vec<(String, Timestamp)>,
    /// The other people who commented, to score suggestions by.
    pub commenters: BTreeSet<String>,
    pub ending: Option<PullEnding>,
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct PullEnding {
    pub at: Timestamp,
    pub is_merged: bool,
    /// The bot that merged it, unless it was that bot's own.
    pub merging_bot: Option<String>,
    /// The merge method, where the merge commit shows it.
    pub method: Option<MergeMethod>,
    /// The most days in which no person wrote on it. `None` if not all that was written was read.
    pub longest_silence: Option<u32>,
}

impl Pull {
    pub fn learned_paths(&self) -> &[String] {
        &self.paths[..self.paths.len().min(PATHS)]
    }
}

impl PullSummary {
    pub fn of(ticket: &Ticket, pull: &Pull) -> Self {
        let description = crate::text::without_comments(&ticket.body);
        Self {
            number: ticket.number,
            title: ticket.title.to_string(),
            opening: description[..description.floor_char_boundary(OPENING_BYTES)].to_owned(),
            author: ticket.author.owned_login(),
            created_at: ticket.created_at,
            labels: ticket.labels.clone(),
            paths: pull.learned_paths().to_vec(),
            size: pull.size,
            reviewed: reviewed(&ticket.author, &pull.reviews, &ticket.comments),
            commenters: ticket
                .comments
                .iter()
                .filter(|it| !it.author.is_bot() && !it.author.same_person(&ticket.author))
                .filter_map(|it| it.author.owned_login())
                .collect(),
            ending: None,
        }
    }
}

fn reviewed(opener: &Author, reviews: &[Review], comments: &[Comment]) -> Vec<(String, Timestamp)> {
    let is_other_person = |author: &Author| !author.is_bot() && !author.same_person(opener);
    let by_button = reviews
        .iter()
        .filter(|it| is_other_person(&it.author))
        .filter_map(|it| Some((&it.author, it.submitted_at?)));
    let in_words = comments
        .iter()
        .filter(|it| is_other_person(&it.author) && Prose::of(&it.body).vote().is_some());
    let mut all: Vec<(String, Timestamp)> = by_button
        .chain(in_words.map(|it| (&it.author, it.created_at)))
        .filter_map(|(author, at)| Some((author.owned_login()?, at)))
        .collect();
    all.sort_by_key(|(_, at)| *at);
    all
}

/// Whose review can be requested.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Requestable {
    /// GitHub's answer for each login in lower case, with the time at which it was given.
    pub answers: BTreeMap<String, (bool, Timestamp)>,
}

impl Requestable {
    /// Whether a review can be requested from the login, or `None` if GitHub was not asked.
    pub fn includes(&self, login: &str) -> Option<bool> {
        self.answers.get(&login.to_lowercase()).map(|it| it.0)
    }
}

/// What was looked up about the newest pull requests whose checks have not passed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CheckNotes {
    /// By head commit: the names of its required checks.
    pub required: BTreeMap<String, BTreeSet<String>>,
    /// By a base's commit: the names of the checks that fail there, and whether all have ended.
    pub failing_on_base: BTreeMap<String, (BTreeSet<String>, bool)>,
    /// The heads whose failing checks all failed on the base too.
    pub broken_by_base: BTreeSet<String>,
    /// For each cancelled job, whether it was cancelled at its time limit.
    pub timed_out: BTreeMap<u64, bool>,
    /// By job: the end of its log, or why there is none.
    pub logs: BTreeMap<u64, Result<String, String>>,
}

/// When a sync first saw the head of each open pull request. GitHub does not say when a commit was
/// pushed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HeadSightings {
    pub by_pull: BTreeMap<u64, HeadSighting>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeadSighting {
    pub sha: String,
    /// When the head was first seen, by the server's clock.
    pub at: Timestamp,
    /// An earlier sync saw another head.
    pub follows_another: bool,
}
