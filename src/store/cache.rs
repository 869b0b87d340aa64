//! What was read from GitHub. It is rebuilt rather than migrated.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::{Context, Result};
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use rusqlite::{Connection, ErrorCode, OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::layout::layout_of;
use crate::model::Ticket;
use crate::text::digest;

const TABLES: &str = include_str!("../../assets/sql/cache.sql");
/// A change to a cached type gives the file a new name by itself. Raise this when only a value's meaning changes.
const MEANING: &str = "1";
/// Rows are decoded so many at a time, so that the cache is never in memory twice.
const DECODED_AT_ONCE: usize = 1000;

/// A value that the cache holds one of.
pub trait Fact: Serialize + DeserializeOwned + Default {
    const NAME: &'static str;
}

/// How one kind of fact is stored.
pub struct FactLayout {
    name: &'static str,
    layout: String,
}

impl FactLayout {
    pub fn of<F: Fact>() -> Self {
        Self::named::<F>(F::NAME)
    }

    fn named<T: DeserializeOwned>(name: &'static str) -> Self {
        let layout = layout_of::<T>().unwrap_or_else(|why| panic!("cannot cache {name}: {why}"));
        Self { name, layout }
    }
}

pub type Tickets = BTreeMap<u64, Arc<Ticket>>;

pub struct Cache {
    state: Mutex<OpenCache>,
    /// The facts that the file's name stands for.
    known_facts: Vec<&'static str>,
    pub path: PathBuf,
}

struct OpenCache {
    connection: Connection,
    /// As last read, with SQLite's data version, which moves when another process writes.
    tickets: Option<(i64, Tickets)>,
}

impl Cache {
    /// Opens the file for these facts as they are laid out now. A cache of any other layout has another name.
    pub fn open(folder: &Path, facts: &[FactLayout]) -> Result<Self> {
        let path = folder.join(file_name(facts));
        let connection = open_or_replace(&path)
            .with_context(|| format!("cannot open the cache {}", path.display()))?;
        Ok(Self {
            state: Mutex::new(OpenCache {
                connection,
                tickets: None,
            }),
            known_facts: facts.iter().map(|fact| fact.name).collect(),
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

    fn name_of<F: Fact>(&self) -> &'static str {
        assert!(
            self.known_facts.contains(&F::NAME),
            "the cache was opened without the layout of {}",
            F::NAME
        );
        F::NAME
    }

    pub fn get<F: Fact>(&self) -> Result<F> {
        let name = self.name_of::<F>();
        self.with(|state| {
            let found = state
                .connection
                .prepare_cached("SELECT value FROM facts WHERE name = ?")?
                .query_row([name], |row| {
                    Ok(postcard::from_bytes(row.get_ref(0)?.as_bytes()?))
                })
                .optional()?;
            Ok(found.transpose()?.unwrap_or_default())
        })
    }

    pub fn put<F: Fact>(&self, fact: &F) -> Result<()> {
        let row = params![self.name_of::<F>(), postcard::to_stdvec(fact)?];
        self.execute("REPLACE INTO facts VALUES (?, ?)", row)
    }

    fn execute(&self, sql: &str, values: impl rusqlite::Params) -> Result<()> {
        self.with(|state| {
            state.connection.execute(sql, values)?;
            Ok(())
        })
    }

    /// A model's answer, by a digest of its question.
    pub fn answer(&self, key: &str) -> Option<String> {
        let sql = "SELECT text FROM answers WHERE key = ?";
        self.with(|state| Ok(state.connection.query_row(sql, [key], |row| row.get(0))?))
            .ok()
    }

    pub fn keep_answer(&self, key: &str, text: &str) -> Result<()> {
        self.execute("REPLACE INTO answers VALUES (?, ?)", [key, text])
    }

    pub fn tickets(&self) -> Result<Tickets> {
        self.with(|state| {
            let connection = &state.connection;
            let version = connection.pragma_query_value(None, "data_version", |row| row.get(0))?;
            let tickets = match state.tickets.take() {
                Some((read_at, tickets)) if read_at == version => tickets,
                _ => read_tickets(connection)?,
            };
            state.tickets = Some((version, tickets.clone()));
            Ok(tickets)
        })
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
        self.with(|state| {
            let transaction = state.connection.transaction()?;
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
            if let Some((_, tickets)) = &mut state.tickets {
                for ticket in fresh {
                    tickets.insert(ticket.number, Arc::new(ticket.clone()));
                }
                for number in gone {
                    tickets.remove(number);
                }
            }
            Ok(())
        })
    }

    pub fn clear(&self) -> Result<()> {
        self.with(|state| {
            state.tickets = None;
            let sql = "BEGIN; DELETE FROM tickets; DELETE FROM facts; COMMIT;";
            Ok(state.connection.execute_batch(sql)?)
        })
    }
}

fn file_name(facts: &[FactLayout]) -> String {
    static TICKET: LazyLock<FactLayout> = LazyLock::new(|| FactLayout::named::<Ticket>("Ticket"));
    let mut parts = vec![MEANING, TABLES];
    for fact in facts.iter().chain([&*TICKET]) {
        parts.extend([fact.name, &fact.layout]);
    }
    format!("cache-{}.sqlite", &digest(parts)[..12])
}

/// A damaged file is replaced by an empty one.
fn open_or_replace(path: &Path) -> Result<Connection> {
    match super::open(path, "NORMAL", create_tables) {
        Err(error) if is_damage(&error) => {
            for extension in ["sqlite", "sqlite-wal", "sqlite-shm"] {
                _ = std::fs::remove_file(path.with_extension(extension));
            }
            super::open(path, "NORMAL", create_tables)
        }
        opened => opened,
    }
}

fn is_damage(error: &anyhow::Error) -> bool {
    let code = error
        .downcast_ref::<rusqlite::Error>()
        .and_then(rusqlite::Error::sqlite_error_code);
    matches!(
        code,
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
    )
}

fn create_tables(connection: &mut Connection) -> Result<()> {
    if !connection.table_exists(None, "facts")? {
        let transaction = connection.transaction()?;
        transaction.execute_batch(TABLES)?;
        transaction.commit()?;
    }
    Ok(())
}

fn read_tickets(connection: &Connection) -> Result<Tickets> {
    let mut select = connection.prepare("SELECT value FROM tickets")?;
    let mut rows = select.query_map([], |row| row.get(0))?.fuse();
    let mut tickets: Vec<Arc<Ticket>> = Vec::new();
    loop {
        let some = rows.by_ref().take(DECODED_AT_ONCE);
        let encoded: Vec<Vec<u8>> = some.collect::<Result<_, _>>()?;
        if encoded.is_empty() {
            return Ok(tickets.into_iter().map(|it| (it.number, it)).collect());
        }
        let decoded = encoded.par_iter().map(|bytes| postcard::from_bytes(bytes));
        tickets.extend(decoded.collect::<Result<Vec<_>, _>>()?);
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Default, Serialize, Deserialize)]
    struct Before {
        open: u32,
        closed: u32,
    }

    #[derive(Default, Serialize, Deserialize)]
    struct After {
        closed: u32,
        open: u32,
    }

    impl Fact for Before {
        const NAME: &'static str = "Counts";
    }

    impl Fact for After {
        const NAME: &'static str = "Counts";
    }

    #[test]
    fn a_fact_whose_type_has_changed_is_not_read_from_the_old_file() {
        let folder = tempfile::tempdir().unwrap();
        let open = |layout| Cache::open(folder.path(), &[layout]).unwrap();
        let counts = Before { open: 1, closed: 2 };
        open(FactLayout::of::<Before>()).put(&counts).unwrap();

        let same: Before = open(FactLayout::of::<Before>()).get().unwrap();
        assert_eq!((same.open, same.closed), (1, 2));
        let changed: After = open(FactLayout::of::<After>()).get().unwrap();
        assert_eq!((changed.open, changed.closed), (0, 0));
    }

    #[test]
    #[should_panic(expected = "without the layout of Counts")]
    fn a_fact_that_the_files_name_does_not_stand_for_cannot_be_used() {
        let folder = tempfile::tempdir().unwrap();
        _ = Cache::open(folder.path(), &[]).unwrap().get::<Before>();
    }
}
