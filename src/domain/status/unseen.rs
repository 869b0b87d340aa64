//! What other people did on an issue or pull request that the operator has not had on the screen.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::domain::ticket::Author;

/// Identifies one thing that happened on a ticket. It is stored once the operator has seen that.
pub type NoveltyKey = u32;

/// What the operator has seen.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    /// Everything before this time counts as seen. It is `None` until the first sitting has begun.
    pub since: Option<Timestamp>,
    pub by_ticket: BTreeMap<u64, BTreeSet<NoveltyKey>>,
}

#[derive(Clone, Debug)]
pub struct Unseen {
    /// There is at least one, and the oldest comes first.
    pub things: Vec<Novelty>,
    pub attention: Attention,
}

#[derive(Clone, Debug)]
pub struct Novelty {
    pub key: NoveltyKey,
    pub at: Timestamp,
    pub by: Author,
    pub what: Happening,
}

/// What happened. The numbers are positions in the ticket's lists.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Happening {
    #[strum(to_string = "opened it")]
    Opened,
    #[strum(to_string = "commented")]
    Comment(usize),
    #[strum(to_string = "commented")]
    ThreadComment { thread: usize, comment: usize },
    #[strum(to_string = "reviewed")]
    Review(usize),
    #[strum(to_string = "pushed")]
    Pushed,
    #[strum(to_string = "reopened it")]
    Reopened,
    #[strum(to_string = "took it out of the merge queue")]
    LeftQueue,
    #[strum(to_string = "assigned you")]
    AssignedViewer,
    #[strum(to_string = "asked for your review")]
    RequestedViewer,
}

/// How much the unseen things matter, the most first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Attention {
    Addressed,
    NewAndUnanswered,
    /// Several people wrote this week, or it has a priority label.
    Busy,
    Other,
    /// Only thanks and "+1", or remarks on what is closed.
    Chatter,
}

impl Unseen {
    /// A few words for a table cell.
    pub fn summary(&self) -> String {
        match &self.things[..] {
            [first, ..] if first.what == Happening::Opened => "new".to_owned(),
            [only] => format!("{} {}", only.by.name(), only.what),
            all => format!("{} unseen", all.len()),
        }
    }
}
