//! What was read from GitHub. It is rebuilt rather than migrated.

use std::any::Any;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use rayon::iter::{IntoParallelIterator, ParallelIterator};
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cache_file::{self, DamagedRow, FoundAs};
use super::cache_rows::{self, Checksum, checked, decode, encode};
use super::database::Database;
use super::full_text::{self, Ranking};
use crate::domain::ticket::Ticket;

/// Rows are decoded this many at a time, so that the cache is never in memory twice.
const DECODED_AT_ONCE: usize = 400;

/// A type of which the cache holds a single value, stored under `NAME`.
pub trait Fact: Serialize + DeserializeOwned + Default {
    const NAME: &'static str;
}

pub type Tickets = BTreeMap<u64, Arc<Ticket>>;

pub struct Cache {
    state: Mutex<OpenCache>,
    /// The parts of facts that snapshots share, by the fact's name.
    shared: Mutex<BTreeMap<&'static str, SharedFact>>,
    pub path: PathBuf,
    /// Whether the file cannot be written, in which case the cache is a copy in memory.
    pub is_read_only: bool,
}

/// The part of a fact that was last handed out, with the fact's checksum at that time.
struct SharedFact {
    checksum: Option<Checksum>,
    part: Arc<dyn Any + Send + Sync>,
}

struct OpenCache {
    database: Database,
    /// The tickets as last read, with the count of other processes' writes at that time.
    tickets: Option<(i64, Tickets)>,
    /// The key that the tickets were last prepared for. It is `None` once they have changed.
    prepared_for: Option<Vec<String>>,
    rebuilds: u32,
}

impl OpenCache {
    fn current_tickets(&mut self) -> Result<&Tickets> {
        let version = self.database.outside_changes()?;
        let tickets = match self.tickets.take() {
            Some((read_at, tickets)) if read_at == version => tickets,
            outdated => {
                drop(outdated);
                self.prepared_for = None;
                self.database.with(|it| read_tickets(it))?
            }
        };
        Ok(&self.tickets.insert((version, tickets)).1)
    }
}

impl Cache {
    /// The file is named after the build, since a build stores its types as they are in its own
    /// source.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(concat!("cache-", env!("BUILD_NAME"), ".sqlite"));
        let (connection, found) = cache_file::open(&path)
            .with_context(|| format!("cannot open the cache {}", path.display()))?;
        Ok(Self {
            state: Mutex::new(OpenCache {
                database: cache_file::database(
                    connection,
                    (found != FoundAs::ReadOnly).then_some(&path),
                )?,
                tickets: None,
                prepared_for: None,
                rebuilds: (found == FoundAs::Damaged).into(),
            }),
            shared: Mutex::default(),

            path,
            is_read_only: found == FoundAs::ReadOnly,
        })
    }

    /// Runs `work` on the cache. If the cache turns out to be damaged, it is emptied and `work`
    /// runs again.
    fn with<T>(&self, mut work: impl FnMut(&mut OpenCache) -> Result<T>) -> Result<T> {
        let state = &mut *self.state.lock().expect("no holder panics");
        let mut attempt = || match work(state) {
            Err(error) if cache_file::is_damage(&error) => {
                tracing::warn!("the cache is damaged, and is built again");
                // The file is closed first, for the systems on which an open one cannot be deleted.
                state.database = cache_file::database(cache_file::in_memory()?, None)?;
                if !self.is_read_only {
                    state.database =
                        cache_file::database(cache_file::replace(&self.path)?, Some(&self.path))?;
                }
                state.tickets = None;
                state.rebuilds += 1;
                work(state)
            }
            outcome => outcome,
        };
        attempt().with_context(|| {
            format!(
                "cannot use the cache {} (it can be deleted at no loss)",
                self.path.display()
            )
        })
    }

    fn query<T>(&self, mut work: impl FnMut(&mut Connection) -> Result<T>) -> Result<T> {
        self.with(|state| state.database.with(&mut work))
    }

    /// Returns how often this process has found the cache damaged.
    pub fn rebuilds(&self) -> u32 {
        self.state.lock().expect("no holder panics").rebuilds
    }

    /// Reads all that came from GitHub, so that any damage shows before a sync and not after it.
    pub fn verify(&self) -> Result<()> {
        self.tickets()?;
        self.query(|connection| {
            let mut select = connection.prepare("SELECT name FROM facts")?;
            let names: Vec<String> = select
                .query_map([], |row| row.get(0))?
                .collect::<Result<_, _>>()?;
            for name in &names {
                if let Some(row) = cache_rows::read_fact(connection, name)? {
                    checked(&row)?;
                }
            }
            Ok(())
        })
    }

    pub fn get<F: Fact>(&self) -> Result<F> {
        let name = F::NAME;
        self.query(|connection| {
            let row = cache_rows::read_fact(connection, name)?;
            Ok(row.map(|row| decode(&row)).transpose()?.unwrap_or_default())
        })
    }

    pub fn put<F: Fact>(&self, fact: &F) -> Result<()> {
        self.put_row(F::NAME, &encode(fact)?)
    }

    fn put_row(&self, name: &str, row: &[u8]) -> Result<()> {
        self.query(|connection| cache_rows::write_fact(connection, name, row))
    }

    /// A model's answer, by a digest of its question.
    pub fn answer(&self, key: &str) -> Option<String> {
        let sql = "SELECT text FROM answers WHERE key = ?";
        self.query(|connection| Ok(connection.query_row(sql, [key], |row| row.get(0))?))
            .ok()
    }

    pub fn keep_answer(&self, key: &str, text: &str) -> Result<()> {
        let sql = "REPLACE INTO answers VALUES (?, ?)";
        self.query(|connection| Ok(connection.execute(sql, [key, text]).map(drop)?))
    }

    pub fn tickets(&self) -> Result<Tickets> {
        self.with(|state| Ok(state.current_tickets()?.clone()))
    }

    pub fn tickets_where(&self, is_wanted: impl Fn(&Ticket) -> bool) -> Result<Tickets> {
        self.with(|state| {
            let wanted = state
                .current_tickets()?
                .iter()
                .filter(|(_, it)| is_wanted(it));
            Ok(wanted.map(|(number, it)| (*number, it.clone())).collect())
        })
    }

    /// Returns the tickets after `prepare` has worked on the copy in memory. `prepare` runs again
    /// only if the tickets or `key` have changed.
    pub fn prepared_tickets(
        &self,
        key: &[String],
        prepare: impl Fn(&mut Tickets),
    ) -> Result<Tickets> {
        self.with(|state| {
            state.current_tickets()?;
            let is_prepared = state.prepared_for.as_deref() == Some(key);
            state.prepared_for = Some(key.to_vec());
            let (_, tickets) = state.tickets.as_mut().expect("they were just read");
            if !is_prepared {
                prepare(tickets);
            }
            Ok(tickets.clone())
        })
    }

    /// The part of a large fact that snapshots hold. They share one copy for as long as the fact
    /// stays the same.
    pub fn shared<F: Fact, T: Any + Send + Sync>(&self, part_of: fn(F) -> T) -> Result<Arc<T>> {
        let checksum = self.checksum::<F>()?;
        let mut shared = self.shared.lock().expect("no holder panics");
        let known = shared.remove(F::NAME).filter(|it| it.checksum == checksum);
        let part: Arc<T> = match known.and_then(|it| it.part.downcast().ok()) {
            Some(part) => part,
            None => Arc::new(part_of(self.get()?)),
        };
        shared.insert(
            F::NAME,
            SharedFact {
                checksum,
                part: part.clone(),
            },
        );
        Ok(part)
    }

    /// Stores a fact, and keeps its [`Self::shared`] part in memory so that it need not be read
    /// back.
    pub fn put_shared<F: Fact, T: Any + Send + Sync>(
        &self,
        fact: F,
        part_of: fn(F) -> T,
    ) -> Result<()> {
        let row = encode(&fact)?;
        self.put_row(F::NAME, &row)?;
        let kept = SharedFact {
            checksum: row.first_chunk().copied(),
            part: Arc::new(part_of(fact)),
        };
        self.shared
            .lock()
            .expect("no holder panics")
            .insert(F::NAME, kept);
        Ok(())
    }

    /// Returns a fact's checksum, which shows whether the fact has changed without reading all of
    /// it.
    pub fn checksum<F: Fact>(&self) -> Result<Option<Checksum>> {
        let name = F::NAME;
        self.query(|connection| cache_rows::checksum_of_fact(connection, name))
    }

    pub fn ticket(&self, number: u64) -> Result<Option<Arc<Ticket>>> {
        self.query(|connection| {
            let found = connection
                .prepare_cached("SELECT value FROM tickets WHERE number = ?")?
                .query_row([number as i64], |row| {
                    Ok(decode(row.get_ref(0)?.as_bytes()?))
                })
                .optional()?;
            Ok(found.transpose()?)
        })
    }

    /// The numbers of the tickets that have every phrase.
    pub fn search(
        &self,
        phrases: &[String],
        with_closed: bool,
        ranking: Ranking,
    ) -> Result<Vec<u64>> {
        self.query(|connection| full_text::find(connection, phrases, with_closed, ranking))
    }

    pub fn open_issue_numbers(&self) -> Result<Vec<u64>> {
        let open = self.tickets_where(|ticket| ticket.is_open() && ticket.pull.is_none())?;
        Ok(open.into_keys().collect())
    }

    /// Stores and removes tickets in one transaction.
    pub fn update(&self, fresh: &[Ticket], gone: &[u64]) -> Result<()> {
        if fresh.is_empty() && gone.is_empty() {
            return Ok(());
        }
        self.with(|state| {
            state.prepared_for = None;
            state.database.with(|connection| {
                let transaction = connection.transaction()?;
                for ticket in fresh {
                    let row = params![ticket.number as i64, encode(ticket)?];
                    transaction
                        .prepare_cached("REPLACE INTO tickets VALUES (?, ?)")?
                        .execute(row)?;
                    full_text::add(&transaction, ticket)?;
                }
                for &number in gone {
                    transaction
                        .prepare_cached("DELETE FROM tickets WHERE number = ?")?
                        .execute([number as i64])?;
                    full_text::remove(&transaction, number)?;
                }
                Ok(transaction.commit()?)
            })?;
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
            let sql = "BEGIN; DELETE FROM tickets; DELETE FROM facts; DELETE FROM words; COMMIT;";
            state
                .database
                .with(|connection| Ok(connection.execute_batch(sql)?))
        })
    }
}

fn read_tickets(connection: &Connection) -> Result<Tickets> {
    let mut select = connection.prepare("SELECT value FROM tickets")?;
    let mut rows = select.query_map([], |row| row.get(0))?.fuse();
    let mut read_some =
        || -> rusqlite::Result<Vec<Vec<u8>>> { rows.by_ref().take(DECODED_AT_ONCE).collect() };
    let mut tickets: Vec<(u64, Arc<Ticket>)> = Vec::new();
    let mut encoded = read_some()?;
    while !encoded.is_empty() {
        let numbered = |bytes: Vec<u8>| decode(&bytes).map(|it: Arc<Ticket>| (it.number, it));
        let mut decoded: Result<Vec<_>, DamagedRow> = Ok(Vec::new());
        // The next rows are read while these are decoded.
        encoded = rayon::in_place_scope(|pool| {
            pool.spawn(|_| decoded = encoded.into_par_iter().map(numbered).collect());
            read_some()
        })?;
        tickets.extend(decoded?);
    }
    Ok(Tickets::from_iter(tickets))
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Default, Serialize, Deserialize)]
    struct Counts {
        open: u32,
        closed: u32,
    }

    impl Fact for Counts {
        const NAME: &'static str = "Counts";
    }

    #[test]
    fn a_fact_is_written_only_when_it_has_changed() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path()).unwrap();
        let changes = || cache.query(|it| Ok(it.total_changes())).unwrap();
        let at_first = changes();
        let writes_after = |open| {
            cache.put(&Counts { open, closed: 2 }).unwrap();
            assert_eq!(cache.get::<Counts>().unwrap().open, open);
            changes() - at_first
        };
        assert_eq!([1, 1, 3, 1].map(writes_after), [1, 1, 2, 3]);
    }
}
