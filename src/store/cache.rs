//! What was read from GitHub. It is rebuilt rather than migrated.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use rayon::prelude::*;
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::Ticket;

/// Part of the file's name. Raise it whenever a cached type changes.
const VERSION: u32 = 5;
/// Rows are decoded so many at a time, so that the cache is never in memory twice.
const DECODED_AT_ONCE: usize = 1000;

/// A value that the cache holds one of.
pub trait Fact: Serialize + DeserializeOwned + Default {
    const NAME: &'static str;
}

pub type Tickets = BTreeMap<u64, Arc<Ticket>>;

pub struct Cache {
    state: Mutex<OpenCache>,
    pub path: PathBuf,
}

struct OpenCache {
    connection: Connection,
    /// As last read, with SQLite's data version, which moves when another process writes.
    tickets: Option<(i64, Tickets)>,
}

impl Cache {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(format!("cache-{VERSION}.sqlite"));
        let prepare = |connection: &mut Connection| {
            if !connection.table_exists(None, "facts")? {
                let transaction = connection.transaction()?;
                transaction.execute_batch(include_str!("../../assets/sql/cache.sql"))?;
                transaction.commit()?;
            }
            Ok(())
        };
        let connection = super::open(&path, "NORMAL", prepare).or_else(|error| {
            use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
            let code = error
                .downcast_ref::<rusqlite::Error>()
                .and_then(rusqlite::Error::sqlite_error_code);
            if !matches!(code, Some(DatabaseCorrupt | NotADatabase)) {
                return Err(error);
            }
            for extension in ["sqlite", "sqlite-wal", "sqlite-shm"] {
                _ = std::fs::remove_file(path.with_extension(extension));
            }
            super::open(&path, "NORMAL", prepare)
        });
        let connection =
            connection.with_context(|| format!("cannot open the cache {}", path.display()))?;
        Ok(Self {
            state: Mutex::new(OpenCache {
                connection,
                tickets: None,
            }),
            path,
        })
    }

    fn with<T>(&self, work: impl FnOnce(&mut OpenCache) -> Result<T>) -> Result<T> {
        let advice = || {
            format!(
                "cannot use the cache {} (it can be deleted at no loss)",
                self.path.display()
            )
        };
        work(&mut self.state.lock().expect("no holder panics")).with_context(advice)
    }

    pub fn get<F: Fact>(&self) -> Result<F> {
        self.with(|OpenCache { connection, .. }| {
            let mut select = connection.prepare_cached("SELECT value FROM facts WHERE name = ?")?;
            let found = select
                .query_row([F::NAME], |row| {
                    Ok(postcard::from_bytes(row.get_ref(0)?.as_bytes()?))
                })
                .optional()?;
            Ok(found.transpose()?.unwrap_or_default())
        })
    }

    pub fn put<F: Fact>(&self, fact: &F) -> Result<()> {
        let row = params![F::NAME, postcard::to_stdvec(fact)?];
        self.with(|state| {
            Ok(state
                .connection
                .execute("REPLACE INTO facts VALUES (?, ?)", row)
                .map(drop)?)
        })
    }

    /// A model's answer, by a digest of its question.
    pub fn answer(&self, key: &str) -> Option<String> {
        self.with(|state| {
            Ok(state.connection.query_row(
                "SELECT text FROM answers WHERE key = ?",
                [key],
                |row| row.get(0),
            )?)
        })
        .ok()
    }

    pub fn keep_answer(&self, key: &str, text: &str) -> Result<()> {
        self.with(|state| {
            Ok(state
                .connection
                .execute("REPLACE INTO answers VALUES (?, ?)", [key, text])
                .map(drop)?)
        })
    }

    pub fn tickets(&self) -> Result<Tickets> {
        self.with(
            |OpenCache {
                 connection,
                 tickets,
             }| {
                let version =
                    connection.pragma_query_value(None, "data_version", |row| row.get(0))?;
                let current = match tickets.take().filter(|(read_at, _)| *read_at == version) {
                    Some((_, current)) => current,
                    None => read_tickets(connection)?,
                };
                Ok(tickets.insert((version, current)).1.clone())
            },
        )
    }

    pub fn open_issue_numbers(&self) -> Result<Vec<u64>> {
        Ok(self
            .tickets()?
            .values()
            .filter(|ticket| ticket.is_open() && ticket.pull.is_none())
            .map(|issue| issue.number)
            .collect())
    }

    /// Stores and removes tickets in one transaction.
    pub fn update(&self, fresh: &[Ticket], gone: &[u64]) -> Result<()> {
        self.with(
            |OpenCache {
                 connection,
                 tickets,
             }| {
                let transaction = connection.transaction()?;
                for ticket in fresh {
                    let row = params![ticket.number as i64, postcard::to_stdvec(ticket)?];
                    transaction
                        .prepare_cached("REPLACE INTO tickets VALUES (?, ?)")?
                        .execute(row)?;
                }
                for &number in gone {
                    transaction
                        .prepare_cached("DELETE FROM tickets WHERE number = ?")?
                        .execute([number as i64])?;
                }
                transaction.commit()?;
                if let Some((_, tickets)) = tickets {
                    tickets.extend(
                        fresh
                            .iter()
                            .map(|ticket| (ticket.number, Arc::new(ticket.clone()))),
                    );
                    gone.iter().for_each(|number| _ = tickets.remove(number));
                }
                Ok(())
            },
        )
    }

    pub fn clear(&self) -> Result<()> {
        self.with(|state| {
            state.tickets = None;
            Ok(state
                .connection
                .execute_batch("BEGIN; DELETE FROM tickets; DELETE FROM facts; COMMIT;")?)
        })
    }
}

fn read_tickets(connection: &Connection) -> Result<Tickets> {
    let mut select = connection.prepare("SELECT value FROM tickets")?;
    let (mut rows, mut tickets) = (
        select.query_map([], |row| row.get::<_, Vec<u8>>(0))?.fuse(),
        Vec::new(),
    );
    loop {
        let encoded: Vec<Vec<u8>> = rows
            .by_ref()
            .take(DECODED_AT_ONCE)
            .collect::<Result<_, _>>()?;
        if encoded.is_empty() {
            return Ok(tickets
                .into_iter()
                .map(|ticket: Arc<Ticket>| (ticket.number, ticket))
                .collect());
        }
        tickets.extend(
            encoded
                .par_iter()
                .map(|bytes| postcard::from_bytes(bytes))
                .collect::<Result<Vec<_>, _>>()?,
        );
    }
}
