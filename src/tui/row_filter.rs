//! The console's filter, for commands that have no screen.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;

use super::board::{Board, RepoRows, SubjectRow};
use super::filter::{Filter, FoundTickets};
use crate::domain::item::Decision;
use crate::domain::usage;
use crate::engine::{ConsoleScan, Engine, FreshScan};
use crate::scan::Renewal;

/// The text of a filter, which is known to parse.
pub struct RowFilter(String);

impl RowFilter {
    pub fn parse(text: &str) -> Result<Self> {
        Filter::parse(text).map_err(|why| usage!("the filter cannot be read: {why}"))?;
        Ok(Self(text.to_owned()))
    }

    /// Returns the keys of the rows that the filter matches, folded or not. With no filter, it
    /// returns those of the rows that are left to decide.
    pub fn rows(
        filter: Option<&Self>,
        engine: &Engine,
        scanned: &FreshScan,
    ) -> Result<HashSet<String>> {
        let mut parsed = Filter::parse(filter.map_or("", |it| &it.0)).expect("it was read before");
        let mut found = HashMap::new();
        for word in parsed.words() {
            let numbers = engine.tickets_with(&word)?;
            found.insert(word, FoundTickets::new(vec![(engine.name(), numbers)]));
        }
        parsed.take_found(&found);
        let scan = ConsoleScan {
            snapshot: Arc::new(scanned.snapshot.clone()),
            items: scanned.items.clone(),
            renewal: Renewal::Everything,
        };
        let mut board = Board::of(1);
        board.load(0, RepoRows::new(scan, true), engine.decisions()?);
        let is_meant = |row: &&SubjectRow| match filter {
            Some(_) => row.entries.iter().any(|entry| parsed.admits(row, entry)),
            None => {
                row.is_undecided
                    && row
                        .entries
                        .iter()
                        .any(|it| it.item.decision == Decision::Pending)
            }
        };
        let rows = board.repos[0].rows.iter().filter(is_meant);
        Ok(rows.map(|row| row.entries[0].item.row_key()).collect())
    }
}
