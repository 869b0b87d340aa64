//! Full-text search of the cache.

use std::sync::Arc;

use anyhow::Result;

use crate::domain::ticket::Ticket;
use crate::engine::Engine;

impl Engine {
    /// The numbers of the tickets that have every phrase, best first.
    pub fn search(&self, phrases: &[String], with_closed: bool) -> Result<Vec<u64>> {
        self.cache.search(phrases, with_closed)
    }

    /// Reads one ticket, without loading the others.
    pub fn cached_ticket(&self, number: u64) -> Result<Option<Arc<Ticket>>> {
        self.cache.ticket(number)
    }
}
