//! What tidewatch keeps on disk: a cache that can be deleted, and apart from it, decisions and
//! journals.

mod cache;
mod cache_file;
mod cache_rows;
mod database;
mod full_text;
mod journal;
mod lock;
mod register;
mod write_log;

pub use cache::{Cache, Fact, Tickets};
pub use full_text::Ranking;
pub use journal::Store;
pub use lock::RunLock;
pub use register::{Register, Registration};
pub use write_log::WriteLog;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::Connection;
use serde::de::DeserializeOwned;

/// Creates a folder that only the user can read, because private repositories are copied there.
fn create_private(folder: &Path) -> Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(folder)
        .with_context(|| format!("cannot create {}", folder.display()))
}

#[derive(Clone, Copy)]
struct Tuning {
    synchronous: &'static str,
    page_bytes: u32,
    pages_in_memory: u32,
}

impl Tuning {
    /// Every write is on the disk before the next step.
    const DURABLE: Self = Self {
        synchronous: "FULL",
        page_bytes: 4096,
        pages_in_memory: 500,
    };
    /// This suits large rows that are read all at once, and can be fetched again if they are lost.
    const BULK: Self = Self {
        synchronous: "NORMAL",
        page_bytes: 16_384,
        pages_in_memory: 16,
    };
}

/// Opens a database and brings it to `prepare`'s schema, one process at a time.
fn open(
    path: &Path,
    tuning: Tuning,
    prepare: impl FnOnce(&mut Connection) -> Result<()>,
) -> Result<Connection> {
    create_private(path.parent().expect("a database is in a folder"))?;
    let setup = std::fs::File::create(path.with_extension("setup-lock"))?;
    setup.lock()?;
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(10))?;
    connection.set_transaction_behavior(rusqlite::TransactionBehavior::Immediate);
    // The page size takes effect only for a new file.
    connection.pragma_update(None, "page_size", tuning.page_bytes)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "synchronous", tuning.synchronous)?;
    connection.pragma_update(None, "cache_size", tuning.pages_in_memory)?;
    prepare(&mut connection)?;
    Ok(connection)
}

/// Runs a query, and parses the first column of every row as JSON.
fn rows<T: DeserializeOwned>(
    connection: &Connection,
    sql: &str,
    params: impl rusqlite::Params,
) -> Result<Vec<T>> {
    let mut statement = connection.prepare_cached(sql)?;
    let parsed = statement.query_and_then(params, |row| {
        Ok(serde_json::from_str(row.get_ref(0)?.as_str()?)?)
    })?;
    parsed.collect()
}
