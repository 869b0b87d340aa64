//! A database that gives up its open files while many others are in use.
//!
//! Each database holds three files open, so an organisation's repositories would soon pass the
//! process's limit.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, Weak};
use std::time::SystemTime;

use anyhow::Result;
use rusqlite::Connection;

/// How many databases may be open at once. The rest of the limit on open files is left for sockets,
/// pipes and one lock for each repository of a run.
static MOST_OPEN: LazyLock<usize> = LazyLock::new(|| {
    let files = rlimit::increase_nofile_limit(16_384).unwrap_or(256);
    usize::try_from(files / 32).unwrap_or(usize::MAX).max(2)
});
/// The open databases, in the order in which they were opened.
static OPEN: Mutex<VecDeque<Weak<Mutex<Handle>>>> = Mutex::new(VecDeque::new());

pub struct Database(Arc<Mutex<Handle>>);

struct Handle {
    /// The file and how to open it again, or `None` for a database in memory.
    file: Option<(PathBuf, Opener)>,
    connection: Connected,
    /// How often another process is known to have written to it.
    outside_changes: i64,
}

pub type Opener = fn(&Path) -> Result<Connection>;

enum Connected {
    /// An open connection, with SQLite's data version when it was last checked.
    Open(Connection, i64),
    Closed(FileStamp),
}

/// The size and time of a database and of its write-ahead log.
type FileStamp = [Option<(u64, SystemTime)>; 2];

fn stamp(path: &Path) -> FileStamp {
    [path.to_owned(), path.with_extension("sqlite-wal")].map(|file| {
        let metadata = file.metadata().ok()?;
        Some((metadata.len(), metadata.modified().ok()?))
    })
}

fn data_version(connection: &Connection) -> Result<i64> {
    Ok(connection.pragma_query_value(None, "data_version", |row| row.get(0))?)
}

impl Handle {
    fn note_outside_changes(&mut self) -> Result<()> {
        let has_changed = match (&mut self.connection, &self.file) {
            (Connected::Open(connection, seen), _) => {
                let version = data_version(connection)?;
                std::mem::replace(seen, version) != version
            }
            (Connected::Closed(seen), Some((path, _))) => {
                std::mem::replace(seen, stamp(path)) != *seen
            }
            (Connected::Closed(_), None) => false,
        };
        self.outside_changes += i64::from(has_changed);
        Ok(())
    }

    fn close(&mut self) {
        let Some((path, _)) = self.file.clone() else {
            return;
        };
        // If the check fails, a change is assumed.
        if self.note_outside_changes().is_err() {
            self.outside_changes += 1;
        }
        self.connection = Connected::Closed([None; 2]);
        self.connection = Connected::Closed(stamp(&path));
    }
}

impl Database {
    /// `file` says how to open it again, and is `None` for one in memory.
    pub fn new(connection: Connection, file: Option<(PathBuf, Opener)>) -> Result<Self> {
        let version = data_version(&connection)?;
        let database = Self(Arc::new(Mutex::new(Handle {
            file,
            connection: Connected::Open(connection, version),
            outside_changes: 0,
        })));
        database.make_room();
        Ok(database)
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let mut state = self.0.lock().expect("no holder panics");
        if let (Connected::Closed(_), Some((path, open))) = (&state.connection, state.file.clone())
        {
            state.note_outside_changes()?;
            self.make_room();
            let connection = open(&path)?;
            let version = data_version(&connection)?;
            state.connection = Connected::Open(connection, version);
        }
        match &mut state.connection {
            Connected::Open(connection, _) => work(connection),
            Connected::Closed(_) => unreachable!("only a file is ever closed"),
        }
    }

    /// A number that changes whenever another process writes to it.
    pub fn outside_changes(&self) -> Result<i64> {
        let mut state = self.0.lock().expect("no holder panics");
        state.note_outside_changes()?;
        Ok(state.outside_changes)
    }

    /// Counts this database as open, and closes the oldest ones beyond the limit, except any that
    /// is in use.
    fn make_room(&self) {
        let mut open = OPEN.lock().expect("no holder panics");
        open.retain(|it| it.strong_count() > 0);
        for _ in *MOST_OPEN..=open.len() {
            let Some(oldest) = open.pop_front().and_then(|it| it.upgrade()) else {
                continue;
            };
            match oldest.try_lock() {
                Ok(mut state) => state.close(),
                Err(_) => open.push_back(Arc::downgrade(&oldest)),
            }
        }
        open.push_back(Arc::downgrade(&self.0));
    }
}
