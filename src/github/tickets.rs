//! Issues and pull requests, by listing and by number. Whatever GitHub leaves out of either is
//! named.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::answers::pulls::{Pulse, PulseNode};
use super::answers::rest::RestComment;
use super::answers::ticket::{IssueNode, IssueOrPullNode, PullNode};
use super::answers::{NumberNode, parse};
use super::paging::{ListingPage, Lookup, Received};
use super::{Client, Error, Result};
use crate::domain::ticket::{Comment, Gap, Ticket};

/// The number of commits that the query `Pulls` asks for.
const USUAL_COMMITS: usize = 20;

#[derive(Clone, Copy)]
pub enum IssueListing {
    Open,
    Closed {
        at_most: usize,
    },
    /// The issues that changed since this time, whether open or closed.
    ChangedSince(Timestamp),
    ClosedAndChangedSince(Timestamp),
    FiledByViewerSince(Timestamp),
}

#[derive(Default)]
pub struct TicketsRead {
    pub found: Vec<Ticket>,
    /// The numbers of tickets that were deleted or transferred, or never existed.
    pub absent: Vec<u64>,
    /// The tickets that GitHub failed to give, which may still exist.
    pub lost: BTreeMap<u64, Gap>,
}

pub struct IssuePage {
    pub read: TicketsRead,
    /// The gaps of lost entries whose number is not known either.
    pub unnumbered: Vec<Gap>,
    pub next: Option<String>,
}

pub struct PulsePage {
    pub numbers: Vec<u64>,
    /// The pulses that could be read. Some pull requests on the page may have none.
    pub pulses: Vec<Pulse>,
    /// Whether no entry of the page is missing altogether.
    pub is_whole: bool,
    /// The size of the whole listing.
    pub total: usize,
    pub next: Option<String>,
}

/// A whole listing of open issues or pull requests.
#[derive(Default)]
pub struct OpenNumbers {
    pub numbers: BTreeSet<u64>,
    /// Entries that GitHub failed to give.
    pub lost: Vec<Gap>,
    /// How many more entries GitHub counts than it lists, without reporting an error.
    pub unlisted: usize,
}

impl OpenNumbers {
    fn of<T>(listing: &ListingPage<T>, number: impl Fn(&T) -> u64) -> Self {
        let listed = listing.entries.len() + listing.lost.len();
        Self {
            numbers: listing.entries.iter().map(|it| number(&it.node)).collect(),
            lost: listing.lost.clone(),
            unlisted: listing.total.unwrap_or(0).saturating_sub(listed),
        }
    }
}

impl IssueListing {
    /// The listing's operation, the field that it orders by, and its variables.
    fn request(self, viewer: &str) -> (&'static str, &'static str, Value) {
        let by_creation = |state| ("Issues", "CREATED_AT", json!({ "states": [state] }));
        let by_change = |variables| ("ChangedIssues", "UPDATED_AT", variables);
        match self {
            Self::Open => by_creation("OPEN"),
            Self::Closed { .. } => by_creation("CLOSED"),
            Self::ClosedAndChangedSince(since) => {
                by_change(json!({ "since": since, "states": ["CLOSED"] }))
            }
            // GitHub's filter on authors matches no bot, so a bot uses the unfiltered listing.
            Self::FiledByViewerSince(since) if !viewer.ends_with("[bot]") => by_change(
                json!({ "since": since, "states": ["OPEN", "CLOSED"], "creator": viewer }),
            ),
            Self::ChangedSince(since) | Self::FiledByViewerSince(since) => {
                by_change(json!({ "since": since, "states": ["OPEN", "CLOSED"] }))
            }
        }
    }
}

impl Client {
    /// Reads a page of issues. An entry that the page loses is asked for again by its number.
    pub async fn issues(
        &self,
        listing: IssueListing,
        after: Option<&str>,
        viewer: &str,
    ) -> Result<IssuePage> {
        let (operation, order, mut variables) = listing.request(viewer);
        variables["after"] = after.into();
        let wanted = match listing {
            IssueListing::Closed { at_most } => at_most,
            _ => usize::MAX,
        };
        let page = self
            .page::<IssueNode>(operation, variables.clone(), wanted)
            .await?;
        let listed = page.entries.len() + page.lost.len();
        let issues = page.entries.into_iter();
        let issues: Vec<Ticket> = issues.map(|it| it.into_ticket(viewer)).collect();

        let mut read = TicketsRead::default();
        let mut unnumbered = page.lost;
        if !unnumbered.is_empty() {
            variables["order"] = order.into();
            let again = self
                .page::<NumberNode>("IssueNumbers", variables, listed)
                .await?;
            let numbers = again.entries.iter().map(|entry| entry.node.number);
            let missing: Vec<u64> = numbers
                .filter(|number| issues.iter().all(|issue| issue.number != *number))
                .collect();
            unnumbered.truncate(unnumbered.len().saturating_sub(missing.len()));
            read = self.tickets(&missing, viewer).await?;
        }
        read.found.extend(issues);
        Ok(IssuePage {
            read,
            unnumbered,
            next: page.next,
        })
    }

    pub async fn open_issue_numbers(&self) -> Result<OpenNumbers> {
        let variables = json!({ "states": ["OPEN"], "order": "CREATED_AT" });
        let listing = self.listing("IssueNumbers", variables).await?;
        Ok(OpenNumbers::of(&listing, |it: &NumberNode| it.number))
    }

    pub async fn open_pull_numbers(&self) -> Result<OpenNumbers> {
        let listing = self
            .listing::<NumberNode>("OpenPullNumbers", json!({}))
            .await?;
        self.note_pull_numbers(listing.entries.iter().map(|it| it.node.number));
        Ok(OpenNumbers::of(&listing, |it: &NumberNode| it.number))
    }

    /// Reads a page of open pull requests, newest first.
    pub async fn open_pulls(&self, after: Option<&str>) -> Result<PulsePage> {
        let page = self
            .page::<PulseNode>("OpenPulls", json!({ "after": after }), usize::MAX)
            .await?;
        let numbers = Vec::from_iter(page.entries.iter().map(|it| it.node.number));
        let pulses = Vec::from_iter(page.entries.into_iter().filter_map(|it| it.into_pulse()));
        self.note_pull_numbers(numbers.iter().copied());
        let long = pulses.iter().filter(|it| it.commits > USUAL_COMMITS);
        self.known().long_pulls.extend(long.map(|it| it.number));
        Ok(PulsePage {
            numbers,
            pulses,
            is_whole: page.lost.is_empty(),
            total: page.total.unwrap_or(0),
            next: page.next,
        })
    }

    pub async fn pulses(&self, numbers: &[u64]) -> Result<Vec<Pulse>> {
        let pulse = |answer: Lookup<PulseNode>| match answer {
            Lookup::Found(entry) => entry.into_pulse(),
            Lookup::Absent | Lookup::Lost(_) => None,
        };
        Ok(self
            .batch("Pulses", numbers)
            .await?
            .into_iter()
            .filter_map(pulse)
            .collect())
    }

    pub fn is_long_pull(&self, number: u64) -> bool {
        self.known().long_pulls.contains(&number)
    }

    /// Records that these numbers are pull requests, which saves the request that would find that
    /// out.
    pub fn note_pull_numbers(&self, numbers: impl IntoIterator<Item = u64>) {
        self.known().pull_numbers.extend(numbers);
    }

    pub async fn tickets(&self, numbers: &[u64], viewer: &str) -> Result<TicketsRead> {
        let mut read = TicketsRead::default();
        let mut pulls = Vec::new();
        let mut others = Vec::new();
        for &number in numbers {
            if i32::try_from(number).is_err() {
                // GraphQL's Int is 32 bits, and a larger value would fail the whole batch.
                read.absent.push(number);
            } else if self.known().pull_numbers.contains(&number) {
                pulls.push(number);
            } else {
                others.push(number);
            }
        }
        let answers = self.batch::<IssueOrPullNode>("Tickets", &others).await?;
        for (number, answer) in others.iter().zip(answers) {
            match read.unless_missing(*number, answer).map(|it| it.issue()) {
                Some(Some(issue)) => read.found.push(issue.into_ticket(viewer)),
                Some(None) => pulls.push(*number),
                None => {}
            }
        }
        self.note_pull_numbers(pulls.iter().copied());
        let (long, usual): (Vec<u64>, _) = pulls.iter().partition(|it| self.is_long_pull(**it));
        for (operation, numbers) in [("Pulls", usual), ("LongPulls", long)] {
            let answers = self.batch::<PullNode>(operation, &numbers).await?;
            for (number, answer) in numbers.iter().zip(answers) {
                let pull = read.unless_missing(*number, answer);
                read.found.extend(pull.map(|it| it.into_ticket(viewer)));
            }
        }
        Ok(read)
    }

    /// Reads one of the viewer's comments by id, which finds it even before the listings show it.
    pub async fn own_comment(&self, id: u64, is_in_thread: bool) -> Result<Option<Comment>> {
        let kind = if is_in_thread { "pulls" } else { "issues" };
        let path = format!("/{kind}/comments/{id}");
        match self.get(&path).await {
            Ok(reply) => Ok(Some(parse::<RestComment>(&reply.body)?.into_own_comment())),
            Err(Error::NotFound(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl TicketsRead {
    fn unless_missing<T>(&mut self, number: u64, answer: Lookup<T>) -> Option<Received<T>> {
        match answer {
            Lookup::Found(entry) => return Some(entry),
            Lookup::Absent => self.absent.push(number),
            Lookup::Lost(gap) => drop(self.lost.insert(number, gap)),
        }
        None
    }
}
