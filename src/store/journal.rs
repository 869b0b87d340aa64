//! Decisions and the journal of runs. Every write is on disk before it returns.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};

use rusqlite::{Connection, params};
use rusqlite_migration::{M, Migrations};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::database::Database;
use super::rows;
use crate::domain::item::SavedDecision;
use crate::domain::run::{Run, RunId, Task};
use crate::domain::ticket::RepoNames;

/// Only append to this list, because a store of any earlier release must still open.
const MIGRATIONS: &[M] = &[M::up(include_str!("../../assets/sql/store-1.sql"))];

const FILE_NAME: &str = "store.sqlite";

pub struct Store {
    database: Mutex<Database>,
    path: Mutex<PathBuf>,
}

fn connect(path: &Path) -> Result<Connection> {
    super::open(path, super::Tuning::DURABLE, |connection| {
        let version: i64 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        ensure!(
            version <= MIGRATIONS.len() as i64,
            "it was written by a newer tidewatch; upgrade to open it"
        );
        Ok(Migrations::from_slice(MIGRATIONS).to_latest(connection)?)
    })
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        let database = connect(&path)
            .and_then(|connection| Database::new(connection, Some((path.clone(), connect))))
            .with_context(|| {
                format!(
                    "cannot open the decisions and journal in {}",
                    path.display()
                )
            })?;
        Ok(Self {
            database: Mutex::new(database),
            path: Mutex::new(path),
        })
    }

    pub fn path(&self) -> PathBuf {
        self.path.lock().expect("no holder panics").clone()
    }

    /// Returns the store's folder, which holds the repository's lasting data.
    pub fn folder(&self) -> PathBuf {
        self.path().with_file_name("").components().collect()
    }

    /// Switches this handle over to the store in `folder`.
    pub fn switch_to(&self, folder: &Path) -> Result<()> {
        let other = Self::open(folder)?;
        *self.path.lock().expect("no holder panics") = other.path();
        *self.database.lock().expect("no holder panics") =
            other.database.into_inner().expect("no holder panics");
        Ok(())
    }

    /// Whether the folder has a decision, a run or a draft.
    pub fn has_work(folder: &Path) -> Result<bool> {
        if !folder.join(FILE_NAME).exists() {
            return Ok(false);
        }
        let sql = "SELECT EXISTS (SELECT 1 FROM decisions) OR EXISTS (SELECT 1 FROM runs)
            OR EXISTS (SELECT 1 FROM marks WHERE name GLOB 'draft *')";
        Self::open(folder)?.with(|connection| Ok(connection.query_row(sql, [], |row| row.get(0))?))
    }

    /// Rewrites every item's id to use the repository's present name. Running it again finishes a
    /// rename that a crash interrupted.
    pub fn rename(&self, names: &RepoNames) -> Result<()> {
        let mut changes = Vec::new();
        for (id, decision) in self.decisions()? {
            if let Some(updated) = names.updated(&id) {
                changes.extend([(id, None), (updated, Some(decision))]);
            }
        }
        self.decide(&changes)?;
        for (key, text) in self.drafts()? {
            if let Some(updated) = names.updated(&key) {
                self.change_draft(&updated, |_| Some(text))?;
                self.change_draft(&key, |_| None)?;
            }
        }
        for mut run in self.runs()? {
            names.update_run(&mut run);
            self.save_run(&mut run)?;
        }
        Ok(())
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        self.database
            .lock()
            .expect("no holder panics")
            .with(work)
            .with_context(|| format!("cannot use the journal {}", self.path().display()))
    }

    pub fn check_integrity(&self) -> Result<()> {
        let verdict: String = self.with(|connection| {
            Ok(connection.query_row("PRAGMA integrity_check", [], |row| row.get(0))?)
        })?;
        ensure!(
            verdict == "ok",
            "{} is damaged ({verdict}); restore it from a backup, or move it away to start anew",
            self.path().display()
        );
        Ok(())
    }

    /// Returns all decisions, by item id.
    pub fn decisions(&self) -> Result<HashMap<String, SavedDecision>> {
        Ok(self.decisions_under("")?.into_iter().collect())
    }

    /// Returns the decisions whose item id begins with `start`.
    pub fn decisions_under(&self, start: &str) -> Result<Vec<(String, SavedDecision)>> {
        let sql = "SELECT json_array(item, json(json)) FROM decisions WHERE item >= ?1 AND item < \
            ?1 || char(1114111)";
        self.with(|connection| rows(connection, sql, [start]))
    }

    /// Saves decisions by item id, in one transaction. `None` forgets a decision.
    pub fn decide(&self, changes: &[(String, Option<SavedDecision>)]) -> Result<()> {
        self.with(|connection| {
            let transaction = connection.transaction()?;
            for (item, decision) in changes {
                match decision {
                    Some(decision) => transaction.execute(
                        "REPLACE INTO decisions VALUES (?, ?)",
                        [item, &serde_json::to_string(decision)?],
                    )?,
                    None => transaction.execute("DELETE FROM decisions WHERE item = ?", [item])?,
                };
            }
            Ok(transaction.commit()?)
        })
    }

    /// A value that is kept under a name, such as the time of the last sitting.
    pub fn mark<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.with(|connection| read_mark(connection, name))
    }

    pub fn set_mark(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.with(|connection| write_mark(connection, name, value))
    }

    /// Changes a mark in one transaction, so that no other process's change is lost. If `change`
    /// returns `None`, the mark is removed.
    pub fn change_mark<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        change: impl FnOnce(Option<T>) -> Option<T>,
    ) -> Result<()> {
        self.with(|connection| {
            let transaction = connection.transaction()?;
            match change(read_mark(&transaction, name)?) {
                Some(value) => write_mark(&transaction, name, &value)?,
                None => _ = transaction.execute("DELETE FROM marks WHERE name = ?", [name])?,
            }
            Ok(transaction.commit()?)
        })
    }

    /// Texts that were begun in the console and not approved, by a key that starts with the item's
    /// id.
    pub fn drafts(&self) -> Result<Vec<(String, String)>> {
        let sql =
            "SELECT json_array(substr(name, 7), json(json)) FROM marks WHERE name GLOB 'draft *'";
        self.with(|connection| rows(connection, sql, []))
    }

    /// Changes a draft. If `change` returns `None`, the draft is forgotten.
    pub fn change_draft(
        &self,
        key: &str,
        change: impl FnOnce(Option<String>) -> Option<String>,
    ) -> Result<()> {
        self.change_mark(&format!("draft {key}"), change)
    }

    /// A number that changes whenever another process writes to the store.
    pub fn outside_changes(&self) -> Result<i64> {
        self.database
            .lock()
            .expect("no holder panics")
            .outside_changes()
    }

    /// Journals a whole run, and gives it its id if it has none.
    pub fn save_run(&self, run: &mut Run) -> Result<()> {
        run.id = self.with(|connection| {
            let transaction = connection.transaction()?;
            let sql = "INSERT INTO runs VALUES (nullif(?1, 0), ?2) ON CONFLICT DO UPDATE SET json \
                = ?2 RETURNING id";
            let id = transaction.query_row(
                sql,
                params![run.id, serde_json::to_string(run)?],
                |row| row.get(0),
            )?;
            for (position, task) in run.tasks.iter().enumerate() {
                write_task(&transaction, id, position, task)?;
            }
            transaction.commit()?;
            Ok(id)
        })?;
        Ok(())
    }

    pub fn save_task(&self, run: RunId, position: usize, task: &Task) -> Result<()> {
        self.with(|connection| write_task(connection, run, position, task))
    }

    /// Returns all runs, newest first.
    pub fn runs(&self) -> Result<Vec<Run>> {
        self.select("SELECT CAST(id AS TEXT) FROM runs ORDER BY id DESC", [])
    }

    /// Returns the runs that have an unsettled task or a commit still due, oldest first.
    pub fn unsettled_runs(&self) -> Result<Vec<Run>> {
        self.select(
            "SELECT CAST(id AS TEXT) FROM runs WHERE id IN (SELECT run FROM tasks WHERE \
            NOT settled) OR json ->> '$.commit.is_due' ORDER BY id",
            [],
        )
    }

    fn select(&self, ids: &str, params: impl rusqlite::Params) -> Result<Vec<Run>> {
        self.with(|connection| {
            let load = |id: RunId| {
                let run: Run = rows(connection, "SELECT json FROM runs WHERE id = ?", [id])?
                    .pop()
                    .context("a task has no run")?;
                Ok(Run {
                    id,
                    tasks: rows(
                        connection,
                        "SELECT json FROM tasks WHERE run = ? ORDER BY position",
                        [id],
                    )?,
                    ..run
                })
            };
            rows(connection, ids, params)?
                .into_iter()
                .map(load)
                .collect()
        })
    }
}

fn read_mark<T: DeserializeOwned>(connection: &Connection, name: &str) -> Result<Option<T>> {
    Ok(rows(connection, "SELECT json FROM marks WHERE name = ?", [name])?.pop())
}

fn write_mark(connection: &Connection, name: &str, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string(value)?;
    connection.execute("REPLACE INTO marks VALUES (?, ?)", [name, json.as_str()])?;
    Ok(())
}

fn write_task(connection: &Connection, run: RunId, position: usize, task: &Task) -> Result<()> {
    let row = params![
        run,
        position as i64,
        task.is_settled(),
        serde_json::to_string(task)?
    ];
    connection
        .prepare_cached("REPLACE INTO tasks VALUES (?, ?, ?, ?)")?
        .execute(row)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_from_a_newer_release_is_refused_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path()).unwrap();
        store
            .with(|connection| Ok(connection.pragma_update(None, "user_version", 99)?))
            .unwrap();
        drop(store);
        let error = Store::open(folder.path()).err().unwrap();
        assert!(format!("{error:#}").contains("newer tidewatch"));
        let version: i64 = Connection::open(folder.path().join("store.sqlite"))
            .unwrap()
            .pragma_query_value(None, "user_version", |row| row.get(0))
            .unwrap();
        assert_eq!(version, 99);
    }
}
