//! What a model made of one conversation, once its answer was checked.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::domain::action::Action;
use crate::domain::item::{Confidence, Evidence, NextStep, Target};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::Turn;
use crate::domain::ticket::{RequestKind, Thread, Ticket};
use crate::text::digest;

/// The readings, keyed by their subject's [`Target::key`].
pub type Readings = BTreeMap<String, Arc<Reading>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The [`fingerprint`] of the subject as it was read.
    pub fingerprint: String,
    pub origin: ReadingOrigin,
    pub summary: String,
    pub confidence: Confidence,
    pub grounds: Vec<Evidence>,
    pub conclusion: Conclusion,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ReadingOrigin {
    /// The model saw the whole subject, by the user's consent.
    Whole,
    /// The model saw a thread's hunk and what maintainers wrote there, which takes no consent.
    MaintainersOnly,
    /// No model was asked: the demo has replayed an answer.
    Recorded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Conclusion {
    Ticket(TicketReading),
    Thread(ThreadReading),
    /// The answer failed a check, for this reason. It is kept so that the question is not paid for
    /// again.
    Dropped(String),
}

/// A model's reading of an issue, or of a pull request's conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TicketReading {
    pub turn: Turn,
    pub advice: Advice,
    /// The similar issues and merged pull requests that turned out to be about something else.
    pub dropped_leads: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Advice {
    Step(NextStep, Box<Action>),
    NothingToDo,
    CannotTell,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThreadReading {
    /// The kind of request. `None` means that the operator must decide.
    pub kind: Option<RequestKind>,
    /// A policy file, and the words cited from it.
    pub policy: Option<(String, String)>,
    pub reasoning: String,
    pub met: Met,
    /// The commit that meets the request.
    pub commit: Option<String>,
}

/// Whether the changes since a review comment do what it asks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Met {
    Yes,
    Partly,
    No,
    #[default]
    CannotTell,
}

impl Reading {
    pub fn of_ticket(&self) -> Option<&TicketReading> {
        match &self.conclusion {
            Conclusion::Ticket(reading) => Some(reading),
            _ => None,
        }
    }

    pub fn of_thread(&self) -> Option<&ThreadReading> {
        match &self.conclusion {
            Conclusion::Thread(reading) => Some(reading),
            _ => None,
        }
    }

    pub fn is_dropped(&self) -> bool {
        matches!(self.conclusion, Conclusion::Dropped(_))
    }

    /// An unsure reading is shown, and changes no step.
    pub fn is_sure(&self) -> bool {
        self.confidence > Confidence::Low
    }
}

/// A digest of what people said and pushed. Labels and bots' comments are left out, because they
/// are not worth another call to the model.
pub fn fingerprint(ticket: &Ticket, thread: Option<&Thread>) -> String {
    let pull = ticket.pull.as_deref();
    let head = pull.map_or("", |it| &it.head_sha);
    if let Some(thread) = thread {
        let said = thread.comments.iter().filter(|it| !it.by_product());
        return digest(said.map(|it| it.body.as_str()).chain([head]));
    }
    let state = if ticket.is_open() { "open" } else { "closed" };
    let comments = ticket.all_comments().filter(|it| it.is_a_persons_word());
    let reviews = pull.into_iter().flat_map(|it| &it.reviews);
    let parts = [state, head, &ticket.title, &ticket.body]
        .into_iter()
        .chain(comments.map(|it| it.body.as_str()))
        .chain(
            reviews
                .filter(|it| !it.author.is_bot())
                .map(|it| it.body.as_str()),
        );
    digest(parts)
}

impl Snapshot {
    /// The reading of a subject, unless the subject has changed since. It may be a dropped one.
    pub fn reading(&self, target: &Target) -> Option<&Arc<Reading>> {
        if self.readings.is_empty() {
            return None;
        }
        let reading = self.readings.get(&target.key())?;
        let now = fingerprint(self.ticket_of(target)?, self.thread_of(target));
        (reading.fingerprint == now).then_some(reading)
    }
}
