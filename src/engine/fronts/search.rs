//! Full-text search of the cache.

use std::sync::Arc;

use anyhow::Result;

use crate::domain::ticket::Ticket;
use crate::engine::Engine;
use crate::store::Ranking;

impl Engine {
    /// The numbers of the tickets that have every phrase, best first.
    pub fn search(&self, phrases: &[String], with_closed: bool) -> Result<Vec<u64>> {
        self.cache.search(phrases, with_closed, Ranking::BestFirst)
    }

    /// The numbers of the open and closed tickets that have the word, for a filter.
    pub fn tickets_with(&self, word: &str) -> Result<Vec<u64>> {
        self.cache
            .search(&[word.to_owned()], true, Ranking::ByNumber)
    }

    /// Reads one ticket, without loading the others.
    pub fn cached_ticket(&self, number: u64) -> Result<Option<Arc<Ticket>>> {
        self.cache.ticket(number)
    }
}
