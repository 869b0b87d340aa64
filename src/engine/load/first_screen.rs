//! The top of the last scan of a large repository, kept so that the console has rows before the
//! cache is read.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use super::Loader;
use crate::domain::item::{Item, Pane, Urgency};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::Ticket;
use crate::engine::load::facts::{FirstScreen, Header};

const ROWS: usize = 100;
/// A first screen is kept only from this many tickets, since a smaller cache is scanned about as
/// fast.
const FEWEST_TICKETS: usize = 300;

impl Loader<'_> {
    /// Stores the first screen. `items` must be in the order of a scan that covered the issues.
    pub fn keep_first_screen(&self, snapshot: &Snapshot, items: &[Item]) -> Result<()> {
        let mut numbers = BTreeSet::new();
        let issues = items.iter().filter(|item| {
            item.pane == Pane::Issues
                && (item.urgency > Urgency::None || item.unseen.is_some())
                && snapshot.tickets.len() >= FEWEST_TICKETS
        });
        for number in issues
            .clone()
            .filter_map(|item| item.subject.target.number())
        {
            if numbers.len() == ROWS {
                break;
            }
            numbers.insert(number);
        }
        let shown: Vec<&Item> = issues
            .filter(|item| {
                item.subject
                    .target
                    .number()
                    .is_some_and(|number| numbers.contains(&number))
            })
            .collect();
        let insights = numbers
            .iter()
            .filter_map(|number| Some((*number, snapshot.insights.as_ref()?.get(number)?.clone())))
            .collect();
        let headline = |other: &Ticket| Ticket {
            number: other.number,
            title: other.title.clone(),
            state: other.state,
            ..Ticket::default()
        };
        let similar = numbers
            .iter()
            .flat_map(|&number| snapshot.similar(number))
            .map(|(other, _)| (other.number, Arc::new(headline(other))));
        let tickets = similar
            .chain(
                numbers
                    .iter()
                    .map(|number| (*number, snapshot.tickets[number].clone())),
            )
            .collect();
        self.cache.put(&FirstScreen {
            items: serde_json::to_string(&shown)?,
            tickets,
            insights,
            synced_at: snapshot.synced_at,
        })
    }

    pub fn first_screen(&self) -> Option<(Snapshot, Vec<Item>)> {
        let FirstScreen {
            items,
            tickets,
            insights,
            synced_at,
        } = self.cache.get().ok()?;
        let items = serde_json::from_str::<Vec<Item>>(&items)
            .ok()
            .filter(|items| !items.is_empty())?;
        let repository = self.cache.get::<Header>().ok()?.repository.map(Arc::new);
        Some((
            Snapshot {
                now: self.options.now(),
                repo: self.workspace.name().into(),
                tickets,
                insights: Some(insights.into()),
                repository,
                synced_at,
                sitting: self.sitting_notes(self.options.now()).ok()?,
                ..Snapshot::default()
            },
            items,
        ))
    }
}
