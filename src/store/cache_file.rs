//! The cache's file: replaced if it is damaged, and copied if it cannot be written.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rusqlite::{Connection, ErrorCode, MAIN_DB};

use super::database::{Database, Opener};

const TABLES: &str = include_str!("../../assets/sql/cache.sql");

#[derive(Debug, thiserror::Error)]
#[error("a row is damaged")]
pub struct DamagedRow;

#[derive(Clone, Copy, PartialEq)]
pub enum FoundAs {
    Sound,
    Damaged,
    /// The file cannot be written, so a copy in memory is used.
    ReadOnly,
}

pub fn open(path: &Path) -> Result<(Connection, FoundAs)> {
    let (opened, found) = match open_for_writing(path) {
        Err(error) if is_damage(&error) => (replace(path), FoundAs::Damaged),
        opened => (opened, FoundAs::Sound),
    };
    match opened {
        Ok(connection) => {
            remove_those_of_other_builds(path);
            Ok((connection, found))
        }
        Err(error) => Ok((copy_of(path).or(Err(error))?, FoundAs::ReadOnly)),
    }
}

/// Wraps a connection so that it can be closed and opened again. `path` is `None` for a copy in
/// memory.
pub fn database(connection: Connection, path: Option<&PathBuf>) -> Result<Database> {
    Database::new(
        connection,
        path.map(|it| (it.clone(), open_for_writing as Opener)),
    )
}

fn open_for_writing(path: &Path) -> Result<Connection> {
    let connection = super::open(path, super::Tuning::BULK, create_tables)?;
    ensure!(!connection.is_readonly(MAIN_DB)?, "it is read-only");
    Ok(connection)
}

/// Replaces the cache's file with an empty one.
pub fn replace(path: &Path) -> Result<Connection> {
    for extension in ["sqlite", "sqlite-wal", "sqlite-shm"] {
        _ = std::fs::remove_file(path.with_extension(extension));
    }
    open_for_writing(path)
}

pub fn in_memory() -> Result<Connection> {
    let mut connection = Connection::open_in_memory()?;
    create_tables(&mut connection)?;
    Ok(connection)
}

/// Copies the cache into memory. The copy goes through a temporary folder, because SQLite needs a
/// writable one to read the latest changes from the write-ahead log.
fn copy_of(path: &Path) -> Result<Connection> {
    let folder = tempfile::tempdir()?;
    let copy = folder.path().join("copy.sqlite");
    std::fs::write(&copy, std::fs::read(path)?)?;
    if let Ok(log) = std::fs::read(path.with_extension("sqlite-wal")) {
        std::fs::write(copy.with_extension("sqlite-wal"), log)?;
    }
    let mut connection = Connection::open_in_memory()?;
    connection.restore(MAIN_DB, &copy, None::<fn(_)>)?;
    Ok(connection)
}

/// Deletes the caches of other builds, since they hold the same private text and nothing reads
/// them.
fn remove_those_of_other_builds(path: &Path) {
    let folder = path.parent().expect("the cache is in a folder");
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let other = entry.path();
        let is_cache = entry.file_name().to_string_lossy().starts_with("cache-");
        if is_cache && other.file_stem() != path.file_stem() {
            _ = std::fs::remove_file(other);
        }
    }
}

pub fn is_damage(error: &anyhow::Error) -> bool {
    use rusqlite::Error::{FromSqlConversionFailure, InvalidColumnType, SqliteFailure};
    match error.downcast_ref() {
        // A damaged schema page shows as a table or a column that is not there, which has no code
        // of its own.
        Some(SqliteFailure(failure, _)) => matches!(
            failure.code,
            ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown
        ),
        Some(InvalidColumnType(..) | FromSqlConversionFailure(..)) => true,
        _ => error.is::<DamagedRow>() || error.is::<rusqlite::types::FromSqlError>(),
    }
}

fn create_tables(connection: &mut Connection) -> Result<()> {
    if !connection.table_exists(None, "facts")? {
        let transaction = connection.transaction()?;
        transaction.execute_batch(TABLES)?;
        transaction.commit()?;
    }
    Ok(())
}
