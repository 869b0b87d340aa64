//! What was read from GitHub. It is rebuilt rather than migrated.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result};
use rusqlite::{Connection, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::rows;
use crate::model::Ticket;

/// Part of the file's name. Raise it whenever a cached type changes.
const VERSION: u32 = 1;

/// A value that the cache holds one of.
pub trait Fact: Serialize + DeserializeOwned + Default {
    const NAME: &'static str;
}

pub struct Cache {
    connection: Mutex<Connection>,
    pub path: PathBuf,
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
            let code = error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code);
            if !matches!(code, Some(DatabaseCorrupt | NotADatabase)) {
                return Err(error);
            }
            for extension in ["sqlite", "sqlite-wal", "sqlite-shm"] {
                _ = std::fs::remove_file(path.with_extension(extension));
            }
            super::open(&path, "NORMAL", prepare)
        });
        let connection = connection.with_context(|| format!("cannot open the cache {}", path.display()))?;
        Ok(Self { connection: Mutex::new(connection), path })
    }

    fn with<T>(&self, work: impl FnOnce(MutexGuard<Connection>) -> Result<T>) -> Result<T> {
        let advice = || format!("cannot use the cache {} (it can be deleted at no loss)", self.path.display());
        work(self.connection.lock().expect("no holder panics")).with_context(advice)
    }

    pub fn get<F: Fact>(&self) -> Result<F> {
        self.with(|connection| {
            Ok(rows(&connection, "SELECT json FROM facts WHERE name = ?", [F::NAME])?.pop().unwrap_or_default())
        })
    }

    pub fn put<F: Fact>(&self, fact: &F) -> Result<()> {
        self.with(|connection| {
            Ok(connection
                .execute("REPLACE INTO facts VALUES (?, ?)", [F::NAME, &serde_json::to_string(fact)?])
                .map(drop)?)
        })
    }

    pub fn tickets(&self) -> Result<Vec<Ticket>> {
        self.with(|connection| rows(&connection, "SELECT json FROM tickets", []))
    }

    pub fn pulls(&self) -> Result<Vec<Ticket>> {
        self.with(|connection| rows(&connection, "SELECT json FROM tickets WHERE is_pull AND is_open", []))
    }

    pub fn open_issue_numbers(&self) -> Result<Vec<u64>> {
        self.with(|connection| {
            rows(&connection, "SELECT CAST(number AS TEXT) FROM tickets WHERE is_open AND NOT is_pull", [])
        })
    }

    /// Stores and removes tickets in one transaction.
    pub fn update(&self, tickets: &[Ticket], gone: &[u64]) -> Result<()> {
        self.with(|mut connection| {
            let transaction = connection.transaction()?;
            for ticket in tickets {
                let row = params![
                    ticket.number as i64,
                    ticket.pull.is_some(),
                    ticket.is_open(),
                    serde_json::to_string(ticket)?
                ];
                transaction.prepare_cached("REPLACE INTO tickets VALUES (?, ?, ?, ?)")?.execute(row)?;
            }
            for &number in gone {
                transaction.prepare_cached("DELETE FROM tickets WHERE number = ?")?.execute([number as i64])?;
            }
            Ok(transaction.commit()?)
        })
    }

    pub fn clear(&self) -> Result<()> {
        self.with(|connection| Ok(connection.execute_batch("BEGIN; DELETE FROM tickets; DELETE FROM facts; COMMIT;")?))
    }
}
