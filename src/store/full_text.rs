//! The cache's full-text index of titles, descriptions and comments.

use anyhow::Result;
use rusqlite::{Connection, params};

use crate::domain::ticket::Ticket;

pub fn add(connection: &Connection, ticket: &Ticket) -> Result<()> {
    let text = Vec::from_iter(ticket.texts()).join("\n");
    let state = if ticket.is_open() { "open" } else { "closed" };
    let sql = "REPLACE INTO words (rowid, title, text, state) VALUES (?, ?, ?, ?)";
    connection.prepare_cached(sql)?.execute(params![
        ticket.number as i64,
        &*ticket.title,
        text,
        state
    ])?;
    Ok(())
}

pub fn remove(connection: &Connection, number: u64) -> Result<()> {
    connection
        .prepare_cached("DELETE FROM words WHERE rowid = ?")?
        .execute([number as i64])?;
    Ok(())
}

/// How a search orders what it finds.
#[derive(Clone, Copy)]
pub enum Ranking {
    /// A match in the title ranks highest.
    BestFirst,
    /// This is many times quicker for a common word.
    ByNumber,
}

/// Returns the tickets that have every phrase, whose last word also matches as a prefix.
pub fn find(
    connection: &Connection,
    phrases: &[String],
    with_closed: bool,
    ranking: Ranking,
) -> Result<Vec<u64>> {
    // Quoting keeps what people type from being read as the index's own syntax.
    let mut terms = Vec::from_iter(
        phrases
            .iter()
            .map(|it| format!("{{title text}}: \"{}\"*", it.replace('"', "\"\""))),
    );
    if !with_closed {
        terms.push("state: open".to_owned());
    }
    let sql = match ranking {
        Ranking::BestFirst => {
            "SELECT rowid FROM words WHERE words MATCH ? ORDER BY bm25(words, 8, 1, 0)"
        }
        Ranking::ByNumber => "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid",
    };
    let mut select = connection.prepare_cached(sql)?;
    let numbers = select.query_map(
        [terms.join(" AND ")],
        |row| Ok(row.get::<_, i64>(0)? as u64),
    )?;
    Ok(numbers.collect::<Result<_, _>>()?)
}
